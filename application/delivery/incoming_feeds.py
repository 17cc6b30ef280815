"""Fetches incoming work: orders each feed's export when it is due, and keeps the new rows.

One such export is a *round*. `domain/feeds.py` says what each feed asks for.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf

from gisrelay.application.claims import id_claim, key_claim
from gisrelay.application.comparing import orders
from gisrelay.application.intake import validation
from gisrelay.application.ports import Subscription
from gisrelay.application.ports.store import Kind
from gisrelay.application.queries.deadlines import unanswered
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import days, feeds, payment_feed
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.export import series
from gisrelay.domain.export.events import Ordered, Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.feeds import SOURCES, Work
from gisrelay.domain.incoming import AnswerSeen, Feed, Received
from gisrelay.domain.message.state import Message
from gisrelay.domain.operations import unpaged
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Data, Instant

UNREADABLE = (
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
    ArithmeticError,
    InvalidRecordError,
)
"""The exceptions that reading a row raises if it lacks a field which the schema requires."""


def next_round_at(uow: UnitOfWork, wanted: Subscription) -> Instant:
    """Return when a feed's next round is due. A round that is under way puts it off."""
    every = uow.ports.timing.incoming_every
    if (last := _latest(uow, wanted, complete=False)) is None:
        return -inf
    # The round is never more than one interval away, even if the clock was set back.
    return (min(last.ordered_at, uow.now) if last.ended else uow.now) + every


def order_round(uow: UnitOfWork, wanted: Subscription) -> None:
    """Order the export that asks GIS for a feed's rows."""
    source, covered = SOURCES[wanted.feed], _latest(uow, wanted, complete=True)
    day = feeds.next_day(covered.ordered.day if covered else None, days.day_of(uow.now))
    if covered is None and (failed := _latest(uow, wanted, complete=False)):
        day = min(day, days.last_of_month(failed.ordered.day))  # that month is still to fetch
    operation = source.operation
    operation = operation if orders.is_in_schemas(uow, operation) else unpaged(operation)
    queries = source.queries(covered.ordered.day if covered else None, day)
    if wanted.feed is Feed.DEBT_REQUESTS:  # staff may have answered one in the portal
        queries += feeds.queries_about([row.gis_id for _, row in unanswered(uow, wanted.org, inf)])
    first = validation.check_query(uow.ports, uow.ports.codec.layout(operation), queries[0])
    query = replace(first, context=series.of(queries).context)
    stream = uow.ports.ids.guid()
    ref = uow.vault.put_query(stream, query)
    ordered = Ordered(
        wanted.org, operation, Purpose.INCOMING, ref, bool(query.links), wanted.feed, day
    )
    uow.change_export(stream, None, [ordered])


def work_in(export: Export, rows: Iterable[Data]) -> Iterator[Work]:
    """Yield the pieces of work that the rows of a feed's export hold."""
    return (work for row in rows for work in SOURCES[Feed(export.ordered.name)].work(row))


def receive(uow: UnitOfWork, export: Export, message: Message, rows: Sequence[Data]) -> int:
    """Store the work that has not been seen before, and return how many pieces that is."""
    org, feed, new = export.ordered.org, Feed(export.ordered.name), 0
    for work in work_in(export, rows):
        if uow.tx.incoming.has(org, feed, work.fingerprint) or _is_ours(uow, org, feed, work):
            continue
        stream = uow.ports.ids.guid()
        is_erased = work.undoes and uow.tx.incoming.has_erased(org, feed, [work.undoes])
        data = payment_feed.impersonal(work.data) if is_erased else work.data
        ref = uow.vault.put_value(stream, Kind.PAGE, [data])
        dated = days.start_of(work.day)
        received = Received(
            org, feed, message.id, work.fingerprint, work.gis_id, ref, work.due, dated
        )
        uow.change_incoming(stream, None, received)
        new += 1
    if feed is Feed.DEBT_REQUESTS:
        _note_answers(uow, org, message, rows)
    return new


def _note_answers(uow: UnitOfWork, org: str, message: Message, rows: Sequence[Data]) -> None:
    """Note each debt request that has got an answer since it was last seen, or has lost one."""
    for gis_id, is_answered in feeds.answered_among(rows).items():
        known = uow.tx.incoming.get(org, Feed.DEBT_REQUESTS, gis_id)
        if known and known.page and known.is_answered != is_answered:
            seen = AnswerSeen(message.id, is_answered)
            uow.change_incoming(known.stream, uow.incoming_row(known.stream), seen)


def _latest(uow: UnitOfWork, wanted: Subscription, *, complete: bool) -> Export | None:
    stream = uow.tx.exports.latest(Purpose.INCOMING, wanted.feed, wanted.org, complete=complete)
    return uow.export(stream) if stream else None


def _is_ours(uow: UnitOfWork, org: str, feed: Feed, work: Work) -> bool:
    """Return whether the work is a value that we sent ourselves.

    Older versions of the export do not say who entered a value, so it is compared with our own.
    """
    if work.reporter:
        owners = map(uow.record, uow.tx.claims.claimants(id_claim(work.gis_id)))
        return work.reporter == org or any(_has_sent_its_row(each, org) for each in owners)
    recipe = SOURCES[feed].sent_by
    if recipe is None or work.as_ours is None:
        return False
    row = recipe.ours(work.as_ours)
    owner = uow.tx.claims.rival("", org, recipe.operation, key_claim(str(row.natural_key)))
    sent = (item for item in uow.record(owner).items if item.transport_guid) if owner else ()
    return any(
        recipe.ours(uow.vault.content(item.content)).view == row.view
        for item in sent
        if item.submitted.export
    )


def _has_sent_its_row(record: Record, org: str) -> bool:
    """Return whether an import of ours made the record's row, which it did not just take over."""
    sent = (item for item in record.items if item.was_sent and not item.submitted.ends)
    return record.org == org and any(item.transport_guid for item in sent)
