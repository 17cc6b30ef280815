"""`orgs` and `houses`: what is listed, and what happens when GIS refuses a source."""

import pytest

from gisrelay.application.ports.gateway import Answer
from gisrelay.application.queries.directory import house_address, known_houses
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.directory.sources import Source
from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.fake_gis.organisations import SUPPLIER
from gisrelay.simulations.sandbox import UNREACHABLE
from tests.directory.support import (
    ADDRESS,
    FUTURE,
    NAME,
    OTHER_ADDRESS,
    PAST,
    company,
    guids,
    is_at_rest,
    learnt,
    unread,
)
from tests.support import (
    DAY,
    HOUSE,
    ORG,
    OTHER_HOUSE,
    OTHER_ORG,
    account,
    deliver,
    made_up,
    sql,
    statuses,
    submit,
)

A, B, C, D = map(made_up, range(4))


def refuse(box, source, code="AUT011003", fault=Fault.REFUSAL):
    box.fault(fault, on=str(source), codes=[code], times=None)


def every_source_is_read(box):
    company(box)
    box.gis.page_size, known = 1, box.gis.organisations
    known.register(OTHER_ORG, "Петров Пётр Петрович", trader=True)
    known.delegate(OTHER_ORG)
    known.manage(ORG, [A], charter=True)
    known.supply(ORG, [B])
    known.supply(ORG, [C])
    known.addresses |= {A: "д. А", B: "д. Б"}

    orgs, houses = box.relay.orgs(), box.relay.houses(NAME)

    assert [(each.guid, each.name) for each in orgs] == [
        (OTHER_ORG, "ИП Петров Пётр Петрович"),
        (ORG, NAME),
    ]
    assert [(each.guid, each.address, *each.sources) for each in houses] == [
        (HOUSE, ADDRESS, "management"),
        (OTHER_HOUSE, OTHER_ADDRESS, "management"),
        (A, "д. А", "management"),
        (B, "д. Б", "supply"),
        (C, None, "supply"),
    ]
    assert (unread(orgs), unread(houses)) == ({}, {Source.ADDRESSES: False})
    assert all(box.gis.sends(each) for each in set(Source) - {Source.RECORDS})
    assert box.gis.turned_away == []
    assert is_at_rest(box.relay)


def test_every_source_is_read_through_all_its_pages(box):
    every_source_is_read(box)


def test_every_source_is_read_on_the_official_schemas(make_box, official):
    every_source_is_read(make_box(schemas=official))


def test_only_rights_that_are_in_force_list_an_organisation(box):
    known = box.gis.organisations
    known.delegate(A, status="Revoked")
    known.delegate(B, end=PAST)
    known.delegate(C, start=FUTURE)
    known.delegate(D, status="Revoked")
    known.delegate(D, end=FUTURE)

    assert guids(box.relay.orgs()) == {D}


def test_a_company_with_its_own_system_is_listed_by_its_records_and_the_settings(make_box):
    box = make_box(names={"orgs": {"Наше ТСЖ": A}}, incoming={"readings": [B]})
    box.gis.organisations.register(ORG, NAME)
    submit(box.relay, account(1))

    found = box.relay.orgs()

    assert [(each.guid, each.name, each.sources) for each in found] == [
        (A, "Наше ТСЖ", ("settings",)),
        (ORG, NAME, ("records",)),
        (B, None, ("settings",)),
    ]
    assert found.complete
    assert statuses(box.relay) == {"pending": 1}


@pytest.mark.parametrize(
    ("changes", "is_listed"),
    [
        ({"end": FUTURE}, True),
        ({"status": "Terminated", "terminated": FUTURE}, True),
        ({"excluded": {A: FUTURE}}, True),
        ({"end": PAST}, False),
        ({"start": FUTURE}, False),
        ({"status": "Terminated", "terminated": PAST}, False),
        ({"status": "Annul"}, False),
        ({"excluded": {A: PAST}}, False),
    ],
)
@pytest.mark.parametrize("kind", ["manage", "supply"])
def test_a_house_is_listed_only_while_its_contract_covers_it(box, kind, changes, is_listed):
    box.gis.organisations.register(ORG, NAME)
    contract = getattr(box.gis.organisations, kind)(ORG, [A])
    for name, value in changes.items():
        setattr(contract, name, value)

    found = box.relay.houses(ORG)

    assert (guids(found), found.complete) == ({A} if is_listed else set(), True)


def test_an_earlier_version_brings_back_no_house_that_has_left(box):
    known = box.gis.organisations
    known.register(ORG, NAME)
    first, second = known.manage(ORG, [A, B]), known.manage(ORG, [A, B, C])
    second.root, second.excluded, second.house_statuses = first.root, {B: PAST}, {C: "Rejected"}
    old, ended = known.manage(ORG, [D]), known.manage(ORG, [D])
    ended.root, ended.status, ended.terminated = old.root, "Terminated", PAST
    known.manage(ORG, [HOUSE]).status = "Project"
    known.supply(OTHER_ORG, [OTHER_HOUSE]).buyer = ORG

    assert guids(box.relay.houses(ORG)) == {A}


def test_a_house_of_the_settings_is_listed_unless_it_is_another_organisation_s(make_box):
    box = make_box(names={"houses": {"Мира 9": HOUSE, "Дача": A, "Чужой": B}})
    company(box)
    submit(box.relay, account(1, house=C), account(2, org=OTHER_ORG, house=B))

    found = {each.guid: (each.address, each.sources) for each in box.relay.houses(ORG)}

    assert found == {
        HOUSE: ("Мира 9", ("management", "settings")),
        OTHER_HOUSE: (OTHER_ADDRESS, ("management",)),
        A: ("Дача", ("settings",)),
        C: (None, ("records",)),
    }


def test_addresses_are_asked_for_a_hundred_at_a_time_and_again_only_when_old(box):
    many = [made_up(0x1000 + number) for number in range(150)]
    company(box).houses = many
    box.gis.organisations.addresses |= {each: f"д. {n}" for n, each in enumerate(many)}

    for _ in range(2):
        assert [each.guid for each in box.relay.houses(ORG)] == many
    assert len(box.gis.sends(Source.ADDRESSES)) == 2

    box.advance(31 * DAY)
    box.gis.organisations.addresses[many[0]] = "д. 0, корп. 2"
    assert box.relay.houses(ORG).items[0].address == "д. 0, корп. 2"
    kept = sql(box.relay, "SELECT operation FROM exports WHERE kept = 1")
    assert len(kept) == 5, "the registry, two kinds of contract, and two batches of addresses"


@pytest.mark.parametrize("fault", [Fault.REFUSAL, Fault.CRASH], ids=["at once", "in the result"])
@pytest.mark.parametrize("code", ["AUT011003", "AUT011009", "AUT011000"])
def test_refused_sources_are_named_and_leave_no_pause_and_no_job(box, fault, code):
    company(box)
    submit(box.relay, account(1))
    for source in set(Source) - {Source.REGISTRY}:
        refuse(box, source, code, fault)

    orgs, houses = box.relay.orgs(), box.relay.houses(ORG)

    assert (guids(orgs), orgs.complete, guids(houses), houses.complete) == (
        {ORG},
        False,
        {HOUSE},
        False,
    )
    assert unread(houses) == {
        Source.CONTRACTS: True,
        Source.SUPPLY_CONTRACTS: False,
        Source.ADDRESSES: False,
        Source.LICENCES: False,
    }
    assert all(code in str(each) for each in (*orgs.unread, *houses.unread))
    assert box.relay.pause_history(ORG) == []
    box.relay.run_until_idle()
    assert statuses(box.relay) == {"accepted": 1}
    box.run_for(DAY)
    assert is_at_rest(box.relay)


@pytest.mark.parametrize("answer", [Answer(400), Answer(403), Answer(404), UNREACHABLE])
def test_a_service_that_cannot_be_reached_pauses_nothing(box, answer):
    box.outage(answer)

    found = box.relay.houses(ORG)

    assert not found.complete
    assert "the call failed" in found.unread[0].reason
    assert box.relay.pause_history(ORG) == []
    assert is_at_rest(box.relay)


@pytest.mark.parametrize("fault", [Fault.HANG_RUNNING, Fault.BLANK_EXPORT, Fault.PARTIAL_EXPORT])
def test_a_source_that_hangs_or_is_cut_short_is_given_up(box, fault):
    company(box)
    box.gis.organisations.manage(ORG, [A])
    box.fault(fault, on=str(Source.CONTRACTS), times=None)

    found = box.relay.houses(ORG)

    assert (guids(found), unread(found)) == (set(), {Source.CONTRACTS: True})
    box.run_for(DAY)
    assert is_at_rest(box.relay)


def test_a_supplier_s_list_is_whole_without_management_contracts_but_not_without_its_own(box):
    box.gis.organisations.register(ORG, "МУП «Водоканал»", roles=[SUPPLIER])
    box.gis.organisations.supply(ORG, [A])
    refuse(box, Source.CONTRACTS)
    assert box.relay.houses(ORG).complete

    refuse(box, Source.SUPPLY_CONTRACTS)
    found = box.relay.houses(ORG)

    assert (guids(found), found.complete) == ({A}, False)


def test_without_the_registry_supply_contracts_count_as_unread(box):
    company(box)
    refuse(box, Source.REGISTRY)

    found = box.relay.houses(ORG)

    assert unread(found) == {Source.REGISTRY: False, Source.SUPPLY_CONTRACTS: True}
    assert guids(found) == {HOUSE, OTHER_HOUSE}


def test_the_licence_gives_the_addresses_that_gis_otherwise_refuses(box):
    company(box)
    refuse(box, Source.ADDRESSES)

    assert [each.address for each in box.relay.houses(ORG)] == [ADDRESS, OTHER_ADDRESS]


def test_a_paused_export_is_reported_and_then_taken_up(box):
    company(box)
    box.relay.operator("anna").pause(org=ORG)
    held = box.relay.houses(ORG)
    assert not held.complete
    assert "paused" in held.unread[0].reason

    box.relay.operator("anna").resume(org=ORG)

    assert guids(box.relay.houses(ORG)) == {HOUSE, OTHER_HOUSE}
    assert len(sql(box.relay, "SELECT 1 FROM exports WHERE operation = 'exportCAChData'")) == 1
    assert is_at_rest(box.relay)


def test_known_houses_are_those_last_learnt_and_those_with_records(box):
    relay = learnt(box)
    deliver(relay, account(1, house=A))
    box.gis.organisations.contracts[0].excluded = {OTHER_HOUSE: PAST}

    def known():
        calls = box.gis.calls
        with read_unit(relay.ports) as uow:
            found = known_houses(uow, ORG), house_address(uow, HOUSE), house_address(uow, A)
        assert box.gis.calls == calls
        return found

    assert known() == ([A, HOUSE, OTHER_HOUSE], ADDRESS, None)
    relay.houses(ORG)
    assert known() == ([A, HOUSE], ADDRESS, None)
