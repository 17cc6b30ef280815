"""The interface of a recipe. docs/how-to/add-an-operation.md shows how to write one."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from gisrelay.domain.catalogue import CommonPhrase, Text
from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.by_date import ByDate
from gisrelay.domain.recipes.default_recipe import DefaultRecipe, Part
from gisrelay.domain.recipes.house_list import HouseList
from gisrelay.domain.recipes.pulling import PulledRecord, Surroundings, as_written
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.values import GUID, Data

MAX_RECORDS_PER_WIDER_EXPORT = 100


class Asked(NamedTuple):
    """The organisation that ordered an export, the house that it is about, and its query."""

    org: str
    house: str
    query: Data


class Child(NamedTuple):
    """The operation and house of a record that refers to another."""

    operation: str
    house: str


class Subject(NamedTuple):
    """The field that names what a record is about, and the problem if a version changes that."""

    field: str
    problem: Problem


class ChildGuard(NamedTuple):
    """A refusal that holds only if the record has children of that operation.

    A child refers to the record by its key, or else has one of the `natural_keys`.
    """

    operation: str
    natural_keys: Sequence[str]
    problem: Problem


class Recipe(DefaultRecipe, ABC):
    """Says what a schema cannot about an import: what a record is known by, and how to read it.

    A subclass sets `operation`, `export` and `row_elements`, and implements `query`, `ours` and
    `theirs`. Its methods must be pure, and see every value as text.
    """

    operation: ClassVar[str]
    export: ClassVar[str]

    row_elements: ClassVar[Collection[str]]
    """The names of the export's rows. Any other name voids the export: that row might be ours."""

    needs_id = True
    id_pattern = GUID.pattern

    natural_key_field: ClassVar[str | None] = None
    """The field of the data to blame when two records have one natural key."""

    referred_as: ClassVar[Mapping[str, str | None]] = {}
    """The fields in which `{"ref": KEY}` means such a record, each with an id's name or None."""

    refers_to: ClassVar[Mapping[str, str]] = {}
    """The fields of the recipe's own form that take `{"ref": KEY}`, each with the import meant."""

    is_drawn_on: ClassVar[bool] = False
    """Whether a row may not change while a record that has it in `Row.shares` is in force."""

    reads_at_most: ClassVar[int | None] = None
    """How many records a query may name. None if it names only their house."""

    reads_by_house: ClassVar[bool] = False
    """Whether a record's context must name its house, which `describe` then shows."""

    known_by: ClassVar[str] = "its natural key, or GIS's id"
    """Words for the fields that name a row, shown when an adoption lacks them."""

    adoption_id_field: ClassVar[str | None] = None
    """A field for GIS's id that an adoption may have, although the import's schema lacks it."""

    has_id: ClassVar[bool] = True
    """Whether GIS gives such a row an id at all."""

    guards_unsent: ClassVar[bool] = False
    """Whether `check_change` also sees the unsent versions that a new one would replace."""

    reopens: ClassVar[bool] = False
    """Whether the version after a closed one is the same row of GIS's, and not a new one."""

    successor_has_a_new_key: ClassVar[bool] = False
    """Whether a real replacement has a new natural key, as a meter has a new serial number."""

    replaces_whole: ClassVar[bool] = False
    """Whether GIS holds exactly what was last sent, so an update need not wait to be exported."""

    can_clear: ClassVar[bool] = False
    """Whether an update keeps what a record leaves out, and obeys `{"clear": true}`."""

    renews_id: ClassVar[bool] = False
    """Whether GIS may carry out an update by ending the row, and making one with a new id."""

    ending_removes_row: ClassVar[bool] = False
    """Whether an ended row leaves the export, so that its absence shows the ending."""

    rewrites_parents: ClassVar[bool] = False
    """Whether `with_parents` may put the rows of other records into an item's request."""

    places_are_premises: ClassVar[bool] = False
    """Whether `Row.places` are flats and rooms, which the record's house must be shown to have."""

    export_may_hide_ours: ClassVar[bool] = False
    """Whether a missing row counts as absent only once the export has shown another of ours."""

    in_example: ClassVar[Collection[str]] = ()
    """Optional fields that `describe --example` is to fill, wherever they stand."""

    subject: ClassVar[Subject | None] = None
    """What a new version must not change while an earlier one, which it would drop, is unsent."""

    owner: ClassVar[Subject | None] = None
    """The field that names the row which a record's row belongs to for as long as it is live."""

    house_list: ClassVar[HouseList | None] = None
    """The list of a house's rows that other records' references are looked up in."""

    own_book: ClassVar[int | None] = None
    """The organisation's own book that the records are elements of. They then have no house."""

    service_lines: ClassVar[Mapping[int, str]] = {}
    """The books in which `{"service": NAME}` is looked up, each with the element of its lines."""

    sends_only_changes: ClassVar[bool] = False
    """Whether a version that GIS is seen to hold in full is accepted with no import."""

    by_month: ClassVar[bool] = False
    """Whether GIS's rows are read a month at a time, so that `diff` and `pull` take a period."""

    surveyed_through: ClassVar[str | None] = None
    """The import whose rows `survey` must be given, since the export cannot ask by house."""

    is_editable: ClassVar[bool] = True
    """Whether a row's fields can change at all. If not, scheduled comparisons pass it over."""

    ended_by: ClassVar[str | None] = None
    """Another import that ends such a row. Doing that through gisrelay is no drift."""

    ending_flag: ClassVar[str | None] = None
    """The field that makes a record's data an item of `ended_by`, and ends its key for good."""

    ending_id: ClassVar[str | None] = None
    """The id in `Part.memo` without which such an item cannot be sent."""

    by_date: ClassVar[ByDate | None] = None
    """An export of all the organisation's rows by date, which is used where it costs less."""

    @abstractmethod
    def ours(self, content: Content) -> Row:
        """Return a submitted record as a `Row`, which can be compared with GIS's rows."""

    @abstractmethod
    def query(self, parts: Sequence[Part]) -> Data:
        """Return the export's request that must show these records, if GIS holds them."""

    @abstractmethod
    def theirs(self, data: Data, asked: Asked) -> Iterable[Row]:
        """Return the `Row`s in one exported row. A field is a list only if it does repeat."""

    def numbers(self, content: Content) -> Collection[str]:
        """Return the numbers by which raw XML may name the record, for an erasure to search for."""
        field = self.natural_key_field
        return [str(content.data[field])] if field and field in content.data else []

    def sent_as(self, data: Data) -> str | None:
        return self.ended_by if self.ending_flag in data else None

    def read_limit(self, content: Content) -> int | None:
        """Return how many records like this one a query may name. Such an ending is read alone."""
        return 1 if self.sent_as(content.data) else self.reads_at_most

    def fits(self, content: Content) -> bool:  # noqa: ARG002
        """Return whether the content can be read back. If not, it is sent as if with no recipe."""
        return True

    def reading(self, content: Content) -> object:
        """Return a value that must be equal for records of one house to share an export.

        By default that is the record's own query, unless a query names its records.
        """
        return None if self.reads_at_most else repr(self.query([Part(content)]))

    def is_a_house(self, content: Content) -> bool:  # noqa: ARG002
        """Return whether the record is of a house itself, and so may give its `address`."""
        return False

    def can_stand_in(self, field: str, content: Content) -> bool:  # noqa: ARG002
        """Return whether a reference in that field may mean a record with this content."""
        return True

    def check_change(self, earlier: Content, later: Content, ids: Collection[str] | None) -> None:
        """Raise `InvalidRecordError` if `later` may not follow `earlier`. By default any may."""

    def house_for_child(self, parent: Content, child: Child | None) -> str | None:  # noqa: ARG002
        """Return the house that whatever refers to this record must be in. A query is no child."""
        return None

    def describes_whole_row(self, content: Content) -> bool:  # noqa: ARG002
        """Return whether `check_new_row` and `replacement_guard` apply to this version."""
        return False

    def check_new_row(self, content: Content) -> None:
        """Raise `InvalidRecordError` if the version cannot create a row. Its key has none yet."""

    def replacement_guard(
        self,
        present: Sequence[Content],  # noqa: ARG002
        later: Content,  # noqa: ARG002
        gis_id: str | None,  # noqa: ARG002
        today: str,  # noqa: ARG002
    ) -> ChildGuard | None:
        """Return a guard if `later` looks like another thing than the `present` versions describe.

        Sent as an update, it would hand the children of the old thing to the new one.
        """
        return None

    def paths(self, content: Content) -> set[str]:
        """Return the paths of the fields that the content gives, as `Content.cleared` has them."""
        return merging.paths(content.data)

    def still_ours(self, sent: Content, theirs: Row) -> set[str]:  # noqa: ARG002
        """Return the fields of GIS's row that we may clear, because we once `sent` them."""
        return self.paths(sent)

    def refusal(self, content: Content, theirs: Row) -> Text | str | None:  # noqa: ARG002
        """Return a reason to reject the update, if GIS would accept it and yet ignore a part."""
        return None

    def cannot_create(self, content: Content, rows: ExportIndex) -> Text | None:  # noqa: ARG002
        """Return a reason to reject the content, for which the snapshot's `rows` have no row."""
        return None

    def completed(self, content: Content, theirs: Row) -> Content:
        """Return the update to send: the content, and the rest of GIS's row less what is cleared.

        `content.cleared` has the fields that the host clears, or once sent and now leaves out.
        """
        rest = merging.without(theirs.data, content.cleared)
        return replace(content, data=rest | content.data)

    def with_earlier(self, amendment: Content, earlier: Content) -> Content:  # noqa: ARG002
        """Return the amendment with the compared fields of the earlier version that it leaves be.

        Drift then goes on watching those fields, and a repair sends them.
        """
        return amendment

    def with_parents(
        self,
        content: Content,
        theirs: Row | None,  # noqa: ARG002
        rows: ExportIndex,  # noqa: ARG002
        lost: Collection[str],  # noqa: ARG002
    ) -> Content:
        """Return the content with any other rows that its request must repeat, or GIS blanks them.

        `theirs` is its own row, if GIS has one. `lost` has the places of the values to leave out,
        since no import takes them.
        """
        return content

    def loses(self, content: Content, theirs: Row) -> Collection[str]:  # noqa: ARG002
        """Return the fields that the export withheld, and that sending would take from GIS."""
        return ()

    def resembles(self, content: Content, theirs: Row) -> bool:
        """Return whether GIS's row holds everything that the content gives."""
        if self.natural_key_field and not theirs.natural_key:
            # A row without a number may still be the same thing, so ours is not compared.
            content = replace(content, data=merging.without(content.data, [self.natural_key_field]))
        ours = self.ours(self.completed(content, theirs))
        return theirs.seen_by(ours).view == ours.view

    def wider_query(self, parts: Sequence[Part]) -> Data | None:  # noqa: ARG002
        """Return a second request, for rows of up to 100 records that `query` may have missed."""
        return None

    def relocated(self, gis_id: str, named: Row, rows: ExportIndex) -> str | None:  # noqa: ARG002
        """Return the id to go by when the export lacks the known one. None makes a new row.

        `named` has the natural key that the row had when it was last written.
        """
        return gis_id

    def lasting_query(self, export: str, query: Data) -> Data:  # noqa: ARG002
        """Return a host's query with its references moved to fields whose ids never change."""
        return query

    def listed_with(self, content: Content) -> Collection[str]:
        """Return the prefixes of the likenesses that the content's export must cover too.

        For a payment, these are its bill or account on any day.
        """
        return self.ours(content).likeness

    def period(self, content: Content) -> str:  # noqa: ARG002
        """Return the month that the record is for, such as `2026-12`, or "" if it names none."""
        return ""

    def survey(self, house: str, period: str, parents: Sequence[Row]) -> Sequence[Data]:  # noqa: ARG002
        """Return the export's requests that together show all of a house's rows for a month.

        `parents` are the house's rows of `surveyed_through`. With no requests, `diff` reads only
        our own records, and `pull` cannot be used.
        """
        is_whole = (self.reads_by_house or self.own_book) and not self.reads_at_most
        return [self.query([Part(Content({}, {}, house=house))])] if is_whole else []

    def is_a_record(self, theirs: Row) -> bool:
        """Return whether GIS's row is in force, and is something that we could have submitted."""
        return not (theirs.closed or theirs.vacant)

    def title(self, theirs: Row) -> str:
        """Return what `diff` calls a row of GIS's that is not surely ours."""
        return theirs.label or theirs.natural_key or ""

    def as_record(self, theirs: Row, around: Surroundings) -> PulledRecord:
        """Return GIS's row as a record for `pull`, with the keys that it may get, best first.

        By default it has the row's `data`, or else the exported fields that the import has too.
        """
        name = theirs.label or theirs.natural_key
        keys = [name, around.in_house(name)] if name else []
        return PulledRecord(keys, as_written(theirs.data or theirs.exported))

    def holdings(self, exported: Sequence[tuple[str, Data]], asked: Asked) -> ExportIndex | None:
        """Return an index of an export's rows, or None if any is unreadable: it might be ours."""
        if any(name not in self.row_elements for name, _ in exported):
            return None
        try:
            rows = [
                row if row.exported else replace(row, exported=data)
                for _, data in exported
                for row in self.theirs(data, asked)
            ]
        except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError):
            return None
        return ExportIndex(rows) if all(row.gis_id or not self.needs_id for row in rows) else None


def in_house(content: Content) -> Content:
    """Return the content if it names its house, and otherwise raise `InvalidRecordError`."""
    if not content.house:
        raise InvalidRecordError(Problem(f"context.{HOUSE}", CommonPhrase.REQUIRED()))
    return content
