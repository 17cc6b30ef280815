import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gisrelay import ActionError
from gisrelay.simulations import strategies
from gisrelay.simulations.comparison import plain
from gisrelay.simulations.sandbox import Sandbox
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


def causes(box):
    return [paused.cause for paused in box.relay.summary().paused]


def start_and_resume(box):
    box.relay.run_until_idle()
    assert "restored from a backup" in causes(box)
    box.relay.operator("anna", "the disk failed").resume()
    box.relay.run_until_idle()


def test_a_log_that_is_behind_starts_paused_says_why_and_calls_nothing(box, caplog):
    submit(box.relay, *accounts(3))
    backup = box.back_up()
    box.relay.run_until_idle()
    box.restore(backup)
    calls = len(box.gis.requests)
    submit(box.relay, *accounts(100))  # by which the log is longer than it ever was

    box.run_for(5 * DAY)

    assert len(box.gis.requests) == calls
    assert "restored from a backup (the log is behind the marks" in caplog.text


def test_on_resuming_items_are_doubted_and_read_back_before_anything_is_written(box):
    box.gis.assumptions.export_lag_seconds = 290
    sent, unsent = submit(box.relay, account(1), account(2, house=OTHER_HOUSE))
    box.run_for(HOUR, until=lambda: "Checked" in names(sent.history()))
    backup = box.back_up()
    box.relay.operator("anna").pause(house=OTHER_HOUSE)
    box.relay.run_until_idle()
    box.relay.operator("anna").resume()
    box.restore(backup)

    start_and_resume(box)

    assert (standing(sent), standing(unsent)) == (("accepted", "read-back"), ("accepted", "result"))
    assert names(unsent.history()).index("Doubted") < names(unsent.history()).index("Batched")
    assert (numbers_held(box.gis), len(box.gis.register.writes)) == ([1, 2], 2)
    assert box.relay.audit.verify().ok
    box.relay.run_until_idle()
    assert causes(box) == []


def test_an_older_item_does_not_overwrite_what_was_sent_after_the_backup(box):
    deliver(box.relay, account(1, TotalSquare="1"))
    (older,) = submit(box.relay, account(1, TotalSquare="2"))
    backup = box.back_up()
    deliver(box.relay, account(1, TotalSquare="3"))
    box.restore(backup)

    start_and_resume(box)

    assert (
        older.outcome().reason
        == "needs an operator: GIS holds perhaps a later version, which the log has lost"
    )
    assert areas_held(box.gis) == ["3"]


@pytest.mark.parametrize(
    ("change", "is_sent", "status"),
    [({"HeatedArea": "5"}, True, "accepted"), ({"TotalSquare": "2"}, False, "superseded")],
)
def test_an_item_is_not_called_superseded_if_staff_may_have_typed_over_it(
    box, change, is_sent, status
):
    written = {"TotalSquare": "1"}
    (first,) = deliver(box.relay, account(1, **written))
    (item,) = submit(box.relay, account(1, **written | change))
    backup = box.back_up()
    if not is_sent:
        box.fault("reject-item")
    box.relay.run_until_idle()
    box.type_in(account(1, **written, HeatedArea="9", AccountGUID=first.outcome().gis_id))
    box.restore(backup)
    box.relay.run_until_idle()
    box.relay.operator("anna").resume()

    deliver(box.relay, account(1, TotalSquare="3"))

    assert (item.outcome().status, areas_held(box.gis)) == (status, ["3"])


def test_a_lost_import_that_still_hangs_holds_its_house_alone(box):
    submit(box.relay, account(1), account(3, house=OTHER_HOUSE))
    backup = box.back_up()
    box.fault("hang-running", account="1")
    deliver(box.relay, account(2))
    box.restore(backup)

    start_and_resume(box)
    deliver(box.relay, account(2))  # which the backup never heard of
    assert statuses(box.relay) == {"unknown": 1, "accepted": 1, "pending": 1}
    assert [paused.house for paused in box.relay.summary().paused] == [HOUSE]

    assert box.relay.operator("anna").resume() == 0
    with pytest.raises(ActionError, match="may have been sent"):
        box.relay.operator("anna").cancel("2")

    box.gis.release()
    box.advance(HOUR)
    box.relay.operator("anna").resume(house=HOUSE)
    box.run_for(2 * DAY)
    assert (statuses(box.relay), numbers_held(box.gis)) == ({"accepted": 3}, [1, 2, 3])


def test_restoring_the_same_backup_twice_is_noticed_twice(box):
    submit(box.relay, account(1))
    backup = box.back_up()
    box.relay.run_until_idle()

    for _ in range(2):
        box.restore(backup)
        start_and_resume(box)

    assert numbers_held(box.gis) == [1]


def test_a_backup_that_missed_no_send_is_simply_used(box):
    deliver(box.relay, account(1))
    backup = box.back_up()
    submit(box.relay, account(2))
    box.restore(backup)

    deliver(box.relay, account(2))

    assert statuses(box.relay) == {"accepted": 2}


def test_an_account_that_was_renumbered_after_the_backup_is_not_created_again(box):
    (first,) = submit(box.relay, account(1))
    backup = box.back_up()
    box.relay.run_until_idle()
    deliver(box.relay, account(2, key="1"))
    box.restore(backup)

    start_and_resume(box)

    assert (first.outcome().status, numbers_held(box.gis)) == ("unknown", [2])


def test_an_item_that_waited_in_the_backup_does_not_overwrite_a_later_one(box):
    (first,) = submit(box.relay, account(1, TotalSquare="1"))
    box.run_for(HOUR, until=lambda: names(first.history()).count("Acked") == 2)
    submit(box.relay, account(1, TotalSquare="2"))
    backup = box.back_up()
    box.relay.run_until_idle()
    deliver(box.relay, account(1, TotalSquare="3"))
    box.restore(backup)

    start_and_resume(box)

    assert (statuses(box.relay), areas_held(box.gis)) == ({"unknown": 1}, ["3"])


def test_a_settled_record_that_changed_after_the_backup_is_sent_when_submitted_again(box):
    deliver(box.relay, account(1, TotalSquare="1"))
    backup = box.back_up()
    deliver(box.relay, account(1, TotalSquare="2"))
    box.restore(backup)
    start_and_resume(box)
    assert "submit the record again" in next(box.relay.results()).reason

    deliver(box.relay, account(1, TotalSquare="1"))

    assert (next(box.relay.results()).reason, areas_held(box.gis)) == (None, ["1"])


def test_a_loss_fails_verifying_until_an_operator_has_owned_it_and_then_stays_dealt_with(box):
    submit(box.relay, account(1))
    backup = box.back_up()
    box.fault("hang-running")
    box.relay.run_until_idle()
    box.restore(backup)
    for number in range(100, 200):
        submit(box.relay, account(number, house=OTHER_HOUSE))
        box.relay.audit.seal()
    assert not box.relay.audit.verify().ok

    start_and_resume(box)
    box.relay.operator("anna").resume(house=HOUSE)
    assert box.relay.audit.verify().ok
    restored = next(event for event in box.relay.pause_history() if event.name == "Restored")
    assert restored.details == {
        "lost_imports": 1,
        "operations": ("importAccountData",),
        "by": "anna",
        "reason": "the disk failed",
    }

    backup = box.back_up()
    deliver(box.relay, account(2, house=OTHER_HOUSE))
    box.restore(backup)
    start_and_resume(box)
    assert causes(box) == []


moments = st.sampled_from([0, 5, 10.5, 15, 25, 200, 340, 400, HOUR, 3 * HOUR])


@settings(max_examples=120)
@given(
    faults=st.lists(st.tuples(strategies.faults(), st.integers(0, 2), moments), max_size=3),
    before=moments,
    after=moments,
    lag=st.sampled_from([0, 290]),
    change=st.sampled_from([{}, {"TotalSquare": "7"}, {"AccountNumber": "11"}]),
)
def test_no_restore_doubles_or_misreports_an_account(faults, before, after, lag, change):
    with Sandbox(timing={"give_up_after": HOUR, "recheck": [900, 10 * DAY]}) as box:
        box.gis.assumptions.export_lag_seconds = lag
        for fault, stored, seconds in faults:
            box.fault(fault, stored=stored, seconds=10 * seconds)
        submit(box.relay, *accounts(2))
        box.run_for(before)
        backup = box.back_up()
        latest = [account(1, **change), account(2), account(3)]
        submit(box.relay, *latest)
        box.run_for(after)
        box.restore(backup)

        box.run_for(1)
        if "restored from a backup" in causes(box):
            box.relay.operator("anna").resume()
        submit(box.relay, *latest)
        box.run_for(12 * DAY)
        box.gis.release()

        held = {each.guid: each.data for each in box.gis.accounts()}
        assert len({number % 10 for number in numbers_held(box.gis)}) == len(held)
        for outcome, record in zip(box.relay.results(), latest, strict=True):
            if outcome.status == "accepted":
                assert plain(held[outcome.gis_id]) == plain(record["data"])
        assert box.relay.audit.verify(box.relay.audit.seal()).ok


def test_checking_an_overtaken_item_again_sends_nothing_until_the_host_has_submitted(box):
    submit(box.relay, account(1, key="k"))
    backup = box.back_up()
    deliver(box.relay, account(2, key="k"))
    box.restore(backup)
    start_and_resume(box)

    box.relay.operator("anna").retry("k")
    box.run_for(DAY)
    assert (statuses(box.relay), numbers_held(box.gis)) == ({"unknown": 1}, [2])
    submit(box.relay, account(2, key="k"))
    box.relay.operator("anna").retry("k")
    box.run_for(DAY)

    assert (statuses(box.relay), numbers_held(box.gis)) == ({"accepted": 1}, [2])


@pytest.mark.parametrize("is_sent_before_the_backup", [False, True])
def test_an_overtaken_item_that_was_sent_is_not_called_superseded(box, is_sent_before_the_backup):
    (item,) = submit(box.relay, account(1, key="k"))
    if is_sent_before_the_backup:
        box.fault("crash", stored=1)
        box.run_for(HOUR, until=lambda: item.outcome().status == "unknown")
    backup = box.back_up()
    box.relay.run_until_idle()
    assert item.outcome().status == "accepted"
    deliver(box.relay, account(2, key="k"))
    box.restore(backup)
    start_and_resume(box)

    submit(box.relay, account(2, key="k"))
    box.relay.operator("anna").retry("k")
    box.run_for(DAY)
    assert (item.outcome().status, numbers_held(box.gis)) == ("unknown", [2])

    (row,) = box.gis.accounts()
    box.relay.operator("anna").resolve_accepted("k", row.guid)
    box.run_for(DAY)
    assert (statuses(box.relay), numbers_held(box.gis)) == ({"accepted": 1}, [2])


def test_a_rejected_item_is_not_retried_over_a_lost_later_one(box):
    box.fault("reject-item")
    deliver(box.relay, account(1, TotalSquare="1"))
    backup = box.back_up()
    deliver(box.relay, account(1, TotalSquare="2"))
    box.restore(backup)
    start_and_resume(box)

    with pytest.raises(ActionError, match="later version"):
        box.relay.operator("anna").retry("1")
