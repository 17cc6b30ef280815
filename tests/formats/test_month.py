"""A month that format 1 stored, on both databases. make_month_1.py tells its story."""

from collections import Counter
from pathlib import Path

import pytest

import gisrelay
from gisrelay.adapters.store.schema import FORMAT
from gisrelay.domain.errors import StorageError
from gisrelay.simulations.fake_gis.register import Kind
from tests.console.support import client_of, rows, text
from tests.formats.support import ask
from tests.support import DAY, account, made_up, submit

EVENTS = "SELECT * FROM stored_events ORDER BY originator_id, originator_version"
VAULT = "SELECT * FROM vault ORDER BY ref"


@pytest.fixture
def box(month, make_box, monkeypatch):
    return month.in_sandbox(make_box, monkeypatch)


def shown(relay):
    return {
        "statuses": {each.key: each.status for each in relay.results()},
        "outcomes": [[each.cursor, each.key, each.status] for each in relay.outcomes()],
        "incoming": [[each.cursor, each.gis_id] for each in relay.incoming()],
    }


def test_it_has_every_topic_and_every_phase_of_format_1(month):
    assert len(ask(month.database, "SELECT DISTINCT topic FROM stored_events")) == 47
    assert len(ask(month.database, "SELECT DISTINCT phase FROM records")) == 8


def test_a_read_only_copy_answers_and_verifies_untouched(month):
    files = {path: path.read_bytes() for path in month.folder.iterdir()}

    with gisrelay.connect(read_only=True, **month.settings) as relay:
        assert shown(relay).items() <= month.facts.items()
        assert relay.summary()["unknown"] == 3
        assert relay.health().workers == []
        assert all(relay.history(key, raw=True) for key in month.facts["statuses"])
        assert relay.audit.verify().flaws == []
        assert relay.audit.verify(month.facts["anchor"]).flaws == []
        bundle = relay.audit.export("payment 1 2026-12 #1")
        with pytest.raises(StorageError):
            relay.operator("anna").pause()

    assert {path: path.read_bytes() for path in month.folder.iterdir()} == files
    assert ask(month.database, "SELECT version FROM format") == [(1,)]
    (path := Path(month.folder, "bundle.html")).write_text(bundle, encoding="utf-8")
    assert gisrelay.verify_bundle(path, month.facts["anchor"]).flaws == []


def test_a_read_only_console_lists_its_incoming_rows_and_no_comparison(month):
    with gisrelay.connect(read_only=True, **month.settings) as relay:
        client, fetched = client_of(relay), list(relay.incoming())

        listed = [row for feed in gisrelay.Feed for row in rows(client.get(f"/incoming/{feed}"))]

        assert len(listed) == len(fetched) > 0
        assert "Nothing was compared" in text(client.get("/compare"))


def test_the_first_write_upgrades_it_and_changes_no_hash_anchor_or_cursor(month):
    events, vault = ask(month.database, EVENTS), ask(month.database, VAULT)
    with gisrelay.connect(**month.settings) as relay:
        assert shown(relay).items() <= month.facts.items()
        assert ask(month.database, "SELECT version FROM format") == [(1,)]

        assert relay.operator("anna").resume() == 0

        assert ask(month.database, "SELECT version FROM format") == [(FORMAT,)]
        assert (ask(month.database, EVENTS), ask(month.database, VAULT)) == (events, vault)
        assert shown(relay).items() <= month.facts.items()
        assert relay.audit.seal() == month.facts["anchor"]
        submit(relay, account(99))
        assert relay.audit.verify().flaws == []


def test_a_stored_cursor_goes_on_into_cursors_that_notice_a_restore(month):
    *_, (last, _, _) = month.facts["outcomes"]
    with gisrelay.connect(**month.settings) as relay:
        (item,) = submit(relay, account(99))
        relay.operator("anna").cancel(item.key)
        relay.audit.rebuild()

        (new,) = relay.outcomes(after=last)

        assert shown(relay)["outcomes"][:-1] == month.facts["outcomes"]
        assert (new.key, len(str(new.cursor))) == ("99", 15)
        assert list(relay.outcomes(after=new.cursor)) == []
        for lost in (new.cursor + 1, last + 2):
            with pytest.raises(gisrelay.StaleCursorError):
                list(relay.outcomes(after=lost))


def test_its_houses_have_reports_once_it_is_upgraded(month):
    with gisrelay.connect(**month.settings) as relay:
        (bill,) = relay.results("bill 1 2026-12")
        ((house,),) = ask(month.database, "SELECT house FROM records WHERE key = 'account 1'")
        before = list(relay.results()), list(relay.outcomes())
        with pytest.raises(gisrelay.InvalidRecordError, match="`gisrelay audit rebuild` upgrades"):
            relay.org(bill.org).report(house, "2026-12")

        relay.audit.rebuild()

        found = relay.org(bill.org).report(house, "2026-12")
        bundle = relay.audit.export(org=bill.org, house=house, period="2026-12")
        for was, now in zip(before, (relay.results(), relay.outcomes()), strict=True):
            assert [(n.due, n.accepted_at) for n in was] == [(n.due, n.accepted_at) for n in now]
    lines = {each.key: each for each in found.lines}
    assert lines.keys() >= {key for key in month.facts["statuses"] if "2026-12" in key}
    assert lines[bill.key].accepted_at == bill.accepted_at is not None
    (path := Path(month.folder, "bundle.html")).write_text(bundle, encoding="utf-8")
    assert gisrelay.verify_bundle(path, month.facts["anchor"]).flaws == []


def test_it_resubmits_as_unchanged_and_finishes_its_work_with_no_duplicate(month, box):
    handled, written = [], len(box.gis.register.writes)
    box.relay.on_outcome("billing")(lambda outcome: handled.append(outcome.key))
    submitted = "SELECT count(*) FROM stored_events WHERE topic = 'gisrelay:Record.Submitted'"
    ((before,),) = ask(month.database, submitted)
    posted = {"16"} if month.is_on_postgres else set()  # it waits in the outbox

    again = month.resubmit(box.relay)

    assert [key for key, done in again.items() if done.refused] == []
    assert ask(month.database, submitted) == [(before + len(posted),)]

    box.gis.release()
    box.run_for(2 * DAY)

    was = month.facts["statuses"]
    ending = {key for key, status in was.items() if status in ("pending", "unknown")} - {"11"}
    now = was | dict.fromkeys(ending | posted, "accepted")
    # Its file is uploaded and it is sent, but it says that there is no debt.
    (answer,) = (key for key in ending if key.startswith("answer"))
    assert shown(box.relay)["statuses"] == now | {answer: "rejected"}
    assert [each.code for each in next(box.relay.results(key=answer)).errors] == ["SRV999006"]
    assert sorted(handled) == sorted(ending | posted)
    assert Counter(each.kind for each in box.gis.register.writes[written:]) == {
        Kind.ACCOUNT: 5 + len(posted),  # 12, 14, 15, 4, and the change to 2
        Kind.PREMISES: 1,
        Kind.METER: 1,
        Kind.BILL: 1,
        Kind.PAYMENT: 1,  # of bill 3; GIS had taken that of bill 2, whose Ack was lost
    }
    assert set(Counter(each.number for each in box.gis.accounts()).values()) == {1}
    assert box.relay.audit.verify(month.facts["anchor"]).flaws == []


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_its_outbox_row_is_delivered(month, box):
    box.relay.run_until_idle()

    assert [each.status for each in box.relay.results("16")] == ["accepted"]
    assert ask(month.database, "SELECT * FROM outbox") == []


def test_a_payment_that_it_accepted_is_annulled_by_its_key(month, box):
    paid = next(each for each in box.relay.results() if each.key == "payment 1 2026-12 #1")
    box.relay.operator("anna").resume()

    item = box.relay.org(paid.org).submit(paid.operation, data={"Cancel": True}, key=paid.key)
    box.run_for(DAY, until=lambda: item.outcome().status != "pending")

    annulled = [each for each in box.gis.held(Kind.PAYMENT) if "CancellationDate" in each.data]
    assert (item.outcome().status, [each.guid for each in annulled]) == ("accepted", [paid.gis_id])


def test_a_handlers_failure_keeps_its_organisation_across_the_upgrade(month):
    ((org,),) = ask(
        month.database,
        """INSERT INTO backlog SELECT 'billing', 1, record, 5, NULL, 'parked' FROM records LIMIT 1
           RETURNING (SELECT org FROM records WHERE records.record = backlog.record)""",
    )

    def failing(relay):
        return [relay.queries.overview(each).has_failures for each in (org, made_up(1))]

    with gisrelay.connect(read_only=True, **month.settings) as relay:
        assert failing(relay) == [True, False]
    with gisrelay.connect(**month.settings) as relay:
        relay.operator("anna").pause()
        assert failing(relay) == [True, False]
    assert ask(month.database, "SELECT org FROM backlog") == [(org,)]
