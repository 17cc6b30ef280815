"""Same GUID, refusals and splitting."""

import pytest

from gisrelay.actors import message_actor, small_answers
from gisrelay.application.chores import Chores
from gisrelay.application.delivery import message_calls
from gisrelay.application.ports.gateway import Answer
from gisrelay.domain.message.decisions import MAX_FAULTS
from tests.scaling.support import houses
from tests.support import (
    DAY,
    HOUR,
    account,
    accounts,
    deliver,
    guids_sent,
    names,
    numbers_held,
    standing,
    statuses,
    submit,
)


@pytest.mark.parametrize(
    "fault",
    [
        "lost-request",
        "lost-ack",
        "no-answer",
        "gateway-page",
        "gateway-page-after",
        "send-fault",
        "send-fault-after",
    ],
)
def test_an_unacknowledged_send_is_repeated_byte_for_byte(box, fault):
    box.fault(fault, times=2)

    (item,) = deliver(box.relay, account(1))

    assert [request.raw for request in box.gis.sends()] == [box.gis.sends()[0].raw] * 3
    assert standing(item) == ("accepted", "result")
    assert numbers_held(box.gis) == [1]


@pytest.fixture(
    params=[*(("small", n) for n in range(12)), *(("large", n) for n in range(16))], ids=str
)
def skip(request, monkeypatch):
    """A number of steps to let pass. A call takes one more if its reply counts as large."""
    size, steps = request.param
    if size == "large":
        monkeypatch.setattr(message_actor, "MAX_SMALL_REPLY_BYTES", 0)
    return steps


@pytest.mark.parametrize("mishap", ["kill-worker", "fail-commit", "fail-after-commit"])
def test_a_failure_at_any_step_loses_and_doubles_nothing(box, mishap, skip):
    box.fault(mishap, skip=skip)

    deliver(box.relay, *accounts(2))

    assert box.machine.chance.played == {mishap: 1}
    assert statuses(box.relay) == {"accepted": 2}
    assert numbers_held(box.gis) == [1, 2]
    assert len(set(guids_sent(box.gis))) == 1


def test_a_worker_that_stalls_past_its_lease_is_fenced_off(box, skip):
    box.fault("stall-worker", skip=skip)
    box.start_worker()
    box.start_worker()
    (item,) = submit(box.relay, account(1))

    box.advance(HOUR)

    assert box.machine.chance.played == {"stall-worker": 1}
    assert names(item.history()).count("Completed") == 2  # the snapshot and the import
    assert standing(item) == ("accepted", "result")
    assert numbers_held(box.gis) == [1]


def test_an_answer_about_another_message_is_not_believed(box):
    box.fault("repeat-answer", times=3)

    (item,) = deliver(box.relay, account(1))

    assert box.machine.chance.played == {"repeat-answer": 3}
    assert item.outcome().gis_id == box.gis.accounts()[0].guid


def test_a_refusal_of_the_only_attempt_is_final(box):
    box.fault("refusal")

    (item,) = deliver(box.relay, account(1))

    assert standing(item) == ("rejected", "result")
    assert item.outcome().errors[0].code == "FMT001300"
    assert len(box.gis.sends()) == 1


def test_a_refusal_after_an_ambiguous_attempt_settles_nothing(box):
    box.fault("lost-ack")
    box.fault("refusal", times=None)

    (item,) = deliver(box.relay, account(1))

    assert standing(item) == ("accepted", "read-back")
    assert len(set(guids_sent(box.gis))) == 1


def test_a_refusal_after_a_crashed_attempt_settles_nothing(box):
    (item,) = submit(box.relay, account(1))
    worker = box.start_worker()
    box.advance(HOUR, until=box.gis.sends)
    worker.kill(restart_after_seconds=None)
    box.fault("refusal", times=None)

    box.relay.run_until_idle()

    assert standing(item) == ("accepted", "read-back")


def test_a_refusal_that_names_no_item_is_narrowed_to_the_culprit(box):
    box.fault("refusal", account="37", times=None)

    deliver(box.relay, *accounts(100))

    assert [outcome.key for outcome in box.relay.results(status="rejected")] == ["37"]
    assert numbers_held(box.gis) == [n for n in range(1, 101) if n != 37]
    assert len(box.gis.sends()) <= 20


def test_a_bad_reference_that_names_no_item_is_read_back_and_then_narrowed(box):
    box.fault("crash", account="3", codes=("INT002000",), stored=2)
    box.fault("crash", account="3", codes=("INT002000",), times=None)

    deliver(box.relay, *accounts(8))

    assert [outcome.key for outcome in box.relay.results(status="rejected")] == ["3"]
    assert numbers_held(box.gis) == [1, 2, 4, 5, 6, 7, 8]


def test_an_import_whose_guid_always_faults_times_out_early_and_keeps_its_guid(box):
    box.fault("cursed-guid")
    began = box.now

    (item,) = deliver(box.relay, account(1))
    assert box.now - began < HOUR
    assert (len(box.gis.sends()), standing(item)) == (MAX_FAULTS, ("unknown", None))

    box.heal()
    box.run_for(DAY)
    assert item.outcome().status == "accepted"
    assert len(set(guids_sent(box.gis))) == 1


def test_a_message_that_cannot_have_arrived_never_times_out(make_box):
    box = make_box(timing={"give_up_after": HOUR})
    (item,) = submit(box.relay, account(1))
    box.relay.start()
    box.advance(HOUR, until=lambda: "Batched" in names(item.history()))
    box.outage()

    box.advance(10 * HOUR)
    assert "TimedOut" not in names(item.history())
    box.heal()
    box.advance(HOUR)

    assert standing(item) == ("accepted", "result")


def test_a_worker_that_was_down_past_the_deadline_looks_once_more(box):
    (item,) = submit(box.relay, account(1))
    box.run_for(HOUR, until=lambda: names(item.history()).count("Acked") == 2)
    box.advance(10 * DAY)

    box.relay.run_until_idle()

    assert standing(item) == ("accepted", "result")


def test_polls_that_always_fail_end_at_the_deadline(box):
    box.fault("poll-page", times=None)

    (item,) = deliver(box.relay, account(1))

    assert "TimedOut" in names(item.history())
    assert standing(item) == ("accepted", "read-back")


@pytest.mark.parametrize("step", ["read", "_apply_end"])
def test_a_reply_survives_a_bug_in_reading_or_applying_it(box, monkeypatch, step):
    (item,) = submit(box.relay, account(1))
    box.run_for(HOUR, until=lambda: names(item.history()).count("Acked") == 2)
    with monkeypatch.context() as patch:
        owner = box.relay.ports.codec if step == "read" else message_calls
        patch.setattr(owner, step, lambda *_: 1 / 0)
        box.relay.run_until_idle()
    assert item.outcome().reason == "parked"

    box.outage(Answer(502))
    box.relay.operator("anna").retry("1")
    box.relay.run_until_idle()

    assert standing(item) == ("accepted", "result")


def test_a_bug_in_applying_one_answer_spares_those_that_share_its_commit(make_box, monkeypatch):
    def apply_end(uow, message, decision):
        if message.created.house == cursed and message.is_over:
            raise ZeroDivisionError
        return real(uow, message, decision)

    def apply_all(uow, answers):
        groups.append(len(answers))
        return real_apply_all(uow, answers)

    box = make_box(gis={"connections": 32, "requests_per_minute": 60_000})
    records, groups = houses(30)[::2], []
    cursed = records[0]["context"]["FIASHouseGuid"]
    real, real_apply_all = message_calls._apply_end, small_answers.apply_all  # noqa: SLF001
    monkeypatch.setattr(message_calls, "_apply_end", apply_end)
    monkeypatch.setattr(small_answers, "apply_all", apply_all)

    first, *others = deliver(box.relay, *records)

    assert max(groups) > 1
    assert first.outcome().reason == "parked"
    assert {standing(each) for each in others} == {("accepted", "result")}
    assert len(box.gis.sends()) == len(others)


@pytest.mark.parametrize("after_a_bug", [False, True])
def test_a_worker_that_stops_commits_the_answer_that_it_holds(box, monkeypatch, after_a_bug):
    (item,) = submit(box.relay, account(1))
    worker = box.start_worker()
    assert box.advance(HOUR, until=lambda: worker.supervisor.has_answers)
    if after_a_bug:
        monkeypatch.setattr(Chores, "run", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            worker.supervisor.tick()
    assert "Acked" not in names(item.history())

    worker.stop()

    assert "Acked" in names(item.history())


@pytest.mark.parametrize("skip", range(12))
def test_a_seal_that_fails_to_commit_strands_no_message(make_box, skip):
    box = make_box(audit={"seal_every": 1})
    box.fault("fail-commit", skip=skip)
    submit(box.relay, account(1))

    box.run_for(HOUR)

    assert statuses(box.relay) == {"accepted": 1}
