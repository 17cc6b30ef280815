"""Reads the comparisons that workers make: how far each has come, and its lines."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from gisrelay.application.comparing.comparisons import GAP as GAP
from gisrelay.application.comparing.comparisons import (
    KEEP_SECONDS,
    StoredLine,
    is_expired,
    stored_line,
)
from gisrelay.application.comparing.diff import DiffState
from gisrelay.application.ports.comparisons import Comparison as Comparison
from gisrelay.application.ports.comparisons import LineRow, Stage
from gisrelay.application.ports.console_queries import Group, Member
from gisrelay.application.ports.receipts import ComparedLines
from gisrelay.application.ports.worker_tables import Wait
from gisrelay.application.queries.action_previews import (
    EXAMPLES,
    NAMED,
    ActionPreview,
    SeenSelection,
    is_unchanged_since,
)
from gisrelay.application.queries.obstacles import Delivery, Obstacles, obstacles
from gisrelay.application.queries.record_lines import RecordLine, record_lines
from gisrelay.application.queries.visible_pauses import visible_pauses
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError, NotFoundError
from gisrelay.domain.organisation import Scope
from gisrelay.domain.record.events import Status
from gisrelay.domain.values import Instant, derived_guid

STATES = (
    *(DiffState.DIFFERS, DiffState.ONLY_OURS, DiffState.ONLY_GIS, DiffState.PROBABLY_SAME),
    *(GAP, DiffState.SAME),
)
"""The states that lines are listed by, trouble first."""

FORCE = "force"
"""The action that sends a compared record again."""

_REPAIRABLE = (DiffState.DIFFERS, DiffState.ONLY_OURS)
_SETTLED = (Status.ACCEPTED, Status.REJECTED, Status.CANCELLED)
_RECENT = 20


class Holdup(StrEnum):
    """Why a comparison that is under way does not go on."""

    NO_WORKER = "no worker"
    PAUSED = "paused"


@dataclass(frozen=True, slots=True)
class ComparedLine:
    """A stored line, with `ours` as that record is now. It `has_changed` since the comparison."""

    number: int
    stored: StoredLine
    ours: RecordLine | None
    has_changed: bool

    @property
    def can_be_sent_again(self) -> bool:
        """Whether our record is settled, and still as it was compared."""
        record = self.ours.record if self.ours else None
        return bool(record and not self.has_changed and record.status in _SETTLED)


@dataclass(frozen=True, slots=True)
class ComparisonPage:
    """A comparison and, once it has ended, a page of its lines in one `state`.

    If such lines `can_be_repaired`, then `repair` is the receipt of having repaired them all.
    """

    comparison: Comparison
    obstacles: Obstacles
    expires_at: Instant
    holdup: Holdup | None = None
    state: str = ""
    lines: Sequence[ComparedLine] = ()
    can_be_repaired: bool = False
    repair: str | None = None

    @property
    def may_have_repairs(self) -> bool:
        """Whether repairing all could send anything, on this page or on another."""
        has_other_pages = self.comparison.counts.get(self.state, 0) > len(self.lines)
        return has_other_pages or any(each.can_be_sent_again for each in self.lines)


def find(uow: UnitOfWork, comparison: str) -> Comparison:
    """Return a comparison that is within the caller's limit. Raises `NotFoundError`."""
    found = uow.tx.comparisons.get(comparison) if uow.tx.is_upgraded else None
    if not found or is_expired(found, uow.now) or not uow.ports.limit.allows(found.org):
        raise NotFoundError(f"there is no comparison {comparison}; each is kept for a week")
    return found


def recent(uow: UnitOfWork, org: str | None) -> list[Comparison]:
    """Return the last few comparisons of one organisation, or of all."""
    newest = uow.tx.comparisons.newest(org, _RECENT) if uow.tx.is_upgraded else ()
    return [each for each in newest if not is_expired(each, uow.now)]


def comparison_page(
    uow: UnitOfWork, comparison_id: str, state: str, after: int, limit: int
) -> ComparisonPage:
    """Return the lines in a state that follow a number. With no state, the worst is taken."""
    found = find(uow, comparison_id)
    hindering = obstacles(uow, found.org)
    expires_at = (found.ended_at or found.ordered_at) + KEEP_SECONDS
    if found.ended_at is None:
        return ComparisonPage(found, hindering, expires_at, _holdup(uow, found, hindering))
    state = state or next((each for each in STATES if found.counts.get(each)), DiffState.SAME)
    can_be_repaired = _can_be_repaired(uow, found, state)
    rows = uow.tx.comparisons.lines(found.id, state, after, limit)
    repair = uow.tx.receipts.get(_receipt_id(found, state))
    return ComparisonPage(
        found,
        hindering,
        expires_at,
        state=state,
        lines=[_line(uow, found, row) for row in rows],
        can_be_repaired=can_be_repaired,
        repair=repair.id if repair and repair.is_finished else None,
    )


def all_lines(uow: UnitOfWork, comparison: Comparison) -> Iterator[StoredLine]:
    """Yield every line and gap of a comparison."""
    for state, count in comparison.counts.items():
        yield from map(stored_line, uow.tx.comparisons.lines(comparison.id, state, 0, count))


def members(uow: UnitOfWork, lines: ComparedLines, after: int, limit: int) -> list[Member]:
    """Return a page of the records of a comparison's lines in one state."""
    found = uow.tx.comparisons.get(lines.comparison)
    rows = uow.tx.comparisons.lines(lines.comparison, lines.state, after, limit)
    return [Member(found.org, row.number, row.record or "") for row in rows if found]


def preview_repair(
    uow: UnitOfWork, lines: ComparedLines, number: int | None
) -> ActionPreview | None:
    """Preview sending the record of one line again, or those of all. None if that cannot be done.

    The receipt follows from the lines, so that nobody repairs them a second time.
    """
    found = find(uow, lines.comparison)
    after, limit = (0, NAMED) if number is None else (number - 1, 1)
    first = [each.subject for each in members(uow, lines, after, limit)]
    if not (found.mark and first and _can_be_repaired(uow, found, lines.state)):
        return None
    if number is None:
        group, size = Group(FORCE, found.operation, found.org), found.counts[lines.state]
        receipt = _receipt_id(found, lines.state)
        seen = SeenSelection(None, group, found.mark, size, receipt, first, lines)
    else:
        seen = SeenSelection(first[0], None, found.mark, 1, _receipt_id(found, first[0]), (), lines)
    return ActionPreview(seen, first[:EXAMPLES])


def _receipt_id(comparison: Comparison, what: str) -> str:
    return derived_guid(comparison.id, what)


def _can_be_repaired(uow: UnitOfWork, comparison: Comparison, state: str) -> bool:
    recipe = uow.ports.recipes.get(comparison.operation)
    return state in _REPAIRABLE and recipe is not None and recipe.is_editable


def _line(uow: UnitOfWork, comparison: Comparison, row: LineRow) -> ComparedLine:
    held, has_changed = uow.tx.records.get(row.record) if row.record else None, False
    if held and comparison.mark and row.state in _REPAIRABLE:
        with suppress(DamagedStreamError):  # one damaged record must not hide the others
            has_changed = not is_unchanged_since(uow, uow.record(held.record), comparison.mark)
    ours = record_lines(uow, [held.record])[0] if held else None
    return ComparedLine(row.number, stored_line(row), ours, has_changed)


def _holdup(uow: UnitOfWork, comparison: Comparison, hindering: Obstacles) -> Holdup | None:
    if hindering.delivery is Delivery.STOPPED:
        return Holdup.NO_WORKER
    recipe = uow.ports.recipes.get(comparison.operation)
    scope = Scope(comparison.org, comparison.house, recipe.export if recipe else "")
    first = uow.tx.comparisons.next_part(comparison.id, ready=False)
    if comparison.stage is Stage.READING and first and first.awaited:
        with suppress(DamagedStreamError):
            scope = uow.export(first.awaited).scope
    is_paused = any(each.paused.scope.covers(scope) for each in visible_pauses(uow))
    return Holdup.PAUSED if is_paused or Wait.RETRY_AFTER in hindering.waits else None
