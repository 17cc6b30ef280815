"""Exports reference books as GIS does."""

from datetime import datetime
from math import ceil

from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.books import LARGE_BOOK, Entry
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ExportView
from gisrelay.simulations.fake_gis.elements import BOOK, MOSCOW, has, maker_like, text, timestamp

_XSI_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"


def export(view: ExportView) -> list[Element]:
    """Return a whole book or one page. A query with no ListGroup means the organisation's own."""
    query = view.query
    book, page = int(text(query, "RegistryNumber")), int(text(query, "Page") or 0)
    entries = view.books.entries(book, None if has(query, "ListGroup") else view.org)
    if not entries or text(query, "ListGroup") == "NSIRAO":
        raise RefusedError(codes.UNKNOWN_BOOK)
    if book == LARGE_BOOK and not page:
        raise RefusedError(codes.BOOK_NEEDS_PAGING)

    elements = _tree(_modified_since(text(query, "ModifiedAfter").strip(), entries))
    shown = elements[(page - 1) * view.page_size : page * view.page_size] if page else elements
    if not shown:
        return []
    service = maker_like(str(query.tag))
    content = [BOOK.NsiItemRegistryNumber(str(book)), BOOK.Created(timestamp(view.now)), *shown]
    if not page:
        return [service.NsiItem(*content)]
    return [
        service.NsiPagingItem(
            *content,
            service.TotalItemsCount(str(len(elements))),
            service.TotalPages(str(ceil(len(elements) / view.page_size))),
            service.CurrentPage(str(page)),
        )
    ]


def _modified_since(since: str, entries: list[Entry]) -> list[Entry]:
    if not since:
        return entries
    moment = datetime.fromisoformat(since)
    after = moment.replace(tzinfo=moment.tzinfo or MOSCOW).timestamp()
    return [entry for entry in entries if entry.modified > after]


def _tree(entries: list[Entry]) -> list[Element]:
    tops: list[Element] = []
    newest: dict[str, Element] = {}
    for entry in sorted(entries, key=lambda each: each.code.count(".")):
        parent = newest.get(entry.code.rpartition(".")[0])
        element = newest[entry.code] = BOOK(
            "NsiElement" if parent is None else "ChildElement",
            BOOK.Code(entry.code),
            BOOK.GUID(entry.guid),
            BOOK.Modified(timestamp(entry.modified)),
            BOOK.IsActual("true" if entry.actual else "false"),
            BOOK.NsiElementField(
                {_XSI_TYPE: "nsi-base:NsiElementStringFieldType"},
                BOOK.Name("Наименование"),
                BOOK.Value(entry.name),
            ),
        )
        (tops if parent is None else parent).append(element)
    return tops
