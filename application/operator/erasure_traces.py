"""What an erased record leaves behind, so that later replies about it are not kept.

A trace holds only what the log's events hold anyway. It never holds an account's number, or a
hash of one, since trying every number would undo the hash in seconds.
"""

from gisrelay.domain.organisation import ANY, Scope
from gisrelay.domain.record.events import Finding, Status
from gisrelay.domain.record.state import Item, Record


def traces(record: Record) -> set[str]:
    """Return every trace of an erased record."""
    exports = map(export_trace, exports_with_unknown_row(record))
    return {record.id, kind_trace(record.org, record.operation), *known_guids(record), *exports}


def kind_trace(org: str, operation: str = ANY) -> str:
    """Return the trace of whose and what a record was. With no operation, it is a prefix of all."""
    return f"of {org} {operation}." if operation else f"of {org} "


def known_guids(record: Record) -> set[str]:
    """Return the GUIDs and ids by which a reply may still speak of a record, in lower case."""
    guids = [record.gis_id]
    for item in record.items:
        guids += [item.target, item.message, item.transport_guid]
        guids.append(item.settled.gis_id if item.settled else None)
    return {guid.lower() for guid in guids if guid}


def exports_with_unknown_row(record: Record) -> set[Scope]:
    """Return the exports that may list a row of the record whose id it never learnt."""
    if record.gis_id:
        return set()
    return {
        Scope(record.org, item.house, item.submitted.export)
        for item in record.items
        if item.submitted.export and not item.target and not _has_no_row(item)
    }


def export_trace(export: Scope) -> str:
    """Return the trace for an export. With no house, it is the prefix of those of every house."""
    return f"rows {export.org} {export.operation} {export.house}"


def _has_no_row(item: Item) -> bool:
    """Return whether GIS was seen to hold nothing like the item, and cannot have stored it."""
    was_absent = item.snapshot is not None and item.snapshot.finding is Finding.NOTHING
    may_be_stored = item.doubted is not None or item.status is Status.ACCEPTED
    return was_absent and not may_be_stored and item.finding is None
