"""Comparing with GIS from the console, and repairing what differs."""

from io import BytesIO

import pytest
from openpyxl import load_workbook

from gisrelay.application.queries import choices
from gisrelay.console import User, comparing
from tests.comparing.support import drifted, edit, settle
from tests.console.support import act, client_of, form, link, notes, page, post, rows, text
from tests.support import (
    HOUSE,
    IMPORT,
    ORG,
    OTHER_HOUSE,
    OTHER_ORG,
    account,
    accounts,
    areas_held,
    beat,
    deliver,
)

ACCOUNTS = {"org": ORG, "operation": IMPORT, "house": HOUSE, "period": "2026-12"}


def with_drift(box):
    """Staff have changed the areas of 1 to 3, and typed in 50."""
    deliver(box.relay, *accounts(4, TotalSquare=40), account(9, org=OTHER_ORG, house=OTHER_HOUSE))
    settle(box)
    for number in (1, 2, 3):
        edit(box, number, TotalSquare=99)
    box.type_in(account(50, TotalSquare=40))
    return box


def compare(box, client):
    address = post(client, "/compare", **ACCOUNTS).request.path
    box.relay.run_until_idle()
    return address


@pytest.fixture
def box(make_box):
    return with_drift(make_box())


def test_consoles_that_share_only_the_database_order_follow_and_repair(
    make_box, database, monkeypatch
):
    monkeypatch.setattr(comparing, "_LINES_PER_PAGE", 2)
    box = with_drift(make_box(database=database, names={"houses": {"ул. Мира, 5": HOUSE}}))
    others = [make_box(seed=seed, database=database) for seed in (1, 2)]
    for each in others:
        each.advance(box.now - each.now)
    first, second = (client_of(each.relay) for each in others)
    filled = form(first, "/compare", **ACCOUNTS)

    address = second.post("/compare", data=filled).location
    assert "delivery, which is not running" in text(first.get(address))
    assert first.get(f"{address}/result.xlsx").status_code == 409
    beat(box)
    box.relay.operator("boris", "stocktaking").pause(house=HOUSE)
    box.relay.run_until_idle()
    waiting = first.get(address)
    assert "work is paused" in text(waiting)
    assert "0 of 1" in text(waiting)
    assert page(waiting).xpath("//meta[@http-equiv='refresh']")
    box.relay.operator("boris").resume()
    box.relay.run_until_idle()

    assert first.post("/compare", data=filled).location == address
    shown = client_of(box.relay).get(f"{address}?lang=ru")
    assert "Отличаются 3 Только у нас 0 Только в ГИС 1" in text(shown)
    assert rows(shown)[0] == "1 ул. Мира, 5 Общая площадь 40 99 Отправить снова"
    assert [len(rows(each)) for each in (shown, first.get(link(shown, "Дальше")))] == [2, 1]
    book = load_workbook(BytesIO(second.get(f"{address}/result.xlsx?lang=ru").data))
    assert ("Общая площадь", "40", "99") in [row[5:8] for row in book["Сверка"].values]
    assert sorted(areas_held(box.gis)[:4]) == ["40", "99", "99", "99"]

    one = form(first, link(shown, "Отправить снова"))
    assert ["Done: 1 of 1" in text(act(first, one)) for _ in range(2)] == [True, True]
    every = [form(first, link(shown, "Отправить все")) for _ in range(2)]
    assert "Done: 2 of 3 Left alone: 1" in text(act(first, every[0]))
    box.relay.run_until_idle()
    assert "Done: 2 of 3" in text(act(first, every[1]))

    assert (areas_held(box.gis)[:4], drifted(box)) == (["40"] * 4, {})
    assert [notes(box.relay, key) for key in "1234"] == [1, 1, 1, 0]
    assert "Changed since, and now: Accepted" in rows(first.get(address))[0]
    assert link(first.get(address), "Send all") is None
    assert not any(each.gis.requests for each in others)


def test_a_rejected_record_that_gis_lacks_is_sent_again(box):
    box.fault("reject-item", account="5")
    (item,) = deliver(box.relay, account(5))
    settle(box)
    client = client_of(box.relay)
    address = compare(box, client)

    act(client, form(client, f"{address}/repair?state=only-ours"))
    box.relay.run_until_idle()

    assert [each.status for each in box.relay.results(item.key)] == ["accepted"]


def test_no_repair_is_offered_when_no_record_can_be_sent_again(box):
    client = client_of(box.relay)
    address = compare(box, client)
    repairs = "//a[contains(@href, '/repair')]"
    assert len(page(client.get(address)).xpath(repairs)) == 4

    box.relay.submit_many(IMPORT, accounts(4, TotalSquare=41))

    assert page(client.get(address)).xpath(repairs) == []


def test_only_what_differs_or_is_missing_can_be_repaired(box):
    client = client_of(box.relay)
    address = compare(box, client)

    asked = ("same", "only-gis", "differs&line=4", "differs&line=x", "x")
    answers = [client.get(f"{address}/repair?state={each}").status_code for each in asked]

    assert answers == [409, 409, 409, 409, 404]
    assert rows(client.get(f"{address}?state=only-gis"))[0].startswith("50 ")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"house": OTHER_HOUSE}, "not known as one of this organisation's"),
        ({"operation": "importPaymentDocumentData", "period": "13"}, "must be a month"),
        ({"operation": "exportAccountData"}, "choose an organisation"),
    ],
)
def test_a_refused_order_says_why_and_stores_nothing(box, typed, cause):
    refused = post(client_of(box.relay), "/compare", **ACCOUNTS | typed)

    assert (refused.status_code, cause in text(refused)) == (400, True)
    assert page(refused).xpath("//select[@name='org']//*[@selected]/@value") == [ORG]
    assert box.relay.queries.comparisons(None) == []


def test_among_many_houses_one_is_typed(make_box, monkeypatch):
    monkeypatch.setattr(choices, "MOST_HOUSES", 1)
    box = with_drift(make_box(names={"houses": {"ул. Мира, 5": HOUSE}}))
    client = client_of(box.relay)
    assert page(client.get("/compare")).xpath("//input[@name='house']")

    typed = ("ул. Ленина, 1", "ул. мира 5")
    answers = [post(client, "/compare", **ACCOUNTS | {"house": each}) for each in typed]

    assert [each.status_code for each in answers] == [400, 200]
    assert [each.house for each in box.relay.queries.comparisons(None)] == [HOUSE]


def test_a_stopped_comparison_never_looks_clean(box):
    client = client_of(box.relay)
    address = post(client, "/compare", **ACCOUNTS).request.path

    stopped = client.post(f"{address}/stop", data=form(client, address), follow_redirects=True)

    assert "Not compared: 1" in text(stopped)
    assert rows(client.get("/compare"))[0].endswith("Stopped")


def test_other_organisations_users_and_viewers_are_kept_out(box):
    address = compare(box, client_of(box.relay))
    stranger = client_of(box.relay, User("boris", may_act=True, orgs=[OTHER_ORG]))
    viewer = client_of(box.relay, User("vera", orgs=[ORG]))
    filled = form(stranger, "/compare", **ACCOUNTS)

    for each in ("", "/result.xlsx", "/result.csv", "/repair?state=differs"):
        assert stranger.get(address + each).status_code == 404
    for each in ("/compare", f"{address}/stop"):
        assert [n.post(each, data=filled).status_code for n in (stranger, viewer)] == [404, 403]
    assert not {ORG, HOUSE} & set(stranger.get("/compare").text.split('"'))
    assert rows(stranger.get("/compare")) == []
    assert (len(rows(viewer.get(address))), link(viewer.get(address), "Send")) == (3, None)
    assert viewer.get(f"{address}/repair?state=differs").status_code == 403
