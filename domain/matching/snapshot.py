"""Rule 1, read first: decides from a snapshot whether an unsent item creates or updates a row.

A `Create` must still pass `lookalikes` and `trust`, and both it and an `Update` must pass
`keeping`. Only then is the item ready to send.
"""

from dataclasses import dataclass
from typing import TypeAlias

from gisrelay.domain.catalogue import Text
from gisrelay.domain.matching import findings
from gisrelay.domain.matching.facts import Subject, WholeExport
from gisrelay.domain.recipes.rows import Held, Row
from gisrelay.domain.record.decisions import needs_no_import, read_again_or_ask
from gisrelay.domain.record.events import Basis, Deferred, Event, Finding, ReadExtended


@dataclass(frozen=True, slots=True)
class Create:
    """GIS shows no row for the item, and the item names none."""


@dataclass(frozen=True, slots=True)
class Update:
    """The item changes a row, and is to be completed from `base`.

    That is the exported row if it `is_shown`, or else the row as we have just written it.
    """

    gis_id: str | None
    base: Row
    is_shown: bool = True


@dataclass(frozen=True, slots=True)
class Conclusion:
    """The snapshot's last word on an item, and what to keep of it for a later read-back."""

    finding: Finding
    gis_id: str | None = None
    row: Row | None = None
    held: Held | None = None


Plan: TypeAlias = Create | Update | Conclusion | Event
"""What to do with an unsent item. An event holds the item back for another export or an answer."""


def plan(subject: Subject, export: WholeExport, found: Row | Finding, gis_id: str | None) -> Plan:
    """Return what to do with the item, given what `locating` found under that id or its key."""
    if isinstance(found, Row):
        return _with_row(subject, export, found, gis_id or found.gis_id)
    if found is not Finding.NOTHING:
        return Conclusion(found, gis_id)
    return _without_its_row(subject, export, gis_id) if gis_id else Create()


def why_not_new(subject: Subject, export: WholeExport) -> Text | None:
    """Return the recipe's reason why an item that has no row must not create one, if it has any."""
    if subject.content.adopt or subject.ours.closed:  # these never would
        return None
    return subject.recipe.cannot_create(subject.content, export.rows)


def is_forestalled(subject: Subject, row: Row) -> bool:
    """Return whether the item needs a vacant row, and another writer has filled it."""
    item = subject.item
    if not item.submitted.if_vacant or row.vacant:
        return False
    return not (item.may_be_stored or subject.is_held_by(row))


def after_completing(update: Update, ours: Row, alike: tuple[str, ...]) -> Conclusion:
    """Conclude an update whose completed content is `ours`, and keep how the row looked before."""
    before = update.base.seen_by(ours)
    held = Held(before.view, before.memo, alike)
    if not update.is_shown:
        return Conclusion(Finding.NOTHING, update.gis_id, None, held)
    finding = findings.compared(ours, before)
    if before.draft:  # only an import issues it
        finding = Finding.OTHER
    return Conclusion(finding, update.gis_id, update.base, held)


def alike_ids(subject: Subject, export: WholeExport, narrower: Held) -> tuple[str, ...]:
    """Return the rows that a read-back must not mistake for an item that has no natural key.

    `narrower` is what an earlier export showed, if this one is the wider query.
    """
    rows = () if subject.ours.natural_key else export.rows.alike(subject.ours)
    return tuple(dict.fromkeys([*narrower.alike, *(str(row.gis_id) for row in rows)]))


def is_settled_unsent(subject: Subject, finding: Finding) -> bool:
    """Return whether the record takes over the row that was found, and needs no import."""
    is_held = subject.recipe.sends_only_changes and finding is Finding.OURS
    return (
        subject.content.adopt or is_held or needs_no_import(subject.record, subject.item, finding)
    )


def _with_row(subject: Subject, export: WholeExport, row: Row, gis_id: str | None) -> Plan:
    """Plan an item whose row the export shows."""
    if _cannot_be_updated(subject):
        if subject.is_held_by(row):
            return Conclusion(Finding.OURS, gis_id, row)
        return read_again_or_ask(subject.item, export.id, Finding.INCOMPLETE)
    if row.draft and subject.content.adopt:  # nothing would ever issue the draft
        return Conclusion(Finding.NOTHING, gis_id)
    written = subject.last_written if _is_just_written(subject, export, gis_id) else None
    if written and row.seen_by(written).view != written.view:
        # The export lags behind our own write, which completing the item from it might undo.
        return Deferred(subject.item.number, export.id)
    return Update(gis_id, row)


def _without_its_row(subject: Subject, export: WholeExport, gis_id: str) -> Plan:
    """Plan an item that names a row which the export lacks, so that its other fields are unseen."""
    item, record = subject.item, subject.record
    settled = record.accepted.settled if record.accepted else None
    is_confirmed = gis_id == record.gis_id and settled and settled.basis is not Basis.OPERATOR
    if is_confirmed and subject.last_written and _is_just_written(subject, export, gis_id):
        return Update(gis_id, subject.last_written, is_shown=False)
    if subject.can_widen(gis_id):
        return ReadExtended(item.number, export.id)
    if _cannot_be_updated(subject):
        return read_again_or_ask(item, export.id, Finding.INCOMPLETE)

    is_there = gis_id in (item.answers.same_as, subject.content.pulled_id) or is_confirmed
    is_whole = not subject.ours.amends or subject.content.cleared or subject.ours.rewrites
    needs_the_row = subject.recipe.can_clear and is_whole and not subject.content.adopt
    if needs_the_row and not is_there and item.submitted_at > export.lags_to:
        return Deferred(item.number, export.id)  # the row may be too new to show
    if is_there and needs_the_row and Finding.WITHHELD not in item.answers.waived:
        return read_again_or_ask(item, export.id, Finding.WITHHELD)
    return Conclusion(Finding.NOTHING, gis_id)


def _is_just_written(subject: Subject, export: WholeExport, gis_id: str | None) -> bool:
    """Return whether our last write to that row may be too new for the export."""
    record, item = subject.record, subject.item
    if record.accepted is None or gis_id != record.gis_id or item.submitted.patient:
        return False
    return record.accepted.house == item.house and record.was_written_after(export.lags_to)


def _cannot_be_updated(subject: Subject) -> bool:
    """Return whether an operator called the item the same as a row that no import can change."""
    can_update = subject.ours.natural_key or subject.recipe.id_field
    return bool(subject.item.answers.same_as) and not can_update
