"""Finds what holds a record or an export up, as texts of the message catalogue."""

from contextlib import suppress

from gisrelay.application.attention import AttentionCause
from gisrelay.application.claims import ERASED, NEEDS
from gisrelay.application.delivery import export_pages, whole_and_parts
from gisrelay.application.ports.read_models import RecordRow, Selection
from gisrelay.application.ports.work import Awaited
from gisrelay.application.queries.visible_pauses import visible_pauses
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import (
    CommonPhrase,
    DriftPhrase,
    Language,
    ReasonPhrase,
    Text,
    render_reason,
)
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.matching.differences import Difference, worded
from gisrelay.domain.organisation import Scope
from gisrelay.domain.recipes.stepped import SteppedRecipe
from gisrelay.domain.recipes.wholes import Whole
from gisrelay.domain.record.events import Finding, Status
from gisrelay.domain.record.state import Item, Phase


class Reasons:
    """Finds the reasons within one unit of work, whose pauses it reads only once."""

    def __init__(self, uow: UnitOfWork) -> None:
        self._uow = uow
        self._pauses = [pause.paused for pause in visible_pauses(uow)]
        self._is_parked = uow.tx.parking.is_parked
        self._has_parts = uow.tx.claims.has_claim_like(NEEDS)

    def behind(self, row: RecordRow) -> list[Text]:
        """Return what holds a record up: nothing if it is as it should be, or simply on its way."""
        newer = ReasonPhrase.NEWER_ITEM(item=row.waiting) if row.waiting else None
        return list(filter(None, [self._of_item(row), newer]))

    def of_record(self, row: RecordRow, language: Language) -> str | None:
        """Return what holds a record up as one sentence, or None."""
        return "; ".join(render_reason(each, language) for each in self.behind(row)) or None

    def drift(self, row: RecordRow) -> tuple[Difference, ...]:
        """Return the fields in which GIS was last seen to differ from the record."""
        # A record has one cause, and a rejected update or repair takes the place of its drift.
        may_hide_drift = row.cause and row.status is Status.REJECTED and not row.overtaken
        if row.cause == AttentionCause.DRIFT or (may_hide_drift and row.item > 1):
            with suppress(DamagedStreamError):
                return self._uow.vault.drift(self._uow.record(row.record).drift)
        return ()

    def of_control_check(self, stream: str) -> Text:
        """Return what the control check of that record has found, with both sides."""
        record, vault = self._uow.record(stream), self._uow.vault
        key = record.id if record.erased else vault.text(record.key)
        if drift := vault.drift(record.drift):
            return DriftPhrase.CONTROL_DIFFERS(key=key, fields=worded(drift))
        return DriftPhrase.CONTROL_LACKS(key=key)

    def of_export(self, export: Export) -> Text | None:
        """Return what holds an export up, or None if it is simply on its way."""
        if self._is_parked(export_pages.next_subject(self._uow, export.id)):
            return ReasonPhrase.PARKED()
        awaited = self._uow.tx.work.awaited(export.id)
        waits = self._awaited(export.ordered.org, awaited) if awaited else None
        return self._paused(export.scope) or waits

    def _of_item(self, row: RecordRow) -> Text | None:
        if drift := self.drift(row):
            return ReasonPhrase.DRIFTED(fields=worded(drift))
        if row.phase is Phase.SETTLED:
            return ReasonPhrase.OVERTAKEN() if row.overtaken else None
        if any(map(self._is_parked, filter(None, [row.record, row.message]))):
            return ReasonPhrase.PARKED()
        if row.blocked:
            return ReasonPhrase.BLOCKED()
        if row.cause == AttentionCause.REPEATED:
            return ReasonPhrase.REPEATED()
        finding = str(row.finding)
        if row.phase is Phase.ESCALATED:
            is_blind = row.finding is Finding.NO_RECIPE
            return ReasonPhrase.NO_RECIPE() if is_blind else ReasonPhrase.ESCALATED(finding=finding)
        if row.phase is Phase.ASKING:
            return self._question(row)
        if waits := self._suspended(row):
            return waits

        sending = row.phase in (Phase.READY, Phase.IN_FLIGHT)
        operation = row.operation if sending else row.export or row.operation
        paused = self._paused(Scope(row.org, row.house, operation))
        if paused or row.status is not Status.UNKNOWN:
            return paused or self._lack_of_parts(row)
        return ReasonPhrase.HUNG(finding=finding) if row.finding else ReasonPhrase.UNCHECKED()

    def _lack_of_parts(self, row: RecordRow) -> Text | None:
        """Return the reason of a whole's update that is between two tries at its list of parts."""
        if isinstance(self._uow.ports.recipes.get(row.operation), Whole) and self._item(row):
            waits = whole_and_parts.waits_for_parts(self._uow, self._uow.record(row.record))
            return ReasonPhrase.ADDRESSES_AWAITED() if waits else None
        return None

    def _question(self, row: RecordRow) -> Text:
        """Return the question that the record's item asks of an operator."""
        asked = item.question if (item := self._item(row)) else None
        if asked is None:
            return ReasonPhrase.ESCALATED(finding=str(row.finding))
        if asked.finding is Finding.LOOKALIKE:
            held = self._uow.vault.held(asked.held)
            named = zip(asked.rows, held.labels, strict=False)
            is_erased = self._uow.tx.claims.claimants
            rows = (
                f"{label} ({gis_id})"
                if label and not is_erased(ERASED + gis_id.lower())
                else gis_id
                for gis_id, label in named
            )
            phrase = ReasonPhrase.OTHER_LETTERS if held.other_letters else ReasonPhrase.LOOKALIKE
            return phrase(rows=", ".join(rows))
        recipe = self._uow.ports.recipes.get(row.operation)
        if isinstance(recipe, Whole) and asked.fields == (recipe.parts_field,):
            return ReasonPhrase.ADDRESSES_UNREAD()
        if asked.fields:
            return ReasonPhrase.WITHHELD(fields=", ".join(asked.fields))
        if asked.finding is Finding.WITHHELD:
            return ReasonPhrase.UNSEEN()
        return ReasonPhrase.INCOMPLETE()

    def _suspended(self, row: RecordRow) -> Text | None:
        """Return what the record's job waits for, if it waits for something else."""
        awaited = self._uow.tx.work.awaited(row.record)
        may_watch = self._has_parts and row.phase is Phase.QUEUED
        item = self._item(row) if (awaited.key if awaited else may_watch) else None
        if awaited and item and not item.is_unlinked:
            phrase = ReasonPhrase.CHILD if item.submitted.ends else ReasonPhrase.SAME_ROW
            if isinstance(self._uow.ports.recipes.get(row.operation), SteppedRecipe):
                phrase = ReasonPhrase.TURN
            return phrase(key=str(awaited.key), operation=str(awaited.operation))
        if item and item.is_watching:
            missing = self._uow.vault.validated(item.content).identity.needs[0]
            awaited = Awaited(natural_key=missing)
        return self._awaited(row.org, awaited) if awaited else None

    def _item(self, row: RecordRow) -> Item | None:
        try:
            return self._uow.record(row.record).shown
        except DamagedStreamError:  # one damaged record must not hide the others
            return None

    def _paused(self, scope: Scope) -> Text | None:
        for pause in self._pauses:
            if pause.scope.covers(scope):
                detail = CommonPhrase.IN_BRACKETS(detail=pause.detail) if pause.detail else ""
                return ReasonPhrase.PAUSED(cause=pause.cause, detail=detail)
        return None

    def _awaited(self, org: str, awaited: Awaited) -> Text:
        """Return the reason that names the awaited upload, book, place or parent."""
        if awaited.upload:
            upload = self._uow.upload(awaited.upload)
            held = (
                ReasonPhrase.PARKED() if self._is_parked(upload.id) else self._paused(upload.scope)
            )
            done = ReasonPhrase.PARTS(sent=len(upload.held), parts=len(upload.attached.parts))
            name = self._uow.vault.text(upload.attached.key)
            return ReasonPhrase.UPLOAD(name=name, progress=held or done)
        if awaited.reading:
            return ReasonPhrase.READING()
        if awaited.book:
            stream = self._uow.tx.exports.latest(Purpose.BOOK, awaited.book, org, complete=False)
            paused = self._paused(self._uow.export(stream).scope) if stream else None
            return paused or ReasonPhrase.BOOK(book=awaited.book.partition(" at ")[0])
        if awaited.natural_key:
            return ReasonPhrase.PLACE(place=awaited.natural_key)
        named = {"key": str(awaited.key), "operation": str(awaited.operation)}
        wanted = Selection(org, awaited.operation, awaited.key)
        if (parent := next(iter(list(self._uow.tx.records.select(wanted))), None)) is None:
            return ReasonPhrase.NO_PARENT(**named)
        phrase = ReasonPhrase.LOST_PARENT if parent.overtaken else ReasonPhrase.PARENT
        return phrase(**named, status=parent.status)
