"""Tokens, and ways to reach a running service."""

import json
import signal
import socket
from http.client import HTTPResponse
from urllib.parse import urlsplit

import httpx

from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.support import wait_for

TOKEN, READER, LIMITED, CONSOLE = (f"{name}-8c1d07be5f3a9246" for name in ("all", "r", "l", "c"))
RECORDS = f"/api/v1/records/{IMPORT}"


def bearing(token=TOKEN):
    return {"Authorization": f"Bearer {token}"}


class Served:
    """A process of `gisrelay serve`."""

    def __init__(self, process, outputs):
        self.process, self._outputs = process, outputs
        wait_for(lambda: outputs[0].read_text().endswith("\n") or not process.is_alive())
        assert process.is_alive(), self.log
        self.url = json.loads(outputs[0].read_text())["url"]
        self.port = urlsplit(self.url).port

    @property
    def log(self):
        return "".join(each.read_text(encoding="utf-8") for each in self._outputs)

    def client(self, token=TOKEN):
        # With no certificates to load, a client is made at once.
        return httpx.Client(
            base_url=self.url,
            headers=bearing(token) if token else {},
            trust_env=False,
            verify=False,
            timeout=60,
        )

    def end(self):
        """Send SIGTERM, and return the exit code."""
        self.process.terminate()
        return self.exit_code()

    def exit_code(self):
        self.process.join()
        return self.process.exitcode

    def kill(self):
        self.process.kill()
        assert self.exit_code() == -signal.SIGKILL


def head(path=RECORDS, method="POST", token=TOKEN, **headers):
    """A request's line and headers, as bytes."""
    fields = {"Host": "localhost", **(bearing(token) if token else {}), **headers}
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in fields.items()]
    return "\r\n".join([f"{method} {path} HTTP/1.1", *lines, "", ""]).encode()


def connect(port, sent=b""):
    connection = socket.create_connection(("127.0.0.1", port), timeout=30)
    connection.sendall(sent)
    return connection


def answer(connection):
    """Read one answer, and return its status, its media type and its JSON."""
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.headers.get_content_type(), json.loads(response.read())


def causes(response, status):
    """Check that a test client's response is problem details, and return its errors' codes."""
    assert (response.status_code, response.mimetype) == (status, "application/problem+json"), (
        response.text
    )
    assert response.json["status"] == status
    return [each["code"] for each in response.json["errors"]]


def read_feed(client, path, after=0, token=TOKEN, **query):
    """Follow a feed to its end, and return its items and the cursor to go on from."""
    items = []
    while True:
        page = client.get(path, query_string=query | {"after": after}, headers=bearing(token)).json
        items, after = items + page["items"], page["next"]
        if not page["has_more"]:
            return items, after
