"""The tables of input files, of their records, and of remembered columns."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import msgspec

from gisrelay.adapters.store.session import Session, Table
from gisrelay.adapters.store.sql import scalar
from gisrelay.application.ports.input_files import FileRecord, InputFile, Part, StatusCount
from gisrelay.domain.record.events import Status
from gisrelay.domain.values import Instant

_FILES = Table("input_files", ("id", "org", "expires_at", "facts"), fixed=1)
_PARTS = Table("input_parts", ("file", "part", "content"), key_size=2, fixed=2)
_COLUMNS = Table("input_columns", ("org", "operation", "meanings"), key_size=2, fixed=2)
_OF_A_RECORD = ("file", *FileRecord._fields)
_NEW_RECORDS = Table("input_records", _OF_A_RECORD, key_size=2, fixed=2)
_UNCHANGED_RECORDS = Table("input_records", _OF_A_RECORD, key_size=2, fixed=len(_OF_A_RECORD))

# A subquery, since PostgreSQL may read all of `records` to join a long file to it.
_STATUS = f"""(
    SELECT CASE WHEN r.item = own.item THEN r.status
                WHEN r.item < own.item AND r.waiting IS NOT NULL THEN '{Status.PENDING}'
                ELSE '{Status.SUPERSEDED}' END
    FROM records AS r WHERE r.record = own.record
)"""


class SqlInputFiles:
    """The `InputFiles` port on one connection."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql

    def get(self, file: str) -> InputFile | None:
        facts = scalar(self._sql.execute("SELECT facts FROM input_files WHERE id = ?", [file]))
        return _decoded(facts) if facts else None

    def put(self, file: InputFile) -> None:
        self._sql.put(_FILES, (file.id, file.org, file.expires_at, msgspec.json.encode(file)))

    def remove(self, file: str) -> None:
        self._sql.delete(_FILES, file)
        for table in ("input_parts", "input_records"):
            self._sql.execute(f"DELETE FROM {table} WHERE file = ?", [file])

    def recent(
        self, org: str | None, before: int, now: Instant, limit: int
    ) -> Sequence[tuple[int, InputFile]]:
        # The sum keeps planners from the index of expiry, which would have to be sorted.
        rows = self._sql.execute(
            f"""SELECT position, facts FROM input_files
                WHERE position < :before {"AND org = :org" if org else ""}
                  AND expires_at + 0 > :now
                ORDER BY position DESC LIMIT :limit""",
            {"before": before, "now": now, "limit": limit} | ({"org": org} if org else {}),
        )
        return [(position, _decoded(facts)) for position, facts in rows]

    def all(self) -> Sequence[InputFile]:
        return [_decoded(facts) for (facts,) in self._sql.execute("SELECT facts FROM input_files")]

    def expired(self, now: Instant, limit: int) -> Sequence[str]:
        statement = "SELECT id FROM input_files WHERE expires_at <= ? ORDER BY expires_at LIMIT ?"
        return [file for (file,) in self._sql.execute(statement, [now, limit])]

    def part(self, file: str, part: Part) -> bytes | None:
        statement = "SELECT content FROM input_parts WHERE file = ? AND part = ?"
        content: bytes | None = scalar(self._sql.execute(statement, [file, part]))
        return content

    def put_part(self, file: str, part: Part, content: bytes | None) -> None:
        if content is None:
            self._sql.delete(_PARTS, file, part)
        else:
            self._sql.put(_PARTS, (file, part, content))

    def put_record(self, file: str, record: FileRecord) -> None:
        table = _NEW_RECORDS if record.is_new else _UNCHANGED_RECORDS
        self._sql.put(table, (file, *record[:3], int(record.is_new), record.cells))

    def tallies(self, file: str) -> Mapping[Status | None, StatusCount]:
        statement = f"""SELECT {_STATUS}, count(*), sum(is_new) FROM input_records AS own
                        WHERE file = ? GROUP BY 1"""
        rows = self._sql.execute(statement, [file])
        return {
            status and Status(status): StatusCount(count, int(new)) for status, count, new in rows
        }

    def records(self, file: str, status: Status, after: int, limit: int) -> Iterator[FileRecord]:
        statement = f"""SELECT {", ".join(FileRecord._fields)} FROM input_records AS own
                        WHERE file = ? AND place > ? AND {_STATUS} = ? ORDER BY place LIMIT ?"""
        return map(FileRecord._make, self._sql.execute(statement, [file, after, status, limit]))

    def erase_cells(self, records: Collection[str]) -> set[str]:
        self._sql.flush(before_direct_write=True)
        for_each = self._sql.execute_for_keys
        for_each("UPDATE input_records SET cells = NULL WHERE record IN ({})", records)
        files = for_each("SELECT file FROM input_records WHERE record IN ({})", records)
        return {file for (file,) in files}

    def columns(self, org: str) -> Mapping[str, Mapping[str, str]]:
        statement = "SELECT operation, meanings FROM input_columns WHERE org = ? ORDER BY operation"
        return {name: msgspec.json.decode(n) for name, n in self._sql.execute(statement, [org])}

    def put_columns(self, org: str, operation: str, meanings: Mapping[str, str]) -> None:
        self._sql.put(_COLUMNS, (org, operation, msgspec.json.encode(meanings)))


def _decoded(facts: bytes) -> InputFile:
    return msgspec.json.decode(facts, type=InputFile)
