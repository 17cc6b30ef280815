"""An item with several TransportGUIDs has a family of them, counted up from its first."""

_OWN_DIGITS = 5


def relative(first: str, number: int) -> str:
    """Member `number` of a GUID's family. Member 0 is the GUID itself."""
    ending = (int(first[-_OWN_DIGITS:], 16) + number) % 16**_OWN_DIGITS
    return f"{family(first)}{ending:0{_OWN_DIGITS}x}"


def family(guid: str) -> str:
    """What the members of a family have in common."""
    return guid[:-_OWN_DIGITS]
