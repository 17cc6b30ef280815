"""Tells the host of outcomes, by calling its handlers or by letting it await one."""

import asyncio
import inspect
import os
import re
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import Settlement
from gisrelay.application.queries.feeds import OutcomeReader
from gisrelay.application.queries.reports import Outcome
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import ClosedError, RelayError, StorageError
from gisrelay.domain.record.events import Status

_NAME = re.compile(r"[\w.-]{1,35}")  # too short to be taken for a GUID
_FIRST_POLL_SECONDS, _SLOWEST_POLL_SECONDS = 0.02, 2.0
_VIRTUAL_POLL_SECONDS = 60.0
_NOT_FINAL = (Status.PENDING, Status.UNKNOWN)


class HostLoop:
    """Runs coroutine handlers: on the host's event loop while that is lent, else on a new one."""

    def __init__(self) -> None:
        self._lent: tuple[int, asyncio.AbstractEventLoop] | None = None  # process id, loop
        self._calls: set[Future[None]] = set()

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Use the running loop for handlers during the block.

        Calls that outlast the block are cancelled, so their outcomes are offered again.
        """
        earlier, self._lent = self._lent, (os.getpid(), asyncio.get_running_loop())
        try:
            yield
        finally:
            self._lent = earlier
            for call in () if earlier else list(self._calls):
                call.cancel()

    def run(self, result: Awaitable[object]) -> None:
        """Run a handler's awaitable to its end, blocking the calling thread meanwhile."""
        if _is_on_a_loop():  # only in a sandbox, whose worker holds that loop up
            with ThreadPoolExecutor(1) as aside:
                aside.submit(asyncio.run, _awaited(result)).result()
            return
        pid, loop = self._lent or (None, None)
        if loop is None or pid != os.getpid():
            asyncio.run(_awaited(result))
            return
        self._calls.add(call := asyncio.run_coroutine_threadsafe(_awaited(result), loop))
        try:
            call.result()
        finally:
            self._calls.discard(call)


def register(ports: Ports, name: str, handler: Callable[[Outcome], object], loop: HostLoop) -> None:
    """Have this relay's workers call a function, or a coroutine function, with each outcome."""
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise RelayError(
            f"a handler's name is up to 35 letters, digits, _ . or -, not {name!r:.60}"
        )
    if name in ports.handlers:
        raise RelayError(f"this relay has a handler named {name!r} already")
    if inspect.isgeneratorfunction(handler) or inspect.isasyncgenfunction(handler):
        raise RelayError(f"the handler {name!r} yields, so calling it would not run it")

    def call(outcome: Outcome) -> None:
        if inspect.isawaitable(result := handler(outcome)):
            loop.run(result)

    def prepare(uow: UnitOfWork, settlement: Settlement) -> Callable[[], None]:
        return partial(call, OutcomeReader(uow).outcome(settlement))

    ports.handlers[name] = prepare


async def settled(ports: Ports, poll: Callable[[], Outcome]) -> Outcome:
    """Poll until an item's outcome is final, and return it.

    Polls run off the event loop, ever less often, and go on while the database is down.
    """
    while ports.pass_time:  # a sandbox has one thread, and waiting must move its time
        if (outcome := poll()).status not in _NOT_FINAL:
            return outcome
        ports.pass_time(_VIRTUAL_POLL_SECONDS)
        await asyncio.sleep(0)
    seconds = _FIRST_POLL_SECONDS
    while True:
        try:
            outcome = await asyncio.to_thread(poll)
        except ClosedError:
            raise
        except StorageError:
            pass
        else:
            if outcome.status not in _NOT_FINAL:
                return outcome
        await asyncio.sleep(seconds)
        seconds = min(1.5 * seconds, _SLOWEST_POLL_SECONDS)


def _is_on_a_loop() -> bool:
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False


async def _awaited(result: Awaitable[object]) -> None:
    await result
