"""Verification finds any change to a derived table, and passes whatever gisrelay itself wrote."""

import shutil
import time
from datetime import date

import pytest

import gisrelay
from gisrelay.adapters.store.transaction import DERIVED_TABLES
from gisrelay.application.delivery import batching
from gisrelay.domain.days import day_of
from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT
from gisrelay.simulations.sandbox import Sandbox
from tests.audit.support import execute
from tests.month.support import M, put
from tests.support import (
    DAY,
    HOUR,
    HOUSE,
    MINUTE,
    ORG,
    OTHER_ORG,
    account,
    deliver,
    made_up,
    sql,
    submit,
)

CENTURY = 36_525 * DAY

# What the log does not say. None of these can hold work up unseen.
NOT_IN_THE_LOG = {
    "records": {"position"},
    "work": {"position", "worker", "arrival", "failures", "hold"},
    "pauses": {"probes"},
}


def play(box):
    """Leaves rows in every derived table: work that is due, asleep, in doubt and paused."""
    relay = box.relay
    box.fault("reject-item", account="2")
    deliver(relay, account(1), account(2), account(3))
    for _ in range(2):
        respond_by = date.fromisoformat(day_of(box.now + 9 * DAY))
        box.gis.portal.raise_debt_request(ORG, HOUSE, respond_by=respond_by)
    list(relay.org(ORG).export(EXPORT, {"FIASHouseGuid": HOUSE}))
    box.fault("hang-running", on=IMPORT, times=None)
    deliver(relay, account(4))
    box.gis.deny(OTHER_ORG)
    submit(relay, account(5), account(6, org=OTHER_ORG))
    put(box, M.account("7"))  # whose flat nobody submits
    box.run_for(2 * MINUTE)
    relay.operator("anna").pause(house=made_up(1), org=ORG)
    submit(relay, account(8, house=made_up(1)) | {"due": "2027-01-01"})


SETTINGS = {"incoming": {"debt_requests": [ORG]}, "timing": {"give_up_after": HOUR}}


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    path = tmp_path_factory.mktemp("busy") / "relay.db"
    with Sandbox(database=path, **SETTINGS) as box:
        play(box)
    return path


def flaws_after(busy, folder, *statements):
    path = shutil.copy(busy, folder / "copy.db")
    for statement in statements:
        execute(path, statement)
    with gisrelay.connect(database=path) as relay:
        return [flaw.cause for flaw in relay.audit.verify().flaws]


def test_work_in_every_state_verifies_under_other_settings(busy, tmp_path):
    assert flaws_after(busy, tmp_path) == []


@pytest.mark.parametrize("table", DERIVED_TABLES)
def test_a_change_to_any_column_of_any_derived_table_is_found(busy, tmp_path, table):
    assert execute(busy, f"SELECT * FROM {table}"), "the scene must give the table a row"

    unnoticed = set()
    for _, column, kind, *_ in execute(busy, f"PRAGMA table_info({table})"):
        changed = {
            "TEXT": f"coalesce({column}, '') || 'x'",
            "BLOB": "x'00'",
            "INTEGER": f"coalesce({column}, 0) + 1000",
            "REAL": f"coalesce({column}, 0) + {2 * CENTURY}",
        }[kind]
        flaws = flaws_after(busy, tmp_path, f"UPDATE {table} SET {column} = {changed}")
        named = "records" if table == "labels" else table  # whose labels then mean something else
        if not any(named in flaw for flaw in flaws):
            unnoticed.add(column)

    # Exports are numbered by the database, so only their order counts.
    assert unnoticed == NOT_IN_THE_LOG.get(table, {"position"} if table == "exports" else set())


def swapped(table):
    return [
        f"UPDATE {table} SET position = -position WHERE position < 3",
        f"UPDATE {table} SET position = 3 + position WHERE position < 0",
    ]


def moved(days, which):
    return [f"UPDATE work SET due_at = max(due_at, {time.time()}) + {days * DAY} WHERE {which}"]


DAMAGE = {
    "a message's due time": ("work", moved(36_525, "needs IS NULL AND urgency = 0")),
    "a recheck's due time": ("work", moved(40, "needs = 'check'")),
    "a due time that no setting moves": ("work", moved(2, "deadline IS NOT NULL")),
    "a due time with failures for an excuse": (
        "work",
        ["UPDATE work SET failures = 1", *moved(40, "TRUE")],
    ),
    "a due time that is no time": ("work", ["UPDATE work SET due_at = 'never'"]),
    "a recheck for another house": ("work", ["UPDATE work SET house = '' WHERE needs = 'check'"]),
    "a job deleted": ("work", ["DELETE FROM work WHERE deadline IS NOT NULL"]),
    "a job put to sleep": ("work", ["UPDATE work SET awaited = '{}' WHERE needs IS NULL"]),
    "a pause widened": ("pauses", ["UPDATE pauses SET house = '' WHERE cause = 'operator'"]),
    "a pause without probes": ("pauses", ["UPDATE pauses SET probe_at = NULL"]),
    "a pause copied": (
        "pauses",
        ["INSERT INTO pauses SELECT '', '', '', cause, paused, since, NULL, 0, NULL FROM pauses"],
    ),
    "outcomes reordered": ("settlements", swapped("settlements")),
    "incoming work reordered": ("incoming", swapped("incoming")),
    "exports reordered": ("exports", swapped("exports")),
}


@pytest.mark.parametrize(("table", "statements"), DAMAGE.values(), ids=DAMAGE)
def test_damage_is_named_and_a_rebuild_mends_it(busy, tmp_path, table, statements):
    flaws = flaws_after(busy, tmp_path, *statements)

    assert flaws
    assert all(f"the table {table} " in flaw for flaw in flaws)
    with gisrelay.connect(database=tmp_path / "copy.db") as relay:
        relay.audit.rebuild()
        assert relay.audit.verify().flaws == []


def test_an_outcome_that_was_stored_before_its_event_gained_a_field_verifies(busy, tmp_path):
    has_none = "json_extract(CAST(unpack(settled) AS TEXT), '$.ids') IS NULL"
    without = "CAST(json_remove(CAST(unpack(settled) AS TEXT), '$.ids') AS BLOB)"
    older = f"UPDATE settlements SET settled = {without} WHERE {has_none}"

    assert flaws_after(busy, tmp_path, older) == []
    sizes = "SELECT sum(length(unpack(settled))) FROM settlements"
    assert execute(tmp_path / "copy.db", sizes) < execute(busy, sizes)


def test_both_databases_verify_after_an_operator_s_retry_and_notice_a_moved_due_time(
    make_box, database
):
    box = make_box(database=database, **SETTINGS)
    play(box)
    box.relay.operator("anna").retry("4")
    assert box.relay.audit.verify().flaws == []

    sql(box.relay, f"UPDATE work SET due_at = due_at + {CENTURY}")

    assert "the table work" in box.relay.audit.verify().flaws[0].cause


def test_a_job_verifies_while_it_fails_is_parked_and_is_tried_again(make_box, monkeypatch):
    box = make_box(timing={"retry": [HOUR]})
    monkeypatch.setattr(batching, "request_content", lambda *_: 1 / 0)
    submit(box.relay, account(1) | {"due": "2027-01-01"})

    for _ in range(5):
        box.run_for(HOUR)
        assert box.relay.audit.verify().flaws == []
    assert box.relay.summary().parked
    box.relay.operator("anna").retry("1")
    assert box.relay.audit.verify().flaws == []


def test_long_waits_verify_once_the_settings_are_short_again(make_box, tmp_path):
    path = tmp_path / "relay.db"
    slow = make_box(database=path, timing={"poll": [20 * DAY], "give_up_after": 90 * DAY})
    submit(slow.relay, account(1))
    slow.run_for(MINUTE)
    assert sql(slow.relay, "SELECT due_at FROM work")[0][0] > slow.now + 2 * DAY

    assert make_box(database=path).relay.audit.verify().flaws == []
