"""Runs the supervisor and its actors on pykka's threads, in real time.

Each call has a pykka actor to itself: a shell, which passes its mail to the call's behaviour.
Starting a thread costs more than most calls do, so a shell that has finished is given the next one.
"""

import logging
import os
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import pykka

from gisrelay.actors.actor_messages import Behaviour, Failed, HungUp, LastMail, Wake
from gisrelay.actors.connections import MAX_WAIT_SECONDS, NONE_CAME_FREE, Connections
from gisrelay.actors.supervisor import Plan, Supervisor
from gisrelay.application.ports import Clock
from gisrelay.application.ports.gateway import Answer, Call, Transport
from gisrelay.application.ports.store import NewerFormatError
from gisrelay.application.recovery.worker_heartbeat import BEAT_EVERY_SECONDS
from gisrelay.domain.errors import RelayError, StorageError

logger = logging.getLogger("gisrelay")

LOOK_EVERY_SECONDS = 0.25
"""How often an idle worker looks for work, since another process that submits cannot wake it."""

DRAIN_SECONDS = 2.0
"""On stopping, calls get this long to end, and this long again once they are broken off."""

STOP_SECONDS = 10.0
"""The longest that `Worker.stop` waits."""

SHELL_IDLE_SECONDS = 1.0
"""A shell that has had no behaviour for this long is stopped."""


@dataclass(frozen=True, slots=True)
class _Become:
    """Gives an idle shell its next behaviour."""

    behaviour: Behaviour


@dataclass(frozen=True, slots=True)
class _StopWhenIdle:
    """Asks a shell to stop as soon as its behaviour, if it has one, has ended."""


@dataclass(frozen=True, slots=True)
class _Tick:
    """Asks the supervisor to start what is due, and to answer with its plan."""


@dataclass(frozen=True, slots=True)
class _IsBusy:
    """Asks the supervisor whether any actor is live."""


class _Gate:
    """Makes calls wait for their connections. All the shells' threads share it."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._lock = threading.Lock()
        self._waiting: dict[str, threading.Lock] = {}  # each is released at its turn

    def ask(self, subject: str, org: str) -> None:
        """Put a new call in the queue for a connection."""
        with self._lock:
            self._connections.ask(subject, org)

    def wait(self, subject: str) -> bool:
        """Wait a moment for the call's connection, and return whether it has one."""
        with self._lock:
            if self._connections.holds(subject):
                return True
            served = self._waiting[subject] = threading.Lock()
            served.acquire()
        return served.acquire(timeout=MAX_WAIT_SECONDS)

    def give_back(self, subject: str) -> None:
        """End a call's wait or take its connection, and let the next call go."""
        with self._lock:
            self._waiting.pop(subject, None)
            for each in self._connections.give_back(subject):
                if served := self._waiting.pop(each, None):
                    served.release()


class _ActorShell(pykka.ThreadingActor):
    """Runs one behaviour at a time, and makes the calls that the behaviour asks for."""

    use_daemon_thread = True

    def __init__(self, transport: Transport, gate: _Gate, supervisor: pykka.ActorRef[Any]) -> None:
        super().__init__()
        self._transport = transport
        self._gate = gate
        self._supervisor = supervisor

    def on_receive(self, message: _Become | _StopWhenIdle) -> None:
        if isinstance(message, _StopWhenIdle):
            self.stop()
            return
        behaviour = message.behaviour
        try:
            self._tell_supervisor(self._run(behaviour))
        # Left to pykka, an exception would kill us silently, and SystemExit the host's actors too.
        except BaseException as error:  # noqa: BLE001
            self._tell_supervisor(Failed(behaviour.subject, error))

    def _run(self, behaviour: Behaviour) -> LastMail:
        """Take a behaviour through all its steps. Its own mail need not queue: no other comes."""
        effect = behaviour.receive(Wake())
        while not isinstance(effect, LastMail):
            mail = self._call(behaviour, effect) if isinstance(effect, Call) else effect
            effect = behaviour.receive(mail)
        return effect

    def _call(self, behaviour: Behaviour, call: Call) -> Answer:
        subject, began_at = behaviour.subject, time.monotonic()
        answer = self._transport.call(call) if self._gate.wait(subject) else NONE_CAME_FREE
        self._tell_supervisor(HungUp(subject, answer.status, time.monotonic() - began_at))
        return answer

    def _tell_supervisor(self, mail: HungUp | LastMail) -> None:
        self._gate.give_back(mail.subject)  # first, or the supervisor would count on it too soon
        with suppress(pykka.ActorDeadError):  # the worker has stopped without waiting for us
            self._supervisor.tell(mail)


class _Shells:
    """The supervisor's shells. There are never more than the most actors that were live at once."""

    def __init__(self, start_shell: Callable[[], pykka.ActorRef[_ActorShell]]) -> None:
        self._start_shell = start_shell
        self._busy: dict[str, pykka.ActorRef[_ActorShell]] = {}  # by subject
        self._idle: deque[tuple[float, pykka.ActorRef[_ActorShell]]] = deque()  # and since when

    def run(self, behaviour: Behaviour) -> None:
        """Begin a behaviour at once, in an idle shell or a new one."""
        shell = self._idle.pop()[1] if self._idle else self._start_shell()
        self._busy[behaviour.subject] = shell
        shell.tell(_Become(behaviour))

    def run_on_new_thread(self, behaviour: Behaviour) -> None:
        """Begin a behaviour in a shell that serves no other, so no thread-local state is shared."""
        shell = self._start_shell()
        shell.tell(_Become(behaviour))
        shell.tell(_StopWhenIdle())

    def release(self, subject: str) -> None:
        """Keep the shell of a behaviour that has ended for the next one."""
        if shell := self._busy.pop(subject, None):
            self._idle.append((time.monotonic(), shell))

    def stop_long_idle(self) -> None:
        """Stop the shells that have been idle for `SHELL_IDLE_SECONDS`."""
        while self._idle and time.monotonic() - self._idle[0][0] >= SHELL_IDLE_SECONDS:
            self._idle.popleft()[1].stop(block=False)

    def stop_all(self) -> None:
        """Stop the idle shells now, and each of the others once its behaviour has ended."""
        for shell in (*self._busy.values(), *(shell for _, shell in self._idle)):
            with suppress(pykka.ActorDeadError):  # the host has stopped it
                shell.tell(_StopWhenIdle())


class _SupervisorShell(pykka.ThreadingActor):
    """Runs the supervisor's behaviour, and starts the actors of its plans."""

    use_daemon_thread = True

    def __init__(
        self, behaviour: Supervisor, transport: Transport, wake: Callable[[], None]
    ) -> None:
        super().__init__()
        self._behaviour = behaviour
        self._wake = wake
        self._gate = _Gate(Connections(behaviour.limits.connections))
        self._shells = _Shells(partial(_ActorShell.start, transport, self._gate, self.actor_ref))
        self._process = f"{socket.gethostname()}:{os.getpid()}"
        self._beat_at = 0.0
        self._reported_error: str | None = None

    def on_receive(self, message: _Tick | _IsBusy | HungUp | LastMail) -> Plan | bool | None:
        if isinstance(message, _IsBusy):
            return self._behaviour.is_busy
        if isinstance(message, _Tick):
            return self._tick()
        if not isinstance(message, HungUp):
            self._shells.release(message.subject)
        if self._behaviour.receive(message):
            self._wake()
        return None

    def on_stop(self) -> None:
        self._shells.stop_all()
        with suppress(StorageError):  # the leases then run out by themselves
            self._behaviour.close()
        with suppress(StorageError):
            self._behaviour.beat(self._process, running=False)

    def _tick(self) -> Plan:
        self._beat()
        plan = self._behaviour.tick()
        for actor in plan.actors:
            self._gate.ask(actor.subject, self._behaviour.org_of(actor.subject))
            self._shells.run(actor)
        for actor in plan.handlers:
            self._shells.run_on_new_thread(actor)
        self._shells.stop_long_idle()
        return plan

    def _beat(self) -> None:
        """Store a heartbeat if one is due, or if a storage error has begun or ended."""
        error = self._behaviour.storage_error
        if time.monotonic() >= self._beat_at or error != self._reported_error:
            self._beat_at, self._reported_error = time.monotonic() + BEAT_EVERY_SECONDS, error
            with suppress(StorageError):  # the tick meets the same error, and reports it
                self._behaviour.beat(self._process)


class Worker:
    """A running supervisor, with a timer thread that makes it tick."""

    def __init__(self, supervisor: Supervisor, transport: Transport, clock: Clock) -> None:
        self._transport = transport
        self._clock = clock
        self._woken = threading.Event()
        self._stopping = False
        self._error: Exception | None = None
        self._ended = threading.Event()
        self._supervisor = _SupervisorShell.start(supervisor, transport, self.wake)
        threading.Thread(target=self._run, name="gisrelay-timer", daemon=True).start()

    def wake(self) -> None:
        """Make the supervisor look for new work now."""
        if not self._woken.is_set():
            self._woken.set()

    def wait(self, timeout_seconds: float | None = None) -> bool:
        """Wait for the worker to end, and return whether it has. Raise its error, once."""
        ended = self._ended.wait(timeout_seconds)
        if ended and (error := self._error):
            self._error = None
            raise error
        return ended

    def stop(self) -> None:
        """Start nothing more, and wait for the actors to finish or be broken off."""
        self._stopping = True
        self.wake()
        if not self.wait(STOP_SECONDS):
            logger.warning("the database holds the worker up; it ends by itself once that answers")

    def _run(self) -> None:
        try:
            try:
                self._keep_time()
            finally:
                self._drain()
        except pykka.ActorDeadError:
            self._fail(RelayError("the worker's actors were stopped from outside"))
        except Exception as error:  # noqa: BLE001 - raised again by `wait`
            self._fail(error)
        finally:
            self._transport.close()
            self._supervisor.stop()
            self._ended.set()

    def _fail(self, error: Exception) -> None:
        self._error = error
        # Another error's text may quote personal data.
        cause = error if isinstance(error, NewerFormatError) else type(error).__name__
        logger.error("the worker stopped: %s", cause)

    def _keep_time(self) -> None:
        while not self._stopping:
            self._woken.clear()
            plan: Plan = self._supervisor.ask(_Tick(), block=True)
            if plan.idle:
                return
            wait = LOOK_EVERY_SECONDS
            if plan.wake_at is not None:
                wait = min(wait, plan.wake_at - self._clock.now())
            self._woken.wait(max(wait, 0))

    def _drain(self) -> None:
        self._await_actors()
        self._transport.close()
        self._await_actors()

    def _await_actors(self) -> None:
        deadline = time.monotonic() + DRAIN_SECONDS
        while (left := deadline - time.monotonic()) > 0:
            self._woken.clear()
            if not self._supervisor.ask(_IsBusy()):
                return
            self._woken.wait(left)
