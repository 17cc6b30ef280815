"""Reads the cells of a row as values, and names those that cannot be read."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from gisrelay.adapters.sheets.grid import Number, place
from gisrelay.domain.catalogue import LANGUAGES, SheetPhrase, Text
from gisrelay.domain.content import Source
from gisrelay.domain.errors import BadValueError, Problem, cause_of
from gisrelay.sheets import cells
from gisrelay.sheets.blocks import Block
from gisrelay.sheets.columns import CLEAR, JSON, NOT_SENT, REASON, Values

_MAY_BE_THOUSANDS = re.compile(r"[-−]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_DECIMAL_MARK = re.compile(r"([.,])[0-9]+$")
_BOTH_MARKS = re.compile(r"[0-9](,[0-9]{3}\.|\.[0-9]{3},)[0-9]")


class ReadRow(NamedTuple):
    """A row's place in the file, the values of its good cells and the problems of the rest."""

    block: Block
    number: int
    values: Values
    problems: list[Problem]

    @property
    def location(self) -> Text:
        """The row's place, as its user would look for it."""
        return place(self.block.sheet, self.number)

    def source(self) -> Source:
        """Return the row as its user wrote it, without the reason that it once came back for."""
        block, row = self.block, self.block.rows[self.number]
        kept = [
            (heading or "", str(cell or ""))
            for column, heading, cell in zip_longest(block.columns, block.header, row)
            if column is not REASON
        ]
        return Source(*zip(*kept, strict=True))


class RowReader:
    """Reads the rows of one block."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._unread = frozenset(block.indexes("", NOT_SENT, REASON.field))
        self._reasons = block.indexes(REASON.field)
        self._alternatives = list(block.alternatives())
        self._marks = _decimal_marks(block)
        # Houses, services and rates repeat. A `Number` equals its text, but may mean otherwise.
        self._value = lru_cache(maxsize=8192, typed=True)(self._value_of)

    def read(self, number: int) -> ReadRow:
        """Return the row with that number."""
        block, row = self._block, self._block.rows[number]
        reason = "".join(row[n] for n in self._reasons if n < len(row))
        values: Values = {}
        problems: list[Problem] = []
        for index, cell in enumerate(row):
            if not cell or index in self._unread:
                continue
            column = block.columns[index] if index < len(block.columns) else None
            try:
                value = self._value(index, cell, reason)
                if value and column and values.setdefault(column.field, value) != value:
                    raise BadValueError(SheetPhrase.TWO_VALUES())
            except ValueError as error:
                field = column.field if column else block.heading(index)
                problems.append(Problem(field, cause_of(error)))
        for column, other in self._alternatives:
            if values.get(other.field, CLEAR) != CLEAR:
                values.pop(column.field, None)
        return ReadRow(block, number, values, problems)

    def _value_of(self, index: int, cell: str, reason: str) -> str:
        columns = self._block.columns
        column = columns[index] if index < len(columns) else None
        if not (text := cell if column is JSON else cells.tidied(cell)):
            return ""
        if column is None:
            raise BadValueError(SheetPhrase.NO_HEADING(cell=text))
        if index in self._marks:
            _check_thousands(text, self._marks[index], reason)
        return column.value(text)


def _decimal_marks(block: Block) -> dict[int, set[str]]:
    """Return for each column of numbers the marks that it clearly uses for decimals.

    A column that shows none follows any number such as 1,234.5 in the other columns.
    """
    marks: dict[int, set[str]] = {}
    after_thousands: set[str] = set()
    for index, column in enumerate(block.columns):
        if column and column.read in (cells.number, cells.signed):
            own = (row[index] for row in block.rows.values() if len(row) > index)
            typed = {cell.strip() for cell in own if not isinstance(cell, Number)}
            marks[index] = _marks_in(typed)
            after_thousands |= _marks_in(filter(_BOTH_MARKS.search, typed))
    return {index: own or after_thousands for index, own in marks.items()}


def _marks_in(typed: Iterable[str]) -> set[str]:
    return {
        mark[1]
        for cell in typed
        if (mark := _DECIMAL_MARK.search(cell)) and cell.count(mark[1]) == 1
        if not _MAY_BE_THOUSANDS.fullmatch(cell)
    }


def _check_thousands(text: str, marks: set[str], reason: str) -> None:
    """Refuse a number such as 1.234 if the column's other cells have another decimal mark.

    A returned row is no longer among the rows that made it unclear, so its `reason` is checked too.
    """
    if isinstance(text, Number) or not (found := _MAY_BE_THOUSANDS.fullmatch(text)):
        return
    own, other = found[1], "." if found[1] == "," else ","
    cause = SheetPhrase.THOUSANDS_OR_DECIMALS(
        cell=text, mark=other, whole=text.replace(own, ""), decimal=text.replace(own, other)
    )
    came_back_for_it = reason and any(cause.render(each) in reason for each in LANGUAGES)
    if marks == {other} or came_back_for_it:
        raise BadValueError(cause)
