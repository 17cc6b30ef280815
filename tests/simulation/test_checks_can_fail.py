"""Each scenario passes as the product is, and breaks an invariant once one mistake is made."""

import logging
import uuid
from dataclasses import replace
from itertools import chain
from types import SimpleNamespace

import pytest
from msgspec import structs

from gisrelay.actors import message_actor
from gisrelay.actors.connections import Connections
from gisrelay.actors.fair_queue import FairQueue
from gisrelay.actors.rate_limit import RateLimit
from gisrelay.adapters.store import due_jobs, log
from gisrelay.adapters.store.handlers import SqlHandlers
from gisrelay.adapters.store.records import SqlRecords
from gisrelay.application import projections
from gisrelay.application.delivery import apply_import, batching, message_calls, pausing
from gisrelay.application.intake import storing
from gisrelay.application.ports.work import Search
from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.simulations.fake_gis import Assumptions, Fault
from gisrelay.simulations.fake_gis.faults import EXPORT
from gisrelay.simulations.invariants import INVARIANTS
from gisrelay.simulations.trials.conditions import Conditions
from gisrelay.simulations.trials.profiles import BROKEN_ASSUMPTIONS
from gisrelay.simulations.trials.runs import run_steps
from gisrelay.simulations.trials.steps import (
    Action,
    Await,
    Deny,
    Existing,
    Kill,
    OldRow,
    Operate,
    Script,
    Submit,
    Version,
    Wait,
)
from gisrelay.simulations.virtual.chance import Mishap
from gisrelay.simulations.virtual.scheduler import SeededIds
from tests.simulation import mutants
from tests.simulation.drift_mutants import DRIFT_MISTAKES
from tests.simulation.harm_mutants import HARMFUL_MISTAKES
from tests.simulation.month_mutants import MONTH_MISTAKES
from tests.simulation.mutating import DOUBLED, WRONGLY_ACCEPTED, WRONGLY_REJECTED, Catch, wrap
from tests.simulation.sideline_mutants import SIDELINE_MISTAKES
from tests.support import DAY, HOUR

ONE = Submit((Version(1),))
CHANGED = Submit((Version(1, area=2),))
FOUR = Submit(tuple(map(Version, range(4))))
MANY = Submit(tuple(Version(house, org=org, house=house) for org in (0, 1) for house in (0, 1, 2)))
QUICK = Conditions(timing={"give_up_after": HOUR})
LAGGING = Conditions(assumptions=Assumptions(export_lag_seconds=200))

PROTOCOL_MISTAKES = [
    (mutants.a_new_guid_on_resend, DOUBLED, QUICK, [Script(Fault.LOST_ACK), ONE]),
    (
        mutants.a_crashed_attempt_counted_as_not_sent,
        WRONGLY_REJECTED,
        QUICK,
        [Script(Fault.NO_ANSWER), Script(Fault.REFUSAL), ONE, Await("Batched"), Wait(5), Kill(1)],
    ),
    (
        mutants.a_refusal_that_clears_an_earlier_doubt,
        WRONGLY_REJECTED,
        QUICK,
        [Script(Fault.LOST_ACK), Script(Fault.REFUSAL), ONE],
    ),
    (
        mutants.exp001000_as_a_rejection,
        WRONGLY_REJECTED,
        QUICK,
        [Script(Fault.CRASH, stored=1), ONE],
    ),
    (
        mutants.a_missing_line_as_a_rejection,
        WRONGLY_REJECTED,
        QUICK,
        [Script(Fault.OMIT_LINE), ONE],
    ),
    (mutants.resending_on_an_open_doubt, DOUBLED, QUICK, [Script(Fault.HANG_RUNNING), ONE]),
    (
        mutants.existence_in_place_of_content,
        WRONGLY_ACCEPTED,
        QUICK,
        [ONE, Wait(HOUR), Script(Fault.CRASH), CHANGED],
    ),
    (
        mutants.absence_from_a_partial_export,
        DOUBLED,
        QUICK,
        [Script(Fault.CRASH, stored=4), Script(Fault.PARTIAL_EXPORT, EXPORT, 2, skip=1), FOUR],
    ),
    (mutants.no_grace_period, DOUBLED, LAGGING, [Script(Fault.CRASH, stored=1), ONE]),
    (
        mutants.a_doubt_judged_when_the_export_returns,
        DOUBLED,
        replace(
            LAGGING,
            timing={"give_up_after": HOUR, "poll": [10], "recheck": [900], "lease": 9},
            gis={"request_timeout": 2000},
        ),
        [
            # The message lands while a read-back that has seen nothing is still on its way.
            Script(Fault.HANG_RUNNING, seconds=HOUR + 890),
            Script(Fault.OMIT_LINE),
            Script(Fault.HANG_STORED, EXPORT, skip=1, seconds=620),
            ONE,
        ],
    ),
    (
        mutants.two_items_of_a_record_in_flight,
        Catch("one-in-flight", "left before item 1 ended"),
        QUICK,
        [Script(Fault.HANG_RUNNING, seconds=600), ONE, Await("Batched"), CHANGED],
    ),
    (
        mutants.no_version_check,
        Catch("legal-history", "a poll that was never made"),
        replace(QUICK, workers=2, processing_seconds=HOUR / 2),
        # The first worker freezes with an Ack in hand, and wakes while the second is polling.
        [Script(Mishap.STALL_WORKER, skip=2), ONE],
    ),
]


def an_item_that_is_not_stored(patch):
    def store(real, uow, submission):
        validated = submission.validated
        content = replace(validated.content, data={**validated.content.data, "TotalSquare": "1"})
        return real(uow, replace(submission, validated=structs.replace(validated, content=content)))

    wrap(patch, storing, "store", store)


def sending_for_another_organisation(patch):
    wrap(
        patch,
        message_calls,
        "Header",
        lambda real, org, *rest: real(Version(0).record()["org"], *rest),
    )


def no_rate_limit(patch):
    patch.setattr(RateLimit, "spend", lambda *_: None)


def no_cap_on_actors(patch):
    wrap(patch, FairQueue, "__init__", lambda real, fair_queue, places: real(fair_queue, 100))


def no_wait_for_a_connection(patch):
    no_cap_on_actors(patch)
    patch.setattr(Connections, "holds", lambda *_: True)


def ignoring_pauses(patch):
    patch.setattr(due_jobs, "_DUE", due_jobs._DUE.partition("AND NOT EXISTS")[0])  # noqa: SLF001
    patch.setattr(due_jobs, "_rank_by_rank", due_jobs._rank_by_rank.__wrapped__)  # noqa: SLF001

    def due(real, *args, limit, search=None):
        return real(*args, limit=limit, search=(search or Search())._replace(only=None))

    wrap(patch, due_jobs.SqlDueJobs, "due", due)


def claims_that_are_not_kept_up(patch):
    def project(real, state, vault, step=None):
        rows = real(state, vault)
        return rows if step is None or state.version == 1 else rows._replace(claims=None)

    wrap(patch, projections, "project_state", project)


def a_chain_that_skips_the_topic(patch):
    wrap(
        patch,
        log,
        "digest",
        lambda real, stream, version, _, state: real(stream, version, "", state),
    )


def logging_a_key(patch):
    def store(real, uow, submission):
        logging.getLogger("gisrelay").info("storing %s", submission.key)
        return real(uow, submission)

    wrap(patch, storing, "store", store)


def unseeded_ids(patch):
    patch.setattr(SeededIds, "guid", lambda _: str(uuid.uuid4()))


def forgetting_a_result(patch):
    patch.setattr(apply_import, "settle", lambda *_: [])


def a_feed_that_skips(patch):
    wrap(
        patch,
        SqlRecords,
        "settlements",
        lambda real, table, after, *rest: real(table, after + 1, *rest),
    )


def a_handler_that_is_not_held_behind_a_failure(patch):
    patch.setattr(SqlHandlers, "pending_for", lambda *_: [])


def a_failed_outcome_that_is_dropped(patch):
    patch.setattr(SqlHandlers, "put_pending", lambda *_: None)


def a_rate_limit_for_each_worker(patch):
    def in_private(real, limit, uow):
        def book(until):
            own[limit] = until

        workers = SimpleNamespace(booked_until=lambda: own.get(limit, 0), book=book)
        return real(limit, SimpleNamespace(now=uow.now, tx=SimpleNamespace(workers=workers)))

    own = {}
    wrap(patch, RateLimit, "free_at", in_private)
    wrap(patch, RateLimit, "spend", in_private)


def a_favourite_organisation(patch):
    wrap(
        patch,
        FairQueue,
        "queue",
        lambda real, *args: [[org] for org in sorted(chain(*real(*args)))],
    )


def a_pause_that_never_ends(patch):
    patch.setattr(pausing, "is_over", lambda *_: False)
    patch.setattr(pausing, "pointless", lambda _: [])


FAILING_HANDLER = replace(QUICK, handler_failures=1)
ONE_AT_A_TIME = Conditions(gis={"connections": 1})

OTHER_MISTAKES = [
    (
        an_item_that_is_not_stored,
        Catch("durable", "not stored as it was submitted"),
        QUICK,
        [CHANGED],
    ),
    (sending_for_another_organisation, Catch("no-mixing", "sent in the name of"), QUICK, [MANY]),
    (
        no_rate_limit,
        Catch("within-limits", "calls within a minute"),
        Conditions(gis={"requests_per_minute": 3}),
        [MANY],
    ),
    (
        no_cap_on_actors,
        Catch("within-limits", "live actors"),
        Conditions(gis={"connections": 1, "requests_per_minute": 60_000}),
        [MANY],
    ),
    (
        no_wait_for_a_connection,
        Catch("within-limits", "calls at once"),
        Conditions(gis={"connections": 1, "requests_per_minute": 60_000}),
        [MANY],
    ),
    (ignoring_pauses, Catch("within-limits", "is paused"), QUICK, [Operate(Action.PAUSE), ONE]),
    (
        ignoring_pauses,
        Catch("within-limits", "is paused"),
        QUICK,
        [Deny(0, None, False, HOUR), MANY],
    ),
    (claims_that_are_not_kept_up, Catch("replayable", "('claims'"), QUICK, [ONE]),
    (
        a_chain_that_skips_the_topic,
        Catch("chained-and-private", "breaks before event"),
        QUICK,
        [ONE],
    ),
    (logging_a_key, Catch("chained-and-private", "a log line holds"), QUICK, [ONE]),
    (unseeded_ids, Catch("repeatable", "another log"), QUICK, [ONE]),
    (forgetting_a_result, Catch("settles", "still pending (None)"), QUICK, [ONE]),
    (a_feed_that_skips, Catch("outcomes-arrive", "never heard"), QUICK, [FOUR]),
    (
        a_failed_outcome_that_is_dropped,
        Catch("outcomes-arrive", "never got"),
        FAILING_HANDLER,
        [ONE],
    ),
    (
        a_handler_that_is_not_held_behind_a_failure,
        Catch("outcomes-arrive", "unlike the feed"),
        replace(QUICK, handler_failures=0.5),
        [Submit((Version(1, area=area),)) for area in range(1, 9)],
    ),
    (
        a_rate_limit_for_each_worker,
        Catch("within-limits", "calls within a minute"),
        Conditions(workers=2, gis={"requests_per_minute": 3}),
        [MANY],
    ),
    (
        a_favourite_organisation,
        Catch("fair-and-comes-to-rest", "and no turn"),
        ONE_AT_A_TIME,
        [MANY],
    ),
    (
        a_pause_that_never_ends,
        Catch("fair-and-comes-to-rest", "never ended"),
        QUICK,
        [Deny(0, None, False, 60), ONE],
    ),
]

MISTAKES = [
    *PROTOCOL_MISTAKES,
    *OTHER_MISTAKES,
    *MONTH_MISTAKES,
    *HARMFUL_MISTAKES,
    *DRIFT_MISTAKES,
    *SIDELINE_MISTAKES,
]


@pytest.mark.parametrize(
    ("mistake", "catch", "conditions", "steps"),
    [pytest.param(*case, id=case[0].__name__) for case in MISTAKES],
)
def test_the_mistake_is_caught_for_its_own_reason(mutation, mistake, catch, conditions, steps):
    steps, repeat = [*steps, Wait(DAY)], catch.invariant == "repeatable"
    assert run_steps(steps, conditions, repeat=repeat).violations == []

    mistake(mutation)

    violations = run_steps(steps, conditions, repeat=repeat).violations
    assert mutation.crashes(violations) == []
    assert catch.is_among(violations), violations


@pytest.mark.parametrize(
    ("owner", "name", "invariant"),
    [
        pytest.param(message_actor.MessageActor, "_store", "no-crashes", id="in an actor"),
        pytest.param(batching, "create_message", "no-crashes", id="in the supervisor"),
        pytest.param(storing, "store", "runs-to-the-end", id="in the host's call"),
        pytest.param(Accounts, "theirs", "settles", id="swallowed as an unreadable export"),
    ],
)
def test_a_mutant_that_crashes_is_not_counted_as_caught(mutation, owner, name, invariant):
    mutation.setattr(owner, name, lambda: None)

    seldom = Conditions(timing={"retry": [DAY], "recheck": [DAY]})  # since it never comes to rest
    steps = [Existing((OldRow(Version(1).entry()),)), ONE, Wait(HOUR)]

    violations = run_steps(steps, seldom).violations

    assert invariant in {violation.invariant for violation in violations}
    assert isinstance(mutation.crashes(violations)[0], TypeError)


def test_every_invariant_has_been_seen_to_fail():
    seen = {catch.invariant for _, catch, *_ in MISTAKES}

    assert seen | {"no-crashes"} == {kind.name for kind in INVARIANTS}


@pytest.mark.parametrize(
    ("assumption", "invariant", "first"),
    [
        ("runs-a-guid-once", "no-duplicates", Script(Fault.LOST_ACK)),
        ("finished-is-final", "no-duplicates", Script(Fault.CRASH)),
        ("exports-within-grace", "no-duplicates", Script(Fault.CRASH, stored=1)),
        ("nobody-edits", "no-duplicates", Script(Fault.HANG_RUNNING, seconds=2 * HOUR)),
        ("exports-have-every-row", "no-duplicates", Script(Fault.CRASH, stored=1)),
        ("exports-have-every-field", "no-lost-fields", Existing((OldRow(Version(1, 2).entry()),))),
    ],
)
def test_each_assumption_about_gis_is_needed(assumption, invariant, first):
    steps = [first, ONE, Wait(DAY)]
    assert run_steps(steps, QUICK).violations == []

    broken = run_steps(steps, replace(QUICK, assumptions=BROKEN_ASSUMPTIONS[assumption]))

    assert invariant in {violation.invariant for violation in broken.violations}
