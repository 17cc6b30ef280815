"""Stores the directory. It has no table: it is the pages of its exports, which lie in the vault.

So it is rebuilt, moved, verified and erased as any export is. An export is kept until later ones
have said all that it says.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gisrelay.domain import days
from gisrelay.domain.directory import sources
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.values import Data

if TYPE_CHECKING:
    from gisrelay.application.unit_of_work import UnitOfWork

_ALL = 2**31 - 1
_END_OF_TIME = 1e18


def kept_streams(
    uow: "UnitOfWork", operation: str | None = None, purpose: Purpose = Purpose.DIRECTORY
) -> tuple[str, ...]:
    """Return the directory's exports that have ended and still have their rows, oldest first."""
    return tuple(uow.tx.exports.kept(purpose, _END_OF_TIME, _ALL, operation))


def readable(uow: "UnitOfWork", streams: Sequence[str]) -> Iterator[Export]:
    """Yield those exports. A damaged one, which `audit verify` reports, is left out."""
    for stream in streams:
        try:
            yield uow.export(stream)
        except DamagedStreamError:
            continue


def rows_of(uow: "UnitOfWork", export: Export) -> list[Data]:
    """Return the kept rows of all an export's pages. Raises `DamagedStreamError`."""
    if export.ordered.operation == sources.Source.RECORDS:  # see `directory_notes`
        noted = uow.vault.query(export.query).data
        return [{"guid": house, "address": address} for house, address in noted.items()]
    return [row for page in export.pages for row in uow.vault.rows(page)]


def kept_rows(uow: "UnitOfWork", export: Export, rows: Sequence[Data]) -> list[Data]:
    """Return what is to be stored of the rows that GIS gave on one page."""
    query = uow.vault.query(export.query).data
    return sources.kept_rows(export.ordered.operation, query, rows, days.day_of(uow.now))


def superseded_by(uow: "UnitOfWork", latest: Export) -> Iterator[Export]:
    """Yield the earlier exports of the same thing that this one, now ended, makes useless."""
    ordered = latest.ordered
    earlier = [
        each
        for each in readable(uow, kept_streams(uow))
        if (each.ordered.org, each.ordered.name) == (ordered.org, ordered.name)
        if each.id != latest.id
    ]
    yield from (each for each in earlier if not each.is_complete)
    if not latest.is_complete:
        return
    answered = _guids(uow, latest)
    for each in reversed([each for each in earlier if each.is_complete]):
        if ordered.operation not in sources.LOOKUPS or (guids := _guids(uow, each)) <= answered:
            yield each
        else:
            answered |= guids


def _guids(uow: "UnitOfWork", export: Export) -> set[str]:
    try:
        return {row["guid"] for row in rows_of(uow, export)}
    except DamagedStreamError:
        return set()
