from decimal import Decimal

import pytest

from tests.support import (
    HOUR,
    HOUSE,
    OTHER_HOUSE,
    account,
    accounts,
    areas_held,
    count_events,
    deliver,
    standing,
    statuses,
    submit,
)


def test_submitting_ten_thousand_accounts_again_makes_no_request_and_adds_no_event(box):
    records = accounts(10_000)
    deliver(box.relay, *records)
    before = len(box.gis.requests), count_events(box.relay)

    again = deliver(box.relay, *records)

    assert (len(box.gis.requests), count_events(box.relay)) == before
    assert not any(item.new for item in again)
    assert statuses(box.relay) == {"accepted": 10_000}
    assert len(box.gis.accounts()) == 10_000


@pytest.mark.parametrize(
    "respelt",
    [
        {"TotalSquare": 10},
        {"TotalSquare": "10.00"},
        {"TotalSquare": Decimal("1E+1")},
        {"TotalSquare": 10.0, "isUOAccount": "true", "HeatedArea": None, "AccountNumber": 1},
        {"TotalSquare": "10", "Accommodation": {"FIASHouseGuid": HOUSE.upper()}},
    ],
)
def test_the_same_value_spelt_differently_is_no_change(box, respelt):
    submit(box.relay, account(1, TotalSquare="10"))

    (item,) = submit(box.relay, account(1, **respelt))

    assert (item.new, item.number) == (False, 1)


@pytest.mark.parametrize("change", [{"TotalSquare": "7"}, {"house": OTHER_HOUSE}])
def test_a_change_updates_the_same_row(box, change):
    (first,) = deliver(box.relay, account(1))

    (second,) = deliver(box.relay, account(1, **change))

    (held,) = box.gis.accounts()
    assert first.outcome().gis_id == second.outcome().gis_id == held.guid
    assert len(held.writes) == 2


def test_a_then_b_then_a_ends_as_a(box):
    for area in ("1", "2", "1"):
        deliver(box.relay, account(1, TotalSquare=area))

    assert [write.data["TotalSquare"] for write in box.gis.register.writes] == ["1", "2", "1"]


def test_newer_items_wait_for_the_one_in_flight_and_the_newest_wins(box):
    box.fault("hang-running")
    (first,) = submit(box.relay, account(1, TotalSquare="1"))
    box.run_for(HOUR)
    second, third = submit(box.relay, account(1, TotalSquare="2"), account(1, TotalSquare="3"))
    box.run_for(HOUR)
    assert len(box.gis.sends()) == 1

    box.gis.release()
    box.relay.run_until_idle()

    assert [each.outcome().status for each in (first, second, third)] == [
        "accepted",
        "superseded",
        "accepted",
    ]
    assert areas_held(box.gis) == ["3"]


def test_an_item_that_was_not_stored_gives_way_to_a_newer_one(box):
    box.fault("crash")
    (first,) = submit(box.relay, account(1, TotalSquare="1"))
    box.run_for(HOUR, until=box.gis.sends)

    deliver(box.relay, account(1, TotalSquare="2"))

    assert standing(first) == ("superseded", "newer item")
    assert [write.data["TotalSquare"] for write in box.gis.register.writes] == ["2"]


def test_rejected_content_is_not_sent_again_but_cancelled_content_is(box):
    box.fault("reject-item")
    deliver(box.relay, account(1))
    submit(box.relay, account(2))
    box.relay.operator("anna").cancel("2")

    assert [item.new for item in deliver(box.relay, account(1), account(2))] == [False, True]
    assert statuses(box.relay) == {"rejected": 1, "accepted": 1}
