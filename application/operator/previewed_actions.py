"""Applies an action to exactly the records that an operator saw when asked to confirm it."""

from gisrelay.application import attention
from gisrelay.application.intake import outbox_consumer
from gisrelay.application.operator import operator_commands, unparking
from gisrelay.application.operator.selections import (
    RECORDS_PER_COMMIT,
    Acted,
    Action,
    Actions,
    CommandContext,
    accepting,
    answering,
    noting_result,
)
from gisrelay.application.ports.console_queries import Group, Mark
from gisrelay.application.queries.action_previews import SeenSelection
from gisrelay.application.queries.attention_groups import members
from gisrelay.application.queries.history import states
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import UnitOfWork, write_unit
from gisrelay.domain.errors import DamagedStreamError, NotFoundError, suggest
from gisrelay.domain.message.state import Message
from gisrelay.domain.record.events import Answer
from gisrelay.domain.record.state import Record

# One command has several names, because the console words it by what it does to that record.
ACTIONS: dict[str, Action] = {
    "check": operator_commands.retry,
    "again": operator_commands.retry,
    "wake": operator_commands.retry,
    "unpark": operator_commands.retry,
    "reread": operator_commands.retry,
    "repair": operator_commands.repair,
    "resend": operator_commands.resend,
    "cancel": operator_commands.cancel,
    "dismiss": operator_commands.cancel,
    **{answer.value: answering(answer) for answer in Answer},
    "accept": accepting(None),
    "reject": operator_commands.resolve_rejected,
}


def apply(context: CommandContext, name: str, seen: SeenSelection, gis_id: str | None) -> Actions:
    """Apply the named action, leaving alone whatever has changed or joined the group since."""
    action, mark, result = _action(name, gis_id), Mark(*seen.mark), Actions()
    outbox_consumer.take_all_in(context.ports)
    after = None
    while True:
        with write_unit(context.ports) as uow:
            if seen.group:
                page = members(uow, Group(*seen.group), after, RECORDS_PER_COMMIT, mark)
                subjects = [each.subject for each in page]
            else:
                page, subjects = [], [seen.record] if seen.record else []
            uow.prefetch(subjects)
            for subject in subjects:
                _apply_to_subject(uow, action, context.note, subject, mark, result)
        context.wake_worker()
        if not page:
            return result
        after = page[-1]


def _action(name: str, gis_id: str | None) -> Action:
    if name not in ACTIONS:
        raise NotFoundError(f"unknown action {name!r}: {suggest(name, ACTIONS)}")
    if name == "accept":
        return accepting(gis_id)
    return answering(Answer.SAME, gis_id) if name == Answer.SAME else ACTIONS[name]


def _apply_to_subject(
    uow: UnitOfWork, action: Action, note: Note, subject: str, mark: Mark, result: Actions
) -> None:
    """Apply an action to the unchanged records behind one member of a group."""
    try:
        records = _records_behind(uow, subject)
    except DamagedStreamError as error:
        result.skipped.append(Acted("", subject, str(error)))
        return
    unchanged = [each for each in records if _is_unchanged_since(uow, each, mark)]
    if uow.tx.parking.is_parked(subject):
        # One note sets a parked message going, for all of its records.
        unchanged = unchanged[:1]
        if not records:
            unparked = unparking.unpark(uow, subject, None, note)
            result.done.extend(Acted(org, subject) for org in unparked)
    for record in unchanged:
        if not record.erased:
            named = Acted(record.org, uow.vault.text(record.key))
            with noting_result(result, named), uow.tx.savepoint():
                action(uow, record, note)


def _records_behind(uow: UnitOfWork, subject: str) -> list[Record]:
    """Return the record that a job is about, or the records that wait for its message."""
    state = uow.restore(subject)
    if isinstance(state, Message):
        carried = ((uow.record(each.record), each.item) for each in state.created.entries)
        return [record for record, item in carried if record.awaits(item, subject)]
    return [state] if isinstance(state, Record) else []


def _is_unchanged_since(uow: UnitOfWork, record: Record, mark: Mark) -> bool:
    """Whether a record's items, status and cause have been the same ever since the mark."""
    if uow.tx.log.positions(record.id)[-1] <= mark.position:
        return True
    if record.erased:
        return False
    past = list(states(uow, record.id))
    seen = sum(position <= mark.position for position, _, _ in past)
    appearances = {
        (
            len(each.items),
            len(each.unsettled),
            each.shown.number,
            each.shown.status,
            attention.cause(each, uow.vault),
        )
        for _, _, each in past[seen - 1 :]
    }
    return seen > 0 and len(appearances) == 1
