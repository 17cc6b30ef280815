"""The port of the index of records by organisation, house, kind and month."""

import struct
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from gisrelay.domain.timeliness.contents import RecordKind
from gisrelay.domain.values import Instant

OWN_FIELDS = slice(1, -1)
"""The fields of a `HouseEntry` that follow from its record's stream alone, less its id."""


class HouseEntry(NamedTuple):
    """A record's row in the index. `application/house_index.py` says how it is worked out.

    Places and names are hashes, which take a fraction of the room. Only `place` depends on other
    records.
    """

    record: str
    kind: RecordKind
    period: str = ""
    own_place: int = 0  # its organisation with the house that it gives, which may be none
    has_house: bool = False
    parent_name: int | None = None
    packed_names: bytes = b""  # those that its children may know it by
    is_void: bool = False  # withdrawn, cancelled or erased
    due: Instant | None = None
    accepted_at: Instant | None = None
    shown_due: Instant | None = None  # of the version whose status is the record's
    added_in: str | None = None  # this and the next two are months of an account or a meter
    first_month: str | None = None
    last_month: str | None = None
    place: int = 0  # its own, or else its parent's

    @property
    def names(self) -> list[int]:
        """The names that its children may know it by, in order."""
        return [name for (name,) in struct.iter_unpack("<q", self.packed_names)]

    @property
    def is_placed(self) -> bool:
        """Whether GIS has accepted the record, and we have not withdrawn it."""
        return self.accepted_at is not None and not self.is_void


def pack_names(names: Collection[int]) -> bytes:
    """Encode the hashes of names for `HouseEntry.packed_names`."""
    return struct.pack(f"<{len(names)}q", *sorted(names))


class HouseIndex(Protocol):
    """Finds a house's records of a month, and a record's parent and children."""

    def put(self, entry: HouseEntry) -> None:
        """Store a record's entry with its names, in place of any earlier one."""

    def remove(self, record: str) -> None: ...

    def entries(self, records: Collection[str]) -> Mapping[str, HouseEntry]:
        """Return the entries of those records that have one."""

    def holders(self, names: Collection[int]) -> Mapping[int, str]:
        """Return the record that has each name, if any has. Of several, the lowest id counts."""

    def followers(self, names: Collection[int]) -> Sequence[HouseEntry]:
        """Return the entries that give no house, and whose parent goes by one of the names."""

    def children(self, names: Collection[int], first: str, last: str) -> Sequence[HouseEntry]:
        """Return the entries of a span of months whose parent goes by one of the names."""

    def in_place(
        self, place: int, kind: RecordKind, period: str | None, limit: int = ...
    ) -> Sequence[HouseEntry]:
        """Return the entries of one kind in an organisation's house, in one month or in all."""

    def pages(self) -> Iterator[Sequence[HouseEntry]]:
        """Yield every entry, some hundreds at a time."""

    def keys(self, records: Collection[str]) -> Mapping[str, str]:
        """Return the key of each of those records."""
