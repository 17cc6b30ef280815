"""`gisrelay diff`: compares records with what GIS holds."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from gisrelay import Diff, DiffLine, DiffState
from gisrelay.adapters.sheets.files import kind_to_write
from gisrelay.cli import output
from gisrelay.cli.common import open_relay
from gisrelay.cli.options import (
    config_option,
    json_option,
    language_option,
    sheet_options,
    terminal_language,
)
from gisrelay.cli.output import worded
from gisrelay.cli.surveying import house_named, name_gaps, showing_progress, survey_options
from gisrelay.domain.catalogue import DIFF_WORDS, CommandPhrase, CommonPhrase, Language
from gisrelay.domain.matching.differences import Difference
from gisrelay.sheets import diff_report

_PATH = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("operation")
@click.argument("file", type=_PATH, required=False)
@survey_options
@sheet_options
@click.option("-o", "--output", "to", type=_PATH, help="Also write a new .xlsx or .csv file.")
@language_option
@json_option
@config_option
def diff(
    operation: str,
    file: Path | None,
    org: str,
    house: str | None,
    period: str | None,
    fresh: bool,
    to: Path | None,
    language: Language,
    as_json: bool,
    **reading: Any,
) -> None:
    """Compare FILE, or else the latest submitted records, with what GIS holds now.

    It submits and sends nothing, and needs no worker. The exit code is 1 unless everything was
    compared and is the same. If it is stopped, the same command carries on.

    \b
    Example:
      gisrelay diff importAccountData accounts.xlsx --org GUID -o check.xlsx
    """
    kind = kind_to_write(str(to)) if to else "xlsx"
    with output.new_file(to) if to else nullcontext() as report, open_relay() as relay:
        with showing_progress() as show:
            found = relay.org(org).diff(
                operation,
                file,
                house=house,
                period=period,
                fresh=fresh,
                on_progress=show,
                **reading,
            )
        if report:
            found.write(report, kind=kind, language=language)
    for note in found.notes:
        output.tell(CommonPhrase.AT_FIELD(field=str(file), cause=note.text), err=True)
    (_as_json if as_json else _as_tables)(found)
    name_gaps(found.gaps, CommandPhrase.NOT_COMPARED(), found.addresses)
    sys.exit(0 if found.is_clean else 1)


def _as_json(found: Diff) -> None:
    for line in found.lines:
        named = {"state": line.state, "key": line.key, "gis_id": line.gis_id, "fields": line.fields}
        rest = {"house": line.house, "label": line.label, "note": line.note and str(line.note)}
        output.json_line(named | {name: value or None for name, value in rest.items()})


def _as_tables(found: Diff) -> None:
    """Print the counts, and then for each house the lines that are not the same."""
    counts = ", ".join(_so_many(number, _state(state)) for state, number in found.counts.items())
    unread = DIFF_WORDS.templates(terminal_language())["gap"]
    output.say(f"{counts}; {_so_many(len(found.gaps), unread)}" if found.gaps else counts)
    unequal = (line for line in found.lines if line.state is not DiffState.SAME)
    for house, lines in groupby(unequal, key=lambda line: line.house):
        named = CommandPhrase.OF_HOUSE(house=house_named(house, found.addresses))
        output.say(f"\n{worded(named if house else CommandPhrase.OF_NO_HOUSE())}")
        headers = worded(CommandPhrase.DIFF_COLUMNS()).split("|")
        output.table(headers, (row for line in lines for row in _rows(found, line)))


def _so_many(number: int, state: str) -> str:
    return worded(CommandPhrase.SO_MANY(number=number, state=state))


def _state(state: DiffState) -> str:
    """Return a state's word, which in English is the one that --json prints."""
    language = terminal_language()
    return state if language == "en" else DIFF_WORDS.templates(language)["states"][state]


def _rows(found: Diff, line: DiffLine) -> Iterator[Sequence[object]]:
    """Yield a row for each field of a line. Only the first names the record."""
    is_unsure = line.state in (DiffState.ONLY_GIS, DiffState.PROBABLY_SAME)
    gis_id = f"({line.gis_id})" if line.gis_id and line.gis_id not in line.label else ""
    row = " ".join(filter(None, [diff_report.label(found, line, terminal_language()), gis_id]))
    notes = [CommandPhrase.GIS_HOLDS(row=row) if is_unsure else None, line.note]
    first, *rest = [_cells(found, each) for each in line.fields] or [["", "", ""]]
    yield [_state(line.state), line.key, *first, "; ".join(map(worded, filter(None, notes)))]
    yield from (["", "", *cells, ""] for cells in rest)


def _cells(found: Diff, difference: Difference) -> list[str]:
    name, ours, gis = diff_report.cells(found, difference, terminal_language())
    return [name, ours or worded(CommandPhrase.TO_CLEAR()), gis or worded(CommandPhrase.NO_VALUE())]
