"""An export from before the clock was set back seems newer than what has happened since."""

import pytest

from gisrelay.simulations.matches import match
from gisrelay.simulations.payment_records import annulment
from tests.comparing.support import diff, drifted, settle
from tests.comparing.test_diff import stop_half_way
from tests.month.support import M, given, parents, put
from tests.month.test_matching import PAYMENTS_EXPORT, WHOLE, billed, sums
from tests.month.test_numbers import bill
from tests.support import DAY, HOUR, HOUSE, MINUTE, ORG, account, deliver, made_up, names, submit


def type_in(box, number):
    data = {"isUOAccount": True, "AccountNumber": number, "PayerInfo": {}}
    data["Accommodation"] = [{"FIASHouseGuid": HOUSE}]
    return box.type_in({"org": ORG, "key": "typed", "data": data})


def test_a_slow_snapshot_shows_no_drift_of_a_later_write(make_box, database):
    box = make_box(database=database)
    deliver(box.relay, account(1))
    settle(box)
    box.fault("hang-stored", on="exportAccountData", seconds=10 * MINUTE)
    (slow,) = submit(box.relay, account(2))
    box.run_for(5)

    box.step_clock(-20 * MINUTE)
    submit(box.relay, account(1, TotalSquare="50"))
    box.run_for(2 * HOUR)

    assert (slow.outcome().status, drifted(box)) == ("accepted", {})
    assert "Drifted" not in names(box.relay.history("1"))


def test_a_slow_round_shows_no_drift_of_a_later_write(make_box):
    box = make_box(compare={"organisations": [ORG], "every": DAY})
    deliver(box.relay, account(1))
    settle(box)
    box.fault("hang-stored", on="exportAccountData", seconds=10 * MINUTE)
    assert box.run_for(2 * DAY, until=lambda: not box.unplayed)

    box.step_clock(-20 * MINUTE)
    submit(box.relay, account(1, TotalSquare="50"))
    box.run_for(2 * HOUR)

    assert "Drifted" not in names(box.relay.history("1"))


def test_an_old_list_does_not_prove_that_a_number_is_missing(box):
    given(box, *parents("1", up_to="account"))
    type_in(box, "4001")
    given(box, bill("4001"))
    typed = type_in(box, "4002")
    box.advance(10 * MINUTE)

    box.step_clock(-HOUR)
    given(box, bill("4002"))

    assert box.gis.held("bill")[-1].parent == typed.guid


def test_a_list_is_not_ordered_again_and_again_for_a_record_from_the_future(box):
    given(box, *parents("1", up_to="account"))
    type_in(box, "4001")
    given(box, bill("4001"))
    box.step_clock(3 * HOUR)
    box.run_for(1)
    put(box, bill("4002"))

    box.step_clock(-3 * HOUR)
    box.run_for(HOUR)

    assert len(box.gis.sends("exportAccountData")) == 2


@pytest.mark.parametrize("step", [0, -2 * HOUR])
def test_a_match_that_was_half_read_takes_what_a_later_annulment_frees(box, step):
    billed(box, "1", paid="1000")
    given(box, match(M, "1"), M.payment("1", WHOLE, serial=2))
    box.run_for(4 * HOUR)
    (item,) = put(box, match(M, "1", serial=2))
    assert box.run_for(HOUR, until=lambda: "ReadExtended" in names(item.history()))

    box.step_clock(step)
    box.fault("hang-stored", on=PAYMENTS_EXPORT, seconds=2 * MINUTE)
    assert box.run_for(HOUR, until=lambda: not box.unplayed)
    put(box, annulment(M.payment("1")))
    box.run_for(3 * HOUR)

    assert sums(box) == [285664]


def test_what_a_stopped_diff_read_is_not_held_against_a_later_write(box):
    records = [account(n, house=made_up(n)) for n in range(1, 5)]
    deliver(box.relay, *records)
    settle(box)
    stop_half_way(box, None)

    box.step_clock(-HOUR)
    deliver(box.relay, account(1, house=made_up(1), TotalSquare="50"))
    box.advance(2 * HOUR)

    assert diff(box, house=None).is_clean
