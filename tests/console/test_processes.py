"""Two consoles, each a process of its own, on one PostgreSQL database."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import psycopg

from gisrelay.simulations.fake_gis import DEMO_SCHEMAS
from tests.console.support import HUNG, TOKEN, act, form, hang, notes, stream, text
from tests.input_files import support as uploads
from tests.support import ORG, OTHER_ORG, account, accounts, wait_for


@contextmanager
def console(settings):
    """Runs the command for one organisation, and yields a client that has signed in."""
    command = [sys.executable, "-m", "gisrelay", "console", "--port", "0", "--config", settings]
    command += ["--org", ORG]
    environment = os.environ | {"GISRELAY_CONSOLE_TOKEN": TOKEN}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            link = next(line.strip() for line in process.stderr if line.startswith("http"))
            address = link.partition("?")[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                client.get("/", params={"token": TOKEN})
                yield client
        finally:
            process.terminate()


def waiting_for_a_lock(url):
    with psycopg.connect(url) as connection:
        statement = """SELECT count(*) FROM pg_stat_activity
                       WHERE wait_event_type = 'Lock' AND datname = current_database()"""
        return connection.execute(statement).fetchone()[0]


def upload_by_turns(first, second):
    """Returns the preview of a file whose steps have gone to each console in turn."""
    rows = (f"{uploads.row(number)};x" for number in range(101, 121))
    file = {"file": ("in.csv", uploads.lines(f"{uploads.HEADER};Mine", *rows))}
    _, fields = uploads.filled(first.get("/files"), "/files")
    asked = second.post("/files", data=fields, files=file, follow_redirects=True)
    return uploads.answer(first, asked, Mine="-")


def test_either_takes_a_form_and_one_that_reaches_both_acts_once(make_box, postgres_url, tmp_path):
    box = make_box(database=postgres_url)
    hang(box, *accounts(20))
    hang(box, account(21, OTHER_ORG))
    settings = tmp_path / "gisrelay.toml"
    settings.write_text(f'database = "{postgres_url}"\ngis.schemas = "{DEMO_SCHEMAS.as_posix()}"')

    with console(settings) as first, console(settings) as second, ThreadPoolExecutor() as pool:
        filled = form(first, f"/act/reject?record={stream(box.relay, '20')}", by="anna")
        receipt = second.post("/act", data=filled).headers["Location"]
        assert "Выполнено: 1 из 1" in text(first.get(receipt))
        assert "Отклонено" in text(first.get(f"/record/{stream(box.relay, '20')}"))
        assert second.get(f"/record/{stream(box.relay, '21')}").status_code == 404

        filled = form(second, f"/act/check?{HUNG}", by="anna")
        with box.store.write():  # so that both have the form before either can act on it
            answers = [pool.submit(act, each, filled) for each in (first, second)]
            wait_for(lambda: waiting_for_a_lock(postgres_url) == 2)
        assert ["Выполнено: 19 из 19" in text(each.result()) for each in answers] == [True, True]

        preview = upload_by_turns(first, second)
        with box.store.write():
            answers = [pool.submit(uploads.confirm, n, preview, by="anna") for n in (first, second)]
            wait_for(lambda: waiting_for_a_lock(postgres_url) == 2)
        assert [each.result().status_code for each in answers] == [200, 200]
        assert "Новых и изменённых записей: 20," in text(first.get(preview.url.path))

    assert [notes(box.relay, str(key)) for key in range(101, 121)] == [1] * 20
    assert [notes(box.relay, str(key)) for key in range(1, 22)] == [1] * 20 + [0]
