"""Once faults stop, every item settles, or shows a reason that the truth confirms."""

from gisrelay.actors.turn import reading
from gisrelay.domain.message.events import Acked
from gisrelay.domain.record.events import Finding
from gisrelay.domain.record.state import Item, Phase
from gisrelay.domain.timing import WATCH_SECONDS
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis.processing import READY
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence, Name


class Settles(Invariant):
    """An item that waits behind an unknown one has that one's reason."""

    name = "settles"

    def at_rest(self, evidence: Evidence) -> None:
        unsettled = [each for each in self.box.relay.results() if each.basis is None]
        with reading(self.box.relay.ports) as turn:
            for outcome in unsettled:
                name = (outcome.org, outcome.key)
                stream = turn.tx.records.find(outcome.org, outcome.operation, outcome.key)
                item = turn.record(str(stream)).shown
                if outcome.status != "unknown" or not outcome.reason:
                    self.violated(f"it is still {outcome.status} ({outcome.reason})", name)
                elif not (evidence.is_forced(name) or self._is_confirmed(evidence, name, item)):
                    self.violated(f"the truth does not bear out: {outcome.reason}", name)

    def _is_confirmed(self, evidence: Evidence, name: Name, item: Item) -> bool:
        data = evidence.ledger.items[name, item.number].data
        applied = any(each == item.number for each, _ in evidence.writes[name])
        if item.phase is Phase.ESCALATED:
            return _is_ambiguous(evidence, name, item, data, applied=applied)

        last_look = item.doubted_at + WATCH_SECONDS - 2 * self.box.relay.ports.timing.recheck[-1]
        if last_look < evidence.ledger.healed_at:  # its watch ran out while the faults lasted
            return True
        jobs = [
            job for job in evidence.gis.jobs.values() if job.request.message_guid == item.message
        ]
        acked = any(isinstance(each.event, Acked) for each in evidence.streams[str(item.message)])
        has_result = acked and any(job.state == READY and not job.forgotten for job in jobs)
        # Read-back is blind to an item that changed nothing it can see.
        shows = applied and item.finding not in (Finding.OURS_AS_BEFORE, Finding.OURS_IN_PART)
        return not has_result and not (shows and "Closed" not in data)


def _is_ambiguous(evidence: Evidence, name: Name, item: Item, data: Data, *, applied: bool) -> bool:
    if item.finding is Finding.OURS_IN_PART or item.may_be_stored:
        held = (write.data for write in evidence.gis.register.writes)
        ever = (each for each in held if each["AccountNumber"] == data["AccountNumber"])
        submitted = (
            each.data for (other, _), each in evidence.ledger.items.items() if other == name
        )
        return any("AccountReasons" in each for each in (*submitted, *ever))
    if item.finding is Finding.NOT_COVERED:
        names_no_house = "Closed" in data or "PremisesGUID" in data["Accommodation"][0]
        return names_no_house and (not applied or "Closed" in data)
    # Several matches, or another's content, take an edit in the portal: those records are forced.
    return False
