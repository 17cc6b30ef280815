"""Random seeds reach every fault and break no invariant. Scripted trials cover rarer cases."""

from collections import Counter
from dataclasses import replace

import pytest

from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import BILLS, PAYMENTS
from gisrelay.simulations.supply import ADDRESSES
from gisrelay.simulations.trials.conditions import Conditions
from gisrelay.simulations.trials.coverage import all_cells, cell_of
from gisrelay.simulations.trials.households import amended
from gisrelay.simulations.trials.milestones import Milestone
from gisrelay.simulations.trials.profiles import PROFILES
from gisrelay.simulations.trials.runs import Workload, run_seed, run_steps, workload_of
from gisrelay.simulations.trials.scoring import Fate
from gisrelay.simulations.trials.sidelines import FLATS, SUPPLIER, WATER
from gisrelay.simulations.trials.steps import (
    Action,
    Alter,
    Alteration,
    AnswerDebt,
    Await,
    BackUp,
    Deed,
    Existing,
    Hand,
    JumpClock,
    OldRow,
    Operate,
    Outsider,
    Repeat,
    Restore,
    Script,
    Spelling,
    StepClock,
    Submit,
    Version,
    Wait,
)
from gisrelay.simulations.trials.trial import Trial
from tests.simulation.scenes import ACCOUNT, BILL, METER, QUICK, M, N, hand
from tests.simulation.sideline_mutants import ADDRESS, NEW_TERMS, RENEWING, misspelt
from tests.support import DAY, HOUR

SEEDS, CHUNK = 100, 50
# The milestones left out need a month with just the right timing, which 50 seeds may lack.
COMMON_MILESTONES = {*Milestone} - {
    Milestone.SAME_PAYMENT,
    Milestone.SAME_LOST,
    Milestone.HIDDEN,
    Milestone.REPEATED_ENDING,
    Milestone.DRIFT_OF_A_METER,
    Milestone.DRIFT_OF_A_BILL,
    Milestone.DRIFT_OF_A_READING,
    Milestone.DRIFT_OF_A_SERVICE,
    Milestone.DRIFT_OF_A_CONTRACT,
    Milestone.DRIFT_OF_AN_ADDRESS,
    Milestone.DRIFT_OF_A_MATCH,
    Milestone.ON_ANOTHERS_FLAT,
    Milestone.PARENT_ERASED,
    Milestone.BILLED_BY_KEY,
    Milestone.ADDRESS_CARRIED,
    Milestone.READ_BY_DATE,
    Milestone.MATCHED,
    Milestone.UNMATCHED,
    Milestone.ANNULMENT_CAME,
}


def passing(seeds, profile="hostile"):
    # A month takes twice as long to run, so every other month seed runs accounts instead.
    runs = [run_seed(n, profile, workload="accounts" if n % 8 == 7 else None) for n in seeds]
    for run in runs:
        assert not run.violations, "\n".join([f"seed {run.seed}: {run.violations}", *run.timeline])
    return runs


@pytest.mark.parametrize("first", range(0, SEEDS, CHUNK))
def test_hostile_seeds_pass_and_reach_every_fault(first):
    reached = sum((run.reached for run in passing(range(first, first + CHUNK))), Counter())

    assert [cell for cell in all_cells() if cell[0] == "fault" and not reached[cell]] == []
    assert [each for each in (*Variant, *COMMON_MILESTONES) if not reached[cell_of(each)]] == []
    assert set(reached) <= set(all_cells())


def test_one_seed_in_four_is_a_month_that_reaches_the_new_transitions():
    assert [workload_of(seed) for seed in range(8)].count(Workload.MONTH) == 2

    runs = [run_seed(seed, "calm", workload="month", compare=True) for seed in range(3)]

    reached = sum((run.reached for run in runs), Counter())
    assert [(run.violations, run.fates) for run in runs] == [([], {})] * 3
    assert all(reached["record", cell] for cell in ("queued: Linked", "reading: Deferred"))
    assert reached["export", "asking: PageRead"]


def test_a_clock_that_is_set_back_during_a_pause_breaks_nothing():
    houses = Submit(tuple(Version(house, house=house) for house in range(3)))
    steps = [Script(Fault.BARE_400, times=2), houses, Wait(20), JumpClock(-HOUR), Wait(DAY)]

    assert run_steps(steps).violations == []


def test_a_clock_that_is_set_back_and_catches_up_lets_no_extra_call_through():
    houses = Submit(tuple(Version(house, house=house) for house in range(3)))
    # The call in progress makes the worker look at the rate limit while the clock is behind.
    steps = [Script(Fault.NO_ANSWER, on=None), houses, Wait(1), JumpClock(-30), Wait(HOUR)]
    conditions = Conditions(gis={"requests_per_minute": 6})

    assert run_steps(steps, conditions).violations == []


def test_two_workers_that_see_one_step_of_the_clock_keep_the_rate_limit():
    many = Submit(tuple(Version(n, org=n % 3, house=n // 3) for n in range(9)))
    conditions = Conditions(workers=2, gis={"requests_per_minute": 6})

    assert run_steps([many, Wait(62), JumpClock(-6), Wait(HOUR)], conditions).violations == []


def test_a_clock_that_ran_a_day_ahead_and_is_put_right_breaks_nothing():
    doubted = [Script(Fault.HANG_RUNNING, seconds=HOUR), Submit((Version(1),)), Wait(200)]

    assert run_steps([StepClock(DAY, 600), Wait(400), *doubted, Wait(100)]).violations == []


def test_a_retry_after_its_parent_was_replaced_breaks_nothing():
    rejected = [Script(Fault.REJECT_ITEM, on=PAYMENTS), *hand(M.payment(N))]
    replaced = hand(M.withdrawal(N), M.bill(N, "200"))
    retried = [Operate(Action.RETRY), *hand(M.payment(N))]

    assert run_steps([*BILL, *rejected, *replaced, *retried]).violations == []


def test_a_probe_need_not_wait_after_the_file_store_refused_one():
    with Trial() as trial:
        trial.box.fault("crash", codes=("INT002029",))
        trial.box.fault("refusal", on="fileStore", times=3)
        trial.play(*[Outsider(Deed.ASK_ABOUT_DEBTS)] * 2, Submit((Version(1),)), Await("Paused"))
        trial.play(AnswerDebt(0, file=1), AnswerDebt(1, file=1), Wait(DAY))

        assert trial.finish() == []


@pytest.mark.parametrize("profile", PROFILES)
def test_a_profile_plays_its_own_faults_alone(profile):
    runs = passing(range(1, 5), profile)

    played = {name for run in runs for table, name in run.reached if table == "fault"}
    allowed = {*PROFILES[profile].faults, *PROFILES[profile].mishaps}
    if PROFILES[profile].upheavals:
        allowed |= {"outage", "withdrawn-rights", "clock-jump", "clock-step", "restore"}
    assert played <= allowed
    assert bool(played) == bool(allowed)


@pytest.mark.parametrize(
    ("fault", "fate"),
    [
        (None, Fate.DELIVERED),
        (Script(Fault.LOST_ACK), Fate.DOUBLED),
        (Script(Fault.CRASH, stored=1), Fate.MISREPORTED),
        (Script(Fault.CRASH, stored=0), Fate.REJECTED),
        (Script(Fault.HANG_STORED), Fate.LEFT),
    ],
)
def test_the_plain_loop_works_until_it_meets_a_fault(fault, fate):
    steps = [*filter(None, [fault]), Submit((Version(1),)), Wait(DAY)]

    fates = run_steps(steps, compare=True).fates

    assert fates == {"gisrelay": {Fate.DELIVERED: 1}, "plain loop": {fate: 1}}


def test_the_plain_loop_loses_an_update_to_a_message_that_lands_late():
    first, second, third = (Submit((Version(1, area),)) for area in (1, 2, 3))
    late = Script(Fault.HANG_RUNNING, seconds=5 * HOUR)
    steps = [first, Wait(HOUR), late, second, Wait(2 * HOUR), third, Wait(DAY)]

    fates = run_steps(steps, Conditions(timing={"give_up_after": HOUR}), compare=True).fates

    assert fates == {"gisrelay": {Fate.DELIVERED: 1}, "plain loop": {Fate.LOST: 1}}


def test_an_update_of_an_account_that_staff_closed_is_not_scored_as_lost():
    first, second = (Submit((Version(1, area),)) for area in (1, 2))
    steps = [first, Wait(DAY), Alter(Alteration.CLOSE), Wait(DAY), second, Wait(DAY)]

    assert run_steps(steps, compare=True).fates["gisrelay"] == {Fate.DELIVERED: 1}


def test_a_record_may_take_the_row_of_one_that_was_erased():
    with Trial() as trial:
        trial.play(Script(Fault.REJECT_ITEM), Submit((Version(0),)), Wait(HOUR))
        trial.play(Submit((Version(0, successor=True),)), Wait(HOUR))
        trial.play(Operate(Action.ERASE, 1), Wait(HOUR), Operate(Action.RETRY, 0), Wait(HOUR))

        assert trial.finish() == []
        assert [each.basis for each in trial.box.relay.results()] == ["snapshot"]


def test_an_erasure_after_a_restore_is_judged_by_the_restored_vault():
    first, second = ([Operate(Action.ERASE, pick), Wait(HOUR)] for pick in (0, 1))
    delivered = [Submit((Version(0), Version(1))), Wait(HOUR)]

    run = run_steps([*delivered, BackUp(), *first, Restore(), Wait(HOUR), *second])

    assert run.violations == []


def test_missing_marks_explain_an_unknown_item_although_no_version_was_lost():
    crashed = [Script(Fault.CRASH, stored=0), Submit((Version(1),)), Await("Doubted")]
    with Trial(QUICK) as trial:
        trial.play(*crashed, Submit((Version(1, 2),)), BackUp(), Restore(marks=False), Wait(HOUR))

        assert [each.status for each in trial.box.relay.results()] == ["unknown"]
        assert trial.finish() == []


def test_a_clock_stepped_and_put_right_between_two_calls_is_replayable():
    assert not run_seed(35, "hostile", workload="accounts").violations


def test_a_contract_s_update_goes_on_once_its_addresses_can_be_read_again():
    # By then its snapshots are an hour apart, and the list that one orders must serve the next.
    failing = replace(QUICK, variants=(Variant.SECOND_ADDRESS_PAGE_FAILS,))
    with Trial(replace(failing, suppliers_mended_after=12 * HOUR)) as trial:
        trial.play(*ADDRESS, *NEW_TERMS, Wait(DAY))

        assert {each.status for each in trial.box.relay.results()} == {"accepted"}


def test_a_withdrawal_just_after_staff_s_correction_reaches_the_corrected_bill():
    with Trial(RENEWING) as trial:
        trial.play(*BILL, Alter(), Wait(5), *hand(M.withdrawal(N)))
        (asked,) = trial.box.relay.results(status="pending")

        assert "may be the same thing" in asked.reason
        assert trial.finish() == []
        assert ["Withdraw" in each.data for each in trial.box.gis.held("bill")] == [True, True]


@pytest.mark.parametrize("then", [[Alter()], hand(SUPPLIER.annulment())])
def test_an_address_is_still_compared_after_its_contract_s_update_renewed_its_id(then):
    renewing = replace(QUICK, variants=(Variant.UPDATE_RENEWS_ADDRESS_IDS,))

    run = run_steps([*ADDRESS, *NEW_TERMS, *then, Wait(DAY)], renewing)

    assert run.violations == []
    assert run.reached[cell_of(Milestone.DRIFT_OF_AN_ADDRESS)]


def test_a_lookalike_bill_that_our_own_correction_gave_a_new_id_has_not_drifted():
    rows = [OldRow(each) for each in (M.building(), M.flat(N), M.account(N))]
    existing = Existing((*rows, OldRow(M.bill(N), Spelling.ZEROS)))
    answered = [Operate(Action.ANSWER), Wait(DAY)]

    run = run_steps([existing, *ACCOUNT, *hand(M.bill(N, "120")), *answered], RENEWING)

    assert run.violations == []
    assert run.reached[cell_of(Milestone.SAME_ROW)]


def test_a_bill_that_was_resolved_before_its_account_had_an_id_has_not_drifted():
    forgotten = [Hand((M.account(N), M.bill(N))), BackUp(), Wait(HOUR), Alter(), Wait(HOUR)]
    with Trial(QUICK) as trial:
        trial.play(*hand(M.building(), M.flat(N)), *forgotten, Restore(), Wait(HOUR))
        (held,), key = trial.box.gis.held("bill"), M.bill(N).record["key"]
        trial.box.relay.operator("clerk").resolve_accepted(key, held.guid)

        trial.box.relay.org(M.org).diff(BILLS, house=M.house)

        (bill,) = (each for each in trial.box.relay.results() if each.key == key)
        assert [each.field.partition(".")[0] for each in bill.drift] == ["ChargeInfo"]


def test_an_address_of_an_annulled_contract_is_as_good_as_deleted():
    crashed = Script(Fault.CRASH, ADDRESSES, stored=0)
    ended = [*hand(SUPPLIER.annulment()), crashed, *hand(SUPPLIER.deletion(FLATS[1]))]
    with Trial(QUICK) as trial:
        trial.play(*ADDRESS, *ended)

        assert {each.status for each in trial.box.relay.results()} == {"accepted"}
        assert trial.finish() == []


def test_a_repeated_replacement_after_a_forced_one_may_drop_its_ending():
    replaced = hand(M.archiving(N), M.meter(N, MeteringDeviceNumber="N-1"))
    with Trial(QUICK) as trial:
        trial.play(*METER, *replaced, Repeat(force=True), Wait(HOUR), Repeat(), Wait(HOUR))

        assert "superseded" in {each.status for each in trial.ledger.heard.values()}
        assert trial.finish() == []


def test_a_service_that_is_renamed_to_resemble_an_old_one_is_not_its_copy():
    renamed = amended(WATER, {"MainMunicipalServiceName": "Вода"})
    with Trial(QUICK) as trial:
        trial.play(misspelt(WATER), *hand(renamed), *hand(WATER))

        assert len(trial.box.gis.held("service")) == 2
        assert trial.finish() == []


def test_a_successor_does_not_count_for_a_number_that_came_before_the_ending():
    reading = M.reading(N)
    by_serial = Hand((reading,), by_number=frozenset({(M.org, reading.record["key"])}))
    refused = [Script(Fault.REJECT_ITEM, M.meter(N).operation), *hand(M.meter(N))]
    with Trial(QUICK) as trial:
        trial.play(*ACCOUNT, *refused, by_serial, Wait(HOUR))
        trial.play(*hand(M.archiving(N)), *hand(M.meter(N)))

        assert trial.ledger.status((M.org, reading.record["key"]), 1) == "rejected"
        assert trial.finish() == []
