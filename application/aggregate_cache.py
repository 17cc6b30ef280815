"""Keeps recently loaded aggregates, so that a unit of work folds only the events that are new."""

from msgspec import Struct

from gisrelay.application.aggregates import State

MAX_WEIGHT = 30_000
"""The cache's size, counted in records. A record takes about 2 KB.

Half of it holds the 120 houses of 100 records that are under way at the default rate and polls.
"""


class CachedState(Struct, frozen=True, gc=False):
    """An aggregate's state, and the hash of the last event that was folded into it."""

    state: State
    digest: str


class AggregateCache:
    """The latest known state of each stream, shared by the units of work of one process.

    An entry is used only if the log still has an event with its hash. That hash covers the stream's
    whole past, so neither a failed commit nor another writer can make the cache mislead.
    """

    def __init__(self) -> None:
        self._entries: dict[str, tuple[CachedState, int]] = {}  # with weights, oldest first
        self._weight = 0

    def __contains__(self, stream: object) -> bool:
        return stream in self._entries

    def clear(self) -> None:
        """Drop every entry, as a restart of the process would."""
        self._entries, self._weight = {}, 0

    def get(self, stream: str) -> CachedState | None:
        """Return the stream's entry, if there is one. The caller checks it against the log."""
        weighed = self._entries.get(stream)
        return weighed[0] if weighed else None

    def put(self, stream: str, entry: CachedState, weight: int) -> None:
        """Cache a state. A full cache drops its older half, so that records under way stay."""
        if self._entries.pop(stream, None) is None:
            self._weight += weight
        if self._weight > MAX_WEIGHT:
            newer = list(self._entries.copy().items())[(len(self._entries) + 1) // 2 :]
            self._entries = dict(newer)
            self._weight = weight + sum(kept for _, (_, kept) in newer)
        self._entries[stream] = (entry, weight)
