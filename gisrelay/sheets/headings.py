"""Tells which column a heading is, in a table's own columns or in another program's sheet."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from gisrelay.domain.catalogue import CommonPhrase, ReaderPhrase, Text
from gisrelay.domain.errors import SettingsError, suggest
from gisrelay.settings import SheetsSettings
from gisrelay.sheets.cells import folded
from gisrelay.sheets.columns import ADDRESS, COMMON, HOUSE, NOT_SENT, UNUSED, Column
from gisrelay.sheets.options import SheetOptions
from gisrelay.sheets.table import Sheet, Table

TIERS_APART = " / "
"""What stands between the tiers of a heading that has been put into one cell."""

_ANYTHING = "*"
_LONGEST_HEADING = 1_000
# The portal's releases word these remarks differently.
_REMARKS = (
    re.compile(r"(является\s+)?обязательн.*", re.IGNORECASE | re.DOTALL),
    re.compile(r"\([^()]*\)\W*$"),
)


class Headings:
    """The headings of an operation's table, or of one of its `sheets`, with the user's own."""

    def __init__(
        self,
        operation: str,
        table: Table,
        sheet: Sheet | None,
        settings: SheetsSettings,
        options: SheetOptions,
    ) -> None:
        self.operation = operation
        self.table = table
        self.sheet = sheet
        self.main = sheet.main if sheet else None
        of_sheet = list(_columns_of(table, sheet)) if sheet else []
        self.is_joined = bool(sheet and (sheet.main or sheet.joined_by))
        # A row that comes back gains some of our columns. A plain sheet may have any of them.
        is_plain = not sheet or (sheet.needs and not (self.is_joined or sheet.constants))
        self.declared = [*(table.columns if is_plain else (*COMMON, HOUSE, ADDRESS)), *of_sheet]
        self.needs = table.needs if not sheet else tuple(_group_of(table, n) for n in sheet.needs)
        columns = [*table.columns, *self.declared]
        self.line_fields = frozenset(each.field for each in columns if each.per_line)
        self._standard = _by_name(columns)
        self._columns = _by_name(self.declared)
        self._of_sheet = _by_name(of_sheet)
        self._patterns: list[tuple[re.Pattern[str], Column]] = []
        for theirs, ours in getattr(settings, table.name, {}).items():
            if column := self.standard(ours):
                self._map(theirs, column)
            elif not sheet:
                cause = ReaderPhrase.NO_SUCH_COLUMN(heading=ours, hint=self.nearest(ours))
                raise SettingsError(f"sheets.{table.name}.{theirs}: {cause}")
        for theirs, ours in options.columns.items():
            if column := self.standard(ours):
                self._map(theirs, column)
        for theirs in (*settings.ignore, *options.ignore):
            self._map(theirs, UNUSED)
        self.column = lru_cache(maxsize=1024)(self._column)

    def __len__(self) -> int:
        return len(self.declared)

    def standard(self, heading: str) -> Column | None:
        """Return the column that has this heading by our own names."""
        return self._standard.get(folded(heading))

    def heading_of(self, field: str) -> str:
        """Return the Russian heading under which this sheet has a field, or should have it."""
        columns = (*reversed(self.declared), *self.table.columns)
        return next(each.heading("ru") for each in columns if each.field == field)

    def count(self, header: Sequence[str]) -> int:
        """Return how many different columns a header names."""
        return len(set(filter(None, map(self.column, header))))

    def names_records(self, header: Sequence[str]) -> bool:
        """Return whether a header has the column that says what each row is about."""
        columns = filter(None, map(self.column, header))
        if not self.needs:  # a list for look-up is known by any column of its own
            return any(each in self._of_sheet.values() for each in columns)
        return any(each.field in self.needs[0] for each in columns)

    def nearest(self, heading: str) -> Text:
        """Return a clause that offers the heading which was probably meant."""
        known = [each for each in self.declared if each.field != NOT_SENT]
        hint = suggest(heading, (name for each in known for name in each.headings.split("|")[:2]))
        is_near = hint.code == CommonPhrase.DID_YOU_MEAN.code
        return hint if is_near else ReaderPhrase.SEE_TEMPLATE(table=self.table.name)

    def _map(self, theirs: str, column: Column) -> None:
        if _ANYTHING in theirs and folded(theirs):
            parts = (re.escape(folded(each)) for each in theirs.split(_ANYTHING))
            self._patterns.insert(0, (re.compile(".*".join(parts)), column))
        else:
            self._columns[name_of(theirs)] = column

    def _column(self, heading: str) -> Column | None:
        """Return the column that a heading names, or None if the heading is unknown."""
        if len(heading) > _LONGEST_HEADING:
            return None
        name = name_of(heading)
        found = chain(
            [self._columns.get(name)],
            (column for pattern, column in self._patterns if pattern.fullmatch(name)),
            (self._of_sheet.get(name_of(each)) for each in _spellings(heading) if self._of_sheet),
        )
        return next(filter(None, found), None)


def _group_of(table: Table, field: str) -> tuple[str, ...]:
    """Return a field that a sheet needs, and then those that the table takes in its place."""
    return field, *(
        each for group in table.needs if field in group for each in group if each != field
    )


def _columns_of(table: Table, sheet: Sheet) -> Iterator[Column]:
    """Yield a sheet's columns under its own headings."""
    for headings, column in sheet.columns.items():
        if column == NOT_SENT:
            yield Column(NOT_SENT, headings)
        else:
            own = column if isinstance(column, Column) else table.column(column)
            yield replace(own, headings=headings)


def _by_name(columns: Sequence[Column]) -> dict[str, Column]:
    by_field = {folded(each.field): each for each in columns if each.field not in ("", NOT_SENT)}
    return by_field | {name_of(name): each for each in columns for name in each.headings.split("|")}


def _spellings(heading: str) -> Iterator[str]:
    """Yield a portal's heading, and then the same without its upper tiers and its remarks."""
    for text in (heading, *(remark.sub("", heading) for remark in _REMARKS)):
        tiers = text.split(TIERS_APART)
        yield from (TIERS_APART.join(tiers[n:]) for n in range(len(tiers)))


def name_of(heading: str) -> str:
    """Return the spelling by which a heading is compared with others."""
    return folded(heading) or heading.strip()
