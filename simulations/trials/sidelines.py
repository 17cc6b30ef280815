"""Builds the stories that only some months have: own services, a supply contract, and matches."""

from collections.abc import Iterator
from copy import deepcopy
from random import Random

from gisrelay.domain.values import Data
from gisrelay.simulations.matches import match, unmatching
from gisrelay.simulations.month import BILLS, PAYMENTS, Entry
from gisrelay.simulations.payment_records import annulment
from gisrelay.simulations.services import Services
from gisrelay.simulations.supply import Supplier, pair
from gisrelay.simulations.trials.households import Story, amended, month_of
from gisrelay.simulations.trials.steps import CANARY, OldRow, house_guid, org_guid

_SERVICES_SHARE, _SUPPLY_SHARE, _MATCHING_SHARE, _ANNULLED_SHARE = 0.25, 0.25, 0.45, 0.2
_CUSTOMER_SHARE = 0.5  # of the months that have a contract

SERVICES = Services(org_guid(0))
WATER = SERVICES.municipal(f"service {CANARY}-W", f"{CANARY}-W")
INTERCOM = SERVICES.additional(f"service {CANARY}-I", f"{CANARY}-I")
LIGHTS = SERVICES.common(f"service {CANARY}-L", f"{CANARY}-L")

SUPPLIER = Supplier(org_guid(0), house_guid(2), f"{CANARY}-D", 2025, 12)
FLATS = tuple(f"{CANARY}-A{n}" for n in range(3))
"""The first comes with the contract, and the others have records of their own."""

ANOTHERS_FLAT = tuple(
    OldRow(each, placed_by=org_guid(2))
    for each in (SUPPLIER.billing.building(), SUPPLIER.billing.flat(FLATS[0]))
)
"""The supplier's house and its first flat, which the company that manages them has placed."""

CUSTOMER = SUPPLIER.account(FLATS[0], Accommodation=[{"PremisesGUID": {"ref": f"flat {FLATS[0]}"}}])
"""The supplier's account. No record has its flat's key, so it must be submitted by number."""


def with_lines(bill: Entry, *services: Entry) -> Entry:
    """Return the bill with a line for each of those services, which it names by key."""
    lines = deepcopy(bill.record["data"]["ChargeInfo"])
    for service in services:
        line: Data = {"ServiceType": {"ref": service.record["key"]}, "Rate": "30.01"}
        line["TotalPayable"] = "30.01"
        if service.operation == LIGHTS.operation:
            used = line | {"AccountingPeriodTotal": "30.01"}
            needs = {"ServiceType": {"book": 2, "code": "3"}, "GeneralMunicipalResource": [used]}
            lines[0]["HousingService"]["MunicipalResource"] = [needs | {"TotalPayable": "30.01"}]
        else:
            is_water = service.operation == WATER.operation
            lines.append({"MunicipalService" if is_water else "AdditionalService": line})
    return amended(bill, {"ChargeInfo": lines})


class Sidelines:
    """Adds to a month's stories. Each seed gets only some of the kinds, to keep a run short."""

    def __init__(self, random: Random) -> None:
        self._random = random

    def added_to(self, stories: list[Story]) -> list[Story]:
        """Return the stories and more. Bills may gain lines, and payments an annulment."""
        random = self._random
        more: list[Story] = []
        services: list[Entry] = []
        if random.random() < _SERVICES_SHARE:
            services = random.sample([WATER, INTERCOM, LIGHTS], random.choice([1, 1, 2]))
            more += map(self._service, services)
        if random.random() < _SUPPLY_SHARE:
            more += self._supply()
        has_matches = random.random() < _MATCHING_SHARE
        if has_matches:
            more += self._matches(stories)
        changed = [self._changed(story, services, has_matches=has_matches) for story in stories]
        return [*changed, *more]

    def _changed(self, story: Story, services: list[Entry], *, has_matches: bool) -> Story:
        if not story:
            return story
        first = story[0]
        if first.operation == PAYMENTS:
            return [*story, *self._maybe(_ANNULLED_SHARE, annulment(first))]
        if first.operation != BILLS:
            return story
        own = services if first.record["org"] == SERVICES.org else []
        bills = [with_lines(n, *own) if "ChargeInfo" in n.record["data"] else n for n in story]
        return list(map(_with_a_penalty, bills)) if has_matches else bills

    def _service(self, service: Entry) -> Story:
        story = [service]
        if service is WATER:
            story = [amended(WATER, {"SortOrder": "1"})] if self._random.random() < 0.6 else story
        if self._random.random() < 0.5:
            story.append(_another_version(service))
        if self._random.random() < 0.35:
            back = self._random.choice([SERVICES.recovery(service), story[-1], service])
            story += [SERVICES.deletion(service), *self._maybe(0.7, back)]
        return story

    def _supply(self) -> Iterator[Story]:
        random = self._random
        later = SUPPLIER.contract(FLATS[0], BillingDate={"Date": 7, "DateType": "N"})
        yield [
            SUPPLIER.contract(FLATS[0]),
            *self._maybe(0.7, later),
            *self._maybe(0.25, SUPPLIER.roll_over("2099-12-31")),
            *self._maybe(0.15, SUPPLIER.termination("2029-06-30")),
            *self._maybe(0.15, SUPPLIER.annulment()),
        ]
        for flat in FLATS[1 : random.choice([2, 2, 3])]:
            story = [SUPPLIER.address(flat)]
            story += self._maybe(
                0.3, SUPPLIER.address(flat, Pair=[pair(StartSupplyDate="2026-01-15")])
            )
            if random.random() < 0.35:
                story += [SUPPLIER.deletion(flat), *self._maybe(0.5, story[0])]
            yield story
        if random.random() < _CUSTOMER_SHARE:
            yield [CUSTOMER, *self._maybe(0.4, amended(CUSTOMER, {"TotalSquare": "50"}))]
            yield self._maybe(0.3, SUPPLIER.billing.bill(FLATS[0]))

    def _matches(self, stories: list[Story]) -> Iterator[Story]:
        random = self._random
        for payment in (n[0] for n in stories if n and n[0].operation == PAYMENTS):
            if random.random() < 0.3:
                continue
            _, number, _, serial = payment.record["key"].split()
            pair = month_of(int(payment.record["org"] != org_guid(0))), number, int(serial[1:])
            story = [random.choice([match(*pair), match(*pair), match(*pair, amount="35.55")])]
            if random.random() < 0.35:
                story += [unmatching(*pair), *self._maybe(0.5, match(*pair, amount="20"))]
            yield story

    def _maybe(self, chance: float, entry: Entry) -> Story:
        return [entry] if self._random.random() < chance else []


def _another_version(service: Entry) -> Entry:
    """Return the service under another name."""
    key = service.record["key"]
    name = f"Новая {key.split()[1]}"
    if service is LIGHTS:
        return SERVICES.common(key, name)
    return SERVICES.municipal(key, name) if service is WATER else SERVICES.additional(key, name)


def _with_a_penalty(bill: Entry) -> Entry:
    """Return a bill with one more line, so that a match of it can be stored in part."""
    if "ChargeInfo" not in bill.record["data"]:
        return bill
    late = {"ServiceType": {"book": 329, "code": "1"}, "Cause": "Просрочка", "TotalPayable": "7.77"}
    return amended(bill, {"PenaltiesAndCourtCosts": [late]})
