"""Merkle trees, which let one event be proved part of a seal without showing any other.

A pair is hashed behind the byte 1, which no event's hashed bytes begin with. A node without a
partner moves up as it is.
"""

from collections.abc import Iterator, Sequence
from hashlib import sha256


class Tree:
    """A Merkle tree over one or more hashes."""

    def __init__(self, leaves: Sequence[bytes]) -> None:
        self._levels = [leaves]
        while len(level := self._levels[-1]) > 1:
            pairs = [_join(level[n], level[n + 1]) for n in range(0, len(level) - 1, 2)]
            self._levels.append([*pairs, level[-1]] if len(level) % 2 else pairs)

    @property
    def root(self) -> bytes:
        """The hash that stands for all the leaves, in their order."""
        return self._levels[-1][0]

    def proof(self, index: int) -> list[bytes]:
        """Return the hashes that a leaf is paired with on its way to the root."""
        return [self._levels[depth][at] for depth, at in _partners(index, len(self._levels[0]))]


def proves(root: bytes, size: int, index: int, leaf: bytes, proof: Sequence[bytes]) -> bool:
    """Return whether the proof shows `leaf` to be number `index` of `size` leaves under `root`."""
    partners = list(_partners(index, size))
    if not 0 <= index < size or len(partners) != len(proof):
        return False
    for (_, at), partner in zip(partners, proof, strict=True):
        leaf = _join(leaf, partner) if at % 2 else _join(partner, leaf)
    return leaf == root


def _partners(index: int, size: int) -> Iterator[tuple[int, int]]:
    depth = 0
    while size > 1:
        if index ^ 1 < size:
            yield depth, index ^ 1
        index, size, depth = index // 2, (size + 1) // 2, depth + 1


def _join(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()
