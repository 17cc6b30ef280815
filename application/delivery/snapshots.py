"""Applies a snapshot to an unsent item: readies it, or holds it back if sending could do harm.

The rules are in `domain.matching`. This module takes an item through them in order, and reads
the facts for a rule only when the item gets that far.
"""

from collections.abc import Sequence
from typing import TypeAlias

from gisrelay.application.claims import id_claim, rewrite_claim
from gisrelay.application.delivery import (
    completing,
    matching,
    ownership,
    shared_rows,
    whole_and_parts,
)
from gisrelay.application.delivery.completing import Completion
from gisrelay.application.delivery.trust import CheckedExport, must_be_tested
from gisrelay.application.ports.store import Kind
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references.books import BookCache
from gisrelay.application.references.subject import has_moved
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import AnswerPhrase
from gisrelay.domain.links import DeadEnd, Premises
from gisrelay.domain.matching import keeping, locating, lookalikes, snapshot, trust
from gisrelay.domain.matching.facts import Subject
from gisrelay.domain.matching.snapshot import Conclusion, Create, Update
from gisrelay.domain.recipes.rows import Held, Row
from gisrelay.domain.record import decisions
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
from gisrelay.domain.values import GisError, Ref, own_error

_Outcome: TypeAlias = Sequence[Event] | Awaited
"""The record's next events, or what it must wait for. A check that passes gives no events."""


def apply(uow: UnitOfWork, subject: Subject, checked: CheckedExport) -> Record:
    """Add the events that follow from the snapshot, and return the record as it then is."""
    record, outcome = subject.record, _Snapshot(uow, subject, checked).outcome()
    if isinstance(outcome, Awaited):
        return sleep_until(uow, record, checked.facts.id, outcome)
    return uow.change_record(record.id, record, outcome)


def sleep_until(uow: UnitOfWork, record: Record, export: str, awaited: Awaited) -> Record:
    """Discard the record's snapshot, and order no other until the awaited thing has come."""
    after = uow.change_record(record.id, record, [Deferred(record.shown.number, export)])
    uow.tx.work.sleep(record.id, awaited)
    return after


class _Snapshot:
    """One export, as it bears on one record's current item."""

    def __init__(self, uow: UnitOfWork, subject: Subject, checked: CheckedExport) -> None:
        self._uow = uow
        self._subject = subject
        self._record = subject.record
        self._item = subject.item
        self._checked = checked
        self._export = checked.facts

    def outcome(self) -> _Outcome:
        """Find the item's row, and create, update or hold back the item accordingly."""
        uow, subject, export = self._uow, self._subject, self._export
        witness = self._item.reads.witness
        if witness is not None and witness != self._record.id:
            return [trust.after_witness_for_snapshot(self._item, export, uow.record(witness))]

        if waits := whole_and_parts.wait_for_whole(uow, subject, export):
            return waits

        gis_id = locating.id_to_look_for(subject, export.rows)
        matches = matching.matches(
            uow, self._record, subject.ours, gis_id, export.rows, export.lags_to
        )
        found = locating.choose(subject, matches, by_id=bool(gis_id))
        if isinstance(found, Row) and (obstacle := self._check_for_successors(found)):
            return obstacle
        match plan := snapshot.plan(subject, export, found, gis_id):
            case Create():
                return self._create()
            case Update():
                return self._prepare(plan)
            case Conclusion():
                return self._conclude(plan)
            case _:
                return [plan]

    def _create(self) -> _Outcome:
        """Ready the item as a new row, once nothing suggests that GIS holds it already."""
        if obstacle := (
            self._check_for_lookalikes()
            or self._check_trust()
            or self._widen()
            or self._check_premises()
            or self._check_with_recipe()
        ):
            return obstacle
        completion = self._with_parents(Completion(), None)
        if obstacle := self._check_for_losses(None, completion):
            return obstacle
        content = self._store(completion)
        held = Held(alike=alike) if (alike := self._alike_ids()) else None
        return self._conclude(Conclusion(Finding.NOTHING, held=held), content)

    def _prepare(self, update: Update) -> _Outcome:
        """Go on with an update, once the other imports of its row have had their turn."""
        match plan := whole_and_parts.prepare_update(
            self._uow, self._subject, self._export, update
        ):
            case Update():
                return self._update(plan)
            case Conclusion():
                return self._conclude(plan)
            case DeadEnd():
                return self._reject(plan.errors)
            case _:
                return plan

    def _update(self, update: Update) -> _Outcome:
        """Ready the item as a change to a row, completed with what that row is to keep."""
        uow, subject = self._uow, self._subject
        if snapshot.is_forestalled(subject, update.base):
            return self._reject([own_error(AnswerPhrase.ANSWERED_ELSEWHERE())], Basis.SNAPSHOT)
        is_new = lookalikes.takes_a_new_row(subject, update.base)
        if is_new and (obstacle := self._check_for_lookalikes() or self._check_trust()):
            return obstacle
        completion = completing.complete(uow, subject, update.base, self._export.lags_to)
        if completion.refusal:
            return self._reject([own_error(completion.refusal)])
        completion = self._with_parents(completion, update.base)
        if obstacle := self._check_for_losses(update.gis_id, completion):
            return obstacle
        content = self._store(completion)
        ours = matching.comparable(uow, subject, content) if content else subject.ours
        conclusion = snapshot.after_completing(update, ours, self._alike_ids())
        return self._check_for_holders(conclusion) or self._conclude(conclusion, content)

    def _check_for_holders(self, conclusion: Conclusion) -> _Outcome:
        """Reject a change to a row that another record draws on, as a match does on a bill."""
        subject, gis_id = self._subject, conclusion.gis_id
        if not (gis_id and subject.recipe.is_drawn_on):
            return []
        if snapshot.is_settled_unsent(subject, conclusion.finding) or self._item.may_be_stored:
            return []
        found = shared_rows.holders(self._uow, self._record, gis_id)
        if not isinstance(found, DeadEnd):
            return found or []
        ref = self._uow.vault.put_dead_end(self._record.id, found)
        unread = ReadFailed(self._item.number, self._export.id)
        return [unread, decisions.on_unusable(self._item, Basis.REFERENCE, ref)]

    def _check_for_lookalikes(self) -> _Outcome:
        """Ask an operator about any row that may be the same thing as the item (rule 15)."""
        uow, subject, ours = self._uow, self._subject, self._subject.ours
        rows = self._export.rows
        near = [*rows.near(ours), *lookalikes.ended_since_sent(subject, rows.alike(ours))]
        near += (row for row in lookalikes.called_the_same(subject, rows) if row not in near)
        found = lookalikes.among(subject, near, ownership.claims_on(uow, self._record, near))
        if found and lookalikes.equal_records_may_explain(subject):
            similar = ownership.similar_items(uow, self._record, ours)
            sent = filter(lookalikes.has_unknown_row, similar)
            twins = [ownership.as_twin(uow, item, ours) for item in sent]
            found = lookalikes.not_made_by(twins, ours, found)
        return self._ask_about(found)

    def _check_for_successors(self, row: Row) -> _Outcome:
        """Ask an operator if the row that the item ends seems to live on under a new id."""
        subject, record = self._subject, self._record
        if not lookalikes.may_have_been_renewed(subject, row):
            return []
        if lookalikes.was_read_by_id_alone(subject):
            # With the record as its own witness, the next export asks for it as last accepted.
            return [ReadExtended(self._item.number, self._export.id, record.id)]
        return self._ask_about(matching.successors(self._uow, subject, row, self._export.rows))

    def _check_trust(self) -> _Outcome:
        """Hold a new item back unless its absence from the export proves enough (rule 16)."""
        subject, item, export = self._subject, self._item, self._export
        if not trust.could_be_doubled(subject):
            return []
        if self._checked.house.lacks_most:
            return [decisions.read_again_or_ask(item, export.id, Finding.INCOMPLETE)]
        if not must_be_tested(self._uow, subject):
            return []
        event = trust.before_creating(item, export, *self._checked.trust_and_witness(subject))
        return [event] if event else []

    def _widen(self) -> _Outcome:
        """Ask the recipe's wider query, if it has one, before the item is taken to be new."""
        if self._checked.is_widest or not self._subject.can_widen(None):
            return []
        held = self._store_held(Held(alike=alike)) if (alike := self._alike_ids()) else None
        return [ReadExtended(self._item.number, self._export.id, held=held)]

    def _check_premises(self) -> _Outcome:
        """Reject an item whose house lacks its premises, or wait for the list of them.

        An export of the wrong house would not show a row that GIS holds for those premises.
        """
        uow, item, ours = self._uow, self._item, self._subject.ours
        if (
            not trust.needs_premises_checked(self._subject)
            or trust.covers(item, ours, self._export.rows)
            or matching.is_house_borne_out(uow, item, ours)
        ):
            return []
        books = BookCache(uow, self._record.org)
        wanted = (Premises(item.house, each) for each in sorted(ours.places or ()))
        found = [books.look_up(each, item.submitted_at) for each in wanted]
        if any(isinstance(each, list) for each in found):
            return []
        if awaited := next((each for each in found if isinstance(each, Awaited)), None):
            return awaited
        assert isinstance(found[0], DeadEnd), "nothing else is left"
        return self._reject(found[0].errors)

    def _check_with_recipe(self) -> _Outcome:
        """Reject an item of which the recipe says that it must not be a new row."""
        reason = snapshot.why_not_new(self._subject, self._export)
        return self._reject([own_error(reason)], Basis.SNAPSHOT) if reason else []

    def _check_for_losses(self, gis_id: str | None, completion: Completion) -> _Outcome:
        """Hold the item back if it could take something from its row or its parents (rule 14)."""
        uow, record = self._uow, self._record
        repeated = completion.validated.identity.rewrites if completion.validated else ()
        owners = (ownership.rival(uow, record, id_claim(each)) for each in repeated)
        parents = [uow.record(owner) for owner in owners if owner]
        children: list[Record] = []
        if gis_id and self._subject.recipe.rewrites_parents:
            children += map(uow.record, sorted(uow.tx.claims.claimants(rewrite_claim(gis_id))))
        if awaited := shared_rows.behind(uow, record, [*parents, *children]):
            return awaited
        event = keeping.hold_back(
            self._item, self._export, lost=completion.lost, repeated=repeated, parents=parents
        )
        return [event] if event else []

    def _with_parents(self, completion: Completion, row: Row | None) -> Completion:
        return completing.with_parents(self._uow, self._subject, completion, row, self._export.rows)

    def _alike_ids(self) -> tuple[str, ...]:
        narrower = self._uow.vault.held(self._item.reads.held)
        return snapshot.alike_ids(self._subject, self._export, narrower)

    def _ask_about(self, rows: Sequence[Row]) -> Sequence[Event]:
        """Return the question about these lookalikes, or no event if there are none."""
        if not (named := rows[: lookalikes.MAX_NAMED]):
            return []
        erased = ownership.erased_among(self._uow, named)
        held = self._store_held(lookalikes.described(self._subject.ours, named, erased))
        ids = tuple(str(row.gis_id) for row in named)
        return [Questioned(self._item.number, self._export.id, Finding.LOOKALIKE, ids, held=held)]

    def _reject(
        self, errors: Sequence[GisError], basis: Basis = Basis.REFERENCE
    ) -> Sequence[Event]:
        ref = self._uow.vault.put_errors(self._record.id, errors)
        unread = ReadFailed(self._item.number, self._export.id)
        return [unread, decisions.on_unusable(self._item, basis, ref)]

    def _conclude(self, conclusion: Conclusion, content: Ref | None = None) -> Sequence[Event]:
        """Return the events that end the snapshot. `content` is the completed item, if any."""
        record, row = self._record, conclusion.row
        if self._item.submitted.sent_as and not row and not self._has_ending_id():
            conclusion = Conclusion(Finding.NOTHING)  # there is nothing to name the row by
        checked = Checked(
            self._item.number,
            self._export.id,
            conclusion.finding,
            self._export.read_at,
            conclusion.gis_id,
            self._store_held(conclusion.held) if conclusion.held else None,
            content,
            guarded=True,
            moved=has_moved(self._uow, record, self._subject.content),
        )
        settles = snapshot.is_settled_unsent(self._subject, conclusion.finding)
        ids = self._uow.vault.put_ids(record.id, row.ids) if row and settles else None
        return decisions.on_snapshot(
            record, checked, ids, adopt=self._subject.content.adopt, is_held=settles
        )

    def _has_ending_id(self) -> bool:
        return self._subject.recipe.ending_id in self._uow.vault.ids(self._record.ids)

    def _store(self, completion: Completion) -> Ref | None:
        validated = completion.validated
        return self._uow.vault.put_validated(self._record.id, validated) if validated else None

    def _store_held(self, held: Held) -> Ref:
        return self._uow.vault.put_value(self._record.id, Kind.HELD, held)
