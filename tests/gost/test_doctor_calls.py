"""What `doctor` says of its way to GIS."""

import pytest

from gisrelay import doctor
from tests.gost.support import configure
from tests.proxy import HOST


def examine(folder, url, **options):
    return {check.name: check for check in doctor.examine(configure(folder, url), **options)}


@pytest.mark.parametrize("fault", ["lost-request", "lost-ack", "gateway-page"])
def test_one_lost_call_is_no_failed_connection(stand, tmp_path, fault):
    stand.script(fault, on="exportNsiItem")

    connection = examine(tmp_path, stand.url)["connection"]

    assert (connection.verdict, connection.detail) == ("ok", f"{stand.url} took a request on try 2")


def test_three_lost_calls_are_a_failed_connection(stand, tmp_path):
    stand.script("lost-ack", on="exportNsiItem", times=None)

    assert examine(tmp_path, stand.url)["connection"].verdict == "failed"
    assert len(stand.sends("exportNsiItem")) == 3


@pytest.mark.parametrize("offline", [False, True])
def test_the_proxy_is_named_without_its_login(stand, proxy, tmp_path, monkeypatch, offline):
    monkeypatch.setenv("http_proxy", f"http://clerk:canary@{proxy.address}")

    checks = examine(tmp_path, stand.url.replace("127.0.0.1", HOST), offline=offline)

    assert checks["proxy"].detail == f"calls go through {proxy.address}"
    assert ("canary" in repr(checks), bool(proxy.seen)) == (False, not offline)
    assert "proxy" not in examine(tmp_path, stand.url, offline=offline)
