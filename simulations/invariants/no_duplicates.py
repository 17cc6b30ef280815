"""No record exists twice, no item is applied twice, and no older item overwrites a newer."""

from collections import defaultdict
from itertools import pairwise

from gisrelay.domain.record.events import Requeued, Setback
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.truth import identity, is_gone


class NoDuplicates(Invariant):
    """Records that an operator forced are exempt."""

    name = "no-duplicates"

    def at_end(self, evidence: Evidence) -> None:
        self._look_at_things(evidence)
        # An update that read-back cannot see is sent again by rule, to the same row.
        repeatable = {
            (evidence.names[recorded.originator_id], event.item)
            for recorded, event in evidence.events(Requeued)
            if event.setback is Setback.UNPROVEN
        }
        for name, writes in evidence.writes.items():
            if evidence.is_forced(name):
                continue
            for (earlier, old), (later, new) in pairwise(writes):
                if _are_parts_of_one_item(old, new):
                    continue
                if old.guid != new.guid and (
                    later == earlier or not _may_follow(evidence, old, new)
                ):
                    self.violated(f"it was written to more than one {new.kind}", name)
                elif later < earlier:
                    self.violated(f"item {later} overwrote item {earlier}", name)
                elif later == earlier and (name, later) not in repeatable:
                    self.violated(f"item {later} was applied twice", name)

    def _look_at_things(self, evidence: Evidence) -> None:
        namesakes: dict[object, list[Thing]] = defaultdict(list)
        for thing in (each for kind in Kind for each in evidence.gis.held(kind)):
            if key := identity(thing):
                namesakes[key].append(thing)
        for first, *others in namesakes.values():
            writers = {name for each in (first, *others) for name in evidence.writers(each)}
            names = [*sorted(writers), (first.org, str(first.number))]
            if others and not any(map(evidence.is_forced, names)):
                count = len(others) + 1
                self.violated(f"GIS holds this {first.kind} {count} times, live", names[0])


def _are_parts_of_one_item(old: Write, new: Write) -> bool:
    return old.message_guid == new.message_guid and old.transport_guid != new.transport_guid


def _may_follow(evidence: Evidence, old: Write, new: Write) -> bool:
    """A record gets a new row once its old one is gone. A reading moves with its meter."""
    things = evidence.gis.register.named
    moved = new.kind is Kind.READING and things[old.guid].parent != things[new.guid].parent
    return moved or is_gone(old.data)
