"""Finds a database's side files: its marks and its anchors.

The files are named after the database, and that name can change.
"""

import os
from pathlib import Path

from gisrelay.adapters.side_files import AppendOnlyFile, MemorySideFile
from gisrelay.adapters.store.sql import Database
from gisrelay.adapters.system import ThisHost
from gisrelay.application.ports import Ports, SideFile
from gisrelay.application.recovery.send_journal import MOVED, belong_to, successor_of
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.errors import SettingsError
from gisrelay.settings import Settings

KINDS = ("marks", "anchors")


def path_of(settings: Settings, name: str, kind: str) -> Path:
    """Return the path of the marks or the anchors of the database with that name."""
    # Not gisrelay.db.marks, which a backup of `gisrelay.db*` would take along and bring back.
    file_name = f"{kind}-of-{name.replace('/', '-')}.txt"
    return Path(settings.audit.folder or Path(settings.database).parent, file_name)


def open_side_file(settings: Settings, db: Database, kind: str) -> SideFile:
    """Return the marks or the anchors of a database."""
    if db.is_in_memory:
        return MemorySideFile()
    return AppendOnlyFile(path_of(settings, db.name, kind))


def host(settings: Settings, db: Database) -> ThisHost:
    """Return this machine, with the folders that must have room for delivery to go on."""
    folders = {"the marks": path_of(settings, db.name, "marks").parent}
    if not settings.is_on_postgres:
        folders["the database"] = Path(settings.database).parent
    return ThisHost({} if db.is_in_memory else folders)


def refuse_if_renamed(settings: Settings, db: Database, ports: Ports) -> None:
    """Raise `SettingsError` if this database has also worked under another name.

    Its marks from that time are in another file, so it would send their records again.
    """
    if db.is_in_memory:
        return
    own, ours = path_of(settings, db.name, "marks"), _identity(ports)
    theirs = successor_of(ports.marks)
    for path in sorted({*own.parent.glob("marks-of-*.txt")} - {own}):
        other = AppendOnlyFile(path)
        if os.access(path, os.R_OK) and not successor_of(other) and belong_to(other, ours):
            theirs = path.name
    if theirs:
        raise SettingsError(
            f"this database has also worked under another name, and {theirs} says what it sent. "
            f"If this one takes its place, rename that to {own}, and the anchors likewise. "
            "If it is a copy for trials, give it another audit.folder"
        )


def check_writable(ports: Ports) -> None:
    """Raise `StorageError` unless the marks and the anchors can be written to."""
    ports.anchors.check()
    ports.marks.check()


def carry_over(theirs: SideFile, ours: SideFile) -> None:
    """Copy the lines that `ours` lacks. Old lines are not repeated: they would hide newer ones."""
    known = set(ours.lines())
    if lines := [each for each in theirs.lines() if not (each in known or each.startswith(MOVED))]:
        ours.append("\n".join(lines))


def note_move(marks: SideFile, successor: Path) -> None:
    """Note in the marks which file continues them, for a backup from before the move."""
    marks.append(MOVED + successor.name)


def _identity(ports: Ports) -> str:
    with read_unit(ports) as uow:
        return uow.tx.outbox.identity()
