"""The tables of records: how each stands, what it claims in GIS, and the feed of outcomes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, fields

import msgspec

from gisrelay.actors.ports.store import Selection, Settlement, Standing
from gisrelay.adapters.store.sql import Parameters, Rows, Sql, scalar
from gisrelay.domain.errors import StorageError
from gisrelay.domain.record.events import Settled, Status
from gisrelay.domain.values import Instant

_COLUMNS = [field.name for field in fields(Standing)]
_FIXED = ("record", "org", "operation", "key")

_PUT = f"""
    INSERT INTO records ({", ".join(_COLUMNS)})
    VALUES ({", ".join(f":{name}" for name in _COLUMNS)})
    ON CONFLICT (record) DO UPDATE
    SET {", ".join(f"{name} = :{name}" for name in _COLUMNS if name not in _FIXED)}
"""


class SqlRecords:
    """The tables of records within one transaction."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    def put(self, standing: Standing) -> None:
        self._sql.execute(_PUT, {name: getattr(standing, name) for name in _COLUMNS})

    def remove(self, record: str) -> None:
        self._sql.execute("DELETE FROM records WHERE record = :record", {"record": record})

    def find(self, org: str, operation: str, key: str) -> str | None:
        rows = self._sql.execute(
            "SELECT record FROM records WHERE key = :key AND org = :org AND operation = :operation",
            {"org": org, "operation": operation, "key": key},
        )
        record: str | None = scalar(rows)
        return record

    def select(self, selection: Selection) -> Iterator[Standing]:
        wanted = {name: value for name, value in asdict(selection).items() if value is not None}
        conditions = " AND ".join(f"{name} = :{name}" for name in wanted) or "TRUE"
        return self._standings(f"{conditions} ORDER BY position", wanted)

    def due_by(self, moment: Instant, org: str | None) -> Iterator[Standing]:
        conditions = "due <= :moment AND org = coalesce(:org, org) ORDER BY due, position"
        return self._standings(conditions, {"moment": moment, "org": org})

    def count(self, org: str | None) -> Sequence[tuple[str, str, Status, int]]:
        rows = self._sql.execute(
            """SELECT org, operation, status, count(*) FROM records
               WHERE org = coalesce(:org, org)
               GROUP BY org, operation, status ORDER BY org, operation""",
            {"org": org},
        )
        return [(org, operation, Status(status), count) for org, operation, status, count in rows]

    def put_claims(self, record: str, org: str, operation: str, claims: Collection[str]) -> None:
        owner = {"record": record, "org": org, "operation": operation}
        self._sql.execute("DELETE FROM claims WHERE record = :record", owner)
        self._sql.executemany(
            "INSERT INTO claims VALUES (:record, :claim, :org, :operation)",
            [{**owner, "claim": claim} for claim in sorted(claims)],
        )

    def rival(self, record: str, org: str, operation: str, claim: str) -> str | None:
        rows = self._sql.execute(
            """SELECT record FROM claims
               WHERE claim = :claim AND org = :org AND operation = :operation
                 AND record <> :record""",
            {"record": record, "org": org, "operation": operation, "claim": claim},
        )
        rival: str | None = scalar(rows)
        return rival

    def claimants(self, claim: str) -> Sequence[str]:
        statement = "SELECT record FROM claims WHERE claim = :claim"
        return [record for (record,) in self._sql.execute(statement, {"claim": claim})]

    def claims_like(self, prefix: str) -> Sequence[tuple[str, str, str]]:
        return list(self._claims_like(prefix))

    def has_claim_like(self, prefix: str) -> bool:
        return self._claims_like(prefix, "LIMIT 1").fetchone() is not None

    def add_settlement(self, record: str, settled: Settled) -> None:
        self._sql.execute(
            "INSERT INTO settlements (record, settled) VALUES (:record, :settled)",
            {"record": record, "settled": msgspec.json.encode(settled)},
        )

    def settlements(self, after: int, limit: int) -> Sequence[Settlement]:
        rows = self._sql.execute(
            """SELECT settlements.position, org, operation, key, settled
               FROM settlements JOIN records USING (record)
               WHERE settlements.position > :after ORDER BY settlements.position LIMIT :limit""",
            {"after": after, "limit": limit},
        )
        return [
            Settlement(cursor, org, operation, key, msgspec.json.decode(settled, type=Settled))
            for cursor, org, operation, key, settled in rows
        ]

    def _claims_like(self, prefix: str, ending: str = "") -> Rows:
        return self._sql.execute(
            f"""SELECT claim, record, org FROM claims
                WHERE claim >= :prefix AND claim < :beyond {ending}""",
            {"prefix": prefix, "beyond": prefix[:-1] + chr(ord(prefix[-1]) + 1)},
        )

    def _standings(self, conditions: str, values: Parameters) -> Iterator[Standing]:
        statement = f"SELECT {', '.join(_COLUMNS)} FROM records WHERE {conditions}"
        for row in self._sql.execute(statement, values):
            try:
                standing = msgspec.convert(
                    dict(zip(_COLUMNS, row, strict=True)), Standing, strict=False
                )
            except msgspec.ValidationError as error:
                raise StorageError(
                    f"the table records is damaged ({error}); run `audit rebuild`"
                ) from error
            yield standing
