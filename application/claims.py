"""Spells the claims: the rows of a table that finds records by what they own, need or go by.

A claim to a GIS id or a natural key keeps two records from writing to one row of GIS. The other
claims are marks that several records may share.
"""

import re
from collections.abc import Container, Iterator

from gisrelay.application.operator.erasure_traces import traces
from gisrelay.application.record_terms import ids_of, terms_of
from gisrelay.application.typed_vault import VaultReader
from gisrelay.domain.book_names import name_key
from gisrelay.domain.content import Identity
from gisrelay.domain.links import ANY_BOOK, OWN_BOOKS, Link, Way
from gisrelay.domain.numbered import room_number
from gisrelay.domain.payment_keys import postdated_to
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.search_terms import TermKind, spelled
from gisrelay.domain.timeliness.contents import RecordKind, kind_of

ERASED = "erased "
"""The prefix of each claim that an erased record leaves behind."""

NEEDS = "needs "
BEARS = "bears "

_HOUSE_DIGITS = 13  # of its GUID, which are enough to tell houses apart in a search
_NAME_LENGTH = 200  # a whole name might not fit PostgreSQL's index
_MAY_BE_AN_ID = re.compile(r"[!-~]{1,64}")


def id_claim(gis_id: str) -> str:
    """Return the claim to the GIS row with that id."""
    return f"id {gis_id}"


def key_claim(natural_key: str) -> str:
    """Return the claim to a natural key."""
    return f"key {natural_key}"


def bearer_claim(natural_key: str) -> str:
    """Return the mark of a record that goes by a natural key which it does not own.

    Its row is closed, or has that key from GIS; or the record was rejected.
    """
    return BEARS + natural_key


def former_claim(gis_id: str) -> str:
    """Return the mark of a record whose row once had that id, as a bill before its correction."""
    return f"was {gis_id}"


def service_claim(service_id: str) -> str:
    """Return the mark of the account that payments name by that ServiceID."""
    return f"service {service_id}"


def service_id_of(record: Record, vault: VaultReader) -> str | None:
    """Return the ServiceID that GIS gave the record, if it is an account."""
    return ids_of(record, vault).get("ServiceID")


def likeness_claim(likeness: str) -> str:
    """Return the mark of a record that has no natural key. Similar records share it."""
    return f"like {likeness}"


def child_claim(operation: str, key: str) -> str:
    """Return the mark of a record whose unsettled item refers to that parent by its key."""
    return f"child of {operation} {key}"


def numbered_claim(way: str, house: str, number: str) -> str:
    """Return the mark of a record whose unsettled item refers to a row by that number."""
    return f"child by {way} in {house} {number}"


def room_claim(house: str, room: str, flat: str) -> str:
    """Return the mark of a record whose unsettled item refers to that room of that flat."""
    return numbered_claim("room", house, room_number(room, flat))


def unique_claim(way: str, house: str, number: str) -> str:
    """Return the mark of a record whose unsettled item refers to a row by GIS's number for it."""
    return numbered_claim(f"number of {way}", house, number)


def element_name_claim(book: int, name: str) -> str:
    """Return the mark of a record whose unsettled item refers to a service by that name."""
    return f"child by name in {book} {name_key(name)[:_NAME_LENGTH]}"


def element_code_claim(book: int, code: str) -> str:
    """Return the mark of a record whose unsettled item refers to a service by that code."""
    return f"child by code in {book} {code[:_NAME_LENGTH]}"


def link_claims(link: Link) -> Iterator[str]:
    """Yield the marks by which the row that a reference means finds the record that has it."""
    if link.parent:
        yield child_claim(link.parent.operation, link.parent.key)
    elif wanted := link.numbered:
        yield numbered_claim(wanted.way, wanted.house, wanted.number)
        if wanted.room:
            yield room_claim(wanted.house, wanted.room, wanted.number)
    elif link.meter:
        yield unique_claim(Way.SERIAL, link.meter.house, link.meter.number)
    elif link.unique and link.unique.house:  # an account has none, and never loses its id
        yield unique_claim(link.unique.way, link.unique.house, link.unique.number)
    elif link.named and link.named.book in (ANY_BOOK, *OWN_BOOKS):
        yield element_name_claim(link.named.book, link.named.name)
    elif link.code and link.code.book in OWN_BOOKS:
        yield element_code_claim(link.code.book, link.code.code)


def needs_claim(natural_key: str) -> str:
    """Return the mark of a record whose unsettled item lies in the row with that natural key."""
    return NEEDS + natural_key


def rewrite_claim(gis_id: str) -> str:
    """Return the mark of a record whose request repeats that row from a snapshot."""
    return f"rewrites {gis_id}"


def share_claim(gis_id: str) -> str:
    """Return the mark of a record that draws on that row, or did until it was ended."""
    return f"shares {gis_id}"


def citation_claim(value: str) -> str:
    """Return the mark of a record with no recipe that has this value, which may be a row's id."""
    return f"cites {value}"


def postdated_claim(day: str) -> str:
    """Return the mark of a payment with no number that was submitted long before that day."""
    return f"postdated {day}"


def name_claim(term: str) -> str:
    """Return the mark of a record that a search finds by that `spelled` number or surname."""
    return f"named {term}"


def flat_claim(term: str, house: str) -> str:
    """Return the mark of a flat or its account. With no house, it is the prefix for every house."""
    return f"flat {term} {house[:_HOUSE_DIGITS]}"


def premises_claim(gis_id: str) -> str:
    """Return the mark of an account that does not know its flat's number, but only this id."""
    return f"in {gis_id.lower()}"


def row_claims(row: Identity) -> set[str]:
    """Return the claims that no other record may have while this content is in GIS or sent."""
    found = {id_claim(row.gis_id)} if row.gis_id else set()
    if row.natural_key and not row.closed:
        found.add(key_claim(row.natural_key))
    return found


def claims(record: Record, vault: VaultReader) -> set[str]:
    """Return every claim of a record. An erased record has only its traces."""
    if record.erased:
        return {ERASED + trace for trace in traces(record)}
    found, service_id = set(_owned(record, vault)), service_id_of(record, vault)
    for item in record.items:
        if not item.submitted.export:
            found.update(_cited(item, vault))
        if item.settled is None:
            found.update(_dependencies(record, item, vault))
        else:
            found.update(_remains(record, item, vault, found))
    if service_id:
        found.add(service_claim(service_id))
    if record.gis_id and kind_of(record.operation) is RecordKind.PAYMENTS:
        day = postdated_to(vault.text(record.key), record.items[0].submitted_at)
        found.update([postdated_claim(day)] if day else ())
    found.update(_for_search(record, vault, service_id or ""))
    return found


def _for_search(record: Record, vault: VaultReader, service_id: str) -> Iterator[str]:
    """Yield a claim for each search term, unless the record's key or ServiceID finds it already."""
    for kind, text in terms_of(record, vault):
        term = spelled(text)
        if kind is TermKind.PREMISES_ID:
            yield premises_claim(text)
        elif kind is TermKind.FLAT:
            yield flat_claim(term, record.shown.house)
        elif term and term != vault.text(record.key) and not service_id.startswith(f"{text}-"):
            yield name_claim(term)


def _remains(record: Record, item: Item, vault: VaultReader, owned: Container[str]) -> list[str]:
    """Return the marks of a settled item: an id that its row had, or a key that it goes by."""
    assert item.settled, "only such an item is passed"
    marks, status, gis_id = [], item.settled.status, item.settled.gis_id
    if gis_id and gis_id != record.gis_id and status is Status.ACCEPTED:
        marks.append(former_claim(gis_id))
    is_accepted = record.accepted is not None and record.accepted.number == item.number
    if is_accepted or (status is Status.REJECTED and item is record.latest):
        natural_key = vault.validated(item.outgoing).identity.natural_key
        if natural_key and key_claim(natural_key) not in owned:
            marks.append(bearer_claim(natural_key))
    return marks


def _cited(item: Item, vault: VaultReader) -> Iterator[str]:
    """Yield the marks by which a row finds an item with no recipe that may have ended it."""
    for value in vault.validated(item.content).content.data.values():
        if isinstance(value, str) and _MAY_BE_AN_ID.fullmatch(value):
            yield citation_claim(value)


def _owned(record: Record, vault: VaultReader) -> Iterator[str]:
    """Yield the claims to what the record is in GIS, or is about to be."""
    unsettled = record.unsettled
    if record.gis_id:
        yield id_claim(record.gis_id)
    for item in unsettled:
        if gis_id := item.answers.same_as or item.target:
            yield id_claim(gis_id)
    for item in (*unsettled, record.accepted) if record.accepted else unsettled:
        yield from map(share_claim, vault.validated(item.outgoing).identity.shares)
        # Both before and after linking, so that a second record with the same references is
        # refused at once.
        for ref in {item.submitted.content, item.content}:
            identity = vault.validated(ref).identity
            yield from row_claims(identity)
            if not identity.natural_key:
                yield from map(likeness_claim, identity.likeness)


def _dependencies(record: Record, item: Item, vault: VaultReader) -> Iterator[str]:
    """Yield the claims that name other rows which an unsettled item depends on."""
    submitted = vault.validated(item.submitted.content)
    for link in submitted.content.links:
        yield from link_claims(link)
    yield from map(needs_claim, submitted.identity.needs)
    if item is record.current:
        yield from map(rewrite_claim, vault.validated(item.outgoing).identity.rewrites)
