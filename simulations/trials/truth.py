"""How a submitted record and a thing in the fake compare. No code is shared with the recipes."""

import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any, TypeAlias

from gisrelay.domain.values import Data
from gisrelay.simulations.comparison import plain
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write

Fact: TypeAlias = tuple[str, object]
"""A field's name and value, at whatever depth."""

_ENDINGS = frozenset({"Closed", "AnnulmentReason", "ArchivingReason", "Withdraw"})
_DECIMAL = re.compile(r"\d+(\.\d+)?")


def same(held: Data, submitted: Data) -> bool:
    """Whether an account has just that content. GIS ignores the accommodation of a closed one."""
    ignored = {"Accommodation": None} if "Closed" in submitted else {}
    return plain(held | ignored) == plain(submitted | ignored)


def leaves(value: object, field: str = "") -> Iterator[tuple[str, Any]]:
    """Every value with its field's name. A reference, or an element of a book, is one value."""
    if isinstance(value, list):
        for each in value:
            yield from leaves(each, field)
    elif isinstance(value, Mapping) and value.keys().isdisjoint(("ref", "book", "Code")):
        for name, inner in value.items():
            yield from leaves(inner, name)
    elif value not in (None, ""):
        yield field, value


def pointers(value: object, kind: str) -> Iterator[tuple[str, Data]]:
    """The references of one kind, `ref` or `book`, each with its field."""
    return ((at, each) for at, each in leaves(value) if isinstance(each, dict) and kind in each)


def resolved(value: Any, id_of: Callable[[str], object]) -> Any:  # noqa: ANN401 - data of any shape
    """The data with an id in place of each reference to a record."""
    if isinstance(value, list):
        return [resolved(each, id_of) for each in value]
    if not isinstance(value, Mapping):
        return value
    if "ref" in value:
        return id_of(value["ref"])
    return {name: resolved(inner, id_of) for name, inner in value.items()}


def without_files(data: Data) -> Data:
    """The data less a debt answer's attachments, which no export shows the content of."""
    if "additionalFile" not in (answer := data.get("responseData") or {}):
        return data
    return data | {"responseData": {k: v for k, v in answer.items() if k != "additionalFile"}}


def facts(data: Data) -> set[Fact]:
    """Equal whether the host wrote the data or XML carried it."""
    return {(field, _spelt(value)) for field, value in leaves(data)}


def facts_of(thing: Thing, write: Write) -> set[Fact]:
    """What a thing held after a write, with what its item says by where it goes."""
    implied: Data = {}
    if thing.kind is Kind.READING:
        implied = {"MeteringDeviceRootGUID": thing.parent}
    elif thing.kind is Kind.DEBT_REQUEST:
        action = "Send" if "responseData" in write.data else "Revoke"
        implied = {"subrequestGUID": thing.guid, "actionType": action}
    return facts(write.data | implied)


def is_ended(data: Data) -> bool:
    """Whether content, ours or GIS's, is closed, annulled, archived or withdrawn."""
    return any(field in _ENDINGS for field, _ in leaves(data)) or "Closed" in data


def is_gone(data: Data) -> bool:
    """Whether it has ended for good. Only an account can be opened again."""
    return is_ended(data) and "Closed" not in data


def identity(thing: Thing) -> tuple[object, ...] | None:
    """What two live things must not share. Readings and payments have nothing of the kind."""
    if thing.number is None or is_ended(thing.data):
        return None
    period = thing.data.get("Year"), thing.data.get("Month")
    return thing.kind, thing.org, thing.parent, thing.number, period


def _spelt(value: object) -> object:
    if isinstance(value, Mapping):
        return next(str(value[name]) for name in ("ref", "code", "Code") if name in value)
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return Decimal(text) if _DECIMAL.fullmatch(text) else text
