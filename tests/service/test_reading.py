"""Reading records, the summary and the feeds, whose cursors must never skip."""

import json

import pytest
from click.testing import CliRunner

from gisrelay import InvalidRecordError, StaleCursorError
from gisrelay.cli import main
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.month.dated import bill_id, company
from tests.service.support import LIMITED, RECORDS, bearing, causes, read_feed
from tests.support import (
    HOUR,
    HOUSE,
    ORG,
    OTHER_HOUSE,
    OTHER_ORG,
    account,
    accounts,
    deliver,
    sql,
    submit,
)

OUTCOMES, INCOMING = "/api/v1/outcomes", "/api/v1/incoming"


def keys(items):
    return [each["key"] for each in items]


@pytest.mark.parametrize("key", ["ЛС №4001/2026-11", "/../a//b+c%2F?&#", 4001])
def test_a_record_and_its_history_are_found_by_any_key(api, box, key):
    (item,) = deliver(box.relay, account(1, key=key))

    found = api.get(RECORDS, query_string={"key": key}).json
    events = api.get(f"/api/v1/history/{IMPORT}", query_string={"key": key}).json["items"]

    assert (found["key"], found["status"], found["gis_id"]) == (
        str(key),
        "accepted",
        box.gis.accounts()[0].guid,
    )
    assert [(n["event"], n["after"]) for n in events] == [(n.name, n.state) for n in item.history()]


def test_a_key_of_two_organisations_needs_one_named(api, box):
    submit(box.relay, account(1), account(1, OTHER_ORG, OTHER_HOUSE))

    assert causes(api.get(f"{RECORDS}?key=1"), 400) == ["http.key_of_several_orgs"]
    assert api.get(f"{RECORDS}?key=1&org={OTHER_ORG}").json["org"] == OTHER_ORG
    assert causes(api.get(f"{RECORDS}?key=2"), 404) == ["http.no_such_record"]
    assert causes(api.get("/api/v1/records/nothing?key=1"), 404) == ["http.no_such_record"]
    counts = api.get("/api/v1/summary").json["counts"]
    assert [(n["org"], n["statuses"]["pending"]) for n in counts] == [(ORG, 1), (OTHER_ORG, 1)]


def test_reasons_and_warnings_are_in_the_caller_s_language(api, box, monkeypatch):
    monkeypatch.setattr(box.host, "full_disks", lambda: ["/var"])
    box.relay.operator("anna").pause()
    submit(box.relay, account(1))

    def told(language):
        headers = {"Accept-Language": language}
        summary = api.get("/api/v1/summary", headers=headers).json
        reason = api.get(f"{RECORDS}?key=1", headers=headers).json["reason"]
        return reason, summary["paused"][0]["cause"], *summary["warnings"]

    assert told("en") == ("paused: operator", "operator", "/var")
    assert told("ru") == ("пауза: остановлено оператором", "operator", "сбой хранилища: /var")


def test_a_wrong_parameter_is_refused_and_never_ignored(api):
    wrong = {
        "afer=5": "http.unknown_parameter",
        "after=-1": "common.not_in_range",
        "after=1e3": "common.not_in_range",
        "limit=1001": "common.not_in_range",
        "after=0&after=0": "json.given_twice",
        "org=%D0%EE%EC%E0%F8%EA%E0": "http.query_not_utf_8",
        "org=%00": "common.control_character",
    }

    for query, code in wrong.items():
        assert causes(api.get(f"{OUTCOMES}?{query}"), 400) == [code], query
    assert api.get(f"{OUTCOMES}?after=&limit=").json == {"items": [], "next": 0, "has_more": False}


def test_the_feed_goes_on_from_any_cursor_through_an_erasure_and_a_rebuild(
    make_box, make_app, database
):
    box = make_box(database=database)
    api = make_app(box.relay).test_client()
    deliver(box.relay, *accounts(5))
    items, end = read_feed(api, OUTCOMES, limit=2)
    cursors = [each["cursor"] for each in items]

    assert cursors == [each.cursor for each in box.relay.outcomes()]
    assert (len(set(cursors)), sorted(cursors), end) == (5, cursors, cursors[-1])

    box.relay.operator("anna").erase(items[2]["key"])
    box.relay.audit.rebuild()

    assert read_feed(api, OUTCOMES, cursors[2]) == (items[3:], end)
    assert read_feed(api, OUTCOMES, f"{cursors[0]:,}".replace(",", "\xa0"))[0] == [
        items[1],
        *items[3:],
    ]
    assert read_feed(api, OUTCOMES, end) == ([], end)
    assert [each.key for each in box.relay.outcomes(cursors[2])] == keys(items[3:])


def test_a_limited_token_s_cursor_moves_past_others_items(make_box, make_app, database):
    box = make_box(database=database)
    api = make_app(box.relay).test_client()
    for number, org in enumerate([OTHER_ORG, ORG, OTHER_ORG, OTHER_ORG, ORG, OTHER_ORG]):
        deliver(box.relay, account(number, org, HOUSE if org == ORG else OTHER_HOUSE))
    everything, end = read_feed(api, OUTCOMES)

    assert read_feed(api, OUTCOMES, limit=1, token=LIMITED) == ([everything[1], everything[4]], end)
    assert read_feed(api, OUTCOMES, org=ORG) == ([everything[1], everything[4]], end)


def test_a_cursor_that_a_restore_has_lost_is_refused_even_once_it_is_given_out_again(api, box):
    deliver(box.relay, account(1))
    submit(box.relay, account(2), account(3), account(4))
    backup = box.back_up()
    anna = box.relay.operator("anna")
    anna.cancel("2")
    anna.cancel("3")
    kept, _, lost = (each["cursor"] for each in read_feed(api, OUTCOMES)[0])

    box.restore(backup, marks=False)
    assert causes(api.get(f"{OUTCOMES}?after={lost}"), 410) == ["api.stale_cursor"]

    box.advance(HOUR)
    anna.cancel("4")
    anna.cancel("3")  # the same outcome of the same item, at the same position
    assert causes(api.get(f"{OUTCOMES}?after={lost}"), 410) == ["api.stale_cursor"]
    with pytest.raises(StaleCursorError):
        list(box.relay.outcomes(lost))
    assert keys(read_feed(api, OUTCOMES, kept)[0]) == ["4", "3"]


def test_a_damaged_record_does_not_stop_the_feed(api, box):
    first, _ = deliver(box.relay, *accounts(2))
    stream = first.outcome().id.partition(":")[0]
    sql(box.relay, "UPDATE stored_events SET state = x'00' WHERE originator_id = :id", id=stream)

    assert sorted(keys(read_feed(api, OUTCOMES, limit=1)[0])) == ["1", "2"]


def test_incoming_payments_have_exact_amounts_and_cursors_that_notice_a_restore(make_box, make_app):
    box = make_box(incoming={"payments": [ORG]})
    api = make_app(box.relay).test_client()
    payer, _ = company(box, 2)
    backup = box.back_up()
    for amount in ("100.10", "0.30"):
        box.gis.portal.report_payment(bill_id(box, payer), amount)
    box.run_for(2 * HOUR)
    items, end = read_feed(api, INCOMING, limit=1)

    assert sorted(each["amount"] for each in items) == ["0.30", "100.10"]
    assert [n["cursor"] for n in items] == [n.cursor for n in box.relay.incoming()]
    assert read_feed(api, INCOMING, org=OTHER_ORG) == ([], end)
    assert causes(api.get(f"{OUTCOMES}?after={end}", headers=bearing()), 410) == [
        "api.stale_cursor"
    ]
    box.relay.operator("anna").erase(items[0]["gis_id"])
    assert read_feed(api, INCOMING, items[0]["cursor"]) == (items[1:], end)

    box.restore(backup, marks=False)
    box.run_for(2 * HOUR)

    assert len(read_feed(api, INCOMING)[0]) == 2
    assert causes(api.get(f"{INCOMING}?after={end}", headers=bearing()), 410) == [
        "api.stale_cursor"
    ]


def test_a_page_in_python_has_a_stated_limit(box):
    with pytest.raises(InvalidRecordError, match="limit: must be a whole number from 1 to 1000"):
        box.relay.feeds.outcomes(limit=0)


def test_the_command_prints_the_same_feed(make_box, make_app, tmp_path, monkeypatch):
    monkeypatch.setattr("gisrelay.application.queries.feeds.PAGE_SIZE", 2)
    box = make_box(database=tmp_path / "relay.db")
    deliver(box.relay, *accounts(4), account(5, OTHER_ORG, OTHER_HOUSE))
    items, end = read_feed(make_app(box.relay).test_client(), OUTCOMES)
    (settings := tmp_path / "gisrelay.toml").write_text('database = "relay.db"')

    def outcomes(*options):
        return CliRunner().invoke(main, ["outcomes", "--config", settings, *map(str, options)])

    printed = outcomes("--json", "--after", items[0]["cursor"]).stdout
    assert list(map(json.loads, printed.splitlines())) == items[1:]
    assert [line.split()[2] for line in outcomes("--org", OTHER_ORG).stdout.splitlines()] == [
        "key",
        "5",
    ]
    assert outcomes("--after", end).stdout == "No new outcomes.\n"
    stale = outcomes("--after", end + 1)
    assert (stale.exit_code, "restored from a backup" in stale.stderr) == (1, True)
