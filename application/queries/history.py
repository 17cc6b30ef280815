"""The timeline: the one place where a record's events are merged with those of its messages.

`Relay.history`, the command, the console and the simulator's reports all show what `timeline`
returns. Only the evidence bundle draws its own, since each of its formats is frozen.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from itertools import takewhile
from typing import Any

from gisrelay.application.ports.store import Kind, Recorded
from gisrelay.application.queries.lookup import Found
from gisrelay.application.queries.reports import moment, moment_if_any
from gisrelay.application.topics import TOPIC_OF
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import links
from gisrelay.domain.journal import STREAM, Sealed
from gisrelay.domain.matching.differences import worded
from gisrelay.domain.message import state as message_state
from gisrelay.domain.message.events import Completed, Created, Purged
from gisrelay.domain.organisation import ANY
from gisrelay.domain.record import fold as record_fold
from gisrelay.domain.record.events import Batched, ReadOrdered
from gisrelay.domain.record.state import Record
from gisrelay.domain.upload.events import Progressed
from gisrelay.domain.values import Data, Instant, Ref

# References into the vault, and bookkeeping that tells a reader nothing.
_HIDDEN_FIELDS = frozenset(
    {*Kind, "poll", "entries", "verdicts", "pieces"}
    | {"message_guid", "read_at", "fault", "again", "routine", "follows"}
    | {"export", "linked", "patient", "said", "files", "record", "taken"}
    | {"guarded", "witness", "vouched", "sent_up_to", "marked", "as_of", "rule_due"}
)


@dataclass(frozen=True, slots=True)
class HistoryEvent:
    """One event in the timeline of a record or a message.

    `message` is the MessageGUID, or None for an event of the record itself. `state` is the record's
    status after the event or, in a message's own history, the message's state. `due` and
    `accepted_at` are as the record's outcome had them then. A raw history has the exact bytes
    `sent` and `received`, and the `data` of each item; what was erased or has expired is None.
    """

    at: datetime
    name: str
    message: str | None
    state: str
    details: Mapping[str, object]
    sent: bytes | None = field(default=None, repr=False)
    received: bytes | None = field(default=None, repr=False)
    data: Data | None = field(default=None, repr=False)
    due: datetime | None = None
    accepted_at: datetime | None = None


def timeline(
    uow: UnitOfWork,
    found: Found,
    *,
    raw: bool = False,
    at: Instant | None = None,
    item: int | None = None,
) -> list[HistoryEvent]:
    """Return the events of a record or a message up to `at`, in the order of the log.

    A record's include those of its messages and uploads. `item` narrows them to one version.
    """
    if found.is_record:
        positioned = _of_record(uow, found.stream, item, raw=raw)
    else:
        positioned = _of_message(uow, found.stream, None, raw=raw)
    events = _with_states(_in_log_order(positioned))
    return list(takewhile(lambda event: at is None or event.at <= moment(at), events))


def states(uow: UnitOfWork, stream: str) -> Iterator[tuple[int, Recorded, Record]]:
    """Yield each of a record's events with its position, and the record as it stood after it."""
    record = None
    for position, recorded in _read_with_positions(uow, stream):
        event: Any = recorded.event
        record = record_fold.evolve(record, event, recorded.at, stream)
        yield position, recorded, record


def of_pauses(uow: UnitOfWork, org: str | None) -> list[HistoryEvent]:
    """Return the pauses of all work and of one organisation, and every restore."""
    streams = [STREAM, *filter(None, map(uow.tx.pauses.stream, {ANY, org or ANY}))]
    positioned = []
    for stream in streams:
        vault_refs = set(uow.tx.vault.refs(stream))
        for position, recorded in _read_with_positions(uow, stream):
            if not isinstance(recorded.event, Sealed):
                positioned.append(
                    (position, _history_event(uow, recorded, vault_refs, {}, raw=False, state=""))
                )
    return _in_log_order(positioned)


def _of_record(
    uow: UnitOfWork, stream: str, item: int | None, *, raw: bool
) -> Iterator[tuple[int, HistoryEvent]]:
    """Yield the events of a record, its messages and its uploads, each with its position."""
    vault_refs = set(uow.tx.vault.refs(stream))
    uploads: set[str] = set()
    for position, recorded, record in states(uow, stream):
        event = recorded.event
        if item is None or getattr(event, "item", item) == item:
            version = record.item(item) if item else record.shown
            told = _history_event(
                uow, recorded, vault_refs, {}, raw=raw, state=version.status.value
            )
            due, accepted_at = map(moment_if_any, (record.due_of(version), version.accepted_at))
            yield position, replace(told, due=due, accepted_at=accepted_at)
            if isinstance(event, ReadOrdered | Batched):
                yield from _of_message(uow, event.message, stream, raw=raw)
            uploads.update(getattr(event, "files", ()))
    for upload in sorted(uploads):
        yield from _of_upload(uow, upload)


def _of_upload(uow: UnitOfWork, stream: str) -> Iterator[tuple[int, HistoryEvent]]:
    vault_refs = set(uow.tx.vault.refs(stream))
    for position, recorded in _read_with_positions(uow, stream):
        event = recorded.event
        extra: dict[str, object] = (
            {"parts": len(event.taken)} if isinstance(event, Progressed) else {}
        )
        yield position, _history_event(uow, recorded, vault_refs, extra, raw=False, state="")


def _of_message(
    uow: UnitOfWork, stream: str, record: str | None, *, raw: bool
) -> Iterator[tuple[int, HistoryEvent]]:
    """Yield a message's events. For a `record`'s timeline, only that record's verdict is shown."""
    vault_refs = set(uow.tx.vault.refs(stream)) if raw else set()
    message = None
    for position, recorded in _read_with_positions(uow, stream):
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
        shown = _history_event(uow, recorded, vault_refs, extra, raw=raw, state=state)
        yield position, replace(shown, message=stream)


def _in_log_order(positioned: Iterable[tuple[int, HistoryEvent]]) -> list[HistoryEvent]:
    """Merge the events of several streams by their positions in the log."""
    return [event for _, event in sorted(positioned, key=lambda pair: pair[0])]


def _read_with_positions(uow: UnitOfWork, stream: str) -> Iterator[tuple[int, Recorded]]:
    return zip(uow.tx.log.positions(stream), uow.tx.log.read(stream), strict=True)


def _history_event(
    uow: UnitOfWork,
    recorded: Recorded,
    vault_refs: set[Any],
    extra: dict[str, object],
    *,
    raw: bool,
    state: str,
) -> HistoryEvent:
    """Turn a stored event into a `HistoryEvent`, with whatever the vault still has of it."""
    event = recorded.event
    values = {each.name: getattr(event, each.name) for each in fields(event)}
    details = {
        name: value
        for name, value in values.items()
        if name not in _HIDDEN_FIELDS and (value or (name, value) == ("rows", 0))
    }
    if "due" in details:
        details["due"] = moment(details["due"])
    refs = {
        name: values[name] for name in values.keys() & {*Kind, "poll"} if values[name] in vault_refs
    }
    if "errors" in refs:
        details["errors"] = uow.vault.errors(refs["errors"])
    if "drift" in refs:
        details["fields"] = str(worded(uow.vault.drift(refs["drift"])))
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
    """Carry the last known state over to the events that do not change it."""
    last = None
    for event in events:
        last = event if event.state or not last else last
        yield replace(event, state=last.state, due=last.due, accepted_at=last.accepted_at)
