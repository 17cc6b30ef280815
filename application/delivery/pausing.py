"""Begins pauses, lets their probes through, and ends them.

A probe is the one message that a pause lets through now and then, to see if its cause is gone.
"""

from dataclasses import replace

from gisrelay.application.ports.work import Pause, Urgency
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.message.decisions import Decision, evidence
from gisrelay.domain.message.schedule import due_at
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Event, Evidence, Paused, Proof, Resumed, Scope, is_over
from gisrelay.domain.timing import step
from gisrelay.domain.values import Instant


def apply_event(uow: UnitOfWork, event: Event) -> None:
    """Append the event that begins or ends a pause, unless that would change nothing."""
    uow.change_organisation(uow.organisation(event.scope.org), event)


def start_probe(uow: UnitOfWork, message: str, scope: Scope) -> None:
    """Spend the due probe of each pause that lets this message through."""
    for pause in _covering(uow, scope):
        if pause.probe != message:
            probes = pause.probes + 1
            wait = step(pause.paused.probe_ladder(uow.ports.timing), probes)
            spent = replace(pause, probes=probes, probe_at=uow.now + wait, probe=message)
            uow.tx.pauses.put(spent)


def after_call(uow: UnitOfWork, message: Message, decision: Decision, begun_at: Instant) -> None:
    """End the pauses whose cause the call showed to be gone, and begin any that it ran into."""
    proven = evidence(message, decision, begun_at)
    for pause in _covering(uow, message.scope):
        paused = pause.paused
        if is_over(paused, pause.since, proven):
            apply_event(uow, Resumed(paused.scope, paused.cause))
        elif pause.probe != message.id:
            continue
        elif proven.served_at is not None:
            _probe_again(uow, pause)
        elif decision.pause or message.is_over or paused.until is Proof.ANSWER:
            uow.tx.pauses.put(replace(pause, probe=None))
        else:
            _await_probe(uow, pause, message)
    if decision.pause:
        apply_event(uow, decision.pause)


def after_attempt(
    uow: UnitOfWork, subject: str, scope: Scope, proven: Evidence, new_pause: Paused | None
) -> None:
    """Update the pauses after an attempt that has no later result: signing, or uploading."""
    for pause in _covering(uow, scope):
        if is_over(pause.paused, pause.since, proven):
            apply_event(uow, Resumed(pause.paused.scope, pause.paused.cause))
        elif pause.probe == subject and proven.answered_at is not None:
            _probe_again(uow, pause)
        elif pause.probe == subject:
            uow.tx.pauses.put(replace(pause, probe=None))
    if new_pause:
        apply_event(uow, new_pause)


def after_retirement(uow: UnitOfWork, message: Message) -> None:
    """Let another probe through at once if the retired message was one, since it made no call."""
    for pause in _covering(uow, message.scope):
        if pause.probe == message.id:
            _probe_again(uow, pause)


def pointless(uow: UnitOfWork) -> list[Resumed]:
    """Return a `Resumed` for each automatic pause that is due for a probe and holds no job back."""
    ended = []
    for pause in uow.tx.pauses.all():
        if pause.probe_at is None or pause.probe_at > uow.now:
            continue
        # Rechecks can never prove what the pause waits for. Once one gets through, it will do.
        got_through = pause.probe_at == pause.since
        counted = Urgency.FOLLOW_UP if got_through else Urgency.ROUTINE
        if not uow.tx.due_jobs.has_any(pause.paused.scope, counted):
            ended.append(Resumed(pause.paused.scope, pause.paused.cause))
    return ended


def _await_probe(uow: UnitOfWork, pause: Pause, probe: Message) -> None:
    """Put off the next probe while GIS works on this one, unless this one can prove nothing."""
    timing = uow.ports.timing
    if probe.acked_at is None or pause.probe_at is None:
        return
    poll_at, hangs_after = due_at(probe, timing), probe.acked_at + timing.export_patience(0)
    if poll_at is None or poll_at > hangs_after or probe.acked_at < pause.since:
        _probe_again(uow, pause)
    else:
        wait = step(pause.paused.probe_ladder(timing), pause.probes)
        uow.tx.pauses.put(replace(pause, probe_at=max(pause.probe_at, poll_at + wait)))


def _probe_again(uow: UnitOfWork, pause: Pause) -> None:
    """Let the next probe through at once: this one met no error, but did not prove enough."""
    # Due since the pause began, and so also for a run until idle, which began earlier than now.
    uow.tx.pauses.put(replace(pause, probe=None, probe_at=pause.since, probes=pause.probes - 1))


def _covering(uow: UnitOfWork, scope: Scope) -> list[Pause]:
    return [pause for pause in uow.tx.pauses.all() if pause.paused.scope.covers(scope)]
