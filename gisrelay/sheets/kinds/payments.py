"""The columns of payments."""

from collections import Counter
from collections.abc import Sequence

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
from gisrelay.sheets.portal import payments as portal
from gisrelay.sheets.table import Completer, Table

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
        (_REPEAT, "Повтор|Repeat"),
    )),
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
    parts = [named or values[_paid_for(values)], values["OrderDate"], values["Amount"]]
    return "/".join([*parts, *picked(values, _REPEAT).values()])


def _number_repeats(_ports: Ports, _grids: Sequence[Grid]) -> Completer:
    """Return a completer that numbers the equal payments of a file, so that each has a key."""
    seen: Counter[tuple[str, str, bool]] = Counter()

    def complete(org: str, values: Values, _lines: Sequence[Values]) -> None:
        if not picked(values, KEY.field, _CODE, _REPEAT):
            seen[name := (org, _key(values), _CANCEL in values)] += 1
            values |= {_REPEAT: str(seen[name])} if seen[name] > 1 else {}

    return complete


def _refuse_namesake(_key: str, earlier: Content, later: Content) -> None:
    """Refuse a payment that has the key of one in another house, whose account is a namesake."""
    if earlier.house and later.house and earlier.house != later.house:
        raise InvalidRecordError(Problem("key", SheetPhrase.PAYMENT_IN_OTHER_HOUSE()))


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
    blamed={"key": ("key", _CODE, "Amount")},
    guard=_refuse_namesake,
    samples=[_SAMPLE],
    sheets=portal.SHEETS,
    completer=_number_repeats,
    keeps=(_REPEAT,),
)
