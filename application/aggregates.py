"""Lists the kinds of aggregate, and applies an event to an aggregate of any kind."""

from collections.abc import Callable
from typing import Any, TypeAlias, get_args

from gisrelay.domain import incoming, journal, organisation
from gisrelay.domain.errors import IllegalTransitionError
from gisrelay.domain.export import events as export_events
from gisrelay.domain.export import state as export_state
from gisrelay.domain.export.state import Export
from gisrelay.domain.incoming import Incoming
from gisrelay.domain.journal import Journal
from gisrelay.domain.message import events as message_events
from gisrelay.domain.message import state as message_state
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Organisation
from gisrelay.domain.record import events as record_events
from gisrelay.domain.record import fold as record_fold
from gisrelay.domain.record.state import Record
from gisrelay.domain.upload import events as upload_events
from gisrelay.domain.upload import state as upload_state
from gisrelay.domain.upload.state import Upload
from gisrelay.domain.values import Instant

State: TypeAlias = Record | Message | Export | Upload | Incoming | Organisation | Journal

AnyEvent: TypeAlias = (
    message_events.Event
    | record_events.Event
    | export_events.Event
    | upload_events.Event
    | incoming.Event
    | organisation.Event
    | journal.Event
)

_EVENTS: dict[type, object] = {
    Message: message_events.Event,
    Record: record_events.Event,
    Export: export_events.Event,
    Upload: upload_events.Event,
    Incoming: incoming.Event,
    Organisation: organisation.Event,
    Journal: journal.Event,
}

AGGREGATE_OF: dict[type, type] = {
    kind: aggregate for aggregate, events in _EVENTS.items() for kind in get_args(events)
}

_FOLDS: dict[type, Callable[[Any, Any, Instant, str], State]] = {
    Message: lambda state, event, at, _: message_state.evolve(state, event, at),
    Record: record_fold.evolve,
    Export: export_state.evolve,
    Upload: upload_state.evolve,
    Incoming: incoming.evolve,
    Organisation: lambda state, event, _, id_: organisation.evolve(
        state or Organisation(id_), event
    ),
    Journal: lambda state, event, at, _: journal.evolve(state or Journal(), event, at),
}


def evolve(state: State | None, event: AnyEvent, at: Instant, stream: str) -> State:
    """Return a stream's state after an event. `state` is None before the first."""
    aggregate = AGGREGATE_OF[type(event)]
    if state is not None and not isinstance(state, aggregate):
        raise IllegalTransitionError(
            f"an event of a {aggregate.__name__} in another kind of stream"
        )
    return _FOLDS[aggregate](state, event, at, stream)
