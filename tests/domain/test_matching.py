"""Rules 1, 5 and 7: finding a record's row in a snapshot or a read-back, and failed exports."""

from dataclasses import replace

import pytest

from gisrelay.domain.codes import Meaning
from gisrelay.domain.matching import drift, failed_exports, findings, locating, read_back, snapshot
from gisrelay.domain.matching.facts import Claims, Twin
from gisrelay.domain.matching.failed_exports import FailedExport, Failure
from gisrelay.domain.matching.snapshot import Conclusion, Create, Update
from gisrelay.domain.recipes.rows import Held
from gisrelay.domain.record.events import Basis, Checked, Deferred, Finding, ReadFailed
from gisrelay.domain.record.state import Answers, ReadProgress
from tests.domain.facts import (
    EXPORT,
    JUST_NOW,
    LAGS_TO,
    Toy,
    accepted,
    export,
    item,
    record,
    row,
    subject,
)

A, B = row("a", number="7"), row("b", number="7")
A_RENUMBERED, A_CHANGED = row("a", number="6"), row("a", number="7", area="1")
A_CLOSED = replace(A, closed=True)
NEW, UPDATE = subject(), subject(accepted(), item(2))
NOBODY_S = Claims()
READ_AGAIN = ReadFailed(2, EXPORT, missed=True)


@pytest.mark.parametrize(
    ("about", "rows", "claims", "just_written", "found"),
    [
        pytest.param(NEW, [], NOBODY_S, (), Finding.NOTHING, id="no row"),
        pytest.param(NEW, [A], NOBODY_S, (), A, id="by key"),
        pytest.param(NEW, [A, B], NOBODY_S, (), Finding.SEVERAL, id="two rows"),
        pytest.param(NEW, [A_CLOSED], NOBODY_S, (), Finding.NOTHING, id="key given up"),
        pytest.param(NEW, [A], Claims({"a": "x"}), (), Finding.TAKEN, id="another's row"),
        pytest.param(NEW, [A], Claims(keys={"7"}), (), Finding.TAKEN, id="another's key"),
        pytest.param(NEW, [A], Claims({"a": "x"}), {"x"}, Finding.NOTHING, id="owner just wrote"),
        pytest.param(UPDATE, [A, B], NOBODY_S, (), A, id="by id"),
        pytest.param(UPDATE, [A_RENUMBERED], NOBODY_S, (), A_RENUMBERED, id="to a free key"),
        pytest.param(UPDATE, [A_RENUMBERED, B], NOBODY_S, (), Finding.TAKEN, id="to a used key"),
        pytest.param(UPDATE, [A_CLOSED, B], NOBODY_S, (), B, id="closed in the portal"),
    ],
)
def test_a_record_s_row_is_found_by_id_or_else_by_key(about, rows, claims, just_written, found):
    index = export(*rows).rows
    gis_id = locating.id_to_look_for(about, index)
    matches = locating.matches(about.ours, gis_id, index, claims, just_written)

    assert locating.choose(about, matches, by_id=bool(gis_id)) == found


JUST_WRITTEN = subject(accepted(at=JUST_NOW), item(2), written=A)
BY_AN_OPERATOR_S_WORD = subject(accepted(basis=Basis.OPERATOR, at=JUST_NOW), item(2), written=A)
WAIVED = subject(accepted(), item(2, answers=Answers(waived={Finding.WITHHELD})))


@pytest.mark.parametrize(
    ("about", "found", "gis_id", "plan"),
    [
        (NEW, Finding.NOTHING, None, Create()),
        (NEW, Finding.SEVERAL, None, Conclusion(Finding.SEVERAL)),
        (NEW, A, None, Update("a", A)),
        (subject(adopt=True), replace(A, draft=True), None, Conclusion(Finding.NOTHING, "a")),
        (JUST_WRITTEN, A, "a", Update("a", A)),
        (JUST_WRITTEN, A_CHANGED, "a", Deferred(2, EXPORT)),
        (JUST_WRITTEN, Finding.NOTHING, "a", Update("a", A, is_shown=False)),
        (BY_AN_OPERATOR_S_WORD, Finding.NOTHING, "a", Conclusion(Finding.NOTHING, "a")),
        (UPDATE, Finding.NOTHING, "a", READ_AGAIN),
        (WAIVED, Finding.NOTHING, "a", Conclusion(Finding.NOTHING, "a")),
        (subject(item(submitted_at=JUST_NOW)), Finding.NOTHING, "a", Deferred(1, EXPORT)),
    ],
)
def test_a_snapshot_plans_a_creation_an_update_or_a_wait(about, found, gis_id, plan):
    assert snapshot.plan(about, export(), found, gis_id) == plan


@pytest.mark.parametrize(
    ("rows", "before", "covered", "finding"),
    [
        ([A], None, True, Finding.OURS),
        ([A], A.view, True, Finding.OURS_AS_BEFORE),
        ([replace(A, compared_in_full=False)], A.view, True, Finding.OURS_IN_PART),
        ([replace(A, draft=True)], None, True, Finding.OURS_IN_PART),
        ([A_CHANGED], A_CHANGED.view, True, Finding.AS_BEFORE),
        ([A_CHANGED], None, True, Finding.OTHER),
        ([A, B], None, True, Finding.SEVERAL),
        ([], None, True, Finding.NOTHING),
        ([], None, False, Finding.NOT_COVERED),
        ([], A_CHANGED.view, True, Finding.NOT_COVERED),
    ],
)
def test_a_read_back_compares_content(rows, before, covered, finding):
    assert findings.in_read_back(NEW.ours, rows, before=before, covered=covered)[0] is finding


PAID = replace(row("p", amount="5"), likeness=("bill",))


@pytest.mark.parametrize(
    ("facts", "finding"),
    [
        ({}, Finding.OURS),
        ({"held": Held(alike=("p",))}, Finding.NOTHING),
        ({"claims": Claims({"p": "x"})}, Finding.NOTHING),
        ({"erased": {"p"}}, Finding.NOTHING),
        ({"twins": [Twin(PAID.view)]}, Finding.SEVERAL),
        ({"twins": [Twin("another amount")]}, Finding.OURS),
    ],
)
def test_a_row_with_no_key_is_ours_only_if_nothing_else_explains_it(facts, finding):
    sent = item(snapshot=Checked(1, EXPORT, Finding.NOTHING, LAGS_TO))
    about = subject(sent, data=PAID.data, ours={"likeness": PAID.likeness})
    facts = {"held": Held(), "claims": NOBODY_S, "erased": (), "twins": ()} | facts

    assert read_back.among_alike(about, about.ours, export(PAID).rows, **facts)[0] is finding


FAILED, MISSED = ReadFailed(1, EXPORT), ReadFailed(1, EXPORT, missed=True)


@pytest.mark.parametrize(
    ("state", "error", "size", "is_snapshot", "failure"),
    [
        ({}, Meaning.BAD_REFERENCE, 5, True, Failure(ReadFailed(1, EXPORT, limit=3))),
        ({}, Meaning.TRANSIENT, 5, True, Failure(FAILED)),
        (
            {"reads": ReadProgress(failures=1)},
            Meaning.TRANSIENT,
            5,
            True,
            Failure(ReadFailed(1, EXPORT, limit=3, guess=True)),
        ),
        ({}, Meaning.MAINTENANCE, 5, True, Failure(FAILED)),
        ({}, Meaning.BAD_HOUSE, 5, True, Failure(FAILED, is_final=True)),
        ({}, Meaning.BAD_REFERENCE, 1, True, Failure(FAILED, is_final=True)),
        ({"linked_at": JUST_NOW}, Meaning.BAD_REFERENCE, 1, True, Failure(FAILED)),
        ({}, Meaning.BAD_REFERENCE, 1, False, Failure(MISSED)),
        (
            {"reads": ReadProgress(misses=3)},
            Meaning.BAD_REFERENCE,
            1,
            False,
            Failure(MISSED, is_final=True),
        ),
    ],
)
def test_a_failed_export_is_halved_repeated_or_final(state, error, size, is_snapshot, failure):
    failed = FailedExport(EXPORT, {error}, size, LAGS_TO, is_snapshot)
    recipe = Toy(reads_at_most=10)

    assert failed_exports.on_failure(record(item(**state)), recipe, A, failed) == failure


@pytest.mark.parametrize(
    ("ours", "is_snapshot", "is_empty"),
    [
        (A, True, False),
        (replace(A, refused_twice=True), True, True),
        (replace(A, refused_twice=True), False, False),
        (replace(A, refused_twice=True, amends=True), True, False),
        (replace(A, needs=("house",)), True, True),
    ],
)
def test_a_bad_reference_means_nothing_only_where_that_cannot_double(ours, is_snapshot, is_empty):
    failed = FailedExport(EXPORT, {Meaning.BAD_REFERENCE}, 1, LAGS_TO, is_snapshot)

    assert failed_exports.is_as_good_as_empty(record(item()), Toy(), ours, failed) is is_empty


@pytest.mark.parametrize(("now", "can_judge"), [(JUST_NOW, True), (LAGS_TO - 1, False)])
def test_an_export_from_before_the_clock_was_set_back_shows_no_drift(now, can_judge):
    assert drift.can_judge(record(accepted()), export(A), now) is can_judge
