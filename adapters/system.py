"""Real randomness."""

import secrets
import uuid


class RandomIds:
    """Unguessable ids and keys."""

    def guid(self) -> str:
        return str(uuid.uuid4())

    def secret(self) -> bytes:
        return secrets.token_bytes(32)
