"""A house's bundle says what the report says, cannot be altered, and tells of no other house."""

import base64
import re

import pytest

import gisrelay
from gisrelay.audit import report as drawing
from gisrelay.audit.bundle import Bundle
from gisrelay.audit.formats.v2_house import Line
from gisrelay.simulations.month import PAYMENTS
from tests.audit.support import everything_in, evidence
from tests.month.support import given, put
from tests.support import DAY, HOUSE, ORG, OTHER_HOUSE
from tests.timeliness.support import NEXT_DOOR, PERIOD, M, houseless, report, with_accounts


def exported(box, **options):
    return box.relay.audit.export(org=ORG, house=HOUSE, period=PERIOD, **options)


def flaws(tmp_path, text, anchor=None):
    (tmp_path / "house.html").write_text(text, encoding="utf-8")
    return [each.cause for each in gisrelay.verify_bundle(tmp_path / "house.html", anchor).flaws]


def redrawn(changed):
    """What a forger with gisrelay's own code would make of altered evidence."""
    return drawing.render(drawing.msgspec.convert(changed, Bundle))


@pytest.fixture(scope="module")
def text(eventful):
    return exported(eventful, language="en")


def test_it_verifies_and_agrees_with_the_report(eventful, text, tmp_path):
    def times(line):
        found = (line.due, line.accepted_at, line.corrected_at, line.withdrawn_at)
        found += (line.placed_before_at,)
        return [round(n if isinstance(n, float) else n.timestamp()) if n else None for n in found]

    drawn = map(Line, evidence(text)["records"])

    assert [(n.key, n.status, n.timeliness(eventful.now), times(n)) for n in drawn] == [
        (n.key, n.status, n.timeliness, times(n)) for n in report(eventful).lines
    ]
    assert "4; 7; 8; 9; 10" in text
    for each in (text, exported(eventful)):
        assert flaws(tmp_path, each, eventful.relay.audit.seal()) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [(">Late<", ">On time<"), ("<td>rejected", "<td>accepted"), ("-01-15 23", "-01-25 23")],
)
def test_an_edit_of_the_page_is_caught(text, tmp_path, old, new):
    assert old in text
    assert "is not what the evidence says" in flaws(tmp_path, text.replace(old, new, 1))[0]


@pytest.mark.parametrize(
    ("record", "event", "old", "new"),
    [
        (2, -1, rb'"at":17[0-9]+', b'"at":1767300000'),
        (2, 0, rb'"due":17[0-9]+', b'"due":1799999999'),
        (6, -1, b'"rejected"', b'"accepted"'),
    ],
    ids=["time", "deadline", "status"],
)
def test_an_edit_of_an_event_is_caught_though_the_page_is_drawn_anew(
    text, tmp_path, record, event, old, new
):
    changed = evidence(text)
    row = changed["records"][record]["events"][event]
    state, count = re.subn(old, new, base64.b64decode(row[4]))
    row[4] = base64.b64encode(state).decode()

    assert count == 1
    assert re.search("altered|not the event that was sealed", flaws(tmp_path, redrawn(changed))[0])


def test_it_cannot_pass_for_another_house_or_month_or_count_a_record_twice(text, tmp_path):
    forged = [evidence(text) for _ in range(4)]
    forged[1]["subject"]["house_month"]["house"] = OTHER_HOUSE
    forged[2]["subject"]["house_month"]["period"] = "2026-01"
    forged[3]["records"].append(forged[3]["records"][0])

    found = [flaws(tmp_path, redrawn(each))[:1] for each in forged]

    assert found == [[], *[["it stands twice, or is of another house or month"]] * 3]


def test_a_record_that_has_moved_cannot_pass_for_its_former_house(box, tmp_path):
    with_accounts(box, 1)
    given(box, NEXT_DOOR.bill("1"))
    given(box, M.bill("1"))
    forged = evidence(exported(box))
    assert flaws(tmp_path, redrawn(forged)) == []

    forged["subject"]["house_month"]["house"] = OTHER_HOUSE

    assert "of another house" in flaws(tmp_path, redrawn(forged))[0]


def test_an_earlier_date_does_not_hide_what_is_overdue(text):
    changed = evidence(text)
    changed["subject"]["made_at"] = 0

    assert "Overdue: 1" in redrawn(changed)


def test_what_a_later_date_makes_overdue_is_marked_as_unproven(text):
    changed = evidence(text)
    changed["subject"]["made_at"] += 90 * DAY

    forged = redrawn(changed)

    assert [forged.count(each) for each in (">Overdue<", ">Overdue*<", "Overdue: 2*")] == [1, 1, 1]


def test_it_holds_nothing_of_a_house_whose_payments_shared_its_message(box):
    with_accounts(box, 1, 2)
    with_accounts(box, 7001, 7002, house=OTHER_HOUSE)
    given(box, M.bill("1"), houseless(M.bill("2")), houseless(NEXT_DOOR.bill("7001")))
    given(box, M.payment("1", "5", serial=2))
    given(box, M.payment("1"), houseless(M.payment("2")), NEXT_DOOR.payment("7001", "777.77"))
    shared = box.gis.sends(PAYMENTS)[-1]
    assert len(shared.items) > 1
    assert b"777.77" in shared.raw
    theirs = [each for each in box.relay.results() if " 700" in each.key]

    text = exported(box, language="en")

    marks = {each for n in theirs for each in (n.key, n.gis_id, n.id.partition(":")[0])}
    held = everything_in(text)
    assert [n for n in (*marks, OTHER_HOUSE, "Чужая", "777.77") if n in held] == []
    assert len(evidence(text)["records"]) == 5
    assert shared.message_guid not in [each["events"][0][1] for each in evidence(text)["messages"]]
    assert "also about records outside this document" in text


def test_without_a_new_seal_it_says_that_it_is_out_of_date(box, tmp_path):
    with_accounts(box, 1)
    with pytest.raises(gisrelay.InvalidRecordError, match="nothing to prove"):
        exported(box)
    put(box, M.bill("1"))
    box.relay.audit.seal()
    put(box, M.bill("1", "200"))

    text = exported(box, seal=False, language="en")

    assert "This document is not up to date" in text
    assert flaws(tmp_path, text) == []
