"""Checks times of acceptance, and the houses' reports, against the log and against GIS."""

from collections import Counter

from gisrelay.application.queries.house_month import houseless
from gisrelay.application.queries.house_report import ReportLine, house_report
from gisrelay.application.queries.reports import moment, moment_if_any
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.record.events import Basis, Checked, Settled, Status, Submitted
from gisrelay.domain.values import Instant
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence


class TrueTimes(Invariant):
    """Compares each `accepted_at` with the log and GIS's writes, and finds each month's records."""

    name = "true-times"

    def at_end(self, evidence: Evidence) -> None:
        for recorded, settled in evidence.events(Settled):
            name, item = evidence.names[recorded.originator_id], settled.item
            at = recorded.at if settled.status is Status.ACCEPTED else None
            heard = evidence.ledger.heard.get((name, item))
            if heard and heard.accepted_at != moment_if_any(at):
                self.violated(f"item {item} was told as accepted at {heard.accepted_at}", name)
            if at and settled.basis is Basis.RESULT and not self.box.machine.scheduler.was_set_back:
                writes = [write.at for send, write in evidence.writes[name] if send.item == item]
                if writes and at < min(writes):
                    self.violated(f"item {item} counts as accepted before GIS had it", name)
        self._check_reports(evidence)

    def _check_reports(self, evidence: Evidence) -> None:
        months = {
            recorded.originator_id: (event.org, event.period)
            for recorded, event in evidence.events(Submitted)
            if event.period and recorded.originator_id not in evidence.ledger.erased
        }
        listed = Counter[str]()
        with read_unit(self.box.relay.ports) as uow:
            for org, period in sorted(set(months.values())):
                listed.update(houseless(uow, org, period))
                for house in uow.tx.records.houses(org):
                    for line in house_report(uow, org, house, period).lines:
                        listed[line.record] += 1
                        self._check_line(evidence, line)
        for stream in months:
            if listed[stream] != 1:
                self.violated(f"it is in {listed[stream]} reports", evidence.names[stream])

    def _check_line(self, evidence: Evidence, line: ReportLine) -> None:
        name, endings, moved = evidence.names[line.record], set(), set()
        # The first acceptance since the last ending, and the one that this ending undid.
        placed: Instant | None = None
        undone: Instant | None = None
        for recorded in evidence.streams[line.record]:
            match recorded.event:
                case Submitted(item=item, ends=True):
                    endings.add(item)
                case Settled(item=item, status=Status.ACCEPTED) if item in endings:
                    placed, undone = None, placed or undone
                case Checked(item=item, moved=True):
                    moved.add(item)
                case Settled(item=item, status=Status.ACCEPTED):
                    placed = recorded.at if item in moved else placed or recorded.at
        if line.accepted_at != moment_if_any(undone if line.withdrawn_at else placed):
            self.violated(f"its report has it accepted at {line.accepted_at}", name)
        if bool(line.on_time) != bool(placed and line.due and moment(int(placed)) <= line.due):
            self.violated(f"its report calls it {line.timeliness}", name)
