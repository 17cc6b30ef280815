import socket
import socketserver
import threading
import time
from contextlib import ExitStack, closing, suppress

import pytest

from gisrelay.adapters.soap.http import MAX_REPLY_BYTES, HttpTransport
from gisrelay.application.ports.gateway import Answer, Call
from gisrelay.domain.replies import Failure

CALL = Call("/service", "urn:operation", b"<request/>")
OK, BROKEN = Answer(200, b"ok"), Answer(failure=Failure.BROKEN)
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


def http(status, body=b"", *headers):
    lines = [f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}", *headers, "", ""]
    return "\r\n".join(lines).encode() + body


@pytest.fixture
def peer():
    """Starts a server that plays `answer`. Gives a transport to it, and its requests."""
    with ExitStack() as stack:

        def start(answer, timeout=10, url="http://127.0.0.1:{}"):
            requests = []

            class Handler(socketserver.BaseRequestHandler):
                def handle(self):
                    received = b""
                    with suppress(OSError):
                        while chunk := self.request.recv(4096):
                            received += chunk
                            if received.endswith(CALL.body) or not received.startswith(b"POST"):
                                requests.append(received)
                                answer(self.request)
                                return

            server = stack.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler))
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            transport = HttpTransport(url.format(server.server_address[1]), timeout)
            return stack.enter_context(closing(transport)), requests

        yield start


def test_a_call_is_one_post_under_the_url_s_own_path(peer):
    transport, requests = peer(
        lambda line: line.sendall(http(500, b"ok")), url="http://127.0.0.1:{}/gis/"
    )

    assert transport.call(CALL) == Answer(500, b"ok")
    assert requests[0].startswith(b"POST /gis/service HTTP/1.1")
    assert b'SOAPAction: "urn:operation"' in requests[0]


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (http(307, b"", "Location: /elsewhere"), Answer(307)),
        (http(503, b"", "Retry-After: 0"), Answer(503)),
        (b"", Answer(failure=Failure.BROKEN)),
        (b"nonsense\r\n\r\n", Answer(failure=Failure.BROKEN)),
        (http(200, b"cut short")[:-3], Answer(failure=Failure.BROKEN)),
    ],
)
def test_nothing_is_retried_or_followed(peer, sent, expected):
    transport, requests = peer(lambda line: line.sendall(sent))

    assert transport.call(CALL) == expected
    assert len(requests) == 1


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        pytest.param(CHUNKED + b"1\r\no\r\n1\r\nk\r\n0\r\nX: y\r\n\r\n", OK, id="in chunks"),
        pytest.param(CHUNKED + b"2\r\nok\r\n", BROKEN, id="without the last chunk"),
        pytest.param(b"HTTP/1.0 200 OK\r\n\r\nok", OK, id="up to the connection's end"),
        pytest.param(http(200, b"ok").replace(b"\r", b""), OK, id="with bare line feeds"),
        pytest.param(http(200, b"ok", "Content-Length: 2"), OK, id="with its length twice"),
        pytest.param(b"HTTP/1.1 100 Continue\r\n\r\n" + http(200, b"ok"), OK, id="after a 100"),
        pytest.param(b"HTTP/1.1 100 Continue\r\n\r\n", BROKEN, id="nothing but a 100"),
        pytest.param(http(200, b"ok") + http(500, b"no"), OK, id="before another"),
        pytest.param(http(200, b"ok") + b"rubbish", OK, id="before rubbish"),
        pytest.param(http(200, b"ok", "X: ошибка"), OK, id="with a Russian header"),
        pytest.param(http(200, b"ok", "X: " + "y" * 2**20), BROKEN, id="with a huge header"),
    ],
)
def test_a_response_counts_only_if_it_is_whole(peer, sent, expected):
    transport, _ = peer(lambda line: line.sendall(sent))

    assert transport.call(CALL) == expected


def test_the_answer_to_a_head_ends_with_its_headers(peer):
    head = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (MAX_REPLY_BYTES + 1)
    transport, _ = peer(lambda line: (line.sendall(head), line.recv(1)))

    assert transport.call(Call("/file", "", b"", "HEAD")) == Answer(200)


@pytest.mark.parametrize(
    "call", [Call("/a b", "", b""), Call("/", "", b"", "PUT", {"X-Name": "a\r\nX-Other: b"})]
)
def test_text_that_would_leave_its_line_is_not_sent(peer, call):
    transport, requests = peer(lambda line: line.sendall(http(200)))

    assert transport.call(call) == BROKEN
    assert requests == []


def test_a_soap_answer_carries_retry_after(peer):
    transport, _ = peer(lambda line: line.sendall(http(429, b"", "Retry-After: 120")))

    assert transport.call(CALL).headers["retry-after"] == "120"


def test_a_refused_connection_is_known_to_have_sent_nothing():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        transport = HttpTransport(f"http://127.0.0.1:{bound.getsockname()[1]}", 5)

        assert transport.call(CALL) == Answer(failure=Failure.UNREACHABLE)


def test_a_failed_handshake_is_a_tls_failure(peer):
    transport, _ = peer(lambda line: line.sendall(http(400)), url="https://127.0.0.1:{}")

    assert transport.call(CALL) == Answer(failure=Failure.TLS)


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_the_timeout_ends_a_reply_that_trickles_for_ever(peer, start):
    def trickle(line):
        line.sendall(start)
        while True:
            line.sendall(b"x")
            time.sleep(0.02)

    transport, _ = peer(trickle, timeout=0.3)

    assert transport.call(CALL) == Answer(failure=Failure.TIMEOUT)


def test_closing_breaks_off_a_call_in_progress(peer):
    transport, _ = peer(lambda line: (transport.close(), line.recv(1)), timeout=3600)

    assert transport.call(CALL) == Answer(failure=Failure.BROKEN)


@pytest.mark.parametrize("how", ["declared", "streamed"])
def test_a_reply_past_the_size_limit_is_refused(peer, how):
    def flood(line):
        if how == "declared":
            line.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (MAX_REPLY_BYTES + 1))
            line.recv(1)
        else:
            line.sendall(b"HTTP/1.1 200 OK\r\n\r\n" + bytes(MAX_REPLY_BYTES + 1))

    transport, _ = peer(flood, timeout=60)

    assert transport.call(CALL) == Answer(failure=Failure.TOO_LARGE)
