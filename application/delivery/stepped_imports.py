"""Takes an item of a `SteppedRecipe` from its look-up, through each import, to its read-back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import assert_never

from gisrelay.application.delivery import shared_rows
from gisrelay.application.intake import validation
from gisrelay.application.ports.store import Kind
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references.books import BookCache
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import Text
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.links import Code, DeadEnd
from gisrelay.domain.matching import trust
from gisrelay.domain.matching.facts import WholeExport
from gisrelay.domain.message.events import Verdict
from gisrelay.domain.recipes.rows import Held
from gisrelay.domain.recipes.stepped import (
    Done,
    Progress,
    ReadOn,
    Refuse,
    Send,
    Situation,
    SteppedRecipe,
    Stuck,
    Unseen,
)
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import (
    Basis,
    Checked,
    Doubt,
    Doubted,
    Escalated,
    Event,
    Finding,
    ReadExtended,
    ReadFailed,
    Requeued,
    RequeueReason,
    Settled,
    Status,
)
from gisrelay.domain.record.state import Item, Phase, Record
from gisrelay.domain.values import Data, GisError, Instant, Ref, own_error

_LAGS_TO = "lags to"
_READS_BEFORE_REFUSING = 3
_POLLS_FOR_A_TRIAL_TO_BEGIN = 3
_FINDINGS = {
    Progress.UNSEEN: Finding.NOT_COVERED,
    Progress.UNTOUCHED: Finding.NOTHING,
    Progress.PARTLY: Finding.OURS_IN_PART,
    Progress.STEPPED: Finding.OURS_IN_PART,
    Progress.COMPLETE: Finding.OURS,
}


def recipe_of(uow: UnitOfWork, item: Item) -> SteppedRecipe | None:
    """Return the item's recipe if it goes by steps. An adoption, which sends nothing, does not."""
    recipe = uow.ports.recipes.recipe_or_default(item.submitted)
    if isinstance(recipe, SteppedRecipe) and not uow.vault.content(item.content).adopt:
        return recipe
    return None


def has_its_turn(uow: UnitOfWork, record: Record) -> bool:
    """Return whether the item may be read now. If not, put its job off, which saves the call."""
    recipe = recipe_of(uow, record.shown) if record.shown.phase is Phase.QUEUED else None
    until = recipe and shared_rows.obstacle(uow, record, recipe, uow.now - uow.ports.timing.grace)
    if until:
        shared_rows.wait(uow, record, until)
    return not until


def apply_snapshot(
    uow: UnitOfWork, record: Record, recipe: SteppedRecipe, export: WholeExport
) -> Record:
    """Add the events that follow from one of an unsent item's exports, and return the record."""
    events, until = _Reading(uow, record, recipe, export).outcome()
    after = uow.change_record(record.id, record, events)
    if until:
        shared_rows.wait(uow, after, until)
    return after


def on_verdict(uow: UnitOfWork, item: Item, verdict: Verdict, errors: Ref | None) -> list[Event]:
    """Return the doubt that follows a result which does not end the item. Otherwise, no event."""
    if recipe := recipe_of(uow, item):
        sent, doubted = (
            uow.vault.content(item.outgoing),
            Doubted(item.number, item.message, Doubt.CLOSED),
        )
        if verdict is Verdict.ACCEPTED and not recipe.is_final(sent):
            return [replace(doubted, said=Status.ACCEPTED)]
        if verdict is Verdict.REJECTED and recipe.has_another_way(sent):
            return [replace(doubted, again=False, errors=errors)]
    return []


def apply_read_back(
    uow: UnitOfWork, record: Record, recipe: SteppedRecipe, export: WholeExport
) -> Record:
    """Accept an item in doubt that GIS holds whole, or requeue it to plan its next step."""
    item = record.shown
    assert item.doubted is not None, "only a doubted item is read back"
    sent = uow.vault.content(item.outgoing)
    gis_id = item.target or uow.vault.validated(item.content).identity.natural_key or record.gis_id
    progress = recipe.progress(sent, gis_id, export.rows)
    # An export that lacks what GIS has accepted is behind, and sending by it would double a line.
    is_behind = progress in (Progress.UNTOUCHED, Progress.PARTLY)
    if is_behind and item.doubted.said is Status.ACCEPTED:
        progress = Progress.UNSEEN
    checked = Checked(item.number, export.id, _FINDINGS[progress], export.read_at, gis_id)
    is_decided = progress in (Progress.UNSEEN, Progress.COMPLETE) or item.submitted.ends
    events: list[Event]
    if progress is Progress.UNSEEN and item.linked_at > export.lags_to:
        # After a restore, a parent of ours may be too new for exports to show it.
        events = [ReadFailed(item.number, export.id)]
    elif progress is Progress.UNSEEN and not trust.is_hopeless(item):
        events = [ReadFailed(item.number, export.id, missed=True)]
    elif is_decided or item.doubted.doubt is Doubt.OPEN or record.overtaken:
        events = decisions.on_read_back(record, checked, None)
    else:
        is_clean = progress is Progress.UNTOUCHED
        reason = RequeueReason.NOT_STORED if is_clean else RequeueReason.UNPROVEN
        events = [checked, Requeued(item.number, reason, item.doubted.batch_limit)]
    return uow.change_record(record.id, record, events)


_Outcome = tuple[Sequence[Event], Awaited | Instant | None]
"""The record's next events, and what its job is then to wait for."""


class _Reading:
    """One export, as it bears on one record's unsent item."""

    def __init__(
        self, uow: UnitOfWork, record: Record, recipe: SteppedRecipe, export: WholeExport
    ) -> None:
        self._uow = uow
        self._record = record
        self._item = record.shown
        self._recipe = recipe
        self._export = export
        self._content = uow.vault.content(self._item.content)
        self._notes = uow.vault.held(self._item.reads.held).memo
        # The first export's time is the later one if the clock has been set back since.
        self._lags_to = min(float(self._notes.get(_LAGS_TO, export.lags_to)), export.lags_to)
        self._is_look_up = not (self._notes or self._item.submitted.ends)

    def outcome(self) -> _Outcome:
        """Ask the recipe for the next step, unless the item must first wait."""
        uow = self._uow
        if until := shared_rows.obstacle(uow, self._record, self._recipe, self._lags_to):
            return self._start_again(until)
        if uow.ports.timing.is_stale(self._lags_to + uow.ports.timing.grace, self._export.read_at):
            return self._start_again(None)
        codes = self._codes() if self._is_look_up else {}
        if isinstance(codes, Awaited):
            return self._start_again(codes)
        if isinstance(codes, DeadEnd):
            return self._rejected(codes.errors), None

        situation = self._situation(codes)
        match step := self._recipe.next_step(situation):
            case ReadOn():
                return self._read_on(step, is_proven=situation.is_proven)
            case Unseen():
                return self._look_again(step.cause)
            case Send():
                return self._ready(step), None
            case Done():
                return self._accepted(step)
            case Refuse():
                return self._refused(step), None
            case Stuck():
                return self._escalated(Finding.OTHER), None
            case _:
                assert_never(step)

    def _situation(self, codes: Mapping[Code, Data]) -> Situation:
        uow, record, item = self._uow, self._record, self._item
        others = (other.accepted for other in shared_rows.neighbours(uow, record) if other.live_id)
        doubted = item.doubted
        refused = doubted if doubted and doubted.message and not doubted.again else None
        belief, is_proven = shared_rows.belief(uow, record.org, self._recipe)
        return Situation(
            self._content,
            record.live_id,
            self._export.rows,
            self._notes,
            item.reads.is_wide,
            codes,
            sent=uow.vault.content(item.outgoing) if item.doubted else None,
            refusal=f"{refused.message} {refused.errors or ''}" if refused else "",
            tries=item.lost_tries,
            neighbours=[uow.vault.content(each.outgoing) for each in others if each],
            belief=belief,
            is_proven=is_proven,
        )

    def _codes(self) -> dict[Code, Data] | Awaited | DeadEnd:
        books, found = BookCache(self._uow, self._record.org), {}
        for code in self._recipe.codes_needed(self._content, self._export.rows):
            elements = books.look_up(code, self._item.submitted_at)
            if not isinstance(elements, list):
                return elements
            found[code] = elements[0]
        return found

    def _start_again(self, until: Awaited | Instant | None) -> _Outcome:
        """Drop what has been read, since it will be out of date when the wait is over."""
        return [ReadExtended(self._item.number, self._export.id, vouched=True)], until

    def _read_on(self, step: ReadOn, *, is_proven: bool) -> _Outcome:
        uow, item = self._uow, self._item
        if self._is_look_up and not (is_proven or item.doubted) and self._another_reads_on():
            # That one will be the trial, and the others' reading would be wasted.
            pause = _POLLS_FOR_A_TRIAL_TO_BEGIN * uow.ports.timing.poll[0]
            return self._start_again(uow.now + pause)
        notes = Held(memo={**step.notes, _LAGS_TO: repr(self._lags_to)})
        held = uow.vault.put_value(self._record.id, Kind.HELD, notes)
        return [ReadExtended(item.number, self._export.id, held=held, vouched=not step.wide)], None

    def _another_reads_on(self) -> bool:
        entries = self._uow.message(self._export.id).created.entries
        items = (self._uow.record(each.record).current for each in entries)
        return any(item and item.reads.held for item in items)

    def _look_again(self, cause: Text) -> _Outcome:
        """Read again for a row that may be too new to show, or that one export has left out."""
        item, timing = self._item, self._uow.ports.timing
        named_at = max(item.submitted_at, item.linked_at)
        if named_at > self._lags_to:
            return self._start_again(timing.shown_by(named_at))
        if item.reads.misses + 1 < _READS_BEFORE_REFUSING:
            return [ReadFailed(item.number, self._export.id, missed=True)], None
        return self._rejected([own_error(cause)]), None

    def _ready(self, step: Send) -> Sequence[Event]:
        try:
            return [self._checked(Finding.NOTHING, step.gis_id, step.content)]
        except InvalidRecordError as error:  # an export may hold what no import takes
            return self._rejected([own_error(error.text)])

    def _accepted(self, step: Done) -> _Outcome:
        item = self._item
        if item.submitted.ends and not self._record.gis_id and item.submitted_at > self._lags_to:
            # Someone else's row may be too new to show.
            return self._start_again(self._uow.ports.timing.shown_by(item.submitted_at))
        accepted = Settled(item.number, Status.ACCEPTED, Basis.SNAPSHOT, step.gis_id)
        return [self._checked(Finding.OURS, step.gis_id, step.content), accepted], None

    def _checked(self, finding: Finding, gis_id: str, content: Content) -> Checked:
        uow, export = self._uow, self._export
        validated = validation.validate_content(
            uow.ports, self._record.operation, self._recipe, content
        )
        ref = uow.vault.put_validated(self._record.id, validated)
        return Checked(
            self._item.number, export.id, finding, export.read_at, gis_id, None, ref, guarded=True
        )

    def _refused(self, step: Refuse) -> Sequence[Event]:
        errors = self._uow.vault.errors(Ref(step.refusal.partition(" ")[2]))
        return self._rejected(errors or [own_error(step.cause)], is_clean=step.is_clean)

    def _rejected(self, errors: Sequence[GisError], *, is_clean: bool = False) -> Sequence[Event]:
        item = self._item
        if item.may_be_stored and not is_clean:
            return self._escalated(Finding.OURS_IN_PART)
        ref = self._uow.vault.put_errors(self._record.id, errors)
        rejected = Settled(item.number, Status.REJECTED, Basis.SNAPSHOT, errors=ref)
        return [ReadFailed(item.number, self._export.id), rejected]

    def _escalated(self, finding: Finding) -> Sequence[Event]:
        number = self._item.number
        return [ReadFailed(number, self._export.id), Escalated(number, finding)]
