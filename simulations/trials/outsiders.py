"""Simulates GIS's other writers: an earlier program, staff, residents, banks and agencies."""

from contextlib import suppress
from datetime import date, timedelta
from random import Random
from typing import assert_never

from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.register import Kind, Thing
from gisrelay.simulations.month import Entry
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.content import is_ended, merged, references
from gisrelay.simulations.trials.earlier_program import EarlierProgram
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Ledger
from gisrelay.simulations.trials.staff import Staff, is_editable
from gisrelay.simulations.trials.steps import (
    CANARY,
    BankReports,
    Deed,
    Edit,
    Existing,
    Outsider,
    OutsiderStep,
    house_guid,
    org_guid,
)

_PAID_ON = date(2025, 12, 25)  # the day of the month's own payments
_EDITED_BOOKS = (2, 21, 50)


class Outsiders:
    """Writes to GIS without the relay's knowledge, and notes in the ledger what each row is."""

    def __init__(self, box: Sandbox, ledger: Ledger) -> None:
        self._box = box
        self._gis = box.gis
        self._ledger = ledger
        self._earlier_program = EarlierProgram(box, ledger)

    def play(self, step: OutsiderStep) -> None:
        """Play a step of one of the other writers."""
        match step:
            case Existing():
                for row in step.rows:
                    self._earlier_program.leave_behind(row)
                self._box.advance(DAY_SECONDS)
            case Edit():
                self._edit(step)
            case BankReports():
                for payment in step.payments:
                    self._report(payment)
            case Outsider():
                self._act(step)
            case _:
                assert_never(step)

    def _edit(self, step: Edit) -> None:
        """Edit some live rows as staff. Each value is unique, so it can be traced to its write."""
        random = Random(step.pick)
        for kind in (Kind.ACCOUNT, Kind.PREMISES, Kind.METER, Kind.SERVICE, Kind.SUPPLY_ADDRESS):
            live = [each for each in self._gis.held(kind) if is_editable(self._gis, each)]
            for thing in random.sample(live, min(len(live), 3)):
                fields = _typed(thing, len(self._gis.register.writes), random)
                self._staff(thing.org).edit(thing, fields)
        for contract in self._gis.held(Kind.SUPPLY_CONTRACT):
            if is_editable(self._gis, contract):
                flat = f"{CANARY}-S{len(self._gis.register.writes)}"
                self._staff(contract.org).add_address(contract, flat)

    def _report(self, payment: Entry) -> None:
        """Report a payment of the host's as a bank, if GIS has the bill but not the payment."""
        org, data = payment.record["org"], payment.record["data"]
        name = (org, payment.record["key"])
        ((_, parent),) = references(data, "ref")
        rows = self._ledger.rows_like(self._gis, (org, parent["ref"]))
        paid = [
            each
            for each in rows
            if not is_ended(each.data) and each.guid not in self._ledger.strangers
        ]
        if not paid or name in self._ledger.twins.values():
            return
        if not Evidence(self._box, self._ledger).writes[name]:
            twin = self._gis.portal.report_payment(paid[0].guid, data["Amount"], on=_PAID_ON)
            self._ledger.twins[twin.guid] = name

    def _act(self, step: Outsider) -> None:
        """Apply the step's deed to every thing in GIS that it suits."""
        gis = self._gis
        match step.deed:
            case Deed.ENTER_READINGS:
                self._enter_readings()
            case Deed.PAY_AT_A_BANK:
                for bill in gis.held(Kind.BILL):
                    gis.portal.report_payment(bill.guid, "100", on=_PAID_ON)
            case Deed.MATCH_PAYMENTS | Deed.UNMATCH_PAYMENTS:
                for bill in gis.held(Kind.BILL):
                    gis.portal.match_payment(bill.guid, matched=step.deed is Deed.MATCH_PAYMENTS)
            case Deed.MATCH_BY_HAND:
                self._match_by_hand()
            case Deed.ANNUL_AT_A_BANK:
                self._annul_at_a_bank()
            case Deed.ASK_ABOUT_DEBTS:
                gis.portal.raise_debt_request(org_guid(step.org), house_guid(step.org))
            case Deed.EDIT_BOOKS:
                for book in _EDITED_BOOKS:
                    gis.books.put(book, "1", "Новая редакция")
            case _:
                assert_never(step.deed)

    def _enter_readings(self) -> None:
        for meter in self._gis.held(Kind.METER):
            if not is_ended(meter.data):
                # Each value is unique, so that it can be recognised in the feed.
                value = 1000 + len(self._gis.register.writes)
                self._gis.portal.enter_reading(meter.guid, str(value), by=CANARY)

    def _annul_at_a_bank(self) -> None:
        """Annul the first live payment that a bank reported and that is not the host's."""
        for payment in self._gis.held(Kind.PAYMENT):
            is_ours = payment.writes[0].message_guid or payment.guid in self._ledger.twins
            if not (is_ours or is_ended(payment.data)):
                self._gis.portal.annul_payment(payment.guid)
                return

    def _match_by_hand(self) -> None:
        """Match ten roubles of each payment that is not matched yet to the bill that it names."""
        register = self._gis.register
        for payment in self._gis.held(Kind.PAYMENT):
            bill = payment.data.get("PaymentDocumentID")
            if bill and not register.matches_of[payment.guid]:
                with suppress(RefusedError):  # either may have ended
                    self._gis.portal.match_payment(bill, payment=payment.guid, amount="10")

    def _staff(self, org: str) -> Staff:
        return Staff(self._gis, self._box.relay.ports.codec, org)


def _typed(thing: Thing, serial: int, random: Random) -> Data:
    """Draw a field for staff to type into a thing. `serial` makes its value unique."""
    if thing.kind is Kind.PREMISES:
        return {"GrossArea": f"31.{serial}"}
    if thing.kind is Kind.SERVICE:
        return {"SortOrder": str(100 + serial)}
    if thing.kind is Kind.SUPPLY_ADDRESS:
        return {"EndSupplyDate": str(date(2029, 1, 1) + timedelta(days=serial))}
    if thing.kind is Kind.METER:
        return {"InstallationDate": str(date(2016, 1, 1) + timedelta(days=serial))}
    choices: list[Data] = [{"LivingPersonsNumber": 10 + serial}, {"HeatedArea": f"41.{serial}"}]
    if "Ind" in (payer := thing.data["PayerInfo"] or {}):
        choices.append({"PayerInfo": merged(payer, {"Ind": {"SNILS": f"{10 + serial:011}"}})})
    return random.choice(choices)
