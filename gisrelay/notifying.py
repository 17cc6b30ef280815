"""Tells the host of outcomes: by its handlers, or by letting it await one."""

import asyncio
import inspect
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from gisrelay import reports
from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.store import Settlement
from gisrelay.actors.turn import Turn
from gisrelay.domain.errors import ClosedError, RelayError, StorageError
from gisrelay.domain.record.events import Status
from gisrelay.reports import Outcome

_NAME = re.compile(r"[\w.-]{1,35}")  # too short to be taken for a GUID
_FIRST_LOOK_SECONDS, _SLOWEST_LOOK_SECONDS = 0.02, 2.0


def register(ports: Ports, name: str, handler: Callable[[Outcome], object]) -> None:
    """A coroutine runs on the loop that is running now, or else on one of its own."""
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise RelayError(
            f"a handler's name is up to 35 letters, digits, _ . or -, not {name!r:.60}"
        )
    if name in ports.handlers:
        raise RelayError(f"this relay has a handler named {name!r} already")
    loop = None
    with suppress(RuntimeError):
        loop = asyncio.get_running_loop()

    def call(outcome: Outcome) -> None:
        if not inspect.isawaitable(result := handler(outcome)):
            return
        if loop and not loop.is_closed():
            asyncio.run_coroutine_threadsafe(_awaited(result), loop).result()
        else:
            asyncio.run(_awaited(result))

    def prepare(turn: Turn, settlement: Settlement) -> Callable[[], None]:
        return partial(call, reports.final_outcome(turn, settlement))

    ports.handlers[name] = prepare


async def settled(look: Callable[[], Outcome]) -> Outcome:
    """Looks ever less often, off the loop. It outlasts a database that is down."""
    seconds = _FIRST_LOOK_SECONDS
    while True:
        try:
            outcome = await asyncio.to_thread(look)
        except ClosedError:
            raise
        except StorageError:
            pass
        else:
            if outcome.status not in (Status.PENDING, Status.UNKNOWN):
                return outcome
        await asyncio.sleep(seconds)
        seconds = min(1.5 * seconds, _SLOWEST_LOOK_SECONDS)


async def _awaited(result: Awaitable[object]) -> None:
    await result
