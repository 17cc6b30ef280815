"""A real relay and a fake GIS on virtual time. Days pass in milliseconds, and nothing is sent."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, Self

from gisrelay import settings as settings_file
from gisrelay.adapters.side_files import MemorySideFile
from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.codec import SoapCodec
from gisrelay.adapters.store.sql import Database
from gisrelay.adapters.store.sqlite import Sqlite
from gisrelay.application.ports import SideFile
from gisrelay.application.ports.gateway import Answer, Header
from gisrelay.domain.errors import NotFoundError, suggest
from gisrelay.domain.replies import Failure
from gisrelay.domain.values import guid
from gisrelay.settings import Settings
from gisrelay.settings_names import with_names_resolved
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis, Fault
from gisrelay.simulations.fake_gis.faults import IMPORT, in_seconds
from gisrelay.simulations.fake_gis.register import Account
from gisrelay.simulations.virtual import backups
from gisrelay.simulations.virtual.backups import Backup
from gisrelay.simulations.virtual.chance import Chance, Mishap
from gisrelay.simulations.virtual.network import Network
from gisrelay.simulations.virtual.scheduler import Scheduler, SeededIds, VirtualHost
from gisrelay.simulations.virtual.store import FlakyStore
from gisrelay.simulations.virtual.worker import Machine, VirtualWorker
from gisrelay.wiring import Environment, Wiring
from gisrelay.wiring import database as open_database

UNREACHABLE = Answer(failure=Failure.UNREACHABLE)


class Sandbox:
    """A real relay and a fake GIS on virtual time, for tests. Nothing leaves the process.

    Submit through `relay`, look into the fake through `gis`, and script failures with `fault`. The
    same `seed` gives the same run. The arguments `gis`, `timing` and the like take the settings of
    those names, with the same defaults. Without a `database`, it is kept in memory.
    """

    def __init__(
        self,
        seed: int = 0,
        *,
        schemas: Path | str = DEMO_SCHEMAS,
        database: Path | str | None = None,
        gis: Mapping[str, Any] | None = None,
        timing: Mapping[str, Any] | None = None,
        audit: Mapping[str, Any] | None = None,
        incoming: Mapping[str, Any] | None = None,
        compare: Mapping[str, Any] | None = None,
        names: Mapping[str, Any] | None = None,
        sheets: Mapping[str, Any] | None = None,
        signing: Mapping[str, Any] | None = None,
        recipes: Sequence[object] = (),
        deadlines: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        tables = {"gis": gis, "timing": timing, "audit": audit, "incoming": incoming}
        tables |= {"compare": compare, "names": names, "sheets": sheets}
        given = {name: table or {} for name, table in tables.items()}
        given |= {"signing": signing} if signing else {}
        rest = {"recipes": recipes, "deadlines": deadlines, "database": database or "unused"}
        settings = settings_file.load(None, {**given, **rest})
        codec = _loaded(Path(schemas).absolute(), *settings.gis.versions.items())
        scheduler, chance = Scheduler(), Chance(Random(f"chance {seed}"))
        self.host = VirtualHost(scheduler)
        self._marks, self._anchors = MemorySideFile(), MemorySideFile()
        db = open_database(settings) if database else Sqlite(None)
        marks, anchors = self._side_files(settings, db)
        environment = Environment(
            database=db,
            codec=codec,
            clock=scheduler,
            ids=SeededIds(Random(f"ids {seed}")),
            host=self.host,
            marks=marks,
            anchors=anchors,
            pass_time=self.advance,
        )
        wiring = Wiring(settings, environment)
        self.store, self._settings = wiring.store, settings

        self.gis = FakeGis(codec.catalog, seed=seed, clock=lambda: scheduler.time)
        self.machine = Machine(
            replace(wiring.ports, store=FlakyStore(self.store, chance)),
            wiring.limits,
            scheduler,
            chance,
            Network(scheduler, chance, self.gis, settings.gis.request_timeout),
        )
        self._scripted: list[Fault | Mishap] = []
        self.relay = wiring.relay(self.start_worker, lambda: self.machine.network)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.relay.close()

    @property
    def now(self) -> float:
        """GIS's time, in seconds since the Unix epoch."""
        return self.machine.scheduler.time

    @property
    def unplayed(self) -> list[Fault | Mishap]:
        """The kinds of fault that were scripted and have never struck."""
        played = {*self.gis.director.played, *self.machine.chance.played}
        return [each for each in dict.fromkeys(self._scripted) if each not in played]

    def fault(self, fault: Fault | Mishap | str, **how: Any) -> None:  # noqa: ANN401
        """Script a fault of GIS's, or a mishap on our side. It strikes once unless `times` says."""
        if fault in list(Mishap):
            self.machine.chance.script(fault, **how)
            self._scripted.append(Mishap(fault))
        elif fault in list(Fault):
            self.gis.script(fault, **how)
            self._scripted.append(Fault(fault))
        else:
            raise NotFoundError(f"unknown fault {fault!r}: {suggest(fault, [*Fault, *Mishap])}")

    def outage(self, answer: Answer | None = UNREACHABLE) -> None:
        """Give every call that answer instead of GIS's, until `heal` or `outage(None)`."""
        self.machine.network.outage = answer

    def type_in(self, record: Mapping[str, Any]) -> Account | None:
        """Enter a record's account straight into the fake GIS, as staff do in the portal."""
        ports, org = self.relay.ports, guid(record.get("org"), "org")
        data = ports.codec.normalised(IMPORT, ["Account"], record["data"], "data")
        header = Header(org, ports.ids.guid(), self.now)
        request = xml.parse(ports.codec.request(IMPORT, header, {"Account": [data]}))
        return self.gis.type_in(org, next(request.iter("{*}Account")))

    def jump_clock(self, time: timedelta | float) -> None:
        """Jump in time. Forwards, the workers sleep while GIS goes on.

        Backwards, the relay's clock is set back, as by `step_clock`.
        """
        if (seconds := in_seconds(time)) < 0:
            self.step_clock(seconds)
            return
        for worker in self.machine.workers:
            worker.stall(seconds)
        self.advance(seconds)

    def step_clock(self, time: timedelta | float) -> None:
        """Set the relay's clock forward or back. No time passes, for GIS or for anyone."""
        self.machine.scheduler.step_clock(in_seconds(time))
        self.machine.wake_all()

    def back_up(self) -> Backup:
        """Take a backup of the database, which must be SQLite. Workers may be running."""
        return backups.back_up(self.store)

    def restore(self, backup: Backup, *, marks: bool = True) -> None:
        """Kill every worker, and put the backup in the database's place.

        With `marks=False` the marks and anchors are lost too, as they are on a new machine.
        """
        for worker in list(self.machine.workers):
            worker.kill(restart_after_seconds=None)
        backups.restore(self.store, backup)
        if not marks:
            self._marks.clear()
            self._anchors.clear()

    def heal(self) -> None:
        """End outages and denials, and play no new fault. What hangs goes on hanging."""
        self.gis.heal()
        self.machine.chance.heal()
        self.machine.network.outage = None

    def start_worker(self, *, until_idle: bool = False, focus: str | None = None) -> VirtualWorker:
        """Start a worker as another process would, beside the relay's own."""
        if not focus:
            self.machine.ports = with_names_resolved(self.machine.ports, self._settings)
        return VirtualWorker(self.machine, until_idle=until_idle, focus=focus)

    def advance(self, time: timedelta | float, until: Callable[[], object] = lambda: False) -> bool:
        """Let time pass for GIS and the running workers. Return whether `until` ended it early."""
        self.machine.wake_all()
        return self.machine.scheduler.run(in_seconds(time), until)

    def run_for(self, time: timedelta | float, until: Callable[[], object] = lambda: False) -> bool:
        """Start a worker, let time pass, and stop it. Return whether `until` ended it early."""
        worker = self.start_worker()
        try:
            return self.advance(time, until)
        finally:
            worker.stop()

    def _side_files(self, _settings: Settings, _db: Database) -> tuple[SideFile, SideFile]:
        """Return the marks and the anchors. They are in memory, whatever `audit.folder` names."""
        return self._marks, self._anchors


@cache
def _loaded(schemas: Path, *versions: tuple[str, str]) -> SoapCodec:
    """Load the schemas, which the relay and the fake share.

    The result is cached: it holds no state, and loading takes longer than most simulations.
    """
    return SoapCodec(schemas, dict(versions))
