"""Stores the checked records that say something new."""

from collections.abc import Sequence
from dataclasses import dataclass

from gisrelay.actors.claims import row_claims
from gisrelay.actors.ports.store import Kind
from gisrelay.actors.taking import uploading
from gisrelay.actors.taking.conflicts import refuse_conflicts
from gisrelay.actors.taking.conflicts import refuse_early_rivals as refuse_early_rivals
from gisrelay.actors.taking.intake import Submission
from gisrelay.actors.turn import Turn
from gisrelay.domain.content import Content
from gisrelay.domain.errors import OutdatedRecordError
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Rescheduled, Submitted
from gisrelay.domain.record.state import Item, Record


@dataclass(frozen=True, slots=True)
class Receipt:
    """The item that stands for a submission. It is not `new` if nothing had changed."""

    record: str
    item: int
    new: bool


def store(turn: Turn, submission: Submission) -> Receipt:
    """Store a submission. Raises `InvalidRecordError` before writing anything."""
    org, operation, filed = submission.org, submission.operation, submission.filed
    record = _record(turn, submission)
    due = submission.due or turn.tx.incoming.due_of(org, filed.identity.gis_id)
    if record and (earlier := _guarded(turn, record, submission)):
        return Receipt(record.id, earlier.number, new=False)
    if record and _is_repeat(turn, record, submission):
        if record.current and due not in (None, record.due):
            turn.change_record(record.id, record, [Rescheduled(due)])
        return Receipt(record.id, record.items[-1].number, new=False)

    refuse_conflicts(turn, record, submission)
    stream = record.id if record else turn.ports.ids.record_id()
    recipe = submission.form if isinstance(submission.form, Recipe) else None
    files = [link.file for link in filed.content.links if link.file]
    submitted = Submitted(
        item=len(record.items) + 1 if record else 1,
        org=org,
        operation=operation,
        house=filed.content.house,
        key=record.key if record else turn.vaulted.put_text(stream, Kind.KEY, submission.key),
        content=turn.vaulted.put_filed(stream, filed),
        export=recipe.export if recipe else None,
        linked=bool(filed.content.links),
        amends=submission.amends,
        ends=bool(recipe and filed.identity.closed and not recipe.reopens),
        patient=bool(recipe and not recipe.replaces_whole),
        due=due,
        files=tuple(
            uploading.attach(turn, org, stream, file, submission.files[file]) for file in files
        ),
    )
    turn.change_record(stream, record, decisions.submit(record, submitted))
    return Receipt(stream, submitted.item, new=True)


def foresee(turn: Turn, submission: Submission) -> None:
    """Raise the `InvalidRecordError` that storing it now would, and write nothing."""
    record = _record(turn, submission)
    if not (record and _is_repeat(turn, record, submission)):
        refuse_conflicts(turn, record, submission)


def prefetch(turn: Turn, submissions: Sequence[Submission]) -> None:
    """Read at once what storing those will ask for."""
    known = turn.tx.records.find_all([each.place for each in submissions])
    turn.prefetch(known, to_change=False)
    if len(known) < len(submissions):
        identities = (each.filed.identity for each in submissions)
        turn.tx.records.prefetch_claims([claim for row in identities for claim in row_claims(row)])


def _record(turn: Turn, submission: Submission) -> Record | None:
    stream = turn.tx.records.find(*submission.place)
    return turn.record(stream) if stream else None


def _guarded(turn: Turn, record: Record, submission: Submission) -> Item | None:
    """Refuse what only shares the record's key. Returns the item that an outdated line repeats."""

    def content(item: Item) -> Content:
        return turn.vaulted.content(item.submitted.content)

    # A rejected item gives way to a mended line, but not to its neighbour in the same input.
    latest = record.items[-1] if submission.is_sequel else (record.accepted, *record.unsettled)[-1]
    try:
        if submission.guard and latest:
            submission.guard(submission.key, content(latest), submission.filed.content)
    except OutdatedRecordError:
        for item in record.items:
            if content(item) == submission.filed.content:
                return item
        raise
    return None


def _is_repeat(turn: Turn, record: Record, submission: Submission) -> bool:
    latest = turn.vaulted.content(record.items[-1].submitted.content)
    return decisions.is_repeat(record, latest, submission.filed.content)
