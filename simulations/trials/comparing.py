"""Simulates the operator who runs `diff`, repairs drift, and resumes a failed control check."""

from contextlib import suppress
from dataclasses import replace
from random import Random
from typing import NamedTuple

from gisrelay.domain.content import HOUSE
from gisrelay.domain.errors import ActionError, StorageError
from gisrelay.domain.organisation import Cause
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials import changes
from gisrelay.simulations.trials.ledger import DiffRun, Ledger
from gisrelay.simulations.trials.milestones import Milestone
from gisrelay.simulations.trials.steps import CANARY, Repair, RunDiff

_PATIENCE_SECONDS = 600


class _Subject(NamedTuple):
    """What one diff compares. With no `house`, it covers all of the organisation's."""

    org: str
    operation: str
    house: str | None


class _Interrupted(BaseException):
    """The operator has pressed Ctrl-C."""


class Comparing:
    """Does what the operator does about drift, and notes it in the ledger."""

    def __init__(self, box: Sandbox, ledger: Ledger) -> None:
        self._box = box
        self._ledger = ledger
        self._stopped_at: float | None = None  # when the first diff began that was not finished

    def play(self, step: RunDiff | Repair) -> None:
        """Run a diff of one operation and organisation, or repair some of the drifted records."""
        random = Random(step.pick)
        if isinstance(step, Repair):
            self._repair(random)
        elif subjects := self._subjects():
            org, operation, house = random.choice(subjects)
            # Finding an organisation's houses takes several exports, so most diffs name one.
            subject = _Subject(org, operation, house if random.random() < 0.75 else None)
            self._diff(subject, _PATIENCE_SECONDS, fresh=random.random() < 0.5)

    def resume_control_checks(self) -> bool:
        """End the pause of each failed control check, and return whether there was one."""
        with self._box.store.read() as tx:
            pauses = [each.paused for each in tx.pauses.all()]
        # `resume` would end the wait for a lost import too, which is for `backups` to end.
        if any(each.cause is Cause.LOST_IMPORT for each in pauses):
            return False
        failed = [each for each in pauses if each.cause is Cause.CONTROL_CHECK]
        for paused in failed:
            self._box.relay.operator(CANARY, CANARY).resume(operation=paused.scope.operation)
        return bool(failed)

    def finish(self) -> None:
        """Compare everything with a healed GIS: by the schedule if there is one, then by `diff`."""
        box, machine = self._box, self._box.machine
        if machine.ports.compared:
            self._ledger.round_began_at = machine.scheduler.now()
            box.advance(machine.ports.timing.compare_every + DAY_SECONDS / 8)
            self._ledger.after_round = list(box.relay.results())
            machine.ports = replace(machine.ports, compared=())  # so that the relay can idle
            for worker in machine.workers:
                worker.kill(restart_after_seconds=0)
            box.advance(DAY_SECONDS / 8)
        for subject in self._subjects():
            self._diff(subject, DAY_SECONDS / 2, fresh=True, is_final=True)
        self.resume_control_checks()
        if box.relay.summary().paused:  # a diff's denied export leaves a pause until its probe
            box.advance(DAY_SECONDS / 8)

    def _subjects(self) -> list[_Subject]:
        """Return each organisation, operation and house that the host has submitted records of."""
        items = self._ledger.items.items()
        return sorted({_Subject(at[0][0], n.operation, n.context.get(HOUSE)) for at, n in items})

    def _diff(
        self, subject: _Subject, patience: float, *, fresh: bool, is_final: bool = False
    ) -> None:
        """Run a diff, and stop it if it takes longer than `patience` seconds."""
        box, began_at, is_running = self._box, self._box.now, True

        def interrupt() -> None:
            if is_running:
                raise _Interrupted

        box.machine.scheduler.after(patience, interrupt)
        org, operation, house = subject
        versions = dict(sorted(self._ledger.items.keys()))
        try:
            found = box.relay.org(org).diff(operation, house=house, fresh=fresh)
        except (_Interrupted, StorageError):  # a command does not outlast a failing database
            self._stopped_at = self._stopped_at or began_at
            self._ledger.reached.add(Milestone.DIFF_STOPPED)
            return
        finally:
            is_running = False
        read_from = began_at if fresh else self._stopped_at or began_at
        run = DiffRun(org, operation, found, versions, read_from, box.now, is_final)
        self._ledger.diffs.append(run)

    def _repair(self, random: Random) -> None:
        ledger, operator = self._ledger, self._box.relay.operator(CANARY, CANARY)
        drifted = [each for each in self._box.relay.results() if each.drift]
        for record in (each for each in drifted if random.random() < 0.7):
            name = (record.org, record.key)
            with suppress(ActionError):
                operator.repair(record.key, org=record.org)
                versions, accepted = ledger.versions(name), changes.accepted_items(ledger)[name]
                ledger.items[name, max(versions) + 1] = replace(
                    versions[accepted], at=self._box.now, adopt=False, is_repeat=False
                )
                ledger.reached.add(Milestone.REPAIRED)
