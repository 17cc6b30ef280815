"""A feed's cursors: positions that can tell when the feed is no longer the same.

A database that is restored from a backup gives its lost positions out again, so a reader that went
on from a bare one would skip entries. A cursor therefore also holds a few digits of a hash of its
entry. It is still a whole number that grows along the feed, and that a double holds exactly:

    1 000000120 48213    a flag, the position, and the check

The entries of format 1 keep the bare positions that were their cursors, since hosts have stored
them. They all come before the first checked one.
"""

from hashlib import sha256

LARGEST = 2**53 - 1

_FLAG = 10**14
_CHECKS = 10**5


def with_check(position: int, identity: str) -> int:
    """Return the cursor of the entry at a position. No other entry has its `identity`."""
    check = int.from_bytes(sha256(f"{position} {identity}".encode()).digest()[:8]) % _CHECKS
    return _FLAG + position * _CHECKS + check


def has_check(cursor: int) -> bool:
    """Return whether a cursor has a check, and is not a bare position."""
    return cursor >= _FLAG


def position_of(cursor: int) -> int:
    """Return the position that a cursor stands for."""
    return (cursor - _FLAG) // _CHECKS if has_check(cursor) else cursor
