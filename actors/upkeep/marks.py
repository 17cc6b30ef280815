"""Notes outside the database how far the log had come before each import left.

A backup knows nothing of what was sent after it was taken. These lines do:

    sent MESSAGE VERSION HASH ORG HOUSE OPERATION RECORD:ITEM...   the log had this `Sent`
    ended MESSAGE                                                  GIS will do no more with it
    restored VERSION HASH                                          the log had this `Restored`

An import that is about no house has `-` for it. Other lines say whose marks they are.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from gisrelay.actors.turn import Turn
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.journal import STREAM, Anchor
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Scope

_LATEST = 512
"""Lines are not in the log's exact order, but the newest event is among this many."""

_PLACE = r"([0-9]{1,12}) ([0-9a-f]{64})"
_SENT = re.compile(rf"sent (\S+) {_PLACE} (\S+) (\S{{36}}|-) (\S+)(.*)")
_RESTORED = re.compile(f"restored {_PLACE}")
_ITEM = re.compile(r"(\S{36}):([0-9]{1,12})")


class _Place(NamedTuple):
    stream: str
    version: int
    digest: str


@dataclass(frozen=True, slots=True)
class LostImport:
    """An import whose latest send the log does not have. `items` are by record."""

    scope: Scope
    items: dict[str, int]
    may_still_run: bool = True


def note_send(turn: Turn, message: Message, version: int) -> None:
    """The line is durable before the call begins, since it follows the commit at once."""
    created = message.created
    place = f"{message.id} {version} {turn.digest(message.id, version)}"
    items = " ".join(f"{entry.record}:{entry.item}" for entry in created.entries)
    _note(turn, f"sent {place} {created.org} {created.house or '-'} {created.operation} {items}")


def note_end(turn: Turn, message: Message) -> None:
    """Note that an import is over. Losing this line only makes a restore more careful."""
    turn.after_commit.append(partial(turn.ports.marks.append, f"ended {message.id}", durably=False))


def note_restore(turn: Turn, restored: Anchor) -> None:
    """While the log has this event, the losses before it have been dealt with."""
    _note(turn, f"restored {restored.version} {restored.digest}")


def is_behind(turn: Turn) -> bool:
    """Whether the log lacks an event that it once had. It may have grown again since."""
    for line in reversed(list(turn.ports.marks.lines(last=_LATEST))):
        if (place := _place(line)) and _is_lost(turn, place):
            return True
        if place and place.stream == STREAM:  # what was lost before that has been dealt with
            break
    return False


def lost_imports(turn: Turn) -> dict[str, LostImport]:
    """By MessageGUID."""
    lost: dict[str, LostImport] = {}
    for place, line in _since_last_restore(turn):
        if place and (sent := _SENT.fullmatch(line)) and _is_lost(turn, place):
            items = {record: int(item) for record, item in _ITEM.findall(sent[7])}
            lost[place.stream] = LostImport(
                Scope(sent[4], sent[5].removeprefix("-"), sent[6]), items
            )
        elif (ended := line.removeprefix("ended ")) in lost:
            lost[ended] = replace(lost[ended], may_still_run=False)
    return lost


def _since_last_restore(turn: Turn) -> Iterator[tuple[_Place | None, str]]:
    """The lines after the last restore that the log knows of, with the events that they name."""
    start = 0
    for number, line in enumerate(turn.ports.marks.lines(), start=1):
        if line.startswith("restored") and (place := _place(line)) and not _is_lost(turn, place):
            start = number
    return ((_place(line), line) for line in islice(turn.ports.marks.lines(), start, None))


def _place(line: str) -> _Place | None:
    if sent := _SENT.fullmatch(line):
        return _Place(sent[1], int(sent[2]), sent[3])
    restored = _RESTORED.fullmatch(line)
    return _Place(STREAM, int(restored[1]), restored[2]) if restored else None


def _is_lost(turn: Turn, place: _Place) -> bool:
    try:
        return turn.digest(place.stream, place.version) != place.digest
    except DamagedStreamError:  # it is there, and parking will see to it
        return False


def _note(turn: Turn, line: str) -> None:
    turn.after_commit.append(partial(turn.ports.marks.append, line))
