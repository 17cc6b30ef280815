"""What the invariants are checked against: the host's own notes, the log, and GIS's truth."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias, TypeVar

from gisrelay.actors.ports.store import Recorded
from gisrelay.actors.turn import reading
from gisrelay.domain.record.events import Batched, Submitted
from gisrelay.domain.values import Data
from gisrelay.reports import Outcome
from gisrelay.simulations.comparison import plain
from gisrelay.simulations.fake_gis.register import Write
from gisrelay.simulations.sandbox import Sandbox

_Event = TypeVar("_Event")

Name: TypeAlias = tuple[str, str]
"""A record as the host knows it: organisation and key."""


@dataclass(frozen=True, slots=True)
class Submitting:
    """An item that `submit` or `retry` returned for, at GIS's time."""

    data: Data
    at: float


@dataclass(slots=True)
class Ledger:
    """The host's own notes, kept without the relay's help."""

    items: dict[tuple[Name, int], Submitting] = field(default_factory=dict)
    heard: dict[tuple[Name, int], Outcome] = field(default_factory=dict)
    forced: set[tuple[str, str]] = field(default_factory=set)  # organisation and account number
    erased: dict[str, Name] = field(default_factory=dict)  # by stream
    log_lines: list[str] = field(default_factory=list)
    healed_at: float = 0  # by the relay's clock


def same(held: Data, submitted: Data) -> bool:
    """Whether GIS holds that content. It ignores the accommodation of a closed account."""
    ignored = {"Accommodation": None} if "Closed" in submitted else {}
    return plain(held | ignored) == plain(submitted | ignored)


class Evidence:
    """A finished trial, indexed."""

    def __init__(self, box: Sandbox, ledger: Ledger) -> None:
        self.box = box
        self.gis = box.gis
        self.ledger = ledger
        self.streams: dict[str, list[Recorded]] = defaultdict(list)
        self.names: dict[str, Name] = {}
        with reading(box.relay.ports) as turn:
            self.log = [recorded for _, recorded in turn.tx.log.scan()]
            for recorded in self.log:
                self.streams[recorded.originator_id].append(recorded)
            for recorded, event in self.events(Submitted):
                stream = recorded.originator_id
                self.names[stream] = ledger.erased.get(stream) or (
                    event.org,
                    turn.vaulted.text(event.key),
                )

    def events(self, kind: type[_Event]) -> Iterator[tuple[Recorded, _Event]]:
        """The log's events of one kind, in order."""
        return ((each, each.event) for each in self.log if isinstance(each.event, kind))

    @cached_property
    def carried(self) -> dict[str | None, tuple[Name, int]]:
        """The item that each TransportGUID stands for."""
        return {
            event.transport_guid: (self.names[recorded.originator_id], event.item)
            for recorded, event in self.events(Batched)
        }

    @cached_property
    def writes(self) -> dict[Name, list[tuple[int, Write]]]:
        """Each record's items as GIS applied them, in order."""
        found = defaultdict(list)
        for write in self.gis.register.writes:
            if write.transport_guid in self.carried:
                name, item = self.carried[write.transport_guid]
                found[name].append((item, write))
        return found

    def is_forced(self, name: Name) -> bool:
        """Whether an operator overruled the relay for this record's account number."""
        org, key = name
        return (org, key.removesuffix("-next")) in self.ledger.forced
