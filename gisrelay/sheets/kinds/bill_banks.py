"""Works out from a bill's rows to which bank accounts it is paid, and how much to each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import TypeAlias

from gisrelay.domain.catalogue import BillSheetPhrase, SheetPhrase
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.values import Data, repeated
from gisrelay.sheets.building import OfRow, from_lines, require
from gisrelay.sheets.columns import Values
from gisrelay.sheets.kinds import bill_columns as columns
from gisrelay.sheets.kinds import bill_lines
from gisrelay.sheets.kinds.bill_charges import Line, total
from gisrelay.sheets.kinds.bill_columns import BANK, BANK_NUMBER, KIND, NAME, PAYABLE, SHARE

_Bank: TypeAlias = tuple[str, ...]

_BANKS, _ONE, _SEVERAL = (
    "PaymentInformation",
    "PaymentInformationDetails",
    "DetailsPaymentInformation",
)
_SHARE_SUM = "TotalPayableByPaymentInformation"
# A group is paid by its services, and common needs with their upkeep.
_NO_POINTER = (columns.GROUP, columns.RESOURCE, columns.NEED, columns.COMPONENT)


def banks_of(values: Values, rows: Sequence[Values], lines: Sequence[Line]) -> tuple[Data, Data]:
    """Return the bank details for a bill's context and data, and point each line at its bank."""
    general = _bank_in(values, columns.BILLS_BANK)
    shares = _shares(lines)
    numbered = {n.cells[BANK_NUMBER]: bank for bank, n in shares.items() if BANK_NUMBER in n.cells}
    charges = [each for each in lines if each.kind not in (SHARE, columns.COMPONENT)]
    in_rows = from_lines(rows, _bank_cells)
    named = {each: _bank_of(each, numbered, general) for each in charges}

    first_rows: dict[_Bank, int] = {bank: line.part.row for bank, line in shares.items()}
    for line, bank in named.items():
        if bank:
            first_rows.setdefault(bank, line.part.row)
    if not first_rows:  # a row may give the bank, and no line
        first_rows = {tuple(each.values()): each.row for each in in_rows if each}
    if not first_rows:
        require(values, *BANK)
    for row, each in zip(rows, in_rows, strict=True):
        if row == each and not general and tuple(each.values()) not in first_rows:
            raise InvalidRecordError(Problem(f"rows[{each.row}].{NAME}", SheetPhrase.NO_VALUE()))
    _check_not_only_repair(named)
    places = {bank: str(n) for n, bank in enumerate(first_rows, start=1)}
    context = {
        _BANKS: [OfRow(dict(zip(BANK, n, strict=True)), row) for n, row in first_rows.items()]
    }

    paid_to = _pointed(named, places)
    if len(places) == 1:
        details = next((each.part for each in shares.values() if each.part), None)
        return context, {BANK_NUMBER: "1"} | ({_ONE: details} if details else {})
    several = []
    for bank, place in places.items():
        given = shares[bank].part if bank in shares else {}
        if _SHARE_SUM not in given and paid_to[None]:
            cell = BANK_NUMBER if numbered else BANK[1]
            raise paid_to[None][0].refusal(cell, BillSheetPhrase.WHICH_BANK())
        share = {BANK_NUMBER: place, _SHARE_SUM: total(paid_to[bank])} | given
        several.append(OfRow(share, first_rows[bank]))
    return context, {_SEVERAL: several}


def rows_with_banks(record: Data, rows: Sequence[dict[str, object]]) -> Iterator[dict[str, object]]:
    """Yield the rows with their bank's cells, or else followed by a row for each bank."""
    banks, data = repeated(record["context"].get(_BANKS)), record["data"]
    if len(banks) == 1 and _ONE not in data and not any(row[BANK_NUMBER] for row in rows):
        yield from (row | banks[0] for row in rows)
        return
    yield from rows
    shares = {each.get(BANK_NUMBER): each for each in repeated(data.get(_SEVERAL))}
    charges = [row for row in rows if row[KIND] not in _NO_POINTER]
    is_all_pointed = len(banks) > 1 and all(row[BANK_NUMBER] for row in charges)
    for place, bank in ((str(n), each) for n, each in enumerate(banks, start=1)):
        share = bill_lines.line_of(shares.get(place) or data.get(_ONE, {}), SHARE)
        own = (Decimal(str(row[PAYABLE] or 0)) for row in charges if row[BANK_NUMBER] == place)
        if is_all_pointed and Decimal(str(share[PAYABLE] or 0)) == sum(own):
            share[PAYABLE] = None  # it would go stale in an edited bill
        yield share | bank | {BANK_NUMBER: place}


def _bank_cells(row: Values) -> Data:
    return dict(zip(BANK, _bank_in(row) or (), strict=False))


def _bank_in(values: Values, fields: Sequence[str] = BANK) -> _Bank | None:
    if fields[0] not in values and fields[1] not in values:
        return None
    require(values, *fields)
    return values[fields[0]], values[fields[1]]


def _shares(lines: Sequence[Line]) -> dict[_Bank, Line]:
    """Return the rows of payment details by their banks. No bank or number may come twice."""
    found: dict[_Bank, Line] = {}
    numbers: set[str | None] = set()
    for line in (each for each in lines if each.kind == SHARE):
        bank, number = tuple(line.cells[each] for each in BANK), line.cells.get(BANK_NUMBER)
        if bank in found or (number and number in numbers):
            name = bank[1] if bank in found else str(number)
            raise line.refusal(
                BANK[1] if bank in found else BANK_NUMBER, BillSheetPhrase.BANK_TWICE(name=name)
            )
        found[bank] = line
        numbers.add(number)
    return found


def _bank_of(line: Line, numbered: dict[str, _Bank], general: _Bank | None) -> _Bank | None:
    if number := line.cells.get(BANK_NUMBER):
        if number not in numbered:
            raise line.refusal(BANK_NUMBER, BillSheetPhrase.NO_SUCH_BANK())
        return numbered[number]
    return None if general and line.kind in _NO_POINTER else general or _bank_in(line.cells)


def _check_not_only_repair(named: dict[Line, _Bank | None]) -> None:
    """Refuse to give the other lines a bank account that only capital repair names."""
    if {line.kind for line, bank in named.items() if bank} == {columns.REPAIR}:
        for line in (each for each in named if each.kind != columns.REPAIR):
            raise line.refusal(BANK[1], BillSheetPhrase.ONLY_REPAIR_HAS_A_BANK())


def _pointed(
    named: dict[Line, _Bank | None], places: dict[_Bank, str]
) -> dict[_Bank | None, list[Line]]:
    """Write each line's pointer, unless it goes without saying. Return the lines by their banks."""
    paid_to: dict[_Bank | None, list[Line]] = defaultdict(list)
    for line, bank in named.items():
        outer = line
        while outer.whole:
            outer = outer.whole
        if line.kind not in _NO_POINTER:
            paid_to[bank].append(line)
            if bank and (len(places) > 1 or BANK_NUMBER in line.cells):
                line.part[BANK_NUMBER] = places[bank]
        elif bank and len(places) > 1 and outer.kind != columns.GROUP and bank != named[outer]:
            cell = BANK_NUMBER if BANK_NUMBER in line.cells else BANK[1]
            raise line.refusal(cell, BillSheetPhrase.BANK_OF_THE_WHOLE())
    return paid_to
