"""The clock is set forward or back, while GIS's time goes on as ever."""

import pytest

from gisrelay.application.ports.gateway import Answer
from gisrelay.domain.replies import Failure
from gisrelay.simulations.month import PAYMENTS
from tests.audit.test_restore import start_and_resume
from tests.month.support import M, given, parents, put
from tests.support import (
    DAY,
    HOUR,
    MINUTE,
    account,
    accounts,
    deliver,
    exports,
    names,
    numbers_held,
    sql,
    statuses,
    submit,
)

GRACE = 5 * MINUTE


def reboot(box):
    box.host.booted_at = box.now


def change_machine(box):
    box.host.name, box.host.booted_at = "another", box.now - 30 * DAY


def doubt_payments(box, count):
    """Leave payments in doubt, of which GIS has stored two that its exports do not show yet."""
    given(box, *parents("1", up_to="meter"), M.bill("1"))
    box.advance(HOUR)
    box.gis.assumptions.export_lag_seconds = GRACE - 10
    box.fault("crash", on=PAYMENTS, stored=2)
    items = put(box, *(M.payment("1", 100 + n, serial=n) for n in range(count)))
    worker = box.start_worker()
    assert box.advance(HOUR, until=lambda: items[0].outcome().status == "unknown")
    return worker, items


def payments_held(box):
    return len(box.gis.held("payment"))


def test_a_step_forward_during_a_doubt_doubles_no_payment(box):
    _, items = doubt_payments(box, 10)

    box.step_clock(HOUR)
    box.advance(HOUR)

    assert payments_held(box) == 10
    assert {item.outcome().status for item in items} == {"accepted"}


@pytest.mark.parametrize("meanwhile", [lambda _: None, reboot, change_machine])
def test_a_step_forward_while_no_worker_runs_doubles_no_payment(box, meanwhile):
    worker, items = doubt_payments(box, 3)
    worker.stop()

    meanwhile(box)
    box.step_clock(HOUR)
    box.relay.run_until_idle()

    assert payments_held(box) == 3
    assert {item.outcome().status for item in items} == {"accepted"}


def test_a_worker_that_is_restarted_after_the_step_still_waits(box):
    worker, _ = doubt_payments(box, 3)
    box.step_clock(HOUR)
    box.advance(1)
    worker.stop()

    box.relay.run_until_idle()

    assert payments_held(box) == 3


def test_a_snapshot_after_our_own_write_waits_out_a_step(box):
    deliver(box.relay, account(1))
    written_at = box.now
    box.step_clock(HOUR)

    deliver(box.relay, account(1, TotalSquare="2"))

    assert exports(box.gis)[-1].at >= written_at + GRACE


def test_reading_back_after_a_restore_waits_out_a_step(box):
    box.gis.assumptions.export_lag_seconds = GRACE - 10
    submit(box.relay, account(1))
    backup = box.back_up()
    box.relay.run_until_idle()
    box.restore(backup)
    box.relay.run_until_idle()
    box.relay.operator("anna").resume()

    box.step_clock(HOUR)
    box.relay.run_until_idle()

    assert (statuses(box.relay), numbers_held(box.gis)) == ({"accepted": 1}, [1])


@pytest.mark.parametrize(
    ("meanwhile", "wait"), [(lambda _: None, 0), (reboot, 0), (change_machine, GRACE)]
)
def test_a_run_waits_only_if_it_cannot_tell_how_long_ago_the_last_one_was(box, meanwhile, wait):
    deliver(box.relay, account(1))
    box.advance(DAY)
    meanwhile(box)
    box.advance(HOUR)
    began_at = box.now

    deliver(box.relay, account(2))

    assert exports(box.gis)[-1].at - began_at == pytest.approx(wait, abs=1)


def test_a_run_that_waits_for_the_grace_period_still_makes_its_rechecks(box):
    box.fault("hang-running")
    (item,) = deliver(box.relay, account(1))
    checks = names(item.history()).count("Checked")
    box.advance(DAY)
    change_machine(box)

    box.relay.run_until_idle()

    assert names(item.history()).count("Checked") == checks + 1


def test_status_says_that_reading_waits_for_the_grace_period(box):
    deliver(box.relay, account(1))
    box.step_clock(HOUR)
    box.run_for(1)
    assert "grace period" in box.relay.summary().warnings[0]

    box.advance(GRACE)

    assert box.relay.summary().warnings == []


@pytest.mark.parametrize("seconds", [0, 0.02, 5, 15, 25, 400])
@pytest.mark.parametrize("is_killed", [False, True])
def test_work_goes_on_when_a_clock_that_ran_a_day_ahead_is_put_right(box, seconds, is_killed):
    box.fault("crash", stored=1)
    box.step_clock(DAY)
    submit(box.relay, *accounts(2))
    worker = box.start_worker()
    box.advance(seconds)
    if is_killed:
        worker.kill(restart_after_seconds=1)

    box.step_clock(-DAY)
    box.advance(2)

    ((latest,),) = sql(box.relay, "SELECT max(due_at) FROM work")
    assert (latest or 0) <= box.now + 30 * MINUTE
    box.advance(HOUR)
    assert (statuses(box.relay), numbers_held(box.gis)) == ({"accepted": 2}, [1, 2])
    assert box.relay.audit.verify().ok


def test_what_was_submitted_under_a_wrong_clock_with_no_worker_is_delivered(box):
    box.step_clock(DAY)
    submit(box.relay, account(1))
    box.step_clock(-DAY)

    box.run_for(10 * MINUTE)

    assert statuses(box.relay) == {"accepted": 1}


def test_a_pause_that_began_under_a_wrong_clock_is_probed_and_ends(box):
    box.step_clock(DAY)
    box.outage(Answer(failure=Failure.TLS))
    submit(box.relay, account(1))
    box.run_for(MINUTE)
    assert box.relay.summary().paused

    box.step_clock(-DAY)
    box.heal()
    box.run_for(HOUR)

    assert (statuses(box.relay), box.relay.summary().paused) == ({"accepted": 1}, [])


def test_a_restore_under_a_wrong_clock_holds_nothing_up_afterwards(box):
    submit(box.relay, account(1))
    backup = box.back_up()
    box.relay.run_until_idle()
    box.restore(backup)
    box.step_clock(DAY)
    start_and_resume(box)

    box.step_clock(-DAY)
    submit(box.relay, account(2))
    box.run_for(HOUR)

    assert statuses(box.relay) == {"accepted": 2}


def test_a_handler_that_failed_under_a_wrong_clock_gets_its_outcome_again(box):
    offered = []

    @box.relay.on_outcome("flaky")
    def handler(outcome):
        offered.append(outcome.key)
        if len(offered) == 1:
            raise RuntimeError

    box.step_clock(DAY)
    submit(box.relay, account(1))
    box.start_worker()
    box.advance(HOUR, until=lambda: offered)
    box.advance(1)

    box.step_clock(-DAY)
    box.advance(HOUR)

    assert offered == ["1", "1"]
