"""The relay as a guest in the host's process."""

import asyncio
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pykka
import pytest

import gisrelay
from gisrelay.actors import pykka_runtime
from gisrelay.adapters.store import store
from tests.hosting.support import configure, our_threads, run_python
from tests.support import account, accounts, deliver, numbers_held, statuses, submit, wait_for


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(pykka_runtime, "DRAIN_SECONDS", 0.05)
    monkeypatch.setattr(pykka_runtime, "STOP_SECONDS", 0.5)
    monkeypatch.setattr(store, "_WAIT_SECONDS", 0.05)


def test_only_a_worker_has_threads_and_it_leaves_none(connect, database):
    wait_for(lambda: not our_threads())
    before = set(threading.enumerate())
    relay = connect(database)
    relay.on_outcome("ignore")(lambda _: None)
    submit(relay, account(1))
    assert set(threading.enumerate()) <= before

    relay.run_until_idle()

    wait_for(lambda: not our_threads())
    assert statuses(relay) == {"accepted": 1}


def test_forked_children_submit_with_the_parent_s_relay(database, settings, gis, tmp_path):
    run_python("-m", "tests.hosting.hosts", "forking", configure(tmp_path, database, settings))

    assert numbers_held(gis) == list(range(1, 20))


def test_logging_signals_and_the_environment_are_left_alone(settings, gis, tmp_path):
    run_python("-m", "tests.hosting.hosts", "watchful", configure(tmp_path, "relay.db", settings))

    assert numbers_held(gis) == [1]


def test_many_threads_submit_to_postgresql_beside_a_worker(connect, postgres_url, gis):
    relay = connect(postgres_url)
    relay.start()

    with ThreadPoolExecutor(8) as pool:
        items = list(pool.map(lambda record: submit(relay, record)[0], accounts(16) * 2))

    wait_for(lambda: statuses(relay) == {"accepted": 16})
    assert (sum(item.new for item in items), numbers_held(gis)) == (16, list(range(1, 17)))


def test_closing_one_relay_stops_neither_another_nor_the_host_s_actors(connect, gis, tmp_path):
    hosts, heard = pykka.ThreadingActor.start(), []
    one, other = connect(tmp_path / "one.db"), connect(tmp_path / "other.db")
    one.on_outcome("same-name")(lambda outcome: heard.append(("one", outcome.key)))
    other.on_outcome("same-name")(lambda outcome: heard.append(("other", outcome.key)))
    other.start()
    deliver(one, account(1))

    one.close()
    submit(other, account(2))

    wait_for(lambda: len(heard) == 2)
    assert hosts.stop()
    assert heard == [("one", "1"), ("other", "2")]


def test_stop_returns_though_gis_and_a_handler_hang_and_the_next_worker_does_both(
    relay, gis, impatient
):
    heard, free = [], threading.Event()
    deliver(relay, account(1))
    relay.on_outcome("slow")(lambda outcome: heard.append(outcome.key) or free.wait())
    gis.script("no-answer")
    submit(relay, account(2))
    relay.start()
    wait_for(lambda: heard and len(gis.sends()) == 2)

    relay.stop()

    assert heard == ["1"]
    free.set()
    wait_for(lambda: relay.wait(0))
    relay.run_until_idle()
    assert (heard[-1], numbers_held(gis)) == ("2", [1, 2])
    wait_for(lambda: not our_threads())


def test_close_returns_while_the_database_is_locked(relay, tmp_path, impatient, caplog):
    relay.start()
    wait_for(lambda: relay.health().ok)
    with closing(sqlite3.connect(tmp_path / "relay.db", timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")

        relay.close()

        assert "the database holds the worker up" in caplog.text
        assert not relay.wait(0)
    wait_for(lambda: not our_threads())


def test_the_loop_runs_on_while_an_outcome_is_awaited(relay, gis):
    async def host():
        (item,) = submit(relay, account(1))
        awaited = asyncio.ensure_future(item.settled())
        await asyncio.sleep(0.05)
        assert not awaited.done()
        async with relay.running():
            return await awaited

    outcome = asyncio.run(host())

    assert (outcome.gis_id, relay.wait(0)) == (gis.accounts()[0].guid, True)


def test_awaiting_ends_when_the_relay_is_closed(relay):
    (item,) = submit(relay, account(1))
    relay.close()

    with pytest.raises(gisrelay.StorageError, match="is closed"):
        asyncio.run(item.settled())


def test_a_start_that_is_cancelled_leaves_no_worker(relay):
    async def serve():
        async with relay.running():
            await asyncio.Event().wait()

    async def host():
        task = asyncio.ensure_future(serve())
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(host())

    assert relay.wait(0)


def test_a_coroutine_handler_runs_on_the_loop_of_running_and_is_cancelled_with_it(relay, impatient):
    loops, cancelled = [], []

    @relay.on_outcome("async")  # at import time, as it were: no loop runs yet
    async def handler(outcome):
        loops.append(asyncio.get_running_loop())
        try:
            await asyncio.sleep(3600 if len(loops) == 1 else 0)
        except asyncio.CancelledError:
            cancelled.append(outcome.key)
            raise

    async def host():
        submit(relay, account(1))
        async with relay.running():
            await asyncio.to_thread(wait_for, lambda: loops)
        await asyncio.to_thread(wait_for, lambda: cancelled and not our_threads())
        assert loops == [asyncio.get_running_loop()]
        relay.run_until_idle()  # which blocks this loop, so the handler must not need it

    asyncio.run(host())

    assert (cancelled, len(loops), relay.summary().parked) == (["1"], 2, [])


def test_a_forked_child_does_not_wait_for_its_parent_s_loop():
    source = """
import asyncio, os, signal, threading
from gisrelay.api.outcome_handlers import HostLoop

async def main():
    with (loop := HostLoop()).lent():
        if os.fork() == 0:
            signal.alarm(30)
            (thread := threading.Thread(target=loop.run, args=[asyncio.sleep(0)])).start()
            thread.join()
            os._exit(0)
        print(os.wait()[1])

asyncio.run(main())
"""

    assert run_python("-c", source).strip() == "0"
