"""`gisrelay serve` as a process: starting, its tokens, and stopping."""

import socket

import pytest

from tests.service.support import CONSOLE, LIMITED, READER, TOKEN, bearing
from tests.support import (
    ORG,
    OTHER_HOUSE,
    OTHER_ORG,
    account,
    accounts,
    numbers_held,
    sql,
    wait_for,
)

TOKENS = f"""
[api.tokens]
prometheus = {{ secret = {{ file = "reader.txt" }}, read_only = true }}
branch = {{ secret = {{ env = "BRANCH_TOKEN" }}, orgs = ["Ромашка"] }}
[names.orgs]
"Ромашка" = "{ORG}"
"""


def add_settings(office, text):
    with (office.folder / "gisrelay.toml").open("a", encoding="utf-8") as settings:
        settings.write(f"\n{text}")


def test_it_delivers_and_serves_each_part_to_its_own_token(office, serve, monkeypatch):
    gis = office.fake_gis()
    add_settings(office, TOKENS)
    (office.folder / "reader.txt").write_text(f"{READER}\n")
    monkeypatch.setenv("BRANCH_TOKEN", LIMITED)
    office.submit(accounts(2))
    served = serve()

    with served.client(token=None) as client:
        wait_for(lambda: client.get("/health").is_success and numbers_held(gis) == [1, 2])
        assert client.get("/health").json()["workers"] == []
        assert len(client.get("/health", headers=bearing()).json()["workers"]) == 1
        assert ORG in client.get("/metrics", headers=bearing(READER)).text
        assert client.get("/metrics", headers=bearing(LIMITED)).status_code == 403
        assert client.get("/metrics", headers=bearing(CONSOLE)).status_code == 401

        assert client.get("/", headers=bearing(), params={"token": TOKEN}).status_code == 403
        assert client.get("/", params={"token": CONSOLE}, follow_redirects=True).status_code == 200
        assert client.get("/metrics").status_code == 401  # the console's cookie is no token

        assert served.end() == 0  # although this client keeps its connection

    assert served.url.startswith("http://127.0.0.1:")
    assert [each for each in (TOKEN, READER, LIMITED, CONSOLE) if each in served.log] == []
    assert office.relay().health().problems == ["no worker is alive"]


def test_org_limits_the_console_and_not_the_api(office, serve):
    office.fake_gis()
    office.submit([account(1), account(2, OTHER_ORG, OTHER_HOUSE)])

    with serve(0, "--org", ORG, "--name", f"{ORG}=Василёк").client() as client:
        assert "Василёк" in client.get("/", params={"token": CONSOLE}, follow_redirects=True).text
        assert client.get("/", params={"org": OTHER_ORG}).status_code == 404
        assert client.get("/api/v1/summary", params={"org": OTHER_ORG}).json()["counts"]


def test_with_no_tokens_it_admits_nobody_and_logs_no_link(office, serve, monkeypatch):
    office.fake_gis()
    monkeypatch.delenv("GISRELAY_API_TOKEN")
    monkeypatch.delenv("GISRELAY_CONSOLE_TOKEN")
    served = serve()

    with served.client(token=None) as client:
        assert client.get("/metrics").status_code == 401
        assert client.get("/metrics", headers={"Authorization": "Bearer"}).status_code == 401
        assert client.get("/?token=").status_code == 403

    assert "the API admits nobody until $GISRELAY_API_TOKEN is set" in served.log
    assert "token=" not in served.log


@pytest.mark.parametrize(
    ("token", "settings", "cause"),
    [
        ("hunter2", "", "$GISRELAY_API_TOKEN needs 16 characters or more"),
        (CONSOLE, "", "the console's token is the same as $GISRELAY_API_TOKEN"),
        (TOKEN, f'[api.tokens]\nours = "{TOKEN}"', "api.tokens.ours.secret: must say where it is"),
        (
            TOKEN,
            '[api.tokens.ours]\nsecret = { env = "GISRELAY_API_TOKEN" }\nread_only = true',
            "api.tokens.ours is the same as $GISRELAY_API_TOKEN",
        ),
        (
            TOKEN,
            '[api.tokens.ours]\nsecret = { env = "X" }\nreadonly = true',
            "ours: Object contains unknown field `readonly`",
        ),
    ],
)
def test_a_weak_or_doubtful_token_is_refused_unquoted(
    office, serve, monkeypatch, token, settings, cause
):
    office.fake_gis()
    add_settings(office, settings)
    monkeypatch.setenv("GISRELAY_API_TOKEN", token)

    said = office.run("serve", "--port", 0, code=1).stderr

    assert cause in said
    assert token not in said


def test_a_taken_port_is_named_and_no_worker_starts(office, serve):
    office.fake_gis()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = office.run("serve", "--port", port, code=1).stderr

    assert f"cannot listen on '127.0.0.1', port {port}: Address already in use" in said
    assert office.relay().health().last_heartbeat is None


def test_it_exits_with_an_error_when_its_worker_dies(office, serve):
    office.fake_gis()
    served = serve()

    sql(office.relay(), "UPDATE format SET version = version + 1")

    assert served.exit_code() == 1
    assert "Error: " in served.log
    assert "Traceback" not in served.log
