"""What an operator decided after the backup, and a restore that finds no marks."""

import pytest

from gisrelay.simulations.month import PAYMENTS
from tests.audit.test_restore import causes, start_and_resume
from tests.month.support import M, given, parents, put
from tests.support import (
    DAY,
    HOUR,
    HOUSE,
    OTHER_HOUSE,
    account,
    accounts,
    areas_held,
    deliver,
    names,
    numbers_held,
    standing,
    statuses,
    submit,
)


@pytest.fixture
def anna(box):
    return box.relay.operator("anna")


def test_a_payment_that_was_cancelled_after_the_backup_is_not_sent(box, anna):
    given(box, *parents("1", up_to="meter"), M.bill("1"), M.payment("1", 5, serial=2))
    (cancelled,) = put(box, M.payment("1"))
    backup = box.back_up()
    anna.cancel(cancelled.key)

    for _ in range(2):
        box.restore(backup)
        start_and_resume(box)

        assert standing(cancelled) == ("cancelled", "operator")
        assert len(box.gis.held("payment")) == 1
        assert box.relay.audit.verify().ok


def test_cancelling_a_later_version_also_holds_back_the_one_that_it_superseded(box, anna):
    submit(box.relay, account(1, TotalSquare="1"))
    backup = box.back_up()
    submit(box.relay, account(1, TotalSquare="2"))
    anna.cancel("1")
    box.restore(backup)

    start_and_resume(box)

    assert (statuses(box.relay), numbers_held(box.gis)) == ({"cancelled": 1}, [])


def test_a_rejected_record_that_was_dismissed_after_the_backup_is_not_sent_again(box, anna):
    submit(box.relay, account(1))
    backup = box.back_up()
    box.fault("reject-item")
    box.relay.run_until_idle()
    anna.cancel("1")
    box.restore(backup)

    start_and_resume(box)

    assert (statuses(box.relay), numbers_held(box.gis)) == ({"cancelled": 1}, [])


def test_a_lost_cancel_spares_what_was_submitted_after_the_restore(box, anna):
    deliver(box.relay, account(1, TotalSquare="1"))
    backup = box.back_up()
    submit(box.relay, account(1, TotalSquare="2"))
    anna.cancel("1")
    box.restore(backup)
    submit(box.relay, account(1, TotalSquare="3"))

    start_and_resume(box)

    assert areas_held(box.gis) == ["3"]


@pytest.mark.parametrize(
    ("action", "arguments", "status"),
    [("resolve_rejected", [], "rejected"), ("resolve_accepted", [OTHER_HOUSE], "unknown")],
)
def test_what_an_operator_resolved_after_the_backup_is_not_sent(
    box, anna, action, arguments, status
):
    (item,) = submit(box.relay, account(1))
    backup = box.back_up()
    box.fault("crash", stored=0)
    box.run_for(HOUR, until=lambda: item.outcome().status == "unknown")
    getattr(anna, action)("1", *arguments)
    box.restore(backup)

    start_and_resume(box)

    assert (item.outcome().status, len(box.gis.sends())) == (status, 1)


@pytest.mark.parametrize("is_in_backup", [False, True])
def test_an_operator_s_pause_outlasts_the_restore(box, anna, is_in_backup):
    submit(box.relay, account(1), account(2, house=OTHER_HOUSE))
    backup = box.back_up()
    anna.pause(house=HOUSE)
    backup = box.back_up() if is_in_backup else backup
    box.relay.run_until_idle()
    box.restore(backup)

    start_and_resume(box)

    assert (causes(box), numbers_held(box.gis)) == (["operator"], [2])


def test_a_pause_that_was_ended_again_does_not_come_back(box, anna):
    submit(box.relay, account(1))
    backup = box.back_up()
    anna.pause(house=HOUSE)
    anna.resume()
    box.restore(backup)

    start_and_resume(box)

    assert (causes(box), numbers_held(box.gis)) == ([], [1])


def test_many_decisions_after_the_restore_do_not_hide_it(box, anna):
    submit(box.relay, account(1))
    backup = box.back_up()
    box.relay.run_until_idle()
    box.restore(backup)
    submit(box.relay, *accounts(600, first=2, house=OTHER_HOUSE))
    anna.cancel(house=OTHER_HOUSE)

    box.relay.run_until_idle()

    assert causes(box) == ["restored from a backup"]


def test_without_marks_a_payment_that_was_about_to_leave_is_not_made_twice(box):
    given(box, *parents("1", up_to="meter"), M.bill("1"))
    (item,) = put(box, M.payment("1"))
    box.run_for(HOUR, until=lambda: "Checked" in names(item.history()))
    backup = box.back_up()
    box.relay.run_until_idle()

    box.restore(backup, marks=False)
    box.relay.run_until_idle()
    assert (standing(item), len(box.gis.sends(PAYMENTS))) == (("accepted", "read-back"), 1)

    box.restore(backup)
    start_and_resume(box)
    assert len(box.gis.held("payment")) == 1
    assert box.relay.audit.verify().ok


def test_without_marks_an_older_version_does_not_overwrite_a_newer(box):
    deliver(box.relay, account(1, TotalSquare="1"))
    (older, _) = submit(box.relay, account(1, TotalSquare="2"), account(2))
    backup = box.back_up()
    deliver(box.relay, account(1, TotalSquare="3"))
    box.restore(backup, marks=False)

    box.relay.run_until_idle()

    assert (older.outcome().status, areas_held(box.gis)[0]) == ("unknown", "3")
    assert (causes(box), statuses(box.relay)["accepted"]) == ([], 1)


@pytest.mark.parametrize(
    ("code", "is_submitted_again"), [("EXP001000", True), ("SRV999999", False)]
)
def test_without_marks_an_item_that_a_lost_version_moved_is_not_called_unapplied(
    box, code, is_submitted_again
):
    box.fault("crash", stored=1, codes=[code])
    (item,) = submit(box.relay, account(1))
    box.run_for(HOUR, until=lambda: names(item.history()).count("Acked") == 2)
    backup = box.back_up()
    moved = account(1, house=OTHER_HOUSE)
    deliver(box.relay, moved)
    box.restore(backup, marks=False)

    deliver(box.relay, *[moved] * is_submitted_again)

    assert (item.outcome().status, numbers_held(box.gis)) == ("unknown", [1])


def test_status_says_that_the_marks_are_missing_and_for_a_week_that_they_were(box):
    assert box.relay.summary().warnings == []
    deliver(box.relay, account(1))
    box.restore(box.back_up(), marks=False)
    assert "marks are missing" in box.relay.summary().warnings[0]

    box.relay.run_until_idle()
    box.advance(DAY)
    assert "marks were missing" in box.relay.summary().warnings[0]

    box.advance(7 * DAY)
    assert box.relay.summary().warnings == []


def test_another_database_s_marks_count_as_missing(box):
    deliver(box.relay, account(1))
    box.restore(box.back_up(), marks=False)
    box.relay.ports.marks.append(f"database {OTHER_HOUSE}")

    assert "marks are missing" in box.relay.summary().warnings[0]
