from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

import gisrelay
from gisrelay.application.operator.selections import CommandContext
from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.month import Month
from tests.console.support import (
    HUNG,
    WAITING,
    act,
    acted_on,
    client_of,
    form,
    hang,
    notes,
    orphan,
    page,
    park,
    stream,
    text,
)
from tests.sheets.support import cells_of, returned
from tests.support import DAY, HOUSE, ORG, account, accounts, deliver, made_up, statuses, submit


def test_a_bulk_action_takes_exactly_what_was_counted(make_box, database, monkeypatch):
    monkeypatch.setattr("gisrelay.application.operator.previewed_actions.RECORDS_PER_COMMIT", 2)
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

    answer = act(client_of(box.relay), filled)  # as another process would

    assert "Done: 3 of 6 Left alone: 3." in text(answer)
    assert page(answer).xpath("//ul[@class='untouched']//a/text()") == ["1", "2", "3"]
    assert "1 Rejected" in text(answer)
    assert "Now in the group: 3" in text(answer)  # 2, 3 and the newcomer
    assert acted_on(box.relay) == ["4", "5", "6"]
    assert box.relay.history("5")[-1].details["reason"] == "not in the portal"


def test_a_record_that_fell_asleep_after_the_count_is_left_alone(make_box, database):
    box = make_box(database=database)
    deliver(box.relay, orphan(1))
    box.relay.submit_many(IMPORT, [orphan(2)])
    client = client_of(box.relay)
    filled = form(client, f"/act/wake?{WAITING}")
    box.relay.run_until_idle()

    assert "Done: 1 of 1" in text(act(client, filled))
    assert acted_on(box.relay) == ["1"]


def test_posting_a_form_twice_resends_once(day, client):
    filled = form(client, f"/act/resend?{HUNG}")
    act(client, filled)
    hang(day)

    assert "Done: 3 of 3" in text(act(client, filled))
    assert statuses(day.relay)["unknown"] == 3


def test_two_consoles_that_get_one_form_at_once_share_the_work(make_box, database, monkeypatch):
    monkeypatch.setattr("gisrelay.application.operator.previewed_actions.RECORDS_PER_COMMIT", 2)
    box = make_box(database=database)
    hang(box, *accounts(7))
    filled = form(client_of(box.relay), f"/act/check?{HUNG}")

    with (
        gisrelay.connect(database=database) as first,
        gisrelay.connect(database=database) as second,
        ThreadPoolExecutor() as pool,
    ):
        answers = list(pool.map(act, map(client_of, (first, second)), [filled] * 2))

    assert ["Done: 7 of 7" in text(each) for each in answers] == [True, True]
    assert [notes(box.relay, str(key)) for key in range(1, 8)] == [1] * 7


def test_an_action_that_was_cut_short_is_finished_by_the_same_form(box, monkeypatch):
    monkeypatch.setattr("gisrelay.application.operator.previewed_actions.RECORDS_PER_COMMIT", 2)
    hang(box, *accounts(3))
    client = client_of(box.relay)
    filled = form(client, f"/act/check?{HUNG}")
    with monkeypatch.context() as patch:
        patch.setattr(CommandContext, "wake_worker", lambda _: 1 / 0)  # it follows each commit
        assert act(client, filled).status_code == 500
    assert acted_on(box.relay) == ["1", "2"]

    assert "Done: 3 of 3" in text(act(client, filled))
    assert [notes(box.relay, key) for key in "123"] == [1, 1, 1]


def test_a_receipt_is_forgotten_after_a_month(day, client):
    first = client.post("/act", data=form(client, f"/act/check?{HUNG}")).location
    day.advance(31 * DAY)
    assert client.get(first).status_code == 200

    act(client, form(client, f"/act/check?{HUNG}"))

    assert client.get(first).status_code == 404


@pytest.mark.parametrize("blank", ["reason", "understood"])
def test_a_resend_needs_a_reason_and_consent_to_its_risk(day, client, blank):
    answer = act(client, form(client, f"/act/resend?{HUNG}", **{blank: " "}))

    assert answer.status_code == 400
    assert "This risks duplicates" in text(answer)
    assert acted_on(day.relay) == []


def test_parked_work_is_set_going_with_a_note(box, monkeypatch):
    item, client = park(box, monkeypatch, 1), client_of(box.relay)
    (parked,) = box.relay.summary().parked
    operation = next(e for e in box.relay.history(parked.subject)).details["operation"]
    group = urlencode({"cause": "parked", "operation": operation})

    act(client, form(client, f"/act/unpark?{group}"))
    box.relay.run_until_idle()

    assert item.outcome().status == "accepted"
    assert acted_on(box.relay) == ["1"]


def test_an_unknown_record_is_accepted_only_with_a_fitting_id(day, client):
    address = f"/act/accept?record={stream(day.relay, '7001')}"

    assert "'x' is not like the ids" in text(act(client, form(client, address, gis_id="x")))
    act(client, form(client, address, gis_id=made_up(5).upper()))

    assert [each.gis_id for each in day.relay.results("7001")] == [made_up(5)]


def test_what_was_marked_as_not_in_gis_is_offered_a_sending_with_its_risk(box):
    hang(box, account(1))
    box.relay.operator("boris").resolve_rejected("1")
    client = client_of(box.relay)

    shown = client.get("/attention")
    (offered,) = page(shown).xpath("//a[@class='button primary']/@href")
    assert "risks a duplicate" in text(client.get(offered))
    act(client, form(client, offered))

    assert "hold the record twice" in text(shown)
    assert statuses(box.relay) == {"pending": 1}


def test_the_forms_name_a_version_that_waits_behind_the_one_shown(box):
    hang(box, account(1))
    client, record = client_of(box.relay), stream(box.relay, "1")
    unaware = form(client, f"/act/reject?record={record}")
    submit(box.relay, account(1, TotalSquare="2"))

    assert "Done: 0 of 1" in text(act(client, unaware))
    assert "version 2, which waits behind it, will be" in text(
        client.get(f"/act/reject?record={record}")
    )
    assert "Only version 2" in text(client.get(f"/act/cancel?record={record}"))


def test_cancelling_twice_cancels_one_version(box):
    deliver(box.relay, account(1))
    submit(box.relay, account(1, TotalSquare="2"))
    client, record = client_of(box.relay), stream(box.relay, "1")
    filled = form(client, f"/act/cancel?record={record}")

    answers = [text(act(client, filled)) for _ in range(2)]

    assert ["Done: 1 of 1" in each for each in answers] == [True, True]
    assert [each.item for each in box.relay.results()] == [2]
    assert "Cancelled" in page(client.get("/")).xpath("//th/text()")
    assert "Version 2 was cancelled" in text(client.get(f"/record/{record}"))


def test_an_id_is_asked_for_only_where_it_is_unknown(box):
    (known,) = deliver(box.relay, account(1))
    hang(box, account(1, TotalSquare="2"), account(2))
    client = client_of(box.relay)
    update, new = (f"/act/accept?record={stream(box.relay, key)}" for key in "12")

    assert act(client, form(client, new)).status_code == 400
    assert not page(client.get(update)).xpath("//input[@name='gis_id']")
    act(client, form(client, update, gis_id=made_up(77)))
    (outcome,) = box.relay.results("1")
    assert (outcome.status, outcome.gis_id) == ("accepted", known.outcome().gis_id)


def test_a_parked_book_is_tried_again_though_no_record_is_in_it(box, monkeypatch):
    operation, building = Month(ORG, HOUSE).building()
    with monkeypatch.context() as patch:
        patch.setattr(box.relay.ports.codec, "read", lambda answer: 1 / 0)
        box.relay.submit_many(operation, [building])
        box.relay.run_until_idle()
    client = client_of(box.relay)

    for address in page(client.get("/attention")).xpath("//a[contains(@href, 'unpark')]/@href"):
        act(client, form(client, address))
    box.relay.run_until_idle()

    assert statuses(box.relay) == {"accepted": 1}
    assert box.relay.pause_history()[-1].details["by"] == "anna"


def test_a_filter_retries_nothing_that_an_operator_has_decided(box, tmp_path):
    hang(box, account(1))
    submit(box.relay, account(2))
    anna = box.relay.operator("anna")
    anna.resolve_rejected("1")
    anna.cancel("2")

    assert (
        "duplicate" in cells_of(returned(box, tmp_path / "a.csv", "en", status="rejected"))[1][-1]
    )
    assert (anna.retry(house=HOUSE).done, anna.retry(status="rejected").done) == ([], [])
    assert [len(each.done) for each in (anna.retry(status="cancelled"), anna.retry("1"))] == [1, 1]
