from random import Random

import pytest
from msgspec import structs

from gisrelay import InvalidRecordError
from gisrelay.api.description import Description
from gisrelay.application.intake.validation import validate_content
from gisrelay.application.unit_of_work import read_unit
from gisrelay.simulations.month import ACCOUNTS, BILLS, HOUSES, METERS, PAYMENTS, Entry, Month
from tests.month.support import M, altered, given, parents, put, send
from tests.support import DAY, HOUSE, ORG, OTHER_HOUSE, OTHER_ORG, account, standing, statuses

KINDS = ("house", "entrance", "premises", "account", "meter", "reading", "bill", "payment")


def whole_month():
    households = [entry for number in "12" for entry in M.household(number)]
    return [M.building(), M.entrance(), M.flat("3", EntranceNum="1"), *households]


def counts(gis):
    return [len(gis.held(kind)) for kind in KINDS]


def test_a_month_submitted_children_first_arrives_whole(make_box, official):
    box = make_box(schemas=official)

    send(box, *reversed(whole_month()))

    assert statuses(box.relay) == {"accepted": 15}
    assert counts(box.gis) == [1, 1, 3, 2, 2, 2, 2, 2]
    assert not box.gis.turned_away
    assert box.relay.audit.verify().ok


@pytest.mark.parametrize("seed", range(3))
def test_it_arrives_in_any_order_while_a_worker_runs(make_box, seed):
    box = make_box(seed=seed)
    box.gis.assumptions.export_lag_seconds = 200 * seed / 2
    entries = whole_month()
    Random(seed).shuffle(entries)

    box.relay.start()
    for entry in entries:
        put(box, entry)
        box.advance(100)
    box.advance(DAY)

    assert statuses(box.relay) == {"accepted": 15}
    assert counts(box.gis) == [1, 1, 3, 2, 2, 2, 2, 2]


def test_submitting_it_again_costs_nothing(box):
    given(box, *whole_month())
    calls = len(box.gis.requests)

    items = send(box, *whole_month())

    assert not any(item.new for item in items)
    assert len(box.gis.requests) == calls


def test_a_child_says_which_parent_it_waits_for_and_makes_no_call(box):
    (child,) = send(box, M.account("1"))

    assert child.outcome().reason == (
        "waits for its parent 'flat 1' of importHouseUOData, which has not been submitted"
    )
    assert box.relay.summary().counts[0].waiting == 1
    assert not box.gis.requests


def test_a_child_of_a_rejected_parent_goes_once_that_is_mended(box):
    box.fault("reject-item", on=HOUSES, account="1")
    *_, child = send(box, M.building(), M.flat("1"), M.account("1"))
    assert child.outcome().reason.endswith("which is rejected")

    send(box, M.flat("1", TotalArea=50))

    assert standing(child) == ("accepted", "result")


def test_waiting_survives_a_rebuild(box):
    (child,) = send(box, M.account("1"))
    box.relay.audit.rebuild()
    box.relay.run_until_idle()
    assert "has not been submitted" in child.outcome().reason

    given(box, M.building(), M.flat("1"))

    assert child.outcome().status == "accepted"


def test_another_organisation_s_record_is_no_parent(box):
    given(box, *parents("1", up_to="account"))

    (child,) = send(box, Month(OTHER_ORG, HOUSE).account("1"))

    assert "has not been submitted" in child.outcome().reason


def test_premises_of_another_house_are_refused(box):
    given(box, *parents("1", up_to="account"))

    (child,) = send(box, Month(ORG, OTHER_HOUSE).account("1"))

    assert standing(child) == ("rejected", "reference")
    assert HOUSE in child.outcome().errors[0].text
    assert not box.gis.accounts()


def test_an_unstored_account_in_our_own_premises_goes_again_without_an_operator(box):
    box.fault("crash", on=ACCOUNTS, stored=0)

    given(box, *parents("1", up_to="meter"))

    assert len(box.gis.accounts()) == 1


def test_a_payment_may_name_its_account_s_service_id(box):
    *_, owner = given(box, *parents("1", up_to="meter"))
    by_account = {"PaymentDocumentID": None, "ServiceID": {"ref": "account 1"}}

    given(box, altered(M.payment("1"), data=by_account))

    assert owner.outcome().ids["ServiceID"].encode() in box.gis.sends(PAYMENTS)[0].raw


def test_a_parent_in_gis_is_adopted_by_its_natural_key_and_not_changed(box):
    held = box.type_in(account("77", TotalSquare=61))
    org, house = box.relay.org(ORG), {"FIASHouseGuid": HOUSE}
    named = {"isUOAccount": True, "AccountNumber": "77"}
    adopted = org.adopt(ACCOUNTS, key="account 1", context=house, data=named)
    missing = org.adopt(ACCOUNTS, key="x", context=house, data=named | {"AccountNumber": "78"})

    given(box, M.bill("1"))

    assert (standing(adopted), adopted.outcome().gis_id) == (("accepted", "adoption"), held.guid)
    assert missing.outcome().status == "rejected"
    assert not box.gis.sends(ACCOUNTS)
    assert box.gis.held("bill")[0].data["AccountGuid"] == held.guid
    assert not org.adopt(ACCOUNTS, key="account 1", context=house, data=named).new


def test_an_adopted_row_is_updated_by_a_later_version(box):
    box.type_in(account("77"))
    named = {"isUOAccount": True, "AccountNumber": "77"}
    box.relay.org(ORG).adopt(ACCOUNTS, key="77", context={"FIASHouseGuid": HOUSE}, data=named)
    box.relay.run_until_idle()

    box.relay.submit_many(ACCOUNTS, [account("77", TotalSquare=9)])
    box.relay.run_until_idle()

    assert [each.data["TotalSquare"] for each in box.gis.accounts()] == ["9"]


def test_two_keys_for_one_row_are_refused_however_the_parent_is_named(box):
    *_, owner, _ = given(box, *parents("1", up_to="meter"), M.bill("1"))
    with pytest.raises(InvalidRecordError, match="already belongs to the record"):
        put(box, altered(M.bill("1"), key="twin"))
    with pytest.raises(InvalidRecordError, match="already belongs to the record"):
        put(box, altered(M.bill("1", AccountGuid=owner.outcome().gis_id), key="twin"))

    literal = M.bill("1", AccountGuid=owner.outcome().gis_id, PaymentDocumentNumber="2")
    given(box, altered(literal, key="literal"))
    (late,) = send(box, altered(M.bill("1", PaymentDocumentNumber="2"), key="late"))

    assert standing(late) == ("rejected", "reference")
    assert len(box.gis.held("bill")) == 2


def test_history_shows_a_reference_as_written_and_then_as_sent(box):
    _, flat, child = given(box, *parents("1", up_to="meter"))

    versions = [each.data for each in box.relay.history(child.key, raw=True) if each.data]

    places = [data["Accommodation"][0]["PremisesGUID"] for data in versions]
    assert places == [{"ref": "flat 1"}, flat.outcome().gis_id]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"ref": ""}, "data.AccountGuid.ref: is required"),
        ({"ref": "1", "operaton": "x"}, "did you mean operation?"),
        ({"ref": "1", "operation": "importAcountData"}, "did you mean importAccountData?"),
        ({"ref": "1", "operation": "exportAccountData"}, "is an export"),
        ({"book": 2, "code": "1"}, "data.AccountGuid: must be text, not an object"),
        ({"book": "two", "code": "1"}, "data.AccountGuid.book: must be a reference book's number"),
        ({"book": 2}, "data.AccountGuid.code: is required"),
    ],
)
def test_a_bad_reference_is_named(box, value, expected):
    with pytest.raises(InvalidRecordError) as caught:
        put(box, M.bill("1", AccountGuid=value))

    assert expected in str(caught.value)


def test_a_reference_in_a_field_that_names_no_parent_must_say_its_operation(box):
    with pytest.raises(InvalidRecordError, match='add "operation"'):
        put(box, M.bill("1", AdditionalInformation={"ref": "1"}))


def test_an_id_that_does_not_fit_its_field_is_refused_before_any_send(box):
    given(box, *parents("1", up_to="meter"))
    a_guid = {"ref": "account 1", "operation": ACCOUNTS}

    (bill,) = send(box, M.bill("1", PaymentDocumentNumber=a_guid))

    assert standing(bill) == ("rejected", "reference")
    assert "PaymentDocumentNumber" in bill.outcome().errors[0].text
    assert not box.gis.sends(BILLS)


def test_linking_validates_again_only_what_gains_more_than_guids(make_box, official, monkeypatch):
    box = make_box(schemas=official)
    entries = [M.building(), *M.household("1")]
    put(box, *entries)
    codec, measured = box.relay.ports.codec, []
    measure = type(codec).measure
    monkeypatch.setattr(
        type(codec), "measure", lambda *args: measured.append(args[1]) or measure(*args)
    )

    box.relay.run_until_idle()

    assert [name for name in measured if name.startswith("import")] == [PAYMENTS]
    with read_unit(box.relay.ports) as uow:
        for operation, written in entries:
            record = uow.record(uow.tx.records.find(ORG, operation, written["key"]))
            stored = uow.vault.validated(record.shown.content)
            recipe = uow.ports.recipes.get(operation)
            stored = structs.replace(stored, input_digest="")
            assert stored == validate_content(uow.ports, operation, recipe, stored.content)


def test_a_child_names_its_missing_parent_though_a_book_is_missing_too(box):
    box.fault("hang-running", on="exportNsiItem")
    (child,) = put(box, M.reading("1"))

    box.run_for(60)

    assert "'meter 1'" in child.outcome().reason


def test_a_key_that_two_operations_use_must_be_told_apart(box):
    put(box, altered(M.meter("1"), key="1"), altered(M.bill("1"), key="1"))

    with pytest.raises(Exception, match=f"several operations.*{METERS}, {BILLS}"):
        box.relay.history("1")
    assert box.relay.org(ORG).history("1", operation=BILLS)


def test_a_reference_to_another_key_must_name_an_operation_that_its_field_does_not(
    make_box, newest
):
    box = make_box(schemas=newest)
    ports = box.relay.ports

    def example(operation, key, **data):
        record = Description(
            ports.codec.catalog.operation(operation), ports.recipes, None
        ).example()
        return altered(Entry(operation, record | {"org": ORG}), key=key, data=data)

    (contract,) = given(box, example("importContractData", "D-1"))
    with pytest.raises(InvalidRecordError, match=r'ContractGUID: .* add "operation" beside "ref"'):
        put(box, example("importWorkingList", "list", ContractGUID={"ref": "D-1"}))

    named = {"ref": "D-1", "operation": "importContractData"}
    given(box, example("importWorkingList", "list", ContractGUID=named))

    assert contract.outcome().gis_id.encode() in box.gis.sends("importWorkingList")[0].raw
