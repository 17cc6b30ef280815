"""Made-up records of a resource supplier (РСО) of cold water, in another's house."""

from typing import NamedTuple

from gisrelay.domain.values import Data
from gisrelay.simulations.month import Entry, Month, by_number

CONTRACTS = "importSupplyResourceContractData"
ADDRESSES = "importSupplyResourceContractObjectAddressData"

NO_PRICES = {"Tariff": {"clear": True}, "Norm": {"clear": True}}
"""Says that there is no tariff or norm to keep. Without that, an update asks an operator."""

_START = "2026-01-01"


def pair(code: str = "1", **fields: object) -> Data:
    """Return a service with its resource, which have that code in books 3 and 239."""
    books = {"ServiceType": {"book": 3, "code": code}}
    books["MunicipalResource"] = {"book": 239, "code": code}
    return books | {"StartSupplyDate": _START} | fields


class Supplier(NamedTuple):
    """Builds the records of one contract in one house. Keyword `fields` go into a record's data."""

    org: str
    house: str
    number: str = "D-1"
    year: int = 2026
    month: int = 12

    @property
    def key(self) -> str:
        """The key of the contract's record."""
        return f"contract {self.number}"

    def contract(self, *flats: str, **fields: object) -> Entry:
        """Return the contract, with those flats as its addresses, or else the whole house."""
        supplied = {"Pair": [{"PairKey": 1, "StartSupplyDate": _START}]}
        heading = {"ContractNumber": self.number, "SigningDate": _START, "EffectiveDate": _START}
        terms = {
            "IsNotContract": heading,
            "ComptetionDate": "2030-12-31",
            "Offer": True,
            "IsPlannedVolume": False,
            "ContractSubject": [pair()],
            "SpecifyingQualityIndicators": "D",
            "ObjectAddress": [self._place(flat) | supplied for flat in flats or [""]],
            "BillingDate": {"Date": 5, "DateType": "N"},
        }
        return self._of_contract({"SupplyResourceContract": terms | NO_PRICES | fields})

    def roll_over(self, until: str) -> Entry:
        """Return the record that prolongs the contract."""
        return self._of_contract({"RollOverContract": {"RollOverDate": until}})

    def termination(self, on: str) -> Entry:
        """Return the record that terminates the contract."""
        reason = {"book": 54, "code": "1"}
        return self._of_contract({"TerminateContract": {"Terminate": on, "ReasonRef": reason}})

    def annulment(self) -> Entry:
        """Return the record that annuls the contract."""
        return self._of_contract({"AnnulmentContract": {"ReasonOfAnnulment": "Внесён по ошибке"}})

    def address(self, flat: str, **fields: object) -> Entry:
        """Return the record of one more address of the contract."""
        loaded = self._place(flat) | {"Pair": [pair()]} | NO_PRICES | fields
        return self._of_address(flat, {"LoadObject": loaded})

    def deletion(self, flat: str) -> Entry:
        """Return the record that takes that address out of the contract."""
        return self._of_address(flat, {"DeleteObject": True})

    def account(self, flat: str, **fields: object) -> Entry:
        """Return the supplier's account on the flat with that number, whoever placed the flat."""
        own = {
            "isUOAccount": None,
            "isRSOAccount": True,
            "Accommodation": [{"PremisesGUID": {"flat": flat}}],
            "AccountReasons": {"SupplyResourceContract": [{"ContractGUID": {"ref": self.key}}]},
        }
        return self.billing.account(flat, **own | fields)

    def household(self, flat: str) -> list[Entry]:
        """Return a flat's account, meter, reading, bill and payment."""
        month = self.billing
        meter = month.meter(flat)
        others = month.reading(flat), month.bill(flat), month.payment(flat)
        return [self.account(flat), Entry(meter.operation, by_number(meter.record)), *others]

    @property
    def billing(self) -> Month:
        """The builder of the supplier's meters, readings, bills and payments."""
        return Month(self.org, self.house, self.year, self.month)

    def _place(self, flat: str) -> Data:
        place = {"HouseType": "MKD", "FIASHouseGuid": self.house}
        return place | ({"ApartmentNumber": flat} if flat else {})

    def _of_contract(self, data: Data) -> Entry:
        context = {"FIASHouseGuid": self.house}
        return Entry(
            CONTRACTS, {"org": self.org, "key": self.key, "context": context, "data": data}
        )

    def _of_address(self, flat: str, data: Data) -> Entry:
        key = f"address {flat} of {self.house[-8:]} in {self.number}"
        context = {"FIASHouseGuid": self.house, "ContractRootGUID": {"ref": self.key}}
        return Entry(ADDRESSES, {"org": self.org, "key": key, "context": context, "data": data})
