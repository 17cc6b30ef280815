"""What becomes of a process that is still running when a newer gisrelay upgrades its database."""

import json
import subprocess
import sys

import pytest

from gisrelay.domain.errors import StorageError
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.formats.support import ask
from tests.support import account, numbers_held, statuses, submit, wait_for

OLD_HOST = """
import json, sys
import gisrelay, psycopg

relay, connection = gisrelay.connect(), psycopg.connect(sys.argv[1])
for line in sys.stdin:
    action, record = json.loads(line)
    try:
        if action == "submit":
            relay.submit_many("importAccountData", [record])
        elif action == "post":
            assert not relay.submit_many_in(connection, "importAccountData", [record])
        else:
            connection.commit()
        print("done", flush=True)
    except gisrelay.StorageError as error:
        print(error, flush=True)
"""


@pytest.fixture
def gis(office, database):
    gis, config = office.fake_gis(), office.folder / "gisrelay.toml"
    config.write_text(f"database = {json.dumps(database)}\n{config.read_text()}")
    return gis


def test_a_worker_of_format_1_exits_and_says_why(office, gis, database, released):
    submitter = office.start("submit", IMPORT, office.write([account(1)]), env=released)
    assert submitter.wait() == 0
    worker = office.start("run", env=released)
    wait_for(lambda: ask(database, "SELECT status FROM records") == [("accepted",)])
    relay = office.relay()

    submit(relay, account(2))

    _, said = worker.communicate(timeout=60)
    assert (worker.returncode, "Traceback" in said) == (1, False), said
    assert "it upgraded the stored format, so upgrade this worker too" in said.splitlines()[-1]
    assert numbers_held(gis) == [1]
    relay.run_until_idle()  # on the same stand as before
    assert (statuses(relay), numbers_held(gis)) == ({"accepted": 2}, [1, 2])
    assert relay.audit.verify().flaws == []


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_host_of_format_1_loses_nothing(office, gis, database, released):
    def tell(action, record=None):
        print(json.dumps([action, record]), file=host.stdin, flush=True)
        return host.stdout.readline().strip()

    command = [sys.executable, "-c", OLD_HOST, database]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=office.folder, env=released, **pipes) as host:
        assert [tell("submit", account(1)), tell("post", account(2))] == ["done"] * 2
        relay = office.relay()

        relay.run_until_idle()  # which upgrades, while the host's transaction is open

        assert [tell("post", account(3)), tell("commit")] == ["done"] * 2
        assert "moved to a newer format by a newer gisrelay" in tell("submit", account(4))

    relay.run_until_idle()
    assert (statuses(relay), numbers_held(gis)) == ({"accepted": 3}, [1, 2, 3])


def test_a_worker_of_this_format_stops_at_the_next_upgrade(office, gis, database, caplog):
    relay = office.relay()
    submit(relay, account(1))
    relay.start()
    wait_for(lambda: statuses(relay) == {"accepted": 1})

    ask(database, "UPDATE format SET version = version + 1")

    with pytest.raises(StorageError, match="from a newer gisrelay"):
        relay.wait(60)
    assert "from a newer gisrelay" in caplog.text
    with pytest.raises(StorageError, match="from a newer gisrelay"):
        statuses(relay)
