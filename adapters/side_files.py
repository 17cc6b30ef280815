"""Append-only side files: lines kept outside the database, where a restore cannot undo them."""

import errno
import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gisrelay.domain.errors import StorageError

# Windows appends in two steps, so one thread's line could overwrite another's. The lock goes
# by process id, since one that is held across a fork would never be released in the child.
_APPENDING: dict[int, threading.Lock] = {}


class AppendOnlyFile:
    """The `SideFile` port on a file, to which any number of processes may append."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def append(self, line: str, *, durably: bool = True) -> None:
        with self._opened() as file:
            # A crash may have cut the last line short, which must not spoil this one.
            file.seek(max(file.tell() - 1, 0))
            is_whole = file.read(1) in (b"", b"\n")
            content = (b"" if is_whole else b"\n") + line.encode() + b"\n"
            with _APPENDING.setdefault(os.getpid(), threading.Lock()):
                written = file.write(content)
            if written != len(content):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            if durably:
                os.fsync(file.fileno())

    def check(self) -> None:
        with self._opened():
            return

    def lines(self, *, last: int | None = None) -> Iterator[str]:
        try:
            with self._path.open(encoding="utf-8-sig", errors="replace") as file:
                yield from filter(None, map(str.strip, deque(file, last) if last else file))
        except FileNotFoundError:
            return
        except OSError as error:
            raise StorageError(f"{self._path} cannot be read: {error.strerror}") from error

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            with self._path.open("ab+", buffering=0) as file:
                yield file
        except OSError as error:
            raise StorageError(f"{self._path} cannot be written to: {error.strerror}") from error


class MemorySideFile:
    """The `SideFile` port in memory, for a database that is itself in memory."""

    def __init__(self) -> None:
        self._lines: list[str] = []

    def append(self, line: str, *, durably: bool = True) -> None:  # noqa: ARG002
        self._lines += line.splitlines()

    def check(self) -> None:
        """Do nothing, since memory can always be written to."""

    def clear(self) -> None:
        """Delete every line."""
        self._lines = []

    def lines(self, *, last: int | None = None) -> Iterator[str]:
        return iter(self._lines[-last:] if last else self._lines)
