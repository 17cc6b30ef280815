"""Applies a read-back to an item in doubt: gathers the facts, and lets `domain.matching` decide."""

from collections.abc import Sequence

from gisrelay.application.delivery import completing, matching, ownership, whole_and_parts
from gisrelay.application.delivery.trust import CheckedExport
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.matching import findings, lookalikes, read_back, trust
from gisrelay.domain.matching.facts import Subject, WholeExport
from gisrelay.domain.matching.findings import Found
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Checked, Event, Finding, ReadExtended
from gisrelay.domain.record.state import Record

_STORED = (Finding.OURS, Finding.OURS_AS_BEFORE)


def apply(uow: UnitOfWork, record: Record, checked: CheckedExport) -> Record:
    """Add the events that follow from the read-back, and return the record as it then is."""
    item, export, may_be_retyped = record.shown, checked.facts, False
    if item.reads.witness not in (None, record.id):
        witness = uow.record(str(item.reads.witness))
        outcome, row = trust.after_witness_for_read_back(item, export, witness), None
    else:
        subject = matching.subject_of(uow, record)
        outcome, row = _outcome(uow, subject, checked)
        if row and outcome is Finding.AS_BEFORE:
            may_be_retyped = read_back.may_have_been_retyped(subject, row)
        elif outcome is Finding.NOTHING:
            closed = read_back.closed_since_lost_import(subject, export.rows)
            claims = ownership.claims_on(uow, record, closed)
            may_be_retyped = any(not claims.owner_of(each) for each in closed)
    if not isinstance(outcome, Finding):
        return uow.change_record(record.id, record, [outcome])
    events = _ruling(uow, record, export, (outcome, row), may_be_retyped=may_be_retyped)
    return uow.change_record(record.id, record, events)


def _outcome(
    uow: UnitOfWork, subject: Subject, checked: CheckedExport
) -> tuple[Finding | Event, Row | None]:
    """Return the finding and its row, or the event that asks for another export first."""
    item, export = subject.item, checked.facts
    finding, row = _find(uow, subject, export.rows)
    if row and finding is Finding.OURS and read_back.may_have_been_corrected(subject, row):
        return _unless_corrected(uow, subject, export, row), row
    if row is None and finding is Finding.NOT_COVERED and read_back.may_be_removed(subject):
        absent = trust.on_absence(item, export, *checked.trust_and_witness(subject))
        return (Finding.OURS if absent is Finding.NOTHING else absent), None
    if row is None and read_back.is_closed(item):
        if read_back.needs_the_wider_query(subject, export.rows):
            return ReadExtended(item.number, export.id), None
        if finding is Finding.NOTHING:
            if not checked.is_widest and read_back.may_lie_elsewhere(subject):
                return ReadExtended(item.number, export.id), None
            return trust.on_absence(item, export, *checked.trust_and_witness(subject)), None
    return finding, row


def _unless_corrected(
    uow: UnitOfWork, subject: Subject, export: WholeExport, ended: Row
) -> Finding | Event:
    """Take an ended row for the work of our ending, unless it lives on under a new id."""
    record = subject.record
    if record.accepted and lookalikes.was_read_by_id_alone(subject):
        # With the record as its own witness, the next export asks for it as last accepted.
        return ReadExtended(subject.item.number, export.id, record.id)
    return Finding.OTHER if matching.successors(uow, subject, ended, export.rows) else Finding.OURS


def _find(uow: UnitOfWork, subject: Subject, rows: ExportIndex) -> Found:
    """Return what GIS holds for the item, and the row that the item is about."""
    ours = matching.comparable(uow, subject, subject.item.outgoing)
    target = whole_and_parts.present_id(uow, subject, rows, read_back.target_of(subject, ours))
    found = _look_up(uow, subject, ours, rows, target)
    if read_back.may_have_a_successor(subject, ours, target, found[1]):
        successor = _look_up(uow, subject, ours, rows, None, is_successor=True)
        found = read_back.with_successor(subject, found, successor)
    endings = read_back.unexplained_endings(subject, ours, rows, target)
    claims = ownership.claims_on(uow, subject.record, endings)
    return read_back.conclude(subject.item, ours, found, endings, claims)


def _look_up(
    uow: UnitOfWork,
    subject: Subject,
    ours: Row,
    rows: ExportIndex,
    target: str | None,
    *,
    is_successor: bool = False,
) -> Found:
    """Look for the item under the id `target`, or else by its natural key or its likeness."""
    item = subject.item
    if read_back.is_nameless(ours, target) and ours.likeness:
        return _among_alike(uow, subject, ours, rows)
    free = matching.matches(uow, subject.record, ours, target, rows, uow.now).free
    candidates = read_back.candidates(item, free, target)
    if item.snapshot:
        before = uow.vault.held(item.held).view
    else:
        ours, before = _in_place_of_a_snapshot(uow, subject, candidates)
    covered = not read_back.is_nameless(ours, target) and (
        trust.covers(item, ours, rows)
        or trust.had_premises_checked(subject)
        or matching.is_house_borne_out(uow, item, ours)
        or trust.was_found_in_its_house(item, uow.vault.content(item.submitted.content))
    )
    covered = covered and not trust.may_hide_its_row(subject)
    seen = [row.seen_by(ours) for row in candidates]
    before = None if is_successor else before
    return findings.in_read_back(ours, seen, before=before, covered=covered)


def _among_alike(uow: UnitOfWork, subject: Subject, ours: Row, rows: ExportIndex) -> Found:
    record, alike = subject.record, rows.alike(ours)
    similar = ownership.similar_items(uow, record, ours, {row.gis_id for row in alike})
    return read_back.among_alike(
        subject,
        ours,
        rows,
        held=uow.vault.held(subject.item.held),
        claims=ownership.claims_on(uow, record, alike),
        erased=ownership.erased_among(uow, alike),
        twins=[ownership.as_twin(uow, item, ours) for item in similar],
    )


def _in_place_of_a_snapshot(
    uow: UnitOfWork, subject: Subject, candidates: Sequence[Row]
) -> tuple[Row, str | None]:
    row = candidates[0] if len(candidates) == 1 else None
    validated = completing.complete(uow, subject, row, uow.now).validated if row else None
    accepted = subject.record.accepted
    return read_back.in_place_of_a_snapshot(
        subject,
        row,
        completed=validated.content if validated else None,
        accepted=uow.vault.content(accepted.content) if accepted else None,
    )


def _ruling(
    uow: UnitOfWork, record: Record, export: WholeExport, found: Found, *, may_be_retyped: bool
) -> list[Event]:
    """Return the events that note the finding and rule on the doubt."""
    finding, row = found
    gis_id = row.gis_id if row and finding is not Finding.OTHER else None
    checked = Checked(record.shown.number, export.id, finding, export.read_at, gis_id)
    ids = uow.vault.put_ids(record.id, row.ids) if row and finding in _STORED else None
    return decisions.on_read_back(record, checked, ids, may_be_retyped=may_be_retyped)
