"""Carries out an operator's commands on one record or one scope, and records who acted and why."""

import re
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from gisrelay.application import projections
from gisrelay.application.claims import id_claim
from gisrelay.application.comparing import amendments
from gisrelay.application.delivery import apply_import
from gisrelay.application.intake import validation
from gisrelay.application.intake.conflicts import refuse_again, refuse_retry
from gisrelay.application.parking import ParkableJob
from gisrelay.application.recovery import restoring, send_journal
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import ActionPhrase
from gisrelay.domain.errors import ActionError, InvalidRecordError
from gisrelay.domain.organisation import Cause, Paused, Proof, Resumed, Scope, is_news
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.record import actions
from gisrelay.domain.record.decisions import can_be_forced
from gisrelay.domain.record.events import Answer, Event, Linked, Status, Submitted
from gisrelay.domain.record.state import Record


def retry(uow: UnitOfWork, record: Record, note: Note) -> None:
    """Move a record on: submit it again, recheck it now, wake it or unpark it, whichever fits."""
    if uow.tx.parking.is_parked(record.id):
        record = apply_import.catch_up(uow, record)
    item = record.shown
    messages = [] if item.settled else list(filter(None, [item.awaited_read, item.message]))
    own = {record.id, *messages, *item.submitted.files}
    parked = set(filter(uow.tx.parking.is_parked, own))
    held = bool(parked or uow.tx.work.awaited(record.id) or item.is_watching)
    events = actions.retry(record, uow.vault.put_note(record.id, note), held=held)
    if any(isinstance(event, Submitted) for event in events):
        if uow.vault.is_damaged(structs.replace(item, snapshot=None)):
            raise ActionError(ActionPhrase.DAMAGED())
        try:
            refuse_retry(uow, record)
        except InvalidRecordError as error:
            raise ActionError(error.text) from error

    uow.change_record(record.id, record, events)
    for subject in sorted(parked):
        ParkableJob(subject).unpark(uow)
    for message in messages:
        if job := projections.asked_job(uow.message(message), uow.now):
            uow.tx.work.put(job)


def cancel(uow: UnitOfWork, record: Record, note: Note) -> None:
    """Drop the item that is not yet in a message, or dismiss a rejected one."""
    scope = Scope(record.org, record.items[-1].house, record.operation)
    for held in (pause.paused for pause in uow.tx.pauses.all()):
        if held.cause in (Cause.RESTORED, Cause.LOST_IMPORT) and held.scope.covers(scope):
            raise ActionError(ActionPhrase.RESTORED())
    events = actions.cancel(record, uow.vault.put_note(record.id, note))
    _decide(uow, record, events)


def answer(
    uow: UnitOfWork, record: Record, note: Note, said: Answer, gis_id: str | None = None
) -> None:
    """Answer the question that holds an item back. It then gets a new snapshot."""
    item, rival = record.shown, uow.tx.claims.rival
    rows = item.question.rows if item.question else ()
    owned = {row for row in rows if rival(record.id, record.org, record.operation, id_claim(row))}
    answered = actions.answer(
        record, uow.vault.put_note(record.id, note), said, gis_id, owned=owned
    )
    # Rows with no natural key are equal to the item, so any of them will do.
    is_a_choice = uow.vault.validated(item.content).identity.natural_key and not gis_id
    if answered.gis_id and is_a_choice and len(free := set(rows) - owned) > 1:
        raise ActionError(ActionPhrase.SEVERAL_LOOKALIKES(rows=", ".join(sorted(free))))
    uow.change_record(record.id, record, [answered])


def resend(uow: UnitOfWork, record: Record, note: Note) -> None:
    """Put an unknown item in a new message."""
    events = actions.resend(record, uow.vault.put_note(record.id, note))
    uow.change_record(record.id, record, events)


def force(uow: UnitOfWork, record: Record, note: Note) -> None:
    """Send a record again as `submit --force` would, whether or not drift was noted."""
    latest = record.latest
    if latest.status is Status.REJECTED and not latest.submitted.refused and can_be_forced(record):
        retry(uow, record, note)
    else:
        repair(uow, record, note, is_forced=True)


def repair(uow: UnitOfWork, record: Record, note: Note, *, is_forced: bool = False) -> None:
    """Submit a drifted record's accepted item again. What an adoption gave is now to be sent.

    An amendment goes with the earlier fields that it left be, since those may have drifted.
    """
    submitted = actions.repair(record, uow.vault.put_note(record.id, note), is_forced=is_forced)
    if uow.vault.is_damaged(record.accepted or record.shown):
        raise ActionError(ActionPhrase.DAMAGED())
    content, recipe = uow.vault.content(submitted.content), uow.ports.recipes.recipe(submitted)
    try:
        if content.adopt:
            whole = replace(content, adopt=False)
            validated = validation.validate_content(uow.ports, record.operation, recipe, whole)
            ref = uow.vault.put_validated(record.id, validated)
            submitted = replace(submitted, content=ref, forced=False)
        refuse_again(uow, record, submitted)
        widened = _widened(uow, recipe, record, submitted.item)
    except InvalidRecordError as error:
        raise ActionError(ActionPhrase.UNSENDABLE(cause=error.text)) from error
    uow.change_record(record.id, record, [submitted, *widened])


def _widened(uow: UnitOfWork, recipe: Recipe, record: Record, number: int) -> list[Linked]:
    """Return the event, if one is needed, that gives item `number` all that drift watches.

    What was submitted stays as it is, so that the host's next repeat of it is still unchanged.
    """
    assert record.accepted is not None, "only an accepted item can drift"
    content = amendments.in_full(uow, recipe, record, record.accepted)
    is_plain = not record.accepted.submitted.amends or content.adopt
    if is_plain or content == uow.vault.content(record.accepted.submitted.content):
        return []
    validated = validation.validate_content(uow.ports, record.operation, recipe, content)
    return [Linked(number, uow.vault.put_validated(record.id, validated))]


def resolve_accepted(uow: UnitOfWork, record: Record, note: Note, gis_id: str | None) -> None:
    """Settle an unknown item as accepted."""
    recipe = uow.ports.recipes.recipe_or_default(record.shown.submitted)
    if gis_id is not None and isinstance(recipe, Recipe) and not recipe.has_id:
        raise ActionError(ActionPhrase.NO_ID())
    if gis_id is not None and not re.fullmatch(recipe.id_pattern, gis_id):
        raise ActionError(ActionPhrase.MALFORMED_ID(gis_id=f"{gis_id!r:.60}"))
    ref = uow.vault.put_note(record.id, note)
    settled = actions.resolve_accepted(record, ref, gis_id, needs_id=recipe.needs_id)
    claim = id_claim(str(settled.gis_id))
    if rival := uow.tx.claims.rival(record.id, record.org, record.operation, claim):
        key = uow.vault.text(uow.record(rival).key)
        raise ActionError(ActionPhrase.ID_TAKEN(gis_id=str(settled.gis_id), key=repr(key)))
    _decide(uow, record, [settled])


def resolve_rejected(uow: UnitOfWork, record: Record, note: Note) -> None:
    """Settle an unknown item as rejected."""
    events = actions.resolve_rejected(record, uow.vault.put_note(record.id, note))
    _decide(uow, record, events)


def pause(uow: UnitOfWork, scope: Scope, note: Note) -> bool:
    """Hold the scope's work until `resume`. Return False if an operator has paused it already."""
    organisation = uow.organisation(scope.org)
    if not is_news(organisation, Paused(scope, Cause.OPERATOR, Proof.OPERATOR)):
        return False
    ref = uow.vault.put_note(organisation.id, note)
    uow.change_organisation(organisation, Paused(scope, Cause.OPERATOR, Proof.OPERATOR, note=ref))
    send_journal.note_pause(uow, scope)
    return True


def resume(uow: UnitOfWork, scope: Scope, note: Note) -> int:
    """End the pauses within the scope, whatever their cause, and return how many ended."""
    within = [each.paused for each in uow.tx.pauses.all() if scope.covers(each.paused.scope)]
    # Ending a lost import's pause can make a duplicate, so only a `resume` that names it may.
    within = [
        each
        for each in within
        if each.cause is not Cause.LOST_IMPORT
        or (scope.house if each.scope.house else scope.operation)
    ]
    # The `resume` that follows a restore must not end an operator's own pause in passing.
    if any(each.cause is Cause.RESTORED for each in within):
        within = [each for each in within if each.cause is not Cause.OPERATOR]
    # A restore's pause ends last, since that begins pauses of its own, which must stay.
    within.sort(key=lambda paused: paused.cause is Cause.RESTORED)
    for paused in within:
        end_pause(uow, paused, note)
    return len(within)


def end_pause(uow: UnitOfWork, paused: Paused, note: Note) -> None:
    """End one pause, and none that lies within it."""
    organisation = uow.organisation(paused.scope.org)
    ref = uow.vault.put_note(organisation.id, note)
    uow.change_organisation(organisation, Resumed(paused.scope, paused.cause, ref))
    if paused.cause is Cause.OPERATOR:
        send_journal.note_resume(uow, paused.scope)
    elif paused.cause is Cause.RESTORED:
        restoring.resume_after_restore(uow, note)
    elif paused.cause is Cause.LOST_IMPORT:
        restoring.release_house(uow, paused.scope)


def _decide(uow: UnitOfWork, record: Record, events: Sequence[Event]) -> None:
    """Settle an item on an operator's word, and note it in the marks so no restore undoes it."""
    send_journal.note_decision(uow, record, uow.change_record(record.id, record, events))
