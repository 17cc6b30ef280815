import openpyxl

from gisrelay.console.standalone import serve, token_app
from tests.console.support import TOKEN, acted_on, follow, press_enter
from tests.limits.support import LIMITED, NAMES, foreign_day, leaks, own_day
from tests.support import numbers_held


def test_an_operator_finds_a_hung_account_resends_its_group_and_takes_the_rejected(
    day, tab, tmp_path
):
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    with serve(token_app(day.relay, TOKEN), "127.0.0.1", 0) as url:
        tab.goto(f"{url}?token={TOKEN}")
        assert tab.url == url

        tab.get_by_role("searchbox").fill("7002")
        press_enter(tab)
        assert "/record/" in tab.url
        history = tab.locator(".timeline").inner_text()
        assert "ГИС выдала квитанцию" in history
        assert "Неизвестно, сохранила ли ГИС версию 1" in history

        follow(tab.get_by_role("link", name="Требует внимания"))
        follow(tab.get_by_role("link", name="Отправить принудительно"))
        assert tab.locator(".count").inner_text() == "Выбрано записей: 3"
        assert "риск дублей" in tab.locator(".notice").inner_text()
        tab.get_by_label("Ваше имя").fill("anna")
        tab.get_by_label("Причина").fill("в личном кабинете их нет")
        tab.get_by_role("checkbox").check()
        follow(tab.get_by_role("button", name="Отправить принудительно"))
        assert "Выполнено: 3 из 3" in tab.get_by_role("status").inner_text()

        follow(tab.get_by_role("link", name="Что ещё требует внимания"))
        with tab.expect_download() as download:
            tab.get_by_role("link", name="Скачать строки").click()
        download.value.save_as(tmp_path / "rejected.xlsx")

    day.relay.run_until_idle()
    assert acted_on(day.relay) == ["7001", "7002", "7003"]
    assert numbers_held(day.gis) == [1, 2, 3, 7001, 7002, 7003]
    _, *rows = openpyxl.load_workbook(tmp_path / "rejected.xlsx").active.values
    assert [{"4", "5"} & set(row) for row in rows] == [{"4"}, {"5"}]
    assert all(each.startswith(url) for each in requested)


def test_a_user_of_two_organisations_cannot_find_the_third(make_box, tab, tmp_path):
    office = make_box(database=tmp_path / "relay.db", names=NAMES)
    own_day(office)
    theirs = foreign_day(office)

    def search(query):
        tab.get_by_role("searchbox").fill(query)
        press_enter(tab)
        return tab.locator(".matches a").all_inner_texts()

    with serve(token_app(office.relay, TOKEN, orgs=LIMITED.orgs), "127.0.0.1", 0) as url:
        tab.goto(f"{url}?token={TOKEN}")
        assert tab.locator(".switch option").all_inner_texts() == ["ТСЖ Ясень", "УК Берёзка"]
        assert tab.locator(".tiles dt + dd").all_inner_texts() == ["1", "0", "0", "0"]
        tab.get_by_label("Организация").select_option(label="УК Берёзка")
        follow(tab.get_by_role("button", name="Перейти"))
        assert tab.locator(".tiles dt + dd").all_inner_texts() == ["1", "1", "1", "0"]

        assert [each.split(" · ")[0] for each in search("Иванов")] == ["ЛС 1", "ЛС 21"]
        follow(tab.locator(".matches a").first)
        follow(tab.get_by_role("link", name="Требует внимания"))
        with tab.expect_download() as download:
            tab.get_by_role("link", name="CSV").click()
        rows = download.value.path().read_text("utf-8-sig")
        assert (len(rows.splitlines()), leaks(rows, theirs.texts)) == (2, [])

        assert search("Чужаков") == search(theirs.record) == []
        assert tab.goto(f"{url}record/{theirs.record}").status == 404
        assert "Такой страницы или записи нет" in tab.locator("main").inner_text()
