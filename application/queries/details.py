"""Everything about one record, or one message, for its own page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from gisrelay.application.queries import history
from gisrelay.application.queries.advice import actions_for
from gisrelay.application.queries.history import HistoryEvent
from gisrelay.application.queries.lookup import Found, load
from gisrelay.application.queries.own_xml import OwnXml, own_xml
from gisrelay.application.queries.record_lines import RecordLine, held_item, record_lines
from gisrelay.application.queries.referents import Referent, Referents
from gisrelay.application.queries.reports import moment
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.message.events import Completed, Verdict
from gisrelay.domain.message.state import Message
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Data, Instant

RECORDS_PER_PAGE = 100


@dataclass(frozen=True, slots=True)
class RecordSnapshot:
    """A record as it stood at some moment. `content` is None once the record is erased.

    `referents` says what the ids and stand-ins in the content, and the house's GUID, mean.
    """

    status: Status
    item: int
    accepted_item: int | None
    cancelled_item: int | None  # a later one, whose cancelling has left this one standing
    gis_id: str | None
    due: Instant | None
    accepted_at: Instant | None
    content: Data | None
    house: str
    referents: Mapping[str, Referent]


@dataclass(frozen=True, slots=True)
class RecordDetails:
    """A record with its timeline. `snapshot` is None at a moment before its first event.

    With a raw timeline, `xml` has the record's own part of each call, by the index of the event.
    """

    id: str
    org: str
    operation: str
    line: RecordLine
    actions: Sequence[str]
    snapshot: RecordSnapshot | None
    events: Sequence[HistoryEvent]
    xml: Mapping[int, Sequence[OwnXml]]


@dataclass(frozen=True, slots=True)
class Carried:
    """One version of a record in a message, with that message's `verdict` on it, if it has one."""

    item: int
    verdict: Verdict | None
    today: RecordLine


@dataclass(frozen=True, slots=True)
class MessageDetails:
    """A message with its raw timeline. It carries `size` records, of which a page is named."""

    id: str
    org: str
    operation: str
    house: str
    stage: str
    state: str
    gis_guid: str | None
    size: int
    records: Sequence[Carried]
    events: Sequence[HistoryEvent]


def record_details(
    uow: UnitOfWork, stream: str, at: datetime | None, *, raw: bool
) -> RecordDetails:
    """Return a record's details. Only the snapshot is as of `at`; the rest is as of now."""
    record = load(uow, stream, Record)
    states = history.states(uow, stream)
    past = [state for _, recorded, state in states if not at or moment(recorded.at) <= at]
    events = history.timeline(uow, Found(record.id, is_record=True), raw=raw)
    return RecordDetails(
        record.id,
        record.org,
        record.operation,
        record_lines(uow, [record.id])[0],
        actions_for(uow, record),
        _snapshot(uow, past[-1], is_erased=record.erased) if past else None,
        events,
        own_xml(uow, record, events) if raw else {},
    )


def message_details(uow: UnitOfWork, stream: str, skipped: int) -> MessageDetails:
    """Return a message's details, with the exact bytes of each of its calls."""
    message = load(uow, stream, Message)
    created = message.created
    return MessageDetails(
        message.id,
        created.org,
        created.operation,
        created.house,
        created.stage,
        message.state,
        message.gis_guid,
        len(created.entries),
        list(_carried(uow, message, skipped)),
        history.timeline(uow, Found(message.id, is_record=False), raw=True),
    )


def _carried(uow: UnitOfWork, message: Message, skipped: int) -> Iterator[Carried]:
    events = (each.event for each in uow.tx.log.read(message.id))
    verdicts = next((each.verdicts for each in events if isinstance(each, Completed)), ())
    page = message.created.entries[skipped : skipped + RECORDS_PER_PAGE]
    lines = record_lines(uow, (entry.record for entry in page))
    for index, (entry, line) in enumerate(zip(page, lines, strict=True), skipped):
        yield Carried(entry.item, verdicts[index] if verdicts else None, line)


def _snapshot(uow: UnitOfWork, record: Record, *, is_erased: bool) -> RecordSnapshot:
    item = record.item(held) if (held := held_item(record)) else record.shown
    content = None if is_erased else uow.vault.content(item.content)
    return RecordSnapshot(
        item.status,
        item.number,
        record.accepted.number if record.accepted else None,
        record.shown.number if held else None,
        record.gis_id,
        record.due_of(item),
        item.accepted_at,
        content.context | content.data if content else None,
        item.house,
        Referents(uow, record.org).of(record, item) if content else {},
    )
