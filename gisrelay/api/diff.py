"""Compares a file, or the submitted records, with what GIS holds now."""

import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, TypeAlias

from gisrelay.adapters import jsonlines
from gisrelay.adapters.sheets.files import is_spreadsheet, opened
from gisrelay.adapters.sheets.writing import Kind
from gisrelay.api import submitting
from gisrelay.api.surveying import SurveyRun
from gisrelay.application.comparing import diff, row_names
from gisrelay.application.comparing.diff import DiffLine, DiffState, Gap
from gisrelay.application.comparing.diff_plan import DiffPlan, Portion
from gisrelay.application.intake.naming import NameResolver
from gisrelay.application.intake.validation import Submission
from gisrelay.application.ports import Ports
from gisrelay.application.queries.directory import read_directory
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import (
    ApiPhrase,
    CommandPhrase,
    CommonPhrase,
    DriftPhrase,
    Language,
    Text,
)
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.field_labels import with_names
from gisrelay.sheets import diff_report
from gisrelay.sheets.options import Note, SheetOptions
from gisrelay.sheets.spreadsheet import Entry, Spreadsheet

if TYPE_CHECKING:
    from gisrelay.relay import Relay

DiffInput: TypeAlias = Iterable[object] | str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Diff:
    """How records and GIS compare: a line for each record, and for each row that only GIS holds.

    `gaps` name what could not be read or compared, about which the lines say nothing. `notes` say
    what a spreadsheet's reader passed over. `addresses` has those of the houses that are known,
    and `names` the known numbers of the flats, accounts and meters that lines mention by id.
    """

    lines: Sequence[DiffLine]
    gaps: Sequence[Gap] = ()
    notes: Sequence[Note] = ()
    addresses: Mapping[str, str] = field(default_factory=dict)
    names: Mapping[str, Text] = field(default_factory=dict)

    @property
    def counts(self) -> Mapping[DiffState, int]:
        """How many lines have each state."""
        counted = Counter(line.state for line in self.lines)
        return {state: counted[state] for state in DiffState}

    @property
    def is_clean(self) -> bool:
        """Whether everything was compared, and is the same."""
        return not self.gaps and all(line.state is DiffState.SAME for line in self.lines)

    def readable(self, value: str, language: Language = "en") -> str:
        """Return a value or a label with names for the ids in it, such as `flat 2 (12e0c8b2…)`."""
        return with_names(value, self.names, language)

    def write(self, file: BinaryIO, *, kind: Kind = "xlsx", language: Language = "ru") -> None:
        """Write the comparison as a spreadsheet, with a row for each field that differs."""
        diff_report.write(self, file, kind=kind, language=language)


def known_addresses(ports: Ports, found: Iterable[DiffLine | Gap]) -> dict[str, str]:
    """Return the addresses of the houses of those lines and gaps, where they are known."""
    known, houses = read_directory(ports).houses, {each.house for each in found}
    return {house: address for house in houses if (address := known.of(house))}


class _Line(NamedTuple):
    """One record of the input, where a person would look for it, and its spreadsheet's rows."""

    location: Text
    record: object
    entry: Entry | None = None


def _step_of(entry: Entry) -> tuple[object, ...]:
    first, record = entry.rows[0], entry.record
    return first.block, first.number, isinstance(record, dict) and record.get("key")


class Differ:
    """One comparison of an organisation's records of one recipe."""

    def __init__(self, relay: "Relay", recipe: Recipe, org: str, house: str, period: str) -> None:
        self._relay = relay
        self._recipe = recipe
        self._org = org
        self._house = house
        self._period = period
        self._gaps: list[Gap] = []
        self._notes: list[Note] = []

    def plan(self, given: DiffInput | None, options: SheetOptions) -> DiffPlan:
        """Read the records to compare. Nothing is asked of GIS yet."""
        plan = DiffPlan(self._recipe, self._house, self._period, is_of_a_file=given is not None)
        if given is None:
            refused = plan.add_submitted(self._relay.ports, self._org)
            self._gaps += [Gap(reason, key=key) for key, reason in refused]
        elif isinstance(given, str | os.PathLike):
            with opened(given) as file:
                self._add(plan, self._lines_of(file, options), Path(given).parent)
        else:
            lines = (_Line(CommandPhrase.RECORD(number=n), each) for n, each in enumerate(given, 1))
            self._add(plan, lines, None)
        return plan

    def compare(self, run: SurveyRun, portions: Sequence[Portion], gaps: Sequence[Gap]) -> Diff:
        """Read GIS for each portion, and return the whole result. `gaps` are known already."""
        began_at, recipe = self._relay.ports.clock.now(), self._recipe
        names: dict[str, Text] = {}

        def attempt(uow: UnitOfWork, portion: Portion) -> diff.PortionDiff:
            result = diff.compare(uow, run.surveyor, recipe, portion, began_at)
            lines = [*result.lines, *result.spare.values()]
            names.update(row_names.names_in(uow, run.surveyor, recipe, portion, lines))
            return result

        whole = diff.PortionDiff(gaps=[*gaps, *self._gaps])
        for portion, result in run.results(portions, attempt):
            portion.records = []
            if isinstance(result, Text):
                whole.gaps.append(Gap(result, portion.house, portion.period))
            else:
                whole.add(result)
        run.finish()
        whole.lines += whole.only_in_gis
        whole.lines.sort(key=lambda line: line.house)
        addresses = known_addresses(self._relay.ports, [*whole.lines, *whole.gaps])
        return Diff(whole.lines, list(dict.fromkeys(whole.gaps)), self._notes, addresses, names)

    def _lines_of(self, file: io.BufferedReader, options: SheetOptions) -> Iterator[_Line]:
        if not is_spreadsheet(file.name):
            yield from (
                _Line(CommandPhrase.LINE(number=n), each) for n, each in jsonlines.read(file)
            )
            return
        sheet = Spreadsheet(self._relay, self._recipe.operation, file, self._org, options)
        for _, steps in groupby(sheet, key=_step_of):
            *_, last = steps  # of the versions that one row makes of a key, GIS is to hold the last
            yield _Line(last.rows[0].location, last.record, last)
        self._notes += sheet.notes

    def _add(self, plan: DiffPlan, lines: Iterable[_Line], folder: Path | None) -> None:
        """Validate the lines as a submit would, and add the good ones to the plan."""
        ports = self._relay.ports
        check = partial(submitting.check_one, ports, self._recipe.operation, NameResolver(ports))
        for location, record, entry in lines:
            checked = check(record, self._org, folder)
            if isinstance(checked, Submission) and checked.org != self._org:
                checked = InvalidRecordError(Problem("org", ApiPhrase.OTHER_ORG(org=self._org)))
            if isinstance(checked, InvalidRecordError):
                row, error = entry.explain(checked) if entry else (None, checked)
                where = row.location if row else location
                self._gaps.append(Gap(CommonPhrase.AT_FIELD(field=where, cause=error.text)))
            elif not isinstance(checked.recipe, Recipe):
                self._gaps.append(Gap(DriftPhrase.CANNOT_BE_READ_BACK(), key=checked.key))
            elif plan.add(checked.key, checked.validated.content):
                reason = CommonPhrase.AT_FIELD(field=location, cause=DriftPhrase.KEY_AGAIN())
                self._gaps.append(Gap(reason, key=checked.key))
