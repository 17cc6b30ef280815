"""Writes the result of `diff` as a spreadsheet: the counts, and a row for each differing field."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import TYPE_CHECKING, BinaryIO

from gisrelay.adapters.sheets import writing
from gisrelay.adapters.sheets.writing import Kind, Page
from gisrelay.application.comparing.diff import DiffLine, DiffState
from gisrelay.domain.catalogue import DIFF_WORDS, Language
from gisrelay.domain.matching.differences import Difference
from gisrelay.field_labels import row_label, worded_difference

if TYPE_CHECKING:
    from gisrelay.api.diff import Diff


def write(found: "Diff", file: BinaryIO, *, kind: Kind, language: Language) -> None:
    """Write a sheet of counts and one of lines, trouble first. A CSV file has only the lines."""
    words = DIFF_WORDS.templates(language)
    states, unread = words["states"], words["gap"]
    totals = [[states[state], str(number)] for state, number in found.counts.items()]
    totals.append([unread, str(len(found.gaps))])

    def house(guid: str) -> str:
        return found.addresses.get(guid, guid)

    def rows_of(line: DiffLine) -> Iterator[list[str]]:
        about = [
            states[line.state],
            house(line.house),
            line.key or "",
            line.gis_id or "",
            label(found, line, language),
        ]
        note = line.note.render(language) if line.note else ""
        for each in line.fields:
            yield [*about, *cells(found, each, language), note]
        if not line.fields:
            yield [*about, "", "", "", note]

    rows = [
        [
            unread,
            house(gap.house),
            gap.key or "",
            "",
            gap.period,
            "",
            "",
            "",
            gap.reason.render(language),
        ]
        for gap in found.gaps
    ]
    ordered = sorted(found.lines, key=lambda line: line.state is DiffState.SAME)
    rows += (row for line in ordered for row in rows_of(line))
    pages = [
        Page(list(words["counts"].values()), totals, title=words["summary"]),
        Page(list(words["lines"].values()), rows, title=words["title"]),
    ]
    writing.write(pages if kind == "xlsx" else pages[1:], file, kind, words["title"])


def cells(found: "Diff", difference: Difference, language: Language) -> list[str]:
    """Return a field, ours and GIS's. English keeps the names that records are written in."""
    if language == "en":
        return [found.readable(each or "", language) for each in astuple(difference)]
    return [each or "" for each in astuple(worded_difference(difference, found.names, language))]


def label(found: "Diff", line: DiffLine, language: Language) -> str:
    """Return what GIS's row is called. English keeps the names that records are written in."""
    is_raw = language == "en"
    return found.readable(line.label) if is_raw else row_label(line.label, found.names, language)
