"""An export's state: the transition table, the fold, and when its next page is due."""

from enum import StrEnum
from typing import Any, NamedTuple, assert_never

from gisrelay.domain.export.events import (
    Cursor,
    Dropped,
    Ended,
    Event,
    Linked,
    Ordered,
    PageFailed,
    PageOrdered,
    PageRead,
    Purpose,
)
from gisrelay.domain.organisation import Scope
from gisrelay.domain.timing import Timing, step
from gisrelay.domain.values import Instant, Ref, follow


class State(StrEnum):
    """The step that an export has reached."""

    NEW = "new"
    READY = "ready"
    ASKING = "asking"
    ENDED = "ended"
    DROPPED = "dropped"


TRANSITIONS: dict[tuple[State, type], State] = {
    (State.NEW, Ordered): State.READY,
    (State.READY, Linked): State.READY,
    (State.READY, PageOrdered): State.ASKING,
    (State.READY, Ended): State.ENDED,
    (State.ASKING, PageFailed): State.READY,
    (State.ASKING, PageRead): State.READY,
    (State.ASKING, Ended): State.ENDED,
    (State.ENDED, Dropped): State.DROPPED,
}


class Export(NamedTuple):
    """One query, with the pages that it has brought so far."""

    id: str
    ordered: Ordered
    ordered_at: Instant
    changed_at: Instant
    query: Ref
    version: int = 1
    state: State = State.READY
    message: str | None = None  # the message of the latest page
    failures: int = 0  # of the present page
    cursors: tuple[Cursor, ...] = ((),)  # of every page so far, and of the next
    pages: tuple[Ref, ...] = ()
    rows: int = 0
    last_page: PageRead | None = None
    ended: Ended | None = None

    @property
    def scope(self) -> Scope:
        """The organisation, house and operation whose pauses hold the export back."""
        return Scope(self.ordered.org, self.ordered.house, self.ordered.operation)

    @property
    def is_unlinked(self) -> bool:
        """Whether the query has references that are still to be followed."""
        return self.ordered.linked and self.query == self.ordered.content

    @property
    def is_optional(self) -> bool:
        """Whether a refusal ends the export, where any other would pause work and wait."""
        return self.ordered.optional or self.ordered.purpose is Purpose.DIRECTORY

    @property
    def is_complete(self) -> bool:
        """Whether every page was read."""
        return self.ended is not None and self.ended.errors is None

    @property
    def begun_at(self) -> Instant:
        """The earliest time at which GIS can have read any of the rows."""
        return max(self.ordered_at, self.ordered.not_before)

    @property
    def is_routine(self) -> bool:
        """Whether the next page must not keep a run from ending.

        That is so of a control check, and of a book that is ordered again after a failure.
        """
        is_retry = self.ordered.purpose is Purpose.BOOK and self.ordered.not_before
        return self.ordered.purpose is Purpose.CONTROL or bool(is_retry and not self.message)

    @property
    def subject(self) -> str:
        """The id of the export's job: its page's message, or the export itself between pages."""
        return str(self.message) if self.state is State.ASKING else self.id


def evolve(export: Export | None, event: Event, at: Instant, stream: str) -> Export:
    """Return the export after the event, or raise `IllegalTransitionError`."""
    state = follow(TRANSITIONS, export.state if export else State.NEW, event)
    if isinstance(event, Ordered):
        return Export(stream, event, at, at, event.content)
    assert export is not None, "the table lets only Ordered begin a stream"
    changes = {"changed_at": at, **_changes(export, event)}
    return export._replace(version=export.version + 1, state=state, **changes)


def _changes(
    export: Export, event: Linked | PageOrdered | PageFailed | PageRead | Ended | Dropped
) -> dict[str, Any]:
    match event:
        case Linked():
            return {"query": event.content}
        case PageOrdered():
            return {"message": event.message}
        case PageFailed():
            return {"failures": export.failures + 1}
        case PageRead():
            return {
                "failures": 0,
                "last_page": event,
                "cursors": (*export.cursors, event.cursor),
                "pages": (*export.pages, event.page) if event.page else export.pages,
                "rows": export.rows + event.rows,
            }
        case Ended():
            return {"ended": event}
        case Dropped():
            return {"changed_at": export.changed_at}
        case _:
            assert_never(event)


def due_at(export: Export, timing: Timing) -> Instant | None:
    """Return when to ask for the next page, or None if it is asked for or there is none."""
    if export.state is not State.READY:
        return None
    backoff = step(timing.retry, export.failures - 1) if export.failures else 0
    return max(export.changed_at + backoff, export.ordered.not_before)
