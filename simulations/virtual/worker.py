"""Runs the production supervisor and actors as steps of the scheduler, instead of on threads."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from gisrelay.actors.actor_messages import (
    Answered,
    Behaviour,
    Failed,
    HungUp,
    LastMail,
    Mail,
    OwnMail,
    Wake,
)
from gisrelay.actors.connections import MAX_WAIT_SECONDS, NONE_CAME_FREE, Connections
from gisrelay.actors.supervisor import Limits, Supervisor
from gisrelay.application.aggregate_cache import AggregateCache
from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Answer, Call
from gisrelay.domain.errors import StorageError
from gisrelay.simulations.virtual.chance import Chance, Mishap
from gisrelay.simulations.virtual.network import Network
from gisrelay.simulations.virtual.scheduler import Scheduler

_STEP_SECONDS = 0.002
_RESTART_SECONDS = 30.0
_SHORTEST_SLEEP_SECONDS = 1e-4


class Watcher:
    """Is told what the virtual workers do. This base class ignores it all."""

    def started(self, worker: "VirtualWorker", messages: list[str]) -> None:
        """Note that the supervisor has started actors for these messages."""

    def called(self, worker: "VirtualWorker", message: str, call: Call) -> None:
        """Note that an actor's request is leaving, or has failed to get a connection."""

    def failed(self, worker: "VirtualWorker", failed: Failed) -> None:
        """Note that an actor has raised."""

    def noted(self, what: str) -> None:
        """Note something that the log will not show."""


@dataclass(slots=True)
class Machine:
    """The ports, clock, network and chance that the workers of one simulation share."""

    ports: Ports
    limits: Limits
    scheduler: Scheduler
    chance: Chance
    network: Network
    watcher: Watcher = field(default_factory=Watcher)
    workers: list["VirtualWorker"] = field(default_factory=list)

    def wake_all(self) -> None:
        """Wake every worker, in place of a real worker's regular look at the database."""
        for worker in self.workers:
            worker.wake()


class VirtualWorker:
    """A simulated worker process. When it is killed, only the database survives."""

    def __init__(self, machine: Machine, *, until_idle: bool, focus: str | None = None) -> None:
        self.life = 0
        self._machine = machine
        self._until_idle = until_idle
        self.focus = focus
        self._ended = False
        self._stalled_until = 0.0
        self._tick_at: float | None = None
        self.supervisor = self._boot()
        machine.workers.append(self)
        self.wake()

    def wake(self) -> None:
        """Make the supervisor look for new work now."""
        self._tick_in(0)

    def wait(self, timeout_seconds: float | None = None) -> bool:
        """Let virtual time pass until the worker has ended."""
        return self._machine.scheduler.run(timeout_seconds, until=lambda: self._ended)

    def stop(self) -> None:
        """End the worker in good order, giving up its leases."""
        if not self._ended:
            self.kill(restart_after_seconds=None)
            with suppress(StorageError):
                self.supervisor.close()
            self._machine.wake_all()

    def kill(self, restart_after_seconds: float | None) -> None:
        """End the worker between two steps, as SIGKILL would. Requests in flight still arrive.

        It starts again after `restart_after_seconds`, unless that is None.
        """
        self.life += 1
        self._tick_at = None
        if restart_after_seconds is None:
            self._ended = True
            self._machine.workers.remove(self)
            return
        self._machine.watcher.noted(f"a worker is killed for {restart_after_seconds:.0f} s")
        self.supervisor = self._boot()
        self._stalled_until = self._machine.scheduler.time + restart_after_seconds
        self.wake()

    def stall(self, seconds: float) -> None:
        """Freeze the worker between two steps, as SIGSTOP would."""
        self._machine.watcher.noted(f"a worker stalls for {seconds:.0f} s")
        self._stalled_until = self._machine.scheduler.time + seconds

    def _boot(self) -> Supervisor:
        self.calling: set[str] = set()  # the subjects whose requests have left and await answers
        self._connections = Connections(self._machine.limits.connections)
        self._waiting: dict[str, Callable[[], None]] = {}  # the calls that lack a connection
        ports = replace(self._machine.ports, aggregate_cache=AggregateCache())
        return Supervisor(
            ports, self._machine.limits, until_idle=self._until_idle, focus=self.focus
        )

    def _later(self, seconds: float, step: Callable[[], None], life: int) -> None:
        self._machine.scheduler.after(seconds, partial(self._take, step, life))

    def _take(self, step: Callable[[], None], life: int) -> None:
        """Take a step, unless the worker has been killed since. A frozen worker takes it later."""
        if life != self.life or self._ended:
            return
        if (frozen := self._stalled_until - self._machine.scheduler.time) > 0:
            self._later(frozen + self._moment(), step, life)
        else:
            step()

    def _moment(self) -> float:
        """Return how long a step takes. It is random, which shuffles different actors' steps."""
        return _STEP_SECONDS * self._machine.chance.random.random()

    def _tick_in(self, seconds: float) -> None:
        at = self._machine.scheduler.time + seconds
        if self._tick_at is None or at < self._tick_at:
            self._tick_at = at
            self._later(seconds, partial(self._tick, at), self.life)

    def _tick(self, planned_for: float) -> None:
        if planned_for != self._tick_at:  # an earlier one took its place
            return
        self._tick_at = None
        had_answers = self.supervisor.has_answers
        plan = self.supervisor.tick()
        if had_answers and not self.supervisor.has_answers:
            self._machine.wake_all()
        if plan.actors:
            self._machine.watcher.started(self, [actor.subject for actor in plan.actors])
        for actor in plan.actors:
            self._connections.ask(actor.subject, self.supervisor.org_of(actor.subject))
        for actor in (*plan.actors, *plan.handlers):
            self._post(actor, self.life, Wake())
        if plan.idle:
            self.stop()
        elif plan.wake_at is not None:
            seconds = plan.wake_at - self._machine.scheduler.now()
            self._tick_in(max(seconds, _SHORTEST_SLEEP_SECONDS))

    def _post(self, actor: Behaviour, life: int, mail: Mail) -> None:
        self._later(self._moment(), partial(self._deliver, actor, mail), life)

    def _deliver(self, actor: Behaviour, mail: Mail) -> None:
        if self._struck_down(partial(self._deliver, actor, mail)):
            return
        effect: Call | OwnMail | LastMail
        try:
            effect = actor.receive(mail)
        except Exception as error:  # noqa: BLE001 - as the pykka shell does
            effect = Failed(actor.subject, error)
            self._machine.watcher.failed(self, effect)

        if isinstance(effect, OwnMail):
            self._post(actor, self.life, effect)
        elif isinstance(effect, Call):
            self._later(self._moment(), partial(self._await_connection, actor, effect), self.life)
        else:
            self._later(self._moment(), partial(self._report, effect), self.life)

    def _await_connection(self, actor: Behaviour, call: Call) -> None:
        def give_up() -> None:
            if self._waiting.get(actor.subject) is leave:
                del self._waiting[actor.subject]
                self._machine.watcher.called(self, actor.subject, call)
                answered(NONE_CAME_FREE)

        answered = partial(self._answered, actor, self.life, self._machine.scheduler.time)
        leave = partial(self._call, actor, call, answered)
        if self._connections.holds(actor.subject):
            leave()
        else:
            self._waiting[actor.subject] = leave
            self._later(MAX_WAIT_SECONDS, give_up, self.life)

    def _call(self, actor: Behaviour, call: Call, answered: Callable[[Answer], None]) -> None:
        if not self._struck_down(partial(self._call, actor, call, answered)):
            self.calling.add(actor.subject)
            self._machine.watcher.called(self, actor.subject, call)
            self._machine.network.carry(call, answered)

    def _answered(self, actor: Behaviour, life: int, began_at: float, answer: Answer) -> None:
        mail = HungUp(actor.subject, answer.status, self._machine.scheduler.time - began_at)
        self._later(0, partial(self._hang_up, mail), life)
        self._post(actor, life, answer)

    def _hang_up(self, mail: HungUp) -> None:
        self._give_back(mail.subject)
        if self.supervisor.receive(mail):
            self.wake()

    def _give_back(self, subject: str) -> None:
        self.calling.discard(subject)
        for served in self._connections.give_back(subject):
            if leave := self._waiting.pop(served, None):
                self._later(self._moment(), leave, self.life)

    def _report(self, mail: LastMail) -> None:
        self._give_back(mail.subject)
        self.supervisor.receive(mail)
        if isinstance(mail, Answered):  # it is no news to other workers until it is committed
            self._later(self._moment(), self.wake, self.life)
        else:
            self._machine.wake_all()

    def _struck_down(self, step: Callable[[], None]) -> bool:
        """Return whether the worker dies or freezes just before this step."""
        machine = self._machine
        random = machine.chance.random
        if machine.chance.strikes(Mishap.KILL_WORKER):
            self.kill(_RESTART_SECONDS * random.random())
        elif machine.chance.strikes(Mishap.STALL_WORKER):
            self.stall(machine.ports.timing.lease * (1 + 3 * random.random()))
            self._later(0, step, self.life)
        else:
            return False
        machine.wake_all()
        return True
