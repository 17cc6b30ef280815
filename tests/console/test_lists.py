"""Every count leads to exactly the records that it counts."""

import re
from datetime import date, timedelta

import pytest

from gisrelay.domain.days import day_of
from tests.console.support import client_of, hang, page, text
from tests.support import DAY, HOUR, HOUSE, ORG, OTHER_ORG, account, accounts, deliver, made_up


@pytest.fixture(autouse=True)
def short_pages(monkeypatch):
    monkeypatch.setattr("gisrelay.console.lists._LINES_PER_PAGE", 2)
    monkeypatch.setattr("gisrelay.application.queries.details.RECORDS_PER_PAGE", 2)


def in_days(box, days):
    return date.fromisoformat(day_of(box.now)) + timedelta(days)


def walk(client, address, path="//tbody/tr/th/*[1]/text()"):
    """What the path finds on a list's page and on all that follow it."""
    shown = page(client.get(address))
    following = shown.xpath("//a[@rel='next']/@href")
    return shown.xpath(path) + (walk(client, following[0], path) if following else [])


def test_each_count_is_the_length_of_its_list(make_box, database):
    box = make_box(database=database)
    for number in "45":
        box.fault("reject-item", account=number)
    deliver(box.relay, *accounts(5), *accounts(3, first=11, org=OTHER_ORG, house=made_up(2)))
    box.advance(2 * HOUR)
    deliver(box.relay, account(4, TotalSquare="1"), account(1, TotalSquare="1"))
    dues = enumerate([-1, -3, -1, -1, 1, 2, 2, 9], start=21)
    hang(box, *(account(number) | {"due": in_days(box, days)} for number, days in dues))
    client = client_of(box.relay)

    counts = {}
    for address in ("/", f"/?org={OTHER_ORG}", "/attention"):
        shown = page(client.get(address))
        counts |= {each.get("href"): each.text for each in shown.find_class("counted")}
    bars = page(client.get("/")).xpath("//svg/a")
    counts |= {each.get("href"): each.findtext("title").split()[-1] for each in bars}

    assert (len(counts), len(bars)) == (15, 3)
    assert {address: str(len(set(walk(client, address)))) for address in counts} == counts
    assert walk(client, "/records?status=late") == ["22", "21", "23", "24"]
    assert walk(client, f"/records?status=accepted&org={ORG}")[:2] == ["2", "3"]
    assert box.relay.audit.verify().ok


def test_requests_without_an_answer_are_listed_beside_late_records(make_box):
    box = make_box(incoming={"debt_requests": [ORG]})
    raised = [
        box.gis.portal.raise_debt_request(ORG, HOUSE, respond_by=in_days(box, days)).guid
        for days in (0, 0, 0, 3)
    ]
    box.run_for(DAY, until=lambda: list(box.relay.incoming()))
    box.advance(2 * DAY)
    box.relay.submit_many("importAccountData", [account(1) | {"due": "2020-01-10"}])
    client = client_of(box.relay)

    assert "Past their deadline: 4" in text(client.get("/"))
    names = "//tbody/tr/th/a/@title | //tbody/tr/th/a[not(@title)]/text()"
    assert sorted(walk(client, "/records?status=late", names)) == sorted([*raised[:3], "1"])
    assert walk(client, "/records?status=soon", names) == raised[3:]


def test_a_message_s_records_are_paged_each_with_its_own_result(day, client):
    batched = next(each for each in day.relay.history("1") if each.name == "Batched")
    day.relay.operator("boris").erase("2")

    rows = walk(client, f"/message/{batched.details['message']}", "//tbody/tr")

    told = [re.search(r"stored|rejected", each.text_content())[0] for each in rows]
    assert [each.findtext("th/a") for each in rows] == ["1", "(erased)", "3", "4", "5"]
    assert told == ["stored", "stored", "stored", "rejected", "rejected"]


def test_the_pauses_that_the_overview_only_counts_are_paged(box):
    for number in range(1, 24):
        box.relay.operator("boris").pause(org=ORG, house=made_up(number))

    houses = walk(client_of(box.relay), "/", "//*[contains(@class, 'pause')]//span[2]/text()")

    assert houses == [made_up(number) for number in range(1, 24)]
