"""Verifies a whole database, in two passes and bounded memory: by seal, then by stream."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from math import inf
from typing import Any, TypeAlias

import msgspec

from gisrelay.application import attention, claims, projections
from gisrelay.application.ports.raw_rows import EventRow, StreamRows, VaultRow
from gisrelay.application.ports.store import Transaction
from gisrelay.audit import seals, streams
from gisrelay.audit.flaws import Flaw, Verification
from gisrelay.audit.schedule import Schedule
from gisrelay.audit.streams import Replayed
from gisrelay.domain.content import ValidatedContent
from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.export.state import Export
from gisrelay.domain.incoming import Incoming
from gisrelay.domain.journal import Anchor
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Paused
from gisrelay.domain.record.events import Settled, Submitted
from gisrelay.domain.record.state import Record
from gisrelay.domain.timing import Timing
from gisrelay.domain.values import GisError, Instant, Ref

_Rows: TypeAlias = dict[str, list[Any]]
_FiledAs: TypeAlias = Callable[[Ref], ValidatedContent]

_CONTENT = msgspec.json.Decoder(ValidatedContent)
_ERRORS = msgspec.json.Decoder(list[GisError])
_SETTLED = msgspec.json.Decoder(Settled)

# Their rules differ between formats. No reader relies on them, and an upgrade makes them anew.
_ONLY_IF_UPGRADED = frozenset({"claims", "work"})


def verify(
    tx: Transaction, timing: Timing, anchors: Sequence[Anchor], *, now: Instant = inf
) -> Verification:
    """Check the seals, every stream, the vault and the derived tables.

    Due times are checked only if `now` is given.
    """
    found = Verification(anchor=str(max(anchors)) if anchors else None)
    seals.check(tx.raw_rows, anchors, found)
    schedule, hours = Schedule(timing), Counter[tuple[int, str]]()
    skipped = frozenset() if tx.is_upgraded else _ONLY_IF_UPGRADED
    for stream_rows in tx.raw_rows.stream_rows():
        found.events += len(stream_rows.events)
        for flaw in _flaws(stream_rows, schedule, hours, skipped):
            found.add(flaw)
    if not found.ok:  # what follows is about whole tables, so it would only repeat those flaws
        return found

    if not schedule.are_pauses_sound(tx.raw_rows.pauses()):
        found.add(_differs("pauses"))
    for table, stream in schedule.too_far_off(now).items():
        found.add(_differs(table, stream or None, "has a time that is too far off"))
    for table in tx.raw_rows.misordered():
        found.add(_differs(table, None, "is not in the order of the log"))
    for table in tx.raw_rows.miscounted(hours):
        found.add(_differs(table))
    return found


def _differs(table: str, stream: str | None = None, how: str = "differs from the log") -> Flaw:
    return Flaw(f"the table {table} {how}; `audit rebuild` mends that", None, stream)


def _flaws(
    stream_rows: StreamRows,
    schedule: Schedule,
    hours: Counter[tuple[int, str]],
    skipped: frozenset[str],
) -> Iterator[Flaw]:
    stream, stored = stream_rows.stream, stream_rows.events
    if not stored:
        tables = ", ".join([*(["vault"] if stream_rows.pieces else []), *stream_rows.derived])
        yield Flaw(f"it has no events, but has rows in: {tables}", None, stream)
        return
    replayed = streams.replay(stream, stored)
    if isinstance(replayed, Flaw):
        yield replayed
        return
    schedule.note(replayed)
    hours.update(
        (projections.hour(each.at), each.event.status)
        for each in replayed.events
        if isinstance(each.event, Settled)
    )

    pieces = {piece.ref: piece for piece in stream_rows.pieces}
    if vault_flaws := list(streams.vault_flaws(stored, replayed.events, pieces)):
        yield from vault_flaws
        return
    filed_as = cache(lambda ref: _CONTENT.decode(pieces[ref].content))
    try:
        yield from _missing_sources(stored, replayed, pieces, filed_as)
        differing = _differing_tables(stream_rows.derived, replayed, pieces, filed_as, schedule)
    except (NotFoundError, StopIteration, ValueError):
        yield streams.at(stored[0], "it names an operation or content that cannot be read")
        return
    yield from (_differs(table, stream) for table in sorted(differing - skipped))


def _missing_sources(
    stored: Sequence[EventRow],
    replayed: Replayed,
    pieces: Mapping[str, VaultRow],
    filed_as: _FiledAs,
) -> Iterator[Flaw]:
    """Yield a flaw for each spreadsheet row that is gone. Content names it, and no event does."""
    for row, recorded in zip(stored, replayed.events, strict=True):
        event = recorded.event
        if isinstance(event, Submitted) and event.content in pieces:
            ref = filed_as(event.content).source_ref
            if ref and ref not in pieces:
                flaw = streams.at(row, "its source is missing from the vault")
                yield replace(flaw, in_vault=True)


def _differing_tables(
    derived: _Rows,
    replayed: Replayed,
    pieces: Mapping[str, VaultRow],
    filed_as: _FiledAs,
    schedule: Schedule,
) -> set[str]:
    expected, actual = _expected_rows(replayed, pieces, filed_as), dict(derived)
    work = actual.pop("work", [])
    # By value: an event may have gained a field since its copy was stored.
    actual["settlements"] = [_settled(*row) for row in actual.get("settlements", ())]
    differing = {
        table
        for table in expected.keys() | actual.keys()
        if expected.get(table, []) != actual.get(table, [])
    }
    is_work_sound = schedule.is_work_sound(replayed, work, pieces, filed_as)
    return differing if is_work_sound else differing | {"work"}


def _settled(stored: bytes) -> Settled | None:
    try:
        return _SETTLED.decode(stored)
    except (TypeError, msgspec.MsgspecError):
        return None


def _expected_rows(replayed: Replayed, pieces: Mapping[str, VaultRow], filed_as: _FiledAs) -> _Rows:
    state, first = replayed.state, replayed.events[0].event
    if isinstance(state, Record):
        events = (each.event for each in replayed.events)
        rows: _Rows = {
            "settlements": [event for event in events if isinstance(event, Settled)],
            "claims": [
                (claim, state.org, state.operation)
                for claim in sorted(claims.claims(state, filed_as))
            ],
        }
        if not state.erased:
            key = pieces[state.key].content.decode()
            cause = attention.cause(state, lambda ref: _ERRORS.decode(pieces[ref].content))
            rows["records"] = [projections.record_row(state, key, state.shown, cause)[1:]]
        return rows
    if isinstance(state, Message):
        return {
            "aliases": [(guid,) for guid in sorted(projections.aliases(state))],
            "endings": list(filter(None, [projections.ending(state)])),
        }
    if isinstance(state, Export):
        return {"exports": [projections.export_row(state)[1:]]}
    if isinstance(state, Incoming):
        return {"incoming": [projections.incoming_row(state)[1:]]}
    return {"organisations": [(first.scope.org,)]} if isinstance(first, Paused) else {}
