"""What holds a record or an export up, as values that any language can put into words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from gisrelay.application.attention import Trouble
from gisrelay.application.claims import ERASED, NEEDS
from gisrelay.application.delivery import export_pages
from gisrelay.application.ports.read_models import RecordRow, Selection
from gisrelay.application.ports.work import Awaited
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export.state import Export
from gisrelay.domain.organisation import Scope
from gisrelay.domain.record.events import Finding, Status
from gisrelay.domain.record.state import Item, Phase

_PARENT = "waits for its parent {key!r} of {operation}, which "


class Why(Enum):
    """The kinds of reason, each with the API's sentence."""

    PARKED = "parked"
    PAUSED = "paused: {cause}{detail}"
    OVERTAKEN = "a later version was sent, which the log has lost; submit the record again"
    BLOCKED = (
        "needs an operator: GIS refused to end the version that this one replaces, or the ending "
        "could not be sent; mend it and submit both again, `retry` it, or `cancel` this one"
    )
    REPEATED = (
        "repeats the ending of this key's earlier row, and waits for the next version to show "
        "whether that is meant; `retry` ends the present row too, and `cancel` keeps it"
    )
    NO_RECIPE = "needs an operator: this cannot be read back, so look in the portal and `resolve`"
    ESCALATED = "needs an operator: GIS holds {finding}"
    LOOKALIKE = (
        "needs an operator: GIS holds {rows}, which may be the same thing; "
        "`resolve --same` or `resolve --new`"
    )
    OTHER_LETTERS = (
        "needs an operator: GIS holds {rows}, which may be the same thing typed in another "
        "alphabet, or with a letter O for a zero; `resolve --same` or `resolve --new`"
    )
    WITHHELD = (
        "needs an operator: GIS's export does not give {fields} back whole, so sending would lose "
        "that; give it in the record, or `resolve --overwrite`"
    )
    UNSEEN = (
        "needs an operator: GIS's export lacks this record's row, so sending may lose what else it "
        "holds; `retry`, or `resolve --overwrite`"
    )
    INCOMPLETE = (
        "needs an operator: GIS's export may lack rows that GIS holds, so it cannot show that this "
        "is new; `retry`, or `resolve --new`"
    )
    HUNG = "GIS has not finished the message, and holds {finding}"
    UNCHECKED = "awaits a read-back"
    NEWER_ITEM = "item {item} waits behind it"
    CHILD = (
        "waits for {key!r} of {operation}, which was submitted for the row that this ends, "
        "and is not settled"
    )
    SAME_ROW = (
        "waits for {key!r} of {operation}, which is not settled; sent together, one of the two "
        "could overwrite a row that the other needs"
    )
    UPLOAD = "waits for the upload of {name!r}: {progress}"
    PARTS = "{sent} of {parts} parts are sent"
    BOOK = "waits for the reference book {book}"
    PLACE = "waits for {place}, which GIS does not show; submit that, or `retry` once it is there"
    PARENT = _PARENT + "is {status}"
    NO_PARENT = _PARENT + "has not been submitted"
    LOST_PARENT = _PARENT + "is {status}, but must be submitted again after the restore"


@dataclass(frozen=True, slots=True)
class Reason:
    """A value may be a reason in its turn."""

    why: Why
    values: Mapping[str, object] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.why.value.format_map(self.values)


class Reasons:
    """For one consistent view."""

    def __init__(self, uow: UnitOfWork) -> None:
        self._uow = uow
        self._pauses = [pause.paused for pause in uow.tx.pauses.all()]
        self._is_parked = uow.tx.work.is_parked
        self._has_parts = uow.tx.records.has_claim_like(NEEDS)

    def behind(self, standing: RecordRow) -> list[Reason]:
        """None for a record that is settled, or is simply on its way."""
        newer = Reason(Why.NEWER_ITEM, {"item": standing.waiting}) if standing.waiting else None
        return list(filter(None, [self._of_item(standing), newer]))

    def of_record(self, standing: RecordRow) -> str | None:
        """The same in English."""
        return "; ".join(map(str, self.behind(standing))) or None

    def of_export(self, export: Export) -> str | None:
        """None for an export that is simply on its way."""
        if self._is_parked(export_pages.next_subject(self._uow, export.id)):
            return str(Reason(Why.PARKED))
        awaited = self._uow.tx.work.awaited(export.id)
        waits = self._waits(export.ordered.org, awaited) if awaited else None
        reason = self._paused(export.scope) or waits
        return str(reason) if reason else None

    def _of_item(self, standing: RecordRow) -> Reason | None:
        if standing.phase is Phase.SETTLED:
            return Reason(Why.OVERTAKEN) if standing.overtaken else None
        if any(map(self._is_parked, filter(None, [standing.record, standing.message]))):
            return Reason(Why.PARKED)
        if standing.blocked:
            return Reason(Why.BLOCKED)
        if standing.cause == Trouble.REPEATED:
            return Reason(Why.REPEATED)
        found = {"finding": standing.finding}
        if standing.phase is Phase.ESCALATED:
            is_blind = standing.finding is Finding.NO_RECIPE
            return Reason(Why.NO_RECIPE) if is_blind else Reason(Why.ESCALATED, found)
        if standing.phase is Phase.ASKING:
            return self._question(standing)
        if waits := self._asleep(standing):
            return waits

        sending = standing.phase in (Phase.READY, Phase.IN_FLIGHT)
        operation = standing.operation if sending else standing.export or standing.operation
        paused = self._paused(Scope(standing.org, standing.house, operation))
        if paused or standing.status is not Status.UNKNOWN:
            return paused
        return Reason(Why.HUNG, found) if standing.finding else Reason(Why.UNCHECKED)

    def _question(self, standing: RecordRow) -> Reason:
        asked = item.question if (item := self._item(standing)) else None
        if asked is None:
            return Reason(Why.ESCALATED, {"finding": standing.finding})
        if asked.finding is Finding.LOOKALIKE:
            held = self._uow.vault.held(asked.held)
            named = zip(asked.rows, held.labels, strict=False)
            is_erased = self._uow.tx.records.claimants
            rows = (
                f"{label} ({row})" if label and not is_erased(ERASED + row.lower()) else row
                for row, label in named
            )
            why = Why.OTHER_LETTERS if held.other_letters else Why.LOOKALIKE
            return Reason(why, {"rows": ", ".join(rows)})
        if asked.fields:
            return Reason(Why.WITHHELD, {"fields": ", ".join(asked.fields)})
        return Reason(Why.UNSEEN if asked.finding is Finding.WITHHELD else Why.INCOMPLETE)

    def _asleep(self, standing: RecordRow) -> Reason | None:
        awaited = self._uow.tx.work.awaited(standing.record)
        may_watch = self._has_parts and standing.phase is Phase.QUEUED
        item = self._item(standing) if (awaited.key if awaited else may_watch) else None
        if awaited and item and not item.is_unlinked:
            why = Why.CHILD if item.submitted.ends else Why.SAME_ROW
            return Reason(why, {"key": awaited.key, "operation": awaited.operation})
        if item and item.is_watching:
            missing = self._uow.vault.filed(item.content).identity.needs[0]
            awaited = Awaited(natural_key=missing)
        return self._waits(standing.org, awaited) if awaited else None

    def _item(self, standing: RecordRow) -> Item | None:
        try:
            return self._uow.record(standing.record).shown
        except DamagedStreamError:  # which must not hide the other records
            return None

    def _paused(self, scope: Scope) -> Reason | None:
        for pause in self._pauses:
            if pause.scope.covers(scope):
                detail = f" ({pause.detail})" if pause.detail else ""
                return Reason(Why.PAUSED, {"cause": pause.cause, "detail": detail})
        return None

    def _waits(self, org: str, awaited: Awaited) -> Reason:
        if awaited.upload:
            upload = self._uow.upload(awaited.upload)
            held = Reason(Why.PARKED) if self._is_parked(upload.id) else self._paused(upload.scope)
            done = Reason(
                Why.PARTS, {"sent": len(upload.held), "parts": len(upload.attached.parts)}
            )
            name = self._uow.vault.text(upload.attached.key)
            return Reason(Why.UPLOAD, {"name": name, "progress": held or done})
        if awaited.book:
            return Reason(Why.BOOK, {"book": awaited.book.partition(" at ")[0]})
        if awaited.natural_key:
            return Reason(Why.PLACE, {"place": awaited.natural_key})
        named = {"key": awaited.key, "operation": awaited.operation}
        wanted = Selection(org, awaited.operation, awaited.key)
        if (parent := next(iter(list(self._uow.tx.records.select(wanted))), None)) is None:
            return Reason(Why.NO_PARENT, named)
        why = Why.LOST_PARENT if parent.overtaken else Why.PARENT
        return Reason(why, {**named, "status": parent.status})
