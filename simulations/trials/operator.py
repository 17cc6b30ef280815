"""A trial's operator, who acts on whatever fits and notes when that overrules the relay."""

from contextlib import suppress

from gisrelay.domain.errors import ActionError
from gisrelay.domain.record.events import Status
from gisrelay.reports import Outcome
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.evidence import Ledger, Submitting
from gisrelay.simulations.trials.steps import CANARY, Action, Operate, org_guid

_FITS = {
    Action.RETRY: (Status.REJECTED, Status.CANCELLED, Status.UNKNOWN),
    Action.ERASE: (Status.ACCEPTED, Status.UNKNOWN),
    Action.CANCEL: (Status.PENDING, Status.UNKNOWN),
}


def operate(box: Sandbox, ledger: Ledger, step: Operate) -> None:
    """Take the action, if any record fits it."""
    operator = box.relay.operator(CANARY, CANARY)
    if step.action is Action.PAUSE:
        operator.pause(org=[org_guid(0), org_guid(1), None][step.pick % 3])
        return
    if step.action is Action.RESUME:
        operator.resume()
        return

    statuses = _FITS.get(step.action, (Status.UNKNOWN,))
    if fitting := [each for each in box.relay.results() if each.status in statuses]:
        with suppress(ActionError):
            _on_record(box, ledger, step, fitting[step.pick % len(fitting)])


def _on_record(box: Sandbox, ledger: Ledger, step: Operate, record: Outcome) -> None:
    operator, org, key = box.relay.operator(CANARY, CANARY), record.org, record.key
    data = ledger.items[(org, key), record.item].data
    if step.action is Action.CANCEL:
        operator.cancel(key, org=org)
        return
    if step.action is Action.ERASE:
        with box.store.read() as tx:
            stream = tx.records.find(org, record.operation, key)
        operator.erase(key, org=org)
        ledger.erased[str(stream)] = (org, key)
        return
    if step.action is Action.RETRY:
        operator.retry(key, org=org)
        if record.status is not Status.UNKNOWN:
            ledger.items[(org, key), record.item + 1] = Submitting(data, box.now)
        return

    ledger.forced.add((org, data["AccountNumber"]))
    seen = [each for each in box.gis.accounts(org) if each.number == data["AccountNumber"]]
    if step.action is Action.RESEND:
        operator.resend(key, org=org)
    elif step.action is Action.MEDDLE:
        box.type_in(
            {"org": org, "data": data | {"TotalSquare": "99", "AccountGUID": record.gis_id}}
        )
    elif seen:
        operator.resolve_accepted(key, seen[0].guid, org=org)
    else:
        operator.resolve_rejected(key, org=org)
