"""Describes the columns of a kind of record, and defines the columns that all kinds share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from gisrelay.adapters.sheets.grid import Share
from gisrelay.application.intake.validation import Guard
from gisrelay.domain.catalogue import (
    Language,
    SheetPhrase,
)
from gisrelay.domain.content import HOUSE as HOUSE_FIELD
from gisrelay.domain.errors import BadValueError, InvalidRecordError, Problem
from gisrelay.domain.links import Way
from gisrelay.domain.recipes import merging
from gisrelay.domain.values import Data
from gisrelay.sheets import cells

Values: TypeAlias = dict[str, str]
"""A row's cells that have a value, by their columns' `field`."""

CLEAR = "удалить"
"""The value of a cell that asks for its field to be cleared in GIS."""


@dataclass(frozen=True, slots=True)
class Column:
    """A spreadsheet column: the record's `field` that it fills, its headings and its reader.

    `headings` are the Russian one, the English one and any others, with `|` between them. `read` is
    one of `cells`, such as `cells.number`. A `field` such as `PremisesGUID:ref` makes the cell a
    reference, and not the id itself. With `can_clear`, «удалить» in a cell clears the field in GIS.
    """

    field: str
    headings: str
    read: Callable[[str], str] = cells.text
    in_template: bool = True
    can_clear: bool = False

    def value(self, text: str) -> str:
        """Return what a cell's tidied text means here, or nothing. Raises `ValueError`."""
        if text.strip('«»"').casefold() == CLEAR:
            if not self.can_clear:
                raise BadValueError(SheetPhrase.CANNOT_CLEAR())
            return CLEAR
        if isinstance(text, Share) and self.read is not cells.percent:
            return self.read(text.bare)
        return self.read(text)

    def heading(self, language: Language) -> str:
        """Return the column's main heading in that language."""
        return self.headings.split("|")[language == "en"]

    def written(self, value: str, language: Language) -> str:
        """Return a value as an office would write it in this column."""
        if isinstance(self.read, cells.Choice) and value in self.read.spellings:
            return self.read.spellings[value][language == "en"]
        if language == "ru" and self.read in (cells.number, cells.percent):
            return value.replace(".", ",")
        if self.read in (cells.day, cells.birthday, cells.month):
            return ".".join(reversed(value.split("-")))
        return value


ORG = Column("org", "Организация|Organisation|Organization|org|orgPPAGUID", cells.guid_or_name)
KEY = Column("key", "Ключ|Key", cells.identifier, in_template=False)
DUE = Column("due", "Срок|Due|Due date|Срок передачи|Срок размещения", cells.moment)
HOUSE = Column(
    HOUSE_FIELD,
    "ФИАС дома|House FIAS|ФИАС|Код ФИАС|Код дома по ФИАС|GUID дома|FIAS|House|House GUID|"
    "FIAS house|House FIAS GUID",
    cells.guid_or_name,
)
ADDRESS = Column("address", "Адрес дома|House address|Адрес|Address", str, in_template=False)
OPERATION = Column("operation", "Операция|Operation", in_template=False)
JSON = Column("json", "JSON|JSON", str, in_template=False)
PULLED = Column("pulled", "Метка выгрузки|Pulled", str, in_template=False)
REASON = Column("reason", "Причина отказа|Reason", in_template=False)
UNUSED = Column("", "№|No|№ п/п|№ записи|Статус обработки", in_template=False)

COMMON = (ORG, DUE, KEY, OPERATION, JSON, PULLED, REASON, UNUSED)


@dataclass(frozen=True, slots=True)
class Table:
    """The spreadsheet columns of one operation, and how a row becomes a record.

    `record` makes a record's key, context and data from a row's values, and `values` is its
    reverse. A header must have one column of each group in `needs`.

    `blamed` names the columns to blame for a problem in a field that has no column of its own.
    `guard` checks a row that has no key of its own against the key's earlier version, since two
    different things may then get the same key.
    """

    name: str
    columns: tuple[Column, ...]
    needs: tuple[tuple[str, ...], ...]
    record: Callable[[Values], Data]
    values: Callable[[Data], Mapping[str, object]]
    blamed: Mapping[str, tuple[str, ...]]
    guard: Guard | None = None

    def column(self, field: str) -> Column:
        """Return the column that fills a field."""
        return next(each for each in self.columns if each.field == field)


def require(values: Values, *fields: str) -> None:
    """Raise `InvalidRecordError` if the row has no value for one of the fields."""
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


def picked(values: Values, *fields: str) -> Data:
    """Return those of the fields that the row gives or clears, as a record's data has them."""
    given = ((field, values[field]) for field in fields if field in values)
    return {field: clearing() if value == CLEAR else value for field, value in given}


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


def leaves(data: Data) -> dict[str, object]:
    """Return a record's innermost values by their columns' `field`. The last repeat wins."""
    found: dict[str, object] = {}
    for name, value in data.items():
        for each in value if isinstance(value, list) else [value]:
            if not isinstance(each, dict):
                found[name] = each
            elif each == clearing():
                found[name] = CLEAR
            elif "book" in each:
                found[name] = each["code"]
            elif way := next((way for way in ("ref", "number", *Way) if way in each), None):
                found[f"{name}:{way}"] = each[way]
            else:
                found |= leaves(each)
    return found
