"""Each of these went wrong for someone who does this job."""

import logging
from decimal import Decimal

import pytest

from gisrelay import InvalidRecordError
from gisrelay.domain.message.decisions import MAX_FAULTS
from gisrelay.simulations import samples
from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT
from tests.support import (
    DAY,
    HOUR,
    HOUSE,
    MINUTE,
    ORG,
    OTHER_ORG,
    account,
    accounts,
    areas_held,
    deliver,
    exports,
    guids_sent,
    made_up,
    names,
    numbers_held,
    sql,
    standing,
    statuses,
    submit,
)


def test_01_after_a_crash_halfway_only_the_missing_accounts_go_again(box):
    box.fault("crash", stored=20)

    items = deliver(box.relay, *accounts(30))

    assert [standing(item) for item in items] == (
        [("accepted", "read-back")] * 20 + [("accepted", "result")] * 10
    )
    assert [len(request.items) for request in box.gis.sends()] == [30, 10]
    assert numbers_held(box.gis) == list(range(1, 31))


def test_02_a_worker_killed_after_its_send_sends_the_same_bytes_again(box):
    box.fault("lost-ack")
    submit(box.relay, *accounts(3))
    worker = box.start_worker()
    box.advance(HOUR, until=box.gis.sends)
    worker.kill(restart_after_seconds=None)

    box.relay.run_until_idle()

    first, second = box.gis.sends()
    assert first.raw == second.raw
    assert len(box.gis.register.writes) == 3
    assert statuses(box.relay) == {"accepted": 3}


def test_03_hung_messages_time_out_on_time_across_a_restart(box):
    box.fault("hang-queued", account="1")
    box.fault("hang-running", account="2")
    queued, running, fine = submit(box.relay, *(account(n, house=made_up(n)) for n in (1, 2, 3)))

    box.run_for(DAY)
    box.advance(DAY)
    box.relay.run_until_idle()

    assert standing(fine) == ("accepted", "result")
    assert len(box.gis.sends()) == 3
    for item in (queued, running):
        history = item.history()
        timed_out = next(event for event in history if event.name == "TimedOut")
        sent = next(e for e in history if e.name == "Sent" and e.message == timed_out.message)
        assert (timed_out.at - sent.at).total_seconds() == pytest.approx(3 * DAY, abs=1)
        assert names(history)[-1] == "Checked"
        assert standing(item) == ("unknown", None)


@pytest.mark.parametrize("lands_first", [True, False])
def test_04_retry_after_the_deadline_looks_again_and_never_doubles(box, lands_first):
    box.fault("hang-running")
    (item,) = deliver(box.relay, account(1))
    calls_before = len(box.gis.requests)

    if lands_first:
        box.gis.release()
    box.relay.operator("anna").retry("1")
    box.relay.run_until_idle()

    since = {request.operation for request in box.gis.requests[calls_before:]}
    assert since == ({"getState"} if lands_first else {"getState", EXPORT})
    assert item.outcome().status == ("accepted" if lands_first else "unknown")
    box.gis.release()
    box.run_for(2 * DAY)
    assert item.outcome().status == "accepted"
    assert numbers_held(box.gis) == [1]
    assert len(box.gis.sends()) == 1


def test_05_an_export_whose_guid_always_faults_starts_anew_and_is_linked(box):
    box.fault("cursed-guid", on=EXPORT)

    (item,) = deliver(box.relay, account(1))

    *cursed, fresh = guids_sent(box.gis, EXPORT)
    assert cursed == [cursed[0]] * MAX_FAULTS
    created = next(e for e in item.history() if e.name == "Created" and e.message == fresh)
    assert created.details["replaces"] == cursed[0]
    assert item.outcome().status == "accepted"


def test_06_failed_polls_neither_end_polling_nor_resend(box):
    for fault in ("poll-page", "poll-reset", "poll-fault"):
        box.fault(fault)

    (item,) = deliver(box.relay, account(1))

    checks = [event.details["detail"] for event in item.history() if event.name == "StateChecked"]
    assert checks == ["HTTP 502", "broken connection", "EXP001000"]
    assert len(box.gis.sends()) == 1
    assert standing(item) == ("accepted", "result")


def test_07_lines_are_matched_by_guid_and_a_missing_one_is_a_doubt(box):
    box.fault("reject-item", account="2", codes=("SRV007103", "INT002000"))
    box.fault("omit-line", account="4")
    items = submit(box.relay, *accounts(4))

    box.run_for(2 * MINUTE)

    outcomes = [item.outcome() for item in items]
    assert [each.status for each in outcomes] == ["accepted", "rejected", "accepted", "unknown"]
    assert [error.code for error in outcomes[1].errors] == ["SRV007103", "INT002000"]
    held = {each.number: each.guid for each in box.gis.accounts()}
    assert (outcomes[0].gis_id, outcomes[2].gis_id) == (held["1"], held["3"])


def test_08_an_empty_export_is_a_success_with_no_rows(box):
    (item,) = deliver(box.relay, account(1))

    completed = next(event for event in item.history() if event.name == "Completed")
    assert completed.details == {"rows": 0, "detail": "INT002012"}
    assert len(exports(box.gis)) == 1
    assert item.outcome().status == "accepted"


@pytest.mark.parametrize("in_result", [False, True])
def test_09_missing_rights_pause_one_organisation_and_one_house(box, caplog, in_result):
    records = list(samples.town(seed=9, orgs=40, houses_each=2, accounts_each=1))
    org, neighbour, house = records[0]["org"], records[2]["org"], records[2]["context"]
    box.gis.deny(org, in_result=in_result)
    box.gis.deny(neighbour, house["FIASHouseGuid"], in_result=in_result)
    submit(box.relay, *records)

    box.run_for(3 * DAY)

    assert statuses(box.relay) == {"accepted": 77, "pending": 3}
    assert {(each.org, each.house, each.detail) for each in box.relay.summary().paused} == {
        (org, None, "AUT011009"),
        (neighbour, house["FIASHouseGuid"], "AUT011003"),
    }
    assert len([each for each in caplog.records if each.levelno >= logging.WARNING]) == 2

    box.heal()
    box.run_for(2 * DAY)
    assert statuses(box.relay) == {"accepted": 80}
    assert not box.relay.summary().paused


def test_10_an_organisation_whose_calls_hang_delays_nobody_else(box):
    box.fault("no-answer", on=None, org=ORG, times=None)
    stuck, *_ = submit(box.relay, *(account(n, house=made_up(n)) for n in range(50)))
    box.relay.start()
    box.advance(10)

    (other,) = submit(box.relay, account(1, org=OTHER_ORG))
    box.advance(25)  # two first polls, and far less than the timeout
    assert other.outcome().status == "accepted"

    box.advance(30)
    sent, failed = (e for e in stuck.history()[:5] if e.name in ("Sent", "SendFailed"))
    assert failed.details["detail"] == "timeout"
    assert (failed.at - sent.at).total_seconds() == pytest.approx(60, abs=1)


def test_11_a_turn_that_keeps_raising_is_parked_and_the_others_arrive(box, monkeypatch):
    codec = box.relay.ports.codec
    build = codec.request

    def build_all_but_the_second(operation, header, content):
        if operation == IMPORT and content["Account"][0]["AccountNumber"] == "2":
            raise ZeroDivisionError("a bug of ours")
        return build(operation, header, content)

    with monkeypatch.context() as patch:
        patch.setattr(codec, "request", build_all_but_the_second)
        items = deliver(box.relay, *(account(n, house=made_up(n)) for n in (1, 2, 3)))

    assert [item.outcome().reason for item in items] == [None, "parked", None]
    assert numbers_held(box.gis) == [1, 3]
    (parked,) = box.relay.summary().parked
    assert "ZeroDivisionError: a bug of ours" in parked.traceback

    box.relay.operator("anna").retry("2")
    box.relay.run_until_idle()
    assert numbers_held(box.gis) == [1, 2, 3]
    assert not box.relay.summary().parked


def test_12_open_messages_all_finish_although_the_database_fails_at_start_up(box):
    box.fault("hang-stored", times=None)
    submit(box.relay, *(account(n, house=made_up(n)) for n in range(250)))
    box.run_for(3 * MINUTE)
    assert sql(box.relay, "SELECT count(due_at) FROM work WHERE needs IS NULL") == [(250,)]

    box.gis.release()
    box.fault("fail-commit")
    box.relay.run_until_idle()

    assert box.machine.chance.played == {"fail-commit": 1}
    assert statuses(box.relay) == {"accepted": 250}
    assert len(box.gis.sends()) == 250


def test_13_zero_is_sent_plainly_and_nothing_is_rounded(box):
    share = [{"FIASHouseGuid": HOUSE, "SharePercent": Decimal("1.005")}]
    records = [
        account(1, TotalSquare=Decimal("0E-8")),
        account(2, TotalSquare=0.1 + 0.2),
        account(3, Accommodation=share),
    ]

    done = box.relay.submit_many(IMPORT, records)
    box.relay.run_until_idle()

    assert areas_held(box.gis) == ["0"]
    assert [(each.index, each.error.problems[0].field) for each in done.refused] == [
        (1, "data.TotalSquare"),
        (2, "data.Accommodation[0].SharePercent"),
    ]
    with pytest.raises(InvalidRecordError, match=r"1\.005.*more fractional digits"):
        box.relay.org(ORG).submit(IMPORT, key="3", data=records[2]["data"])


def test_14_a_bare_400_pauses_that_operation_and_keeps_the_reply(box):
    box.fault("bare-400", times=None)

    (item,) = deliver(box.relay, account(1))
    deliver(box.relay, account(2, org=OTHER_ORG))

    (paused,) = box.relay.summary().paused
    assert (paused.org, paused.operation, paused.detail) == (None, IMPORT, "HTTP 400")
    assert box.relay.history(paused.message, raw=True)[2].received == b"Bad Request"
    assert item.outcome().reason == "paused: bad request (HTTP 400)"
    assert len(exports(box.gis)) == 2

    box.heal()
    box.run_for(HOUR)
    assert statuses(box.relay) == {"accepted": 2}
