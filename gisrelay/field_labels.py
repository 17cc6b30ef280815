"""Puts GIS's names of fields, the values that they choose from, and keys into a person's words."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from gisrelay.audit.formats import v2
from gisrelay.domain.catalogue import CONSOLE_EVENTS, CONSOLE_PAGES, CONSOLE_RECORDS, Language, Text
from gisrelay.domain.matching.differences import Difference
from gisrelay.domain.values import GUID

_KIND_OF_METER = "Kind"  # its values are the names of fields
# A name, and perhaps what tells its entry from the others of a list. That may have dots in it.
_STEP = re.compile(r"(\w+)(?:\[(.*?)\](?=\.\w|$))?")
_PATH = re.compile(rf"{_STEP.pattern}(?:\.{_STEP.pattern})*")
# The keys that spreadsheets and `pull` make up. They are stored, so their English cannot change.
_KEY_IN_HOUSE = re.compile(
    r"(?:room (.+) in )?(meter|flat|premises|entrance|lift|block|room) (.+) of [0-9a-f]{8}"
)
_KEY_OF_READING = re.compile(r"(?:(.+) of [0-9a-f-]{36}|(№\d+))/(\d)/(\d{4})-(\d\d)")


@cache
def field_words(language: Language) -> Mapping[str, Any]:
    """Return the words for events and fields: the evidence bundle's, as the console amends them."""
    own, shared = CONSOLE_EVENTS.templates(language), v2.Report.words(language)
    merged = {name: shared[name] | own.get(name, {}) for name in ("field", "choice", "reference")}
    return own | merged


def field_label(field: str, language: Language) -> str:
    """Return the label of a difference's field, such as `PayerInfo.Ind.Surname`."""
    if not _PATH.fullmatch(field):  # a problem's place may be in words already
        return field
    known, outer = field_words(language)["field"], ""
    labels: list[str] = []
    for name, tag in _STEP.findall(field):
        labels += filter(None, [known.get(f"{outer}.{name}", known.get(name, name))])
        outer = name
        if tag and labels:
            labels[-1] += f" [{tag}]"
    return " / ".join(labels) or field


def field_value(field: str, value: str, language: Language) -> str:
    """Return a value of that field in words, if it is a flag or one of a fixed choice."""
    path = [name for name, _ in _STEP.findall(field) if name != "Code"]
    words = field_words(language)
    if path == [_KIND_OF_METER]:
        return str(words["field"].get(value, value))
    return v2.worded(path, value, words)


def with_names(text: str, names: Mapping[str, Text], language: Language) -> str:
    """Return a text with names for the ids in it, such as `flat 2 (12e0c8b2…)`."""

    def named(found: re.Match[str]) -> str:
        name = names.get(found[0])
        # The id's start stays, since a closed row and its successor have one number.
        return f"{name.render(language)} ({found[0][:8]}…)" if name else found[0]

    return GUID.sub(named, text)


def worded_difference(
    difference: Difference, names: Mapping[str, Text], language: Language
) -> Difference:
    """Return a difference with its field's label, and its values in words."""
    field = difference.field
    ours, gis = (
        value and with_names(field_value(field, value, language), names, language)
        for value in (difference.ours, difference.gis)
    )
    return Difference(with_names(field_label(field, language), names, language), ours, gis)


def row_label(label: str, names: Mapping[str, Text], language: Language) -> str:
    """Return what `diff` calls a row of GIS's, with the kinds of row in it put into words."""
    places = CONSOLE_PAGES.templates(language)["places"]
    words = (places.get(word, word) for word in label.removeprefix("the ").split(" "))
    return with_names(" ".join(words), names, language)


def key_label(key: str, language: Language) -> str:
    """Return a made-up key, such as `flat 12 of 1f0c22aa`, in words and without its house."""
    words = _key_words(language)
    if found := _KEY_IN_HOUSE.fullmatch(key):
        room, kind, number = found.groups()
        holder = words[kind].format(number=number)
        return words["room_in"].format(holder=holder, number=room) if room else holder
    if found := _KEY_OF_READING.fullmatch(key):
        serial, gis_number, resource, year, month = found.groups()
        return words["reading"].format(
            meter=words["meter"].format(number=serial or gis_number),
            resource=field_value("MunicipalResource", resource, language).lower(),
            month=f"{month}.{year}",
        )
    return key


@cache
def _key_words(language: Language) -> Mapping[str, str]:
    return dict(CONSOLE_RECORDS.templates(language)["keys"])
