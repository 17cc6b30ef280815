"""The tables of records: each record's row, their counters, and the feed of outcomes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import groupby
from operator import itemgetter

import msgspec

from gisrelay.adapters.store.claims import SqlClaims
from gisrelay.adapters.store.counters import Counters
from gisrelay.adapters.store.labels import Labels
from gisrelay.adapters.store.packing import Packer
from gisrelay.adapters.store.session import ENTRY_BYTES, Session, Table
from gisrelay.adapters.store.sql import Parameters, among, scalar
from gisrelay.application.ports.read_models import AtRest, Counted, RecordRow, Selection, Settlement
from gisrelay.domain.errors import StorageError
from gisrelay.domain.organisation import ANY
from gisrelay.domain.record.events import Basis, Settled, Status
from gisrelay.domain.values import Instant

_COLUMNS = RecordRow._fields
_EXPORT = _COLUMNS.index("export")
_RECORDS = Table("records", _COLUMNS, fixed=4)
_ANY_STATUS = f"status IN {tuple(map(str, Status))}"  # lets a query use the index by status
_SETTLEMENTS = Table("settlements", ("position", "record", "settled"))


def record_columns(*, is_upgraded: bool) -> list[str]:
    """Return what to select for a `RecordRow`. Format 1 has no digests of inputs."""
    return [name if is_upgraded or name != "input_digest" else "NULL" for name in _COLUMNS]


class SqlRecords(SqlClaims):
    """The ports `Records`, `OutcomeFeed` and `Claims` on one connection."""

    def __init__(
        self, sql: Session, labels: Labels, packer: Packer, is_upgraded: Callable[[], bool]
    ) -> None:
        super().__init__(sql, labels)
        self._packer = packer
        self._is_upgraded = is_upgraded
        self._by_key: dict[tuple[str, str, str], str | None] = sql.cache()
        self._cause_of: dict[str, str] = sql.cache()
        self._tallies = Counters(sql, "tallies", "org", "operation", "status", "records")
        self._causes = Counters(sql, "causes", "org", "operation", "cause", "records")
        self._dues = Counters(sql, "dues", "org", "operation", "due", "records")
        self._houses = Counters(sql, "houses", "org", "house", "records")
        self._hours = Counters(sql, "hours", "org", "began", "status", "items")
        self._last = sql.cache()

    def put(self, row: RecordRow) -> None:
        label, (record, org, operation, key, house) = self._labels.given, row[:5]
        stored = [record, label(org), label(operation), key, label(house), *row[5:]]
        stored[_EXPORT] = label(row.export) if row.export else None
        self._sql.put(_RECORDS, tuple(stored), org)
        if (full_key := row[1:4]) not in self._by_key:
            self._sql.count_cached(ENTRY_BYTES)
        self._by_key[full_key] = row.record
        if row.cause:
            self._cause_of[row.record] = row.cause
            self._sql.count_cached(ENTRY_BYTES)

    def get(self, record: str) -> RecordRow | None:
        return next(self._select("record = :record", {"record": record}), None)

    def last_cause(self, record: str) -> str | None:
        statement = "SELECT cause FROM records WHERE record = ?"
        return self._cause_of.get(record) or scalar(
            self._sql.execute_unflushed(statement, [record])
        )

    def remove(self, record: str) -> None:
        self._sql.delete(_RECORDS, record)
        self._sql.flush()
        self._by_key.clear()

    def find(self, org: str, operation: str, key: str) -> str | None:
        if (org, operation, key) not in self._by_key:
            self.find_all([(org, operation, key)])
        return self._by_key[org, operation, key]

    def find_all(self, full_keys: Collection[tuple[str, str, str]]) -> Sequence[str]:
        self._sql.make_room()
        keys = _keys_by_kind(each for each in full_keys if each not in self._by_key)
        for (org, operation), wanted in keys.items():
            statement = f"SELECT key, record FROM records WHERE {self._of_a_kind} AND key IN ({{}})"
            found = {
                row[0]: row[1]
                for row in self._sql.execute_for_keys(statement, wanted, org, operation)
            }
            self._by_key.update({(org, operation, key): found.get(key) for key in wanted})
            self._sql.count_cached(len(wanted) * ENTRY_BYTES)
        return list(filter(None, map(self._by_key.get, full_keys)))

    def prefetch_houses(self, houses: Collection[tuple[str, str]]) -> None:
        if not self._sql.is_writing:  # a reader adds none, and may see format 1
            return
        self._labels.prefetch(sorted({house for _, house in houses}))
        for org, its in groupby(sorted(houses), itemgetter(0)):
            self._houses.prefetch((org,), [house for _, house in its])

    def at_rest(
        self, full_keys: Collection[tuple[str, str, str]]
    ) -> Mapping[tuple[str, str, str], AtRest]:
        keys = _keys_by_kind(full_keys if self._is_upgraded() else ())
        statement = f"""SELECT key, record, item, input_digest FROM records
                        WHERE {self._of_a_kind} AND key IN ({{}})"""
        return {
            (*kind, key): AtRest(record, item, digest)
            for kind, wanted in keys.items()
            for key, record, item, digest in self._sql.execute_for_keys(statement, wanted, *kind)
            if digest
        }

    def tally(self, org: str, operation: str, before: Counted, after: Counted) -> None:
        tables = (self._tallies, self._causes, self._dues)
        for counters, was, now in zip(tables, before[:3], after[:3], strict=True):
            for value, change in ((was, -1), (now, 1)) if was != now else ():
                if value is not None:
                    counters.add(change, org, operation, value)
        for counted, change in ((before, -1), (after, 1)):
            if counted.house and before.house != after.house:
                self._houses.add(change, org, counted.house)
            if counted.hour is not None:
                self._hours.add(change, org, counted.hour, counted.status)
                self._hours.add(change, ANY, counted.hour, counted.status)

    def oldest_pending(self) -> Instant | None:
        label = self._labels.of
        statement = f"""SELECT min((
                            SELECT since FROM records WHERE status = t.status
                               AND org = {label("t.org")} AND operation = {label("t.operation")}
                            ORDER BY since LIMIT 1
                        )) FROM tallies AS t WHERE status = ?"""
        since: Instant | None = scalar(self._sql.execute(statement, [Status.PENDING]))
        return since

    def select(self, selection: Selection) -> Iterator[RecordRow]:
        wanted = {name: value for name, value in asdict(selection).items() if value is not None}
        # With its statistics behind, PostgreSQL would read all rows in order to find one key.
        order = "position + 0" if "key" in wanted else "position"
        conditions = self._labels.equal(*wanted)
        if wanted.keys() == {"org", "operation"}:  # or the rows of every other kind would be read
            found = f"SELECT position FROM records WHERE {_ANY_STATUS} AND {conditions}"
            conditions = f"position IN ({found})"
        return self._select(f"{conditions} ORDER BY {order}", wanted)

    def dated_between(
        self, org: str, operation: str, start: Instant, end: Instant
    ) -> Iterator[RecordRow]:
        conditions = f"{_ANY_STATUS} AND {self._of_a_kind} AND since >= ? AND since < ?"
        return self._select(conditions, [org, operation, start, end])

    def following(
        self, org: str, operation: str, houses: Sequence[str], after: int, limit: int
    ) -> Sequence[tuple[int, str]]:
        labels = ", ".join([self._labels.of("?")] * len(houses))
        within = f"AND house IN ({labels})" if houses else ""
        statement = f"""SELECT position, record FROM records
                        WHERE position > ? AND {self._of_a_kind} {within}
                        ORDER BY position LIMIT ?"""
        return self._sql.execute(statement, [after, org, operation, *houses, limit])

    def count_in_house(self, org: str, house: str) -> int:
        return self._houses.get(org, house)

    def ids_in_house(self, org: str, operation: str, house: str) -> Sequence[tuple[str, str]]:
        statement = f"""SELECT record, gis_id FROM records
                        WHERE house = {self._labels.of("?")} AND {self._of_a_kind}
                          AND gis_id IS NOT NULL ORDER BY position"""
        return self._sql.execute(statement, [house, org, operation], org)

    def houses(self, org: str | None, limit: int = 2**62, first: str = "") -> Sequence[str]:
        table = "houses" if self._is_upgraded() else "records"  # format 1 does not count houses
        condition, values = ("AND org = ?", [org]) if org else ("", [])
        statement = f"""SELECT DISTINCT house FROM {table}
                        WHERE house >= ? AND house <> '' {condition} ORDER BY house LIMIT ?"""
        return [house for (house,) in self._sql.execute(statement, [first, *values, limit])]

    def houses_among(self, org: str, houses: Collection[str]) -> Sequence[str]:
        statement = "SELECT house FROM houses WHERE org = ? AND house IN ({})"
        return [house for (house,) in self._sql.execute_for_keys(statement, houses, org)]

    def latest_accepted(self, org: str, operation: str, limit: int) -> Sequence[str]:
        statement = f"""SELECT record FROM records
                        WHERE status = ? AND {self._of_a_kind} AND basis IN (?, ?)
                        ORDER BY since DESC, position DESC LIMIT ?"""
        values = [Status.ACCEPTED, org, operation, Basis.RESULT, Basis.READ_BACK, limit]
        return [record for (record,) in self._sql.execute(statement, values)]

    def accepted_since(self, org: str, operation: str, since: Instant) -> Sequence[tuple[str, str]]:
        statement = f"""SELECT {self._labels.text("house")}, record FROM records
                        WHERE status IN (?, ?, ?) AND since >= ? AND {self._of_a_kind}
                          AND (status = ? OR item > 1)
                        ORDER BY since, position"""
        settled = [Status.ACCEPTED, Status.REJECTED, Status.CANCELLED]
        rows = self._sql.execute(statement, [*settled, since, org, operation, Status.ACCEPTED])
        return [(house, record) for house, record in rows]

    def count(self, org: str | None) -> Sequence[tuple[str, str, Status, int]]:
        rows = self._sql.execute(
            """SELECT org, operation, status, records FROM tallies
               WHERE org = coalesce(:org, org) ORDER BY org, operation, status""",
            {"org": org},
        )
        return [(org, operation, Status(status), count) for org, operation, status, count in rows]

    def add_settlement(self, record: str, settled: Settled) -> None:
        # Counted here, and not by the database, so that a rebuild gives the same cursors.
        position = self._last["cursor"] = self.last_cursor() + 1
        packed = self._packer.pack(msgspec.json.encode(settled))
        self._sql.put(_SETTLEMENTS, (position, record, packed))

    def last_cursor(self) -> int:
        if not self._last:
            statement = "SELECT position FROM settlements ORDER BY position DESC LIMIT 1"
            self._last["cursor"] = scalar(self._sql.execute(statement)) or 0
        return int(self._last["cursor"])

    def last_of_format_1(self) -> int:
        statement = "SELECT number FROM serials WHERE name = 'outcomes of format 1'"
        return scalar(self._sql.execute(statement)) or 0

    def settlements(
        self, after: int, limit: int, orgs: Collection[str] | None = None
    ) -> Sequence[Settlement]:
        columns = ("record", "org", "operation", "key", "settled", "item", "since")
        rows = self._sql.execute(
            f"""SELECT settlements.position, {self._labels.selected(columns)}
                FROM settlements JOIN records USING (record)
                WHERE settlements.position > ? AND {among(orgs, self._labels.text("org"))}
                ORDER BY settlements.position LIMIT ?""",
            [after, *(orgs or ()), limit],
        )
        found = []
        for cursor, record, org, operation, key, stored, item, since in rows:
            settled = self._settled(stored)
            at = since if item == settled.item else None
            found.append(Settlement(cursor, record, org, operation, key, settled, at))
        return found

    def settlement_at(self, cursor: int) -> tuple[str, Settled] | None:
        statement = "SELECT record, settled FROM settlements WHERE position = ?"
        for record, settled in self._sql.execute(statement, [cursor]):
            return record, self._settled(settled)
        return None

    @property
    def _of_a_kind(self) -> str:
        """The condition that a record is of one organisation and operation, each given as `?`."""
        label = self._labels.of("?")
        return f"org = {label} AND operation = {label}"

    def _settled(self, stored: bytes) -> Settled:
        return msgspec.json.decode(self._packer.unpack(stored), type=Settled)

    def _select(self, conditions: str, values: Parameters) -> Iterator[RecordRow]:
        columns = record_columns(is_upgraded=self._is_upgraded())
        statement = f"SELECT {self._labels.selected(columns)} FROM records WHERE {conditions}"
        is_few = "key" in values or "record" in values
        for stored in (self._sql.execute if is_few else self._sql.stream)(statement, values):
            try:
                row = msgspec.convert(stored, RecordRow, strict=False)
            except msgspec.ValidationError as error:
                raise StorageError(
                    f"the table records is damaged ({error}); run `audit rebuild`"
                ) from error
            yield row


def _keys_by_kind(full_keys: Iterable[tuple[str, str, str]]) -> dict[tuple[str, str], list[str]]:
    """Group keys by their organisation and operation."""
    keys: dict[tuple[str, str], list[str]] = defaultdict(list)
    for org, operation, key in full_keys:
        keys[org, operation].append(key)
    return keys
