"""What commands print and write. Text from users or GIS can never drive the terminal."""

import io
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import click
import msgspec
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from gisrelay.adapters.sheets.files import system_error
from gisrelay.cli.options import terminal_language
from gisrelay.domain.catalogue import CommonPhrase, Text
from gisrelay.domain.errors import SheetError

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Return the text with its control characters spelt out as escapes."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str = "", *, err: bool = False) -> None:
    """Print a line for a person."""
    click.echo(printable(text), err=err)


def worded(text: Text) -> str:
    """Return a message about a file in the user's language."""
    return text.render(terminal_language())


def tell(text: Text, *, err: bool = False) -> None:
    """Print a message about a file, in the user's language."""
    say(worded(text), err=err)


def tolerate_any_encoding() -> None:
    """Let a terminal that lacks a character get its escape, not an exception."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def raw(content: bytes) -> None:
    """Print bytes exactly, unless it is to a terminal that they could drive."""
    if sys.stdout.isatty():
        say(content.decode(errors="backslashreplace"))
    else:
        click.echo(content)


def json_line(value: object) -> None:
    """Print a line for a program, in UTF-8 whatever the locale."""
    click.echo(msgspec.json.encode(value))


def listed(values: Iterable[object]) -> str:
    """Join several values, such as errors, into one line."""
    return "; ".join(map(str, values))


def local_time(moment: datetime) -> str:
    """Format a time in the local zone, as tables show it."""
    return moment.astimezone().strftime("%Y-%m-%d %H:%M:%S")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, one line a row. A cell is never cut or folded, so ids can be copied."""
    given = list(rows)
    cells = [[_cell(value) for value in row] for row in given]
    widths = [max(map(len, column)) for column in zip(headers, *cells, strict=True)]
    numeric = [isinstance(value, int) for value in given[0]] if given else [False] * len(headers)

    def line(row: Sequence[str]) -> str:
        columns = zip(row, widths, numeric, strict=True)
        return "  ".join(f"{text:{'>' if right else '<'}{width}}" for text, width, right in columns)

    click.secho(line(headers).rstrip(), bold=True)
    for row in cells:
        click.echo(line(row).rstrip())


def _cell(value: object) -> str:
    return "" if value is None else printable(" ".join(str(value).splitlines()))


@contextmanager
def progress() -> Iterator[Progress]:
    """Show a progress bar on standard error, if that is a terminal."""
    with Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        disable=not sys.stderr.isatty(),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        yield bar


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar swaps it to keep lines above itself.
        sys.stderr.write(self.format(record) + "\n")


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    """Show gisrelay's log while the block runs."""
    logger = logging.getLogger("gisrelay")
    handler, level = _ToStandardError(), logger.level
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """Create a file that only its owner can read, and remove it if it is left empty.

    It replaces no file, since that may hold an hour of someone's mending. An empty one would stand
    in the way of the next run.
    """
    is_written = False
    try:
        stream = open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    except OSError as error:
        raise SheetError(
            CommonPhrase.AT_FIELD(field=str(path), cause=system_error(error))
        ) from None
    with stream:
        try:
            yield stream
            is_written = stream.tell() > 0
        finally:
            if not is_written:
                stream.close()
                path.unlink()
