"""Enters rows into the fake GIS as an organisation's staff, or its earlier program, would."""

from gisrelay.adapters.soap import xml
from gisrelay.application.ports.gateway import Codec, Header
from gisrelay.domain.operations import ITEM
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis.gis import FakeGis
from gisrelay.simulations.fake_gis.kinds.meters import PASSPORT, VERSION
from gisrelay.simulations.fake_gis.register import Kind, Thing

_HOUSE = "FIASHouseGuid"
_BANK_ID = "PaymentInformationGuid"
_ANY_GUID = "5caff000-0000-4000-8000-000000000000"
_OPERATIONS = {
    Kind.HOUSE: "importHouseUOData",
    Kind.PREMISES: "importHouseUOData",
    Kind.ACCOUNT: "importAccountData",
    Kind.METER: "importMeteringDeviceData",
    Kind.BILL: "importPaymentDocumentData",
    Kind.READING: "importMeteringDeviceValues",
}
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
        """Enter an apartment house, a flat, an account, a meter or a bill."""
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
            case _:
                request = {"Account": [data]}
        return self._enter(kind, request)

    def edit(self, thing: Thing, fields: Data) -> None:
        """Set top-level fields of a row, or fields of a meter's passport. None takes one away."""
        house = min(thing.houses)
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
            case _:
                held = thing.data | {"PayerInfo": thing.data["PayerInfo"] or {}}
                request = {"Account": [held | fields | {"AccountGUID": thing.guid}]}
        self._enter(thing.kind, request)

    def _enter(self, kind: Kind, request: Data) -> Thing:
        operation = _OPERATIONS[kind]
        content = self._codec.normalised(operation, (), request, "data")
        for bill in content.get("PaymentDocument", ()):
            bill[ITEM] = _ANY_GUID  # only a marked item is pointed at its payment details
        raw = self._codec.request(operation, Header(self._org, _ANY_GUID, 0), content)
        call = self._codec.send(operation, raw)
        return self._gis.enter(call.path, call.action, call.body)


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
