"""A file's whole way, in a real browser on a narrow screen."""

from gisrelay.console.input_files import MAX_BODY_BYTES
from tests.console.support import follow, notes
from tests.input_files.support import lines
from tests.support import HOUSE, ORG, account, deliver

FILE = lines(
    "Номер ЛС;Тип лицевого счета;Метраж;Примечание",
    "1;ЛС УО;50;звонила",
    "2;ЛС УО;30;",
    "3;ЛС УО;много;",
)


def test_a_file_is_mapped_previewed_confirmed_and_followed(make_box, tmp_path, tab, open_console):
    box = make_box(database=tmp_path / "relay.db", names={"orgs": {"УК Берёзка": ORG}})
    deliver(box.relay, account(1, TotalSquare="45.5"))
    box.fault("reject-item", account="2")
    tab.set_viewport_size({"width": 375, "height": 700})
    open_console(box.relay)

    def click(name, role="button"):
        follow(tab.get_by_role(role, name=name))
        assert tab.evaluate("document.documentElement.scrollWidth") == 375

    def choose(content):
        file = {"name": "счета.csv", "mimeType": "text/csv", "buffer": content}
        tab.get_by_label("Файл", exact=True).set_input_files(file)
        click("Проверить файл")

    click("Загрузка", "link")
    with (large := tmp_path / "large.csv").open("wb") as file:
        file.truncate(2 * MAX_BODY_BYTES)
    tab.get_by_label("Файл", exact=True).set_input_files(large)
    click("Проверить файл")
    assert "файл больше 20 МБ" in tab.get_by_role("alert").inner_text()

    choose(FILE)
    tab.get_by_label("Метраж").select_option("Общая площадь")
    tab.get_by_label("Примечание").select_option(label="Пропустить столбец")
    tab.get_by_label("Дом", exact=True).fill(HOUSE)
    click("Проверить файл")
    assert tab.locator(".changes tbody").inner_text().split()[-2:] == ["45,5", "50"]

    tab.get_by_label("Ваше имя").fill("anna")
    click("Отправить в ГИС")
    assert "принято 0 из 3" in tab.get_by_role("status").inner_text()
    box.relay.run_until_idle()
    tab.reload()
    assert "принято 1 из 3" in tab.get_by_role("status").inner_text()
    assert [notes(box.relay, key) for key in "12"] == [1, 1]

    with tab.expect_download() as download:
        tab.get_by_role("link", name="CSV").click()
    returned = download.value.path().read_text("utf-8-sig").splitlines()
    assert [each.split(";")[2] for each in returned] == ["Метраж", "30", "много"]
