"""Windows itself is not tried. These tests take away what it lacks, and play what it has."""

import ctypes.util
import os
import signal
import subprocess
import sys

import pytest

from gisrelay.adapters.gost import gcrypt
from gisrelay.adapters.gost.signers import CommandSigner
from gisrelay.domain.errors import SigningError
from gisrelay.simulations.fake_gis import FakeGis, serve
from tests.gost.support import configure
from tests.support import ROOT

STALLING = """
import time
time.sleep(10)
open("survived", "w")
"""

WITHOUT_POSIX = """
import os, select, signal, socket, sys, warnings

warnings.filterwarnings("error", category=EncodingWarning, module="gisrelay")
for module, names in {
    os: "fork register_at_fork killpg setsid getuid geteuid fchmod fdatasync uname mkfifo "
    "O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK",
    signal: "SIGKILL SIGHUP SIGALRM SIGUSR1 SIGPIPE alarm pause setitimer",
    select: "poll epoll",
    socket: "AF_UNIX SO_REUSEPORT",
}.items():
    for name in names.split():
        vars(module).pop(name, None)
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))

import gisrelay, gisrelay.cli
from tests.support import account, deliver

with gisrelay.connect(sys.argv[1]) as relay:
    print(deliver(relay, account(1))[0].outcome().status)
"""


@pytest.fixture
def time_out_signer(monkeypatch, tmp_path):
    """Lets a signing command time out, with only the programs of `tmp_path` to end it."""
    kill = signal.SIGKILL
    monkeypatch.setattr(subprocess.Popen, "kill", lambda process: process.send_signal(kill))
    monkeypatch.delattr(os, "killpg")
    monkeypatch.delattr(signal, "SIGKILL")
    monkeypatch.setenv("PATH", str(tmp_path))

    def time_out():
        signer = CommandSigner([sys.executable, "-c", STALLING], tmp_path, 0.1, reverse=False)
        with pytest.raises(SigningError, match=r"took over 0\.1 s"):
            signer.sign(b"data")

    return time_out


def test_a_signer_that_times_out_is_ended_without_process_groups(time_out_signer, tmp_path):
    time_out_signer()

    assert not (tmp_path / "survived").exists()


def test_taskkill_is_asked_to_end_the_signers_children_too(time_out_signer, tmp_path):
    (taskkill := tmp_path / "taskkill").write_text('#!/bin/sh\necho "$@" > "$0.arguments"\n')
    taskkill.chmod(0o700)

    time_out_signer()

    *options, process_id = (tmp_path / "taskkill.arguments").read_text().split()
    assert (options, process_id.isdecimal()) == (["/F", "/T", "/PID"], True)


def test_libgcrypt_is_found_under_its_windows_name(monkeypatch):
    if not (installed := ctypes.util.find_library("gcrypt")):
        pytest.skip("needs the package libgcrypt20")
    dll, load = r"C:\msys64\ucrt64\bin\libgcrypt-20.dll", ctypes.CDLL

    def load_only_the_dll(name):
        if name != dll:
            raise FileNotFoundError(name)
        return load(installed)

    monkeypatch.setattr(gcrypt, "find_library", {"libgcrypt-20": dll}.get)
    monkeypatch.setattr(ctypes, "CDLL", load_only_the_dll)

    assert gcrypt.library.__wrapped__().gcry_check_version(None).startswith(b"1.")


def test_a_record_is_delivered_without_posix_calls_or_a_default_encoding(tmp_path):
    strict = ["-X", "warn_default_encoding"]
    with serve(FakeGis()) as url:
        command = [sys.executable, *strict, "-c", WITHOUT_POSIX, configure(tmp_path, url)]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)

    assert done.stdout.split() == ["accepted"], done.stderr
