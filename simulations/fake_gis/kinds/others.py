"""Answers every other operation: an import is stored as it came, and an export is made up."""

from typing import Any

from lxml import etree

from gisrelay.adapters.soap import building, examples
from gisrelay.adapters.soap.model import Field
from gisrelay.adapters.soap.operation import Operation
from gisrelay.adapters.soap.xml import VERSION, Element
from gisrelay.simulations.fake_gis.context import ExportView, ImportContext, Stored
from gisrelay.simulations.fake_gis.elements import text, without
from gisrelay.simulations.fake_gis.register import Kind, Register

_ERRORS = ("ErrorMessage", "Error")
_LAST_PAGE = {"IsLastPage": "true", "pagedOutput": {"lastPage": "true"}}


def number(_register: Register, item: Element) -> str:
    """Return the item's first field whose name ends in Number or Num."""
    named = (each for each in item.iter() if str(each.tag).endswith(("Number", "Num")))
    return next((each.text or "" for each in named), "")


def store(context: ImportContext) -> Stored:
    """Keep the item as a new thing."""
    thing = context.add(Kind.OTHER)
    held = without(context.item, ["TransportGUID", "TransportGuid"])
    context.write(thing, held, context.register.houses_named(context.item))
    return Stored(thing.guid)


def export(operation: Operation, view: ExportView) -> list[Element]:
    """Return one made-up row, as the last page, or none if the schema leaves its result open."""
    skipped = int(text(view.query, "Page") or 1) - 1 + int(text(view.query, "Offset") or 0)
    if skipped > 0 or not operation.result_names:
        return []
    field = operation.result.fields[operation.result_names[0]]
    row = building.build(field, _row(field))
    _complete(field, row, operation.version or "1.0.0.0")
    return [row]


def _row(field: Field) -> Any:  # noqa: ANN401 - data of any shape
    inner = [each for each in field.fields.values() if each.name not in _ERRORS]
    # The least valid content may be an error, or a wrapper with no row in it.
    rows = [each.name for each in inner if each.most > 1 and not each.is_plain][:1]
    if len(inner) < len(field.fields):
        rows = rows or [each.name for each in inner if not each.is_plain][:1]
    ending = {name: value for name, value in _LAST_PAGE.items() if name in field.fields}
    return examples.example(field, [*rows, *ending]) | ending


def _complete(field: Field, element: Element, version: str) -> None:
    """Fill in the versions that the schema demands but leaves free."""
    if field.body.version == "":
        element.set(VERSION, version)
    for child in element:
        _complete(field.fields[etree.QName(child).localname], child, version)
