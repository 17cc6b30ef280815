"""Real time and real randomness."""

import secrets
import time
import uuid

from gisrelay.domain.values import Instant


class SystemClock:
    """The wall clock, since due times must outlive the process."""

    def now(self) -> Instant:
        return time.time()


class RandomIds:
    """Unguessable ids and keys."""

    def guid(self) -> str:
        return str(uuid.uuid4())

    def secret(self) -> bytes:
        return secrets.token_bytes(32)
