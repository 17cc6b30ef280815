"""Mistakes that harm what others put in GIS, or double it, each with a scene that shows it."""

from dataclasses import replace

from gisrelay.application.delivery import completing
from gisrelay.domain.matching import trust
from gisrelay.domain.recipes.housing import payers
from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.domain.recipes.paying.payments import Payments
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import PAYMENTS
from gisrelay.simulations.trials.steps import (
    BankReports,
    Edit,
    Existing,
    OldRow,
    Script,
    Spelling,
    Submit,
    Version,
    Wait,
)
from tests.simulation.mutating import DOUBLED, WRONGLY_ACCEPTED, Catch, wrap
from tests.simulation.scenes import BILL, QUICK, M, N, hand
from tests.support import HOUR


def sending_only_what_the_record_gives(patch):
    """Break rule 14: an update drops the fields that others typed."""
    patch.setattr(completing, "complete", lambda *_: completing.Completion())


def never_clearing_a_field(patch):
    """Break rule 14 the other way: an update keeps the fields that it should clear."""

    def completed(real, recipe, content, theirs):
        return real(recipe, replace(content, cleared=()), theirs)

    wrap(patch, Accounts, "completed", completed)


def mixing_two_payers(patch):
    """Break rule 14: a new payer inherits the fields of the old one."""
    patch.setattr(payers, "names_another", lambda *_: False)


def overlooking_a_misspelt_number(patch):
    """Break rule 15: a row with a misspelt natural key is not seen as a lookalike."""
    wrap(
        patch,
        ExportIndex,
        "near",
        lambda real, rows, ours: [] if ours.natural_key else real(rows, ours),
    )


def overlooking_a_bank_s_report(patch):
    """Break rule 15: a payment that a bank reported is not seen as a lookalike."""

    def resembles(real, recipe, content, theirs):
        return theirs.fields["ours"] and real(recipe, content, theirs)

    wrap(patch, Payments, "resembles", resembles)


def overlooking_every_lookalike(patch):
    """Break rule 15: no row is ever seen as a lookalike."""
    patch.setattr(ExportIndex, "near", lambda *_: [])


def taking_any_lookalike(patch):
    """Break rule 15 the other way: a lookalike is taken for the record's row without asking."""

    def matching(real, rows, ours, gis_id):
        return real(rows, ours, gis_id) or ([] if gis_id else rows.near(ours))

    wrap(patch, ExportIndex, "matching", matching)


def trusting_every_export(patch):
    """Break rule 16: an export proves absence even if it lacks rows that GIS is known to hold."""
    patch.setattr(trust, "deserved", lambda *_: trust.Trust.EARNED)


def old(**how):
    return Existing((OldRow(Version(1).entry(), **how),))


def submit(**fields):
    return [Submit((Version(1, **fields),)), Wait(HOUR)]


LOST_FIELD = Catch("no-lost-fields", "which others had typed")
LIVE_TWICE = Catch("no-duplicates", "2 times, live")
PAID_TWICE = Catch("no-duplicates", "a bank had reported it")

HARMFUL_MISTAKES = [
    (sending_only_what_the_record_gives, LOST_FIELD, QUICK, [old(), *submit(area=2, payer=0)]),
    (
        sending_only_what_the_record_gives,
        LOST_FIELD,
        QUICK,
        [*submit(), Edit(), Wait(HOUR), *submit(area=2)],
    ),
    (never_clearing_a_field, WRONGLY_ACCEPTED, QUICK, [old(), *submit(clears=True)]),
    (never_clearing_a_field, WRONGLY_ACCEPTED, QUICK, [*submit(living_area=1), *submit()]),
    (
        mixing_two_payers,
        Catch("no-lost-fields", "SNILS, which was"),
        QUICK,
        [old(), *submit(payer=2)],
    ),
    *(
        (overlooking_a_misspelt_number, LIVE_TWICE, QUICK, [old(spelling=each), *submit()])
        for each in Spelling
    ),
    (
        overlooking_a_bank_s_report,
        PAID_TWICE,
        QUICK,
        [*BILL, BankReports((M.payment(N),)), Wait(HOUR), *hand(M.payment(N))],
    ),
    (
        taking_any_lookalike,
        Catch("no-mixing", "only looks like it"),
        QUICK,
        [old(spelling=Spelling.ZEROS, is_another_thing=True), *submit()],
    ),
    (
        trusting_every_export,
        DOUBLED,
        replace(QUICK, variants=(Variant.HIDES_OWN_PAYMENTS,)),
        [*BILL, Script(Fault.CRASH, PAYMENTS, stored=1), *hand(M.payment(N))],
    ),
]
