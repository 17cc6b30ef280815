"""The Python API on real threads, over real HTTP."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pykka
import pytest

import gisrelay
from gisrelay.actors import supervisor
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis, serve
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.support import (
    FAST,
    HOUSE,
    ORG,
    OTHER_ORG,
    account,
    accounts,
    deliver,
    made_up,
    names,
    numbers_held,
    sql,
    statuses,
    submit,
    wait_for,
)


@pytest.fixture
def gis():
    return FakeGis()


@pytest.fixture
def relay(gis, tmp_path):
    with serve(gis) as url:
        settings = {"url": url, "schemas": DEMO_SCHEMAS, "requests_per_minute": 60_000}
        timing = {**FAST, "lease": 3600}
        with gisrelay.connect(database=tmp_path / "db", gis=settings, timing=timing) as relay:
            yield relay


def test_submit_run_and_ask(relay, gis):
    org = relay.org(ORG.upper())
    item = org.submit(IMPORT, key="4001", context={"FIASHouseGuid": HOUSE}, data=account(1)["data"])
    assert item.outcome().status == "pending"

    relay.run_until_idle()

    ids = {"UnifiedAccountNumber": "00АА000001", "ServiceID": "00АА000001-01"}
    assert replace(item.outcome(), id="", accepted_at=None) == gisrelay.Outcome(
        ORG, IMPORT, "4001", 1, "accepted", gis.accounts()[0].guid, (), "result", ids=ids
    )
    message = ["Created", "Sent", "Acked", "Completed"]
    expected = ["Submitted", "ReadOrdered", *message, "Checked", "Batched", *message, "Settled"]
    assert names(item.history()) == names(org.history("4001")) == expected
    assert names(org.history(gis.sends()[0].message_guid.upper())) == message
    assert (org.summary()["accepted"], relay.org(OTHER_ORG).summary()["accepted"]) == (1, 0)


def test_a_background_worker_delivers_what_many_threads_submit(relay, gis):
    relay.start()
    with pytest.raises(gisrelay.RelayError, match="running already"):
        relay.start()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda record: submit(relay, record), accounts(40) * 2))

    wait_for(lambda: statuses(relay) == {"accepted": 40})
    assert numbers_held(gis) == list(range(1, 41))


def test_each_call_has_a_pykka_actor_and_they_are_capped(relay, gis):
    gis.script("no-answer", on=None, times=None)
    submit(relay, *(account(1, org=made_up(n)) for n in range(40)))

    relay.start()
    wait_for(lambda: len(gis.requests) == 16)
    time.sleep(0.3)

    assert len(pykka.ActorRegistry.get_by_class_name("_ActorShell")) == len(gis.requests) == 16


def test_stopping_breaks_off_a_hung_call_and_leaves_no_lease_behind(relay, gis):
    gis.script("no-answer")
    submit(relay, account(1))
    relay.start()
    wait_for(gis.sends)

    relay.stop()
    relay.run_until_idle()

    assert statuses(relay) == {"accepted": 1}
    assert numbers_held(gis) == [1]


def test_even_system_exit_in_an_actor_leaves_the_host_s_actors_alone(relay, monkeypatch):
    hosts = pykka.ThreadingActor.start()
    read, failures = relay.ports.codec.read, [SystemExit()]

    def read_after_one_failure(answer):
        if failures:
            raise failures.pop()
        return read(answer)

    monkeypatch.setattr(relay.ports.codec, "read", read_after_one_failure)
    try:
        deliver(relay, account(1))
        assert (hosts.is_alive(), failures, statuses(relay)) == (True, [], {"accepted": 1})
    finally:
        hosts.stop()


def test_a_run_on_a_full_database_ends_with_that_error_and_the_next_finishes(relay, monkeypatch):
    monkeypatch.setattr(supervisor, "STORAGE_PATIENCE_SECONDS", 0.5)
    submit(relay, *accounts(200))
    sql(relay, "PRAGMA max_page_count = 1")

    with pytest.raises(gisrelay.StorageError, match="is full"):
        relay.run_until_idle()
    sql(relay, "PRAGMA max_page_count = 100000")
    sql(relay, "UPDATE work SET leased_until = NULL")  # spares the wait for the lease
    relay.run_until_idle()

    assert statuses(relay) == {"accepted": 200}


def test_a_worker_needs_a_url_and_schemas_but_reports_need_neither(tmp_path):
    with gisrelay.connect(database=tmp_path / "db") as relay:
        assert relay.summary().counts == []
        with pytest.raises(gisrelay.SettingsError, match=r"gis\.url is not set"):
            relay.start()
    gis = {"url": "http://127.0.0.1:1", "schemas": tmp_path / "nowhere"}
    with (
        gisrelay.connect(database=tmp_path / "db", gis=gis) as relay,
        pytest.raises(gisrelay.SchemaError),
    ):
        relay.start()


def test_personal_data_is_in_no_event_and_no_log_line(relay, gis, caplog):
    caplog.set_level(logging.DEBUG)
    payer = {"Ind": {"Surname": "CANARY", "FirstName": "CANARY"}}
    gis.script("reject-item", codes=("CANARY",))
    deliver(relay, account("CANARY-1", PayerInfo=payer))
    relay.operator("CANARY", "CANARY").retry("CANARY-1")
    relay.run_until_idle()

    assert statuses(relay) == {"accepted": 1}
    assert "CANARY" not in str(sql(relay, "SELECT * FROM stored_events")) + caplog.text
    assert "CANARY" in str(sql(relay, "SELECT * FROM vault"))
