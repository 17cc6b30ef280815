"""Keeps a record's attached files, and uploads each when its item's turn comes."""

from gisrelay.actors.ports.store import Kind
from gisrelay.actors.ports.work import Awaited
from gisrelay.actors.turn import Turn
from gisrelay.domain.files import PART_BYTES, File
from gisrelay.domain.links import DeadEnd, dead_end
from gisrelay.domain.upload.events import Attached, Wanted
from gisrelay.domain.upload.state import State


def attach(turn: Turn, org: str, record: str, file: File, content: bytes) -> str:
    """Copy a file into the vault, so that the host may delete it. Returns its upload's stream."""
    stream = turn.ports.ids.guid()
    parts = tuple(
        turn.tx.vault.put(stream, Kind.PARTS, content[start : start + PART_BYTES])
        for start in range(0, len(content), PART_BYTES)
    )
    name = turn.vaulted.put_text(stream, Kind.KEY, file.name)
    turn.change_upload(stream, None, [Attached(org, record, file.store, len(content), name, parts)])
    return stream


def want(turn: Turn, stream: str, item: int) -> str | Awaited | DeadEnd:
    """GIS's id for the file, or the upload to wait for, or why there will be none.

    Each item uploads afresh, since GIS may have thrown away a file that nothing used.
    """
    upload = turn.upload(stream)
    if upload.item != item:
        upload = turn.change_upload(stream, upload, [Wanted(item)])
    if upload.state is State.SENDING:
        return Awaited(upload=stream)
    if upload.state is State.UPLOADED:
        return str(upload.upload_id)
    name = turn.vaulted.text(upload.attached.key)
    return dead_end(f"GIS does not take the file {name!r}", *turn.vaulted.errors(upload.errors))
