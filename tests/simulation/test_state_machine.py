"""Hypothesis draws the workload and the faults, so that a failure shrinks to a few steps."""

from contextlib import ExitStack

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from gisrelay.simulations import strategies
from gisrelay.simulations.fake_gis import Assumptions
from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT
from gisrelay.simulations.trials.setting import Conditions
from gisrelay.simulations.trials.steps import (
    Action,
    Blackout,
    Deny,
    JumpClock,
    Kill,
    Operate,
    Outage,
    Script,
    Submit,
    Version,
    Wait,
)
from gisrelay.simulations.trials.trial import Trial
from gisrelay.simulations.virtual.chance import Mishap
from tests.simulation import mutants
from tests.support import DAY, HOUR

durations = st.sampled_from([HOUR, 1, 12, 25, 330, 2 * HOUR, 2 * DAY])
few, flags = st.integers(0, 1), st.booleans()
versions = st.builds(
    Version,
    number=st.integers(0, 2),
    area=st.integers(1, 3),
    org=few,
    house=few,
    closed=flags,
    in_premises=flags,
    contract=few,
    successor=flags,
)
faults = st.builds(
    Script,
    strategies.faults(),
    on=st.sampled_from([IMPORT, EXPORT]),
    times=st.sampled_from([1, 2, 6]),
    skip=few,
    stored=st.integers(0, 3),
    seconds=durations | st.none(),
)
mishaps = st.builds(Script, st.sampled_from(Mishap), skip=st.integers(0, 20))
upheavals = st.one_of(
    st.builds(Deny, few, st.none() | few, flags, durations),
    st.builds(Outage, st.sampled_from(Blackout), durations),
    st.builds(JumpClock, durations | st.just(-HOUR)),
    st.builds(Kill, durations),
)


class Exchange(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.trial = None

    @initialize(workers=st.integers(1, 2), lag=st.sampled_from([0, 290]))
    def begin(self, workers, lag):
        timing = {"give_up_after": HOUR, "retry": [5, 30, 900], "recheck": [900, 5 * DAY]}
        assumptions = Assumptions(export_lag_seconds=lag)
        conditions = Conditions(workers=workers, timing=timing, assumptions=assumptions)
        self.trial = self.stack.enter_context(Trial(conditions))

    @rule(
        ahead=st.lists(faults, max_size=2),
        batch=st.lists(versions, min_size=1, max_size=4),
        then=durations,
    )
    def submit(self, ahead, batch, then):
        self.trial.play(*ahead, Submit(tuple(batch)), Wait(then))

    @rule(step=faults | mishaps | upheavals)
    def go_wrong(self, step):
        self.trial.play(step)

    @rule(action=st.sampled_from(Action), pick=st.integers(0, 3))
    def operate(self, action, pick):
        self.trial.play(Operate(action, pick))

    @rule(seconds=durations)
    def wait(self, seconds):
        self.trial.play(Wait(seconds))

    @invariant()
    def nothing_is_violated_so_far(self):
        assert self.trial.violations == []

    def teardown(self):
        with self.stack:
            assert self.trial is None or self.trial.finish() == []


def test_no_sequence_of_work_and_faults_breaks_an_invariant():
    run_state_machine_as_test(Exchange, settings=settings(max_examples=30, stateful_step_count=15))


def test_a_failure_shrinks_to_a_few_steps(mutation):
    mutants.a_new_guid_on_resend(mutation)
    options = settings(stateful_step_count=10, report_multiple_bugs=False)

    with pytest.raises(AssertionError) as caught:
        run_state_machine_as_test(Exchange, settings=options)

    assert mutation.raised == []
    story = "\n".join(caught.value.__notes__)
    assert (
        1
        <= sum(story.count(f".{step}(") for step in ("submit", "go_wrong", "operate", "wait"))
        <= 3
    )
