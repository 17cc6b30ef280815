"""Verifies a whole database, in two passes and bounded memory: by seal, then by stream."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from functools import cache
from typing import Any, TypeAlias

import msgspec

from gisrelay.actors import causes, claims, projections
from gisrelay.actors.ports.archive import Dossier, Piece
from gisrelay.actors.ports.store import Transaction
from gisrelay.actors.ports.work import Job
from gisrelay.audit import seals, streams
from gisrelay.audit.flaws import Flaw, Verification
from gisrelay.audit.streams import Replayed
from gisrelay.domain.content import Filed
from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.export.state import Export
from gisrelay.domain.incoming import Incoming
from gisrelay.domain.journal import Anchor
from gisrelay.domain.message.state import Message, State
from gisrelay.domain.organisation import Organisation, Paused
from gisrelay.domain.record.events import Settled
from gisrelay.domain.record.state import Phase, Record
from gisrelay.domain.timing import Timing
from gisrelay.domain.upload.state import Upload
from gisrelay.domain.values import GisError

_Rows: TypeAlias = dict[str, list[tuple[Any, ...]]]

_CONTENT = msgspec.json.Decoder(Filed)
_ERRORS = msgspec.json.Decoder(list[GisError])
_REBUILD = "`audit rebuild` mends that"


def verify(tx: Transaction, timing: Timing, anchors: Sequence[Anchor]) -> Verification:
    """Check the seals, every stream, the vault and the derived tables."""
    found = Verification(anchor=str(max(anchors)) if anchors else None)
    seals.check(tx.archive, anchors, found)
    pauses: set[Paused] = set()
    hours = Counter[tuple[int, str]]()
    for dossier in tx.archive.dossiers():
        found.events += len(dossier.events)
        for flaw in _flaws(dossier, timing, pauses, hours):
            found.add(flaw)
    if found.ok and _pauses_in_table(tx) != pauses:
        found.add(Flaw(f"the table pauses differs from the log; {_REBUILD}"))
    for table in tx.archive.miscounted(hours) if found.ok else ():
        found.add(Flaw(f"the table {table} differs from the log; {_REBUILD}"))
    return found


def _flaws(
    dossier: Dossier, timing: Timing, pauses: set[Paused], hours: Counter[tuple[int, str]]
) -> Iterator[Flaw]:
    stream, stored = dossier.stream, dossier.events
    if not stored:
        tables = ", ".join([*(["vault"] if dossier.pieces else []), *dossier.derived])
        yield Flaw(f"it has no events, but has rows in: {tables}", None, stream)
        return
    replayed = streams.replay(stream, stored)
    if isinstance(replayed, Flaw):
        yield replayed
        return
    if isinstance(replayed.state, Organisation):
        begun = (each.event for each in replayed.events if isinstance(each.event, Paused))
        latest = {(each.scope, each.cause): each for each in begun}
        pauses |= {latest[pause] for pause in replayed.state.pauses}
    hours.update(
        (projections.hour(each.at), each.event.status)
        for each in replayed.events
        if isinstance(each.event, Settled)
    )

    pieces = {piece.ref: piece for piece in dossier.pieces}
    if vault_flaws := list(streams.vault_flaws(stored, replayed.events, pieces)):
        yield from vault_flaws
        return
    try:
        expected = _expected_rows(replayed, pieces, timing)
    except (NotFoundError, StopIteration, ValueError):
        yield streams.at(stored[0], "it names an operation or content that cannot be read")
        return
    for table in sorted(expected.keys() | dossier.derived.keys()):
        differs = expected.get(table, []) != dossier.derived.get(table, [])
        if differs and not (table == "work" and _is_watched(replayed)):
            yield Flaw(f"the table {table} differs from the log; {_REBUILD}", None, stream)


def _expected_rows(replayed: Replayed, pieces: Mapping[str, Piece], timing: Timing) -> _Rows:
    state, first = replayed.state, replayed.events[0].event
    if isinstance(state, Record):
        settled = (each.event for each in replayed.events if isinstance(each.event, Settled))
        filed_as = cache(lambda ref: _CONTENT.decode(pieces[ref].content))
        rows: _Rows = {
            "settlements": [(msgspec.json.encode(event),) for event in settled],
            "claims": [
                (claim, state.org, state.operation)
                for claim in sorted(claims.claims(state, filed_as))
            ],
            "work": _job_rows(projections.record_job(state, filed_as, timing)),
        }
        if not state.erased:
            key = pieces[state.key].content.decode()
            cause = causes.cause(state, lambda ref: _ERRORS.decode(pieces[ref].content))
            rows["records"] = [projections.standing(state, key, state.shown, cause)[1:]]
        return rows
    if isinstance(state, Message):
        return {
            "aliases": [(guid,) for guid in sorted(projections.aliases(state))],
            "endings": list(filter(None, [projections.ending(state)])),
            "work": _job_rows(projections.message_job(state, timing)),
        }
    if isinstance(state, Export):
        job = projections.export_job(state, timing)
        return {"exports": [projections.export_row(state)[1:]], "work": _job_rows(job)}
    if isinstance(state, Upload):
        return {"work": _job_rows(projections.upload_job(state, timing))}
    if isinstance(state, Incoming):
        return {"incoming": [projections.incoming_row(state)[1:]]}
    return {"organisations": [(first.scope.org,)]} if isinstance(first, Paused) else {}


def _job_rows(job: Job | None) -> list[tuple[Any, ...]]:
    if job is None:
        return []
    return [(*astuple(job.scope), job.needs, job.batch_limit, job.batch, job.deadline)]


def _is_watched(replayed: Replayed) -> bool:
    """Whether a recheck is due depends on the settings of the day, and on operators."""
    state = replayed.state
    if isinstance(state, Record):
        return state.shown.phase is Phase.DOUBTED and state.shown.reading.checks > 0
    return isinstance(state, Message) and state.state is State.TIMED_OUT and state.is_import


def _pauses_in_table(tx: Transaction) -> set[Paused] | None:
    try:
        return {pause.paused for pause in tx.pauses.all()}
    except (TypeError, ValueError):
        return None
