"""Takes an export from page to page. A page's rows and the way to the next commit together."""

from collections.abc import Sequence

from gisrelay.actors.delivery import batching, receiving
from gisrelay.actors.ports.store import Kind
from gisrelay.actors.taking import books
from gisrelay.actors.turn import Turn
from gisrelay.domain.content import Content
from gisrelay.domain.export import decisions
from gisrelay.domain.export.decisions import Stop
from gisrelay.domain.export.events import (
    Dropped,
    Ended,
    Event,
    Ordered,
    PageFailed,
    PageOrdered,
    PageRead,
    Purpose,
)
from gisrelay.domain.export.pages import Sheet, split
from gisrelay.domain.export.state import Export, State
from gisrelay.domain.message.events import Created
from gisrelay.domain.message.state import Message
from gisrelay.domain.replies import Result
from gisrelay.domain.values import OUR_CODE, GisError, Stage


def order(turn: Turn, org: str, operation: str, query: Content, *, fresh: bool) -> Export:
    """An export for the host. One with the same query that is still under way serves instead.

    If it is to be `fresh`, that one ends, so that no later order takes it up.
    """
    for stream in turn.tx.exports.under_way(org, operation):
        export = turn.export(stream)
        is_recent = not turn.ports.timing.is_stale(export.ordered_at, turn.now)
        if is_recent and turn.vaulted.query(export.ordered.content) == query:
            if not fresh:
                return export
            why = GisError(OUR_CODE, "a fresh export of the same query has taken its place")
            turn.change_export(stream, export, [Ended(turn.vaulted.put_errors(stream, [why]))])
    stream = turn.ports.ids.guid()
    ref = turn.vaulted.put_query(stream, query)
    ordered = Ordered(org, operation, Purpose.HOST, ref, linked=bool(query.links))
    return turn.change_export(stream, None, [ordered])


def next_subject(turn: Turn, stream: str) -> str:
    """The job that an export depends on now: its own, its page's, or that of a book it needs."""
    export = turn.export(stream)
    awaited = turn.tx.work.awaited(stream)
    if awaited and awaited.book:
        book = turn.tx.exports.latest(
            Purpose.BOOK, awaited.book, export.ordered.org, complete=False
        )
        return turn.export(str(book)).subject
    return export.subject


def create_message(turn: Turn, export: Export) -> Message:
    """The message for the next page."""
    message_guid = turn.ports.ids.guid()
    turn.change_export(export.id, export, [PageOrdered(message_guid)])
    created = Created(
        message_guid,
        export.ordered.org,
        export.ordered.operation,
        export.ordered.house,
        Stage.EXPORT,
        (),
        replaces=export.message if export.failures else None,
        earlier_tries=export.failures,
        export=export.id,
    )
    return turn.change_message(None, [created])


def sheet(turn: Turn, message: Message, result: Result) -> Sheet | None:
    """The page that a result holds. None if the rows are not what they should be."""
    operation, export = message.created.operation, turn.export(str(message.created.export))
    query = batching.request_content(turn, message)
    try:
        page = split(operation, query, turn.ports.codec.shaped(operation, result))
        # A trial reading, so that a row that cannot be read fails its page and parks nothing.
        rows = (data for _, data in page.rows)
        if export.ordered.purpose is Purpose.BOOK:
            list(books.digest(rows))
        elif export.ordered.purpose is Purpose.INCOMING:
            list(receiving.work_in(export, rows))
    except receiving.UNREADABLE:
        return None
    return page


def settle(turn: Turn, message: Message, page: Sheet | None, errors: Sequence[GisError]) -> None:
    """Store a page, or count its failure."""
    export = turn.export(str(message.created.export))
    events: list[Event]
    if page is None:
        events, stop = [PageFailed(message.id)], decisions.after_failure(export, errors)
    else:
        events = [_read(turn, export, message, page)]
        stop = decisions.after_page(export, page.cursor) if page.cursor else Stop(())
    if stop:
        events.append(Ended(turn.vaulted.put_errors(export.id, stop.errors), stop.transient))
    turn.change_export(export.id, export, events)


def drop(turn: Turn, export: Export, why: GisError | None = None) -> None:
    """Delete an export's query and rows. One that is under way ends first, for that reason."""
    if export.state is State.DROPPED:
        return
    pieces = turn.tx.vault.refs(export.id)
    turn.tx.vault.delete(pieces)
    ending = (
        [] if export.ended else [Ended(turn.vaulted.put_errors(export.id, [why] if why else []))]
    )
    turn.change_export(export.id, export, [*ending, Dropped(tuple(pieces))])


def _read(turn: Turn, export: Export, message: Message, page: Sheet) -> PageRead:
    rows = [data for _, data in page.rows]
    if export.ordered.purpose is Purpose.INCOMING:
        new = receiving.receive(turn, export, message, rows)
        repeats = new < sum(1 for _ in receiving.work_in(export, rows))
        return PageRead(message.id, new, None, page.cursor, repeats)
    if export.ordered.purpose is Purpose.BOOK:
        rows = list(books.digest(rows))
    ref = turn.vaulted.put_value(export.id, Kind.PAGE, rows) if rows else None
    return PageRead(message.id, len(rows), ref, page.cursor)
