"""Builds the records of a trial's billing month. A story is one record's versions, in order."""

from collections.abc import Iterator
from random import Random
from typing import TypeAlias

from gisrelay.domain.values import Data
from gisrelay.simulations.month import ACCOUNTS, HOUSES, Entry, Month
from gisrelay.simulations.trials.steps import CANARY, house_guid, org_guid

Story: TypeAlias = list[Entry]

_ENTRANCE = f"{CANARY}-E"


def month_of(org: int) -> Month:
    """Return an organisation's sample month: the one that ends as a trial begins, in one house."""
    return Month(org_guid(org), house_guid(org), 2025, 12)


def number_of(flat: int) -> str:
    """Return the number that a flat and its account share."""
    return f"{CANARY}-{flat}"


def amended(entry: Entry, data: Data | None = None, **fields: object) -> Entry:
    """Return a copy of an entry, with `data` merged into its data and `fields` into its record."""
    record = entry.record
    return Entry(entry.operation, record | {"data": record["data"] | (data or {})} | fields)


def room(month: Month, number: str) -> Entry:
    """Return a room in the flat with that number."""
    context = {
        "FIASHouseGuid": month.house,
        "element": "LivingRoomToCreate",
        "ResidentialPremisesToUpdate": {
            "PremisesGUID": {"ref": f"flat {number}"},
            "HasNoEntrance": True,
        },
    }
    data = {"RoomNumber": f"R-{number}", "Square": "12"}
    record = {"org": month.org, "key": f"room {number}", "context": context, "data": data}
    return Entry(HOUSES, record)


def adoption(month: Month, number: str) -> Entry:
    """Return the record that adopts an account which GIS holds already."""
    record = month.account(number).record
    return Entry(ACCOUNTS, record | {"data": {"isUOAccount": True, "AccountNumber": number}})


def two_readings(month: Month, number: str) -> Entry:
    """Return a record with two meter readings, which no recipe can read back."""
    entry = month.reading(number)
    (taken,) = entry.record["data"]["OneRateDeviceValue"]["CurrentValue"]
    values = {
        "CurrentValue": [taken | {"MeteringValue": "20", "DateValue": "2026-01-01"}],
        "ControlValue": [taken | {"MeteringValue": "21"}],
    }
    return amended(entry, {"OneRateDeviceValue": values}, key=f"readings {number}")


def payment_by_account(month: Month, number: str, serial: int) -> Entry:
    """Return a payment that names the account's ServiceID in place of a bill."""
    by_account = {"PaymentDocumentID": None, "ServiceID": {"ref": f"account {number}"}}
    return amended(month.payment(number, serial=serial), by_account)


class Households:
    """Draws one organisation's stories. Each flat gets only some kinds, to keep a run short."""

    def __init__(self, random: Random, org: int) -> None:
        self._random = random
        self._month = month_of(org)

    def stories(self, flats: int) -> Iterator[Story]:
        """Yield the stories of the house, its entrance, and its flats with all that they have."""
        month = self._month
        yield [month.building(), *self._maybe(0.15, month.building(FloorCount=6))]
        entrance = self._maybe(0.4, month.entrance(_ENTRANCE))
        yield entrance
        for flat in range(flats):
            number = number_of(flat)
            place = {"EntranceNum": _ENTRANCE} if entrance and flat else {}
            larger = month.flat(number, TotalArea="50", **place)
            yield [month.flat(number, **place), *self._maybe(0.15, larger)]
            yield [] if flat else self._maybe(0.3, room(month, number))
            yield [month.account(number), *self._maybe(0.15, month.account(number, TotalSquare=50))]
            if self._random.random() < 0.6:
                yield from self._metering(number)
            if self._random.random() < 0.6:
                yield from self.billing(number)

    def billing(self, number: str) -> Iterator[Story]:
        """Yield the stories of an account's bill and payments."""
        month, random = self._month, self._random
        bills = [month.bill(number), *self._maybe(0.4, month.bill(number, "120"))]
        if random.random() < 0.5:
            replacement = month.bill(number, random.choice(["100", "90"]))
            bills += [month.withdrawal(number), *self._maybe(0.8, replacement)]
        yield bills

        by_bill = [month.payment(number, "40" if n == 3 else "100", n) for n in (1, 2, 3)]
        payments = [*by_bill, payment_by_account(month, number, 4)]
        for chance, payment in zip((0.8, 0.5, 0.15, 0.3), payments, strict=True):
            yield self._maybe(chance, payment)

    def _metering(self, number: str) -> Iterator[Story]:
        """Yield the stories of a flat's meter and readings."""
        month, random = self._month, self._random
        changed = month.meter(number, MeteringDeviceModel="СВ-20")
        meters = [month.meter(number), *self._maybe(0.3, changed)]
        if random.random() < 0.4:
            successor = month.meter(number, MeteringDeviceNumber=f"{random.choice('MN')}-{number}")
            meters += [month.archiving(number), *self._maybe(0.8, successor)]
        yield meters
        yield [month.reading(number), *self._maybe(0.4, month.reading(number, "13"))]
        yield self._maybe(0.3, two_readings(month, number))

    def _maybe(self, chance: float, entry: Entry) -> Story:
        return [entry] if self._random.random() < chance else []
