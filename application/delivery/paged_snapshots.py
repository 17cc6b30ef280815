"""Takes the snapshot or read-back of a large book from page to page.

Each page is a message for the same records, and carries the rows so far. A page that fails sends
its records back to the first, like any failed export.
"""

from dataclasses import dataclass, replace

import msgspec

from gisrelay.application.delivery.apply_import import waiting
from gisrelay.application.ports.store import Kind
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import RelayError
from gisrelay.domain.export.events import Cursor
from gisrelay.domain.export.pages import ExportPage
from gisrelay.domain.message.events import Entry
from gisrelay.domain.message.state import Message
from gisrelay.domain.record.events import ReadOrdered
from gisrelay.domain.record.state import Item
from gisrelay.domain.values import Data


@dataclass(frozen=True, slots=True)
class _SoFar:
    """The rows of the earlier pages, and the cursor of the page that a message asks for."""

    rows: list[tuple[str, Data]]
    cursor: Cursor


def cursor_of(uow: UnitOfWork, message: Message) -> Cursor:
    """Return where the message's page begins. That is empty for a first page."""
    so_far = _so_far(uow, message)
    return so_far.cursor if so_far else ()


def with_earlier_rows(uow: UnitOfWork, message: Message, page: ExportPage) -> ExportPage | None:
    """Return the page with the rows of those before it, or None if they do not make a whole."""
    if not message.created.follows:
        return page
    so_far = _so_far(uow, message)
    if so_far is None or not page.rows:
        return None
    rows = [*so_far.rows, *page.rows]
    # A row that is added between two pages moves the others, so that one comes twice.
    is_steady = len({str(data.get("GUID")) for _, data in rows}) == len(rows)
    return ExportPage(rows, page.cursor) if is_steady else None


def order_next(uow: UnitOfWork, message: Message, so_far: ExportPage) -> list[Item]:
    """Ask for the next page on behalf of the records that wait, and return their items."""
    guid, entries, items = uow.ports.ids.guid(), [], []
    for _, record, item in waiting(uow, message):
        after = uow.change_record(record.id, record, [ReadOrdered(item.number, guid)])
        entries.append(Entry(record.id, item.number))
        items.append(after.item(item.number))
    if entries:
        created = replace(
            message.created,
            message_guid=guid,
            entries=tuple(entries),
            replaces=None,
            follows=message.created.follows or message.id,
            held=uow.vault.put_value(guid, Kind.HELD, [_SoFar(so_far.rows, so_far.cursor)]),
        )
        uow.change_message(None, [created])
    return items


def _so_far(uow: UnitOfWork, message: Message) -> _SoFar | None:
    held = message.created.held
    try:
        return msgspec.convert(uow.vault.rows(held)[0], _SoFar) if held else None
    except RelayError:  # erased or damaged, so the read fails and starts anew
        return None
