"""Writes pulled records as a spreadsheet: in the operation's own columns, or else as JSON."""

import re
from typing import BinaryIO

from gisrelay.adapters import jsonlines
from gisrelay.adapters.sheets import writing
from gisrelay.adapters.sheets.grid import MAX_CELL_LENGTH
from gisrelay.adapters.sheets.writing import Kind, Page
from gisrelay.domain.catalogue import Language, PullPhrase, Text
from gisrelay.domain.values import Data
from gisrelay.sheets import cells
from gisrelay.sheets.columns import DUE, JSON, KEY, ORG, PULLED, Column
from gisrelay.sheets.standard_rows import StandardRows, Texts

_WORKBOOK_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
_DIGITS_THAT_EXCEL_LOSES = re.compile("0[0-9]+|[0-9]{12,}")


class PulledRows:
    """Collects the rows of one sheet. Reading it gives the very records that were added."""

    def __init__(
        self, standard: StandardRows, file: BinaryIO, kind: Kind, language: Language
    ) -> None:
        self._standard = standard
        self._file = file
        self._kind: Kind = kind
        self._language: Language = language
        self._rows: list[Texts] = []

    def add(self, record: Data) -> Text | None:
        """Add a record's rows, or return the reason why none can hold it."""
        content = {"context": record["context"], "data": record["data"]}
        has_plain_key = _is_plain(record["key"]) and _reads_back(KEY, record["key"])
        rows = self._standard.of(content) if has_plain_key else None
        if rows is None or not all(_is_plain(text) for row in rows for text in row.values()):
            spelled = jsonlines.spelled(({} if has_plain_key else {"key": record["key"]}) | content)
            rows = [{JSON: _WORKBOOK_ESCAPE.sub(r"\\u005f", spelled)}]
            if len(rows[0][JSON]) > MAX_CELL_LENGTH:
                return PullPhrase.TOO_LONG_FOR_A_CELL()
        common = {ORG: record["org"], PULLED: record[PULLED.field]}
        common |= {KEY: record["key"]} if has_plain_key else {}
        self._rows += (row | common for row in rows)
        return None

    def finish(self) -> None:
        """Write the sheet, with the template's columns and any others that a row fills."""
        table, own = self._standard.table, self._standard.columns(self._rows)
        last = [ORG, *[JSON] * (JSON in own or table.needs[0] == (JSON.field,)), PULLED]
        columns = [KEY, *(each for each in own if each not in (KEY, DUE, *last)), *last]
        header = [each.heading(self._language) for each in columns]
        rows = [[self._cell(each, row.get(each, "")) for each in columns] for row in self._rows]
        writing.write([Page(header, rows)], self._file, self._kind, table.name)

    def _cell(self, column: Column, text: str) -> str:
        """Keep an id such as 007 text in CSV. Saved again as 7, it would count as an edit."""
        is_an_id = column.read in cells.IDENTIFIERS
        is_at_risk = self._kind == "csv" and is_an_id and _DIGITS_THAT_EXCEL_LOSES.fullmatch(text)
        return f"'{text}" if is_at_risk else text


def _is_plain(text: str) -> bool:
    return text.isprintable() and not _WORKBOOK_ESCAPE.search(text)


def _reads_back(column: Column, text: str) -> bool:
    try:
        return column.value(cells.tidied(text)) == text
    except ValueError:
        return False
