"""The upgrade under crashes, races and damage, and the rebuilding of dropped tables."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

import gisrelay
from gisrelay import move_to_postgresql, settings
from gisrelay.adapters.store import store
from gisrelay.adapters.store.schema import DERIVED_TABLES, FORMAT
from gisrelay.application.ports.read_models import Selection
from gisrelay.domain.errors import StorageError
from tests.formats.support import ask
from tests.support import account, deliver, statuses, submit

DIES_WHILE_UPGRADING = """
import os, signal, sys
import gisrelay
from gisrelay.adapters.store.session import Session
from gisrelay.adapters.store.records import SqlRecords

database, step = sys.argv[1:]
steps = {"rebuilding": (SqlRecords, "add_settlement"), "committing": (Session, "commit")}
owner, name = steps[step]

def die(self, *_):
    sql = self if owner is Session else self._sql
    if not database.startswith("postgresql://"):
        sql.connection.execute("PRAGMA cache_size = 1")  # so that changed pages reach the disk
    sql.flush()
    os.kill(os.getpid(), signal.SIGKILL)

setattr(owner, name, die)
gisrelay.connect(database=database).operator("anna").resume()
"""


def write_nothing(relay):
    assert relay.operator("anna").resume() == 0


def contents(database):
    tables = ("format", "stored_events", "vault", "workers", *DERIVED_TABLES)
    newer = ("labels", "houses", "house_index", "parent_names", "stream_states")
    of_format_1 = (each for each in tables if each not in newer)
    return {name: sorted(ask(database, f"SELECT * FROM {name}"), key=repr) for name in of_format_1}


def structure(database):
    if database.startswith("postgresql://"):
        queries = [
            "SELECT indexdef FROM pg_indexes WHERE schemaname = 'gisrelay'",
            """SELECT relname, attnum, attname, atttypid, attnotnull, attcollation, attstattarget,
                      pg_get_expr(adbin, adrelid)
               FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
               LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
               WHERE relnamespace = 'gisrelay'::regnamespace AND relkind = 'r' AND attnum > 0""",
        ]
    else:
        queries = [
            "SELECT name, sql FROM sqlite_master WHERE type = 'index'",
            "SELECT t.name, c.* FROM sqlite_master t, pragma_table_info(t.name) c",
        ]
    return {row for query in queries for row in ask(database, query)}


def test_an_upgraded_database_has_the_structure_of_a_new_one(month, request):
    new = str(month.folder / "new.db")
    if month.is_on_postgres:
        new = request.getfixturevalue("cluster").new_database()
    gisrelay.connect(database=new).close()
    assert structure(month.database) != structure(new)

    with gisrelay.connect(**month.settings) as relay:
        write_nothing(relay)

    assert structure(month.database) == structure(new)


def test_an_upgrade_that_is_killed_changes_nothing_and_the_next_write_does_it(month):
    before = contents(month.database), structure(month.database)

    for step in ("rebuilding", "committing"):
        command = [sys.executable, "-c", DIES_WHILE_UPGRADING, month.database, step]
        assert subprocess.call(command, cwd=month.folder) == -signal.SIGKILL
        assert (contents(month.database), structure(month.database)) == before

    with gisrelay.connect(**month.settings) as relay:
        write_nothing(relay)
        assert relay.audit.verify(month.facts["anchor"]).flaws == []
    assert ask(month.database, "SELECT version FROM format") == [(FORMAT,)]


def test_of_many_that_write_at_once_one_upgrades(month, monkeypatch):
    upgrades, upgrade = [], store.upgrade
    monkeypatch.setattr(store, "upgrade", lambda *given: upgrades.append(upgrade(*given)))

    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        relays = [stack.enter_context(gisrelay.connect(**month.settings)) for _ in range(4)]
        list(pool.map(write_nothing, relays))

    assert len(upgrades) == 1


def test_a_read_that_began_before_the_upgrade_still_finds_the_records(month):
    ((claim, owner),) = ask(month.database, "SELECT claim, record FROM claims LIMIT 1")

    with (
        gisrelay.connect(**month.settings) as reader,
        gisrelay.connect(**month.settings) as writer,
        reader.ports.store.read() as tx,
    ):
        write_nothing(writer)

        found = {row.key: row.status for row in tx.records.select(Selection())}
        assert found == month.facts["statuses"]
        assert owner in tx.claims.claimants(claim)


def test_a_damaged_log_is_named_and_stays_in_its_format(month):
    ((stream,),) = ask(month.database, "SELECT record FROM records WHERE key = 'meter 1'")
    place = f"originator_id = '{stream}' AND originator_version = 2"
    ask(month.database, f"DELETE FROM stored_events WHERE {place}")
    before = contents(month.database)

    with (
        gisrelay.connect(**month.settings) as relay,
        pytest.raises(StorageError, match=f"has changed nothing: stream {stream} .* is damaged"),
    ):
        write_nothing(relay)

    assert contents(month.database) == before


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_database_that_was_moved_is_not_opened_to_writers_by_an_upgrade(month):
    ask(month.database, "UPDATE format SET moved_to = 'elsewhere'")

    with gisrelay.connect(**month.settings) as relay, pytest.raises(StorageError, match="moved"):
        write_nothing(relay)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_database_of_format_1_can_be_moved_to_postgresql(month, postgres_url):
    target = month.settings | {"database": postgres_url}

    move_to_postgresql.move(Path(month.database), settings.load(None, target))

    with gisrelay.connect(**target) as relay:
        assert {each.key: each.status for each in relay.results()} == month.facts["statuses"]
        assert relay.audit.verify(month.facts["anchor"]).flaws == []
    with gisrelay.connect(**month.settings) as relay, pytest.raises(StorageError, match="moved"):
        write_nothing(relay)


def test_a_rebuild_makes_dropped_tables_again(database, make_box):
    relay = make_box(database=database).relay
    deliver(relay, account(1))
    submit(relay, account(2))
    before = structure(database)
    for table in DERIVED_TABLES:
        ask(database, f"DROP TABLE {table}")
    with pytest.raises(StorageError, match="`gisrelay audit rebuild` makes it again"):
        statuses(relay)

    relay.audit.rebuild()

    assert structure(database) == before
    assert relay.audit.verify().flaws == []
    relay.run_until_idle()
    assert statuses(relay) == {"accepted": 2}


def test_a_rebuild_does_not_hide_the_loss_of_the_vault(database, make_box):
    relay = make_box(database=database).relay
    submit(relay, account(1))
    ask(database, "DROP TABLE vault")

    with pytest.raises(StorageError, match="vault"):
        relay.audit.rebuild()
