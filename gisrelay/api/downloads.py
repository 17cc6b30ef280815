"""Fetches a file from GIS's file store. A later try carries on from the parts on disk."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from gisrelay.adapters import filestore
from gisrelay.adapters.gost import gcrypt
from gisrelay.api.attachments import STORE
from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Call, Transport
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.codes import hints
from gisrelay.domain.errors import DownloadError
from gisrelay.domain.files import PART_BYTES
from gisrelay.domain.organisation import Cause, Scope
from gisrelay.domain.replies import Fault, Page, Receipt, Silence
from gisrelay.domain.values import FILE_STORE, guid

MAX_BYTES = 2**30
_TRIES = 3
_MAX_NAME_BYTES = 200
_BARRED_BY_WINDOWS = '<>:"|?*'


def download(
    ports: Ports, transport: Transport, org: str, store: str, attachment: object, to: str
) -> Path:
    """Download an attachment part by part, and return the file's path.

    The file takes its name only once it is whole, and has the hash that the export gave.
    """
    upload_id, digest = _id_and_hash(attachment)
    _check_allowed(ports, org, store)
    receipt, _ = _call_store(transport, filestore.survey(org, store, upload_id), 0)
    if (size := receipt.size_bytes) is None or size > MAX_BYTES:
        raise DownloadError(
            f"GIS gives {upload_id} no length, or one over {MAX_BYTES // 2**20} MiB"
        )
    try:
        target = _target(to, receipt.name, upload_id)
        partial = _take_over_parts(target.parent, upload_id)
        with partial.open("rb+") as file:
            # A crash may have cut the last part short.
            kept = file.seek(min(file.seek(0, os.SEEK_END), size) // PART_BYTES * PART_BYTES)
            for start in range(kept, size, PART_BYTES):
                call = filestore.download(org, store, upload_id, start, size)
                file.write(_call_store(transport, call, min(PART_BYTES, size - start))[1])
                file.flush()
                os.fsync(file.fileno())
            file.truncate(size)
        if not partial.exists():
            raise DownloadError(f"another download of {upload_id} to that folder has taken over")
        if digest and digest not in _digests(partial.read_bytes()):
            partial.unlink()
            raise DownloadError(f"{upload_id} does not have its AttachmentHASH, and is not kept")
        return partial.replace(target)
    except (OSError, ValueError) as error:  # ValueError: a name that the system cannot encode
        cause = getattr(error, "strerror", None) or error
        raise DownloadError(f"{to} cannot be written: {cause}") from None


def _id_and_hash(attachment: object) -> tuple[str, str]:
    """Return an attachment's GUID, and its hash or "" if none was given."""
    if not isinstance(attachment, Mapping):
        return guid(attachment, "attachment"), ""
    inner = attachment.get("Attachment", attachment)
    upload_id = inner.get("AttachmentGUID") if isinstance(inner, Mapping) else inner
    digest = str(attachment.get("AttachmentHASH") or "").strip().lower()
    return guid(upload_id, "AttachmentGUID"), digest


def _check_allowed(ports: Ports, org: str, store: str) -> None:
    """Refuse a malformed name of a store, or a download that an operator has paused."""
    if not STORE.fullmatch(store):
        raise DownloadError(f"{store!r:.60} is no name of a store, such as homemanagement")
    with read_unit(ports) as uow:
        for paused in (pause.paused for pause in uow.tx.pauses.all()):
            if paused.cause is Cause.OPERATOR and paused.scope.covers(Scope(org, "", FILE_STORE)):
                raise DownloadError(f"an operator has paused {paused.scope}")


def _target(given: str, name: str, upload_id: str) -> Path:
    """Return the path to save to: `given` itself, or a file in that folder.

    The file's name comes from whoever attached it, so it may neither leave the folder nor replace a
    file in it.
    """
    if not (to := Path(given)).is_dir():
        if given.endswith(("/", os.sep)):
            raise DownloadError(f"there is no folder {given}")
        if to.is_symlink() or (to.exists() and not to.is_file()):
            raise DownloadError(f"{given} is not an ordinary file, and would be replaced")
        return to
    kept = (
        each
        for each in PureWindowsPath(name).name
        if each.isprintable() and each not in _BARRED_BY_WINDOWS
    )
    bare = "".join(kept).encode()[-_MAX_NAME_BYTES:].decode(errors="ignore").strip(". ")
    return to / f"{upload_id} {bare}".rstrip()


def _take_over_parts(folder: Path, upload_id: str) -> Path:
    """Return a new partial file, which holds whatever an earlier try had fetched.

    It has a name of its own, so that no other download can publish what this one has not finished.
    """
    partial = folder / f".{upload_id}.{secrets.token_hex(8)}.part"
    for earlier in list(folder.glob(f".{upload_id}.*.part")):
        earlier.replace(partial)
    partial.touch(mode=0o600)
    return partial


def _call_store(transport: Transport, call: Call, size_bytes: int) -> tuple[Receipt, bytes]:
    """Make one call to the file store, with a few tries. Returns its receipt and body."""
    for _ in range(_TRIES):
        answer = transport.call(call)
        match reply := filestore.read(answer, has_content=size_bytes > 0):
            case Receipt() if len(answer.body) == size_bytes:
                return reply, answer.body
            case Fault(errors):
                told = (f"{errors[0]}.", *hints(errors, "en"))
                raise DownloadError(" ".join(told))
            case Silence(failure, reason):
                cause = f"{failure} {reason}".strip()
            case Page(status):
                cause = f"HTTP {status}"
            case _:
                cause = "a part of the wrong length"
    raise DownloadError(f"the file store keeps failing ({cause}); another try carries on from here")


def _digests(content: bytes) -> tuple[str, str]:
    """Return both GOST hashes of a file.

    The schema says only "GOST", so whoever attached the file may have used either.
    """
    return gcrypt.attachment_hash(content), gcrypt.digest(content).hex()
