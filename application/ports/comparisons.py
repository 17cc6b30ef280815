"""The port of the comparisons that a worker makes on request. None of this is in the log."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from gisrelay.application.ports.console_queries import Mark
from gisrelay.domain.values import Instant


class Stage(StrEnum):
    """How far a comparison has come."""

    PLANNING = "planning"  # its records are being divided into parts
    READING = "reading"
    DONE = "done"
    STOPPED = "stopped"
    ERASED = "erased"  # it had ended, and an erasure has deleted its lines


class Comparison(NamedTuple):
    """A `diff` of an organisation's submitted records. An empty `house` means every known one.

    `planned_to` is the position of the last record that was put in a part. `counts` has the number
    of lines in each state, and `mark` is the moment in the database at which it ended.
    """

    id: str
    org: str
    operation: str
    house: str
    period: str
    ordered_at: Instant
    ended_at: Instant | None = None
    stage: Stage = Stage.PLANNING
    planned_to: int = 0
    parts: int = 0
    parts_done: int = 0
    counts: Mapping[str, int] = {}
    mark: Mark | None = None


class PartRow(NamedTuple):
    """One house and month of a comparison. It can go on once the `awaited` export has ended."""

    house: str
    period: str
    is_done: bool
    awaited: str | None
    part: bytes


class LineRow(NamedTuple):
    """A line of a comparison. Those in each state are numbered from 1."""

    state: str
    number: int
    record: str | None
    line: bytes


class Comparisons(Protocol):
    """Keeps comparisons with their parts and lines, which are personal."""

    def get(self, comparison: str) -> Comparison | None: ...

    def put(self, comparison: Comparison) -> None: ...

    def newest(self, org: str | None, limit: int) -> Sequence[Comparison]:
        """Return one organisation's comparisons, or all, the last ordered first."""

    def under_way(self) -> Sequence[Comparison]:
        """Return the comparisons that have not ended, oldest first."""

    def idle_since(self, moment: Instant) -> Sequence[Comparison]:
        """Return those that ended before then, or were ordered before then and have not ended."""

    def remove(self, comparison: str) -> None:
        """Delete a comparison with its parts and lines."""

    def part(self, comparison: str, house: str, period: str) -> PartRow | None: ...

    def put_part(self, comparison: str, part: PartRow) -> None: ...

    def parts(self, comparison: str) -> Sequence[PartRow]: ...

    def next_part(self, comparison: str, *, ready: bool) -> PartRow | None:
        """Return the first part that is not done. If it must be `ready`, it awaits nothing."""

    def remove_parts(self, comparison: str) -> None: ...

    def put_line(self, comparison: str, line: LineRow) -> None: ...

    def lines(self, comparison: str, state: str, after: int, limit: int) -> Sequence[LineRow]:
        """Return the lines in one state that follow a number."""
