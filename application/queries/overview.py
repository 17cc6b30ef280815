"""The overview: how many records have arrived, and what is paused, late or in trouble."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gisrelay.application.queries.obstacles import Obstacles, has_failures, obstacles
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.timing import DAY_SECONDS

_CHART_SPAN_SECONDS = 30 * int(DAY_SECONDS)


@dataclass(frozen=True, slots=True)
class Overview:
    """The state of one organisation, or of all, read from counters so that nothing is scanned."""

    counts: Mapping[tuple[str, str], Counter[str]]  # statuses, by organisation and operation
    need_attention: int
    has_failures: bool  # a handler has parked an outcome, or a row of the outbox was refused
    obstacles: Obstacles
    settled_by_hour: Sequence[tuple[int, str, int]]  # hour, status, records


def overview(uow: UnitOfWork, org: str | None) -> Overview:
    """Return the overview of one organisation, or of all."""
    counters = uow.tx.console_queries
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for each, operation, status, number in uow.tx.records.count(org):
        counts[each, operation][status] = number
    return Overview(
        counts=dict(counts),
        need_attention=sum(size for _, size in counters.sizes(org)),
        has_failures=has_failures(uow, org),
        obstacles=obstacles(uow, org),
        # Format 1 counted attempts, and not by organisation.
        settled_by_hour=counters.hours(_CHART_SPAN_SECONDS, org) if uow.tx.is_upgraded else (),
    )
