import sqlite3
from contextlib import closing

import pytest

import gisrelay
from gisrelay import StorageError
from gisrelay.adapters.store import sqlite
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS
from tests.support import account, accounts, sql, statuses, submit


@pytest.fixture
def path(tmp_path):
    return tmp_path / "relay #1?.db"


def connect(path):
    return gisrelay.connect(database=path, gis={"schemas": DEMO_SCHEMAS})


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute(statement)


def test_it_is_wal_with_full_sync_and_private(path):
    with connect(path) as relay:
        assert sql(relay, "PRAGMA journal_mode") == [("wal",)]
        assert sql(relay, "PRAGMA synchronous") == [(2,)]
        assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o600}


def test_eventsourcing_s_environment_variables_are_ignored(path, monkeypatch):
    monkeypatch.setenv("PERSISTENCE_MODULE", "eventsourcing.popo")
    monkeypatch.setenv("SQLITE_DBNAME", ":memory:")
    with connect(path) as relay:
        submit(relay, account(1))

    with connect(path) as relay:
        assert statuses(relay) == {"pending": 1}


def test_a_locked_database_says_so_can_still_be_read_and_loses_nothing(path, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_WAIT_SECONDS", 0.1)
    with connect(path) as relay, closing(sqlite3.connect(path)) as other:
        submit(relay, account(1))
        other.execute("BEGIN IMMEDIATE")

        with pytest.raises(StorageError, match="is locked by another process"):
            submit(relay, account(2))
        with connect(path) as reader:
            assert statuses(reader) == {"pending": 1}

        other.rollback()
        assert submit(relay, account(2))[0].new


def test_a_full_database_says_so_and_loses_nothing(path):
    with connect(path) as relay:
        submit(relay, account(1))
        sql(relay, "PRAGMA max_page_count = 40")

        with pytest.raises(StorageError, match="is full"):
            submit(relay, *accounts(300))
        assert statuses(relay) == {"pending": 1}

        sql(relay, "PRAGMA max_page_count = 100000")
        submit(relay, *accounts(300))
        assert statuses(relay) == {"pending": 300}


def from_the_future(path):
    connect(path).close()
    execute(path, "UPDATE format SET version = version + 1")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (from_the_future, "from a newer gisrelay"),
        (lambda path: execute(path, "CREATE TABLE bills (id)"), "belongs to another program"),
        (lambda path: path.write_text("a letter, not a database"), "is not an SQLite database"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_untouched(path, make, cause):
    make(path)
    before = path.read_bytes()

    with pytest.raises(StorageError, match=cause):
        connect(path)
    assert path.read_bytes() == before


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(StorageError, match=r"nowhere.*cannot be created"):
        connect(tmp_path / "nowhere" / "relay.db")


def test_a_name_that_the_system_refuses_is_named_when_only_reading_too(tmp_path):
    with pytest.raises(StorageError, match=r"xxx.* cannot be opened: File name too long"):
        gisrelay.connect(database=str(tmp_path / ("x" * 300)), read_only=True)
