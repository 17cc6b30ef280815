"""A management company's first three months, through a flaky fake GIS on virtual time.

    python examples/management_company.py [SCHEMAS]

In February a flat is sold and a meter is replaced. In March a bill is withdrawn, and two payments
are annulled. docs/how-to/ has a page for each of these events.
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
from gisrelay.simulations.sandbox import Sandbox

ORG = "0a000000-0000-4000-8000-000000000001"
HOUSE = {"FIASHouseGuid": "0b000000-0000-4000-8000-000000000001"}
BANK_DETAILS = [{"BankBIK": "040000000", "operatingAccountNumber": "40702810000000000001"}]
COLD_WATER, POWER = {"book": 2, "code": "1"}, {"book": 2, "code": "3"}
AREA = "45.5"
PAYMENTS = "importSupplierNotificationsOfOrderExecution"

Data = dict[str, Any]


def charge(service: Data, volume: str, rate: str) -> Data:
    """Return a line of a bill."""
    cost = (Decimal(volume) * Decimal(rate)).quantize(Decimal("0.01"), ROUND_HALF_UP)
    sums = {"AccountingPeriodTotal": cost, "TotalPayable": cost}
    return {"ServiceType": service, "Rate": rate, **sums}


class Billing:
    """The part of a billing program that tells GIS what has happened. Copy this."""

    def __init__(self, relay: gisrelay.Relay) -> None:
        self.relay = relay
        self.org = relay.org(ORG)
        self.cursor = 0  # a real program stores this with the payments that it books

    def place_house(self, *flats: str) -> None:
        """Submit the house and its flats."""
        basics = {
            **HOUSE,
            "No_RSO_GKN_EGRP_Registered": True,
            "TotalSquare": "900.5",
            "State": {"book": 24, "code": "2"},
            "UsedYear": 1970,
            "FloorCount": 5,
            "OlsonTZ": {"book": 32, "code": "2"},
            "CulturalHeritage": False,
        }
        house = {"BasicCharacteristicts": basics, "UndergroundFloorCount": 0}
        self.org.submit("importHouseUOData", key="house", data=house)
        context = {**HOUSE, "element": "ResidentialPremisesToCreate"}
        for flat in flats:
            data = {"PremisesNum": flat, "HasNoEntrance": True, "TotalArea": AREA}
            self.org.submit("importHouseUOData", key=f"flat {flat}", context=context, data=data)

    def place_services(self) -> None:
        """Submit the company's own services, which its bills name by these keys."""
        water = {
            "MainMunicipalServiceName": "Холодная вода",
            "MunicipalServiceRef": {"book": 3, "code": "1"},
            "MunicipalResourceRef": COLD_WATER,
        }
        intercom = {"AdditionalServiceTypeName": "Видеодомофон", "OKEI": "796"}
        lights = {
            "GeneralMunicipalResourceName": "Освещение подъездов",
            "MunicipalResourceRef": POWER,
            "OKEI": "245",
        }
        common = {"ParentCode": 3, "ImportGeneralMunicipalResource": [lights]}
        self.org.submit("importMunicipalServices", key="water", data=water)
        self.org.submit("importAdditionalServices", key="intercom", data=intercom)
        self.org.submit("importGeneralNeedsMunicipalResource", key="stair lights", data=common)

    def account(self, number: str, flat: str, surname: str, closed_on: str = "") -> None:
        """Submit an account as it now stands."""
        data: Data = {
            "isUOAccount": True,
            "AccountNumber": number,
            "TotalSquare": AREA,
            "Accommodation": [{"PremisesGUID": {"ref": f"flat {flat}"}}],
            "PayerInfo": {"Ind": {"Surname": surname, "FirstName": "Анна"}},
        }
        if closed_on:
            data["Closed"] = {"CloseReason": {"book": 22, "code": "1"}, "CloseDate": closed_on}
        self.org.submit("importAccountData", key=number, context=HOUSE, data=data)

    def meter(self, serial: str, flat: str, account: str, since: str = "2019-02-01") -> None:
        """Submit a cold water meter as it now stands."""
        basics = {
            "MeteringDeviceNumber": serial,
            "MeteringDeviceStamp": "СВ",
            "MeteringDeviceModel": "СВ-15",
            "CommissioningDate": since,
            "FactorySealDate": "2018-11-15",
            "RemoteMeteringMode": False,
            "TemperatureSensor": False,
            "PressureSensor": False,
            "ResidentialPremiseDevice": {
                "PremiseGUID": [{"ref": f"flat {flat}"}],
                "AccountGUID": [{"ref": account}],
            },
        }
        device = {
            "BasicChatacteristicts": basics,
            "NotLinkedWithMetering": True,
            "MunicipalResourceNotEnergy": [{"MunicipalResource": COLD_WATER, "MeteringValue": 0}],
        }
        data = {"DeviceDataToCreate": device}
        self.org.submit("importMeteringDeviceData", key=serial, context=HOUSE, data=data)

    def archive(self, serial: str) -> None:
        """Take a meter out of use."""
        reason = {"ArchivingReason": {"book": 21, "code": "1"}}
        data = {"DeviceDataToUpdate": {"ArchiveDevice": reason}}
        self.org.submit("importMeteringDeviceData", key=serial, context=HOUSE, data=data)

    def reading(self, serial: str, day: str, value: str) -> None:
        """Submit a meter's reading for the month of that day."""
        taken = {"MunicipalResource": COLD_WATER, "MeteringValue": value, "DateValue": day}
        data = {
            "MeteringDeviceRootGUID": {"ref": serial},
            "OneRateDeviceValue": {"CurrentValue": [taken]},
        }
        key = f"{serial} {day[:7]}"
        self.org.submit("importMeteringDeviceValues", key=key, context=HOUSE, data=data)

    def bill(self, account: str, month: int, water: str, penalty: str = "") -> None:
        """Submit a bill: upkeep with the stair lights, water, the intercom and capital repair."""
        lights = charge({"ref": "stair lights"}, "5.2", "6.17")
        lights["Consumption"] = {"Volume": {"value": "5.2", "type": "O"}}
        upkeep = charge({"book": 50, "code": "1"}, AREA, "28.53")
        upkeep["TotalPayable"] += lights["TotalPayable"]
        common = {"ServiceType": POWER, "TotalPayable": lights["TotalPayable"]}
        upkeep["MunicipalResource"] = [{**common, "GeneralMunicipalResource": [lights]}]
        metered = charge({"ref": "water"}, water, "42.30")
        metered["Consumption"] = {"Volume": [{"value": water, "type": "I"}]}
        repair = {"AccountingPeriodTotal": "568.75", "TotalPayable": "568.75"}
        data: Data = {
            "AccountGuid": {"ref": account},
            "PaymentDocumentNumber": f"{account}-{month}",
            "ChargeInfo": [
                {"HousingService": upkeep},
                {"MunicipalService": metered},
                {"AdditionalService": charge({"ref": "intercom"}, "1", "50")},
            ],
            "CapitalRepairCharge": {"Contribution": "12.50", **repair},
        }
        if penalty:
            late = {"ServiceType": {"book": 329, "code": "1"}, "Cause": "Просрочка оплаты"}
            data["PenaltiesAndCourtCosts"] = [{**late, "TotalPayable": penalty}]
        context = {**HOUSE, "Year": 2026, "Month": month, "PaymentInformation": BANK_DETAILS}
        key = f"{account}-{month}"
        self.org.submit("importPaymentDocumentData", key=key, context=context, data=data)

    def withdraw(self, bill: str) -> None:
        """Withdraw a bill. Its matches must be cancelled first."""
        self.org.submit("importPaymentDocumentData", key=bill, data={"Withdraw": True})

    def take_cash(self, receipt: str, day: str, bill: str, amount: str) -> None:
        """Submit a payment that the company took itself, and match it to its bill."""
        data = {"OrderDate": day, "PaymentDocumentID": {"ref": bill}, "Amount": amount}
        self.org.submit(PAYMENTS, key=receipt, data=data)
        self.match(receipt, bill)

    def annul(self, receipt: str) -> None:
        """Annul a payment of the company's own."""
        self.org.submit(PAYMENTS, key=receipt, data={"Cancel": True})

    def match(self, receipt: str, bill: str) -> None:
        """Match as much of a payment as the bill needs."""
        data = {"payment": {"ref": receipt}, "bill": {"ref": bill}}
        self.org.submit("importAcknowledgment", key=f"{receipt} to {bill}", data=data)

    def unmatch(self, receipt: str, bill: str) -> None:
        """Cancel a match."""
        self.org.submit("importAcknowledgment", key=f"{receipt} to {bill}", data={"Cancel": True})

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
    """Place everything, bill it, and get paid: in full, in part and too much."""
    billing.place_house("1", "2", "3")
    billing.place_services()
    for flat, surname in (("1", "Образцова"), ("2", "Примерова"), ("3", "Пробная")):
        billing.account(f"400{flat}", flat, surname)
        billing.meter(f"M-{flat}", flat, f"400{flat}")
        billing.reading(f"M-{flat}", "2026-01-20", "4.5")
        billing.bill(f"400{flat}", 1, water="4.5")
    deliver(billing, world, on="2026-01-20")

    billing.take_cash("receipt 1", "2026-01-25", "4001-1", "2139.30")
    billing.take_cash("receipt 2", "2026-01-25", "4003-1", "2500")
    bank_reports(world, "4002-1", "1000.01")
    deliver(billing, world, on="2026-01-25")


def february(billing: Billing, world: Sandbox) -> None:
    """Flat 1 gets a new meter, and flat 2 a new owner."""
    billing.reading("M-1", "2026-02-10", "6")
    billing.archive("M-1")
    billing.meter("M-4", "1", "4001", since="2026-02-10")
    billing.reading("M-4", "2026-02-20", "2.25")
    billing.bill("4001", 2, water="3.75")

    billing.reading("M-2", "2026-02-20", "7")
    billing.bill("4002", 2, water="2.5", penalty="12.34")
    billing.account("4002", "2", "Примерова", closed_on="2026-02-20")
    billing.account("4004", "2", "Новикова")
    billing.meter("M-2", "2", "4004")

    billing.reading("M-3", "2026-02-20", "9.5")
    billing.bill("4003", 2, water="5")
    billing.match("receipt 2", "4003-2")  # what January's bill has left of it
    deliver(billing, world, on="2026-02-20")

    billing.take_cash("receipt 3", "2026-02-22", "4001-2", "2107.58")
    bank_reports(world, "4002-1", "1139.29")
    bank_reports(world, "4002-2", "2067.04")
    deliver(billing, world, on="2026-02-22")


def march(billing: Billing, world: Sandbox) -> None:
    """Three mistakes are made, and put right."""
    for serial, value in (("M-4", "6.25"), ("M-2", "10"), ("M-3", "13.5")):
        billing.reading(serial, "2026-03-20", value)
    billing.bill("4001", 3, water="4")
    billing.bill("4002", 3, water="3")  # a mistake: this is the buyer's water
    billing.bill("4003", 3, water="4")
    billing.take_cash("receipt 4", "2026-03-20", "4002-3", "2075.85")
    billing.take_cash("receipt 5", "2026-03-20", "4001-3", "21181.50")  # the cashier's slip
    deliver(billing, world, on="2026-03-20")
    bounced = bank_reports(world, "4003-3", "500")
    deliver(billing, world, on="2026-03-21")

    billing.unmatch("receipt 4", "4002-3")
    billing.withdraw("4002-3")
    billing.bill("4004", 3, water="3")
    billing.match("receipt 4", "4004-3")

    billing.unmatch("receipt 5", "4001-3")
    billing.annul("receipt 5")
    billing.take_cash("receipt 6", "2026-03-20", "4001-3", "2118.15")

    world.gis.portal.annul_payment(bounced)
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


def bank_reports(world: Sandbox, bill: str, amount: str) -> str:
    """Play a bank that tells GIS of a payment. Return the payment's GUID."""
    (placed,) = (each for each in world.gis.held("bill") if each.number == bill)
    return world.gis.portal.report_payment(placed.guid, amount).guid


@contextmanager
def flaky_gis(schemas: Path = DEMO_SCHEMAS, seed: int = 0) -> Iterator[Sandbox]:
    """Yield a relay, with a GIS that loses answers, crashes halfway and hangs."""
    with Sandbox(seed, schemas=schemas, incoming={"payments": [ORG]}) as world:
        faults = (Fault.LOST_ACK, Fault.CRASH, Fault.HANG_RUNNING, Fault.POLL_PAGE)
        world.gis.director.rates.update(dict.fromkeys(faults, 0.1))
        yield world


def main(schemas: Path = DEMO_SCHEMAS) -> int:
    """Run the three months, print what became of the records, and return the exit code."""
    with flaky_gis(schemas) as world:
        billing = Billing(world.relay)  # in production: gisrelay.connect("gisrelay.toml")
        for month in (january, february, march):
            month(billing, world)
        outcomes = list(world.relay.results())

    for (operation, status), count in Counter((n.operation, n.status) for n in outcomes).items():
        print(f"{count:3} {status} {operation}")
    print(f"{world.gis.calls} calls, {world.gis.director.played.total()} faults.")
    return 0 if all(each.status == "accepted" for each in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
