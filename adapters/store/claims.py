"""The table of claims, which is looked up both by record and by claim."""

from collections.abc import Collection, Sequence

from gisrelay.adapters.store.labels import Labels
from gisrelay.adapters.store.session import ENTRY_BYTES, Session, Table
from gisrelay.adapters.store.sql import Row, prefix_span

_TABLE = Table("claims", ("record", "claim", "org", "operation"), key_size=2, fixed=4)
_LIKE = "FROM claims WHERE claim >= ? AND claim < ?"


class SqlClaims:
    """The `Claims` port, with a cache for each direction of look-up."""

    def __init__(self, sql: Session, labels: Labels) -> None:
        self._sql = sql
        self._labels = labels
        self._of_record: dict[str, Collection[str]] = sql.cache()
        self._owners: dict[str, dict[str, tuple[str, str]]] = sql.cache()
        self._changed: dict[str, None] = sql.cache()  # written, but not cached in `_owners`
        self._prefixes: dict[str, bool] = sql.cache()

    def put_claims(self, record: str, org: str, operation: str, claims: Collection[str]) -> None:
        if record not in self._of_record:
            self.prefetch([record])
        earlier, self._of_record[record] = self._of_record[record], claims
        label, prefixes = self._labels.given, tuple(self._prefixes)
        for claim in sorted(set(earlier).symmetric_difference(claims)):
            owners = self._owners.get(claim)
            if owners is None:
                self._changed[claim], owners = None, {}
            if claim in claims:
                self._sql.put(_TABLE, (record, claim, label(org), label(operation)))
                owners[record] = (org, operation)
            else:
                self._sql.delete(_TABLE, record, claim)
                owners.pop(record, None)
            self._sql.count_cached(ENTRY_BYTES)
            if claim.startswith(prefixes):
                self._prefixes.clear()

    def rival(self, record: str, org: str, operation: str, claim: str) -> str | None:
        self.prefetch_claims([claim])
        alike = (each for each, place in self._owners[claim].items() if place == (org, operation))
        return min((each for each in alike if each != record), default=None)

    def claimants(self, claim: str) -> Sequence[str]:
        self.prefetch_claims([claim])
        return sorted(self._owners[claim])

    def claims_among(self, claims: Collection[str]) -> Sequence[tuple[str, str]]:
        # Nearly all are absent, and to cache that would crowd out what is of use.
        self._sql.flush_table(_TABLE)
        return [(claim, org) for claim, org in self._rows_of(("claim", "org"), claims)]

    def claims_like(self, prefix: str) -> Sequence[tuple[str, str, str]]:
        columns = self._labels.selected(("claim", "record", "org"))
        return sorted(self._sql.execute(f"SELECT {columns} {_LIKE}", prefix_span(prefix)))

    def has_claim_like(self, prefix: str) -> bool:
        if prefix not in self._prefixes:
            found = self._sql.execute(f"SELECT 1 {_LIKE} LIMIT 1", prefix_span(prefix))
            self._prefixes[prefix] = bool(found)
        return self._prefixes[prefix]

    def prefetch_claims(self, claims: Collection[str]) -> None:
        if not (wanted := [each for each in claims if each not in self._owners]):
            return
        if any(each in self._changed for each in wanted):
            self._sql.flush_table(_TABLE)
        rows = self._rows_of(("claim", "record", "org", "operation"), wanted)
        self._owners.update({claim: {} for claim in wanted})
        for claim, record, org, operation in rows:
            self._owners[claim][record] = (org, operation)
        self._sql.count_cached(len(wanted) * ENTRY_BYTES)

    def prefetch(self, records: Collection[str]) -> None:
        """Read those records' claims at once."""
        if wanted := [each for each in records if each not in self._of_record]:
            found: dict[str, list[str]] = {record: [] for record in wanted}
            statement = "SELECT record, claim FROM claims WHERE record IN ({})"
            for record, claim in self._sql.execute_for_keys(statement, wanted):
                found[record].append(claim)
            self._of_record.update(found)
            self._sql.count_cached(len(wanted) * ENTRY_BYTES)

    def note_new_stream(self, stream: str) -> None:
        """Note that a new stream has no claims, which saves a query."""
        self._of_record[stream] = ()

    def _rows_of(self, columns: Sequence[str], claims: Collection[str]) -> list[Row]:
        # No claim holds a NUL, and PostgreSQL cannot even be asked for one.
        askable = [each for each in claims if "\x00" not in each]
        statement = f"SELECT {self._labels.selected(columns)} FROM claims WHERE claim IN ({{}})"
        return self._sql.execute_for_keys(statement, askable)
