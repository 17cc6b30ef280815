import base64
import re
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gisrelay
from gisrelay.audit import auditor, report
from tests.audit.support import everything_in, evidence, execute, with_evidence
from tests.support import DAY, ORG, OTHER_ORG, account, deliver, submit


@pytest.fixture(scope="module")
def bundle(finished):
    with gisrelay.connect(database=finished[0]) as relay:
        return relay.audit.export("7001", language="en")


@pytest.fixture
def check(tmp_path, finished):
    def check(text, anchor=finished[1]):
        (tmp_path / "bundle.html").write_text(text, encoding="utf-8")
        return gisrelay.verify_bundle(tmp_path / "bundle.html", anchor)

    return check


def test_a_bundle_verifies_with_no_database_even_after_windows_has_saved_it(bundle, check):
    found = check(bundle)

    assert (found.ok, found.anchored) == (True, found.events)
    assert check("\ufeff" + bundle.replace("\n", "\r\n")).ok


def test_it_tells_the_story_loads_nothing_and_keeps_text_as_text(bundle):
    for words in (
        "Канарейкина",
        "Ася &lt;b&gt;",
        "No receipt came",
        "Outcome of version 2: accepted",
    ):
        assert words in bundle
    assert not re.search(r"src=|href=|url\(|@import", bundle)


def test_it_holds_nothing_of_a_neighbour_or_of_another_organisation(bundle, relay):
    held = everything_in(bundle)

    assert held.count("Канарейкина") > bundle.count("Канарейкина")
    neighbour = next(relay.results("7002")).gis_id
    for secret in ("Соседов", neighbour, OTHER_ORG, '"7002"', "ЛС 7003"):
        assert secret not in held


def test_an_organisation_s_bundle_has_the_records_of_the_period(relay, check):
    began = relay.history("7001")[0].at

    def keys(org, **period):
        text = relay.audit.export(org=org, **period)
        assert check(text).ok
        return re.findall(r"<h2>Запись (.*)</h2>", text)

    assert keys(ORG) == ["7001", "7002", "7003"]
    assert keys(ORG, since=began + timedelta(hours=20)) == ["7001", "7003"]
    assert keys(OTHER_ORG) == ["8001", "(сведения удалены)"]
    with pytest.raises(gisrelay.NotFoundError, match="no record with an event in that period"):
        keys(ORG, until=began - timedelta(days=1))


def test_too_many_records_are_refused(relay, monkeypatch):
    monkeypatch.setattr(auditor, "MAX_RECORDS_PER_BUNDLE", 2)

    with pytest.raises(gisrelay.RelayError, match="at most 2 records"):
        relay.audit.export(org=ORG)


def test_a_tampered_log_gives_no_bundle(relay, copy):
    execute(copy, "UPDATE vault SET content = x'00' WHERE kind = 'content'")

    with pytest.raises(gisrelay.RelayError, match="does not verify"):
        relay.audit.export("7001")


def test_an_edited_report_is_caught_although_its_evidence_is_true(bundle, check):
    (flaw,) = check(bundle.replace("<td>50</td>", "<td>60</td>")).flaws

    assert "of the report is not what the evidence says" in flaw.cause


@given(data=st.data())
def test_any_edit_of_an_event_or_of_content_is_caught(bundle, finished, data):
    parsed = evidence(bundle)
    streams = parsed["records"] + parsed["messages"]
    rows = [row for each in streams for row in each["events"] + each["pieces"]] + parsed["journal"]
    row = data.draw(st.sampled_from(rows))
    content = bytearray(base64.b64decode(row[4]))
    content[data.draw(st.integers(0, len(content) - 1))] ^= 1
    row[4] = base64.b64encode(content).decode()

    found = report.verify(with_evidence(bundle, parsed), auditor.parse_anchor(finished[1]))

    assert found.flaws
    assert "report" not in found.flaws[0].cause


@pytest.mark.parametrize(
    ("leave_out", "cause"),
    [
        (lambda parsed: parsed["messages"].pop(), "has been left out"),
        (lambda parsed: parsed["records"][0]["proofs"].pop(), "no seal vouches"),
        (lambda parsed: parsed["records"][0]["events"].pop(1), "should stand in its place"),
        (lambda parsed: parsed["records"][0]["events"].pop(), "not the event that was sealed"),
        (lambda parsed: parsed["records"][0]["pieces"].pop(), "missing from the vault"),
        (lambda parsed: parsed["journal"].pop(), "newer than this bundle"),
        (lambda parsed: parsed.pop("journal"), "no evidence bundle"),
    ],
)
def test_leaving_something_out_is_caught(bundle, check, leave_out, cause):
    parsed = evidence(bundle)
    leave_out(parsed)

    assert any(cause in flaw.cause for flaw in check(with_evidence(bundle, parsed)).flaws)


def test_another_log_s_anchor_and_a_file_that_is_no_bundle_fail(bundle, check, finished):
    assert not check(bundle, finished[1][:-64] + "0" * 64).ok
    assert "no evidence bundle" in check("<html></html>").flaws[0].cause


def test_events_dated_before_an_anchor_but_written_after_it_are_pointed_out(box, check):
    deliver(box.relay, account(1))
    box.advance(30 * DAY)
    submit(box.relay, account(2))
    anchor = box.relay.audit.seal()
    box.jump_clock(-20 * DAY)
    deliver(box.relay, account(1, TotalSquare="7"))

    found = check(box.relay.audit.export("1"), anchor)

    assert found.backdated == found.events - found.anchored > 0
    assert found.first_backdated.cause == "Submitted"
