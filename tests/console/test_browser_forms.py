"""Actions, their forms and signing in, in a real browser."""

from datetime import datetime

from gisrelay.domain.days import MOSCOW
from tests.console.support import HUNG, follow, notes, press_enter, stream
from tests.support import made_up

HUNG_KEYS = ("7001", "7002", "7003")


def fill(tab):
    tab.get_by_label("Ваше имя").fill("anna")
    tab.get_by_label("Причина").fill("сверено")


def said(tab):
    return tab.get_by_role("status").inner_text()


def test_a_reload_repeats_no_action(day, tab, open_console):
    open_console(day.relay, f"act/check?{HUNG}")
    fill(tab)
    press_enter(tab)
    assert "Выполнено: 3 из 3" in said(tab)

    tab.reload()

    assert "Выполнено: 3 из 3" in said(tab)
    assert [notes(day.relay, key) for key in HUNG_KEYS] == [1, 1, 1]


def test_a_double_click_resends_once_and_says_so(day, tab, open_console):
    def deliver_twice(route):
        """The browser drops the first click's answer, though its request has arrived."""
        route.fetch(max_redirects=0)
        route.continue_()

    open_console(day.relay, f"act/resend?{HUNG}")
    tab.route("**/act", deliver_twice)
    fill(tab)
    tab.get_by_role("checkbox").check()

    follow(tab.get_by_role("button", name="Отправить принудительно"))

    assert "Выполнено: 3 из 3" in said(tab)
    assert [notes(day.relay, key) for key in HUNG_KEYS] == [1, 1, 1]


def test_a_form_outlives_a_wrong_id_and_a_change_of_language(day, tab, open_console):
    open_console(day.relay, f"act/accept?record={stream(day.relay, '7001')}")
    fill(tab)
    tab.get_by_label("Идентификатор в ГИС").fill("12345")
    tab.get_by_role("checkbox").check()
    follow(tab.get_by_role("button", name="Отметить"))
    assert "'12345' не похож на идентификаторы" in tab.get_by_role("alert").inner_text()

    tab.get_by_label("Идентификатор в ГИС").fill(made_up(5))
    follow(tab.get_by_role("button", name="English"))
    assert tab.get_by_label("Reason").input_value() == "сверено"
    assert tab.get_by_role("link", name="7001").is_visible()
    assert notes(day.relay, "7001") == 0
    follow(tab.get_by_role("button", name="Mark as in GIS"))

    assert "Done: 1 of 1" in said(tab)
    assert [each.gis_id for each in day.relay.results("7001")] == [made_up(5)]


def test_a_link_with_the_token_opens_its_page_until_the_user_signs_out(day, tab, open_console):
    address = f"record/{stream(day.relay, '4')}?raw=1"
    url = open_console(day.relay, address)
    assert tab.url == url + address

    follow(tab.get_by_role("link", name="Выйти"))
    follow(tab.get_by_role("button", name="Выйти"))

    assert tab.locator("h1").inner_text() == "Нужен вход"
    assert tab.goto(url + address).status == 403


def test_a_date_means_the_end_of_its_day(day, tab, open_console):
    today = datetime.fromtimestamp(day.now, MOSCOW)

    open_console(day.relay, f"record/{stream(day.relay, '1')}?at={today:%Y-%m-%d}")

    assert f"Так было на {today:%d.%m.%Y} 23:59:59" in tab.locator(".notice").inner_text()
    assert tab.locator("h1 + .pill").inner_text() == "Принято"
