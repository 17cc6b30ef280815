from itertools import chain
from random import Random

import pytest

from gisrelay.adapters.soap import examples
from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.fake_gis.elements import every, has, text
from gisrelay.simulations.fake_gis.kinds import bills
from gisrelay.simulations.fake_gis.operations import STATEFUL
from tests.fake_gis.client import BANK_DETAILS, Client, body_for, error_of
from tests.fake_gis.variety import anything
from tests.support import HOUSE, ORG


def others(client, *, imports):
    operations = (client.catalog.operation(name) for name in client.catalog.names())
    return [each for each in operations if each.is_import == imports and each.name not in STATEFUL]


def valid_data(client, operation):
    """With optional and nested items where chance allows: some pointers are hard to hit."""
    random = Random(0)
    varied = (anything(operation.request, random) for _ in range(30))
    for data in chain(varied, [examples.example(operation.request)]):
        if not operation.violations(body_for(operation, data, client.guids)):
            return data
    pytest.fail(f"no valid request for {operation.name}")


def test_any_other_import_has_a_line_and_a_write_for_each_transport_guid(official):
    client = Client(official)

    for operation in others(client, imports=True):
        before = len(client.gis.register.writes)
        lines = client.lines(operation.name, valid_data(client, operation))

        sent = [each.text for each in client.sent.iter("{*}TransportGUID", "{*}TransportGuid")]
        writes = client.gis.register.writes[before:]
        assert len(lines) == len(writes) == (len(sent) or 1), operation.name
        assert {write.transport_guid for write in writes} == set(sent or [None])
        assert {text(line, "GUID") for line in lines} == {write.guid for write in writes}


def test_any_other_import_can_be_refused_item_by_item(official):
    client = Client(official)
    client.gis.script(Fault.REJECT_ITEM, on=None, times=None)

    for operation in others(client, imports=True):
        lines = client.lines(operation.name, valid_data(client, operation))
        assert set(map(error_of, lines)) == {"INT002000"}

    assert client.gis.register.writes == []


def test_any_other_export_has_a_row_and_no_next_page(official):
    client = Client(official)

    for operation in others(client, imports=False):
        result = client.call(operation.name, valid_data(client, operation))

        field = operation.result.fields[operation.result_names[0]]
        assert len(every(result, f"{field.name}/*")), operation.name
        assert not error_of(result), operation.name
        assert has(result, ".//IsLastPage") == ("IsLastPage" in field.fields), operation.name
        assert has(result, ".//lastPage") == ("pagedOutput" in field.fields), operation.name


class Everything:
    """Random requests, with the ids of what the fake holds, so that most items are stored."""

    def __init__(self, schemas):
        self.client, self.random = Client(schemas), Random(0)
        self.client.meter()
        self.client.gis.portal.raise_debt_request(ORG, HOUSE)

    def ids(self, kind):
        return [thing.guid for thing in self.client.gis.held(kind)] or None

    def send(self, name, **known):
        client = self.client
        versions = [each.data["MeteringDeviceVersionGUID"] for each in client.gis.held("meter")]
        known = {
            "nsiRef": [client.ref(2, 1)],
            "FIASHouseGuid": [HOUSE],
            "AccountGUID": self.ids("account"),
            "AccountGuid": self.ids("account"),
            "PremiseGUID": self.ids("premises"),
            "LivingRoomGUID": self.ids("room"),
            "MeteringDeviceRootGUID": self.ids("meter"),
            "MeteringDeviceVersionGUID": versions,
            "ReplacingMeteringDeviceVersionGUID": versions,
            "subrequestGUID": self.ids("debt-request"),
            "PaymentInformationKey": [BANK_DETAILS],
        } | known
        operation = client.catalog.operation(name)
        data = anything(operation.request, self.random, known)
        if "PaymentInformation" in data:
            del data["PaymentInformation"][1:]
            data["PaymentInformation"][0]["TransportGUID"] = BANK_DETAILS
        if not operation.violations(body_for(operation, data, client.guids)):
            client.call(name, data)

    def shows(self, name, rows, **query):
        return len(every(self.client.call(name, query), f".//{rows}"))


def test_a_house_with_any_fields_is_exported_validly(official):
    world = Everything(official)

    for number in range(40):
        house = examples.guid(number)
        world.send("importHouseUOData", FIASHouseGuid=[house])
        world.send("importHouseUOData", FIASHouseGuid=[house])
        world.send("exportHouseData", FIASHouseGuid=[house])

    assert all(map(world.ids, ("entrance", "lift", "block", "room")))


def test_meters_and_readings_with_any_fields_are_exported_validly(official):
    world = Everything(official)

    for _ in range(120):
        world.send("importMeteringDeviceData")
        world.send("importMeteringDeviceValues")
    for _ in range(10):
        world.send("exportMeteringDeviceData")
        world.send("exportMeteringDeviceHistory")

    meters = world.shows(
        "exportMeteringDeviceData", "StatusRootDoc", FIASHouseGuid=HOUSE, SearchArchived=True
    )
    assert meters == len(world.ids("meter")) > 20
    query = {"MeteringDeviceRootGUID": world.ids("meter")[:100], "SerchArchived": True}
    assert world.shows("exportMeteringDeviceHistory", "VerificationValue", **query) > 5


def test_bills_payments_and_answers_with_any_fields_are_exported_validly(official, monkeypatch):
    world = Everything(official)
    # Random bills name no real services, and seldom add up.
    monkeypatch.setattr(bills.services, "check_billed", lambda _: None)
    monkeypatch.setattr(bills, "_adds_up", lambda _: True)

    for number in range(80):
        world.send(
            "importPaymentDocumentData", PaymentDocumentID=[], PaymentDocumentNumber=[str(number)]
        )
        paid = {"PaymentDocumentID": world.ids("bill"), "ServiceID": ["00АА000001-01"]}
        world.send("importSupplierNotificationsOfOrderExecution", **paid)
        world.send("exportNotificationsOfOrderExecution", **paid)
        world.send("importResponses")
        world.send("exportDebtSubrequests")

    ids = world.ids("bill")
    assert world.shows("exportPaymentDocumentData", "PaymentDocument", PaymentDocumentID=ids) > 15
    assert len(world.client.gis.held("debt-request")[0].writes) > 5
