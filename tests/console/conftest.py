import shutil
from contextlib import ExitStack
from functools import partial

import pytest

from gisrelay.console.standalone import serve, token_app
from tests.console.support import TOKEN, client_of, troubled_day

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def make_box(make_box):
    """A message hangs for minutes and not for days, which spares hundreds of polls."""
    return partial(make_box, timing={"give_up_after": 60})


@pytest.fixture
def day(make_box, tmp_path):
    box = make_box(database=tmp_path / "relay.db")
    troubled_day(box)
    return box


@pytest.fixture
def client(day):
    return client_of(day.relay)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def tab(browser):
    with browser.new_context(locale="ru-RU", java_script_enabled=False) as context:
        yield context.new_page()


@pytest.fixture
def open_console(tab):
    """Serves a relay's console, signs the tab in at that page, and returns the console's URL."""
    with ExitStack() as stack:

        def open_at(relay, address=""):
            url = stack.enter_context(serve(token_app(relay, TOKEN), "127.0.0.1", 0))
            tab.goto(f"{url}{address}{'&' if '?' in address else '?'}token={TOKEN}")
            return url

        yield open_at
