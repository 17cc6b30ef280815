"""Gives a request its TransportGUIDs, and turns the numbers that point to them into GUIDs."""

from gisrelay.adapters.soap.building import Draft, MarkedItem, escaped
from gisrelay.domain.catalogue import SchemaPhrase
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.operations import POINTERS, TRANSPORT_GUIDS, UNANSWERED
from gisrelay.domain.transport_guid import relative


def stamp(body: Draft, message_guid: str) -> list[int]:
    """Fill in a request's TransportGUIDs. Return how many result lines each item must get."""
    lines = [_stamp_item(body, item) for item in body.items]
    shared: dict[str, list[str]] = {}
    number = 0
    for slot in body.slots:
        if slot.name not in TRANSPORT_GUIDS:
            continue
        if not body.pieces[slot.place]:
            number += 1
            body.pieces[slot.place] = escaped(relative(message_guid, number))
        if slot.holder in UNANSWERED:
            shared.setdefault(slot.holder, []).append(body.pieces[slot.place])
    for item in body.items:
        _point(body, item, shared)
    return lines


def _stamp_item(body: Draft, item: MarkedItem) -> int:
    """Fill in one item's TransportGUIDs, and return how many result lines it must get.

    An item's own line covers all of it. An item with no TransportGUID of its own needs a line for
    each part.
    """
    own: list[int] = []
    parts: list[int] = []
    for slot in item.slots:
        if slot.name in TRANSPORT_GUIDS:
            (own if slot.depth == item.depth else parts).append(slot.place)
    for number, place in enumerate(own + parts):
        body.pieces[place] = escaped(relative(item.first_guid, number))
    return len(own or parts)


def _point(body: Draft, item: MarkedItem, shared: dict[str, list[str]]) -> None:
    """Replace each number that points to an entry with that entry's TransportGUID."""
    targets: dict[str, list[str]] = {}
    for place, name, _, _ in item.slots:
        if name not in POINTERS:
            continue
        if name not in targets:
            targets[name] = _targets(body, item, name, shared)
        if (number := int(body.pieces[place] or 0)) > len(targets[name]):
            cause = SchemaPhrase.POINTS_PAST_THE_END(
                field=name, number=number, count=len(targets[name]), entries=POINTERS[name][0]
            )
            raise InvalidRecordError(Problem("data", cause))
        body.pieces[place] = targets[name][number - 1]


def _targets(
    body: Draft, item: MarkedItem, pointer: str, shared: dict[str, list[str]]
) -> list[str]:
    """Return the TransportGUIDs of the entries that a pointer counts: `shared`, or its item's."""
    for holder in POINTERS[pointer]:
        guids = shared.get(holder) or [
            body.pieces[slot.place]
            for slot in item.slots
            if slot.holder == holder and slot.name in TRANSPORT_GUIDS
        ]
        if guids:
            return guids
    return []
