"""What becomes of a pulled record that is submitted: unedited, stale, edited or forced."""

import io

import pytest

from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.sheets.returning import write_rows
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import BILLS, HOUSES, METERS, PAYMENTS, READINGS
from tests.comparing.pulling import another_program, edited, imports, part, pulled, take
from tests.comparing.support import diff, drifted, edit, settle
from tests.month.support import M, altered, given, parents, texts
from tests.support import HOUSE, IMPORT, OTHER_HOUSE, account, areas_held, deliver

BASICS = "DeviceDataToCreate.BasicChatacteristicts"
PAYER = {"Ind": {"Surname": "Образцова", "FirstName": "Анна"}}


def refusal(box, record, operation=IMPORT):
    (refused,) = box.relay.submit_many(operation, [record]).refused
    return str(refused.error)


def placed(box, tmp_path, operation, *entries):
    with another_program(box):
        given(box, *entries)
    return pulled(box, tmp_path, operation)


def test_a_stale_file_sends_nothing_and_shows_as_drift(box, tmp_path):
    box.type_in(account(1))
    stale = pulled(box, tmp_path)
    edit(box, 1, TotalSquare="50", AccountNumber="9")

    take(box, stale)
    assert set(drifted(box)["1"]) == {"TotalSquare", "AccountNumber"}

    take(box, pulled(box, tmp_path))
    assert (drifted(box), imports(box)) == ({}, 0)


def test_pulling_a_drifted_record_takes_the_values_of_staff(box, tmp_path):
    deliver(box.relay, account(1, key="mine"))
    settle(box)
    edit(box, 1, TotalSquare="50")
    records = pulled(box, tmp_path)
    assert drifted(box)

    (item,) = take(box, records)

    assert (item.key, item.outcome().basis) == ("mine", "adoption")
    assert (drifted(box), imports(box), areas_held(box.gis)) == ({}, 1, ["50"])


def test_a_nightly_adoption_and_submit_never_overwrites_staff(box):
    box.type_in(account(1, TotalSquare="40"))
    by_number = account(1) | {"data": {"isUOAccount": True, "AccountNumber": "1"}}
    for night in range(3):
        take(box, [by_number], adopt=True)
        take(box, [account(1)])
        settle(box)
        if night == 0:
            edit(box, 1, TotalSquare="50")
            diff(box)
    assert (areas_held(box.gis), list(drifted(box))) == (["50"], ["1"])


def test_a_mended_adoption_ends_the_drift_of_an_adoption(box):
    box.type_in(account(1, TotalSquare="50"))
    take(box, [account(1)], adopt=True)
    assert drifted(box)
    take(box, [account(1, TotalSquare="50")], adopt=True)
    assert (drifted(box), imports(box)) == ({}, 0)


def test_a_pulled_record_does_not_displace_a_version_on_its_way(box, tmp_path):
    deliver(box.relay, account(1))
    records = pulled(box, tmp_path)
    take(box, [account(1, TotalSquare="60"), *records])
    assert areas_held(box.gis) == ["60"]


def test_an_edit_updates_that_very_row_under_any_key_and_number(box, tmp_path):
    box.type_in(account(1, PayerInfo=PAYER))
    record = edited(pulled(box, tmp_path)[0], "AccountNumber", "2") | {"key": "mine"}

    take(box, [record])
    assert [each.number for each in box.gis.accounts()] == ["2"]
    assert not take(box, [record])[0].new

    # The payer only passed through the pulled record, and so is not ours to clear.
    settle(box)
    take(box, [account(2, key="mine", TotalSquare="60")])
    assert box.gis.accounts()[0].data["PayerInfo"] == PAYER


def test_force_sends_a_pulled_record_only_if_gis_differs(box, tmp_path):
    bills = placed(box, tmp_path, BILLS, *parents("1", up_to="payment"))
    records, sent = pulled(box, tmp_path), imports(box)
    take(box, bills, BILLS, force=True)
    take(box, records, force=True)
    assert imports(box) == sent

    edit(box, 1, TotalSquare="50")
    take(box, records, force=True)
    assert areas_held(box.gis) == ["45.5"]


def test_a_key_is_not_taken_from_one_pulled_row_for_another(box, tmp_path):
    box.type_in(account(1))
    box.type_in(account(1, house=OTHER_HOUSE))
    (first,), (second,) = (pulled(box, tmp_path, house=each) for each in (HOUSE, OTHER_HOUSE))
    box.relay.submit_many(IMPORT, [first])
    assert "give the record a new key" in refusal(box, second)
    box.relay.run_until_idle()
    assert box.gis.accounts()[0].guid in refusal(box, second)


def test_a_mark_that_is_damaged_or_contradicted_is_refused(box, tmp_path):
    box.type_in(account(1))
    (record,) = pulled(box, tmp_path)
    for mark in (record["pulled"][:-1], 7, f"gis:7:{'0' * 16}"):
        assert refusal(box, record | {"pulled": mark}).startswith("pulled: is not a mark")
    assert "names another row" in refusal(box, edited(record, "AccountGUID", HOUSE))


def test_a_mark_that_is_in_a_users_file_stays_valid(box):
    """Unedited, it is an adoption, which finds no such row. An edit would wait for an operator."""
    data = {"isUOAccount": True, "AccountNumber": "1", "TotalSquare": "45.50"}
    record = account(1) | {"data": data, "pulled": f"gis:{HOUSE}:9e34e22dc41db451"}
    (item,) = take(box, [record])
    assert (item.outcome().status, imports(box)) == ("rejected", 0)


def test_an_edit_asks_before_it_loses_a_payer_that_the_export_withheld(make_box, tmp_path):
    class Withholding(Accounts):
        def theirs(self, data, asked):
            return super().theirs(data | {"PayerInfo": {"Ind": {"FirstName": "Анна"}}}, asked)

    box = make_box(recipes=[Withholding])
    box.type_in(account(1, PayerInfo=PAYER))
    (record,) = pulled(box, tmp_path)

    (adopted,) = take(box, [record])
    (changed,) = take(box, [edited(record, "TotalSquare", "50")])

    assert (adopted.outcome().status, changed.outcome().status) == ("accepted", "pending")
    assert "PayerInfo.Ind" in changed.outcome().reason
    assert imports(box) == 0


@pytest.mark.parametrize("is_electric", [False, True])
def test_last_readings_never_go_back_as_base_values(make_box, newest, tmp_path, is_electric):
    box = make_box(schemas=newest)
    box.gis.variants.add(Variant.METERS_SHOW_LAST_READINGS)
    meter, values = M.meter("1"), ["77", "88"] if is_electric else ["77"]
    if is_electric:
        device = meter.record["data"]["DeviceDataToCreate"]
        del device["MunicipalResourceNotEnergy"]
        device["MunicipalResourceEnergy"] = {"MeteringValueT1": 0, "MeteringValueT2": 0}
    with another_program(box):
        given(box, *parents("1", up_to="meter"), meter)
        box.gis.portal.enter_reading(box.gis.held("meter")[0].guid, *values)
    (record,) = pulled(box, tmp_path, METERS)

    def model():
        return box.gis.held("meter")[0].data["BasicChatacteristicts"]["MeteringDeviceModel"]

    for put_back in (
        lambda: take(box, [record], METERS, force=True),
        lambda: (take(box, [record], METERS), box.relay.operator("anna").repair(record["key"])),
    ):
        take(box, [edited(record, f"{BASICS}.MeteringDeviceModel", "Другая")], METERS)
        assert model() == "Другая"
        settle(box)
        put_back()
        settle(box)
        assert model() == "СВ-15"

    (item,) = take(box, [edited(record, f"{BASICS}.MeteringDeviceNumber", "M-9")], METERS)
    assert "base values" in item.outcome().errors[0].text
    updates = box.gis.sends(METERS)[1:]
    assert len(updates) == 4
    assert not [n for n in updates if texts(n, "MeteringValue") + texts(n, "MeteringValueT1")]
    assert len(box.gis.held("meter")) == 1


@pytest.mark.parametrize("banks", [1, 2])
def test_an_edited_bill_keeps_its_workings_and_its_banks(make_box, newest, tmp_path, banks):
    box = make_box(schemas=newest)
    bill = M.bill("1")
    line = bill.record["data"]["ChargeInfo"][0]["HousingService"]
    line |= {"CalcExplanation": "2,2 × 45,5", "AccountingPeriodTotal": "100.1"}
    if banks == 2:
        other = {"BankBIK": "040000002", "operatingAccountNumber": "40702810000000000002"}
        bill.record["context"]["PaymentInformation"].append(other)
        line["PaymentInformationKey"] = 2
        bill.record["data"]["DetailsPaymentInformation"] = [
            {"PaymentInformationKey": n, "TotalPayableByPaymentInformation": share}
            for n, share in ((2, 100), (1, 0))
        ]
    (record,) = placed(box, tmp_path, BILLS, *parents("1", up_to="meter"), bill)
    before = box.gis.held("bill")[0].data

    take(box, [edited(record, "AdditionalInformation", "Перерасчёт")], BILLS)

    (held,) = box.gis.held("bill")
    added = {"AdditionalInformation": "Перерасчёт", "TotalPayableByPD": "100"}
    assert held.data == before | added


def test_a_bill_that_staff_corrected_under_a_new_id_stays_with_our_key(box, tmp_path):
    box.gis.variants.add(Variant.CORRECTION_CHANGES_ID)
    given(box, *parents("1", up_to="payment"))
    settle(box)
    with another_program(box):
        given(box, M.bill("1", "200"))
    sent = imports(box)

    (item,) = take(box, pulled(box, tmp_path, BILLS), BILLS)

    assert (item.key, item.outcome().gis_id) == ("bill 1 2026-12", box.gis.held("bill")[1].guid)
    assert (drifted(box), imports(box)) == ({}, sent)


def test_an_edited_house_flat_and_room_are_updated(make_box, official, tmp_path):
    box = make_box(schemas=official)
    flat = {"PremisesGUID": {"ref": "flat 1"}, "HasNoEntrance": True}
    room = part("r", "LivingRoomToCreate", {"RoomNumber": "2"}, ResidentialPremisesToUpdate=flat)
    records = placed(box, tmp_path, HOUSES, M.building(), M.flat("1"), room)
    changes = (("BasicCharacteristicts.FloorCount", 9), ("PremisesNum", "1а"), ("Square", 14))

    for record, change in reversed(list(zip(records, changes, strict=True))):
        take(box, [edited(record, *change)], HOUSES)

    (house,), (flat,), (room,) = map(box.gis.held, ("house", "premises", "room"))
    assert house.data["BasicCharacteristicts"]["FloorCount"] == "9"
    assert (flat.number, room.data["Square"]) == ("1а", "14")


def test_an_edited_reading_is_a_correction_and_never_another_months(box, tmp_path):
    (record,) = placed(box, tmp_path, READINGS, *parents("1", up_to="bill"))
    value = "OneRateDeviceValue.CurrentValue.0"
    later = edited(record, f"{value}.DateValue", "2027-01-20")
    assert "names another row" in refusal(box, later, READINGS)

    take(box, [edited(record, f"{value}.MeteringValue", "13")], READINGS)

    assert [each.data["MeteringValue"] for each in box.gis.held("reading")] == ["13"]


def test_a_pulled_payment_is_never_paid_twice(box, tmp_path):
    (record,) = placed(box, tmp_path, PAYMENTS, M.building(), *M.household("1"))
    own = {name: value for name, value in record.items() if name != "pulled"}
    by_reference = altered(M.payment("1"), key=record["key"]).record
    assert "cannot change" in refusal(box, edited(record, "Amount", "5"), PAYMENTS)

    box.relay.submit_many(PAYMENTS, [record])
    for _ in ("before the adoption is accepted", "and after"):
        assert refusal(box, by_reference, PAYMENTS).startswith("key: ")
        assert not take(box, [own], PAYMENTS)[0].new
    take(box, [record], PAYMENTS, force=True)

    assert len(box.gis.held("payment")) == 1


def test_a_rejected_pulled_record_comes_back_with_its_mark(box, tmp_path):
    box.type_in(account(1))
    (record,) = pulled(box, tmp_path)
    box.fault("reject-item", on=IMPORT)
    (item,) = take(box, [edited(record, "AccountNumber", "2")])
    file = io.BytesIO()
    write_rows(box.relay, [item.outcome()], file, kind="csv", language="en")
    assert record["pulled"] in file.getvalue().decode()


def test_the_mark_works_through_the_outbox(make_box, postgres_url, tmp_path):
    import psycopg

    box = make_box(database=postgres_url)
    box.type_in(account(1))
    box.type_in(account(2))
    first, second = pulled(box, tmp_path)
    with psycopg.connect(postgres_url) as connection:
        records = [first, edited(second, "AccountNumber", "3")]
        assert not box.relay.submit_many_in(connection, IMPORT, records)
    box.relay.run_until_idle()
    assert [each.basis for each in box.relay.results()] == ["adoption", "result"]
    assert [each.number for each in box.gis.accounts()] == ["1", "3"]
