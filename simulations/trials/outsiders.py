"""Simulates GIS's other writers: an earlier program, staff, residents, banks and agencies."""

from contextlib import suppress
from datetime import date, timedelta
from random import Random
from typing import Any, assert_never

from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.kinds.meters import PASSPORT
from gisrelay.simulations.fake_gis.register import NUMBER_FIELDS, Kind, Thing
from gisrelay.simulations.month import ACCOUNTS, BILLS, METERS, Entry
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.content import is_ended, references
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Ledger, Name
from gisrelay.simulations.trials.staff import Staff, is_editable
from gisrelay.simulations.trials.steps import (
    CANARY,
    PAYER,
    BankReports,
    Deed,
    Edit,
    Existing,
    OldRow,
    Outsider,
    OutsiderStep,
    house_guid,
    org_guid,
)

_PAID_ON = date(2025, 12, 25)  # the day of the month's own payments
_EDITED_BOOKS = (2, 21, 50)
_KINDS = {ACCOUNTS: Kind.ACCOUNT, METERS: Kind.METER, BILLS: Kind.BILL}

# The fields that the earlier program gave, and that the host's records lack.
_EXTRAS: dict[Kind, Data] = {
    Kind.HOUSE: {"BasicCharacteristicts": {"LifeCycleStage": {"book": 338, "code": "1"}}},
    Kind.PREMISES: {"GrossArea": "30"},
    Kind.ACCOUNT: {
        "LivingPersonsNumber": 3,
        "HeatedArea": "40",
        "Accommodation": {"SharePercent": "50"},
        "PayerInfo": {"IsRenter": True, "Ind": PAYER | {"SNILS": "00000000001"}},
    },
    Kind.METER: {"DeviceDataToCreate": {PASSPORT: {"InstallationDate": "2015-01-01"}}},
    Kind.BILL: {"AdditionalInformation": "Оплатить до 10 числа"},
}


class Outsiders:
    """Writes to GIS without the relay's knowledge, and notes in the ledger what each row is."""

    def __init__(self, box: Sandbox, ledger: Ledger) -> None:
        self._box = box
        self._gis = box.gis
        self._ledger = ledger
        self._old_ids: dict[Name, str] = {}

    def play(self, step: OutsiderStep) -> None:
        """Play a step of one of the other writers."""
        match step:
            case Existing():
                for row in step.rows:
                    self._leave_behind(row)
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

    def _leave_behind(self, row: OldRow) -> None:
        """Enter a row as the earlier program did, with fields that the host never gives."""
        operation, record = row.entry
        part = Kind.PREMISES if "element" in record["context"] else Kind.HOUSE
        kind, org = _KINDS.get(operation, part), record["org"]
        data = self._linked(org, _merged(record["data"], _EXTRAS[kind]))
        number = ""
        if row.spelling:
            *way, field = NUMBER_FIELDS[kind].split("/")
            holder = data["DeviceDataToCreate"][way[0]] if way else data
            number, holder[field] = holder[field], holder[field].replace(*row.spelling.value)

        thing = self._staff(org).create(kind, data, record["context"])
        if row.is_another_thing:
            self._ledger.strangers[thing.guid] = number
            return
        self._old_ids[org, record["key"]] = thing.guid
        if row.spelling:
            self._ledger.misspelt[thing.guid] = number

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

    def _linked(self, org: str, value: Any) -> Any:  # noqa: ANN401 - data of any shape
        """Return a copy of the data with GIS's ids in place of references to rows and books."""
        if isinstance(value, list):
            return [self._linked(org, each) for each in value]
        if not isinstance(value, dict):
            return value
        if "ref" in value:
            return self._old_ids[org, value["ref"]]
        if "book" in value:
            return self._gis.books.ref(value["book"], value["code"], org)
        return {name: self._linked(org, inner) for name, inner in value.items()}


def _merged(data: Any, extras: Any) -> Any:  # noqa: ANN401 - data of any shape
    if isinstance(data, list):
        return [_merged(each, extras) for each in data]
    if not isinstance(data, dict):
        return extras
    return data | {name: _merged(data.get(name), extra) for name, extra in extras.items()}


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
        choices.append({"PayerInfo": _merged(payer, {"Ind": {"SNILS": f"{10 + serial:011}"}})})
    return random.choice(choices)
