"""Searching, and reading a record's page, in a real browser."""

from tests.audit.support import OTHER_PAYER, PAYER
from tests.support import account, deliver


def search(tab, query):
    tab.get_by_role("searchbox").fill(query)
    with tab.expect_navigation():
        tab.keyboard.press("Enter")


def test_a_number_that_is_also_a_key_opens_no_wrong_resident(box, tab, open_console):
    deliver(
        box.relay,
        account(7001, key="1523", PayerInfo=PAYER),
        account(1523, key="88", PayerInfo=OTHER_PAYER),
    )
    open_console(box.relay)

    search(tab, "№ 007001")
    assert "Канарейкина" in tab.locator("aside").inner_text()

    search(tab, "1523")
    listed = tab.locator(".matches a")
    assert [each.partition(" · ЕЛС")[0] for each in listed.all_inner_texts()] == [
        "ЛС 7001 · Канарейкина",
        "ЛС 1523 · Соседов",
    ]
    listed.last.click()
    assert "Соседов" in tab.locator("aside").inner_text()
