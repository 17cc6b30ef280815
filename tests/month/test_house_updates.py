"""Updates of houses and their parts clear only what is ours, whether or not they inherit."""

import pytest

from gisrelay import InvalidRecordError
from gisrelay.simulations.month import HOUSES
from tests.month.earlier_program import EarlierProgram
from tests.month.support import M, altered, given, put, send, texts
from tests.month.test_houses import part, room
from tests.support import standing

CLEAR = {"clear": True}
CONFIRMED = {"InformationConfirmed": True, "PremisesCharacteristic": {"book": 30, "code": "1"}}
BASICS = "BasicCharacteristicts"


def parameter(code, value):
    return {"Code": code, "Value": {"StringValue": value}}


@pytest.fixture
def box(make_box, newest):
    """Another program has placed a house, with flat 1."""
    box = make_box(schemas=newest)
    program = EarlierProgram(box, newest)
    basics = program.building() | {
        "No_RSO_GKN_EGRP_Registered": None,
        "CadastralNumber": "77:01:0000000:1",
        "OGFData": [parameter("1", "кирпич")],
    }
    house = {BASICS: basics, "UndergroundFloorCount": 1}
    program.lines(HOUSES, {"ApartmentHouse": {"ApartmentHouseToCreate": house}})
    program.flat(
        "1", CadastralNumber="77:01:0000000:2", GrossArea=30, OGFData=[parameter("2", "а")]
    )
    return box


def flat(box, number="1"):
    (held,) = (each for each in box.gis.held("premises") if each.number == number)
    return held.data


def house(box):
    return box.gis.held("house")[0]


def inherits(box):
    """For each request of the relay's, whether it has the flag."""
    return [bool(texts(each, "InheritMissingValues")) for each in box.gis.sends(HOUSES)[2:]]


def test_new_confirmed_flats_arrive_and_their_house_stays_as_it_is(box):
    given(box, M.flat("2", **CONFIRMED), M.flat("3"), M.flat("4", **CONFIRMED))

    assert (
        flat(box, "2")["InformationConfirmed"] == flat(box, "4")["InformationConfirmed"] == "true"
    )
    assert sorted(inherits(box)) == [False, True]
    assert len(house(box).writes) == 1


def test_confirming_a_flat_keeps_the_rest_of_it_and_later_updates_inherit_again(box):
    before = flat(box)

    given(box, M.flat("1", **CONFIRMED))
    given(box, M.flat("1", TotalArea=50, **CONFIRMED))

    assert inherits(box) == [False, True]
    assert (flat(box)["InformationConfirmed"], float(flat(box)["GrossArea"])) == ("true", 30)
    assert all(flat(box)[name] == before[name] for name in ("CadastralNumber", "OGFData"))
    assert len(house(box).writes) == 1


def test_a_confirmed_room_leaves_its_flat_as_it_is(box):
    given(box, M.flat("1"))
    writes = len(box.gis.register.writes)

    given(box, altered(room("1"), data={"InformationConfirmed": True}))

    assert [write.kind for write in box.gis.register.writes[writes:]] == ["room"]


@pytest.mark.parametrize("house_first", [True, False])
@pytest.mark.parametrize("slow", [None, 0, 1])
def test_the_house_that_a_flat_repeats_never_overwrites_our_update_of_it(box, house_first, slow):
    box.gis.assumptions.export_lag_seconds = 200
    box.advance(200)
    given(
        box, M.flat("1", PremisesCharacteristic=CONFIRMED["PremisesCharacteristic"]), M.building()
    )
    box.advance(600)
    if slow is not None:
        box.fault("hang-queued", on=HOUSES, skip=slow, seconds=900)
    entries = [M.building(FloorCount=9), M.flat("2", **CONFIRMED)]

    given(box, *(entries if house_first else reversed(entries)))

    assert house(box).data[BASICS]["FloorCount"] == "9"


def test_a_flat_read_before_the_clock_was_set_back_does_not_undo_an_update_of_its_house(box):
    given(box, M.building())
    box.run_for(3600)
    box.fault("hang-stored", on="exportHouseData", seconds=600)
    (new_flat,) = put(box, M.flat("2", **CONFIRMED))
    assert box.run_for(60, until=lambda: not box.unplayed)

    box.step_clock(-1200)
    put(box, M.building(FloorCount=9))
    box.run_for(7200)

    assert (new_flat.outcome().status, house(box).data[BASICS]["FloorCount"]) == ("accepted", "9")


def test_a_flat_that_waits_for_the_update_of_its_house_says_so(box):
    box.fault("hang-queued", on=HOUSES)

    _, waiting = send(box, M.building(FloorCount=9), M.flat("2", **CONFIRMED))

    assert f"waits for {M.building().record['key']!r}" in waiting.outcome().reason
    assert "overwrite" in waiting.outcome().reason


@pytest.mark.parametrize("stored", [0, 2])
def test_a_field_that_staff_typed_is_cleared_on_request_and_no_other(box, stored):
    box.fault("crash", on=HOUSES, stored=stored)

    (item,) = given(box, M.flat("1", GrossArea=CLEAR))

    assert item.outcome().basis == ("read-back" if stored else "result")
    assert {"GrossArea", "CadastralNumber", "OGFData"} - flat(box).keys() == {"GrossArea"}
    assert len(house(box).writes) == 1


def test_a_field_that_the_key_once_sent_is_cleared_by_leaving_it_out(box):
    given(box, M.flat("1"))

    given(box, M.flat("1", TotalArea=None))

    assert {"TotalArea", "GrossArea", "CadastralNumber"} - flat(box).keys() == {"TotalArea"}


def test_an_amendment_clears_nothing_that_it_leaves_out(box):
    given(box, M.flat("1"))
    change = {"PremisesNum": "1", "HasNoEntrance": True, "GrossArea": 31}

    given(box, part("flat 1", "ResidentialPremisesToUpdate", change))

    assert (flat(box)["TotalArea"], inherits(box)) == ("45.5", [True, True])


def test_a_house_loses_the_field_that_it_once_sent_and_keeps_the_others(box):
    unregistered = {"No_RSO_GKN_EGRP_Registered": None}
    given(box, M.building(LifeCycleStage={"book": 338, "code": "1"}, **unregistered))

    given(box, M.building(**unregistered))

    kept = {"CadastralNumber", "OGFData"}
    assert house(box).data[BASICS].keys() & {"LifeCycleStage", *kept} == kept


def test_a_host_can_still_blank_all_that_a_house_leaves_out(box):
    given(box, altered(M.building(), context={"InheritMissingValues": False}))

    assert "OGFData" not in house(box).data[BASICS]


def test_extended_parameters_are_kept_and_cleared_one_by_one(box):
    given(box, M.flat("1", OGFData=[parameter("3", "б")]))
    assert sorted(each["Code"] for each in flat(box)["OGFData"]) == ["2", "3"]

    given(box, M.flat("1"))
    assert flat(box)["OGFData"] == parameter("2", "а")

    given(box, M.flat("1", OGFData=CLEAR))
    assert "OGFData" not in flat(box)


def test_a_tie_to_the_register_of_rights_is_not_undone_by_repeating_the_export(box):
    given(box, M.flat("2", ConditionalNumber="77-77-1"))
    box.relay.operator("anna").erase("flat 2")

    given(box, M.flat("2", **CONFIRMED))

    assert flat(box, "2")["ConditionalNumber"] == "77-77-1"


def test_an_operator_is_asked_before_a_house_loses_what_no_import_takes(box):
    house(box).element.find(".//{*}FloorCount").text = "5-9"  # the export has text there

    (item,) = send(box, M.flat("2", **CONFIRMED))
    assert item.outcome().status == "pending"
    assert "FloorCount" in item.outcome().reason
    assert inherits(box) == []

    box.relay.operator("anna").resolve_overwrite(item.key)
    box.relay.run_until_idle()
    assert item.outcome().status == "accepted"
    assert house(box).data[BASICS].keys() & {"FloorCount", "UsedYear"} == {"UsedYear"}


@pytest.mark.parametrize("field", ["PremisesNum", "ConditionalNumber"])
def test_what_no_update_can_clear_is_refused(box, field):
    data = {"PremisesNum": "1", "HasNoEntrance": True} | {field: CLEAR}

    with pytest.raises(InvalidRecordError, match=f"data.{field}: cannot be cleared"):
        put(box, part("flat 1", "ResidentialPremisesToUpdate", data))


@pytest.mark.parametrize(("answer", "numbers"), [("same", ["01"]), ("new", ["1", "01"])])
def test_a_flat_with_a_lookalike_number_waits_for_an_answer(box, answer, numbers):
    (item,) = send(box, M.flat("01"))
    assert (item.outcome().status, inherits(box)) == ("pending", [])

    getattr(box.relay.operator("anna"), f"resolve_{answer}")(item.key)
    box.relay.run_until_idle()

    assert standing(item) == ("accepted", "result")
    assert [each.number for each in box.gis.held("premises")] == numbers
    assert box.gis.held("premises")[0].data["GrossArea"] == "30"
