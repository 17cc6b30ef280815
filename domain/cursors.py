"""Checked cursors: positions in a feed that can tell when the feed is no longer the same.

A database that is restored from a backup gives its lost positions out again, so a reader that went
on from a bare one would skip entries. A checked cursor also holds a few digits of a hash of its
entry. It is still a whole number that grows along the feed, and that a double holds exactly:

    1 000000120 48213    a flag, the position, and the check
"""

from hashlib import sha256

LARGEST = 2**53 - 1

_FLAG = 10**14
_CHECKS = 10**5


def checked(position: int, identity: str) -> int:
    """Return the checked cursor of the entry at a position. No other entry has its `identity`."""
    check = int.from_bytes(sha256(f"{position} {identity}".encode()).digest()[:8]) % _CHECKS
    return _FLAG + position * _CHECKS + check


def is_checked(cursor: int) -> bool:
    """Return whether a cursor is a checked one, and not a bare position."""
    return cursor >= _FLAG


def position_of(cursor: int) -> int:
    """Return the position that a cursor of either kind stands for."""
    return (cursor - _FLAG) // _CHECKS if is_checked(cursor) else cursor
