import pytest

from gisrelay import InvalidRecordError
from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT
from tests.support import (
    CLOSED,
    DAY,
    HOUR,
    ORG,
    OTHER_HOUSE,
    OTHER_ORG,
    account,
    accounts,
    areas_held,
    deliver,
    exports,
    guids_sent,
    numbers_held,
    standing,
    statuses,
    submit,
)


def refusal(relay, record):
    (refused,) = relay.submit_many(IMPORT, [record]).refused
    return str(refused.error)


def test_a_house_is_read_once_for_all_its_batches(box):
    deliver(box.relay, *accounts(250), *accounts(2, first=900, house=OTHER_HOUSE))

    assert len(exports(box.gis)) == 2
    assert sorted(len(request.items) for request in box.gis.sends()) == [2, 50, 100, 100]


def test_an_account_that_gis_already_holds_is_adopted_unsent(box):
    payer = {"Ind": {"Surname": "Пробин", "FirstName": "Глеб", "DateOfBirth": "1980-01-31"}}
    existing = box.type_in(account(1, TotalSquare="45.50", PayerInfo=payer))

    (item,) = deliver(box.relay, account(1, PayerInfo=payer))

    assert standing(item) == ("accepted", "snapshot")
    assert item.outcome().gis_id == existing.guid
    assert not box.gis.sends()


def test_an_account_that_differs_is_updated(box):
    existing = box.type_in(account(1, TotalSquare="1"))

    (item,) = deliver(box.relay, account(1))

    assert standing(item) == ("accepted", "result")
    assert box.gis.accounts() == [existing]
    assert existing.data["TotalSquare"] == "45.5"


def test_a_field_that_cannot_be_compared_is_always_sent(box):
    box.type_in(account(1))
    reasons = {"TKOContract": [{"ContractGUID": ORG}]}

    (item,) = deliver(box.relay, account(1, AccountReasons=reasons))

    assert standing(item) == ("accepted", "result")
    assert "AccountReasons" in box.gis.accounts()[0].data


@pytest.mark.parametrize(
    "theirs",
    [
        account(1, Closed=CLOSED),
        account(1, isUOAccount=None, isRSOAccount=True),
        account(1, org=OTHER_ORG),
    ],
    ids=["closed", "another kind", "another organisation"],
)
def test_only_a_live_account_of_the_same_kind_is_adopted(box, theirs):
    existing = box.type_in(theirs)

    (item,) = deliver(box.relay, account(1))

    assert item.outcome().gis_id not in (None, existing.guid)
    assert len(existing.writes) == 1


def test_an_account_without_a_number_is_a_question_if_gis_holds_an_equal_one(box):
    box.type_in(account(1, AccountNumber=None))

    equal, other = deliver(
        box.relay, account(1, AccountNumber=None), account(2, AccountNumber=None, TotalSquare=2)
    )

    assert "may be the same thing" in equal.outcome().reason
    assert (other.outcome().status, len(box.gis.accounts())) == ("accepted", 2)


def test_several_matches_are_not_guessed_between_until_the_host_names_one(box):
    box.type_in(account(1))
    right = box.type_in(account(1))

    (item,) = deliver(box.relay, account(1, TotalSquare="7"))
    assert standing(item) == ("rejected", "snapshot")
    assert "which row" in item.outcome().errors[0].text

    (named,) = deliver(box.relay, account(1, TotalSquare="7", AccountGUID=right.guid))
    assert named.outcome().gis_id == right.guid
    assert areas_held(box.gis) == ["45.5", "7"]


def test_a_second_key_with_the_same_number_is_refused(box):
    submit(box.relay, account(1))

    cause = refusal(box.relay, account(1, key="twin", house=OTHER_HOUSE))

    assert cause.startswith("data.AccountNumber: already belongs to the record with key '1'")


def test_one_gis_id_cannot_serve_two_keys_nor_one_key_two_ids(box):
    first, second = (item.outcome().gis_id for item in deliver(box.relay, *accounts(2)))

    assert "already belongs" in refusal(box.relay, account(3, AccountGUID=first))
    assert f"holds this record as {first}" in refusal(box.relay, account(1, AccountGUID=second))


def test_a_number_is_free_again_once_its_account_is_closed_even_if_exports_lag(box):
    box.gis.assumptions.export_lag_seconds = 250
    (old,) = deliver(box.relay, account(1))
    box.advance(HOUR)
    deliver(box.relay, account(1, Closed=CLOSED))

    (new,) = deliver(box.relay, account(1, key="successor"))

    assert standing(new) == ("accepted", "result")
    assert new.outcome().gis_id != old.outcome().gis_id
    assert ["Closed" in each.data for each in box.gis.accounts()] == [True, False]


def test_a_closed_predecessor_does_not_close_its_live_successor(box):
    live = box.type_in(account(1))

    deliver(box.relay, account(1, key="old", Closed=CLOSED), account(1, key="new"))

    assert "Closed" not in live.data
    assert next(box.relay.results("new")).gis_id == live.guid


def test_a_row_renumbered_in_the_portal_is_not_taken_from_its_record(box):
    (first,) = deliver(box.relay, account(1))
    box.advance(HOUR)
    box.type_in(account(2, AccountGUID=first.outcome().gis_id))

    (second,) = deliver(box.relay, account(2))

    assert standing(second) == ("rejected", "snapshot")
    assert numbers_held(box.gis) == [2]


@pytest.mark.parametrize(
    "fault", ["partial-export", "blank-export", "crash", "hang-running", "forget"]
)
def test_nothing_is_sent_on_the_word_of_a_failed_export(box, fault):
    for record in accounts(4):
        box.type_in(record)
    box.fault(fault, on=EXPORT)
    began = box.now

    deliver(box.relay, *accounts(4))

    assert statuses(box.relay) == {"accepted": 4}
    assert not box.gis.sends()
    assert len(set(guids_sent(box.gis, EXPORT))) == 2
    assert box.now - began < 2 * HOUR


def test_a_house_that_gis_does_not_know_rejects_its_accounts_with_that_error(box):
    box.fault("crash", on=EXPORT, codes=("INT002036",))

    (item,) = deliver(box.relay, account(1))

    assert standing(item) == ("rejected", "snapshot")
    assert item.outcome().errors[0].code == "INT002036"


@pytest.mark.parametrize("awaited", ["Acked", "Checked"])
def test_after_a_long_wait_unsent_gis_is_read_again(make_box, awaited):
    box = make_box(gis={"requests_per_minute": 1})  # or the import would leave with the snapshot
    (item,) = submit(box.relay, account(1))
    box.run_for(HOUR, until=lambda: awaited in (event.name for event in item.history()))
    box.advance(2 * DAY)
    box.type_in(account(1))

    box.relay.run_until_idle()

    assert standing(item) == ("accepted", "snapshot")
    assert numbers_held(box.gis) == [1]


def test_a_house_that_the_data_contradicts_is_refused(box):
    with pytest.raises(InvalidRecordError, match=r"context\.FIASHouseGuid: .* puts the account in"):
        box.relay.org(ORG).submit(
            IMPORT, key="1", data=account(1)["data"], context={"FIASHouseGuid": OTHER_HOUSE}
        )


def test_a_closed_account_does_not_overwrite_another_that_once_had_its_number(box):
    earlier = box.type_in(account(1, TotalSquare="1", Closed=CLOSED))

    (item,) = deliver(box.relay, account(1, Closed=CLOSED))

    assert standing(item) == ("rejected", "snapshot")
    assert (box.gis.accounts(), len(earlier.writes)) == ([earlier], 1)


@pytest.mark.parametrize("theirs", [{}, {"Closed": CLOSED}], ids=["live", "closed already"])
def test_a_closing_item_adopts_the_live_account_or_its_own_equal(box, theirs):
    existing = box.type_in(account(1, **theirs))

    deliver(box.relay, account(1, Closed=CLOSED))

    assert (box.gis.accounts(), "Closed" in existing.data) == ([existing], True)


def test_renumbering_does_not_make_a_twin_of_an_account_that_gis_holds(box):
    box.type_in(account(2))
    deliver(box.relay, account(1))

    (item,) = deliver(box.relay, account(2, key="1"))

    assert standing(item) == ("rejected", "snapshot")
    assert numbers_held(box.gis) == [1, 2]


def test_an_update_does_not_reopen_an_account_that_staff_have_replaced(box):
    (first,) = deliver(box.relay, account(1))
    box.type_in(account(1, Closed=CLOSED, AccountGUID=first.outcome().gis_id))
    replacement = box.type_in(account(1))

    (update,) = deliver(box.relay, account(1, TotalSquare="7"))
    (rebound,) = deliver(box.relay, account(1, TotalSquare="7", AccountGUID=replacement.guid))

    assert standing(update) == ("rejected", "snapshot")
    assert (rebound.outcome().gis_id, areas_held(box.gis)) == (replacement.guid, ["45.5", "7"])


def test_a_field_that_only_gis_has_and_that_cannot_be_compared_is_kept(box):
    existing = box.type_in(account(1, AccountReasons={"TKOContract": [{"ContractGUID": ORG}]}))

    (item,) = deliver(box.relay, account(1))

    assert standing(item) == ("accepted", "result")
    assert existing.data["AccountReasons"] == {"TKOContract": {"ContractGUID": ORG}}
