"""Writes the result of `diff` as a spreadsheet: the counts, and a row for each differing field."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

from gisrelay.adapters.sheets import writing
from gisrelay.adapters.sheets.writing import Kind, Page
from gisrelay.application.comparing.diff import DiffLine, DiffState
from gisrelay.domain.catalogue import DIFF_WORDS, Language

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
            found.readable(line.label, language),
        ]
        note = line.note.render(language) if line.note else ""
        for each in line.fields:
            values = (each.field, each.ours or "", each.gis or "")
            yield [*about, *(found.readable(value, language) for value in values), note]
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
