import pytest

from gisrelay.adapters.soap import xml
from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.fake_gis.elements import has, text, texts
from tests.fake_gis.client import body_for, error_of
from tests.support import HOUSE, ORG, OTHER_ORG

BILLS, SHOW_BILLS = "importPaymentDocumentData", "exportPaymentDocumentData"
HOUSES = "importHouseUOData"


def three_bills(client):
    account = client.account()
    return client.bills(*(client.bill(account, number) for number in ("B1", "B2", "B3")))


def numbers(client, kind):
    return [thing.number for thing in client.gis.held(kind)]


def test_a_crash_stores_the_first_items_and_bank_details_are_none(client):
    client.gis.script(Fault.CRASH, on=BILLS, stored=2)

    assert three_bills(client) == []
    assert numbers(client, "bill") == ["B1", "B2"]


@pytest.mark.parametrize(
    ("fault", "errors", "held"),
    [
        (Fault.REJECT_ITEM, ["", "", "INT002000"], 2),
        (Fault.CRASH_ITEM, ["", "", "EXP001000"], 3),
        (Fault.OMIT_LINE, ["", ""], 3),
        (Fault.CONFLICTING_LINES, ["", "", "", "INT002000"], 3),
    ],
)
def test_a_fault_finds_a_bill_by_its_number(client, fault, errors, held):
    client.gis.script(fault, on=BILLS, account="B3")

    assert sorted(map(error_of, three_bills(client))) == errors
    assert numbers(client, "bill") == ["B1", "B2", "B3"][:held]


def test_a_fault_finds_an_item_that_does_not_repeat_its_number(client):
    root, version = client.meter("M9")
    bill_id = client.issue(client.account(), "B9")
    for number in ("M9", "B9"):
        client.gis.script(Fault.REJECT_ITEM, on=None, account=number, times=None, codes=(number,))

    lines = [
        client.reading(root, 1),
        client.change_meter(version, ArchiveDevice={"ArchivingReason": client.ref(21, 1)}),
        client.withdraw(bill_id),
        client.pay(PaymentDocumentID=bill_id),
    ]

    assert list(map(error_of, lines)) == ["M9", "M9", "B9", "B9"]


def test_a_hung_import_lands_when_released_and_shows_after_the_lag(client):
    client.house()
    client.gis.assumptions.export_lag_seconds = 60
    client.gis.script(Fault.HANG_RUNNING, on=HOUSES, account="1")
    client.parts(EntranceToCreate={"EntranceNum": 1})
    client.now += 60

    def shown():
        return texts(client.call("exportHouseData", {"FIASHouseGuid": HOUSE}), ".//EntranceNum")

    assert numbers(client, "entrance") == []
    client.gis.release()
    assert (numbers(client, "entrance"), shown()) == (["1"], [])
    client.now += 60
    assert shown() == ["1"]


@pytest.mark.parametrize(
    ("fault", "rows", "error"),
    [(Fault.BLANK_EXPORT, 0, ""), (Fault.PARTIAL_EXPORT, 1, "EXP001000")],
)
def test_any_export_can_fall_short(client, fault, rows, error):
    query = {"PaymentDocumentID": [text(line, "UniqueNumber") for line in three_bills(client)]}
    client.gis.script(fault, on=SHOW_BILLS)

    result = client.poll(SHOW_BILLS, client.start(SHOW_BILLS, query))

    assert (len(texts(result, ".//PaymentDocumentID")), error_of(result)) == (rows, error)


def test_a_denied_house_is_found_through_the_ids_that_a_request_names(client):
    query = {"PaymentDocumentID": client.issue(client.account())}

    client.gis.deny(ORG, HOUSE, in_result=True)

    assert error_of(client.call(SHOW_BILLS, query)) == "AUT011003"
    assert has(client.call("exportDataProviderNsiItem", {"RegistryNumber": 1}), "NsiItem")


def test_a_poll_finds_only_the_jobs_of_its_service_and_organisation(client):
    job = client.start("exportHouseData", {"FIASHouseGuid": HOUSE})

    assert error_of(client.poll("exportAccountData", job)) == "INT002012"
    assert error_of(client.poll(SHOW_BILLS, job)) == "INT002013"
    assert error_of(client.poll("exportHouseData", job, OTHER_ORG)) == "INT002013"


def test_a_version_that_the_operation_does_not_have_gets_a_bare_400(client):
    operation = client.catalog.operation("exportHouseData")
    body = body_for(operation, {"FIASHouseGuid": HOUSE}, client.guids)
    body.set(xml.VERSION, "10.0.1.1")

    assert client.post(operation, body).status == 400
