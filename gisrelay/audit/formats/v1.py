"""Draws the report of a bundle of format 1. The format is released, so this file never changes."""

import tomllib
from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from importlib.resources import files
from itertools import groupby
from typing import Any, ClassVar, NamedTuple, TypeAlias

import jinja2
import msgspec

Json: TypeAlias = dict[str, Any]
Field: TypeAlias = tuple[tuple[str, ...], str]
"""The names that lead to a value in some content, and the value."""

_MOSCOW = timezone(timedelta(hours=3))
_WORDED = ("finding", "doubt", "setback", "status", "basis", "attempt", "lapse", "reason", "stage")


class Event(NamedTuple):
    """An event as it was stored. A field that it lacks reads as None."""

    position: int
    name: str
    at: float
    fields: Json


class Line(NamedTuple):
    """A line of a timeline, which stands for `repeats` equal events."""

    at: float
    message: str
    text: str
    repeats: int
    last_at: float


@dataclass
class Item:
    """One version of a record, after all of its events."""

    number: int
    house: str
    content: str
    status: str = "pending"
    since: float = 0
    settled: Json | None = None
    events: list[Event] = field(default_factory=list)


class Record:
    """A record after all of its events."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.operation: str = events[0].fields["operation"]
        self.erased = events[-1].name == "Erased"
        self.gis_id: str | None = None
        self.items: list[Item] = []
        for event in events:
            fields = event.fields
            if event.name == "Submitted":
                self.items.append(Item(fields["item"], fields["house"], fields["content"]))
            if fields["item"]:
                self.apply(self.items[fields["item"] - 1], event)
        self.shown = next((item for item in self.items if not item.settled), self.items[-1])

    def apply(self, item: Item, event: Event) -> None:
        """Change an item by one of its events."""
        item.events.append(event)
        match event.name:
            case "Linked":
                item.content = event.fields["content"]
            case "Doubted":
                item.status, item.since = "unknown", event.at
            case "Escalated":
                item.status = "unknown"
            case "Requeued":
                item.status = "pending"
            case "Settled":
                item.status, item.since = event.fields["status"], event.at
                item.settled = event.fields
                if item.status == "accepted":
                    self.gis_id = event.fields["gis_id"]


class Chapter:
    """One record of the report, as the template needs it."""

    record_type: ClassVar[type[Record]] = Record

    def __init__(self, stream: Json, messages: Mapping[str, list[Event]], words: Json) -> None:
        self.id: str = stream["events"][0][1]
        self.events = events_of(stream["events"])
        self.record = self.record_type(self.events)
        self.messages = messages
        self.pieces = {ref: b64decode(content) for _, ref, _, _, content in stream["pieces"]}
        self.words = words
        key = self.events[0].fields["key"]
        self.key = words["erased"] if self.record.erased else self.pieces[key].decode()

    @property
    def since(self) -> float:
        """The time at which the record came to have its present status."""
        item = self.record.shown
        return item.events[0].at if item.status == "pending" else item.since

    def milestones(self, item: Item) -> list[tuple[str, float | None]]:
        """Return when an item was submitted, first sent, first acknowledged, and settled."""
        imports = (each.fields["message"] for each in item.events if each.name == "Batched")
        calls = [each for message in imports for each in self.messages[message]]
        return [
            ("submitted", item.events[0].at),
            ("sent", next((each.at for each in calls if each.name == "Sent"), None)),
            ("acked", next((each.at for each in calls if each.name == "Acked"), None)),
            ("settled", item.since if item.settled else None),
        ]

    def errors(self, ref: str | None) -> list[str]:
        """Return GIS's errors, unless they were erased."""
        errors = msgspec.json.decode(self.pieces.get(ref or "", b"[]"))
        return [f"{error['code']}: {error['text']}" for error in errors]

    def content(self, ref: str) -> list[tuple[str, str]]:
        """Return the label and value of each field of some content."""
        content = msgspec.json.decode(self.pieces[ref])["content"]
        written = {link["stand_in"]: _as_written(link) for link in content.get("links", ())}
        labels, values = self.words["field"], self.words["value"]
        return [
            (" / ".join(labels.get(name, name) for name in path), values.get(value, value))
            for path, value in flatten(_filled(content["context"] | content["data"], written), ())
        ]

    def timeline(self) -> Iterator[Line]:
        """Yield what happened, in order. Polls that all said the same are one line."""
        lines = [(each, "") for each in self.events]
        for event in self.events:
            if event.name in ("ReadOrdered", "Batched"):
                message = event.fields["message"]
                lines += [(each, message) for each in self.messages[message]]
        # Times are sealed with each event. Positions are not, so they only break ties.
        lines.sort(key=lambda line: (line[0].at, line[0].position))
        told = ((each.at, message, self.text(each, message)) for each, message in lines)
        for (message, text), run in groupby(told, lambda line: line[1:]):
            times = [at for at, _, _ in run]
            yield Line(times[0], message, text, len(times), times[-1])

    def text(self, event: Event, message: str) -> str:
        """Put an event into words. `message` is empty for an event of the record itself."""
        words, fields = self.words, event.fields
        worded = {name: words[name][fields[name]] for name in _WORDED if fields[name]}
        worded["verdict"] = self._verdict(event, message)
        parts = [words["event"][event.name].format_map(fields | worded)]
        if fields["detail"]:
            parts.append(f"({words['detail'].get(fields['detail'], fields['detail'])})")
        if event.name == "Settled" and fields["gis_id"]:
            parts.append(f"{words['gis_id']}: {fields['gis_id']}.")
        if fields["signature"]:
            parts.append(words["signature"][fields["signature"]].format(signer=fields["signer"]))
        parts += self.errors(fields["errors"])
        if stored := self.pieces.get(fields["note"] or ""):
            note = msgspec.json.decode(stored)
            reason = f": {note['reason']}" if note.get("reason") else ""
            parts.append(f"{words['operator']} {note['by']}{reason}")
        return " ".join(parts)

    def _verdict(self, event: Event, message: str) -> object:
        fields = event.fields
        if event.name == "Completed" and fields["verdicts"]:
            records = [entry["record"] for entry in self.messages[message][0].fields["entries"]]
            return self.words["verdict"][fields["verdicts"][records.index(self.id)]]
        if event.name == "Completed":
            return self.words["export"]["failed" if fields["rows"] is None else "whole"]
        return self.words["state"][str(fields["state"])] if event.name == "StateChecked" else ""


class Report:
    """The HTML file of a bundle that has been checked."""

    folder: ClassVar[str] = "1"
    chapter_type: ClassVar[type[Chapter]] = Chapter

    def __init__(self, evidence: Json, anchor: str) -> None:
        self.evidence = evidence
        self.anchor = anchor
        self.messages = {
            stream["events"][0][1]: events_of(stream["events"]) for stream in evidence["messages"]
        }

    @classmethod
    def carried(cls, events: Sequence[Event]) -> set[str]:
        """Return the references to the vault content that a bundle has of a stream."""
        names = ("key", "content", "errors", "note")
        return {each.fields[name] for each in events for name in names if each.fields[name]}

    @classmethod
    def words(cls, language: str) -> Json:
        """Return the report's wording in one language."""
        return tomllib.loads(read(f"1/{language}.toml"))

    def context(self, words: Json) -> Json:
        """Return the values that the template uses."""
        journal, records = events_of(self.evidence["journal"]), self.evidence["records"]
        return {
            "words": words,
            "subject": self.evidence["subject"],
            "anchor": self.anchor,
            "sealed_at": journal[-1].at,
            "restores": [each.at for each in journal if each.name == "Restored"],
            "records": [self.chapter_type(stream, self.messages, words) for stream in records],
            # Only GUIDs, topics and base64 stand in it, but nothing may close the script element.
            "evidence": msgspec.json.encode(self.evidence).decode().replace("<", "\\u003c"),
        }

    def html(self) -> str:
        """Draw the report, with the evidence inside it."""
        words = self.words(self.evidence["subject"]["language"])
        jinja = jinja2.Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
        )
        jinja.filters["time"] = lambda at: f"{datetime.fromtimestamp(at, _MOSCOW):{words['time']}}"
        return jinja.from_string(read(f"{self.folder}/report.html")).render(self.context(words))


def read(name: str) -> str:
    """Return the text of a format's template or words."""
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def events_of(rows: Iterable[Sequence[Any]]) -> list[Event]:
    """Decode rows of the log as the evidence has them, with each state in base64."""
    events = []
    for position, _, _, topic, state in rows:
        stored = msgspec.json.decode(b64decode(state))
        fields = defaultdict(lambda: None, stored["event"])
        events.append(Event(position, topic.split(".")[1], stored["at"], fields))
    return events


def flatten(value: object, path: tuple[str, ...]) -> Iterator[Field]:
    """Yield each value in some content, with the names that lead to it."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from flatten(inner, (*path, name))
    elif isinstance(value, list):
        for number, inner in enumerate(value, start=1):
            yield from flatten(inner, (*path, str(number)) if len(value) > 1 else path)
    else:
        yield path, str(value)


def _as_written(link: Json) -> Json:
    if parent := link.get("parent"):
        return {"ref": parent["key"]}
    if meter := link.get("meter"):
        return {"number": meter["number"]}
    if file := link.get("file"):
        return {"file": file["name"]}
    return {"book": link["code"]["book"], "code": link["code"]["code"]}


def _filled(value: object, written: Mapping[str, Json]) -> object:
    """Replace each stand-in by the reference that the host wrote."""
    if isinstance(value, list):
        return [_filled(each, written) for each in value]
    if not isinstance(value, dict):
        return written.get(str(value), value)
    # A book's code stands for the whole element that has the GUID.
    if "book" in (code := written.get(str(value.get("GUID")), {})):
        return code
    return {name: _filled(inner, written) for name, inner in value.items()}
