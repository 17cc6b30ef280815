"""Mistakes that harm what others put in GIS, or double it, each with a scene that shows it."""

from dataclasses import replace

from gisrelay.actors.delivery import completing
from gisrelay.actors.delivery.trust import Exported, Trust
from gisrelay.domain.recipes import payers
from gisrelay.domain.recipes.accounts import Accounts
from gisrelay.domain.recipes.payments import Payments
from gisrelay.domain.recipes.rows import Holdings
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
    """Breaks rule 14."""
    patch.setattr(completing, "complete", lambda *_: completing.Completion())


def never_clearing_a_field(patch):
    """Breaks rule 14 the other way."""

    def completed(real, recipe, content, theirs):
        return real(recipe, replace(content, cleared=()), theirs)

    wrap(patch, Accounts, "completed", completed)


def mixing_two_payers(patch):
    """Breaks rule 14 for fields that describe one thing."""
    patch.setattr(payers, "names_another", lambda *_: False)


def overlooking_a_misspelt_number(patch):
    """Breaks rule 15 for rows with a natural key."""
    wrap(
        patch,
        Holdings,
        "near",
        lambda real, rows, ours: [] if ours.natural_key else real(rows, ours),
    )


def overlooking_a_bank_s_report(patch):
    """Breaks rule 15 for rows without one."""

    def resembles(real, recipe, content, theirs):
        return theirs.fields["ours"] and real(recipe, content, theirs)

    wrap(patch, Payments, "resembles", resembles)


def overlooking_every_lookalike(patch):
    """Breaks rule 15 whole."""
    patch.setattr(Holdings, "near", lambda *_: [])


def taking_any_lookalike(patch):
    """Breaks rule 15 the other way."""

    def matching(real, rows, ours, gis_id):
        return real(rows, ours, gis_id) or ([] if gis_id else rows.near(ours))

    wrap(patch, Holdings, "matching", matching)


def trusting_every_export(patch):
    """Breaks rule 16."""
    patch.setattr(Exported, "trust_for", lambda *_: Trust.EARNED)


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
