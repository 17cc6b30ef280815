"""The `Host` and `Ids` ports on the real machine, with real randomness."""

import secrets
import shutil
import socket
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

_RECORDS_PER_PREFIX = 1_000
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
    """The `Ids` port, with ids and secrets that cannot be guessed."""

    def __init__(self) -> None:
        self._drawn = count()
        self._prefix = secrets.token_hex(4)

    def guid(self) -> str:
        return str(uuid.uuid4())

    def record_id(self) -> str:
        """Return a GUID that begins as its neighbours do, so a batch touches few index pages."""
        if next(self._drawn) % _RECORDS_PER_PREFIX == 0:
            self._prefix = secrets.token_hex(4)
        return self._prefix + self.guid()[len(self._prefix) :]

    def secret(self) -> bytes:
        return secrets.token_bytes(32)
