"""Simulates the operator's actions, and notes in the ledger those that overrule the relay."""

from contextlib import suppress
from dataclasses import replace

from gisrelay.application.queries.reports import Outcome
from gisrelay.domain.errors import ActionError
from gisrelay.domain.record.events import Status
from gisrelay.simulations.matches import MATCHES
from gisrelay.simulations.month import ACCOUNTS, READINGS
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.content import is_ended_for_good
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Ledger, lookalike_group
from gisrelay.simulations.trials.milestones import Milestone
from gisrelay.simulations.trials.questions import answer_all
from gisrelay.simulations.trials.steps import CANARY, Action, Operate, org_guid

_FITS = {
    Action.RETRY: (Status.REJECTED, Status.CANCELLED, Status.UNKNOWN),
    Action.ERASE: (Status.ACCEPTED, Status.UNKNOWN),
    Action.CANCEL: (Status.PENDING, Status.UNKNOWN),
}
_PAYMENT = "NotificationsOfOrderExecutionGUID"
# The others share their numbers with their children, so no search could show them gone.
_ERASABLE = ("reading", "payment", "answer", "match", "address", "contract", "service")


def operate(box: Sandbox, ledger: Ledger, step: Operate) -> None:
    """Take the step's action. An action on a record is skipped if it applies to no record."""
    operator = box.relay.operator(CANARY, CANARY)
    if step.action is Action.PAUSE:
        operator.pause(org=[org_guid(0), org_guid(1), None][step.pick % 3])
        return
    if step.action is Action.ANSWER:
        answer_all(box, ledger)
        return
    if step.action is Action.RESUME:
        operator.resume()
        return

    records = (each for each in box.relay.results() if each.key.startswith(step.kinds))
    if fitting := [each for each in records if _fits(step.action, each)]:
        with suppress(ActionError):
            _on_record(box, ledger, step, fitting[step.pick % len(fitting)])


def _fits(action: Action, record: Outcome) -> bool:
    """Return whether the action applies to the record."""
    is_lone_account = record.key.startswith(CANARY)  # a month's keys begin with their kind
    if action is Action.MEDDLE and not is_lone_account:
        return False
    is_erasable = is_lone_account or record.key.startswith(_ERASABLE)
    if action is Action.ERASE and not is_erasable:
        return False
    if action is Action.RETRY and _is_blocked(record):
        return True
    return record.status in _FITS.get(action, (Status.UNKNOWN,))


def _is_blocked(record: Outcome) -> bool:
    """Return whether the record waits behind an ending that GIS refused."""
    return "GIS refused to end" in (record.reason or "")


def _on_record(box: Sandbox, ledger: Ledger, step: Operate, record: Outcome) -> None:
    operator, org, key = box.relay.operator(CANARY, CANARY), record.org, record.key
    if step.action is Action.CANCEL:
        operator.cancel(key, org=org)
        return
    if step.action is Action.ERASE:
        with box.store.read() as tx:
            stream = tx.records.find(org, record.operation, key)
        operator.erase(key, org=org)
        ledger.erased[str(stream)], ledger.erased_at[org, key] = (org, key), box.now
        if key.startswith(("contract", "service")):
            ledger.reached.add(Milestone.PARENT_ERASED)
        return
    if step.action is Action.RETRY:
        operator.retry(key, org=org)
        _note_retry(ledger, record, box.now)
        return

    ledger.forced.add(lookalike_group((org, key)))
    if step.action is not Action.MEDDLE:
        ledger.overruled.add(((org, key), record.item))
    if step.action is Action.RESEND:
        operator.resend(key, org=org)
    elif step.action is Action.MEDDLE:
        data = ledger.items[(org, key), record.item].data
        typed = {"TotalSquare": "99", "HeatedArea": None, "AccountGUID": record.gis_id}
        box.type_in({"org": org, "data": data | typed})
    elif seen := _seen_in_portal(box, ledger, record):
        ledger.resolved_at[(org, key), record.item] = box.now
        operator.resolve_accepted(key, None if record.operation == READINGS else seen[0], org=org)
    else:
        operator.resolve_rejected(key, org=org)


def _note_retry(ledger: Ledger, record: Outcome, now: float) -> None:
    """Add to the ledger the new items that a retry makes the relay store."""
    name = (record.org, record.key)
    versions = ledger.versions(name)
    again = [] if record.status is Status.UNKNOWN else [record.item]
    if _is_blocked(record):
        ending = max(n for n in versions if n < record.item and is_ended_for_good(versions[n].data))
        again = [ending, *(n for n in versions if ledger.status(name, n) is None)]
    for number, earlier in enumerate(again, start=max(versions) + 1):
        original = versions[earlier].retry_of or earlier
        ledger.items[name, number] = replace(versions[earlier], at=now, retry_of=original)


def _seen_in_portal(box: Sandbox, ledger: Ledger, record: Outcome) -> list[str]:
    """Return the GIS ids that an operator would find for the record in GIS's portal."""
    name = (record.org, record.key)
    if record.operation == ACCOUNTS:
        number = ledger.items[name, record.item].data["AccountNumber"]
        return [
            each.guid for each in box.gis.accounts(record.org) if ledger.number_of(each) == number
        ]
    own = [n for send, n in Evidence(box, ledger).writes[name] if send.item == record.item]
    if record.operation == MATCHES:
        return [f"{n.data[_PAYMENT]}/{n.data['PaymentDocumentID']}" for n in own]
    return [write.guid for write in own]
