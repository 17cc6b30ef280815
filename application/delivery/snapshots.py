"""Applies a snapshot to an unsent item: readies it, or holds it back if sending could do harm."""

from collections import Counter
from collections.abc import Sequence

from gisrelay.application.delivery import completing, matching, ownership, rewriting, trust
from gisrelay.application.delivery.completing import Completion
from gisrelay.application.delivery.trust import CheckedExport, Trust
from gisrelay.application.ports.store import Kind
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references.books import BookCache
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.content import ValidatedContent
from gisrelay.domain.links import DeadEnd, Premises
from gisrelay.domain.recipes.lookalikes import differ_in_letters
from gisrelay.domain.recipes.rows import Held, Row
from gisrelay.domain.record import decisions, findings
from gisrelay.domain.record.events import (
    Basis,
    Checked,
    Deferred,
    Event,
    Finding,
    Questioned,
    ReadExtended,
    ReadFailed,
)
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import OUR_CODE, GisError, Ref

_READS_BEFORE_ASKING = 3
_LOOKALIKES_NAMED = 20


class Snapshot:
    """One export, as it bears on one record's current item."""

    def __init__(self, uow: UnitOfWork, record: Record, export: CheckedExport) -> None:
        self._uow = uow
        self._record = record
        self._export = export
        self._item = record.shown
        self._recipe = uow.ports.recipes.recipe(self._item.submitted)
        self._ours = matching.our_row(uow, record, self._item)

    def apply(self) -> Record:
        """Add the events that follow, and return the record as it then is."""
        uow, record, export = self._uow, self._record, self._export
        if (witness := self._item.reads.witness) not in (None, record.id):
            return uow.change_record(record.id, record, [self._after_the_witness(str(witness))])
        found, gis_id = matching.locate(uow, record, self._item, export.rows, export.lags_to)
        outcome: Sequence[Event] | Awaited
        if isinstance(found, Row):
            outcome = self._after_a_renewal(found) or self._update(gis_id, found)
        elif found is not Finding.NOTHING:
            outcome = self._checked(found, gis_id)
        else:
            outcome = self._update_unseen(gis_id) if gis_id else self._create()
        if not isinstance(outcome, Awaited):
            return uow.change_record(record.id, record, outcome)
        deferred = Deferred(self._item.number, export.message.id)
        after = uow.change_record(record.id, record, [deferred])
        uow.tx.work.sleep(record.id, outcome)
        return after

    def _create(self) -> Sequence[Event] | Awaited:
        """GIS shows no row for the item."""
        ours, item = self._ours, self._item
        if lookalikes := self._lookalikes():
            return [self._ask_about(lookalikes)]
        could_double = not (ours.refused_twice or ours.amends)
        is_asked = could_double and Finding.INCOMPLETE not in item.answers.waived
        if is_asked and self._export.lacks_most_of_the_house:
            return [self._read_again_or_ask(Finding.INCOMPLETE)]
        if is_asked and not item.reads.is_wide and (test := self._test_of_the_export()):
            return [test]
        if matching.can_widen(self._uow, item, None):
            held = self._put(Held(alike=alike)) if (alike := self._alike()) else None
            return [ReadExtended(item.number, self._export.message.id, held=held)]
        if obstacle := self._misplaced():
            return obstacle
        filed, lost, _ = self._with_parents(Completion(), None)
        if obstacle := self._harm(None, filed, lost):
            return obstacle
        content = self._uow.vault.put_filed(self._record.id, filed) if filed else None
        before = Held(alike=alike) if (alike := self._alike()) else None
        return self._checked(Finding.NOTHING, None, None, before, content)

    def _update(self, gis_id: str | None, shown: Row | None) -> Sequence[Event] | Awaited:
        """The item changes a row: the one that is `shown`, or else the one that we just wrote."""
        uow, record, item = self._uow, self._record, self._item
        if shown and self._can_only_be_taken_as_it_is():
            is_same = matching.holds(uow, item, shown)
            return self._checked(Finding.OURS, gis_id, shown) if is_same else self._ask_anew()
        if shown and shown.draft and self._is_adoption:  # nothing would ever issue it
            return self._checked(Finding.NOTHING, gis_id)
        written = self._unshown_write(gis_id, shown)
        if written and shown:  # completing the item from that row might undo our own write
            return [Deferred(item.number, self._export.message.id)]
        base = shown or written
        assert base is not None, "there is a row to complete the item from"
        completion = completing.complete(uow, record, item, base, self._export.lags_to)
        if completion.refusal:
            return self._rejected([GisError(OUR_CODE, completion.refusal)])
        filed, lost, _ = self._with_parents(completion, base)
        if obstacle := self._harm(gis_id, filed, lost):
            return obstacle
        content = uow.vault.put_filed(record.id, filed) if filed else None
        ours = matching.our_row(uow, record, item, content)
        finding = findings.compared(ours, shown.seen_by(ours)) if shown else Finding.NOTHING
        before = base.seen_by(ours)
        held = Held(before.view, before.memo, self._alike())
        return self._checked(finding, gis_id, shown, held, content)

    def _test_of_the_export(self) -> Event | None:
        """After a restore, only an export that lists what we send can show a payment to be new."""
        uow, record, export = self._uow, self._record, self._export
        if not trust.must_be_tested(uow, record):
            return None
        if (deserved := export.trust_for(record)) is Trust.EARNED:
            return None
        if deserved is Trust.UNTESTED and (witness := trust.witness_for(uow, record)):
            return ReadExtended(self._item.number, export.message.id, witness.id)
        return self._read_again_or_ask(Finding.INCOMPLETE)

    def _after_the_witness(self, stream: str) -> Event:
        witness, number, export = self._uow.record(stream), self._item.number, self._export
        if export.rows.shows(witness.gis_id):
            return ReadExtended(number, export.message.id, vouched=True)
        if witness.was_written_after(export.lags_to):
            return ReadFailed(number, export.message.id)
        return self._read_again_or_ask(Finding.INCOMPLETE)

    def _after_a_renewal(self, row: Row) -> Sequence[Event]:
        """An ending finds its row ended. Staff may only have corrected it, under a new id."""
        record, item = self._record, self._item
        is_ours = row.gis_id == record.live_id and not self._ours.gis_id
        if not (self._recipe.renews_id and self._ours.closed and row.closed and is_ours):
            return []
        if not (self._ours.natural_key or item.reads.witness):  # it was read by its id alone
            return [ReadExtended(item.number, self._export.message.id, record.id)]
        successors = [
            each
            for each in self._export.rows.alike(row)
            if not each.closed and each.natural_key == row.natural_key and self._is_free(each)
        ]
        return [self._ask_about(successors)] if successors else []

    def _is_free(self, row: Row) -> bool:
        """Whether no other record owns the row, and no operator has called it another thing."""
        is_distinct = row.gis_id in self._item.answers.distinct
        return not (is_distinct or ownership.owner(self._uow, self._record, row))

    def _with_parents(self, completion: Completion, row: Row | None) -> Completion:
        if not self._recipe.rewrites_parents:
            return completion
        return rewriting.with_parents(self._uow, self._record, completion, row, self._export.rows)

    def _harm(
        self, gis_id: str | None, filed: ValidatedContent | None, lost: tuple[str, ...]
    ) -> Sequence[Event] | Awaited:
        """Hold the item back if sending it now could take something from its row or its parents."""
        export, repeated = self._export, filed.identity.rewrites if filed else ()
        parents = rewriting.owners(self._uow, self._record, repeated)
        if awaited := rewriting.obstacle(self._uow, self._record, gis_id, parents):
            return awaited
        if any(parent.was_written_after(export.lags_to) for parent in parents):
            return [Deferred(self._item.number, export.message.id)]
        answers = self._item.answers
        if Finding.WITHHELD not in answers.waived and not all(map(export.rows.shows, repeated)):
            return [self._read_again_or_ask(Finding.WITHHELD)]
        lost = tuple(field for field in lost if field not in answers.given_up)
        return [self._question(Finding.WITHHELD, fields=lost)] if lost else []

    def _alike(self) -> tuple[str, ...]:
        """Return the rows that a read-back must not mistake for an item with no natural key."""
        rows = () if self._ours.natural_key else self._export.rows.alike(self._ours)
        earlier = self._uow.vault.held(self._item.reads.held).alike
        return tuple(dict.fromkeys([*earlier, *(str(row.gis_id) for row in rows)]))

    def _update_unseen(self, gis_id: str) -> Sequence[Event] | Awaited:
        """The item names a row that the export lacks, so what else that row holds is not known."""
        item, record, recipe = self._item, self._record, self._recipe
        if self._unshown_write(gis_id, None):
            return self._update(gis_id, None)
        if matching.can_widen(self._uow, item, gis_id):
            return [ReadExtended(item.number, self._export.message.id)]
        if self._can_only_be_taken_as_it_is():
            return self._ask_anew()
        accepted = record.accepted.settled if record.accepted else None
        is_there = gis_id == item.answers.same_as or (
            gis_id == record.gis_id and accepted and accepted.basis is not Basis.OPERATOR
        )
        is_whole = not self._ours.amends or self._uow.vault.content(item.content).cleared
        needs_the_row = recipe.can_clear and is_whole and not self._is_adoption
        if needs_the_row and not is_there and item.submitted_at > self._export.lags_to:
            return [Deferred(item.number, self._export.message.id)]  # it may be too new to show
        if is_there and needs_the_row and Finding.WITHHELD not in item.answers.waived:
            return [self._read_again_or_ask(Finding.WITHHELD)]
        return self._checked(Finding.NOTHING, gis_id)

    def _lookalikes(self) -> list[Row]:
        """Return the rows that no record owns, and that are probably this item's."""
        uow, record, item, ours = self._uow, self._record, self._item, self._ours
        rows = [
            row
            for row in self._export.rows.near(ours)
            if self._is_free(row)
            and ((ours.natural_key and row.natural_key) or matching.holds(uow, item, row))
            and not ownership.has_claimed_key(uow, record, row)
        ]
        if not rows or ours.natural_key or item.may_be_stored:
            return rows
        # A twin that is on its way may have made a row, though not one that it had seen before.
        twins = [each for each in ownership.twins(uow, record, ours, ()) if each.transport_guid]
        unplaced = [each for each in twins if not (each.settled and each.settled.gis_id)]
        spare = Counter(matching.view_of_twin(uow, each, ours) for each in unplaced)
        old = {row for each in unplaced for row in uow.vault.held(each.held).alike}
        made = Counter(row.seen_by(ours).view for row in rows if row.gis_id not in old)
        return [
            row
            for row in rows
            if row.gis_id in old or made[view := row.seen_by(ours).view] > spare[view]
        ]

    def _misplaced(self) -> Sequence[Event] | Awaited:
        """An export of the wrong house would not show a row that GIS holds for those premises."""
        uow, item, ours = self._uow, self._item, self._ours
        is_checked = self._recipe.places_are_premises and not self._is_adoption and not ours.amends
        if not (is_checked and ours.places):
            return []
        if matching.must_show(uow, item._replace(snapshot=None), ours, self._export.rows):
            return []
        book_cache = BookCache(uow, self._record.org)
        wanted = (Premises(item.house, each) for each in sorted(ours.places))
        found = [book_cache.look_up(each, item.submitted_at) for each in wanted]
        if any(isinstance(each, list) for each in found):
            return []
        if awaited := next((each for each in found if isinstance(each, Awaited)), None):
            return awaited
        assert isinstance(found[0], DeadEnd), "nothing else is left"
        return self._rejected(found[0].errors)

    def _rejected(self, errors: Sequence[GisError]) -> Sequence[Event]:
        ref = self._uow.vault.put_errors(self._record.id, errors)
        unread = ReadFailed(self._item.number, self._export.message.id)
        return [unread, decisions.on_unusable(self._item, Basis.REFERENCE, ref)]

    def _unshown_write(self, gis_id: str | None, shown: Row | None) -> Row | None:
        """Return our last write to the row, if the export may be too old to have it."""
        record, written = self._record, self._record.accepted
        if written is None or gis_id != record.gis_id or self._item.submitted.patient:
            return None
        if written.house != self._item.house or not record.was_written_after(self._export.lags_to):
            return None
        row = matching.last_written(self._uow, record)
        if row is None or shown is None:
            is_our_own = written.settled and written.settled.basis is not Basis.OPERATOR
            return row if is_our_own else None
        return None if shown.seen_by(row).view == row.view else row

    def _can_only_be_taken_as_it_is(self) -> bool:
        """Whether the item was called the same as a row that no import can change."""
        can_update = self._ours.natural_key or self._recipe.id_field
        return bool(self._item.answers.same_as) and not can_update

    @property
    def _is_adoption(self) -> bool:
        return self._uow.vault.content(self._item.content).adopt

    def _ask_about(self, lookalikes: Sequence[Row]) -> Questioned:
        named = lookalikes[:_LOOKALIKES_NAMED]
        ours, keys = self._ours.natural_key, filter(None, (row.natural_key for row in named))
        other_letters = any(ours and differ_in_letters(ours, key) for key in keys)
        labels = tuple(
            "" if ownership.was_erased(self._uow, row) else row.label or row.natural_key or ""
            for row in named
        )
        held = self._put(Held(labels=labels, other_letters=other_letters))
        ids = tuple(str(row.gis_id) for row in named)
        return self._question(Finding.LOOKALIKE, rows=ids, held=held)

    def _ask_anew(self) -> Sequence[Event]:
        return [self._read_again_or_ask(Finding.INCOMPLETE)]

    def _read_again_or_ask(self, finding: Finding) -> Event:
        if self._item.reads.misses + 1 < _READS_BEFORE_ASKING:
            return ReadFailed(self._item.number, self._export.message.id, missed=True)
        return self._question(finding)

    def _question(
        self,
        finding: Finding,
        *,
        rows: tuple[str, ...] = (),
        fields: tuple[str, ...] = (),
        held: Ref | None = None,
    ) -> Questioned:
        return Questioned(self._item.number, self._export.message.id, finding, rows, fields, held)

    def _checked(
        self,
        finding: Finding,
        gis_id: str | None,
        row: Row | None = None,
        held: Held | None = None,
        content: Ref | None = None,
    ) -> Sequence[Event]:
        record, message, adopt = self._record, self._export.message, self._is_adoption
        checked = Checked(
            self._item.number,
            message.id,
            finding,
            message.unfinished_at,
            gis_id,
            self._put(held) if held else None,
            content,
            guarded=True,
        )
        settles = adopt or (finding is Finding.OURS and not record.gis_id)
        ids = self._uow.vault.put_ids(record.id, row.ids) if row and settles else None
        return decisions.on_snapshot(record, checked, ids, adopt=adopt)

    def _put(self, held: Held) -> Ref:
        return self._uow.vault.put_value(self._record.id, Kind.HELD, held)
