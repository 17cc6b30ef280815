"""The board and a house's report in the console."""

import openpyxl
import pytest

import gisrelay
from gisrelay.application.queries import board
from gisrelay.console import User
from tests.console.conftest import browser, open_console, tab  # noqa: F401 - fixtures
from tests.console.support import client_of, page, text
from tests.month.support import put
from tests.support import HOUSE, ORG, OTHER_HOUSE, OTHER_ORG, account, made_up, submit
from tests.timeliness.support import PERIOD, M, houseless, plain_account

BOARD = f"/board?period={PERIOD}"
OF_HOUSE = f"org={ORG}&house={HOUSE}&period={PERIOD}"


def test_each_number_leads_to_that_many_rows(eventful):
    client = client_of(eventful.relay)
    links = page(client.get("/board")).xpath("//tbody//td//a")  # last month, by default

    counted = [int(link.text.split()[0]) for link in links]
    shown = [len(page(client.get(n.get("href"))).xpath("//tbody/tr")) for n in links]

    assert counted == shown == [13, 13, 8, 13, 5, 4, 1, 1]


@pytest.mark.parametrize("block", [1, 400])
def test_houses_come_by_address_a_page_at_a_time(make_box, database, monkeypatch, block):
    monkeypatch.setattr(board, "HOUSES_PER_BLOCK", block)
    monkeypatch.setattr(board, "HOUSES_PER_PAGE", 2)
    addresses = {f"ул. Мира, {n}": made_up(rank) for rank, n in enumerate((10, 9, 2, 30, 4), 1)}
    box = make_box(database=database, names={"houses": addresses | {"ул. Мира, 5": HOUSE}})
    client = client_of(box.relay)
    assert "There are no houses yet" in text(client.get(BOARD))
    submit(box.relay, *(account(n, house=house) for n, house in enumerate(addresses.values())))
    submit(box.relay, *(account(n, house=made_up(n)) for n in (6, 7)))
    submit(box.relay, account(1, OTHER_ORG, made_up(1)))
    unnamed = made_up(6), made_up(7)

    def pages(address):
        found = page(client.get(address))
        following = [each for n in found.xpath("//a[@rel='next']/@href") for each in pages(n)]
        return [[n.split()[-1] for n in found.xpath("//tbody//th/a//text()")], *following]

    assert pages(f"{BOARD}&org={ORG}") == [
        ["2", "4"],
        ["9", "10"],
        ["30", unnamed[0]],
        [unnamed[1]],
    ]
    assert pages(BOARD)[2:] == [["30", unnamed[0]], [unnamed[1], "10"]]
    assert f"house={made_up(2)}" in client.get(f"{BOARD}&address=ул. Мира, 9").location
    assert "several organisations" in text(client.get(f"{BOARD}&address=ул. Мира, 10"))


def test_a_long_report_is_paged_and_records_with_no_house_are_not_hidden(
    make_box, database, monkeypatch
):
    monkeypatch.setattr("gisrelay.console.board._LINES_PER_PAGE", 2)
    box = make_box(database=database)
    put(box, *map(plain_account, "123"), *map(M.bill, "123"), houseless(M.bill("4")))
    client = client_of(box.relay)

    first = page(client.get(f"/report?{OF_HOUSE}"))
    second = page(client.get(first.xpath("//a[@rel='next']/@href")[0]))

    assert second.xpath("//tbody//th/a//text()") == ["account 3", f"bill 3 {PERIOD}"]
    assert len(first.xpath("//tbody/tr")) == 4
    for each in (first, page(client.get(BOARD))):
        (address,) = each.xpath("//div[contains(@class, 'notice')]/a/@href")
        assert f"bill 4 {PERIOD}" in text(client.get(address))


@pytest.mark.parametrize(
    "address",
    [
        "/board?period=13",
        f"/report?{OF_HOUSE}&kind=flats",
        f"/report?org={ORG}&house={OTHER_HOUSE}",
        f"/report.xlsx?org={ORG}&house=x",
        f"/report/evidence?org={ORG}&house={HOUSE}&period=2020-01",
    ],
)
def test_a_wrong_address_is_not_found(eventful, address):
    assert client_of(eventful.relay).get(address).status_code == 404


def test_a_limited_user_gets_nothing_of_another_organisation(eventful):
    stranger = User("boris", may_act=True, orgs=[OTHER_ORG])
    client, own = (client_of(eventful.relay, n) for n in (stranger, User("anna", orgs=[ORG])))
    eventful.relay.audit.seal()
    with client.application.test_request_context():
        client.application.preprocess_request()
        ticket = gisrelay.console.visit.visit().ticket()

    for route in ("/board", "/board/houseless", "/report", "/report.xlsx", "/report/evidence"):
        assert [n.get(f"{route}?{OF_HOUSE}").status_code for n in (client, own)] == [404, 200]
    assert client.post(f"/report/evidence?{OF_HOUSE}", data={"ticket": ticket}).status_code == 404
    for address in (BOARD, f"{BOARD}&from_org={ORG}&from_house={HOUSE}"):
        assert "There are no houses yet" in text(client.get(address))
    assert client.get(f"{BOARD}&address={HOUSE}").status_code == 404


def test_an_accountant_finds_what_is_missing_and_answers_the_inspector(
    eventful,
    open_console,  # noqa: F811
    tab,  # noqa: F811
    tmp_path,
):
    tab.set_viewport_size({"width": 375, "height": 700})
    open_console(eventful.relay, "board?period=2026-01")
    tab.get_by_role("button", name="декабрь 2025").click()
    assert tab.evaluate("document.documentElement.scrollWidth") == 375

    tab.get_by_role("link", name="не хватает 5").click()
    assert "Не подавалось" in tab.get_by_role("row", name="account 10").inner_text()
    tab.get_by_role("link", name="Весь отчёт").click()
    assert "С опозданием" in tab.get_by_role("row", name="bill 3").inner_text()
    assert tab.evaluate("document.documentElement.scrollWidth") == 375
    for name, file in (("Скачать для Excel", "a.xlsx"), ("Скачать выписку", "a.html")):
        with tab.expect_download() as download:
            tab.get_by_text(name).click()
        download.value.save_as(tmp_path / file)

    assert openpyxl.load_workbook(tmp_path / "a.xlsx")["Записи"].max_row == 14
    assert gisrelay.verify_bundle(tmp_path / "a.html").ok
