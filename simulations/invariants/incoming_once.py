"""Checks that each reading, debt request and payment of others reaches the host once."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from gisrelay.application.queries.incoming import Incoming
from gisrelay.domain.incoming import Feed
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis.elements import today
from gisrelay.simulations.fake_gis.register import Kind
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.content import is_ended
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.milestones import Milestone

_Work = tuple[str, str | None, Decimal | None]
"""One piece of work: the organisation, GIS's id, and a reading's value or a payment's sum.

The sum of an annulment is negative.
"""

_DAYS_LOOKED_BACK = 92


class IncomingOnce(Invariant):
    """Compares the feed of incoming work with what others put in GIS.

    An answered debt request need not arrive, since the host may have answered it before the relay
    fetched it.
    """

    name = "incoming-once"

    def at_rest(self, evidence: Evidence) -> None:
        handed = Counter(map(_as_handed, evidence.ledger.incoming))
        if any(value and value < 0 for *_, value in handed):
            evidence.ledger.reached.add(Milestone.ANNULMENT_CAME)
        is_owed = {
            work: owed
            for org, feed in self.box.relay.ports.subscriptions
            for work, owed in _work_in_gis(evidence, org, feed)
        }
        for work, times in handed.items():
            if work not in is_owed:
                self.violated(f"the host was handed {work}, which is no incoming work")
            elif times > 1:
                self.violated(f"the host was handed {work} {times} times")
        for work, owed in is_owed.items():
            if owed and work not in handed:
                self.violated(f"the host was never handed {work}")


def _work_in_gis(evidence: Evidence, org: str, feed: Feed) -> Iterator[tuple[_Work, bool]]:
    """Yield each piece of work in GIS for a feed, and whether it must reach the host."""
    gis = evidence.gis
    if feed is Feed.PAYMENTS:
        yield from _payments_of_others(evidence, org)
        return
    if feed is Feed.DEBT_REQUESTS:
        for request in gis.held(Kind.DEBT_REQUEST, org):
            yield _work(org, request.guid, {}), len(request.writes) == 1
        return
    for reading in gis.held(Kind.READING, org):
        if reading.writes[0].message_guid is None:
            yield _work(org, reading.parent, reading.data), True


def _payments_of_others(evidence: Evidence, org: str) -> Iterator[tuple[_Work, bool]]:
    """Yield the payments that others reported, and their annulments.

    One need not come if it was erased, or if GIS files it under a day that was long past.
    """
    ledger, by_own_day = evidence.ledger, Variant.FILTERS_BY_ORDER_DATE in evidence.gis.variants
    for payment in evidence.gis.held(Kind.PAYMENT, org):
        if (placed := payment.writes[0]).message_guid:
            continue
        age = today(placed.at) - date.fromisoformat(placed.data["OrderDate"])
        is_owed = not (by_own_day and age.days > _DAYS_LOOKED_BACK)
        is_owed &= ledger.twins.get(payment.guid) not in ledger.erased_at
        amount = Decimal(placed.data["Amount"])
        yield (org, payment.guid, amount), is_owed
        if is_ended(payment.data):
            yield (org, payment.guid, -amount), is_owed


def _as_handed(row: Incoming) -> _Work:
    if row.amount is None:
        return _work(row.org, row.gis_id, row.data)
    return row.org, row.gis_id, -row.amount if row.annulled else row.amount


def _work(org: str, gis_id: str | None, data: Data) -> _Work:
    return org, gis_id, Decimal(data["MeteringValue"]) if "MeteringValue" in data else None
