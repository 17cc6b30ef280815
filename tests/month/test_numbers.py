"""References by flat, account and serial number."""

from random import Random

import pytest

from gisrelay import InvalidRecordError
from gisrelay.simulations import month as samples
from gisrelay.simulations.month import Entry, Month
from gisrelay.simulations.trials.staff import Staff
from tests.console import support as console
from tests.month.support import M, altered, given, parents, put, send
from tests.sheets import support as sheets
from tests.support import DAY, HOUSE, ORG, OTHER_HOUSE, blocks, sql, statuses

VERSION = "MeteringDeviceVersionGUID"


def by_number(entry):
    return Entry(entry.operation, samples.by_number(entry.record))


def bill(number, key=None, house=HOUSE):
    key = key or f"bill for {number}"
    entry = M.bill("1", AccountGuid={"account": number}, PaymentDocumentNumber=key)
    return altered(entry, key=key, context={"FIASHouseGuid": house})


def reading(serial, key="reading"):
    return altered(M.reading("1"), key=key, data={"MeteringDeviceRootGUID": {"serial": serial}})


def account(key, number, **fields):
    return altered(M.account("1", AccountNumber=number, **fields), key=key)


def closing(entry):
    closed = {"CloseReason": {"book": 22, "code": "1"}, "CloseDate": "2026-01-01"}
    return altered(entry, data={"Closed": closed})


def by_another_program(box, *entries):
    """Place rows of which the relay keeps no record."""
    backup = box.back_up()
    for entry in entries:
        given(box, entry)
    box.restore(backup, marks=False)


def refusal(item):
    assert item.outcome().status == "rejected", item.outcome()
    return item.outcome().errors[0].text


def gis_id(item):
    return item.outcome().gis_id


def parents_of(box, kind):
    return [each.parent for each in box.gis.held(kind)]


def stored(box):
    tables = ("SELECT content FROM vault", "SELECT claim FROM claims", "SELECT * FROM work")
    return repr([sql(box.relay, each) for each in tables])


def test_a_month_by_numbers_arrives_whole_children_first(make_box, official):
    box = make_box(schemas=official)
    month = [M.building(), *M.household("1"), *M.household("2")]

    given(box, *map(by_number, reversed(month)))

    assert sorted(parents_of(box, "reading")) == sorted(n.guid for n in box.gis.held("meter"))
    assert sorted(parents_of(box, "bill")) == sorted(n.guid for n in box.gis.held("account"))
    assert not box.gis.turned_away
    assert box.relay.audit.verify().ok


@pytest.mark.parametrize("seed", range(2))
def test_it_arrives_in_any_order_while_a_worker_runs_and_exports_lag(make_box, seed):
    box = make_box(seed=seed)
    box.gis.assumptions.export_lag_seconds = 200
    month = [M.building(), *M.household("1"), *M.household("2")]
    Random(seed).shuffle(month)

    box.relay.start()
    for entry in month:
        put(box, by_number(entry))
        box.advance(20)
    box.advance(DAY)

    assert statuses(box.relay) == {"accepted": 13}


def test_rows_of_another_program_are_found_with_one_export_for_each_list(make_box, official):
    box = make_box(schemas=official)
    by_another_program(box, *parents("1", "2", up_to="reading"))
    before = len(box.gis.requests)

    given(box, bill(1), bill("2"), reading("M-1"), reading("M-2", "second"))

    assert sorted(parents_of(box, "bill")) == sorted(n.guid for n in box.gis.held("account"))
    assert sorted(parents_of(box, "reading")) == sorted(n.guid for n in box.gis.held("meter"))
    asked = [each.operation for each in box.gis.requests[before:]]
    assert (asked.count("exportAccountData"), asked.count("exportMeteringDeviceData")) == (1, 1)


def test_an_account_and_a_meter_go_into_a_flat_of_another_program(box):
    by_another_program(box, M.building(), M.flat("1"), M.flat("2"))

    given(box, by_number(M.meter("2")), by_number(M.account("2")))

    flat = next(each for each in box.gis.held("premises") if each.number == "2")
    assert flat.guid in repr(box.gis.held("account")[0].data)
    assert flat.guid in repr(box.gis.held("meter")[0].data)


@pytest.mark.parametrize("place", [given, by_another_program])
def test_a_payment_gets_the_service_id_and_a_query_a_unified_number(make_box, official, place):
    box = make_box(schemas=official)
    place(box, *parents("1", up_to="meter"))
    by_account = {"PaymentDocumentID": None, "ServiceID": {"account": 1}}

    given(box, altered(M.payment("1"), data=by_account))

    (row,) = box.relay.org(ORG).export("exportAccountData", {"FIASHouseGuid": HOUSE})
    assert box.gis.held("payment")[0].data["ServiceID"] == row["ServiceID"]
    if place is given:
        query = {"UnifiedAccountNumber": [{"account": "1"}]}
        assert list(box.relay.org(ORG).export("exportAccountData", query)) == [row]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (M.bill("1", AccountGuid={"flat": "1"}), 'AccountGuid: takes no reference by "flat"'),
        (M.account("1", TotalSquare={"serial": "1"}), "serves only in MeteringDeviceRootGUID"),
        (M.account("1", Accommodation=[{"LivingRoomGUID": {"flat": 1}}]), "only in PremisesGUID"),
        (altered(reading("7"), context={"FIASHouseGuid": None}), "context.FIASHouseGuid"),
        (altered(by_number(M.account("1")), context={"FIASHouseGuid": None}), 'by "flat" serves'),
        (M.bill("1", AccountGuid={"account": " "}), "AccountGuid.account: is required"),
        (M.bill("1", AccountGuid={"account": True}), "AccountGuid.account"),
        (M.bill("1", AccountGuid={"account": 1.5}), "AccountGuid.account"),
        (M.bill("1", AccountGuid={"account": "1", "kind": "x"}), "AccountGuid.kind"),
    ],
)
def test_a_reference_that_cannot_work_is_refused_at_once(box, entry, said):
    with pytest.raises(InvalidRecordError, match=said):
        put(box, entry)


def test_a_number_as_an_integer_is_the_same_version(box):
    put(box, bill(4001))

    assert not put(box, bill("4001"))[0].new


@pytest.mark.parametrize("house", [HOUSE, None])
def test_a_bill_goes_to_the_successor_of_a_closed_account_despite_the_cached_list(box, house):
    given(box, *parents("1", up_to="account"))
    (old,) = given(box, account("old", "4001"))
    given(box, bill("4001", "first", house))
    box.gis.assumptions.export_lag_seconds = 200
    given(box, closing(account("old", "4001")))

    _, new = given(box, bill("4001", "second", house), account("new", "4001"))

    assert parents_of(box, "bill") == [gis_id(old), gis_id(new)]


@pytest.mark.parametrize("house", [HOUSE, None])
def test_a_last_bill_goes_to_a_lone_closed_account(box, house):
    given(box, *parents("1", up_to="meter"))
    (closed,) = given(box, closing(M.account("1")))

    given(box, bill("1", house=house))

    assert parents_of(box, "bill") == [gis_id(closed)]


@pytest.mark.parametrize("is_settled", [True, False])
def test_a_number_that_we_have_changed_no_longer_means_the_row(box, is_settled):
    given(box, *parents("1", up_to="meter"), bill("1", "first"))
    box.gis.assumptions.export_lag_seconds = 200
    (given if is_settled else put)(box, M.account("1", AccountNumber="2"))

    by_old, by_new = send(box, bill("1", "second"), bill("2", "third"))

    assert "has no account '1'" in refusal(by_old)
    assert by_new.outcome().status == "accepted"


def test_a_number_that_staff_have_changed_is_taken_from_gis_and_not_from_our_record(box):
    *_, held = given(box, *parents("1", up_to="meter"), bill("1", "first"))[:-1]
    box.run_for(1200)
    Staff(box.gis, box.relay.ports.codec, ORG).edit(
        box.gis.held("account")[0], {"AccountNumber": "2"}
    )

    given(box, bill("2", "second"))
    (by_old,) = send(box, bill("1", "third"))

    assert parents_of(box, "bill") == [gis_id(held)] * 2
    assert "has no account '1'" in refusal(by_old)


def test_an_annulled_flat_takes_no_children_and_does_not_compete(box):
    annulment = M.flat("1", AnnulmentReason={"book": 330, "code": "1"})
    given(box, M.building(), M.flat("1"))
    given(box, altered(annulment, context={"element": "ResidentialPremisesToUpdate"}))

    (child,) = send(box, by_number(M.account("1")))
    assert f"flat '1' of the house {HOUSE} is annulled" in refusal(child)

    flat, _ = given(box, altered(M.flat("1"), key="anew"), by_number(M.account("1", TotalSquare=9)))
    assert gis_id(flat) in repr(box.gis.held("account")[0].data)


@pytest.mark.parametrize("serial", ["M-1", "N-1"])
def test_a_replacement_sends_the_last_and_the_first_reading_each_to_its_meter(box, serial):
    old = gis_id(given(box, *parents("1", up_to="reading"))[-1])
    successor = M.meter("1", MeteringDeviceNumber=serial)
    first = altered(M.reading("1", "1"), key="first")
    first = altered(first, data={"MeteringDeviceRootGUID": {"serial": serial}})
    first.record["data"]["OneRateDeviceValue"]["CurrentValue"][0]["DateValue"] = "2027-01-05"

    items = given(box, reading("M-1", "last"), M.archiving("1"), successor, first)

    assert parents_of(box, "reading") == [old, gis_id(items[2])]


def test_an_archiving_waits_for_a_reading_of_a_meter_that_was_adopted_by_its_id(box):
    by_another_program(box, *parents("1", up_to="reading"))
    data = {"MeteringDeviceRootGUID": box.gis.held("meter")[0].guid}
    context = {"FIASHouseGuid": HOUSE}
    box.relay.org(ORG).adopt("importMeteringDeviceData", key="meter 1", context=context, data=data)
    box.relay.run_until_idle()

    given(box, reading("M-1"), M.archiving("1"))

    assert [each.kind for each in box.gis.register.writes[-2:]] == ["reading", "meter"]


def linked_meter(key):
    entry = altered(M.meter("1", MeteringDeviceNumber=key), key=key)
    device = entry.record["data"]["DeviceDataToCreate"]
    del device["NotLinkedWithMetering"]
    device["LinkedWithMetering"] = {
        "InstallationPlace": "in",
        f"Linked{VERSION}": [{"serial": "M-1"}],
    }
    return entry


def linked_version(box, serial):
    meter = next(each for each in box.gis.held("meter") if each.number == serial)
    return repr(meter.data["LinkedWithMetering"])


def test_a_meters_version_is_never_taken_from_before_our_update(make_box, official):
    box = make_box(schemas=official)
    given(box, *parents("1", up_to="reading"), linked_meter("A"))
    box.gis.assumptions.export_lag_seconds = 200

    _, update = given(box, linked_meter("B"), M.meter("1", MeteringDeviceModel="СВ-20"))

    assert update.outcome().ids[VERSION] in linked_version(box, "B")
    assert update.outcome().ids[VERSION] not in linked_version(box, "A")


def test_a_meters_version_is_not_taken_from_a_list_that_is_older_than_the_record(
    make_box, official
):
    box = make_box(schemas=official)
    given(box, *parents("1", up_to="reading"), linked_meter("A"))
    box.run_for(1200)
    Staff(box.gis, box.relay.ports.codec, ORG).edit(
        box.gis.held("meter")[0], {"MeteringDeviceModel": "СВ-20"}
    )
    box.advance(600)

    given(box, linked_meter("B"))

    assert linked_version(box, "A") != linked_version(box, "B")


def test_a_flat_and_an_office_with_one_number_are_refused_with_both_named(box):
    data = {"PremisesNum": "1", "TotalArea": "30", "IsCommonProperty": False}
    context = {"FIASHouseGuid": HOUSE, "element": "NonResidentialPremiseToCreate"}
    office = Entry(M.flat("1").operation, M.flat("1").record | {"context": context, "data": data})
    by_another_program(box, M.building(), office)

    child, _ = send(box, by_number(M.account("1")), M.flat("1"))

    assert "the flat '1' is ambiguous: 2 have that number" in refusal(child)
    assert '{"flat": "1", "kind": "residential"}' in refusal(child)
    assert '{"flat": "1", "kind": "non-residential"}' in refusal(child)


@pytest.mark.parametrize("house", [HOUSE, None])
def test_an_account_number_of_two_kinds_is_refused(box, house):
    repairs = account("repairs", "1", isUOAccount=None, isCRAccount=True)

    child, *_ = send(box, bill("1", house=house), *parents("1", up_to="meter"), repairs)

    assert '{"ref": "repairs"} (isCRAccount)' in refusal(child)
    assert '{"ref": "account 1"} (isUOAccount)' in refusal(child)


def test_a_serial_of_two_meters_serves_once_one_is_archived(box):
    twin = M.meter("2", MeteringDeviceNumber="M-1")
    *_, kept = given(box, *parents("1", "2", up_to="meter"), M.meter("1"), twin)
    (child,) = send(box, reading("M-1"))
    assert "serial number 'M-1' is ambiguous" in refusal(child)

    given(box, M.archiving("1"))
    box.relay.operator("Anna", "asked").retry("reading")
    box.relay.run_until_idle()

    assert parents_of(box, "reading") == [gis_id(kept)]


@pytest.mark.parametrize(
    ("place", "house"), [(given, HOUSE), (given, None), (by_another_program, HOUSE)]
)
def test_a_near_miss_is_named_and_not_taken(box, place, house):
    place(box, *parents("1", up_to="account"), account("held", "10005"))

    (child,) = send(box, bill("010005", house=house))

    assert "no account '010005'" in refusal(child)
    assert refusal(child).endswith("A similar number is not taken for it: '10005'")
    assert not box.gis.held("bill")


def test_a_number_that_nobody_has_is_rejected_and_retry_looks_again(box):
    given(box, *parents("1", up_to="account"))
    (child,) = send(box, bill("4001", "bill"))
    assert f"the house {HOUSE} has no account '4001'" in refusal(child)

    data = {"isUOAccount": True, "AccountNumber": "4001", "PayerInfo": {}}
    data["Accommodation"] = [{"FIASHouseGuid": HOUSE}]
    typed = box.type_in({"org": ORG, "key": "typed", "data": data})
    box.relay.operator("Anna", "asked").retry("bill")
    box.relay.run_until_idle()

    assert parents_of(box, "bill") == [typed.guid]


def test_an_account_of_another_house_serves_only_a_record_with_no_house(box):
    other = Month(ORG, OTHER_HOUSE)
    given(box, M.building(), other.building(), other.flat("1"), other.account("1"))

    housed, unhoused = send(box, bill("1", "housed"), bill("1", "unhoused", house=None))

    assert "has no account '1'" in refusal(housed)
    assert unhoused.outcome().status == "accepted"


@pytest.mark.parametrize("house", [HOUSE, None])
@pytest.mark.parametrize("key", ["account 1", "another key"])
def test_a_child_waits_for_a_rejected_record_until_its_number_is_accepted(box, house, key):
    given(box, *parents("1", up_to="account"))
    nowhere = M.account("1", Accommodation=[{"PremisesGUID": OTHER_HOUSE}])
    child, _ = send(box, bill("1", house=house), nowhere)
    assert "parent 'account 1' of importAccountData, which is rejected" in child.outcome().reason

    given(box, account(key, "1"))

    assert child.outcome().status == "accepted"


def test_a_child_is_rejected_once_the_record_that_it_waits_for_is_cancelled(box):
    given(box, M.building())
    child, _ = send(box, bill("1"), M.account("1"))

    box.relay.operator("Anna", "asked").cancel("account 1")
    box.relay.run_until_idle()

    assert "has no account '1'" in refusal(child)


def test_a_record_may_name_its_own_row_by_number(box):
    by_another_program(box, *parents("1", up_to="meter"))

    given(box, by_number(M.account("1", AccountGUID={"account": "1"}, TotalSquare="50")))

    assert len(box.gis.held("account")) == 1


def test_erasure_takes_a_number_out_of_cached_lists_and_of_refusals(box):
    given(box, *parents("1", up_to="meter"), account("secret key", "ZX77QQ"))
    given(box, account("twin", "1", isUOAccount=None, isCRAccount=True))
    near, ambiguous = send(box, bill("zx 77 qq", "mistyped"), bill("1"))
    assert "'ZX77QQ'" in refusal(near)
    assert "twin" in refusal(ambiguous)

    box.relay.operator("Anna", "asked").erase("secret key")
    box.relay.operator("Anna", "asked").erase("twin")

    assert "no account 'zx 77 qq'" in refusal(near)
    assert "is ambiguous" in refusal(ambiguous)
    assert not any(each in stored(box) for each in ("ZX77QQ", "zx77qq", "twin"))
    assert box.relay.audit.verify().ok


def test_a_list_that_is_fetched_after_an_erasure_has_the_number_only_when_it_is_asked_for(box):
    given(box, *parents("1", up_to="meter"), account("secret key", "ZX77QQ"))
    box.relay.operator("Anna", "asked").erase("secret key")

    near, found = send(box, bill("zx 77 qq", "mistyped"), bill("1"))
    assert found.outcome().status == "accepted"
    assert "ZX77QQ" not in refusal(near)
    assert "ZX77QQ" not in stored(box)

    given(box, bill("ZX77QQ"))
    assert box.relay.audit.verify().ok


def test_a_child_does_not_keep_the_key_of_an_erased_record_that_it_waited_for(box):
    given(box, M.building())
    nowhere = account("secret key", "1", Accommodation=[{"PremisesGUID": OTHER_HOUSE}])
    child, _ = send(box, bill("1"), nowhere)
    assert "secret key" in child.outcome().reason

    box.relay.operator("Anna", "asked").erase("secret key")

    assert "secret key" not in stored(box)
    box.relay.run_until_idle()
    assert "has no account '1'" in refusal(child)


def test_the_history_the_console_and_evidence_show_a_reference_as_written(box):
    send(box, bill(1, "bill"))

    submitted = next(each for each in box.relay.history("bill", raw=True) if each.data)
    page = console.client_of(box.relay).get(f"/record/{console.stream(box.relay, 'bill')}")

    assert submitted.data["AccountGuid"] == {"account": "1"}
    assert "account 1" in console.page(page).xpath("//dd/text()")
    assert "<td>лицевой счёт № 1</td>" in box.relay.audit.export("bill")


@pytest.mark.parametrize("entry", [reading("007"), by_number(M.account("1")), bill(4001)])
def test_a_returned_spreadsheet_holds_the_same_reference(box, tmp_path, entry):
    (item,) = send(box, entry)
    assert refusal(item)

    path = sheets.returned(box, tmp_path / "rejected.xlsx", status="rejected")

    assert sheets.news(sheets.submit(box, path, entry.operation)) == [False]


def test_the_manuals_example_bills_an_account_of_another_program(box):
    by_another_program(box, *parents("4001", up_to="meter"))
    (example,) = (n for n in blocks("docs/reference/records.md", "python") if '"account"' in n)

    exec(example, {"org": box.relay.org(ORG), "house": HOUSE})
    box.relay.run_until_idle()

    assert parents_of(box, "bill") == [box.gis.held("account")[0].guid]
