import pytest

from gisrelay import ActionError, NotFoundError
from tests.support import (
    DAY,
    HOUR,
    ORG,
    OTHER_ORG,
    account,
    accounts,
    count_events,
    deliver,
    guids_sent,
    made_up,
    numbers_held,
    standing,
    statuses,
    submit,
)


@pytest.fixture
def anna(box):
    return box.relay.operator("anna", "looked in the portal")


@pytest.fixture
def hung(box):
    box.fault("hang-running")
    return deliver(box.relay, account(1))[0]


def test_retry_submits_a_rejected_record_again_as_a_new_item(box, anna):
    box.fault("reject-item")
    (first,) = deliver(box.relay, account(1))

    anna.retry("1")
    box.relay.run_until_idle()

    (now,) = box.relay.results()
    assert (first.outcome().status, now.item, now.status) == ("rejected", 2, "accepted")
    again = [event for event in box.relay.history("1") if event.name == "Submitted"][-1]
    assert (again.details["by"], again.details["reason"]) == ("anna", "looked in the portal")


def test_retry_does_not_take_back_a_number_that_another_key_has_since_taken(box, anna):
    submit(box.relay, account(1))
    anna.cancel("1")
    submit(box.relay, account(1, key="successor"))

    with pytest.raises(ActionError, match="successor"):
        anna.retry("1")


def test_a_cancelled_record_is_never_sent_even_if_its_house_was_being_read(box, anna):
    cancelled, _ = submit(box.relay, *accounts(2))
    box.run_for(5)

    anna.cancel("1")
    box.relay.run_until_idle()

    assert standing(cancelled) == ("cancelled", "operator")
    assert numbers_held(box.gis) == [2]


def test_what_gis_may_have_cannot_be_cancelled(box, anna):
    submit(box.relay, account(1))
    box.run_for(HOUR, until=box.gis.sends)
    before = count_events(box.relay)

    with pytest.raises(ActionError, match="cannot be called back"):
        anna.cancel("1")
    assert count_events(box.relay) == before


def test_a_record_stays_unknown_while_a_newer_item_waits_and_that_one_can_be_cancelled(
    box, anna, hung
):
    (newer,) = deliver(box.relay, account(1, TotalSquare="7"))
    assert statuses(box.relay) == {"unknown": 1}
    assert next(box.relay.results()).reason.endswith("item 2 waits behind it")

    anna.cancel("1")

    assert (hung.outcome().status, newer.outcome().status) == ("unknown", "cancelled")


def test_resend_makes_a_new_message_which_can_no_longer_be_cancelled(box, anna, hung):
    anna.resend("1")
    with pytest.raises(ActionError):
        anna.cancel("1")
    box.relay.run_until_idle()

    assert standing(hung) == ("accepted", "result")
    assert len(set(guids_sent(box.gis))) == 2


def test_resend_reads_first_and_so_finds_a_message_that_has_just_landed(box, anna, hung):
    box.gis.release()

    anna.resend("1")
    box.relay.run_until_idle()

    assert standing(hung) == ("accepted", "snapshot")
    assert numbers_held(box.gis) == [1]


def test_a_resend_that_gis_rejects_does_not_deny_that_the_first_may_land(box, anna, hung):
    box.fault("reject-item")

    anna.resend("1")
    box.relay.run_until_idle()

    assert hung.outcome().reason.startswith("needs an operator")


def test_resolving_as_accepted_lets_the_next_item_update_that_row(box, anna, hung):
    box.gis.release()
    (held,) = box.gis.accounts()
    with pytest.raises(ActionError, match="id that GIS gave it is needed"):
        anna.resolve_accepted("1")

    anna.resolve_accepted("1", held.guid.upper())
    deliver(box.relay, account(1, TotalSquare="7"))

    assert standing(hung) == ("accepted", "operator")
    assert (box.gis.accounts(), held.data["TotalSquare"]) == ([held], "7")


def test_resolving_cannot_give_away_another_record_s_row(box, anna, hung):
    (other,) = deliver(box.relay, account(2))

    with pytest.raises(ActionError, match="already belongs to the record with key '2'"):
        anna.resolve_accepted("1", other.outcome().gis_id)


def test_an_item_settles_once_even_if_gis_later_contradicts_the_operator(box, anna, hung):
    anna.resolve_rejected("1")
    box.gis.release()
    box.run_for(5 * DAY)

    assert [(each.status, each.basis) for each in box.relay.outcomes()] == [
        ("rejected", "operator")
    ]


@pytest.mark.parametrize("action", ["retry", "cancel", "resend", "resolve_rejected"])
def test_no_action_fits_an_accepted_record(box, anna, action):
    deliver(box.relay, account(1))

    with pytest.raises(ActionError, match="1: it is accepted"):
        getattr(anna, action)("1")


def test_a_filter_acts_on_what_fits_and_reports_the_rest(box, anna):
    box.fault("reject-item", account="2", times=2)
    deliver(box.relay, *accounts(2), *accounts(2, org=OTHER_ORG))

    actions = anna.retry(org=ORG)

    assert [(each.org, each.key) for each in actions.done] == [(ORG, "2")]
    assert [each.key for each in actions.skipped] == ["1"]
    assert statuses(box.relay) == {"accepted": 2, "pending": 1, "rejected": 1}


@pytest.mark.parametrize(
    ("key", "where", "cause"),
    [
        ("1", {}, "several organisations"),
        ("1", {"org": made_up(9)}, "no record"),
        (None, {"statu": "pending"}, "did you mean status"),
        (None, {"status": "pendng"}, "did you mean pending"),
    ],
)
def test_an_unclear_choice_of_records_changes_nothing(box, anna, key, where, cause):
    submit(box.relay, account(1), account(1, org=OTHER_ORG))

    with pytest.raises(NotFoundError, match=cause):
        anna.cancel(key, **where)
    assert statuses(box.relay) == {"pending": 2}


def test_a_mistyped_id_can_be_put_right(box, anna, hung):
    box.gis.release()
    (held,) = box.gis.accounts()
    anna.resolve_accepted("1", made_up(404))

    (item,) = deliver(box.relay, account(1, TotalSquare="7", AccountGUID=held.guid))

    assert (item.outcome().gis_id, held.data["TotalSquare"]) == (held.guid, "7")


def test_resending_goes_on_narrowing_a_batch_that_one_item_spoils(box, anna):
    # With no numbers, no read-back can show that they are absent.
    box.fault("crash", codes=("INT002000",), times=2)
    deliver(box.relay, *(account(n, AccountNumber=None, TotalSquare=n) for n in range(1, 5)))

    for _ in range(2):
        anna.resend(status="unknown")
        box.relay.run_until_idle()

    assert [len(request.items) for request in box.gis.sends()] == [4, 2, 2, 1, 1]
    assert statuses(box.relay) == {"accepted": 4}


def test_a_parked_message_can_be_retried_by_its_guid(box, anna, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(box.relay.ports.codec, "request", lambda *_: 1 / 0)
        deliver(box.relay, account(1))
    anna.cancel("1")

    anna.retry(box.relay.summary().parked[0].subject)
    box.relay.run_until_idle()

    assert not box.relay.summary().parked
