"""Real randomness."""

import secrets
import uuid
from itertools import count

_RECORDS_PER_PREFIX = 1_000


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
