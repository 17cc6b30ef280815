import json
import sqlite3
from pathlib import Path

import pytest
from click.testing import CliRunner

from gisrelay.cli import main
from tests.formats.month import StoredMonth
from tests.formats.support import ask
from tests.support import account, deliver

ON_POSTGRES = """SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"""


@pytest.fixture(autouse=True)
def _no_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GISRELAY_CONFIG", raising=False)


def run(database, *options, **env):
    return CliRunner().invoke(main, ["space", "--database", str(database), *options], env=env)


def size_of(database):
    if database.startswith("postgresql://"):
        return ask(database, ON_POSTGRES)[0][0]
    ask(database, "PRAGMA wal_checkpoint(TRUNCATE)")
    return Path(database).stat().st_size


def test_the_parts_add_up_to_the_size_of_the_database(make_box, database):
    relay = make_box(database=database).relay
    deliver(relay, account(1), account(2))
    ask(database, f"CREATE TABLE scrap AS SELECT '{'x' * 50_000}' AS filling")
    ask(database, "DROP TABLE scrap")

    space = relay.space()

    lines = {(line.part, line.name): line for line in space.lines}
    assert sum(line.total_bytes for line in space.lines) == size_of(database) == space.total_bytes
    assert (space.records, space.bytes_per_record) == (2, round(space.total_bytes / 2))
    assert lines["events", "Record.Settled"].rows == lines["vault", "key"].rows == 2
    assert min(lines["vault", kind].data_bytes for kind in ("request", "reply", "overhead")) > 500
    assert lines["derived", "records"].index_bytes > 0
    assert lines["other", "format"].rows == 1
    assert space.parts.get("free", 0) >= (0 if database.startswith("postgresql://") else 40_000)


def test_a_database_of_format_1_is_measured_and_not_upgraded(database, tmp_path):
    StoredMonth(database, tmp_path)

    space = json.loads(run(database, "--json").stdout)

    events = sum(line["rows"] or 0 for line in space["lines"] if line["part"] == "events")
    assert sum(space["parts"].values()) == space["total_bytes"] == size_of(database)
    assert ask(database, "SELECT count(*) FROM stored_events") == [(events,)]
    assert ask(database, "SELECT version FROM format") == [(1,)]


def test_an_empty_database_has_a_size_but_none_for_a_record(make_box, tmp_path):
    assert make_box(database=tmp_path / "relay.db").relay.space().bytes_per_record is None

    printed = [line.split() for line in run("relay.db").stdout.splitlines()]

    assert ["total", str(size_of("relay.db"))] in printed


@pytest.mark.parametrize(("language", "said"), [("en", "without dbstat"), ("ru", "без dbstat")])
def test_an_sqlite_without_dbstat_is_named(make_box, tmp_path, monkeypatch, language, said):
    make_box(database=tmp_path / "relay.db")
    connect = sqlite3.connect

    def without_options(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.create_function("sqlite_compileoption_used", 1, lambda _: 0)
        return connection

    monkeypatch.setattr(sqlite3, "connect", without_options)

    done = run("relay.db", LC_ALL=language)

    assert done.exit_code == 1
    assert said in done.stderr
