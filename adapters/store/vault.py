"""The vault.

Each row has a secret of its own, so that once it is erased its reference says nothing.
"""

import hmac
from base64 import urlsafe_b64encode
from collections.abc import Callable, Collection, Iterator, Sequence
from hashlib import sha256
from typing import Any, TypeVar

from gisrelay.adapters.store.packing import Packer, is_packed
from gisrelay.adapters.store.session import ENTRY_BYTES, Session, Table
from gisrelay.adapters.store.sql import Row
from gisrelay.application.ports import SECRET_BYTES, Ids
from gisrelay.application.ports.store import Kind
from gisrelay.domain.errors import DamagedStreamError, RelayError
from gisrelay.domain.values import Ref

_TABLE = Table("vault", ("ref", "stream", "kind", "secret", "content"))
_OFTEN_READ = (Kind.KEY, Kind.CONTENT, Kind.HELD, Kind.IDS, Kind.SOURCE)
_OF_STREAMS = f"""
    SELECT ref, stream, secret, content FROM vault
    WHERE stream IN ({{}}) AND kind IN ({", ".join(f"'{kind}'" for kind in _OFTEN_READ)})
"""

_HASH_BYTES = 24
_SHARED_LETTERS = slice(-6, -2)  # of a record's id, which a thousand neighbours have too
_DECODED_TIMES = 2  # how much more memory content takes once it is decoded, roughly

_Value = TypeVar("_Value")


def reference(stream: str, secret: bytes, content: bytes) -> Ref:
    """Return the reference by which events name some content: a hash of it and the row's secret.

    It begins with letters of the stream's id, so that a batch touches few pages of the index.
    Format 1, whose secrets are longer, used an HMAC in hex.
    """
    if len(secret) != SECRET_BYTES:  # so no byte can be moved between the two unnoticed
        return Ref(hmac.new(secret, content, "sha256").hexdigest())
    code = sha256(secret + content).digest()[:_HASH_BYTES]
    return Ref(stream[_SHARED_LETTERS] + urlsafe_b64encode(code).decode())


class SqlVault:
    """The `Vault` port on one connection."""

    def __init__(self, sql: Session, packer: Packer, ids: Ids) -> None:
        self._sql = sql
        self._packer = packer
        self._ids = ids
        self._prefetched: dict[str, Row] = sql.cache()
        self._verified: dict[str, bytes] = sql.cache()  # known to match their references
        self._loaded = sql.cache()
        self._decoded: dict[Ref, Any] = sql.cache()

    def put(self, stream: str, kind: Kind, content: bytes) -> Ref:
        self._sql.make_room()
        secret = self._ids.secret()
        ref = reference(stream, secret, content)
        self._sql.put(_TABLE, (ref, stream, kind, secret, self._packer.pack(content)))
        if kind in _OFTEN_READ:
            self._sql.count_cached(len(content) + ENTRY_BYTES)
            self._verified[ref] = content
        return ref

    def get(self, ref: Ref) -> bytes:
        if (verified := self._verified.get(ref)) is not None:
            return verified
        row = fetched = self._prefetched.pop(ref, None)
        if row is None:
            rows = self._sql.execute(
                "SELECT stream, secret, content FROM vault WHERE ref = ?", [ref]
            )
            if not rows:
                raise RelayError(f"the vault has lost {ref}")
            row = rows[0]
        stream, secret, content = *row[:2], self._packer.unpack(row[2])
        is_bytes = isinstance(secret, bytes) and isinstance(content, bytes)
        if not is_bytes or reference(str(stream), secret, content) != ref:
            raise DamagedStreamError(stream, f"its vault content {ref} was altered")
        if fetched:
            self._sql.count_cached(len(content))
            self._verified[ref] = content
        return bytes(content)

    def decoded(self, ref: Ref, decode: Callable[[bytes], _Value]) -> _Value:
        if ref not in self._decoded:
            content = self.get(ref)
            self._decoded[ref] = decode(content)
            self._verified.pop(ref, None)
            self._sql.count_cached(_DECODED_TIMES * len(content))
        value: _Value = self._decoded[ref]
        return value

    def prefetch(self, streams: Collection[str]) -> None:
        """Read at once the content that units of work usually need of those records."""
        if wanted := [each for each in streams if each not in self._loaded]:
            self._sql.flush_table(_TABLE)
            for ref, stream, secret, content in self._sql.execute_for_keys(_OF_STREAMS, wanted):
                self._prefetched[ref] = (stream, secret, content)
                self._sql.count_cached(len(content or "") + ENTRY_BYTES)
            self._loaded.update(dict.fromkeys(wanted))

    def note_new_stream(self, stream: str) -> None:
        """Note that a new stream has nothing in the vault, which saves a query."""
        self._loaded[stream] = None

    def refs(self, stream: str) -> Sequence[Ref]:
        statement = "SELECT ref FROM vault WHERE stream = ?"
        return sorted(ref for (ref,) in self._sql.execute(statement, [stream]))

    def all_of(self, kind: Kind) -> Iterator[tuple[str, Ref, bytes | None]]:
        statement = "SELECT stream, ref, content FROM vault WHERE kind = ?"
        for stream, ref, stored in self._sql.stream(statement, [kind], rows_at_once=20):
            content = self._packer.unpack(stored)
            yield stream, ref, None if content is stored and is_packed(stored) else content

    def delete(self, refs: Collection[Ref]) -> None:
        for ref in refs:
            self._prefetched.pop(ref, None)
            self._verified.pop(ref, None)
            self._decoded.pop(ref, None)
            self._sql.delete(_TABLE, ref)
