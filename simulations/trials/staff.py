"""Enters rows into the fake GIS as an organisation's staff, or its earlier program, would."""

from gisrelay.adapters.soap import xml
from gisrelay.application.ports.gateway import Codec, Header
from gisrelay.domain.operations import ITEM
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis.gis import FakeGis
from gisrelay.simulations.fake_gis.kinds.meters import PASSPORT, VERSION
from gisrelay.simulations.fake_gis.kinds.supply_contracts import LOAD, ROOT, STATUS, addresses
from gisrelay.simulations.fake_gis.register import Kind, Thing
from gisrelay.simulations.services import ADDITIONAL_SERVICES, COMMON_RESOURCES, MUNICIPAL_SERVICES
from gisrelay.simulations.supply import ADDRESSES, CONTRACTS
from gisrelay.simulations.trials.content import is_ended

_HOUSE = "FIASHouseGuid"
_BANK_ID = "PaymentInformationGuid"
_ANY_GUID = "5caff000-0000-4000-8000-000000000000"
_ITEM_GUID = "5caff001-0000-4000-8000-000000000000"
_SERVICE_ITEMS = {
    ADDITIONAL_SERVICES: "ImportAdditionalServiceType",
    MUNICIPAL_SERVICES: "ImportMainMunicipalService",
    COMMON_RESOURCES: "TopLevelMunicipalResource",
}
_OPERATIONS = {
    Kind.HOUSE: "importHouseUOData",
    Kind.PREMISES: "importHouseUOData",
    Kind.ACCOUNT: "importAccountData",
    Kind.METER: "importMeteringDeviceData",
    Kind.BILL: "importPaymentDocumentData",
    Kind.READING: "importMeteringDeviceValues",
    Kind.SERVICE: MUNICIPAL_SERVICES,
    Kind.SUPPLY_CONTRACT: CONTRACTS,
    Kind.SUPPLY_ADDRESS: ADDRESSES,
}
_UTILITIES = 51
_OF_A_UTILITY = ("MunicipalServiceRef", "MainMunicipalServiceName", "MunicipalResourceRef")
_ENTRANCE = ("EntranceNum", "HasNoEntrance")
_IN_EVERY_METER_UPDATE = ("RemoteMeteringMode", "TemperatureSensor", "PressureSensor")


class Staff:
    """Writes for one organisation, by requests that the fake checks and stores like any other.

    `data` and `context` are as in a record, with GIS's own ids in place of references.
    """

    def __init__(self, gis: FakeGis, codec: Codec, org: str) -> None:
        self._gis = gis
        self._codec = codec
        self._org = org

    def create(self, kind: Kind, data: Data, context: Data) -> Thing:
        """Enter a house, a flat, an account, a meter, a bill, a contract or an address."""
        request: Data
        match kind:
            case Kind.HOUSE:
                request = {"ApartmentHouse": {"ApartmentHouseToCreate": data}}
            case Kind.PREMISES:
                request = _in_house(context[_HOUSE], {"ResidentialPremisesToCreate": data})
            case Kind.METER:
                request = {_HOUSE: context[_HOUSE], "MeteringDevice": [data]}
            case Kind.BILL:
                shared = {name: value for name, value in context.items() if name != _HOUSE}
                request = shared | {"PaymentDocument": [data | {"PaymentInformationKey": "1"}]}
            case Kind.SUPPLY_CONTRACT:
                request = {"Contract": [data]}
            case Kind.SUPPLY_ADDRESS:
                request = {ROOT: context[ROOT], "ObjectAddress": [data]}
            case _:
                request = {"Account": [data]}
        return self._enter(kind, request)

    def add_service(self, operation: str, data: Data) -> Thing:
        """Enter a service into the book of that import."""
        return self._enter(Kind.SERVICE, {_SERVICE_ITEMS[operation]: [data]}, operation)

    def edit(self, thing: Thing, fields: Data) -> None:
        """Set top-level fields of a row, or fields of a meter's passport. None takes one away."""
        house = min(thing.houses, default="")
        match thing.kind:
            case Kind.PREMISES:
                entrance = {name: thing.data[name] for name in _ENTRANCE if name in thing.data}
                change = entrance | fields | {"PremisesGUID": thing.guid}
                request = _in_house(house, {"ResidentialPremisesToUpdate": change})
            case Kind.METER:
                flags = {name: thing.data[PASSPORT][name] for name in _IN_EVERY_METER_UPDATE}
                change = {VERSION: thing.data[VERSION], "UpdateAfterDevicesValues": flags | fields}
                request = {_HOUSE: house, "MeteringDevice": [{"DeviceDataToUpdate": change}]}
            case Kind.BILL:
                self.create(Kind.BILL, *_correction(thing, fields))
                return
            case Kind.READING:
                value = {k: v for k, v in thing.data.items() if k != "orgPPAGUID"} | fields
                of_meter = {
                    "MeteringDeviceRootGUID": thing.parent,
                    "OneRateDeviceValue": {xml.name(thing.element): [value]},
                }
                request = {_HOUSE: house, "MeteringDevicesValues": [of_meter]}
            case Kind.SERVICE:
                latest = self._gis.books.guid(_UTILITIES, thing.data["Code"], self._org)
                kept = {name: thing.data[name] for name in _OF_A_UTILITY}
                order = {"SortOrder": thing.data.get("SortOrder")} | fields
                order = order if order["SortOrder"] else {"SortOrderNotDefined": True}
                request = {"ImportMainMunicipalService": [kept | order | {"ElementGuid": latest}]}
            case Kind.SUPPLY_CONTRACT:  # staff only prolong one
                rolled = {"RollOverDate": fields["ComptetionDate"]}
                request = {"Contract": [{ROOT: thing.guid, "RollOverContract": rolled}]}
            case Kind.SUPPLY_ADDRESS:
                loaded = {"ObjectGUID": thing.guid, LOAD: _with_dates(thing.data, fields)}
                request = {ROOT: thing.parent, "ObjectAddress": [loaded]}
            case _:
                held = thing.data | {"PayerInfo": thing.data["PayerInfo"] or {}}
                request = {"Account": [held | fields | {"AccountGUID": thing.guid}]}
        self._enter(thing.kind, request)

    def add_address(self, contract: Thing, flat: str) -> None:
        """Add to a contract a flat that is supplied like its first address."""
        first, *_ = addresses(self._gis.register, contract)
        loaded = _with_dates(first.data, {}) | {"ApartmentNumber": flat}
        self._enter(Kind.SUPPLY_ADDRESS, {ROOT: contract.guid, "ObjectAddress": [{LOAD: loaded}]})

    def withdraw(self, bill: Thing) -> None:
        """Withdraw a bill, and put none in its place."""
        self._enter(Kind.BILL, {"WithdrawPaymentDocument": [{"PaymentDocumentID": bill.guid}]})

    def _enter(self, kind: Kind, request: Data, operation: str = "") -> Thing:
        """Make the request, and return the last thing of that kind which it wrote."""
        operation = operation or _OPERATIONS[kind]
        content = self._codec.normalised(operation, (), request, "data")
        for item in (*content.get("PaymentDocument", ()), *content.get("Contract", ())):
            item[ITEM] = _ITEM_GUID  # only a marked item is pointed at its details or subjects
        raw = self._codec.request(operation, Header(self._org, _ANY_GUID, 0), content)
        call = self._codec.send(operation, raw)
        self._gis.enter(call.path, call.action, call.body)
        register = self._gis.register
        return register.named[next(n.guid for n in reversed(register.writes) if n.kind is kind)]


def is_editable(gis: FakeGis, thing: Thing) -> bool:
    """Return whether staff can edit a row: it is in force, and if a service, then a utility."""
    if is_ended(thing.data):
        return False
    if thing.kind is Kind.SUPPLY_ADDRESS:
        return is_editable(gis, gis.register.named[str(thing.parent)])
    if thing.kind is Kind.SERVICE:
        return int(thing.data["Book"]) == _UTILITIES
    return thing.data.get(STATUS) != "Terminated"


def _with_dates(address: Data, dates: Data) -> Data:
    """Return an address whose only pair of a service and a resource has those dates."""
    pair = {name: value for name, value in address["Pair"].items() if name != "TransportGUID"}
    return address | {"Pair": [pair | dates]}


def _correction(bill: Thing, fields: Data) -> tuple[Data, Data]:
    """Return the data and the context that issue a bill again with those fields."""
    data: Data = bill.data | fields | {"PaymentDocumentID": bill.guid}
    bank = {k: v for k, v in data.pop("PaymentInformation").items() if k != _BANK_ID}
    data.pop(_BANK_ID, None)
    context = {"Year": data.pop("Year"), "Month": data.pop("Month"), "PaymentInformation": [bank]}
    return data, context


def _in_house(house: str, flat: Data) -> Data:
    carrier = {"ApartmentHouseToUpdate": {"BasicCharacteristicts": {_HOUSE: house}}}
    return {
        "ApartmentHouse": carrier | {"ResidentialPremises": [flat]},
        "InheritMissingValues": True,
    }
