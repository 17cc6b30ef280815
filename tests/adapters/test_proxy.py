import base64
import logging
import socket
import time
import traceback
from contextlib import ExitStack, closing

import pytest

import gisrelay
from gisrelay.adapters.soap.http import HttpTransport
from gisrelay.application.ports.gateway import Answer, Call
from gisrelay.domain.errors import SettingsError
from gisrelay.domain.replies import Failure
from gisrelay.simulations.fake_gis import FakeGis, serve
from tests.gost.support import configure
from tests.packed import legible
from tests.proxy import HOST
from tests.support import account, deliver, numbers_held, statuses, submit, wait_for

CALL = Call("/service", "urn:operation", b"<request/>")
LOGIN = "OFFICE%5Cclerk:canary-пароль%40%2F"
BASIC = base64.b64encode("OFFICE\\clerk:canary-пароль@/".encode()).decode()
ESTABLISHED = b"HTTP/1.1 200 OK\r\n\r\n"


@pytest.fixture
def gis():
    """A fake GIS whose `url` only the proxy can reach."""
    gis = FakeGis()
    with serve(gis) as url:
        gis.url = url.replace("127.0.0.1", HOST)
        yield gis


@pytest.fixture
def transport_to():
    with ExitStack() as stack:
        yield lambda url, timeout=10: stack.enter_context(closing(HttpTransport(url, timeout)))


def test_a_wrong_login_pauses_work_and_the_right_one_delivers_and_neither_is_kept(
    proxy, gis, tmp_path, monkeypatch, caplog
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("http_proxy", f"http://{LOGIN}@{proxy.address}")
    proxy.login = "another"
    with gisrelay.connect(configure(tmp_path, gis.url)) as relay:
        submit(relay, account(1))
        relay.start()
        wait_for(lambda: relay.summary().paused)
        assert (statuses(relay), gis.requests) == ({"pending": 1}, [])

        proxy.login = f"Basic {BASIC}"
        wait_for(lambda: statuses(relay) == {"accepted": 1})

    assert numbers_held(gis) == [1]
    assert f"through the proxy {proxy.address}: 407" in caplog.text
    kept = caplog.text.encode() + b"".join(legible(file) for file in tmp_path.iterdir())
    assert [each for each in (b"canary", b"clerk", BASIC.encode()) if each in kept] == []


def test_plain_http_names_the_whole_url_to_the_proxy(proxy, transport_to):
    proxy.instead = lambda line: line.sendall(ESTABLISHED + b"ok")

    assert transport_to(f"http://{HOST}/gis/").call(CALL) == Answer(200, b"ok")
    ((method, target, headers),) = proxy.seen
    assert (method, target, headers["Host"]) == ("POST", f"http://{HOST}/gis/service", HOST)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "LOCALHOST"])
def test_a_tunnel_or_the_fake_on_loopback_never_goes_through_a_proxy(proxy, gis, tmp_path, host):
    with gisrelay.connect(configure(tmp_path, gis.url.replace(HOST, host))) as relay:
        deliver(relay, account(1))

    assert (numbers_held(gis), proxy.seen) == ([1], [])


@pytest.mark.parametrize(
    ("url", "variables", "chosen"),
    [
        ("https://gis.test", {"https_proxy": "office.test:3128"}, "office.test:3128"),
        ("https://gis.test", {"HTTPS_PROXY": "http://office.test/"}, "office.test:80"),
        ("https://gis.test", {"https_proxy": f"{LOGIN}@office.test:1"}, "office.test:1"),
        ("https://gis.test", {"http_proxy": "office.test:1"}, "None"),
        ("http://gis.test", {"https_proxy": "office.test:1"}, "None"),
        (
            "http://a.gis.test:8",
            {"http_proxy": "office.test:1", "no_proxy": "x, .gis.test"},
            "None",
        ),
        ("http://gis.test", {"http_proxy": "office.test:1", "NO_PROXY": "*"}, "None"),
        ("http://gis.test", {"http_proxy": "office.test:1", "no_proxy": "s.test"}, "office.test:1"),
        ("http://[::1]:8080", {"http_proxy": "office.test:1"}, "None"),
        ("http://127.0.0.2", {"http_proxy": "socks5://office.test:1"}, "None"),
    ],
)
def test_the_variables_choose_the_proxy(proxy, transport_to, monkeypatch, url, variables, chosen):
    monkeypatch.delenv("http_proxy")
    monkeypatch.delenv("https_proxy")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    assert str(transport_to(url).proxy) == chosen


@pytest.mark.parametrize(
    "given",
    [
        "socks5://clerk:canary@office.test",
        "https://clerk:canary@office.test",
        "http://clerk:canary@office.test:port",
        "http://canary:1/2@office.test",
        "http://clerk:canary@",
    ],
)
def test_a_proxy_that_cannot_be_used_is_refused_without_being_shown(proxy, monkeypatch, given):
    monkeypatch.setenv("https_proxy", given)

    with pytest.raises(SettingsError, match="https_proxy: must be like") as raised:
        HttpTransport(f"https://{HOST}", 1)

    assert "canary" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("scheme", "sent", "expected"),
    [
        ("https", b"HTTP/1.1 403 Forbidden\r\n\r\n", Answer(failure=Failure.UNREACHABLE)),
        ("https", b"HTTP/1.1 502 Bad Gateway\r\n\r\n", Answer(failure=Failure.UNREACHABLE)),
        ("https", b"nonsense\r\n", Answer(failure=Failure.UNREACHABLE)),
        ("https", b"", Answer(failure=Failure.UNREACHABLE)),
        ("http", b"HTTP/1.1 407 Who\r\n\r\n", Answer(failure=Failure.UNREACHABLE)),
        # The proxy has the whole request by now, and may have passed it on.
        ("http", b"HTTP/1.1 502 Bad Gateway\r\n\r\n", Answer(502)),
        ("http", b"", Answer(failure=Failure.BROKEN)),
    ],
)
def test_only_a_refusal_proves_that_nothing_was_sent(proxy, transport_to, scheme, sent, expected):
    proxy.instead = lambda line: line.sendall(sent)

    assert (transport_to(f"{scheme}://{HOST}").call(CALL), len(proxy.seen)) == (expected, 1)


def test_a_proxy_that_is_down_is_named(proxy, transport_to, monkeypatch):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", address := f"127.0.0.1:{bound.getsockname()[1]}")

        answer = transport_to(f"http://{HOST}").call(CALL)

    assert answer.failure is Failure.UNREACHABLE
    assert answer.reason.startswith(f"{HOST} through the proxy {address}: ")


@pytest.mark.parametrize(
    ("scheme", "failure"), [("https", Failure.UNREACHABLE), ("http", Failure.TIMEOUT)]
)
def test_the_timeout_ends_a_proxy_that_trickles_for_ever(proxy, transport_to, scheme, failure):
    def trickle(line):
        line.sendall(b"HTTP/1.1 200 OK\r\nX: ")
        while True:
            line.sendall(b"x")
            time.sleep(0.02)

    proxy.instead = trickle

    assert transport_to(f"{scheme}://{HOST}", timeout=0.3).call(CALL) == Answer(failure=failure)


@pytest.mark.parametrize("stage", ["CONNECT", "handshake"])
def test_closing_breaks_off_a_call_that_is_still_connecting(proxy, transport_to, stage):
    transport = transport_to(f"https://{HOST}", timeout=3600)

    def stall(line):
        if stage == "handshake":
            line.sendall(ESTABLISHED)
            line.recv(1)
        transport.close()
        while line.recv(4096):
            pass

    proxy.instead = stall

    assert (transport.call(CALL), len(proxy.seen)) == (Answer(failure=Failure.UNREACHABLE), 1)
