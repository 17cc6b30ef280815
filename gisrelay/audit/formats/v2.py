"""Draws the report of a bundle of format 2. Once the format is released, this file never changes.

Unlike format 1, it says what the bundle lacks and how each reply was signed, and it shows all the
content that the bundle holds.
"""

import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from gisrelay.audit.formats import v1
from gisrelay.audit.formats.v1 import Event, Item, Json

_WITH_A_SIGNATURE_FIELD = ("SendFailed", "StateChecked", "Completed")


class Record(v1.Record):
    """A record after all of its events."""

    def apply(self, item: Item, event: Event) -> None:
        if event.name == "Escalated" and item.status == "pending":
            item.since = event.at
        super().apply(item, event)


class Chapter(v1.Chapter):
    """One record of the report, as the template needs it."""

    record_type = Record

    def parts(self, item: Item) -> Iterator[tuple[str, list[tuple[str, str]]]]:
        """Yield an item's content under headings: as submitted, then what was added to it."""
        shown: set[tuple[str, str]] = set()
        for event in _with_content(item.events):
            ref = event.fields["content"]
            filed = msgspec.json.decode(self.pieces[ref])
            cleared = [
                (self.words["cleared"], path) for path in filed["content"].get("cleared", ())
            ]
            if added := [each for each in self.content(ref) + cleared if each not in shown]:
                shown.update(added)
                yield event.name, added
            # A log of format 1 keeps a spreadsheet's row and the content under one digest.
            if source := filed.get("source"):
                cells = zip(source["header"], source["cells"], strict=True)
                yield "source", [(heading, cell) for heading, cell in cells if cell]

    def content(self, ref: str) -> list[tuple[str, str]]:
        content = msgspec.json.decode(self.pieces[ref])["content"]
        written = {link["stand_in"]: _as_written(link) for link in content.get("links", ())}
        filled = v1._filled(content["context"] | content["data"], written)  # noqa: SLF001
        labels, values = self.words["field"], self.words["value"]
        return [
            (" / ".join(labels.get(name, name) for name in path), values.get(value, value))
            for path, value in v1.flatten(filled, ())
        ]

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
        return super().context(words) | {
            "restores": [(each.at, not each.fields["without_marks"]) for each in restores],
            "replies": [(name, replies[name]) for name in words["replies"] if replies[name]],
            "outdated": {each["record"] for each in lacking},
            "lacking": {
                "events": sum(each["events"] for each in lacking),
                "versions": sum(each["versions"] for each in lacking),
                "records": sum(each["record"] not in held for each in lacking),
            },
        }


def _as_written(link: Json) -> Json:
    if numbered := link.get("numbered"):
        return {numbered["way"]: numbered["number"]}
    return v1._as_written(link)  # noqa: SLF001 - the file of a released format cannot change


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
