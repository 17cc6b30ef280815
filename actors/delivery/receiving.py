"""Incoming work: orders each feed's rounds when they are due, and keeps the rows that are new."""

from collections.abc import Iterable, Iterator

from gisrelay.actors.claims import key_claim
from gisrelay.actors.ports import Subscription
from gisrelay.actors.ports.store import Kind
from gisrelay.actors.taking import intake
from gisrelay.actors.turn import Turn
from gisrelay.domain import days, feeds
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.export.events import Ordered, Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.feeds import SOURCES, Work
from gisrelay.domain.incoming import Feed, Received
from gisrelay.domain.message.state import Message
from gisrelay.domain.recipes.readings import Readings
from gisrelay.domain.values import Data, Instant

UNREADABLE = (LookupError, TypeError, AttributeError, ValueError, InvalidRecordError)
"""What a row raises that lacks a field which the schema requires."""


def next_round_at(turn: Turn, wanted: Subscription) -> Instant:
    """When a feed is to be asked again. A round that is under way puts that off."""
    every = turn.ports.timing.incoming_every
    if (last := _latest(turn, wanted, complete=False)) is None:
        return float("-inf")
    # Never further off than one wait, even if the clock was set back.
    return (min(last.ordered_at, turn.now) if last.ended else turn.now) + every


def order_round(turn: Turn, wanted: Subscription) -> None:
    """Ask GIS for a feed's rows."""
    source, covered = SOURCES[wanted.feed], _latest(turn, wanted, complete=True)
    day = feeds.next_day(covered.ordered.day if covered else None, days.day_of(turn.now))
    if covered is None and (failed := _latest(turn, wanted, complete=False)):
        day = min(day, days.last_of_month(failed.ordered.day))  # the first month is still owed
    query = intake.check_query(
        turn.ports, turn.ports.codec.layout(source.operation), source.query(day)
    )
    stream = turn.ports.ids.guid()
    ref = turn.vaulted.put_query(stream, query)
    ordered = Ordered(
        wanted.org, source.operation, Purpose.INCOMING, ref, bool(query.links), wanted.feed, day
    )
    turn.change_export(stream, None, [ordered])


def work_in(export: Export, rows: Iterable[Data]) -> Iterator[Work]:
    """The work in a page of a feed."""
    return (work for row in rows for work in SOURCES[Feed(export.ordered.name)].work(row))


def receive(turn: Turn, export: Export, message: Message, rows: Iterable[Data]) -> int:
    """Keep the work that has not been seen before. Returns how much there was."""
    org, feed, new = export.ordered.org, Feed(export.ordered.name), 0
    for work in work_in(export, rows):
        if turn.tx.incoming.has(org, feed, work.fingerprint) or _is_ours(turn, org, work):
            continue
        stream = turn.ports.ids.guid()
        ref = turn.vaulted.put_value(stream, Kind.PAGE, [work.data])
        received = Received(org, feed, message.id, work.fingerprint, work.gis_id, ref, work.due)
        turn.change_incoming(stream, None, received)
        new += 1
    return new


def _latest(turn: Turn, wanted: Subscription, *, complete: bool) -> Export | None:
    stream = turn.tx.exports.latest(Purpose.INCOMING, wanted.feed, wanted.org, complete=complete)
    return turn.export(stream) if stream else None


def _is_ours(turn: Turn, org: str, work: Work) -> bool:
    """Older versions of the export do not say who entered a value, so our own are compared."""
    if work.as_ours is None:
        return False
    recipe = Readings()
    row = recipe.ours(work.as_ours)
    owner = turn.tx.records.rival("", org, recipe.operation, key_claim(str(row.natural_key)))
    sent = (item for item in turn.record(owner).items if item.transport_guid) if owner else ()
    return any(
        recipe.ours(turn.vaulted.content(item.content)).view == row.view
        for item in sent
        if item.submitted.export
    )
