"""Health and metrics."""

import os
import re
import signal
from contextlib import suppress
from http.client import HTTPConnection

import pytest
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from gisrelay.adapters.store.sqlite import Sqlite
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.hosting.support import post
from tests.support import HOUR, ORG, ROOT, account, accounts, beat, deliver, submit, wait_for


def samples(text):
    families = text_string_to_metric_families(text)
    return {
        (
            each.name.removeprefix("gisrelay_"),
            *(v for _, v in sorted(each.labels.items())),
        ): each.value
        for family in families
        for each in family.samples
    }


def scrape(relay):
    registry = CollectorRegistry()
    registry.register(relay.metrics)
    return samples(generate_latest(registry).decode())


def test_health_follows_a_worker_of_another_relay(connect, database):
    watcher, working = connect(database), connect(database)
    assert watcher.health().problems == ["no worker is alive"]

    working.start()
    wait_for(lambda: watcher.health().ok)
    assert (len(watcher.health().workers), scrape(watcher)["workers",]) == (1, 1)
    working.stop()

    health = watcher.health()
    assert (health.ok, scrape(watcher)["workers",]) == (False, 0)
    seen = scrape(watcher)["last_heartbeat_timestamp_seconds",]
    assert seen == pytest.approx(health.last_heartbeat.timestamp(), abs=1e-3)


def test_a_killed_worker_is_missed_after_a_minute(box):
    beat(box)
    box.advance(59)
    assert box.relay.health().ok
    box.advance(2)
    assert not box.relay.health().ok


def test_an_outage_is_unhealthy_and_an_operator_s_pause_is_not(box):
    box.relay.operator("anna").pause()
    beat(box)
    assert box.relay.health().ok

    box.relay.operator("anna").resume()
    box.outage()
    deliver(box.relay, account(1))
    beat(box)

    assert box.relay.health().problems == ["all work is paused: outage"]
    assert scrape(box.relay)["pauses", "outage", ""] == 1


def test_a_database_that_cannot_be_read_is_reported_and_not_raised(relay):
    relay.close()

    assert "is closed" in relay.health().problems[0]
    assert scrape(relay) == {("database_up",): 0}


def test_the_metrics_count_what_the_database_holds(make_box, postgres_url):
    box = make_box(database=postgres_url)
    box.relay.on_outcome("save")(lambda outcome: 1 / (outcome.key != "1"))
    deliver(box.relay, *accounts(2))
    submit(box.relay, *accounts(2, first=3))
    box.relay.operator("anna").cancel("4")
    with pytest.importorskip("psycopg").connect(postgres_url) as host:
        post(box.relay, host, account(5))
    box.advance(HOUR)

    wanted = {
        ("database_up",): 1,
        ("records", IMPORT, ORG, "accepted"): 2,
        ("records", IMPORT, ORG, "pending"): 1,
        ("records", IMPORT, ORG, "unknown"): 0,
        ("oldest_pending_seconds",): pytest.approx(HOUR),
        ("outbox_waiting",): 1,
        ("parked", "outcome"): 1,
        ("parked", "job"): 0,
        ("parked", "outbox"): 0,
        ("handler_lag", "save"): 1,
    }
    found = scrape(box.relay)
    assert {name: found[name] for name in wanted} == wanted


def test_calls_are_timed_and_their_errors_counted(relay, gis):
    gis.script("lost-ack")
    deliver(relay, account(1))

    found = scrape(relay)

    assert found["call_seconds_count", IMPORT] == len(gis.sends()) == 2
    assert found["call_seconds_count", "getState"] >= 2
    assert sum(n for name, n in found.items() if name[0] == "call_errors_total") == 1


def test_the_manual_names_every_metric_and_no_other(relay):
    ours = {each.name for each in relay.metrics.collect()}

    named = re.findall(
        r"gisrelay_\w+", (ROOT / "docs/reference/monitoring.md").read_text(encoding="utf-8")
    )

    assert {name.removesuffix("_total") for name in named} == ours


def test_the_commands_serve_metrics_and_tell_health(office, reserve_port):
    office.fake_gis()
    assert "no database" in office.json("health", code=1)[0]["problems"][0]
    port = reserve_port()
    submit(office.relay(), account(1))
    office.start("run", "--metrics-port", port)

    def accepted():
        line = HTTPConnection("127.0.0.1", port)
        try:
            with suppress(ConnectionError):
                line.request("GET", "/metrics")
                return samples(line.getresponse().read().decode())[
                    "records", IMPORT, ORG, "accepted"
                ]
        finally:
            line.close()

    wait_for(accepted)
    assert "Healthy" in office.run("health").stdout


def test_health_does_not_wait_for_a_frozen_server(connect, postgres_url, monkeypatch):
    monkeypatch.setattr("gisrelay.adapters.store.postgres.ANSWER_SECONDS", 0.2)
    relay = connect(postgres_url)
    with relay.ports.store.read() as tx:
        ((backend,),) = tx.sql.execute("SELECT pg_backend_pid()")

    os.kill(backend, signal.SIGSTOP)
    try:
        (problem,) = relay.health().problems
    finally:
        os.kill(backend, signal.SIGCONT)

    assert problem.endswith("does not answer")


def test_a_real_worker_sees_a_step_of_the_clock_that_was_made_before_it_began(
    connect, settings, monkeypatch
):
    deliver(connect(), account(1))
    settings["timing"]["grace"] = 300
    relay, real = connect(), Sqlite.now
    deliver(relay, account(2))
    assert relay.summary().warnings == []

    monkeypatch.setattr(Sqlite, "now", lambda database: real(database) + HOUR)
    relay.run_until_idle()

    assert "grace period" in relay.summary().warnings[0]
