import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisrelay.domain.content import Content
from gisrelay.domain.errors import IllegalTransitionError
from gisrelay.domain.message import schedule as message_schedule
from gisrelay.domain.message import state as message_state
from gisrelay.domain.message.events import (
    Acked,
    Attempt,
    Completed,
    Created,
    Entry,
    Lapse,
    SendFailed,
    Sent,
    StateChecked,
    TimedOut,
    Verdict,
)
from gisrelay.domain.message.verdicts import judge
from gisrelay.domain.recipes import spellings
from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.domain.record import fold as record_fold
from gisrelay.domain.record.actions import ANSWERS
from gisrelay.domain.record.decisions import READ_BACK, Ruling
from gisrelay.domain.record.events import Doubt, Finding, ReadOrdered, Submitted
from gisrelay.domain.replies import Line, Result
from gisrelay.domain.timing import Timing, step
from gisrelay.domain.values import GisError, Stage
from tests.support import CLOSED, HOUSE, ORG, OTHER_HOUSE, account, made_up

OURS, OTHER = made_up(1), made_up(2)
CREATED = Created("m", ORG, "importAccountData", HOUSE, Stage.SEND, (Entry("r", 1, OURS),))
SENT = Sent("request")


def fold(*events):
    message = None
    for at, event in enumerate(events):
        message = message_state.evolve(message, event, at)
    return message


@pytest.mark.parametrize(
    "events",
    [
        [SENT],
        [CREATED, CREATED],
        [CREATED, Acked("g")],
        [CREATED, SENT, Acked("g"), SENT],
        [CREATED, SENT, Acked("g"), TimedOut(Lapse.DEADLINE), SENT],
        [CREATED, SENT, StateChecked(1)],
        [CREATED, SENT, TimedOut(Lapse.FAULTS), StateChecked(1)],
        [CREATED, SENT, Completed(), Completed()],
    ],
)
def test_a_history_that_the_table_does_not_allow_cannot_be_folded(events):
    with pytest.raises(IllegalTransitionError):
        fold(*events)


@given(st.lists(st.sampled_from([*Attempt, "crashed"])))
def test_a_message_may_have_arrived_from_its_first_ambiguous_or_crashed_attempt(attempts):
    events, expected = [CREATED], None
    for attempt in attempts:
        if expected is None and attempt in (Attempt.AMBIGUOUS, "crashed"):
            expected = len(events)
        events += [SENT] if attempt == "crashed" else [SENT, SendFailed(attempt, "")]

    message = fold(*events)

    assert message.may_have_arrived_at == expected
    assert (message_schedule.deadline(message, Timing()) is None) == (expected is None)
    assert message_schedule.due_at(message, Timing()) is not None


def test_only_a_record_s_oldest_open_item_can_move():
    record = None
    for number in (1, 2):
        record = record_fold.evolve(record, Submitted(number, ORG, "op", HOUSE, "k", "c"), 0, "r")

    with pytest.raises(IllegalTransitionError, match="not current"):
        record_fold.evolve(record, ReadOrdered(2, "m"), 0, "r")


def test_no_finding_gives_an_open_doubt_a_new_message():
    never_read_back = {
        Finding.TAKEN,
        Finding.UNCLAIMED,
        Finding.NO_ROW,
        Finding.NO_RECIPE,
        Finding.DAMAGED,
        *ANSWERS,
    }
    assert set(READ_BACK) == set(Finding) - never_read_back
    open_rulings = {rulings[Doubt.OPEN] for rulings in READ_BACK.values()}
    assert open_rulings == {Ruling.ACCEPT, Ruling.PROVES_NOTHING, Ruling.OPERATOR}


def errors(*codes):
    return tuple(GisError(code, "") for code in codes)


@pytest.mark.parametrize(
    ("lines", "shared", "verdict"),
    [
        ([Line(OURS, "a")], (), Verdict.ACCEPTED),
        ([Line(OURS, "a"), Line(OURS, "a")], (), Verdict.ACCEPTED),
        ([Line(OURS, "a"), Line(OURS, "b")], (), Verdict.INTERRUPTED),
        ([Line(OURS, "a"), Line(OURS, None, errors("SRV000001"))], (), Verdict.INTERRUPTED),
        ([Line(OURS, "a")], errors("EXP001000"), Verdict.INTERRUPTED),
        ([Line(OTHER, "a")], (), Verdict.INTERRUPTED),
        ([Line(OURS, None, errors("SRV000001"))], errors("EXP001000"), Verdict.REJECTED),
        ([Line(OURS, None, errors("SRV000001", "EXP001000"))], (), Verdict.INTERRUPTED),
        ([], errors("EXP001000"), Verdict.INTERRUPTED),
        ([], errors("AUT011009"), Verdict.DENIED),
        ([Line(OTHER, "a")], errors("AUT011009"), Verdict.INTERRUPTED),
        ([], errors("FMT001300"), Verdict.MALFORMED),
        ([], errors("FMT001300", "SRV000001"), Verdict.SPOILED),
        ([], errors("INT002012"), Verdict.FAILED),
    ],
)
def test_verdicts(lines, shared, verdict):
    (judgement,) = judge(CREATED, Result("g", shared, tuple(lines)))

    assert judgement.verdict is verdict


def test_a_ladder_s_last_step_repeats():
    assert [step((1, 2), tries) for tries in range(4)] == [1, 2, 2, 2]


@given(st.decimals(0, 10**9, places=4), st.decimals(0, 10**9, places=2))
def test_numbers_compare_by_value(first, second):
    assert (spellings.number(f"{first:f}") == spellings.number(f"{second:f}")) == (first == second)
    assert spellings.number(f"0{second:f}00") == spellings.number(f"{second.normalize():f}")


def test_gis_s_own_spelling_of_an_account_compares_equal():
    places = [{"FIASHouseGuid": HOUSE}, {"FIASHouseGuid": OTHER_HOUSE}]
    ours = account(1, Accommodation=places, isUOAccount="true")["data"]
    theirs = ours | {
        "isUOAccount": "1",
        "TotalSquare": "45.5000",
        "Accommodation": [{"FIASHouseGuid": OTHER_HOUSE.upper()}, {"FIASHouseGuid": HOUSE}],
        "PayerInfo": "",
        "CreationDate": "2026-01-01T00:00:00+03:00",
    }

    def row(data):
        return Accounts().ours(Content(data, {}))

    assert row(theirs).view == row(ours).view
    assert row(theirs | {"Closed": CLOSED}).view != row(ours).view
