"""Compares the content of a submitted record with that of a thing in the fake GIS.

It shares no code with the recipes, so that it cannot repeat their mistakes.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any, TypeAlias

from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write

Fact: TypeAlias = tuple[str, object]
"""A field's name and value, at whatever depth."""

CLEAR = {"clear": True}

_ENDINGS = frozenset(
    {"Closed", "AnnulmentReason", "ArchivingReason", "Withdraw", "Deleted", "ReasonOfAnnulment"}
    | {"DeleteObject", "Cancel", "CancellationDate", "Cancelled"}
)
_SERVICE_MARKS = ("Book", "Code", "Name")
_BY_NUMBER = ("flat", "account", "serial")
_OFFSET_OF_A_DATE = re.compile(r"(?<=^\d{4}-\d\d-\d\d)[+-]\d\d:\d\d$")
_DECIMAL = re.compile(r"\d+(\.\d+)?")


def is_one_value(value: Mapping[str, object]) -> bool:
    """Return whether an object is a reference, an element of a book, or the order to clear."""
    return not value.keys().isdisjoint(("ref", "book", "Code", "clear", *_BY_NUMBER))


def is_link(value: object) -> bool:
    """Return whether a value refers to another record or row, whose id GIS holds in its place."""
    return isinstance(value, Mapping) and value.keys().isdisjoint(("book", "Code", "clear"))


def leaves(value: object, field: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value in the data with its field's name. A reference counts as one value."""
    if isinstance(value, list):
        for each in value:
            yield from leaves(each, field)
    elif isinstance(value, Mapping) and not is_one_value(value):
        for name, inner in value.items():
            yield from leaves(inner, name)
    elif value not in (None, "", CLEAR):
        yield field, value


def references(value: object, kind: str) -> Iterator[tuple[str, Data]]:
    """Yield the references of one kind, `ref` or `book`, each with its field's name."""
    return ((at, each) for at, each in leaves(value) if isinstance(each, dict) and kind in each)


def resolved(value: Any, id_of: Callable[[str], object]) -> Any:  # noqa: ANN401 - data of any shape
    """Return a copy of the data with an id in place of each reference to a record."""
    if isinstance(value, list):
        return [resolved(each, id_of) for each in value]
    if not isinstance(value, Mapping):
        return value
    if "ref" in value:
        return id_of(value["ref"])
    return {name: resolved(inner, id_of) for name, inner in value.items()}


def merged(data: Any, extras: Any) -> Any:  # noqa: ANN401 - data of any shape
    """Return a copy of the data with the extras laid over it, and over each entry of a list."""
    if isinstance(data, list):
        return [merged(each, extras) for each in data]
    if not isinstance(data, dict):
        return extras
    return data | {name: merged(data.get(name), extra) for name, extra in extras.items()}


def without(value: Any, field: str) -> Any:  # noqa: ANN401 - data of any shape
    """Return a copy of the data that lacks a field, at whatever depth."""
    if isinstance(value, list):
        return [without(each, field) for each in value]
    if not isinstance(value, Mapping):
        return value
    return {name: without(inner, field) for name, inner in value.items() if name != field}


def without_files(data: Data) -> Data:
    """Return the data without a debt answer's attachments, whose content no export shows."""
    if "additionalFile" not in (answer := data.get("responseData") or {}):
        return data
    return data | {"responseData": {k: v for k, v in answer.items() if k != "additionalFile"}}


def in_full(record: Data) -> Data:
    """Return a record's data. Only its context says that a service is deleted or recovered."""
    element = record["context"].get("element", "")
    if element.startswith(("Delete", "Recover")):
        return {"Deleted": element.startswith("Delete")}
    data: Data = record["data"]
    return data


def meant(data: Data) -> Data:
    """Return a version's data as the fields that its row is to have."""
    if until := data.get("RollOverContract", {}).get("RollOverDate"):
        return {"SupplyResourceContract": {"ComptetionDate": until}}
    return data


def held_after(write: Write) -> Data:
    """Return what a write left in its row, in the words that a record has for it."""
    data = write.data
    if write.kind is Kind.SERVICE:
        own = {name: value for name, value in data.items() if name not in _SERVICE_MARKS}
        heading = data["Code"].rpartition(".")[0]
        return {"Deleted": "false"} | own | ({"ParentCode": heading} if heading else {})
    if write.kind is Kind.SUPPLY_ADDRESS:
        return data or {"DeleteObject": "true"}
    return data | {"Cancel": "true"} if "CancellationDate" in data else data


def facts(data: Data) -> set[Fact]:
    """Return the data's facts, which are equal whether the host wrote it or XML carried it."""
    return {(field, normalised(value)) for field, value in leaves(data)}


def facts_of(thing: Thing, write: Write) -> set[Fact]:
    """Return the facts that a thing held after a write.

    They include what the item gave and GIS does not store as a field, such as a reading's meter.
    """
    implied: Data = {}
    if thing.kind is Kind.READING:
        implied = {"MeteringDeviceRootGUID": thing.parent}
    elif thing.kind is Kind.DEBT_REQUEST:
        action = "Send" if "responseData" in write.data else "Revoke"
        implied = {"subrequestGUID": thing.guid, "actionType": action}
    return facts(held_after(write) | implied)


def is_ended(data: Data) -> bool:
    """Return whether a record's or a row's content has ended. A deleted address holds nothing."""
    if not data or "Closed" in data:
        return True
    said = (field for at, each in data.items() for field, n in leaves(each, at) if n is not False)
    return not _ENDINGS.isdisjoint(said)


def is_ended_for_good(data: Data) -> bool:
    """Return whether the content has ended for good. An account or a service can come back."""
    return is_ended(data) and "Closed" not in data and "Deleted" not in data


def is_draft(data: Data) -> bool:
    """Return whether GIS stored a bill without issuing it, which counts as not applying it."""
    return "Draft" in data


def identity(thing: Thing, number: str | None) -> tuple[object, ...] | None:
    """Return the key that no two live things may share.

    It is None for an ended thing, and for readings and payments, which have no number.
    """
    if number is None or is_ended(thing.data):
        return None
    period = thing.data.get("Year"), thing.data.get("Month")
    return thing.kind, thing.org, thing.parent, number, period


def normalised(value: object) -> object:
    """Return a value in one spelling, whether the host wrote it or XML carried it."""
    if isinstance(value, Mapping):
        names = ("ref", "code", "Code", *_BY_NUMBER)
        return next(str(value[name]) for name in names if name in value)
    text = str(value).lower() if isinstance(value, bool) else str(value)
    text = _OFFSET_OF_A_DATE.sub("", text)
    return Decimal(text) if _DECIMAL.fullmatch(text) else text
