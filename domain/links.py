"""References by the host's keys, book codes, meter numbers and files, in place of GIS's ids.

A reference is swapped for a stand-in as the record is taken in, so that checks and recipes
see plain text. Following it later swaps the stand-in for the id.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, TypeAlias, assert_never

from gisrelay.domain.errors import InvalidRecordError, Problem, suggest
from gisrelay.domain.files import File
from gisrelay.domain.values import OUR_CODE, GisError, checked_key

EVERY_CODE = "*"
MAX_DEPTH = 64

_GROUPS = ("NSI", "NSIRAO")
_METER = "MeteringDeviceRootGUID"
_MARK = "ffffffff-ffff-"

OWN_ROW = f"{_MARK}0000-0000-000000000000"
"""Stands in for the id of the row that an item changes, while the item is checked."""


@dataclass(frozen=True, slots=True)
class Parent:
    """Another record of the organisation. `id` picks one of its ids other than the main one."""

    operation: str
    key: str
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Code:
    """An element of a reference book (НСИ)."""

    book: int
    code: str
    group: str = _GROUPS[0]


@dataclass(frozen=True, slots=True)
class MeterNumber:
    """A meter by the number that the portal shows. Only an export of its house can find it."""

    house: str
    number: str


@dataclass(frozen=True, slots=True)
class Premises:
    """A flat, room or block by GIS's id. Only an export of the house shows that it lies there."""

    house: str
    guid: str


@dataclass(frozen=True, slots=True)
class Link:
    """A reference to a `parent`, `code`, `file` or `meter`, with the first `place` that has it."""

    stand_in: str
    place: str
    parent: Parent | None = None
    code: Code | None = None
    file: File | None = None
    meter: MeterNumber | None = None


@dataclass(frozen=True, slots=True)
class DeadEnd:
    """Why a reference can never be followed."""

    errors: Sequence[GisError]


def dead_end(cause: str, *theirs: GisError) -> DeadEnd:
    """A cause in our words, with any errors of GIS's behind it."""
    return DeadEnd([GisError(OUR_CODE, cause), *theirs])


Guess: TypeAlias = Callable[[str, str, str | None], tuple[str, str | None]]
"""Takes a field, the key in it and any operation that the host named. Returns operation and id."""

Attach: TypeAlias = Callable[[Mapping[Any, Any], str], File]
"""Reads the file that is named at a place. Raises `InvalidRecordError`."""


def is_stand_in(text: object) -> bool:
    """Whether a value is still to be replaced."""
    return isinstance(text, str) and text.startswith(_MARK)


def stand_in(target: Parent | Code | MeterNumber | File) -> str:
    """Return a GUID that is equal for equal references."""
    digits = sha256(_spelled(target).encode()).hexdigest()
    return f"{_MARK}{digits[:4]}-{digits[4:8]}-{digits[8:20]}"


def _spelled(target: Parent | Code | MeterNumber | File) -> str:
    """These texts are part of the stored format: with another, old records would look changed."""
    match target:
        case Parent(operation, key, id_name):
            return f"Parent(operation={operation!r}, key={key!r}, id={id_name!r})"
        case Code(book, code, group):
            return f"Code(book={book}, code={code!r}, group={group!r})"
        case MeterNumber(house, number):
            return f"MeterNumber(house={house!r}, number={number!r})"
        case File(name, digest, store):
            return f"File(name={name!r}, digest={digest!r}, store={store!r})"
        case _:
            assert_never(target)


class Extractor:
    """Swaps the references in a record for stand-ins, and keeps a link for each."""

    def __init__(self, guess: Guess, attach: Attach | None = None, house: str = "") -> None:
        self._house = house
        self._guess = guess
        self._attach = attach
        self._links: dict[str, Link] = {}

    @property
    def links(self) -> tuple[Link, ...]:
        """In an order that does not depend on how the record was written."""
        return tuple(self._links[each] for each in sorted(self._links))

    def extract(self, given: object, place: str, depth: int = 0) -> Any:  # noqa: ANN401
        """`given` with stand-ins. Raises `InvalidRecordError`."""
        if depth > MAX_DEPTH:
            raise InvalidRecordError(Problem(place[:100], f"is nested over {MAX_DEPTH} deep"))
        if isinstance(given, list | tuple):
            return [self.extract(each, f"{place}[{n}]", depth + 1) for n, each in enumerate(given)]
        if isinstance(given, str) or not isinstance(given, Mapping):
            return given
        if "ref" in given:
            parent = self._parent(given, place)
            return self._keep(Link(stand_in(parent), place, parent=parent))
        if "number" in given and field_of(place) == _METER:
            meter = self._meter(given, place)
            return self._keep(Link(stand_in(meter), place, meter=meter))
        if "file" in given and self._attach:
            _refuse_unknown(given, ("file", "Name", "Description", "store"), place)
            file = self._attach(given, place)
            return {
                "Name": file.name,
                "Description": given.get("Description") or file.name,
                "Attachment": {
                    "AttachmentGUID": self._keep(Link(stand_in(file), place, file=file))
                },
                "AttachmentHASH": file.digest,
            }
        if "book" in given:
            code = _code(given, place)
            number = "1" if code.code == EVERY_CODE else code.code
            return {"Code": number, "GUID": self._keep(Link(stand_in(code), place, code=code))}
        return {
            name: self.extract(each, f"{place}.{name}", depth + 1) for name, each in given.items()
        }

    def _keep(self, link: Link) -> str:
        known = self._links.setdefault(link.stand_in, link)
        self._links[link.stand_in] = min(known, link, key=lambda each: each.place)
        return link.stand_in

    def _meter(self, given: Mapping[Any, Any], place: str) -> MeterNumber:
        _refuse_unknown(given, ("number",), place)
        if not self._house:
            cause = "a meter's number serves only in a record with context.FIASHouseGuid"
            raise InvalidRecordError(Problem(place, cause))
        if (number := checked_key(given["number"], f"{place}.number").strip()) == EVERY_CODE:
            raise InvalidRecordError(Problem(f"{place}.number", "must be one meter's number"))
        return MeterNumber(self._house, number)

    def _parent(self, given: Mapping[Any, Any], place: str) -> Parent:
        _refuse_unknown(given, ("ref", "operation", "id"), place)
        key = checked_key(given["ref"], f"{place}.ref")
        named, id_name = (
            given.get(name) and str(given[name])[:100] for name in ("operation", "id")
        )
        try:
            operation, usual_id = self._guess(field_of(place), key, named or None)
        except LookupError as error:
            raise InvalidRecordError(Problem(place, str(error.args[0]))) from None
        return Parent(operation, key, id_name or usual_id)


def field_of(place: str) -> str:
    """The name of the field at a place such as `data.AccountGUID[0]`."""
    return place.rpartition(".")[2].partition("[")[0]


def filled(value: Any, found: Mapping[str, str | Sequence[Mapping[str, str]]]) -> Any:  # noqa: ANN401
    """`value` with each stand-in replaced by an id, or by the elements of a book."""
    if isinstance(value, str):
        return found.get(value, value)
    if isinstance(value, list):
        return [each for item in value for each in _elements(item, found) or [filled(item, found)]]
    if elements := _elements(value, found):
        return elements[0]
    return {name: filled(inner, found) for name, inner in value.items()}


def shown(value: Any, links: Sequence[Link], *, in_full: bool = False) -> Any:  # noqa: ANN401
    """`value` with its references as the host wrote them, or `in_full`, leaving no guess."""
    found: dict[str, Any] = {}
    for link in links:
        if link.parent:
            rest = {"operation": link.parent.operation, "id": link.parent.id} if in_full else {}
            found[link.stand_in] = {"ref": link.parent.key} | rest
        elif link.meter:
            found[link.stand_in] = {"number": link.meter.number}
        elif link.file:
            found[link.stand_in] = {"file": link.file.name}
        elif link.code:
            group = {"group": link.code.group} if in_full else {}
            found[link.stand_in] = [{"book": link.code.book, "code": link.code.code, **group}]
    return filled(value, found)


def _elements(value: object, found: Mapping[str, Any]) -> list[Any] | None:
    guid = value.get("GUID") if isinstance(value, dict) else None
    elements = found.get(guid) if isinstance(guid, str) else None
    return elements if isinstance(elements, list) else None


def _code(given: Mapping[Any, Any], place: str) -> Code:
    _refuse_unknown(given, ("book", "code", "group"), place)
    book, code, group = given["book"], given.get("code"), given.get("group") or _GROUPS[0]
    number = str(book).strip() if isinstance(book, int | str) else ""
    if not (number.isascii() and number.isdigit() and len(number) < 10 and int(number)):
        field, cause = "book", "must be a reference book's number, such as 2"
    elif isinstance(code, bool) or not isinstance(code, int | str) or not str(code).strip():
        field, cause = "code", 'is required, as text such as "1.2"'
    elif code == EVERY_CODE and not place.endswith("]"):
        field, cause = "code", "stands for every element, so it needs a list around it"
    elif group not in _GROUPS:
        field, cause = "group", f"must be {' or '.join(_GROUPS)}"
    else:
        return Code(int(number), str(code).strip(), group)
    raise InvalidRecordError(Problem(f"{place}.{field}", cause))


def _refuse_unknown(given: Mapping[Any, Any], known: Sequence[str], place: str) -> None:
    for name in given:
        if name not in known:
            cause = f"unknown field; {suggest(str(name), known)}"
            raise InvalidRecordError(Problem(f"{place}.{name!s:.60}", cause))
