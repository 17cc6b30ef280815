"""Submits a file of JSON lines or a spreadsheet, for `submit` and `demo`."""

import io
import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

import click

from gisrelay.adapters import jsonlines
from gisrelay.adapters.sheets.files import is_spreadsheet, opened
from gisrelay.api.spreadsheets import RowSubmissions
from gisrelay.api.submitting import Item, Refusal
from gisrelay.cli import output
from gisrelay.domain.catalogue import CommandPhrase, CommonPhrase, Text
from gisrelay.domain.errors import SheetError
from gisrelay.relay import Relay
from gisrelay.sheets.options import SheetOptions
from gisrelay.sheets.submitting import RefusedRow


class InputResult(NamedTuple):
    """What became of one record. `location` names its line or row as a person would."""

    location: Text
    number: int
    record: object
    result: Item | Refusal | RefusedRow


def submit_file(
    relay: Relay,
    operation: str | None,
    file: io.BufferedReader,
    org: str | None,
    options: SheetOptions,
    *,
    adopt: bool = False,
    force: bool = False,
) -> tuple[str, Iterator[InputResult]]:
    """Open a file by the reader that its extension calls for.

    Return its operation, and the results. Records are stored as those are taken.
    """
    if not is_spreadsheet(file.name):
        if options != SheetOptions():
            names = "--house, --set, --column, --ignore, --layout"
            raise usage_error(CommandPhrase.ONLY_FOR_SPREADSHEETS(options=names))
        if not operation:
            raise usage_error(CommandPhrase.NEEDS_OPERATION())
        operation, folder = relay.queries.operation_named(operation), Path(file.name).parent
        return operation, submit_lines(
            relay, operation, _lines(file), org, adopt=adopt, force=force, files=folder
        )
    house = options.house and relay.queries.house_guid(options.house, "--house")
    with output.progress() as bar:
        bar.add_task(_reading(), total=None)
        rows = relay.submit_rows(
            operation, file, replace(options, house=house), org=org, adopt=adopt, force=force
        )
    read_as = [] if operation else [CommandPhrase.READ_AS(kind=rows.kind)]
    _tell(file.name, [*read_as, *(each.text for each in rows.notes)])
    return rows.operation, _with_progress(rows, file.name)


def opened_or_stdin(path: str) -> AbstractContextManager[io.BufferedReader]:
    """Open a file of records, or standard input for `-`."""
    if path == "-":
        return nullcontext(cast("io.BufferedReader", click.open_file(path, "rb")))
    try:
        return opened(path)
    except SheetError as error:
        raise usage_error(error.text) from None


def usage_error(text: Text) -> click.UsageError:
    """Return the error for arguments that do not suit the file, in the user's language."""
    return click.UsageError(output.worded(text))


def _tell(name: str, notes: Iterable[Text]) -> None:
    for note in notes:
        output.tell(CommonPhrase.AT_FIELD(field=name, cause=note), err=True)


def _with_progress(rows: RowSubmissions, name: str) -> Iterator[InputResult]:
    told = len(rows.notes)
    with output.progress() as bar:
        task = bar.add_task(_reading(), total=len(rows))
        for each in rows:
            bar.advance(task, each.rows)
            yield InputResult(each.location, each.number, each.record, each.result)
    _tell(name, (each.text for each in rows.notes[told:]))


def _reading() -> str:
    return output.worded(CommandPhrase.READING())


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
        yield InputResult(CommandPhrase.LINE(number=number), number, record, result)


def name_refusal(file_name: str, entry: InputResult, *, as_json: bool) -> None:
    """Print what is wrong with a line or a row, if anything is."""
    result = entry.result
    sheet = {"sheet": result.sheet} if isinstance(result, RefusedRow) and result.sheet else {}
    for problem in () if isinstance(result, Item) else result.error.problems:
        cause = problem.with_field
        output.tell(
            CommandPhrase.IN_FILE(file=file_name, where=entry.location, cause=cause), err=True
        )
        if as_json:
            field, error = output.printable(problem.field), output.printable(problem.cause)
            output.json_line({**sheet, "line": entry.number, "field": field, "error": error})


def _lines(file: io.BufferedReader) -> Iterator[tuple[int, object]]:
    """Yield each record of a JSON lines file with its line number, showing progress."""
    with output.progress() as bar:
        size = os.fstat(file.fileno()).st_size if file.seekable() and not bar.disable else None
        task = bar.add_task(_reading(), total=size)
        for line, record in jsonlines.read(file):
            if size:
                bar.update(task, completed=file.tell())
            yield line, record
