"""Checks that GIS held each accepted item, and never applied one with another final status."""

from gisrelay.application.queries.reports import Outcome
from gisrelay.domain.record.events import Basis, Checked, Finding, Status
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.invariants.restore_reasons import is_hidden_by_staff
from gisrelay.simulations.matches import MATCHES
from gisrelay.simulations.month import ACCOUNTS, BILLS, READINGS
from gisrelay.simulations.trials.changes import RowStory, is_settled, until_annulled
from gisrelay.simulations.trials.content import is_ended_for_good
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name, Send, SubmittedItem
from gisrelay.simulations.trials.milestones import Excuse

_UNCOMPARED = {ACCOUNTS: "ContractGUID", BILLS: "MunicipalResource"}


class TrueStatuses(Invariant):
    """Compares the outcomes that the host heard with GIS's writes.

    An outcome that an operator decided is exempt, unless it is a cancellation.
    """

    name = "true-statuses"

    def at_end(self, evidence: Evidence) -> None:
        for name, item in sorted(evidence.ledger.cancelled_since_backup):
            if _was_knowably_applied(evidence, name, item):
                self.violated(f"item {item} was cancelled before a restore, and sent after", name)
        for (name, item), outcome in evidence.ledger.heard.items():
            if outcome.operation == MATCHES:  # `true-matches` judges it
                continue
            if outcome.basis is Basis.OPERATOR and outcome.status is not Status.CANCELLED:
                continue
            if (
                outcome.status is not Status.ACCEPTED
                and _was_knowably_applied(evidence, name, item)
                and not _was_hidden_from_read_back(evidence, name, item)
            ):
                self.violated(f"item {item} is {outcome.status}, but GIS applied it", name)
            elif outcome.status is Status.ACCEPTED and not (
                _was_held(evidence, name, outcome)
                or _was_edited_too_late(evidence, name, outcome)
                or _was_mimicked(evidence, name, outcome)
            ):
                self.violated(f"item {item} is accepted, but GIS did not hold it", name)
            elif outcome.status is Status.SUPERSEDED and _is_a_lost_ending(evidence, name, item):
                self.violated(f"item {item} is superseded, but nothing else ends its row", name)


def _was_knowably_applied(evidence: Evidence, name: Name, item: int) -> bool:
    """Return whether GIS applied the item, by a send that the log or the marks remember."""
    losses = [send.loss for send, _ in evidence.writes[name] if send.item == item]
    if any(loss is None or loss.has_marks for loss in losses):
        return True
    if losses:
        evidence.ledger.reached.add(Excuse.UNTOLD)
    return False


def _was_hidden_from_read_back(evidence: Evidence, name: Name, item: int) -> bool:
    """Return whether a restored item's read-back missed its account because of staff.

    A closed account is still exported, so it is no excuse if the marks show the item's import.
    """
    if (name, item) not in evidence.ledger.restored:
        return False
    misses = [
        evidence.seen_at(event.message)
        for recorded, event in evidence.events(Checked)
        if (evidence.names[recorded.originator_id], event.item) == (name, item)
        if event.finding is Finding.NOTHING
    ]

    def was_hidden(send: Send, write: Write, moment: float) -> bool:
        row = evidence.gis.register.named[write.guid]
        has_moved = (row.as_of(moment) or write).houses != write.houses
        return (has_moved or not send.loss) and is_hidden_by_staff(evidence, row, moment)

    applied = (each for each in evidence.writes[name] if each.send.item == item)
    return all(any(was_hidden(*each, moment) for moment in misses) for each in applied)


def _was_held(evidence: Evidence, name: Name, outcome: Outcome) -> bool:
    """Return whether the record's row had an item's content at any time since its submission."""
    submitted, register = evidence.ledger.items[name, outcome.item], evidence.gis.register
    rows = {outcome.gis_id or ""}
    if submitted.operation == READINGS:  # GIS gives a reading no id
        rows = {write.guid for _, write in evidence.writes[name]}
    # What was written to a forced record's row behind the relay's back may not show in exports yet.
    is_forced = evidence.is_forced(name)
    since = submitted.at - is_forced * evidence.gis.assumptions.export_lag_seconds
    held = []
    for thing in (register.named[row] for row in sorted(rows) if row in register.named):
        is_paid = thing.kind is Kind.PAYMENT and not is_ended_for_good(submitted.data)
        if is_paid and _is_the_same_money(evidence, name, thing):
            return True
        # An equal payment that this record did not write is another payment.
        if is_paid and not is_forced and name not in evidence.writers(thing):
            continue
        writes = until_annulled(evidence, thing.writes)
        held += writes[max(sum(write.at < since for write in writes) - 1, 0) :]
    # What a newer item of the same record wrote is no proof of this one.
    newer = [
        write
        for send, write in evidence.writes[name]
        if send.item >= outcome.item + 1 and not _is_a_forgotten_copy(send, submitted)
    ]
    return evidence.shows([write for write in held if write not in newer], name, outcome.item)


def _is_a_forgotten_copy(send: Send, submitted: SubmittedItem) -> bool:
    """Return whether a send had just the item's content, and left no trace, not even a mark."""
    is_equal = (send.submitted.data, send.submitted.files) == (submitted.data, submitted.files)
    return is_equal and send.loss is not None and not send.loss.has_marks


def _was_edited_too_late(evidence: Evidence, name: Name, outcome: Outcome) -> bool:
    """Return whether an item was accepted unsent by a snapshot that could not show staff's edit."""
    if outcome.basis is not Basis.SNAPSHOT:
        return False
    *_, snapshot = (
        event.message
        for recorded, event in evidence.events(Checked)
        if (evidence.names[recorded.originator_id], event.item) == (name, outcome.item)
    )
    seen_at = evidence.seen_at(snapshot)
    writes = RowStory(evidence, name, outcome.item).writes
    seen = [write for write in writes if write.at <= seen_at]
    submitted_at = evidence.ledger.items[name, outcome.item].at
    unseen = [write for write in writes if seen_at < write.at < submitted_at]
    if any(write.message_guid for write in unseen) or not evidence.shows(
        seen[-1:], name, outcome.item
    ):
        return False
    evidence.ledger.reached.add(Excuse.LATE_FOR_FORCE)
    return True


def _was_mimicked(evidence: Evidence, name: Name, outcome: Outcome) -> bool:
    """Return whether read-back took for the item's own a write that its snapshot could not show.

    That write changed the row to the item's content, but for a field that is not compared.
    """
    item, field = outcome.item, _UNCOMPARED.get(outcome.operation)
    sends = [n for n in evidence.sends.values() if (n.name, n.item, n.loss) == (name, item, None)]
    if outcome.basis is not Basis.READ_BACK or not field or not sends:
        return False
    send, writes = sends[-1], RowStory(evidence, name, item).writes
    seen = [write for write in writes if write.at <= send.seen_at]
    unseen = [
        write
        for write in writes[len(seen) :]
        if _is_unforeseen(evidence, write, send)
        # An export does show whether an account has a contract at all.
        and ("AccountReasons" in write.data) == ("AccountReasons" in send.submitted.data)
    ]
    if evidence.shows(seen[-1:], name, item, field) or not evidence.shows(
        unseen, name, item, field
    ):
        return False
    evidence.ledger.reached.add(Excuse.LATE_LIKENESS)
    return True


def _is_unforeseen(evidence: Evidence, write: Write, send: Send) -> bool:
    """Return whether a write came from staff, or from an import that `send` could not wait for."""
    if (other := evidence.send_of(write)) is None:
        return True
    is_overruled = (other.name, other.item) in evidence.ledger.overruled
    return is_overruled or send.is_blind_to(other)


def _is_the_same_money(evidence: Evidence, name: Name, payment: Thing) -> bool:
    """Return whether a payment in GIS is this record's, sent by a bank or by a forgotten import.

    Such a payment may name an older id of the bill.
    """
    forgotten = (send.name for send, _ in evidence.applied_to(payment) if send.loss)
    return name in (evidence.ledger.twins.get(payment.guid), *forgotten)


def _is_a_lost_ending(evidence: Evidence, name: Name, item: int) -> bool:
    """Return whether the item is the record's last ending, which must not be superseded.

    An item after a withdrawal or an archiving makes a new row, and so leaves the old row live.
    A repeated job's ending is to be dropped if an earlier one stands.
    """
    ledger, versions = evidence.ledger, evidence.ledger.versions(name)
    *earlier, last = [0, *sorted(n for n, each in versions.items() if is_ended_for_good(each.data))]
    # A rejected one stands while it holds the successor back.
    standing = (None, Status.ACCEPTED, *([] if is_settled(ledger, name) else [Status.REJECTED]))
    stands = any(ledger.status(name, n) in standing for n in earlier[1:])
    return item == last and not (versions[item].is_repeat and stands)
