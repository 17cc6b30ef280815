"""Completes a bill's rows with the kinds in the portal's list of services, and with its key."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from gisrelay.adapters.sheets.grid import Grid
from gisrelay.application.ports import Ports
from gisrelay.domain.catalogue import BillSheetPhrase
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes.billing.bills import Bills
from gisrelay.domain.recipes.pulling import key_in_house
from gisrelay.sheets import cells
from gisrelay.sheets.building import from_lines, require
from gisrelay.sheets.columns import HOUSE, KEY, Values
from gisrelay.sheets.kinds import bill_columns as columns
from gisrelay.sheets.kinds import bill_lines
from gisrelay.sheets.kinds.bill_columns import KIND, NAME, PART_OF
from gisrelay.sheets.kinds.readings import RESOURCES
from gisrelay.sheets.portal.bills import LISTED

_IS_SHARED = "key is another house's"


def key_of(values: Values) -> str:
    """Return the bill's account, month and number, as `pull` does.

    Part of the stored contract: with another key, a file would not be a repeat of itself.
    """
    if own := values.get(KEY.field):
        return own
    account = next((each for each in columns.ACCOUNTS if each in values), columns.ACCOUNT)
    require(values, account, columns.PERIOD)
    key = "/".join(values[n] for n in (account, columns.PERIOD, columns.NUMBER) if n in values)
    return key_in_house(key, values[HOUSE.field]) if _IS_SHARED in values else key


class BillCompleter:
    """Completes the bills of one file."""

    def __init__(self, ports: Ports, grids: Sequence[Grid]) -> None:
        self._ports = ports
        self._houses: dict[tuple[str, str], str] = {}
        self._listed: dict[str, dict[str, str]] = defaultdict(dict)
        for book, name, code in (each for grid in grids for each in _listed_in(grid)):
            kind = (
                bill_lines.KIND_OF_BOOK.get(int(book))
                if book.isdecimal() and not book[9:]
                else None
            )
            is_a_heading = kind == columns.NEED and "." not in code
            if kind and not is_a_heading:
                self._listed[cells.folded(name)][kind] = code

    def __call__(self, org: str, values: Values, lines: Sequence[Values]) -> None:
        """Give the lines their kinds, and take out the details that GIS has no place for."""
        is_debt = values.get(columns.TYPE) == columns.DEBT_BILL
        if self._listed:
            from_lines(lines, lambda line: self._look_up(line, is_debt=is_debt))
        for line in lines:
            layout = bill_lines.layout_of(bill_lines.kind_of(line), line, is_debt=is_debt)
            for field in bill_lines.details_with_no_place(line, layout):
                del line[field]
        if KEY.field not in values and HOUSE.field in values and self._is_shared(org, values):
            values[_IS_SHARED] = "true"

    def _look_up(self, line: Values, *, is_debt: bool) -> Values:
        """Add the kind that the list gives the line's name, unless it is a kind of its own."""
        name = line.get(NAME, "")
        listed = self._listed.get(cells.folded(name), {})
        if listed and KIND not in line and bill_lines.kind_by_name(name) != columns.REPAIR:
            kinds = _likely(list(listed), line, is_debt=is_debt)
            if kinds[1:]:
                books = (str(book) for book, n in bill_lines.KIND_OF_BOOK.items() if n in kinds)
                cause = BillSheetPhrase.KIND_IS_UNCLEAR(name=name, books=", ".join(books))
                raise InvalidRecordError(Problem(NAME, cause))
            line[KIND] = kinds[0]
        # The headings of the book of common needs have the codes of the resources.
        heading = listed.get(columns.NEED, "").partition(".")[0]
        if line.get(KIND) == columns.NEED and heading in RESOURCES.spellings:
            line.setdefault(PART_OF, RESOURCES.spelled(heading, "ru"))
        return line

    def _is_shared(self, org: str, values: Values) -> bool:
        """Return whether the bill needs its house in its key, since another house's has the key."""
        key, house = key_of(values), values[HOUSE.field]
        with self._ports.store.read() as tx:
            if tx.records.find(org, Bills.operation, key_in_house(key, house)):
                return True
            stream = tx.records.find(org, Bills.operation, key)
            held = tx.records.get(stream) if stream else None
        return ((held and held.house) or self._houses.setdefault((org, key), house)) != house


def _likely(kinds: list[str], line: Values, *, is_debt: bool) -> list[str]:
    """Return those kinds of a name that the row's other cells allow, or all if they allow none."""
    if columns.UTILITY in kinds and columns.GROUP in kinds:  # a group has no one rate
        kinds.remove(columns.GROUP if is_debt or "Rate" in line else columns.UTILITY)
    if "Volume" in line:  # it is the flat's own consumption
        return [each for each in kinds if each not in (columns.RESOURCE, columns.NEED)] or kinds
    return kinds


def _listed_in(grid: Grid) -> Iterator[list[str]]:
    """Yield the book, name and code of each service, if the sheet is the portal's list of them."""
    rows = iter(grid.rows.values())
    header = [cells.folded(each) for each in next(rows, ())]
    if all(cells.folded(each) in header for each in LISTED):
        indexes = [header.index(cells.folded(each)) for each in LISTED]
        yield from (["".join(row[n : n + 1]).strip() for n in indexes] for row in rows)
