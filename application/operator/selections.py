"""Applies an operator's command to the records that a key or a filter selects.

Given a key, a command that does not fit raises `ActionError`. Given a filter alone, the records
that it does not fit are skipped.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeAlias

from gisrelay.application.intake import input_files, outbox_consumer
from gisrelay.application.operator import erasure, operator_commands, unparking
from gisrelay.application.operator.name_erasure import erase_name
from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import RecordRow
from gisrelay.application.queries.filters import Where, one_record, selection
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, write_unit
from gisrelay.domain.catalogue import ActionPhrase
from gisrelay.domain.errors import ActionError, DamagedStreamError, NotFoundError
from gisrelay.domain.record.actions import check_erasable
from gisrelay.domain.record.events import Answer, Basis, Status
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import GUID

RECORDS_PER_COMMIT = 500

Action: TypeAlias = Callable[[UnitOfWork, Record, Note], None]


class CommandContext(NamedTuple):
    """What every command needs: the ports, who acts and why, and a way to wake the worker."""

    ports: Ports
    note: Note
    wake_worker: Callable[[], None]


@dataclass(frozen=True, slots=True)
class Acted:
    """One record that an operator's action was tried on. `refusal` says why it did not fit."""

    org: str
    key: str
    refusal: str | None = None


@dataclass(frozen=True, slots=True)
class Actions:
    """The result of an operator's action: the records it changed, and those it did not fit."""

    done: list[Acted] = field(default_factory=list)
    skipped: list[Acted] = field(default_factory=list)


def apply(context: CommandContext, action: Action, key: str | None, where: Where) -> Actions:
    """Apply an action to each selected record, a commit's worth at a time."""
    outbox_consumer.take_all_in(context.ports)
    rows, result = _select(context.ports, key, where), Actions()
    for start in range(0, len(rows), RECORDS_PER_COMMIT):
        with write_unit(context.ports) as uow:
            for row in rows[start : start + RECORDS_PER_COMMIT]:
                with noting_result(result, row), uow.tx.savepoint():
                    if (record := uow.record(row.record)).erased:
                        raise ActionError(ActionPhrase.ERASED())
                    action(uow, record, context.note)
        context.wake_worker()
    return _raise_if_refused(key, result)


def retry(context: CommandContext, key: str | None, where: Where) -> Actions:
    """Unpark the job that the key names, or else retry the selected records."""
    is_named = key is not None
    action = operator_commands.retry if is_named else partial(_retry_unnamed, where.get("status"))
    return _on_parked(context, unparking.unpark, key, where) or apply(context, action, key, where)


def cancel(context: CommandContext, key: str | None, where: Where) -> Actions:
    """Drop the refused row of the outbox that the key names, or cancel the selected records."""
    is_named = key is not None or where.get("status") == Status.REJECTED
    action = operator_commands.cancel if is_named else _cancel_pending
    return _on_parked(context, unparking.drop, key, where) or apply(context, action, key, where)


def erase(context: CommandContext, key: str | None, where: Where) -> Actions:
    """Erase the selected records, or else the other rows or the name that the key is of."""
    ports = context.ports
    # This comes first, so that repeating an erasure finishes one whose scrubbing was held up.
    erasure.scrub_if_owed(ports)
    outbox_consumer.take_all_in(ports)
    names_no_record = key is not None and not _matching(ports, key, where)
    if names_no_record and (
        erased := _erase_refused(ports, str(key), where)
        or _erase_incoming(context, str(key), where)
        or _erase_name(ports, str(key), where)
    ):
        return erased
    rows, result, erasable = _select(ports, key, where), Actions(), []
    with write_unit(ports) as uow:
        for row in rows:
            with noting_result(result, row):
                record = uow.record(row.record)
                check_erasable(record)
                erasable.append(record)
        if erasable:
            gone = {record.id for record in erasable}
            outbox_consumer.erase(
                uow, {(row.org, row.operation, row.key) for row in rows if row.record in gone}
            )
            erasure.erase(uow, erasable, context.note)
    erasure.scrub_if_owed(ports)
    return _raise_if_refused(key, result)


def accepting(gis_id: str | None) -> Action:
    """Return the action that declares a record accepted under that id."""
    return partial(operator_commands.resolve_accepted, gis_id=_normalised(gis_id))


def answering(said: Answer, gis_id: str | None = None) -> Action:
    """Return the action that gives that answer to a record's question."""
    return partial(operator_commands.answer, said=said, gis_id=_normalised(gis_id))


@contextmanager
def noting_result(result: Actions, record: RecordRow | Acted) -> Iterator[None]:
    """List the record as done, or as skipped if the block refuses it."""
    try:
        yield
    except (ActionError, DamagedStreamError) as error:
        result.skipped.append(Acted(record.org, record.key, str(error)))
    else:
        result.done.append(Acted(record.org, record.key))


def _erase_refused(ports: Ports, key: str, where: Where) -> Actions | None:
    """Erase the refused row of the outbox that has this key, if there is one."""
    with write_unit(ports) as uow:
        wanted = selection(uow, key, where)
        names = {
            (row.org, row.operation, row.key)
            for row in uow.tx.outbox.refused()
            if row.key == wanted.key and wanted.org in (None, row.org)
            if wanted.operation in (None, row.operation)
        }
        if not names or wanted.house or wanted.status:
            return None
        if len(names) > 1:
            raise ActionError(f"{key}: several have this key; name the org and the operation")
        outbox_consumer.erase(uow, names)
        input_files.purge(uow, {org for org, _, _ in names}, ())
    erasure.scrub_if_owed(ports)
    return Actions([Acted(org, key) for org, _, _ in names])


def _erase_name(ports: Ports, key: str, where: Where) -> Actions | None:
    """Erase the name of the organisation whose orgPPAGUID the key is, if GIS has given it."""
    if any(where.values()) or not GUID.fullmatch(org := key.strip().lower()):
        return None
    with write_unit(ports) as uow:
        is_erased = ports.limit.allows(org) and erase_name(uow, org)
    erasure.scrub_if_owed(ports)
    return Actions([Acted(org, org)]) if is_erased else None


def _erase_incoming(context: CommandContext, gis_id: str, where: Where) -> Actions | None:
    """Erase the rows of incoming work that have this id in GIS, if there are any."""
    with write_unit(context.ports) as uow:
        wanted = selection(uow, gis_id, where)
        if wanted.operation or wanted.house or wanted.status:  # these filter only records
            return None
        org = erasure.erase_incoming(uow, gis_id.strip().lower(), wanted.org, context.note)
    erasure.scrub_if_owed(context.ports)
    return Actions([Acted(org, gis_id)]) if org else None


def _on_parked(
    context: CommandContext,
    action: Callable[[UnitOfWork, str, str | None, Note], list[str]],
    key: str | None,
    where: Where,
) -> Actions | None:
    """Apply an action to the parked work whose subject is the key, if there is any."""
    with write_unit(context.ports) as uow:
        orgs = action(uow, str(key), selection(uow, None, where).org, context.note)
    context.wake_worker()
    return Actions([Acted(org, str(key)) for org in orgs]) if orgs else None


def _matching(ports: Ports, key: str | None, where: Where) -> list[RecordRow]:
    with read_unit(ports) as uow:
        return list(uow.tx.records.select(selection(uow, key, where)))


def _select(ports: Ports, key: str | None, where: Where) -> list[RecordRow]:
    """Return the matching records. A key must match exactly one."""
    rows = _matching(ports, key, where)
    if key is not None and one_record(key, rows) is None:
        raise NotFoundError(f"there is no record with the key {key!r} that fits the filter")
    return rows


def _normalised(gis_id: str | None) -> str | None:
    """Trim an id that a person typed. Only a GUID is lowered, since a bill's id has case."""
    trimmed = None if gis_id is None else str(gis_id).strip()
    return trimmed.lower() if trimmed and GUID.fullmatch(trimmed) else trimmed


def _cancel_pending(uow: UnitOfWork, record: Record, note: Note) -> None:
    """Cancel a record that a filter selected, which must not dismiss a rejection in passing."""
    if record.shown.status is Status.REJECTED:
        raise ActionError("it is rejected; to dismiss it, name its key or that status")
    operator_commands.cancel(uow, record, note)


def _retry_unnamed(status: str | None, uow: UnitOfWork, record: Record, note: Note) -> None:
    """Retry a record that a filter selected, which must not undo an operator's decision."""
    settled = record.shown.settled
    if settled and settled.status is Status.CANCELLED and status != Status.CANCELLED:
        raise ActionError("it was cancelled; name its key, or that status")
    if settled and (settled.status, settled.basis) == (Status.REJECTED, Basis.OPERATOR):
        raise ActionError("GIS may yet store its first message, so a retry needs its key")
    operator_commands.retry(uow, record, note)


def _raise_if_refused(key: str | None, result: Actions) -> Actions:
    if key is not None and result.skipped:
        raise ActionError(f"{key}: {result.skipped[0].refusal}")
    return result
