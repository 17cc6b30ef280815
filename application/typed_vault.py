"""Stores and reads the values that events refer to, by type, on top of the vault's bytes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import msgspec
from msgspec import structs

from gisrelay.application import upcasts
from gisrelay.application.ports.read_models import Records
from gisrelay.application.ports.store import Kind, Vault
from gisrelay.domain.catalogue import Text
from gisrelay.domain.content import Content, Identity, Source, ValidatedContent
from gisrelay.domain.errors import DamagedStreamError, RelayError, StorageError
from gisrelay.domain.links import DeadEnd
from gisrelay.domain.matching.differences import Difference
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import Held, Row
from gisrelay.domain.record.state import Item
from gisrelay.domain.values import Data, GisError, Ref, own_error

_Value = TypeVar("_Value")

_BLANK = ValidatedContent(Content({}, {}), Identity(), "", "", 0, 0)


@dataclass(frozen=True, slots=True)
class Note:
    """An operator's name and reason, kept with the event of that operator's action."""

    by: str
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.by}: {self.reason}" if self.reason else self.by


class VaultReader(Protocol):
    """The part of the vault that the projection reads."""

    def text(self, ref: Ref) -> str: ...

    def validated(self, ref: Ref) -> ValidatedContent: ...

    def errors(self, ref: Ref) -> Sequence[GisError]: ...


class StoredError(msgspec.Struct, frozen=True, omit_defaults=True):
    """An error in the vault. One of our own has its phrase's code and values, since format 2.

    While its `mention` is in the vault, that has the error's text in full.
    """

    code: str
    text: str
    own_text: Text | None = None
    mention: Ref | None = None

    def as_error(self) -> GisError:
        """Return the error as it was before it was stored."""
        if self.own_text:
            return own_error(self.own_text, self.text)
        return GisError(self.code, self.text)


class StoredMention(msgspec.Struct, frozen=True):
    """An error's text that tells of other rows. Erasing any of the `names` deletes it."""

    text: Text
    names: tuple[str, ...]


class TypedVault:
    """The vault within one transaction. Texts and contents are cached once stored or read.

    Each `put_` method files a value under a stream, and returns the reference for an event to hold.
    """

    def __init__(self, vault: Vault, records: Records | None = None) -> None:
        self._vault = vault
        self._records = records
        self._contents: dict[Ref, ValidatedContent] = {}
        self._rows: dict[Ref, Row] = {}
        self._texts: dict[Ref, str] = {}
        self._queries: dict[Ref, Content] = {}

    def clear_cache(self) -> None:
        """Drop the cached values, to bound memory in a transaction that reads the whole vault."""
        for kept in (self._contents, self._rows, self._texts, self._queries):
            kept.clear()

    def put_text(self, stream: str, kind: Kind, text: str) -> Ref:
        ref = self._vault.put(stream, kind, text.encode(errors="backslashreplace"))
        self._texts[ref] = text
        return ref

    def text(self, ref: Ref) -> str:
        """Return a stored text, such as a record's key."""
        if ref not in self._texts:
            try:
                self._texts[ref] = self._vault.get(ref).decode()
            except DamagedStreamError as error:
                # Delivery needs no text but the key, and the record's row has a copy of that.
                if not (row := self._records and self._records.get(error.stream)):
                    raise
                self._texts[ref] = row.key
        return self._texts[ref]

    def put_value(self, stream: str, kind: Kind, value: object) -> Ref:
        """Store any value as JSON."""
        return self._vault.put(stream, kind, msgspec.json.encode(value))

    def put_validated(self, stream: str, validated: ValidatedContent) -> Ref:
        """Store an item's content. Its spreadsheet row goes apart, so that evidence can omit it."""
        source_ref = (
            self.put_value(stream, Kind.SOURCE, validated.source) if validated.source else None
        )
        stored = (
            structs.replace(validated, source=None, source_ref=source_ref)
            if source_ref
            else validated
        )
        ref = self.put_value(stream, Kind.CONTENT, stored)
        self._contents[ref] = validated
        return ref

    def validated(self, ref: Ref) -> ValidatedContent:
        """Return an item's validated content.

        Damaged content reads as blank, so that one damaged record stops no others.
        """
        if (validated := self._contents.get(ref)) is None:
            validated = self._unless_damaged(ref, ValidatedContent) or _BLANK
            if row := validated.source_ref:
                validated = structs.replace(
                    validated, source=self._unless_damaged(row, Source), source_ref=None
                )
            else:
                validated = upcasts.from_format_1(validated)
            self._contents[ref] = validated
        return validated

    def is_damaged(self, item: Item) -> bool:
        """Return whether anything that is needed to send or compare the item cannot be read."""
        for ref in (item.submitted.content, item.content, item.outgoing):
            if self.validated(ref) is _BLANK:
                return True
        return item.held is not None and self._unless_damaged(item.held, Held) is None

    def content(self, ref: Ref) -> Content:
        """Return an item's content without what validation worked out about it."""
        return self.validated(ref).content

    def row(self, recipe: Recipe, ref: Ref) -> Row:
        """Return an item's content in the form in which the recipe compares it with GIS's rows."""
        if ref not in self._rows:
            content = self.content(ref)
            self._rows[ref] = recipe.ours(content).tied_to(content.pulled_id)
        return self._rows[ref]

    def held(self, ref: Ref | None) -> Held:
        """Return what a snapshot found in GIS for an item. It is empty if missing or damaged."""
        return (self._unless_damaged(ref, Held) if ref else None) or Held()

    def put_query(self, stream: str, query: Content) -> Ref:
        return self.put_value(stream, Kind.CONTENT, query)

    def query(self, ref: Ref) -> Content:
        """Return an export's query."""
        if ref not in self._queries:  # that of a reading by date names thousands of records
            self._queries[ref] = self._value(ref, Content)
        return self._queries[ref]

    def rows(self, ref: Ref) -> list[Data]:
        """Return the rows of one page of an export."""
        return self._value(ref, list[Data])

    def put_ids(self, stream: str, ids: Mapping[str, str]) -> Ref | None:
        return self.put_value(stream, Kind.IDS, ids) if ids else None

    def ids(self, ref: Ref | None) -> dict[str, str]:
        """Return the further ids that GIS gave an item, by name."""
        return self._value(ref, dict[str, str]) if ref else {}

    def put_errors(self, stream: str, errors: Sequence[GisError]) -> Ref | None:
        stored = [StoredError(each.code, each.text, each.own_text) for each in errors]
        return self.put_value(stream, Kind.ERRORS, stored) if errors else None

    def put_dead_end(self, stream: str, dead_end: DeadEnd) -> Ref | None:
        """Store why a reference fails. What it tells of other rows goes apart, to be erasable."""
        mention, full = dead_end.mention, dead_end.errors[0].own_text
        if not (mention and full):
            return self.put_errors(stream, dead_end.errors)
        ref = self.put_value(stream, Kind.MENTION, StoredMention(full, mention.names))
        plain = own_error(mention.plain)
        stored = StoredError(plain.code, plain.text, plain.own_text, ref)
        return self.put_value(stream, Kind.ERRORS, [stored])

    def forget_mentions(self, names: set[str]) -> None:
        """Delete what errors tell of the rows with those ids, numbers or records, in lower case."""
        # Each is searched as plain text, so that a damaged one is found too.
        mentions = self._vault.all_of(Kind.MENTION)
        self._vault.delete(
            [
                ref
                for _, ref, stored in mentions
                if stored is None
                or not names.isdisjoint(stored.decode(errors="replace").split('"'))
            ]
        )

    def errors(self, ref: Ref | None) -> tuple[GisError, ...]:
        """Return the stored errors, or none if they are missing or damaged."""
        stored = self._unless_damaged(ref, list[StoredError]) if ref else None
        return tuple(map(self._in_full, stored or ()))

    def _in_full(self, error: StoredError) -> GisError:
        mention = self._unless_damaged(error.mention, StoredMention) if error.mention else None
        return own_error(mention.text) if mention else error.as_error()

    def put_drift(self, stream: str, differences: Sequence[Difference]) -> Ref:
        return self.put_value(stream, Kind.DRIFT, differences)

    def drift(self, ref: Ref | None) -> tuple[Difference, ...]:
        """Return the fields in which a record has drifted, or none if missing or damaged."""
        return (self._unless_damaged(ref, tuple[Difference, ...]) if ref else None) or ()

    def put_note(self, stream: str, note: Note) -> Ref:
        return self.put_value(stream, Kind.NOTE, note)

    def note(self, ref: Ref) -> Note:
        return self._value(ref, Note)

    def _unless_damaged(self, ref: Ref, kind: type[_Value]) -> _Value | None:
        try:
            return self._vault.decoded(ref, lambda stored: msgspec.json.decode(stored, type=kind))
        except StorageError:
            raise
        except RelayError:  # the content was altered or lost, which `audit verify` reports
            return None

    def _value(self, ref: Ref, kind: type[_Value]) -> _Value:
        return msgspec.json.decode(self._vault.get(ref), type=kind)
