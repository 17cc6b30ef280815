"""An upload's state: the transition table, the fold, and when its next call is due.

Nothing is written before a call: repeating one can only leave an unused file in the store.
"""

from enum import StrEnum
from typing import Any, NamedTuple, assert_never

from gisrelay.domain.organisation import Scope
from gisrelay.domain.timing import Timing, step
from gisrelay.domain.upload.events import (
    Abandoned,
    Attached,
    Discarded,
    Event,
    Opened,
    Progressed,
    Stumbled,
    Uploaded,
    Wanted,
)
from gisrelay.domain.values import FILE_STORE, Instant, Ref, follow


class State(StrEnum):
    """The states of an upload. A `KEPT` file is in the vault, and is not being sent."""

    NEW = "new"
    KEPT = "kept"
    SENDING = "sending"
    UPLOADED = "uploaded"
    DISCARDED = "discarded"


_AT_REST = (State.KEPT, State.UPLOADED)

TRANSITIONS: dict[tuple[State, type], State] = {
    (State.NEW, Attached): State.KEPT,
    **{(state, Wanted): State.SENDING for state in (*_AT_REST, State.SENDING)},
    (State.SENDING, Opened): State.SENDING,
    (State.SENDING, Progressed): State.SENDING,
    (State.SENDING, Stumbled): State.SENDING,
    (State.SENDING, Uploaded): State.UPLOADED,
    (State.SENDING, Abandoned): State.KEPT,
    **{(state, Discarded): State.DISCARDED for state in (*_AT_REST, State.SENDING)},
}


class Upload(NamedTuple):
    """An upload's state, as its events leave it."""

    id: str
    attached: Attached
    changed_at: Instant
    version: int = 1
    state: State = State.KEPT
    item: int = 0  # the number of the item that wanted it last
    upload_id: str | None = None
    held: tuple[int, ...] = ()  # the parts that GIS holds
    is_unsure: bool = False  # a call has failed, so `held` may be out of date
    failures: int = 0  # since the upload last made progress
    refusals: int = 0
    errors: Ref | None = None

    @property
    def scope(self) -> Scope:
        """The scope by which pauses cover this upload."""
        return Scope(self.attached.org, operation=FILE_STORE)


def evolve(upload: Upload | None, event: Event, at: Instant, stream: str) -> Upload:
    """Return the upload's state after the event."""
    state = follow(TRANSITIONS, upload.state if upload else State.NEW, event)
    if isinstance(event, Attached):
        return Upload(stream, event, at)
    assert upload is not None, "the table lets only Attached begin a stream"
    if isinstance(event, Wanted):
        return Upload(stream, upload.attached, at, upload.version + 1, state, event.item)
    changes = {"is_unsure": False, **_changes(upload, event)}
    return upload._replace(version=upload.version + 1, state=state, changed_at=at, **changes)


def _changes(
    upload: Upload, event: Opened | Progressed | Stumbled | Uploaded | Abandoned | Discarded
) -> dict[str, Any]:
    match event:
        case Opened() | Uploaded():
            return {"upload_id": event.upload_id, "failures": 0}
        case Progressed():
            is_further = len(event.taken) > len(upload.held)
            return {"held": event.taken, "failures": 0 if is_further else upload.failures}
        case Stumbled():
            return {
                "failures": upload.failures + 1,
                "refusals": upload.refusals + event.refused,
                "is_unsure": True,
                **({"upload_id": None, "held": ()} if event.spoilt else {}),
            }
        case Abandoned():
            return {"errors": event.errors}
        case Discarded():
            return {}
        case _:
            assert_never(event)


def due_at(upload: Upload, timing: Timing) -> Instant | None:
    """Return when the upload's next call is due, or None if it needs none."""
    if upload.state is not State.SENDING:
        return None
    return upload.changed_at + (step(timing.retry, upload.failures - 1) if upload.is_unsure else 0)
