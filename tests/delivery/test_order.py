"""Under a tight rate limit, begun work is finished before more is read."""

import pytest

from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.month import Month
from tests.month.support import given, put
from tests.support import (
    HOUR,
    MINUTE,
    ORG,
    OTHER_ORG,
    account,
    exports,
    made_up,
    statuses,
    submit,
)


@pytest.fixture
def box(make_box):
    return make_box(gis={"requests_per_minute": 1})


def private_houses(count, first=1, org=ORG, **top):
    numbers = range(first, first + count)
    return [account(n, org=org, house=made_up(0x1000 + n)) | top for n in numbers]


def test_of_1600_houses_the_first_is_accepted_within_minutes_and_none_is_read_twice(box):
    first, *_ = submit(box.relay, *private_houses(1600))
    box.start_worker()

    box.advance(5 * MINUTE)
    assert first.outcome().status == "accepted"

    box.advance(2 * HOUR - 5 * MINUTE - 1)
    # One export is the control check, and one the snapshot of the house that is under way.
    assert (statuses(box.relay)["accepted"], len(exports(box.gis))) == (29, 31)


def test_a_house_is_finished_before_the_next_is_linked(box):
    houses = [Month(ORG, f"{n:08}-0000-4000-8000-00000000000b") for n in range(1, 6)]
    given(box, *(each for m in houses for each in (m.building(), m.flat(m.house[7]))))
    box.run_for(HOUR)
    first, *_, last = put(box, *(m.account(m.house[7]) for m in houses))

    box.run_for(5 * MINUTE)

    assert first.outcome().status == "accepted"
    assert len(box.relay.history(last.key)) == 1


def test_a_slow_gis_does_not_make_the_relay_read_far_ahead(box):
    box.gis.processing_seconds = 20 * MINUTE
    submit(box.relay, *private_houses(200))

    box.run_for(8 * HOUR)

    accepted = statuses(box.relay)["accepted"]
    assert accepted > 30
    assert len(exports(box.gis)) - accepted < 20


@pytest.mark.parametrize("top", [{}, {"due": "2026-01-10"}])
def test_hung_imports_that_fill_the_rate_limit_do_not_starve_new_work(make_box, top):
    box = make_box(gis={"requests_per_minute": 1}, timing={"poll": [10]})
    box.fault("hang-running", times=5)
    submit(box.relay, *private_houses(5, **top))
    box.start_worker()
    box.advance(3 * HOUR)
    assert len(box.gis.sends(IMPORT)) == 5

    submit(box.relay, *private_houses(3, first=100))
    box.advance(2 * HOUR)

    assert statuses(box.relay) == {"pending": 5, "accepted": 3}


def test_records_with_a_deadline_go_first_and_are_finished_one_by_one(box):
    submit(box.relay, *private_houses(20))
    urgent = submit(box.relay, *private_houses(20, first=100, due="2026-01-10"))

    box.run_for(20 * MINUTE - 1)

    assert [item.outcome().status for item in urgent[:5]] == ["accepted"] * 5


def test_organisations_share_the_calls_equally(box):
    submit(box.relay, *private_houses(50))
    submit(box.relay, *private_houses(50, first=100, org=OTHER_ORG))

    box.run_for(44 * MINUTE - 1)

    assert [box.relay.org(org).summary()["accepted"] for org in (ORG, OTHER_ORG)] == [5, 5]
