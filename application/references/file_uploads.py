"""Keeps a record's attached files, and uploads them when the item is about to be sent."""

from gisrelay.application.ports.store import Kind
from gisrelay.application.ports.work import Awaited
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import LinkPhrase
from gisrelay.domain.files import PART_BYTES, File
from gisrelay.domain.links import DeadEnd, dead_end
from gisrelay.domain.upload.events import Attached, Wanted
from gisrelay.domain.upload.state import State


def attach(uow: UnitOfWork, org: str, record: str, file: File, content: bytes) -> str:
    """Copy a file into the vault, so that the host may delete it. Return its upload's stream."""
    stream = uow.ports.ids.guid()
    parts = tuple(
        uow.tx.vault.put(stream, Kind.PARTS, content[start : start + PART_BYTES])
        for start in range(0, len(content), PART_BYTES)
    )
    name = uow.vault.put_text(stream, Kind.KEY, file.name)
    uow.change_upload(stream, None, [Attached(org, record, file.store, len(content), name, parts)])
    return stream


def want(uow: UnitOfWork, stream: str, item: int) -> str | Awaited | DeadEnd:
    """Return GIS's id for a file, or the upload to wait for, or why there will be no id.

    The first call for an item starts the upload. Each item uploads afresh, since GIS may have
    thrown away a file that nothing used.
    """
    upload = uow.upload(stream)
    if upload.item != item:
        upload = uow.change_upload(stream, upload, [Wanted(item)])
    if upload.state is State.SENDING:
        return Awaited(upload=stream)
    if upload.state is State.UPLOADED:
        return str(upload.upload_id)
    name = uow.vault.text(upload.attached.key)
    return dead_end(LinkPhrase.FILE_REFUSED(name=name), *uow.vault.errors(upload.errors))
