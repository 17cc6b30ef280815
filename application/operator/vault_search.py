"""Finds the raw XML and the stored rows that name any of some ids or numbers."""

import html
import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from gisrelay.application.ports.store import Kind, Vault
from gisrelay.domain.values import Ref

# Read as plain text, so that a reply that was cut short is searched too.
_ELEMENT_TEXT = re.compile(rb">([^<>]{1,400})<")
_MOST_TO_SCAN_FOR = 30  # for more, taking every message apart is quicker


class Hit(NamedTuple):
    """A row of the vault, with those of the wanted values that it names."""

    stream: str
    ref: Ref
    named: Set[str]


def xml_naming(vault: Vault, kind: Kind, wanted: Set[str]) -> Iterator[Hit]:
    """Yield the requests or the replies in which an element's text is a wanted value."""
    for stream, ref, raw in vault.all_of(kind):
        if named := named_in_xml(raw, wanted):
            yield Hit(stream, ref, named)


def named_in_xml(raw: bytes | None, wanted: Set[str]) -> Set[str]:
    """Return the wanted values that raw XML names. What cannot be unpacked may name them all."""
    if raw is None:
        return wanted
    if len(wanted) <= _MOST_TO_SCAN_FOR:
        text = html.unescape(raw.decode(errors="replace")).lower()
        if not any(each in text for each in wanted):
            return set()
    return xml_values(raw) & wanted


def json_naming(vault: Vault, kind: Kind, wanted: Set[str]) -> Iterator[Hit]:
    """Yield the rows of JSON that have a wanted value as a string, or cannot be unpacked."""
    for stream, ref, stored in vault.all_of(kind):
        if named := wanted if stored is None else json_strings(stored) & wanted:
            yield Hit(stream, ref, named)


def xml_values(raw: bytes) -> set[str]:
    """Return the text of every element of raw XML, in lower case."""
    texts = (text.decode(errors="replace") for text in set(_ELEMENT_TEXT.findall(raw)))
    return {html.unescape(text).strip().lower() for text in texts}


def json_strings(stored: bytes) -> set[str]:
    """Return every string of stored JSON, in lower case, among other pieces of it."""
    return set(stored.decode(errors="replace").lower().split('"'))
