"""What the overview, the lists and the headings say, in a real browser."""

import pytest

from tests.console.support import follow, stream
from tests.support import HOUR, HOUSE, ORG, account, accounts, beat, deliver, submit

RUNNING, ALL_CLEAR = "Отправка работает", "Ничто не требует внимания"


@pytest.fixture
def box(make_box, tmp_path):
    return make_box(database=tmp_path / "relay.db")


def late(*records):
    return [each | {"due": "2020-01-10"} for each in records]


def cells(tab, column):
    return tab.locator(f"tbody tr > :nth-child({column})").all_inner_texts()


def test_the_count_of_late_records_leads_to_them_all(box, tab, open_console, monkeypatch):
    monkeypatch.setattr("gisrelay.console.lists._LINES_PER_PAGE", 8)
    submit(box.relay, *late(*accounts(12)))
    open_console(box.relay)

    follow(tab.locator("td.alarm").get_by_role("link", name="12"))
    assert tab.locator("h1").inner_text() == "Просрочено: 12"
    assert cells(tab, 4) == ["10.01.2020 23:59"] * 8
    follow(tab.get_by_role("link", name="Дальше"))
    assert tab.locator("tbody a").all_inner_texts() == ["9", "10", "11", "12"]

    tab.get_by_label("Статус").select_option(label="Принято")
    follow(tab.get_by_role("button", name="Показать"))
    assert tab.locator(".empty").inner_text() == "Таких записей нет."


def pause_all(box):
    box.relay.operator("boris").pause()


def deny(box):
    box.gis.deny(ORG, HOUSE)
    submit(box.relay, account(2))


def miss_a_deadline(box):
    box.fault("hang-running")
    submit(box.relay, *late(account(2)))


def be_told_to_wait(box):
    box.gis.throttle(HOUR, retry_after="600")
    submit(box.relay, account(2))


def lose_the_worker(box):
    box.advance(120)


@pytest.mark.parametrize(
    ("trouble", "verdict", "notice"),
    [
        (pause_all, "Отправка приостановлена", "остановлено оператором"),
        (deny, "Отправка частично приостановлена", "Пауза:"),
        (miss_a_deadline, "Есть просроченные", "Просрочено: 1"),
        (be_told_to_wait, "Отправка приостановлена", "ГИС попросила не обращаться"),
        (lose_the_worker, "Отправка стоит", "Отправка не запущена"),
    ],
    ids=["paused", "denied", "overdue", "told to wait", "no worker"],
)
def test_trouble_ends_the_all_clear(box, tab, open_console, trouble, verdict, notice):
    beat(box)
    url = open_console(box.relay, "attention")
    assert ALL_CLEAR in tab.locator("main").inner_text()
    tab.goto(url)
    assert tab.locator(".heading .pill.accepted").inner_text() == RUNNING

    trouble(box)
    box.run_for(20)

    tab.reload()
    assert tab.locator("h1 + .pill:not(.accepted)").inner_text() == verdict
    tab.goto(f"{url}attention")
    assert notice in tab.locator("main").inner_text()
    assert ALL_CLEAR not in tab.locator("main").inner_text()


def test_a_mended_record_is_counted_once_and_its_message_keeps_its_result(box, tab, open_console):
    box.fault("reject-item", account="2")
    deliver(box.relay, *accounts(2))
    first = next(each for each in box.relay.history("2") if each.name == "Batched")
    deliver(box.relay, account(2, TotalSquare="1"))

    url = open_console(box.relay)
    assert "Каждая запись посчитана один раз" in tab.locator("main").inner_text()
    assert tab.locator(".tiles .accepted a").inner_text() == "2"
    assert tab.locator("rect.rejected").count() == 0
    follow(tab.locator("rect.accepted"))
    assert tab.locator("tbody a").all_inner_texts() == ["1", "2"]

    tab.goto(f"{url}message/{first.details['message']}")
    assert cells(tab, 2) == ["запись сохранена", "запись отклонена"]
    assert tab.locator("tbody .pill.rejected").count() == 1


def test_a_cancelled_version_does_not_head_a_record_that_gis_holds(box, tab, open_console):
    deliver(box.relay, account(1))
    submit(box.relay, account(1, TotalSquare="2"), account(2))
    box.relay.operator("boris").cancel(status="pending")

    url = open_console(box.relay, "records?status=cancelled")
    assert cells(tab, 2) == [
        "Отменено\nВ ГИС остаётся версия 1; отменена более поздняя.",
        "Отменено",
    ]
    headings = []
    for key in "12":
        tab.goto(f"{url}record/{stream(box.relay, key)}")
        version = tab.locator("dt:text-is('Версия') + dd").inner_text()
        headings.append((tab.locator("h1 + .pill").inner_text(), version))

    assert headings == [("Принято", "1"), ("Отменено", "1")]
    tab.goto(f"{url}act/again?record={stream(box.relay, '1')}")
    assert "Уйдёт отменённая версия 2" in tab.locator(".notice").inner_text()
