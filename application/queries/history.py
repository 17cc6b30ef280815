"""One timeline of a record and its messages, replayed from the log."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from itertools import takewhile
from typing import Any

from gisrelay.application.ports.store import Kind, Recorded
from gisrelay.application.queries.lookup import Found
from gisrelay.application.queries.reports import moment
from gisrelay.application.topics import TOPIC_OF
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import links
from gisrelay.domain.journal import STREAM, Sealed
from gisrelay.domain.message import state as message_state
from gisrelay.domain.message.events import Completed, Created, Purged
from gisrelay.domain.organisation import ANY
from gisrelay.domain.record import fold as record_fold
from gisrelay.domain.record.events import Batched, ReadOrdered
from gisrelay.domain.record.state import Record
from gisrelay.domain.upload.events import Progressed
from gisrelay.domain.values import Data, Instant, Ref

# References into the vault, and bookkeeping that tells a reader nothing.
_HIDDEN = frozenset(
    {*Kind, "poll", "entries", "verdicts", "pieces"}
    | {"message_guid", "read_at", "fault", "again", "routine"}
    | {"export", "linked", "patient", "said", "files", "record", "taken"}
    | {"guarded", "witness", "vouched", "sent_up_to"}
)


@dataclass(frozen=True, slots=True)
class HistoryEvent:
    """One event. `message` is the MessageGUID, or None for an event of the record itself.

    `state` is the record's status after it or, in a message's own history, the message's state.
    A raw history has the exact bytes `sent` and `received`, and the `data` of each item; what
    was erased or has expired is None.
    """

    at: datetime
    name: str
    message: str | None
    state: str
    details: Mapping[str, object]
    sent: bytes | None = field(default=None, repr=False)
    received: bytes | None = field(default=None, repr=False)
    data: Data | None = field(default=None, repr=False)


def timeline(
    uow: UnitOfWork,
    found: Found,
    *,
    raw: bool = False,
    at: Instant | None = None,
    item: int | None = None,
) -> list[HistoryEvent]:
    """The events up to `at`, in the order of the log. Of a record, only one `item`'s if given."""
    if found.is_record:
        placed = list(_of_record(uow, found.stream, item, raw=raw))
    else:
        placed = list(_of_message(uow, found.stream, None, raw=raw))
    events = _with_states(event for _, event in sorted(placed, key=lambda pair: pair[0]))
    return list(takewhile(lambda event: at is None or event.at <= moment(at), events))


def states(uow: UnitOfWork, stream: str) -> Iterator[tuple[int, Instant, Record]]:
    """A record after each of its events, with that event's position and time."""
    record = None
    for position, recorded in _placed(uow, stream):
        event: Any = recorded.event
        record = record_fold.evolve(record, event, recorded.at, stream)
        yield position, recorded.at, record


def of_pauses(uow: UnitOfWork, org: str | None) -> list[HistoryEvent]:
    """The pauses that bore on an organisation, or on all work alone, and every restore."""
    streams = [STREAM, *filter(None, map(uow.tx.pauses.stream, {ANY, org or ANY}))]
    placed = []
    for stream in streams:
        kept = set(uow.tx.vault.refs(stream))
        for position, recorded in _placed(uow, stream):
            if not isinstance(recorded.event, Sealed):
                placed.append((position, _shown(uow, recorded, kept, {}, raw=False, state="")))
    return [event for _, event in sorted(placed, key=lambda pair: pair[0])]


def _of_record(
    uow: UnitOfWork, stream: str, item: int | None, *, raw: bool
) -> Iterator[tuple[int, HistoryEvent]]:
    kept = set(uow.tx.vault.refs(stream))
    record = None
    uploads: set[str] = set()
    for position, recorded in _placed(uow, stream):
        event: Any = recorded.event
        record = record_fold.evolve(record, event, recorded.at, stream)
        if item is None or getattr(event, "item", item) == item:
            status = (record.item(item) if item else record.shown).status
            yield position, _shown(uow, recorded, kept, {}, raw=raw, state=status.value)
            if isinstance(event, ReadOrdered | Batched):
                yield from _of_message(uow, event.message, stream, raw=raw)
            uploads.update(getattr(event, "files", ()))
    for upload in sorted(uploads):
        yield from _of_upload(uow, upload)


def _of_upload(uow: UnitOfWork, stream: str) -> Iterator[tuple[int, HistoryEvent]]:
    kept = set(uow.tx.vault.refs(stream))
    for position, recorded in _placed(uow, stream):
        event = recorded.event
        extra: dict[str, object] = (
            {"parts": len(event.taken)} if isinstance(event, Progressed) else {}
        )
        yield position, _shown(uow, recorded, kept, extra, raw=False, state="")


def _of_message(
    uow: UnitOfWork, stream: str, record: str | None, *, raw: bool
) -> Iterator[tuple[int, HistoryEvent]]:
    """Given a record, of the verdicts only its own is shown."""
    kept = set(uow.tx.vault.refs(stream)) if raw else set()
    message = None
    for position, recorded in _placed(uow, stream):
        event: Any = recorded.event
        message = message_state.evolve(message, event, recorded.at)
        extra: dict[str, object] = {}
        if isinstance(event, Created):
            extra["records"] = len(event.entries)
        elif isinstance(event, Completed) and event.verdicts and record:
            records = [entry.record for entry in message.created.entries]
            extra["verdict"] = event.verdicts[records.index(record)]
        elif isinstance(event, Completed):
            extra |= {verdict.value: event.verdicts.count(verdict) for verdict in event.verdicts}
        elif isinstance(event, Purged):
            extra["pieces"] = len(event.pieces)
        state = "" if record else message.state.value
        shown = _shown(uow, recorded, kept, extra, raw=raw, state=state)
        yield position, replace(shown, message=stream)


def _placed(uow: UnitOfWork, stream: str) -> Iterator[tuple[int, Recorded]]:
    return zip(uow.tx.log.positions(stream), uow.tx.log.read(stream), strict=True)


def _shown(
    uow: UnitOfWork,
    recorded: Recorded,
    kept: set[Any],
    extra: dict[str, object],
    *,
    raw: bool,
    state: str,
) -> HistoryEvent:
    event = recorded.event
    values = {each.name: getattr(event, each.name) for each in fields(event)}
    details = {
        name: value
        for name, value in values.items()
        if name not in _HIDDEN and (value or (name, value) == ("rows", 0))
    }
    if "due" in details:
        details["due"] = moment(details["due"])
    refs = {name: values[name] for name in values.keys() & {*Kind, "poll"} if values[name] in kept}
    if "errors" in refs:
        details["errors"] = uow.vault.errors(refs["errors"])
    if "note" in refs:
        note = uow.vault.note(refs["note"])
        details |= {"by": note.by, "reason": note.reason}

    shown = HistoryEvent(
        moment(recorded.at), TOPIC_OF[type(event)].event_name, None, state, details | extra
    )
    if not raw:
        return shown
    sent, get = refs.get("request") or refs.get("poll"), uow.tx.vault.get
    return replace(
        shown,
        sent=get(sent) if sent else None,
        received=get(refs["reply"]) if "reply" in refs else None,
        data=_data(uow, refs["content"]) if "content" in refs else None,
    )


def _data(uow: UnitOfWork, ref: Ref) -> Data:
    content = uow.vault.content(ref)
    data: Data = links.shown(content.data, content.links)
    return data


def _with_states(events: Iterable[HistoryEvent]) -> Iterator[HistoryEvent]:
    """A message's events leave the record's status as it was."""
    state = ""
    for event in events:
        state = event.state or state
        yield replace(event, state=state)
