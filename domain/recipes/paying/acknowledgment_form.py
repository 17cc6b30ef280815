"""Checks a match as a host writes it: a payment, a bill, and perhaps a sum or a split."""

import re
from collections.abc import Collection, Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

from gisrelay.domain.catalogue import CommonPhrase, MatchPhrase, Text
from gisrelay.domain.errors import InvalidRecordError, Problem, suggest
from gisrelay.domain.links import is_stand_in
from gisrelay.domain.recipes.billing.bill_lines import KINDS, in_kopecks, in_roubles
from gisrelay.domain.recipes.default_recipe import OwnField
from gisrelay.domain.values import Data, guid

PAYMENT, BILL, AMOUNT, SPLIT, PERIOD = "payment", "bill", "amount", "split", "period"
CANCEL = "Cancel"
FIELDS = (PAYMENT, BILL, AMOUNT, SPLIT, CANCEL)

DESCRIBED = (
    OwnField(PAYMENT, "GUID", "Your payment, or one that someone else reported", is_required=True),
    OwnField(BILL, "text", "Your bill, or any bill's PaymentDocumentID", is_required=True),
    OwnField(AMOUNT, "decimal", "Roubles. By default the lesser of what is left of the two"),
    OwnField(
        SPLIT,
        "object",
        f"Your own sum for each line, named by one of {', '.join(KINDS)}",
        is_list=True,
    ),
    *(OwnField(f"{SPLIT}.{kind}", "GUID", 'Or {"book": N, "code": …}') for kind in KINDS),
    OwnField(f"{SPLIT}.{AMOUNT}", "decimal", "Roubles", is_required=True),
    OwnField(f"{SPLIT}.{PERIOD}", "text", "A month such as 2026-10, if the bill has several"),
    OwnField(CANCEL, "boolean", "Cancels the match. Under an accepted one's key, it is enough"),
)

BILL_ID = re.compile(r"(\w{10}-[0-9]{2})-[0-9]{4}")
"""A bill's id, which begins with its account's ServiceID."""

_MONTH = re.compile(r"[0-9]{4}-(0[1-9]|1[0-2])")
_MOST_ROUBLES = Decimal("99999999999.99")  # the schema has 13 digits
_KOPECK = Decimal("0.01")


def checked(given: Mapping[Any, Any]) -> Data:
    """Return the data with one spelling for each value. Raises `InvalidRecordError`."""
    given = _known(given, FIELDS, "data")
    is_cancel = _flag(given.get(CANCEL, False))
    if is_cancel and not given.keys() & {PAYMENT, BILL}:
        return {CANCEL: "true"}
    data: Data = {PAYMENT: guid(given.get(PAYMENT), f"data.{PAYMENT}"), BILL: _bill(given)}
    if is_cancel:  # GIS cancels a match whole, whatever its sum
        return data | {CANCEL: "true"}
    if AMOUNT in given:
        data[AMOUNT] = _roubles(given[AMOUNT], f"data.{AMOUNT}")
    if SPLIT in given:
        data[SPLIT] = _split(given[SPLIT])
        total = in_roubles(sum(in_kopecks(each[AMOUNT]) for each in data[SPLIT]))
        if data.setdefault(AMOUNT, total) != total:
            raise _refusal(f"data.{AMOUNT}", MatchPhrase.NOT_THE_SPLIT_S_SUM(total=total))
    return data


def _known(given: Mapping[Any, Any], known: Collection[str], place: str) -> Data:
    for name in given:
        if name not in known:
            cause = CommonPhrase.UNKNOWN_FIELD(hint=suggest(str(name), list(known)))
            raise _refusal(f"{place}.{name!s:.60}", cause)
    return {name: value for name, value in given.items() if value is not None}


def _flag(given: object) -> bool:
    spelled = str(given).strip().lower()
    if spelled not in ("true", "1", "false", "0"):
        raise _refusal(f"data.{CANCEL}", MatchPhrase.NOT_A_FLAG())
    return spelled in ("true", "1")


def _bill(given: Data) -> str:
    if BILL not in given:
        raise _refusal(f"data.{BILL}", CommonPhrase.REQUIRED())
    bill = str(given[BILL]).strip()
    if not (is_stand_in(bill) or BILL_ID.fullmatch(bill)):
        raise _refusal(f"data.{BILL}", MatchPhrase.NOT_A_BILL())
    return bill


def _roubles(given: object, place: str) -> str:
    try:
        roubles = Decimal(str(given))
        is_valid = 0 < roubles <= _MOST_ROUBLES and roubles == roubles.quantize(_KOPECK)
    except InvalidOperation:
        is_valid = False
    if not is_valid:
        raise _refusal(place, MatchPhrase.NOT_A_SUM())
    return f"{roubles:.2f}"


def _split(given: object) -> list[Data]:
    if not isinstance(given, list) or not given:
        raise _refusal(f"data.{SPLIT}", MatchPhrase.NOT_A_SPLIT())
    return [_share(each, f"data.{SPLIT}[{index}]") for index, each in enumerate(given)]


def _share(given: object, place: str) -> Data:
    if not isinstance(given, Mapping):
        raise _refusal(place, CommonPhrase.NOT_AN_OBJECT())
    fields = _known(given, (*KINDS, AMOUNT, PERIOD), place)
    kinds = [each for each in KINDS if each in fields]
    if len(kinds) != 1:
        raise _refusal(place, MatchPhrase.ONE_SERVICE(kinds=", ".join(KINDS)))
    share = {
        kinds[0]: _service(fields[kinds[0]], f"{place}.{kinds[0]}"),
        AMOUNT: _roubles(fields.get(AMOUNT), f"{place}.{AMOUNT}"),
    }
    if PERIOD in fields:
        share[PERIOD] = str(fields[PERIOD])
        if not _MONTH.fullmatch(str(fields[PERIOD])):
            raise _refusal(f"{place}.{PERIOD}", MatchPhrase.NOT_A_MONTH())
    return share


def _service(given: object, place: str) -> Data | str:
    """Return a book's element as its code and GUID, or else as a bare GUID."""
    if not isinstance(given, Mapping):
        return guid(given, place)
    fields = _known(given, ("Code", "GUID", "Name"), place)
    found = guid(fields.get("GUID"), f"{place}.GUID")
    return {"Code": str(fields["Code"]).strip(), "GUID": found} if "Code" in fields else found


def _refusal(place: str, cause: Text) -> InvalidRecordError:
    return InvalidRecordError(Problem(place, cause))
