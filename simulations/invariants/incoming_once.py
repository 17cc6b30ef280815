"""Checks that each resident's reading and debt request reaches the host once, and ours never."""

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
"""One piece of work: the organisation, the meter's or request's id, and a reading's value."""


class IncomingOnce(Invariant):
    """Compares the feed of incoming work with what others put in GIS.

    An answered debt request need not arrive, since the host may have answered it before the relay
    fetched it.
    """

    name = "incoming-once"

    def at_rest(self, evidence: Evidence) -> None:
        handed = Counter(_work(row.org, row.gis_id, row.data) for row in evidence.ledger.incoming)
        is_owed = {
            work: owed
            for org, feed in self.box.relay.ports.subscriptions
            for work, owed in _work_in_gis(evidence.gis, org, feed)
        }
        for work, times in handed.items():
            if work not in is_owed:
                self.violated(f"the host was handed {work}, which is no incoming work")
            elif times > 1:
                self.violated(f"the host was handed {work} {times} times")
        for work, owed in is_owed.items():
            if owed and work not in handed:
                self.violated(f"the host was never handed {work}")


def _work_in_gis(gis: FakeGis, org: str, feed: Feed) -> Iterator[tuple[_Work, bool]]:
    """Yield each piece of work in GIS for a feed, and whether it must reach the host."""
    if feed is Feed.DEBT_REQUESTS:
        for request in gis.held(Kind.DEBT_REQUEST, org):
            yield _work(org, request.guid, {}), len(request.writes) == 1
        return
    for reading in gis.held(Kind.READING, org):
        if reading.writes[0].message_guid is None:
            yield _work(org, reading.parent, reading.data), True


def _work(org: str, gis_id: str | None, data: Data) -> _Work:
    return org, gis_id, Decimal(data["MeteringValue"]) if "MeteringValue" in data else None
