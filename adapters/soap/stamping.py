"""Gives a built request its TransportGUIDs, and turns the numbers that point to them into GUIDs."""

from collections.abc import Iterator

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.domain.catalogue import (
    SchemaPhrase,
)
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.operations import ITEM, POINTERS, TRANSPORT_GUIDS, UNANSWERED
from gisrelay.domain.transport_guid import relative

_GUIDS = [f"{{*}}{name}" for name in sorted(TRANSPORT_GUIDS)]
_POINTERS = [f"{{*}}{name}" for name in POINTERS]


def stamp(body: Element, message_guid: str) -> list[int]:
    """Fill in a request's TransportGUIDs. Return how many result lines each item must get."""
    items = body.xpath(f"descendant-or-self::*[@{ITEM}]")
    lines = list(map(_stamp_item, items))
    blanks = (each for each in body.iter(_GUIDS) if not each.text)
    for number, blank in enumerate(blanks, start=1):
        blank.text = relative(message_guid, number)
    for item in items:
        _point(item, body)
    return lines


def _stamp_item(item: Element) -> int:
    """Fill in one item's TransportGUIDs, and return how many result lines it must get.

    An item's own line covers all of it. An item with no TransportGUID of its own needs a line for
    each part.
    """
    first = item.attrib.pop(ITEM)
    own = list(item.iterchildren(_GUIDS))
    parts = [each for each in item.iter(_GUIDS) if each.getparent() is not item]
    for number, blank in enumerate([*own, *parts]):
        blank.text = relative(str(first), number)
    return len(own or parts)


def _point(item: Element, body: Element) -> None:
    """Replace each number that points to an entry with that entry's TransportGUID."""
    targets: dict[str, list[str | None]] = {}
    for pointer in item.iter(_POINTERS):
        if (name := xml.name(pointer)) not in targets:
            targets[name] = next(filter(None, _targets(name, item, body)), [])
        if (number := int(pointer.text or 0)) > len(targets[name]):
            cause = SchemaPhrase.POINTS_PAST_THE_END(
                field=name, number=number, count=len(targets[name]), entries=POINTERS[name][0]
            )
            raise InvalidRecordError(Problem("data", cause))
        pointer.text = targets[name][number - 1]


def _targets(pointer: str, item: Element, body: Element) -> Iterator[list[str | None]]:
    for name in POINTERS[pointer]:
        holders = (body if name in UNANSWERED else item).iter(f"{{*}}{name}")
        yield [guid.text for holder in holders for guid in holder.iterchildren(_GUIDS)]
