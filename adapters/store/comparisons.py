"""The comparisons that a worker makes on request, with their parts and lines."""

from collections.abc import Sequence

import msgspec

from gisrelay.adapters.store.session import Session, Table
from gisrelay.application.ports.comparisons import Comparison, LineRow, PartRow
from gisrelay.domain.values import Instant

_COMPARISONS = Table("comparisons", ("id", "org", "ordered_at", "ended_at", "comparison"), fixed=2)
_PARTS = Table("comparison_parts", ("comparison", *PartRow._fields), key_size=3, fixed=3)
_LINES = Table("comparison_lines", ("comparison", *LineRow._fields), key_size=3)
_IS_READY = """(awaited IS NULL
    OR (SELECT ended_at FROM exports WHERE stream = comparison_parts.awaited) IS NOT NULL)"""


class SqlComparisons:
    """The `Comparisons` port on one connection. Comparisons expire, so their own table is short."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql

    def get(self, comparison: str) -> Comparison | None:
        return next(iter(self._comparisons("id = ?", comparison)), None)

    def put(self, comparison: Comparison) -> None:
        times = (comparison.ordered_at, comparison.ended_at)
        stored = msgspec.json.encode(comparison)
        self._sql.put(_COMPARISONS, (comparison.id, comparison.org, *times, stored))

    def newest(self, org: str | None, limit: int) -> Sequence[Comparison]:
        newest_first = "org = coalesce(?, org) ORDER BY ordered_at DESC, id LIMIT ?"
        return self._comparisons(newest_first, org, limit)

    def under_way(self) -> Sequence[Comparison]:
        return self._comparisons("ended_at IS NULL ORDER BY ordered_at, id")

    def idle_since(self, moment: Instant) -> Sequence[Comparison]:
        return self._comparisons("coalesce(ended_at, ordered_at) < ? ORDER BY id", moment)

    def remove(self, comparison: str) -> None:
        self.remove_parts(comparison)
        self._sql.execute("DELETE FROM comparison_lines WHERE comparison = ?", [comparison])
        self._sql.delete(_COMPARISONS, comparison)

    def part(self, comparison: str, house: str, period: str) -> PartRow | None:
        return next(
            iter(self._parts("AND house = ? AND period = ?", comparison, house, period)), None
        )

    def put_part(self, comparison: str, part: PartRow) -> None:
        house, period, is_done, *rest = part
        self._sql.put(_PARTS, (comparison, house, period, int(is_done), *rest))

    def parts(self, comparison: str) -> Sequence[PartRow]:
        return self._parts("ORDER BY house, period", comparison)

    def next_part(self, comparison: str, *, ready: bool) -> PartRow | None:
        first = f"AND is_done = 0 AND {_IS_READY if ready else 'TRUE'} ORDER BY house, period"
        return next(iter(self._parts(f"{first} LIMIT 1", comparison)), None)

    def remove_parts(self, comparison: str) -> None:
        self._sql.execute("DELETE FROM comparison_parts WHERE comparison = ?", [comparison])

    def put_line(self, comparison: str, line: LineRow) -> None:
        self._sql.make_room()
        self._sql.put(_LINES, (comparison, *line))

    def lines(self, comparison: str, state: str, after: int, limit: int) -> Sequence[LineRow]:
        rows = self._sql.execute(
            f"""SELECT {", ".join(LineRow._fields)} FROM comparison_lines
                WHERE comparison = ? AND state = ? AND number > ? AND number <= ?
                ORDER BY number""",
            [comparison, state, after, after + limit],
        )
        return list(map(LineRow._make, rows))

    def _comparisons(self, condition: str, *values: object) -> list[Comparison]:
        rows = self._sql.execute(f"SELECT comparison FROM comparisons WHERE {condition}", values)
        return [msgspec.json.decode(stored, type=Comparison) for (stored,) in rows]

    def _parts(self, ending: str, *values: object) -> list[PartRow]:
        statement = (
            f"SELECT {', '.join(PartRow._fields)} FROM comparison_parts WHERE comparison = ?"
        )
        rows = self._sql.execute(f"{statement} {ending}", values)
        return [PartRow(house, period, bool(done), *rest) for house, period, done, *rest in rows]
