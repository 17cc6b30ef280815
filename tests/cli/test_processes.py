"""Real workers, real signals, and several processes on one database."""

import json
import signal
import time
from random import Random

import pytest

from gisrelay.simulations import samples
from gisrelay.simulations.comparison import compare
from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.support import account, accounts, made_up, numbers_held, statuses, submit, wait_for

KILLS = 30


def latest(records):
    return {(record["org"], record["key"]): record["data"] for record in records}


def test_a_worker_killed_at_many_points_loses_doubles_and_misreports_nothing(office, monkeypatch):
    gis, random = office.fake_gis(lease=0.3), Random(1)
    gis.director.rates = {Fault.LOST_ACK: 0.1, Fault.CRASH: 0.15, Fault.REJECT_ITEM: 0.02}
    relay, records, handle = office.relay(), [], gis.handle
    plan = {}

    def is_about_an_import(method, path, headers, body):
        jobs = (job for job in list(gis.jobs.values()) if job.gis_guid.encode() in body)
        return IMPORT in headers["soapaction"] or any(
            job.request.operation == IMPORT for job in jobs
        )

    def handle_and_kill(*request):
        """Kills as a request arrives, once it is applied, or a moment after its answer."""
        counts = plan["any_call"] or is_about_an_import(*request)
        plan["calls_left"] -= counts
        victim, due = plan["worker"], counts and plan["calls_left"] == 0
        if due and plan["moment"] == "before":
            victim.kill()
        response = handle(*request)
        if due and plan["moment"] == "after":
            victim.kill()
        return response

    monkeypatch.setattr(gis, "handle", handle_and_kill)
    for kill in range(KILLS):
        fresh = accounts(10, first=10 * kill, house=made_up(kill))
        changed = [{**each, "data": each["data"] | {"HeatedArea": kill}} for each in records[:3]]
        records += fresh + changed
        submit(relay, *fresh, *changed)
        moment = ("before", "after", "later")[kill % 3]
        plan.update(calls_left=1 + kill % 2, moment=moment, any_call=kill % 5 == 0)
        worker = plan["worker"] = office.start("run")
        wait_for(lambda: plan["calls_left"] <= 0)
        time.sleep(random.uniform(0, 0.03))
        worker.kill()
        assert worker.wait() == -signal.SIGKILL

    plan["moment"] = None
    gis.heal()
    office.start("run")  # not until idle, which a pause for maintenance would end early
    wait_for(lambda: set(statuses(relay)) <= {"accepted", "rejected"})

    comparison = compare(latest(records), relay.results(), gis)
    assert (comparison.agrees, comparison.confirmed) == (True, 10 * KILLS), comparison
    applied = [write.transport_guid for write in gis.register.writes]
    assert len(applied) == len(set(applied))
    assert len({request.raw for request in gis.sends()}) < len(gis.sends())
    assert len({r.raw for r in gis.sends()}) == len({r.message_guid for r in gis.sends()})


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_the_worker_cleanly_even_during_a_hung_call(office, stop):
    gis = office.fake_gis(lease=3600)
    gis.script("no-answer")
    relay = office.relay()
    submit(relay, account(1))
    worker = office.start("run")
    wait_for(gis.sends)

    worker.send_signal(stop)

    _, log = worker.communicate()
    assert (worker.returncode, "Traceback" in log) == (0, False)
    assert "send: 1 created, 1 sent, 1 in progress" in log
    relay.run_until_idle()
    assert (statuses(relay), numbers_held(gis)) == ({"accepted": 1}, [1])


def test_workers_submitters_and_readers_can_start_together_on_no_database(office):
    gis = office.fake_gis()
    records = list(samples.town(seed=2, orgs=2, houses_each=5, accounts_each=60))
    name = office.write(records)

    workers = [office.start("run") for _ in range(2)]
    others = [office.start("submit", IMPORT, name) for _ in range(2)] + [office.start("results")]

    for process in others:
        _, errors = process.communicate()
        assert (process.returncode, errors) == (0, "")
    relay = office.relay()
    wait_for(lambda: statuses(relay) == {"accepted": 600})
    assert [worker.poll() for worker in workers] == [None, None]
    assert compare(latest(records), relay.results(), gis).agrees
    assert len(gis.register.writes) == 600


def test_fake_gis_serves_a_worker_and_tells_what_it_holds(office):
    server = office.start("fake-gis", "--port", 0, "--fault", "lost-ack=0.3", "--json")
    office.configure(json.loads(server.stdout.readline())["url"])
    office.submit(accounts(5))

    office.run("run", "--until-idle")
    server.terminate()

    held = [json.loads(line) for line in server.stdout]
    assert {each["gis_id"] for each in held} == {line["gis_id"] for line in office.json("results")}
    assert (len(held), server.wait()) == (5, 0)
