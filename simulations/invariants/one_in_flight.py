"""Checks that a record has one item in flight or unknown at most, and a MessageGUID one content."""

from gisrelay.domain.record.events import Batched, Requeued, Settled
from gisrelay.simulations.fake_gis.requests import POLL
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence


class OneInFlight(Invariant):
    """Counts the items in flight from the raw events, so as not to trust the domain's fold."""

    name = "one-in-flight"

    def at_end(self, evidence: Evidence) -> None:
        for stream, name in evidence.names.items():
            flying: set[int] = set()
            for event in (recorded.event for recorded in evidence.streams[stream]):
                if isinstance(event, Batched):
                    if flying:
                        self.violated(
                            f"item {event.item} left before item {min(flying)} ended", name
                        )
                    flying.add(event.item)
                elif isinstance(event, Requeued | Settled):
                    flying.discard(event.item)

        first_sent: dict[str, bytes] = {}
        for request in evidence.gis.requests:
            guid = request.message_guid
            if (
                request.operation != POLL
                and first_sent.setdefault(guid, request.raw) != request.raw
            ):
                self.violated("one MessageGUID carried two different requests", message=guid)
