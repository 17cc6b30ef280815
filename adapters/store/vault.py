"""The vault. Each piece has a secret of its own, so erasing it leaves its name meaningless."""

import hmac
from collections.abc import Collection, Iterator, Sequence

from gisrelay.adapters.store.session import ENTRY_BYTES, Session, Table
from gisrelay.adapters.store.sql import Row
from gisrelay.application.ports import Ids
from gisrelay.application.ports.store import Kind
from gisrelay.domain.errors import DamagedStreamError, RelayError
from gisrelay.domain.values import Ref

_TABLE = Table("vault", ("ref", "stream", "kind", "secret", "content"))
_OFTEN_READ = (Kind.KEY, Kind.CONTENT, Kind.HELD, Kind.IDS, Kind.SOURCE)
_OF_STREAMS = f"""
    SELECT ref, stream, secret, content FROM vault
    WHERE stream IN ({{}}) AND kind IN ({", ".join(f"'{kind}'" for kind in _OFTEN_READ)})
"""


def reference(secret: bytes, content: bytes) -> Ref:
    """The name by which events know a piece of content."""
    # Not `hmac.digest`, which lets go of the interpreter however short the content.
    return Ref(hmac.new(secret, content, "sha256").hexdigest())


class SqlVault:
    """The vault within one transaction."""

    def __init__(self, sql: Session, ids: Ids) -> None:
        self._sql = sql
        self._ids = ids
        self._pieces: dict[str, Row] = sql.cache()
        self._sound: dict[str, bytes] = sql.cache()  # known to match their references
        self._loaded = sql.cache()

    def put(self, stream: str, kind: Kind, content: bytes) -> Ref:
        self._sql.make_room()
        secret = self._ids.secret()
        ref = reference(secret, content)
        self._sql.put(_TABLE, (ref, stream, kind, secret, content))
        if kind in _OFTEN_READ:
            self._sql.spend(len(content) + ENTRY_BYTES)
            self._sound[ref] = content
        return ref

    def get(self, ref: Ref) -> bytes:
        if (sound := self._sound.get(ref)) is not None:
            return sound
        piece = fetched = self._pieces.pop(ref, None)
        if piece is None:
            rows = self._sql.execute(
                "SELECT stream, secret, content FROM vault WHERE ref = ?", [ref]
            )
            if not rows:
                raise RelayError(f"the vault has lost {ref}")
            piece = rows[0]
        stream, secret, content = piece
        is_bytes = isinstance(secret, bytes) and isinstance(content, bytes)
        if not is_bytes or reference(secret, content) != ref:
            raise DamagedStreamError(stream, f"its vault content {ref} was altered")
        if fetched:
            self._sound[ref] = content
        return bytes(content)

    def prefetch(self, streams: Collection[str]) -> None:
        """Read at once what turns will ask of those records."""
        if wanted := [each for each in streams if each not in self._loaded]:
            self._sql.settle(_TABLE)
            for ref, stream, secret, content in self._sql.peek_at(_OF_STREAMS, wanted):
                self._pieces[ref] = (stream, secret, content)
                self._sql.spend(len(content or "") + ENTRY_BYTES)
            self._loaded.update(dict.fromkeys(wanted))

    def begin(self, stream: str) -> None:
        """Note a new stream, of which nothing can be in the table."""
        self._loaded[stream] = None

    def refs(self, stream: str) -> Sequence[Ref]:
        statement = "SELECT ref FROM vault WHERE stream = ?"
        return sorted(ref for (ref,) in self._sql.execute(statement, [stream]))

    def all_of(self, kind: Kind) -> Iterator[tuple[str, Ref, bytes]]:
        statement = "SELECT stream, ref, content FROM vault WHERE kind = ?"
        return self._sql.stream(statement, [kind], rows_at_once=20)

    def delete(self, refs: Collection[Ref]) -> None:
        for ref in refs:
            self._pieces.pop(ref, None)
            self._sound.pop(ref, None)
            self._sql.delete(_TABLE, ref)
