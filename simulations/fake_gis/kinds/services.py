"""Stores an organisation's own services in its books. A service's `Thing` has its first GUID."""

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.books import Entry, ServiceFields
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ImportContext, Stored
from gisrelay.simulations.fake_gis.elements import (
    guid,
    guids,
    holder,
    maker_like,
    replacing,
    text,
    without,
)
from gisrelay.simulations.fake_gis.register import Kind, Register
from gisrelay.simulations.fake_gis.variants import Variant

_BOOKS = {"AdditionalServiceType": 1, "MainMunicipalService": 51, "MunicipalResource": 337}
_NAMES = ("AdditionalServiceTypeName", "MainMunicipalServiceName", "GeneralMunicipalResourceName")
_BILLED_AS = {"AdditionalService": 1, "MunicipalService": 51, "GeneralMunicipalResource": 337}


def number(_register: Register, item: Element) -> str:
    """Return the service's name, if the item has one."""
    return "".join(text(item, each) for each in _NAMES)


def store(context: ImportContext) -> Stored:
    """Create, update, delete or recover a service. A heading of book 337 only gets its line."""
    item, action = context.item, xml.name(context.item)
    book = next(book for ending, book in _BOOKS.items() if action.endswith(ending))
    if action == "TopLevelMunicipalResource":
        return Stored(context.books.guid(book, text(item, "ParentCode"), context.org))
    entries = context.books.entries(book, context.org)
    named = _named(entries, guid(item, "ElementGuid"))
    if named and named.actual == action.startswith("Recover"):
        raise RefusedError(codes.SERVICE_IN_FORCE if named.actual else codes.SERVICE_DELETED)

    if named and not action.startswith("Import"):
        if not named.actual:
            _refuse_a_twin(entries, named.code, named.name, named.fields)
        named.change(actual=not named.actual, at=context.at)
        entry = named
    else:
        entry = _new_version(context, book, entries, named)
    _record(context, book, entry, next(each for each in entries if each.code == entry.code))
    return Stored(entry.guid, entry.code)


def check_billed(context: ImportContext) -> None:
    """Refuse a bill that names a deleted service or, under that variant, an old version of one."""
    for line, book in _BILLED_AS.items():
        entries = context.books.entries(book, context.org)
        for named in guids(context.item, f".//{line}/ServiceType/GUID"):
            entry = next((each for each in entries if each.guid == named), None)
            if entry is None:
                raise RefusedError(codes.FOREIGN_BOOK_ELEMENT)
            if not any(each.actual for each in entries if each.code == entry.code):
                raise RefusedError(codes.SERVICE_DELETED)
            if not entry.actual and Variant.REFUSES_OLD_SERVICES in context.register.variants:
                raise RefusedError(codes.STALE_VERSION)


def _named(entries: list[Entry], named: str) -> Entry | None:
    """Return the version that an item names. It must be the last of a service, not a heading."""
    if not named:
        return None
    entry = next((each for each in entries if each.guid == named and each.fields), None)
    if entry is None:
        raise RefusedError(codes.UNKNOWN_OBJECT)
    if entry is not [each for each in entries if each.code == entry.code][-1]:
        raise RefusedError(codes.STALE_VERSION)
    return entry


def _new_version(
    context: ImportContext, book: int, entries: list[Entry], earlier: Entry | None
) -> Entry:
    context.check_references()
    item, name = context.item, number(context.register, context.item).strip()
    fields = ServiceFields(
        okei="" if book == 51 else text(item, "OKEI"),
        unit_name=text(item, "StringDimensionUnit"),
        kind=text(item, "MunicipalServiceRef/Code"),
        resource=text(item, "MunicipalResourceRef/Code"),
        sort_order=text(item, "SortOrder"),
    )
    for other, named in ((3, fields.kind), (2, fields.resource)):
        if named and named not in context.books.in_force(other):
            raise RefusedError(codes.FOREIGN_BOOK_ELEMENT)
    code = earlier.code if earlier else _free_code(entries, text(holder(item), "ParentCode"))
    _refuse_a_twin(entries, code, name, fields)
    return context.books.add_version(book, code, name, fields, org=context.org, at=context.at)


def _free_code(entries: list[Entry], heading: str) -> str:
    places = (each.code.rpartition(".") for each in entries)
    last = max((int(own) for parent, _, own in places if parent == heading), default=0)
    return f"{heading}.{last + 1}".lstrip(".")


def _refuse_a_twin(
    entries: list[Entry], code: str, name: str, fields: ServiceFields | None
) -> None:
    def without_order(each: ServiceFields | None) -> ServiceFields | None:
        return each and each._replace(sort_order="")

    others = (each for each in entries if each.actual and each.code != code and each.name == name)
    if any(without_order(each.fields) == without_order(fields) for each in others):
        raise RefusedError(codes.SERVICE_EXISTS)


def _record(context: ImportContext, book: int, entry: Entry, first: Entry) -> None:
    """Note the write in the register, where tests and invariants read what imports have done."""
    register = context.register
    thing = register.named.get(first.guid) or context.add(Kind.SERVICE, first.guid)
    register.named[entry.guid] = thing
    make, is_described = maker_like(str(context.item.tag)), number(register, context.item)
    base = context.item if is_described or not thing.writes else thing.element
    marks = [make.Book(str(book)), make.Code(entry.code), make.Name(entry.name)]
    marks += [] if entry.actual else [make.Deleted("true")]
    held = without(base, ["TransportGUID", "ElementGuid", "Deleted"])
    context.write(thing, replacing(held, *marks), ())
