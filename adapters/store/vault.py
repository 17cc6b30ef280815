"""The vault. Each piece has a secret of its own, so erasing it leaves its name meaningless."""

import hmac
from collections.abc import Collection, Iterator, Sequence

from gisrelay.actors.ports import Ids
from gisrelay.actors.ports.store import Kind
from gisrelay.adapters.store.sql import Sql
from gisrelay.domain.errors import DamagedStreamError, RelayError
from gisrelay.domain.values import Ref


def reference(secret: bytes, content: bytes) -> Ref:
    """The name by which events know a piece of content."""
    return Ref(hmac.digest(secret, content, "sha256").hex())


class SqlVault:
    """The vault within one transaction."""

    def __init__(self, sql: Sql, ids: Ids) -> None:
        self._sql = sql
        self._ids = ids

    def put(self, stream: str, kind: Kind, content: bytes) -> Ref:
        secret = self._ids.secret()
        ref = reference(secret, content)
        self._sql.execute(
            """INSERT INTO vault (ref, stream, kind, secret, content)
               VALUES (:ref, :stream, :kind, :secret, :content)""",
            {"ref": ref, "stream": stream, "kind": kind, "secret": secret, "content": content},
        )
        return ref

    def get(self, ref: Ref) -> bytes:
        row = self._sql.execute(
            "SELECT stream, secret, content FROM vault WHERE ref = :ref", {"ref": ref}
        ).fetchone()
        if row is None:
            raise RelayError(f"the vault has lost {ref}")
        stream, secret, content = row
        if (
            not (isinstance(secret, bytes) and isinstance(content, bytes))
            or reference(secret, content) != ref
        ):
            raise DamagedStreamError(stream, f"its vault content {ref} was altered")
        return content

    def refs(self, stream: str) -> Sequence[Ref]:
        statement = "SELECT ref FROM vault WHERE stream = :stream ORDER BY ref"
        return [ref for (ref,) in self._sql.execute(statement, {"stream": stream})]

    def all_of(self, kind: Kind) -> Iterator[tuple[str, Ref, bytes]]:
        statement = "SELECT stream, ref, content FROM vault WHERE kind = :kind"
        return iter(self._sql.execute(statement, {"kind": kind}))

    def delete(self, refs: Collection[Ref]) -> None:
        self._sql.executemany("DELETE FROM vault WHERE ref = :ref", [{"ref": ref} for ref in refs])
