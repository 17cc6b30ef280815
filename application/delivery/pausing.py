"""Begins pauses, lets their probes through, and ends them."""

from dataclasses import replace

from gisrelay.application.ports.work import Pause, Urgency
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.message.decisions import Decision, evidence
from gisrelay.domain.message.state import Message, due_at
from gisrelay.domain.organisation import Event, Evidence, Paused, Proof, Resumed, Scope, is_over
from gisrelay.domain.timing import step
from gisrelay.domain.values import Instant


def announce(uow: UnitOfWork, event: Event) -> None:
    """Begin or end a pause."""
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
    """End the pauses that the call disproved, and begin the one that it ran into."""
    shown = evidence(message, decision, begun_at)
    for pause in _covering(uow, message.scope):
        paused = pause.paused
        if is_over(paused, pause.since, shown):
            announce(uow, Resumed(paused.scope, paused.cause))
        elif pause.probe != message.id:
            continue
        elif shown.served_at is not None:
            _probe_again(uow, pause)
        elif decision.trouble or message.is_over or paused.until is Proof.ANSWER:
            uow.tx.pauses.put(replace(pause, probe=None))
        else:
            _await_probe(uow, pause, message)
    if decision.trouble:
        announce(uow, decision.trouble)


def after_attempt(
    uow: UnitOfWork, subject: str, scope: Scope, shown: Evidence, trouble: Paused | None
) -> None:
    """Likewise for an attempt that leaves no result to wait for: a signature, or a file's part."""
    for pause in _covering(uow, scope):
        if is_over(pause.paused, pause.since, shown):
            announce(uow, Resumed(pause.paused.scope, pause.paused.cause))
        elif pause.probe == subject and shown.answered_at is not None:
            _probe_again(uow, pause)
        elif pause.probe == subject:
            uow.tx.pauses.put(replace(pause, probe=None))
    if trouble:
        announce(uow, trouble)


def after_retirement(uow: UnitOfWork, message: Message) -> None:
    """A probe that made no call has not been spent."""
    for pause in _covering(uow, message.scope):
        if pause.probe == message.id:
            _probe_again(uow, pause)


def pointless(uow: UnitOfWork) -> list[Resumed]:
    """The ends of the automatic pauses that are due for a probe and hold nothing back."""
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
    """A probe that GIS is working on keeps its place. One that can prove nothing gives it up."""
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
    """The probe met no trouble but did not prove enough, so the next one need not wait."""
    # Due since the pause began, and so also for a run until idle, which began earlier than now.
    uow.tx.pauses.put(replace(pause, probe=None, probe_at=pause.since, probes=pause.probes - 1))


def _covering(uow: UnitOfWork, scope: Scope) -> list[Pause]:
    return [pause for pause in uow.tx.pauses.all() if pause.paused.scope.covers(scope)]
