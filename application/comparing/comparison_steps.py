"""The worker's side of an ordered comparison: one short step at a time, between other work.

The records are first divided into parts, by house and month. Each part is then compared as `diff`
compares a portion, and put aside whenever it lacks an export.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

from gisrelay.application.claims import ERASED
from gisrelay.application.comparing import comparisons, diff, row_names
from gisrelay.application.comparing.comparisons import Part
from gisrelay.application.comparing.diff import DiffLine, Gap, PortionDiff
from gisrelay.application.comparing.diff_plan import (
    RECORDS_PER_PORTION,
    DiffPlan,
    Portion,
    houses_of_records,
)
from gisrelay.application.comparing.surveys import NotReadYet, Surveyor, UnreadableError
from gisrelay.application.delivery import export_pages
from gisrelay.application.ports.comparisons import Comparison, PartRow, Stage
from gisrelay.application.queries.directory import known_houses
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import DriftPhrase, Text
from gisrelay.domain.errors import DamagedStreamError, NotFoundError, RelayError, StorageError
from gisrelay.domain.organisation import Cause
from gisrelay.domain.recipes.recipe import Recipe

logger = logging.getLogger("gisrelay")

_RECORDS_PER_PLANNING_STEP = 500


class ComparisonSteps:
    """Carries on the ordered comparisons for one worker. It caches only the exports by date."""

    def __init__(self) -> None:
        self._surveyors: dict[str, Surveyor] = {}

    def is_due(self, uow: UnitOfWork) -> bool:
        """Return whether any comparison can go on. This only reads."""
        return any(_can_go_on(uow, each) for each in self._under_way(uow))

    def take(self, uow: UnitOfWork) -> bool:
        """Take a step of each comparison that can go on, and return whether there was any."""
        due = [each for each in self._under_way(uow) if _can_go_on(uow, each)]
        for comparison in due:
            try:
                with uow.tx.savepoint():
                    self._step(uow, comparison)
            except StorageError:
                raise
            except Exception as error:  # noqa: BLE001 - a host's recipe must not stop delivery
                _give_up(uow, comparison, error)
        return bool(due)

    def _under_way(self, uow: UnitOfWork) -> list[Comparison]:
        found = [
            n for n in uow.tx.comparisons.under_way() if not comparisons.is_expired(n, uow.now)
        ]
        self._surveyors = {n.id: self._surveyors[n.id] for n in found if n.id in self._surveyors}
        return found

    def _step(self, uow: UnitOfWork, comparison: Comparison) -> None:
        if comparison.stage is Stage.PLANNING:
            uow.tx.comparisons.put(_plan_some(uow, comparison))
        elif (row := _next_part(uow, comparison)) is None:
            comparisons.end(uow, comparison, Stage.DONE)
        elif row.awaited and (reason := _why_in_vain(uow, row.awaited)):
            uow.tx.comparisons.put(_skip(uow, comparison, Part.of(row), reason))
        else:
            new = Surveyor(comparison.org, fresh=True, begun_at=comparison.ordered_at)
            surveyor = self._surveyors.setdefault(comparison.id, new)
            uow.tx.comparisons.put(_compare(uow, comparison, Part.of(row), surveyor))


def _can_go_on(uow: UnitOfWork, comparison: Comparison) -> bool:
    is_reading = comparison.stage is Stage.READING and comparison.parts_done < comparison.parts
    return not is_reading or _next_part(uow, comparison) is not None


def _next_part(uow: UnitOfWork, comparison: Comparison) -> PartRow | None:
    """Return a part whose exports are ready, or else the first part if its export is stuck."""
    if ready := uow.tx.comparisons.next_part(comparison.id, ready=True):
        return ready
    first = uow.tx.comparisons.next_part(comparison.id, ready=False)
    return first if first and _why_in_vain(uow, str(first.awaited)) else None


def _why_in_vain(uow: UnitOfWork, stream: str) -> Text | None:
    """Return why an export will not end by itself, or None. Of pauses, only a denial counts."""
    try:
        export = uow.export(stream)
        is_parked = uow.tx.parking.is_parked(export_pages.next_subject(uow, stream))
    except DamagedStreamError:
        return DriftPhrase.EXPORT_PARKED()
    denials = (each.paused for each in uow.tx.pauses.all() if each.paused.cause is Cause.DENIED)
    if not export.ended and any(each.scope.covers(export.scope) for each in denials):
        return DriftPhrase.EXPORT_DENIED()
    return DriftPhrase.EXPORT_PARKED() if is_parked else None


def _recipe(uow: UnitOfWork, comparison: Comparison) -> Recipe:
    if (recipe := uow.ports.recipes.get(comparison.operation)) is None:
        raise NotFoundError(str(DriftPhrase.NO_RECIPE(operation=comparison.operation)))
    return recipe


def _planned(
    uow: UnitOfWork, comparison: Comparison, streams: Sequence[str], houses: Sequence[str] = ()
) -> tuple[list[Portion], list[Gap]]:
    """Return the portions of those records as they are now, and gaps for any that have none."""
    plan = DiffPlan(
        _recipe(uow, comparison), comparison.house, comparison.period, is_of_a_file=False
    )
    rows = filter(None, map(uow.tx.records.get, streams))
    refused = plan.add_records(uow, [(row.record, row.key) for row in rows])
    return plan.portions(houses, uow.now), [Gap(reason, key=key) for key, reason in refused]


def _plan_some(uow: UnitOfWork, comparison: Comparison) -> Comparison:
    """Put the next records in their parts. After the last, add a part for each other house."""
    recipe, table, org = _recipe(uow, comparison), uow.tx.comparisons, comparison.org
    lying_in = houses_of_records(recipe, comparison.house)
    page = uow.tx.records.following(
        org, recipe.operation, lying_in, comparison.planned_to, _RECORDS_PER_PLANNING_STEP
    )
    houses: list[str] = []
    if not (page or recipe.own_book):
        houses = [comparison.house] if comparison.house else known_houses(uow, org)
    portions, gaps = _planned(uow, comparison, [stream for _, stream in page], houses)
    parts = comparison.parts
    for portion in portions:
        row = table.part(comparison.id, portion.house, portion.period)
        part = Part.of(row) if row else Part(portion.house, portion.period)
        part.records += uow.tx.records.find_all(
            [(org, recipe.operation, key) for key, _ in portion.records]
        )
        table.put_part(comparison.id, part.row())
        parts += row is None
    if not (page or parts):
        gaps.append(Gap(DriftPhrase.NO_KNOWN_HOUSES()))
    comparison = comparisons.with_lines(uow, comparison, gaps, {})._replace(parts=parts)
    if page:
        return comparison._replace(planned_to=page[-1][0])
    return comparison._replace(stage=Stage.READING)


def _compare(uow: UnitOfWork, comparison: Comparison, part: Part, surveyor: Surveyor) -> Comparison:
    """Compare a part's next records if GIS has been read for them, and order that otherwise."""
    recipe, table, place = _recipe(uow, comparison), uow.tx.comparisons, (part.house, part.period)
    # The records are loaded only now, since GIS may have taken days, and newer versions meanwhile.
    portions, gaps = _planned(uow, comparison, part.records[:RECORDS_PER_PORTION])
    portion = Portion(*place, [], is_of_a_file=False, not_before=part.not_before)
    for each in portions:
        if (each.house, each.period) == place:
            portion.records = each.records
        else:
            gaps += [Gap(DriftPhrase.MOVED_MEANWHILE(), *place, key) for key, _ in each.records]
    surveyor.exports, surveyor.parts = part.exports, comparison.parts
    try:
        result = diff.compare(uow, surveyor, recipe, portion, comparison.ordered_at)
        lines = [*result.lines, *result.spare.values()]
        names = row_names.names_in(uow, surveyor, recipe, portion, lines)
    except NotReadYet as waiting:
        part.not_before = portion.not_before
        table.put_part(comparison.id, part.row(awaited=waiting.exports[-1]))
        return comparison
    except UnreadableError as error:
        return _skip(uow, comparison, part, error.reason)

    names = {gis_id: name for gis_id, name in names.items() if not _is_erased(uow, gis_id)}
    spare = {name: _impersonal(uow, line) for name, line in result.spare.items()}
    part.rows.add(PortionDiff(taken=result.taken, spare=spare))
    part.names |= {n: names[n] for line in spare.values() for n in line.mentioned_ids if n in names}
    part.records, part.not_before = part.records[RECORDS_PER_PORTION:], 0
    table.put_part(comparison.id, part.row(is_done=not part.records))
    lines = [_impersonal(uow, line) for line in result.lines]
    comparison = comparisons.with_lines(uow, comparison, [*lines, *result.gaps, *gaps], names)
    return comparison._replace(parts_done=comparison.parts_done + (not part.records))


def _skip(uow: UnitOfWork, comparison: Comparison, part: Part, reason: Text) -> Comparison:
    """Make a gap of a part that cannot be read."""
    uow.tx.comparisons.put_part(comparison.id, part.row(is_done=True))
    skipped = comparisons.with_lines(uow, comparison, [Gap(reason, part.house, part.period)], {})
    return skipped._replace(parts_done=comparison.parts_done + 1)


def _give_up(uow: UnitOfWork, comparison: Comparison, error: Exception) -> None:
    """Make a gap of the part whose step raised, or end a comparison that is not yet planned."""
    logger.error("a step of the comparison %s failed with %s", comparison.id, type(error).__name__)
    reason = DriftPhrase.FAILED(error=str(error) if isinstance(error, RelayError) else repr(error))
    if comparison.stage is Stage.READING and (row := _next_part(uow, comparison)):
        uow.tx.comparisons.put(_skip(uow, comparison, Part.of(row), reason))
    else:
        comparisons.end(
            uow, comparisons.with_lines(uow, comparison, [Gap(reason)], {}), Stage.STOPPED
        )


def _is_erased(uow: UnitOfWork, gis_id: str) -> bool:
    return bool(uow.tx.claims.claimants(ERASED + gis_id.lower()))


def _impersonal(uow: UnitOfWork, line: DiffLine) -> DiffLine:
    """Return the line with nothing of GIS's row but its id, if that row's record was erased."""
    is_ours = line.state in (diff.DiffState.SAME, diff.DiffState.DIFFERS)
    if is_ours or not (line.gis_id and _is_erased(uow, line.gis_id)):
        return line
    return replace(line, fields=(), label="", note=DriftPhrase.ROW_OF_ERASED())
