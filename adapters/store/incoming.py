"""The feed of incoming work."""

from collections.abc import Callable, Collection, Sequence

from gisrelay.adapters.store.session import Session, Table
from gisrelay.adapters.store.sql import among, scalar
from gisrelay.application.ports.read_models import IncomingRow
from gisrelay.domain.incoming import Feed
from gisrelay.domain.values import Instant

_TABLE = Table("incoming", [*IncomingRow._fields, "position"], fixed=7)


def incoming_columns(*, is_upgraded: bool) -> list[str]:
    """Return what to select for an `IncomingRow`. Format 1 dates a row by its arrival alone."""
    lacking = {} if is_upgraded else {"dated": "received_at", "is_answered": "0"}
    return [lacking.get(name, name) for name in IncomingRow._fields]


class SqlIncoming:
    """The `IncomingWork` port on one connection."""

    def __init__(self, sql: Session, columns: Callable[[], list[str]]) -> None:
        self._sql = sql
        self._columns = columns

    def put(self, row: IncomingRow) -> None:
        position = self._sql.execute("SELECT position FROM incoming WHERE stream = ?", [row.stream])
        # Counted here, and not by the database, so that a rebuild gives the same cursors.
        self._sql.put(_TABLE, (*row, scalar(position) or self.last_cursor() + 1))

    def has(self, org: str, feed: Feed, fingerprint: str) -> bool:
        statement = "SELECT 1 FROM incoming WHERE fingerprint = ? AND org = ? AND feed = ?"
        return bool(self._sql.execute(statement, [fingerprint, org, feed]))

    def get(self, org: str, feed: Feed, fingerprint: str) -> IncomingRow | None:
        found = self._rows("fingerprint = ? AND org = ? AND feed = ?", fingerprint, org, feed)
        return found[0][1] if found else None

    def orgs(self, feed: Feed) -> Sequence[str]:
        # One seek for each organisation, where DISTINCT would read the whole feed.
        statement = """SELECT org FROM incoming WHERE feed = ? AND org > ? AND page IS NOT NULL
                       ORDER BY feed, org LIMIT 1"""
        found = [""]
        while org := scalar(self._sql.execute(statement, [feed, found[-1]])):
            found.append(org)
        return found[1:]

    def before(
        self,
        feed: Feed,
        org: str,
        place: tuple[Instant, int],
        start: Instant,
        limit: int,
        *,
        by_arrival: bool,
    ) -> Sequence[tuple[int, IncomingRow]]:
        time = "dated" if "dated" in self._columns() and not by_arrival else "received_at"
        at, position = place

        def read(seek: str, *values: object) -> list[tuple[int, IncomingRow]]:
            condition = f"""feed = ? AND org = ? AND page IS NOT NULL AND {seek}
                            ORDER BY {time} DESC, position DESC LIMIT ?"""
            return self._rows(condition, feed, org, *values)

        # Two seeks, since a whole day's rows share one time.
        found = read(f"{time} = ? AND position < ?", at, position, limit) if at >= start else []
        return found + read(f"{time} < ? AND {time} >= ?", at, start, limit - len(found))

    def has_erased(self, org: str, feed: Feed, fingerprints: Collection[str]) -> bool:
        statement = """SELECT 1 FROM incoming
                       WHERE org = ? AND feed = ? AND page IS NULL AND fingerprint IN ({})"""
        self._sql.flush_table(_TABLE)
        return bool(self._sql.execute_for_keys(statement, list(fingerprints), org, feed))

    def after(
        self, cursor: int, limit: int, orgs: Collection[str] | None = None
    ) -> Sequence[tuple[int, IncomingRow]]:
        condition = f"position > ? AND page IS NOT NULL AND {among(orgs)}"
        return self._rows(f"{condition} ORDER BY position LIMIT ?", cursor, *(orgs or ()), limit)

    def at(self, cursor: int) -> IncomingRow | None:
        return next((row for _, row in self._rows("position = ?", cursor)), None)

    def last_cursor(self) -> int:
        statement = "SELECT position FROM incoming ORDER BY position DESC LIMIT 1"
        return scalar(self._sql.execute(statement)) or 0

    def last_of_format_1(self) -> int:
        statement = "SELECT number FROM serials WHERE name = 'incoming of format 1'"
        return scalar(self._sql.execute(statement)) or 0

    def due_of(self, org: str, gis_id: str | None) -> Instant | None:
        if gis_id is None:
            return None
        rows = self._sql.execute(
            "SELECT due FROM incoming WHERE gis_id = :gis_id AND org = :org AND due IS NOT NULL",
            {"org": org, "gis_id": gis_id},
        )
        due: Instant | None = scalar(rows)
        return due

    def due_between(self, start: Instant, end: Instant) -> Sequence[tuple[int, IncomingRow]]:
        return self._rows("due >= ? AND due <= ? ORDER BY due, position", start, end)

    def _rows(self, condition: str, *values: object) -> list[tuple[int, IncomingRow]]:
        statement = f"SELECT position, {', '.join(self._columns())} FROM incoming WHERE {condition}"
        rows = self._sql.execute(statement, values)
        return [(position, IncomingRow(*row)) for position, *row in rows]
