"""TLS on loopback. Whatever loads the GOST engine runs in a process of its own."""

import os
import re
import shutil
import ssl
import subprocess
import sys
from contextlib import closing
from functools import partial
from http import HTTPStatus
from pathlib import Path

import pytest

import gisrelay
from gisrelay.adapters.gost.tls import GOST_CIPHERS
from gisrelay.adapters.soap.http import HttpTransport
from gisrelay.application.ports.gateway import Call
from gisrelay.simulations.fake_gis import FakeGis, serve
from tests.gost.support import alerts, batches, configure, require
from tests.ports import reserved_port
from tests.proxy import HOST as BEHIND_PROXY
from tests.support import (
    ROOT,
    accounts,
    blocks,
    deliver,
    numbers_held,
    sql,
    statuses,
    submit,
    wait_for,
)

SERVER = f"""
foreground = yes
[gis]
accept = 127.0.0.1:8080
connect = {{to}}
cert = {{certificate}}
key = {{key}}
CAfile = {{ca}}
verifyChain = yes
sslVersion = TLSv1.2
ciphers = {GOST_CIPHERS}
"""

# With stunnel's own option `engine`, a server cannot verify a client's GOST signature.
WITH_ENGINE = """
openssl_conf = start
[start]
engines = engines
[engines]
gost = gost
[gost]
default_algorithms = ALL
"""

HOST = """
import ssl, sys, gisrelay
from tests.support import account, deliver

def state():
    try:
        ssl.create_default_context().set_ciphers("GOST2012-MAGMA-MAGMAOMAC")
    except ssl.SSLError:
        return "engines-3/gost" in open("/proc/self/maps").read()
    return True

with gisrelay.connect(sys.argv[1]) as relay:
    before = state()
    print(deliver(relay, account(1))[0].outcome().status, before, state())
"""


@pytest.fixture
def stunnel(stack, tmp_path):
    """Runs a configuration on a free port in place of 8080, and gives the port."""
    require("stunnel4", "stunnel4")

    def start(text, **variables):
        port = stack.enter_context(reserved_port())
        file, log = tmp_path / f"{port}.conf", tmp_path / f"{port}.log"
        file.write_text("syslog = no\ndebug = info\n" + text.replace(":8080", f":{port}", 1))
        errors = stack.enter_context(log.open("w"))
        process = stack.enter_context(
            subprocess.Popen(
                ["stunnel4", file], cwd=tmp_path, stderr=errors, env=os.environ | variables
            )
        )
        stack.callback(process.kill)
        wait_for(lambda: process.poll() is not None or "bound to" in log.read_text())
        assert process.poll() is None, log.read_text()
        return port

    return start


@pytest.fixture
def gost_port(stunnel, stand, keys, tmp_path):
    """The fake GIS behind GOST TLS, which demands a client's certificate and signatures."""
    stand.demands_signatures = True
    to = stand.url.removeprefix("http://")
    (tmp_path / "openssl.cnf").write_text(WITH_ENGINE)
    text = SERVER.format(to=to, ca=keys.pem("ca"), **keys.pair("gis"))
    return stunnel(text, OPENSSL_CONF=str(tmp_path / "openssl.cnf"))


@pytest.fixture
def tunnel(stunnel, gost_port, keys, tmp_path):
    """Starts the manual's tunnel, and gives its URL."""

    def start(authority, *, proxy=None):
        shutil.copy(keys.pem(authority), tmp_path / "gis-ca.pem")
        shutil.copy(keys.pem("ours"), tmp_path / "cert.pem")
        shutil.copy(keys.key("ours"), tmp_path / "key.pem")
        (text,) = blocks("docs/going-live.md", "ini")
        way = f"connect = 127.0.0.1:{gost_port}"
        if proxy:
            (way,) = blocks("docs/going-live.md", "text")
            way = way.replace("PROXY_HOST:3128", proxy.address).replace(":443", f":{gost_port}")
        text = re.sub(r"(?m)^connect = .*", way, text)
        return f"http://127.0.0.1:{stunnel(text.replace('GIS_HOST', 'localhost'))}"

    return start


def run(office, url, keys, **tables):
    configure(office.folder, url, signing=keys.pair("ours"), **tables)
    relay = office.relay()
    submit(relay, *accounts(3))
    return office.run("run", "--until-idle").stderr, statuses(relay)


def test_accounts_are_delivered_directly_over_gost_tls(office, keys, stand, gost_port):
    own = {"key": keys.key("locked"), "password": {"file": str(keys.folder / "password.txt")}}
    tls = {"ca": keys.pem("ca"), "certificate": keys.pem("ours"), "load_engine": True} | own

    _, counts = run(office, f"https://127.0.0.1:{gost_port}", keys, tls=tls)

    assert (counts, numbers_held(stand)) == ({"accepted": 3}, [1, 2, 3])
    assert "GOST2012" in (office.folder / f"{gost_port}.log").read_text()


def test_gost_mutual_tls_goes_through_a_proxy(office, keys, stand, gost_port, proxy, monkeypatch):
    monkeypatch.setenv("https_proxy", f"http://clerk:secret@{proxy.address}")
    proxy.login = "Basic Y2xlcms6c2VjcmV0"
    tls = {"ca": keys.pem("ca"), "load_engine": True} | keys.pair("ours")

    _, counts = run(office, f"https://{BEHIND_PROXY}:{gost_port}", keys, tls=tls)

    assert (counts, numbers_held(stand)) == ({"accepted": 3}, [1, 2, 3])
    assert {seen[:2] for seen in proxy.seen} == {("CONNECT", f"{BEHIND_PROXY}:{gost_port}")}


def test_through_a_proxy_the_server_is_verified_and_never_sees_the_proxys_login(
    keys, stack, proxy, monkeypatch
):
    monkeypatch.setenv("https_proxy", f"http://clerk:secret@{proxy.address}")
    proxy.login = "Basic Y2xlcms6c2VjcmV0"
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(keys.pem("plain"), keys.key("plain"))
    url = stack.enter_context(
        serve(FakeGis(), tls=server, wanted_headers={"Proxy-Authorization": None})
    )

    def call(host):
        trusting = partial(ssl.create_default_context, cafile=keys.pem("plain"))
        with closing(HttpTransport(url.replace("127.0.0.1", host), 10, tls=trusting)) as way:
            return way.call(Call("/nothing", "urn:nothing", b""))

    assert call(BEHIND_PROXY).status == HTTPStatus.NOT_FOUND
    assert "Hostname mismatch" in call("another.test").reason


def test_accounts_are_delivered_through_the_manuals_tunnel(office, keys, stand, tunnel):
    _, counts = run(office, tunnel("ca"), keys)

    assert (counts, numbers_held(stand)) == ({"accepted": 3}, [1, 2, 3])


def test_the_manuals_tunnel_goes_through_a_proxy_by_itself(office, keys, stand, tunnel, proxy):
    _, counts = run(office, tunnel("ca", proxy=proxy), keys)

    assert (counts, {method for method, *_ in proxy.seen}) == ({"accepted": 3}, {"CONNECT"})


@pytest.mark.parametrize(
    ("authority", "own", "cause"),
    [
        ("ca", None, "handshake failure"),
        ("ca", "stranger", "unknown ca"),
        ("stranger", "ours", "verify failed"),
    ],
)
def test_a_party_without_a_trusted_certificate_is_refused(
    office, keys, stand, gost_port, authority, own, cause
):
    tls = {"ca": keys.pem(authority), "load_engine": True} | (keys.pair(own) if own else {})

    log, counts = run(office, f"https://127.0.0.1:{gost_port}", keys, tls=tls)

    assert re.search(f"paused all work: TLS failure .*{cause}", log)
    assert (counts, stand.requests) == ({"pending": 3}, [])


def test_the_manuals_tunnel_refuses_an_untrusted_server(office, stand, tunnel):
    configure(office.folder, tunnel("stranger"))

    last = office.json("doctor", code=1)[-1]

    assert (last["name"], last["verdict"], stand.requests) == ("connection", "failed", [])
    assert "read its log" in last["advice"]


def test_gost_tls_without_the_engine_names_the_package(office, keys, stand):
    configure(office.folder, stand.url.replace("http", "https"), tls=keys.pair("ours"))

    said = office.run("run", "--until-idle", code=1).stderr

    assert "libengine-gost-openssl and set tls.load_engine = true" in said


@pytest.mark.parametrize("load_engine", [False, True])
def test_the_hosts_openssl_is_changed_only_when_asked(keys, stand, tmp_path, load_engine):
    password = {"file": str(keys.folder / "password.txt")}
    signing = {"certificate": keys.pem("ours"), "key": keys.key("locked"), "password": password}
    file = configure(tmp_path, stand.url, signing=signing, tls={"load_engine": load_engine})

    said = subprocess.check_output([sys.executable, "-c", HOST, file], cwd=ROOT, text=True)

    assert said.split() == ["accepted", "False", str(load_engine)]


def test_a_new_tls_certificate_is_one_alert_and_all_finish_once_it_is_trusted(
    keys, stack, tmp_path, caplog
):
    keys.make("renewed", kind="EC")
    gis, server = FakeGis(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(keys.pem("plain"), keys.key("plain"))
    trusted = Path(shutil.copy(keys.pem("plain"), tmp_path))
    url = stack.enter_context(serve(gis, tls=server))
    relay = stack.enter_context(
        gisrelay.connect(configure(tmp_path, url, tls={"ca": str(trusted)}))
    )
    deliver(relay, *batches(1, first=100))
    calls = len(gis.requests)

    server.load_cert_chain(keys.pem("renewed"), keys.key("renewed"))
    submit(relay, *batches(10))
    relay.start()
    failures = "SELECT count(*) FROM stored_events WHERE topic LIKE '%.SendFailed'"
    wait_for(lambda: sql(relay, failures)[0][0] > 12)
    assert (statuses(relay), len(gis.requests)) == ({"accepted": 1, "pending": 10}, calls)

    trusted.write_text(trusted.read_text() + Path(keys.pem("renewed")).read_text())
    wait_for(lambda: statuses(relay) == {"accepted": 11})

    (alert,) = alerts(caplog)
    assert re.match("paused all work: TLS failure .*verify failed", alert)
    assert numbers_held(gis) == [*range(1, 11), 100]
