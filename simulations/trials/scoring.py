"""Scores a client's final reports against what the fake GIS holds, the same way for any client."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from gisrelay.domain.record.events import Status
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis import FakeGis
from gisrelay.simulations.fake_gis.register import Thing
from gisrelay.simulations.trials.content import CLEAR
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.fields import holds
from gisrelay.simulations.trials.ledger import Name


class Fate(StrEnum):
    """What became of a record. A record gets the first fate that applies."""

    DOUBLED = "doubled"  # it made more than one account
    LOST = "lost"  # reported accepted, but GIS ends up without its latest version
    MISREPORTED = "misreported"  # reported not applied, but GIS applied it
    LEFT = "left for an operator"
    REJECTED = "truly rejected"  # or cancelled
    DELIVERED = "delivered"


@dataclass(slots=True)
class Report:
    """What a client finally reports about a record.

    `item_guids` are the TransportGUIDs of its latest item, and `record_guids` those of all its
    items. `adopted` is the GIS id that the client reports for it.
    """

    data: Data
    status: Status = Status.PENDING
    item_guids: set[str | None] = field(default_factory=set)
    record_guids: set[str | None] = field(default_factory=set)
    adopted: str | None = None


def relay_reports(evidence: Evidence) -> dict[Name, Report]:
    """Return gisrelay's report on each record, from the outcome of the record's latest item."""
    latest = dict(sorted(evidence.ledger.items.keys()))
    reports = {}
    for name, item in latest.items():
        heard = evidence.ledger.heard.get((name, item))
        report = reports[name] = Report(evidence.ledger.items[name, item].data)
        if heard:
            report.status, report.adopted = heard.status, heard.gis_id
    for name, report in reports.items():
        for send, write in evidence.writes[name]:
            report.record_guids.add(write.transport_guid)
            if send.item == latest[name]:
                report.item_guids.add(write.transport_guid)
    return reports


def score(reports: Mapping[Name, Report], gis: FakeGis) -> Counter[Fate]:
    """Count the records that met each fate."""
    written_by: dict[str | None, set[str]] = defaultdict(set)
    for write in gis.register.writes:
        written_by[write.transport_guid].add(write.guid)

    def fate(report: Report) -> Fate:
        accounts = {each for guid in report.record_guids for each in written_by[guid]}
        accounts |= {report.adopted} if report.adopted else set()
        if len(accounts) > 1:
            return Fate.DOUBLED
        if report.status in (Status.PENDING, Status.UNKNOWN):
            return Fate.LEFT
        if report.status is Status.ACCEPTED:
            # Staff may type again what a record has cleared.
            given = {name: value for name, value in report.data.items() if value != CLEAR}
            states = (_states(gis.register.accounts[each], given) for each in accounts)
            held = any(holds(state, given) for each in states for state in each)
            return Fate.DELIVERED if held else Fate.LOST
        applied = any(written_by[guid] for guid in report.item_guids)
        return Fate.MISREPORTED if applied else Fate.REJECTED

    return Counter(map(fate, reports.values()))


def _states(account: Thing, given: Data) -> list[Data]:
    """Return the account's states from the client's last write on, without a closing by staff.

    What staff undo is not lost, and neither is an update of an account that they had closed.
    """
    ours = (place for place, write in enumerate(account.writes) if write.message_guid)
    states = [write.data for write in account.writes[max(ours, default=0) :]]
    closing = next((write for write in account.writes if "Closed" in write.data), None)
    if closing is None or closing.message_guid or "Closed" in given:
        return states
    return [{name: value for name, value in each.items() if name != "Closed"} for each in states]
