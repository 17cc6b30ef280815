"""A frozen server's kernel keeps its connections open, so only the client can end the wait."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import gisrelay
from gisrelay.domain.errors import StorageError
from tests import postgres
from tests.scaling.support import ask
from tests.support import account, sql, statuses, submit

pytestmark = pytest.mark.timeout(60)


@pytest.fixture(scope="module")
def server(cluster):
    """One of its own, since other tests share `cluster`, which only says whether to skip."""
    with postgres.cluster({"fsync": "off"}) as running:
        yield running


@pytest.fixture
def url(server, monkeypatch):
    monkeypatch.setattr("gisrelay.adapters.store.postgres.ANSWER_SECONDS", 0.2)
    return f"{server.new_database()}?connect_timeout=2"  # the least that libpq allows


@pytest.fixture
def relay(url, make_site):
    relay = make_site(url).relay()
    submit(relay, account(1))
    assert statuses(relay) == {"pending": 1}
    return relay


def sessions(url):
    ours = "application_name = 'gisrelay' AND datname = current_database()"
    return [pid for (pid,) in ask(url, f"SELECT pid FROM pg_stat_activity WHERE {ours}")]


@contextmanager
def frozen(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


def test_submitting_to_a_frozen_server_fails_in_every_thread_and_works_afterwards(
    server, url, relay
):
    with ThreadPoolExecutor(40) as pool, frozen(server.pid, *sessions(url)):
        tries = [pool.submit(submit, relay, account(number)) for number in range(2, 42)]
        # Were each to wait for the server in its turn, they would need 80 s.
        errors = [each.exception(timeout=30) for each in tries]

    assert all(isinstance(each, StorageError) for each in errors)
    assert all(str(each).endswith("does not answer") for each in errors)
    submit(relay, account(2))
    assert statuses(relay) == {"pending": 2}


def test_connecting_to_a_frozen_server_fails(server, url):
    with frozen(server.pid), pytest.raises(StorageError, match="does not answer"):
        gisrelay.connect(database=url)


@pytest.mark.parametrize("statement", ["SELECT count(*) FROM vault", None], ids=["query", "commit"])
def test_a_session_that_freezes_within_a_transaction_fails_it(url, relay, statement):
    def write():
        with relay.ports.store.write() as tx:
            tx.owe_scrub(owed=False)
            os.kill(writer, signal.SIGSTOP)
            if statement:
                tx.sql.execute(statement)

    ((writer,),) = sql(relay, "SELECT pg_backend_pid()")
    try:
        with pytest.raises(StorageError, match="does not answer"):
            write()
    finally:
        os.kill(writer, signal.SIGCONT)

    submit(relay, account(2))
    assert statuses(relay) == {"pending": 2}


def test_a_slow_statement_on_a_live_server_is_waited_for(relay):
    assert sql(relay, "SELECT 1 FROM pg_sleep(1)") == [(1,)]
