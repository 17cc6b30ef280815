import io

import openpyxl
import pytest

from gisrelay.console.words import words_in
from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.recipes import Label, Registration
from tests.console.support import client_of, link, page, rows, text
from tests.support import HOUSE, ORG, account, deliver


def test_an_operation_is_shown_by_the_label_that_the_host_registered(make_box):
    box = make_box(recipes=[Registration(Accounts(), Label("Tenants", "Жильцы"))])
    deliver(box.relay, account(1))
    client = client_of(box.relay)

    assert "Tenants" in text(client.get("/"))
    assert "Жильцы" in text(client.get("/?lang=ru"))


@pytest.mark.parametrize(
    ("key", "shown"),
    [
        ("room 1 in flat 12 of 1f0c22aa", "Помещение 12, комната 1"),
        ("premises 1Н of 1f0c22aa", "Нежилое помещение 1Н"),
        ("№0000000017/3/2026-12", "ПУ №0000000017, электрическая энергия, 12.2026"),
        ("flat 12", "flat 12"),
        ("4001/1/2026-12", "4001/1/2026-12"),
    ],
)
def test_only_the_keys_that_gisrelay_makes_up_are_put_into_words(key, shown):
    assert words_in("ru").key(key) == shown


@pytest.mark.parametrize(
    ("field", "value", "shown"),
    [
        ("ChargeInfo[1].TotalPayable", "-12.50", "-12,50"),
        ("DateValue", "2026-12-20", "20.12.2026"),
        ("PremisesNum", "1.5", "1.5"),
        ("PaymentDocumentNumber", "2026-12-20", "2026-12-20"),
    ],
)
def test_quantities_and_dates_are_localised_but_numbers_of_things_are_not(field, value, shown):
    assert words_in("ru").localised(field, value) == shown


def test_a_spreadsheet_s_reading_is_named_in_words_wherever_it_is_shown(make_box, tmp_path):
    box = make_box(names={"houses": {"ул. Мира, 5": HOUSE}})
    (file := tmp_path / "readings.csv").write_text(
        "Заводской номер ПУ;Коммунальный ресурс;Показание;Дата снятия показания\n"
        "007;Холодная вода;12,5;20.12.2025",
        encoding="utf-8",
    )
    (item,) = box.relay.submit_file(None, file, org=ORG, house=HOUSE).items
    client = client_of(box.relay)

    listed = client.get("/records?lang=ru")

    called = "ПУ 007, холодная вода, 12.2025"
    assert rows(listed)[0].startswith(f"{called} Показания В пути")
    assert "ул. Мира, 5" in rows(listed)[0]

    record = client.get(link(listed, "ПУ 007"))
    assert page(record).xpath("string(//main)").split()[:3] == ["Показания", "ПУ", "007,"]
    assert page(record).xpath("string(//dt[.='Ключ']/following-sibling::dd)") == item.key

    (match,) = page(client.get("/search?q=007&lang=ru")).xpath("//main//li")
    assert match.xpath("string(.//a)") == called
    assert item.key in match.text_content()

    download = client.get(f"/report.xlsx?org={ORG}&house={HOUSE}&period=2025-12&lang=ru")
    line = dict(
        zip(*openpyxl.load_workbook(io.BytesIO(download.data))["Записи"].values, strict=True)
    )
    assert (line["Запись"], line["Ключ"]) == (called, item.key)
