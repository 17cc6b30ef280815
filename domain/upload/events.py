"""What can happen to an upload. Names and fields are a storage contract."""

from dataclasses import dataclass
from typing import TypeAlias

from gisrelay.domain.values import Ref


@dataclass(frozen=True, slots=True)
class Attached:
    """A record was submitted with a file. `key` is the file's name, and `parts` its content."""

    org: str
    record: str
    store: str
    size_bytes: int
    key: Ref
    parts: tuple[Ref, ...]


@dataclass(frozen=True, slots=True)
class Wanted:
    """It is that item's turn, so the upload begins from nothing."""

    item: int


@dataclass(frozen=True, slots=True)
class Opened:
    """GIS expects the parts under that id."""

    upload_id: str


@dataclass(frozen=True, slots=True)
class Progressed:
    """GIS holds these parts, counted from 1."""

    taken: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Stumbled:
    """A call was `refused`, or brought no answer. GIS's copy may be `spoilt` beyond mending."""

    detail: str
    refused: bool = False
    spoilt: bool = False


@dataclass(frozen=True, slots=True)
class Uploaded:
    """GIS holds the whole file under that id."""

    upload_id: str


@dataclass(frozen=True, slots=True)
class Abandoned:
    """GIS will not take the file or, with no `errors`, its item has settled without it."""

    errors: Ref | None = None


@dataclass(frozen=True, slots=True)
class Discarded:
    """No item needs the file any more, and it is gone from the vault."""

    pieces: tuple[Ref, ...]


Event: TypeAlias = (
    Attached | Wanted | Opened | Progressed | Stumbled | Uploaded | Abandoned | Discarded
)
