"""Runs one trial: a phase with faults, a phase with GIS healed, and then the invariants' checks."""

import hashlib
import logging
from contextlib import ExitStack
from dataclasses import replace
from random import Random
from typing import Self

from gisrelay.actors.actor_messages import Failed
from gisrelay.application.delivery.pausing import apply_event
from gisrelay.application.ports.gateway import Call
from gisrelay.application.ports.work import Urgency
from gisrelay.application.unit_of_work import write_unit
from gisrelay.domain.organisation import Cause, Resumed
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.simulations.invariants import INVARIANTS
from gisrelay.simulations.invariants.invariant import Violation
from gisrelay.simulations.trials import backups, questions
from gisrelay.simulations.trials.alterations import Alterations
from gisrelay.simulations.trials.comparing import Comparing
from gisrelay.simulations.trials.conditions import Conditions, build_sandbox, play_world_step
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.host import Host
from gisrelay.simulations.trials.ledger import Ledger
from gisrelay.simulations.trials.operator import operate
from gisrelay.simulations.trials.outsiders import Outsiders
from gisrelay.simulations.trials.steps import (
    Alter,
    AnswerDebt,
    Await,
    BackUp,
    BankReports,
    Edit,
    Existing,
    Fetch,
    Force,
    Hand,
    Kill,
    Operate,
    Outsider,
    Repair,
    Repeat,
    Restore,
    RunDiff,
    Step,
    Submit,
)
from gisrelay.simulations.virtual.scheduler import EPOCH
from gisrelay.simulations.virtual.worker import VirtualWorker, Watcher

_MAX_STEPS = 100_000
_HEALING_ROUNDS = 12


class Trial(Watcher):
    """A sandbox with a simulated host, operator and other writers, watched by every invariant.

    Call `play` with the steps, then `finish` for the violations. Use the trial as a context
    manager, because it captures the lines of the `gisrelay` logger.
    """

    def __init__(self, conditions: Conditions | None = None) -> None:
        self.conditions = conditions or Conditions()
        self.box = build_sandbox(self.conditions)
        self.ledger = Ledger()
        self.notes: list[tuple[float, str]] = []
        self.invariants = [kind(self.box) for kind in INVARIANTS]
        self._host = Host(self.box, self.ledger)
        if (rate := self.conditions.handler_failures) is not None:
            self._host.add_handler(Random(f"handler {self.conditions.seed}"), rate)
        self._outsiders = Outsiders(self.box, self.ledger)
        self._alterations = Alterations(self.box, self.ledger)
        self._comparing = Comparing(self.box, self.ledger)
        self._backup: backups.Backup | None = None
        self._stack = ExitStack()
        self.box.machine.watcher = self
        self.box.machine.scheduler.steps_left = _MAX_STEPS
        self._start_workers()

    def __enter__(self) -> Self:
        logger = logging.getLogger("gisrelay")
        listener = _LogCapture(self.ledger.log_lines)
        self._stack.enter_context(self.box)
        self._stack.callback(setattr, logger, "propagate", logger.propagate)
        self._stack.callback(logger.setLevel, logger.level)
        self._stack.callback(logger.removeHandler, listener)
        logger.propagate = False
        logger.setLevel(logging.INFO)
        logger.addHandler(listener)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def play(self, *steps: Step) -> None:
        """Play steps of the faulty phase."""
        for step in steps:
            self.noted(repr(step))
            self._play(step)
            self._comparing.resume_control_checks()
            self._host.listen()
            self.box.machine.wake_all()

    def finish(self) -> list[Violation]:
        """Heal GIS, let the relay come to rest, run the last checks, and return all violations."""
        self.noted("healed")
        for invariant in self.invariants:
            invariant.before_healing()
        if self.ledger.handled is not None:
            self._host.mend_handler(and_retry=self.conditions.seed % 2 == 0)
        self._heal()
        self._end_feeds()
        self._comparing.finish()
        self._host.listen()
        evidence = Evidence(self.box, self.ledger)
        for invariant in self.invariants:
            invariant.at_rest(evidence)

        # GIS now applies even the endless hangs, which must not contradict any reported outcome.
        for worker in list(self.box.machine.workers):
            worker.stop()
        self.box.advance(DAY_SECONDS)
        self.box.gis.release()
        self.evidence = Evidence(self.box, self.ledger)
        for invariant in self.invariants:
            invariant.at_end(self.evidence)
        return self.violations

    @property
    def violations(self) -> list[Violation]:
        """The violations that the invariants have found so far."""
        return [each for invariant in self.invariants for each in invariant.violations]

    def digest(self) -> str:
        """Return a hash of the whole log. The log's references make it cover the vault too."""
        with self.box.store.read() as tx:
            return hashlib.sha256(b"".join(each for _, each in tx.log.hashes(0, 2**62))).hexdigest()

    def started(self, worker: VirtualWorker, messages: list[str]) -> None:
        for invariant in self.invariants:
            invariant.started(worker, messages)

    def called(self, worker: VirtualWorker, message: str, call: Call) -> None:
        for invariant in self.invariants:
            invariant.called(worker, message, call)

    def failed(self, worker: VirtualWorker, failed: Failed) -> None:
        self.noted(f"the actor of {failed.subject[:8]} raised {failed.error!r}")
        for invariant in self.invariants:
            invariant.failed(worker, failed)

    def noted(self, what: str) -> None:
        self.notes.append((self.box.now, what))

    def _play(self, step: Step) -> None:
        box = self.box
        match step:
            case Submit() | Hand() | Repeat() | Force() | AnswerDebt() | Fetch():
                self._host.play(step)
            case Existing() | Edit() | BankReports() | Outsider():
                self._outsiders.play(step)
            case Alter():
                self._alterations.play(step)
            case RunDiff() | Repair():
                self._comparing.play(step)
            case Await():
                before = self._count(step.event)
                box.advance(7 * DAY_SECONDS, until=lambda: self._count(step.event) > before)
            case Kill():
                for worker in box.machine.workers:
                    worker.kill(step.seconds)
            case Operate():
                operate(box, self.ledger, step)
            case BackUp():
                self._backup = backups.Backup(box, self.ledger)
            case Restore():
                self._restore(step)
            case _:
                play_world_step(box, step)

    def _restore(self, step: Restore) -> None:
        if self._backup is None:
            return
        # This is the last chance to check the part of the log that is about to go.
        before = Evidence(self.box, self.ledger)
        for invariant in self.invariants:
            invariant.at_end(before)
        self._backup.restore(step, before)
        for invariant in self.invariants:
            invariant.restored()

        self.box.advance(step.down_seconds)
        self._start_workers()
        backups.resume(self.box)
        self._host.submit_again()

    def _start_workers(self) -> None:
        for _ in range(self.conditions.workers):
            self.box.start_worker()

    def _count(self, event: str) -> int:
        """Count the log's events of that name."""
        with self.box.store.read() as tx:
            statement = "SELECT count(*) FROM stored_events WHERE topic LIKE '%.' || :event"
            return int(tx.sql.execute(statement, {"event": event})[0][0])

    def _heal(self) -> None:
        """Stop all faults, and let time pass until the relay has finished what it can."""
        box, timing = self.box, self.box.relay.ports.timing
        box.heal()
        box.gis.release(endless=False)
        # Only an operator's pauses are lifted: the others must end by themselves.
        with write_unit(box.relay.ports) as uow:
            for pause in uow.tx.pauses.all():
                if pause.paused.cause is Cause.OPERATOR:
                    apply_event(uow, Resumed(pause.paused.scope, Cause.OPERATOR))
        self.ledger.healed_at = box.machine.scheduler.now()
        # One round is long enough for every recheck and probe. Only stuck work needs many rounds.
        for _ in range(_HEALING_ROUNDS):
            box.advance(timing.recheck[-1] + DAY_SECONDS / 8)
            backups.release_lost_imports(box)
            is_resumed = self._comparing.resume_control_checks()
            is_unread = any(each.read_at is None for each in self.ledger.exports.values())
            if questions.answer_all(box, self.ledger) or is_unread or is_resumed:
                continue
            with box.store.read() as tx:
                if not tx.due_jobs.has_unpaused(Urgency.FOLLOW_UP) and not tx.pauses.all():
                    return

    def _end_feeds(self) -> None:
        """Let the feeds of incoming work catch up, then turn them off so the relay can idle."""
        machine = self.box.machine
        if not machine.ports.subscriptions:
            return
        # After a long stop, each round catches up by a month.
        months = int((self.ledger.healed_at - EPOCH) / (28 * DAY_SECONDS))
        self.box.advance((months + 1) * machine.ports.timing.incoming_every)
        machine.ports = replace(machine.ports, subscriptions=())
        for worker in machine.workers:
            worker.kill(restart_after_seconds=0)
        self.box.advance(DAY_SECONDS)


class _LogCapture(logging.Handler):
    """A logging handler that collects formatted lines in a list."""

    def __init__(self, lines: list[str]) -> None:
        super().__init__()
        self._lines = lines

    def emit(self, record: logging.LogRecord) -> None:
        self._lines.append(self.format(record))
