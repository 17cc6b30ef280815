import pytest

from gisrelay import InvalidRecordError
from gisrelay.simulations.month import HOUSES, Entry
from tests.month.support import M, altered, given, put, send, texts
from tests.support import HOUSE, ORG, OTHER_HOUSE, standing

ANNULLED = {"AnnulmentReason": {"book": 330, "code": "1"}}


def part(key, element, data, **context):
    context = {"FIASHouseGuid": HOUSE, "element": element, **context}
    return Entry(HOUSES, {"org": ORG, "key": key, "context": context, "data": data})


def room(number, flat="flat 1"):
    within = {"PremisesGUID": {"ref": flat}, "HasNoEntrance": True}
    data = {"RoomNumber": number, "Square": 12}
    return part(
        f"room {number} of {flat}", "LivingRoomToCreate", data, ResidentialPremisesToUpdate=within
    )


def test_every_kind_of_part_of_an_apartment_house_arrives(make_box, official):
    box = make_box(schemas=official)
    lift = {"EntranceNum": "1", "FactoryNum": "007", "Type": {"book": 192, "code": "1"}}
    box.fault("crash", on=HOUSES, stored=3, times=None)

    items = given(
        box,
        room("1"),
        room("1", "flat 2"),
        part("lift", "LiftToCreate", lift),
        part("shop", "NonResidentialPremiseToCreate", {"PremisesNum": "1", "TotalArea": 80}),
        M.flat("1"),
        M.flat("2"),
        M.entrance(),
        M.building(),
    )

    kinds = ("house", "entrance", "lift", "premises", "room")
    held = [each.guid for kind in kinds for each in box.gis.held(kind)]
    assert sorted(item.outcome().gis_id for item in items) == sorted(held)
    assert box.gis.held("house")[0].data["BasicCharacteristicts"]["FloorCount"] == "5"
    assert not box.gis.turned_away


def test_a_private_house_with_a_block_and_its_room_arrives(make_box, official):
    box = make_box(schemas=official)
    basics = {"BasicCharacteristicts": M.building().record["data"]["BasicCharacteristicts"]}
    within = {"BlockGUID": {"ref": "block"}, "BlockNum": "1"}
    box.fault("crash", on=HOUSES, stored=3, times=None)

    given(
        box,
        part("house", "LivingHouseToCreate", basics | {"HasBlocks": True}),
        part("block", "BlockToCreate", {"BlockNum": "1"}),
        part("room", "LivingRoomToCreate", {"RoomNumber": "1"}, BlockToUpdate=within),
    )

    assert [len(box.gis.held(kind)) for kind in ("house", "block", "room")] == [1, 1, 1]


def test_one_bad_flat_holds_up_no_other(box):
    box.fault("reject-item", on=HOUSES, account="2")

    items = send(box, M.building(), M.flat("1"), M.flat("2"), M.flat("3"))

    assert [item.outcome().status for item in items] == [
        "accepted",
        "accepted",
        "rejected",
        "accepted",
    ]
    assert texts(box.gis.sends(HOUSES)[-1], "PremisesNum") == ["1", "2", "3"]


def test_a_flat_waits_for_its_house_and_its_entrance(box):
    (flat,) = send(box, M.flat("1", EntranceNum="2"))
    assert f"waits for house {HOUSE}" in flat.outcome().reason

    given(box, M.building())
    assert "waits for Entrance 2" in flat.outcome().reason

    given(box, M.entrance("2"))
    assert flat.outcome().status == "accepted"


def test_what_gis_holds_already_is_adopted_and_updated(box):
    given(box, M.building(), M.flat("1"), M.flat("2"))
    box.relay.operator("anna").erase(operation=HOUSES)

    house, same, changed = given(
        box, M.building(FloorCount=9), M.flat("1"), M.flat("2", TotalArea=70)
    )

    assert [standing(each)[1] for each in (house, same, changed)] == [
        "result",
        "snapshot",
        "result",
    ]
    assert [each.data["TotalArea"] for each in box.gis.held("premises")] == ["45.5", "70"]


def test_a_flat_of_a_house_that_was_entered_elsewhere_goes_on_retry(box):
    (flat,) = send(box, M.flat("1"))
    given(box, M.building())
    assert flat.outcome().status == "accepted"
    box.relay.operator("anna").erase(f"house {HOUSE[:8]}")
    box.fault("crash", on="exportHouseData", codes=("INT002000",), times=3)
    (other,) = send(box, M.flat("2"))
    assert "which GIS does not show" in other.outcome().reason

    box.relay.operator("anna").retry(other.key)
    box.relay.run_until_idle()

    assert other.outcome().status == "accepted"


def test_an_annulled_flat_s_key_makes_a_new_one(box):
    _, first = given(box, M.building(), M.flat("1"))
    annulment = altered(M.flat("1", **ANNULLED), context={"element": "ResidentialPremisesToUpdate"})
    box.fault("crash", on=HOUSES, stored=2)

    _, second = given(box, annulment, M.flat("1"))

    assert [each.guid for each in box.gis.held("premises")] == [
        first.outcome().gis_id,
        second.outcome().gis_id,
    ]


def test_an_update_never_creates(box):
    update = altered(M.flat("9"), context={"element": "ResidentialPremisesToUpdate"})

    _, item = send(box, M.building(), update)

    assert standing(item) == ("rejected", "snapshot")
    assert not box.gis.held("premises")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (altered(M.building(), context={"FIASHouseGuid": OTHER_HOUSE}), "must be the house's own"),
        (
            altered(M.flat("1"), context={"FIASHouseGuid": None}),
            "context.FIASHouseGuid: is required",
        ),
        (
            altered(M.flat("1"), context={"element": "ResidentalPremisesToCreate"}),
            "did you mean ResidentialPremisesToCreate",
        ),
        (altered(M.flat("1"), data={"PremisesNum": None}), "data.PremisesNum: is required"),
        (
            altered(
                M.flat("1"),
                context={"element": "ResidentialPremisesToUpdate"},
                data={"HasNoEntrance": None},
            ),
            "EntranceNum",
        ),
        (altered(M.flat("1"), context={"ResidentialPremisesToUpdate": {}}), "only a room"),
    ],
)
def test_a_bad_record_is_named(box, entry, cause):
    with pytest.raises(InvalidRecordError, match=cause):
        put(box, entry)
