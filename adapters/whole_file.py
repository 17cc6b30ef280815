"""Writes a private file that appears whole or not at all, and replaces no other."""

import errno
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, cast


class WholeFile:
    """A new file. Write to `stream`, then `publish` it. Any step may raise `OSError`.

    Until then the bytes have no name on disk, so a process that is killed leaves none behind.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._refuse_to_replace()
        self.stream = cast(BinaryIO, tempfile.TemporaryFile(dir=path.parent))  # noqa: SIM115

    def publish(self) -> None:
        """Give the file its name. Only its owner can read it."""
        handle, name = tempfile.mkstemp(".part", ".gisrelay-", self._path.parent)
        part = Path(name)
        try:
            with os.fdopen(handle, "wb") as copy:
                self.stream.seek(0)
                shutil.copyfileobj(self.stream, copy)
                copy.flush()
                os.fsync(copy.fileno())
            try:
                os.link(part, self._path)
            except OSError:  # the name is taken, or the file system has no hard links
                self._refuse_to_replace()
                part.rename(self._path)
        finally:
            part.unlink(missing_ok=True)

    def close(self) -> None:
        """Drop the bytes that were written."""
        with suppress(OSError):  # a full disk has been reported already
            self.stream.close()

    def _refuse_to_replace(self) -> None:
        if os.path.lexists(self._path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
