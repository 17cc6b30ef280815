"""The events of an upload. Their names and fields are a storage contract."""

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
    """The item that needs the file is next to be sent, so the upload begins from the start."""

    item: int


@dataclass(frozen=True, slots=True)
class Opened:
    """GIS opened an upload in parts, and expects them under `upload_id`."""

    upload_id: str


@dataclass(frozen=True, slots=True)
class Progressed:
    """GIS holds the parts in `taken`, which are counted from 1."""

    taken: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Stumbled:
    """A call brought no answer, or was `refused`. With `spoilt`, the upload must begin anew."""

    detail: str
    refused: bool = False
    spoilt: bool = False


@dataclass(frozen=True, slots=True)
class Uploaded:
    """GIS holds the whole file under `upload_id`."""

    upload_id: str


@dataclass(frozen=True, slots=True)
class Abandoned:
    """GIS will not take the file. With no `errors`, its item has settled without the file."""

    errors: Ref | None = None


@dataclass(frozen=True, slots=True)
class Discarded:
    """No item needs the file any more, so it was deleted from the vault."""

    pieces: tuple[Ref, ...]


Event: TypeAlias = (
    Attached | Wanted | Opened | Progressed | Stumbled | Uploaded | Abandoned | Discarded
)
