"""The stored state of the streams that never end: the journal, and each organisation's pauses.

Folding such a stream takes longer every month, so the projection keeps its state in a derived
table. That is used only at the version of the stream's last event.
"""

from typing import TypeAlias, TypeVar

import msgspec

from gisrelay.domain.journal import Journal
from gisrelay.domain.organisation import Organisation

Endless: TypeAlias = Journal | Organisation
Kind = TypeVar("Kind", bound=Endless)


def encode(state: Endless) -> bytes:
    """Return a state as it is stored. Equal states give equal bytes."""
    return msgspec.msgpack.encode(state, order="deterministic")


def decode(kind: type[Kind], stored: bytes | None) -> Kind | None:
    """Return a stored state, unless it is missing or damaged, which `audit verify` reports."""
    try:
        return msgspec.msgpack.decode(stored, type=kind) if stored else None
    except (TypeError, msgspec.MsgspecError):
        return None
