"""The signers, which hold our private key: a key file, or a program such as CryptoPro's."""

import os
import signal
import subprocess
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol, runtime_checkable

from asn1crypto import core

from gisrelay.adapters.gost import certificates, gcrypt
from gisrelay.adapters.gost.gcrypt import NUMBER_BYTES, PublicKey
from gisrelay.domain.errors import MissingComponentError, SettingsError, SigningError

ENGINE_PACKAGE = "libengine-gost-openssl"

_DECRYPT_SECONDS = 30
_TASKKILL_SECONDS = 10


@runtime_checkable
class Signer(Protocol):
    """Signs with the key of `signing.certificate`. Several threads may call it at once."""

    def sign(self, data: bytes) -> bytes:
        """Return the GOST R 34.10-2012 signature of the data: 64 bytes, s then r, big-endian.

        The signer takes the data's 256-bit hash itself. Whatever it raises pauses the work. Only
        the text of a `SigningError` is shown.
        """


class KeyFileSigner:
    """Signs through libgcrypt with a PKCS #8 key from a PEM or DER file."""

    def __init__(self, path: Path, public: PublicKey, password: str | None = None) -> None:
        self._public = public
        content = certificates.read(path, "signing.key")
        try:
            if b"ENCRYPTED" in content or password is not None:
                content = _decrypted(path, password)
            (der,) = (der for kind, der in certificates.blocks(content) if kind != "CERTIFICATE")
            self._secret = _secret(core.Sequence.load(der))
        except (ValueError, TypeError, LookupError, AttributeError):
            cause = "holds no GOST R 34.10-2012 key of 256 bits in PKCS #8"
            raise SettingsError(f"signing.key: {path} {cause}") from None

    def sign(self, data: bytes) -> bytes:
        return gcrypt.sign(self._public, self._secret, data)


class CommandSigner:
    """Runs a program, with no shell, for each signature.

    It gets the data on standard input and gives the raw signature on standard output, unless
    its arguments have `{in}` and `{out}` for files. Neither they nor what it prints are ever
    shown, since either may hold a PIN.
    """

    def __init__(
        self, command: Sequence[str], folder: Path, timeout_seconds: float, *, reverse: bool
    ) -> None:
        self._command = command
        self._folder = folder
        self._timeout_seconds = timeout_seconds
        self._reverse = reverse

    def sign(self, data: bytes) -> bytes:
        # Windows cannot delete a file that a child of the command still holds open.
        with TemporaryDirectory(prefix="gisrelay-", ignore_cleanup_errors=True) as scratch:
            source, target = Path(scratch, "data"), Path(scratch, "signature")
            source.write_bytes(data)
            arguments = [
                each.replace("{in}", str(source)).replace("{out}", str(target))
                for each in self._command
            ]
            is_named = any("{out}" in each for each in self._command)
            self._run(arguments, source, Path(os.devnull) if is_named else target)
            size = target.stat().st_size if target.exists() else 0
            if size != 2 * NUMBER_BYTES:
                raise SigningError(f"the command gave {size} bytes, where a raw signature has 64")
            signature = target.read_bytes()
        return signature[::-1] if self._reverse else signature

    def _run(self, arguments: Sequence[str], source: Path, output: Path) -> None:
        try:
            with source.open("rb") as stdin, output.open("wb") as stdout:
                process = subprocess.Popen(
                    arguments,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=subprocess.DEVNULL,
                    cwd=self._folder,
                    start_new_session=True,  # so that it cannot ask for a PIN, and dies whole
                    # Windows has no sessions: a console of its own keeps our Ctrl-C from it.
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
        except OSError as error:
            cause = error.strerror
            if error.filename == self._folder or isinstance(error, NotADirectoryError):
                cause = f"signing.folder: {cause}"
            elif " " in arguments[0]:
                cause = f"{cause}; give each argument as an item of its own"
            raise SigningError(f"signing.command cannot be run: {cause}") from None
        # Also called at exit: a command that hangs must not outlive us, holding the token.
        end = weakref.finalize(process, _kill, process)
        try:
            code = process.wait(self._timeout_seconds)
        except subprocess.TimeoutExpired:
            raise SigningError(f"signing.command took over {self._timeout_seconds:g} s") from None
        finally:
            end()
        if code:
            raise SigningError(f"signing.command exited with {code}; run it by hand to see why")


def _kill(process: subprocess.Popen[bytes]) -> None:
    """End a command that is still running, with the processes that it has started."""
    if process.poll() is not None:
        return
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    else:  # Windows
        taskkill = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(taskkill, capture_output=True, timeout=_TASKKILL_SECONDS, check=False)
        process.kill()
    process.wait()


def _decrypted(path: Path, password: str | None) -> bytes:
    """Decrypt a key with OpenSSL in a child process, since its engine changes a whole process."""
    if password is None:
        raise SettingsError(f"signing.key: {path} is encrypted, so signing.password is needed")
    command = ["openssl", "pkey", "-engine", "gost", "-in", str(path), "-passin", "stdin"]
    try:
        done = subprocess.run(
            command,
            input=f"{password}\n".encode(),
            capture_output=True,
            timeout=_DECRYPT_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        done = None
    if done is None or b"invalid engine" in done.stderr.lower():
        raise MissingComponentError(
            f"OpenSSL reads encrypted keys: install the packages openssl and {ENGINE_PACKAGE}"
        )
    if done.returncode:
        raise SettingsError(f"signing.key: {path} cannot be opened with signing.password")
    return done.stdout


def _secret(info: core.Sequence) -> int:
    """Return the private number of a PKCS #8 key.

    OpenSSL has written it in three ways over time: bare, in a second string, and as an integer.
    """
    if info[1][0].dotted != certificates.GOST_2012_256:
        raise ValueError("another algorithm")
    held = info[2].native
    if len(held) != NUMBER_BYTES:
        held = core.load(held, strict=True).native
    if isinstance(held, int):
        return held
    if len(held) != NUMBER_BYTES:
        raise ValueError("another length")
    return int.from_bytes(held, "little")
