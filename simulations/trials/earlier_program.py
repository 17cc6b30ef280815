"""Simulates the program that filled GIS before the relay came."""

from typing import Any

from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis.kinds.meters import PASSPORT
from gisrelay.simulations.fake_gis.kinds.supply_contracts import LOAD, TERMS
from gisrelay.simulations.fake_gis.register import Kind
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.services import COMMON_RESOURCES, MUNICIPAL_SERVICES
from gisrelay.simulations.trials.content import CLEAR, merged
from gisrelay.simulations.trials.ledger import Ledger, Name, kind_of
from gisrelay.simulations.trials.staff import Staff
from gisrelay.simulations.trials.steps import PAYER, OldRow, Spelling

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
    Kind.SUPPLY_CONTRACT: {TERMS: {"MeteringDeviceInformation": True}},
    Kind.SUPPLY_ADDRESS: {LOAD: {"Pair": {"EndSupplyDate": "2028-12-31"}}},
}
_OF_SERVICES: dict[str, Data] = {
    MUNICIPAL_SERVICES: {"SortOrder": "77"},
    COMMON_RESOURCES: {"ImportGeneralMunicipalResource": {"SortOrder": "77"}},
}
_NUMBERS = {
    Kind.PREMISES: ("PremisesNum",),
    Kind.ACCOUNT: ("AccountNumber",),
    Kind.METER: ("MeteringDeviceNumber",),
    Kind.BILL: ("PaymentDocumentNumber",),
    Kind.SERVICE: (
        "AdditionalServiceTypeName",
        "MainMunicipalServiceName",
        "GeneralMunicipalResourceName",
    ),
    Kind.SUPPLY_CONTRACT: ("ContractNumber",),
    Kind.SUPPLY_ADDRESS: ("ApartmentNumber",),
}


class EarlierProgram:
    """Enters rows that the host will have records for, and notes in the ledger what each is."""

    def __init__(self, box: Sandbox, ledger: Ledger) -> None:
        self._box = box
        self._ledger = ledger
        self._ids: dict[Name, str] = {}

    def leave_behind(self, row: OldRow) -> None:
        """Enter a row, with fields that the host never gives."""
        (operation, record), ledger = row.entry, self._ledger
        name = org, key = record["org"], record["key"]
        kind = kind_of(key)
        extras = _EXTRAS.get(kind) or _OF_SERVICES.get(operation, {})
        data = self._linked(org, merged(record["data"], extras))
        number = _misspell(data, _NUMBERS[kind], row.spelling) if row.spelling else ""

        staff = Staff(self._box.gis, self._box.relay.ports.codec, row.placed_by or org)
        if kind is Kind.SERVICE:
            thing = staff.add_service(operation, data)
        else:
            thing = staff.create(kind, data, self._linked(org, record["context"]))
        if row.is_another_thing:
            ledger.strangers[thing.guid] = number
            return
        self._ids[name] = thing.guid
        if row.spelling:
            ledger.misspelt[thing.guid] = number
        if row.placed_by:
            ledger.foreign[name] = thing.guid

    def _linked(self, org: str, value: Any) -> Any:  # noqa: ANN401 - data of any shape
        """Return a copy of the data with GIS's ids in place of references to rows and books."""
        if isinstance(value, list):
            return [self._linked(org, each) for each in value]
        if not isinstance(value, dict):
            return value
        if "ref" in value:
            return self._ids[org, value["ref"]]
        if "book" in value:
            return self._box.gis.books.ref(value["book"], value["code"], org)
        return {name: self._linked(org, inner) for name, inner in value.items() if inner != CLEAR}


def _misspell(value: object, fields: tuple[str, ...], spelling: Spelling) -> str:
    """Misspell the first of those fields at any depth of the data, and return what it held."""
    if isinstance(value, dict) and (field := next((n for n in fields if n in value), None)):
        number = str(value[field])
        value[field] = number.replace(*spelling.value)
        return number
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return next(filter(None, (_misspell(each, fields, spelling) for each in inner)), "")
