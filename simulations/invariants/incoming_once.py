"""Each resident's reading and each debt request reaches the host once, and ours never do."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

from gisrelay.domain.incoming import Feed
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis import FakeGis
from gisrelay.simulations.fake_gis.register import Kind
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence

_Work = tuple[str, str | None, Decimal | None]
"""The organisation, the meter or the request, and a reading's value."""


class IncomingOnce(Invariant):
    """A request that the host answered may have stopped being work before it was fetched."""

    name = "incoming-once"

    def at_rest(self, evidence: Evidence) -> None:
        handed = Counter(_work(row.org, row.gis_id, row.data) for row in evidence.ledger.incoming)
        is_owed = {
            work: owed
            for org, feed in self.box.relay.ports.subscriptions
            for work, owed in _arisen(evidence.gis, org, feed)
        }
        for work, times in handed.items():
            if work not in is_owed:
                self.violated(f"the host was handed {work}, which is no incoming work")
            elif times > 1:
                self.violated(f"the host was handed {work} {times} times")
        for work, owed in is_owed.items():
            if owed and work not in handed:
                self.violated(f"the host was never handed {work}")


def _arisen(gis: FakeGis, org: str, feed: Feed) -> Iterator[tuple[_Work, bool]]:
    if feed is Feed.DEBT_REQUESTS:
        for request in gis.held(Kind.DEBT_REQUEST, org):
            yield _work(org, request.guid, {}), len(request.writes) == 1
        return
    for reading in gis.held(Kind.READING, org):
        if reading.writes[0].message_guid is None:
            yield _work(org, reading.parent, reading.data), True


def _work(org: str, gis_id: str | None, data: Data) -> _Work:
    return org, gis_id, Decimal(data["MeteringValue"]) if "MeteringValue" in data else None
