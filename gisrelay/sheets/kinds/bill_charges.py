"""Arranges a bill's lines as GIS does: by kind, and common needs inside the upkeep."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

from gisrelay.domain.book_names import name_key
from gisrelay.domain.catalogue import BillSheetPhrase, SheetPhrase, Text
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.values import Data, repeated
from gisrelay.sheets.building import OfRow, from_lines, month_of, picked
from gisrelay.sheets.columns import Values
from gisrelay.sheets.kinds import bill_columns as columns
from gisrelay.sheets.kinds import bill_lines
from gisrelay.sheets.kinds.bill_columns import (
    BANK_NUMBER,
    CODE,
    GROUP,
    HOUSING,
    KIND,
    LINE_PERIOD,
    NAME,
    NEED,
    PART_OF,
    PAYABLE,
    REPAIR,
    RESOURCE,
    SERVICES,
    UTILITY,
)
from gisrelay.sheets.kinds.bill_lines import ANY_SERVICE

_ELEMENTS = {
    UTILITY: "MunicipalService",
    HOUSING: "HousingService",
    columns.EXTRA: "AdditionalService",
}
_GROUP, _HEAD = "GroupMunicipalService", "TypeMunicipalService"
_INNER = {RESOURCE: "MunicipalResource", NEED: "GeneralMunicipalResource"}
_WHOLES = {NEED: RESOURCE, RESOURCE: HOUSING, UTILITY: GROUP}
_LISTS = {columns.PENALTY: "PenaltiesAndCourtCosts", columns.COMPONENT: "ComponentsOfCost"}
_REPAIR, _REPAIR_DEBT = "CapitalRepairCharge", "CapitalRepairDebt"
_YEAR, _MONTHS = "CapitalRepairYearCharge", "CapitalRepairMonthlyCharge"
_OF_THE_YEAR = ("Year", "orgPPAGUID", BANK_NUMBER)

CHARGES = ("ChargeInfo", _REPAIR, _YEAR, _LISTS[columns.PENALTY], "ChargeDebt", _REPAIR_DEBT)

_name_key = lru_cache(maxsize=1024)(name_key)


@dataclass(slots=True, eq=False)
class Line:
    """A row's `cells`, and the `part` of the record that they make. It may lie in a `whole`."""

    cells: Values
    kind: str
    part: OfRow
    whole: "Line | None" = None
    inner: list["Line"] = field(default_factory=list)

    @property
    def label(self) -> str:
        """What the row calls its service."""
        return next((self.cells[each] for each in SERVICES if each in self.cells), "")

    def refusal(self, column: str, cause: Text) -> InvalidRecordError:
        """Return the error that blames a cell of this line's row."""
        return InvalidRecordError(Problem(f"rows[{self.part.row}].{column}", cause))


def lines_from(rows: Sequence[Values], *, is_debt: bool) -> list[Line]:
    """Return the lines, each tied to the one that it is part of. Raises `InvalidRecordError`."""

    def build(row: Values) -> Data:
        return bill_lines.part_of_record(row, bill_lines.kind_of(row), is_debt=is_debt)

    built = zip(rows, from_lines(rows, build), strict=True)
    lines = [Line(row, bill_lines.kind_of(row), part) for row, part in built]
    named: dict[tuple[str, str, str | None], list[Line]] = defaultdict(list)
    for line in lines:
        named[_address(line.kind, line.label, line)].append(line)
    for line in [each for each in lines if each.kind == NEED]:
        resource = line.cells.get(PART_OF, "")
        if (code := bill_lines.resource_code(resource)) and not named[
            address := _address(RESOURCE, resource, line)
        ]:  # GIS wants an element around the line, and nothing in it but its code
            part = OfRow({"ServiceType": {"book": 2, "code": code}}, line.part.row)
            cells = picked(line.cells, LINE_PERIOD) | {NAME: resource}
            named[address].append(Line(cells, RESOURCE, part))
            lines += named[address]
    upkeep = [each for each in lines if each.kind == HOUSING]
    for line in lines:
        if whole := line.cells.get(PART_OF):
            _put_inside(line, named[_address(_WHOLES[line.kind], whole, line)])
        elif line.kind in _INNER:
            _put_inside(line, _upkeep_of(line, upkeep) if line.kind == RESOURCE else [])
    _check(lines)
    return lines


def add_common_needs(lines: Sequence[Line]) -> None:
    """Add the sums of the common needs to the upkeep's, which in GIS includes them."""
    for line in lines:
        if line.kind == HOUSING and line.inner:
            line.part[PAYABLE] = total([line, *line.inner])


def total(lines: Sequence[Line]) -> str:
    """Return the exact sum to pay. A resource that has none counts by the lines inside it."""
    found = sum((Decimal(n.part.get(PAYABLE) or total(n.inner)) for n in lines), Decimal())
    return f"{found:f}".rstrip("0").rstrip(".") if found % 1 else str(int(found))


def arranged(lines: Sequence[Line], *, is_debt: bool) -> Data:
    """Return the fields of a bill's data that hold its lines."""
    data: Data = defaultdict(list)
    months = []
    for line in lines:
        if line.kind in _INNER and line.whole:
            line.whole.part.setdefault(_INNER[line.kind], []).append(line.part)
        elif line.whole or line.kind == columns.SHARE:
            continue
        elif line.kind in _LISTS:
            data[_LISTS[line.kind]].append(line.part)
        elif line.kind != REPAIR:
            data["ChargeDebt" if is_debt else "ChargeInfo"].append(_charge(line))
        elif is_debt:
            data[_REPAIR_DEBT].append(line.part)
        elif LINE_PERIOD in line.cells:
            months.append(line)
        else:
            data[_REPAIR] = line.part
    return dict(data) | ({_YEAR: _year_of_repair(months)} if months else {})


def rows_of(data: Data) -> Iterator[dict[str, object]]:
    """Yield the cells of each line of a bill's data: the reverse of `lines_from` and `arranged`."""
    for charge in (*repeated(data.get("ChargeInfo")), *repeated(data.get("ChargeDebt"))):
        for kind, element in _ELEMENTS.items():
            if element in charge:
                yield from _with_inner(charge[element], kind)
        if group := charge.get(_GROUP):
            yield (head := _row(group.get(_HEAD, {}), GROUP))
            for each in repeated(group.get(_ELEMENTS[UTILITY])):
                yield _row(each, UTILITY) | {PART_OF: _label(head)}
    year = data.get(_YEAR, {})
    months = (picked(year, *_OF_THE_YEAR) | each for each in repeated(year.get(_MONTHS)))
    for each in (*repeated(data.get(_REPAIR)), *months, *repeated(data.get(_REPAIR_DEBT))):
        yield _row(each, REPAIR)
    for kind, element in _LISTS.items():
        yield from (_row(each, kind) for each in repeated(data.get(element)))


def _address(kind: str, label: str, line: Line) -> tuple[str, str, str | None]:
    """Return what a line is found by when another says that it is part of it."""
    code = kind == RESOURCE and bill_lines.resource_code(label)
    return kind, code or _name_key(label), line.cells.get(LINE_PERIOD)


def _upkeep_of(line: Line, housing: Sequence[Line]) -> list[Line]:
    """Return the housing services of a line's month, or among several those named as upkeep."""
    found = [n for n in housing if n.cells.get(LINE_PERIOD) == line.cells.get(LINE_PERIOD)]
    return [n for n in found if not found[1:] or bill_lines.kind_by_name(n.label) == HOUSING]


def _put_inside(line: Line, wholes: Sequence[Line]) -> None:
    if len(wholes) != 1:
        kind = bill_lines.kind_shown(_WHOLES[line.kind])
        raise line.refusal(PART_OF, BillSheetPhrase.NO_WHOLE(kind=kind))
    line.whole = wholes[0]
    line.whole.inner.append(line)


def _check(lines: Sequence[Line]) -> None:
    """Refuse a service that is there twice, and a line that has neither a sum nor lines."""
    seen: dict[tuple[object, ...], list[Line]] = defaultdict(list)
    for line in lines:
        if line.kind == GROUP and not line.inner:
            raise line.refusal(NAME, BillSheetPhrase.EMPTY_GROUP())
        if line.kind == RESOURCE and not (line.inner or PAYABLE in line.part):
            raise line.refusal(PAYABLE, SheetPhrase.NO_VALUE())
        if line.kind == columns.SHARE:
            continue
        is_a_service = line.kind == ANY_SERVICE or line.kind in _ELEMENTS
        name = REPAIR if line.kind == REPAIR else line.label
        same = seen[
            _address(ANY_SERVICE if is_a_service else line.kind, name, line),
            line.part.get("Cause"),
            repr(line.part.get("orgPPAGUID")) if line.kind != REPAIR else None,
            line.whole if line.kind in _INNER else None,
        ]
        if any(_may_be_one_service(line, each) for each in same):
            shown = line.label or bill_lines.kind_shown(line.kind)
            raise line.refusal(NAME, BillSheetPhrase.TWICE(name=shown))
        same.append(line)


def _may_be_one_service(line: Line, other: Line) -> bool:
    return line.kind == other.kind or KIND not in line.cells or KIND not in other.cells


def _charge(line: Line) -> Data:
    if line.kind == GROUP:
        return {_GROUP: {_HEAD: line.part, _ELEMENTS[UTILITY]: [n.part for n in line.inner]}}
    return {_ELEMENTS[line.kind or UTILITY]: line.part}


def _year_of_repair(months: Sequence[Line]) -> Data:
    shared = [{n: each.part.pop(n) for n in _OF_THE_YEAR if n in each.part} for each in months]
    for line, own in zip(months, shared, strict=True):
        if own != shared[0] or len(months) != 12:
            raise line.refusal(LINE_PERIOD, BillSheetPhrase.ONE_YEAR())
    return OfRow(shared[0] | {_MONTHS: [each.part for each in months]}, months[0].part.row)


def _row(part: Data, kind: str) -> dict[str, object]:
    return bill_lines.line_of(part, kind) | {BANK_NUMBER: part.get(BANK_NUMBER)}


def _label(row: dict[str, object]) -> object:
    return row[NAME] or row[CODE]


def _with_inner(part: Data, kind: str) -> Iterator[dict[str, object]]:
    yield (row := _row(part, kind))
    month = {LINE_PERIOD: month_of(part)}
    for resource in repeated(part.get(_INNER[RESOURCE])):
        yield (whole := _row(resource, RESOURCE) | month | {PART_OF: _label(row)})
        for each in repeated(resource.get(_INNER[NEED])):
            yield _row(each, NEED) | month | {PART_OF: _label(whole)}
