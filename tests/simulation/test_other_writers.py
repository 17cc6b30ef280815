"""The seeds find harm to others' data by themselves, and every excuse has a scene of its own."""

from dataclasses import replace

import pytest

from gisrelay.application.delivery import predecessors
from gisrelay.domain.recipes.housing import accounts
from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.fake_gis.faults import EXPORT
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.matches import match, unmatching
from gisrelay.simulations.month import METERS
from gisrelay.simulations.supply import pair
from gisrelay.simulations.trials import fields
from gisrelay.simulations.trials.coverage import cell_of
from gisrelay.simulations.trials.households import amended
from gisrelay.simulations.trials.milestones import Excuse, Milestone
from gisrelay.simulations.trials.runs import run_seed, run_steps
from gisrelay.simulations.trials.sidelines import FLATS, SUPPLIER, WATER, with_lines
from gisrelay.simulations.trials.steps import (
    Action,
    Alter,
    Alteration,
    Await,
    BackUp,
    BankReports,
    Deed,
    Edit,
    Existing,
    Force,
    Hand,
    Kill,
    OldRow,
    Operate,
    Outsider,
    Repair,
    Repeat,
    Restore,
    RunDiff,
    Script,
    Spelling,
    Submit,
    Version,
    Wait,
)
from tests.simulation import drift_mutants, harm_mutants, mutants
from tests.simulation.drift_mutants import HIDING, LAGGING, SCHEDULED, UNCAUSED
from tests.simulation.harm_mutants import LIVE_TWICE, LOST_FIELD, PAID_TWICE, old, submit
from tests.simulation.mutating import DOUBLED, WRONGLY_ACCEPTED, wrap
from tests.simulation.scenes import ACCOUNT, BILL, METER, QUICK, M, N, hand
from tests.simulation.sideline_mutants import (
    ADDRESS,
    ANNULLED_AT_A_BANK,
    ANY_SUM,
    CONTRACT,
    MATCHED,
    NEW_TERMS,
    PART_MATCHED,
    SUPPLIED,
    WITH_PAYMENTS,
)
from tests.support import DAY, HOUR

PAID = hand(M.payment(N))
REPORTED = BankReports((M.payment(N),))
FORGOTTEN_PAYMENT = [*BILL, BackUp(), *PAID]
HANGS = Script(Fault.HANG_RUNNING, seconds=5 * HOUR)
CHANGED = Submit((Version(1, area=2),))
NOTICED = [*submit(), Alter(), RunDiff()]


def put_back_before_a_crash(contract):
    """Staff undo an edit too late for the snapshot of an update that changes only the contract."""
    put_back = [Alter(), Wait(HOUR), Alter(Alteration.PUT_BACK), Script(Fault.CRASH, stored=0)]
    return [*submit(contract=contract), *put_back, *submit(contract=2)]


SCENES = {
    Milestone.KEPT: (QUICK, [old(), *submit(area=2)]),
    Milestone.CLEARED: (QUICK, [old(), *submit(clears=True)]),
    Milestone.KNOWN_BY_DIGEST: (QUICK, [*submit(), Repeat()]),
    Milestone.REPLACED: (QUICK, [old(), *submit(payer=2)]),
    Milestone.DROPPED: (QUICK, [*submit(living_area=1), *submit()]),
    Milestone.SAME_ROW: (QUICK, [old(spelling=Spelling.CYRILLIC), *submit()]),
    Milestone.SAME_PAYMENT: (QUICK, [*BILL, REPORTED, Wait(HOUR), *PAID]),
    Milestone.SAME_LOST: (QUICK, [*FORGOTTEN_PAYMENT, Restore(marks=False)]),
    Milestone.NEW: (QUICK, [*BILL, Outsider(Deed.PAY_AT_A_BANK), Wait(HOUR), *PAID]),
    Milestone.HIDDEN: (HIDING, [*FORGOTTEN_PAYMENT, Restore(marks=False)]),
    Milestone.REPEATED_ENDING: (QUICK, [*METER, *hand(M.archiving(N), M.meter(N)), Repeat()]),
    Milestone.RESTORED: (QUICK, [BackUp(), *submit(), Restore(marks=True)]),
    Milestone.RESTORED_BLIND: (QUICK, [BackUp(), *submit(), Restore(marks=False)]),
    Milestone.DRIFT_OF_AN_ACCOUNT: (QUICK, [*submit(), Alter()]),
    Milestone.DRIFT_OF_A_FLAT: (QUICK, [*ACCOUNT, Alter()]),
    Milestone.DRIFT_OF_A_METER: (QUICK, [*METER, Alter()]),
    Milestone.DRIFT_OF_A_BILL: (QUICK, [*BILL, Alter()]),
    Milestone.DRIFT_OF_A_READING: (QUICK, [*METER, *hand(M.reading(N)), Alter()]),
    Milestone.DRIFT_BY_MOVING: (QUICK, [*submit(), Alter(Alteration.MOVE)]),
    Milestone.DRIFT_BY_CLOSING: (QUICK, [*submit(), Alter(Alteration.CLOSE), Wait(HOUR), Force()]),
    Milestone.DRIFT_BY_SCHEDULE: (SCHEDULED, [*submit(), Alter()]),
    Milestone.RECONCILED: (QUICK, [*NOTICED, Alter(Alteration.PUT_BACK)]),
    Milestone.REPAIRED: (QUICK, [*NOTICED, Repair(1)]),
    Milestone.FORCED: (QUICK, [*submit(), Repeat(force=True)]),
    Milestone.CONTROL_CHECK_FAILED: (QUICK, [CHANGED, Await("Settled"), Alter()]),
    Milestone.ONLY_OURS: (QUICK, [Script(Fault.REJECT_ITEM), *submit()]),
    Milestone.DIFF_WITH_A_GAP: (HIDING, [*BILL, *PAID]),
    Milestone.DIFF_STOPPED: (QUICK, [*submit(), replace(HANGS, on=EXPORT), RunDiff()]),
    Excuse.LATE_FOR_FORCE: (LAGGING, [*submit(), Alter(), Wait(5), Force()]),
    Excuse.LATE_LIKENESS: (LAGGING, put_back_before_a_crash(contract=1)),
    Excuse.STAFF_HID_IT: (
        QUICK,
        [old(), BackUp(), *submit(), Alter(Alteration.MOVE), Wait(HOUR), Restore()],
    ),
    Excuse.LOST_DRIFT: (
        QUICK,
        [*submit(), BackUp(), *submit(area=2), Script(Fault.REJECT_ITEM), Restore(False)],
    ),
    Excuse.OVERRULED_DRIFT: (
        QUICK,
        [*submit(), Script(Fault.HANG_RUNNING), CHANGED, Wait(DAY), Operate(Action.RESOLVE)],
    ),
    Excuse.LATE_EDIT: (LAGGING, [*submit(), Edit(), CHANGED]),
    Excuse.LATE_TWIN: (LAGGING, [*BILL, REPORTED, *PAID]),
    Excuse.LATE_LOST: (QUICK, [BackUp(), HANGS, *submit(), Restore(marks=False)]),
    Excuse.HIDDEN: (HIDING, [BackUp(), *BILL, *PAID, Restore(marks=False)]),
    Milestone.BILLED_BY_KEY: (QUICK, [*ACCOUNT, *hand(with_lines(M.bill(N), WATER), WATER)]),
    Milestone.ADDRESS_CARRIED: (QUICK, [*ADDRESS, *NEW_TERMS]),
    Milestone.READ_BY_DATE: (
        QUICK,
        [*BILL, *PAID, *hand(amended(M.payment(N, "5", 2), {"OrderDate": "2026-01-01"}))],
    ),
    Milestone.MATCHED: (QUICK, MATCHED),
    Milestone.UNMATCHED: (QUICK, [*MATCHED, *hand(unmatching(M, N))]),
    Milestone.ANNULMENT_CAME: (WITH_PAYMENTS, ANNULLED_AT_A_BANK),
    Milestone.DRIFT_OF_A_SERVICE: (QUICK, [*hand(amended(WATER, {"SortOrder": "1"})), Alter()]),
    Milestone.DRIFT_OF_A_CONTRACT: (QUICK, [*CONTRACT, Alter()]),
    Milestone.DRIFT_OF_AN_ADDRESS: (QUICK, [*ADDRESS, Alter()]),
    Milestone.DRIFT_OF_A_MATCH: (QUICK, [*PART_MATCHED, Alter()]),
    Milestone.ON_ANOTHERS_FLAT: (QUICK, SUPPLIED),
    Milestone.PARENT_ERASED: (QUICK, [*ADDRESS, Operate(Action.ERASE, 0, ("contract",))]),
    Excuse.LATE_MATCH: (
        ANY_SUM,
        [*BILL, *PAID, Outsider(Deed.MATCH_BY_HAND), *hand(match(M, N))],
    ),
    Excuse.ELSEWHERE: (QUICK, [BackUp(), *submit(), Kill(DAY), *submit(house=1), Restore()]),
    Excuse.REWRITTEN: (
        QUICK,
        [*submit(), BackUp(), HANGS, *submit(area=2), Restore(marks=False), *submit(area=3)],
    ),
    Excuse.UNTOLD: (
        QUICK,
        [
            *submit(),
            CHANGED,
            BackUp(),
            HANGS,
            Await("Batched"),
            Wait(60),
            Restore(marks=False),
            *submit(area=3),
        ],
    ),
}


@pytest.mark.parametrize("reached", [*Milestone, *Excuse], ids=lambda each: each.name)
def test_a_scene_reaches_the_milestone_or_needs_the_excuse(reached):
    conditions, steps = SCENES[reached]

    run = run_steps([*steps, Wait(DAY)], conditions)

    assert run.violations == []
    assert run.reached[cell_of(reached)]
    if isinstance(reached, Milestone):
        assert [cell for cell in run.reached if cell[0] == "excuse"] == []


def test_a_bank_s_report_after_the_page_of_its_day_was_read_is_too_late():
    witness = hand(amended(M.payment(N), {"OrderDate": "2025-12-20"}))
    trusted = hand(amended(M.payment(N, "5", 2), {"OrderDate": "2026-01-01"}))
    payment = M.payment(N, "7", 3)
    reported = [Hand((payment,)), Await("PageRead"), BankReports((payment,)), Wait(DAY)]
    steps = [*BILL, *witness, *trusted, *reported]

    run = run_steps(steps, replace(QUICK, variants=(Variant.FILTERS_BY_ORDER_DATE,)))

    assert run.violations == []
    assert run.reached[cell_of(Excuse.LATE_TWIN)]


def test_staff_s_edit_does_not_excuse_accepting_a_contract_that_the_export_lacks(mutation):
    steps = [*put_back_before_a_crash(contract=0), Wait(DAY)]
    assert run_steps(steps, LAGGING).violations == []

    wrap(mutation, accounts, "_row", lambda real, data: replace(real(data), traces=frozenset()))

    assert WRONGLY_ACCEPTED.is_among(run_steps(steps, LAGGING).violations)


@pytest.mark.parametrize("how", [Alteration.CLOSE, Alteration.MOVE])
def test_staff_may_hide_a_forgotten_account_while_its_snapshot_runs(how):
    slow = Script(Fault.HANG_QUEUED, on=EXPORT, seconds=300)
    steps = [BackUp(), *submit(), Wait(HOUR), slow, Alter(how), Restore(False, 1), Wait(DAY)]

    run = run_steps(steps, LAGGING)

    assert run.violations == []
    assert run.reached[cell_of(Excuse.STAFF_HID_IT)]


def test_an_update_after_a_forgotten_import_has_landed_is_no_further_duplicate():
    conditions, doubled = SCENES[Excuse.LATE_LOST]

    run = run_steps([*doubled, Wait(DAY), CHANGED, Wait(DAY)], conditions)

    assert run.violations == []
    assert run.reached[cell_of(Excuse.LATE_LOST)]


def test_a_doubt_may_go_to_an_operator_once_a_forgotten_import_has_doubled_its_row():
    lands = Script(Fault.HANG_QUEUED, seconds=HOUR + 800)  # after our import, before read-back
    crashes = Script(Fault.CRASH, stored=1)

    run = run_steps([BackUp(), lands, *submit(), crashes, Restore(False), Wait(DAY)], QUICK)

    assert run.violations == []
    assert run.reached[cell_of(Excuse.LATE_LOST)]


def test_a_number_may_mean_an_older_row_whose_own_record_was_rejected():
    older = Existing(tuple(map(OldRow, (M.building(), M.flat(N), M.account(N), M.meter(N)))))
    reading = M.reading(N)
    by_serial = Hand((reading,), by_number=frozenset({(M.org, reading.record["key"])}))
    rejected = [Script(Fault.REJECT_ITEM, METERS), *hand(M.meter(N))]

    run = run_steps([older, *ACCOUNT, *rejected, by_serial, Wait(DAY)], QUICK)

    assert run.violations == []


@pytest.mark.parametrize("marks", [True, False])
def test_a_restore_does_not_excuse_a_second_payment(mutation, marks):
    harm_mutants.overlooking_every_lookalike(mutation)

    violations = run_steps([*FORGOTTEN_PAYMENT, Restore(marks), Wait(DAY)], QUICK).violations

    assert mutation.crashes(violations) == []
    assert DOUBLED.is_among(violations)


def test_a_restore_does_not_excuse_a_reading_on_both_a_meter_and_its_successor(mutation):
    replaced = hand(M.archiving(N), M.meter(N, MeteringDeviceModel="N"))
    steps = [*METER, BackUp(), *hand(M.reading(N)), *replaced, Restore(), Wait(DAY)]
    assert run_steps(steps, QUICK).violations == []

    mutation.setattr(predecessors, "look_back", lambda *_: [])

    assert DOUBLED.is_among(run_steps(steps, QUICK).violations)


def test_a_forgotten_meter_that_its_record_never_got_back_may_stay_beside_the_next():
    forgotten = [*ACCOUNT, BackUp(), *hand(M.meter(N)), Script(Fault.REJECT_ITEM, METERS)]
    replaced = hand(M.archiving(N), M.meter(N, MeteringDeviceNumber="N"))

    run = run_steps([*forgotten, Restore(), Wait(DAY), *replaced, Wait(DAY)], QUICK)

    assert run.violations == []
    assert run.reached[cell_of(Excuse.ELSEWHERE)]


def test_a_closed_account_may_be_made_once_another_record_has_taken_its_forgotten_row():
    cancelled = [Submit((Version(1),)), BackUp(), Operate(Action.CANCEL)]
    forgotten = [Submit((Version(1, successor=True),)), Wait(HOUR), Restore(marks=False), Wait(DAY)]
    closed = Submit((Version(1, successor=True, closed=True),))

    run = run_steps([*cancelled, *forgotten, closed, Wait(DAY)], QUICK)

    assert run.violations == []
    assert run.reached[cell_of(Excuse.ELSEWHERE)]


def test_a_forgotten_newer_item_proves_an_older_one_only_if_it_is_equal(mutation):
    def placed_again(**fields):
        first, again = SUPPLIER.address(FLATS[1]), SUPPLIER.address(FLATS[1], **fields)
        versions = Hand((first, SUPPLIER.deletion(FLATS[1]), again))
        steps = [*CONTRACT, versions, BackUp(), Wait(HOUR), Restore(marks=False), Wait(DAY)]
        return run_steps(steps, QUICK).violations

    assert placed_again() == []

    mutants.existence_in_place_of_content(mutation)

    assert WRONGLY_ACCEPTED.is_among(placed_again(Pair=[pair(StartSupplyDate="2026-02-01")]))


@pytest.mark.parametrize(
    ("mistake", "catch", "workload", "first"),
    [
        pytest.param(*case, id=case[0].__name__)
        for case in (
            (harm_mutants.sending_only_what_the_record_gives, LOST_FIELD, "accounts", 1),
            (harm_mutants.overlooking_a_misspelt_number, LIVE_TWICE, "accounts", 4),
            (harm_mutants.overlooking_a_bank_s_report, PAID_TWICE, "month", 3),
            (harm_mutants.trusting_every_export, DOUBLED, "month", 5),
            (drift_mutants.judging_by_a_lagging_export, UNCAUSED, "accounts", 9),
        )
    ],
)
def test_random_seeds_catch_a_broken_rule(mutation, mistake, catch, workload, first):
    """The seed `first` is known to catch it. If the workload changes, the search goes on."""
    mistake(mutation)

    runs = (run_seed(seed, workload=workload) for seed in range(first, 60))
    caught = next(run for run in runs if catch.is_among(run.violations))

    assert mutation.crashes(caught.violations) == []
    mutation.undo()
    assert run_seed(caught.seed, workload=workload).violations == []


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param(
            [
                Submit((Version(1),)),
                Await("Batched"),
                CHANGED,
                BackUp(),
                Wait(HOUR),
                Restore(),
                *submit(area=3),
            ],
            id="an item that waited behind another and was sent is not superseded",
        ),
        pytest.param(
            [*ACCOUNT, Hand((M.bill(N), M.withdrawal(N))), BackUp(), Wait(DAY), Restore(False)],
            id="a bill that was issued and withdrawn is not issued again",
        ),
        pytest.param(
            [*ACCOUNT, Hand((M.meter(N), M.archiving(N))), BackUp(), Wait(DAY), Restore(False)],
            id="a meter that was made and archived is not made again",
        ),
        pytest.param(
            [*submit(), Submit((Version(1, house=1),)), BackUp(), Restore(False)],
            id="an account that was about to move needs no operator",
        ),
        pytest.param(
            [CHANGED, Await("Batched"), BackUp(), Wait(HOUR), Alter(Alteration.MOVE), Restore()],
            id="an account that staff moved out of sight stays in doubt",
        ),
        pytest.param(
            [*BILL, Hand((M.payment(N),)), BackUp(), Operate(Action.CANCEL), Restore()],
            id="a cancelled payment is not sent",
        ),
        *(
            pytest.param(
                [BackUp(), *submit(closed=True), Restore(marks), *submit(closed=True), *submit()],
                id=f"a closing that the backup never had stays, {marks=}",
            )
            for marks in (True, False)
        ),
        pytest.param(
            [
                Submit((Version(1, closed=True),)),
                BackUp(),
                Wait(HOUR),
                Restore(),
                Wait(HOUR),
                *submit(),
            ],
            id="a closing that the marks show is undone",
        ),
    ],
)
def test_after_a_restore(steps):
    assert run_steps([*steps, Wait(DAY)], QUICK).violations == []


@pytest.mark.parametrize(("surname", "is_held"), [("Ours", False), ("Staff's", True)])
def test_a_payer_that_is_left_out_must_go_only_if_it_is_still_ours(surname, is_held):
    def paid_by(name):
        return {"AccountNumber": "1", "PayerInfo": {"Ind": {"Surname": name, "FirstName": "A"}}}

    assert fields.holds(paid_by(surname), {"AccountNumber": "1"}, paid_by("Ours")) is is_held
