"""Each scenario passes as the product is, and breaks an invariant once one mistake is made."""

import logging
import uuid
from dataclasses import replace
from types import SimpleNamespace

import pytest

from gisrelay.actors import message_actor, pausing
from gisrelay.actors.delivery import settling
from gisrelay.actors.pacing import RateLimit, Rota
from gisrelay.actors.projections import Projector
from gisrelay.actors.taking import storing
from gisrelay.adapters.store import log, work
from gisrelay.adapters.store.handlers import SqlHandlers
from gisrelay.adapters.store.records import SqlRecords
from gisrelay.simulations.fake_gis import Assumptions, Fault
from gisrelay.simulations.fake_gis.faults import EXPORT
from gisrelay.simulations.invariants import INVARIANTS
from gisrelay.simulations.trials.profiles import BROKEN_ASSUMPTIONS
from gisrelay.simulations.trials.runs import run_steps
from gisrelay.simulations.trials.setting import Conditions
from gisrelay.simulations.trials.steps import (
    Action,
    Await,
    Deny,
    Kill,
    Operate,
    Script,
    Submit,
    Version,
    Wait,
)
from gisrelay.simulations.virtual.chance import Mishap
from gisrelay.simulations.virtual.scheduler import SeededIds
from tests.simulation import mutants
from tests.simulation.month_mutants import MONTH_MISTAKES
from tests.simulation.mutants import wrap
from tests.support import DAY, HOUR

ONE = Submit((Version(1),))
CHANGED = Submit((Version(1, area=2),))
FOUR = Submit(tuple(map(Version, range(4))))
MANY = Submit(tuple(Version(house, org=org, house=house) for org in (0, 1) for house in (0, 1, 2)))
QUICK = Conditions(timing={"give_up_after": HOUR})
LAGGING = Conditions(assumptions=Assumptions(export_lag_seconds=200))

PROTOCOL_MISTAKES = [
    (mutants.a_new_guid_on_resend, "no-duplicates", QUICK, [Script(Fault.LOST_ACK), ONE]),
    (
        mutants.a_crashed_attempt_counted_as_not_sent,
        "true-statuses",
        QUICK,
        [Script(Fault.NO_ANSWER), Script(Fault.REFUSAL), ONE, Await("Batched"), Wait(5), Kill(1)],
    ),
    (
        mutants.a_refusal_that_clears_an_earlier_doubt,
        "true-statuses",
        QUICK,
        [Script(Fault.LOST_ACK), Script(Fault.REFUSAL), ONE],
    ),
    (
        mutants.exp001000_as_a_rejection,
        "true-statuses",
        QUICK,
        [Script(Fault.CRASH, stored=1), ONE],
    ),
    (mutants.a_missing_line_as_a_rejection, "true-statuses", QUICK, [Script(Fault.OMIT_LINE), ONE]),
    (mutants.resending_on_an_open_doubt, "no-duplicates", QUICK, [Script(Fault.HANG_RUNNING), ONE]),
    (
        mutants.existence_in_place_of_content,
        "true-statuses",
        QUICK,
        [ONE, Wait(HOUR), Script(Fault.CRASH), CHANGED],
    ),
    (
        mutants.absence_from_a_partial_export,
        "no-duplicates",
        QUICK,
        [Script(Fault.CRASH, stored=4), Script(Fault.PARTIAL_EXPORT, EXPORT, 2, skip=1), FOUR],
    ),
    (mutants.no_grace_period, "no-duplicates", LAGGING, [Script(Fault.CRASH, stored=1), ONE]),
    (
        mutants.a_doubt_judged_when_the_export_returns,
        "no-duplicates",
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
        "one-in-flight",
        QUICK,
        [Script(Fault.HANG_RUNNING, seconds=600), ONE, Await("Batched"), CHANGED],
    ),
    (
        mutants.no_version_check,
        "legal-history",
        replace(QUICK, workers=2),
        # The first worker freezes with the result in hand, and the second finishes the message.
        [ONE, Await("Acked"), Script(Mishap.STALL_WORKER, skip=2)],
    ),
]


def an_item_that_is_not_stored(patch):
    def store(real, turn, submission):
        filed = submission.filed
        content = replace(filed.content, data={**filed.content.data, "TotalSquare": "1"})
        return real(turn, replace(submission, filed=replace(filed, content=content)))

    wrap(patch, storing, "store", store)


def sending_for_another_organisation(patch):
    wrap(
        patch,
        message_actor,
        "Header",
        lambda real, org, *rest: real(Version(0).record()["org"], *rest),
    )


def no_rate_limit(patch):
    patch.setattr(RateLimit, "spend", lambda *_: None)


def no_cap_on_actors(patch):
    wrap(patch, Rota, "__init__", lambda real, rota, places: real(rota, 100))


def ignoring_pauses(patch):
    patch.setattr(work, "_DUE", work._DUE.partition("AND NOT EXISTS")[0])  # noqa: SLF001
    wrap(
        patch,
        work.SqlWork,
        "due",
        lambda real, *args, limit, only=None: real(*args, limit=limit),
    )


def claims_that_are_not_kept_up(patch):
    def project(real, projector, record, before=None, with_claims=None):
        return real(
            projector, record, before, with_claims=with_claims is None or record.version == 1
        )

    wrap(patch, Projector, "record", project)


def a_chain_that_skips_the_topic(patch):
    wrap(
        patch,
        log,
        "digest",
        lambda real, stream, version, _, state: real(stream, version, "", state),
    )


def logging_a_key(patch):
    def store(real, turn, submission):
        logging.getLogger("gisrelay").info("storing %s", submission.key)
        return real(turn, submission)

    wrap(patch, storing, "store", store)


def unseeded_ids(patch):
    patch.setattr(SeededIds, "guid", lambda _: str(uuid.uuid4()))


def forgetting_a_result(patch):
    patch.setattr(settling, "settle", lambda *_: [])


def a_feed_that_skips(patch):
    wrap(
        patch,
        SqlRecords,
        "settlements",
        lambda real, table, after, limit: real(table, after + 1, limit),
    )


def a_handler_that_is_not_held_behind_a_failure(patch):
    patch.setattr(SqlHandlers, "owed_for", lambda *_: [])


def a_failed_outcome_that_is_dropped(patch):
    patch.setattr(SqlHandlers, "owe", lambda *_: None)


def a_rate_limit_for_each_worker(patch):
    def in_private(real, limit, turn):
        def book(until):
            own[limit] = until

        workers = SimpleNamespace(booked_until=lambda: own.get(limit, 0), book=book)
        return real(limit, SimpleNamespace(now=turn.now, tx=SimpleNamespace(workers=workers)))

    own = {}
    wrap(patch, RateLimit, "free_at", in_private)
    wrap(patch, RateLimit, "spend", in_private)


def a_favourite_organisation(patch):
    wrap(patch, Rota, "queue", lambda real, *args: [[org] for org in sorted(sum(real(*args), []))])  # noqa: RUF017


def a_pause_that_never_ends(patch):
    patch.setattr(pausing, "is_over", lambda *_: False)
    patch.setattr(pausing, "pointless", lambda _: [])


FAILING_HANDLER = replace(QUICK, handler_failures=1)
ONE_AT_A_TIME = Conditions(gis={"connections": 1})

OTHER_MISTAKES = [
    (an_item_that_is_not_stored, "durable", QUICK, [CHANGED]),
    (sending_for_another_organisation, "no-mixing", QUICK, [MANY]),
    (no_rate_limit, "within-limits", Conditions(gis={"requests_per_minute": 3}), [MANY]),
    (
        no_cap_on_actors,
        "within-limits",
        Conditions(gis={"connections": 1, "requests_per_minute": 60_000}),
        [MANY],
    ),
    (ignoring_pauses, "within-limits", QUICK, [Operate(Action.PAUSE), ONE]),
    (ignoring_pauses, "within-limits", QUICK, [Deny(0, None, False, HOUR), MANY]),
    (claims_that_are_not_kept_up, "replayable", QUICK, [ONE]),
    (a_chain_that_skips_the_topic, "chained-and-private", QUICK, [ONE]),
    (logging_a_key, "chained-and-private", QUICK, [ONE]),
    (unseeded_ids, "repeatable", QUICK, [ONE]),
    (forgetting_a_result, "settles", QUICK, [ONE]),
    (a_feed_that_skips, "outcomes-arrive", QUICK, [FOUR]),
    (a_failed_outcome_that_is_dropped, "outcomes-arrive", FAILING_HANDLER, [ONE]),
    (
        a_handler_that_is_not_held_behind_a_failure,
        "outcomes-arrive",
        replace(QUICK, handler_failures=0.5),
        [Submit((Version(1, area=area),)) for area in range(1, 9)],
    ),
    (
        a_rate_limit_for_each_worker,
        "within-limits",
        Conditions(workers=2, gis={"requests_per_minute": 3}),
        [MANY],
    ),
    (a_favourite_organisation, "fair-and-comes-to-rest", ONE_AT_A_TIME, [MANY]),
    (a_pause_that_never_ends, "fair-and-comes-to-rest", QUICK, [Deny(0, None, False, 60), ONE]),
]

MISTAKES = PROTOCOL_MISTAKES + OTHER_MISTAKES + MONTH_MISTAKES


@pytest.mark.parametrize(
    ("mistake", "invariant", "conditions", "steps"),
    [pytest.param(*case, id=case[0].__name__) for case in MISTAKES],
)
def test_the_mistake_is_caught(monkeypatch, mistake, invariant, conditions, steps):
    steps = [*steps, Wait(DAY)]
    assert run_steps(steps, conditions, repeat=True).violations == []

    mistake(monkeypatch)

    caught = run_steps(steps, conditions, repeat=True).violations
    assert invariant in {violation.invariant for violation in caught}, caught


def test_every_invariant_has_been_seen_to_fail():
    seen = {invariant for _, invariant, *_ in MISTAKES}

    assert seen == {kind.name for kind in INVARIANTS}


@pytest.mark.parametrize(
    ("assumption", "invariant", "fault"),
    [
        ("runs-a-guid-once", "no-duplicates", Script(Fault.LOST_ACK)),
        ("finished-is-final", "no-duplicates", Script(Fault.CRASH)),
        ("exports-within-grace", "no-duplicates", Script(Fault.CRASH, stored=1)),
        ("nobody-edits", "no-duplicates", Script(Fault.HANG_RUNNING, seconds=2 * HOUR)),
    ],
)
def test_each_assumption_about_gis_is_needed(assumption, invariant, fault):
    steps = [fault, ONE, Wait(DAY)]
    assert run_steps(steps, QUICK).violations == []

    broken = run_steps(steps, replace(QUICK, assumptions=BROKEN_ASSUMPTIONS[assumption]))

    assert invariant in {violation.invariant for violation in broken.violations}
