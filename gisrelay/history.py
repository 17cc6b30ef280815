"""One timeline of a record and its messages, read from the log."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime

from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.store import Recorded, Selection
from gisrelay.actors.turn import Turn, reading
from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.message.events import Completed, Created
from gisrelay.domain.record.events import Batched, ReadOrdered
from gisrelay.reports import moment
from gisrelay.selecting import one_record

# References into the vault, and bookkeeping that tells a reader nothing.
_HIDDEN = frozenset(
    {"key", "content", "held", "request", "reply", "note", "errors", "entries", "verdicts"}
    | {"message_guid", "read_at", "fault", "again", "routine"}
)


@dataclass(frozen=True, slots=True)
class HistoryEvent:
    """One event. `message` is the MessageGUID, or None for an event of the record itself."""

    at: datetime
    name: str
    message: str | None
    details: Mapping[str, object]
    raw: bytes | None = field(default=None, repr=False)


def find(ports: Ports, name: str, selection: Selection, *, raw: bool) -> list[HistoryEvent]:
    """The history of the selected record or, failing that, of the message with that GUID."""
    with reading(ports) as turn:
        if found := one_record(name, list(turn.tx.records.select(selection))):
            return _of_record(turn, found.record, None, raw=raw)

        stream = name.lower()
        first = next(iter(turn.tx.log.read(stream)), None)
        if first and isinstance(first.event, Created) and selection.org in (None, first.event.org):
            return _in_order(_message_events(turn, stream, None, raw=raw))
    raise NotFoundError(f"there is no record with the key {name!r}, and no such message")


def of_item(ports: Ports, stream: str, item: int) -> list[HistoryEvent]:
    """The history of one item of a record."""
    with reading(ports) as turn:
        return _of_record(turn, stream, item, raw=False)


def _of_record(turn: Turn, stream: str, item: int | None, *, raw: bool) -> list[HistoryEvent]:
    placed = []
    for position, recorded in _placed(turn, stream):
        event = recorded.event
        if item is None or getattr(event, "item", None) == item:
            placed.append((position, _shown(turn, recorded, None, {}, raw=raw)))
            if isinstance(event, ReadOrdered | Batched):
                placed += _message_events(turn, event.message, stream, raw=raw)
    return _in_order(placed)


def _message_events(
    turn: Turn, stream: str, record: str | None, *, raw: bool
) -> Iterator[tuple[int, HistoryEvent]]:
    """Given a record, of the verdicts only its own is shown."""
    records: list[str] = []
    for position, recorded in _placed(turn, stream):
        event = recorded.event
        extra: dict[str, object] = {}
        if isinstance(event, Created):
            records = [entry.record for entry in event.entries]
            extra["records"] = len(records)
        elif isinstance(event, Completed) and event.verdicts and record:
            extra["verdict"] = event.verdicts[records.index(record)]
        elif isinstance(event, Completed):
            extra |= {verdict.value: event.verdicts.count(verdict) for verdict in event.verdicts}
        yield position, _shown(turn, recorded, stream, extra, raw=raw)


def _placed(turn: Turn, stream: str) -> Iterator[tuple[int, Recorded]]:
    return zip(turn.tx.log.positions(stream), turn.tx.log.read(stream), strict=True)


def _shown(
    turn: Turn, recorded: Recorded, message: str | None, extra: dict[str, object], *, raw: bool
) -> HistoryEvent:
    event = recorded.event
    values = {each.name: getattr(event, each.name) for each in fields(event)}
    details = {
        name: value
        for name, value in values.items()
        if name not in _HIDDEN and (value or (name, value) == ("rows", 0))
    }
    if errors := turn.vaulted.errors(values.get("errors")):
        details["errors"] = errors
    if values.get("note"):
        note = turn.vaulted.note(values["note"])
        details |= {"by": note.by, "reason": note.reason}

    wire = values.get("request") or values.get("reply")
    body = turn.tx.vault.get(wire) if raw and wire else None
    return HistoryEvent(moment(recorded.at), type(event).__name__, message, details | extra, body)


def _in_order(placed: Iterable[tuple[int, HistoryEvent]]) -> list[HistoryEvent]:
    return [event for _, event in sorted(placed, key=lambda pair: pair[0])]
