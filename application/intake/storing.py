"""Stores a validated submission as a record's next item, unless it only repeats an earlier one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from gisrelay.application.claims import row_claims
from gisrelay.application.intake.conflicts import refuse_conflicts
from gisrelay.application.intake.validation import Submission
from gisrelay.application.ports.store import Kind
from gisrelay.application.references import file_uploads
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.content import Content, ValidatedContent
from gisrelay.domain.days import MONTH
from gisrelay.domain.errors import InvalidRecordError, OutdatedRecordError
from gisrelay.domain.intake import endings, unchanged
from gisrelay.domain.intake.duplicate_lines import ITEMS_COMPARED
from gisrelay.domain.intake.rivals import text_to_store
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Basis, Rescheduled, Settled, Status, Submitted
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.timeliness.contents import RecordKind, kind_of, period_of
from gisrelay.domain.timeliness.rules import due_by_rule
from gisrelay.domain.values import Instant, own_error


@dataclass(frozen=True, slots=True)
class Receipt:
    """The record and item that a submission became. `new` is false if it changed nothing."""

    record: str
    item: int
    new: bool


def store(uow: UnitOfWork, submission: Submission) -> Receipt:
    """Store a submission, and return its receipt. Raises `InvalidRecordError`.

    Call it inside a savepoint, and roll that back on the error.
    """
    record = _record(uow, submission)
    if record and (earlier := _apply_guard(uow, record, submission)):
        return Receipt(record.id, earlier.number, new=False)
    new = submission.version
    history = _history(uow, record) if record and endings.needs_history(record, new) else {}
    if record and (ending := endings.ending_to_drop(record, history, new)):
        record = uow.change_record(record.id, record, [decisions.superseded(ending)])
    earlier = _repeated_item(uow, record, history, submission) if record else None
    if record and earlier and not _must_store_repeat(uow, record, submission):
        if record.current:
            _reschedule(uow, record, submission)
        return Receipt(record.id, earlier.number, new=False)

    refuse_conflicts(uow, record, submission)
    stream = record.id if record else uow.ports.ids.record_id()
    submitted = _submitted_event(uow, stream, record, submission, _due(uow, submission))
    if record and endings.must_be_held(record, history, new):
        submitted = replace(submitted, repeats=True)
    was_held = submission.is_as_pulled or (record and earlier and earlier == record.accepted)
    if submission.force and was_held:
        submitted = replace(submitted, forced=True)
    uow.change_record(stream, record, decisions.submit(record, submitted))
    return Receipt(stream, submitted.item, new=True)


def reject(uow: UnitOfWork, submission: Submission, error: InvalidRecordError) -> None:
    """Store a refused submission as a rejected item, which leaves the key's other items alone."""
    record = _record(uow, submission)
    stream = record.id if record else uow.ports.ids.record_id()
    due = (record.due if record and record.current else None) or _due(uow, submission)
    submitted = replace(_submitted_event(uow, stream, record, submission, due), refused=True)
    errors = uow.vault.put_errors(stream, [own_error(text_to_store(error))])
    rejected = Settled(submitted.item, Status.REJECTED, Basis.CONFLICT, errors=errors)
    uow.change_record(stream, record, [submitted, rejected])


def check_storable(uow: UnitOfWork, submission: Submission) -> None:
    """Raise the `InvalidRecordError` that storing the submission surely would. Writes nothing."""
    if record := _record(uow, submission):
        if record.held_ending:
            return
        history = _history(uow, record) if endings.has_ending(record) else {}
        if _repeated_item(uow, record, history, submission):
            return
        if endings.describes_an_ended_row(record, history, submission.version):
            return
    refuse_conflicts(uow, record, submission)


def prefetch(uow: UnitOfWork, submissions: Sequence[Submission]) -> None:
    """Load in a few queries the records and claims that storing these submissions will need."""
    known = uow.tx.records.find_all([each.full_key for each in submissions])
    uow.prefetch(known, to_change=False)
    if len(known) < len(submissions):
        houses = {(each.org, each.validated.content.house) for each in submissions}
        uow.tx.records.prefetch_houses(houses)
        identities = (each.validated.identity for each in submissions)
        uow.tx.claims.prefetch_claims([claim for row in identities for claim in row_claims(row)])


def _record(uow: UnitOfWork, submission: Submission) -> Record | None:
    stream = uow.tx.records.find(*submission.full_key)
    return uow.record(stream) if stream else None


def _history(uow: UnitOfWork, record: Record) -> endings.History:
    return {item.number: uow.vault.validated(item.submitted.content) for item in record.items}


def _apply_guard(uow: UnitOfWork, record: Record, submission: Submission) -> Item | None:
    """Let a spreadsheet's guard refuse a row that only shares the record's key.

    Return the earlier item if the row is outdated, but equal to that item.
    """

    def content(item: Item) -> Content:
        return uow.vault.content(item.submitted.content)

    # A rejected item gives way to a mended line, but not to its neighbour in the same input.
    latest = record.latest if submission.is_sequel else (record.accepted, *record.unsettled)[-1]
    try:
        if submission.guard and latest:
            submission.guard(submission.key, content(latest), submission.validated.content)
    except OutdatedRecordError:
        for item in record.items:
            if content(item) == submission.validated.content:
                return item
        raise
    return None


def _repeated_item(
    uow: UnitOfWork, record: Record, history: endings.History, submission: Submission
) -> Item | None:
    """Return the item that the submission only says again, if there is one."""
    if ending := endings.already_made(record, history, submission.version):
        return ending
    if not submission.version.ends and (ended := endings.ended_for_good(record)):
        # The host's job may well submit the payment again, which must not bring it back.
        was = uow.vault.content(ended.submitted.content)
        return ended if submission.recipe.restates(was, submission.validated.content) else None
    latest = record.held_ending or next(reversed(endings.counted_items(record)), None)
    if latest is None:
        return None
    content = uow.vault.content(latest.submitted.content)
    # A refused item does not count, but it would hide that the one before it was cancelled.
    as_meant = structs.replace(record, items=record.items[: latest.number])
    restated = submission.recipe.restates(content, submission.validated.content)
    is_repeat = decisions.is_repeat(
        as_meant, content, submission.validated.content, restated=restated
    )
    return latest if is_repeat else None


def _must_store_repeat(uow: UnitOfWork, record: Record, submission: Submission) -> bool:
    """Return whether to store a repeat after all: it is forced, or the latest item was refused.

    Without the latter, the record would stay rejected for ever.
    """
    is_plain = not (submission.validated.content.adopt or submission.version.ends)
    is_forced = submission.force and isinstance(submission.recipe, Recipe)
    is_wanted = record.latest.submitted.refused or (is_forced and decisions.can_be_forced(record))
    if not (is_plain and is_wanted):
        return False
    try:
        refuse_conflicts(uow, record, submission)
    except InvalidRecordError:  # a payment, say, which must not go again
        return False
    return True


def _due(uow: UnitOfWork, submission: Submission) -> Instant | None:
    """Return the host's deadline, or else that of the incoming request which this answers."""
    return submission.due or uow.tx.incoming.due_of(
        submission.org, submission.validated.identity.gis_id
    )


def _reschedule(uow: UnitOfWork, record: Record, submission: Submission) -> None:
    """Give an unsettled record the host's new deadline, or the rule's if it has none at all."""
    rule_due = _rule_due(uow, record, submission, _period(submission))
    if (due := _due(uow, submission) or record.due or rule_due) != record.due:
        uow.change_record(record.id, record, [Rescheduled(due, rule_due)])


def _period(submission: Submission) -> str:
    """Return the month that the record is for, or an empty string."""
    content, recipe = submission.validated.content, submission.recipe
    if (kind := kind_of(submission.operation)) is not RecordKind.OTHER:
        return period_of(kind, content)
    period = recipe.period(content) if isinstance(recipe, Recipe) else ""
    return period if MONTH.fullmatch(period) else ""


def _rule_due(
    uow: UnitOfWork, record: Record | None, submission: Submission, period: str
) -> Instant | None:
    """Return the month's deadline by rule. A record keeps the first that it was given."""
    if submission.version.ends or not period:
        return None
    alike = (n for n in (record.items if record else ()) if n.submitted.period in (period, ""))
    kept = next(filter(None, (item.rule_due for item in alike)), None)
    return kept or due_by_rule(uow.ports.deadline_rules, submission.operation, period)


def _with_digest(
    uow: UnitOfWork, record: Record | None, submission: Submission
) -> ValidatedContent:
    """Return the content with its input's digest, unless that input may do more the next time."""
    validated, content = submission.validated, submission.validated.content
    if not submission.digest or content.adopt or submission.is_as_pulled:
        return validated
    if record:
        items = endings.counted_items(record)[-ITEMS_COMPARED:]
        earlier = [uow.vault.content(item.submitted.content) for item in items]
        if unchanged.returns_to_older(submission.recipe, earlier, content):
            return validated
    try:
        if submission.guard:
            submission.guard(submission.key, content, content)
    except InvalidRecordError:
        return validated
    return structs.replace(validated, input_digest=submission.digest)


def _submitted_event(
    uow: UnitOfWork, stream: str, record: Record | None, submission: Submission, due: Instant | None
) -> Submitted:
    """Put the submission in the vault, and return the event that adds it to the record."""
    org, validated = submission.org, submission.validated
    recipe = submission.recipe if isinstance(submission.recipe, Recipe) else None
    files = [link.file for link in validated.content.links if link.file]
    period = _period(submission)
    rule_due = _rule_due(uow, record, submission, period)
    return Submitted(
        item=len(record.items) + 1 if record else 1,
        org=org,
        operation=submission.operation,
        house=validated.content.house,
        key=record.key if record else uow.vault.put_text(stream, Kind.KEY, submission.key),
        content=uow.vault.put_validated(stream, _with_digest(uow, record, submission)),
        export=recipe.export if recipe else None,
        linked=bool(validated.content.links),
        amends=submission.amends,
        ends=submission.version.ends,
        patient=bool(recipe and not recipe.replaces_whole),
        sent_as=submission.recipe.sent_as(validated.content.data),
        note=uow.vault.put_note(stream, submission.note) if submission.note else None,
        due=due or rule_due,
        period=period,
        rule_due=rule_due,
        if_vacant=submission.if_vacant,
        files=tuple(
            file_uploads.attach(uow, org, stream, file, submission.files[file]) for file in files
        ),
    )
