"""A `diff` that a worker makes, so that whoever asks for it need not wait for GIS."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gisrelay.api import surveying
from gisrelay.api.diff import Diff, known_addresses
from gisrelay.application.comparing import comparisons
from gisrelay.application.ports import Ports
from gisrelay.application.ports.comparisons import Comparison, Stage
from gisrelay.application.queries.comparisons import all_lines, find
from gisrelay.application.queries.directory import house_guid
from gisrelay.application.unit_of_work import read_unit, write_unit
from gisrelay.domain import days
from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.values import derived_guid


@dataclass(frozen=True, slots=True)
class OrderedDiff:
    """A comparison that any worker carries on. `Organisation.ordered_diff` finds it by its `id`.

    It is deleted a week after it has ended, or was ordered if it has not. Its methods then raise
    `NotFoundError`.
    """

    id: str
    _ports: Ports = field(repr=False, compare=False)

    def result(self) -> Diff | None:
        """Return the result, or None while there is none. An erasure deletes it for good."""
        with read_unit(self._ports) as uow:
            found = find(uow, self.id)
            if found.ended_at is None:
                return None
            if found.stage is Stage.ERASED:
                raise NotFoundError(f"the comparison {self.id} was deleted by an erasure")
            stored = list(all_lines(uow, found))
        lines = sorted(filter(None, (each.line for each in stored)), key=lambda line: line.house)
        gaps = list(dict.fromkeys(filter(None, (each.gap for each in stored))))
        names = {gis_id: name for each in stored for gis_id, name in each.names.items()}
        return Diff(lines, gaps, (), known_addresses(self._ports, [*lines, *gaps]), names)

    def stop(self) -> None:
        """End it now with what has been compared. Each part that is left becomes a gap."""
        with write_unit(self._ports) as uow:
            if (found := find(uow, self.id)).ended_at is None:
                comparisons.end(uow, found, Stage.STOPPED)


def order(
    ports: Ports,
    wake_worker: Callable[[], None],
    org: str,
    operation: str,
    *,
    house: str | None,
    period: str | None,
    once: str | None,
) -> OrderedDiff:
    """Check what is asked for, and store the order."""
    recipe = surveying.recipe_for(ports, operation)
    surveying.check_house(recipe, house)
    month = surveying.checked_period(recipe, period)
    with write_unit(ports) as uow:
        month = month or (days.day_of(uow.now)[:7] if recipe.by_month else "")
        subject = (org, recipe.operation, house_guid(uow, house) if house else "", month)
        name = derived_guid(once, *subject) if once else ports.ids.guid()
        stored = comparisons.order(uow, Comparison(name, *subject, uow.now))
    wake_worker()
    return OrderedDiff(stored.id, ports)


def found(ports: Ports, org: str, comparison: str) -> OrderedDiff:
    """Return an organisation's comparison by its id. Raises `NotFoundError`."""
    with read_unit(ports) as uow:
        if find(uow, comparison).org != org:
            raise NotFoundError(f"the comparison {comparison} is another organisation's")
    return OrderedDiff(comparison, ports)
