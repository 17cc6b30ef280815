"""Lays a record's content out for its page: labelled fields in sections, with names for ids."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gisrelay.application.queries.details import RecordSnapshot
from gisrelay.application.queries.referents import Referent
from gisrelay.audit.formats.v2 import UNPLACED_SERVICE, chosen, fields_of, labels, worded
from gisrelay.console.visit import Visit
from gisrelay.console.words import Words
from gisrelay.domain.content import HOUSE
from gisrelay.domain.links import ANY_BOOK, Link, is_stand_in
from gisrelay.domain.values import Data


class Field(NamedTuple):
    """A labelled value. One that stands for an `id` may lead to another `record`."""

    label: str
    text: str
    id: str = ""
    record: str = ""


def sections(snapshot: RecordSnapshot, visit: Visit) -> list[tuple[str, list[Field]]]:
    """Return the content's fields under headings. The outermost come first, and have none."""
    found: dict[str, list[Field]] = {"": []}
    for path, value in fields_of(snapshot.content or {}):
        if path == (HOUSE,) and value == snapshot.house:  # the page shows it already
            continue
        outer, field = labelled(path, value, snapshot.referents, visit)
        found.setdefault(" / ".join(outer), []).append(field)
    return [(heading, fields) for heading, fields in found.items() if fields]


def labelled(
    path: Sequence[str], value: str | Data, referents: Mapping[str, Referent], visit: Visit
) -> tuple[list[str], Field]:
    """Return the labels of the fields around a value, and the value as people read it."""
    words = visit.words
    gis_id = value["GUID"] if isinstance(value, dict) else value
    referent = referents.get(gis_id, Referent())
    named = referent.link and referent.link.named
    is_unplaced = is_stand_in(gis_id) and named and named.book == ANY_BOOK
    *outer, label = labels((*path[:-1], UNPLACED_SERVICE) if is_unplaced else path, words.audit)
    if isinstance(value, dict):
        text = _element(path, value, referent, words)
    else:
        text = visit.address(value) or _told(referent, words)
    shown_id = gis_id if text and not is_stand_in(gis_id) else ""
    text = text or words.localised(".".join(path), worded(path, gis_id, words.audit))
    return outer, Field(label, text, shown_id, referent.record)


def _element(path: Sequence[str], element: Data, referent: Referent, words: Words) -> str:
    """Return the name of a book's element, or else whatever tells which one it is."""
    # Until it is looked up, an element has a true code only if the host wrote that code.
    link, code = referent.link, element["Code"]
    if link and is_stand_in(element["GUID"]):
        code = link.code.code if link.code else ""
    name = chosen(path, code, words.audit) or referent.name or element.get("Name")
    return str(name or _told(referent, words) or words.audit["reference"]["code"].format(code))


def _told(referent: Referent, words: Words) -> str:
    """Return what people call a referent, or "" if nothing is known of it."""
    if referent.name:
        return referent.name
    if referent.number:
        return words.called([referent.number])
    if referent.key:
        return str(words.audit["reference"]["key"].format(referent.key))
    return _as_written(referent.link, words) if referent.link else ""


def _as_written(link: Link, words: Words) -> str:
    told: dict[str, object] = {}
    if link.file:
        return link.file.name
    if link.parent:
        told = {"key": link.parent.key}
    elif link.code:
        told = {"book": link.code.book, "code": link.code.code}
    elif row := link.numbered:
        told = {row.way: row.number, "room": row.room}
    elif link.org:
        told = {"org": link.org.number, "kpp": link.org.kpp}
    elif given := link.meter or link.unique:
        told = {"number": given.number}
    return ", ".join(words.audit["reference"][word].format(n) for word, n in told.items() if n)
