"""Lines kept outside the database."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gisrelay.domain.errors import StorageError


class FileNotebook:
    """A file that is only appended to, by any number of processes."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def append(self, line: str) -> None:
        with self._opened() as file:
            is_new = not file.tell()
            file.seek(max(file.tell() - 1, 0))
            # A crash may have cut the last line short, which must not spoil this one.
            start = b"" if is_new or file.read(1) == b"\n" else b"\n"
            file.write(start + line.encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def check(self) -> None:
        with self._opened():
            return

    def lines(self) -> Iterator[str]:
        try:
            with self._path.open(encoding="utf-8-sig", errors="replace") as file:
                yield from filter(None, map(str.strip, file))
        except FileNotFoundError:
            return
        except OSError as error:
            raise StorageError(f"{self._path} cannot be read: {error.strerror}") from error

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            with self._path.open("ab+") as file:
                yield file
        except OSError as error:
            raise StorageError(f"{self._path} cannot be written to: {error.strerror}") from error


class MemoryNotebook:
    """For a database that is itself in memory."""

    def __init__(self) -> None:
        self._lines: list[str] = []

    def append(self, line: str) -> None:
        self._lines.append(line)

    def check(self) -> None:
        """Memory is always there."""

    def lines(self) -> Iterator[str]:
        return iter(self._lines)
