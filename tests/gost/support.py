"""Throw-away keys, and messages signed with them."""

import json
import logging
import shutil
import subprocess

import pytest

from gisrelay import credentials
from gisrelay.adapters.gost import certificates
from gisrelay.settings import SigningSettings
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS
from tests.proxy import HOST
from tests.support import FAST, account, made_up

PASSWORD = "canary-пароль-7"
SIGN = ["openssl", "dgst", "-engine", "gost", "-md_gost12_256", "-sign"]

_LOOPBACK = ["-addext", f"subjectAltName=DNS:localhost,DNS:{HOST},IP:127.0.0.1"]
_LEAF = ["-addext", "basicConstraints=CA:FALSE"]


class Keys:
    """A folder of NAME.pem and NAME.key."""

    def __init__(self, folder):
        self.folder = folder

    def openssl(self, *arguments):
        command = ["openssl", *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, check=True).stdout

    def make(self, name, subject=None, *, issuer=None, curve="XA", kind="gost2012_256", days=365):
        option = "group:P-256" if kind == "EC" else f"paramset:{curve}"
        new = ["-algorithm", kind, "-pkeyopt", option, "-out", self.key(name)]
        self.openssl("genpkey", "-engine", "gost", *new)
        by = ["-CA", self.pem(issuer), "-CAkey", self.key(issuer), *_LEAF] if issuer else []
        own = ["-key", self.key(name), "-subj", subject or f"/CN={name}", "-out", self.pem(name)]
        self.openssl(
            "req", "-engine", "gost", "-x509", "-utf8", "-days", days, *own, *by, *_LOOPBACK
        )

    def pem(self, name):
        return str(self.folder / f"{name}.pem")

    def key(self, name):
        return str(self.folder / f"{name}.key")

    def pair(self, name):
        return {"certificate": self.pem(name), "key": self.key(name)}

    def certificate(self, name):
        return certificates.load(self.folder / f"{name}.pem", name)[0]

    def signatory(self, name):
        return credentials.signatory(SigningSettings(**self.pair(name)))

    def signer(self, name):
        """As history shows it."""
        return f"{self.certificate(name).name} ({self.certificate(name).thumbprint})"


def require(program, package):
    if not shutil.which(program):
        pytest.skip(f"needs the package {package}")


def configure(folder, url, gis=None, **tables):
    """Write gisrelay.toml, with waits that are short in real time."""
    common = {"url": url, "schemas": str(DEMO_SCHEMAS), "requests_per_minute": 60_000}
    lines = []
    for name, table in {"gis": common | (gis or {}), "timing": FAST, **tables}.items():
        lines += [f"[{name}]", *(f"{key} = {_toml(each)}" for key, each in table.items())]
    (folder / "gisrelay.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder / "gisrelay.toml"


def batches(count, first=1):
    """Accounts of a house each, which therefore share no message."""
    return [account(number, house=made_up(number)) for number in range(first, first + count)]


def alerts(caplog):
    return [each.getMessage() for each in caplog.records if each.levelno >= logging.WARNING]


def _toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
