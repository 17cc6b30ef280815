"""Made-up records of a billing month. Each names its parents by key, and books by code."""

from typing import Any, NamedTuple

from gisrelay.domain.values import Data

HOUSES = "importHouseUOData"
ACCOUNTS = "importAccountData"
METERS = "importMeteringDeviceData"
READINGS = "importMeteringDeviceValues"
BILLS = "importPaymentDocumentData"
PAYMENTS = "importSupplierNotificationsOfOrderExecution"
DEBT_ANSWERS = "importResponses"

_COLD_WATER = {"book": 2, "code": "1"}
_DEBT: Data = {
    "hasDebt": True,
    "debtInfo": [{"person": {"firstName": "Олег", "lastName": "Образцов"}}],
}
_CLERK = "c1e4c000-0000-4000-8000-000000000001"


class Entry(NamedTuple):
    """One record, with the operation that it is submitted to."""

    operation: str
    record: Data


def by_number(value: Any) -> Any:  # noqa: ANN401 - data of any shape
    """Return a `Month`'s record with numbers in place of the keys of flats, accounts and meters."""
    if isinstance(value, list):
        return list(map(by_number, value))
    if not isinstance(value, dict):
        return value
    kind, _, number = value.get("ref", "").partition(" ")
    if kind == "meter":
        return {"serial": f"M-{number}"}
    if kind in ("flat", "account"):
        return {kind: number}
    return {name: by_number(inner) for name, inner in value.items()}


class Month(NamedTuple):
    """Builds the records of one house for one month. Keyword `fields` go into a record's data."""

    org: str
    house: str
    year: int = 2026
    month: int = 12

    def building(self, **fields: object) -> Entry:
        """Return the record of the house itself."""
        basics = {
            "No_RSO_GKN_EGRP_Registered": True,
            "FIASHouseGuid": self.house,
            "TotalSquare": "900.5",
            "State": {"book": 24, "code": "2"},
            "UsedYear": 1970,
            "FloorCount": 5,
            "OlsonTZ": {"book": 32, "code": "2"},
            "CulturalHeritage": False,
        }
        data = {"BasicCharacteristicts": basics | fields, "UndergroundFloorCount": 0}
        return self._entry(HOUSES, f"house {self.house[:8]}", data)

    def entrance(self, number: str = "1", **fields: object) -> Entry:
        """Return the record of an entrance."""
        data = {"EntranceNum": number} | fields
        return self._entry(HOUSES, f"entrance {number}", data, element="EntranceToCreate")

    def flat(self, number: str, **fields: object) -> Entry:
        """Return the record of a flat. It lies in no entrance unless `EntranceNum` is given."""
        data: Data = {"PremisesNum": number, "TotalArea": "45.5"} | fields
        data |= {} if "EntranceNum" in data else {"HasNoEntrance": True}
        return self._entry(HOUSES, f"flat {number}", data, element="ResidentialPremisesToCreate")

    def account(self, number: str, **fields: object) -> Entry:
        """Return the account of the flat with that number."""
        data = {
            "isUOAccount": True,
            "TotalSquare": "45.5",
            "Accommodation": [{"PremisesGUID": {"ref": f"flat {number}"}}],
            "PayerInfo": {},
            "AccountNumber": number,
        }
        return self._entry(ACCOUNTS, f"account {number}", data | fields)

    def meter(self, number: str, **fields: object) -> Entry:
        """Return the cold water meter of the flat with that number."""
        basics = {
            "MeteringDeviceNumber": f"M-{number}",
            "MeteringDeviceStamp": "СВ",
            "MeteringDeviceModel": "СВ-15",
            "CommissioningDate": "2019-02-01",
            "RemoteMeteringMode": False,
            "FactorySealDate": "2018-11-15",
            "TemperatureSensor": False,
            "PressureSensor": False,
            "ResidentialPremiseDevice": {
                "PremiseGUID": [{"ref": f"flat {number}"}],
                "AccountGUID": [{"ref": f"account {number}"}],
            },
        }
        device = {
            "BasicChatacteristicts": basics | fields,
            "NotLinkedWithMetering": True,
            "MunicipalResourceNotEnergy": [{"MunicipalResource": _COLD_WATER, "MeteringValue": 0}],
        }
        return self._entry(METERS, f"meter {number}", {"DeviceDataToCreate": device})

    def archiving(self, number: str) -> Entry:
        """Return the record that archives that flat's meter."""
        change = {"ArchiveDevice": {"ArchivingReason": {"book": 21, "code": "1"}}}
        return self._entry(METERS, f"meter {number}", {"DeviceDataToUpdate": change})

    def reading(self, number: str, value: object = "12.5") -> Entry:
        """Return the month's reading of that flat's meter."""
        taken = {
            "MunicipalResource": _COLD_WATER,
            "MeteringValue": value,
            "DateValue": self._day(20),
        }
        data = {
            "MeteringDeviceRootGUID": {"ref": f"meter {number}"},
            "OneRateDeviceValue": {"CurrentValue": [taken]},
        }
        return self._entry(READINGS, self._key("reading", number), data)

    def bill(self, number: str, amount: object = "100", **fields: object) -> Entry:
        """Return the month's bill for that flat's account."""
        line = {"ServiceType": {"book": 50, "code": "1"}, "Rate": "2.2", "TotalPayable": amount}
        data = {
            "AccountGuid": {"ref": f"account {number}"},
            "PaymentDocumentNumber": f"B-{number}",
            "ChargeInfo": [{"HousingService": line}],
        }
        bank = [{"BankBIK": "040000000", "operatingAccountNumber": "40702810000000000001"}]
        context = {"Year": self.year, "Month": self.month, "PaymentInformation": bank}
        return self._entry(BILLS, self._key("bill", number), data | fields, **context)

    def withdrawal(self, number: str) -> Entry:
        """Return the record that withdraws that flat's bill."""
        return self._entry(BILLS, self._key("bill", number), {"Withdraw": True})

    def payment(self, number: str, amount: object = "100", serial: int = 1) -> Entry:
        """Return a payment of that flat's bill. `serial` tells several payments apart."""
        bill = {"ref": self._key("bill", number)}
        data = {"OrderDate": self._day(25), "PaymentDocumentID": bill, "Amount": amount}
        return self._entry(PAYMENTS, f"{self._key('payment', number)} #{serial}", data)

    def debt_answer(self, request: str, **fields: object) -> Entry:
        """Return an answer to a debt request, which tells of a debt only if it has files."""
        debt = _DEBT if "additionalFile" in fields else {"hasDebt": False}
        answer = {**debt, "executorGUID": _CLERK, **fields}
        data = {"subrequestGUID": request, "actionType": "Send", "responseData": answer}
        return self._entry(DEBT_ANSWERS, f"answer {request}", data)

    def household(self, number: str) -> list[Entry]:
        """Return all the records of one flat, parents first."""
        makers = (self.flat, self.account, self.meter, self.reading, self.bill, self.payment)
        return [make(number) for make in makers]

    def _day(self, day: int) -> str:
        return f"{self.year}-{self.month:02}-{day}"

    def _key(self, kind: str, number: str) -> str:
        return f"{kind} {number} {self.year}-{self.month:02}"

    def _entry(self, operation: str, key: str, data: Data, **context: object) -> Entry:
        context = {"FIASHouseGuid": self.house, **context}
        return Entry(operation, {"org": self.org, "key": key, "context": context, "data": data})
