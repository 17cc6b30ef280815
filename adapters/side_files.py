"""Append-only side files: lines kept outside the database, where a restore cannot undo them."""

import errno
import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from gisrelay.domain.errors import StorageError


@dataclass(slots=True, eq=False)
class _Line:
    """A line that a thread is waiting to have appended."""

    text: str
    durably: bool
    is_written: bool = False


@dataclass(slots=True)
class _Queue:
    """The lines that wait for one file. The thread that gets the lock writes them all."""

    lines: deque[_Line] = field(default_factory=deque)
    lock: threading.Lock = field(default_factory=threading.Lock)


# Windows appends in two steps, so one thread's line could overwrite another's. A queue goes by
# process id too, since a lock that is held across a fork would never be released in the child.
_QUEUES: dict[tuple[int, str], _Queue] = {}

_BLOCK_BYTES = 4096


class AppendOnlyFile:
    """The `SideFile` port on a file, to which any number of processes may append.

    A line's place is the offset of its first byte.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._real_path = os.path.realpath(path)

    def append(self, line: str, *, durably: bool = True) -> None:
        """Append a line. Threads that append at once share one write, and one flush to disk."""
        queue, own = (
            _QUEUES.setdefault((os.getpid(), self._real_path), _Queue()),
            _Line(line, durably),
        )
        queue.lines.append(own)
        with queue.lock:
            if own.is_written:
                return
            lines = [queue.lines.popleft() for _ in range(len(queue.lines))]
            # If another thread has taken our line and failed, we must meet the error too.
            self._write(lines if own in lines else [own, *lines])

    def check(self) -> None:
        with self._opened():
            return

    def lines(self) -> Iterator[str]:
        with self._opened_to_read() as file:
            yield from filter(None, map(_text, file))

    def backwards(self) -> Iterator[tuple[int, str]]:
        with self._opened_to_read() as file:
            unread, cut = file.seek(0, os.SEEK_END), b""
            while unread:
                start = file.seek(max(unread - max(_BLOCK_BYTES, len(cut)), 0))
                block = file.read(unread - start) + cut
                lines, place, unread = block.split(b"\n"), start + len(block) + 1, start
                cut = lines.pop(0) if start else b""  # it may begin in the block before
                for line in reversed(lines):
                    place -= len(line) + 1
                    if text := _text(line):
                        yield place, text

    def end(self) -> int:
        with self._opened_to_read() as file:
            return file.seek(0, os.SEEK_END)

    @contextmanager
    def _opened_to_read(self) -> Iterator[BinaryIO]:
        try:
            try:
                file: BinaryIO = self._path.open("rb")
            except FileNotFoundError:
                file = BytesIO()
            with file:
                yield file
        except OSError as error:
            raise StorageError(f"{self._path} cannot be read: {error.strerror}") from error

    def _write(self, lines: list[_Line]) -> None:
        with self._opened() as file:
            # A crash may have cut the last line short, which must not spoil the next.
            file.seek(max(file.tell() - 1, 0))
            is_whole = file.read(1) in (b"", b"\n")
            content = ("" if is_whole else "\n") + "".join(f"{n.text}\n" for n in lines)
            if file.write(encoded := content.encode()) != len(encoded):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            if any(each.durably for each in lines):
                os.fsync(file.fileno())
        for each in lines:
            each.is_written = True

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

    def lines(self) -> Iterator[str]:
        return iter(self._lines)

    def backwards(self) -> Iterator[tuple[int, str]]:
        lines = self._lines
        return ((place, lines[place]) for place in reversed(range(len(lines))))

    def end(self) -> int:
        return len(self._lines)


def _text(line: bytes) -> str:
    """Return a line without its ending, and without the byte order mark that an editor may add."""
    return line.decode(errors="replace").removeprefix("\ufeff").strip()
