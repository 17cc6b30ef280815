import threading

from gisrelay.actors.thread_pool import ThreadPool
from tests.support import wait_for


def at_once(pool, count):
    """The threads of that many tasks, which can end only if all have begun."""
    threads, together = set(), threading.Barrier(count + 1, timeout=60)

    def task():
        threads.add(threading.current_thread())
        together.wait()

    for _ in range(count):
        pool.run(task)
    together.wait()
    return threads


def test_tasks_never_wait_for_a_thread_and_threads_serve_again(monkeypatch):
    monkeypatch.setattr("gisrelay.actors.thread_pool._IDLE_SECONDS", 3600)
    pool = ThreadPool()

    threads = set().union(*(at_once(pool, 4) for _ in range(50)))

    assert 4 <= len(threads) < 100
    wait_for(lambda: pool.dismiss() or not any(each.is_alive() for each in threads))


def test_idle_threads_end_and_lose_no_task(monkeypatch):
    monkeypatch.setattr("gisrelay.actors.thread_pool._IDLE_SECONDS", 0.0001)
    pool = ThreadPool()

    threads = set().union(*(at_once(pool, 4) for _ in range(200)))

    wait_for(lambda: not any(each.is_alive() for each in threads))
