"""Imports that the schema alone describes, and a recipe of the host's."""

import pytest

from gisrelay import InvalidRecordError, SettingsError
from gisrelay.api.description import Description
from gisrelay.application.delivery import batching
from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT
from gisrelay.simulations.month import DEBT_ANSWERS, Entry
from tests.month.support import M, altered, codes, given, put, send, texts
from tests.support import DAY, HOUSE, ORG, account, deliver, made_up, standing

SERVICES = "importOrganizationWorks"
WORKS = "importPlanWork"


@pytest.fixture
def box(make_box, newest):
    return make_box(schemas=newest)


def example(box, operation, key="1", element=None):
    ports = box.relay.ports
    record = Description(ports.codec.catalog.operation(operation), ports.recipes, element).example()
    return Entry(operation, record | {"org": ORG, "key": key})


def service(box, name, **data):
    return altered(example(box, SERVICES, name), data={"WorkName": name, **data})


def applied(gis):
    return [write.transport_guid for write in gis.register.writes]


def test_a_lost_ack_sends_the_same_guid_and_each_item_gets_its_own_result(box):
    box.fault("lost-ack", on=SERVICES)
    box.fault("reject-item", on=SERVICES, skip=1)

    items = send(box, *(service(box, name) for name in "abc"))

    assert [item.outcome().status for item in items] == ["accepted", "rejected", "accepted"]
    first, second = box.gis.sends(SERVICES)
    assert first.raw == second.raw
    assert len(applied(box.gis)) == 2


def test_a_doubt_goes_to_an_operator_and_is_never_sent_again_unasked(box):
    box.fault("crash", on=SERVICES, stored=1)
    stored, lost = send(box, service(box, "a"), service(box, "b"))
    operator = box.relay.operator("anna")
    operator.retry("a")
    box.run_for(40 * DAY)

    assert all("cannot be read back" in each.outcome().reason for each in (stored, lost))
    assert len(box.gis.sends(SERVICES)) == 1

    operator.resolve_accepted("a")
    operator.resend("b")
    box.relay.run_until_idle()
    assert [standing(stored), standing(lost)] == [("accepted", "operator"), ("accepted", "result")]


def test_a_hung_message_s_late_result_settles_it(box):
    box.fault("hang-running", on=SERVICES, seconds=5 * DAY)
    (item,) = send(box, service(box, "a"))
    assert item.outcome().status == "unknown"

    box.run_for(4 * DAY)

    assert standing(item) == ("accepted", "result")


def test_a_change_must_name_the_row_that_it_changes(box):
    (first,) = given(box, service(box, "a"))
    gis_id = first.outcome().gis_id
    with pytest.raises(InvalidRecordError, match=f"GIS holds the earlier version as {gis_id}"):
        put(box, altered(service(box, "b"), key="a"))

    given(box, altered(service(box, "b", ElementGuid=gis_id), key="a"))
    given(box, altered(service(box, "c", ElementGuid={"ref": "a"}), key="a"))

    assert texts(box.gis.sends(SERVICES)[1], "ElementGuid") == [gis_id]


def test_a_change_by_its_own_key_may_follow_the_creation_at_once(box):
    first, _ = given(
        box, service(box, "a"), altered(service(box, "b", ElementGuid={"ref": "a"}), key="a")
    )

    assert texts(box.gis.sends(SERVICES)[1], "ElementGuid") == [first.outcome().gis_id]


def test_records_batch_only_where_kind_and_request_level_fields_agree(box):
    plans = [made_up(1), made_up(2), made_up(1)]
    works = (
        altered(example(box, WORKS, str(n)), context={"PlanGUID": plan})
        for n, plan in enumerate(plans)
    )
    items = put(
        box, *works, service(box, "a"), example(box, SERVICES, "b", "DeleteOrganizationWork")
    )

    box.relay.run_until_idle()

    assert {item.outcome().status for item in items} == {"accepted"}
    assert len(box.gis.sends(SERVICES)) == 2
    assert {texts(each, "PlanGUID")[0] for each in box.gis.sends(WORKS)} == set(plans)


def test_a_batch_is_bounded_in_bytes_too(box, monkeypatch):
    monkeypatch.setattr(batching, "MAX_REQUEST_BYTES", 3_000)

    given(box, *(service(box, f"{n}" + "я" * 90) for n in range(12)))

    sizes = [len(each.raw) for each in box.gis.sends(SERVICES)]
    assert 1 < len(sizes) < 12
    assert max(sizes) < 3_000


def test_an_item_of_which_only_some_parts_are_stored_is_neither_accepted_nor_rejected(box):
    contract = example(box, "importContractData")
    box.fault("reject-item", on=contract.operation, skip=1)

    (item,) = send(box, contract)

    assert (item.outcome().status, codes(item)) == ("unknown", ["INT002000"])
    guids = texts(box.gis.sends(contract.operation)[0], "TransportGUID")
    assert len(set(guids)) == len(guids) == 2


def test_missing_rights_to_one_operation_pause_it_alone(box):
    box.fault("refusal", on=SERVICES, codes=("AUT011003",), times=None)
    (item,) = put(box, service(box, "a"))

    (other,) = deliver(box.relay, account(1))

    assert (item.outcome().reason, other.outcome().status) == (
        "paused: access denied (AUT011003)",
        "accepted",
    )


def test_14_each_operation_has_its_own_version_and_a_bare_400_pauses_one(make_box, newest):
    box = make_box(schemas=newest, gis={"versions": {DEBT_ANSWERS: "13.1.1.6"}})
    (answer,) = put(box, M.debt_answer(box.gis.portal.raise_debt_request(ORG, HOUSE).guid))

    (item,) = deliver(box.relay, account(1))

    assert item.outcome().status == "accepted"
    assert answer.outcome().reason == "paused: bad request (HTTP 400)"
    (pause,) = box.relay.summary().paused
    assert (pause.operation, pause.org) == (DEBT_ANSWERS, None)
    assert box.relay.history(pause.message, raw=True)[-1].received == b"Bad Request"
    versions = {
        each.body.values()[0]
        for name in (IMPORT, EXPORT, "exportDebtSubrequests")
        for each in box.gis.sends(name)
    }
    assert versions == {"10.0.1.1", "15.3.0.0"}


@pytest.mark.parametrize("given_as", ["no.such:Module", "json:loads", 7])
def test_what_is_no_recipe_is_named(make_box, given_as):
    with pytest.raises(SettingsError, match="recipes: "):
        make_box(recipes=[given_as])
