"""What the fake GIS does with a request that it has taken. Nothing here is transactional."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import wire
from gisrelay.simulations.fake_gis.accounts import Account, Register
from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT, ON_ITEM, Director, Fault, Rule
from gisrelay.simulations.fake_gis.requests import Request

CRASHED = "EXP001000"
READY = 3


@dataclass(slots=True, eq=False)
class Job:
    """A request that GIS has acknowledged, or would have."""

    gis_guid: str
    request: Request
    rule: Rule | None = None
    state: int = 1
    result: list[Element] = field(default_factory=list)
    forgotten: bool = False


@dataclass(frozen=True, slots=True)
class Processor:
    """Runs imports and exports against the register."""

    register: Register
    director: Director
    random: Random
    new_guid: Callable[[], str]

    def run(self, job: Job, now: float, export_lag_seconds: float) -> list[Element]:
        """Do what the job asks, and return the content of its result."""
        if job.request.operation == EXPORT:
            return self._export(job, now - export_lag_seconds)
        if job.rule and job.rule.fault is Fault.CRASH:
            for item in job.request.items[: job.rule.stored or 0]:
                self.store(job.request, item, now)
            return [_whole_error(job.rule)]

        lines = [line for item in job.request.items for line in self._lines(job.request, item, now)]
        self.random.shuffle(lines)
        return [wire.import_result(lines)] if lines else []

    def store(self, request: Request, item: Element, now: float) -> Account | None:
        """Apply one item."""
        return self.register.store(
            request.org, item, new_guid=self.new_guid(), at=now, message_guid=request.message_guid
        )

    def _lines(self, request: Request, item: Element, now: float) -> list[Element]:
        number = item.findtext("{*}AccountNumber") or ""
        transport_guid = item.findtext("{*}TransportGUID") or ""
        rule = self.director.strike(ON_ITEM, IMPORT, request.org, [number])
        if rule and rule.fault is Fault.REJECT_ITEM:
            return [wire.error_line(transport_guid, rule.codes or ["INT002000"], number)]

        account = None if rule and rule.stored == 0 else self.store(request, item, now)
        if rule and rule.fault is Fault.OMIT_LINE:
            return []
        if rule and rule.fault is Fault.CRASH_ITEM:
            return [wire.error_line(transport_guid, [CRASHED], number)]
        refused = wire.error_line(transport_guid, ["INT002000"], number)
        if account is None:
            return [refused]
        stored = wire.stored_line(transport_guid, account, now)
        return [stored, refused] if rule else [stored]

    def _export(self, job: Job, moment: float) -> list[Element]:
        if job.rule and job.rule.fault is Fault.CRASH:
            return [_whole_error(job.rule)]
        if job.rule and job.rule.fault is Fault.BLANK_EXPORT:
            return []
        found = self.register.as_of(job.request.org, job.request.field("FIASHouseGuid"), moment)
        rows = [wire.exported_row(account, write) for account, write in found]
        if job.rule and job.rule.fault is Fault.PARTIAL_EXPORT:
            return [*rows[: len(rows) // 2], _whole_error(job.rule)]
        return rows or [wire.error_message("INT002012")]


def _whole_error(rule: Rule) -> Element:
    return wire.error_message(rule.codes[0] if rule.codes else CRASHED)
