"""Implements a typical client to compare gisrelay with: a table, and a loop that sends and polls.

It is written in good faith. It batches by house, keeps GIS's ids for updates, stores each Ack
durably, tries a failed send three times, and polls until the same deadline as gisrelay. What it
lacks is what such clients lack: each try is a new request, an error is taken at its word, and
nothing is read back.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from gisrelay.application.ports.gateway import Answer, Header
from gisrelay.domain.record.events import Status
from gisrelay.domain.replies import Ack, Fault, Result
from gisrelay.domain.timing import DAY_SECONDS, step
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis import FakeGis
from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.conditions import Conditions, build_sandbox, play_world_step
from gisrelay.simulations.trials.content import CLEAR
from gisrelay.simulations.trials.ledger import Name
from gisrelay.simulations.trials.scoring import Report
from gisrelay.simulations.trials.steps import Step, Submit, WorldStep
from gisrelay.simulations.virtual.chance import Mishap

_TRIES = 3


@dataclass(slots=True)
class _Row:
    house: str
    report: Report
    gis_id: str | None = None
    dirty: bool = True
    busy: bool = False


@dataclass(slots=True)
class _Batch:
    org: str
    rows: list[tuple[_Row, Report]]
    sent: dict[str, tuple[_Row, Report]] = field(default_factory=dict)
    tries: int = 0
    polls: int = 0


class PlainLoop:
    """The typical client. It uses a sandbox's network and clock, and suffers the same mishaps."""

    def __init__(self, box: Sandbox) -> None:
        self.rows: dict[Name, _Row] = {}
        self._machine = box.machine
        self._ports = box.relay.ports

    def submit(self, records: Iterable[Data]) -> None:
        """Store the records that have changed, and send them."""
        for record in records:
            name, house = (record["org"], record["key"]), record["context"]["FIASHouseGuid"]
            row = self.rows.setdefault(name, _Row(house, Report(record["data"])))
            if row.report.data != record["data"]:
                earlier = row.report.record_guids
                row.house, row.dirty = house, True
                row.report = Report(record["data"], record_guids=earlier)
        self._send_changes()

    def _send_changes(self) -> None:
        batches: dict[tuple[str, str], _Batch] = {}
        for (org, _), row in self.rows.items():
            if row.dirty and not row.busy:
                row.dirty, row.busy = False, True
                batches.setdefault((org, row.house), _Batch(org, [])).rows.append((row, row.report))
        for batch in batches.values():
            self._send(batch)

    def _send(self, batch: _Batch) -> None:
        codec = self._ports.codec
        batch.sent = {self._ports.ids.guid(): pair for pair in batch.rows}
        items = []
        for guid, (row, report) in batch.sent.items():
            report.item_guids.add(guid)
            report.record_guids.add(guid)
            given = {name: value for name, value in report.data.items() if value != CLEAR}
            data = codec.normalised(IMPORT, ["Account"], given, "data")
            update = {"AccountGUID": row.gis_id} if row.gis_id else {}
            items.append({**data, **update, "TransportGUID": guid})
        call = codec.send(IMPORT, codec.request(IMPORT, self._header(batch), {"Account": items}))
        self._machine.network.carry(call, partial(self._after_send, batch))

    def _after_send(self, batch: _Batch, answer: Answer) -> None:
        reply, timing = self._ports.codec.read(answer), self._ports.timing
        chance = self._machine.chance
        forgets = chance.strikes(Mishap.KILL_WORKER) or chance.strikes(Mishap.FAIL_COMMIT)
        if isinstance(reply, Ack) and not forgets:
            deadline = self._machine.scheduler.time + timing.give_up_after
            self._poll_later(batch, reply.gis_guid, deadline)
            return
        batch.tries += not forgets
        if batch.tries < _TRIES:
            self._machine.scheduler.after(
                step(timing.retry, batch.tries), partial(self._send, batch)
            )
        else:
            self._end(batch, Status.REJECTED if isinstance(reply, Fault) else Status.UNKNOWN)

    def _poll_later(self, batch: _Batch, gis_guid: str, deadline: float) -> None:
        def poll() -> None:
            call = self._ports.codec.poll(IMPORT, self._header(batch), gis_guid)
            self._machine.network.carry(call, partial(self._after_poll, batch, gis_guid, deadline))

        self._machine.scheduler.after(step(self._ports.timing.poll, batch.polls), poll)
        batch.polls += 1

    def _after_poll(self, batch: _Batch, gis_guid: str, deadline: float, answer: Answer) -> None:
        reply = self._ports.codec.read(answer)
        if isinstance(reply, Result):
            for line in reply.lines:
                if line.transport_guid in batch.sent:
                    row, report = batch.sent[line.transport_guid]
                    report.status = Status.REJECTED if line.errors else Status.ACCEPTED
                    row.gis_id = line.gis_id or row.gis_id
            self._end(batch, Status.REJECTED if reply.errors else Status.UNKNOWN)
        elif self._machine.scheduler.time < deadline:
            self._poll_later(batch, gis_guid, deadline)
        else:
            self._end(batch, Status.UNKNOWN)

    def _end(self, batch: _Batch, otherwise: Status) -> None:
        for row, report in batch.rows:
            row.busy = False
            if report.status is Status.PENDING:
                report.status = otherwise
        self._send_changes()

    def _header(self, batch: _Batch) -> Header:
        return Header(batch.org, self._ports.ids.guid(), self._ports.clock.now())


def play(conditions: Conditions, steps: Iterable[Step]) -> tuple[dict[Name, Report], FakeGis]:
    """Play the steps with the plain loop, and return its reports and the fake GIS that it leaves.

    The loop gets no operator, and its GIS begins empty, since it could not adopt an account.
    """
    with build_sandbox(conditions) as box:
        loop = PlainLoop(box)
        for each in steps:
            if isinstance(each, Submit):
                loop.submit(version.record() for version in each.versions)
            elif isinstance(each, WorldStep):
                play_world_step(box, each)
        box.heal()
        box.gis.release(endless=False)
        box.advance(30 * DAY_SECONDS)
        box.gis.release()
        return {name: row.report for name, row in loop.rows.items()}, box.gis
