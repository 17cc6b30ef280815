import logging
from collections import Counter

import pytest

from gisrelay.application.ports.gateway import Answer
from gisrelay.domain.message.events import Created
from gisrelay.domain.replies import Failure
from gisrelay.simulations.fake_gis import wire
from gisrelay.simulations.fake_gis.faults import EXPORT
from tests.support import (
    DAY,
    HOUR,
    MINUTE,
    ORG,
    OTHER_ORG,
    account,
    accounts,
    count_events,
    deliver,
    exports,
    made_up,
    numbers_held,
    sql,
    statuses,
    submit,
)


def scattered(count, org=ORG):
    return [account(n, org=org, house=made_up(n)) for n in range(count)]


def alerts(caplog):
    return [each.getMessage() for each in caplog.records if each.levelno >= logging.WARNING]


def count_sends(relay):
    return sql(relay, "SELECT count(*) FROM stored_events WHERE topic LIKE '%.Sent'")[0][0]


@pytest.mark.parametrize(
    ("answer", "alert"),
    [
        (Answer(failure=Failure.UNREACHABLE), "outage (unreachable)"),
        (Answer(503, b"<html/>"), "outage (HTTP 503)"),
        (Answer(failure=Failure.TLS), "TLS failure"),
        (Answer(500, wire.fault("EXP001000").body), "outage (EXP001000)"),
        (Answer(401), "login refused (HTTP 401)"),
    ],
)
def test_trouble_for_all_pauses_all_but_probes_and_ends_by_itself(box, caplog, answer, alert):
    box.outage(answer)
    submit(box.relay, *scattered(10), *scattered(10, OTHER_ORG))
    box.relay.start()
    box.advance(HOUR)

    before = count_sends(box.relay)
    box.advance(HOUR)
    assert count_sends(box.relay) - before <= HOUR / 600 + 1
    assert alerts(caplog) == [f"paused all work: {alert}"]
    assert statuses(box.relay) == {"pending": 20}

    box.heal()
    box.advance(HOUR)
    assert statuses(box.relay) == {"accepted": 20}
    assert not box.relay.summary().paused


def test_a_blip_is_no_outage(box, caplog):
    box.outage()
    submit(box.relay, *scattered(30))
    box.relay.start()
    box.advance(20)
    box.heal()
    box.advance(10 * MINUTE)

    assert statuses(box.relay) == {"accepted": 30}
    assert not alerts(caplog)


def test_one_organisation_that_gets_no_answers_is_paused_alone(box):
    box.fault("gateway-page", on=None, org=ORG, times=None)
    deliver(box.relay, *scattered(5))

    (other,) = deliver(box.relay, account(1, org=OTHER_ORG))

    assert [(each.org, each.cause) for each in box.relay.summary().paused] == [(ORG, "outage")]
    assert other.outcome().status == "accepted"


def test_rights_to_export_do_not_end_a_pause_for_want_of_rights_to_import(box, caplog):
    box.fault("crash", codes=("AUT011009",), times=None)
    submit(box.relay, *scattered(3))

    box.run_for(5 * DAY)
    assert len(alerts(caplog)) == 1
    assert len(box.gis.sends()) < 15

    box.heal()
    box.run_for(2 * DAY)
    assert numbers_held(box.gis) == [0, 1, 2]


def test_an_item_that_is_denied_by_itself_is_not_rejected(box):
    box.fault("reject-item", account="2", codes=("AUT011003",))
    deliver(box.relay, *accounts(3))
    assert statuses(box.relay) == {"accepted": 2, "pending": 1}

    box.run_for(HOUR)

    assert statuses(box.relay) == {"accepted": 3}


def test_probes_rotate_over_the_waiting_work(box):
    box.gis.deny(ORG)
    deliver(box.relay, *scattered(3))
    before = len(exports(box.gis))

    box.run_for(4 * DAY)

    probed = Counter(request.field("FIASHouseGuid") for request in exports(box.gis)[before:])
    assert sorted(probed.values()) == [2, 2, 2]


def test_a_house_whose_exports_keep_failing_is_paused_and_rejects_nothing(box):
    box.fault("crash", on=EXPORT, times=None)

    (item,) = deliver(box.relay, account(1))
    assert item.outcome().reason == "paused: exports keep failing (EXP001000)"

    box.heal()
    box.run_for(HOUR)
    assert item.outcome().status == "accepted"


def test_a_pause_with_nothing_left_to_hold_ends_and_then_nothing_is_written(box):
    box.gis.deny(ORG)
    deliver(box.relay, account(1))
    box.relay.operator("anna").cancel("1")

    box.run_for(2 * DAY)
    assert not box.relay.summary().paused

    before = count_events(box.relay), len(box.gis.requests)
    box.run_for(30 * DAY)
    assert (count_events(box.relay), len(box.gis.requests)) == before


def test_an_operator_s_pause_is_never_probed(box):
    operator = box.relay.operator("anna", "month not closed")
    assert operator.pause(org=ORG)
    assert not operator.pause(org=ORG)
    held, _ = submit(box.relay, account(1), account(1, org=OTHER_ORG))

    box.run_for(5 * DAY)
    assert {request.org for request in box.gis.requests} == {OTHER_ORG}
    assert box.relay.summary().paused[0].detail == "anna: month not closed"

    assert operator.resume(org=OTHER_ORG) == 0
    assert operator.resume(org=ORG) == 1
    box.relay.run_until_idle()
    assert held.outcome().status == "accepted"


@pytest.mark.parametrize("per_minute", [7, 600, 6000])
def test_no_minute_holds_more_calls_than_the_limit(make_box, per_minute):
    box = make_box(gis={"requests_per_minute": per_minute}, timing={"poll": [0.01]})

    deliver(box.relay, *scattered(200))

    times = [request.at for request in box.gis.requests]
    spans = [later - earlier for earlier, later in zip(times, times[per_minute:], strict=False)]
    assert min(spans, default=60) > 59.9  # less what the network's latency varies by
    assert times[-1] - times[0] > (len(times) - 11) * 60 / per_minute


def test_a_small_organisation_takes_turns_with_a_large_one(box):
    submit(box.relay, *scattered(100), *scattered(3, OTHER_ORG))

    box.run_for(2)

    assert Counter(request.org for request in box.gis.requests[:6]) == {ORG: 3, OTHER_ORG: 3}


def test_live_actors_are_capped(make_box):
    box = make_box(gis={"connections": 4})
    box.fault("no-answer", on=None, times=None)
    for org in range(10):
        submit(box.relay, account(1, org=made_up(org)))

    box.run_for(50)

    assert len(box.gis.requests) == 4


def test_a_probe_that_gis_is_slow_to_finish_keeps_its_place(box):
    box.gis.processing_seconds = 400
    box.fault("refusal", on=None, codes=("INT002029",), times=None)
    submit(box.relay, *scattered(100))
    box.relay.start()
    box.advance(HOUR)

    box.heal()

    assert box.advance(HOUR, until=lambda: not box.relay.summary().paused)


def test_probes_rotate_between_organisations_from_one_run_to_the_next(box):
    box.fault("bare-400", on=EXPORT, org=ORG, times=None)
    deliver(box.relay, account(1))
    (other,) = submit(box.relay, account(1, org=OTHER_ORG))

    for _ in range(2):
        box.advance(HOUR)
        box.relay.run_until_idle()

    assert any(request.org == OTHER_ORG for request in box.gis.requests)
    assert other.outcome().status != "rejected"


def test_a_reply_that_cannot_be_stored_is_not_fetched_again_and_again(box):
    sql(
        box.relay,
        """CREATE TRIGGER full BEFORE INSERT ON vault WHEN new.kind = 'reply'
           BEGIN SELECT abs(-9223372036854775808); END""",
    )
    submit(box.relay, account(1))

    box.run_for(HOUR)

    assert 1 < len(box.gis.requests) < 12
    assert not box.relay.summary().parked


def test_a_look_at_a_hung_message_does_not_use_up_a_pause_s_probe(box):
    box.fault("hang-running")
    deliver(box.relay, account(1))
    box.fault("crash", codes=("AUT011009",), times=6)
    (item,) = submit(box.relay, account(2, house=made_up(2)))

    box.run_for(3.5 * DAY)  # six steps of the ladder

    assert item.outcome().status == "accepted"


@pytest.mark.parametrize("skip", range(1, 10))
def test_a_failed_commit_costs_no_organisation_its_turn(make_box, skip):
    box = make_box(gis={"connections": 1})
    submit(box.relay, *scattered(3), *scattered(3, OTHER_ORG))
    box.fault("fail-commit", skip=skip)

    box.run_for(4)

    with box.store.read() as tx:
        served = [each.event.org for _, each in tx.log.scan() if isinstance(each.event, Created)]
    assert served[:4] == [ORG, OTHER_ORG] * 2


def test_a_pause_ends_when_only_a_hung_message_is_left_and_that_meets_no_trouble(box):
    box.fault("hang-running")
    deliver(box.relay, account(1))
    box.fault("crash", codes=("AUT011009",))
    deliver(box.relay, account(2, house=made_up(2)))
    assert box.relay.summary().paused
    box.relay.operator("anna").cancel("2")

    box.run_for(2 * DAY)

    assert not box.relay.summary().paused
