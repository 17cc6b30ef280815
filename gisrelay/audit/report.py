"""The bundle as one HTML file: a report to read or print, with the evidence inside it.

The report is a function of the evidence alone, and verifying draws it again. So the template
and the wording belong to the bundle's format: changing either needs a new format number.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cache
from importlib.resources import files
from itertools import groupby, zip_longest
from typing import Any

import jinja2
import msgspec

from gisrelay.actors.ports.store import Recorded
from gisrelay.actors.vaulted import Note
from gisrelay.adapters.store.log import decode
from gisrelay.audit import bundle as bundles
from gisrelay.audit.bundle import Bundle, Stream
from gisrelay.audit.flaws import Flaw, Verification
from gisrelay.audit.streams import Replayed
from gisrelay.domain import links
from gisrelay.domain.content import Filed
from gisrelay.domain.days import MOSCOW
from gisrelay.domain.journal import STREAM, Anchor, Restored
from gisrelay.domain.message.events import Acked, Completed, Created, Sent, StateChecked
from gisrelay.domain.record.events import Batched, ReadOrdered, Settled, Status
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import GisError

_EVIDENCE = re.compile(r'<script type="application/json" id="evidence">([^<]*)</script>')
_WORDED = ("finding", "doubt", "setback", "status", "basis", "attempt", "lapse", "reason", "stage")


@dataclass(frozen=True, slots=True)
class _Line:
    at: float
    message: str
    text: str
    repeats: int
    last_at: float


def render(bundle: Bundle, replayed: Mapping[str, Replayed]) -> str:
    """The file, from a bundle that has been checked."""
    words = _words(bundle.subject.language)
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["time"] = lambda at: datetime.fromtimestamp(at, MOSCOW).strftime(
        words["time"]
    )
    positions = {
        (stream.id, each.version): each.position
        for stream in (*bundle.records, *bundle.messages)
        for each in stream.events
    }
    journal = [decode(STREAM, *each[2:])[0] for each in bundle.journal]
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        words=words,
        subject=bundle.subject,
        anchor=bundle.anchor,
        sealed_at=journal[-1].at,
        restores=[each.at for each in journal if isinstance(each.event, Restored)],
        records=[_Chapter(stream, replayed, positions, words) for stream in bundle.records],
        # Only GUIDs, topics and base64 stand in it, but nothing may close the script element.
        evidence=msgspec.json.encode(bundle).decode().replace("<", "\\u003c"),
    )


def verify(text: str, anchor: Anchor | None) -> Verification:
    """Check the evidence in a file, and that the report around it says the same."""
    try:
        (evidence,) = _EVIDENCE.findall(text)
        bundle = msgspec.json.decode(evidence, type=Bundle)
        found, replayed = bundles.check(bundle, anchor)
        drawn = render(bundle, replayed) if found.ok else text
    except (ValueError, LookupError, OverflowError, RecursionError) as error:
        cause = f"this is no evidence bundle, or one that is damaged or newer ({error})"
        return Verification(flaws=[Flaw(cause)])
    pairs = zip_longest(drawn.splitlines(), text.splitlines())
    if line := next((n for n, (ours, theirs) in enumerate(pairs, 1) if ours != theirs), None):
        found.add(Flaw(f"line {line} of the report is not what the evidence says"))
    return found


@cache
def _words(language: str) -> dict[str, Any]:
    return tomllib.loads(
        files(__package__).joinpath(f"{language}.toml").read_text(encoding="utf-8")
    )


class _Chapter:
    """One record, as the template needs it."""

    def __init__(
        self,
        stream: Stream,
        replayed: Mapping[str, Replayed],
        positions: Mapping[tuple[str, int], int],
        words: dict[str, Any],
    ) -> None:
        self._positions = positions
        self._events, record = replayed[stream.id]
        assert isinstance(record, Record), "checking the bundle has seen to that"
        self.record = record
        self._replayed = replayed
        self._pieces = {piece.ref: piece.content for piece in stream.pieces}
        self._words = words
        self.key = words["erased"] if record.erased else self._pieces[record.key].decode()

    @property
    def since(self) -> float:
        """When the record came to have its present status."""
        item = self.record.shown
        if item.status is Status.PENDING:
            return self._of_item(item)[0].at
        return item.changed_at if item.settled else item.doubted_at

    def milestones(self, item: Item) -> list[tuple[str, float | None]]:
        """When an item was submitted, first sent, first acknowledged, and settled."""
        own = self._of_item(item)
        imports = (each.event.message for each in own if isinstance(each.event, Batched))
        calls = [each for message in imports for each in self._replayed[message].events]
        return [
            ("submitted", own[0].at),
            ("sent", next((each.at for each in calls if isinstance(each.event, Sent)), None)),
            ("acked", next((each.at for each in calls if isinstance(each.event, Acked)), None)),
            ("settled", item.changed_at if item.settled else None),
        ]

    def errors(self, ref: str | None) -> list[str]:
        """GIS's errors, unless they were erased."""
        decoded = msgspec.json.decode(self._pieces.get(ref or "", b"[]"), type=list[GisError])
        return [f"{error.code}: {error.text}" for error in decoded]

    def content(self, ref: str) -> list[tuple[str, str]]:
        """An item's fields by path, unless they were erased."""
        if self.record.erased:
            return []
        content = msgspec.json.decode(self._pieces[ref], type=Filed).content
        data = links.shown(content.context | content.data, content.links)
        labels = self._words["field"]
        return [
            (
                " / ".join(labels.get(name, name) for name in path),
                self._words["value"].get(value, value),
            )
            for path, value in flatten(data, ())
        ]

    def timeline(self) -> Iterator[_Line]:
        """What happened, in order. Polls that all said the same are one line."""
        lines = [(each, "", "") for each in self._events]
        for event in (each.event for each in self._events):
            if isinstance(event, ReadOrdered | Batched):
                lines += self._of_message(event.message)
        # Times are sealed with each event. Positions are not, so they only break ties.
        lines.sort(key=lambda line: (line[0].at, self._positions[line[0][:2]]))
        told = ((each.at, message, self._text(each, extra)) for each, message, extra in lines)
        for (message, text), run in groupby(told, lambda line: line[1:]):
            times = [at for at, _, _ in run]
            yield _Line(times[0], message, text, len(times), times[-1])

    def _of_item(self, item: Item) -> list[Recorded]:
        return [each for each in self._events if getattr(each.event, "item", 0) == item.number]

    def _of_message(self, message: str) -> Iterator[tuple[Recorded, str, str]]:
        events = self._replayed[message].events
        created = events[0].event
        assert isinstance(created, Created), "replaying has seen to that"
        for recorded in events:
            event, verdict = recorded.event, ""
            if isinstance(event, Completed) and event.verdicts:
                own = [entry.record for entry in created.entries].index(self.record.id)
                verdict = self._words["verdict"][event.verdicts[own]]
            elif isinstance(event, Completed):
                verdict = self._words["export"]["failed" if event.rows is None else "whole"]
            elif isinstance(event, StateChecked):
                verdict = self._words["state"][str(event.state)]
            yield recorded, message, verdict

    def _text(self, recorded: Recorded, verdict: str) -> str:
        words = self._words
        values = {each.name: getattr(recorded.event, each.name) for each in fields(recorded.event)}
        worded = {name: words[name][values[name]] for name in _WORDED if values.get(name)}
        sentence = words["event"][type(recorded.event).__name__]
        parts = [sentence.format_map(values | worded | {"verdict": verdict})]
        if values.get("detail"):
            parts.append(f"({words['detail'].get(values['detail'], values['detail'])})")
        if isinstance(recorded.event, Settled) and recorded.event.gis_id:
            parts.append(f"{words['gis_id']}: {recorded.event.gis_id}.")
        if values.get("signature"):
            parts.append(words["signature"][values["signature"]].format(signer=values["signer"]))
        parts += self.errors(values.get("errors"))
        if note := self._pieces.get(values.get("note") or ""):
            parts.append(f"{words['operator']} {msgspec.json.decode(note, type=Note)}")
        return " ".join(parts)


def flatten(value: object, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each value in some content, with the names that lead to it."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from flatten(inner, (*path, name))
    elif isinstance(value, list):
        for number, inner in enumerate(value, start=1):
            yield from flatten(inner, (*path, str(number)) if len(value) > 1 else path)
    else:
        yield path, str(value)
