"""Says what the ids in a record's content stand for: other records, and books' elements.

Nothing here calls GIS, so an element has a name only if its book is kept or the host named it.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from gisrelay.application.claims import former_claim, id_claim, service_claim
from gisrelay.application.record_terms import number_of
from gisrelay.application.references.books import BookCache, name_given_by
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.book_names import NAME
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.links import BOOK_GROUPS, Link, is_stand_in
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.search_terms import Term
from gisrelay.domain.values import GUID, repeated

# Where to look for an element that the host gave by its GUID, and so with no book.
_BOOKS_BY_FIELD = {
    "ServiceType": (50, 51, 1, 2, 3, 329, 337),
    **dict.fromkeys(("MunicipalResource", "MunicipalResourceRef"), (2,)),
    **dict.fromkeys(("MunicipalServiceRef", "TMSType"), (3,)),
    "HSType": (50,),
    "MSType": (51,),
    "ASType": (1,),
    "PServiceType": (329,),
    "VerificationInterval": (16,),
    "ArchivingReason": (21,),
    "CloseReason": (22,),
    "State": (24,),
    "PremisesCharacteristic": (30,),
    "OlsonTZ": (32,),
    "AnnulmentReason": (330,),
    "LifeCycleStage": (338,),
}


@dataclass(frozen=True, slots=True)
class Referent:
    """What an id or a stand-in means, as far as that is known.

    `name` is a book's element's. If the thing is a `record` of ours, it has that record's `key`
    and `number`. `link` is the reference that the host wrote for it, if any.
    """

    name: str = ""
    record: str = ""
    key: str = ""
    number: Term | None = None
    link: Link | None = None


class Referents:
    """Finds the referents in one organisation's records. Each book is read once."""

    def __init__(self, uow: UnitOfWork, org: str) -> None:
        self._uow = uow
        self._org = org
        self._books = BookCache(uow, org)
        self._names = cache(self._read_names)

    def of(self, record: Record, item: Item) -> dict[str, Referent]:
        """Return what is known of each id and stand-in of an item, and of its house."""
        submitted, linked = map(self._uow.vault.content, (item.submitted.content, item.content))
        written, final = submitted.context | submitted.data, linked.context | linked.data
        ids = dict(_followed(written, final))
        found = {}
        for field, value in {("", item.house), *_ids_in(final)}:
            own = self._record_with(value) if value else None
            if name := self._element_name(field, value):
                found[value] = Referent(name)
            elif own and own != record.id:
                found[value] = self._of_record(own)
        for link in submitted.links:
            gis_id = ids.get(link.stand_in, link.stand_in)
            known = self._of_link(link) or found.get(gis_id, Referent())
            found[gis_id] = found[link.stand_in] = replace(known, link=link)
        return found

    def of_id(self, gis_id: str) -> Referent | None:
        """Return the record that has one of GIS's ids, or once had it."""
        stream = self._record_with(gis_id)
        return self._of_record(stream) if stream else None

    def account_of(self, stream: str) -> Referent | None:
        """Return the first of our accounts that a record names, as a meter does."""
        with suppress(DamagedStreamError):  # `audit verify` reports it
            for item in reversed(self._uow.record(stream).items if stream else ()):
                for field, gis_id in _ids_in(self._uow.vault.content(item.outgoing).data):
                    if field == "AccountGUID" and (account := self.of_id(gis_id)):
                        return account
        return None

    def _of_link(self, link: Link) -> Referent | None:
        if parent := link.parent:
            stream = self._uow.tx.records.find(self._org, parent.operation, parent.key)
            return self._of_record(stream) if stream else None
        if code := link.code:
            name = self._names(code.book, code.group).get(code.code)
            return Referent(name) if name else None
        return Referent(link.named.name) if link.named else None

    def _of_record(self, stream: str) -> Referent:
        uow = self._uow
        try:
            record = uow.record(stream)
        except DamagedStreamError:  # `audit verify` reports it
            return Referent()
        recipe = uow.ports.recipes.get(record.operation)
        is_element = recipe and recipe.own_book
        name = name_given_by(uow, record.accepted or record.shown) if is_element else ""
        return Referent(name, stream, uow.vault.text(record.key), number_of(record, uow.vault))

    def _record_with(self, gis_id: str) -> str | None:
        """Return the organisation's record that has the id, or once had it."""
        tx = self._uow.tx
        claims = (claim(gis_id) for claim in (id_claim, service_claim, former_claim))
        rows = (tx.records.get(each) for claim in claims for each in tx.claims.claimants(claim))
        return next((row.record for row in rows if row and row.org == self._org), None)

    def _element_name(self, field: str, guid: str) -> str:
        books = (self._names(book, BOOK_GROUPS[0]) for book in _BOOKS_BY_FIELD.get(field, ()))
        return next((names[guid] for names in books if guid in names), "")

    def _read_names(self, book: int, group: str) -> dict[str, str]:
        """Return the names in a book's kept copy, both by code and by GUID."""
        with suppress(DamagedStreamError):  # `audit verify` reports it
            elements = self._books.kept_elements(book, group)
            return {each[by]: each.get(NAME, "") for each in elements for by in ("Code", "GUID")}
        return {}


def element_names(uow: UnitOfWork, org: str, streams: Sequence[str]) -> dict[str, str]:
    """Return the names of the books' elements in those records, by GUID and by stand-in."""
    referents = Referents(uow, org)
    names: dict[str, str] = {}
    for stream in streams:
        with suppress(DamagedStreamError):  # the bundle's own check says what is damaged
            record = uow.record(stream)
            for item in () if record.erased else record.items:
                found = referents.of(record, item).items()
                names |= {guid: each.name for guid, each in found if each.name}
    return dict(sorted(names.items()))


def _ids_in(value: object, field: str = "") -> Iterator[tuple[str, str]]:
    """Yield each id in some content, after its field. An element's GUID has the element's field."""
    for each in repeated(value):
        if isinstance(each, dict):
            for name, inner in each.items():
                yield from _ids_in(inner, field if name == "GUID" else name)
        elif isinstance(each, str) and not is_stand_in(each) and _is_an_id(field, each):
            yield field, each


def _is_an_id(field: str, value: str) -> bool:
    return field.endswith("ID") or field == "bill" or bool(GUID.fullmatch(value))


def _followed(written: object, final: object) -> Iterator[tuple[str, str]]:
    """Yield each stand-in with the id that has taken its place, by walking both contents."""
    pairs: Iterable[tuple[object, object]] = ()
    if isinstance(written, dict) and isinstance(final, dict):
        pairs = [(written[n], final[n]) for n in written if n in final and n != "Code"]
        # A line of a bill, or a flat's id, may have moved to the field for its kind.
        gone, come = written.keys() - final.keys(), final.keys() - written.keys()
        if len(gone) == len(come) == 1:
            pairs = [*pairs, (written[gone.pop()], final[come.pop()])]
    elif isinstance(written, list) and isinstance(final, list) and len(written) == len(final):
        pairs = zip(written, final, strict=True)
    elif is_stand_in(written) and isinstance(final, str):
        yield str(written), final
    for pair in pairs:
        yield from _followed(*pair)
