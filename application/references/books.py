"""Reference books (НСИ): fetched by exports when first needed, and again when a day old.

The meters of a house are kept as a book too, with their GIS numbers for codes. So are its premises.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gisrelay.application.ports.work import Awaited
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.codes import Meaning, meanings
from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.export.events import Ordered, Purpose
from gisrelay.domain.export.state import Export, State
from gisrelay.domain.links import EVERY_CODE, Code, DeadEnd, MeterNumber, Premises, dead_end
from gisrelay.domain.recipes.houses import Houses
from gisrelay.domain.recipes.meters import GIS_NUMBER, Meters
from gisrelay.domain.recipes.spellings import caseless, flag, text
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Data, Instant, repeated

FRESH_SECONDS = DAY_SECONDS

OWN_BOOKS = frozenset({1, 51, 59, 219, 272, 302, 337})
"""Each organisation keeps its own of these. The others are the same for all."""

_COMMON = ("exportNsiItem", "exportNsiPagingItem")
_OWN = ("exportDataProviderNsiItem", "exportDataProviderPagingNsiItem")
_PREMISES_IDS = ("PremisesGUID", "BlockGUID", "LivingRoomGUID")
_INSIDE = (
    "ChildElement",
    *("ApartmentHouse", "LivingHouse", "ResidentialPremises", "NonResidentialPremises"),
    *("Block", "LivingRoom"),
)


def digest(rows: Iterable[Data]) -> Iterator[Data]:
    """The code and GUID of each element that is in force, on any level."""
    for row in rows:
        if flag(row.get("IsActual", "")):
            yield {"Code": text(row["Code"]), "GUID": caseless(row["GUID"])}
        elif GIS_NUMBER in row:
            yield {"Code": text(row[GIS_NUMBER]), "GUID": caseless(row["MeteringDeviceRootGUID"])}
        for guid in (caseless(row[name]) for name in _PREMISES_IDS if name in row):
            yield {"Code": guid, "GUID": guid}
        yield from digest(each for name in _INSIDE for each in repeated(row.get(name)))


class _Entry(NamedTuple):
    """A `code` in the `book` that `query` fetches. People know that book by its `title`."""

    book: str
    title: str
    code: str
    is_own: bool
    whole: str
    paged: str | None
    query: Data


def _entry(wanted: Code | MeterNumber | Premises) -> _Entry:
    if isinstance(wanted, Premises):
        book, title = f"of premises in house {wanted.house}", f"the house {wanted.house}"
        return _Entry(book, title, wanted.guid, True, Houses.export, None, {HOUSE: wanted.house})
    if isinstance(wanted, MeterNumber):
        book, query = f"of meters in house {wanted.house}", {HOUSE: wanted.house}
        query["SearchArchived"] = "true"
        return _Entry(book, f"the list {book}", wanted.number, True, Meters.export, None, query)
    is_own, book = wanted.book in OWN_BOOKS, f"{wanted.group} {wanted.book}"
    query = {"RegistryNumber": str(wanted.book)} | ({} if is_own else {"ListGroup": wanted.group})
    whole, paged = _OWN if is_own else _COMMON
    return _Entry(book, f"book {wanted.book}", wanted.code, is_own, whole, paged, query)


class BookCache:
    """The books as one turn sees them, for one organisation."""

    def __init__(self, uow: UnitOfWork, org: str) -> None:
        self._uow = uow
        self._org = org
        self._elements: dict[str, dict[str, list[Data]]] = {}

    def look_up(
        self, wanted: Code | MeterNumber | Premises, since: Instant
    ) -> list[Data] | Awaited | DeadEnd:
        """The elements with a code, or the book to wait for, or why there are none.

        Only a copy that was ordered `since` the question can say that a code does not exist.
        """
        code = _entry(wanted)
        uow, name = self._uow, f"{code.book} at {self._uow.ports.stand}"
        owner = self._org if code.is_own else None
        copy = self._export(uow.tx.exports.latest(Purpose.BOOK, name, owner, complete=True))
        copy = copy if copy and copy.state is State.ENDED else None
        found = self._find(copy, code) if copy else []
        if (
            copy
            and uow.now - copy.ordered_at < FRESH_SECONDS
            and (found or copy.ordered_at >= since)
        ):
            return _one(found, code)

        last = self._export(uow.tx.exports.latest(Purpose.BOOK, name, self._org, complete=False))
        if last and last.ended is None:
            return _one(found, code) if found and last.failures else Awaited(book=name)
        return self._after(last, code, name, found, since)

    def _after(
        self, last: Export | None, code: _Entry, name: str, found: list[Data], since: Instant
    ) -> list[Data] | Awaited | DeadEnd:
        uow = self._uow
        whole, paged = code.whole, code.paged
        operation, not_before = last.ordered.operation if last else whole, 0.0
        if last and last.ended and last.ended.errors and last.changed_at >= since:
            errors = uow.vault.errors(last.ended.errors)
            if Meaning.NEEDS_PAGING in meanings(errors) and paged and operation == whole:
                operation = paged
            elif found:  # an old copy is better than none
                return _one(found, code)
            elif last.ended.transient:
                not_before = uow.now + uow.ports.timing.recheck[0]
            else:
                return dead_end(f"GIS does not give {code.title}", *errors)

        query = code.query | ({"Page": "1"} if operation == paged else {})
        uow.ports.codec.layout(operation)  # schemas that lack it must not park a message
        stream = uow.ports.ids.guid()
        ref = uow.vault.put_query(stream, Content(query, {}))
        ordered = Ordered(
            self._org,
            operation,
            Purpose.BOOK,
            ref,
            name=name,
            not_before=not_before,
            house=query.get(HOUSE, ""),
        )
        uow.change_export(stream, None, [ordered])
        return Awaited(book=name)

    def _export(self, stream: str | None) -> Export | None:
        return self._uow.export(stream) if stream else None

    def _find(self, copy: Export, code: _Entry) -> list[Data]:
        if copy.id not in self._elements:
            by_code = self._elements[copy.id] = {EVERY_CODE: []}
            for element in (row for page in copy.pages for row in self._uow.vault.rows(page)):
                by_code.setdefault(element["Code"], []).append(element)
                by_code[EVERY_CODE].append(element)
        return self._elements[copy.id].get(code.code, [])


def _one(found: list[Data], code: _Entry) -> list[Data] | DeadEnd:
    if len(found) == 1 or (found and code.code == EVERY_CODE):
        return found
    if code.whole == Houses.export:
        return dead_end(f"GIS does not show the premises {code.code} in {code.title}")
    if code.whole == Meters.export:
        count = "several meters" if found else "no meter"
        return dead_end(f"{code.title} has {count} with the GIS number {code.code}")
    count = "several elements" if found else "no element"
    return dead_end(f"{code.title} has {count} in force with the code {code.code}")
