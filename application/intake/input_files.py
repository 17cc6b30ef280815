"""The life of an input file: kept as a draft, submitted once by one process, and then forgotten.

Whatever in it is personal goes when it expires, and whatever may be an erased record's goes with
that record.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from gisrelay.application.ports.input_files import InputFile, Part, Stage
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import NotFoundError, RelayError
from gisrelay.domain.org_limit import OrgLimit
from gisrelay.domain.timing import DAY_SECONDS

KEEP_DRAFT_SECONDS = DAY_SECONDS
KEEP_SUBMITTED_SECONDS = 45 * DAY_SECONDS
HOLD_SECONDS = 60
"""How long after its last commit a process is taken to be still storing a file's records."""

_PERSONAL = (Part.CONTENT, Part.REPORT, Part.REFUSED)
_FILES_PER_COMMIT = 5


class OutdatedPreviewError(RelayError):
    """The file has been read again, confirmed or purged since that preview was made."""


def find(uow: UnitOfWork, file_id: str) -> InputFile:
    """Return an input file. Raises `NotFoundError`, also if it has expired or is another's."""
    file = uow.tx.input_files.get(file_id) if uow.tx.is_upgraded else None
    if file is None or file.expires_at <= uow.now or not is_visible(file, uow.ports.limit):
        raise NotFoundError(f"there is no input file {file_id}")
    return file


def is_visible(file: InputFile, limit: OrgLimit) -> bool:
    """Return whether all that a file holds is within a limit, or came from someone who is."""
    if not limit.is_set or (file.limit is not None and all(map(limit.allows, file.limit))):
        return True
    return not file.has_strays and all(map(limit.allows, file.orgs))


def find_draft(uow: UnitOfWork, file_id: str) -> InputFile:
    """Return a file that can still be read in another way. Raises `OutdatedPreviewError`."""
    file = find(uow, file_id)
    if file.stage is not Stage.DRAFT or file.is_purged:
        raise OutdatedPreviewError(f"the input file {file_id} is no longer a draft")
    return file


def is_held(uow: UnitOfWork, file: InputFile) -> bool:
    """Return whether a process is storing the file's records now."""
    return file.stage is Stage.SUBMITTING and uow.now < file.held_until


def needs_submitting(uow: UnitOfWork, file: InputFile, revision: str) -> bool:
    """Return whether confirming that preview has anything left to do.

    Raises `OutdatedPreviewError` if the file would not be submitted as it was shown.
    """
    if file.revision == revision and (file.stage is Stage.SUBMITTED or is_held(uow, file)):
        return False
    # Under another limit, other rows would be refused.
    if file.revision != revision or file.is_purged or file.limit != uow.ports.limit.orgs:
        raise OutdatedPreviewError(f"the input file {file.id} has changed since that preview")
    return True


def take(uow: UnitOfWork, file_id: str, revision: str, by: str) -> str | None:
    """Become the one process that stores a file's records, and return the holder's token.

    Returns None if another is doing that, or has done it.
    """
    file = find(uow, file_id)
    if not needs_submitting(uow, file, revision):
        return None
    taken = replace(
        file,
        stage=Stage.SUBMITTING,
        holder=uow.ports.ids.guid(),
        held_until=uow.now + HOLD_SECONDS,
        confirmed_by=by,
        confirmed_at=uow.now,
        expires_at=uow.now + KEEP_SUBMITTED_SECONDS,
    )
    uow.tx.input_files.put(taken)
    return taken.holder


def hold_on(uow: UnitOfWork, file_id: str, holder: str) -> InputFile:
    """Renew the hold in a unit of work that stores records. Raises `OutdatedPreviewError`.

    The error undoes the unit, so a process that stalled and was taken over stores nothing more.
    """
    file = find(uow, file_id)
    if file.holder != holder:
        raise OutdatedPreviewError(f"the input file {file_id} was taken over or purged")
    uow.tx.input_files.put(replace(file, held_until=uow.now + HOLD_SECONDS))
    return file


def stored_lines(uow: UnitOfWork, file_id: str) -> int:
    """Return a number whose nth bit is set if the file's nth line has been stored."""
    return int.from_bytes(uow.tx.input_files.part(file_id, Part.STORED) or b"")


def note_stored(uow: UnitOfWork, file_id: str, lines: Iterable[int]) -> None:
    """Note that lines are stored. To store them again might undo what was submitted meanwhile."""
    bits = stored_lines(uow, file_id) | sum(1 << each for each in lines)
    uow.tx.input_files.put_part(file_id, Part.STORED, bits.to_bytes(bits.bit_length() // 8 + 1))


def finish(uow: UnitOfWork, file: InputFile) -> None:
    """Note that every record of a held file has been stored or refused, and delete its bytes."""
    uow.tx.input_files.put(replace(file, stage=Stage.SUBMITTED, holder=""))
    for part in (Part.CONTENT, Part.STORED):
        uow.tx.input_files.put_part(file.id, part, None)


def expired(uow: UnitOfWork) -> list[str]:
    """Return a few of the files whose time is up."""
    return (
        list(uow.tx.input_files.expired(uow.now, _FILES_PER_COMMIT)) if uow.tx.is_upgraded else []
    )


def remove_expired(uow: UnitOfWork) -> None:
    """Delete a few of the files whose time is up."""
    for file_id in expired(uow):
        uow.tx.input_files.remove(file_id)


def purge(uow: UnitOfWork, orgs: Collection[str], records: Collection[str]) -> None:
    """Delete whatever input files may hold of those organisations' erased records.

    A row that was refused, or is still in a file's bytes, cannot be told from a neighbour's, since
    its number may be misspelt. So all such rows of those organisations go.
    """
    files = uow.tx.input_files
    with_records = files.erase_cells(records)
    for file in files.all():
        if file.has_strays or not set(file.orgs).isdisjoint(orgs):
            for part in _PERSONAL:
                files.put_part(file.id, part, None)
            is_of_others = file.stage is Stage.SUBMITTED and file.refused < file.records
            name = file.name if is_of_others and file.id not in with_records else ""
            files.put(replace(file, name=name, is_purged=True, holder="", held_until=0))
