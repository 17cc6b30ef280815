"""Hosts that need a process of their own: `python -m tests.hosting.hosts NAME SETTINGS`."""

import logging
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import gisrelay
from tests.support import account, accounts, deliver, statuses, submit, wait_for


def forking(config):
    """As gunicorn with --preload and threads: first with no worker in the parent, then with."""

    def fork(relay, first):
        if child := os.fork():
            return child
        signal.alarm(60)
        with relay, ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda each: submit(relay, each), accounts(4, first)))
        sys.exit()

    def fork_two(relay, first):
        for child in [fork(relay, first), fork(relay, first + 4)]:
            assert os.waitpid(child, 0)[1] == 0

    relay = gisrelay.connect(config)
    submit(relay, account(1))
    assert threading.active_count() == 1
    fork_two(relay, 2)
    relay.start()
    submit(relay, account(10))
    fork_two(relay, 11)
    submit(relay, account(19))
    wait_for(lambda: statuses(relay) == {"accepted": 19})
    assert relay.audit.verify().flaws == []
    relay.close()


def watchful(config):
    def surroundings():
        root, ours = logging.getLogger(), logging.getLogger("gisrelay")
        return (
            [(list(each.handlers), each.level, each.propagate) for each in (root, ours)],
            [signal.getsignal(number) for number in signal.valid_signals()],
            dict(os.environ),
            (sys.excepthook, threading.excepthook, sys.getswitchinterval()),
        )

    before = surroundings()
    with gisrelay.connect(config) as relay:
        during = []
        relay.on_outcome("look")(lambda _: during.append(surroundings()))
        deliver(relay, account(1))
    assert [before, before] == [*during, surroundings()]


def dying(config):
    import psycopg

    from tests.hosting.support import post

    relay, connection = gisrelay.connect(config), psycopg.connect(sys.argv[3])
    post(relay, connection, account(1))
    connection.commit()
    post(relay, connection, account(2))
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])
