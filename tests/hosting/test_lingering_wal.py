"""What a running worker purges does not stay in SQLite's WAL because somebody was reading."""

import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest

from gisrelay.actors import pykka_runtime
from gisrelay.adapters.store import sqlite
from tests.audit.support import OTHER_PAYER, PAYER, files_with
from tests.support import account, accounts, deliver, sql, submit, wait_for

SURNAME = "Канарейкина"

pytestmark = pytest.mark.usefixtures("plain_rows")


@pytest.fixture
def relay(relay, tmp_path):
    """A relay that has erased a person, whom GIS still lists in the house."""
    deliver(relay, account(1, PayerInfo=PAYER), *accounts(9, first=3))  # too many for a small reply
    relay.operator("anna").erase("1")
    assert files_with(tmp_path, SURNAME) == []
    return relay


@contextmanager
def reading(path):
    with closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM records").fetchall()
        yield reader


def test_a_running_worker_empties_the_wal_once_the_reader_has_gone(relay, tmp_path, monkeypatch):
    monkeypatch.setattr(pykka_runtime, "BEAT_EVERY_SECONDS", 0.2)
    relay.start()

    with reading(tmp_path / "relay.db"):
        submit(relay, account(2, PayerInfo=OTHER_PAYER))  # its snapshot lists the person
        wait_for(lambda: not sql(relay, "SELECT 1 FROM work"))
        beats = {relay.health().last_heartbeat}
        wait_for(lambda: relay.health().last_heartbeat not in beats)
        assert files_with(tmp_path, SURNAME) == ["relay.db-wal"]

    wait_for(lambda: not files_with(tmp_path, SURNAME))


def test_the_next_worker_empties_what_the_last_one_could_not(relay, connect, tmp_path):
    with reading(tmp_path / "relay.db"):
        deliver(relay, account(2, PayerInfo=OTHER_PAYER))
    assert files_with(tmp_path, SURNAME) == ["relay.db-wal"]

    connect().run_until_idle()

    assert files_with(tmp_path, SURNAME) == []


def test_a_short_read_is_waited_for(relay, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "READER_WAIT_SECONDS", 30)
    submit(relay, account(2))

    with reading(tmp_path / "relay.db") as reader:
        ending = threading.Timer(0.05, reader.rollback)
        ending.start()
        relay.ports.store.scrub(thoroughly=False)
        ending.join()

    assert (tmp_path / "relay.db-wal").stat().st_size == 0
