"""Stores the checked records that say something new."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from gisrelay.actors.claims import id_claim, row_claims
from gisrelay.actors.ports.store import Kind
from gisrelay.actors.taking import uploading
from gisrelay.actors.taking.intake import Submission, blaming
from gisrelay.actors.turn import Turn
from gisrelay.domain.content import Content, Filed, Identity
from gisrelay.domain.errors import InvalidRecordError, OutdatedRecordError, Problem
from gisrelay.domain.links import is_stand_in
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

    _refuse_conflicts(turn, record, submission)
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
        _refuse_conflicts(turn, record, submission)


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


def _refuse_conflicts(turn: Turn, record: Record | None, submission: Submission) -> None:
    if record:
        with blaming(submission.form):
            _check_change(turn, record, submission)
    refuse_early_rivals(turn, submission.org, submission.operation, record, submission.filed)


def refuse_early_rivals(
    turn: Turn, org: str, operation: str, record: Record | None, filed: Filed
) -> None:
    """Before references are followed. Equal ones may mean two rows of a replaced parent."""
    try:
        refuse_rivals(turn, org, operation, record, filed.identity)
    except InvalidRecordError:
        parents = filter(None, (link.parent for link in filed.content.links))
        streams = filter(None, (turn.tx.records.find(org, p.operation, p.key) for p in parents))
        if not any(item.submitted.ends for each in streams for item in turn.record(each).items):
            raise
        refuse_rivals(turn, org, operation, record, replace(filed.identity, natural_key=None))


def refuse_rivals(
    turn: Turn, org: str, operation: str, record: Record | None, row: Identity
) -> None:
    """A GIS row belongs to one record, and a record has one row."""
    if (recipe := turn.ports.recipes.get(operation)) is None:
        return
    id_field = _field(recipe.id_field)
    if record and record.is_sure_of_its_row and row.gis_id not in (None, record.gis_id):
        cause = f"is {row.gis_id}, but GIS holds this record as {record.gis_id}"
        if not is_stand_in(row.gis_id):
            raise InvalidRecordError(Problem(id_field, cause))

    for claim in sorted(row_claims(row)):
        if rival := turn.tx.records.rival(record.id if record else "", org, operation, claim):
            by_id = row.gis_id and claim == id_claim(row.gis_id)
            field = id_field if by_id else _field(recipe.natural_key_field)
            key = turn.vaulted.text(turn.record(rival).key)
            cause = f"already belongs to the record with key {key!r}; one GIS row has one key"
            raise InvalidRecordError(Problem(field, cause))


def _field(name: str | None) -> str:
    return f"data.{name}" if name else "data"


def _check_change(turn: Turn, record: Record, submission: Submission) -> None:
    """Against the last version that GIS holds, or will before this one's turn comes."""
    dropped = decisions.replaced_by(record, amends=submission.amends)
    staying = [
        each for each in (record.accepted, *record.unsettled) if each and each not in dropped
    ]
    later = submission.filed.content
    if isinstance(submission.form, Recipe) and submission.form.guards_unsent:
        for item in dropped:
            submission.form.check_change(turn.vaulted.content(item.submitted.content), later, None)
    if not staying or staying[-1].submitted.ends or later.adopt:
        return
    if submission.amends and not isinstance(submission.form, Recipe):  # it names its own row
        return
    earlier = turn.vaulted.content(staying[-1].submitted.content)
    submission.form.check_change(
        earlier, later, _ids(turn, record) if staying[-1].settled else None
    )


def _ids(turn: Turn, record: Record) -> Collection[str]:
    return list(filter(None, [record.gis_id, *turn.vaulted.ids(record.ids).values()]))
