"""Checks that no record exists twice, and that no item is applied twice or over a newer one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from gisrelay.domain.record.events import Status
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.invariants.restore_reasons import is_hidden_by_staff
from gisrelay.simulations.trials.content import identity, is_ended, is_ended_for_good
from gisrelay.simulations.trials.evidence import Applied, Evidence
from gisrelay.simulations.trials.ledger import Name, Send
from gisrelay.simulations.trials.milestones import Excuse


class NoDuplicates(Invariant):
    """Looks for duplicates among GIS's rows, and among each record's writes.

    A misspelt row, or a bank's report of the host's payment, counts as a copy of the record.
    Records that an operator forced are exempt. Any other duplicate needs an `Excuse`.
    """

    name = "no-duplicates"

    def at_end(self, evidence: Evidence) -> None:
        self._check_live_rows(evidence)
        self._check_bank_reports(evidence)
        for name, writes in evidence.writes.items():
            # `true-matches` judges the lines of a match.
            if not (evidence.is_forced(name) or name[1].startswith("match")):
                for place, later in enumerate(writes[1:], start=1):
                    self._compare(evidence, name, _followed(evidence, writes[:place], later), later)

    def _compare(self, evidence: Evidence, name: Name, earlier: Applied, later: Applied) -> None:
        """Check two consecutive writes of one record."""
        (first, old), (second, new) = earlier, later
        if _are_parts_of_one_item(old, new):
            return
        # One item may write several readings, so its repeat need not begin with the last.
        is_rewrite = (
            new.kind is Kind.READING and evidence.gis.register.named[new.guid].writes[0] is not new
        )
        if evidence.row_of(old) != evidence.row_of(new) and not is_rewrite:
            is_successor = second.item > first.item and _may_follow(evidence, earlier, later)
            was_hidden = _staff_hid(evidence, evidence.gis.register.named[old.guid], [later])
            if not (
                is_successor or was_hidden or _excuses_a_second_row(evidence, [earlier], [later])
            ):
                self.violated(f"it was written to more than one {new.kind}", name)
        elif second.item > first.item or (second.item == first.item and second.is_resent_by_rule):
            if (
                second.submitted.is_repeat
                and is_ended_for_good(new.data)
                and _has_ended(evidence, name, new)
            ):
                self.violated(f"a repeated job ended the successor, by item {second.item}", name)
        elif first.is_blind_to(second) or second.is_blind_to(first):
            evidence.ledger.reached.add(Excuse.REWRITTEN)
        elif second.item < first.item:
            self.violated(f"item {second.item} overwrote item {first.item}", name)
        else:
            self.violated(f"item {second.item} was applied twice", name)

    def _check_live_rows(self, evidence: Evidence) -> None:
        """Check that no two live rows in GIS are the same thing."""
        namesakes: dict[object, list[Thing]] = defaultdict(list)
        for thing in (each for kind in Kind for each in evidence.gis.held(kind)):
            if key := identity(thing, evidence.ledger.number_of(thing)):
                namesakes[key].append(thing)
        for first, *others in namesakes.values():
            writers = {name for each in (first, *others) for name in evidence.writers(each)}
            names = [*sorted(writers), (first.org, str(evidence.ledger.number_of(first)))]
            if not others or any(map(evidence.is_forced, names)):
                continue
            if first.guid in evidence.ledger.misspelt and _was_only_renamed(others):
                continue
            rows = [(each, evidence.applied_to(each)) for each in (first, *others)]
            if not all(
                _staff_hid(evidence, old, later) or _excuses_a_second_row(evidence, earlier, later)
                for (old, earlier), (_, later) in pairwise(rows)
            ):
                count = len(others) + 1
                self.violated(f"GIS holds this {first.kind} {count} times, live", names[0])

    def _check_bank_reports(self, evidence: Evidence) -> None:
        """Check that the relay sent no payment which it could see that a bank had reported."""
        for guid, name in evidence.ledger.twins.items():
            twin, *annulled = evidence.gis.register.named[guid].writes
            for send, write in () if evidence.is_forced(name) else evidence.writes[name]:
                if is_ended(write.data) or any(each.at <= write.at for each in annulled):
                    continue
                if twin.at > send.seen_at:
                    evidence.ledger.reached.add(Excuse.LATE_TWIN)
                else:
                    self.violated("it was sent although a bank had reported it", name)


def _was_only_renamed(rows: Sequence[Thing]) -> bool:
    """Return whether a lone service was made under another name. Rule 15 guards only creating."""
    row, *more = rows
    return not more and row.kind is Kind.SERVICE and row.writes[0].data["Name"] != row.number


def _followed(evidence: Evidence, before: Sequence[Applied], later: Applied) -> Applied:
    """Return the write that a later one follows, passing over forgotten imports to other rows.

    Such a row was judged when it was written, and an update of the record's own row adds none.
    """
    for each in reversed(before):
        if evidence.row_of(each.write) == evidence.row_of(later.write):
            return each
        if not each.send.loss:
            break
    return before[-1]


def _excuses_a_second_row(
    evidence: Evidence, ones: Iterable[Applied], others: Iterable[Applied]
) -> bool:
    """Return whether a restore made the relay forget one row, and no export could show it."""
    pairs = [(one, other) for one in ones for other in others]
    for remembered, forgotten in (*pairs, *((other, one) for one, other in pairs)):
        if excuse := _why_unseen(evidence, remembered, forgotten):
            evidence.ledger.reached.add(excuse)
            return True
    return False


def _staff_hid(evidence: Evidence, old: Thing, later: Sequence[Applied]) -> bool:
    """Return whether an account was made because staff had put the forgotten one out of sight."""
    made = (send for send, write in later[:1] if write.guid != old.guid)
    moments = (moment for send in made for moment in _moments_shown(evidence, old, send))
    return any(is_hidden_by_staff(evidence, old, moment) for moment in moments)


def _moments_shown(evidence: Evidence, row: Thing, send: Send) -> list[float]:
    """Return a moment for each state in which a send's snapshot may have found a row.

    An export shows all up to `seen_at`, and may show more, until its result is fetched.
    """
    spans = evidence.spans.items()
    ends = (end for message, (_, end) in spans if evidence.seen_at(message) == send.seen_at)
    fetched_at = max(ends, default=send.seen_at)
    return [send.seen_at, *(n.at for n in row.writes if send.seen_at < n.at <= fetched_at)]


def _why_unseen(evidence: Evidence, ours: Applied, forgotten: Applied) -> Excuse | None:
    """Return the excuse for making a send without seeing a forgotten write, if there is one."""
    send, (lost, write) = ours.send, forgotten
    if lost.loss is None or lost.loss == send.loss:
        return None
    if send.is_blind_to(lost) and write.at > send.seen_at:
        return Excuse.LATE_LOST
    hides = write.kind is Kind.PAYMENT and Variant.HIDES_OWN_PAYMENTS in evidence.gis.variants
    if hides and send.is_blind_to(lost) and lost.loss.looks_unused:
        return Excuse.HIDDEN
    if write.kind is Kind.READING:
        return Excuse.ELSEWHERE if _is_out_of_reach(evidence, write, ours.write) else None
    # Marks name a record by its id, which means nothing to a backup that never had the record.
    is_unmarked = send.is_blind_to(lost) or lost.item < 1
    if write.kind is Kind.SERVICE and is_unmarked and write.data["Name"] != ours.write.data["Name"]:
        return Excuse.ELSEWHERE
    if write.kind is Kind.METER and is_unmarked and _is_another_meter(evidence, forgotten, ours):
        return Excuse.ELSEWHERE
    if write.kind is Kind.ACCOUNT and is_unmarked:
        row = evidence.gis.register.named[write.guid]
        left = (row.as_of(moment) or write for moment in _moments_shown(evidence, row, send))
        if any(is_ended(n.data) or n.houses.isdisjoint(ours.write.houses) for n in left):
            return Excuse.ELSEWHERE
        if is_ended(ours.write.data) and _takers(evidence, write, ours.write) - {send.name}:
            return Excuse.ELSEWHERE
    return None


def _takers(evidence: Evidence, forgotten: Write, ours: Write) -> set[Name]:
    """Return the records that got a forgotten write's row, by an item submitted before ours."""
    return {
        name
        for (name, item), outcome in evidence.ledger.heard.items()
        if outcome.status is Status.ACCEPTED and outcome.gis_id == forgotten.guid
        if evidence.ledger.items[name, item].at <= ours.at
    }


def _is_another_meter(evidence: Evidence, forgotten: Applied, ours: Applied) -> bool:
    """Return whether a forgotten meter has another number, and its record never got it back."""
    old, new = (evidence.gis.register.named[each.write.guid] for each in (forgotten, ours))
    is_known = ours.send.name in _takers(evidence, forgotten.write, ours.write)
    return not is_known and evidence.ledger.number_of(old) != evidence.ledger.number_of(new)


def _is_out_of_reach(evidence: Evidence, forgotten: Write, ours: Write) -> bool:
    """Return whether a forgotten reading is another meter's, where the relay could not know it.

    It could on a predecessor whose id it has, unless staff have changed the reading since.
    """
    things = evidence.gis.register.named
    reading = things[forgotten.guid]
    theirs, own = things[str(reading.parent)], things[str(things[ours.guid].parent)]
    is_known = any(each.gis_id == theirs.guid for each in evidence.ledger.heard.values())
    is_predecessor = is_known and theirs.writes[0].at < own.writes[0].at
    is_changed = any(not each.message_guid for each in reading.writes)
    return theirs is not own and (is_changed or not is_predecessor)


def _are_parts_of_one_item(old: Write, new: Write) -> bool:
    return old.message_guid == new.message_guid and old.transport_guid != new.transport_guid


def _may_follow(evidence: Evidence, earlier: Applied, later: Applied) -> bool:
    """Return whether a record may go on in a new row: its old row is gone, or its meter changed.

    A reading that the host submits again after a restore is no new one.
    """
    (first, old), (second, new), things = earlier, later, evidence.gis.register.named
    moved = new.kind is Kind.READING and things[old.guid].parent != things[new.guid].parent
    is_again = first.loss is not None and first.submitted.data == second.submitted.data
    return (moved and not is_again) or is_ended_for_good(old.data) or "Deleted" in old.data


def _has_ended(evidence: Evidence, name: Name, latest: Write) -> bool:
    """Return whether the record had ended another row before this write."""
    earlier = (write for _, write in evidence.writes[name] if write.at < latest.at)
    return any(is_ended_for_good(write.data) for write in earlier)
