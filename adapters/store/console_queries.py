"""The `ConsoleQueries` port: counters, and keyset pages over partial indexes."""

from collections.abc import Callable, Sequence
from itertools import chain

from gisrelay.adapters.store.labels import Labels
from gisrelay.adapters.store.session import Session
from gisrelay.adapters.store.sql import scalar
from gisrelay.application.ports.console_queries import Dated, Dues, Group, Mark, Member, Stretch
from gisrelay.application.ports.host_tables import PendingOutcome
from gisrelay.domain.organisation import ANY
from gisrelay.domain.record.events import Status
from gisrelay.domain.values import Instant

_LAST_CHARACTER = "\U0010ffff"


class SqlConsoleQueries:
    """The `ConsoleQueries` port on one connection."""

    def __init__(self, sql: Session, labels: Labels, is_upgraded: Callable[[], bool]) -> None:
        self._sql = sql
        self._labels = labels
        self._is_upgraded = is_upgraded

    def mark(self) -> Mark:
        position = self._sql.connection.dialect.position
        last = f"SELECT {position} FROM stored_events ORDER BY {position} DESC LIMIT 1"
        holds = "SELECT number FROM serials WHERE name = 'holds'"
        return Mark(*(scalar(self._sql.execute(each)) or 0 for each in (last, holds)))

    def sizes(self, org: str | None) -> Sequence[tuple[Group, int]]:
        rows = self._sql.execute(
            """SELECT cause, operation, sum(records) FROM (
                   SELECT org, operation, cause, records FROM causes
                   UNION ALL SELECT org, operation, holdup, jobs FROM holdups
               ) AS counted
               WHERE org = coalesce(:org, org) GROUP BY cause, operation ORDER BY 3 DESC, 1, 2""",
            {"org": org},
        )
        return [(Group(cause, operation, org), int(size)) for cause, operation, size in rows]

    def sizes_by_org(self) -> Sequence[tuple[Group, int]]:
        rows = self._sql.execute(
            """SELECT cause, operation, org, records FROM causes
               UNION ALL SELECT holdup, operation, org, jobs FROM holdups"""
        )
        return [(Group(cause, operation, org), size) for cause, operation, org, size in rows]

    def orgs_with_groups(self) -> Sequence[str]:
        rows = self._sql.execute("SELECT org FROM causes UNION SELECT org FROM holdups")
        return [org for (org,) in rows]

    def needing_attention(self, group: Group, after: Member | None, limit: int) -> Sequence[Member]:
        labels = self._labels
        source = f"""{labels.text("org")}, position, record FROM records
                     WHERE {labels.equal("cause", "operation")}"""
        return self._page(source, labels.of(":from_org"), group, after, {"limit": limit})

    def suspended(
        self, group: Group, after: Member | None, limit: int, mark: Mark | None = None
    ) -> Sequence[Member]:
        source = """org, position, subject FROM work
                    WHERE holdup = :cause AND held_operation = :operation"""
        if mark:
            source += " AND hold <= :holds"
        values: dict[str, object] = {"limit": limit, "holds": mark and mark.holds}
        return self._page(source, ":from_org", group, after, values)

    def with_status(self, status: Status, stretch: Stretch, limit: int) -> Sequence[Dated]:
        return self._dated("since", "status = :status", stretch, limit, status=status)

    def with_deadline(self, stretch: Stretch, limit: int) -> Sequence[Dated]:
        return self._dated("due", "due IS NOT NULL", stretch, limit)

    def failed_outcomes(
        self, limit: int, org: str | None, after: tuple[str, int] = ("", 0)
    ) -> Sequence[PendingOutcome]:
        in_format_1 = "(SELECT org FROM records WHERE records.record = backlog.record)"
        is_own = f"AND {'org' if self._is_upgraded() else in_format_1} = :org"
        rows = self._sql.execute(
            f"""SELECT {", ".join(PendingOutcome._fields)} FROM backlog
                WHERE traceback IS NOT NULL AND (handler, cursor) > (:handler, :cursor)
                {is_own if org else ""} ORDER BY handler, cursor LIMIT :limit""",
            {"org": org, "limit": limit, "handler": after[0], "cursor": after[1]},
        )
        return list(map(PendingOutcome._make, rows))

    def refused_outbox_rows(self, limit: int, org: str | None) -> Sequence[tuple[str, str, str]]:
        return self._sql.execute(
            """SELECT org, key, refusal FROM outbox
               WHERE refusal IS NOT NULL AND org = coalesce(:org, org) ORDER BY key LIMIT :limit""",
            {"org": org, "limit": limit},
        )

    def dues(self, now: Instant, soon: Instant, org: str | None) -> Sequence[Dues]:
        rows = self._sql.execute(
            """SELECT org, operation, sum(CASE WHEN due < :now THEN records ELSE 0 END),
                      sum(records), min(due)
               FROM dues WHERE due <= :soon AND org = coalesce(:org, org)
               GROUP BY org, operation ORDER BY org, operation""",
            {"now": now, "soon": soon, "org": org},
        )
        return [
            Dues(each, operation, int(late), int(both - late), earliest)
            for each, operation, late, both, earliest in rows
        ]

    def first_due(self, dues: Dues, limit: int) -> Sequence[str]:
        rows = self._sql.execute(
            f"""SELECT key FROM records WHERE {self._labels.equal("org", "operation")}
                AND due IS NOT NULL ORDER BY due, position LIMIT :limit""",
            dues._asdict() | {"limit": min(limit, dues.late + dues.soon)},
        )
        return [key for (key,) in rows]

    def hours(self, span_seconds: int, org: str | None) -> Sequence[tuple[int, str, int]]:
        return self._sql.execute(
            """SELECT began, status, items FROM hours WHERE org = :org AND began > (
                   SELECT began FROM hours WHERE org = :org ORDER BY began DESC LIMIT 1
               ) - :span ORDER BY began, status""",
            {"org": org or ANY, "span": span_seconds},
        )

    def keyed(self, key: str, limit: int, org: str | None, *, whole: bool) -> Sequence[str]:
        source = "records WHERE item > 0 AND" if org else "records WHERE"
        return self._having(source, "key", key, limit, org, whole=whole)

    def claiming(self, claim: str, limit: int, org: str | None, *, whole: bool) -> Sequence[str]:
        return self._having("claims WHERE", "claim", claim, limit, org, whole=whole)

    def orgs_in_house(self, house: str) -> Sequence[str]:
        # One seek for each organisation, where DISTINCT would read all the house's records.
        labels, found, seek = self._labels, list[str](), ""
        source = f"{labels.text('org')} FROM records WHERE house = {labels.of('?')}"
        while rows := self._sql.execute(
            f"SELECT {source} {seek} ORDER BY house, org LIMIT 1", [house, *found[-1:]]
        ):
            found.append(scalar(rows))
            seek = f"AND org > {labels.of('?')}"
        return sorted(found)

    def in_house(self, house: str, org: str, after: int, limit: int) -> Sequence[Member]:
        # With `operation = ?`, PostgreSQL may walk all records by position to fill the page.
        labels, operation = self._labels, self._labels.of(":operation")
        statement = f"""SELECT position, record FROM records WHERE {labels.equal("house", "org")}
                          AND (operation, position) > ({operation}, :after)
                          AND operation <= {operation}
                        ORDER BY house, org, operation, position LIMIT :limit"""
        values = {"house": house, "org": org, "after": after, "limit": limit}
        kinds = self._sql.execute("SELECT DISTINCT operation FROM tallies WHERE org = ?", [org])
        pages = (self._sql.execute(statement, values | {"operation": each}) for (each,) in kinds)
        return [Member(org, *row) for row in sorted(chain(*pages))[:limit]]

    def _having(
        self, source: str, column: str, text: str, limit: int, org: str | None, *, whole: bool
    ) -> list[str]:
        """Return the records whose `column` is or begins with a text. `source` has the WHERE."""
        match = f"{column} = :text" if whole else f"{column} >= :text AND {column} <= :last"
        match += f" AND {self._labels.equal('org')}" if org else ""
        # The order is that of the column's index, so nothing is sorted.
        rows = self._sql.execute(
            f"""SELECT record FROM {source} {match}
                ORDER BY {column}, org, operation LIMIT :limit""",
            {"text": text, "last": text + _LAST_CHARACTER, "org": org, "limit": limit},
        )
        return [record for (record,) in rows]

    def _dated(
        self, date: str, condition: str, stretch: Stretch, limit: int, **values: object
    ) -> list[Dated]:
        """Return the first records of a stretch that meet a condition, by the column `date`."""
        org, operation, (at, position), end = stretch
        values |= {"org": org, "operation": operation, "at": at, "position": position, "end": end}
        of_a_kind = self._labels.equal("org", "operation")

        def read(seek: str, most: int) -> list[Dated]:
            statement = f"""SELECT {date}, position, record FROM records
                            WHERE {condition} AND {of_a_kind} AND {seek}
                            ORDER BY {date}, position LIMIT :limit"""
            return list(map(Dated._make, self._sql.execute(statement, values | {"limit": most})))

        # Two seeks, as in `_page`: a whole batch of records shares one date.
        found = read(f"{date} = :at AND position > :position", limit) if at < end else []
        return found + read(f"{date} > :at AND {date} < :end", limit - len(found))

    def _page(
        self,
        source: str,
        from_org: str,
        group: Group,
        after: Member | None,
        values: dict[str, object],
    ) -> list[Member]:
        """Return the members that follow `after`.

        `source` is a SELECT's columns, table and WHERE. `from_org` is SQL for the parameter of that
        name, in the form in which the table holds an organisation.
        """
        org, position, _ = after or Member("", 0, "")
        values |= group._asdict() | {"position": position, "from_org": group.org or org}

        def read(condition: str) -> list[Member]:
            statement = f"SELECT {source} AND {condition} ORDER BY org, position"
            return list(map(Member._make, self._sql.execute(f"{statement} LIMIT :limit", values)))

        if not values["from_org"]:
            return read("TRUE")
        # Two seeks, since SQLite seeks on only the first half of (org, position) > (?, ?).
        found = read(f"org = {from_org} AND position > :position")
        values["limit"] = int(str(values["limit"])) - len(found)
        return found if group.org or not values["limit"] else found + read(f"org > {from_org}")
