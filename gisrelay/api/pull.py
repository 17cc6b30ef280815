"""Writes what GIS holds to a file of records."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

from gisrelay.adapters import jsonlines
from gisrelay.adapters.name_set import NameSet
from gisrelay.adapters.sheets.files import kind_to_write, system_error
from gisrelay.adapters.whole_file import WholeFile
from gisrelay.api.surveying import SurveyRun
from gisrelay.application.comparing.diff import Gap
from gisrelay.application.comparing.pull import Puller
from gisrelay.application.ports import Ports
from gisrelay.domain import days
from gisrelay.domain.catalogue import (
    CommonPhrase,
    DriftPhrase,
    Language,
    PullPhrase,
    Text,
    WorkbookPhrase,
)
from gisrelay.domain.errors import NotFoundError, SheetError
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.values import Data
from gisrelay.sheets.pulled_rows import PulledRows
from gisrelay.sheets.standard_rows import StandardRows

if TYPE_CHECKING:
    from gisrelay.relay import Relay

_JSON_LINES = (".jsonl", ".ndjson")
_SPREADSHEETS = (".xlsx", ".csv")
_ANY_HOUSE = "00000000-0000-0000-0000-000000000000"

_FindHouses: TypeAlias = Callable[[], tuple[Sequence[str], Sequence[Gap]]]


@dataclass(frozen=True, slots=True)
class Pulled:
    """What `pull` wrote: how many `records`, and for which `period` if the operation has any.

    `gaps` name the houses and rows that the file lacks. `notes` name the values that a record
    leaves out, and `addresses` has the known ones of their houses. `path` is None if there are
    only gaps, since no file is written then.
    """

    path: Path | None
    records: int
    period: str = ""
    gaps: Sequence[Gap] = ()
    notes: Sequence[Gap] = ()
    addresses: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """Whether the file has every row that GIS holds."""
        return not self.gaps


class _PulledLines:
    """Writes each record at once, as a line of JSON."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def add(self, record: Data) -> Text | None:
        if len(line := jsonlines.spelled(record)) > jsonlines.MAX_LINE_LENGTH:
            return PullPhrase.TOO_LONG_FOR_A_LINE(most=jsonlines.MAX_LINE_LENGTH)
        self._file.write(f"{line}\n".encode())
        return None

    def finish(self) -> None:
        self._file.flush()


def pull(
    relay: "Relay",
    run: SurveyRun,
    recipe: Recipe,
    to: str | os.PathLike[str],
    find_houses: _FindHouses,
    *,
    period: str,
    language: Language,
) -> Pulled:
    """Read the houses, and write their records. Bad arguments raise before GIS is asked."""
    ports, path = relay.ports, Path(to)
    if recipe.by_month and not period:
        period = days.day_of(ports.clock.now())[:7]
    if not (recipe.surveyed_through or recipe.survey(_ANY_HOUSE, period, [])):
        raise NotFoundError(str(DriftPhrase.NO_SURVEY(operation=recipe.operation)))
    if path.suffix.lower() not in (*_JSON_LINES, *_SPREADSHEETS):
        raise SheetError(PullPhrase.NAME_TO_WRITE(name=str(path)))
    with _naming(path):
        file = WholeFile(path)
    with closing(file), closing(NameSet()) as names:
        writer = _writer(ports, recipe, path, file.stream, language)
        houses, known_gaps = find_houses()
        count, gaps, notes = 0, list(known_gaps), list[Gap]()
        if not houses and not gaps:
            gaps.append(Gap(DriftPhrase.NO_HOUSES()))
        puller = Puller(run.surveyor, recipe, period, names)
        for house, result in run.results(sorted(houses), puller.pull):
            if isinstance(result, Text):
                gaps.append(Gap(result, house, period))
                continue
            with _naming(path):
                unwritten = [(n["key"], why) for n in result.records if (why := writer.add(n))]
            count += len(result.records) - len(unwritten)
            gaps += [*result.gaps, *(Gap(why, house, period, key) for key, why in unwritten)]
            notes += result.notes
        if is_written := bool(count or not gaps):
            with _naming(path):
                writer.finish()
                file.publish()
    run.finish()
    known = relay.queries.directory().houses
    addresses = {n.house: address for n in (*gaps, *notes) if (address := known.of(n.house))}
    return Pulled(path if is_written else None, count, period, gaps, notes, addresses)


def _writer(
    ports: Ports, recipe: Recipe, path: Path, file: BinaryIO, language: Language
) -> _PulledLines | PulledRows:
    if path.suffix.lower() in _JSON_LINES:
        return _PulledLines(file)
    standard = StandardRows(ports, recipe.operation, language)
    return PulledRows(standard, file, kind_to_write(path.name), language)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Turn a failure to write into a `SheetError` that names the file."""
    try:
        yield
    except OSError as error:
        raise SheetError(
            CommonPhrase.AT_FIELD(field=str(path), cause=system_error(error))
        ) from None
    except ValueError:
        if "\0" not in str(path):
            raise
        raise SheetError(WorkbookPhrase.IMPOSSIBLE_NAME(name=str(path))) from None
