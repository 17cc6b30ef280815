"""The metrics of every certificate that the settings can name."""

import time
from pathlib import Path

import pytest

import gisrelay
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS
from tests.production.support import make_certificate
from tests.support import DAY


@pytest.fixture
def connect(tmp_path):
    def connect(gis=None, **tables):
        gis = {"url": "https://127.0.0.1:1", "schemas": str(DEMO_SCHEMAS)} | (gis or {})
        return gisrelay.connect(database=tmp_path / "relay.db", gis=gis, **tables)

    return connect


def gauge(relay, name):
    (found,) = (each for each in relay.metrics.collect() if each.name == f"gisrelay_{name}")
    return {(s.labels["setting"], Path(s.labels["file"]).stem): s.value for s in found.samples}


def days_left(relay):
    ends = gauge(relay, "certificate_expiry_timestamp_seconds")
    return {name: round((end - time.time()) / DAY) for name, end in ends.items()}


def test_each_file_is_reported_even_while_the_database_is_down(connect, tmp_path):
    def file(name, *days):
        parts = [Path(make_certificate(tmp_path / "part.pem", each)).read_bytes() for each in days]
        (tmp_path / name).write_bytes(b"".join(parts) or b"not a certificate")
        return tmp_path / name

    relay = connect(
        {"pins": [file("gis", 5, 50), file("junk")], "fingerprint_of": file("stand", 40)},
        signing={"certificate": file("signing", 10, 900), "key": "unused"},
        tls={"certificate": file("client", 20, 900), "ca": file("ca", 30)},
    )
    relay.close()

    wanted = {
        ("signing.certificate", "signing"): 10,  # ours, and not its issuer's
        ("tls.certificate", "client"): 20,
        ("tls.ca", "ca"): 30,
        ("gis.fingerprint_of", "stand"): 40,
        ("gis.pins", "gis"): 50,
    }
    assert days_left(relay) == wanted
    assert gauge(relay, "certificate_readable") == dict.fromkeys(wanted, 1) | {
        ("gis.pins", "junk"): 0
    }


def test_a_renewed_certificate_counts_only_once_the_worker_uses_it(connect, tmp_path):
    file, name = tmp_path / "client.pem", ("tls.certificate", "client")
    tls = {"certificate": make_certificate(file, 10), "key": file.with_suffix(".key")}
    with connect(tls=tls) as relay:
        relay.start()  # with nothing to send, it makes no call
        make_certificate(file, 365)
        assert days_left(relay) == {name: 10}

        relay.stop()
        relay.start()
        assert days_left(relay) == {name: 365}
