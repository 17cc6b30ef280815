"""Erasure reaches the tables' files, or says that it has not."""

import pytest

import gisrelay
from gisrelay import StorageError
from gisrelay.adapters.store import vacuum
from gisrelay.domain.search_terms import spelled
from tests.console.support import client_of
from tests.input_files.support import HEADER, lines, row, send, upload
from tests.packed import legible
from tests.scaling.support import ask, name_of, psycopg
from tests.support import account, deliver

CANARY = "CANARY7"


@pytest.fixture
def relay(plain_rows, make_box, postgres_url):
    relay = make_box(database=postgres_url).relay
    deliver(relay, account(CANARY, PayerInfo={"Ind": {"Surname": CANARY, "FirstName": "A"}}))
    deliver(relay, account(2))
    ask(postgres_url, "ANALYZE")
    return relay


@pytest.fixture
def traces(cluster, postgres_url):
    def files_with_the_canary():
        ask(postgres_url, "CHECKPOINT")
        ((oid,),) = ask(postgres_url, "SELECT oid FROM pg_database WHERE datname = current_catalog")
        files = cluster.file(f"base/{oid}").glob("[0-9]*")  # the tables' and the indexes'
        spellings = (CANARY.encode(), spelled(CANARY).encode())  # as given, and as searched for
        return [file.name for file in files if any(map(legible(file).__contains__, spellings))]

    return files_with_the_canary


def test_no_file_of_the_database_keeps_what_was_erased(relay, traces, postgres_url):
    rows = lines(HEADER, row(CANARY, surname=CANARY), row(3, CANARY))
    for step in (send, upload):
        step(client_of(relay), rows, f"{CANARY}.csv")
    relay.run_until_idle()
    ask(postgres_url, "ANALYZE")
    assert traces()

    relay.operator("anna").erase(CANARY)

    assert traces() == []
    assert relay.audit.verify().ok


@pytest.mark.parametrize("elsewhere", [False, True])
def test_an_older_transaction_delays_that_and_it_is_said(
    relay, traces, cluster, postgres_url, monkeypatch, elsewhere
):
    with psycopg.connect(cluster.url if elsewhere else postgres_url) as host:
        host.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        host.execute("SELECT pg_current_xact_id()" if elsewhere else "SELECT 1")
        with monkeypatch.context() as patch:
            patch.setattr(vacuum, "WAIT_SECONDS", 0)
            with pytest.raises(StorageError, match="repeat this when that has finished"):
                relay.operator("anna").erase(CANARY)

    relay.operator("anna").erase("2")

    assert traces() == []


def test_a_role_that_cannot_rewrite_the_tables_is_told_so(relay, postgres_url, tmp_path):
    role = f"guest_of_{name_of(postgres_url)}"
    ask(postgres_url, f"CREATE ROLE {role} LOGIN IN ROLE pg_read_all_data, pg_write_all_data")
    url = postgres_url.replace("postgres@", f"{role}@")

    with (
        gisrelay.connect(database=url, audit={"folder": tmp_path}) as guest,
        pytest.raises(StorageError, match="only the owner"),
    ):
        guest.operator("anna").erase(CANARY)

    assert [outcome.key for outcome in relay.results()] == ["2"]
