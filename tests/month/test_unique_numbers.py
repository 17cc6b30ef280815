"""References by GIS's own numbers, to rooms and kinds of premises, and with no house."""

import pytest

from gisrelay import InvalidRecordError
from gisrelay.application.intake.validation import checked_content
from gisrelay.domain import links
from gisrelay.simulations.fake_gis.elements import guid, guids
from gisrelay.simulations.fake_gis.kinds.accounts import service_id, unified_number
from gisrelay.simulations.fake_gis.kinds.houses import unique_number
from gisrelay.simulations.month import BILLS, PAYMENTS, Entry, Month
from tests.comparing.pulling import another_program, imports, part
from tests.comparing.support import diff, settle, states
from tests.month.support import M, altered, given, parents, put, send, texts
from tests.month.test_numbers import closing, gis_id, linked_meter, parents_of, refusal, stored
from tests.support import DAY, HOUR, HOUSE, ORG, OTHER_HOUSE

OFFICE = part(
    "office 1",
    "NonResidentialPremiseToCreate",
    {"PremisesNum": "1", "TotalArea": "30", "IsCommonProperty": False},
)
OTHER = Month(ORG, OTHER_HOUSE)


def bill(number, key=None):
    """A bill as the portal's workbook has it: with no house."""
    key = key or f"bill {number}"
    entry = M.bill("1", AccountGuid={"number": number}, PaymentDocumentNumber=key)
    return altered(entry, key=key, context={"FIASHouseGuid": None})


def payment(account, key="payment"):
    data = {"OrderDate": "2026-12-25", "ServiceID": account, "Amount": "10"}
    return Entry(PAYMENTS, {"org": ORG, "key": key, "data": data})


def account_in(field, place, number="9"):
    return M.account(number, Accommodation=[{field: place}])


def room(number, flat):
    holder = {"PremisesGUID": flat, "HasNoEntrance": True}
    data = {"RoomNumber": number, "Square": "12"}
    return part(
        f"room {number} {flat}", "LivingRoomToCreate", data, ResidentialPremisesToUpdate=holder
    )


def place_of(box):
    return box.gis.accounts()[-1].data["Accommodation"]


def asked(box, operation, since=0):
    return [each for each in box.gis.requests[since:] if each.operation == operation]


def with_accounts_of_others(box, *numbers):
    with another_program(box):
        given(box, *parents(*numbers, up_to="meter"))
    return box.gis.accounts()


def test_bills_with_no_house_find_their_accounts_in_one_export_of_each_kind(make_box, official):
    box = make_box(schemas=official)
    accounts = with_accounts_of_others(box, *"1234")
    before = len(box.gis.requests)
    bills = [bill(service_id(n)) for n in accounts[:3]] + [bill(unified_number(accounts[3]))]

    given(box, *bills)

    assert sorted(parents_of(box, "bill")) == sorted(each.guid for each in accounts)
    lookups = asked(box, "exportAccountData", before)
    assert sorted(len(texts(each, "ServiceID")) for each in lookups) == [0, 3]
    assert box.relay.audit.verify().ok


def test_our_own_account_is_found_by_its_service_id_with_no_export(make_box, database):
    box = make_box(database=database)
    *_, account = given(box, *parents("1", up_to="meter"))
    before, ids = len(box.gis.requests), account.outcome().ids

    given(box, bill(ids["ServiceID"]))
    assert not asked(box, "exportAccountData", before)
    given(box, payment({"number": ids["UnifiedAccountNumber"]}))

    assert parents_of(box, "bill") == [gis_id(account)]
    assert texts(asked(box, PAYMENTS)[0], "ServiceID") == [ids["ServiceID"]]


def test_diff_follows_such_a_number_too(box):
    (account,) = with_accounts_of_others(box, "1")
    entry = bill(service_id(account))
    with another_program(box):
        given(box, entry)

    assert states(diff(box, [entry.record], BILLS, house=None)) == {entry.record["key"]: "same"}


def test_a_shared_unified_number_is_rejected_until_one_account_is_closed(box):
    *_, ours = given(box, *parents("1", up_to="meter"))
    box.type_in(account_in("FIASHouseGuid", HOUSE, "2").record)
    settle(box)
    number = ours.outcome().ids["UnifiedAccountNumber"]
    box.gis.accounts()[1].gis_number = f"{number}-02"

    (item,) = send(box, bill(number))
    assert f'{{"number": "{number}-01"}} (isUOAccount); {{"number": "{number}-02"}}' in refusal(
        item
    )
    given(box, closing(M.account("1")), bill(number, "later"))

    assert parents_of(box, "bill") == [box.gis.accounts()[1].guid]


@pytest.mark.parametrize("is_strict", [False, True])
def test_a_latin_twin_is_named_and_spoils_no_other_bill(box, is_strict):
    first, *others = with_accounts_of_others(box, *"123")
    box.gis.register.refuses_unknown_accounts = is_strict
    latin = service_id(first).replace("\u0410", "A")

    bad, *good = send(box, bill(latin), *(bill(service_id(each)) for each in others))

    assert f"not taken for it: '{service_id(first)}'" in refusal(bad)
    assert [each.outcome().status for each in good] == ["accepted"] * 2


def test_a_lookup_outlasts_gis_s_failures_and_its_worker(box):
    (account,) = with_accounts_of_others(box, "1")
    box.fault("crash", on="exportAccountData", times=7)
    (item,) = put(box, bill(service_id(account)))

    for _ in range(6):
        box.run_for(20)
    assert item.outcome().status == "pending"
    box.run_for(DAY)

    assert (parents_of(box, "bill"), box.unplayed) == ([account.guid], [])


def test_an_account_s_own_record_may_name_its_row_by_its_service_id(box):
    (held,) = with_accounts_of_others(box, "1")
    named = {"AccountGUID": {"number": service_id(held)}, "AccountNumber": "renumbered"}

    given(box, altered(account_in("PremisesGUID", {"flat": "1"}), data=named))

    assert [each.number for each in box.gis.accounts()] == ["renumbered"]


def test_a_lookup_is_forgotten_after_a_day_or_with_an_erased_account(box):
    *_, account = given(box, *parents("1", up_to="meter"))
    number = account.outcome().ids["UnifiedAccountNumber"]
    given(box, bill(number, "first"))
    send(box, bill("00ББ999999", "unknown"))
    for key in ("first", account.key):
        box.relay.operator("Anna", "asked").erase(key)

    assert repr(number.encode())[2:-1] not in stored(box)
    box.advance(2 * DAY)
    box.relay.run_until_idle()
    with box.store.read() as tx:
        assert not tx.exports.named("book", "of accounts by", ORG)


def test_premises_are_found_by_their_unique_numbers_whatever_their_kind(make_box, official):
    box = make_box(schemas=official)
    with another_program(box):
        given(box, *parents("1", up_to="account"), room("1", {"flat": "1"}))
    things = [box.gis.held(kind)[0] for kind in ("premises", "room", "house")]

    for n, thing in enumerate(things):
        given(box, account_in("PremisesGUID", {"number": unique_number(thing)}, str(n)))

    fields = ("PremisesGUID", "LivingRoomGUID", "FIASHouseGuid")
    placed = zip(box.gis.accounts(), fields, strict=True)
    assert [guid(n.element, f"Accommodation/{name}") for n, name in placed] == [
        n.guid for n in things
    ]


def test_a_unique_number_of_another_kind_or_nearly_right_is_rejected(box):
    box.gis.assumptions.export_lag_seconds = 200
    *_, flat, _, chamber = given(box, *parents("1", up_to="meter"), room("1", {"flat": "1"}))

    def meter(number):
        device = {"PremiseGUID": [{"number": number}], "AccountGUID": [{"account": "1"}]}
        return altered(M.meter("1", ResidentialPremiseDevice=device), key=number)

    number = flat.outcome().ids["UniqueNumber"]
    (in_a_room,) = send(box, meter(chamber.outcome().ids["UniqueNumber"]))
    box.advance(HOUR)
    (near,) = send(box, meter(number.replace("P", "\u0420")))
    given(box, meter(number))

    assert "what LivingRoomGUID names" in refusal(in_a_room)
    assert f"not taken for it: '{number}'" in refusal(near)


def test_a_meter_s_gis_number_gives_its_present_version(make_box, newest):
    box = make_box(schemas=newest)
    *_, first = given(box, *parents("1", up_to="reading"))
    number = first.outcome().ids["MeteringDeviceGISGKHNumber"]
    linked = linked_meter("B")
    link = linked.record["data"]["DeviceDataToCreate"]["LinkedWithMetering"]
    link["LinkedMeteringDeviceVersionGUID"] = [{"number": number}]

    _, update = given(box, linked, M.meter("1", MeteringDeviceModel="СВ-20"))

    sent = guids(box.gis.held("meter")[1].element, ".//LinkedMeteringDeviceVersionGUID")
    assert sent == [update.outcome().ids["MeteringDeviceVersionGUID"]]


def test_a_room_is_found_in_its_own_flat_and_awaited_however_long_that_takes(box):
    given(box, *parents("2", up_to="account"), OFFICE, room("1", {"flat": "2"}))
    flat, chamber = M.flat("1"), room("1", {"ref": "flat 1"})
    _, placed, _ = put(box, account_in("LivingRoomGUID", {"flat": "1", "room": "1"}), chamber, flat)
    box.advance(HOUR)
    box.relay.run_until_idle()

    assert place_of(box) == {"LivingRoomGUID": gis_id(placed)}
    (missing,) = send(box, account_in("LivingRoomGUID", {"flat": "2", "room": "01"}, "8"))
    assert "has no room '01' in flat '2'" in refusal(missing)
    assert refusal(missing).endswith("not taken for it: '1'")


def test_a_kind_tells_a_flat_from_an_office_of_the_same_number(box):
    with another_program(box):
        _, flat, office = map(gis_id, given(box, *parents("1", up_to="account"), OFFICE))

    (either,) = send(box, account_in("PremisesGUID", {"flat": "1"}))
    (block,) = send(box, account_in("PremisesGUID", {"flat": "1", "kind": "block"}, "8"))

    assert '{"flat": "1", "kind": "non-residential"}' in refusal(either)
    assert "has no block '1'" in refusal(block)
    for kind, meant in (("residential", flat), ("non-residential", office)):
        given(box, account_in("PremisesGUID", {"flat": "1", "kind": kind}, kind))
        assert place_of(box) == {"PremisesGUID": meant}


def test_a_meter_whose_flat_proves_to_be_an_office_goes_as_an_office_s(make_box, official):
    box = make_box(schemas=official)
    with another_program(box):
        given(box, *parents("2", up_to="meter"), OFFICE)
    device = {"PremiseGUID": [{"flat": "1"}], "AccountGUID": [{"account": "2"}]}

    for model in ("first", "second"):
        given(box, M.meter("1", ResidentialPremiseDevice=device, MeteringDeviceModel=model))

    (meter,) = box.gis.held("meter")
    assert guid(meter.element, "*/NonResidentialPremiseDevice/PremiseGUID") == (
        box.gis.held("premises")[1].guid
    )


def test_a_block_and_a_private_house_s_own_room_are_found(make_box, newest):
    box = make_box(schemas=newest)

    def house(month, **fields):
        data = {"BasicCharacteristicts": month.building().record["data"]["BasicCharacteristicts"]}
        return part(month.house, "LivingHouseToCreate", data | fields, FIASHouseGuid=month.house)

    bare = {"No_RSO_GKN_EGRP_Registered": True}
    with another_program(box):
        block = part("b", "BlockToCreate", bare | {"BlockNum": "2", "TotalArea": "50"})
        chamber = part(
            "r", "LivingRoomToCreate", bare | {"RoomNumber": "3"}, FIASHouseGuid=OTHER_HOUSE
        )
        ids = list(map(gis_id, given(box, house(M, HasBlocks=True), house(OTHER), block, chamber)))

    given(box, account_in("PremisesGUID", {"flat": "2", "kind": "block"}))
    assert place_of(box) == {"PremisesGUID": ids[2]}
    given(box, OTHER.account("8", Accommodation=[{"LivingRoomGUID": {"room": "3"}}]))
    assert place_of(box) == {"LivingRoomGUID": ids[3]}


def two_houses_of_others(box):
    with another_program(box):
        given(box, *parents("1", "2", up_to="meter"), OTHER.building())
        for number in "23":
            account = OTHER.account(number, Accommodation=[{"FIASHouseGuid": OTHER_HOUSE}])
            box.type_in(account.record)
    box.gis.register.organisations.manage(ORG, [HOUSE, OTHER_HOUSE])
    box.relay.houses(ORG)
    return box.gis.accounts()


def test_an_account_with_no_house_is_sought_in_each_house_once_a_day(box):
    accounts = two_houses_of_others(box)
    before = len(box.gis.requests)

    given(box, payment({"account": "3"}))
    box.advance(HOUR)
    twice, nobody = send(box, payment({"account": "2"}, "b"), payment({"account": "01"}, "c"))

    assert texts(asked(box, PAYMENTS)[0], "ServiceID") == [service_id(accounts[3])]
    assert "2 have that number" in refusal(twice)
    assert "not taken for it: '1'" in refusal(nobody)
    assert len(asked(box, "exportAccountData", before)) == 2


def test_a_house_that_gis_denies_holds_no_such_payment_back(box):
    two_houses_of_others(box)
    box.gis.deny(ORG, house=OTHER_HOUSE)
    before = len(box.gis.requests)

    given(box, payment({"account": "1"}))
    given(box, payment({"account": "2"}, "b"))

    assert len(asked(box, "exportAccountData", before)) == 2
    assert not box.relay.pause_history(ORG)


def test_a_closed_account_in_an_old_list_does_not_get_its_successor_s_payment(box):
    with another_program(box):
        given(box, *parents("1", "2", up_to="meter"))
        given(box, closing(M.account("1")))
    box.gis.register.organisations.manage(ORG, [HOUSE])
    box.relay.houses(ORG)
    given(box, payment({"account": "2"}))
    box.type_in(M.account("1", Accommodation=[{"FIASHouseGuid": HOUSE}]).record)
    settle(box)

    given(box, payment({"account": "1"}, "b"))

    assert texts(asked(box, PAYMENTS)[-1], "ServiceID") == [service_id(box.gis.accounts()[-1])]


@pytest.mark.parametrize(
    "place",
    [
        {"PremisesGUID": {"number": "9КЕ00012"}},
        {"PremisesGUID": {"flat": "1", "kind": "block"}},
        {"LivingRoomGUID": {"flat": "1", "room": "2"}},
        {"LivingRoomGUID": {"room": "2"}},
    ],
)
def test_a_reference_is_shown_as_it_was_written(box, place):
    payer = {"Org": {"orgVersionGUID": {"ogrn": "1027700000000", "kpp": "770101001"}}}
    entry = M.account("1", Accommodation=[place], PayerInfo=payer, AccountGUID={"number": "1" * 13})
    layout = box.relay.ports.codec.layout(entry.operation)

    content = checked_content(
        box.relay.ports,
        layout,
        box.relay.ports.recipes.get(entry.operation),
        entry.record["data"],
        entry.record["context"],
    )

    shown = links.shown(content.data, content.links)
    assert (shown["Accommodation"], shown["PayerInfo"]) == ([place], payer)
    assert shown["AccountGUID"] == {"number": "1" * 13}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (bill("4001"), "13 characters"),
        (account_in("PremisesGUID", {"flat": "1", "room": "1"}), "only in LivingRoomGUID"),
        (account_in("LivingRoomGUID", {"flat": "1"}), "only in PremisesGUID"),
        (account_in("PremisesGUID", {"flat": "1", "kind": ["office"]}), "kind: must be one of"),
        (account_in("PremisesGUID", {"ogrn": "1027700000000"}), "only in orgVersionGUID"),
        (M.account("1", PayerInfo={"Org": {"orgVersionGUID": {"ogrn": 1027}}}), "13 digits"),
    ],
)
def test_a_malformed_reference_is_refused_at_once(box, entry, cause):
    with pytest.raises(InvalidRecordError, match=cause):
        put(box, entry)
    assert not imports(box)
