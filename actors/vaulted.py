"""The values that events refer to, into the vault and out again."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from gisrelay.actors.ports.store import Kind, Vault
from gisrelay.domain.recipes.recipe import Recipe, Row
from gisrelay.domain.values import Content, GisError, Ref


@dataclass(frozen=True, slots=True)
class Note:
    """Which operator acted, and why."""

    by: str
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.by}: {self.reason}" if self.reason else self.by


class Vaulted:
    """A vault for one transaction. What was put or read once is not read again."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._contents: dict[Ref, Content] = {}
        self._rows: dict[Ref, Row] = {}
        self._texts: dict[Ref, str] = {}

    def forget(self) -> None:
        """Keep memory bounded in a transaction that reads the whole vault."""
        for kept in (self._contents, self._rows, self._texts):
            kept.clear()

    def put_text(self, stream: str, kind: Kind, text: str) -> Ref:
        ref = self._vault.put(stream, kind, text.encode(errors="backslashreplace"))
        self._texts[ref] = text
        return ref

    def text(self, ref: Ref) -> str:
        if ref not in self._texts:
            self._texts[ref] = self._vault.get(ref).decode()
        return self._texts[ref]

    def put_content(self, stream: str, content: Content) -> Ref:
        ref = self._vault.put(stream, Kind.CONTENT, msgspec.json.encode(content))
        self._contents[ref] = content
        return ref

    def content(self, ref: Ref) -> Content:
        if ref not in self._contents:
            self._contents[ref] = msgspec.json.decode(self._vault.get(ref), type=Content)
        return self._contents[ref]

    def row(self, recipe: Recipe, ref: Ref) -> Row:
        """An item's content in comparable form."""
        if ref not in self._rows:
            self._rows[ref] = recipe.row(self.content(ref).data)
        return self._rows[ref]

    def put_errors(self, stream: str, errors: Sequence[GisError]) -> Ref | None:
        return self._vault.put(stream, Kind.ERRORS, msgspec.json.encode(errors)) if errors else None

    def errors(self, ref: Ref | None) -> tuple[GisError, ...]:
        return msgspec.json.decode(self._vault.get(ref), type=tuple[GisError, ...]) if ref else ()

    def put_note(self, stream: str, note: Note) -> Ref:
        return self._vault.put(stream, Kind.NOTE, msgspec.json.encode(note))

    def note(self, ref: Ref) -> Note:
        return msgspec.json.decode(self._vault.get(ref), type=Note)
