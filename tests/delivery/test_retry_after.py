"""GIS, or a gateway before it, answers 429 or 503 and says how long to stay away."""

from email.utils import formatdate

import pytest

from gisrelay.application.delivery.retry_after import heed_retry_after
from gisrelay.application.ports.gateway import Answer
from gisrelay.application.unit_of_work import write_unit
from tests.attachments.support import SMALL, answer
from tests.month.support import send
from tests.support import DAY, HOUR, MINUTE, OTHER_ORG, account, statuses, submit


def quiet_seconds(box):
    """Return how long the relay makes no call after its first, which must be turned away."""
    calls = []
    box.machine.watcher.called = lambda *_: calls.append(box.now)
    submit(box.relay, account(1))
    box.run_for(DAY, until=lambda: len(calls) == 2)
    return calls[1] - calls[0]


@pytest.mark.parametrize("status", [429, 503])
def test_no_worker_calls_until_the_time_is_up_and_then_all_is_delivered(box, status):
    box.gis.throttle(10 * MINUTE, status=status)
    submit(box.relay, account(1))
    box.run_for(1)
    assert "GIS has asked" in box.relay.summary().warnings[0]

    submit(box.relay, account(2, org=OTHER_ORG))
    box.relay.run_until_idle()

    assert (len(box.gis.throttled_at), statuses(box.relay)) == (1, {"accepted": 2})


@pytest.mark.parametrize(
    ("status", "asked", "seconds"),
    [
        (429, "120", 120),
        (429, "9" * 5000, HOUR),
        (503, "Thu, 01 Jan 2026 00:02:00 GMT", 120),
        (503, "Thursday, 01-Jan-26 00:02:00 GMT", 120),
        (503, "Thu Jan  1 00:02:00 2026", 120),
        (503, "Fri, 31 Dec 9999 23:59:59 GMT", HOUR),
        (503, "Wed, 31 Dec 2025 00:00:00 GMT", 5),
        (503, "Thu, 01 Jan 99999999999 00:00:00 GMT", 5),
        (429, "-7", 5),
        (429, "²", 5),
        (429, "soon", 5),
        (502, "120", 5),
    ],
    ids=lambda value: str(value)[:40],
)
def test_the_wait_is_seconds_or_a_date_and_never_over_an_hour(box, status, asked, seconds):
    box.outage(Answer(status, headers={"retry-after": asked}))

    assert quiet_seconds(box) == pytest.approx(seconds, abs=1)


def test_a_date_is_measured_by_the_answer_s_own_clock(box):
    theirs = box.now - 5 * HOUR
    headers = {"date": formatdate(theirs), "retry-after": formatdate(theirs + 90)}
    box.outage(Answer(503, headers=headers))

    assert quiet_seconds(box) == pytest.approx(90, abs=1)


@pytest.mark.parametrize("step", [DAY, -DAY])
def test_a_step_of_the_clock_neither_ends_the_wait_nor_prolongs_it(box, step):
    box.gis.throttle(10 * MINUTE)
    submit(box.relay, account(1))
    box.start_worker()
    box.advance(MINUTE)

    box.step_clock(step)
    box.advance(10 * MINUTE)

    assert (len(box.gis.throttled_at), statuses(box.relay)) == (1, {"accepted": 1})


def test_an_upload_waits_too(box, tmp_path):
    (path := tmp_path / "act.pdf").write_bytes(SMALL)
    box.gis.throttle(10 * MINUTE)

    (item,) = send(box, answer(box.gis, path))

    assert (len(box.gis.throttled_at), item.outcome().status) == (1, "accepted")


def test_a_wait_that_began_under_a_clock_that_no_worker_watched_ends_within_the_limit(box):
    box.run_for(1)
    box.step_clock(DAY)
    with write_unit(box.relay.ports) as uow:  # as the worker of a single export does
        heed_retry_after(uow, Answer(429, headers={"retry-after": "60"}))
    box.step_clock(-DAY)
    submit(box.relay, account(1))

    box.run_for(HOUR + MINUTE)

    assert statuses(box.relay) == {"accepted": 1}
