"""One version of a record, as the vault keeps it."""

from dataclasses import dataclass

from msgspec import Struct

from gisrelay.domain.links import Link
from gisrelay.domain.values import Data, Ref

HOUSE = "FIASHouseGuid"


@dataclass(frozen=True, slots=True)
class Content:
    """What the host submitted. Values have one spelling each, so `==` compares by value.

    `data` is the content of `element`, and `context` has the request's other fields. Until the
    `links` are followed, each has a stand-in in those two.

    Content to `adopt` only names a row that GIS already has. `cleared` has the paths of the fields
    that GIS is to lose, and `data` lacks those fields. Content that came from `pull` has the mark
    that it was `pulled` with, which ties it to one row.
    """

    data: Data
    context: Data
    element: str = ""
    house: str = ""
    links: tuple[Link, ...] = ()
    adopt: bool = False
    cleared: tuple[str, ...] = ()
    pulled: str = ""

    @property
    def pulled_id(self) -> str | None:
        """GIS's id for the row that the content was pulled from, if that row has one."""
        return self.pulled[4:].rpartition(":")[0] if self.pulled.startswith("gis:") else None


class Identity(Struct, frozen=True, gc=False):
    """What tells one row of GIS's from another.

    A row with no natural key may have a `likeness`: labels that it can share with other rows.
    `needs` has the natural keys of the rows that must be in GIS before this one, and `rewrites` the
    ids of the other rows that its request repeats. A row that is `as_pulled` is one that GIS holds
    already, so its natural key makes no duplicate. `shares` has the ids of the rows that it draws
    on, as a match draws on a payment and a bill.
    """

    gis_id: str | None = None
    natural_key: str | None = None
    closed: bool = False
    likeness: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    rewrites: tuple[str, ...] = ()
    as_pulled: bool = False
    shares: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Source:
    """A spreadsheet's row as its user wrote it, with a heading for each cell."""

    header: tuple[str, ...]
    cells: tuple[str, ...]

    def with_cell(self, heading: str, text: str) -> "Source":
        """Return the row with the text in the empty cell under that heading, or in a new column."""
        for index, each in enumerate(self.header):
            if each == heading and not self.cells[index]:
                return Source(self.header, (*self.cells[:index], text, *self.cells[index + 1 :]))
        return Source((*self.header, heading), (*self.cells, text))


class ValidatedContent(Struct, frozen=True, gc=False):
    """Content with what its recipe and schema say about it, so that a rebuild needs neither.

    Records may share an import if their `batch` is equal, and an export if their `reading` is.
    `lines` is how many lines of an import's result are about this content. The `source` is no part
    of the content, so the same values in another layout are no change.
    """

    content: Content
    identity: Identity
    batch: str
    reading: str
    size_bytes: int
    lines: int
    source: Source | None = None
    source_ref: Ref | None = None  # the vault keeps the source apart, so that evidence can omit it
    looks_up: str = ""  # the export that is read before the recipe's own
    input_digest: str = ""  # of the record as the host gave it, if it is to be known by that
