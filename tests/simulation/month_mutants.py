"""Mistakes with references, recipes, exports and incoming work, each with a scene that shows it."""

from dataclasses import replace
from itertools import count

from msgspec import structs

from gisrelay.application.delivery import export_pages, incoming_feeds
from gisrelay.application.ports.work import Awaited
from gisrelay.application.queries import house_report
from gisrelay.application.references import books, file_uploads, numbers
from gisrelay.application.references.own_rows import OwnRecords
from gisrelay.application.references.parents import ParentFinder
from gisrelay.domain import feeds
from gisrelay.domain.export import decisions as export_decisions
from gisrelay.domain.export.decisions import Stop
from gisrelay.domain.incoming import Feed
from gisrelay.domain.matching import findings, locating
from gisrelay.domain.message.events import Verdict
from gisrelay.domain.recipes.billing import debts
from gisrelay.domain.recipes.metering import readings
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.record import decisions
from gisrelay.domain.record.state import Record
from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.month import BILLS, DEBT_ANSWERS, METERS, PAYMENTS, READINGS
from gisrelay.simulations.trials.households import two_readings
from gisrelay.simulations.trials.steps import AnswerDebt, Deed, Fetch, Hand, Outsider, Script, Wait
from tests.simulation.mutants import existence_in_place_of_content
from tests.simulation.mutating import DOUBLED, WRONGLY_ACCEPTED, Catch, wrap
from tests.simulation.scenes import ACCOUNT, BILL, METER, QUICK, TWINS, WITH_FEEDS, M, N, hand
from tests.support import DAY, HOUR


def a_child_before_its_parent(patch):
    def parent(real, *args):
        found = real(*args)
        return M.org if isinstance(found, Awaited) else found

    wrap(patch, ParentFinder, "find", parent)


def a_correction_that_moves_the_time_of_acceptance(patch):
    def placing(real, record):
        return real(record)._replace(item=record.accepted or record.shown)

    wrap(patch, house_report, "placing_of", placing)


def the_id_of_another_parent(patch):
    def parent(real, finder, link, wanted, *rest):
        return real(finder, link, structs.replace(wanted, key=f"flat {N}"), *rest)

    wrap(patch, ParentFinder, "find", parent)


def a_number_that_does_not_wait_for_its_record(patch):
    patch.setattr(OwnRecords, "naming", lambda *_: [])
    patch.setattr(numbers, "wait_for_the_rest", lambda *_: None)


def a_child_that_never_wakes(patch):
    patch.setattr(
        ParentFinder, "find", lambda _, __, wanted, *___: Awaited(wanted.operation, wanted.key)
    )


def any_element_of_a_book(patch):
    wrap(
        patch,
        books.BookCache,
        "_find",
        lambda real, book_cache, copy, code: real(book_cache, copy, code._replace(code="1")),
    )


def resending_a_withdrawn_bill_s_id(patch):
    patch.setattr(Record, "live_id", property(lambda record: record.gis_id))
    patch.setattr(locating, "_has_ended_elsewhere", lambda *_, **__: False)


def dropping_a_withdrawal(patch):
    def replaced_by(record, *, amends):
        return [each for each in record.unsettled if each.can_be_dropped] if record else []

    patch.setattr(decisions, "replaced_by", replaced_by)


def guessing_between_twin_payments(patch):
    wrap(patch, findings, "among_alike", lambda real, ours, new, _: real(ours, new[:1], ()))


def a_bank_s_payment_taken_for_ours(patch):
    def among_alike(real, ours, new, twins):
        return real(ours, [replace(row, fields=ours.fields) for row in new], twins)

    wrap(patch, findings, "among_alike", among_alike)


def overlooking_what_gis_holds(patch):
    patch.setattr(ExportIndex, "matching", lambda *_: [])
    patch.setattr(ExportIndex, "alike", lambda *_: [])


def doubting_every_payment(patch):
    wrap(patch, findings, "among_alike", lambda real, ours, new, _: real(ours, new, {ours.view}))


def one_line_for_several_readings(patch):
    def on_verdict(real, record, item, verdict, **known):
        is_partly = verdict is Verdict.PARTLY
        return real(record, item, Verdict.ACCEPTED if is_partly else verdict, **known)

    wrap(patch, decisions, "on_verdict", on_verdict)


def ending_an_export_at_a_failed_page(patch):
    patch.setattr(export_decisions, "after_failure", lambda *_: Stop(()))


def a_page_stored_twice(patch):
    def read(real, uow, export, message, page):
        return real(uow, export, message, page._replace(rows=page.rows * 2))

    wrap(patch, export_pages, "_read", read)


def handing_a_reading_over_twice(patch):
    def work_in(real, *args):
        return (work._replace(fingerprint=str(next(serials))) for work in real(*args))

    serials = count()
    wrap(patch, incoming_feeds, "work_in", work_in)


def handing_our_own_reading_back(patch):
    def work(row):
        for each in readings.exported(row):
            yield feeds.Work(each.value, repr(each.fields), each.meter, each.day)

    def queries(*days):
        return [each | {"ExcludeCurrentOrgAsDataSource": None} for each in source.queries(*days)]

    source = feeds.SOURCES[Feed.READINGS]
    patch.setitem(
        feeds.SOURCES,
        Feed.READINGS,
        source._replace(queries=queries, work=work),
    )


def losing_incoming_work(patch):
    patch.setattr(incoming_feeds, "receive", lambda *_: 0)


def a_file_that_loses_a_byte(patch):
    wrap(patch, file_uploads, "attach", lambda real, *args: real(*args[:-1], args[-1][:-1]))


def overlooking_a_changed_file(patch):
    wrap(patch, debts, "_row", lambda real, *args: replace(real(*args), compared_in_full=True))


def crash(operation, stored):
    return Script(Fault.CRASH, operation, stored=stored)


REPLACED = hand(M.withdrawal(N), M.bill(N, "90"))
A_WITNESS = hand(M.payment(N, "40", serial=3))  # shows that the export lists our own payments
ASKED_THRICE = [Outsider(Deed.ASK_ABOUT_DEBTS)] * 3
WITH_A_FILE = [Outsider(Deed.ASK_ABOUT_DEBTS), AnswerDebt(file=1), Wait(HOUR)]
SECOND_FLAT = [*hand(M.flat(f"{N}2")), *hand(M.account(f"{N}2"))]
BANK_PAYS_MEANWHILE = [Hand((M.payment(N),)), Wait(100), Outsider(Deed.PAY_AT_A_BANK)]
ONLY_THE_SECOND_IS_STORED = [Script(Fault.CRASH_ITEM, PAYMENTS, stored=n) for n in (0, 1)]
READ_BY_BOTH = [*METER, *hand(M.reading(N)), Outsider(Deed.ENTER_READINGS), Wait(DAY)]

MONTH_MISTAKES = [
    (
        a_child_before_its_parent,
        Catch("parents-first", "left before account"),
        QUICK,
        hand(M.bill(N)),
    ),
    (
        the_id_of_another_parent,
        Catch("parents-first", "not its parent's"),
        QUICK,
        [*ACCOUNT, *SECOND_FLAT],
    ),
    (
        a_number_that_does_not_wait_for_its_record,
        Catch("parents-first", "names a submitted record"),
        QUICK,
        [
            *hand(M.building()),
            Hand((M.account(N), M.flat(N)), by_number=frozenset({(M.org, f"account {N}")})),
            Wait(HOUR),
        ],
    ),
    (a_child_that_never_wakes, Catch("settles", "which is accepted"), QUICK, ACCOUNT),
    (any_element_of_a_book, Catch("parents-first", "has a State that is not"), QUICK, ACCOUNT),
    (
        resending_a_withdrawn_bill_s_id,
        Catch("parents-first", "an earlier item ended"),
        QUICK,
        [*BILL, *REPLACED],
    ),
    (
        dropping_a_withdrawal,
        Catch("true-statuses", "nothing else ends its row"),
        QUICK,
        [*BILL, *REPLACED],
    ),
    (
        guessing_between_twin_payments,
        WRONGLY_ACCEPTED,
        QUICK,
        [*BILL, *ONLY_THE_SECOND_IS_STORED, *TWINS],
    ),
    (
        a_bank_s_payment_taken_for_ours,
        WRONGLY_ACCEPTED,
        QUICK,
        [*BILL, crash(PAYMENTS, 0), *BANK_PAYS_MEANWHILE],
    ),
    (overlooking_what_gis_holds, DOUBLED, QUICK, [crash(METERS, 1), *METER]),
    (
        overlooking_what_gis_holds,
        DOUBLED,
        QUICK,
        [*BILL, *A_WITNESS, crash(PAYMENTS, 1), *hand(M.payment(N))],
    ),
    (
        doubting_every_payment,
        Catch("settles", "several matches"),
        QUICK,
        [*BILL, crash(PAYMENTS, 1), *hand(M.payment(N))],
    ),
    (
        existence_in_place_of_content,
        WRONGLY_ACCEPTED,
        QUICK,
        [*BILL, crash(BILLS, 0), *hand(M.bill(N, "120"))],
    ),
    (
        one_line_for_several_readings,
        WRONGLY_ACCEPTED,
        QUICK,
        [*METER, Script(Fault.REJECT_ITEM, READINGS), *hand(two_readings(M, N))],
    ),
    (
        ending_an_export_at_a_failed_page,
        Catch("whole-exports", "is complete without"),
        QUICK,
        [*ASKED_THRICE, Script(Fault.CRASH, "exportDebtSubrequests", skip=1), Fetch()],
    ),
    (
        a_page_stored_twice,
        Catch("whole-exports", "once too often"),
        QUICK,
        [*ASKED_THRICE, Fetch()],
    ),
    (handing_a_reading_over_twice, Catch("incoming-once", " times"), WITH_FEEDS, READ_BY_BOTH),
    (
        handing_our_own_reading_back,
        Catch("incoming-once", "no incoming work"),
        WITH_FEEDS,
        READ_BY_BOTH,
    ),
    (
        a_correction_that_moves_the_time_of_acceptance,
        Catch("true-times", "its report has it accepted at"),
        QUICK,
        [*BILL, *hand(M.bill(N, "200"))],
    ),
    (losing_incoming_work, Catch("incoming-once", "never handed"), WITH_FEEDS, ASKED_THRICE),
    (a_file_that_loses_a_byte, Catch("true-files", "other files than its own"), QUICK, WITH_A_FILE),
    (
        overlooking_a_changed_file,
        Catch("true-files", "did not hold its files"),
        QUICK,
        [*WITH_A_FILE, crash(DEBT_ANSWERS, 0), AnswerDebt(file=2)],
    ),
]
