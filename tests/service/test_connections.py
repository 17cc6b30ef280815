"""The server over real sockets: bodies that are too large, slow clients, and stopping."""

import json
import socket
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from gisrelay.http_api import Token
from gisrelay.http_api.bodies import MAX_RECORDS_BYTES
from gisrelay.service import Service
from gisrelay.web import server
from gisrelay.web.connections import Connection
from tests.service.support import READER, RECORDS, TOKEN, answer, bearing, connect, head
from tests.support import account, accounts, numbers_held, wait_for

PROBLEM = "application/problem+json"
BODY = json.dumps([account(1, key="ЛС/1")]).encode()


class Running:
    """A service in a thread of this process."""

    def __init__(self, office, stack):
        self.gis, self.relay, self._stack = office.fake_gis(), office.relay(), stack
        service = Service(self.relay, tokens=[Token(TOKEN), Token(READER, read_only=True)], port=0)
        self.port, self.stopping = urlsplit(service.url).port, threading.Event()

        def run():
            with service:
                service.run_until(self.stopping.is_set)

        self.thread = threading.Thread(target=run)
        self.thread.start()

    def connect(self, sent=b""):
        return self._stack.enter_context(connect(self.port, sent))

    def ask(self, sent):
        return answer(self.connect(sent))

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def running(office):
    with ExitStack() as stack:
        running = Running(office, stack)
        yield running
    running.stopping.set()
    running.thread.join()


def code(found):
    status, kind, body = found
    assert (kind, body["status"]) == (PROBLEM, status)
    return status, body["errors"][0]["code"]


def test_a_body_is_refused_from_the_headers_before_any_of_it_is_sent(running):
    large = {"Content_Length": MAX_RECORDS_BYTES + 1}
    chunked, waiting = {"Transfer_Encoding": "chunked"}, {"Expect": "100-continue"}
    too_large, no_token = (413, "http.body_too_large"), (401, "http.no_token")

    assert code(running.ask(head(**large))) == too_large
    assert code(running.ask(head(**chunked) + b"1000001\r\n")) == too_large
    assert code(running.ask(head(token=None, Content_Length=10))) == no_token
    assert code(running.ask(head(token=None, **chunked))) == no_token
    assert code(running.ask(head(token=READER, Content_Length=10))) == (403, "http.read_only")
    assert code(running.ask(head("/api/v1/nothing", **large))) == (404, "http.no_such_address")
    assert running.connect(head(**large, **waiting)).recv(12) == b"HTTP/1.1 413"
    assert running.connect(head("/act", **large)).recv(12) == b"HTTP/1.1 403"


def test_a_client_that_sends_all_before_it_reads_still_gets_the_refusal(running):
    for body in (bytes(MAX_RECORDS_BYTES + 1), (bytes(2**20) for _ in range(24))):
        with closing(HTTPConnection("127.0.0.1", running.port)) as client:
            client.request("POST", RECORDS, body, bearing())

            assert json.load(client.getresponse())["status"] == 413


def test_a_refused_body_is_never_taken_for_another_request(running):
    inner = head(Content_Length=len(BODY)) + BODY
    client = running.connect(head(token=None, Content_Length=len(inner)) + inner)

    assert code(answer(client)) == (401, "http.no_token")
    assert client.recv(1) == b""
    assert list(running.relay.results()) == []


def test_chunks_a_wait_to_continue_and_bare_cyrillic_are_understood(running):
    client = running.connect(head(Transfer_Encoding="chunked", Expect="100-continue"))
    assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    client.sendall(b"".join(b"%x\r\n%s\r\n" % (len(n), n) for n in (BODY[:9], BODY[9:], b"")))
    assert answer(client)[2]["items"][0]["new"]

    client.sendall(head(f"{RECORDS}?key=ЛС/1", "GET", Expect="100-continue"))
    assert answer(client)[2]["key"] == "ЛС/1"


def test_what_is_not_valid_http_gets_problem_details_too(running):
    spaced = running.ask(head(f"{RECORDS}?key=a b", "GET", Accept_Language="ru"))

    assert (code(spaced), spaced[2]["title"]) == ((400, "http.not_http"), "Неверный запрос")
    assert code(running.ask(head(Content_Length="-1"))) == (400, "http.not_http")
    assert code(running.ask(head(Transfer_Encoding="chunked") + b"zz\r\n")) == (
        400,
        "http.not_http",
    )
    assert code(running.ask(head(Transfer_Encoding="gzip")))[0] == 501
    assert code(running.ask(head(Padding="x" * server.MAX_HEADER_BYTES)))[0] == 431


def test_more_slow_clients_than_connections_hold_up_neither_a_client_nor_delivery(running):
    slow = (b"", b"POST /api", head(Content_Length=1000) + b"[", head(token=None, Content_Length=9))
    first, *_ = (running.connect(slow[n % 4]) for n in range(server.MAX_CONNECTIONS + 50))

    assert running.ask(head(Content_Length=len(BODY)) + BODY)[0] == 200
    wait_for(lambda: numbers_held(running.gis) == [1])
    assert first.recv(1) == b""


def test_slow_readers_hold_no_thread(office, monkeypatch):
    # Past what the kernel buffers, and past where waitress would make a thread wait.
    monkeypatch.setattr("gisrelay.http_api.monitoring.generate_latest", lambda _: bytes(24 * 2**20))
    monkeypatch.setattr(server, "THREADS", 1)
    with ExitStack() as stack:
        running = Running(office, stack)
        stack.callback(running.stopping.set)
        assert running.connect(head("/metrics", "GET") * 2).recv(12) == b"HTTP/1.1 200"

        assert running.ask(head("/api/v1/summary", "GET"))[0] == 200
    running.thread.join()


def test_more_large_batches_than_threads_keep_no_other_request_waiting(running):
    large = BODY.ljust(server.LARGE_BODY_BYTES + 1)
    with running.relay.ports.store.write():  # so that none can be stored yet
        posting = [running.connect(head(Content_Length=len(large)) + large) for _ in range(20)]

        for _ in range(3):  # by the last, the server has read them all
            assert running.ask(head("/api/v1/summary", "GET"))[2]["counts"] == []

    assert sum(answer(each)[2]["items"][0]["new"] for each in posting) == 1


def test_stopping_finishes_the_requests_in_hand_and_waits_for_no_stalled_client(
    running, monkeypatch
):
    body, begun = json.dumps(accounts(2, first=2)).encode(), []
    service = Connection.service
    monkeypatch.setattr(Connection, "service", lambda each: (begun.append(each), service(each)))

    def allow_transfers(seconds):
        monkeypatch.setattr(server, "STOP_TRANSFER_SECONDS", seconds)

    allow_transfers(60)
    with running.relay.ports.store.write():  # so that the first cannot be stored yet
        stored = running.connect(head(Content_Length=len(BODY)) + BODY)
        arriving, stalled = (
            running.connect(head(Content_Length=len(body)) + body[:9]) for _ in "12"
        )
        assert running.ask(head("/api/v1/summary", "GET"))[0] == 200
        running.stopping.set()
        wait_for(lambda: not running.is_listening())
        arriving.sendall(body[9:])
        wait_for(lambda: len(begun) == 3)  # all but the stalled one
        allow_transfers(0)
        assert stalled.recv(1) == b""
        allow_transfers(60)

    assert [len(answer(each)[2]["items"]) for each in (stored, arriving)] == [1, 2]
    running.thread.join()
    assert running.relay.health().problems == ["no worker is alive"]
