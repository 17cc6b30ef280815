"""What an operator's action would apply to, shown before the operator confirms it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gisrelay.application import attention
from gisrelay.application.ports.console_queries import Mark
from gisrelay.application.ports.receipts import Receipt as Receipt
from gisrelay.application.queries.advice import DOWNLOAD, actions_for, advice
from gisrelay.application.queries.attention_groups import Group, members, size_of
from gisrelay.application.queries.history import states
from gisrelay.application.queries.lookup import load
from gisrelay.application.queries.record_lines import held_item
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.record.state import Record

EXAMPLES = 5
NAMED = 100


class SeenSelection(NamedTuple):
    """One record or one group, as an operator saw it on the console's confirmation page.

    `record` is a record's stream, or else `group` is a cause, an operation and an organisation.
    `mark` is the moment in the database at which the page was read, and `size` is how many records
    it counted. `id` tells this showing of the page from any other. `first` names a group's first
    members, so that the receipt can say which of them were left alone. If they were shown as a
    comparison's lines, `lines` has its id and their state.
    """

    record: str | None
    group: tuple[str, str, str | None] | None
    mark: tuple[int, int]
    size: int
    id: str
    first: Sequence[str] = ()
    lines: tuple[str, str] | None = None


@dataclass(frozen=True, slots=True)
class ActionPreview:
    """The records that an action would apply to, and what its form must say or ask."""

    seen: SeenSelection
    examples: Sequence[str]  # the first few records or jobs
    newer_item: int | None = None  # the latest one that waits behind the record's current item
    cancelled_item: int | None = None  # the latest one, if GIS holds an earlier one
    lookalikes: Sequence[str] = ()
    needs_id: bool = False  # declaring the record accepted takes GIS's id for it


def is_within_limit(uow: UnitOfWork, action: Receipt) -> bool:
    """Return whether an action's record, or all of its group, is within the caller's limit."""
    limit = uow.ports.limit
    if action.group or not limit.is_set:
        return limit.allows(action.group.org if action.group else None)
    try:
        load(uow, str(action.record), Record)
    except NotFoundError:
        return False
    return True


def preview_on_record(uow: UnitOfWork, action: str, stream: str) -> ActionPreview | None:
    """Preview an action on one record. Returns None if the action does not fit it."""
    record = load(uow, stream, Record)
    if action not in actions_for(uow, record):
        return None
    item, newer = record.shown, record.unsettled[1:]
    return ActionPreview(
        SeenSelection(record.id, None, uow.tx.console_queries.mark(), 1, uow.ports.ids.guid()),
        [record.id],
        newer_item=newer[-1].number if newer else None,
        cancelled_item=item.number if held_item(record) else None,
        lookalikes=item.question.rows if item.question else (),
        needs_id=item.target is None
        and uow.ports.recipes.recipe_or_default(item.submitted).needs_id,
    )


def preview_on_group(uow: UnitOfWork, action: str, group: Group) -> ActionPreview | None:
    """Preview an action on a group. Returns None if it does not fit, or the group is empty."""
    allowed = fitting.actions if (fitting := advice(group.cause)) else ()
    if action == DOWNLOAD or action not in allowed or not (size := size_of(uow, group)):
        return None
    first = [each.subject for each in members(uow, group, None, NAMED)]
    mark = uow.tx.console_queries.mark()
    seen = SeenSelection(None, group, mark, size, uow.ports.ids.guid(), first)
    return ActionPreview(seen, first[:EXAMPLES])


def is_unchanged_since(uow: UnitOfWork, record: Record, mark: Mark) -> bool:
    """Return whether a record's items, status and cause have been the same ever since the mark."""
    if uow.tx.log.positions(record.id)[-1] <= mark.position:
        return True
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
