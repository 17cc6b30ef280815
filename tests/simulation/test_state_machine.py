"""Hypothesis draws the workload and the faults, so that a failure shrinks to a few steps."""

from contextlib import ExitStack

import pytest
from hypothesis import Phase, settings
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
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import BILLS, HOUSES, METERS, PAYMENTS, READINGS
from gisrelay.simulations.trials.conditions import Conditions
from gisrelay.simulations.trials.households import payment_by_account
from gisrelay.simulations.trials.steps import (
    Action,
    Alter,
    Alteration,
    BackUp,
    BankReports,
    Blackout,
    Deed,
    Deny,
    Edit,
    Existing,
    Force,
    Hand,
    JumpClock,
    Kill,
    OldRow,
    Operate,
    Outage,
    Outsider,
    Repair,
    Repeat,
    Restore,
    RunDiff,
    Script,
    Spelling,
    StepClock,
    Submit,
    Version,
    Wait,
)
from gisrelay.simulations.trials.trial import Trial
from gisrelay.simulations.virtual.chance import Mishap
from tests.simulation import harm_mutants, mutants
from tests.simulation.scenes import M, N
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
    payer=st.integers(0, 2),
    living_area=few,
    clears=flags,
)
spellings = st.none() | st.sampled_from(Spelling)


def faults_on(*operations):
    return st.builds(
        Script,
        strategies.faults(),
        on=st.sampled_from(operations),
        times=st.sampled_from([1, 2, 6]),
        skip=few,
        stored=st.integers(0, 3),
        seconds=durations | st.none(),
    )


account_faults = faults_on(IMPORT, EXPORT)
month_faults = faults_on(PAYMENTS, BILLS, METERS, READINGS, HOUSES, IMPORT, None)
mishaps = st.builds(Script, st.sampled_from(Mishap), skip=st.integers(0, 20))
upheavals = st.one_of(
    st.builds(Deny, few, st.none() | few, flags, durations),
    st.builds(Outage, st.sampled_from(Blackout), durations),
    st.builds(JumpClock, durations | st.just(-HOUR)),
    st.builds(StepClock, durations),
    st.builds(Kill, durations),
)
comparisons = st.one_of(
    st.builds(Alter, st.sampled_from(Alteration), few),
    *(st.builds(step, st.integers(0, 5)) for step in (RunDiff, Repair, Force)),
)
restores = st.builds(Restore, flags, st.sampled_from([HOUR, 61]))
workers, lags = st.integers(1, 2), st.sampled_from([0, 290])

STORIES = (
    [M.building(), M.building(FloorCount=6)],
    [M.flat(N), M.flat(N, TotalArea="50")],
    [M.account(N), M.account(N, TotalSquare=50)],
    [M.bill(N), M.bill(N, "120"), M.withdrawal(N), M.bill(N, "90")],
    [M.meter(N), M.archiving(N), M.meter(N, MeteringDeviceNumber=f"N-{N}")],
    [M.reading(N), M.reading(N, "13")],
    [payment_by_account(M, N, 3)],
    [M.payment(N), M.payment(N, serial=2)],
)


class Exchange(RuleBasedStateMachine):
    """The rules that every workload shares: faults, operator actions, waits and edits."""

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.trial = None

    def start(self, workers, lag, variants=()):
        conditions = Conditions(
            workers=workers,
            timing={"give_up_after": HOUR, "retry": [5, 30, 900], "recheck": [900, 5 * DAY]},
            assumptions=Assumptions(export_lag_seconds=lag),
            variants=tuple(variants),
        )
        self.trial = self.stack.enter_context(Trial(conditions))

    @rule(step=account_faults | mishaps | upheavals)
    def go_wrong(self, step):
        self.trial.play(step)

    @rule(action=st.sampled_from(Action), pick=st.integers(0, 3))
    def operate(self, action, pick):
        self.trial.play(Operate(action, pick))

    @rule(seconds=durations)
    def wait(self, seconds):
        self.trial.play(Wait(seconds))

    @rule(step=st.builds(Repeat, flags) | st.builds(Edit, few) | comparisons)
    def repeat_or_edit(self, step):
        self.trial.play(step)

    @invariant()
    def nothing_is_violated_so_far(self):
        assert self.trial.violations == []

    def teardown(self):
        with self.stack:
            assert self.trial is None or not (found := self.trial.finish()), found


class Accounts(Exchange):
    @initialize(workers=workers, lag=lags)
    def begin(self, workers, lag):
        self.start(workers, lag)

    @rule(
        ahead=st.lists(account_faults, max_size=2),
        batch=st.lists(versions, min_size=1, max_size=4),
        then=durations,
    )
    def submit(self, ahead, batch, then):
        self.trial.play(*ahead, Submit(tuple(batch)), Wait(then))


class BillingMonth(Exchange):
    """One flat's month. Each record's versions come in order, but records interleave freely."""

    @initialize(
        workers=workers,
        lag=lags,
        variants=st.lists(st.sampled_from(Variant), unique=True),
        old=st.lists(spellings, max_size=4),
        placed=st.integers(0, 5),
    )
    def begin(self, workers, lag, variants, old, placed):
        self.start(workers, lag, variants)
        self.stories = [list(story) for story in STORIES]
        rows = [OldRow(story[0], each) for story, each in zip(STORIES, [None, *old], strict=False)]
        self.trial.play(Existing(tuple(rows if old else ())))
        # A short run would seldom reach a payment, so some of its parents are submitted at once.
        self.trial.play(Hand(self.take(range(5 - placed))), Wait(HOUR), BackUp())

    def take(self, picks):
        return tuple(self.stories[pick].pop(0) for pick in picks if self.stories[pick])

    @rule(
        ahead=st.lists(month_faults, max_size=2),
        picks=st.lists(st.sampled_from(range(len(STORIES))[::-1]), min_size=1, max_size=5),
        reported=flags,
        then=durations,
    )
    def submit(self, ahead, picks, reported, then):
        entries = self.take(picks)
        payments = tuple(each for each in entries if reported and each.operation == PAYMENTS)
        self.trial.play(*ahead, BankReports(payments), Wait(HOUR), Hand(entries), Wait(then))

    @rule(step=st.builds(Outsider, st.sampled_from(Deed)) | st.just(BackUp()) | restores)
    def intrude_or_restore(self, step):
        self.trial.play(step)


@pytest.mark.parametrize(("machine", "examples"), [(Accounts, 25), (BillingMonth, 15)])
def test_no_sequence_of_work_and_faults_breaks_an_invariant(machine, examples):
    options = settings(max_examples=examples, stateful_step_count=15)

    run_state_machine_as_test(machine, settings=options)


def test_the_months_reach_a_payment_that_a_bank_has_reported(mutation):
    harm_mutants.overlooking_a_bank_s_report(mutation)
    options = settings(stateful_step_count=10, phases=[Phase.generate], report_multiple_bugs=False)

    with pytest.raises(AssertionError) as caught:
        run_state_machine_as_test(BillingMonth, settings=options)

    assert harm_mutants.PAID_TWICE.words in str(caught.value)
    assert mutation.raised == []


def test_a_failure_shrinks_to_one_record(mutation):
    mutants.a_new_guid_on_resend(mutation)
    phases = [Phase.generate, Phase.shrink]
    options = settings(stateful_step_count=10, phases=phases, report_multiple_bugs=False)

    with pytest.raises(AssertionError) as caught:
        run_state_machine_as_test(Accounts, settings=options)

    assert mutation.raised == []
    story = "\n".join(caught.value.__notes__)
    # The faults are not counted: several lost requests in a row are a smallest case too.
    assert (story.count(".submit("), story.count("Version(")) == (1, 1), story
