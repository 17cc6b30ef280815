"""An operator's actions, on one record or on a selection."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias, Unpack

from gisrelay.api.submitting import RECORDS_PER_COMMIT
from gisrelay.application.intake import outbox_consumer
from gisrelay.application.operator import erasure, operator_commands, stands, unparking
from gisrelay.application.ports import Ports
from gisrelay.application.ports.console_queries import Group, Mark
from gisrelay.application.ports.read_models import RecordRow
from gisrelay.application.queries import attention_groups
from gisrelay.application.queries.filters import Where, known_operation, one_record, selection
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, write_unit
from gisrelay.domain.errors import ActionError, DamagedStreamError, NotFoundError
from gisrelay.domain.organisation import ANY, Scope
from gisrelay.domain.record.actions import check_erasable
from gisrelay.domain.record.events import Answer, Basis, Status
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import GUID, guid

Action: TypeAlias = Callable[[UnitOfWork, Record, Note], None]


@dataclass(frozen=True, slots=True)
class Acted:
    """One record that an action was tried on. `refusal` says why it did not fit."""

    org: str
    key: str
    refusal: str | None = None


@dataclass(frozen=True, slots=True)
class Actions:
    """The records that an action changed, and those that it did not fit."""

    done: list[Acted] = field(default_factory=list)
    skipped: list[Acted] = field(default_factory=list)


class Operator:
    """Acts in a person's name, and the log says so.

    Given a key, an action that does not fit raises `ActionError`. Given a filter alone, it skips
    the records that it does not fit.
    """

    def __init__(self, ports: Ports, note: Note, changed: Callable[[], None]) -> None:
        self._ports = ports
        self._note = note
        self._changed = changed

    def retry(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Submit what was rejected or cancelled again; recheck what is unknown; unpark.

        The key may also be the `subject` of whatever is parked. A filter leaves alone what an
        operator resolved as rejected, and what was cancelled unless that is its `status`.
        """
        action = (
            operator_commands.retry
            if key is not None
            else partial(_retry_unnamed, where.get("status"))
        )
        return self._on_parked(unparking.unpark, key, where) or self._act(action, key, where)

    def cancel(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Cancel what is pending and not yet in a message, or a refused row of the outbox.

        It also dismisses a rejected record that is obsolete, given its key or that `status`.
        """
        is_named = key is not None or where.get("status") == Status.REJECTED
        dropped = self._on_parked(unparking.drop, key, where)
        return dropped or self._act(
            operator_commands.cancel if is_named else _cancel_pending, key, where
        )

    def resolve_same(
        self, key: str | None = None, gis_id: str | None = None, **where: Unpack[Where]
    ) -> Actions:
        """Say that a record's lookalike in GIS is the same thing, so the record takes that row.

        `gis_id` picks one of several lookalikes.
        """
        return self._act(answering(Answer.SAME, gis_id), key, where)

    def resolve_new(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Say that GIS does not hold a record yet, whatever looks like it, so it is created."""
        return self._act(answering(Answer.NEW), key, where)

    def resolve_overwrite(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Send a record although GIS will lose the fields that its export withheld."""
        return self._act(answering(Answer.OVERWRITE), key, where)

    def resend(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Send what is unknown in a new message. If the old one lands too, GIS holds both."""
        return self._act(operator_commands.resend, key, where)

    def resolve_accepted(
        self, key: str, gis_id: str | None = None, **where: Unpack[Where]
    ) -> Actions:
        """Declare that GIS holds an unknown record. An update knows its `gis_id` already."""
        return self._act(accepting(gis_id), key, where)

    def resolve_rejected(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Declare that GIS does not hold what is unknown, and never will."""
        return self._act(operator_commands.resolve_rejected, key, where)

    def erase(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Erase settled records for good, with every raw message that carried or listed them.

        It rewrites the database file, and holds up other writers meanwhile. GIS is not told.
        The key may also be that of a refused row of the outbox, or the `gis_id` of incoming rows.
        """
        # First, so that repeating an erasure finishes one whose scrubbing was held up.
        erasure.finish(self._ports)
        outbox_consumer.take_all_in(self._ports)
        is_no_key = key is not None and not self._matching(key, where)
        if is_no_key and (
            erased := self._erase_refused(str(key), where) or self._erase_incoming(str(key), where)
        ):
            return erased
        chosen, actions, erasable = self._choose(key, where), Actions(), []
        with write_unit(self._ports) as uow:
            for each in chosen:
                with _noting(actions, each):
                    record = uow.record(each.record)
                    check_erasable(record)
                    erasable.append(record)
            if erasable:
                gone = {record.id for record in erasable}
                outbox_consumer.erase(
                    uow, {(c.org, c.operation, c.key) for c in chosen if c.record in gone}
                )
                erasure.erase(uow, erasable, self._note)
        erasure.finish(self._ports)
        return _unless_refused(key, actions)

    def pause(
        self, *, org: str | None = None, house: str | None = None, operation: str | None = None
    ) -> bool:
        """Hold that work, or all work, until `resume`. False if it was so already."""
        with write_unit(self._ports) as uow:
            return operator_commands.pause(uow, _scope(uow, org, house, operation), self._note)

    def resume(
        self, *, org: str | None = None, house: str | None = None, operation: str | None = None
    ) -> int:
        """End the pauses within that work, or all pauses. Returns how many ended."""
        with write_unit(self._ports) as uow:
            ended = operator_commands.resume(uow, _scope(uow, org, house, operation), self._note)
        self._changed()
        return ended

    def rebind(self) -> bool:
        """Declare that the stand of the settings is the database's own. False if it was known."""
        with write_unit(self._ports) as uow:
            return stands.rebind(uow, self._note)

    def as_seen(self, action: Action, chosen: Group | str, mark: Mark) -> Actions:
        """Act on a group, or on a record by its stream, as it was seen at the mark.

        What has joined the group since is left alone, and so is what has changed.
        """
        outbox_consumer.take_all_in(self._ports)
        actions, after = Actions(), None
        while True:
            with write_unit(self._ports) as uow:
                if isinstance(chosen, Group):
                    page = attention_groups.members(uow, chosen, after, RECORDS_PER_COMMIT, mark)
                    subjects = [each.subject for each in page]
                else:
                    page, subjects = [], [chosen]
                uow.prefetch(subjects)
                for subject in subjects:
                    self._on_seen(uow, action, subject, mark, actions)
            self._changed()
            if not page:
                return actions
            after = page[-1]

    def _on_seen(
        self, uow: UnitOfWork, action: Action, subject: str, mark: Mark, actions: Actions
    ) -> None:
        try:
            records = attention_groups.records_behind(uow, subject)
        except DamagedStreamError as error:
            actions.skipped.append(Acted("", subject, str(error)))
            return
        seen = [each for each in records if attention_groups.is_as_it_was(uow, each, mark)]
        if uow.tx.work.is_parked(subject):
            # One note sets a parked message going, for all of its records.
            seen = seen[:1]
            if not records:
                unparked = unparking.unpark(uow, subject, None, self._note)
                actions.done.extend(Acted(org, subject) for org in unparked)
        for record in seen:
            if not record.erased:
                named = Acted(record.org, uow.vault.text(record.key))
                with _noting(actions, named), uow.tx.savepoint():
                    action(uow, record, self._note)

    def _erase_refused(self, key: str, where: Where) -> Actions | None:
        """A key that has no record may have a refused row in the outbox."""
        with write_unit(self._ports) as uow:
            wanted = selection(uow, key, where)
            places = {
                (row.org, row.operation, row.key)
                for row in uow.tx.outbox.refused()
                if row.key == wanted.key and wanted.org in (None, row.org)
                if wanted.operation in (None, row.operation)
            }
            if not places or wanted.house or wanted.status:
                return None
            if len(places) > 1:
                raise ActionError(f"{key}: several have this key; name the org and the operation")
            outbox_consumer.erase(uow, places)
        erasure.finish(self._ports)
        return Actions([Acted(org, key) for org, _, _ in places])

    def _erase_incoming(self, gis_id: str, where: Where) -> Actions | None:
        with write_unit(self._ports) as uow:
            wanted = selection(uow, gis_id, where)
            if wanted.operation or wanted.house or wanted.status:  # these are of records alone
                return None
            org = erasure.erase_incoming(uow, gis_id.strip().lower(), wanted.org, self._note)
        erasure.finish(self._ports)
        return Actions([Acted(org, gis_id)]) if org else None

    def _on_parked(
        self,
        action: Callable[[UnitOfWork, str, str | None, Note], list[str]],
        key: str | None,
        where: Where,
    ) -> Actions | None:
        with write_unit(self._ports) as uow:
            orgs = action(uow, str(key), selection(uow, None, where).org, self._note)
        self._changed()
        return Actions([Acted(org, str(key)) for org in orgs]) if orgs else None

    def _act(self, action: Action, key: str | None, where: Where) -> Actions:
        outbox_consumer.take_all_in(self._ports)
        chosen, actions = self._choose(key, where), Actions()
        for start in range(0, len(chosen), RECORDS_PER_COMMIT):
            with write_unit(self._ports) as uow:
                for each in chosen[start : start + RECORDS_PER_COMMIT]:
                    with _noting(actions, each), uow.tx.savepoint():
                        if (record := uow.record(each.record)).erased:
                            raise ActionError("it has been erased")
                        action(uow, record, self._note)
            self._changed()
        return _unless_refused(key, actions)

    def _matching(self, key: str | None, where: Where) -> list[RecordRow]:
        with read_unit(self._ports) as uow:
            return list(uow.tx.records.select(selection(uow, key, where)))

    def _choose(self, key: str | None, where: Where) -> list[RecordRow]:
        chosen = self._matching(key, where)
        if key is not None and one_record(key, chosen) is None:
            raise NotFoundError(f"there is no record with the key {key!r} that fits the filter")
        return chosen


def accepting(gis_id: str | None) -> Action:
    """The action that declares a record accepted under that id."""
    return partial(operator_commands.resolve_accepted, gis_id=_as_typed(gis_id))


def answering(said: Answer, gis_id: str | None = None) -> Action:
    """Return the action that gives that answer to a record's question."""
    return partial(operator_commands.answer, said=said, gis_id=_as_typed(gis_id))


def _as_typed(gis_id: str | None) -> str | None:
    checked = None if gis_id is None else str(gis_id).strip()
    return checked.lower() if checked and GUID.fullmatch(checked) else checked


def _cancel_pending(uow: UnitOfWork, record: Record, note: Note) -> None:
    """A filter does not dismiss a rejection in passing."""
    if record.shown.status is Status.REJECTED:
        raise ActionError("it is rejected; to dismiss it, name its key or that status")
    operator_commands.cancel(uow, record, note)


def _retry_unnamed(status: str | None, uow: UnitOfWork, record: Record, note: Note) -> None:
    """A filter does not undo an operator's decision in passing."""
    settled = record.shown.settled
    if settled and settled.status is Status.CANCELLED and status != Status.CANCELLED:
        raise ActionError("it was cancelled; name its key, or that status")
    if settled and (settled.status, settled.basis) == (Status.REJECTED, Basis.OPERATOR):
        raise ActionError("GIS may yet store its first message, so a retry needs its key")
    operator_commands.retry(uow, record, note)


@contextmanager
def _noting(actions: Actions, record: RecordRow | Acted) -> Iterator[None]:
    try:
        yield
    except (ActionError, DamagedStreamError) as error:
        actions.skipped.append(Acted(record.org, record.key, str(error)))
    else:
        actions.done.append(Acted(record.org, record.key))


def _unless_refused(key: str | None, actions: Actions) -> Actions:
    if key is not None and actions.skipped:
        raise ActionError(f"{key}: {actions.skipped[0].refusal}")
    return actions


def _scope(uow: UnitOfWork, org: str | None, house: str | None, operation: str | None) -> Scope:
    return Scope(
        ANY if org is None else guid(org, "org"),
        ANY if house is None else guid(house, "house"),
        ANY if operation is None else known_operation(uow, operation),
    )
