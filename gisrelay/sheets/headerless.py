"""Gives a header to a file that has none, such as a bank's registry, and checks its totals."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from gisrelay.adapters.sheets.grid import Grid, place
from gisrelay.domain.catalogue import CommonPhrase, ReaderPhrase, Text
from gisrelay.domain.errors import SheetError, cause_of
from gisrelay.settings import LayoutSettings
from gisrelay.sheets import cells

# From third parties' parsers, and not from the bank. Contracts differ in the fields between the
# account and the sums, so those are read only in the layout of twelve.
_OF_ANY_CONTRACT = {"Дата оплаты": 1, "Код операции": 5, "Номер ЛС": 6, "Сумма": -3}
_OF_TWELVE = {"Плательщик": 7, "Адрес плательщика": 8, "Период": -4}
_PERIOD = re.compile(r"((0[1-9]|1[0-2])[0-9]{2})?")
_SBERBANK_START = re.compile(r"\d\d-\d\d-\d{4};\d\d-\d\d-\d\d(;.*){7}|=\d+(;[0-9,.]+){3}", re.S)


def sberbank(grids: Sequence[Grid]) -> LayoutSettings | None:
    """Return the layout of Sberbank's registry of payments, if the file begins as one does."""
    rows = list(grids[0].rows.values()) if len(grids) == 1 else []
    if not (rows and _SBERBANK_START.match(";".join(rows[0]))):
        return None
    # A semicolon in a name or an address makes a row wider, but leaves its period before the sums.
    paid = [row for row in rows if not row[0].startswith("=")]
    has_twelve = any(len(row) == 12 for row in paid) and all(
        len(row) == 12 or _PERIOD.fullmatch(_cell(row, _OF_TWELVE["Период"])) for row in paid
    )
    columns = _OF_ANY_CONTRACT | (_OF_TWELVE if has_twelve else {})
    return LayoutSettings("payments", columns, control="=", totals=(-3, -2, -1))


def headed(grid: Grid, layout: LayoutSettings) -> dict[int, list[str]]:
    """Return the sheet's rows with the layout's columns alone, in its order. Raises `SheetError`.

    Several registries may have been joined, so each control line covers the rows since the last.
    """
    rows: dict[int, list[str]] = {}
    unchecked: list[int] = []
    for number, row in grid.rows.items():
        if layout.control and row[0].strip().startswith(layout.control):
            for cause in _faults(grid, layout, number, unchecked):
                raise SheetError(CommonPhrase.AT_FIELD(field=place(grid.name, number), cause=cause))
            unchecked = []
        elif not (len(row) == 1 and row[0].startswith("#")):
            rows[number] = [_cell(row, position) for position in layout.columns.values()]
            unchecked.append(number)
    if layout.control and unchecked:
        raise SheetError(ReaderPhrase.NO_CONTROL_LINE(mark=layout.control))
    return rows


def _faults(
    grid: Grid, layout: LayoutSettings, number: int, covered: Sequence[int]
) -> Iterator[Text]:
    """Yield how a control line disagrees with the rows that it covers."""
    count, *totals = grid.rows[number]
    if (count := count.strip().removeprefix(layout.control).strip()) != str(len(covered)):
        yield ReaderPhrase.WRONG_COUNT(stated=count[:20], found=len(covered))
    for index, position in enumerate(layout.totals):
        stated = _sum(grid, number, _cell(totals, index + 1))
        found = sum(_sum(grid, each, _cell(grid.rows[each], position)) for each in covered)
        if stated != found:
            yield ReaderPhrase.WRONG_TOTAL(stated=f"{stated:.2f}", found=f"{found:.2f}")


def _sum(grid: Grid, number: int, cell: str) -> Decimal:
    try:
        return Decimal(cells.signed(cells.tidied(cell)))
    except ValueError as error:
        cause = ReaderPhrase.TOTAL_UNCHECKED(cause=cause_of(error))
        raise SheetError(
            CommonPhrase.AT_FIELD(field=place(grid.name, number), cause=cause)
        ) from None


def _cell(row: Sequence[str], position: int) -> str:
    """Return the cell at a position that counts from 1, or from the end if it is negative."""
    return row[position - (position > 0)] if abs(position) <= len(row) else ""
