from datetime import date

import pytest

from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.elements import every, has, text, texts
from tests.fake_gis.client import error_of
from tests.support import HOUSE, ORG, OTHER_HOUSE, OTHER_ORG, made_up

DECEMBER = {"Year": 2026, "Month": 12}


def exported(client, **query):
    return client.call("exportMeteringDeviceData", {"FIASHouseGuid": HOUSE, **query})


def history(client, **query):
    if not {"MeteringDeviceRootGUID", "MeteringDeviceType"} & set(query):
        query.setdefault("MunicipalResource", client.ref(2, 1))
    return client.call("exportMeteringDeviceHistory", query)


def values(result):
    return texts(result, ".//CurrentValue/MeteringValue")


def test_a_repeat_is_a_second_meter(client):
    device = client.device()
    lines = [client.install(device), client.install(device)]

    shown = exported(client)
    assert texts(shown, ".//MeteringDeviceNumber") == ["M1", "M1"]
    assert texts(shown, "*/MeteringDeviceVersionGUID") == [text(each, "GUID") for each in lines]
    assert texts(shown, "*/MeteringDeviceRootGUID") == [
        text(each, "importMeteringDevice/MeteringDeviceGUID") for each in lines
    ]


def test_a_meter_needs_its_own_organisations_premises_and_account(client):
    for parents in ({"flat": made_up(9)}, {"account": client.account(org=OTHER_ORG)}):
        assert error_of(client.install(client.device(**parents))) == "INT002000"
    assert client.gis.held("meter") == []


def test_a_meter_with_readings_takes_only_the_update_that_merges(client):
    root, first = client.meter()
    second = text(client.change_meter(first, UpdateBeforeDevicesValues=client.device("M2")), "GUID")
    client.reading(root, 5)
    renaming = {"MeteringDeviceNumber": "M3"}

    whole = client.change_meter(second, UpdateBeforeDevicesValues=client.device())
    assert error_of(whole) == "SRV999002"
    assert error_of(client.change_meter(first, UpdateAfterDevicesValues=renaming)) == "SRV999001"
    assert not error_of(client.change_meter(second, UpdateAfterDevicesValues=renaming))
    fields = ("MeteringDeviceNumber", "MeteringDeviceModel", "VersionNumber")
    assert [text(exported(client), f".//{name}") for name in fields] == ["M3", "СВ-15", "3"]


def test_an_archived_meter_is_shown_on_request_and_not_archived_again(client):
    _, version = client.meter()
    archiving = {"ArchivingReason": client.ref(21, 1)}

    lines = [client.change_meter(version, ArchiveDevice=archiving) for _ in range(2)]

    assert list(map(error_of, lines)) == ["", "SRV007037"]
    assert error_of(exported(client)) == "INT002012"
    assert text(exported(client, SearchArchived=True), "*/StatusRootDoc") == "Archival"


def test_a_later_reading_replaces_only_that_of_its_kind_and_period(client):
    root, _ = client.meter()
    line = client.reading(root, 1)
    client.reading(root, 2, Period=DECEMBER)
    client.reading(root, 3, Period=DECEMBER | {"Month": 11})
    client.reading(root, 4, kind="ControlValue")

    assert not has(line, "GUID")
    assert [len(each.writes) for each in client.gis.held("reading")] == [2, 1, 1]
    assert values(history(client, MeteringDeviceRootGUID=root)) == ["2", "3"]


def test_a_reading_must_be_of_a_known_meter_and_of_what_that_measures(client):
    water, _ = client.meter()
    electric, _ = client.meter(electric=True)

    assert error_of(client.reading(made_up(9), 1)) == "INT002000"
    assert error_of(client.reading(electric, 1)) == "INT002000"
    assert error_of(client.reading(water, 1, MunicipalResource=client.ref(2, 2))) == "INT002000"


def test_the_history_tells_a_residents_reading_from_ours(client):
    root, _ = client.meter()
    client.reading(root, "12.5", Period=DECEMBER)
    client.gis.portal.enter_reading(root, "13")
    client.gis.portal.enter_reading(root, "14")

    ours, *theirs = every(history(client, FIASHouseGuid=HOUSE), ".//CurrentValue")

    assert text(ours, "DateValue") == "2026-12-19T00:00:00.000+07:00"
    assert (text(ours, "orgPPAGUID"), text(ours, "Period/Month")) == (ORG, "12")
    assert [has(each, "orgPPAGUID") or has(each, "Period") for each in theirs] == [False, False]


@pytest.mark.parametrize(
    ("source", "left"), [("CurrentOrg", "23"), ("Person", "13"), ("OtherOrg", "12")]
)
def test_the_history_leaves_a_source_out_unless_told_to_ignore_that(client, source, left):
    root, _ = client.meter()
    client.reading(root, 1)
    client.gis.portal.enter_reading(root, "2")
    client.gis.portal.enter_reading(root, "3", by_org=OTHER_ORG)
    query = {f"Exclude{source}AsDataSource": True}

    assert values(history(client, **query)) == list(left)
    client.gis.honours_exclusions = False
    assert values(history(client, **query)) == ["1", "2", "3"]


def test_the_history_covers_two_calendar_months_at_most(client):
    root, _ = client.meter()
    for month in (10, 11, 12):
        client.gis.portal.enter_reading(root, str(month), on=date(2026, month, 1))

    assert values(history(client)) == ["11", "12"]
    assert values(history(client, inputDateFrom="2026-10-01", inputDateTo="2026-11-30")) == [
        "10",
        "11",
    ]
    assert error_of(history(client, inputDateFrom="2026-10-31")) == "SRV999003"


def test_the_history_selects_by_resource_type_and_house(client):
    water, _ = client.meter()
    electric, _ = client.meter(electric=True)
    client.gis.portal.enter_reading(electric, "7", "8")

    def roots(**query):
        return texts(history(client, **query), "*/MeteringDeviceRootGUID")

    assert roots(MunicipalResource=client.ref(2, 3)) == [electric]
    assert roots(MeteringDeviceType=client.ref(27, 1)) == [water, electric]
    assert roots(MeteringDeviceType=client.ref(27, 2)) == roots(FIASHouseGuid=OTHER_HOUSE) == []


def test_the_history_is_paged_unless_it_is_of_one_house(client):
    roots = [client.meter()[0] for _ in range(3)]
    client.gis.page_size = 2

    first = history(client)
    cursor = text(first, "PagedOutput/ExportMeteringDeviceRootGUID")
    last = history(client, ExportMeteringDeviceRootGUID=cursor)
    whole = history(client, FIASHouseGuid=HOUSE)

    shown = [texts(page, "*/MeteringDeviceRootGUID") for page in (first, last, whole)]
    assert shown == [roots[:2], roots[2:], roots]
    assert has(last, "PagedOutput/LastPage")
    assert not has(whole, "PagedOutput")


@pytest.mark.parametrize("field", ["CommissioningDate", "FactorySealDate"])
def test_a_meter_is_refused_without_a_date_that_the_annotations_require(client, field):
    device = client.device()
    del device["BasicChatacteristicts"][field]

    assert error_of(client.install(device)) == codes.METER_LACKS_A_DATE


def test_a_meter_that_staff_type_in_is_exported(client):
    client.meter()
    (sent,) = client.sent.iter("{*}DeviceDataToCreate")

    typed = client.gis.portal.type_in_meter(ORG, HOUSE, sent)

    exported = client.call("exportMeteringDeviceData", {"FIASHouseGuid": HOUSE})
    assert typed.guid in [each.text for each in exported.iter("{*}MeteringDeviceRootGUID")]
