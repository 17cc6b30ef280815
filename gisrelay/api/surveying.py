"""Runs the reads of `diff` and `pull`: houses side by side, with a worker that only exports."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Self, TypeAlias, TypeVar

from gisrelay.api.running import Running
from gisrelay.application.comparing.surveys import NotReadYet, Surveyor, UnreadableError
from gisrelay.application.operator import later_replies
from gisrelay.application.ports import Ports
from gisrelay.application.ports.work import EVERY_EXPORT
from gisrelay.application.queries.reasons import Reasons
from gisrelay.application.queries.reports import moment
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, write_unit
from gisrelay.domain.catalogue import DriftPhrase, Text
from gisrelay.domain.days import checked_month
from gisrelay.domain.errors import InvalidRecordError, NotFoundError, Problem, StorageError
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.sheets.tables import import_named

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 0.02, 2.0


@dataclass(frozen=True, slots=True)
class SurveyProgress:
    """How many parts of a `diff` or a `pull` are done. A part is usually one house.

    If the exports of a stopped run are being taken up, `taken_up_from` is when that ordered them.
    """

    done: int
    total: int
    taken_up_from: datetime | None = None


OnProgress: TypeAlias = Callable[[SurveyProgress], object]


def recipe_for(ports: Ports, operation: str) -> Recipe:
    """Return the recipe of the import that a user named.

    Raises `NotFoundError`, or `SheetError` for an unknown kind of records.
    """
    name = import_named(ports, operation).name
    if (recipe := ports.recipes.get(name)) is None:
        raise NotFoundError(str(DriftPhrase.NO_RECIPE(operation=name)))
    return recipe


def check_house(recipe: Recipe, house: str | None) -> None:
    """Raise `InvalidRecordError` if a house is named for records that lie in none."""
    if house and recipe.own_book:
        cause = DriftPhrase.HAS_NO_HOUSE(operation=recipe.operation)
        raise InvalidRecordError(Problem("house", cause))


def checked_period(recipe: Recipe, period: str | None) -> str:
    """Return a month as `2026-12`, or "" for none. Raises `InvalidRecordError`."""
    if period is None:
        return ""
    if not recipe.by_month:
        cause = DriftPhrase.NO_PERIODS(operation=recipe.operation)
        raise InvalidRecordError(Problem("period", cause))
    return checked_month(period, "period")


class SurveyRun:
    """One run. Its exports stay stored until `finish`, so that a stopped run can be taken up.

    Use it as a context manager: if it is stopped, it then leaves no row of an erased record.
    """

    def __init__(
        self,
        ports: Ports,
        start: Callable[[str], Running],
        org: str,
        *,
        fresh: bool,
        on_progress: OnProgress | None,
    ) -> None:
        self.surveyor = Surveyor(org, fresh=fresh)
        self._ports = ports
        self._start = start
        self._on_progress = on_progress
        self._worker: Running | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, stopped_by: type[BaseException] | None, *_: object) -> None:
        if stopped_by and self.surveyor.exports:
            # The user must hear what stopped the run. A worker deletes the rows within a day.
            with suppress(StorageError), write_unit(self._ports) as uow:
                later_replies.drop_if_erased(uow, self.surveyor.org, self.surveyor.exports)

    def results(
        self, tasks: Sequence[_Task], attempt: Callable[[UnitOfWork, _Task], _Result]
    ) -> Iterator[tuple[_Task, _Result | Text]]:
        """Yield each task with its result, or with the reason why GIS could not be read for it.

        A task that lacks an export goes to the back of the queue, so all are ordered at once.
        """
        queue: deque[tuple[_Task, Sequence[str]]] = deque((task, ()) for task in tasks)
        self.surveyor.parts = len(tasks)
        try:
            while queue:
                self._report(len(tasks) - len(queue), len(tasks))
                task, awaited = queue.popleft()
                reason = self._held_up(awaited)
                result = self._attempt(attempt, task) if reason is None else reason
                if isinstance(result, NotReadYet):
                    queue.append((task, result.exports))
                else:
                    yield task, result
            self._report(len(tasks), len(tasks))
        finally:
            if self._worker:
                self._worker.stop()

    def finish(self) -> None:
        """Delete what was read. Call it once the result is safely with the user."""
        with write_unit(self._ports) as uow:
            self.surveyor.finish(uow)
        self._ports.store.scrub(thoroughly=False)

    def _attempt(
        self, attempt: Callable[[UnitOfWork, _Task], _Result], task: _Task
    ) -> _Result | Text | NotReadYet:
        with write_unit(self._ports) as uow:  # the orders are committed whatever the outcome
            try:
                return attempt(uow, task)
            except NotReadYet as waiting:
                return NotReadYet(waiting.exports)  # a copy, whose traceback holds no rows
            except UnreadableError as error:
                return error.reason

    def _held_up(self, exports: Sequence[str]) -> Text | None:
        """Wait for the exports to end. Return the reason if one cannot, as under a pause."""
        for stream in exports:
            wait, has_started, is_last_look = _FIRST_WAIT_SECONDS, False, False
            while not self._has_ended(stream):
                if is_last_look:
                    return self._why_held(stream)
                if self._worker is None or self._worker.wait(0):
                    # An earlier worker may have fallen idle just before this export was ordered.
                    self._worker, has_started = self._start(EVERY_EXPORT), True
                self._worker.wake()
                is_last_look = self._worker.wait(wait) and has_started
                wait = min(2 * wait, _LONGEST_WAIT_SECONDS)
        return None

    def _has_ended(self, stream: str) -> bool:
        with read_unit(self._ports) as uow:
            return uow.export(stream).ended is not None

    def _why_held(self, stream: str) -> Text:
        with read_unit(self._ports) as uow:
            reason = Reasons(uow).of_export(uow.export(stream)) or DriftPhrase.EXPORT_RETRIED()
        return DriftPhrase.EXPORT_HELD(reason=reason)

    def _report(self, done: int, total: int) -> None:
        since = self.surveyor.taken_up_from
        if self._on_progress:
            self._on_progress(SurveyProgress(done, total, moment(since) if since else None))
