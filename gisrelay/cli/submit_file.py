"""Submits a file of either sort, JSON lines or a spreadsheet, and names what is refused."""

import io
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from gisrelay.adapters import jsonlines
from gisrelay.adapters.sheets.files import is_spreadsheet
from gisrelay.adapters.sheets.grid import place
from gisrelay.api.submitting import Item, Refusal, submit_each
from gisrelay.cli import output
from gisrelay.domain.values import guid
from gisrelay.relay import Relay
from gisrelay.sheets.reading import Spreadsheet
from gisrelay.sheets.submitting import RefusedRow, submit_rows


class Fed(NamedTuple):
    """What became of a line or a row."""

    place: str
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
) -> Iterator[Fed]:
    """By the reader that the file's extension calls for."""
    if not is_spreadsheet(file.name):
        if house or ignore:
            raise click.UsageError("--house and --ignore are for spreadsheets")
        folder = Path(file.name).parent
        yield from submit_lines(relay, operation, _lines(file), org, adopt=adopt, files=folder)
        return
    house = house and guid(house, "--house")
    with output.progress() as bar:
        task = bar.add_task("Reading", total=None)
        rows = Spreadsheet(relay, operation, file, org=org, house=house, ignore=ignore)
        for note in rows.notes:
            output.say(f"{file.name}: {note}", err=True)
        bar.update(task, total=len(rows))
        for row, result in submit_rows(relay.ports, operation, rows, org, adopt=adopt):
            bar.advance(task)
            yield Fed(place(row.sheet, row.number), row.number, row.record, result)


def submit_lines(
    relay: Relay,
    operation: str,
    lines: Iterable[tuple[int, object]],
    org: str | None,
    *,
    adopt: bool = False,
    files: Path | None = None,
) -> Iterator[Fed]:
    """What became of each line, in order. Only one commit's worth is in memory at a time."""
    waiting: deque[tuple[int, object]] = deque()

    def records() -> Iterator[object]:
        for number, record in lines:
            waiting.append((number, record))
            yield record

    for result in submit_each(relay.ports, operation, records(), org, files, adopt=adopt):
        number, record = waiting.popleft()
        yield Fed(f"line {number}", number, record, result)


def name_refusal(file_name: str, fed: Fed, *, as_json: bool) -> None:
    """Say what is wrong with a line or a row, if anything is."""
    result = fed.result
    sheet = {"sheet": result.sheet} if isinstance(result, RefusedRow) and result.sheet else {}
    for problem in () if isinstance(result, Item) else result.error.problems:
        output.say(f"{file_name}, {fed.place}: {problem}", err=True)
        if as_json:
            field, cause = output.printable(problem.field), output.printable(problem.cause)
            output.json_line({**sheet, "line": fed.number, "field": field, "error": cause})


def _lines(file: io.BufferedReader) -> Iterator[tuple[int, object]]:
    with output.progress() as bar:
        size = os.fstat(file.fileno()).st_size if file.seekable() and not bar.disable else None
        task = bar.add_task("Reading", total=size)
        for line, record in jsonlines.read(file):
            if size:
                bar.update(task, completed=file.tell())
            yield line, record
