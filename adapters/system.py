"""The `Host` and `Ids` ports on the real machine, with real randomness."""

import os
import secrets
import shutil
import socket
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from gisrelay.application.ports import SECRET_BYTES
from gisrelay.domain.record.ids import RECORD_ID_BITS, spelled_id

_LEAST_FREE_BYTES = 2**20


class ThisHost:
    """The `Host` port. `folders` are those whose disks must have room, by what they hold."""

    def __init__(self, folders: Mapping[str, Path]) -> None:
        self.name = socket.gethostname()
        self._folders = folders

    def monotonic(self) -> float:
        return time.monotonic()

    def full_disks(self) -> list[str]:
        full = []
        for what, folder in self._folders.items():
            with suppress(OSError):  # only a worker need have access to the folder
                if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
                    full.append(f"the disk of {what} is full: {folder.absolute()}")
        return full


class RandomIds:
    """The `Ids` port, with the system's randomness."""

    def __init__(self) -> None:
        self._numbers: dict[int, Iterator[int]] = {}  # by process, or a fork would repeat them

    def guid(self) -> str:
        return str(uuid.uuid4())

    def record_id(self) -> str:
        """Count on from a random number, so that a batch touches few pages of each index."""
        if (pid := os.getpid()) not in self._numbers:
            self._numbers = {pid: count(secrets.randbits(RECORD_ID_BITS))}
        return spelled_id(next(self._numbers[pid]))

    def secret(self) -> bytes:
        return os.urandom(SECRET_BYTES)
