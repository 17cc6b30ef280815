"""Tables, JSON lines, the log and progress bars. Text from users or GIS stays text."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice

import click
import msgspec
from rich import box
from rich.console import Console, JustifyMethod
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_UNBOUNDED_WIDTH = 10_000
_ROWS_PER_TABLE = 1_000


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that it cannot drive a terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str = "", *, err: bool = False) -> None:
    """Print a line for a person."""
    click.echo(printable(text), err=err)


def json_line(value: object) -> None:
    """Print a line for a program, in UTF-8 whatever the locale."""
    click.echo(msgspec.json.encode(value))


def local_time(moment: datetime) -> str:
    """A time as tables show it."""
    return moment.astimezone().strftime("%Y-%m-%d %H:%M:%S")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table. A cell is never cut short, and in a pipe a row is never wrapped."""
    console = Console(width=None if sys.stdout.isatty() else _UNBOUNDED_WIDTH)
    remaining = iter(rows)
    while page := list(islice(remaining, _ROWS_PER_TABLE)):
        drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for header, cell in zip(headers, page[0], strict=True):
            justify: JustifyMethod = "right" if isinstance(cell, int) else "left"
            drawn.add_column(header, justify=justify, overflow="fold")
        for row in page:
            drawn.add_row(*(Text(printable("" if cell is None else str(cell))) for cell in row))
        with console.capture() as captured:
            console.print(drawn)
        click.echo(re.sub(r" +\n", "\n", captured.get()), nl=False)


@contextmanager
def progress() -> Iterator[Progress]:
    """A progress bar on standard error, if that is a terminal."""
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
