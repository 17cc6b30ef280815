"""Moves an SQLite database into an empty PostgreSQL one, row for row, with its chain intact."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from gisrelay import side_files, wiring
from gisrelay.adapters.store import copying
from gisrelay.adapters.store.sqlite import Sqlite
from gisrelay.adapters.store.store import SqlStore
from gisrelay.application.ports import Ports
from gisrelay.application.ports.store import Transaction
from gisrelay.application.recovery import sealing
from gisrelay.application.unit_of_work import read_unit
from gisrelay.audit.verify import verify
from gisrelay.domain.errors import RelayError, SettingsError
from gisrelay.domain.journal import Anchor
from gisrelay.settings import Settings


def move(source: Path, settings: Settings) -> int:
    """Move the SQLite file into the settings' database, and return the number of events moved.

    The source refuses writes from then on, so that only one of the two is ever in use.
    """
    if not settings.is_on_postgres:
        raise SettingsError("database: set it to the postgresql:// that is to take the data")
    if not source.is_file():
        raise RelayError(f"there is no database at {source}")
    # An empty file is refused here, since a writer would fill it with tables.
    Sqlite(source, read_only=True).connect().close()
    beside = msgspec.structs.replace(settings.audit, folder=None)
    earlier = msgspec.structs.replace(settings, database=str(source.absolute()))
    if not side_files.path_of(earlier, source.name, "marks").exists():
        earlier = msgspec.structs.replace(earlier, audit=beside)
    successor = side_files.path_of(settings, wiring.database(settings).name, "marks")
    with wiring.assemble(earlier) as old, wiring.assemble(settings) as new:
        with read_unit(old.ports) as uow:
            has_worked = bool(uow.journal().stand)
        if has_worked and not (marks := side_files.path_of(earlier, source.name, "marks")).exists():
            raise RelayError(
                f"{marks.name} is neither beside {source} nor in audit.folder; copy it and the "
                "anchors there. If they are lost, make an empty file of that name"
            )
        events = _move(old.ports, new.ports)
        side_files.note_move(old.ports.marks, successor)
    return events


def _move(old: Ports, new: Ports) -> int:
    source, target = old.store, new.store
    assert isinstance(source, SqlStore), "wiring makes no other"
    assert isinstance(target, SqlStore), "wiring makes no other"
    anchors = sealing.kept_anchors(old)
    with source.read() as original:  # first, since damaged rows may not fit PostgreSQL's types
        _verified(original, old, anchors)
    with target.write() as copy:
        if copy.log.hashes(0, 1):
            raise RelayError(f"the database {target.database} is not empty")
        # The source is closed to writers before the copy commits. If both were open, a record could
        # be sent twice.
        with source.write(even_if_moved_to=str(target.database)) as original:
            copying.copy(original.sql, copy.sql)
            events = _verified(copy, new, anchors)
            side_files.carry_over(old.marks, new.marks)
            side_files.carry_over(old.anchors, new.anchors)
            original.sql.execute("UPDATE format SET moved_to = ?", [str(target.database)])
    return events


def _verified(tx: Transaction, ports: Ports, anchors: Sequence[Anchor]) -> int:
    found = verify(tx, ports.timing, anchors)
    if not found.ok:
        raise RelayError(f"nothing was moved, since the log does not verify: {found.flaws[0]}")
    return found.events
