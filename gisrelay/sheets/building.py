"""What tables use to build a record from values, and to take one apart again."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from gisrelay.domain.catalogue import CommonPhrase, SheetPhrase
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes import merging
from gisrelay.domain.values import Data
from gisrelay.sheets.columns import CLEAR, HOUSE, Values

_WAYS = ("ref", "number", "flat", "account", "serial", "service")


class OfRow(dict[str, Any]):
    """A line, or the part of a record that was made of it. It knows which `row` to blame.

    `row` counts the record's rows from 0.
    """

    def __init__(self, content: Mapping[str, Any], row: int) -> None:
        super().__init__(content)
        self.row = row


def from_lines(lines: Iterable[Values], build: Callable[[Values], Data]) -> list[OfRow]:
    """Build a part of a record from each line. A problem in it will name that line's row."""
    parts: list[OfRow] = []
    problems: list[Problem] = []
    for line in lines:
        row = line.row if isinstance(line, OfRow) else 0
        try:
            parts.append(OfRow(build(line), row))
        except InvalidRecordError as error:
            problems += (Problem(f"rows[{row}].{each.field}", each.text) for each in error.problems)
    if problems:
        raise InvalidRecordError(*problems)
    return parts


def require(values: Values, *fields: str) -> None:
    """Raise `InvalidRecordError` if there is no value for one of the fields."""
    problems = [
        Problem(field, SheetPhrase.NO_HOUSE() if field == HOUSE.field else SheetPhrase.NO_VALUE())
        for field in fields
        if field not in values
    ]
    if problems:
        raise InvalidRecordError(*problems)


def one_of(values: Values, *fields: str) -> str | None:
    """Return the field that has a value, among alternatives. One that is cleared has none."""
    given = [field for field in fields if values.get(field, CLEAR) != CLEAR]
    if len(given) > 1:
        cause = SheetPhrase.FILL_ONLY_ONE()
        raise InvalidRecordError(*(Problem(field, cause) for field in given))
    return given[0] if given else None


def refuse_all_but(
    values: Values, fields: Iterable[str], allowed: Collection[str], kind: Sequence[str]
) -> None:
    """Refuse a value in any of the fields that a kind of row, by its spellings, does not have."""
    if strays := sorted(each for each in fields if each in values and each not in allowed):
        cause = SheetPhrase.NOT_OF_THIS_KIND(
            kind=CommonPhrase.IN_BOTH_LANGUAGES(ru=kind[0], en=kind[1])
        )
        raise InvalidRecordError(*(Problem(field, cause) for field in strays))


def picked(values: Values, *fields: str) -> Data:
    """Return those of the fields that are given or cleared, as a record's data has them."""
    given = ((field, values[field]) for field in fields if field in values)
    return {field: clearing() if value == CLEAR else value for field, value in given}


def unique(parts: Iterable[object]) -> list[object]:
    """Return each of a record's parts once, in their order."""
    return list({repr(each): each for each in parts}.values())


def clearing() -> Data:
    """Return the value that clears a record's field."""
    return {merging.CLEAR: True}


def is_cleared_whole(values: Values, main: str, needed: str, *others: str) -> bool:
    """Return whether the row clears a thing of several columns, which its `main` one decides.

    The thing cannot do without the `needed` column. Raises `InvalidRecordError`.
    """
    if values.get(main) != CLEAR:
        if values.get(needed) == CLEAR:
            cause = SheetPhrase.CLEAR_TOGETHER()
            raise InvalidRecordError(Problem(needed, cause))
        return False
    if kept := next((each for each in (needed, *others) if values.get(each, CLEAR) != CLEAR), None):
        cause = SheetPhrase.PART_OF_CLEARED()
        raise InvalidRecordError(Problem(kept, cause))
    return True


def reference(values: Values, field: str) -> Data:
    """Return a column's value as a record's data: an id, or a reference such as `ref`."""
    name, _, way = field.partition(":")
    return {name: {way: values[field]} if way else values[field]}


def period(month: str) -> Data:
    """Return a month such as 2026-01 as GIS's `Year` and `Month`."""
    return {"Year": month[:4], "Month": month[5:].lstrip("0")}


def month_of(found: Mapping[str, object]) -> str:
    """Return the month that `Year` and `Month` give, or nothing: the reverse of `period`."""
    return f"{found['Year']}-{found.get('Month')!s:0>2}" if "Year" in found else ""


def leaves(data: Data) -> dict[str, object]:
    """Return a record's innermost values by their columns' `field`. The last repeat wins.

    A reference's other words, such as the `room` beside a `flat`, become fields of their own.
    """
    found: dict[str, object] = {}
    for name, value in data.items():
        for each in value if isinstance(value, list) else [value]:
            if not isinstance(each, dict):
                found[name] = each
            elif each == clearing():
                found[name] = CLEAR
            elif "book" in each:
                found[name] = each.get("code") or each["name"]
            elif way := next((way for way in _WAYS if way in each), None):
                found |= {f"{name}:{n}" if n == way else n: word for n, word in each.items()}
            else:
                found |= leaves(each)
    return found
