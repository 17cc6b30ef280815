"""The columns of payments."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import cache, partial

from gisrelay.adapters.sheets.grid import Grid
from gisrelay.application.ports import Ports
from gisrelay.domain.catalogue import SheetPhrase
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.values import Data
from gisrelay.sheets import cells
from gisrelay.sheets.building import leaves, month_of, one_of, period, picked, reference, require
from gisrelay.sheets.columns import ADDRESS, COMMON, HOUSE, KEY, NOT_SENT, Column, Values
from gisrelay.sheets.kinds import samples
from gisrelay.sheets.kinds.known_payments import KnownPayments
from gisrelay.sheets.portal import payments as portal
from gisrelay.sheets.table import Completer, Planner, Table

_CODE, _REPEAT, _CANCEL = "code", "repeat", "Cancel"
_BILLS = ("PaymentDocumentID", "PaymentDocumentID:ref")
_ACCOUNTS = ("ServiceID:account", "ServiceID", "ServiceID:number", "ServiceID:ref")

# fmt: off
_COLUMNS = (
    Column(_CODE, "Номер платежа|Payment number|Код операции|Номер квитанции|Номер чека|"
           "Operation code", cells.identifier),
    Column("OrderDate", "Дата оплаты|Date paid|Дата платежа|Дата внесения платы|Дата|Date",
           cells.day),
    ADDRESS,
    HOUSE,
    Column("ServiceID:account", "Номер ЛС|Account number|ЛС|№ ЛС|Лицевой счет|"
           "Номер лицевого счета|Account", cells.identifier),
    *(Column(field, headings, cells.identifier, in_template=False) for field, headings in (
        ("ServiceID", "Идентификатор ЖКУ|Service ID"),
        ("ServiceID:number", "ЕЛС|Unified account|Единый лицевой счет"),
        ("ServiceID:ref", "Ключ ЛС|Account key"),
        ("PaymentDocumentID", "Идентификатор платежного документа|Bill ID"),
        ("PaymentDocumentID:ref", "Ключ платежного документа|Bill key"),
    )),
    Column(_REPEAT, "Повтор|Repeat", cells.number, in_template=False),
    Column("Amount", "Сумма|Amount|Сумма платежа|Сумма оплаты|Оплачено|Сумма, руб.|Sum",
           cells.number),
    Column("OrderPeriod", "Период|Period|Период оплаты|Месяц|Month", cells.month),
    Column("OnlinePayment", "Онлайн-оплата|Paid online", cells.yes_or_no, in_template=False),
    Column(_CANCEL, "Аннулировать|Annul", cells.yes_or_no),
    Column(NOT_SENT, "Плательщик|Payer|ФИО|Адрес плательщика|Квартира", in_template=False),
    *COMMON,
)
# fmt: on


def _record(values: Values, _lines: Sequence[Values]) -> Data:
    context = picked(values, HOUSE.field)
    if _CANCEL in values:
        return {"key": _key(values), "context": context, "data": {_CANCEL: "true"}}
    require(values, "OrderDate", "Amount")
    data = picked(values, "OrderDate", "Amount", "OnlinePayment")
    if month := values.get("OrderPeriod"):
        data["OrderPeriod"] = period(month)
    data |= reference(values, _paid_for(values))
    return {"key": _key(values), "context": context, "data": data}


def _paid_for(values: Values) -> str:
    """Return the most exact of the fields that say what was paid: a bill, or else an account."""
    if not (bill := one_of(values, *_BILLS)):
        found = (each for each in ("ServiceID", *_ACCOUNTS) if each in values)
        require(values, field := next(found, _ACCOUNTS[0]))
        return field
    # A bill's id begins with its account's.
    if bill == _BILLS[0] and not values[bill].startswith(values.get("ServiceID", "")):
        raise InvalidRecordError(Problem("ServiceID", SheetPhrase.BILL_OF_OTHER_ACCOUNT()))
    return bill


def _key(values: Values) -> str:
    """Return the payment's own number, or else a key of what it paid for, its day and its sum.

    Part of the stored contract: with another key, a file would not be a repeat of itself.
    """
    if own := values.get(KEY.field) or values.get(_CODE):
        return own
    require(values, "OrderDate", "Amount")
    # The account comes first, so that the key stays if a later file also names the bill.
    named = next((values[each] for each in _ACCOUNTS if each in values), None)
    key = f"{named or values[_paid_for(values)]}/{values['OrderDate']}/{values['Amount']}"
    return key if values.get(_REPEAT, "1") == "1" else f"{key}/{values[_REPEAT]}"


def _number_repeats(_ports: Ports, _grids: Sequence[Grid]) -> Completer:
    """Return a completer that numbers the equal payments of a file, so that each has a key."""
    taken: dict[tuple[str, str, bool], set[str]] = defaultdict(set)

    def complete(org: str, values: Values, _lines: Sequence[Values]) -> None:
        if picked(values, KEY.field, _CODE):
            return
        numbers = taken[org, _key(values | {_REPEAT: "1"}), _CANCEL in values]
        number = values.get(_REPEAT, "1")
        while number in numbers:
            values[_REPEAT] = number = str(max(int(Decimal(number)), len(numbers)) + 1)
        numbers.add(number)

    return complete


def _refuse_twins(ports: Ports) -> Planner:
    """Return a planner that refuses a new row if an earlier file may have had it by another key."""
    known = cache(partial(KnownPayments, ports))
    in_this_file: set[tuple[str, str]] = set()

    def plan(org: str, values: Values, record: Data) -> Sequence[Data]:
        key, stored = record["key"], known(org)
        in_this_file.add((org, key))
        if picked(values, KEY.field, _CANCEL) or stored.has(key, record["data"]["OrderDate"]):
            return [record]
        house, is_numbered = values.get(HOUSE.field, ""), _CODE in values
        twins = stored.twins_of(record["data"], house, is_numbered=is_numbered)
        # A row that counts itself past all the stored ones is none of them.
        if len(twins) >= (1 if is_numbered else Decimal(values.get(_REPEAT, "1"))):
            for twin in (each for each in twins if (org, each) not in in_this_file):
                raise InvalidRecordError(Problem("Amount", SheetPhrase.PAYMENT_TWICE(key=twin)))
        return [record]

    return plan


def _refuse_namesake(key: str, earlier: Content, later: Content) -> None:
    """Refuse a row that would replace another payment, as when a receipt's number is used again."""
    if earlier.house and later.house and earlier.house != later.house:
        raise InvalidRecordError(Problem("key", SheetPhrase.PAYMENT_IN_OTHER_HOUSE()))
    if earlier != later and not (earlier.pulled or _CANCEL in earlier.data | later.data):
        raise InvalidRecordError(Problem("key", SheetPhrase.KEY_OF_OTHER_PAYMENT(key=key)))


def _rows(record: Data) -> list[dict[str, object]]:
    found = leaves(record)
    return [found | {"OrderPeriod": month_of(found)}]


_SAMPLE = samples.HOUSE | {
    _CODE: "000017",
    "OrderDate": "2026-12-10",
    "ServiceID:account": samples.ACCOUNT,
    "Amount": "1500.5",
    "OrderPeriod": samples.MONTH,
}

PAYMENTS = Table(
    "payments",
    _COLUMNS,
    ((*_ACCOUNTS, *_BILLS), ("OrderDate",), ("Amount",)),
    _record,
    _rows,
    key_field=_CODE,
    blamed={"key": ("key", _CODE, "Amount")},
    guard=_refuse_namesake,
    samples=[_SAMPLE],
    sheets=portal.SHEETS,
    completer=_number_repeats,
    keeps=(_REPEAT,),
    planner=_refuse_twins,
)
