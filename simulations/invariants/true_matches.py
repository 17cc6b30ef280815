"""Checks that a match is never doubled or too large, and that its status is true."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import pairwise
from math import inf

from gisrelay.application.queries.reports import Outcome
from gisrelay.domain.record.events import Basis, Status
from gisrelay.simulations.fake_gis.register import Kind, Write
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.matches import MATCHES
from gisrelay.simulations.trials import matched
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name, Send
from gisrelay.simulations.trials.matched import Line, Matched, ids_in, pair_of, worth
from gisrelay.simulations.trials.milestones import Excuse, Milestone


class TrueMatches(Invariant):
    """Does for matches what `no-duplicates` and `true-statuses` do for records with a single row.

    A trial of the unit may be too large until it is cancelled, so only a settled item's sum counts.
    """

    name = "true-matches"

    def at_end(self, evidence: Evidence) -> None:
        states = list(matched.states(evidence.gis.register))
        for state in states:
            if state.lines and state.lines[-1].write is state.last:
                self._check_new_line(evidence, state, states[-1])
        for (name, item), outcome in evidence.ledger.heard.items():
            if outcome.operation == MATCHES and not evidence.is_forced(name):
                self._check_status(evidence, states, name, item, outcome)

    def _check_new_line(self, evidence: Evidence, state: Matched, at_end: Matched) -> None:
        *others, line = state.lines
        if (send := evidence.send_of(line.write)) is None or evidence.is_forced(send.name):
            return
        twins = [each.write for each in others if each.service == line.service]
        if twins and not _is_excused(evidence, send, twins):
            self.violated(f"item {send.item} matched a line twice", send.name)
        is_accepted = evidence.ledger.status(send.name, int(send.item)) is Status.ACCEPTED
        if send.loss or not is_accepted or not _was_kept(evidence, send, line, at_end):
            return
        for guid, lines in (
            (line.payment, state.of(payment=line.payment)),
            (line.bill, state.of(bill=line.bill)),
        ):
            thing = evidence.gis.register.named[guid]
            held = thing.as_of(line.write.at) or thing.writes[0]
            rivals = [held, *(each.write for each in lines)]
            is_over = sum(each.kopecks for each in lines) > worth(held)
            if is_over and not _is_excused(evidence, send, rivals):
                self.violated(f"item {send.item} matched more than the {thing.kind}", send.name)

    def _check_status(
        self, evidence: Evidence, states: list[Matched], name: Name, item: int, outcome: Outcome
    ) -> None:
        submitted = evidence.ledger.items[name, item]
        own = [(send, write) for send, write in evidence.writes[name] if send.item == item]
        if outcome.status is not Status.ACCEPTED:
            live = {each.write.guid for state in states[-1:] for each in state.lines}
            left = (n for n, write in own if write.guid in live or "Cancel" in submitted.data)
            for send in left:
                if send.loss and not send.loss.has_marks:
                    evidence.ledger.reached.add(Excuse.UNTOLD)
                else:
                    self.violated(f"item {item} is {outcome.status}, but GIS applied it", name)
            return

        payment, bill = pair_of(outcome)
        earlier = sum(each.last.at < submitted.at for each in states)
        if outcome.basis is Basis.SNAPSHOT:  # it may not show what staff had only just done
            lags_to = submitted.at - evidence.gis.assumptions.export_lag_seconds
            while earlier and states[earlier - 1].last.at > lags_to:
                if states[earlier - 1].last.message_guid:
                    break
                earlier -= 1
        since = states[max(earlier - 1, 0) :]
        if "Cancel" in submitted.data:
            # A cancel that waited behind its match is not borne out by the time before that.
            made = [n.at for send, n in evidence.writes[name] if send.item < item and not send.loss]
            after = [each for each in since if each.last.at >= max(made, default=0)]
            is_true = not (earlier or made) or any(not each.of(payment, bill) for each in after)
            evidence.ledger.reached |= {Milestone.UNMATCHED} if own else set()
        else:
            amount = submitted.data.get("amount")
            since += (n for send, _ in own for n in _less_late_annulments(evidence, states, send))
            is_true = any(_is_whole(evidence, each, payment, bill, amount) for each in since)
            evidence.ledger.reached.add(Milestone.MATCHED)
        if is_true or outcome.basis is Basis.OPERATOR:
            return
        rivals = (n.last for n in states if not {payment, bill}.isdisjoint(ids_in(n.last)))
        writes = [*rivals, *evidence.history_of(bill)]
        if not any(_is_excused(evidence, send, writes) for send, _ in own[-1:]):
            self.violated(f"item {item} is accepted, but GIS did not hold it", name)


def _is_whole(
    evidence: Evidence, state: Matched, payment: str, bill: str, amount: str | None
) -> bool:
    """Return whether a match has the sum that was asked for, or else all that it could have."""
    total, things = state.total(payment, bill), evidence.gis.register.named
    if amount or not total:
        return bool(amount) and total == 100 * Decimal(amount or 0)
    is_spent = state.total(payment=payment) == worth(things[payment].writes[0])
    return is_spent or state.total(bill=bill) in map(worth, things[bill].writes)


def _less_late_annulments(
    evidence: Evidence, states: list[Matched], send: Send
) -> Iterator[Matched]:
    """Yield the states as if no payment had been annulled too late for the send's snapshot.

    An annulment frees a part of the bill, which a match that is on its way cannot take up.
    """
    asked_at = send.seen_at + evidence.gis.assumptions.export_lag_seconds
    freed: list[Line] = []
    for before, state in pairwise(states):
        write = state.last
        if write.kind is Kind.PAYMENT and write.at > send.seen_at:
            # The relay must wait for exports to show an annulment whose result it has.
            heard_at = evidence.spans[write.message_guid][1] if write.message_guid else inf
            if max(write.at, heard_at) > asked_at:
                freed += before.of(payment=write.guid)
        if freed:
            yield state._replace(lines=(*state.lines, *freed))


def _was_kept(evidence: Evidence, send: Send, line: Line, at_end: Matched) -> bool:
    """Return whether the item that made a line did not cancel it again."""
    ending = evidence.send_of(evidence.gis.register.named[line.write.guid].writes[-1])
    return line in at_end.lines or ending is None or ending.item != send.item


def _is_excused(evidence: Evidence, send: Send, writes: Iterable[Write]) -> bool:
    """Return whether one of the writes came too late for the send's snapshot, and unannounced."""
    sent_at = max(write.at for each, write in evidence.writes[send.name] if each is send)
    for write in (each for each in writes if each.kind is not Kind.PAYMENT):
        other = evidence.send_of(write)
        if other is None and send.seen_at < write.at <= sent_at:
            evidence.ledger.reached.add(Excuse.LATE_MATCH)
            return True
        is_blind = other and (send.is_blind_to(other) or other.is_blind_to(send))
        if is_blind and write.at > send.seen_at:
            evidence.ledger.reached.add(Excuse.LATE_LOST)
            return True
    return False
