"""Simulates an operator who answers the relay's questions truthfully, from the ledger."""

from gisrelay.application.queries.reports import Outcome
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.errors import ActionError
from gisrelay.domain.recipes.supply.supply_contracts import SupplyContracts
from gisrelay.domain.record.events import Finding, Questioned, Status
from gisrelay.domain.record.state import Phase
from gisrelay.simulations.fake_gis.register import Kind, Thing
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Ledger, Name
from gisrelay.simulations.trials.milestones import Milestone
from gisrelay.simulations.trials.steps import CANARY


def answer_all(box: Sandbox, ledger: Ledger) -> int:
    """Answer every open question, and return how many there were."""
    if not (asked := open_questions(box)):
        return 0
    evidence = Evidence(box, ledger)
    for record, question in asked:
        _answer(evidence, (record.org, record.key), question)
    return len(asked)


def open_questions(box: Sandbox) -> list[tuple[Outcome, Questioned]]:
    """Return each record that waits for an answer, with its question."""
    found = []
    pending = list(box.relay.results(status=Status.PENDING))
    with read_unit(box.relay.ports) as uow:
        for each in pending:
            stream = uow.tx.records.find(each.org, each.operation, each.key)
            item = uow.record(str(stream)).shown
            if item.phase is Phase.ASKING and item.question:
                found.append((each, item.question))
    return found


def _answer(evidence: Evidence, name: Name, asked: Questioned) -> None:
    (org, key), ledger = name, evidence.ledger
    operator = evidence.box.relay.operator(CANARY, CANARY)
    if asked.fields == (SupplyContracts.parts_field,):  # nobody would give up the addresses
        operator.retry(key, org=org)
        return
    if asked.finding is Finding.WITHHELD:
        ledger.overwritten.add(name)
        operator.resolve_overwrite(key, org=org)
        return
    hidden = [write for _, write in evidence.writes[name] if write.kind is Kind.PAYMENT]
    if hidden and not asked.rows:  # the portal shows that GIS has the payment already
        try:
            operator.cancel(key, org=org)
        except ActionError:  # an item that may have been sent cannot be cancelled
            ledger.resolved_at[name, asked.item] = evidence.box.now
            operator.resolve_accepted(key, hidden[0].guid, org=org)
        ledger.reached.add(Milestone.HIDDEN)
        return
    for row in asked.rows:
        if reason := _why_the_same(evidence, name, evidence.gis.register.named[row]):
            try:
                operator.resolve_same(key, row, org=org)
                ledger.reached.add(reason)
            except ActionError:  # another record has taken the row since the question was asked
                operator.retry(key, org=org)
            return
    operator.resolve_new(key, org=org)
    if asked.rows:
        ledger.reached.add(Milestone.NEW)


def _why_the_same(evidence: Evidence, name: Name, row: Thing) -> Milestone | None:
    """Return why a lookalike row is really the record's own, or None if it is another thing."""
    if row.kind is not Kind.PAYMENT:
        return None if row.guid in evidence.ledger.strangers else Milestone.SAME_ROW
    if evidence.ledger.twins.get(row.guid) == name:
        return Milestone.SAME_PAYMENT
    return Milestone.SAME_LOST if name in evidence.writers(row) else None
