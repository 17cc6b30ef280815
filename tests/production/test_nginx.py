"""The sample nginx configuration in the real nginx, before the unit's own command."""

import json
import socket
import ssl
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest

from gisrelay.http_api.app import ENDPOINTS
from tests import forked
from tests.cli.conftest import Office
from tests.console.support import act, form, stream, text
from tests.input_files import support as uploads
from tests.ports import reserved_port
from tests.production.support import FILES, HOST, directive, make_certificate, program
from tests.service.support import CONSOLE, RECORDS, TOKEN, Served, answer, bearing, head
from tests.support import IMPORT, ORG, account, statuses, wait_for

LIMIT = max(each.body.max_bytes for each in ENDPOINTS if each.body)
MAIN = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log default.log;
    client_body_temp_path spool; proxy_temp_path spool;
    fastcgi_temp_path spool; uwsgi_temp_path spool; scgi_temp_path spool;
    include gisrelay.conf;
}
"""


class ToLoopback(httpx.HTTPTransport):
    """Stands in for DNS. The certificate is still checked against the host's name."""

    def handle_request(self, request):
        url = request.url.copy_with(host="127.0.0.1")
        extensions = request.extensions | {"sni_hostname": HOST}
        parts = {"headers": request.headers, "stream": request.stream, "extensions": extensions}
        return super().handle_request(httpx.Request(request.method, url, **parts))


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def start_nginx(stack, folder, upstream_port):
    """Start nginx on the sample, with only its paths and ports changed, and return its port."""
    port = stack.enter_context(reserved_port())
    sample = (FILES / "nginx.conf").read_text("utf-8")
    for old, new in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "127.0.0.1:8765": f"127.0.0.1:{upstream_port}",
        **dict.fromkeys(("/etc/ssl/certs", "/etc/ssl/private", "/var/log/nginx"), str(folder)),
    }.items():
        assert old in sample
        sample = sample.replace(old, new)
    (folder / "gisrelay.conf").write_text(sample, "utf-8")
    (folder / "nginx.conf").write_text(MAIN, "utf-8")
    command = [program("nginx", "nginx"), "-p", folder, "-c", "nginx.conf", "-e", "main.log"]
    process = stack.enter_context(subprocess.Popen(command))
    stack.callback(process.terminate)
    wait_for(lambda: process.poll() is not None or is_listening(port))
    assert process.poll() is None, (folder / "main.log").read_text()
    return port


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    tls = ssl.create_default_context(cafile=make_certificate(folder / f"{HOST}.pem"))
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.delenv("GISRELAY_CONFIG", raising=False)
        patch.setenv("GISRELAY_API_TOKEN", TOKEN)
        patch.setenv("GISRELAY_CONSOLE_TOKEN", CONSOLE)
        office = Office(folder, stack)
        gis = office.fake_gis()
        command = [*directive("ExecStart").split()[1:], "--json", "--port", "0"]
        served = Served(*stack.enter_context(forked.started(command, folder)))
        port = start_nginx(stack, folder, served.port)
        yield SimpleNamespace(folder=folder, tls=tls, port=port, gis=gis, relay=office.relay())


def client_of(site, port=None):
    address = f"https://{HOST}:{port or site.port}"
    transport = ToLoopback(verify=site.tls)
    return httpx.Client(base_url=address, transport=transport, trust_env=False, timeout=60)


@pytest.fixture
def client(site):
    with client_of(site) as client:
        yield client


def post(client, content):
    headers = bearing() | {"Content-Type": "application/json"}
    return client.post(RECORDS, params={"org": ORG}, content=content, headers=headers)


def logs(folder):
    return "".join(each.read_text() for each in folder.glob("*.log"))


def test_a_program_submits_and_an_operator_signs_in_and_acts(site, client):
    site.gis.script("reject-item", account="1")
    assert post(client, json.dumps([account(1)])).is_success
    wait_for(lambda: client.get("/api/v1/outcomes", headers=bearing()).json()["items"])
    assert client.get("/api/v1/outcomes").status_code == 401
    assert client.get("/").status_code == 403

    overview = client.get("/", params={"token": CONSOLE, "lang": "en"}, follow_redirects=True)
    filled = form(client, f"/act/dismiss?record={stream(site.relay, '1')}", by="anna")
    receipt = act(client, filled)

    assert (overview.status_code, overview.url) == (200, client.base_url.join("/?lang=en"))
    assert receipt.url.netloc == client.base_url.netloc
    assert "Done: 1 of 1" in text(receipt)
    assert statuses(site.relay) == {"cancelled": 1}
    assert [cookie.secure for cookie in client.cookies.jar] == [True, True]
    assert "max-age" in receipt.headers["Strict-Transport-Security"]

    assert client.get("/", headers={"Host": "other.example.ru"}).status_code == 400
    client.get("/search", params={"q": "CANARY"})
    wait_for(lambda: '"GET /search"' in logs(site.folder))
    assert [each for each in (TOKEN, CONSOLE, "CANARY") if each in logs(site.folder)] == []


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_past_nginx_s_usual_limit_gets_through(client, is_chunked):
    body = b" " * 2**21 + b"[]"

    assert post(client, iter([body]) if is_chunked else body).is_success


def test_so_does_a_file_that_an_operator_uploads(client):
    client.get("/", params={"token": CONSOLE, "lang": "en"})
    address, fields = uploads.filled(client.get("/files"), "/files")
    file = {"file": ("in.jsonl", json.dumps(account(7)).encode() + (b"\n" + b" " * 2**16) * 32)}

    preview = client.post(
        address, data=fields | {"org": ORG, "operation": IMPORT}, files=file, follow_redirects=True
    )

    assert sum(uploads.counts(preview).values()) == 1, text(preview)


def test_gisrelay_itself_refuses_too_large_a_body_before_it_is_sent(site):
    request = head(
        f"{RECORDS}?org={ORG}", Content_Type="application/json", Content_Length=LIMIT + 1
    )
    plain = socket.create_connection(("127.0.0.1", site.port), timeout=30)

    with site.tls.wrap_socket(plain, server_hostname=HOST) as connection:
        connection.sendall(request + b"[")

        assert answer(connection)[:2] == (413, "application/problem+json")


def test_a_client_that_sends_it_all_the_same_still_gets_that_refusal(client):
    refused = post(client, b" " * (LIMIT + 1))

    assert (refused.status_code, refused.json()["status"]) == (413, 413)


def test_no_token_is_logged_while_gisrelay_is_down(site, tmp_path):
    for name in (f"{HOST}.pem", f"{HOST}.key"):
        (tmp_path / name).symlink_to(site.folder / name)

    with ExitStack() as stack, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with client_of(site, start_nginx(stack, tmp_path, closed.getsockname()[1])) as client:
            assert client.get("/", params={"token": CONSOLE}).status_code == 502

    assert ("502" in logs(tmp_path), CONSOLE in logs(tmp_path)) == (True, False)
