"""Named handlers of outcomes."""

import pytest

from gisrelay import RelayError
from gisrelay.application.parking import MAX_FAILURES
from tests.audit.test_restore import start_and_resume
from tests.support import HOUR, account, accounts, deliver, sql, submit


class Handler:
    """It fails on the `bad` keys."""

    def __init__(self, relay, name="save", bad=()):
        self.bad, self.tried, self.taken = set(bad), [], []
        relay.on_outcome(name)(self)

    def __call__(self, outcome):
        self.tried.append(outcome)
        if outcome.key in self.bad:
            raise ValueError(f"no room for {outcome.key}")
        self.taken.append(outcome)

    @property
    def items(self):
        return [(each.key, each.item) for each in self.taken]


@pytest.fixture
def either(make_box, database):
    return make_box(database=database)


def test_a_handler_that_raises_on_the_second_of_three_has_that_one_parked(either, caplog):
    handler, other = Handler(either.relay, bad={"CANARY"}), Handler(either.relay, "other")

    deliver(either.relay, account(1), account("CANARY"), account(3))

    (parked,) = either.relay.summary().parked
    assert (sorted(handler.items), len(other.items)) == ([("1", 1), ("3", 1)], 3)
    assert (parked.key, parked.handler, parked.failures) == ("CANARY", "save", MAX_FAILURES)
    assert "ValueError: no room for CANARY" in parked.traceback
    assert "is parked" in caplog.text
    assert "CANARY" not in caplog.text


def test_later_outcomes_wait_behind_a_parked_one_through_a_rebuild_until_a_retry(either):
    relay, handler = either.relay, Handler(either.relay, bad={"1"})
    for area in "123":
        deliver(relay, account(1, TotalSquare=area))
    handler.bad.clear()
    deliver(relay, account(2))
    (parked,) = relay.summary().parked

    relay.audit.rebuild()
    assert (relay.audit.verify().flaws, relay.summary().parked) == ([], [parked])
    relay.operator("anna").retry(parked.subject)
    relay.run_until_idle()

    assert handler.items == [("2", 1), ("1", 1), ("1", 2), ("1", 3)]
    assert (relay.audit.verify().flaws, sql(relay, "SELECT * FROM backlog")) == ([], [])


def test_one_retry_takes_all_of_a_handler_s_parked_outcomes(box):
    handler, _ = Handler(box.relay, bad="12"), Handler(box.relay, "other", bad="1")
    deliver(box.relay, *accounts(2))
    handler.bad.clear()

    assert len(box.relay.operator("anna").retry("handler:save").done) == 2
    box.relay.run_until_idle()

    assert (len(handler.items), [p.handler for p in box.relay.summary().parked]) == (2, ["other"])


def test_an_outcome_comes_again_with_its_id_when_the_worker_dies_before_noting_it(box):
    (item,) = deliver(box.relay, account(1))
    handler = Handler(box.relay)
    worker = box.start_worker()
    box.advance(HOUR, until=lambda: sql(box.relay, "SELECT * FROM handlers"))  # it has the lease
    box.fault("fail-commit")
    box.advance(HOUR, until=lambda: handler.taken)
    worker.kill(None)

    box.relay.run_until_idle()

    (in_feed,) = box.relay.outcomes()
    assert handler.taken == [in_feed, in_feed]
    assert in_feed.id == item.outcome().id == next(box.relay.results()).id


def test_two_workers_with_one_name_share_its_outcomes_out(either):
    handler = Handler(either.relay)
    either.start_worker(), either.start_worker()

    for first in (1, 4):
        submit(either.relay, *accounts(3, first))
        either.advance(HOUR)

    assert handler.taken == list(either.relay.outcomes())
    assert len({each.id for each in handler.taken}) == 6


def test_a_new_name_starts_from_the_first_outcome(box):
    deliver(box.relay, *accounts(101))
    handler = Handler(box.relay)

    box.relay.run_until_idle()

    assert handler.taken == list(box.relay.outcomes())


def test_erasure_takes_a_parked_outcome_and_its_traceback(either):
    relay, handler = either.relay, Handler(either.relay, bad={"CANARY"})
    deliver(relay, account("CANARY"))

    relay.operator("anna").erase("CANARY")
    late = Handler(relay, "late")
    relay.run_until_idle()

    assert (relay.summary().parked, handler.taken, late.tried) == ([], [], [])
    assert "CANARY" not in str(sql(relay, "SELECT * FROM vault"))
    assert relay.audit.verify().flaws == []


def test_after_a_restore_outcomes_come_again_with_their_ids(box):
    handler = Handler(box.relay)
    submit(box.relay, account(1))
    backup = box.back_up()
    box.relay.run_until_idle()

    box.restore(backup)
    start_and_resume(box)

    first, again = handler.taken
    assert (first.id, first.gis_id) == (again.id, again.gis_id)


def test_a_handler_may_submit_and_may_even_exit(box):
    @box.relay.on_outcome("chain")
    def handler(outcome):
        if outcome.key == "2":
            raise SystemExit
        submit(box.relay, account(2))

    deliver(box.relay, account(1))

    assert [each.key for each in box.relay.summary().parked] == ["2"]


def test_a_handler_that_could_not_work_is_refused(box):
    def generator(outcome):
        yield outcome

    Handler(box.relay)
    for name, cause in [("save", "already"), ("a:b", "letters"), (print, "needs a name")]:
        with pytest.raises(RelayError, match=cause):
            box.relay.on_outcome(name)(print)
    with pytest.raises(RelayError, match="yields"):
        box.relay.on_outcome("lazy")(generator)
