"""Every kind of file, and the questions that one may need answered."""

import io
import json

import openpyxl
import pytest

from gisrelay.domain.catalogue import PHRASES
from tests.console.support import client_of, page, text
from tests.input_files.support import (
    HEADER,
    address,
    answer,
    confirm,
    counts,
    failed,
    filled,
    keys,
    lines,
    row,
    send,
    upload,
)
from tests.sheets.support import portal_workbook, workbook
from tests.support import HOUSE, ORG, OTHER_ORG, account

READINGS = "importMeteringDeviceValues"
REPORT = lines("Абонент;Что меряет;Прибор №;На конец месяца", "Квартира 12;ХВС;007123;12,5")
MEANINGS = {
    "Абонент": "-",
    "Что меряет": "Коммунальный ресурс",
    "Прибор №": "Заводской номер ПУ",
    "На конец месяца": "Показание",
}
DATE, NEW = "Дата снятия показания —", {"Новые": 1}


def asked(response):
    labels = page(response).xpath("//label[span[@class='pill warn']]/text()")
    return [each.strip() for each in labels if each.strip()]


def teach(client):
    form = answer(client, upload(client, REPORT), operation=READINGS)
    return answer(client, form, **MEANINGS, **{DATE: "20.12.2026", "Дом": HOUSE})


def test_a_file_with_its_own_headings_is_asked_about_step_by_step(box, client):
    form = upload(client, REPORT, org="")
    assert asked(form) == ["Вид сведений"]

    form = answer(client, form, operation=READINGS)
    assert asked(form) == [
        "Идентификатор организации в ГИС (orgPPAGUID)",
        "Дата снятия показания — для всех строк",
    ]
    assert "Прибор № 007123" in text(form)

    form = answer(client, form, **MEANINGS, **{DATE: "32.12.2026", "other_org": "УК"})
    assert "'УК' — не GUID" in text(form)

    form = answer(client, form, other_org=ORG)
    assert "значение для всего файла" in text(form)
    assert filled(form, "/files/read")[1]["value"][0] == "32.12.2026"

    form = answer(client, form, **{DATE: "20.12.2026"})
    assert asked(form) == ["Дом"]
    assert "--" not in text(form)

    confirm(client, answer(client, form, Дом=HOUSE))
    assert keys(box.relay) == [f"007123 of {HOUSE}/1/2026-12"]


def test_columns_are_remembered_by_organisation_and_can_be_changed(client):
    assert counts(teach(client)) == NEW

    form = upload(client, REPORT)
    assert text(form).count("как в прошлый раз") == 4
    preview = answer(client, form, **{DATE: "20.01.2027", "Дом": HOUSE})
    assert "«Прибор №»Заводской номер ПУ как в прошлый раз" in text(preview)
    assert asked(upload(client, REPORT, org=OTHER_ORG)) == ["Вид сведений"]
    of_accounts = upload(client, lines(f"{HEADER};Абонент", f"{row(1)};Иванов"))
    assert "неизвестный столбец «Абонент»" in text(of_accounts)

    form = client.get(f"{address(preview)}/reading")
    answer(client, form, **{"Прибор №": "Ключ ПУ"})
    assert ["Ключ ПУ"] in filled(upload(client, REPORT), "/files/read")[1].values()


def test_a_change_of_language_keeps_what_was_typed(client):
    form = answer(client, upload(client, REPORT), operation=READINGS)
    _, data = filled(form, "/files/read", Дом="ул. Мира", Абонент="-")
    (switch,) = page(form).xpath("//button[@lang='en']/@formaction")

    again = client.post(switch, data=data, follow_redirects=True)

    assert "How to read the file" in text(again)
    assert filled(again, "/files/read")[1] | {"ticket": data["ticket"]} == data


def test_a_workbook_a_registry_and_json_are_read_as_the_command_reads_them(box, client, tmp_path):
    book = workbook(tmp_path, [each.split(";") for each in (HEADER, row("0041"))]).read_bytes()
    paid = "20-11-2026;10-00-00;1;2;555;4001;Иванов;ул. Мира;1126;100,00;99,00;1,00"
    registry = f"{paid}\n=1;100,00;99,00;1,00".encode("cp1251")
    records = lines(json.dumps(account(7)), "{oops", json.dumps(account(8, TotalSquare="\ud800")))

    send(client, book, "счета.XLSX")
    send(client, registry, "bank.txt")
    form = upload(client, records, "in.jsonl", org="")
    done = confirm(client, answer(client, form, operation="importAccountData"))

    assert [each.partition("/")[0] for each in keys(box.relay)] == ["0041", "555", "7"]
    header, broken, invalid = failed(client, done)
    assert header == ["Операция", "JSON", "Причина отказа"]
    assert (broken[2][:9], json.loads(invalid[1])["key"]) == ("строка 2:", "8")


def test_the_portals_workbook_comes_back_in_its_own_sheets(shared, box, client, tmp_path):
    main = [{"A": n, "B": f"400{n}", "D": "ЛС УО"} for n in (1, 2)]
    flats = [{"A": n, "C": HOUSE, "D": "Жилое помещение", "E": "12"} for n in (1, 2)]
    sheets = {"Основные сведения": main, "Помещения": [flats[0], flats[1] | {"C": "?"}]}
    book = portal_workbook(shared, tmp_path, "accounts_11_11_0_5.xlsx", sheets)
    preview = upload(client, book.read_bytes(), book.name)
    assert counts(preview) == {"Новые": 1, "С ошибками": 1}
    assert "Как читать файл" in text(client.get(f"{address(preview)}/reading"))

    returned = client.get(f"{address(confirm(client, preview))}/failed.xlsx").data

    assert openpyxl.load_workbook(io.BytesIO(returned)).sheetnames == list(sheets)
    assert keys(box.relay) == ["4001"]


def test_a_layout_of_the_settings_can_be_chosen(make_box):
    columns = {"Номер ЛС": 1, "Сумма": 2, "Дата оплаты": 3}
    box = make_box(sheets={"layouts": {"post": {"records": "payments", "columns": columns}}})
    client = client_of(box.relay)

    preview = answer(client, upload(client, lines("4001;100,00;20.11.2026")), layout="post")

    assert counts(preview) == {"New": 1}


def test_every_template_is_offered_and_read_back(client):
    links = page(client.get("/files")).xpath("//ul[@class='templates']//a/@href")

    assert len(links) == 12
    for link in (links[0], *links[1::2]):
        preview = upload(client, client.get(link).data, link)
        assert "образец из шаблона" in text(preview)
        assert "нечего отправлять" in text(preview)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("", b"", "файл не выбран"),
        ("a.csv", b"", "файл пуст"),
        ("a.xlsx", b"PK\x03\x04 cut short", "повреждён"),
        ("scan.pdf", b"%PDF-1.7\n\xff\xfe\x00", "это не таблица"),
    ],
)
def test_what_cannot_be_read_is_refused_and_not_kept(client, name, content, cause):
    refused = upload(client, content, name)

    assert refused.status_code == 400
    assert cause in text(refused)
    assert "Недавних загрузок нет" in text(refused)


def test_no_phrase_about_a_file_names_a_flag_on_a_form():
    of_files = ("reader.", "sheet.", "billsheet.", "housing.", "workbook.", "api.org")
    with_flags = {n for n, each in PHRASES.items() if n.startswith(of_files) and "--" in each["ru"]}
    reworded = {n.removeprefix("on_a_form.") for n in PHRASES if n.startswith("on_a_form.")}

    assert with_flags - reworded == {"sheet.submit_with_adopt"}
    assert reworded <= PHRASES.keys()
