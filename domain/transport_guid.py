"""Derives TransportGUIDs: an item's from its message's GUID, and its parts' from the item's.

An item's GUIDs are a family, counted up from its first. All GUIDs of one message share a stem, so
they compress well, and one row of an index finds the message by any of them.
"""

_OWN_DIGITS = 5
_ITEM_DIGITS = 4


def of_item(message_guid: str, place: int) -> str:
    """Return the TransportGUID of a message's item, whose `place` is counted from 1."""
    digits = (int(family(message_guid)[-_ITEM_DIGITS:], 16) + place) % 16**_ITEM_DIGITS
    return f"{stem(message_guid)}{digits:0{_ITEM_DIGITS}x}{message_guid[-_OWN_DIGITS:]}"


def stem(guid: str) -> str:
    """Return the prefix that a message's GUID shares with the TransportGUIDs of its items."""
    return family(guid)[:-_ITEM_DIGITS]


def relative(first: str, number: int) -> str:
    """Return member `number` of a GUID's family. Member 0 is the GUID itself."""
    ending = (int(first[-_OWN_DIGITS:], 16) + number) % 16**_OWN_DIGITS
    return f"{family(first)}{ending:0{_OWN_DIGITS}x}"


def family(guid: str) -> str:
    """Return the prefix that all members of the GUID's family share."""
    return guid[:-_OWN_DIGITS]
