"""For every recipe, submitting what was pulled sends no import."""

import tempfile
from itertools import cycle
from pathlib import Path

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from gisrelay.operations import load_registry
from gisrelay.simulations import strategies
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.matches import MATCHES, match
from gisrelay.simulations.month import (
    ACCOUNTS,
    BILLS,
    DEBT_ANSWERS,
    HOUSES,
    METERS,
    PAYMENTS,
    READINGS,
    Entry,
)
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.services import (
    ADDITIONAL_SERVICES,
    COMMON_RESOURCES,
    MUNICIPAL_SERVICES,
    Services,
)
from gisrelay.simulations.supply import ADDRESSES, CONTRACTS, Supplier
from tests.comparing.pulling import another_program, imports, part, pull, take_file
from tests.comparing.support import diff, drifted, settle
from tests.month.support import M, altered
from tests.month.support import given as deliver
from tests.support import HOUSE, ORG

OPERATIONS = (HOUSES, ACCOUNTS, METERS, READINGS, BILLS, PAYMENTS, MATCHES, DEBT_ANSWERS)
OPERATIONS += (CONTRACTS, ADDRESSES)
SERVICES = (ADDITIONAL_SERVICES, MUNICIPAL_SERVICES, COMMON_RESOURCES)
NUMBERS = st.sampled_from(["1", "007", "12а", "1.0", "=2", "3/4", "01.02.2020", "№ 5", "_x0041_"])
MONEY = st.decimals("0.01", 99_999, places=2).map(str)
WORDS = strategies.texts(20).filter(str.strip)
VARIANTS = st.sets(st.sampled_from([Variant.METERS_SHOW_LAST_READINGS, Variant.WITHHOLDS_ANSWERS]))


def some(**optional):
    return st.fixed_dictionaries({}, optional=optional)


def meter_and_reading(draw, number):
    meter, reading = M.meter(number, **draw(some(MeteringDeviceNumber=NUMBERS))), M.reading(number)
    if draw(st.booleans()):
        basics = meter.record["data"]["DeviceDataToCreate"]["BasicChatacteristicts"]
        basics |= {"ResidentialPremiseDevice": None, "CollectiveDevice": {}}
        basics["MeteringDeviceNumber"] = f"ОДПУ {number}"
    taken = {"DateValue": "2026-12-20"} | draw(some(Period=st.just({"Year": 2026, "Month": 12})))
    data = {"MeteringDeviceRootGUID": reading.record["data"]["MeteringDeviceRootGUID"]}
    if tariffs := draw(st.integers(0, 3)):
        values = {f"MeteringValueT{n}": draw(MONEY) for n in range(1, tariffs + 1)}
        device = meter.record["data"]["DeviceDataToCreate"]
        del device["MunicipalResourceNotEnergy"]
        device["MunicipalResourceEnergy"] = dict.fromkeys(values, 0)
        data["ElectricDeviceValue"] = {"CurrentValue": taken | values}
    else:
        taken |= {"MunicipalResource": {"book": 2, "code": "1"}, "MeteringValue": draw(MONEY)}
        kind = "CurrentValue" if "Period" in taken or draw(st.booleans()) else "ControlValue"
        data["OneRateDeviceValue"] = {kind: [taken]}
    return [meter, Entry(READINGS, reading.record | {"data": data})]


def bill_and_payments(draw, number):
    fields = draw(some(AdditionalInformation=WORDS, DebtPreviousPeriods=MONEY, PaidCash=MONEY))
    bill = M.bill(number, draw(MONEY), **fields)
    bill.record["data"]["ChargeInfo"][0]["HousingService"] |= draw(some(CalcExplanation=WORDS))
    if draw(st.booleans()):
        del bill.record["data"]["PaymentDocumentNumber"]
    payments = [M.payment(number, "100", serial) for serial in range(draw(st.integers(1, 2)))]
    if draw(st.booleans()):
        for data in (each.record["data"] for each in payments):
            del data["PaymentDocumentID"]
            data["ServiceID"] = {"ref": f"account {number}"}
    return [bill, *payments, match(M, number, 0)]


def a_month(draw, box):
    """Return the records of a house, and raise the debt requests that they answer."""
    entries = [M.building(), M.entrance()]
    for number in draw(st.lists(NUMBERS, min_size=1, max_size=3, unique=True)):
        entries.append(M.flat(number, **draw(some(EntranceNum=st.just("1"), TotalArea=MONEY))))
        if draw(st.booleans()):
            shop = {"PremisesNum": number, "TotalArea": 80}
            entries.append(part(f"shop {number}", "NonResidentialPremiseToCreate", shop))
        elif "HasNoEntrance" in entries[-1].record["data"]:
            flat = {"PremisesGUID": {"ref": f"flat {number}"}, "HasNoEntrance": True}
            room = {"RoomNumber": "1", "Square": 12}
            within = {"ResidentialPremisesToUpdate": flat}
            entries.append(part(f"room {number}", "LivingRoomToCreate", room, **within))
        payer = draw(strategies.account_data(HOUSE, closed=False))["PayerInfo"]
        is_named = all(str(each).strip() for each in payer.get("Ind", {}).values())
        entries.append(M.account(number, PayerInfo=payer if is_named else {}))
        if draw(st.booleans()):  # the same number, of another kind and for the whole house
            other = {"isUOAccount": None, "isCRAccount": True, "Accommodation": None}
            entries.append(altered(M.account(number), key=f"repair {number}", data=other))
        entries += meter_and_reading(draw, number) + bill_and_payments(draw, number)
    supplier = Supplier(ORG, HOUSE, draw(NUMBERS | st.just("б/н")))
    entries += [supplier.contract("9"), supplier.address("9"), supplier.address(draw(NUMBERS))]
    request = box.gis.portal.raise_debt_request(ORG, HOUSE)
    return [*entries, M.debt_answer(request.guid, **draw(some(description=WORDS)))]


def check(draw, **options):
    with Sandbox(**options) as box, tempfile.TemporaryDirectory() as folder:
        box.gis.variants |= draw(VARIANTS)
        empty = box.back_up()
        entries = a_month(draw, box)
        deliver(box, *entries)
        settle(box)
        sent, order = imports(box), draw(st.permutations(OPERATIONS))
        suffixes = cycle(draw(st.permutations([".jsonl", ".xlsx", ".csv"])))

        for is_ours in (True, False):
            if not is_ours:
                box.restore(empty, marks=False)
            for operation in order:
                keys = {each.record["key"] for each in entries if each.operation == operation}
                path = Path(folder, f"{operation} {is_ours}{next(suffixes)}")
                month = {"period": None} if operation in (DEBT_ANSWERS, MATCHES) else {}
                done = pull(box, path, operation, **month)
                assert (done.records, done.gaps, done.notes) == (len(keys), [], [])
                assert diff(box, path, operation).is_clean

                items = take_file(box, path, operation)

                assert [item.outcome().status for item in items] == ["accepted"] * len(keys)
                assert {item.new for item in items} == {not is_ours}
                assert len({item.key for item in items}) == len(keys)
                assert not is_ours or {item.key for item in items} == keys
                assert not any(item.new for item in take_file(box, path, operation))
            assert imports(box) == sent
            assert not drifted(box)


def test_every_recipe_is_covered():
    assert {recipe.operation for recipe in load_registry()} == {*OPERATIONS, *SERVICES}


@settings(max_examples=4, phases=[Phase.generate])
@given(data=st.data())
def test_submitting_what_was_pulled_sends_no_import(data):
    check(data.draw)


@settings(max_examples=1, phases=[Phase.generate])
@given(data=st.data())
def test_it_sends_none_under_the_official_schemas(data, official):
    check(data.draw, schemas=official)


@settings(max_examples=3, phases=[Phase.generate])
@given(
    name=WORDS,
    order=some(SortOrder=st.sampled_from(["1", "007"])),
    suffix=st.sampled_from([".jsonl", ".xlsx", ".csv"]),
)
def test_submitting_pulled_services_sends_no_import(name, order, suffix):
    own = Services(ORG)
    made = [
        own.additional("a", name),
        own.municipal("a", name, **order),
        own.common("a", name, **order),
    ]
    with Sandbox() as box, tempfile.TemporaryDirectory() as folder:
        with another_program(box):
            deliver(box, *made)
        sent = imports(box)
        for operation, count in zip(SERVICES, (3, 4, 3), strict=True):
            path = Path(folder, operation + suffix)
            done = pull(box, path, operation, house=None)
            assert (done.records, done.gaps, done.notes) == (count, [], [])
            assert diff(box, path, operation, house=None).is_clean
            items = take_file(box, path, operation)
            assert [item.outcome().status for item in items] == ["accepted"] * count
        assert imports(box) == sent
