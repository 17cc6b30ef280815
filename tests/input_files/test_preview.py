"""What a preview says, and that it says what confirming then does."""

import json

from gisrelay.api import submitting
from tests.console.support import page, text
from tests.input_files.support import (
    HEADER,
    changes,
    confirm,
    counts,
    keys,
    lines,
    row,
    send,
    upload,
)
from tests.support import HOUSE, account, count_events, deliver

BILLS = "Ключ;Номер ЛС;ФИАС дома;Период;Услуга;Тариф;Объем;К оплате;БИК;Расчётный счёт"


def bill_line(service, rate, total):
    return f"1;4001;{HOUSE};11.2026;{service};{rate};2;{total};040000000;40702810000000000001"


def test_it_sorts_the_rows_by_what_they_do_and_stores_none(box, client):
    box.fault("reject-item", account="6")
    send(client, lines(HEADER, *map(row, (1, 2, 3, 6))))
    box.relay.run_until_idle()
    events = count_events(box.relay)
    rows = (row(1), row(2, "50"), row(3, ""), row(4), row(5, "много"), row(6), "Итого;;;140")

    preview = upload(client, lines(HEADER, *rows))

    assert set(counts(preview).values()) == {1}
    assert len(counts(preview)) == 6
    assert changes(preview) == [
        ("Общая площадь", "45,5", "будет удалено"),
        ("Общая площадь", "45,5", "50"),
    ]
    assert "строка 6Общая площадь: нужно число" in text(preview)
    assert "строка 8: не прочитано, так как это итог" in text(preview)
    assert count_events(box.relay) == events

    assert "Новых и изменённых записей: 3, без изменений: 2" in text(confirm(client, preview))
    box.relay.run_until_idle()
    areas = {each.number: each.data.get("TotalSquare") for each in box.gis.accounts()}
    assert areas == {"1": "45.5", "2": "50", "3": None, "4": "45.5"}


def test_a_blank_is_not_called_cleared_where_gis_keeps_the_value(box, client):
    box.type_in(
        account(1, TotalSquare="45.5", PayerInfo={"Ind": {"Surname": "Иванов", "FirstName": "Ян"}})
    )
    box.advance(3600)
    send(client, lines(HEADER, row(1)))
    box.relay.run_until_idle()
    assert [each.basis for each in box.relay.results()] == ["snapshot"]

    preview = upload(client, lines(HEADER, row(1, "", "Петров"), row(2, "удалить")))

    assert counts(preview) == {"Изменённые": 1, "С удалением значений": 1}
    assert [each[1:] for each in changes(preview)] == [
        ("то, что есть в ГИС", "будет удалено"),
        ("Иванов", "Петров"),
    ]
    confirm(client, preview)
    box.relay.run_until_idle()
    assert box.gis.accounts()[0].data["TotalSquare"] == "45.5"


def test_a_bills_lines_are_compared_by_their_service(client):
    water, power = bill_line("Вода", 10, 20), bill_line("Свет", 5, 10)
    send(client, lines(BILLS, water, bill_line("Газ", 1, 2), power))

    preview = upload(client, lines(BILLS, bill_line("Свет", 6, 12), water))

    assert counts(preview) == {"С удалением значений": 1}
    by_service = [(label.partition(" /")[0], old, new) for label, old, new in changes(preview)]
    assert {("Свет", "5", "6"), ("Газ", "1", "будет удалено")} <= set(by_service)
    assert "Вода" not in str(by_service)


def test_rows_that_bear_on_each_other_are_judged_together_however_far_apart(
    box, client, monkeypatch
):
    monkeypatch.setattr(submitting, "RECORDS_PER_COMMIT", 2)
    records = [*map(account, (1, 2, 3, 4)), account(1, key="other"), account(2, TotalSquare="7")]
    content = json.dumps(records, indent=1).encode()

    preview = upload(client, content, "in.json", operation="importAccountData")

    assert counts(preview) == {"Новые": 4, "Изменённые": 1, "С ошибками": 1}
    assert "ключ '2' уже был (строка" in text(preview)
    assert counts(confirm(client, preview)) == {"В пути": 4, "С ошибками": 1}
    assert keys(box.relay) == ["1", "2", "3", "4"]
    again = upload(client, content, "in.json", operation="importAccountData")
    assert counts(again) == {"Без изменений": 5, "С ошибками": 1}


def test_the_lists_are_bounded_and_the_counts_are_not(box, client):
    deliver(box.relay, account(1))
    rows = [*map(row, range(100, 155)), *(row(number, "?") for number in range(200, 255))]

    preview = upload(client, lines(HEADER, *rows))

    assert counts(preview) == {"Новые": 55, "С ошибками": 55}
    assert len(page(preview).xpath("//ul[contains(@class, 'examples')]/li | //tbody/tr")) == 100
    assert text(preview).count("Показаны первые 50 из 55") == 2
