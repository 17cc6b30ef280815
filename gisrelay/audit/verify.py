"""Verifies a whole database, in two passes and bounded memory: by seal, then by stream."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import Any, TypeAlias

import msgspec

from gisrelay.application import house_index
from gisrelay.application.ports.house_index import OWN_FIELDS, HouseIndex
from gisrelay.application.ports.raw_rows import EventRow, StreamRows
from gisrelay.application.ports.store import Transaction
from gisrelay.application.projections import (
    SettlementRow,
    project_event,
    project_state,
    settled_hour,
)
from gisrelay.audit import seals, streams
from gisrelay.audit.flaws import Flaw, Verification
from gisrelay.audit.schedule import Schedule
from gisrelay.audit.streams import Replayed, StreamVault
from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.journal import Anchor
from gisrelay.domain.organisation import ANY, Paused
from gisrelay.domain.record.events import Settled, Submitted
from gisrelay.domain.record.state import Record
from gisrelay.domain.timing import Timing
from gisrelay.domain.values import Instant

_Rows: TypeAlias = dict[str, list[Any]]

_SETTLED = msgspec.json.Decoder(Settled)

# These tables' rules differ between formats. No decision of a reader's rests on them, and an
# upgrade rebuilds them.
_ONLY_IF_UPGRADED = frozenset(
    {"claims", "hours", "work", "house_index", "parent_names", "stream_states"}
)


def verify(
    tx: Transaction, timing: Timing, anchors: Sequence[Anchor], *, now: Instant = inf
) -> Verification:
    """Check the seals, every stream, the vault and the derived tables.

    Due times are checked only if `now` is given.
    """
    found = Verification(anchor=str(max(anchors)) if anchors else None)
    seals.check(tx.raw_rows, anchors, found)
    schedule, hours = Schedule(timing), Counter[tuple[str, int, str]]()
    skipped = frozenset() if tx.is_upgraded else _ONLY_IF_UPGRADED
    for stream_rows in tx.raw_rows.stream_rows():
        found.events += len(stream_rows.events)
        for flaw in _flaws(stream_rows, timing, schedule, hours, skipped):
            found.add(flaw)
    if not found.ok:  # the checks of whole tables would only repeat those flaws
        return found

    if not schedule.are_pauses_sound(tx.raw_rows.pauses()):
        found.add(_differs("pauses"))
    for table, stream in schedule.too_far_off(now).items():
        found.add(_differs(table, stream or None, "has a time that is too far off"))
    for table in tx.raw_rows.misordered():
        found.add(_differs(table, None, "is not in the order of the log"))
    for table in tx.raw_rows.miscounted(hours):
        if table not in skipped:
            found.add(_differs(table))
    if tx.is_upgraded and (record := next(_misplaced(tx.house_index), None)):
        found.add(_differs("house_index", record))
    return found


def _misplaced(index: HouseIndex) -> Iterator[str]:
    """Yield the records whose entries have another house than the other entries give."""
    for page in index.pages():
        pairs = zip(page, house_index.with_places(index, page), strict=True)
        yield from (stored.record for stored, expected in pairs if stored != expected)


def _differs(table: str, stream: str | None = None, how: str = "differs from the log") -> Flaw:
    return Flaw(f"the table {table} {how}; `audit rebuild` mends that", None, stream)


def _flaws(
    stream_rows: StreamRows,
    timing: Timing,
    schedule: Schedule,
    hours: Counter[tuple[str, int, str]],
    skipped: frozenset[str],
) -> Iterator[Flaw]:
    """Yield the flaws of one stream: in its events, else in its vault rows, else in its tables."""
    stream, stored = stream_rows.stream, stream_rows.events
    if not stored:
        tables = ", ".join([*(["vault"] if stream_rows.vault_rows else []), *stream_rows.derived])
        yield Flaw(f"it has no events, but has rows in: {tables}", None, stream)
        return
    replayed = streams.replay(stream, stored)
    if isinstance(replayed, Flaw):
        yield replayed
        return
    schedule.note(replayed)
    settlements = list(_settlements(replayed, timing))
    if isinstance(state := replayed.state, Record) and (hour := settled_hour(state)) is not None:
        hours.update((org, hour, state.shown.status) for org in (state.org, ANY))

    vault = StreamVault(stream_rows.vault_rows)
    if vault_flaws := list(streams.vault_flaws(stored, replayed.events, vault.rows)):
        yield from vault_flaws
        return
    try:
        yield from _missing_sources(stored, replayed, vault)
        expected = _expected_rows(replayed, vault, settlements)
        differing = _differing_tables(expected, stream_rows.derived)
        if not schedule.is_job_sound(replayed, stream_rows.derived.get("work", []), vault):
            differing.add("work")
    except (NotFoundError, StopIteration, ValueError):
        yield streams.flaw_at(stored[0], "it names an operation or content that cannot be read")
        return
    yield from (_differs(table, stream) for table in sorted(differing - skipped))


def _settlements(replayed: Replayed, timing: Timing) -> Iterator[SettlementRow]:
    rows = (project_event(each, timing) for each in replayed.events)
    return (row for row in rows if isinstance(row, SettlementRow))


def _missing_sources(
    stored: Sequence[EventRow], replayed: Replayed, vault: StreamVault
) -> Iterator[Flaw]:
    """Yield a flaw for each spreadsheet row that is gone from the vault.

    Only content refers to such a row, so the check of the events' references misses it.
    """
    for row, recorded in zip(stored, replayed.events, strict=True):
        event = recorded.event
        if isinstance(event, Submitted) and event.content in vault.rows:
            ref = vault.validated(event.content).source_ref
            if ref and ref not in vault.rows:
                flaw = streams.flaw_at(row, "its source is missing from the vault")
                yield replace(flaw, in_vault=True)


def _expected_rows(
    replayed: Replayed, vault: StreamVault, settlements: Sequence[SettlementRow]
) -> _Rows:
    """Lay the projection's rows out as `StreamRows.derived` has them: without the stream's id."""
    state, first = replayed.state, replayed.events[0].event
    rows = project_state(state, vault)
    owner = (state.org, state.operation) if isinstance(state, Record) else ()
    entry = house_index.entry_of(state, vault) if isinstance(state, Record) else None
    return {
        "records": [rows.record[1:]] if rows.record else [],
        "claims": [(claim, *owner) for claim in sorted(rows.claims or ())],
        "house_index": [entry[OWN_FIELDS]] if entry else [],
        "parent_names": [(name,) for name in entry.names] if entry else [],
        "settlements": [each.settled for each in settlements],
        "aliases": [(guid,) for guid in sorted(rows.aliases or ())],
        "endings": [rows.ending] if rows.ending else [],
        "exports": [rows.export[1:]] if rows.export else [],
        "incoming": [rows.incoming[1:]] if rows.incoming else [],
        "organisations": [(first.scope.org,)] if isinstance(first, Paused) else [],
        "stream_states": [(rows.stream_state,)] if rows.stream_state else [],
    }


def _differing_tables(expected: _Rows, derived: _Rows) -> set[str]:
    # Compared by value, since an event may have gained a field after its copy was stored.
    actual = derived | {"settlements": [_settled(*row) for row in derived.get("settlements", ())]}
    return {table for table, rows in expected.items() if rows != actual.get(table, [])}


def _settled(stored: bytes) -> Settled | None:
    try:
        return _SETTLED.decode(stored)
    except (TypeError, msgspec.MsgspecError):
        return None
