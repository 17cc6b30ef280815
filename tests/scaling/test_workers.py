"""Several workers on one PostgreSQL."""

import signal
import time

import pytest

from gisrelay import StorageError
from gisrelay.adapters.store import postgres as adapter
from tests import postgres
from tests.scaling.support import WRITERS_LOCK, ask, houses
from tests.support import ORG, OTHER_ORG, account, accounts, made_up, statuses, submit, wait_for

LOCKS = "SELECT granted FROM pg_locks WHERE locktype = 'advisory'"


def test_three_workers_start_together_on_no_tables_and_survive_being_killed(site):
    workers, go_on = [site.start("run") for _ in range(3)], site.hold_imports()
    wait_for(lambda: ask(site.url, "SELECT to_regclass('gisrelay.format')") != [(None,)])
    relay, records = site.relay(), houses(60)
    wait_for(lambda: len(relay.health().workers) == 3)

    submit(relay, *records)
    wait_for(lambda: len(site.gis.sends()) >= 45)  # all three then wait for their Acks
    workers[0].kill()
    go_on.set()
    wait_for(lambda: statuses(relay)["accepted"])
    workers[1].kill()

    site.check_delivered_once(relay, records)
    assert len(site.gis.sends()) > 60
    assert workers[2].poll() is None


@pytest.mark.parametrize("with_the_lock", [False, True])
def test_a_worker_frozen_past_its_lease_holds_up_nobody_and_carries_on(site, with_the_lock):
    (frozen,), go_on, outsider = site.workers(1), site.hold_imports(), site.outsider()
    relay, records = site.relay(), houses(10)
    submit(relay, *records)
    wait_for(lambda: len(site.gis.sends()) == 10)

    with outsider.transaction():
        if with_the_lock:  # which it gets as soon as we let go
            outsider.execute("SELECT pg_advisory_xact_lock(%s)", [WRITERS_LOCK])
            wait_for(lambda: (False,) in ask(site.url, LOCKS))
        frozen.send_signal(signal.SIGSTOP)
    go_on.set()
    others = site.workers(2)
    site.check_delivered_once(relay, records)

    frozen.send_signal(signal.SIGCONT)
    for worker in others:
        worker.kill()
    submit(relay, *houses(2, first=10))
    site.check_delivered_once(relay, records + houses(2, first=10))


def test_a_writer_frozen_halfway_through_a_statement_is_cut_off(
    make_site, postgres_url, monkeypatch
):
    monkeypatch.setattr(adapter, "LOCK_WAIT_SECONDS", 0)
    site = make_site(postgres_url)
    relay, frozen = site.relay(), site.outsider().pgconn
    frozen.enter_pipeline_mode()
    frozen.send_query_params(b"SELECT pg_advisory_xact_lock(%d)" % WRITERS_LOCK, None)
    frozen.flush()
    frozen.send_flush_request()
    frozen.flush()
    wait_for(lambda: ask(site.url, LOCKS) == [(True,)])

    with pytest.raises(StorageError, match="is locked by another process"):
        submit(relay, account(1))

    submit(relay, account(1))
    assert statuses(relay) == {"pending": 1}
    frozen.finish()


@pytest.mark.usefixtures("cluster")  # which skips where there is no server
def test_workers_ride_out_a_restart_and_a_crash_of_the_server(make_site):
    with postgres.cluster() as server:
        site = make_site(server.new_database())
        workers, relay, records = site.workers(3), site.relay(), []

        for mode in ("fast", "immediate"):
            go_on, sent = site.hold_imports(), len(site.gis.sends())
            records += houses(10, first=len(records))
            submit(relay, *records)
            wait_for(lambda sent=sent: len(site.gis.sends()) >= sent + 5)
            server.stop(mode)
            go_on.set()
            assert "refused" in relay.health().problems[0]
            if mode == "fast":
                assert f"127.0.0.1:{server.port}/db1 failed" in site.run("run", code=1).stderr
            server.start()
            site.check_delivered_once(relay, records)

        assert [worker.poll() for worker in workers] == [None] * 3


def test_a_small_organisation_is_served_at_once_beside_a_huge_one(site):
    relay = site.relay()
    site.workers(3)
    submit(relay, *houses(400))
    wait_for(lambda: site.gis.calls)

    (item,) = submit(relay, account(1, org=OTHER_ORG))
    before = len(site.gis.requests)
    wait_for(lambda: item.outcome().status == "accepted")

    orgs = [request.org for request in site.gis.requests[before:]]
    # Calls that had their places come first, and those of others while its worker awaits a core.
    assert orgs.index(OTHER_ORG) < 2 * 3 * 16
    assert statuses(relay)["pending"] > 400


def test_one_pause_and_one_rate_limit_hold_for_all(site):
    relays, records = [site.relay(gis={"requests_per_minute": 1000}) for _ in range(3)], houses(5)
    relays[0].operator("anna").pause()
    submit(relays[0], *records)
    for relay in relays:
        relay.run_until_idle()
    assert site.gis.calls == 0

    for relay in relays:
        relay.start()
    began_at = time.monotonic()
    relays[1].operator("anna").resume()
    site.check_delivered_once(relays[2], records)

    assert site.gis.calls - 2 <= (time.monotonic() - began_at) * 1000 / 60


@pytest.mark.parametrize("hours", [-5, 5])
def test_leases_go_by_the_server_s_clock(make_site, postgres_url, monkeypatch, hours):
    site, real = make_site(postgres_url, lease=600), time.time
    go_on = site.hold_imports()
    monkeypatch.setattr(time, "time", lambda: real() + hours * 3600)
    relay = site.relay()
    submit(relay, account(1))

    relay.start()
    wait_for(site.gis.sends)

    left = "SELECT max(leased_until) - extract(epoch FROM now()) FROM gisrelay.work"
    assert 500 < ask(site.url, left)[0][0] <= 601
    go_on.set()


def test_a_job_whose_row_an_outsider_has_locked_is_skipped_even_within_its_batch(site):
    relay, outsider = site.relay(), site.outsider()
    records = [*accounts(3), account(4, house=made_up(1))]
    submit(relay, *records)

    with outsider.transaction():
        outsider.execute("SELECT 1 FROM gisrelay.work ORDER BY position LIMIT 1 FOR UPDATE")
        relay.start()
        wait_for(lambda: statuses(relay) == {"accepted": 3, "pending": 1})
        assert next(relay.org(ORG).results("1")).status == "pending"

    site.check_delivered_once(relay, records)
