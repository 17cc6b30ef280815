"""No record exists twice, no item is applied twice, and no older item overwrites a newer."""

from collections import Counter
from itertools import pairwise

from gisrelay.domain.record.events import Requeued, Setback
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence


class NoDuplicates(Invariant):
    """Records that an operator forced are exempt."""

    name = "no-duplicates"

    def at_end(self, evidence: Evidence) -> None:
        accounts = evidence.gis.accounts()
        live = Counter(
            (each.org, str(each.number)) for each in accounts if "Closed" not in each.data
        )
        for name, count in live.items():
            if count > 1 and not evidence.is_forced(name):
                self.violated(f"GIS holds {count} live accounts with this number", name)

        # An update that read-back cannot see is sent again by rule, to the same row.
        repeatable = {
            (evidence.names[recorded.originator_id], event.item)
            for recorded, event in evidence.events(Requeued)
            if event.setback is Setback.UNPROVEN
        }
        for name, writes in evidence.writes.items():
            if evidence.is_forced(name):
                continue
            if len({write.account for _, write in writes}) > 1:
                self.violated("it was written to more than one account", name)
            for (earlier, _), (later, _) in pairwise(writes):
                if later < earlier:
                    self.violated(f"item {later} overwrote item {earlier}", name)
                elif later == earlier and (name, later) not in repeatable:
                    self.violated(f"item {later} was applied twice", name)
