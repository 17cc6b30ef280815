"""The pages and downloads of incoming readings and payments."""

import csv
from datetime import date, datetime, timedelta
from io import BytesIO

import pytest
from openpyxl import load_workbook

from gisrelay.console import User, incoming
from gisrelay.domain import payment_feed
from gisrelay.domain.days import day_of
from tests.console.support import client_of, link, page, rows, stream, text
from tests.month.support import M, given
from tests.support import DAY, HOUR, HOUSE, ORG, OTHER_ORG

FEEDS = {"readings": [ORG], "payments": [ORG], "debt_requests": [ORG]}
NAMES = {"houses": {"ул. Мира, 5": HOUSE}, "orgs": {"УК Пример": ORG}}
FORMULA = '=HYPERLINK("x")'


def days_ago(box, count):
    return date.fromisoformat(day_of(box.now)) - timedelta(days=count)


def with_incoming(box, monkeypatch):
    """A resident's reading, and three payments of which the oldest is annulled a day later."""
    for name in ("_DAILY_DAYS", "_WEEKLY_DAYS", "_ANNULMENT_DAYS"):  # spares dozens of exports
        monkeypatch.setattr(payment_feed, name, 12)
    *_, meter, _, bill = (
        n.outcome().gis_id for n in given(box, M.building(), *M.household("1")[:5])
    )
    portal = box.gis.portal
    portal.enter_reading(meter, "0012.50", by=FORMULA)
    paid = [
        portal.report_payment(bill, amount, on=days_ago(box, ago))
        for amount, ago in (("1500.10", 9), ("30", 1), ("20", 5))
    ]
    box.advance(HOUR)
    box.relay.run_until_idle()
    box.advance(DAY)
    portal.annul_payment(paid[0].guid)
    box.advance(HOUR)
    box.relay.run_until_idle()
    return box


def sums(response):
    return page(response).xpath("//tbody//strong/text()")


def test_rows_are_listed_filtered_and_downloaded(make_box, database, monkeypatch):
    box = with_incoming(make_box(database=database, incoming=FEEDS, names=NAMES), monkeypatch)
    client, today = client_of(box.relay), days_ago(box, 0)

    readings, payments = client.get("/incoming/readings"), client.get("/incoming/payments?lang=ru")
    assert "ул. Мира, 5" in rows(readings)[0]
    for shown, keys in ((readings, ["account 1", "meter 1"]), (payments, ["bill 1 2026-12"])):
        linked = page(shown).xpath("//tbody//a/@href")
        assert {f"/record/{stream(box.relay, key)}" for key in keys} <= set(linked)
    assert "последний раз получены из ГИС" in text(payments)
    assert sums(payments) == ["30,00", "20,00", "−1\xa0500,10", "1\xa0500,10"]
    assert page(payments).xpath("//tbody//*[contains(@class, 'pill')]/text()") == [
        "Аннулирование",
        "Позже аннулирован",
    ]
    period = f"from={days_ago(box, 6)}&to={days_ago(box, 2)}"
    assert sums(client.get(f"/incoming/payments?{period}")) == ["30,00", "20,00"]
    assert sums(client.get(f"/incoming/payments?by=arrival&from={today}")) == ["−1\xa0500,10"]

    book = load_workbook(BytesIO(client.get("/incoming/payments.xlsx").data)).active
    assert [row[1] for row in book.values] == ["Сумма, руб.", 30, 20, -1500.1, 1500.1]
    assert (book["A2"].value, book["B2"].number_format) == (
        datetime.combine(days_ago(box, 2), datetime.min.time()),
        "0.00",
    )
    book = load_workbook(BytesIO(client.get("/incoming/readings.xlsx").data)).active
    assert (book["F2"].value, book["I2"].value, book["I2"].data_type) == (12.5, FORMULA, "s")
    lines = client.get("/incoming/readings.csv").data.decode("utf-8-sig").splitlines()
    row = list(csv.reader(lines, delimiter=";"))[1]
    assert (row[1], row[4], row[5], row[8]) == (
        "ул. Мира, 5",
        "Холодная вода",
        "12,50",
        f"'{FORMULA}",
    )
    assert len(client.get(f"/incoming/payments.csv?{period}").text.splitlines()) == 3

    monkeypatch.setattr(incoming, "_LINES_PER_PAGE", 3)
    following = client.get(link(client.get("/incoming/payments"), "Дальше"))
    assert (sums(following), link(following, "Дальше")) == (["1\xa0500,10"], None)
    monkeypatch.setattr(incoming, "MAX_DOWNLOADED_ROWS", 3)
    assert client.get("/incoming/payments.csv").status_code == 400

    stranger = client_of(box.relay, User("boris", orgs=[OTHER_ORG]))
    for address in ("readings", "payments", "debt_requests", "readings.csv", "payments.csv"):
        assert stranger.get(f"/incoming/{address}?org={ORG}").status_code == 404
        own = stranger.get(f"/incoming/{address}")
        assert (own.status_code, ORG in own.text, "Мира" in own.text) == (200, False, False)

    box.relay.operator("anna").erase("meter 1")
    assert rows(client.get("/incoming/readings")) == []
    assert box.relay.audit.verify().ok


def test_a_feed_that_is_off_says_how_to_switch_it_on(make_box):
    box = make_box(incoming={"readings": ["УК Пример"]}, names=NAMES)
    client = client_of(box.relay)

    off, on = (text(client.get(f"/incoming/{feed}")) for feed in ("payments", "readings"))

    assert f'[incoming] payments = ["{ORG}"]' in off
    assert ("switched on" in on, "not read from GIS yet" in on) == (False, True)
    assert "Delivery is not running" in on


def test_a_feed_is_on_if_the_worker_s_settings_have_it_and_a_failed_round_shows(make_box, tmp_path):
    box = make_box(database=tmp_path / "relay.db", incoming={"readings": [ORG]})
    box.fault("crash", on="exportMeteringDeviceHistory", times=None)
    box.relay.run_until_idle()
    console = make_box(seed=1, database=tmp_path / "relay.db")
    console.advance(box.now - console.now)

    shown = text(client_of(console.relay).get(f"/incoming/readings?org={ORG}"))

    assert ("switched on" in shown, "the last try to read GIS failed" in shown) == (False, True)


@pytest.mark.parametrize(
    "query", ["from=31.02", "from=2026-02-02&to=2026-02-01", "after=1&after_at=nan", "after=1"]
)
def test_a_bad_date_is_refused(box, query):
    assert client_of(box.relay).get(f"/incoming/payments?{query}").status_code == 400
