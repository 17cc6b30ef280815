"""A water supplier's (РСО) first three months, through a flaky fake GIS on virtual time.

    python examples/supplier.py [SCHEMAS]

The house is another organisation's, so flats are named by number. In February a flat joins the
contract. In March one leaves it, a bill is corrected, and the contract is rolled over.
docs/reference/supply.md explains the records.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

import gisrelay
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, Fault
from gisrelay.simulations.month import Month
from gisrelay.simulations.sandbox import Sandbox

ORG, MANAGER = "0a000000-0000-4000-8000-000000000002", "0a000000-0000-4000-8000-000000000001"
HOUSE = {"FIASHouseGuid": "0b000000-0000-4000-8000-000000000001"}
BANK_DETAILS = [{"BankBIK": "040000000", "operatingAccountNumber": "40702810000000000002"}]
COLD_WATER, WATER_SUPPLY = {"book": 2, "code": "1"}, {"book": 3, "code": "1"}
SUBJECT = {"ServiceType": WATER_SUPPLY, "MunicipalResource": {"book": 239, "code": "1"}}
RATE = Decimal("42.30")
CONTRACTS = "importSupplyResourceContractData"
ADDRESSES = "importSupplyResourceContractObjectAddressData"

# No export shows these, so an update that is silent about them would ask an operator.
NO_PRICES = {"Tariff": {"clear": True}, "Norm": {"clear": True}}

Data = dict[str, Any]


class Billing:
    """The part of a billing program that tells GIS what has happened. Copy this."""

    def __init__(self, relay: gisrelay.Relay) -> None:
        self.relay = relay
        self.org = relay.org(ORG)
        self.cursor = 0  # a real program stores this with the payments that it books

    def place_contract(self, first_flat: str) -> None:
        """Submit the contract, which needs one address, and the service that bills will name."""
        day = "2026-01-01"
        pairs = [{"PairKey": 1, "StartSupplyDate": day}]
        terms = {
            "IsNotContract": {"ContractNumber": "D-1", "SigningDate": day, "EffectiveDate": day},
            "ComptetionDate": "2026-12-31",
            "Offer": True,
            "IsPlannedVolume": False,
            "SpecifyingQualityIndicators": "D",
            "BillingDate": {"Date": 5, "DateType": "N"},
            "ContractSubject": [{**SUBJECT, "StartSupplyDate": day}],
            "ObjectAddress": [{**HOUSE, "ApartmentNumber": first_flat, "Pair": pairs}],
            **NO_PRICES,
        }
        self.org.submit(CONTRACTS, key="D-1", data={"SupplyResourceContract": terms})
        water = {
            "MainMunicipalServiceName": "Питьевая вода",
            "MunicipalServiceRef": WATER_SUPPLY,
            "MunicipalResourceRef": COLD_WATER,
        }
        self.org.submit("importMunicipalServices", key="water", data=water)

    def roll_over(self, until: str) -> None:
        """Prolong the contract."""
        self.org.submit(CONTRACTS, key="D-1", data={"RollOverContract": {"RollOverDate": until}})

    def add_address(self, flat: str, since: str) -> None:
        """Bring a flat under the contract."""
        pairs = [{**SUBJECT, "StartSupplyDate": since}]
        address = {**HOUSE, "ApartmentNumber": flat, "Pair": pairs, **NO_PRICES}
        self._submit_address(flat, {"LoadObject": address})

    def delete_address(self, flat: str) -> None:
        """Take a flat out of the contract."""
        self._submit_address(flat, {"DeleteObject": True})

    def _submit_address(self, flat: str, data: Data) -> None:
        context = {**HOUSE, "ContractRootGUID": {"ref": "D-1"}}
        self.org.submit(ADDRESSES, key=f"D-1 flat {flat}", context=context, data=data)

    def account(self, flat: str, closed_on: str = "") -> None:
        """Submit a flat's account as it now stands."""
        data: Data = {
            "isRSOAccount": True,
            "AccountNumber": f"700{flat}",
            "Accommodation": [{"PremisesGUID": {"flat": flat}}],
            "AccountReasons": {"SupplyResourceContract": [{"ContractGUID": {"ref": "D-1"}}]},
        }
        if closed_on:
            data["Closed"] = {"CloseReason": {"book": 22, "code": "2"}, "CloseDate": closed_on}
        self.org.submit("importAccountData", key=f"700{flat}", context=HOUSE, data=data)

    def meter(self, flat: str) -> None:
        """Submit a flat's meter."""
        basics = {
            "MeteringDeviceNumber": f"W-{flat}",
            "MeteringDeviceStamp": "СВ",
            "MeteringDeviceModel": "СВ-15",
            "CommissioningDate": "2019-02-01",
            "FactorySealDate": "2018-11-15",
            "RemoteMeteringMode": False,
            "TemperatureSensor": False,
            "PressureSensor": False,
            "ResidentialPremiseDevice": {
                "PremiseGUID": [{"flat": flat}],
                "AccountGUID": [{"ref": f"700{flat}"}],
            },
        }
        device = {
            "BasicChatacteristicts": basics,
            "NotLinkedWithMetering": True,
            "MunicipalResourceNotEnergy": [{"MunicipalResource": COLD_WATER, "MeteringValue": 0}],
        }
        data = {"DeviceDataToCreate": device}
        self.org.submit("importMeteringDeviceData", key=f"W-{flat}", context=HOUSE, data=data)

    def bill(self, flat: str, month: int, was: str, now: str) -> None:
        """Submit the month's reading, and the bill for what the meter has counted since."""
        day = f"2026-{month:02}-20"
        taken = {"MunicipalResource": COLD_WATER, "MeteringValue": now, "DateValue": day}
        reading = {
            "MeteringDeviceRootGUID": {"ref": f"W-{flat}"},
            "OneRateDeviceValue": {"CurrentValue": [taken]},
        }
        key = f"700{flat}-{month}"
        self.org.submit("importMeteringDeviceValues", key=key, context=HOUSE, data=reading)

        volume = Decimal(now) - Decimal(was)
        cost = (volume * RATE).quantize(Decimal("0.01"), ROUND_HALF_UP)
        line = {
            "ServiceType": {"ref": "water"},
            "Rate": RATE,
            "Consumption": {"Volume": [{"value": volume, "type": "I", "determiningMethod": "M"}]},
            "AccountingPeriodTotal": cost,
            "TotalPayable": cost,
        }
        data = {
            "AccountGuid": {"ref": f"700{flat}"},
            "PaymentDocumentNumber": key,
            "ChargeInfo": [{"MunicipalService": line}],
        }
        context = {**HOUSE, "Year": 2026, "Month": month, "PaymentInformation": BANK_DETAILS}
        self.org.submit("importPaymentDocumentData", key=key, context=context, data=data)

    def take_cash(self, receipt: str, day: str, bill: str, amount: str) -> None:
        """Submit a payment that the supplier took itself, and match it to its bill."""
        data = {"OrderDate": day, "PaymentDocumentID": {"ref": bill}, "Amount": amount}
        self.org.submit("importSupplierNotificationsOfOrderExecution", key=receipt, data=data)
        match = {"payment": {"ref": receipt}, "bill": {"ref": bill}}
        self.org.submit("importAcknowledgment", key=f"{receipt} to {bill}", data=match)

    def book_bank_payments(self) -> None:
        """Match each payment that a bank has reported for a bill, and undo those it annulled."""
        for paid in self.relay.incoming(after=self.cursor):
            if paid.bill:
                match = {"payment": paid.gis_id, "bill": {"ref": paid.bill}}
                data = {**match, "Cancel": True} if paid.annulled else match
                key = f"{paid.gis_id} to {paid.bill}"
                self.org.submit("importAcknowledgment", key=key, data=data)
            self.cursor = paid.cursor


def january(billing: Billing, world: Sandbox) -> None:
    """Submit the contract and the first month at once."""
    billing.place_contract(first_flat="1")
    billing.add_address("2", since="2026-01-01")
    for flat in ("1", "2"):
        billing.account(flat)
        billing.meter(flat)
    billing.bill("1", 1, was="0", now="4.5")
    billing.bill("2", 1, was="0", now="3")
    deliver(billing, world, on="2026-01-20")

    billing.take_cash("receipt 1", "2026-01-25", "7001-1", "190.35")
    bank_reports(world, "7002-1", "126.90")
    deliver(billing, world, on="2026-01-25")


def february(billing: Billing, world: Sandbox) -> None:
    """Flat 3 joins."""
    billing.add_address("3", since="2026-02-01")
    billing.account("3")
    billing.meter("3")
    billing.bill("1", 2, was="4.5", now="8.25")
    billing.bill("2", 2, was="3", now="5")
    billing.bill("3", 2, was="0", now="6")
    deliver(billing, world, on="2026-02-20")

    billing.take_cash("receipt 2", "2026-02-22", "7001-2", "100")
    bank_reports(world, "7002-2", "84.60")
    bank_reports(world, "7003-2", "300")
    deliver(billing, world, on="2026-02-22")


def march(billing: Billing, world: Sandbox) -> None:
    """Flat 2 leaves, a misread meter is put right, and the contract gets another year."""
    billing.bill("1", 3, was="8.25", now="21")
    billing.bill("2", 3, was="5", now="6")
    billing.bill("3", 3, was="6", now="11.5")
    billing.account("2", closed_on="2026-03-20")
    billing.delete_address("2")
    billing.roll_over("2027-12-31")
    deliver(billing, world, on="2026-03-20")

    billing.bill("1", 3, was="8.25", now="12")
    billing.take_cash("receipt 3", "2026-03-22", "7001-3", "158.63")
    deliver(billing, world, on="2026-03-22")


def deliver(billing: Billing, world: Sandbox, on: str) -> None:
    """Skip to that day, and work until all is done. In production a worker just keeps running."""
    world.advance(datetime.fromisoformat(f"{on}T06:00+03:00").timestamp() - world.now)
    for _ in range(16):
        billing.relay.run_until_idle()
        billing.book_bank_payments()
        # A crash in GIS now and then blames a good record. A real operator reads the error first.
        billing.relay.operator("clerk").retry(status="rejected")
        summary = billing.relay.summary()
        if not (summary.paused or summary["pending"] or summary["unknown"]):
            return
        world.advance(timedelta(minutes=30))


def bank_reports(world: Sandbox, bill: str, amount: str) -> None:
    """Play a bank that tells GIS of a payment."""
    (placed,) = (each for each in world.gis.held("bill") if each.number == bill)
    world.gis.portal.report_payment(placed.guid, amount)


@contextmanager
def flaky_gis(schemas: Path = DEMO_SCHEMAS, seed: int = 0) -> Iterator[Sandbox]:
    """Yield a relay, with a GIS that has the house, and loses answers, crashes and hangs."""
    with Sandbox(seed, schemas=schemas, incoming={"payments": [ORG]}) as world:
        theirs = Month(MANAGER, HOUSE["FIASHouseGuid"])
        for operation, record in (theirs.building(), *map(theirs.flat, "123")):
            world.relay.submit_many(operation, [record])
        world.relay.run_until_idle()
        faults = (Fault.LOST_ACK, Fault.CRASH, Fault.HANG_RUNNING, Fault.POLL_PAGE)
        world.gis.director.rates.update(dict.fromkeys(faults, 0.1))
        yield world


def main(schemas: Path = DEMO_SCHEMAS) -> int:
    """Run the three months, print what became of the records, and return the exit code."""
    with flaky_gis(schemas) as world:
        billing = Billing(world.relay)  # in production: gisrelay.connect("gisrelay.toml")
        for month in (january, february, march):
            month(billing, world)
        outcomes = list(billing.org.results())

    for (operation, status), count in Counter((n.operation, n.status) for n in outcomes).items():
        print(f"{count:3} {status} {operation}")
    print(f"{world.gis.calls} calls, {world.gis.director.played.total()} faults.")
    return 0 if all(each.status == "accepted" for each in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
