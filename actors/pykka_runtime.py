"""Runs the supervisor and its actors on pykka's threads, in real time."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

import pykka

from gisrelay.actors.actor_messages import Behaviour, Failed, Finished, HungUp, Mail, Wake
from gisrelay.actors.supervisor import Plan, Supervisor
from gisrelay.actors.thread_pool import ThreadPool
from gisrelay.application.ports import Clock
from gisrelay.application.ports.gateway import Call, Transport
from gisrelay.application.ports.store import NewerFormatError
from gisrelay.application.recovery.worker_heartbeat import BEAT_EVERY_SECONDS
from gisrelay.domain.errors import RelayError, StorageError

logger = logging.getLogger("gisrelay")

LOOK_EVERY_SECONDS = 0.25
"""Another process cannot wake us, so this is how soon its submissions are seen."""

DRAIN_SECONDS = 2.0
"""On stopping, calls get this long to end, and this long again once broken off."""


STOP_SECONDS = 10.0
"""The longest that stopping is waited for."""


class _MessageShell(pykka.ThreadingActor):
    use_daemon_thread = True

    def __init__(
        self,
        behaviour: Behaviour,
        transport: Transport,
        supervisor: "pykka.ActorRef[_SupervisorShell]",
    ) -> None:
        super().__init__()
        self._behaviour = behaviour
        self._transport = transport
        self._supervisor = supervisor

    def on_receive(self, message: Mail) -> None:
        mail: Mail | Finished | Failed
        try:
            effect = self._behaviour.receive(message)
            mail = self._call(effect) if isinstance(effect, Call) else effect
        # Left to pykka, an exception would kill us silently, and SystemExit the host's actors too.
        except BaseException as error:  # noqa: BLE001
            mail = Failed(self._behaviour.message, error)

        if isinstance(mail, Finished | Failed):
            self.stop()
            with suppress(pykka.ActorDeadError):  # the worker has stopped without us
                self._supervisor.tell(mail)
        else:
            self.actor_ref.tell(mail)

    def _call(self, call: Call) -> Mail:
        answer = self._transport.call(call)
        with suppress(pykka.ActorDeadError):
            self._supervisor.tell(HungUp(self._behaviour.message))
        return answer


class _PooledShell(_MessageShell):
    """For our own actors. A host's handler gets a new thread, with nothing left in it."""

    def __init__(
        self,
        behaviour: Behaviour,
        transport: Transport,
        supervisor: "pykka.ActorRef[_SupervisorShell]",
        pool: ThreadPool,
    ) -> None:
        super().__init__(behaviour, transport, supervisor)
        self._pool = pool

    @staticmethod
    def _create_actor_inbox() -> SimpleQueue[Any]:
        return SimpleQueue()

    def _start_actor_loop(self) -> None:
        self._pool.run(self._actor_loop)


@dataclass(frozen=True, slots=True)
class _Tick:
    """Asks for the plan."""


@dataclass(frozen=True, slots=True)
class _Census:
    """Asks whether any actor is live."""


class _SupervisorShell(pykka.ThreadingActor):
    use_daemon_thread = True

    def __init__(
        self, behaviour: Supervisor, transport: Transport, wake: Callable[[], None]
    ) -> None:
        super().__init__()
        self._behaviour = behaviour
        self._transport = transport
        self._wake = wake
        self._place = f"{socket.gethostname()}:{os.getpid()}"
        self._beat_at = 0.0
        self._told_trouble: str | None = None
        self._pool = ThreadPool()

    def on_receive(
        self, message: _Tick | _Census | HungUp | Finished | Failed
    ) -> Plan | bool | None:
        if isinstance(message, _Census):
            return self._behaviour.is_busy
        if isinstance(message, _Tick):
            self._beat()
            plan = self._behaviour.tick()
            for actor in plan.actors:
                _PooledShell.start(actor, self._transport, self.actor_ref, self._pool).tell(Wake())
            for actor in plan.handlers:
                _MessageShell.start(actor, self._transport, self.actor_ref).tell(Wake())
            return plan
        is_news = not (isinstance(message, HungUp) and self._behaviour.has_room)
        self._behaviour.receive(message)
        if is_news:
            self._wake()
        return None

    def on_stop(self) -> None:
        self._pool.dismiss()
        with suppress(StorageError):  # the leases then run out by themselves
            self._behaviour.close()
        with suppress(StorageError):
            self._behaviour.beat(self._place, running=False)

    def _beat(self) -> None:
        """Write a heartbeat if it is time to, or if the worker's trouble has begun or ended."""
        trouble = self._behaviour.trouble
        if time.monotonic() >= self._beat_at or trouble != self._told_trouble:
            self._beat_at, self._told_trouble = time.monotonic() + BEAT_EVERY_SECONDS, trouble
            with suppress(StorageError):  # which the tick meets too, and reports
                self._behaviour.beat(self._place)


class Worker:
    """A running supervisor. The thread of its own only keeps time."""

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
        """There may be new work."""
        self._woken.set()

    def wait(self, timeout_seconds: float | None = None) -> bool:
        """Whether the worker has ended. Raises the error that ended it, once."""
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
            if not self._supervisor.ask(_Census()):
                return
            self._woken.wait(left)
