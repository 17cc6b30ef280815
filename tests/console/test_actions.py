from urllib.parse import urlencode

import pytest

from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.console.support import (
    HUNG,
    WAITING,
    acted_on,
    client_of,
    form,
    hang,
    orphan,
    page,
    park,
    stream,
    text,
)
from tests.support import account, accounts, deliver, made_up, statuses


def test_a_bulk_action_takes_exactly_what_was_counted(make_box, database, monkeypatch):
    monkeypatch.setattr("gisrelay.actions.RECORDS_PER_COMMIT", 2)
    box = make_box(database=database)
    hang(box, *accounts(6))
    filled = form(client_of(box.relay), f"/act/resend?{HUNG}")

    boris = box.relay.operator("boris")
    boris.resolve_rejected("1")  # another status
    boris.resolve_rejected("2")
    hang(box, account(2, TotalSquare="1"))  # another item, as unknown as the first
    boris.resend("3")
    hang(box)  # the same item, unknown once more
    hang(box, account(7))  # a newcomer
    boris.retry("4")  # checked again, and no different
    box.relay.run_until_idle()
    assert statuses(box.relay) == {"unknown": 6, "rejected": 1}

    answer = client_of(box.relay).post("/act", data=filled)  # as another process would

    assert "Done: 3 of 6 Left alone: 3." in text(answer)
    assert acted_on(box.relay) == ["4", "5", "6"]
    assert box.relay.history("5")[-1].details["reason"] == "not in the portal"


def test_a_record_that_fell_asleep_after_the_count_is_left_alone(make_box, database):
    box = make_box(database=database)
    deliver(box.relay, orphan(1))
    box.relay.submit_many(IMPORT, [orphan(2)])
    client = client_of(box.relay)
    filled = form(client, f"/act/wake?{WAITING}")
    box.relay.run_until_idle()

    assert "Done: 1 of 1" in text(client.post("/act", data=filled))
    assert acted_on(box.relay) == ["1"]


def test_posting_a_form_twice_resends_once(day, client):
    filled = form(client, f"/act/resend?{HUNG}")
    client.post("/act", data=filled)
    hang(day)

    assert "Done: 0 of 3" in text(client.post("/act", data=filled))


@pytest.mark.parametrize("blank", ["reason", "understood"])
def test_a_resend_needs_a_reason_and_consent_to_its_risk(day, client, blank):
    answer = client.post("/act", data=form(client, f"/act/resend?{HUNG}", **{blank: " "}))

    assert answer.status_code == 400
    assert "This risks duplicates" in text(answer)
    assert acted_on(day.relay) == []


def test_parked_work_is_set_going_with_a_note(box, monkeypatch):
    item, client = park(box, monkeypatch, 1), client_of(box.relay)
    (parked,) = box.relay.summary().parked
    operation = next(e for e in box.relay.history(parked.subject)).details["operation"]
    group = urlencode({"cause": "parked", "operation": operation})

    client.post("/act", data=form(client, f"/act/unpark?{group}"))
    box.relay.run_until_idle()

    assert item.outcome().status == "accepted"
    assert acted_on(box.relay) == ["1"]


def test_an_unknown_record_is_accepted_only_with_a_fitting_id(day, client):
    address = f"/act/accept?record={stream(day.relay, '7001')}"

    assert "Check the id in GIS" in text(
        client.post("/act", data=form(client, address, gis_id="x"))
    )
    client.post("/act", data=form(client, address, gis_id=made_up(5).upper()))

    assert [each.gis_id for each in day.relay.results("7001")] == [made_up(5)]


def test_what_was_marked_as_not_in_gis_is_offered_a_sending_with_its_risk(box):
    hang(box, account(1))
    box.relay.operator("boris").resolve_rejected("1")
    client = client_of(box.relay)

    shown = client.get("/attention")
    (offered,) = page(shown).xpath("//a[@class='button primary']/@href")
    assert "risks a duplicate" in text(client.get(offered))
    client.post("/act", data=form(client, offered))

    assert "hold the record twice" in text(shown)
    assert statuses(box.relay) == {"pending": 1}
