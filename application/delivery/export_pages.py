"""Takes an Export aggregate from page to page. A page and the next cursor commit together."""

from collections.abc import Sequence
from functools import partial

from gisrelay.application import directory_exports
from gisrelay.application.comparing import pages as compared_pages
from gisrelay.application.delivery import batching, dated_pages, incoming_feeds
from gisrelay.application.ports.store import Kind
from gisrelay.application.ports.work import EVERY_EXPORT
from gisrelay.application.references import cached_rows
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import DeliveryPhrase, DriftPhrase
from gisrelay.domain.content import Content
from gisrelay.domain.export import decisions, series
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
from gisrelay.domain.export.pages import ExportPage, split
from gisrelay.domain.export.state import Export, State
from gisrelay.domain.message.events import Created
from gisrelay.domain.message.state import Message
from gisrelay.domain.replies import Result
from gisrelay.domain.values import GisError, Stage, own_error


def order(uow: UnitOfWork, org: str, operation: str, query: Content, *, fresh: bool) -> Export:
    """Order an export for the host, or return one with the same query that is still under way.

    If the export is to be `fresh`, the one under way is ended, so that no later order takes it up.
    """
    for stream in uow.tx.exports.under_way(org, operation):
        export = uow.export(stream)
        is_recent = not uow.ports.timing.is_stale(export.ordered_at, uow.now)
        if is_recent and uow.vault.query(export.ordered.content) == query:
            if not fresh:
                return export
            why = own_error(DeliveryPhrase.EXPORT_REPLACED())
            uow.change_export(stream, export, [Ended(uow.vault.put_errors(stream, [why]))])
    stream = uow.ports.ids.guid()
    ref = uow.vault.put_query(stream, query)
    ordered = Ordered(org, operation, Purpose.HOST, ref, linked=bool(query.links))
    return uow.change_export(stream, None, [ordered])


def next_subject(uow: UnitOfWork, stream: str) -> str:
    """Return the job that an export waits for: its own, its page's, or a reference book's."""
    if stream == EVERY_EXPORT:
        return stream
    export = uow.export(stream)
    awaited = uow.tx.work.awaited(stream)
    if awaited and awaited.book:
        book = uow.tx.exports.latest(Purpose.BOOK, awaited.book, export.ordered.org, complete=False)
        return uow.export(str(book)).subject
    return export.subject


def create_message(uow: UnitOfWork, export: Export) -> Message:
    """Create the message that asks for the export's next page."""
    message_guid = uow.ports.ids.guid()
    uow.change_export(export.id, export, [PageOrdered(message_guid)])
    created = Created(
        message_guid,
        export.ordered.org,
        export.ordered.operation,
        export.ordered.house,
        Stage.EXPORT,
        (),
        replaces=export.message if export.failures else None,
        earlier_tries=export.failures,
        routine=export.ordered.purpose is Purpose.CONTROL,
        export=export.id,
    )
    return uow.change_message(None, [created])


def parse(uow: UnitOfWork, message: Message, result: Result) -> ExportPage | None:
    """Return the page that a result holds, or None if its rows cannot be read."""
    operation, export = message.created.operation, uow.export(str(message.created.export))
    query = batching.request_content(uow, message)
    continued = partial(series.continued, uow.vault.query(export.query), export.cursors[-1])
    if export.ordered.purpose.compares or export.ordered.purpose is Purpose.BY_DATE:
        page = continued(split(operation, query, result))  # a recipe reads rows as they came
        as_read = compared_pages.index(uow, export, page.rows)
        return page._replace(as_read=as_read) if as_read else None
    try:
        page = continued(split(operation, query, uow.ports.codec.shaped(operation, result)))
        # Try the rows now, so that an unreadable one fails its page and parks nothing.
        rows = (data for _, data in page.rows)
        if export.ordered.purpose is Purpose.BOOK:
            cached_rows.elements_in(uow, export, rows)
        elif export.ordered.purpose is Purpose.INCOMING:
            list(incoming_feeds.work_in(export, rows))
        elif export.ordered.purpose is Purpose.DIRECTORY:
            directory_exports.kept_rows(uow, export, list(rows))
    except incoming_feeds.UNREADABLE:
        return None
    return page


def settle(
    uow: UnitOfWork, message: Message, page: ExportPage | None, errors: Sequence[GisError]
) -> bool:
    """Store a page, or count its failure, and end the export if no page is to follow.

    Return whether the page's raw XML is to be kept. That of a comparison which found nothing new
    is not, since it would repeat every resident's data in each round. Nor is that of a reading by
    date which no record will cite, or which may list an erased account's payments.
    """
    export = uow.export(str(message.created.export))
    events: list[Event]
    is_kept = True
    if page is None:
        events, stop = [PageFailed(message.id)], decisions.after_failure(export, errors)
    elif export.ordered.purpose is Purpose.BY_DATE:
        read, is_kept = dated_pages.read(uow, export, message.id, page)
        events = [read]
        stop = _stop(uow, export, page) if page.cursor else dated_pages.verdict(uow, export, read)
    else:
        events = [_read(uow, export, message, page)]
        stop = _stop(uow, export, page) if page.cursor else Stop(())
    if page and export.ordered.purpose.compares:
        is_kept, is_conclusive = compared_pages.apply(uow, export, message, page)
        stop = stop if is_conclusive else Stop([own_error(DriftPhrase.CHECK_INCONCLUSIVE())])
    if stop:
        events.append(Ended(uow.vault.put_errors(export.id, stop.errors), stop.transient))
    export = uow.change_export(export.id, export, events)
    if stop and export.ordered.purpose is Purpose.DIRECTORY:
        for earlier in list(directory_exports.superseded_by(uow, export)):
            drop(uow, earlier)
    return is_kept


def drop(uow: UnitOfWork, export: Export, why: GisError | None = None) -> None:
    """Delete an export's query and rows. One that is under way first ends with the error `why`."""
    if export.state is State.DROPPED:
        return
    pieces = uow.tx.vault.refs(export.id)
    uow.tx.vault.delete(pieces)
    ending = [] if export.ended else [Ended(uow.vault.put_errors(export.id, [why] if why else []))]
    uow.change_export(export.id, export, [*ending, Dropped(tuple(pieces))])


def _stop(uow: UnitOfWork, export: Export, page: ExportPage) -> Stop | None:
    """Return why not to ask for the page that follows this one."""
    if series.is_too_long(uow.vault.query(export.query), export.rows + len(page.rows)):
        return Stop([own_error(DeliveryPhrase.TOO_MANY_ROWS())], transient=True)
    return decisions.after_page(export, page.cursor)


def _read(uow: UnitOfWork, export: Export, message: Message, page: ExportPage) -> PageRead:
    """Store a page's rows as its purpose requires, and return the event that says so."""
    rows = [data for _, data in page.rows]
    if export.ordered.purpose is Purpose.INCOMING:
        new = incoming_feeds.receive(uow, export, message, rows)
        repeats = new < sum(1 for _ in incoming_feeds.work_in(export, rows))
        return PageRead(message.id, new, None, page.cursor, repeats)
    is_watch = export.ordered.purpose in (Purpose.SCHEDULED, Purpose.CONTROL)
    if is_watch and not compared_pages.is_part_of_a_book(uow, export, page):
        return PageRead(message.id, len(rows), None, page.cursor)
    if export.ordered.purpose.compares:
        rows = [{name: data} for name, data in page.rows]
    if export.ordered.purpose is Purpose.BOOK:
        rows = cached_rows.elements_in(uow, export, rows)
    if export.ordered.purpose is Purpose.DIRECTORY:
        rows = directory_exports.kept_rows(uow, export, rows)
    ref = uow.vault.put_value(export.id, Kind.PAGE, rows) if rows else None
    return PageRead(message.id, len(rows), ref, page.cursor)
