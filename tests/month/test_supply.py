"""Supply contracts, their addresses, and a supplier's month in a house that another has placed."""

import json
from itertools import pairwise

import pytest

from gisrelay.domain.errors import InvalidRecordError
from gisrelay.simulations.fake_gis.elements import HOUSES
from gisrelay.simulations.fake_gis.kinds import supply_contracts
from gisrelay.simulations.fake_gis.organisations import SUPPLIER
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import Entry, Month
from gisrelay.simulations.services import Services
from gisrelay.simulations.supply import ADDRESSES, CONTRACTS, Supplier, pair
from tests.comparing.support import diff, settle, states
from tests.month.support import altered, codes, given, put, send, texts
from tests.support import DAY, HOUSE, ORG, blocks, made_up, sql

MANAGER, NEXT_DOOR = made_up(0x77), made_up(0x78)
S = Supplier(ORG, HOUSE)
LISTING = "exportSupplyResourceContractObjectAddressData"
LATER = {"BillingDate": {"Date": 9, "DateType": "N"}}
NAMELESS = {"IsNotContract": {"EffectiveDate": "2026-01-01"}}
UNKNOWNS = {Variant.UPDATE_RENEWS_ADDRESS_IDS, Variant.ADDRESS_RESULT_LACKS_ID}
VAULT = "SELECT content FROM vault"
DENIALS = {Variant.REFUSES_HOUSE_TO_SUPPLIER, Variant.REFUSES_BRIEF_HOUSE_TO_SUPPLIER}


def contract_in(box):
    (contract,) = box.gis.held("supply-contract")
    return contract


def addresses(box):
    return supply_contracts.addresses(box.gis.register, contract_in(box))


def flats(box):
    return sorted(each.number or "" for each in addresses(box))


def by_others(box, *entries):
    """Put these into GIS, and leave the relay with no record of them."""
    backup = box.back_up()
    given(box, *entries)
    box.restore(backup, marks=False)
    box.advance(3600)


def placed_by_a_manager(box, *numbers):
    month = Month(MANAGER, HOUSE)
    by_others(box, month.building(), *map(month.flat, numbers))
    box.gis.organisations.register(ORG, "Водоканал", roles=[SUPPLIER])


def a_whole_life(box):
    placed_by_a_manager(box, "1", "2")
    month = [*S.household("1"), *S.household("2")]
    given(box, *reversed([S.contract("1"), S.address("2"), S.address("3"), *month]))
    given(box, S.contract("1", **LATER), S.account("1", TotalSquare=50))
    assert flats(box) == ["1", "2", "3"]
    given(box, S.address("2", HouseType="ZHD"), S.deletion("3"), S.roll_over("2031-12-31"))
    given(box, S.termination("2031-06-30"))

    contract = contract_in(box)
    assert {n.number: n.data["HouseType"] for n in addresses(box)} == {"1": "MKD", "2": "ZHD"}
    assert contract.data["SupplyResourceContract"]["ComptetionDate"] == "2031-12-31"
    assert contract.data["VersionStatus"] == "Terminated"
    premises = {each.guid for each in box.gis.held("premises", MANAGER)}
    accounts = [each.data for each in box.gis.held("account", ORG)]
    assert {each["Accommodation"]["PremisesGUID"] for each in accounts} == premises
    grounds = {"SupplyResourceContract": {"ContractGUID": contract.guid}}
    assert [each["AccountReasons"] for each in accounts] == [grounds] * 2
    assert [len(box.gis.held(n, ORG)) for n in ("meter", "reading", "bill", "payment")] == [2] * 4
    assert not box.gis.turned_away


@pytest.mark.parametrize("variants", [set(), UNKNOWNS, {Variant.UPDATE_KEEPS_ADDRESSES}])
def test_a_supplier_s_month_stands_on_flats_that_a_manager_placed(box, variants):
    box.gis.variants |= variants
    a_whole_life(box)


def test_it_does_under_the_official_schemas(make_box, official):
    a_whole_life(make_box(schemas=official))


def test_a_supplier_that_is_denied_the_house_finds_flats_by_the_brief_export(make_box, official):
    box = make_box(schemas=official)
    placed_by_a_manager(box, "1", "2")
    box.gis.variants.add(Variant.REFUSES_HOUSE_TO_SUPPLIER)
    first, second = (each.guid for each in box.gis.held("premises"))
    by_guid = S.account("2", Accommodation=[{"PremisesGUID": second}])

    given(box, S.contract("1"), *S.household("1"), by_guid)

    held = {n.number: n.data["Accommodation"]["PremisesGUID"] for n in box.gis.accounts()}
    assert held == {"1": first, "2": second}
    box.run_for(DAY)
    assert not box.relay.summary().paused


@pytest.mark.parametrize("granted", sorted(DENIALS))
def test_with_neither_export_only_the_flat_s_records_wait_until_either_is_granted(box, granted):
    placed_by_a_manager(box, "1")
    box.gis.variants |= DENIALS

    _, account = send(box, S.contract("1"), S.account("1"))
    given(box, S.address("2"))
    box.run_for(DAY)

    assert account.outcome().status == "pending"
    assert "AUT011003" in account.outcome().reason
    assert not box.gis.accounts()
    assert len(box.gis.sends("exportBriefApartmentHouse")) < 20
    box.gis.variants.remove(granted)
    assert box.run_for(2 * DAY, until=box.gis.accounts)


def test_an_empty_brief_export_does_not_prove_that_the_house_lacks_the_flat(box):
    placed_by_a_manager(box, "1")
    given(box, S.contract("1"))
    box.gis.variants.add(Variant.REFUSES_HOUSE_TO_SUPPLIER)
    box.gis.register.things["house"][HOUSE].element.tag = HOUSES.LivingHouse().tag

    (account,) = put(box, S.account("1"))
    box.run_for(DAY)

    assert 0 < len(box.gis.sends("exportBriefApartmentHouse")) < 20
    assert account.outcome().status == "pending"


def test_a_flat_is_looked_up_only_once_the_contract_gives_the_right_to_it(box):
    manager = Month(MANAGER, HOUSE)
    by_others(box, manager.building(), manager.flat("1"))
    box.fault("hang-queued", on=CONTRACTS, seconds=1200)

    given(box, S.contract("1"), *S.household("1"))


def test_a_flat_that_the_house_lacks_is_refused_to_a_supplier(box):
    placed_by_a_manager(box, "1")
    elsewhere = S.account("2", Accommodation=[{"PremisesGUID": made_up(5)}])

    _, *accounts = send(box, S.contract("1"), S.account("9"), elsewhere)

    assert [each.outcome().status for each in accounts] == ["rejected"] * 2
    assert not box.gis.accounts()


def test_the_houses_of_imported_contracts_are_listed(box):
    box.gis.organisations.register(ORG, "Водоканал", roles=[SUPPLIER])
    given(box, S.contract(), S._replace(house=NEXT_DOOR).address("1"))

    assert {each.guid for each in box.relay.houses(ORG)} == {HOUSE, NEXT_DOOR}


def test_equal_rows_are_taken_over_without_an_import(box):
    by_others(box, S.contract("1"), S.address("2"))
    sent = len(box.gis.sends(CONTRACTS) + box.gis.sends(ADDRESSES))

    contract, _ = given(box, S.contract("1", Tariff=None), S.address("2", Norm=None))

    assert contract.outcome().gis_id == contract_in(box).guid
    assert len(box.gis.sends(CONTRACTS) + box.gis.sends(ADDRESSES)) == sent


def test_a_takeover_keeps_the_fields_and_the_addresses_of_others_from_every_page(box):
    box.gis.page_size = 2
    by_others(box, S.contract(*"12345", PaymentDate={"Date": 20, "DateType": "N"}))
    box.gis.script("crash", on=LISTING, skip=1)

    given(box, S.contract("6", **LATER))

    terms = contract_in(box).data["SupplyResourceContract"]
    assert (terms["PaymentDate"]["Date"], terms["BillingDate"]["Date"]) == ("20", "9")
    assert flats(box) == list("123456")
    assert not box.unplayed


def test_no_address_is_lost_if_staff_change_the_contract_between_two_pages(box):
    box.gis.page_size = 2
    given(box, S.contract(*"123"), S.address("4"))
    box.advance(3600)
    listed = len(box.gis.sends(LISTING))
    box.gis.script("hang-queued", on=LISTING, skip=1, seconds=60)
    (update,) = put(box, S.contract("1", **LATER))
    box.run_for(DAY, until=lambda: len(box.gis.sends(LISTING)) == listed + 2)

    earlier = box.gis.sends(ADDRESSES)[0]
    raw = earlier.raw.replace(b"ApartmentNumber>4<", b"ApartmentNumber>5<")
    box.gis.enter(earlier.schema.path, earlier.schema.action, raw)
    box.run_for(DAY)

    assert (update.outcome().status, flats(box)) == ("accepted", list("12345"))


def test_an_update_waits_for_as_long_as_the_second_page_fails(box):
    box.gis.page_size = 2
    given(box, S.contract(*"123"))
    box.gis.variants.add(Variant.SECOND_ADDRESS_PAGE_FAILS)

    (update,) = put(box, S.contract("1", **LATER))
    box.run_for(DAY / 4)
    assert (update.outcome().status, len(box.gis.sends(CONTRACTS))) == ("pending", 1)

    box.gis.variants.clear()
    box.run_for(DAY, until=lambda: update.outcome().status != "pending")
    assert (update.outcome().status, flats(box)) == ("accepted", list("123"))


def asking_about_its_addresses(box):
    """Return an update whose second page has failed until it asks, and its reasons by the way."""
    box.gis.page_size = 2
    given(box, S.contract(*"123"))
    box.gis.variants.add(Variant.SECOND_ADDRESS_PAGE_FAILS)
    (update,) = put(box, S.contract("1", **LATER))
    box.run_for(600)
    box.advance(2 * DAY)
    reasons = []

    def asks():
        reasons.append(update.outcome().reason)
        return "needs an operator" in str(reasons[-1])

    box.run_for(DAY, until=asks)
    return update, reasons


def test_an_update_whose_addresses_never_come_says_why_and_then_asks(box):
    update, reasons = asking_about_its_addresses(box)

    assert all(reasons)
    assert "keeps failing to list the contract's addresses" in reasons[-1]
    assert len(box.gis.sends(CONTRACTS)) == 1

    box.gis.variants.clear()
    box.relay.operator("Анна").retry(S.key, org=ORG)
    box.run_for(DAY, until=lambda: update.outcome().status != "pending")
    assert (update.outcome().status, flats(box)) == ("accepted", list("123"))


def test_an_operator_may_send_an_update_without_the_addresses_that_never_come(box):
    update, _ = asking_about_its_addresses(box)

    box.relay.operator("Анна").resolve_overwrite(S.key, org=ORG)
    box.relay.run_until_idle()

    assert (update.outcome().status, flats(box)) == ("accepted", ["1"])


@pytest.mark.parametrize("deletes", [False, True])
def test_a_read_back_follows_an_address_whose_id_staff_have_renewed(box, deletes):
    box.gis.variants.add(Variant.UPDATE_RENEWS_ADDRESS_IDS)
    given(box, S.contract("1"), S.address("2"))
    given(box, S.contract("1", **LATER))
    update = box.gis.sends(CONTRACTS)[-1]
    box.fault("crash", on=ADDRESSES, stored=0)
    (item,) = put(box, S.deletion("2") if deletes else S.address("2", HouseType="ZHD"))
    box.run_for(DAY, until=lambda: item.outcome().status == "unknown")
    before = {each.guid for each in addresses(box)}

    (named,) = texts(update, "ContractGUID")
    latest = contract_in(box).data["ContractGUID"]
    raw = update.raw.replace(named.encode(), latest.encode())
    box.gis.enter(update.schema.path, update.schema.action, raw)
    assert before.isdisjoint(each.guid for each in addresses(box))
    box.relay.run_until_idle()

    assert (item.outcome().status, item.outcome().basis) == ("accepted", "result")
    assert flats(box) == (["1"] if deletes else ["1", "2"])


def test_a_paged_snapshot_never_proves_that_a_contract_is_new(box):
    by_others(box, *(S._replace(number=number).contract() for number in ("A", "B", "007")))
    box.gis.page_size = 2

    (item,) = put(box, S._replace(number="7").contract())
    box.run_for(3600)

    assert (item.outcome().status, len(box.gis.held("supply-contract"))) == ("pending", 3)


def test_an_address_that_staff_add_at_the_last_moment_is_not_lost(box):
    given(box, S.contract("1"), S.address("2"))
    box.gis.script("hang-queued", on=CONTRACTS)
    (update,) = put(box, S.contract("1", **LATER))
    box.run_for(DAY, until=lambda: len(box.gis.sends(CONTRACTS)) == 2)
    earlier = box.gis.sends(ADDRESSES)[0]
    raw = earlier.raw.replace(b"ApartmentNumber>2<", b"ApartmentNumber>3<")
    box.gis.enter(earlier.schema.path, earlier.schema.action, raw)
    box.gis.release()
    box.relay.run_until_idle()

    assert (codes(update), flats(box)) == (["SRV999001"], list("123"))


def test_imports_of_one_contract_never_overlap(box):
    given(box, S.contract("1"))
    box.advance(3600)
    box.gis.processing_seconds = 60
    others = [S._replace(house=made_up(n)).address(str(n)) for n in range(2, 5)]

    given(box, *others, S.contract("1", **LATER))

    times = sorted(each.at for name in (CONTRACTS, ADDRESSES) for each in box.gis.sends(name))
    assert len(times) == 5
    assert min(b - a for a, b in pairwise(times)) >= 60
    assert flats(box) == list("1234")


def test_a_lagging_export_neither_doubles_nor_loses_an_address(box):
    box.gis.assumptions.export_lag_seconds = 200

    given(box, S.contract("1"), S.address("1"), S.address("2"))
    given(box, S.contract("1", **LATER))

    assert flats(box) == ["1", "2"]


def test_a_reference_in_a_version_s_field_is_never_stale(box):
    given(box, S.contract("1"), S.address("2"))
    by_version = {"ContractGUID": {"ref": S.key}}

    given(box, altered(S.address("3"), context=by_version | {"ContractRootGUID": None}))
    given(box, altered(S.roll_over("2031-12-31"), data=by_version))

    rows = box.relay.export(LISTING, by_version, org=ORG)
    assert sorted(row["ApartmentNumber"] for row in rows) == flats(box) == list("123")


@pytest.mark.parametrize("stored", [0, 1])
@pytest.mark.parametrize("fields", [{}, NAMELESS], ids=["numbered", "nameless"])
def test_every_doubt_is_settled_by_read_back(box, stored, fields):
    steps = [S.contract("1", **fields), S.address("2"), S.contract("1", **fields | LATER)]
    steps += [S.address("2", HouseType="ZHD"), S.deletion("2"), S.roll_over("2031-12-31")]
    for entry in [*steps, S.termination("2031-06-30"), S.annulment()]:
        box.gis.script("crash", on=entry.operation, stored=stored)
        before = len(box.gis.sends(entry.operation))

        given(box, entry)

        assert len(box.gis.sends(entry.operation)) - before == 2 - stored
    assert (contract_in(box).data["VersionStatus"], flats(box)) == ("Annul", ["1"])


def test_the_deletion_of_a_house_s_only_address_is_read_back(box):
    next_door = S._replace(house=NEXT_DOOR)
    given(box, S.contract("1"), next_door.address("2"))
    box.gis.script("crash", on=ADDRESSES, stored=1)

    (item,) = given(box, next_door.deletion("2"))

    assert (item.outcome().basis, flats(box)) == ("read-back", ["1"])
    assert item.outcome().gis_id == box.gis.held("supply-address")[-1].guid


def test_a_deletion_finds_an_address_whose_id_an_update_has_renewed(box):
    box.gis.variants |= UNKNOWNS
    given(box, S.contract("1"), S.address("2"))
    given(box, S.contract("1", **LATER))

    given(box, S.address("3"), S.deletion("2"))

    assert flats(box) == ["1", "3"]


@pytest.mark.parametrize(
    ("held", "ours"),
    [
        (S.contract(**NAMELESS), S.contract(**NAMELESS)),
        (S._replace(number="007").contract(), S._replace(number="7").contract()),
    ],
)
def test_a_lookalike_contract_is_a_question(box, held, ours):
    by_others(box, held)

    (item,) = send(box, ours)

    assert contract_in(box).guid in item.outcome().reason


def test_a_lookalike_address_is_a_question(box):
    given(box, S.contract("012"))

    (item,) = send(box, S.address("12"))

    assert addresses(box)[0].guid in item.outcome().reason


TARIFF = [{"PairKey": 1, "PriceGUID": made_up(9)}]


@pytest.mark.parametrize(
    ("update", "named"),
    [
        (S.contract("1", Tariff=None, **LATER), "SupplyResourceContract.Tariff"),
        (S.contract("1", **LATER), "ObjectAddress.Tariff"),
        (S.contract("1", ContractSubject=[pair("2")]), "ObjectAddress.Pair"),
        (S.address("2", Tariff=TARIFF, Norm=None, HouseType="ZHD"), "LoadObject.Norm"),
    ],
)
def test_an_update_asks_before_it_may_lose_what_no_export_shows(box, update, named):
    given(box, S.contract("1"), S.address("2", Tariff=TARIFF))
    sent = len(box.gis.sends(update.operation))

    (item,) = send(box, update)

    assert named in item.outcome().reason
    assert len(box.gis.sends(update.operation)) == sent


def test_indicators_and_volumes_follow_their_pair_and_address(make_box, newest):
    box = make_box(schemas=newest)
    volume = {"Volume": 7, "Unit": "113", "FeedingMode": "круглосуточно"}
    other = {"PairKey": 1, "IndicatorName": "Запах", "Correspond": True}
    subjects = [pair("1", PlannedVolume=volume), pair("2")]
    own = {"OtherQualityIndicator": [other], "PlannedVolume": [volume | {"PairKey": 1}]}
    first = S.contract("1", ContractSubject=subjects, OtherQualityIndicator=[other])
    by_others(box, first, S.address("2", Pair=[pair("2")], **own))

    given(box, S.contract("1", ContractSubject=[pair("2"), pair("1")]))

    terms, address = contract_in(box).data["SupplyResourceContract"], addresses(box)[1].data
    hot, cold = terms["ContractSubject"]
    assert cold["PlannedVolume"]["Volume"] == address["PlannedVolume"]["Volume"] == "7"
    assert terms["OtherQualityIndicator"]["PairKey"] == cold["TransportGUID"]
    assert address["OtherQualityIndicator"]["PairKey"] == hot["TransportGUID"]
    assert address["Pair"]["ServiceType"]["Code"] == "2"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (S._replace(number="2").contract(ObjectAddress=None), "needs at least one address"),
        (S._replace(number="2").contract("1", "1"), r"ObjectAddress\[1\]: an earlier entry"),
        (S.contract(ObjectAddress={"clear": True}), "cannot clear addresses"),
        (altered(S.contract(), key="other"), "already belongs"),
        (altered(S.address("2"), context={"ContractRootGUID": None}), "give the contract"),
        (altered(S.address("2"), context={"FIASHouseGuid": NEXT_DOOR}), "is in house"),
    ],
)
def test_a_mistake_is_refused_at_once(box, entry, cause):
    put(box, S.contract())

    with pytest.raises(InvalidRecordError, match=cause):
        put(box, entry)


def test_a_repeated_job_does_not_bring_a_terminated_contract_back(box):
    given(box, S.contract(), S.termination("2027-01-31"))

    with pytest.raises(InvalidRecordError, match="is terminated"):
        put(box, S.contract())
    assert not put(box, S.termination("2027-01-31"))[0].new


def test_a_key_makes_a_new_contract_after_an_annulment(box):
    given(box, S.contract(), S.annulment(), S.contract(**LATER))

    assert [n.data["VersionStatus"] for n in box.gis.held("supply-contract")] == ["Annul", "Posted"]


def test_what_went_without_a_recipe_is_updated_and_not_doubled(box, monkeypatch):
    plain = {"Tariff": None, "Norm": None}
    old = [altered(S.contract("1", **plain), context={"FIASHouseGuid": None})]
    old.append(S.address("2", **plain))
    box.gis.variants.add(Variant.ADDRESS_RESULT_LACKS_ID)
    with monkeypatch.context() as patch:
        for operation in (CONTRACTS, ADDRESSES):
            patch.setattr(type(box.relay.ports.recipes.get(operation)), "fits", lambda *_: False)
        given(box, *old)

    assert not any(item.new for item in put(box, *old))
    given(box, S.contract("1", **LATER))
    given(box, S.address("2", HouseType="ZHD"))

    assert flats(box) == ["1", "2"]
    assert texts(box.gis.sends(ADDRESSES)[-1], "ObjectGUID") == [addresses(box)[1].guid]


def test_the_records_of_the_supply_page_are_accepted(make_box, newest):
    box = make_box(schemas=newest)
    placed_by_a_manager(box, "12")
    operations = (CONTRACTS, ADDRESSES, "importAccountData", ADDRESSES, CONTRACTS)

    for operation, block in zip(
        operations, blocks("docs/reference/supply.md", "json"), strict=True
    ):
        for line in block.replace("0b000000-0000-4000-8000-000000000001", HOUSE).splitlines():
            given(box, Entry(operation, json.loads(line) | {"org": ORG}))

    assert contract_in(box).data["VersionStatus"] == "Terminated"


def test_contracts_addresses_and_services_are_erased_and_then_not_doubled(make_box, database):
    box = make_box(database=database)
    supplier = S._replace(number="Д-Тайный")
    service = Services(ORG).additional("secret service", "Тайная услуга")
    entries = supplier.contract("тайная 1"), supplier.address("тайная 2"), service
    given(box, *entries)
    given(box, supplier.contract("тайная 1", **LATER))

    def traces():
        stored = (bytes(row[0]).decode(errors="ignore") for row in sql(box.relay, VAULT))
        return [each[-700:] for each in stored if "тайн" in each.lower()]

    assert traces()
    for entry in entries:
        box.relay.operator("clerk").erase(entry.record["key"])

    assert traces() == []
    assert box.relay.audit.verify().ok
    box.advance(3600)
    given(box, *entries)
    assert (flats(box), len(box.gis.held("service"))) == (["тайная 1", "тайная 2"], 1)


def test_diff_calls_an_address_that_we_deleted_the_same(box):
    given(box, S.contract("1"), S.address("2"))
    (deletion,) = given(box, S.deletion("2"))
    settle(box)

    assert states(diff(box, None, ADDRESSES))[deletion.key] == "same"


def test_after_a_restore_an_unsent_account_on_another_s_flat_needs_no_operator(box):
    placed_by_a_manager(box, "1")
    given(box, S.contract("1"))
    (account,) = put(box, S.account("1"))
    box.restore(box.back_up(), marks=False)

    box.run_for(3600)
    box.relay.operator("anna").resume()
    box.run_for(DAY)

    events = [each.name for each in box.relay.history(account.key)]
    assert [each.status for each in box.relay.results(account.key)] == ["accepted"]
    assert ("Doubted" in events, len(box.gis.accounts())) == (True, 1)


def test_a_deletion_that_a_restore_forgot_is_accepted_by_the_address_s_absence(box):
    given(box, S.contract("1"), S.address("2"))
    settle(box)
    (deletion,) = put(box, S.deletion("2"))
    backup = box.back_up()
    box.relay.run_until_idle()
    box.restore(backup)

    box.run_for(3600)
    box.relay.operator("anna").resume()
    box.run_for(DAY)

    (outcome,) = box.relay.results(deletion.key)
    assert (outcome.status, outcome.basis, flats(box)) == ("accepted", "read-back", ["1"])
    assert outcome.gis_id == box.gis.held("supply-address")[1].guid
