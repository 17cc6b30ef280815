"""Submits a file of JSON lines or a spreadsheet, for `submit` and `demo`."""

import io
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from gisrelay.adapters import jsonlines
from gisrelay.adapters.sheets.files import is_spreadsheet
from gisrelay.api.submitting import Item, Refusal
from gisrelay.cli import output
from gisrelay.relay import Relay
from gisrelay.sheets.submitting import RefusedRow


class InputResult(NamedTuple):
    """What became of one line or row. `location` names it as a person would."""

    location: str
    number: int
    record: object
    result: Item | Refusal | RefusedRow


def submit_file(
    relay: Relay,
    operation: str,
    file: io.BufferedReader,
    org: str | None,
    *,
    house: str | None,
    ignore: Sequence[str],
    adopt: bool = False,
    force: bool = False,
) -> Iterator[InputResult]:
    """Submit a file by the reader that its extension calls for, and yield each result."""
    if not is_spreadsheet(file.name):
        if house or ignore:
            raise click.UsageError("--house and --ignore are for spreadsheets")
        folder = Path(file.name).parent
        yield from submit_lines(
            relay, operation, _lines(file), org, adopt=adopt, force=force, files=folder
        )
        return
    house = house and relay.queries.house_guid(house, "--house")
    with output.progress() as bar:
        task = bar.add_task("Reading", total=None)
        rows = relay.submit_rows(
            operation, file, org=org, house=house, ignore=ignore, adopt=adopt, force=force
        )
        for note in rows.notes:
            output.say(f"{file.name}: {note}", err=True)
        bar.update(task, total=len(rows))
        for row in rows:
            bar.advance(task)
            yield InputResult(row.location, row.number, row.record, row.result)


def submit_lines(
    relay: Relay,
    operation: str,
    lines: Iterable[tuple[int, object]],
    org: str | None,
    *,
    adopt: bool = False,
    force: bool = False,
    files: Path | None = None,
) -> Iterator[InputResult]:
    """Submit numbered records, and yield each result. One commit's worth is in memory at once."""
    waiting: deque[tuple[int, object]] = deque()

    def records() -> Iterator[object]:
        for number, record in lines:
            waiting.append((number, record))
            yield record

    for result in relay.submit_each(
        operation, records(), org=org, adopt=adopt, force=force, files=files
    ):
        number, record = waiting.popleft()
        yield InputResult(f"line {number}", number, record, result)


def name_refusal(file_name: str, entry: InputResult, *, as_json: bool) -> None:
    """Print what is wrong with a line or a row, if anything is."""
    result = entry.result
    sheet = {"sheet": result.sheet} if isinstance(result, RefusedRow) and result.sheet else {}
    for problem in () if isinstance(result, Item) else result.error.problems:
        output.say(f"{file_name}, {entry.location}: {problem}", err=True)
        if as_json:
            field, cause = output.printable(problem.field), output.printable(problem.cause)
            output.json_line({**sheet, "line": entry.number, "field": field, "error": cause})


def _lines(file: io.BufferedReader) -> Iterator[tuple[int, object]]:
    """Yield each record of a JSON lines file with its line number, showing progress."""
    with output.progress() as bar:
        size = os.fstat(file.fileno()).st_size if file.seekable() and not bar.disable else None
        task = bar.add_task("Reading", total=size)
        for line, record in jsonlines.read(file):
            if size:
                bar.update(task, completed=file.tell())
            yield line, record
