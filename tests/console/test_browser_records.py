"""Searching, and reading a record's page, in a real browser."""

import re

from tests.audit.support import OTHER_PAYER, PAYER
from tests.console.support import follow, press_enter, stream
from tests.month.support import M, given, parents
from tests.support import account, deliver


def search(tab, query):
    tab.get_by_role("searchbox").fill(query)
    press_enter(tab)


def test_a_number_that_is_also_a_key_opens_no_wrong_resident(box, tab, open_console):
    deliver(
        box.relay,
        account(7001, key="1523", PayerInfo=PAYER),
        account(1523, key="88", PayerInfo=OTHER_PAYER),
    )
    url = open_console(box.relay)

    search(tab, "№ 007001")
    assert "Канарейкина" in tab.locator("aside").inner_text()
    assert tab.locator("h1").inner_text() == "ЛС 7001"

    search(tab, "1523")
    listed = tab.locator(".matches a")
    assert [each.partition(" · ЕЛС")[0] for each in listed.all_inner_texts()] == [
        "ЛС 7001 · Канарейкина",
        "ЛС 1523 · Соседов",
    ]
    follow(listed.last)
    assert "Соседов" in tab.locator("aside").inner_text()

    tab.goto(f"{url}records?status=accepted")
    assert [each.split("\n")[0] for each in tab.locator("tbody th").all_inner_texts()] == [
        "1523 (ЛС 7001)",
        "88 (ЛС 1523)",
    ]


def test_the_last_record_of_a_large_message_shows_its_own_xml(box, tab, open_console):
    markup = {"Ind": {"Surname": "<b>Жирный</b>", "FirstName": "Ян"}}
    long_name = {"Ind": PAYER["Ind"] | {"Patronymic": "Длинная" * 36}}
    others = [account(number, PayerInfo=long_name) for number in range(1, 100)]
    deliver(box.relay, *others, account(100, PayerInfo=markup))
    open_console(box.relay, f"record/{stream(box.relay, '100')}")

    follow(tab.get_by_role("link", name="Показать исходный XML"))
    request = tab.locator("details", has_text="importAccountRequest")
    request.locator("summary").click()
    with tab.expect_download() as download:
        request.get_by_role("link", name="Скачать весь файл").click()

    shown, whole = request.locator("pre").inner_text(), download.value.path().read_bytes()
    assert whole.index("Жирный".encode()) > 100_000
    assert whole == box.gis.sends("importAccountData")[0].raw
    assert re.search(r"\n {4}<\w+:AccountNumber>100<", shown)
    assert ("&lt;b&gt;Жирный" in shown, "Канарейкина" in shown) == (True, False)
    assert "не относятся к этой записи: 99" in request.inner_text()

    follow(tab.get_by_role("link", name="Открыть").last)
    request.locator("summary").click()
    with tab.expect_download() as download:
        request.get_by_role("link", name="Скачать весь файл").click()
    assert "Показаны только первые 100" in request.locator(".notice").inner_text()
    assert download.value.path().read_bytes() == whole


def test_a_meter_reads_in_russian_and_leads_to_its_account_and_its_bundle(box, tab, open_console):
    given(box, *parents("12", up_to="meter"), M.meter("12"))
    open_console(box.relay, f"record/{stream(box.relay, 'meter 12')}")

    shown = " ".join(tab.locator(".content").inner_text().split())
    with tab.expect_download() as download:
        tab.locator("form[action$='evidence'] button").click()
    follow(tab.get_by_role("link", name="ЛС 12"))

    assert "Марка СВ Модель СВ-15" in shown
    assert "Коммунальный ресурс Холодная вода" in shown
    assert re.findall(r"[A-Za-z]{3,}|[0-9a-f]{8}-", shown) == []
    assert tab.get_by_role("heading", level=1).inner_text() == "ЛС 12"
    tab.set_content(download.value.path().read_text(encoding="utf-8"))
    assert "СВ-15" in tab.get_by_role("row", name="Модель").inner_text()
