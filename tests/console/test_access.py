import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
import urllib3

import gisrelay
from gisrelay.console import User, create_app
from gisrelay.console.standalone import token_app
from tests.console.support import ANNA, HUNG, SECRET, acted_on, client_of, crawl, form, page, stream
from tests.support import account, count_events

TOKEN = "a+token/that-is-long-enough="


def test_the_token_is_exchanged_for_a_cookie(day):
    client = token_app(day.relay, TOKEN).test_client()
    for address in ("/", "/rejected.csv", "/?token=", "/?token=ключ", f"/?token={TOKEN}x"):
        assert client.get(address).status_code == 403

    exchange = client.get(f"/?token={TOKEN}")

    cookie = exchange.headers["Set-Cookie"]
    assert exchange.location == "/"
    assert "HttpOnly" in cookie
    assert "SameSite=Lax" in cookie
    assert TOKEN not in cookie
    assert client.get("/").status_code == 200


@pytest.mark.parametrize(
    ("address", "kept"),
    [("/attention?lang=en&", "/attention?lang=en"), ("/no/such?", "/"), ("/act?", "/")],
)
def test_a_link_with_the_token_leads_only_to_a_page_of_the_console(box, address, kept):
    client = token_app(box.relay, TOKEN).test_client()

    assert client.get(f"{address}token={TOKEN}").location == kept


def test_a_viewer_can_sign_out_but_only_by_the_form(day, tmp_path):
    with gisrelay.connect(database=tmp_path / "relay.db", read_only=True) as relay:
        client = token_app(relay, TOKEN).test_client()
        client.get(f"/?token={TOKEN}")

        assert client.post("/sign-out").status_code == 403
        assert client.post("/sign-out", data=form(client, "/sign-out")).status_code == 303
        assert client.get("/").status_code == 403


def test_a_mounted_console_links_to_the_hosts_sign_out(box):
    app = create_app(box.relay, login=lambda _: ANNA, secret=SECRET, sign_out="/accounts/leave")

    assert page(app.test_client().get("/")).xpath("//a[.='Выйти']/@href") == ["/accounts/leave"]


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 303), ("[::1]:1", 303), ("Office", 303), ("other.test", 400), ("[", 400)],
)
def test_only_its_own_names_are_answered(box, host, status):
    client = token_app(box.relay, TOKEN, ["office"]).test_client()

    assert client.get(f"/?token={TOKEN}", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("nobody", [None, User("", may_act=True)])
def test_a_mounted_console_needs_the_hosts_user(box, nobody):
    assert client_of(box.relay, nobody).get("/").status_code == 403


def test_a_change_needs_this_users_ticket(day, client):
    address = f"/act/check?{HUNG}"
    good = form(client, address)
    forms = [
        {"reason": "none"},
        good | {"ticket": "x" + good["ticket"]},
        form(client_of(day.relay, User("boris", may_act=True)), address),
        form(client_of(day.relay, secret="another host's secret"), address),
        form(client, f"/record/{stream(day.relay, '1')}"),
    ]

    assert {client.post("/act", data=each).status_code for each in forms} == {403}
    assert client.get("/act", query_string=good).status_code == 405
    assert acted_on(day.relay) == []


@pytest.mark.parametrize("limited", ["user", "database"])
def test_read_only_shows_no_form_and_takes_none(day, client, tmp_path, limited):
    filled = form(client, f"/act/check?{HUNG}")
    day.relay.audit.seal()
    day.relay.operator("boris").pause()
    events = count_events(day.relay)
    with gisrelay.connect(database=tmp_path / "relay.db", read_only=limited == "database") as relay:
        viewer = client_of(relay, User("anna", may_act=limited != "user"))

        found = crawl(viewer)

        assert {each.status_code for each in found.values()} == {200}
        assert not any(address.startswith("/act") for address in found)
        drawn = [page(each) for each in found.values() if each.mimetype == "text/html"]
        assert not any(each.xpath("//form[@method='post']") for each in drawn)
        assert viewer.get(f"/act/check?{HUNG}").status_code == 403
        assert viewer.post("/act", data=filled).status_code == 403
        assert viewer.get(f"/record/{stream(relay, '1')}/evidence").status_code == 200
    assert count_events(day.relay) == events


@contextmanager
def opened(folder, *arguments):
    """Runs a command, and yields the overview that its printed link leads to."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GISRELAY")}
    command = [sys.executable, "-m", "gisrelay", *arguments]
    with subprocess.Popen(
        command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            link = next(line.strip() for line in process.stderr if line.startswith("http"))
            assert link.startswith("http://127.0.0.1:")
            cookie = urllib3.request("GET", link, redirect=False).headers["Set-Cookie"]
            headers = {"Cookie": cookie.partition(";")[0]}
            yield urllib3.request("GET", link.partition("?")[0], headers=headers).data.decode()
        finally:
            process.terminate()
    assert process.returncode == 0


def test_the_command_prints_a_link_that_opens_it(day, tmp_path):
    (tmp_path / "gisrelay.toml").write_text('database = "relay.db"')

    with opened(tmp_path, "console", "--port", "0", "--read-only") as overview:
        assert "Только просмотр" in overview


def test_the_demo_stays_open_with_its_worker_running(tmp_path):
    (tmp_path / "one.jsonl").write_text(json.dumps(account(1)))

    with opened(tmp_path, "demo", "one.jsonl", "--console") as overview:
        assert "Лицевые счета" in overview
        assert "Отправка работает" in overview


def test_without_the_extra_the_rest_works_and_the_console_says_what_is_missing(day, tmp_path):
    script = "import sys; sys.modules['flask'] = None; from gisrelay.cli import main; main()"
    command = [sys.executable, "-c", script, "console", "--database", tmp_path / "relay.db"]

    done = subprocess.run(command, capture_output=True, text=True, check=False)

    assert done.stderr == "Error: serving HTTP needs flask: pip install 'gisrelay[console]'\n"
