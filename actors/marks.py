"""Notes outside the database how far the log had come before each import left.

A backup knows nothing of what was sent after it was taken. These lines do:

    at STREAM VERSION HASH ORG HOUSE   the log had this event before an import to that house left
    ended MESSAGE                      GIS will do no more with that import
    at STREAM VERSION HASH             an operator has accepted the loss of whatever is missing
"""

import re
from collections import deque
from dataclasses import dataclass
from functools import partial

from gisrelay.actors.turn import Turn
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.message.state import Message

_LATEST = 256
"""Lines are not in the log's exact order, but the newest event is among this many."""

_MARK = re.compile(r"at (\S+) ([0-9]{1,12}) ([0-9a-f]{64})(?: (\S+) (\S{36}))?")


@dataclass(frozen=True, slots=True)
class LostImport:
    """An import whose latest send the log does not have."""

    org: str
    house: str
    may_still_run: bool


def note_send(turn: Turn, message: Message, version: int) -> None:
    """The line is durable before the call begins, since it follows the commit at once."""
    place = f"{message.created.org} {message.created.house}"
    _note(turn, f"at {message.id} {version} {turn.digest(message.id, version)} {place}")


def note_end(turn: Turn, message: Message) -> None:
    """Note that an import is over."""
    _note(turn, f"ended {message.id}")


def note_fresh_start(turn: Turn, stream: str, version: int) -> None:
    """From this event on, the earlier lines no longer show the log to be behind."""
    _note(turn, f"at {stream} {version} {turn.digest(stream, version)}")


def is_behind(turn: Turn) -> bool:
    """Whether the log lacks an event that it once had. It may have grown again since."""
    latest: deque[re.Match[str]] = deque(maxlen=_LATEST)
    for mark in filter(None, map(_MARK.fullmatch, turn.ports.marks.lines())):
        if not mark[4]:
            latest.clear()
        latest.append(mark)
    return any(_is_lost(turn, mark) for mark in latest)


def lost_imports(turn: Turn) -> dict[str, LostImport]:
    """By MessageGUID."""
    lost: dict[str, LostImport] = {}
    for line in turn.ports.marks.lines():
        mark = _MARK.fullmatch(line)
        if mark and mark[4] and _is_lost(turn, mark):
            lost[mark[1]] = LostImport(mark[4], mark[5], may_still_run=True)
        elif known := lost.get(ended := line.removeprefix("ended ")):
            lost[ended] = LostImport(known.org, known.house, may_still_run=False)
    return lost


def _is_lost(turn: Turn, mark: re.Match[str]) -> bool:
    try:
        return turn.digest(mark[1], int(mark[2])) != mark[3]
    except DamagedStreamError:  # it is there, and parking will see to it
        return False


def _note(turn: Turn, line: str) -> None:
    turn.after_commit.append(partial(turn.ports.marks.append, line))
