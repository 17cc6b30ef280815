"""Stores the addresses that houses' own records give.

An address is no part of a record's content, so adding one makes no new version. It is kept as the
query of an export that ends unasked, and so is rebuilt, moved and verified with the directory.
"""

from collections.abc import Mapping
from contextlib import suppress

from gisrelay.application import directory_exports
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.content import Content
from gisrelay.domain.directory.sources import Source
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export.events import Dropped, Ended, Ordered, Purpose
from gisrelay.domain.export.state import Export


def note_addresses(uow: UnitOfWork, org: str, addresses: Mapping[str, str]) -> None:
    """Store the addresses, by their houses' GUIDs, unless they are known already."""
    notes = _notes(uow, org)
    known = {house: address for _, noted in notes for house, address in noted.items()}
    new = {house: address for house, address in addresses.items() if known.get(house) != address}
    if not new:
        return
    # Each note takes in the smaller ones before it, so that reading the directory meets only a few.
    while notes and len(notes[-1][1]) <= len(new):
        export, noted = notes.pop()
        new = noted | new
        uow.tx.vault.delete([export.query])
        uow.change_export(export.id, export, [Dropped((export.query,))])
    stream = uow.ports.ids.guid()
    ref = uow.vault.put_query(stream, Content(new, {}))
    ordered = Ordered(org, Source.RECORDS.value, Purpose.DIRECTORY, ref, name="addresses")
    uow.change_export(stream, None, [ordered, Ended(None)])


def _notes(uow: UnitOfWork, org: str) -> list[tuple[Export, dict[str, str]]]:
    """Return the organisation's notes with their addresses, oldest first."""
    notes, streams = [], directory_exports.kept_streams(uow, Source.RECORDS)
    for export in directory_exports.readable(uow, streams):
        with suppress(DamagedStreamError):  # submitting its houses again mends it
            notes += (
                [(export, uow.vault.query(export.query).data)] if export.ordered.org == org else []
            )
    return notes
