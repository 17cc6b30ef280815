"""The rows of the spreadsheets that the demo's accountant hands in."""

import csv
import io
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import TypeAlias

from gisrelay.simulations.demo_office.town import COMPANY, LESNAYA, Flat

Row: TypeAlias = dict[str, object]

_UPKEEP_RATE, _WATER_RATE = Decimal("28.53"), Decimal("42.30")


def premises(flat: Flat) -> Row:
    """Return the row of the flat itself."""
    return _in_house(flat) | {"Номер помещения": flat.number, "Общая площадь": flat.area}


def account(flat: Flat) -> Row:
    """Return the row of the flat's account."""
    own = {"Номер ЛС": flat.account, "Тип лицевого счета": "ЛС УО", "ФИО": flat.payer}
    return premises(flat) | own


def meter(flat: Flat) -> Row:
    """Return the row of the flat's meter."""
    return _of_meter(flat) | {
        "Номер помещения": flat.number,
        "Номер ЛС": flat.account,
        "Базовое показание": 100,
        "Марка ПУ": "СВ",
        "Модель ПУ": "СВ-15",
        "Дата опломбирования заводом": "15.11.2022",
        "Дата ввода в эксплуатацию": "01.02.2023",
    }


def reading(flat: Flat, day: date) -> Row:
    """Return the row of the meter's reading on that day."""
    taken = {"Показание": 100 + flat.water, "Дата снятия показания": f"{day:%d.%m.%Y}"}
    return _of_meter(flat) | taken


def bill(flat: Flat, month: date, *, miscounted_by: int = 0) -> list[Row]:
    """Return the rows of the flat's bill. GIS rejects one whose total is miscounted."""
    whole = _in_house(flat) | {
        "Номер ЛС": flat.account,
        "Период": f"{month:%m.%Y}",
        "Номер ПД": bill_number(flat, month),
        "Итого за период": total(flat) + miscounted_by,
        "БИК": "040000000",
        "Расчётный счёт": "40702810000000000001",
    }
    return [whole | line for line in _charges(flat)]


def bill_number(flat: Flat, month: date) -> str:
    """Return the number of the flat's bill for that month."""
    return f"{flat.account}-{month:%m}"


def total(flat: Flat) -> Decimal:
    """Return what the flat pays for a month, in roubles."""
    return sum(Decimal(str(line["К оплате"])) for line in _charges(flat)) or Decimal(0)


def payment(flat: Flat, day: date) -> Row:
    """Return the row of a payment in full, which the cash desk took on that day."""
    return _in_house(flat) | {
        "Номер платежа": f"К-{flat.account}",
        "Дата оплаты": f"{day:%d.%m.%Y}",
        "Номер ЛС": flat.account,
        "Сумма": total(flat),
        "Период": f"{day:%m.%Y}",
    }


def sample_file() -> bytes:
    """Return a CSV file of accounts to try the upload with.

    It has a column that is not known, and rows that are unchanged, changed, new and in error.
    Flat 7's row mends the account that GIS has rejected, for which a meter and a bill wait.
    """
    rows = [
        account(flat) | {"Организация": COMPANY, "Примечание": ""} for flat in LESNAYA.flats[:8]
    ]
    rows[1] |= {"Общая площадь": LESNAYA.flats[1].area + 2, "Примечание": "перепланировка"}
    rows[6] |= {"Количество проживающих": 2}
    rows[7] |= {"Общая площадь": "сорок"}
    rows.append(rows[0] | {"Номер ЛС": "12101", "Тип лицевого счета": "ЛС КР"})
    return as_csv(rows)


def as_csv(rows: Sequence[Row]) -> bytes:
    """Return the rows as a Russian Excel saves them: with semicolons and decimal commas."""
    text = io.StringIO()
    headings = dict.fromkeys(heading for row in rows for heading in row)
    writer = csv.DictWriter(text, headings, delimiter=";")
    writer.writeheader()
    writer.writerows({heading: _cell(value) for heading, value in row.items()} for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    return str(value).replace(".", ",") if isinstance(value, Decimal) else value


def _in_house(flat: Flat) -> Row:
    return {"Адрес дома": flat.house.address}


def _of_meter(flat: Flat) -> Row:
    own = {"Заводской номер ПУ": flat.serial, "Коммунальный ресурс": "Холодная вода"}
    return _in_house(flat) | own


def _charges(flat: Flat) -> list[Row]:
    upkeep, water = round(flat.area * _UPKEEP_RATE, 2), round(flat.water * _WATER_RATE, 2)
    return [
        {"Услуга": "Содержание помещения", "Тариф": _UPKEEP_RATE, **_due(upkeep)},
        {"Услуга": "Холодная вода", "Объём": flat.water, "Тариф": _WATER_RATE, **_due(water)},
    ]


def _due(amount: Decimal) -> Row:
    return {"Начислено": amount, "К оплате": amount}
