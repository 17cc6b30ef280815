"""Says in words what holds a record or an export up."""

from gisrelay.actors import exporting
from gisrelay.actors.claims import NEEDS
from gisrelay.actors.ports.store import Awaited, Selection, Standing
from gisrelay.actors.turn import Turn
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export.state import Export
from gisrelay.domain.organisation import Scope
from gisrelay.domain.record.events import Finding, Status
from gisrelay.domain.record.state import Item, Phase

_OVERTAKEN = "a later version was sent, which the log has lost; submit the record again"
_BLOCKED = (
    "needs an operator: GIS refused to end the version that this one replaces, or the ending "
    "could not be sent; mend it and submit both again, `retry` it, or `cancel` this one"
)
_NO_RECIPE = "needs an operator: this cannot be read back, so look in the portal and `resolve`"


class Reasons:
    """For one consistent view."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._pauses = [pause.paused for pause in turn.tx.pauses.all()]
        self._parked = {job.subject for job in turn.tx.work.parked()}
        self._has_parts = turn.tx.records.has_claim_like(NEEDS)

    def of_record(self, standing: Standing) -> str | None:
        """None for a record that is settled, or is simply on its way."""
        waiting = f"item {standing.waiting} waits behind it" if standing.waiting else None
        return "; ".join(filter(None, [self._of_item(standing), waiting])) or None

    def of_export(self, export: Export) -> str | None:
        """None for an export that is simply on its way."""
        if exporting.next_subject(self._turn, export.id) in self._parked:
            return "parked"
        awaited = self._turn.tx.work.awaited(export.id)
        waits = self._waits(export.ordered.org, awaited) if awaited else None
        return self._paused(export.scope) or waits

    def _of_item(self, standing: Standing) -> str | None:
        if standing.phase is Phase.SETTLED:
            return _OVERTAKEN if standing.overtaken else None
        if self._parked & {standing.record, standing.message}:
            return "parked"
        if standing.blocked:
            return _BLOCKED
        if standing.phase is Phase.ESCALATED:
            is_blind = standing.finding is Finding.NO_RECIPE
            return _NO_RECIPE if is_blind else f"needs an operator: GIS holds {standing.finding}"
        if waits := self._asleep(standing):
            return waits

        sending = standing.phase in (Phase.READY, Phase.IN_FLIGHT)
        operation = standing.operation if sending else standing.export or standing.operation
        paused = self._paused(Scope(standing.org, standing.house, operation))
        if paused or standing.status is not Status.UNKNOWN:
            return paused
        if standing.finding:
            return f"GIS has not finished the message, and holds {standing.finding}"
        return "awaits a read-back"

    def _asleep(self, standing: Standing) -> str | None:
        awaited = self._turn.tx.work.awaited(standing.record)
        may_watch = self._has_parts and standing.phase is Phase.QUEUED
        item = self._item(standing) if (awaited.key if awaited else may_watch) else None
        if awaited and item and not item.is_unlinked:
            return (
                f"waits for {awaited.key!r} of {awaited.operation}, which was submitted for the "
                "row that this ends, and is not settled"
            )
        if item and item.is_watching:
            missing = self._turn.vaulted.filed(item.content).identity.needs[0]
            awaited = Awaited(natural_key=missing)
        return self._waits(standing.org, awaited) if awaited else None

    def _item(self, standing: Standing) -> Item | None:
        try:
            return self._turn.record(standing.record).shown
        except DamagedStreamError:  # which must not hide the other records
            return None

    def _paused(self, scope: Scope) -> str | None:
        covering = (pause for pause in self._pauses if pause.scope.covers(scope))
        return next((f"paused: {pause.why}" for pause in covering), None)

    def _waits(self, org: str, awaited: Awaited) -> str:
        if awaited.upload:
            upload = self._turn.upload(awaited.upload)
            held = "parked" if upload.id in self._parked else self._paused(upload.scope)
            done = f"{len(upload.held)} of {len(upload.attached.parts)} parts are sent"
            name = self._turn.vaulted.text(upload.attached.key)
            return f"waits for the upload of {name!r}: {held or done}"
        if awaited.book:
            return f"waits for the reference book {awaited.book.partition(' at ')[0]}"
        if awaited.natural_key:
            return (
                f"waits for {awaited.natural_key}, which GIS does not show; submit that, "
                "or `retry` once it is there"
            )
        wanted = Selection(org, awaited.operation, awaited.key)
        parent = next(iter(list(self._turn.tx.records.select(wanted))), None)
        state = f"is {parent.status}" if parent else "has not been submitted"
        if parent and parent.overtaken:
            state += ", but must be submitted again after the restore"
        return f"waits for its parent {awaited.key!r} of {awaited.operation}, which {state}"
