"""Derives the TransportGUIDs of an item that needs several: a family, counted up from its first."""

_OWN_DIGITS = 5


def relative(first: str, number: int) -> str:
    """Return member `number` of a GUID's family. Member 0 is the GUID itself."""
    ending = (int(first[-_OWN_DIGITS:], 16) + number) % 16**_OWN_DIGITS
    return f"{family(first)}{ending:0{_OWN_DIGITS}x}"


def family(guid: str) -> str:
    """Return the prefix that all members of the GUID's family share."""
    return guid[:-_OWN_DIGITS]
