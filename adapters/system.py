"""The real machine, and real randomness."""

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
    """The `Host` port. `folders` says where each thing is kept that needs room to grow."""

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
    """Unguessable ids and keys."""

    def __init__(self) -> None:
        self._drawn = count()
        self._prefix = secrets.token_hex(4)

    def guid(self) -> str:
        return str(uuid.uuid4())

    def record_id(self) -> str:
        """Ids drawn in a row begin alike, so that a batch shares a few pages of each index."""
        if next(self._drawn) % _RECORDS_PER_PREFIX == 0:
            self._prefix = secrets.token_hex(4)
        return self._prefix + self.guid()[len(self._prefix) :]

    def secret(self) -> bytes:
        return secrets.token_bytes(32)
