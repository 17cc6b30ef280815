"""Addresses that houses' own records give, houses' unique numbers, and addresses of flats."""

import pytest

from gisrelay import InvalidRecordError
from gisrelay.application import directory_exports
from gisrelay.application.queries.directory import lend_directory, read_directory
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.directory.names import OF_HOUSES, Named, Names
from gisrelay.simulations.fake_gis.kinds.houses import unique_number
from gisrelay.simulations.fake_gis.organisations import derived_guid
from gisrelay.simulations.month import HOUSES, Month, by_number
from tests.comparing.pulling import another_program
from tests.directory.support import ADDRESS, OTHER_ADDRESS, learnt
from tests.month.support import M, altered, given, parents, put
from tests.support import HOUSE, ORG, OTHER_HOUSE


def addressed(address=ADDRESS, house=HOUSE):
    return altered(Month(ORG, house).building(), context={"address": address})


def found(box, name):
    return read_directory(box.relay.ports).houses.matching(name)


def test_an_address_serves_from_the_next_line_on_and_is_not_sent(box):
    flat = altered(M.flat("1"), context={"FIASHouseGuid": ADDRESS.upper()})

    done = box.relay.submit_many(HOUSES, [addressed().record, flat.record])
    assert (done.refused, found(box, ADDRESS)) == ([], [HOUSE])
    given(box, altered(M.account("1"), context={"FIASHouseGuid": ADDRESS}))

    assert not any("Тверь" in text for n in box.gis.requests for text in n.body.itertext())
    box.relay.audit.rebuild()
    assert box.relay.audit.verify().ok
    assert box.relay.queries.house_guid(ADDRESS) == HOUSE


def test_adding_or_changing_an_address_makes_no_new_version(box):
    given(box, M.building())

    items = put(box, addressed(), addressed(OTHER_ADDRESS), M.building())

    assert [each.new for each in items] == [False] * 3
    assert (found(box, ADDRESS), found(box, OTHER_ADDRESS)) == ([], [HOUSE])


def test_the_settings_overrule_a_record_and_gis_s_address_still_works(make_box):
    box = make_box(names={"houses": {"Мира 1": OTHER_HOUSE}})
    learnt(box)

    done = box.relay.submit_many(
        HOUSES,
        [
            addressed("Мира 1").record,
            altered(M.flat("1"), context={"FIASHouseGuid": "Мира 1"}).record,
        ],
    )

    assert len(done.items) == 2
    assert [each.key for each in box.relay.results(house=OTHER_HOUSE)] == ["flat 1"]
    assert (found(box, "Мира 1"), found(box, ADDRESS)) == ([OTHER_HOUSE], [HOUSE])


def test_houses_that_come_one_by_one_leave_the_directory_few_streams(box):
    houses = {f"Мира {n}": derived_guid(n) for n in range(23)}
    for address, house in [*houses.items()] * 2:
        put(box, addressed(address, house))

    with read_unit(box.relay.ports) as uow:
        assert len(directory_exports.kept_streams(uow)) == 4
    assert {name: found(box, name) for name in houses} == {k: [n] for k, n in houses.items()}
    assert box.relay.audit.verify().ok


@pytest.mark.parametrize("shown_by", ["import", "snapshot", "list", "directory"])
def test_a_house_is_found_by_its_unique_number(box, shown_by):
    if shown_by == "directory":
        learnt(box)
    elif shown_by == "import":
        given(box, M.building())
    else:
        with another_program(box):
            given(box, *parents("1", up_to="account"))
        account = M.account("1")._replace(record=by_number(M.account("1").record))
        given(box, M.building() if shown_by == "snapshot" else account)
    number = unique_number(*box.gis.held("house")) if box.gis.held("house") else HOUSE[:8]

    assert found(box, number) == [HOUSE]
    assert box.relay.queries.house_guid(number) == HOUSE
    assert found(box, number + "1") == []


def test_a_dry_run_keeps_the_lent_directory_while_it_learns_an_address(box, make_box):
    given(box, addressed())
    dry = make_box()
    lend_directory(box.relay.ports, dry.relay.ports)

    put(dry, addressed(OTHER_ADDRESS, OTHER_HOUSE))

    names = (ADDRESS, unique_number(*box.gis.held("house")), OTHER_ADDRESS)
    assert [found(dry, each) for each in names] == [[HOUSE], [HOUSE], [OTHER_HOUSE]]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (addressed(12), "must be an address"),
        (addressed("я" * 501), "up to 500 characters"),
        (altered(M.flat("1"), context={"address": ADDRESS}), "only in a house's own record"),
    ],
)
def test_a_wrong_address_is_refused(box, entry, cause):
    with pytest.raises(InvalidRecordError, match=cause):
        put(box, entry)


@pytest.mark.parametrize(
    ("rest", "house"),
    [
        ("1", "a"),
        ("1, кв. 12", "a"),
        ("1 пом.3Н", "a"),
        ("1, блок 2, ком. 1", "a"),
        ("1, корп. 3, кв. 1", "b"),
        *(
            (other, None)
            for other in ("12", "1а", "1/2", "1 корп. 2", "1 к. 2, кв. 1", "1, кв-л 5")
        ),
    ],
)
def test_only_premises_may_follow_a_leading_address(rest, house):
    known = [Named("ул. Мира, д. 1", "a"), Named("ул. Мира, д. 1, корп. 3", "b")]

    assert Names(OF_HOUSES, [], known).leading(f"УЛ. МИРА, д. {rest}") == ([house] if house else [])
