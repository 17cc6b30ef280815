"""Writes a record in its table's own columns, where reading those gives the very same record."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from gisrelay.application.intake import validation
from gisrelay.application.ports import Ports
from gisrelay.application.queries.directory import read_directory
from gisrelay.domain.catalogue import Language
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, SchemaError
from gisrelay.domain.values import Data
from gisrelay.sheets import cells
from gisrelay.sheets.columns import ADDRESS, HOUSE, KEY, Column, Values
from gisrelay.sheets.tables import table_for

Texts: TypeAlias = dict[Column, str]
"""The filled cells of one row."""


class StandardRows:
    """Turns the records of one operation into rows."""

    def __init__(self, ports: Ports, operation: str, language: Language) -> None:
        self._ports = ports
        self._operation = operation
        self._language: Language = language
        self._addresses = read_directory(ports).houses
        self.table = table_for(ports.recipes, operation)

    def of(self, record: Data) -> list[Texts] | None:
        """Return a record's rows, or None if the columns cannot hold all of it."""
        try:
            rows = [self._written(each) for each in self.table.rows(record)]
            again = self.table.record(*_read(rows))
            is_same = again["data"] == record["data"] and again["context"] == record["context"]
            return rows if is_same or self._content(again) == self._content(record) else None
        except (ValueError, InvalidRecordError, SchemaError):  # a reader may have no schemas
            return None

    def columns(self, rows: Iterable[Texts]) -> list[Column]:
        """Return the template's columns, and any others of the table that a row fills."""
        used = {column for row in rows for column in row}
        return [each for each in self.table.columns if each.in_template or each in used]

    def _written(self, values: Mapping[str, object]) -> Texts:
        if address := self._addresses.of(str(values.get(HOUSE.field, ""))):
            values = {ADDRESS.field: address, **values}
        return {
            column: column.written(str(values[column.field]), self._language)
            for column in self.table.columns
            if values.get(column.field) not in (None, "")
        }

    def _content(self, record: Data) -> Content:
        """Return the record spelled as it is stored, so that a list of one equals its item."""
        ports, recipe = self._ports, self._ports.recipes.get(self._operation)
        assert recipe, "only an operation with a recipe has columns"
        layout = ports.codec.layout(self._operation)
        with validation.blaming(recipe):
            data, context = dict(record["data"]), dict(record["context"])
            context.pop(validation.ADDRESS, None)  # it is no part of the content
            return validation.checked_content(ports, layout, recipe, data, context)


def _read(rows: Iterable[Texts]) -> tuple[Values, list[Values]]:
    """Return the values and the lines that the reader would make of the rows."""
    values: Values = {KEY.field: "any"}  # the rows will have their key
    lines: list[Values] = []
    for row in rows:
        line: Values = {}
        for column, text in row.items():
            if value := (tidy := cells.tidied(text)) and column.value(tidy):
                (line if column.per_line else values)[column.field] = value
        lines += [line] if line else []
    return values, lines
