"""Moves an SQLite database into an empty PostgreSQL one, row for row, with its chain intact."""

from pathlib import Path

import msgspec

from gisrelay import wiring
from gisrelay.actors import sealing
from gisrelay.actors.ports import Ports
from gisrelay.adapters.store import copying
from gisrelay.adapters.store.store import SqlStore
from gisrelay.audit.verify import verify
from gisrelay.domain.errors import RelayError, SettingsError
from gisrelay.settings import Settings


def move(source: Path, settings: Settings) -> int:
    """Returns how many events were moved. Either database takes writes only while it is the one."""
    if not settings.is_on_postgres:
        raise SettingsError("database: set it to the postgresql:// that is to take the data")
    if not source.is_file():
        raise RelayError(f"there is no database at {source}")
    kept_apart = Path(settings.audit.folder or "", f"marks-of-{source.name}.txt").exists()
    audit = settings.audit if kept_apart else msgspec.structs.replace(settings.audit, folder=None)
    earlier = msgspec.structs.replace(settings, database=str(source.absolute()), audit=audit)
    with wiring.assemble(earlier) as old, wiring.assemble(settings) as new:
        return _move(old.ports, new.ports)


def _move(old: Ports, new: Ports) -> int:
    source, target = old.store, new.store
    assert isinstance(source, SqlStore), "wiring makes no other"
    assert isinstance(target, SqlStore), "wiring makes no other"
    with target.write() as copy:
        if copy.log.hashes(0, 1):
            raise RelayError(f"the database {target.database} is not empty")
        # The old one is closed to writers first: were both open, a record could go twice.
        with source.write(even_if_moved_to=str(target.database)) as original:
            copying.copy(original.sql, copy.sql)
            found = verify(copy, new.timing, sealing.kept_anchors(old))
            if not found.ok:
                raise RelayError(
                    f"nothing was moved, since the log does not verify: {found.flaws[0]}"
                )
            for theirs, ours in ((old.marks, new.marks), (old.anchors, new.anchors)):
                if lines := list(theirs.lines()):
                    ours.append("\n".join(lines))
            original.sql.execute("UPDATE format SET moved_to = ?", [str(target.database)])
    return found.events
