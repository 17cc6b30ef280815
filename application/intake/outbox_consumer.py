"""Takes in the records that a host has put in the outbox, within its own transactions."""

from collections import defaultdict
from collections.abc import Collection, Container, Sequence
from functools import partial

import msgspec

from gisrelay.application.claims import row_claims
from gisrelay.application.directory_notes import note_addresses
from gisrelay.application.intake import duplicate_lines, storing
from gisrelay.application.intake.validation import Submission
from gisrelay.application.parking import ParkableRow
from gisrelay.application.ports import Ports
from gisrelay.application.ports.host_tables import OutboxRow
from gisrelay.application.unit_of_work import UnitOfWork, run_in_unit_of_work
from gisrelay.domain.content import ValidatedContent
from gisrelay.domain.errors import InvalidRecordError, NotFoundError
from gisrelay.domain.files import File
from gisrelay.domain.recipes.default_recipe import DefaultRecipe
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.values import Instant

_ROWS_PER_COMMIT = 500
_BYTES_PER_COMMIT = 32 * 2**20


class _StoredSubmission(msgspec.Struct, frozen=True):
    """A submission as a row of the outbox stores it. Its field names are a storage contract.

    `filed` is the validated content, and `export` tells which recipe validated it.
    """

    filed: ValidatedContent
    export: str | None
    amends: bool
    due: Instant | None
    files: list[tuple[File, bytes]]
    address: str = ""


def pack(submission: Submission) -> bytes:
    """Return a validated submission as the bytes that a row of the outbox holds."""
    export = submission.recipe.export if isinstance(submission.recipe, Recipe) else None
    files = list(submission.files.items())
    return msgspec.msgpack.encode(
        _StoredSubmission(
            submission.validated,
            export,
            submission.amends,
            submission.due,
            files,
            submission.address,
        )
    )


def take_in(uow: UnitOfWork, only: Container[str] | None = None) -> bool:
    """Store each organisation's oldest rows as records, and return whether any row waited.

    `only` limits that to some organisations. A row that conflicts with what is stored becomes a
    rejected item. A row that this worker cannot read, or whose record is damaged, stays in the
    outbox for an operator.
    """
    if not (orgs := _waiting_orgs(uow, only)):
        return False
    outbox = uow.tx.outbox
    rows = outbox.waiting(orgs, _ROWS_PER_COMMIT, _BYTES_PER_COMMIT)
    uow.prefetch(uow.tx.records.find_all([row[1:4] for row in rows]))
    of_record = defaultdict(list)
    for row in rows:
        of_record[row[1:4]].append(row)
    repeated: set[int] = set()

    def consume(row: OutboxRow) -> None:
        repeated.update(_repeated(uow, of_record.pop(row[1:4], [])))
        if row.position not in repeated:
            _store_or_reject(uow, _unpacked(uow.ports, row))
        outbox.remove(row.position)

    for row in rows:
        ParkableRow(row).attempt(uow, partial(consume, row))
    latest = {row[1:4]: row.position for row in rows}
    for refused in outbox.refused():
        if refused.position < latest.get(refused[1:4], 0):
            outbox.remove(refused.position)
    return True


def take_all_in(ports: Ports) -> None:
    """Take in the whole outbox, so that an operator's command sees every committed version."""
    while ports.store.has_outbox and run_in_unit_of_work(ports, take_in_batch):
        continue


def take_in_batch(uow: UnitOfWork, only: Container[str] | None = None) -> bool:
    """Take in one batch of rows, and return whether more are waiting."""
    return uow.ports.store.has_outbox and take_in(uow, only) and bool(_waiting_orgs(uow, only))


def keys_concerned(uow: UnitOfWork, submission: Submission) -> set[str]:
    """Return the keys of a submission, its rivals and its parents.

    A change to any of those records may lift the submission's refusal.
    """
    records, (org, operation, key) = uow.tx.records, submission.full_key
    own = records.find(org, operation, key) or ""
    claims = row_claims(submission.validated.identity)
    rivals = filter(None, (uow.tx.claims.rival(own, org, operation, claim) for claim in claims))
    parents = (link.parent.key for link in submission.validated.content.links if link.parent)
    return {key, *parents, *(uow.vault.text(uow.record(each).key) for each in rivals)}


def forget_refused(uow: UnitOfWork, records: Collection[tuple[str, str, str]]) -> None:
    """Drop the refused rows of records that now have a newer version.

    Each record is named by its organisation, operation and key.
    """
    for refused in uow.tx.outbox.refused() if records and uow.ports.store.has_outbox else ():
        if refused[1:4] in records:
            uow.tx.outbox.remove(refused.position)


def erase(uow: UnitOfWork, records: Collection[tuple[str, str, str]]) -> None:
    """Drop the refused rows of erased records, and remove their keys from other rows' refusals."""
    forget_refused(uow, records)
    for refused in uow.tx.outbox.refused():
        cause = refused.refusal or ""
        for org, _, key in records:
            cause = cause.replace(repr(key), "(erased)") if org == refused.org else cause
        if cause != refused.refusal:
            uow.tx.outbox.set_refusal(refused.position, cause)
    uow.tx.owe_scrub(owed=True)


def _repeated(uow: UnitOfWork, rows: Sequence[OutboxRow]) -> set[int]:
    """Return the positions of one key's leading rows that only repeat its latest items."""
    if len(rows) <= 1:
        return set()
    receipts = duplicate_lines.find(uow, [_unpacked(uow.ports, row) for row in rows]).receipts
    # The last row of a repeat is stored as any other, since it may bring a new due date.
    return {row.position for row in rows[: len(receipts[:-1])]}


def _store_or_reject(uow: UnitOfWork, submission: Submission) -> None:
    try:
        with uow.tx.savepoint():
            storing.store(uow, submission)
            if submission.address:
                house = submission.validated.content.house
                note_addresses(uow, submission.org, {house: submission.address})
    except InvalidRecordError as error:
        storing.reject(uow, submission, error)


def _waiting_orgs(uow: UnitOfWork, only: Container[str] | None) -> list[str]:
    return [org for org in uow.tx.outbox.waiting_orgs() if only is None or org in only]


def _unpacked(ports: Ports, row: OutboxRow) -> Submission:
    stored = msgspec.msgpack.decode(row.submission, type=_StoredSubmission)
    recipe = ports.recipes.get(row.operation) if stored.export else DefaultRecipe()
    if recipe is None or stored.export != getattr(recipe, "export", None):
        raise NotFoundError(
            "it was checked by a recipe that the worker lacks: name that in `recipes`"
        )
    files = dict(stored.files)
    return Submission(
        row.org,
        row.operation,
        row.key,
        recipe,
        stored.filed,
        stored.amends,
        stored.due,
        files,
        address=stored.address,
    )
