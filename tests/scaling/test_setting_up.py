"""What is refused at the start, and what is said of it."""

import re
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

import gisrelay
from gisrelay import doctor
from gisrelay.cli import main
from gisrelay.domain.errors import MissingComponentError, RelayError, StorageError
from tests.scaling.support import ask, name_of
from tests.support import account, deliver, statuses


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_many_can_make_the_tables_at_once(postgres_url):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: gisrelay.connect(database=postgres_url).close(), range(8)))

    assert ask(postgres_url, "SELECT count(*) FROM gisrelay.format") == [(1,)]


def test_a_newer_format_is_refused(postgres_url):
    gisrelay.connect(database=postgres_url).close()
    ask(postgres_url, "UPDATE gisrelay.format SET version = 99")

    with pytest.raises(StorageError, match="has format 99, from a newer gisrelay"):
        gisrelay.connect(database=postgres_url)


def test_another_program_s_schema_is_refused_and_left_alone(postgres_url):
    ask(postgres_url, "CREATE SCHEMA gisrelay CREATE TABLE invoices (id int)")

    with pytest.raises(StorageError, match="the schema gisrelay is another program's"):
        gisrelay.connect(database=postgres_url)

    tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'gisrelay'"
    assert ask(postgres_url, tables) == [("invoices",)]


def test_a_role_needs_nothing_but_a_schema_made_for_it(postgres_url, make_box):
    role = f"user_of_{name_of(postgres_url)}"
    url = postgres_url.replace("postgres@", f"{role}@")
    ask(postgres_url, f"CREATE ROLE {role} LOGIN")
    with pytest.raises(StorageError, match=f'CREATE SCHEMA gisrelay AUTHORIZATION "{role}"'):
        gisrelay.connect(database=url)

    ask(postgres_url, f"CREATE SCHEMA gisrelay AUTHORIZATION {role}")
    relay = make_box(database=url).relay
    deliver(relay, account(1), account(2))

    assert relay.operator("anna").erase("2").done
    assert statuses(relay) == {"accepted": 1}


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://nobody:CANARY@{server}/postgres",
        "postgresql://postgres:CANARY@{server}/missing",
        "postgresql://{server}/postgres?user=nobody&password=CANARY",
        "postgresql://nobody:CANARY%zz@{server}/postgres",
        "postgresql://nobody:a@CANARY@{server}/postgres",
        "postgresql://nobody:CANARY@[{server}/postgres",
        "postgresql://nobody:CANARY@{server}/postgres?colour=red",
        "postgresql://nobody:CANARY@127..1/postgres",
        "postgresql://{server}/CANARY@{server}/postgres",
        "postgresql://127.0.0.1:CANARY/postgres",
        "postgresql://postgres@{server}/postgres&password=CANARY",
        "postgresql://{server}?password=a@CANARY",
        "postgresql:/nobody:CANARY@{server}",
        "postgresql+psycopg://nobody:CANARY@{server}/postgres",
        "jdbc:postgresql://{server}/postgres?password=CANARY",
        "nobody:CANARY@{server}",
        "host=127.0.0.1 password=CANARY",
    ],
)
def test_a_password_is_never_repeated(template, cluster, tmp_path):
    database = template.format(server=f"127.0.0.1:{cluster.port}")
    (config := tmp_path / "gisrelay.toml").write_text(f'database = "{database}"')

    with pytest.raises(RelayError) as refusal:
        gisrelay.connect(config)
    checks = list(doctor.examine(config, offline=True))
    command = CliRunner().invoke(main, ["audit", "verify", "--database", database])

    said = [*traceback.format_exception(refusal.value), checks, command.output]
    assert "CANARY" not in str(said)
    assert "database" in command.output
    assert list(tmp_path.iterdir()) == [config]


def test_nor_is_one_that_works(postgres_url, make_site, caplog):
    caplog.set_level("DEBUG", "gisrelay")
    site = make_site(postgres_url.replace("postgres@", "postgres:CANARY%40?@"))

    deliver(site.relay(), account(1))

    checks = list(doctor.examine(site.config, offline=True))
    assert postgres_url.replace("postgres@", "") in [check.detail for check in checks]
    assert "CANARY" not in f"{checks} {caplog.text}"
    assert {file.name for file in site.folder.glob("*.txt")} == {
        f"{kind}-of-{name_of(postgres_url)}.txt" for kind in ("marks", "anchors")
    }


def test_the_missing_extra_is_named(postgres_url, monkeypatch):
    monkeypatch.delitem(sys.modules, "gisrelay.adapters.store.postgres", raising=False)
    monkeypatch.setitem(sys.modules, "psycopg", None)

    with pytest.raises(MissingComponentError, match=r"needs the extra gisrelay\[postgres\]"):
        gisrelay.connect(database=postgres_url)


@pytest.mark.parametrize(
    ("has_tables", "statement", "cause"),
    [
        (False, "SELECT", "may not make the tables"),
        (False, "CREATE SCHEMA gisrelay", "permission denied for schema|may not make"),
        (False, "CREATE SCHEMA gisrelay AUTHORIZATION {role} CREATE TABLE t ()", "another program"),
        (True, "GRANT USAGE ON SCHEMA gisrelay TO {role}", "may not write"),
    ],
)
def test_the_doctor_fails_a_database_that_a_worker_could_not_use(
    postgres_url, tmp_path, has_tables, statement, cause
):
    role = f"user_of_{name_of(postgres_url)}"
    if has_tables:
        gisrelay.connect(database=postgres_url).close()
    ask(postgres_url, f"CREATE ROLE {role} LOGIN")
    ask(postgres_url, statement.format(role=role))
    file = tmp_path / "gisrelay.toml"
    file.write_text(f'database = "{postgres_url}"'.replace("postgres@", f"{role}@"))

    (found,) = (each for each in doctor.examine(file, offline=True) if each.name == "database")

    assert found.verdict == "failed"
    assert re.search(cause, found.detail)
