"""An office on PostgreSQL, and ways to go behind its back."""

import threading

import pytest

import gisrelay
from gisrelay.simulations.comparison import compare
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.cli.conftest import Office
from tests.support import accounts, made_up, statuses, wait_for

psycopg = pytest.importorskip("psycopg", reason="needs the extra `postgres`")

WRITERS_LOCK = int.from_bytes(b"gisrelay")


class Site(Office):
    """With a fake GIS on loopback."""

    def __init__(self, folder, stack, url, **timing):
        super().__init__(folder, stack)
        self.url, self.config = url, folder / "gisrelay.toml"
        self.gis = self.fake_gis(**timing)
        self.config.write_text(f'database = "{url}"\n{self.config.read_text()}')

    def relay(self, **settings):
        return self._stack.enter_context(gisrelay.connect(self.config, **settings))

    def outsider(self):
        return self._stack.enter_context(psycopg.connect(self.url, autocommit=True))

    def workers(self, count):
        """Processes that have each shown a heartbeat."""
        started, relay = [self.start("run") for _ in range(count)], self.relay()
        pids = {str(each.pid) for each in started}
        wait_for(lambda: pids <= {each.rpartition(":")[2] for each in relay.health().workers})
        return started

    def hold_imports(self):
        """Imports are applied but not answered, until the event is set."""
        handle, go_on = self.gis.handle, threading.Event()

        def held(method, path, headers, body):
            response = handle(method, path, headers, body)
            if IMPORT in headers["soapaction"]:
                go_on.wait()
            return response

        self.gis.handle = held
        self._stack.callback(go_on.set)
        return go_on

    def check_delivered_once(self, relay, records):
        wait_for(lambda: statuses(relay) == {"accepted": len(records)})
        wanted = {(each["org"], each["key"]): each["data"] for each in records}
        comparison = compare(wanted, relay.results(), self.gis)
        assert (comparison.agrees, comparison.confirmed) == (True, len(records)), comparison
        assert len(self.gis.register.writes) == len(records)
        assert relay.audit.verify().flaws == []


def houses(count, first=0, **common):
    """Two accounts in each."""
    return [
        each
        for number in range(first, first + count)
        for each in accounts(2, first=2 * number, house=made_up(number), **common)
    ]


def ask(url, statement, *parameters):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else None


def name_of(url):
    return url.rpartition("/")[2]
