"""Everything about one record, or one message, for its own page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from gisrelay.application.queries import history
from gisrelay.application.queries.advice import actions_for
from gisrelay.application.queries.history import HistoryEvent
from gisrelay.application.queries.lookup import Found, load
from gisrelay.application.queries.own_xml import OwnXml, own_xml
from gisrelay.application.queries.record_lines import RecordBrief, RecordLine, brief, record_lines
from gisrelay.application.queries.reports import moment
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import links
from gisrelay.domain.message.state import Message
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Data, Instant

_RECORDS_NAMED = 1_000


@dataclass(frozen=True, slots=True)
class RecordSnapshot:
    """A record as it stood at some moment. `content` is None once the record is erased."""

    status: Status
    item: int
    accepted_item: int | None
    gis_id: str | None
    due: Instant | None
    content: Data | None
    house: str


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
class MessageDetails:
    """A message with its raw timeline. It carries `size` records, of which the first are named."""

    id: str
    org: str
    operation: str
    house: str
    stage: str
    state: str
    gis_guid: str | None
    size: int
    records: Sequence[RecordBrief]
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


def message_details(uow: UnitOfWork, stream: str) -> MessageDetails:
    """Return a message's details, with the exact bytes of each of its calls."""
    message = load(uow, stream, Message)
    created = message.created
    rows = (uow.tx.records.get(each.record) for each in created.entries[:_RECORDS_NAMED])
    return MessageDetails(
        message.id,
        created.org,
        created.operation,
        created.house,
        created.stage,
        message.state,
        message.gis_guid,
        len(created.entries),
        [brief(row) for row in rows if row],
        history.timeline(uow, Found(message.id, is_record=False), raw=True),
    )


def _snapshot(uow: UnitOfWork, record: Record, *, is_erased: bool) -> RecordSnapshot:
    content = None if is_erased else uow.vault.content(record.shown.content)
    return RecordSnapshot(
        record.shown.status,
        record.shown.number,
        record.accepted.number if record.accepted else None,
        record.gis_id,
        record.due,
        links.shown(content.context | content.data, content.links) if content else None,
        record.shown.house,
    )
