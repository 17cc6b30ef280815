"""Sets the demo's office up on virtual time, and then lets that time follow the clock."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from gisrelay.application.recovery.worker_heartbeat import BEAT_EVERY_SECONDS
from gisrelay.domain.incoming import Feed
from gisrelay.simulations.demo_office.story import DEADLINES, Story
from gisrelay.simulations.demo_office.town import COMPANY, HOUSES, ORGS
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.virtual.scheduler import MAX_STEPS

# A visitor sees an action's result within seconds, and a hung message costs few polls.
_TIMING = {"poll": [0.5, 2, 60, 1800], "retry": [1, 60], "grace": 2, "give_up_after": 3 * 3600}
_TICK_SECONDS = 0.25


@contextmanager
def open_office(now: float, schemas: Path = DEMO_SCHEMAS) -> Iterator[Sandbox]:
    """Yield a sandbox that has lived through last month, up to `now`. It vanishes afterwards."""
    with (
        TemporaryDirectory(prefix="gisrelay-demo-") as folder,
        Sandbox(
            schemas=schemas,
            database=Path(folder, "demo.db"),
            gis={"requests_per_minute": 60_000},
            timing=_TIMING,
            deadlines=DEADLINES,
            incoming={feed.value: [ORGS[COMPANY]] for feed in Feed},
            names={"orgs": ORGS, "houses": {each.address: each.guid for each in HOUSES}},
        ) as box,
    ):
        with _unlogged():
            Story(box, now).play()
        yield box


@contextmanager
def running(box: Sandbox) -> Iterator[None]:
    """Run a worker in a thread, with the sandbox's time kept up with the real clock."""
    box.advance(time.time() - box.now)
    stopping, worker = threading.Event(), box.start_worker()

    def beat() -> None:
        """Store the heartbeat that a real worker's thread would, and plan the next."""
        worker.supervisor.beat(box.host.name)
        box.machine.scheduler.after(BEAT_EVERY_SECONDS, beat)

    def keep_up() -> None:
        while not stopping.wait(_TICK_SECONDS):
            box.machine.scheduler.steps_left = MAX_STEPS  # this run is not meant to end
            box.advance(time.time() - box.now)

    beat()
    thread = threading.Thread(target=keep_up, name="gisrelay-demo")
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


@contextmanager
def _unlogged() -> Iterator[None]:
    """Keep the story's troubles out of the terminal, where they would look like real ones."""
    logger = logging.getLogger("gisrelay")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
