"""Checks that after a comparison, each compared field that staff changed shows as drift."""

from collections.abc import Iterable, Mapping

from gisrelay.application.comparing.diff import DiffState
from gisrelay.application.queries.reports import Outcome
from gisrelay.domain.matching.differences import Difference
from gisrelay.domain.record.events import Settled
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.simulations.fake_gis.register import Kind
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials import changes
from gisrelay.simulations.trials.changes import CLOSED, Change, RowStory
from gisrelay.simulations.trials.content import is_ended
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name
from gisrelay.simulations.trials.milestones import Milestone

_MONTHS_ARE_COMPARED_SECONDS = 62 * DAY_SECONDS
_SHOWN = {
    Kind.ACCOUNT: Milestone.DRIFT_OF_AN_ACCOUNT,
    Kind.PREMISES: Milestone.DRIFT_OF_A_FLAT,
    Kind.METER: Milestone.DRIFT_OF_A_METER,
    Kind.BILL: Milestone.DRIFT_OF_A_BILL,
    Kind.READING: Milestone.DRIFT_OF_A_READING,
    Kind.SERVICE: Milestone.DRIFT_OF_A_SERVICE,
    Kind.SUPPLY_CONTRACT: Milestone.DRIFT_OF_A_CONTRACT,
    Kind.SUPPLY_ADDRESS: Milestone.DRIFT_OF_AN_ADDRESS,
}


class DriftShows(Invariant):
    """Compares what staff left in GIS with each record's drift, and with the final `diff`.

    A record with an unsettled item is exempt, and so is one of which a restore lost a later
    version: the relay cannot tell what GIS should hold of those.
    """

    name = "drift-shows"

    def at_rest(self, evidence: Evidence) -> None:
        ledger, overtaken = evidence.ledger, changes.overtaken(evidence)
        outcomes = _by_name(self.box.relay.results())
        after_round = _by_name(ledger.after_round)
        for name, item in changes.accepted_items(ledger).items():
            story = RowStory(evidence, name, item)
            if not story.writes or story.thing.kind not in _SHOWN or name in overtaken:
                continue
            if not changes.is_settled(ledger, name) or not _has_a_recipe(name):
                continue
            changed = story.changes_now()
            edited = _edited(changed, is_ours_ended=is_ended(ledger.items[name, item].data))
            self._check(name, "its drift", outcomes[name].drift, changed, edited)
            if name in after_round and _is_in_the_round(evidence, after_round[name], story, item):
                self._check(name, "the round", after_round[name].drift, changed, edited)
                ledger.reached |= {Milestone.DRIFT_BY_SCHEDULE} if edited else set()
            if item == max(ledger.versions(name)):  # `diff` compares the latest version
                self._check_diff(evidence, name, changed, edited)
            ledger.reached |= _milestones(story, edited)

    def _check_diff(
        self, evidence: Evidence, name: Name, changed: Mapping[str, Change], edited: set[str]
    ) -> None:
        runs = [each for each in evidence.ledger.diffs if each.is_final and each.org == name[0]]
        lines = (line for run in runs for line in run.found.lines if line.key == name[1])
        line = next((each for each in lines if each.state is not DiffState.ONLY_GIS), None)
        if line is None:
            is_named = any(gap.key == name[1] for run in runs for gap in run.found.gaps)
            if not (is_named and changes.lacks_a_parent(evidence.ledger, name)):
                self.violated("the final diff has no line for it", name)
        elif edited and line.state is not DiffState.DIFFERS:
            self.violated(f"staff changed {min(edited)}, but diff says {line.state}", name)
        else:
            self._check(name, "diff", line.fields, changed, edited)

    def _check(
        self,
        name: Name,
        source: str,
        found: Iterable[Difference],
        changed: Mapping[str, Change],
        edited: set[str],
    ) -> None:
        """Check that a source names every edited field, and none that GIS holds as we gave it."""
        shown = {changes.field_name(each.field) for each in found}
        if missed := edited - shown:
            self.violated(f"staff changed {min(missed)}, but {source} does not show that", name)
        # Once a row has ended, the one that took its place may be compared in its stead.
        if CLOSED not in changed and (stale := shown - changed.keys()):
            self.violated(f"{source} shows {min(stale)}, which GIS holds as accepted", name)


def _edited(changed: Mapping[str, Change], *, is_ours_ended: bool) -> set[str]:
    """Return the compared fields that staff changed. Of an ended row, only the ending counts."""
    by_staff = (at for at, each in changed.items() if each.author.message_guid is None)
    edited = {at for at in by_staff if changed[at].is_compared}
    return edited & {CLOSED} if CLOSED in changed or is_ours_ended else edited


def _has_a_recipe(name: Name) -> bool:
    return not name[1].startswith("readings")  # no recipe reads a record of two readings


def _by_name(outcomes: Iterable[Outcome]) -> dict[Name, Outcome]:
    return {(each.org, each.key): each for each in outcomes}


def _is_in_the_round(evidence: Evidence, outcome: Outcome, story: RowStory, item: int) -> bool:
    """Return whether the last scheduled round had to cover the record as it now stands."""
    ledger, name = evidence.ledger, (outcome.org, outcome.key)
    if outcome.org not in evidence.box.relay.ports.compared:
        return False
    settled = evidence.events(Settled)
    at = max(r.at for r, e in settled if (evidence.names[r.originator_id], e.item) == (name, item))
    ended_at = ledger.round_began_at + evidence.box.relay.ports.timing.compare_every + DAY_SECONDS
    is_old = ended_at - at > _MONTHS_ARE_COMPARED_SECONDS
    return not (is_old and story.thing.kind in (Kind.BILL, Kind.READING))


def _milestones(story: RowStory, edited: set[str]) -> set[Milestone]:
    reached = {_SHOWN[story.thing.kind]} if edited else set()
    reached |= {Milestone.DRIFT_BY_CLOSING} if CLOSED in edited else set()
    is_moved = not edited.isdisjoint(("FIASHouseGuid", "PremisesGUID"))
    return reached | ({Milestone.DRIFT_BY_MOVING} if is_moved else set())
