"""What needs an operator's attention, in groups that share a cause and an operation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gisrelay.application.ports import Ports
from gisrelay.application.ports.console_queries import Group as Group
from gisrelay.application.ports.console_queries import Mark, Member
from gisrelay.application.ports.work import JobSuspension
from gisrelay.application.queries.advice import Advice, advice
from gisrelay.application.queries.obstacles import Delivery, Obstacles, obstacles
from gisrelay.application.queries.reasons import Reasons
from gisrelay.application.queries.record_lines import RecordLine, record_lines
from gisrelay.application.queries.reports import Outcome, outcome
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain.record.events import Status

_MEMBERS_PER_READ = 500
_EXAMPLES = 3
_FAILURES_SHOWN = 10


@dataclass(frozen=True, slots=True)
class GroupSummary:
    """A group with its size, the actions that fit it, and its first few records."""

    group: Group
    size: int
    advice: Advice
    examples: Sequence[RecordLine]


@dataclass(frozen=True, slots=True)
class AttentionReport:
    """Every group that has members, the first few failures on the host's side, and obstacles."""

    groups: Sequence[GroupSummary]
    failed_outcomes: Sequence[tuple[str, RecordLine]]  # with the handler that keeps failing
    refused_outbox_rows: Sequence[
        tuple[str, str, str]
    ]  # the outbox's rows: organisation, key, cause
    obstacles: Obstacles

    @property
    def is_all_clear(self) -> bool:
        """Whether nothing at all needs attention."""
        is_running = self.obstacles.delivery is Delivery.RUNNING
        troubles = (self.groups, self.failed_outcomes, self.refused_outbox_rows)
        return is_running and not (any(troubles) or self.obstacles.troubled_elsewhere)


def attention_report(uow: UnitOfWork, org: str | None) -> AttentionReport:
    """Return what needs attention in one organisation, or in all."""
    counters = uow.tx.console_queries
    groups = [
        GroupSummary(group, size, fitting, first_lines(uow, group, _EXAMPLES))
        for group, size in counters.sizes(org)
        if (fitting := advice(group.cause))
    ]
    failed = [
        (each.handler, record_lines(uow, [each.record])[0])
        for each in counters.failed_outcomes(_FAILURES_SHOWN, org)
    ]
    refused = counters.refused_outbox_rows(_FAILURES_SHOWN, org)
    return AttentionReport(groups, failed, refused, obstacles(uow, org))


def rejected_in(ports: Ports, group: Group) -> Iterator[Outcome]:
    """Yield the outcomes of a group's rejected records. No transaction stays open in between."""
    after = None
    while True:
        with read_unit(ports) as uow:
            page, reasons = members(uow, group, after, _MEMBERS_PER_READ), Reasons(uow)
            rows = filter(None, (uow.tx.records.get(each.subject) for each in page))
            found = [outcome(uow, reasons, row) for row in rows]
        if not page:
            return
        yield from (each for each in found if each.status is Status.REJECTED)
        after = page[-1]


def members(
    uow: UnitOfWork, group: Group, after: Member | None, limit: int, mark: Mark | None = None
) -> Sequence[Member]:
    """Return a page of a group's members, less the jobs that were held up after the `mark`."""
    if group.cause in list(JobSuspension):
        return uow.tx.console_queries.suspended(group, after, limit, mark)
    return uow.tx.console_queries.needing_attention(group, after, limit)


def first_lines(uow: UnitOfWork, group: Group, limit: int) -> list[RecordLine]:
    """Return the lines of a group's first members, to serve as examples."""
    return record_lines(uow, (each.subject for each in members(uow, group, None, limit)))


def size_of(uow: UnitOfWork, group: Group) -> int:
    """Return how many members a group has, by the counters."""
    return dict(uow.tx.console_queries.sizes(group.org)).get(group, 0)
