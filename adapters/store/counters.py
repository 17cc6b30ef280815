"""A table of counts that is kept as rows change, so that nobody has to scan to count."""

from collections.abc import Collection, Hashable

from gisrelay.adapters.store.session import ENTRY_BYTES, Session, Table


class Counters:
    """A table whose last column is a count, and whose others are its key. Zero has no row."""

    def __init__(self, sql: Session, name: str, *columns: str) -> None:
        *keys, count = columns
        self._sql = sql
        self._table = Table(name, columns, key_size=len(keys), fixed=len(keys))
        self._query = f"SELECT {keys[-1]}, {count} FROM {name} WHERE " + " AND ".join(
            [*(f"{k} = ?" for k in keys[:-1]), f"{keys[-1]} IN ({{}})"]
        )
        self._counts: dict[tuple[Hashable, ...], int] = sql.cache()

    def get(self, *key: Hashable) -> int:
        if key not in self._counts:
            self.prefetch(key[:-1], key[-1:])
        return self._counts[key]

    def prefetch(self, first: tuple[Hashable, ...], lasts: Collection[Hashable]) -> None:
        """Read at once the counts whose keys begin with `first`, and end with any of `lasts`."""
        wanted = [each for each in lasts if (*first, each) not in self._counts]
        rows = self._sql.execute_for_keys(self._query, wanted, *first)
        found = {row[0]: row[1] for row in rows}
        self._counts |= {(*first, each): found.get(each, 0) for each in wanted}
        self._sql.count_cached(len(wanted) * ENTRY_BYTES)

    def add(self, change: int, *key: Hashable) -> int:
        """Change a count, and return its new value."""
        count = self._counts[key] = self.get(*key) + change
        if count:
            self._sql.put(self._table, (*key, count))
        else:
            self._sql.delete(self._table, *key)
        return count
