"""The shape in which a recipe presents content for comparing: our items and GIS's rows alike."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256

from gisrelay.domain.content import Identity
from gisrelay.domain.recipes.lookalikes import folded
from gisrelay.domain.values import Data, repeated


@dataclass(frozen=True, kw_only=True)
class Row:
    """A row that GIS exported, or our own content, in a form that can be compared.

    Two rows are equal in content if their `fields` and `closed` are. docs/reference/recipes.md
    explains each field.
    """

    fields: Mapping[str, object]
    gis_id: str | None = None
    natural_key: str | None = None
    label: str = ""
    alias: str | None = None
    likeness: tuple[str, ...] = ()
    closed: bool = False
    places: frozenset[str] | None = None
    compared_in_full: bool = True
    traces: frozenset[str] = frozenset()

    # Of our content alone
    given: frozenset[str] | None = None
    amends: bool = False
    refused_twice: bool = False
    needs: tuple[str, ...] = ()
    rewrites: tuple[str, ...] = ()
    shares: tuple[str, ...] = ()

    # Of GIS's rows alone
    other_ids: tuple[str, ...] = ()
    withheld: bool = False
    vacant: bool = False
    draft: bool = False
    may_be_replaced: bool = False
    reported_by_us: bool = False
    hidden: tuple[str, ...] = ()
    house: str = ""
    period: str = ""
    ids: Mapping[str, str] = field(default_factory=dict)
    memo: Mapping[str, str] = field(default_factory=dict)
    data: Data = field(default_factory=dict)
    exported: Data = field(default_factory=dict, compare=False)

    @property
    def identity(self) -> Identity:
        """The ids and keys that say which thing in GIS the row is about."""
        return Identity(
            self.gis_id,
            self.natural_key,
            self.closed,
            self.likeness,
            self.needs,
            self.rewrites,
            shares=self.shares,
        )

    @cached_property
    def view(self) -> str:
        """A digest that is equal for equal content.

        It is a hash so that it can be stored: GIS's row may hold an earlier resident's data.
        """
        return sha256(json.dumps([self.closed, self.fields], sort_keys=True).encode()).hexdigest()

    def tied_to(self, gis_id: str | None) -> "Row":
        """Return our row with the id that its content was pulled with, if there is one."""
        return replace(self, gis_id=gis_id) if gis_id else self

    def seen_by(self, ours: "Row") -> "Row":
        """Return this exported row with only the fields that are compared with `ours`."""
        if self.withheld:
            return replace(self, fields={**ours.fields, **self.fields}, compared_in_full=False)
        if ours.given is None:
            return self
        return replace(self, fields={k: v for k, v in self.fields.items() if k in ours.given})


class ExportIndex:
    """The rows of a whole export, indexed by id, natural key and likeness."""

    def __init__(self, rows: Iterable[Row]) -> None:
        rows = list(rows)
        self._by_alias = {row.alias: row for row in rows if row.alias}
        self._by_id: dict[str | None, Row] = {}
        self._by_key: dict[str | None, list[Row]] = defaultdict(list)
        self._by_likeness: dict[str, list[Row]] = defaultdict(list)
        self.places: set[str] = set()
        self.lists_our_own = any(row.reported_by_us for row in rows)
        for row in {row.gis_id or row.natural_key: row for row in rows}.values():
            self._by_id[row.gis_id] = row
            self._by_key[row.natural_key].append(row)
            for likeness in row.likeness:
                self._by_likeness[likeness].append(row)
            # A row in several places may have only one of them in this house.
            if row.places and len(row.places) == 1:
                self.places |= row.places

    def __iter__(self) -> Iterator[Row]:
        return (row for rows in list(self._by_key.values()) for row in rows)

    def matching(self, ours: Row, gis_id: str | None) -> Sequence[Row]:
        """Return the rows that could be our record's: by GIS's id if known, else by natural key."""
        if gis_id is not None:
            return [self._by_id[gis_id]] if gis_id in self._by_id else []
        if ours.natural_key is None:
            return []
        # A closed row has given up its key, but a closing item may be about either kind.
        rows = self._by_key[ours.natural_key]
        if (aliased := self._by_alias.get(ours.alias or "")) and aliased not in rows:
            # The row's natural key is a guess, so being equal does not prove that it is ours.
            rows = [replace(aliased, natural_key=ours.natural_key, compared_in_full=False)]
        return [row for row in rows if ours.closed or not row.closed]

    def alike(self, ours: Row) -> Sequence[Row]:
        """Return the rows that share a likeness with ours."""
        rows = {row.gis_id: row for each in ours.likeness for row in self._by_likeness[each]}
        return list(rows.values())

    def near(self, ours: Row) -> Sequence[Row]:
        """Return the rows that could be lookalikes of ours, or have ended as ours does.

        Those have nearly its natural key or, where one of the two has none, similar content.
        """
        rows = self._by_folded_key.get(folded(ours.natural_key), []) if ours.natural_key else []
        rows = [row for row in rows if row.natural_key != ours.natural_key]
        if ours.likeness:
            rows += (row for row in self.alike(ours) if not (ours.natural_key and row.natural_key))
        elif ours.natural_key:
            rows += self._by_key[None]
        else:  # plain values first, since comparing in full is slow
            plain = {name: value for name, value in ours.fields.items() if _is_plain(value)}
            rows += (row for row in self._by_id.values() if plain.items() <= row.fields.items())
        return [row for row in rows if row.gis_id and (ours.closed or not row.closed)]

    def by_id(self, gis_id: str) -> Row | None:
        """Return the row with that id, if there is one."""
        return self._by_id.get(gis_id)

    def shows(self, gis_id: str | None) -> bool:
        """Return whether a row has that id."""
        return gis_id is not None and gis_id in self._by_id

    @cached_property
    def _by_folded_key(self) -> dict[str, list[Row]]:
        index: dict[str, list[Row]] = defaultdict(list)
        for key, rows in self._by_key.items():
            if key and rows:
                index[folded(key)] += rows
        return index

    def has(self, natural_key: str) -> bool:
        """Return whether a row that is not closed has the natural key."""
        return any(not row.closed for row in self._by_key[natural_key])


def _is_plain(value: object) -> bool:
    return all(isinstance(each, str) for each in repeated(value))


@dataclass(frozen=True, slots=True)
class Held:
    """What is kept of a snapshot, for a later read-back or for an operator.

    `view` and `memo` are those of the item's row. `alike` are the ids of the similar rows that were
    there already. `labels` name the lookalikes that a question is about. With `other_letters`, one
    of them differs from our natural key in letters that look alike.
    """

    view: str | None = None
    memo: Mapping[str, str] = field(default_factory=dict)
    alike: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    other_letters: bool = False
