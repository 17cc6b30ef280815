"""The overview: how many records have arrived, and what is paused, late or in trouble."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gisrelay.application.queries.deadlines import Deadline, deadlines
from gisrelay.application.queries.record_lines import RecordLine, record_lines
from gisrelay.application.queries.reports import PausedWork, paused_work, pauses_of
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.timing import DAY_SECONDS

_PAUSES_SHOWN = 10
_CHART_SPAN_SECONDS = 30 * int(DAY_SECONDS)


@dataclass(frozen=True, slots=True)
class Overview:
    """The state of one organisation, or of all, read from counters so that nothing is scanned."""

    counts: Mapping[tuple[str, str], Counter[str]]  # statuses, by organisation and operation
    need_attention: int
    has_failures: bool  # a handler has parked an outcome, or a row of the outbox was refused
    pauses: Sequence[PausedWork]
    failed_checks: Mapping[str, RecordLine]  # the record that paused each operation by rule 17
    more_pauses: int
    deadlines: Sequence[Deadline]  # the earliest first
    settled_by_hour: Sequence[tuple[int, str, int]]  # hour, status, items; not by organisation


def overview(uow: UnitOfWork, org: str | None) -> Overview:
    """Return the overview of one organisation, or of all."""
    counters = uow.tx.console_queries
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for each, operation, status, number in uow.tx.records.count(org):
        counts[each, operation][status] = number
    pauses = pauses_of(uow, org)
    pauses.sort(key=lambda pause: (pause.paused.scope.org, pause.paused.scope.house))
    return Overview(
        counts=dict(counts),
        need_attention=sum(size for _, size in counters.sizes(org)),
        has_failures=bool(counters.failed_outcomes(1) or counters.refused_outbox_rows(1)),
        pauses=[paused_work(uow, pause) for pause in pauses[:_PAUSES_SHOWN]],
        failed_checks={
            paused.scope.operation: record_lines(uow, [paused.record])[0]
            for paused in (pause.paused for pause in pauses)
            if paused.record
        },
        more_pauses=max(len(pauses) - _PAUSES_SHOWN, 0),
        deadlines=sorted(deadlines(uow, org), key=lambda each: each.earliest),
        settled_by_hour=() if org else counters.hours(_CHART_SPAN_SECONDS),
    )
