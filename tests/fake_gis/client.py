"""A bare client of the fake, and the requests of a billing month."""

from copy import deepcopy
from functools import cache
from itertools import count

from lxml import etree

from gisrelay.adapters.soap import building, xml
from gisrelay.adapters.soap.catalog import Catalog
from gisrelay.simulations.fake_gis import FakeGis
from gisrelay.simulations.fake_gis.elements import BASE, every, text, texts
from tests.support import HOUSE, ORG, made_up

DECEMBER_20 = 1_797_760_000.0
BANK_DETAILS = made_up(0xBA)

catalog_of = cache(Catalog)


def spelt(data):
    if isinstance(data, dict):
        return {name: spelt(value) for name, value in data.items() if value is not None}
    if isinstance(data, list):
        return list(map(spelt, data))
    return str(data).lower() if isinstance(data, bool) else str(data)


def body_for(operation, data, guids):
    body = building.build(operation.request, spelt(data))
    if operation.version:
        body.set(xml.VERSION, operation.version)
    for empty in body.iter("{*}TransportGUID", "{*}TransportGuid"):
        empty.text = empty.text or next(guids)
    return body


def error_of(element):
    return text(element, ".//ErrorCode")


class Client:
    """Checks each reply against the package's own schema."""

    def __init__(self, schemas, seed=0):
        self.now = DECEMBER_20
        self.catalog = catalog_of(schemas)
        self.gis = FakeGis(self.catalog, seed=seed, clock=lambda: self.now)
        self.guids = map(made_up, count(0x1000))
        self.ref = self.gis.books.ref

    def post(self, operation, body, org=ORG):
        header = BASE(
            operation.header.qname.localname,
            BASE.Date("2026-12-20T12:00:00+03:00"),
            BASE.MessageGUID(next(self.guids)),
        )
        if xml.name(header) == "RequestHeader":
            header.append(BASE.orgPPAGUID(org))
        envelope = etree.Element(f"{{{xml.SOAP}}}Envelope")
        etree.SubElement(envelope, f"{{{xml.SOAP}}}Header").append(header)
        etree.SubElement(envelope, f"{{{xml.SOAP}}}Body").append(deepcopy(body))
        return self.gis.handle(
            "POST", operation.path, {"soapaction": operation.action}, etree.tostring(envelope)
        )

    def start(self, name, data, org=ORG):
        operation = self.catalog.operation(name)
        self.sent = body_for(operation, data, self.guids)
        ack = xml.parse(self.post(operation, self.sent, org).body)
        assert not error_of(ack), text(ack, ".//faultstring")
        return text(ack, ".//Ack/MessageGUID")

    def poll(self, name, gis_guid, org=ORG):
        poll = self.catalog.operation(name).poll
        response = self.post(poll, BASE.getStateRequest(BASE.MessageGUID(gis_guid)), org)
        return every(xml.parse(response.body), "Body/*")[0]

    def call(self, name, data, org=ORG):
        result = self.poll(name, self.start(name, data, org), org)
        violations = self.catalog.operation(name).violations(deepcopy(result))
        assert not violations, f"{name}: {violations[0].message}"
        return result

    def lines(self, name, data, org=ORG):
        """In the order of the request."""
        result = self.call(name, data, org)
        order = texts(self.sent, ".//TransportGUID") + texts(self.sent, ".//TransportGuid")
        lines = [each.getparent() for each in result.iter("{*}TransportGUID")]
        return sorted(
            lines,
            key=lambda line: [*order, *texts(line, "TransportGUID")].index(
                text(line, "TransportGUID")
            ),
        )

    def line(self, name, data, org=ORG):
        return self.lines(name, data, org)[-1]

    def building(self, fias_guid=HOUSE):
        return {
            "No_RSO_GKN_EGRP_Registered": True,
            "FIASHouseGuid": fias_guid,
            "TotalSquare": "900.5",
            "State": self.ref(24, 2),
            "UsedYear": 1970,
            "FloorCount": 5,
            "OlsonTZ": self.ref(32, 2),
            "CulturalHeritage": False,
        }

    def house(self, **parts):
        new = {"BasicCharacteristicts": self.building(), "UndergroundFloorCount": 0}
        return self.lines(
            "importHouseUOData", {"ApartmentHouse": {"ApartmentHouseToCreate": new, **parts}}
        )

    def parts(self, inherit=True, org=ORG, **parts):
        wrapper = {"BasicCharacteristicts": {"FIASHouseGuid": HOUSE}}
        house = {"ApartmentHouseToUpdate": wrapper, **parts}
        request = {"ApartmentHouse": house, "InheritMissingValues": inherit or None}
        return self.lines("importHouseUOData", request, org)

    def flat(self, number=1, **fields):
        flat = {"PremisesNum": number, "HasNoEntrance": True, **fields}
        return text(
            self.parts(ResidentialPremises={"ResidentialPremisesToCreate": flat})[-1], "GUID"
        )

    def account(self, number=4001, org=ORG):
        account = {
            "isUOAccount": True,
            "Accommodation": {"FIASHouseGuid": HOUSE},
            "PayerInfo": {},
            "AccountNumber": number,
        }
        return text(self.line("importAccountData", {"Account": account}, org), "GUID")

    def device(self, number="M1", *, electric=False, flat=None, account=None):
        if not self.gis.held("house"):
            self.house()
        place = {"PremiseGUID": flat or self.flat(), "AccountGUID": account or self.account()}
        passport = {
            "MeteringDeviceNumber": number,
            "MeteringDeviceModel": "СВ-15",
            "CommissioningDate": "2019-02-01",
            "RemoteMeteringMode": False,
            "FactorySealDate": "2018-11-15",
            "TemperatureSensor": False,
            "PressureSensor": False,
            "ResidentialPremiseDevice": place,
        }
        water = {"MunicipalResource": self.ref(2, 1), "MeteringValue": 0}
        start = {"MunicipalResourceNotEnergy": water}
        if electric:
            start = {"MunicipalResourceEnergy": {"MeteringValueT1": 0}}
        return {"BasicChatacteristicts": passport, "NotLinkedWithMetering": True, **start}

    def install(self, device):
        request = {"MeteringDevice": {"DeviceDataToCreate": device}}
        return self.line("importMeteringDeviceData", request)

    def meter(self, number="M1", **how):
        """Its root GUID and version GUID."""
        line = self.install(self.device(number, **how))
        return text(line, ".//MeteringDeviceGUID"), text(line, "GUID")

    def change_meter(self, version, **change):
        update = {"DeviceDataToUpdate": {"MeteringDeviceVersionGUID": version, **change}}
        return self.line("importMeteringDeviceData", {"MeteringDevice": update})

    def reading(self, root, value, on="2026-12-19", kind="CurrentValue", **fields):
        taken = {"MunicipalResource": self.ref(2, 1), "MeteringValue": value, "DateValue": on}
        values = {"MeteringDeviceRootGUID": root, "OneRateDeviceValue": {kind: taken | fields}}
        return self.line("importMeteringDeviceValues", {"MeteringDevicesValues": values})

    def bills(self, *bills, **shared):
        bank = {"BankBIK": "0" * 9, "operatingAccountNumber": "4" * 20}
        request = {
            "Month": 12,
            "Year": 2026,
            "PaymentInformation": bank | {"TransportGUID": BANK_DETAILS},
            "PaymentDocument": [bill | {"PaymentInformationKey": BANK_DETAILS} for bill in bills],
        }
        return self.lines("importPaymentDocumentData", request | shared)

    def bill(self, account, number="B1", amounts=(60, 40), **fields):
        lines = [{"ServiceType": self.ref(50, 1), "Rate": 1, "TotalPayable": n} for n in amounts]
        charges = [{"HousingService": line} for line in lines]
        return {
            "AccountGuid": account,
            "PaymentDocumentNumber": number,
            "ChargeInfo": charges,
        } | fields

    def issue(self, account, number="B1"):
        return text(self.bills(self.bill(account, number))[0], "UniqueNumber")

    def withdraw(self, bill_id):
        request = {"WithdrawPaymentDocument": {"PaymentDocumentID": bill_id}}
        return self.line("importPaymentDocumentData", request)

    def pay(self, amount="100.50", org=ORG, **paid):
        payment = {"OrderDate": "2026-12-18", "Amount": amount, **paid}
        request = {"SupplierNotificationOfOrderExecution": payment}
        return self.line("importSupplierNotificationsOfOrderExecution", request, org)
