"""Collects a workbook's cells into grids, within the limits, whatever the workbook's format."""

from dataclasses import replace

from gisrelay.adapters.sheets.grid import (
    MAX_CELL_LENGTH,
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_MERGED_RANGES,
    MAX_ROWS,
    MAX_SHEETS,
    CellCounter,
    Grid,
    check_limit,
    place,
)
from gisrelay.domain.catalogue import LimitPhrase, Text


class GridBuilder:
    """Takes sheets, their rows and their cells in turn. Rows count from 1, and columns from 0."""

    def __init__(self) -> None:
        self.grids: list[Grid] = []
        self.row_number = 0
        self._row: list[str] = []
        self._merges: list[tuple[int, int, int]] = []
        self._counter = CellCounter()
        self._rows = self._merged_cells = 0

    def start_sheet(self, name: str) -> None:
        check_limit(len(self.grids) + 1, MAX_SHEETS, LimitPhrase.SHEETS)
        self.grids.append(Grid(name, {}))
        self.row_number = 0

    def put(self, column: int, text: str) -> None:
        """Set a cell of the present row."""
        row = self._row
        if column >= MAX_COLUMNS:
            if text.strip():
                check_limit(column + 1, MAX_COLUMNS, LimitPhrase.COLUMNS, self._place())
        elif column == len(row):
            row.append(text)
        else:
            row += [""] * (column + 1 - len(row))
            row[column] = text

    def put_all(self, first_column: int, texts: list[str]) -> None:
        """Set neighbouring cells of the present row, which end within `MAX_COLUMNS`."""
        self._row += [""] * (first_column - len(self._row))
        self._row[first_column : first_column + len(texts)] = texts

    def check_cell_length(self, length: int) -> None:
        """Refuse a cell that comes in pieces as soon as they are too long."""
        if length > MAX_CELL_LENGTH:
            check_limit(length, MAX_CELL_LENGTH, LimitPhrase.CELL_LENGTH, self._place())

    def is_row_blank(self) -> bool:
        return not any(map(str.strip, self._row))

    def end_row(self, copies: int = 1) -> None:
        """Keep the present row under `row_number`, and any more copies of it below."""
        grid, row, self._row = self.grids[-1], self._row, []
        self._rows += copies
        check_limit(self._rows, MAX_ROWS, LimitPhrase.ROWS)
        for number in range(self.row_number, self.row_number + copies):
            earlier = grid.rows.get(number)
            self._counter.keep(grid, number, _joined(earlier, row) if earlier else row)

    def merge(self, top: int, bottom: int, column: int) -> None:
        """Note a merged cell by its first and last rows, and its first column."""
        if bottom > top:
            self._merges.append((top, bottom, column))
            check_limit(len(self._merges), MAX_MERGED_RANGES, LimitPhrase.MERGED_RANGES)

    def end_sheet(self, *, is_hidden: bool) -> None:
        """Put the rows in order, and copy each merged cell's value into the rows that it spans."""
        rows = self.grids[-1].rows
        numbers = sorted(rows)
        if numbers != list(rows):
            rows = {number: rows[number] for number in numbers}
        last = numbers[-1] if numbers else 0
        self._merged_cells += sum(max(min(end, last) - top, 0) for top, end, _ in self._merges)
        check_limit(self._merged_cells, MAX_CELLS, LimitPhrase.CELLS)
        for top, bottom, column in self._merges:
            if len(first := rows.get(top, [])) > column:
                for row in filter(None, map(rows.get, range(top + 1, min(bottom, last) + 1))):
                    if (lacking := column + 1 - len(row)) > 0:
                        self._counter.add(lacking)
                        row.extend([""] * lacking)
                    row[column] = first[column]
        self._merges.clear()
        self.grids[-1] = replace(self.grids[-1], rows=rows, is_hidden=is_hidden)

    def _place(self) -> Text:
        return place(self.grids[-1].name, self.row_number)


def _joined(earlier: list[str], later: list[str]) -> list[str]:
    """Join the parts of a row that its workbook gives twice, as some report writers do."""
    if any(old and new and old != new for old, new in zip(earlier, later, strict=False)):
        raise ValueError("a cell has two values")
    shared = [new or old for old, new in zip(earlier, later, strict=False)]
    return shared + earlier[len(shared) :] + later[len(shared) :]
