"""Applies an action, once, to exactly the records that an operator saw and confirmed."""

from collections.abc import Sequence

from gisrelay.application.intake import outbox_consumer
from gisrelay.application.operator import operator_commands, unparking
from gisrelay.application.operator.selections import (
    RECORDS_PER_COMMIT,
    Action,
    CommandContext,
    accepting,
    answering,
)
from gisrelay.application.ports.console_queries import Group, Mark, Member
from gisrelay.application.ports.receipts import ComparedLines, Receipt, Skipped
from gisrelay.application.queries import comparisons
from gisrelay.application.queries.action_previews import (
    SeenSelection,
    is_unchanged_since,
    is_within_limit,
)
from gisrelay.application.queries.attention_groups import members
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import UnitOfWork, write_unit
from gisrelay.domain.catalogue import ActionPhrase, Text
from gisrelay.domain.errors import ActionError, DamagedStreamError, NotFoundError, suggest
from gisrelay.domain.message.state import Message
from gisrelay.domain.record.events import Answer
from gisrelay.domain.record.state import Record
from gisrelay.domain.timing import DAY_SECONDS

_REFUSALS_KEPT = 20
KEEP_RECEIPTS_SECONDS = 30 * DAY_SECONDS  # far longer than a form can be posted

# One command has several names, because the console words it by what it does to that record.
ACTIONS: dict[str, Action] = {
    "check": operator_commands.retry,
    "again": operator_commands.retry,
    "wake": operator_commands.retry,
    "unpark": operator_commands.retry,
    "reread": operator_commands.retry,
    "repair": operator_commands.repair,
    comparisons.FORCE: operator_commands.force,
    "resend": operator_commands.resend,
    "cancel": operator_commands.cancel,
    "dismiss": operator_commands.cancel,
    **{answer.value: answering(answer) for answer in Answer},
    "accept": accepting(None),
    "reject": operator_commands.resolve_rejected,
}


def apply(context: CommandContext, name: str, seen: SeenSelection, gis_id: str | None) -> Receipt:
    """Apply the named action, leaving alone whatever has changed or joined the group since.

    Each commit starts from the stored receipt and moves it on. So a repeat, from any process and
    at any time, does only what is left, and returns the same receipt.
    """
    action, mark = _action(name, gis_id), Mark(*seen.mark)
    group, lines = seen.group and Group(*seen.group), seen.lines and ComparedLines(*seen.lines)
    blank = Receipt(
        seen.id, name, seen.record, group, seen.size, untouched=tuple(seen.first), lines=lines
    )
    outbox_consumer.take_all_in(context.ports)
    while True:
        with write_unit(context.ports) as uow:
            receipt = uow.tx.receipts.get(seen.id) or blank
            if not is_within_limit(uow, receipt):
                raise NotFoundError("there are no such records")
            if receipt.is_finished:
                uow.tx.receipts.remove_before(uow.now - KEEP_RECEIPTS_SECONDS)
                return receipt
            receipt = _apply_to_next(uow, action, context.note, mark, receipt)
            uow.tx.receipts.put(receipt, uow.now)
        context.wake_worker()


def _action(name: str, gis_id: str | None) -> Action:
    if name not in ACTIONS:
        raise NotFoundError(f"unknown action {name!r}: {suggest(name, ACTIONS)}")
    if name == "accept":
        return accepting(gis_id)
    return answering(Answer.SAME, gis_id) if name == Answer.SAME else ACTIONS[name]


def _apply_to_next(
    uow: UnitOfWork, action: Action, note: Note, mark: Mark, receipt: Receipt
) -> Receipt:
    """Apply an action to the one record, or to the group's next page. Return the new receipt."""
    if receipt.group is None:
        done = _apply_to_subject(uow, action, note, str(receipt.record), mark)
        return receipt._replace(done=done, is_finished=True)

    page: Sequence[Member]
    if receipt.lines:
        reached = receipt.after.position if receipt.after else 0
        page = comparisons.members(uow, receipt.lines, reached, RECORDS_PER_COMMIT)
    else:
        page = members(uow, receipt.group, receipt.after, RECORDS_PER_COMMIT, mark)
    uow.prefetch([each.subject for each in page])
    done, refusals, left_alone = 0, [], set()
    for each in page:
        try:
            with uow.tx.savepoint():
                count = _apply_to_subject(uow, action, note, each.subject, mark)
            done += count
            if not count:
                left_alone.add(each.subject)
        except ActionError as error:
            refusals.append(Skipped(each.subject, _root_cause(error.text).code))
        except DamagedStreamError:
            refusals.append(Skipped(each.subject, ActionPhrase.DAMAGED_LOG.code))
    touched = {each.subject for each in page} - left_alone
    return receipt._replace(
        untouched=tuple(each for each in receipt.untouched if each not in touched),
        done=receipt.done + done,
        refused=receipt.refused + len(refusals),
        refusals=(*receipt.refusals, *refusals)[:_REFUSALS_KEPT],
        after=page[-1] if page else None,
        is_finished=not page,
    )


def _apply_to_subject(uow: UnitOfWork, action: Action, note: Note, subject: str, mark: Mark) -> int:
    """Apply an action to a record or a job unless it has changed. Return how many it did."""
    records = _records_behind(uow, subject)
    if not records and uow.tx.parking.is_parked(subject):
        return len(unparking.unpark(uow, subject, None, note))
    # One note sets a parked message going, for all of its records.
    for record in records:
        if not record.erased and is_unchanged_since(uow, record, mark):
            action(uow, record, note)
            return 1
    return 0


def _root_cause(text: Text) -> Text:
    """Return the phrase that says what is wrong, without those that only say where."""
    cause = text.values.get("cause")
    return _root_cause(cause) if isinstance(cause, Text) else text


def _records_behind(uow: UnitOfWork, subject: str) -> list[Record]:
    """Return the record that a job is about, or the records that wait for its message."""
    state = uow.restore(subject)
    if isinstance(state, Message):
        carried = ((uow.record(each.record), each.item) for each in state.created.entries)
        return [record for record, item in carried if record.awaits(item, subject)]
    return [state] if isinstance(state, Record) else []
