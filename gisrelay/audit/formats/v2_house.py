"""Draws a house's report for a month, as a bundle of format 2. Once released, it never changes.

Every status, deadline and time is worked out here from the sealed events, as
`domain/timeliness/placing.py` did when the format was made. The bundle has no content but keys.
"""

import tomllib
from base64 import b64decode
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from math import floor

import jinja2
import msgspec

from gisrelay.audit.formats import v1, v2
from gisrelay.audit.formats.v1 import Event, Json

_MOSCOW = timezone(timedelta(hours=3))
_STATUS_AFTER = {"Doubted": "unknown", "Escalated": "unknown", "Requeued": "pending"}


@dataclass
class Version:
    """One version of a record, after all of its events."""

    submitted: Json
    status: str = "pending"
    basis: str | None = None
    accepted_at: float | None = None
    dues: list[float] = field(default_factory=list)
    rule_due: float | None = None
    has_moved: bool = False  # to another meter
    messages: dict[str, str] = field(default_factory=dict)  # the last that each event has named

    @property
    def ends(self) -> bool:
        """Whether it withdraws, annuls or archives the record."""
        return bool(self.submitted["ends"])

    @property
    def is_dropped(self) -> bool:
        """Whether it was given up before it was sent."""
        return self.status in ("cancelled", "superseded")


class Line:
    """One record of the report."""

    def __init__(self, stream: Json) -> None:
        events = v1.events_of(stream["events"])
        keys = {ref: b64decode(content).decode() for _, ref, _, _, content in stream["pieces"]}
        self.id: str = stream["events"][0][1]
        self.operation: str = events[0].fields["operation"]
        self.key = keys.get(events[0].fields["key"], "")
        self.is_drifted = _is_drifted(events)

        every = _versions(events)
        self.house = _house_of(every)
        kept = [n for n in every if not (n.submitted["repeats"] and n.is_dropped)]
        self.status = next((each for each in every if not each.basis), kept[-1]).status
        start = _start_of_the_last_placing(every)
        own = [each for each in every[start:] if not each.ends] or every[start:]
        accepted = [each for each in own if each.accepted_at is not None]
        meant = [each for each in own if not each.submitted["refused"]] or own
        self.version = version = accepted[0] if accepted else meant[-1]
        self.period: str = version.submitted["period"] or ""
        dated = [
            each
            for number, each in enumerate(every[: version.submitted["item"]])
            if each.dues and not each.ends
            if (month := each.submitted["period"]) == self.period != ""
            or (number >= start and not month)
        ]
        self.due = dated[-1].dues[-1] if dated else None
        self.is_by_rule = bool(dated) and self.due == dated[-1].rule_due
        self.earlier_due = min(
            (due for each in dated for due in each.dues if due < dated[-1].dues[-1]), default=None
        )
        self.accepted_at = None if version.ends else version.accepted_at
        self.basis = None if self.accepted_at is None else version.basis
        before = (n for n in every[:start] if not n.ends and n.submitted["period"] == self.period)
        self.placed_before_at = next((n.accepted_at for n in before if n.accepted_at), None)
        self.corrected_at = accepted[-1].accepted_at if accepted[1:] else None
        endings = (each.accepted_at for each in every[start:] if each.ends)
        self.withdrawn_at = next((at for at in endings if at is not None), None)
        self.is_cancelled = not accepted and self.status == "cancelled"

    @property
    def message(self) -> str | None:
        """The message whose reply the acceptance rests on, if it rests on one."""
        if self.basis in (None, "operator"):
            return None
        return self.version.messages.get("Batched" if self.basis == "result" else "Checked")

    def timeliness(self, now: float) -> str:
        """Return how the record stands against its deadline at that moment."""
        if self.withdrawn_at is not None:
            return "withdrawn"
        if self.is_cancelled:
            return "cancelled"
        if self.due is None:
            return "no-deadline"
        if self.accepted_at is None:
            return "overdue" if floor(now) > self.due else "not-yet-due"
        if floor(self.accepted_at) <= self.due:
            return "on-time"
        return "late" if self.basis == "result" else "confirmed-late"


class Report(v2.Report):
    """The HTML file of a house's report, from a bundle that has been checked."""

    @classmethod
    def carried(cls, events: Sequence[Event]) -> set[str]:
        return {each.fields["key"] for each in events if each.fields["key"]}

    @classmethod
    def words(cls, language: str) -> Json:
        return super().words(language) | tomllib.loads(v1.read(f"2/house-{language}.toml"))

    def context(self, words: Json) -> Json:
        subject, journal = self.evidence["subject"], v1.events_of(self.evidence["journal"])
        lines = list(map(Line, self.evidence["records"]))
        # No seal vouches for `made_at`, so it cannot take the report back before the last seal.
        # What is overdue only by a later `made_at` gets a star.
        now = max(subject["made_at"], journal[-1].at)
        replies = Counter(self._signature(line) for line in lines if line.accepted_at is not None)
        return {
            "words": words,
            "subject": subject,
            "month": subject["house_month"],
            "anchor": self.anchor,
            "now": now,
            "sealed_at": journal[-1].at,
            "restores": [
                (each.at, not each.fields["without_marks"])
                for each in journal
                if each.name == "Restored"
            ],
            "lines": lines,
            "operations": list(dict.fromkeys(line.operation for line in lines)),
            "counts": Counter((n.operation, n.timeliness(now)) for n in lines),
            "sealed_counts": Counter((n.operation, n.timeliness(journal[-1].at)) for n in lines),
            "replies": sorted(replies.items()),
            "outdated": {each["record"] for each in subject["lacking"]},
            "evidence": msgspec.json.encode(self.evidence).decode().replace("<", "\\u003c"),
        }

    def html(self) -> str:
        words = self.words(self.evidence["subject"]["language"])
        jinja = jinja2.Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
        )
        jinja.filters["time"] = lambda at: f"{datetime.fromtimestamp(at, _MOSCOW):{words['time']}}"
        return jinja.from_string(v1.read("2/house.html")).render(self.context(words))

    def _signature(self, line: Line) -> str:
        """Return the verdict on the signature of the reply that a record's acceptance rests on."""
        if line.message is None:
            return "no reply"
        results = [n for n in self.messages.get(line.message, ()) if n.name == "Completed"]
        return (results[-1].fields["signature"] or "none") if results else "left out"


def strangers(evidence: Json) -> Iterator[str]:
    """Yield the records that stand twice, or that are sealed as another house's or month's."""
    month, seen = evidence["subject"]["house_month"], set()
    for line in map(Line, evidence["records"]):
        is_elsewhere = line.house not in ("", month["house"])
        if line.id in seen or is_elsewhere or line.period not in ("", month["period"]):
            yield line.id
        seen.add(line.id)


def _versions(events: Sequence[Event]) -> list[Version]:
    versions: list[Version] = []
    for event in events:
        fields = event.fields
        if event.name == "Submitted":
            versions.append(Version(fields))
        if event.name in ("Submitted", "Rescheduled") and fields["due"] is not None:
            unsettled = [each for each in versions if not each.basis]
            for each in versions[-1:] if event.name == "Submitted" else unsettled:
                each.dues.append(fields["due"])
                each.rule_due = fields["rule_due"] or each.rule_due
        if not fields["item"]:
            continue
        version = versions[fields["item"] - 1]
        version.status = _STATUS_AFTER.get(event.name, version.status)
        version.messages[event.name] = fields["message"]
        version.has_moved = version.has_moved or bool(fields["moved"])
        if event.name == "Settled":
            version.status, version.basis = fields["status"], fields["basis"]
            version.accepted_at = event.at if version.status == "accepted" else None
    return versions


def _house_of(versions: Sequence[Version]) -> str:
    """Return the house that the newest version names, taking accepted versions before others."""
    by_weight = sorted(versions, key=lambda n: (n.status == "accepted", not n.submitted["refused"]))
    return next(filter(None, (each.submitted["house"] for each in reversed(by_weight))), "")


def _start_of_the_last_placing(versions: Sequence[Version]) -> int:
    """Return how many versions precede the last placing. A withdrawal or a move begins one."""
    is_followed = False
    for each in reversed(versions):
        if each.has_moved and each.status == "accepted":
            return int(each.submitted["item"]) - 1
        if not each.ends:
            is_followed = is_followed or not (each.is_dropped or each.submitted["refused"])
        elif is_followed and each.status == "accepted":
            return int(each.submitted["item"])
    return 0


def _is_drifted(events: Sequence[Event]) -> bool:
    for event in reversed(events):
        if event.name in ("Drifted", "Reconciled") or event.fields["status"] == "accepted":
            return event.name == "Drifted"
    return False
