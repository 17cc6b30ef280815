"""A set of names that spills to a temporary file, so that memory does not grow with it."""

import hmac
import os
import sqlite3


class NameSet:
    """Remembers names until it is closed. It keeps keyed hashes, since names may be personal."""

    def __init__(self) -> None:
        self._secret = os.urandom(16)
        self._database = sqlite3.connect("")  # SQLite deletes such a database as it closes
        self._database.execute("CREATE TABLE names (hash BLOB PRIMARY KEY) WITHOUT ROWID")

    def claim(self, name: str) -> bool:
        """Add a name, and return whether it was new."""
        digest = hmac.digest(self._secret, name.encode(errors="backslashreplace"), "sha256")[:16]
        added = self._database.execute("INSERT OR IGNORE INTO names VALUES (?)", [digest])
        return added.rowcount == 1

    def close(self) -> None:
        """Forget every name."""
        self._database.close()
