"""The examples, and the manual's code for a host, run as they are written."""

import asyncio
import os
import runpy

import pytest
from prometheus_client import CollectorRegistry, generate_latest

from tests.hosting.support import configure, run_python
from tests.support import HOUSE, ORG, ROOT, account, blocks, numbers_held

TOO_LONG = "9" * 31


def test_django_submits_in_its_transaction_and_saves_the_ids_back(
    postgres_url, settings, gis, tmp_path
):
    pytest.importorskip("django")
    configure(tmp_path, "unused", settings)
    example = ROOT / "examples/django_billing.py"
    environment = os.environ | {"DATABASE_URL": postgres_url}

    # Django takes the blank number, and rolls it back when the relay refuses it.
    printed = run_python(example, 4001, " ", 4002, cwd=tmp_path, env=environment)

    assert numbers_held(gis) == [4001, 4002]
    assert printed.splitlines() == sorted(f"{a.number} accepted {a.guid}" for a in gis.accounts())


def test_fastapi_delivers_in_its_lifespan(settings, gis, tmp_path, monkeypatch):
    testclient = pytest.importorskip("fastapi.testclient")
    monkeypatch.setenv("GISRELAY_CONFIG", str(configure(tmp_path, "relay.db", settings)))
    app = runpy.run_path(str(ROOT / "examples/fastapi_service.py"))["app"]

    with testclient.TestClient(app) as client:
        accepted = client.put("/accounts/4001", json={"area": "45.5"})
        assert accepted.json() == {
            "status": "accepted",
            "gis_id": gis.accounts()[0].guid,
            "errors": [],
        }
        assert client.put(f"/accounts/{TOO_LONG}", json={"area": 1}).status_code == 422
        assert client.get("/health").json()["ok"]
        assert 'status="accepted"} 1.0' in client.get("/metrics").text

        gis.script("hang-queued")
        slow = client.put("/accounts/4002?wait_seconds=0", json={"area": 1})
        assert (slow.status_code, slow.json()["status"]) == (202, "pending")


def test_the_manual_s_code_for_a_host(connect, postgres_url, gis):
    *_, in_transaction, handler, awaiting = blocks("docs/embedding.md", "python")
    (registering,) = blocks("docs/reference/monitoring.md", "python")
    relay, saved = connect(postgres_url), []
    with pytest.importorskip("psycopg").connect(postgres_url, autocommit=True) as connection:
        connection.execute("CREATE TABLE accounts (number text)")
        names = {"relay": relay, "org": relay.org(ORG), "connection": connection}
        names |= {"house": {"FIASHouseGuid": HOUSE}, "account": account(4001)["data"]}
        names |= {
            "save_gis_id": lambda *facts: saved.append(facts),
            "REGISTRY": CollectorRegistry(),
        }
        exec("\n".join([in_transaction, handler, awaiting, registering]), names)

    outcome = asyncio.run(names["deliver"]())
    relay.run_until_idle()

    assert saved == [("4001", gis.accounts()[0].guid, next(iter(relay.outcomes())).cursor)]
    assert outcome.gis_id == gis.accounts()[0].guid
    assert b"gisrelay_database_up 1.0" in generate_latest(names["REGISTRY"])
