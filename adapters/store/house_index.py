"""The `HouseIndex` port: the tables `house_index` and `parent_names`."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import msgspec

from gisrelay.adapters.store.session import ENTRY_BYTES, Session, Table
from gisrelay.adapters.store.sql import Row
from gisrelay.application.ports.house_index import HouseEntry
from gisrelay.domain.errors import StorageError
from gisrelay.domain.timeliness.contents import RecordKind

_ENTRIES = Table("house_index", HouseEntry._fields, fixed=1)
_NAMES = Table("parent_names", ("name", "record"), key_size=2, fixed=2)
_SELECT = f"SELECT {', '.join(HouseEntry._fields)} FROM house_index"
_ENTRIES_PER_PAGE = 500
_WITH_HOUSE, _WITHOUT_HOUSE = "with a house", "without one"  # the table's parts, for the session


class SqlHouseIndex:
    """The `HouseIndex` port on one connection."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql
        self._of_record: dict[str, HouseEntry | None] = sql.cache()

    def put(self, entry: HouseEntry) -> None:
        earlier = self._replace(entry.record, entry) or entry
        self._sql.put(
            _ENTRIES, entry, _WITH_HOUSE if earlier.has_house and entry.has_house else None
        )

    def remove(self, record: str) -> None:
        self._replace(record, None)
        self._sql.delete(_ENTRIES, record)

    def entries(self, records: Collection[str]) -> Mapping[str, HouseEntry]:
        self._sql.make_room()
        if wanted := [each for each in records if each not in self._of_record]:
            rows = self._sql.execute_for_keys(f"{_SELECT} WHERE record IN ({{}})", wanted)
            self._of_record |= dict.fromkeys(wanted) | {n.record: n for n in _entries(rows)}
            self._sql.count_cached(len(wanted) * ENTRY_BYTES)
        return {each: entry for each in records if (entry := self._of_record[each])}

    def holders(self, names: Collection[int]) -> Mapping[int, str]:
        statement = "SELECT name, min(record) FROM parent_names WHERE name IN ({}) GROUP BY name"
        return {row[0]: row[1] for row in self._for_keys(_NAMES, statement, names)}

    def followers(self, names: Collection[int]) -> Sequence[HouseEntry]:
        statement = f"{_SELECT} WHERE has_house = 0 AND parent_name IN ({{}})"
        self._sql.flush_table(_ENTRIES, _WITHOUT_HOUSE)
        return _entries(self._sql.execute_for_keys(statement, names))

    def children(self, names: Collection[int], first: str, last: str) -> Sequence[HouseEntry]:
        statement = f"{_SELECT} WHERE period BETWEEN ? AND ? AND parent_name IN ({{}})"
        return _entries(self._for_keys(_ENTRIES, statement, names, first, last))

    def in_place(
        self, place: int, kind: RecordKind, period: str | None, limit: int = 2**62
    ) -> Sequence[HouseEntry]:
        condition, values = ("AND period = ?", [period]) if period else ("", [])
        statement = f"{_SELECT} WHERE place = ? AND kind = ? {condition} LIMIT ?"
        return _entries(self._sql.execute(statement, [place, kind, *values, limit]))

    def pages(self) -> Iterator[Sequence[HouseEntry]]:
        statement, last = f"{_SELECT} WHERE record > ? ORDER BY record LIMIT ?", ""
        while page := _entries(self._sql.execute(statement, [last, _ENTRIES_PER_PAGE])):
            yield page
            last = page[-1].record

    def keys(self, records: Collection[str]) -> Mapping[str, str]:
        statement = "SELECT record, key FROM records WHERE record IN ({})"
        return {row[0]: row[1] for row in self._sql.execute_for_keys(statement, records)}

    def note_new_stream(self, stream: str) -> None:
        """Note that a new stream has no entry, which saves a query."""
        self._of_record[stream] = None

    def _replace(self, record: str, entry: HouseEntry | None) -> HouseEntry | None:
        """Cache a record's new entry, write the changes to its names, and return the old entry."""
        earlier = self.entries([record]).get(record)
        was, now = (set(each.names if each else ()) for each in (earlier, entry))
        for name in sorted(was - now):
            self._sql.delete(_NAMES, name, record)
        for name in sorted(now - was):
            self._sql.put(_NAMES, (name, record))
        self._of_record[record] = entry
        self._sql.count_cached(ENTRY_BYTES)
        return earlier

    def _for_keys(
        self, table: Table, statement: str, keys: Collection[int], *first: object
    ) -> list[Row]:
        if keys:
            self._sql.flush_table(table)
        return self._sql.execute_for_keys(statement, keys, *first)


def _entries(rows: Sequence[Row]) -> list[HouseEntry]:
    try:
        return msgspec.convert(rows, list[HouseEntry], strict=False)
    except msgspec.ValidationError as error:
        cause = f"the table house_index is damaged ({error}); run `audit rebuild`"
        raise StorageError(cause) from error
