"""A full disk under the marks or the database fails `health`, and `status` says why."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from gisrelay import doctor
from gisrelay.adapters.store.sqlite import SqliteConnection
from tests.hosting.support import configure, run_python
from tests.hosting.test_monitoring import scrape
from tests.support import account, accounts, deliver, sql, statuses, submit, wait_for


@pytest.fixture
def fill_marks(monkeypatch):
    """Return a function after which the marks can be read, and every write finds no room."""
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    real = Path.open

    def opened(path, mode="r", **options):
        is_full = path.name.startswith("marks-of-") and "a" in mode
        return real(Path("/dev/full") if is_full else path, mode, **options)

    return lambda: monkeypatch.setattr(Path, "open", opened)


def test_health_fails_while_the_marks_cannot_be_written(connect, database, fill_marks, monkeypatch):
    watcher, working = connect(database), connect(database)
    deliver(working, account(1))
    fill_marks()
    submit(working, account(2))

    working.start()
    wait_for(lambda: watcher.summary().warnings)

    (problem,) = watcher.health().problems
    assert "marks-of-" in problem
    assert "No space left on device" in problem
    assert (watcher.summary().warnings, scrape(watcher)["storage_problems",]) == ([problem], 1)

    monkeypatch.undo()
    wait_for(lambda: statuses(watcher) == {"accepted": 2} and watcher.health().ok)


def test_status_says_why_the_last_worker_could_not_write(relay, settings, fill_marks, tmp_path):
    fill_marks()
    relay.start()
    wait_for(lambda: relay.summary().warnings)
    relay.stop()

    config = configure(tmp_path, tmp_path / "relay.db", settings)
    for options in ([], ["--json"]):
        said = run_python("-m", "gisrelay", "status", "--config", config, *options)
        assert "No space left on device" in said


def test_health_fails_while_the_database_cannot_grow(connect, monkeypatch):
    watcher = connect()
    submit(watcher, *accounts(50))
    ((pages,),) = sql(watcher, "PRAGMA page_count")
    real, room = SqliteConnection.begin_writing, [pages]

    def begin_writing(connection, waited_seconds):
        connection.execute(f"PRAGMA max_page_count = {room[0]}")
        return real(connection, waited_seconds)

    monkeypatch.setattr(SqliteConnection, "begin_writing", begin_writing)
    connect().start()
    wait_for(lambda: watcher.summary().warnings)

    assert "is full; free some disk space" in watcher.health().problems[0]

    room[0] = 1_000_000
    wait_for(lambda: statuses(watcher) == {"accepted": 50} and watcher.health().ok)


def test_a_disk_too_full_even_for_a_heartbeat_is_named(relay, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    named = [f"the disk of {what} is full: {tmp_path}" for what in ("the marks", "the database")]

    checks = doctor.examine(configure(tmp_path, tmp_path / "relay.db", settings), offline=True)

    assert (relay.health().problems[1:], relay.summary().warnings) == (named, named)
    assert [check.detail for check in checks if check.verdict == "failed"] == named
