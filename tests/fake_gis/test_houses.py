from gisrelay.simulations.fake_gis.elements import every, has, text, texts
from tests.fake_gis.client import Client, error_of
from tests.support import HOUSE, OTHER_HOUSE, OTHER_ORG, made_up

FLAT = {"PremisesNum": 7, "EntranceNum": 1, "TotalArea": "45.5"}
WHOLE = {
    "NonResidentialPremiseToCreate": {"PremisesNum": "Н1"},
    "EntranceToCreate": {"EntranceNum": 1},
    "ResidentialPremises": {
        "ResidentialPremisesToCreate": FLAT,
        "LivingRoomToCreate": {"RoomNumber": 2},
    },
}


def exported(client, house=HOUSE):
    return client.call("exportHouseData", {"FIASHouseGuid": house})


def change(client, flat, inherit=True, rooms=None, **fields):
    update = {"PremisesGUID": flat, "HasNoEntrance": True, **fields}
    premises = {"ResidentialPremisesToUpdate": update, "LivingRoomToCreate": rooms}
    return client.parts(inherit, ResidentialPremises=premises)[-1]


def test_each_part_has_a_line_with_the_id_that_the_export_shows(client):
    house, shop, entrance, flat, room = (text(line, "GUID") for line in client.house(**WHOLE))

    (shown,) = every(exported(client), ".//ApartmentHouse")
    assert house == HOUSE
    assert text(shown, "NonResidentialPremises/PremisesGUID") == shop
    assert text(shown, "Entrance/EntranceGUID") == entrance
    assert text(shown, "ResidentialPremises/PremisesGUID") == flat
    assert text(shown, "ResidentialPremises/LivingRoom/LivingRoomGUID") == room
    assert text(shown, "ResidentialPremises/TotalArea") == "45.5000"
    assert client.gis.register.house_of == dict.fromkeys([shop, flat, room], HOUSE)


def test_a_living_house_has_rooms_of_its_own(client):
    house = {
        "LivingHouseToCreate": {"BasicCharacteristicts": client.building()},
        "LivingRoomToCreate": {"RoomNumber": 1},
    }
    room = client.line("importHouseUOData", {"LivingHouse": house})

    assert texts(exported(client), ".//LivingHouse/*/LivingRoomGUID") == [text(room, "GUID")]


def test_a_house_is_refused_a_second_time_but_premises_are_made_twice(client):
    client.house()

    assert error_of(client.house()[0]) == "SRV004016"
    assert client.flat(7) != client.flat(7)
    assert texts(exported(client), ".//PremisesNum") == ["7", "7"]


def test_a_wrapper_that_changes_nothing_is_no_write(client):
    client.house()
    change(client, client.flat(), rooms={"RoomNumber": 1})

    assert [write.kind for write in client.gis.register.writes] == ["house", "premises", "room"]


def test_omitted_values_are_inherited_only_on_request(client):
    flat = text(client.house(**WHOLE)[3], "GUID")
    held = client.gis.register.named[flat]

    change(client, flat, GrossArea=30)
    assert held.data == {
        "PremisesNum": "7",
        "TotalArea": "45.5",
        "HasNoEntrance": "true",
        "GrossArea": "30",
    }

    change(client, flat, inherit=False)
    assert held.data == {"PremisesNum": "7", "HasNoEntrance": "true"}
    assert not has(exported(client), ".//TotalSquare")


def test_a_first_confirmation_is_refused_beside_inherited_values(newest):
    client = Client(newest)
    client.house()
    flat = client.flat()
    confirmed = {"InformationConfirmed": True, "PremisesCharacteristic": client.ref(30, 1)}

    lines = [change(client, flat, inherit, **confirmed) for inherit in (True, False, True)]

    assert list(map(error_of, lines)) == ["INT004148", "", ""]


def test_annulled_premises_stay_in_the_export(client):
    client.house()
    change(client, client.flat(), AnnulmentReason=client.ref(330, 1))

    assert text(exported(client), ".//ResidentialPremises/TerminationDate") == "2026-12-20+07:00"


def test_an_unknown_house_entrance_or_id_refuses_that_item(client):
    assert (
        list(map(error_of, client.parts(EntranceToCreate={"EntranceNum": 1}))) == ["INT002000"] * 2
    )

    lines = client.house(**WHOLE | {"EntranceToCreate": {"EntranceNum": 2}})
    assert list(map(error_of, lines)) == ["", "", "", "INT002000", "INT002000"]
    assert error_of(change(client, made_up(9))) == "INT002000"
    assert error_of(client.parts(org=OTHER_ORG)[0]) == "INT002000"
    assert error_of(exported(client, OTHER_HOUSE)) == "INT002012"


def test_a_reference_of_another_stand_is_refused(client):
    client.house()
    foreign = {"Code": 1, "GUID": made_up(9)}

    assert error_of(change(client, client.flat(), PremisesCharacteristic=foreign)) == "SRV007079"
