"""References that a host writes in place of GIS's ids: by key, code, name, number or file.

Intake swaps each reference for a stand-in GUID, so that checks and recipes see plain text.
Following the link later swaps the stand-in for the real id.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256
from typing import Any, TypeAlias, assert_never

from msgspec import Struct

from gisrelay.domain.catalogue import Text
from gisrelay.domain.files import File
from gisrelay.domain.values import GUID, GisError, own_error

EVERY_CODE = "*"
BOOK_GROUPS = ("NSI", "NSIRAO")

OWN_BOOKS = frozenset({1, 51, 59, 219, 272, 302, 337})
"""The books that each organisation keeps for itself. The others are the same for all."""

CODE_ID, VERSION_ID = "UniqueNumber", "VersionGUID"
"""The names of a service's ids: its code in its book, and the GUID of its last known version."""

WHOLE_ELEMENT = "element"
"""As a `Parent.id`, it asks for a service's `Code` and `GUID` together."""

ANY_BOOK = 0
"""As an `ElementName.book`, it asks for a service in whichever book of services has the name."""

SERVICE_FIELD = "ServiceType"
NZA_DIGITS = 11

_STAND_IN_PREFIX = "ffffffff-ffff-"

OWN_ROW = f"{_STAND_IN_PREFIX}0000-0000-000000000000"
"""The stand-in for the id of the row that an item changes, while the item is validated."""


class Parent(Struct, frozen=True, gc=False):
    """Another record of the organisation. `id` picks one of its ids other than the main one."""

    operation: str
    key: str
    id: str | None = None


class Code(Struct, frozen=True, gc=False):
    """An element of a reference book (НСИ)."""

    book: int
    code: str
    group: str = BOOK_GROUPS[0]


@dataclass(frozen=True, slots=True)
class ElementName:
    """An element of a reference book, by its name as the host wrote it."""

    book: int
    name: str
    group: str = BOOK_GROUPS[0]


@dataclass(frozen=True, slots=True)
class GisNumber:
    """A thing named by the number that the portal shows. Only a `HouseList` can find its id."""

    house: str
    number: str


class Way(StrEnum):
    """The word that says what a reference's number is of, as in `{"flat": "12"}`."""

    FLAT = "flat"
    ACCOUNT = "account"
    SERIAL = "serial"


@dataclass(frozen=True, slots=True)
class Numbered:
    """A flat, account or meter by the number that people know it by, whoever placed it.

    With no `house`, it is any of the organisation's. `id` picks an id other than the main.
    Premises may be narrowed to a `kind`, or to a `room`. A private house's room has no `number`.
    """

    way: Way
    house: str
    number: str
    id: str | None = None
    kind: str = ""
    room: str = ""


@dataclass(frozen=True, slots=True)
class UniqueNumber:
    """Premises, an account or a meter by the number that GIS gave it, as written in `field`.

    An account needs no `house`. A meter's root is a `GisNumber` instead, as format 1 stored it.
    """

    way: Way
    house: str
    number: str
    field: str


@dataclass(frozen=True, slots=True)
class Registered:
    """An organisation by its ОГРН, ОГРНИП or НЗА, and perhaps its КПП. `id` picks an id."""

    number: str
    kpp: str
    id: str


@dataclass(frozen=True, slots=True)
class Premises:
    """A flat, room or block by GIS's id. Only a `HouseList` can show that the house has it."""

    house: str
    guid: str


Target: TypeAlias = (
    Parent | Code | ElementName | GisNumber | Numbered | UniqueNumber | Registered | File
)


class Link(Struct, frozen=True, gc=False):
    """One reference, with its stand-in and the first `place` in the record that has it.

    Exactly one of the other fields is set.
    """

    stand_in: str
    place: str
    parent: Parent | None = None
    code: Code | None = None
    file: File | None = None
    meter: GisNumber | None = None  # the field's name is stored in the vault
    numbered: Numbered | None = None
    named: ElementName | None = None
    unique: UniqueNumber | None = None
    org: Registered | None = None

    @property
    def is_element(self) -> bool:
        """Whether it means an element of a book, which has a `Code` and a `GUID`."""
        return bool(self.code or self.named or (self.parent and self.parent.id == WHOLE_ELEMENT))

    def refers_to(self, operation: str, key: str) -> bool:
        """Return whether this is a reference to the record with that operation and key."""
        parent = self.parent
        return parent is not None and (parent.operation, parent.key) == (operation, key)


@dataclass(frozen=True, slots=True)
class Mention:
    """Says that a refusal tells of other rows, so that its text must not outlive their erasure.

    `names` are those rows' ids, numbers and records, and `plain` is the refusal without them.
    """

    plain: Text
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class DeadEnd:
    """The reason why a reference can never be followed. One with a `mention` has one error."""

    errors: Sequence[GisError]
    mention: Mention | None = None


def dead_end(cause: Text, *gis_errors: GisError) -> DeadEnd:
    """Return a dead end with our own cause first, and then any errors that GIS gave."""
    return DeadEnd([own_error(cause), *gis_errors])


def is_stand_in(text: object) -> bool:
    """Return whether a value is a stand-in, which is still to be replaced by an id."""
    return isinstance(text, str) and text.startswith(_STAND_IN_PREFIX)


def stand_in(target: Target) -> str:
    """Return a GUID that is equal for equal references."""
    digits = sha256(_spelled(target).encode()).hexdigest()
    return f"{_STAND_IN_PREFIX}{digits[:4]}-{digits[4:8]}-{digits[8:20]}"


def _spelled(target: Target) -> str:
    """Return the text that a stand-in is the hash of.

    These texts are part of the stored format: with others, old records would look changed.
    """
    match target:
        case Parent(operation, key, id_name):
            return f"Parent(operation={operation!r}, key={key!r}, id={id_name!r})"
        case Code(book, code, group):
            return f"Code(book={book}, code={code!r}, group={group!r})"
        case ElementName(book, name, group):
            return f"ElementName(book={book}, name={name!r}, group={group!r})"
        case GisNumber(house, number):
            return f"MeterNumber(house={house!r}, number={number!r})"
        case Numbered(way, house, number, id_name, kind, room):
            plain = f"Numbered({way.value}, house={house!r}, number={number!r}, id={id_name!r})"
            return f"{plain}, kind={kind!r}, room={room!r}" if kind or room else plain
        case UniqueNumber(_, house, number, field):
            return f"UniqueNumber(house={house!r}, number={number!r}, field={field!r})"
        case Registered(number, kpp, id_name):
            return f"Registered(number={number!r}, kpp={kpp!r}, id={id_name!r})"
        case File(name, digest, store):
            return f"File(name={name!r}, digest={digest!r}, store={store!r})"
        case _:
            assert_never(target)


def field_of(place: str) -> str:
    """Return the name of the field at a place such as `data.AccountGUID[0]`."""
    return place.rpartition(".")[2].partition("[")[0]


def filled(value: Any, found: Mapping[str, str | Sequence[Mapping[str, str]]]) -> Any:  # noqa: ANN401
    """Return `value` with each stand-in replaced by an id, or by the elements of a book."""
    if isinstance(value, str):
        return found.get(value, value)
    if isinstance(value, list):
        return [each for item in value for each in _elements(item, found) or [filled(item, found)]]
    if elements := _elements(value, found):
        return elements[0]
    return {name: filled(inner, found) for name, inner in value.items()}


def only_gained_guids(was: object, now: object, fields: Container[str], name: str = "") -> bool:
    """Return whether `now` is `was` with GUIDs for its stand-ins, all in those `fields`."""
    if was == now:
        return True
    if isinstance(was, dict) and isinstance(now, dict):
        return was.keys() == now.keys() and all(
            only_gained_guids(inner, now[key], fields, key) for key, inner in was.items()
        )
    if isinstance(was, list) and isinstance(now, list):
        return len(was) == len(now) and all(
            only_gained_guids(*pair, fields, name) for pair in zip(was, now, strict=True)
        )
    is_guid = isinstance(now, str) and bool(GUID.fullmatch(now))
    return is_guid and is_stand_in(was) and name in fields


def moved(value: Any, fields: Mapping[str, str]) -> Any:  # noqa: ANN401
    """Return `value` with each of those stand-ins under the field that is given for it."""
    if isinstance(value, list):
        return [moved(each, fields) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        (fields.get(inner, name) if isinstance(inner, str) else name): moved(inner, fields)
        for name, inner in value.items()
    }


def shown(value: Any, links: Sequence[Link], *, in_full: bool = False) -> Any:  # noqa: ANN401
    """Return `value` with its references as a host writes them. `in_full` spells out defaults."""
    found: dict[str, Any] = {}
    for link in links:
        written = _written(link, in_full=in_full)
        found[link.stand_in] = [written] if link.is_element else written
    return filled(value, found)


def _written(link: Link, *, in_full: bool) -> dict[str, Any]:
    if parent := link.parent:
        rest = {"operation": parent.operation, "id": parent.id} if in_full else {}
        return {"ref": parent.key} | rest
    if code := link.code:
        return {"book": code.book, "code": code.code, **_group(code.group, in_full=in_full)}
    if (named := link.named) and named.book != ANY_BOOK:
        return {"book": named.book, "name": named.name, **_group(named.group, in_full=in_full)}
    words: dict[str, str] = {}
    if named:
        words = {"service": named.name}
    elif given := link.meter or link.unique:
        words = {"number": given.number}
    elif row := link.numbered:
        words = {row.way.value: row.number, "kind": row.kind, "room": row.room}
    elif org := link.org:
        words = {"nza" if len(org.number) == NZA_DIGITS else "ogrn": org.number, "kpp": org.kpp}
    elif link.file:
        words = {"file": link.file.name}
    return {word: each for word, each in words.items() if each}


def _group(group: str, *, in_full: bool) -> dict[str, str]:
    return {"group": group} if in_full or group != BOOK_GROUPS[0] else {}


def _elements(value: object, found: Mapping[str, Any]) -> list[Any] | None:
    guid = value.get("GUID") if isinstance(value, dict) else None
    elements = found.get(guid) if isinstance(guid, str) else None
    return elements if isinstance(elements, list) else None
