"""Aggregates that were restored lately, so that a turn folds only the events that are new."""

from dataclasses import dataclass

from gisrelay.application.aggregates import State

MAX_WEIGHT = 10_000
"""In records, which take about 2 KB each."""


@dataclass(frozen=True, slots=True)
class CachedState:
    """A state, and the hash of the last event in it."""

    state: State
    digest: str


class AggregateCache:
    """Never trusted: an entry counts only if the log still has an event with that hash.

    The hash covers the stream's whole past, so a failed commit or another writer cannot mislead.
    """

    def __init__(self) -> None:
        self._entries: dict[str, CachedState] = {}
        self._weight = 0

    def __contains__(self, stream: object) -> bool:
        return stream in self._entries

    def clear(self) -> None:
        """Forget everything, as a new process would have."""
        self._entries, self._weight = {}, 0

    def get(self, stream: str) -> CachedState | None:
        """What is remembered of the stream."""
        return self._entries.get(stream)

    def put(self, stream: str, entry: CachedState, weight: int) -> None:
        """Remember a state. When full, forget everything: what is in use is soon back."""
        if stream not in self._entries:
            self._weight += weight
        if self._weight > MAX_WEIGHT:
            self._entries, self._weight = {}, weight
        self._entries[stream] = entry
