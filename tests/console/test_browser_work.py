"""An operator compares, repairs, answers a request, pauses and retries, on a narrow screen."""

from tests.attachments.support import contents
from tests.comparing.support import drifted, edit, settle
from tests.console.support import follow, notes
from tests.console.test_incoming import FEEDS, NAMES, with_incoming
from tests.support import HOUR, HOUSE, ORG, made_up


def press(tab, name):
    """Presses a link or a button, and checks that the next page fits the screen."""
    follow(tab.locator("a, button", has_text=name).first, force=True)
    assert tab.locator("html").evaluate("page => page.scrollWidth") <= 375


def confirm(tab, button):
    tab.get_by_label("Ваше имя").fill("anna")
    tab.get_by_label("Причина").fill("проверка")
    press(tab, button)


def shown(tab):
    return " ".join(tab.locator("main").inner_text().split())


def test_a_day_s_work(make_box, tmp_path, tab, open_console, monkeypatch):
    box = make_box(database=tmp_path / "relay.db", incoming=FEEDS, names=NAMES)
    box.gis.portal.raise_debt_request(ORG, HOUSE)
    settle(with_incoming(box, monkeypatch))
    edit(box, 1, TotalSquare=99)
    tab.set_viewport_size({"width": 375, "height": 800})
    open_console(box.relay, "compare")

    tab.get_by_label("Дом").select_option(label="ул. Мира, 5")
    press(tab, "Сверить")
    assert "сейчас не работает" in shown(tab)
    box.relay.run_until_idle()
    tab.reload()
    assert "Общая площадь" in shown(tab)
    press(tab, "Отправить все снова")
    confirm(tab, "Отправить наши сведения снова")
    box.relay.run_until_idle()
    press(tab, "К сверке")
    assert "Изменилась после сверки, сейчас: Принято" in shown(tab)
    assert (drifted(box), notes(box.relay, "account 1")) == ({}, 1)

    press(tab, "Входящие")
    assert "12,50" in shown(tab)
    press(tab, "Платежи")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Excel").click()
    assert download.value.suggested_filename == "payments.xlsx"
    press(tab, "Запросы о задолженности")
    press(tab, "№")
    tab.get_by_label("Задолженность есть").check()
    tab.get_by_label("Фамилия", exact=True).first.fill("Иванов")
    press(tab, "English")
    tab.get_by_label("First name").first.fill("Иван")
    press(tab, "Русский")
    (paper := tmp_path / "приказ.pdf").write_bytes(b"%PDF" * 20_000)  # more than other forms take
    tab.get_by_label("Судебные акты").set_input_files(paper)
    tab.get_by_label("Идентификатор сотрудника").fill(made_up(0xC1))
    tab.get_by_label("Ваше имя").fill("anna")
    press(tab, "Отправить ответ")
    box.relay.run_until_idle()
    tab.reload()
    assert "Задолженность есть Иванов Иван Кто ответил: anna Принято" in shown(tab)
    assert contents(box.gis) == [paper.read_bytes()]

    press(tab, "Паузы")
    press(tab, "Приостановить отправку")
    confirm(tab, "Приостановить отправку")
    assert len(box.relay.summary().paused) == 1
    press(tab, "Возобновить")
    confirm(tab, "Возобновить")
    assert "Пауза снята" in shown(tab)

    box.relay.on_outcome("save-ids")(lambda outcome: outcome.key != "meter 1" or 1 / 0)
    box.run_for(HOUR / 2)
    press(tab, "Требует внимания")
    press(tab, "Посмотреть ошибки")
    assert "ZeroDivisionError" in shown(tab)
    press(tab, "Повторить все")
    confirm(tab, "Повторить все")
    assert "Снова поставлено в очередь: 1" in shown(tab)
