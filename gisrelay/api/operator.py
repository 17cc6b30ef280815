"""The operator's actions, as the Python API offers them."""

from typing import Unpack

from gisrelay.api.confirmed import Confirmed
from gisrelay.application.operator import operator_commands, previewed_actions, selections, stands
from gisrelay.application.operator.selections import Actions, CommandContext, accepting, answering
from gisrelay.application.queries.action_previews import SeenSelection
from gisrelay.application.queries.filters import Where, scope_of
from gisrelay.application.unit_of_work import write_unit
from gisrelay.domain.record.events import Answer


class Operator:
    """Takes actions in a person's name, which the log records. Get one from `Relay.operator`.

    An action on records takes a `key`, or the filters `org`, `operation`, `house` and `status`.
    Given a key, an action that does not fit raises `ActionError`. Given filters alone, it skips the
    records that it does not fit.
    """

    def __init__(self, context: CommandContext) -> None:
        self._context = context

    def retry(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Try again: resubmit a rejected or cancelled record, recheck an unknown one, or unpark.

        The key may also be the `subject` of whatever is parked. A filter leaves alone what an
        operator resolved as rejected, and what was cancelled unless that is its `status`.
        """
        return selections.retry(self._context, key, where)

    def cancel(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Cancel a pending record that is not yet in a message, or a refused row of the outbox.

        It also dismisses a rejected record that is obsolete, given its key or that `status`.
        """
        return selections.cancel(self._context, key, where)

    def resolve_same(
        self, key: str | None = None, gis_id: str | None = None, **where: Unpack[Where]
    ) -> Actions:
        """Say that a record's lookalike in GIS is the same thing, so the record takes that row.

        `gis_id` picks one of several lookalikes.
        """
        return selections.apply(self._context, answering(Answer.SAME, gis_id), key, where)

    def resolve_new(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Say that GIS does not hold a record yet, whatever looks like it, so it is created."""
        return selections.apply(self._context, answering(Answer.NEW), key, where)

    def resolve_overwrite(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Send a record although GIS will lose the fields that its export withheld."""
        return selections.apply(self._context, answering(Answer.OVERWRITE), key, where)

    def resend(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Send an unknown record in a new message. If the old one lands too, GIS holds both."""
        return selections.apply(self._context, operator_commands.resend, key, where)

    def repair(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Send a record again that GIS now shows otherwise than it was accepted.

        GIS is read afresh first. The fields that the record leaves out keep GIS's values.
        """
        return selections.apply(self._context, operator_commands.repair, key, where)

    def resolve_accepted(
        self, key: str, gis_id: str | None = None, **where: Unpack[Where]
    ) -> Actions:
        """Declare that GIS holds an unknown record. An update knows its `gis_id` already."""
        return selections.apply(self._context, accepting(gis_id), key, where)

    def resolve_rejected(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Declare that GIS does not hold an unknown record, and never will."""
        return selections.apply(self._context, operator_commands.resolve_rejected, key, where)

    def erase(self, key: str | None = None, **where: Unpack[Where]) -> Actions:
        """Erase settled records for good, with every raw message that carried or listed them.

        It rewrites the database file, and holds up other writers meanwhile. GIS is not told.
        The key may also be that of a refused row of the outbox, or the `gis_id` of incoming rows,
        or an orgPPAGUID: that erases the name which GIS gave for the organisation.
        """
        return selections.erase(self._context, key, where)

    def pause(
        self, *, org: str | None = None, house: str | None = None, operation: str | None = None
    ) -> bool:
        """Make no calls for that work, or for any, until `resume`. False if already paused."""
        with write_unit(self._context.ports) as uow:
            return operator_commands.pause(
                uow, scope_of(uow, org, house, operation), self._context.note
            )

    def resume(
        self, *, org: str | None = None, house: str | None = None, operation: str | None = None
    ) -> int:
        """End the pauses within that work, or all pauses. Returns how many ended."""
        with write_unit(self._context.ports) as uow:
            ended = operator_commands.resume(
                uow, scope_of(uow, org, house, operation), self._context.note
            )
        self._context.wake_worker()
        return ended

    def rebind(self) -> bool:
        """Declare that the settings name the database's own stand of GIS, at a new address.

        Returns False if the database knew that address already.
        """
        self._context.ports.limit.refuse_if_set()
        with write_unit(self._context.ports) as uow:
            return stands.rebind(uow, self._context.note)

    def once(self, receipt: str) -> Confirmed:
        """Return the actions that happen only once for a `receipt`, such as the GUID of a form."""
        return Confirmed(self._context, receipt)

    def as_seen(self, action: str, seen: SeenSelection, gis_id: str | None = None) -> int:
        """Apply one of the console's actions to exactly what its confirmation page showed.

        A record that has changed since, or has joined the group since, is left alone. Returns how
        many it was done for. A second call with the same `seen` repeats nothing, and returns the
        same. An action on one record raises `ActionError` if refused, and can then be tried again.
        """
        return previewed_actions.apply(self._context, action, seen, gis_id).done
