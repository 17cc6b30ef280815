"""Exports reference books as GIS does."""

from collections.abc import Iterator
from datetime import datetime
from math import ceil

from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.books import Books, Entry
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ExportView
from gisrelay.simulations.fake_gis.elements import BOOK, MOSCOW, has, maker_like, text, timestamp

_XSI_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"
_NAME_LABELS = {
    1: "Вид дополнительной услуги",
    51: "Главная коммунальная услуга",
    337: "Главный коммунальный ресурс",
}


def export(view: ExportView) -> list[Element]:
    """Return a whole book or one page. A query with no ListGroup means the organisation's own."""
    query = view.query
    book, page = int(text(query, "RegistryNumber")), int(text(query, "Page") or 0)
    entries = view.books.entries(book, None if has(query, "ListGroup") else view.org)
    if not entries or text(query, "ListGroup") == "NSIRAO":
        raise RefusedError(codes.UNKNOWN_BOOK)
    if book in view.books.paged and not page:
        raise RefusedError(codes.BOOK_NEEDS_PAGING)

    entries = [seen for entry in entries if (seen := entry.as_of(view.moment))]
    entries = _modified_since(text(query, "ModifiedAfter").strip(), entries)
    elements = _tree(entries, book, view.books)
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


def _tree(entries: list[Entry], book: int, books: Books) -> list[Element]:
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
            *_fields(entry, book, books),
        )
        (tops if parent is None else parent).append(element)
    return tops


def _fields(entry: Entry, book: int, books: Books) -> Iterator[Element]:
    yield _field("String", _NAME_LABELS.get(book, "Наименование"), BOOK.Value(entry.name))
    if (held := entry.fields) is None:
        return
    if held.okei:
        yield _field("OkeiRef", "Единица измерения", BOOK.Code(held.okei))
    for label, value in (
        ("Единица измерения (текст)", held.unit_name),
        ("Порядок сортировки", held.sort_order),
    ):
        if value:
            yield _field("String", label, BOOK.Value(value))
    for label, other, code in (
        ("Вид коммунальной услуги", 3, held.kind),
        ("Вид коммунального ресурса", 2, held.resource),
    ):
        if code:
            ref = BOOK.Ref(BOOK.Code(code), BOOK.GUID(books.guid(other, code)))
            yield _field("NsiRef", label, BOOK.NsiRef(BOOK.NsiItemRegistryNumber(str(other)), ref))


def _field(kind: str, label: str, value: Element) -> Element:
    typed = {_XSI_TYPE: f"nsi-base:NsiElement{kind}FieldType"}
    return BOOK.NsiElementField(typed, BOOK.Name(label), value)
