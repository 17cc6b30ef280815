"""Declares a kind of record for the reader: its columns, and other programs' sheets of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from gisrelay.adapters.sheets.grid import Grid
from gisrelay.application.intake.validation import Guard
from gisrelay.application.ports import Ports
from gisrelay.domain.values import Data
from gisrelay.sheets.columns import Column, Values

Completer: TypeAlias = Callable[[str, Values, Sequence[Values]], None]
"""Adds to an organisation's record's values and lines what its cells leave unsaid.

It may also take from a line the cells that GIS has no place for, and a note then names them.
It may replace an `ASSUMED_HOUSE`, and takes that mark away where the house cannot mislead.
"""

Planner: TypeAlias = Callable[[str, Values, Data], Sequence[Data]]
"""Returns the records to submit for an organisation's values and their record, or refuses them.

That record comes last, after any that it implies, as a new meter implies the old one's archiving.
"""


class Joining(NamedTuple):
    """Says which rows of a table's own columns are one record.

    Rows that name the same thing in the table's first `needs` are one, unless they differ in a
    field of `told_apart_by`, or their lines are all equal. Other cells may be filled in one row or
    alike in all, but those of `in_all_or_none` not in some rows only.

    If several rows are the rule, a row that names nothing may be a lost line, so it `spoils` the
    records next to it, or all of them if their rows are scattered. Equal lines are then one record.
    """

    told_apart_by: tuple[str, ...]
    in_all_or_none: tuple[str, ...] = ()
    spoils: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Sheet:
    """One sheet of another program's workbook, whose rows are read as rows of a table.

    `columns` gives for each heading the `field` of one of the table's columns, or a column of its
    own. A heading may have other spellings after `|`, and upper tiers before ` / `. The header must
    have the fields of `needs`, and the first of them in its top tier. A sheet with none holds no
    records: it is a list for look-up or, if it has a column that is `NOT_SENT`, gets a note.
    `title` only decides between sheets that fit alike.

    Each row gets the `constants`. A sheet with a `main` one adds lines and values to the row of
    that sheet which is equal in the main one's `joined_by` fields. Main sheets that are joined by
    the same fields share their details. If a sheet `needs_lists`, its refused rows come back with
    the lists for look-up.
    """

    title: str
    columns: Mapping[str, str | Column]
    needs: tuple[str, ...]
    constants: Mapping[str, str] = field(default_factory=dict)
    joined_by: tuple[str, ...] = ()
    main: "Sheet | None" = None
    needs_lists: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    """The spreadsheet columns of one operation, and how rows become a record.

    `record` makes a record's key, context and data from its values and its lines, which are each
    row's values in the columns that are `per_line`. `rows` is its reverse, and gives the values of
    each row. A header must have one column of each group in `needs`.

    `blamed` names the columns to blame for a problem in a field that has no column of its own.
    `guard` checks a row that has no key of its own against the key's earlier version, since two
    different things may then get the same key.

    A template shows the `samples`, and the reader passes over any that are left in. `completer`
    makes a `Completer` for one file, and a row that comes back `keeps` those of the fields it adds.
    `planner` makes a file's `Planner`. `key_field` is the one whose value, as it is, is the key of
    a row that gives none.
    """

    name: str
    columns: tuple[Column, ...]
    needs: tuple[tuple[str, ...], ...]
    record: Callable[[Values, Sequence[Values]], Data]
    rows: Callable[[Data], Sequence[Mapping[str, object]]]
    blamed: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    guard: Guard | None = None
    joining: Joining | None = None
    samples: Sequence[Values] = ()
    sheets: Sequence[Sheet] = ()
    completer: Callable[[Ports, Sequence[Grid]], Completer] | None = None
    keeps: tuple[str, ...] = ()
    planner: Callable[[Ports], Planner] | None = None
    key_field: str | None = None

    def column(self, field: str) -> Column:
        """Return the column that fills a field."""
        return next(each for each in self.columns if each.field == field)
