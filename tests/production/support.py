"""The files that users copy, and the programs that check them."""

import os
import re
import shutil
import subprocess

import pytest

from tests.support import ROOT

FILES = ROOT / "examples/production"
UNIT = FILES / "gisrelay.service"
HOST = "relay.example.ru"


def directive(name):
    """Return the value of one of the unit's settings."""
    (value,) = re.findall(rf"(?m)^{name}=(.*)$", UNIT.read_text("utf-8"))
    return value


def program(name, package):
    """Return a program's path, or skip the test."""
    found = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    return found or pytest.skip(f"needs the package {package}")


def run(*command):
    """Return a command's exit code, and all that it printed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def make_certificate(path, days=365):
    """Write a self-signed certificate, and its key beside it."""
    new = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    about = ["-days", str(days), "-subj", f"/CN={HOST}", "-addext", f"subjectAltName=DNS:{HOST}"]
    files = ["-out", path, "-keyout", path.with_suffix(".key")]
    code, said = run(program("openssl", "openssl"), *new, *about, *files)
    assert code == 0, said
    return str(path)
