"""The actions that a form confirms, each of which happens once."""

from dataclasses import replace
from functools import partial

from gisrelay.api import submitting
from gisrelay.application.intake import outbox_consumer
from gisrelay.application.intake.naming import NameResolver
from gisrelay.application.operator import operator_commands, single_actions, unparking
from gisrelay.application.operator.selections import CommandContext
from gisrelay.application.operator.single_actions import once
from gisrelay.application.queries.directory import org_guid
from gisrelay.application.queries.filters import scope_of
from gisrelay.application.queries.incoming_lines import debt_request
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain import debt_answers
from gisrelay.domain.debt_answers import DebtAnswer
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.feed_rows import DebtRequest
from gisrelay.domain.feeds import DEBT_ANSWERS


class Confirmed:
    """Takes one action under a receipt. Get one from `Operator.once`.

    A later call with that receipt, from any process, does nothing and returns what the first did.
    An action that raises leaves no receipt.
    """

    def __init__(self, context: CommandContext, receipt: str) -> None:
        self._context = context
        self._receipt = receipt

    def pause(
        self, *, org: str | None = None, house: str | None = None, operation: str | None = None
    ) -> bool:
        """Pause that work, as `Operator.pause` does. False if it was paused already."""
        with read_unit(self._context.ports) as reading:
            scope = scope_of(reading, org, house, operation)
        action = partial(operator_commands.pause, scope=scope, note=self._context.note)
        return bool(once(self._context, self._receipt, "pause", scope.org or None, action))

    def end_pause(self, pause_id: str, *, org: str | None) -> bool:
        """End the one pause with that `PausedWork.id` and `org`. False if it was over already."""
        owner = self._org(org)
        action = partial(
            single_actions.end_pause, pause_id=pause_id, org=owner, note=self._context.note
        )
        return bool(once(self._context, self._receipt, "resume", owner, action))

    def retry_handler(self, name: str, cursor: int | None = None, *, org: str | None = None) -> int:
        """Offer a handler one of its parked outcomes again, or all. Returns how many."""
        owner, subject = self._org(org), f"handler:{name}" + (f":{cursor}" if cursor else "")

        def action(uow: UnitOfWork) -> int:
            return len(unparking.unpark(uow, subject, owner, self._context.note))

        return once(self._context, self._receipt, "retry_handler", owner, action)

    def answer_debt_request(self, org: str, request_id: str, answer: DebtAnswer) -> None:
        """Submit the answer to an incoming debt request, by the request's `gis_id`.

        Raises `InvalidRecordError`, or `ActionError` if an answer is known already. If GIS turns
        out to have one, this one is rejected unsent.
        """
        ports, owner = self._context.ports, org_guid(self._context.ports, org)
        outbox_consumer.take_all_in(ports)  # a host's own answer may be waiting there
        with read_unit(ports) as reading:
            request = debt_request(reading, owner, request_id).facts
        assert isinstance(request, DebtRequest), "it came in that feed"
        record = debt_answers.record_for(request_id, request, answer)
        checked = submitting.check_one(
            ports, DEBT_ANSWERS, NameResolver(ports), record, owner, None
        )
        if isinstance(checked, InvalidRecordError):
            raise checked
        # Forced, or an answer that was rejected could not be given again unchanged.
        submission = replace(checked, force=True, if_vacant=True, note=self._context.note)
        action = partial(single_actions.answer, request_id=request_id, submission=submission)
        once(self._context, self._receipt, "answer", owner, action)

    def _org(self, org: str | None) -> str | None:
        return None if org is None else org_guid(self._context.ports, org)
