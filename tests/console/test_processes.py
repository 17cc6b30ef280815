"""Two consoles, each a process of its own, on one PostgreSQL database."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx

from tests.console.support import HUNG, TOKEN, act, form, hang, notes, text
from tests.support import accounts


@contextmanager
def console(settings):
    """Runs the command, and yields a client that has signed in."""
    command = [sys.executable, "-m", "gisrelay", "console", "--port", "0", "--config", settings]
    environment = os.environ | {"GISRELAY_CONSOLE_TOKEN": TOKEN}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            link = next(line.strip() for line in process.stderr if line.startswith("http"))
            with httpx.Client(base_url=link.partition("?")[0], trust_env=False) as client:
                client.get("/", params={"token": TOKEN})
                yield client
        finally:
            process.terminate()


def test_a_form_that_reaches_both_acts_once(make_box, postgres_url, tmp_path):
    box = make_box(database=postgres_url)
    hang(box, *accounts(20))
    settings = tmp_path / "gisrelay.toml"
    settings.write_text(f'database = "{postgres_url}"')

    with console(settings) as first, console(settings) as second:
        filled = form(first, f"/act/check?{HUNG}", by="anna")
        with ThreadPoolExecutor() as pool:
            answers = list(pool.map(act, (first, second), (filled, filled)))

    assert ["Выполнено: 20 из 20" in text(each) for each in answers] == [True, True]
    assert [notes(box.relay, str(key)) for key in range(1, 21)] == [1] * 20
