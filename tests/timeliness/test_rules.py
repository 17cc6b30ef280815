"""Deadline rules, and the deadline and time of acceptance that an outcome keeps."""

from datetime import datetime

import pytest

import gisrelay
from gisrelay.domain.timeliness.rules import due_by_rule
from gisrelay.operations import load_registry
from gisrelay.settings_deadlines import deadline_rules
from gisrelay.simulations.month import BILLS
from tests.console.support import client_of, text
from tests.month.support import altered, given, put
from tests.support import DAY
from tests.timeliness.support import DUE, M, lines, send_rejected, with_accounts


@pytest.mark.parametrize(
    ("rule", "period", "due"),
    [
        ({"day": 15}, "2026-12", "2027-01-15T23:59:59+03:00"),
        ({"day": 31}, "2026-01", "2026-02-28T23:59:59+03:00"),
        ({"day": "last"}, "2028-01", "2028-02-29T23:59:59+03:00"),
        ({"day": 25, "months_after": 0}, "2026-11", "2026-11-25T23:59:59+03:00"),
        ({"day": 1, "zone": "Asia/Vladivostok"}, "2026-11", "2026-12-01T23:59:59+10:00"),
    ],
)
def test_a_rule_gives_the_end_of_a_day(rule, period, due):
    rules = deadline_rules([{"operation": "bills"} | rule], load_registry())

    assert due_by_rule(rules, BILLS, period) == datetime.fromisoformat(due).timestamp()
    assert due_by_rule(rules, "importMeteringDeviceValues", period) is None


def test_the_latest_rule_that_covers_a_month_counts():
    tables = [{"since": "2026-03", "day": 5}, {"since": "01.2026", "day": 10}]
    rules = deadline_rules([{"operation": BILLS} | each for each in tables], load_registry())

    found = [due_by_rule(rules, BILLS, each) for each in ("2025-12", "2026-02", "2026-03")]

    assert found == [None, rules[1].due("2026-02"), rules[0].due("2026-03")]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"operation": "bills", "day": 15}, "deadlines: must be a list of rules"),
        ([{"operation": "bils", "day": 1}], "deadlines[0].operation: must be an import whose"),
        ([{"operation": "accounts", "day": 1}], "expected one of readings, bills, payments"),
        ([{"operation": "bills"}], "deadlines[0].day: must be a day of the month"),
        ([{"operation": "bills", "day": 32}], "deadlines[0].day: "),
        ([{"operation": "bills", "day": True}], "deadlines[0].day: "),
        ([{"operation": "bills", "day": 1, "months_after": -1}], "deadlines[0].months_after: "),
        ([{"operation": "bills", "day": 1, "zone": "Asia/Omks"}], "did you mean Asia/Omsk?"),
        (
            [{"operation": "bills", "day": 1, "since": "2026"}],
            "deadlines[0].since: must be a month",
        ),
        (
            [{"operation": "bills", "day": 1, "zona": "UTC"}],
            "[0].zona: unknown field; did you mean",
        ),
        ([{"operation": n, "day": 1} for n in ("bills", BILLS)], "deadlines[1]: is for the same"),
    ],
)
def test_a_bad_rule_is_refused_with_its_place(tmp_path, given, cause):
    with pytest.raises(gisrelay.SettingsError) as caught:
        gisrelay.connect(database=tmp_path / "relay.db", deadlines=given)

    assert cause in str(caught.value)
    assert caught.value.text.render("ru") != str(caught.value)


def test_an_outcome_keeps_its_deadline_and_time_wherever_it_is_told(make_box, database):
    box, handled = make_box(database=database), []
    box.relay.on_outcome("keep")(handled.append)
    with_accounts(box, 1)
    (first,) = put(box, M.bill("1"))
    assert (first.outcome().due, first.outcome().accepted_at) == (DUE, None)
    box.relay.run_until_idle()
    at = next(each.at for each in first.history() if each.name == "Settled")
    assert [(each.due, each.accepted_at) for each in box.relay.results(first.key)] == [(DUE, at)]

    box.advance(DAY)
    (second,) = given(box, altered(M.bill("1", "200"), due="2026-03-01"))

    feed = [each for each in box.relay.outcomes() if each.key == first.key]
    assert feed == handled[1:]
    assert [(n.due, n.accepted_at) for n in feed] == [
        (n.outcome().due, n.outcome().accepted_at) for n in (first, second)
    ]
    assert (feed[0].due, feed[0].accepted_at, feed[1].due.month) == (DUE, at, 3)
    then = box.relay.history(first.key, at=at)
    assert [(n.due, n.accepted_at) for n in (then[0], then[-1])] == [(DUE, None), (DUE, at)]
    assert lines(box)["bill 1"].due == DUE


def test_a_record_that_misses_a_rule_is_late_everywhere_but_a_correction_is_not(eventful):
    (deadline,) = eventful.relay.summary().deadlines
    listed = text(client_of(eventful.relay).get("/records?status=late"))

    assert (deadline.late, deadline.first) == (1, ["bill 7 2025-12"])
    assert "bill 7 2025-12" in listed
    assert "bill 12" not in listed


def test_a_changed_rule_moves_no_deadline_that_a_record_has(make_box, tmp_path):
    strict = make_box(database=tmp_path / "relay.db")
    with_accounts(strict, 1, 2, 3, 4)
    send_rejected(strict, M.bill("1"), M.bill("4"))
    put(strict, M.bill("2"))

    lax = make_box(
        seed=1, database=tmp_path / "relay.db", deadlines=[{"operation": BILLS, "day": 28}]
    )
    lax.advance(20 * DAY)
    put(
        lax,
        M.bill("1", "200"),
        M.bill("2"),
        M.bill("3"),
        altered(M.bill("4", "4"), due="2026-02-01"),
    )
    lax.relay.audit.rebuild()

    found = lines(lax)
    assert [(n.due.day, n.on_time) for n in found.values()] == [
        (15, False),
        (15, False),
        (28, None),
        (1, None),
    ]
    assert found["bill 4"].remarks() == ["The deadline was put off from 2026-01-15 23:59:59."]


def test_a_new_rule_reaches_an_unsettled_record_that_is_submitted_again(make_box, tmp_path):
    before = make_box(database=tmp_path / "relay.db", deadlines=[])
    with_accounts(before, 1, 2, 3)
    given(before, M.bill("1"))
    put(before, M.bill("2"), altered(M.bill("3"), due="2026-01-20"))

    after = make_box(seed=1, database=tmp_path / "relay.db")
    put(after, *map(M.bill, "123"))

    assert [each.due and each.due.day for each in lines(after).values()] == [None, 15, 20]
    assert after.relay.audit.verify().flaws == []
