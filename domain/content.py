"""One version of a record, as the vault keeps it."""

from dataclasses import dataclass

from gisrelay.domain.links import Link
from gisrelay.domain.values import Data, Ref

HOUSE = "FIASHouseGuid"


@dataclass(frozen=True, slots=True)
class Content:
    """What the host submitted. Values have one spelling each, so `==` compares by value.

    `data` is the content of `element`, and `context` the request's other fields. Until its
    `links` are followed, each has a stand-in there. Content to `adopt` only names a row of GIS's.
    `cleared` has the paths of the fields that GIS is to lose, which `data` lacks.
    """

    data: Data
    context: Data
    element: str = ""
    house: str = ""
    links: tuple[Link, ...] = ()
    adopt: bool = False
    cleared: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Identity:
    """What tells one thing in GIS from another.

    Things with no natural key may have a `likeness`, which they can share with others. It
    `needs` the things with those natural keys to be there first, and its request `rewrites` the
    rows with those ids.
    """

    gis_id: str | None = None
    natural_key: str | None = None
    closed: bool = False
    likeness: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    rewrites: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Source:
    """A spreadsheet's row as its user had it, with a heading for each cell."""

    header: tuple[str, ...]
    cells: tuple[str, ...]

    def with_cell(self, heading: str, text: str) -> "Source":
        """With the text in the empty cell under that heading, or else in a new column."""
        for index, each in enumerate(self.header):
            if each == heading and not self.cells[index]:
                return Source(self.header, (*self.cells[:index], text, *self.cells[index + 1 :]))
        return Source((*self.header, heading), (*self.cells, text))


@dataclass(frozen=True, slots=True)
class ValidatedContent:
    """Content with what its recipe and schema say of it, so that replaying needs neither.

    Records share an import if their `batch` is equal, and an export if their `reading` is.
    `lines` is how many lines of a result are about it. The `source` is no part of the content,
    so another layout of equal values is no change.
    """

    content: Content
    identity: Identity
    batch: str
    reading: str
    size_bytes: int
    lines: int
    source: Source | None = None
    source_ref: Ref | None = None  # the vault keeps the source apart, so that evidence can omit it
