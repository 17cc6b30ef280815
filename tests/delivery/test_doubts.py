import pytest

from gisrelay.domain.record.decisions import MAX_TRIES
from gisrelay.simulations.fake_gis.faults import EXPORT
from tests.month.support import on_flats_of_another_program
from tests.support import (
    CLOSED,
    DAY,
    HOUR,
    HOUSE,
    ORG,
    PREMISES,
    account,
    accounts,
    areas_held,
    deliver,
    exports,
    guids_sent,
    names,
    numbers_held,
    standing,
    statuses,
    submit,
)


def run_until_unknown(box, item):
    assert box.run_for(4 * DAY, until=lambda: item.outcome().status == "unknown")


@pytest.mark.parametrize("fault", ["crash", "crash-item", "omit-line", "conflicting-lines"])
def test_a_closed_doubt_about_a_stored_item_is_accepted_without_a_resend(box, fault):
    box.fault(fault, stored=1)

    (item,) = deliver(box.relay, account(1))

    assert standing(item) == ("accepted", "read-back")
    assert item.outcome().gis_id == box.gis.accounts()[0].guid
    assert len(box.gis.sends()) == 1


@pytest.mark.parametrize("fault", ["crash", "crash-item", "omit-line"])
def test_a_closed_doubt_about_an_item_not_stored_gets_a_new_message(box, fault):
    box.fault(fault, stored=0)

    (item,) = deliver(box.relay, account(1))

    assert standing(item) == ("accepted", "result")
    assert len(set(guids_sent(box.gis))) == 2
    assert numbers_held(box.gis) == [1]


@pytest.mark.parametrize(
    "change", [{"TotalSquare": "7"}, {"TotalSquare": None}, {"Closed": CLOSED}], ids=str
)
def test_that_the_row_exists_does_not_prove_an_update(box, change):
    deliver(box.relay, account(1))
    box.fault("crash")

    (item,) = deliver(box.relay, account(1, **change))

    assert standing(item) == ("accepted", "result")
    assert len(box.gis.accounts()[0].writes) == 2


def test_an_update_is_judged_against_our_last_write_when_the_snapshot_lags(box):
    box.gis.assumptions.export_lag_seconds = 290
    deliver(box.relay, account(1))
    box.fault("crash")

    (item,) = deliver(box.relay, account(1, TotalSquare="7"))

    assert standing(item) == ("accepted", "result")
    assert areas_held(box.gis) == ["7"]


def test_content_that_was_there_before_settles_a_closed_doubt_but_not_an_open_one(box):
    first, second = deliver(box.relay, *accounts(2))
    box.advance(HOUR)
    for item in (first, second):
        box.type_in(account(item.key, TotalSquare="7", AccountGUID=item.outcome().gis_id))

    box.fault("crash")
    (closed,) = deliver(box.relay, account(1, TotalSquare="7"))
    box.fault("hang-running")
    (hung,) = deliver(box.relay, account(2, TotalSquare="7"))

    assert (standing(closed), standing(hung)) == (("accepted", "read-back"), ("unknown", None))


@pytest.mark.parametrize("adding", [True, False])
def test_a_change_that_read_back_cannot_see_is_sent_again(box, adding):
    versions = [account(1), account(1, AccountReasons={"TKOContract": [{"ContractGUID": ORG}]})]
    before, after = versions if adding else reversed(versions)
    deliver(box.relay, before)
    box.fault("crash")

    (item,) = deliver(box.relay, after)

    assert standing(item) == ("accepted", "result")
    assert ("AccountReasons" in box.gis.accounts()[0].data) is adding


@pytest.mark.parametrize("adding", [True, False])
@pytest.mark.parametrize(("stored", "basis"), [(0, "result"), (1, "read-back")])
def test_staff_who_undo_an_edit_do_not_prove_a_change_of_contract(box, adding, stored, basis):
    grounds = [{}, {"AccountReasons": {"TKOContract": [{"ContractGUID": ORG}]}}]
    before, after = grounds if adding else reversed(grounds)
    (first,) = deliver(box.relay, account(1, **before))
    row = {"AccountGUID": first.outcome().gis_id}
    box.advance(HOUR)
    box.type_in(account(1, TotalSquare="7", **before, **row))
    box.fault("crash", stored=stored)

    (item,) = submit(box.relay, account(1, **after))
    assert box.run_for(HOUR, until=lambda: len(box.gis.sends()) == 2)
    if not stored:
        box.type_in(account(1, **before, **row))
    box.relay.run_until_idle()

    assert standing(item) == ("accepted", basis)
    assert ("AccountReasons" in box.gis.accounts()[0].data) is adding


def test_a_new_account_that_lacks_our_contract_gets_it_by_an_update(box):
    box.fault("crash", stored=0)
    (item,) = submit(box.relay, account(1, AccountReasons={"TKOContract": [{"ContractGUID": ORG}]}))
    assert box.run_for(HOUR, until=box.gis.sends)

    box.type_in(account(1))
    box.relay.run_until_idle()

    (held,) = box.gis.accounts()
    assert standing(item) == ("accepted", "result")
    assert "AccountReasons" in held.data


def test_an_unknown_error_for_the_whole_message_rejects_only_what_was_not_stored(box):
    box.fault("crash", codes=("SRV999999",), stored=1)

    stored, missing = deliver(box.relay, *accounts(2))

    assert (standing(stored), standing(missing)) == (
        ("accepted", "read-back"),
        ("rejected", "read-back"),
    )
    assert missing.outcome().errors[0].code == "SRV999999"
    assert len(box.gis.sends()) == 1


@pytest.mark.parametrize(("fault", "code"), [("crash", "EXP001000"), ("omit-line", "gisrelay")])
def test_an_item_that_gis_never_stores_is_rejected_after_a_bounded_number_of_tries(
    box, fault, code
):
    box.fault(fault, stored=0, times=None)

    (item,) = deliver(box.relay, account(1))

    assert standing(item) == ("rejected", "read-back")
    assert item.outcome().errors[0].code == code
    assert len(box.gis.sends()) == MAX_TRIES


def test_read_back_waits_out_the_grace_period(box):
    box.gis.assumptions.export_lag_seconds = 299
    box.fault("crash", stored=1)

    deliver(box.relay, account(1))

    assert numbers_held(box.gis) == [1]


def test_a_partial_export_never_proves_absence(box):
    box.fault("crash", stored=4)
    box.fault("partial-export", on=EXPORT, skip=1, times=3)

    deliver(box.relay, *accounts(4))

    assert statuses(box.relay) == {"accepted": 4}
    assert len(box.gis.sends()) == 1


def test_an_export_ordered_while_the_doubt_was_open_does_not_judge_it_once_closed(box):
    box.fault("hang-running")
    (item,) = submit(box.relay, account(1))
    run_until_unknown(box, item)
    # The read-back sees nothing, and comes back only after the message has landed.
    box.fault("hang-stored", on=EXPORT, seconds=40 * 60)
    box.run_for(HOUR, until=lambda: len(exports(box.gis)) == 2)
    box.fault("omit-line", stored=1)
    box.gis.release(only="importAccountData")

    box.run_for(DAY)

    assert standing(item) == ("accepted", "read-back")
    assert "Requeued" not in names(item.history())


def test_absence_that_the_export_may_not_cover_goes_to_an_operator(box):
    record = account(1, AccountNumber=None)
    box.fault("crash", stored=1)

    (item,) = deliver(box.relay, record)
    box.run_for(10 * DAY)

    assert item.outcome().reason.startswith("needs an operator")
    assert len(box.gis.accounts()) == 1


@pytest.mark.parametrize(("stored", "basis"), [(0, "result"), (1, "read-back")])
def test_a_doubt_about_an_account_in_premises_that_the_house_has_is_settled(box, stored, basis):
    (flat,) = on_flats_of_another_program(box, 1)
    box.fault("crash", stored=stored)

    (item,) = deliver(box.relay, account(1, Accommodation=flat))

    assert (standing(item), numbers_held(box.gis)) == (("accepted", basis), [1])


@pytest.mark.parametrize(("stored", "found"), [(0, "other content"), (1, "several matches")])
def test_what_someone_else_wrote_goes_to_an_operator(box, stored, found):
    box.fault("crash", stored=stored)
    (item,) = submit(box.relay, account(1))
    run_until_unknown(box, item)
    box.type_in(account(1, TotalSquare="99"))

    box.relay.run_until_idle()

    assert item.outcome().reason == f"needs an operator: GIS holds {found}"
    assert len(box.gis.sends()) == 1


def test_an_open_doubt_is_watched_for_thirty_days_and_never_resent(box):
    box.fault("hang-queued")
    (item,) = submit(box.relay, account(1))

    box.run_for(60 * DAY)

    last_call = box.gis.requests[-1].at - box.gis.sends()[0].at
    assert 32 * DAY < last_call < 33.1 * DAY
    assert (len(box.gis.sends()), standing(item)) == (1, ("unknown", None))

    box.gis.release()
    box.relay.operator("anna").retry("1")
    box.relay.run_until_idle()
    assert item.outcome().status == "accepted"


def test_a_guid_that_gis_has_forgotten_is_an_open_doubt_at_once(box):
    box.fault("forget")
    began = box.now

    (item,) = deliver(box.relay, account(1))

    assert box.now - began < HOUR
    assert standing(item) == ("accepted", "read-back")


def test_an_unacknowledged_message_is_not_sent_again_once_an_item_has_moved_on(box):
    box.fault("cursed-guid")
    deliver(box.relay, *accounts(2))
    box.relay.operator("anna").resolve_rejected("1")
    box.heal()

    box.run_for(5 * DAY)

    assert not box.gis.accounts()
    assert statuses(box.relay) == {"rejected": 1, "unknown": 1}


@pytest.mark.parametrize("code", ["INT002029", "AUT011000"])
def test_a_result_that_pauses_all_work_doubles_nothing_that_was_stored_first(box, code):
    box.gis.assumptions.export_lag_seconds = 200
    box.fault("crash", codes=(code,), stored=1)
    submit(box.relay, account(1))

    box.run_for(HOUR)

    assert (statuses(box.relay), numbers_held(box.gis)) == ({"accepted": 1}, [1])


def test_premises_that_the_export_shows_for_a_neighbour_need_no_export_of_the_house(box):
    box.gis.register.house_of[PREMISES] = HOUSE
    box.type_in(account(9, Accommodation=[{"PremisesGUID": PREMISES}]))
    box.fault("crash", stored=1)

    deliver(box.relay, *accounts(2, Accommodation=[{"PremisesGUID": PREMISES}]))

    assert (statuses(box.relay), numbers_held(box.gis)) == ({"accepted": 2}, [1, 2, 9])
    assert box.gis.sends("exportHouseData") == []


def test_a_bad_reference_for_a_house_that_was_exported_before_is_checked_again(box):
    box.fault("crash", stored=1)
    box.fault("crash", on=EXPORT, codes=("INT002000",), skip=1, times=6)

    (item,) = submit(box.relay, account(1))
    box.run_for(DAY)

    assert standing(item) == ("accepted", "read-back")


def test_a_bad_reference_for_the_house_of_an_accepted_account_does_not_reject_its_update(box):
    deliver(box.relay, account(1))
    box.fault("crash", on=EXPORT, codes=("INT002000",))

    (item,) = submit(box.relay, account(1, TotalSquare="77"))
    box.run_for(DAY)

    assert standing(item) == ("accepted", "result")
