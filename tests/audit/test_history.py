from datetime import timedelta

import pytest

from gisrelay import NotFoundError
from tests.support import OTHER_ORG, account, accounts, deliver, names


def test_any_guid_finds_the_record_or_the_message_that_it_names(box):
    first, _ = deliver(box.relay, *accounts(2))
    history, (request,) = box.relay.history, box.gis.sends()
    (job,) = (job for job in box.gis.jobs.values() if job.request is request)
    transport_guid = request.items[0].findtext("{*}TransportGUID")

    assert history(transport_guid) == history(first.outcome().gis_id.upper()) == history("1")
    assert history(job.gis_guid) == history(request.message_guid)
    assert [event.state for event in history(job.gis_guid)] == [
        "ready",
        "sending",
        "polling",
        "done",
    ]
    with pytest.raises(NotFoundError):
        history(transport_guid, org=OTHER_ORG)


def test_the_state_at_any_moment_is_replayed(box):
    box.fault("crash", stored=1)
    deliver(box.relay, account(1))
    times = {event.name: event.at for event in box.relay.history("1")}
    second = timedelta(seconds=1)

    def state(at):
        return [event.state for event in box.relay.history("1", at=at)][-1:]

    assert state(times["Submitted"] - second) == []
    assert state(times["Doubted"] - second) == ["pending"]
    assert state(times["Doubted"]) == state(times["Settled"] - second) == ["unknown"]
    assert state(times["Settled"]) == ["accepted"]


def test_raw_has_every_byte_that_went_either_way(box, monkeypatch):
    wire, handle = [], box.gis.handle

    def listen(method, path, headers, body):
        response = handle(method, path, headers, body)
        wire.extend(filter(None, [body, response.body]))
        return response

    monkeypatch.setattr(box.gis, "handle", listen)
    for fault in ("lost-ack", "gateway-page", "poll-fault"):
        box.fault(fault)
    deliver(box.relay, account(1))

    history = box.relay.history("1", raw=True)

    assert [body for event in history for body in (event.sent, event.received) if body] == wire
    assert history[0].data["AccountNumber"] == "1"
    assert not any(event.sent or event.data for event in box.relay.history("1"))


def test_a_timeline_has_attempts_read_backs_and_operators(relay):
    history = relay.history("7003")

    assert {"SendFailed", "Doubted", "Requeued"} <= set(names(history))
    assert [(e.details["by"], e.details["reason"]) for e in history if "by" in e.details] == [
        ("anna", "seen in the portal")
    ]
