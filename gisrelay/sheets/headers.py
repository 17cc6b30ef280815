"""Finds a sheet's headers, and tells which column each heading is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase

from gisrelay.adapters.sheets.grid import Grid, place
from gisrelay.domain.catalogue import (
    CommonPhrase,
    SheetPhrase,
    Text,
)
from gisrelay.domain.errors import SettingsError, SheetError, suggest
from gisrelay.settings import SheetsSettings
from gisrelay.sheets.cells import folded
from gisrelay.sheets.table import JSON, OPERATION, UNUSED, Column, Table


@dataclass(slots=True)
class Block:
    """A header and the rows below it. An unknown heading has no column."""

    sheet: str
    number: int
    header: tuple[str, ...]
    columns: Sequence[Column | None]
    title: dict[int, list[str]]
    rows: dict[int, list[str]] = field(default_factory=dict)

    def has(self, *fields: str) -> bool:
        """Return whether the header has a column for any of those fields."""
        return bool(self.indexes(*fields))

    def indexes(self, *fields: str) -> list[int]:
        """Return the positions of the columns that fill those fields."""
        return [n for n, column in enumerate(self.columns) if column and column.field in fields]

    def heading(self, index: int) -> str | Text:
        """Return a column's heading as the user wrote it, or else Excel's letters for it."""
        if index < len(self.header) and self.header[index].strip():
            return " ".join(self.header[index].split())
        high, low = divmod(index, 26)
        return SheetPhrase.COLUMN(
            letter=(ascii_uppercase[high - 1] if high else "") + ascii_uppercase[low]
        )


class Headings:
    """Recognises the headings of one table, and those that the settings map or ignore."""

    def __init__(self, table: Table, settings: SheetsSettings, ignore: Iterable[str] = ()) -> None:
        self.table = table
        standard = {
            folded(name): column
            for column in table.columns
            for name in (column.field, *column.headings.split("|"))
            if name
        }
        self._columns = dict(standard)
        for theirs, ours in getattr(settings, table.name, {}).items():
            if folded(ours) not in standard:
                cause = f"there is no column {ours!r}; {self._nearest(ours)}"
                raise SettingsError(f"sheets.{table.name}.{theirs}: {cause}")
            self._columns[_name(theirs)] = standard[folded(ours)]
        self._columns |= {_name(each): UNUSED for each in (*settings.ignore, *ignore)}

    def column(self, heading: str) -> Column | None:
        """Return the column that a heading names, or None if the heading is unknown."""
        return self._columns.get(_name(heading))

    def count(self, row: Sequence[str]) -> int:
        """Return how many of the table's columns a row names."""
        return len(set(filter(None, map(self.column, row))))

    def _is_header(self, row: Sequence[str]) -> bool:
        """Return whether a row names enough columns to be a header.

        A title may have two of our headings too, such as a date and an organisation.
        """
        names_records = any(
            each and each.field in self.table.needs[0] for each in map(self.column, row)
        )
        return self.count(row) >= (2 if names_records else 3)

    def blocks(self, grid: Grid) -> Iterator[Block]:
        """Yield each header of a sheet with its rows. Rows above the first header are a title."""
        block = None
        title: dict[int, list[str]] = {}
        for number, row in grid.rows.items():
            first = next(cell for cell in row if cell.strip())
            # Below a header only the first cell is tried, since most rows are no header.
            may_be_header = (
                not (block and block.rows) or first == block.header[0] or self.column(first)
            )
            if may_be_header and self._is_header(row):
                if block and block.rows:
                    yield block
                    title = {}
                block = Block(grid.name, number, tuple(row), list(map(self.column, row)), title)
            elif not (len(row) == 1 and first.startswith("#")):
                (block.rows if block else title)[number] = row
        if block:
            yield block

    def check(self, block: Block, others: Sequence["Headings"]) -> Iterator[str]:
        """Yield notes on a header. Raises `SheetError` if a column is unknown or lacking."""
        where, unknown = place(block.sheet, block.number), []
        for index, heading in enumerate(block.header):
            if block.columns[index] or not heading.strip():
                continue
            if block.has(OPERATION.field) and any(each.column(heading) for each in others):
                continue
            if any(row[index].strip() for row in block.rows.values() if len(row) > index):
                unknown.append(str(block.heading(index)))
            else:
                yield f"{where}: the column {block.heading(index)!r:.100} is unknown, and empty"
        if unknown:
            named = (f"{each!r:.100} ({self._nearest(each)})" for each in unknown[:20])
            raise SheetError(
                f"{where}: unknown column {', '.join(named)}. Rename it, map it in the settings "
                f"under [sheets.{self.table.name}], or leave it out with sheets.ignore or --ignore"
            )
        for group in () if block.has(JSON.field, OPERATION.field) else self.table.needs:
            if not block.has(*group):
                wanted = " or ".join(repr(self.table.column(each).heading("ru")) for each in group)
                raise SheetError(f"{where}: the header lacks the column {wanted}")

    def _nearest(self, heading: str) -> str:
        names = (each.heading(language) for each in self.table.columns for language in ("ru", "en"))
        hint = suggest(heading, names)
        is_near = hint.code == CommonPhrase.DID_YOU_MEAN.code
        return str(hint) if is_near else f"see `gisrelay template {self.table.name}`"


def _name(heading: str) -> str:
    return folded(heading) or heading.strip()
