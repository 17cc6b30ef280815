"""Judges whether the reason that the relay gives for an unsettled record is true."""

import re
from math import inf

from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.message.events import Acked
from gisrelay.domain.record.events import (
    Basis,
    Escalated,
    Finding,
    ReadOrdered,
    Settled,
    Status,
    Submitted,
)
from gisrelay.domain.record.state import Item, Phase
from gisrelay.domain.timing import WATCH_SECONDS
from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.fake_gis.processing import READY
from gisrelay.simulations.fake_gis.register import Kind, Thing
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.invariants.parents_first import was_held_twice
from gisrelay.simulations.invariants.restore_reasons import restore_explains
from gisrelay.simulations.matches import MATCHES
from gisrelay.simulations.month import ACCOUNTS, BILLS, PAYMENTS
from gisrelay.simulations.trials.changes import overtaken
from gisrelay.simulations.trials.content import (
    is_draft,
    is_ended,
    is_ended_for_good,
    leaves,
    references,
)
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name, lookalike_group

_PARENT = re.compile(r"waits for its parent '(.+?)' of \w+, which (?:is (\w+)|has not been)")
_CHILD = re.compile(r"waits for '(.+?)' of \w+, which (?:was submitted for the row|is not settled)")
_TURN = re.compile(r"waits for '(.+?)' of \w+, whose outcome decides")
_PLACE = re.compile(r"waits for (house|Entrance) ")


def awaited_by(reason: str) -> str | None:
    """Return the key of the record that a reason says is waited for."""
    found = _PARENT.match(reason) or _CHILD.match(reason) or _TURN.match(reason)
    return found[1] if found else None


def explains_wait(evidence: Evidence, name: Name, item: int, reason: str) -> bool:
    """Return whether a pending item really waits for what its reason says.

    That may be a parent, its house or entrance, an unsettled child, or an ending that GIS refused.
    """
    submitted = evidence.ledger.items[name, item]
    if found := _PARENT.match(reason):
        keys = {each["ref"] for _, each in references([submitted.data, submitted.context], "ref")}
        numbered_at = submitted.at if name in evidence.ledger.by_number else None
        parent = (name[0], found[1])
        return found[1] in keys and _is_no_parent_yet(evidence, parent, found[2], numbered_at)
    if found := _PLACE.match(reason):
        kind = Kind(found[1].lower())
        # If GIS stored it after an operator had ruled otherwise, the relay does not look again.
        things = evidence.gis.held(kind, name[0])
        return all(any(map(evidence.is_forced, evidence.writers(each))) for each in things)
    if found := _CHILD.match(reason) or _TURN.match(reason):
        child = (name[0], found[1])
        return not all(evidence.ledger.status(child, n) for n in evidence.ledger.versions(child))
    return "GIS refused to end" in reason and _follows_a_refused_ending(evidence, name, item)


def explains_doubt(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether an item is rightly unknown: its message hangs, or no export can settle it."""
    if restore_explains(evidence, name, item):
        return True
    if item.phase is Phase.ESCALATED:
        return _is_ambiguous(evidence, name, item)

    if _watch_ended_in_faults(evidence, item.doubted_at):
        return True
    jobs = [job for job in evidence.gis.jobs.values() if job.request.message_guid == item.message]
    acked = any(isinstance(each.event, Acked) for each in evidence.streams[str(item.message)])
    has_result = acked and any(job.state == READY and not job.forgotten for job in jobs)
    has_result = has_result and _is_still_polled(evidence, str(item.message))
    # Read-back cannot confirm an item that changed no field which the export shows.
    is_blind = item.finding in (Finding.OURS_AS_BEFORE, Finding.OURS_IN_PART)
    is_blind |= item.submitted.operation == PAYMENTS and _hides_our_payments(evidence)
    is_closed = "Closed" in evidence.ledger.items[name, item.number].data
    shows = evidence.was_applied(name, item.number) and not is_blind and not is_closed
    return not has_result and not shows


def _watch_ended_in_faults(evidence: Evidence, began_at: float) -> bool:
    """Return whether the last of a doubt's rechecks may have come while the faults lasted."""
    timing = evidence.box.relay.ports.timing
    return began_at + WATCH_SECONDS - 2 * timing.recheck[-1] < evidence.ledger.healed_at


def _is_still_polled(evidence: Evidence, message: str) -> bool:
    """Return whether a message's watch outlasted the faults. A restore renews only its items'."""
    with read_unit(evidence.box.relay.ports) as uow:
        timed_out_at = uow.message(message).timed_out_at
    return timed_out_at is None or not _watch_ended_in_faults(evidence, timed_out_at)


def _is_no_parent_yet(
    evidence: Evidence, parent: Name, said: str | None, numbered_at: float | None
) -> bool:
    """Return whether a parent has no usable row yet, and has the status that the reason `said`.

    `numbered_at` is when the child was submitted, if it names the parent by number.
    """
    ledger, versions = evidence.ledger, evidence.ledger.versions(parent)
    if parent in ledger.erased_at:
        return said is None
    if not versions or said is None:
        return not versions and said is None
    statuses = {number: ledger.status(parent, number) for number in versions}
    truly = [statuses[max(versions)]] if all(statuses.values()) else ["pending", "unknown"]
    accepted = max((n for n, each in statuses.items() if each is Status.ACCEPTED), default=0)
    is_replaced = any(
        is_ended_for_good(versions[n].data) for n in versions if accepted <= n < max(versions)
    )
    # A change to a bill or a service may give it another id.
    may_be_renewed = parent[1].startswith(("bill", "service")) and not all(statuses.values())
    is_unsure = may_be_renewed or parent in overtaken(evidence)
    if accepted and numbered_at is not None:
        # A closed row competes for no number, so an earlier closing or any reopening decides.
        unsettled = (each for n, each in versions.items() if not statuses[n])
        if is_ended(versions[accepted].data):
            is_unsure |= any(not is_ended(each.data) for each in unsettled)
        else:
            is_unsure |= any(is_ended(each.data) and each.at <= numbered_at for each in unsettled)
    return said in truly and (not accepted or is_replaced or is_unsure)


def _follows_a_refused_ending(evidence: Evidence, name: Name, item: int) -> bool:
    versions = evidence.ledger.versions(name)
    kept = (n for n in versions if evidence.ledger.status(name, n) is not Status.SUPERSEDED)
    ending = max((n for n in kept if n < item and is_ended_for_good(versions[n].data)), default=0)
    return evidence.ledger.status(name, ending) is Status.REJECTED


def _is_ambiguous(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether read-back really could not decide an item that it left to an operator."""
    submitted = evidence.ledger.items[name, item.number]
    data, applied = submitted.data, evidence.was_applied(name, item.number)
    if submitted.operation == MATCHES:
        return _cannot_be_finished(evidence, name, item)
    if item.finding is Finding.NO_RECIPE:
        return sum(field == "DateValue" for field, _ in leaves(data)) > 1
    if submitted.operation == PAYMENTS and item.finding is Finding.NOT_COVERED:
        hides = _hides_our_payments(evidence)
        # A payment that a restore forgot may be listed under an id that its bill no longer has.
        is_listed = any(not send.loss for send, _ in evidence.writes[name])
        return hides or not (is_listed or _had_a_witness(evidence, name, item))
    if submitted.operation == PAYMENTS:
        return _has_a_lookalike(evidence, name, item.number)
    if item.finding is Finding.SEVERAL and was_held_twice(evidence, name):
        return True  # `no-duplicates` judges whether the relay is to blame for that
    is_unproven = item.finding is Finding.OURS_IN_PART or item.may_be_stored
    if is_unproven and _changes_nothing_visible(evidence, name, item.number):
        return True
    if item.finding is Finding.NOT_COVERED and submitted.operation == ACCOUNTS:
        if _staff_moved_a_neighbour(evidence, name, item):
            return True
        names_no_house = "Closed" in data or "PremisesGUID" in data["Accommodation"][0]
        is_ours = any(references(data, "ref"))  # such premises are known to be in the house
        return names_no_house and not is_ours and (not applied or "Closed" in data)
    return item.finding is Finding.OTHER and _has_another_writer(evidence, name, item)


def _staff_moved_a_neighbour(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether staff had taken another record's account out of the item's house.

    The house's export then lacks a known row, and by rule 16 proves no absence.
    """
    ours = {each.gis_id for at, each in evidence.ledger.heard.items() if at[0] != name}
    for row in evidence.gis.held(Kind.ACCOUNT, name[0]):
        writes = [each for each in row.writes if each.at <= item.changed_at]
        was_here = row.guid in ours and any(item.house in each.houses for each in writes)
        if was_here and item.house not in writes[-1].houses and not writes[-1].message_guid:
            return True
    return False


def _cannot_be_finished(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether a match that may be stored in part met something that it cannot get past.

    That is a payment which exports did not show, a parent that has ended, or another's lines.
    """
    gis, number = evidence.gis, name[1].split()[1]
    kinds = (Kind.PAYMENT, Kind.BILL, Kind.ACKNOWLEDGMENT)
    reads = {
        event.message
        for recorded, event in evidence.events(ReadOrdered)
        if (evidence.names[recorded.originator_id], event.item) == (name, item.number)
    }
    rules = (job.rule for job in gis.jobs.values() if job.request.message_guid in reads)
    blanks = sum(rule is not None and rule.fault is Fault.BLANK_EXPORT for rule in rules)
    is_unseen = _hides_our_payments(evidence) or blanks > 1
    rows = [
        n for kind in kinds for n in evidence.ledger.rows_like(gis, (name[0], f"{kind} {number}"))
    ]
    has_ended = any(is_ended(n.data) for n in rows if n.kind is not Kind.ACKNOWLEDGMENT)
    lines = (write for n in rows if n.kind is Kind.ACKNOWLEDGMENT for write in n.writes)
    is_shared = any((send := evidence.send_of(write)) is None or send.loss for write in lines)
    return bool(item.doubted) and (is_unseen or has_ended or is_shared)


def _has_another_writer(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether the item's row has a write that neither the log nor its snapshot knows of."""
    sends = [each for each in evidence.sends.values() if each.name == name and not each.loss]
    # A restore puts an item in doubt before it has any snapshot.
    seen_at = sends[-1].seen_at if item.snapshot and sends else -inf
    rows = [*evidence.ledger.rows_like(evidence.gis, name), *_renewed_addresses(evidence, name)]
    writes = (write for row in rows for write in row.writes)
    unknown = (each for each in writes if (send := evidence.send_of(each)) is None or send.loss)
    return any(write.at > seen_at for write in unknown)


def _renewed_addresses(evidence: Evidence, name: Name) -> list[Thing]:
    """Return an address's rows under every id, since a renewal copies what others wrote there."""
    org, key = name
    if (
        not key.startswith("address ")
        or Variant.UPDATE_RENEWS_ADDRESS_IDS not in evidence.gis.variants
    ):
        return []
    rows, flat = evidence.gis.held(Kind.SUPPLY_ADDRESS, org), key.split()[1]
    return [row for row in rows if row.writes[0].data.get("ApartmentNumber") == flat]


def _hides_our_payments(evidence: Evidence) -> bool:
    return Variant.HIDES_OWN_PAYMENTS in evidence.gis.variants


def _hides_answers(evidence: Evidence) -> bool:
    """Return whether GIS shows debt answers only on request, and refuses that request."""
    return {Variant.WITHHOLDS_ANSWERS, Variant.REFUSES_INCLUDE_RESPONSES} <= evidence.gis.variants


def _had_a_witness(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether GIS was known to hold another payment of ours before this one.

    The relay can test with such a payment whether the export lists our own payments. One that
    we have annulled, or were annulling, is none: nobody has confirmed that exports still list it.
    """
    ledger, submitted_at = evidence.ledger, evidence.ledger.items[name, item.number].at
    annulled = _ended_before_escalation(evidence, name)
    return any(
        write.kind is Kind.PAYMENT and write.at < submitted_at and not send.loss
        for other, outcome in ((at[0], each) for at, each in ledger.heard.items())
        if other[0] == name[0] and outcome.basis is Basis.RESULT and other not in ledger.erased_at
        if other not in annulled
        for send, write in evidence.writes[other]
        if not is_ended(write.data)
    )


def _ended_before_escalation(evidence: Evidence, name: Name) -> set[Name]:
    """Return the records with an ending accepted or on its way when this one was last escalated."""
    endings, found = set[tuple[Name, int]](), set[Name]()
    for recorded in evidence.log:
        event, whose = recorded.event, evidence.names.get(recorded.originator_id)
        if whose and isinstance(event, Submitted) and event.ends:
            endings.add((whose, event.item))
        elif whose and isinstance(event, Settled) and event.status is not Status.ACCEPTED:
            endings.discard((whose, event.item))
        elif whose == name and isinstance(event, Escalated):
            found = {each for each, _ in endings}
    return found


def _has_a_lookalike(evidence: Evidence, name: Name, item: int) -> bool:
    """Return whether GIS holds a payment to the account that could be mistaken for this one.

    It may be someone else's, or that of an equal record which the relay also sent.
    """
    twins = {
        each for _, _, (each, _) in evidence.sent if lookalike_group(each) == lookalike_group(name)
    } - {name}
    accounts = evidence.gis.register.accounts
    number = name[1].split()[1]
    payments = evidence.gis.held(Kind.PAYMENT, name[0])
    number_of = evidence.ledger.number_of
    alike = [each for each in payments if number_of(accounts[str(each.parent)]) == number]
    return len(alike) > evidence.was_applied(name, item) or bool(alike and twins)


def _changes_nothing_visible(evidence: Evidence, name: Name, item: int) -> bool:
    """Return whether an export could look the same whether or not GIS applied the item."""
    submitted = evidence.ledger.items[name, item]
    if submitted.operation != ACCOUNTS:
        rows = evidence.ledger.rows_like(evidence.gis, name)
        writes = [write for row in rows for write in row.writes]
        if _hides_answers(evidence) and name[1].startswith("answer"):
            return any(each.message_guid for each in writes)  # any answer shows only as "Sent"
        unread = "MunicipalResource" if submitted.operation == BILLS else ""  # its common needs
        is_equal = evidence.shows(writes, name, item, but_for=unread)
        return is_equal or any(is_draft(each.data) for each in writes)
    held = (write.data for write in evidence.gis.register.writes)
    ever = (each for each in held if each.get("AccountNumber") == submitted.data["AccountNumber"])
    versions = (each.data for each in evidence.ledger.versions(name).values())
    return any("AccountReasons" in each for each in (*versions, *ever))
