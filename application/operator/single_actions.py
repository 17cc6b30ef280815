"""Pauses, resumes, retries a handler or answers a request once, however often a form is posted."""

from collections.abc import Callable

from gisrelay.application.intake import storing
from gisrelay.application.intake.validation import Submission
from gisrelay.application.operator import operator_commands
from gisrelay.application.operator.previewed_actions import KEEP_RECEIPTS_SECONDS
from gisrelay.application.operator.selections import CommandContext
from gisrelay.application.ports.console_queries import Group
from gisrelay.application.ports.receipts import Receipt
from gisrelay.application.queries.incoming_lines import debt_request
from gisrelay.application.queries.reports import paused_work
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import UnitOfWork, write_unit
from gisrelay.domain.catalogue import ActionPhrase, AnswerPhrase
from gisrelay.domain.errors import ActionError


def once(
    context: CommandContext,
    receipt: str,
    name: str,
    org: str | None,
    action: Callable[[UnitOfWork], int],
) -> int:
    """Take an action unless its receipt is stored, and return the count from its one run.

    The receipt commits with the action, so one that raises can be tried again.
    """
    if org is None:
        context.ports.limit.refuse_if_set()
    with write_unit(context.ports) as uow:
        if (found := uow.tx.receipts.get(receipt)) is None:
            done = int(action(uow))
            found = Receipt(receipt, name, None, Group(name, "", org), done, done, is_finished=True)
            uow.tx.receipts.remove_before(uow.now - KEEP_RECEIPTS_SECONDS)
            uow.tx.receipts.put(found, uow.now)
    context.wake_worker()
    return found.done


def end_pause(uow: UnitOfWork, pause_id: str, org: str | None, note: Note) -> int:
    """End the pause that an operator saw, and not a later one like it. Return 0 if it is over."""
    for pause in uow.tx.pauses.all():
        if (shown := paused_work(uow, pause)).id == pause_id and shown.org == org:
            if shown.follows_a_restore:
                raise ActionError(ActionPhrase.PAUSE_OF_A_RESTORE())
            operator_commands.end_pause(uow, pause.paused, note)
            return 1
    return 0


def answer(uow: UnitOfWork, request_id: str, submission: Submission) -> int:
    """Store the answer to a debt request, unless one stands already."""
    if not debt_request(uow, submission.org, request_id).can_be_answered:
        raise ActionError(AnswerPhrase.ANSWERED_ALREADY())
    return int(storing.store(uow, submission).new)
