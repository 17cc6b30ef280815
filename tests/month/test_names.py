"""References to the elements of books, and to services, by name."""

import pytest

from gisrelay import InvalidRecordError
from gisrelay.adapters.soap import xml
from gisrelay.application.references import cached_rows
from gisrelay.domain.book_names import name_key
from gisrelay.simulations.everyday_bill import BilledServices, everyday_bill
from gisrelay.simulations.fake_gis.elements import every, guid, text
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import BILLS
from gisrelay.simulations.services import BY_KEY, Services
from tests.comparing.pulling import edited, imports, pulled, take
from tests.comparing.support import diff, settle, states
from tests.month.support import M, altered, given, parents, put, send
from tests.support import HOUR, ORG

S = Services(ORG)
USED = {"Consumption": {"Volume": [{"value": "4", "type": "I"}]}}


def closing(name, number="1"):
    return M.account(
        number, Closed={"CloseReason": {"book": 22, "name": name}, "CloseDate": "2026-01-01"}
    )


def bill(*names, number="1", **fields):
    line = {"Rate": "2", "TotalPayable": "100"} | fields
    lines = [{"MunicipalService": line | {"ServiceType": {"service": name}}} for name in names]
    return M.bill(number, ChargeInfo=lines)


def lines(box):
    """The kind, code and GUID of each line of the last bill."""
    held = (each[0] for each in every(box.gis.held("bill")[-1].element, "ChargeInfo"))
    return [(xml.name(n), text(n, "ServiceType/Code"), guid(n, "ServiceType/GUID")) for n in held]


def refusal(item):
    assert item.outcome().status == "rejected", item.outcome()
    return item.outcome().errors[0].text


@pytest.fixture
def billing(box):
    box.gis.variants.add(Variant.REFUSES_OLD_SERVICES)
    given(box, *parents("1", "2", up_to="meter"))
    return box


def test_a_name_forgives_case_spaces_punctuation_and_yo_but_keeps_numbers_apart():
    assert name_key(" Тепло-энергия (Счётчик) ") == name_key("теплоэнергия, счетчик")
    assert name_key("Тариф 1.5") != name_key("Тариф 15")


def test_an_element_is_found_by_its_name(billing):
    given(billing, closing("  расторжение  ДОГОВОРА."))

    reason = billing.gis.accounts()[0].data["Closed"]["CloseReason"]
    assert reason == billing.gis.books.ref(22, 11)


def test_a_name_of_no_element_or_of_several_is_rejected_unsent_with_codes(billing):
    billing.gis.books.put(22, 30, "Ошибка  ввода!")
    before = imports(billing)

    unknown, twice = send(billing, closing("Расторжение"), closing("Ошибка ввода", "2"))

    assert "The nearest are: 'Расторжение договора' (book 22, code 11)" in refusal(unknown)
    assert "code 10" in refusal(twice)
    assert "code 30" in refusal(twice)
    assert imports(billing) == before


def test_a_copy_that_lacks_the_name_or_all_names_is_fetched_again(box, monkeypatch):
    real = cached_rows.elements_in
    with monkeypatch.context() as patch:
        patch.setattr(
            cached_rows,
            "elements_in",
            lambda *args: [{"Code": n["Code"], "GUID": n["GUID"]} for n in real(*args)],
        )
        given(box, M.building())
    given(box, M.building(State={"book": 24, "name": "Ветхий"}))
    box.advance(HOUR)
    box.gis.books.put(24, 4, "Новый")

    given(box, M.building(State={"book": 24, "name": "Новый"}))

    assert text(box.gis.held("house")[0].element, ".//State/Code") == "4"


def test_readings_of_two_resources_by_name_are_two_readings(box):
    meter = M.meter("1")
    dials = meter.record["data"]["DeviceDataToCreate"]["MunicipalResourceNotEnergy"]
    dials.append({"MunicipalResource": {"book": 2, "name": "Горячая вода"}, "MeteringValue": 0})
    given(box, *parents("1", up_to="meter"), meter)
    cold, hot = M.reading("1"), altered(M.reading("1"), key="hot")
    taken = hot.record["data"]["OneRateDeviceValue"]["CurrentValue"][0]
    taken["MunicipalResource"] = {"book": 2, "name": "Горячая вода"}

    given(box, cold, hot)

    assert len(box.gis.held("reading")) == 2


def test_a_meter_with_readings_keeps_its_serial_number_though_its_resource_is_named(box):
    reading = altered(M.reading("1"), data={"MeteringDeviceRootGUID": {"serial": "M-1"}})
    given(box, *parents("1", up_to="reading"), reading)
    other = M.meter("1", MeteringDeviceNumber="N")
    dial = other.record["data"]["DeviceDataToCreate"]["MunicipalResourceNotEnergy"][0]
    dial["MunicipalResource"] = {"book": 2, "name": "Холодная вода"}

    with pytest.raises(InvalidRecordError, match="M-1"):
        put(box, other)


def test_each_line_goes_as_its_service_s_book_says(make_box, official):
    box = make_box(schemas=official)
    entry = bill("содержание помещения", "Холодное водоснабжение", "Домофон")
    given(box, *parents("1", up_to="meter"), entry)
    settle(box)

    found = box.gis.books.guid
    assert lines(box) == [
        ("HousingService", "1", found(50, 1)),
        ("MunicipalService", "1", found(51, 1, ORG)),
        ("AdditionalService", "1", found(1, 1, ORG)),
    ]
    assert set(states(diff(box, [entry.record], BILLS)).values()) == {"same"}
    assert not put(box, entry)[0].new
    assert box.relay.audit.verify().ok


def test_a_field_that_the_line_s_kind_cannot_carry_rejects_the_bill_unsent(billing):
    housing, extra = send(
        billing, bill("Содержание помещения", **USED), bill("Домофон", number="2", **USED)
    )

    assert "data.ChargeInfo[0].HousingService.Consumption" in refusal(housing)
    assert extra.outcome().status == "accepted"
    assert len(billing.gis.held("bill")) == 1


def test_a_name_in_two_books_asks_for_the_kind(billing):
    billing.gis.books.put(1, 3, "Уборка", ORG)
    (item,) = send(billing, bill("Уборка"))
    assert "give the kind" in refusal(item)

    line = {"ServiceType": {"book": 1, "name": "Уборка"}, "Rate": 1, "TotalPayable": 1}
    given(billing, M.bill("1", ChargeInfo=[{"AdditionalService": line}]))

    assert [each[:2] for each in lines(billing)] == [("AdditionalService", "3")]


def test_an_organisation_with_no_additional_service_can_bill_by_name(billing):
    billing.gis.books.entries(1, ORG).clear()

    given(billing, bill("Электроснабжение"))


def test_a_bill_waits_for_a_service_of_ours_that_comes_a_little_later(billing):
    billing.gis.assumptions.export_lag_seconds = 200
    (item,) = put(billing, bill("Консьерж"))
    billing.run_for(100)

    (service,) = given(billing, S.additional("c", "Консьерж"))

    assert item.outcome().status == "accepted"
    assert lines(billing) == [("AdditionalService", "3", service.outcome().gis_id)]


def test_a_bill_waits_for_a_rejected_service_to_be_mended(billing):
    billing.fault("reject-item", on=S.additional("c", "").operation)
    service, item = send(billing, S.additional("c", "Консьерж"), bill("Консьерж"))
    assert [each.outcome().status for each in (service, item)] == ["rejected", "pending"]

    given(billing, S.additional("c", "Консьерж", OKEI="362"))

    assert item.outcome().status == "accepted"


def test_a_name_gets_the_version_in_force_whoever_made_it(billing):
    given(billing, S.municipal("w", "Вода"), bill("Вода"))
    changed, _ = given(billing, S.municipal("w", "Вода", SortOrder="5"), bill("Вода", number="2"))
    assert lines(billing)[0][2] == changed.outcome().gis_id

    billing.advance(HOUR)
    by_staff = billing.gis.books.put(51, lines(billing)[0][1], "Вода", ORG)
    given(billing, bill("Вода", number="2", TotalPayable="7"))

    assert lines(billing)[0][2] == by_staff


def test_a_common_resource_is_not_confused_with_its_heading(billing):
    services = BilledServices(common_power={"book": 337, "name": "Электрическая энергия"})

    given(billing, S.common("light", "Электрическая энергия"), everyday_bill(M, "1", services))

    sent = text(billing.gis.held("bill")[0].element, ".//GeneralMunicipalResource/ServiceType/Code")
    assert sent == "3.2"


def test_pull_names_services_and_its_file_sends_nothing_until_edited(billing, tmp_path):
    billing.gis.books.put(1, 9, "видеодомофон", ORG)
    given(billing, *S.everyday()[:2], S.everyday()[3])
    given(billing, everyday_bill(M, "1", BY_KEY._replace(intercom={"book": 1, "code": "9"})))
    billing.gis.books.put(1, 10, "Видеодомофон", ORG)
    settle(billing)
    before = imports(billing)

    (record,) = pulled(billing, tmp_path, BILLS)
    take(billing, [record], BILLS)

    named = [line["ServiceType"] for each in record["data"]["ChargeInfo"] for line in each.values()]
    assert named[:2] == [
        {"book": 50, "name": "Содержание помещения"},
        {"book": 51, "name": "Холодная вода по счётчику"},
    ]
    assert named[3] == billing.gis.books.ref(1, 9, ORG)
    assert imports(billing) == before
    (item,) = take(billing, [edited(record, "AdditionalInformation", "Тариф вырос")], BILLS)
    assert (item.outcome().errors, imports(billing)) == ((), before + 1)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (closing(" - "), "CloseReason.name: must be a name"),
        (closing("я" * 2001), "up to 2000 characters"),
        (M.building(State={"book": 24, "name": "Ветхий", "code": "3"}), "not both"),
        (M.building(State={"service": "Ветхий"}), "serves only as the ServiceType"),
        (bill(7), "ServiceType.service: must be a name"),
    ],
)
def test_a_malformed_name_is_refused_at_once(box, entry, cause):
    with pytest.raises(InvalidRecordError, match=cause):
        put(box, entry)
