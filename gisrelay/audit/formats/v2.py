"""Draws the report of a bundle of format 2. Once the format is released, this file never changes.

Unlike format 1, it says what the bundle lacks and how each reply was signed, and it shows all the
content that the bundle holds, under labels that the console shares.
"""

import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from gisrelay.audit.formats import v1
from gisrelay.audit.formats.v1 import Event, Item, Json

UNPLACED_SERVICE = "service"
"""The field to label a service by while it is not known which kind of line it belongs in."""

_WITH_A_SIGNATURE_FIELD = ("SendFailed", "StateChecked", "Completed")


class Row(NamedTuple):
    """A field of some content. `chapter` is the id of the record that it names, if that is here."""

    label: str
    value: str
    chapter: str = ""


class Record(v1.Record):
    """A record after all of its events."""

    def apply(self, item: Item, event: Event) -> None:
        if event.name == "Escalated" and item.status == "pending":
            item.since = event.at
        super().apply(item, event)


class Chapter(v1.Chapter):
    """One record of the report, as the template needs it."""

    record_type = Record

    names: Mapping[str, str]
    """The names of books' elements, by GUID or stand-in. No seal vouches for them."""

    others: Mapping[object, "Chapter"]
    """The report's records, by operation and key, and by GIS's id."""

    def parts(self, item: Item) -> Iterator[tuple[str, list[Row]]]:
        """Yield an item's content under headings: as submitted, then what was added to it."""
        shown: set[Row] = set()
        for event in _with_content(item.events):
            filed = msgspec.json.decode(self.pieces[event.fields["content"]])
            if added := [each for each in self._rows(filed["content"]) if each not in shown]:
                shown.update(added)
                yield event.name, added
            # A log of format 1 keeps a spreadsheet's row and the content under one digest.
            if source := filed.get("source"):
                cells = zip(source["header"], source["cells"], strict=True)
                yield "source", [Row(heading, cell) for heading, cell in cells if cell]

    def _rows(self, content: Json) -> Iterator[Row]:
        links = {link["stand_in"]: link for link in content.get("links", ())}
        for path, value in fields_of(content["context"] | content["data"]):
            element = value if isinstance(value, dict) else {"GUID": value}
            if link := links.get(element["GUID"]):
                is_unplaced = (link.get("named") or {}).get("book") == 0
                label = self._label((*path[:-1], UNPLACED_SERVICE) if is_unplaced else path)
                yield Row(label, *self._reference(path, link))
            elif isinstance(value, dict):
                code = self.words["reference"]["code"].format(value["Code"])
                name = value.get("Name") or self._name(path, value["Code"], value["GUID"])
                yield Row(self._label(path), _joined(name, code, value["GUID"]))
            elif (other := self.others.get(value, self)) is not self:
                key = self.words["reference"]["key"].format(other.key)
                yield Row(self._label(path), _joined(key, value), other.id)
            else:
                name = self._name(path, "", value)
                yield Row(self._label(path), _joined(name, worded(path, value, self.words)))
        for cleared in content.get("cleared", ()):
            yield Row(self.words["cleared"], self._label(cleared.split(".")))

    def _label(self, path: Sequence[str]) -> str:
        return " / ".join(labels(path, self.words))

    def _name(self, path: Sequence[str], code: str, guid: str) -> str:
        """Return the name of a book's element, with a star if no seal vouches for it."""
        given = self.names.get(guid)
        return chosen(path, code, self.words) or (f"{given}*" if given else "")

    def _reference(self, path: Sequence[str], link: Json) -> tuple[str, str]:
        """Return a reference as the host wrote it, and the id of the chapter that it leads to."""
        name, told, other = "", {}, None
        if parent := link.get("parent"):
            name, told = self._name(path, "", link["stand_in"]), {"key": parent["key"]}
            other = self.others.get((parent["operation"], parent["key"]))
        elif code := link.get("code"):
            name = self._name(path, code["code"], link["stand_in"])
            told = {"book": code["book"], "code": code["code"]}
        elif named := link.get("named") or link.get("file"):
            name, told = named["name"], {"book": named.get("book")}
        elif row := link.get("numbered"):
            told = {row["way"]: row["number"], "room": row.get("room")}
        elif org := link.get("org"):
            told = {"org": org["number"], "kpp": org["kpp"]}
        else:
            told = {"number": (link.get("meter") or link["unique"])["number"]}
        parts = (self.words["reference"][word].format(each) for word, each in told.items() if each)
        return _joined(name, *parts), other.id if other else ""

    def text(self, event: Event, message: str) -> str:
        fields = event.fields.copy()
        fields["signature"] = _signature(event)
        if event.name == "Answered":
            fields["answer"] = self.words["answer"][fields["answer"]].format_map(fields)
        parts = [super().text(event._replace(fields=fields), message)]
        if event.name == "Questioned":
            parts += [
                f"{label}: {', '.join(fields[name])}."
                for name, label in self.words["question"].items()
                if fields[name]
            ]
        return " ".join(parts)


class Report(v1.Report):
    """The HTML file of a bundle that has been checked."""

    folder = "2"
    chapter_type = Chapter

    @classmethod
    def carried(cls, events: Sequence[Event]) -> set[str]:
        told = [each.fields[name] for each in events for name in ("key", "errors", "note")]
        return {*filter(None, told), *(each.fields["content"] for each in _with_content(events))}

    @classmethod
    def words(cls, language: str) -> Json:
        words = super().words(language)
        for name, text in tomllib.loads(v1.read(f"2/{language}.toml")).items():
            words[name] = words.get(name, {}) | text if isinstance(text, dict) else text
        return words

    def context(self, words: Json) -> Json:
        replies = Counter(_signature(each) for events in self.messages.values() for each in events)
        lacking = self.evidence["subject"]["lacking"]
        held = {stream["events"][0][1] for stream in self.evidence["records"]}
        restores = (
            each for each in v1.events_of(self.evidence["journal"]) if each.name == "Restored"
        )
        context, names = super().context(words), self.evidence["subject"]["names"]
        kept = [each for each in context["records"] if not each.record.erased]
        others = {name: n for n in kept for name in ((n.record.operation, n.key), n.record.gis_id)}
        for chapter in kept:
            chapter.names, chapter.others = names, others
        return context | {
            "restores": [(each.at, not each.fields["without_marks"]) for each in restores],
            "replies": [(name, replies[name]) for name in words["replies"] if replies[name]],
            "outdated": {each["record"] for each in lacking},
            "lacking": {
                "events": sum(each["events"] for each in lacking),
                "versions": sum(each["versions"] for each in lacking),
                "records": sum(each["record"] not in held for each in lacking),
            },
        }


def fields_of(value: object, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield each value in some content, after the names and list numbers that lead to it.

    An element of a book, with its `Code` and `GUID`, is one value.
    """
    if isinstance(value, dict) and not {"Code", "GUID"} <= value.keys() <= {"Code", "GUID", "Name"}:
        for name, inner in value.items():
            yield from fields_of(inner, (*path, name))
    elif isinstance(value, list):
        for number, inner in enumerate(value, start=1):
            yield from fields_of(inner, (*path, str(number)) if len(value) > 1 else path)
    else:
        yield path, value


def labels(path: Sequence[str], words: Mapping[str, Any]) -> list[str]:
    """Return the labels of a field and of those around it. An unknown name stands for itself."""
    found: list[str] = []
    for length, name in enumerate(path, start=1):
        if name.isdecimal() and found:
            found[-1] += f" {name}"
        elif label := next(_entries(path[:length], words["field"]), name):
            found.append(label)
    return found or list(path)


def chosen(path: Sequence[str], value: str, words: Mapping[str, Any]) -> str:
    """Return the name of one of the values that a field chooses from, or "" if it has none."""
    return next((each[value] for each in _entries(path, words["choice"]) if value in each), "")


def worded(path: Sequence[str], value: str, words: Mapping[str, Any]) -> str:
    """Return a field's value as people read it."""
    return str(chosen(path, value, words) or words["value"].get(value, value))


def _entries(path: Sequence[str], table: Mapping[str, Any]) -> Iterator[Any]:
    """Yield a table's entries for a field: that for it within its outer field, then its own."""
    names = [name for name in path if not name.isdecimal()]
    keys = (".".join(names[-2:]), ".".join(names[-1:]))
    return (table[key] for key in keys if key in table)


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def _signature(event: Event) -> str | None:
    """Return the verdict on the signature of an event's reply. The log notes none if unsigned."""
    has_reply = event.name in _WITH_A_SIGNATURE_FIELD and event.fields["reply"]
    return event.fields["signature"] or ("none" if has_reply else None)


def _with_content(events: Sequence[Event]) -> Iterator[Event]:
    """Yield the events whose content is shown.

    Content that a snapshot completed from GIS's row may name someone whom the host never
    submitted, so it is evidence only if it went into a message.
    """
    snapshots: dict[int, Event] = {}
    for event in events:
        item = event.fields["item"]
        if event.name in ("Submitted", "Linked"):
            yield event
        elif event.name == "Checked":
            snapshots[item] = event
        elif event.name == "Batched" and item in snapshots and snapshots[item].fields["content"]:
            yield snapshots[item]
