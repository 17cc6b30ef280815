"""Keeps the index of records by organisation, house, kind and month.

A record that gives no house is in its parent's: a bill in its account's, a reading in its meter's,
a payment in its bill's. A parent may come later than its child, move, or be erased. So each entry
keeps the *name* by which it knows its parent, and is looked at again whenever a holder of that name
changes. The result does not depend on the order of the changes, and so a rebuild gives the same.

A *weak* name, which is the complement of a name, counts only if no record has the name itself. By
those, a bill stands in for an account that is no record, and an erased account for itself.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from hashlib import blake2b

from gisrelay.application.ports.house_index import HouseEntry, HouseIndex, pack_names
from gisrelay.application.record_terms import ids_of
from gisrelay.application.typed_vault import VaultReader
from gisrelay.domain import days
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.timeliness import contents
from gisrelay.domain.timeliness.contents import ParentName, RecordKind
from gisrelay.domain.timeliness.placing import placing_of
from gisrelay.domain.values import Instant, Ref

LASTING = (RecordKind.ACCOUNTS, RecordKind.METERS)
"""The kinds that belong to a house in every month, and need a bill or a reading in each."""

SINCE_EVER = "0000-01"
"""A month before every other."""

_RANK = {kind: rank for rank, kind in enumerate(RecordKind)}


def place_of(org: str, house: str) -> int:
    """Return the hash that stands for an organisation's house, or for its records with none."""
    return _hashed(org, house)


def entry_of(record: Record, vault: VaultReader) -> HouseEntry | None:
    """Return the record's entry at its own place, or None if it has no month and no deadline."""
    kind, items = contents.kind_of(record.operation), _by_weight(record)
    house = next(filter(None, (item.house for item in items)), "")
    place = place_of(record.org, house)
    entry = HouseEntry(record.id, kind, own_place=place, has_house=bool(house), place=place)
    if record.erased:
        # Only what its events hold anyway, so that its bills and readings stay in their house.
        names = [~_named(record.org, contents.name_by_id(kind, each)) for each in _rows(record)]
        is_needed = kind in LASTING and names
        return entry._replace(packed_names=pack_names(names), is_void=True) if is_needed else None

    placing = placing_of(record)
    period = placing.item.submitted.period or contents.period_of(
        kind, vault.validated(placing.item.submitted.content).content
    )
    if not (period or kind in LASTING or any(item.dues for item in items)):
        return None
    if not period:  # it is listed in the month of its deadline
        kind = kind if kind in LASTING else RecordKind.OTHER
        period = days.day_of(placing.earliest_due)[:7] if placing.earliest_due else ""
    entry = entry._replace(
        kind=kind,
        period=period,
        packed_names=pack_names(set(_names(record, kind, house, vault))),
        is_void=placing.is_cancelled or placing.withdrawn_at is not None,
        due=placing.due,
        accepted_at=placing.accepted_at,
        shown_due=record.shown.due,
    )
    if kind in LASTING:
        return _with_months(entry, record, placing.withdrawn_at, vault)
    if house and kind not in (RecordKind.BILLS, RecordKind.READINGS):
        return entry  # nothing is asked of its parent
    # The ids that references lead to count once an item is settled, which saves a write before.
    versions = (item.content if item.settled else item.submitted.content for item in items)
    parents = (contents.parent_of(vault.validated(each).content) for each in versions)
    parent = next((each for each in parents if each and _RANK[each.kind] < _RANK[kind]), None)
    return entry._replace(parent_name=_named(record.org, parent) if parent else None)


def update(index: HouseIndex, vault: VaultReader, records: Iterable[Record]) -> None:
    """Write the entries of records that have changed, and those of the children that follow."""
    changed = {record.id: entry_of(record, vault) for record in records}
    stored = index.entries(changed)
    waiting = {record: entry for record, entry in changed.items() if entry}
    for record in sorted(stored.keys() - waiting.keys()):
        index.remove(record)
    names = {name for gone in stored.values() if gone.record not in waiting for name in gone.names}

    for kind in RecordKind:
        for child in index.followers(_in_use(index, names)) if names else ():
            waiting.setdefault(child.record, child)
        names = set()
        alike = [each for each in waiting.values() if each.kind is kind]
        stored = index.entries([each.record for each in alike])
        for entry in with_places(index, alike):
            if entry != (earlier := stored.get(entry.record)):
                index.put(entry)
                names |= _affected_names(earlier, entry)


def with_places(index: HouseIndex, entries: Sequence[HouseEntry]) -> Iterator[HouseEntry]:
    """Yield each entry at its own place, or at its parent's if it gives no house."""
    wanted = {n.record: n.parent_name for n in entries if n.parent_name and not n.has_house}
    names = set(wanted.values())
    holders = dict(index.holders(names))
    holders |= {~weak: n for weak, n in index.holders([~n for n in names - holders.keys()]).items()}
    held = index.entries(set(holders.values()))
    for entry in entries:
        parent = held.get(holders.get(wanted.get(entry.record, 0), ""))
        # A bill must not take its house from a bill, which could be itself.
        place = (
            parent.place if parent and _RANK[parent.kind] < _RANK[entry.kind] else entry.own_place
        )
        yield entry if place == entry.place else entry._replace(place=place)


def _affected_names(earlier: HouseEntry | None, entry: HouseEntry) -> set[int]:
    """Return the parent's names whose children may now be in another house."""
    was, now = set(earlier.names if earlier else ()), set(entry.names)
    return was ^ now if earlier and earlier.place == entry.place else was | now


def _in_use(index: HouseIndex, names: Collection[int]) -> set[int]:
    """Return the names as children store them, without weak ones whose full name a record has."""
    weak = {~name for name in names if name < 0}
    return {name for name in names if name >= 0} | (weak - index.holders(weak).keys())


def _by_weight(record: Record) -> list[Item]:
    """Return the items, newest first, with those that GIS accepted before the others."""
    newest_first = reversed(record.items)
    return sorted(
        newest_first, key=lambda n: (n.status is not Status.ACCEPTED, n.submitted.refused)
    )


def _as_known(record: Record) -> Ref:
    """Return what GIS was last known to hold of the record, or else its latest version."""
    return record.accepted.outgoing if record.accepted else record.latest.submitted.content


def _names(record: Record, kind: RecordKind, house: str, vault: VaultReader) -> Iterator[int]:
    if kind not in (*LASTING, RecordKind.BILLS):
        return
    yield _named(record.org, ParentName(kind, "key", vault.text(record.key)))
    for gis_id in (*_rows(record), *ids_of(record, vault).values()):
        name = contents.name_by_id(kind, gis_id)
        yield _named(record.org, name) if name.kind is kind else ~_named(record.org, name)
    if kind in LASTING:
        described = vault.validated(_as_known(record))
        for number in contents.numbers_in(described.content):
            name_hash = _named(record.org, contents.name_by_number(kind, house, number))
            # An open account may have taken the number over.
            yield ~name_hash if described.identity.closed else name_hash


def _rows(record: Record) -> set[str]:
    """Return the ids of the rows that the record has had in GIS."""
    settled = (item.settled for item in record.items if item.status is Status.ACCEPTED)
    return {each.gis_id for each in settled if each and each.gis_id}


def _with_months(
    entry: HouseEntry, record: Record, archived_at: Instant | None, vault: VaultReader
) -> HouseEntry:
    """Add the months in which an account or a meter is in force, as far as they are known."""
    written = [vault.validated(item.submitted.content).content for item in record.items]
    first = next((item for item in record.items if item.status is Status.ACCEPTED), None)
    was_in_gis = first and (first.target or not first.was_sent)
    last = contents.closing_month(vault.validated(_as_known(record)).content)
    if archived_at is not None:
        last = days.first_of_month(days.day_of(archived_at), -1)[:7]
    return entry._replace(
        added_in=days.day_of(record.items[0].submitted_at)[:7],
        first_month=min(
            (month for each in written for month in contents.first_months(each)),
            default=SINCE_EVER if was_in_gis else None,
        ),
        last_month=last,
        is_void=entry.is_void and archived_at is None,
    )


def _named(org: str, name: ParentName) -> int:
    return _hashed(org, *name)


def _hashed(*parts: str) -> int:
    """Return 63 bits, so that the complement of one hash is never another."""
    text = "\n".join(parts).encode(errors="backslashreplace")
    return int.from_bytes(blake2b(text, digest_size=8).digest()) >> 1
