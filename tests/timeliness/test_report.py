"""What a house's report says of each record, and which accounts and meters it expects."""

import io
import json
import re
import time

import openpyxl
import pytest
from click.testing import CliRunner

import gisrelay
from gisrelay.adapters.store.sqlite import Sqlite
from gisrelay.audit.formats.v2_house import Line
from gisrelay.cli import main
from gisrelay.cli.options import Time
from gisrelay.simulations.month import ACCOUNTS, Entry, Month
from tests.audit.support import evidence, execute
from tests.cli.test_docs import typed
from tests.month.support import altered, given, put
from tests.support import CLOSED, DAY, HOUSE, ORG, OTHER_HOUSE, blocks
from tests.timeliness.support import (
    DUE,
    PERIOD,
    STORIES,
    M,
    lines,
    plain_account,
    report,
    with_accounts,
)


def test_each_story_is_told_truly(eventful):
    found = lines(eventful)

    assert [(key, n.status, n.timeliness, n.on_time) for key, n in found.items()] == [
        (key, *story) for key, story in STORIES.items()
    ]
    corrected, withdrawn, anew = (found[f"bill {number}"] for number in (2, 4, 11))
    assert corrected.accepted_at < DUE < corrected.corrected_at
    assert withdrawn.accepted_at < DUE < withdrawn.withdrawn_at
    assert (anew.due, anew.withdrawn_at, anew.corrected_at) == (DUE, None, None)
    assert anew.placed_before_at < DUE < anew.accepted_at
    assert "since withdrawn or replaced, was accepted 2026-01-01" in anew.remarks()[0]
    assert [found[f"bill {n}"].basis for n in (1, 5, 6, 7)] == [
        "result",
        "read-back",
        "operator",
        None,
    ]
    assert found["bill 6"].remarks() == ["Accepted on an operator's word."]
    assert "later version" in found["bill 12"].remarks()[0]


def test_a_key_that_passes_to_another_meter_or_month_takes_no_time_along(make_box):
    box = make_box(deadlines=[{"operation": "readings", "day": 15}])
    given(box, M.building(), *M.household("1")[:3], *M.household("2")[:3])
    given(box, altered(M.reading("1"), key="reading"), M._replace(month=11).bill("1"))
    given(box, M._replace(month=11).withdrawal("1"))
    box.advance(20 * DAY)
    given(box, altered(M.reading("2"), key="reading"), altered(M.bill("1"), key="bill 1 2025-11"))

    reading, bill = report(box).lines
    bundle = evidence(box.relay.audit.export(org=ORG, house=HOUSE, period=PERIOD))

    assert (reading.timeliness, reading.corrected_at) == ("late", None)
    assert reading.placed_before_at < DUE < bill.accepted_at
    assert bill.placed_before_at is None
    assert [
        (n.timeliness(box.now), bool(n.placed_before_at)) for n in map(Line, bundle["records"])
    ] == [
        ("late", True),
        ("no-deadline", False),
    ]


def test_an_account_has_no_bill_unless_gis_holds_one(eventful):
    found = report(eventful)

    assert [(n.number, n.submitted and n.submitted.timeliness) for n in found.no_bill] == [
        ("4", "withdrawn"),
        ("7", "overdue"),
        ("8", "not-yet-due"),
        ("9", "cancelled"),
        ("10", None),
    ]
    assert found.counts == {
        "accounts": (13, 0, 0),
        "readings": (0, 0, 0),
        "bills": (8, 5, 4),
        "payments": (1, 0, 0),
    }


@pytest.mark.parametrize(("days", "timeliness"), [(1, "on-time"), (20, "confirmed-late")])
def test_a_row_that_gis_had_already_counts_from_when_it_was_seen(box, days, timeliness):
    with_accounts(box, 1)
    backup = box.back_up()
    given(box, M.bill("1"))
    box.restore(backup, marks=False)
    box.advance(days * DAY)

    box.relay.submit_many(M.bill("1").operation, [M.bill("1").record], adopt=True)
    box.relay.run_until_idle()

    line = lines(box)["bill 1"]
    assert (line.basis, line.timeliness) == ("adoption", timeliness)


def test_only_accounts_that_were_open_in_the_month_need_a_bill(box):
    with_accounts(box, 1, 2, 3, 4)
    given(box, plain_account(2, Closed=CLOSED | {"CloseDate": "2025-12-10"}))
    supplied = plain_account(6, isRSOAccount=True)
    del supplied.record["data"]["isUOAccount"]
    put(box, supplied, plain_account(7))
    box.relay.operator("anna").cancel("account 7")
    box.relay.operator("anna").erase("account 3")
    box.advance(70 * DAY)
    put(box, plain_account(8))

    def expected(period):
        return "".join(each.number for each in report(box, period=period).no_bill)

    assert list(map(expected, ("2025-12", "2026-01", "2026-03"))) == ["1246", "146", "1468"]
    assert report(box).counts["accounts"] == (3, 1, 0)


def test_an_account_counts_from_its_first_bill_however_late_it_was_submitted(box):
    with_accounts(box, 1)
    box.advance(40 * DAY)
    with_accounts(box, 2, 3)
    given(box, M.bill("2"))

    months = [report(box, period=each) for each in ("2025-11", PERIOD, "2026-01")]

    assert [each.counts["accounts"].placed for each in months] == [1, 2, 2]
    assert [[n.number for n in each.no_bill] for each in months] == [["1"], ["1"], ["1", "2"]]


def test_an_account_needs_no_bill_before_its_creation_date(make_box, newest):
    box = make_box(schemas=newest)
    put(box, plain_account(1), plain_account(2, CreationDate="2026-01-01T10:00:00"))

    assert [len(report(box, period=each).no_bill) for each in (PERIOD, "2026-01")] == [1, 2]


def test_a_live_meter_needs_a_reading_of_the_month(box):
    households = (each for number in "1234" for each in M.household(number)[:3])
    given(box, M.building(), *households, M.reading("1"), M._replace(month=11).reading("2"))
    given(box, M.archiving("3"))
    for_december = Month(ORG, HOUSE, 2025, 11).reading("4")
    for_december.record["data"]["OneRateDeviceValue"]["CurrentValue"][0]["Period"] = {
        "Year": 2025,
        "Month": 12,
    }
    put(box, altered(for_december, key="taken early"))

    def lacking(period):
        found = report(box, period=period).no_reading
        return [(each.number, each.submitted and each.submitted.key) for each in found]

    assert lacking(PERIOD) == [("M-2", None), ("M-3", None), ("M-4", "taken early")]
    assert lacking("2026-01") == [("M-1", None), ("M-2", None), ("M-4", None)]
    assert lacking("2019-01") == []


def test_a_record_with_no_month_is_listed_in_that_of_its_deadline(box):
    given(box, Entry(ACCOUNTS, plain_account(1).record | {"due": "2025-12-31"}), plain_account(2))

    assert [(key, n.timeliness) for key, n in lines(box).items()] == [("account 1", "late")]
    assert lines(box, period="2026-01") == {}


@pytest.mark.parametrize(
    ("house", "period", "cause"),
    [
        (OTHER_HOUSE, PERIOD, "house: the organisation has no record in the house"),
        ("ул. Небывалая", PERIOD, "house: "),
        (HOUSE, "2025-13", "period: must be a month"),
    ],
)
def test_a_mistyped_house_or_month_is_refused(eventful, house, period, cause):
    with pytest.raises(gisrelay.InvalidRecordError, match=cause):
        report(eventful, house, period)


def test_every_cell_of_the_workbook_is_text(box):
    with_accounts(box, "007", 8)
    put(box, altered(M.bill("007"), key="=1+1"))
    box.relay.org(ORG).write_report(HOUSE, PERIOD, file := io.BytesIO())

    book = openpyxl.load_workbook(file)

    assert {n.data_type for sheet in book for row in sheet for n in row if n.value} == {"s"}
    assert list(book["Записи"].values)[1][:6] == (
        *("Платёжные документы", "=1+1", "В пути"),
        *("15.01.2026 23:59:59", None, "Срок не наступил"),
    )
    lacking = list(book["Счета без платёжного документа"].values)[1:]
    assert [row[1:3] for row in lacking] == [("007", "=1+1"), ("8", None)]


def test_the_manuals_examples_run(eventful, tmp_path, monkeypatch, capsys):
    how_to, reference = "docs/how-to/prove-it-was-on-time.md", "docs/reference/deadlines.md"
    monkeypatch.delenv("GISRELAY_CONFIG", raising=False)
    monkeypatch.chdir(tmp_path)
    named = {"ORG": ORG, "HOUSE": HOUSE, "ANCHOR": eventful.relay.audit.seal()}
    execute(str(eventful.store.database), "VACUUM INTO 'gisrelay.db'")
    monkeypatch.setattr(Sqlite, "now", lambda _: eventful.now)

    for page in (reference, how_to):
        (tmp_path / "gisrelay.toml").write_text(blocks(page, "toml")[0])
        gisrelay.connect().close()
    printed = typed(re.sub("[A-Z]{3,}", lambda name: named[name[0]], "".join(blocks(how_to, "sh"))))
    exec(blocks(reference, "python")[0], named | {"relay": eventful.relay})

    assert blocks(how_to, "text")[0] in printed
    assert capsys.readouterr().out.endswith("'bill 13 2025-12']\n['4', '7', '8', '9', '10']\n")


def test_a_date_ends_at_midnight_in_moscow_wherever_the_command_runs(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Vladivostok")
    time.tzset()
    try:
        at = Time(end_of_day=True).convert("2026-01-15", None, None)
    finally:
        monkeypatch.undo()
        time.tzset()

    assert at.replace(microsecond=0) == DUE


def test_the_command_prints_and_writes_the_report(eventful, tmp_path, monkeypatch):
    eventful.relay.audit.seal()
    monkeypatch.chdir(tmp_path)
    source = ["--database", str(eventful.store.database)]

    def run(*more, command=("report", "--org", ORG, "--house", HOUSE, "--period", "12.2025")):
        return CliRunner().invoke(main, [*command, *source, *more])

    told = [json.loads(line) for line in run("--json").stdout.splitlines()]
    fields = ("operation", "key", "status", "due", "accepted_at", "on_time")
    assert {tuple(line)[:6] for line in told} == {fields}
    assert (told[0]["due"], told[0]["on_time"]) == ("2026-01-15T20:59:59Z", True)
    assert [n["number"] for n in told if n["status"] == "no-bill"] == ["4", "7", "8", "9", "10"]
    assert "Bills: 8 placed of 13, 5 missing" in run().stdout
    assert [run("-o", name).exit_code for name in ("a.xlsx", "a.csv", "a.html")] == [0, 0, 0]
    assert "account 10;" in (tmp_path / "a.csv").read_text("utf-8-sig")
    assert CliRunner().invoke(main, ["audit", "verify", "a.html"]).exit_code == 0
    assert "a.pdf: the name must end in" in run("-o", "a.pdf").output
    assert run("-o", "a.html").exit_code == 1

    past = run("--at", "2026-01-10", "--json", command=("history", f"bill 2 {PERIOD}")).stdout
    last = json.loads(past.splitlines()[-1])
    assert (last["due"], last["accepted_at"]) == (told[1]["due"], told[1]["accepted_at"])
