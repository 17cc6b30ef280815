"""Keeps a journal outside the database of what a restore must not forget: the marks.

A backup knows nothing of what was sent or decided after it was taken. These lines do:

    database IDENTITY                                 whose marks these are
    begun anew                                        earlier marks were missing
    sent EVENT SCOPE RECORD:ITEM...                   an import is about to leave
    ended MESSAGE                                     GIS will do no more with it
    decided EVENT SCOPE STATUS ITEM:CONTENT...        an operator settled these items of a record
    paused EVENT SCOPE                                an operator paused that work
    resumed SCOPE                                     and ended the pause
    restored VERSION HASH                             the losses before this have been dealt with
    moved to FILE                                     that file continues these marks
    checked PLACE IDENTITY,... VERSION HASH           a checkpoint: it sums up the lines before it

EVENT is an event's stream, version and hash, which show whether a log has lost that event.
SCOPE is an organisation, a house and an operation, with `-` for none.

No line is ever dropped, since a backup of any age may come back. Only a restore reads them all,
and a worker's start reads back to the last checkpoint. That names the file's owners, and a seal
whose log had every event that the earlier lines name. It counts only if it stands at the PLACE that
it gives: otherwise lines have come in between, or it was copied from another machine's marks.
A `restored` line may be such a copy too, so until the next checkpoint a start reads past it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import islice, takewhile
from typing import NamedTuple

from gisrelay.application.ports import SideFile
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError, StorageError
from gisrelay.domain.journal import STREAM, Anchor, Restored
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Scope
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record

MOVED = "moved to "

_LATEST_LINES = 512
"""Lines are not in the log's exact order, but the newest of each kind is among this many."""

_EVENT = r"([0-9]{1,12}) ([0-9a-f]{64})"
_SCOPE = r"(\S+) (\S{36}|-) (\S+)"
_EVENT_MARK = re.compile(rf"(sent|decided|paused) (\S+) {_EVENT} {_SCOPE}(.*)")
_JOURNAL_MARK = re.compile(rf"(restored|checked)(?: \S+ \S+)? {_EVENT}")
_CHECKPOINT = re.compile(rf"checked (?P<place>[0-9]+) (?P<owners>\S+) {_EVENT}")
_HEADING = re.compile(r"database (?P<owners>[\w-]+)")
_RESUMED = re.compile(f"resumed {_SCOPE}")
_ITEM = re.compile(r"(\S{12,36}):([0-9]{1,12})")


class _Mark(NamedTuple):
    """A parsed line of the marks that names an event of the log."""

    kind: str
    stream: str
    version: int
    digest: str
    scope: Scope = Scope()
    rest: str = ""


class _Recent(NamedTuple):
    """What the marks say from their last checkpoint on. `has_news` if any line follows that."""

    lines: list[str]
    owners: set[str]
    has_news: bool


@dataclass(frozen=True, slots=True)
class LostImport:
    """An import whose latest send is missing from the log.

    `items` gives the number of the item that it carried for each record.
    """

    scope: Scope
    items: dict[str, int]
    may_still_run: bool = True


class LostDecision(NamedTuple):
    """An operator's decision on an item that is missing from the log."""

    scope: Scope
    status: str


@dataclass(slots=True)
class Losses:
    """The sends, decisions and pauses that the marks know of and the log does not."""

    imports: dict[str, LostImport] = field(default_factory=dict)  # by MessageGUID
    decisions: dict[tuple[str, str], LostDecision] = field(default_factory=dict)  # by record, `tag`
    pauses: set[Scope] = field(default_factory=set)


def tag(item: Item) -> str:
    """Return the name by which the marks know an item.

    The item's number is not enough, since a restored log gives numbers out again.
    """
    return f"{item.number}:{item.submitted.content[:12]}"


def belong_to(marks: SideFile, identity: str) -> bool:
    """Return whether the marks name the database with that identity as an owner."""
    return _heading(identity) in islice(marks.lines(), 1) or identity in _recent(marks).owners


def successor_of(marks: SideFile) -> str | None:
    """Return the name of the file that continues these marks, if the database has moved."""
    # A worker that was forgotten may add a few lines after the move.
    latest = takewhile(lambda each: not each[1], islice(_backwards(marks), _LATEST_LINES))
    return next((each.removeprefix(MOVED) for each, _ in latest if each.startswith(MOVED)), None)


def note_owner(uow: UnitOfWork) -> None:
    """Name this database as the owner of the marks, unless they name it already."""
    marks = uow.ports.marks
    if belong_to(marks, identity := uow.tx.outbox.identity()):
        return
    _note(uow, _heading(identity))
    # New marks begin after the last restore, so a copy of its line will be known for one.
    if not marks.end() and (restores := _restores(uow)):
        note_restore(uow, max(restores))


def note_send(uow: UnitOfWork, message: Message, version: int) -> None:
    """Note an import that is about to be sent. The line is on disk before the request leaves."""
    items = " ".join(f"{entry.record}:{entry.item}" for entry in message.created.entries)
    _note(uow, f"sent {_event_id(uow, message.id, version)} {_format_scope(message.scope)} {items}")


def note_end(uow: UnitOfWork, message: Message) -> None:
    """Note that an import is over. Losing this line only makes a restore more careful."""
    _note(uow, f"ended {message.id}", is_vital=False)


def note_decision(uow: UnitOfWork, before: Record, after: Record) -> None:
    """Note the item that an operator has just settled, and the earlier ones that it stands for."""
    # To dismiss a rejected item is to cancel a copy of it, which `before` does not have.
    copies = after.items[len(before.items) :]
    for item in (after.item(each.number) for each in [*before.unsettled, *copies]):
        if item.settled:
            named = after.items[item.number - 1 - len(copies) : item.number]
            earlier = reversed(after.items[: named[0].number - 1])
            replaced = takewhile(lambda each: each.status is Status.SUPERSEDED, earlier)
            items = " ".join(map(tag, [*named, *replaced]))
            scope = _format_scope(Scope(after.org, item.house, after.operation))
            event_id = _event_id(uow, after.id, after.version)
            _note(uow, f"decided {event_id} {scope} {item.status} {items}")


def note_pause(uow: UnitOfWork, scope: Scope) -> None:
    """Note the pause that an operator has just begun."""
    organisation = uow.organisation(scope.org)
    _note(
        uow,
        f"paused {_event_id(uow, organisation.id, organisation.version)} {_format_scope(scope)}",
    )


def note_resume(uow: UnitOfWork, scope: Scope) -> None:
    """Note the end of an operator's pause."""
    _note(uow, f"resumed {_format_scope(scope)}")


def note_restore(uow: UnitOfWork, restored: Anchor) -> None:
    """Note a restore. While the log has this event, the losses before it have been dealt with."""
    _note(uow, f"restored {restored.version} {restored.digest}")


def note_checkpoint(uow: UnitOfWork, seal: Anchor) -> None:
    """Note that a log with this new seal has all that the marks name so far, if that is so."""
    marks = uow.ports.marks
    try:
        place, recent, has_moved = marks.end(), _recent(marks), successor_of(marks)
    except StorageError:  # a checkpoint only saves reading, and must not hold up the seal
        return
    is_ours = uow.tx.outbox.identity() in recent.owners and not has_moved
    if recent.has_news and is_ours and not is_behind(uow, recent.lines):
        line = f"checked {place} {','.join(sorted(recent.owners))} {seal.version} {seal.digest}"
        _note(uow, line, is_vital=False)


def latest_lines(marks: SideFile) -> list[str]:
    """Return the lines that `is_behind` needs, in the order of the marks."""
    return _recent(marks).lines


def is_behind(uow: UnitOfWork, latest: Sequence[str]) -> bool:
    """Return whether the log lacks an event that the marks name. It may have grown again since."""
    return any(_is_lost(uow, mark) for mark in _open_marks(uow, latest))


def are_missing(uow: UnitOfWork) -> bool:
    """Return whether the database has made calls, and the marks here are not its own."""
    side_file = uow.ports.marks
    if not uow.tx.workers.booked_until() or belong_to(side_file, uow.tx.outbox.identity()):
        return False
    # A file that was begun by another database, or emptied under a worker, has no such heading.
    # A decision proves nothing, since an operator may have made it after the restore.
    marks = _open_marks(uow, latest_lines(side_file))
    return all(_is_lost(uow, mark) for mark in marks if mark.kind in ("sent", "restored"))


def losses(uow: UnitOfWork) -> Losses:
    """Return what was sent and decided in the part of the log that is lost."""
    lost, marks = Losses(), uow.ports.marks
    for line in islice(marks.lines(), _count_dealt_with(uow, marks.lines()), None):
        if (mark := _parse(line)) and _is_lost(uow, mark):
            _add(lost, mark)
        elif (ended := line.removeprefix("ended ")) in lost.imports:
            lost.imports[ended] = replace(lost.imports[ended], may_still_run=False)
        elif resumed := _RESUMED.fullmatch(line):
            lost.pauses.discard(_parse_scope(resumed.groups()))
    return lost


def _recent(marks: SideFile) -> _Recent:
    """Read the marks back to their last checkpoint, and keep the latest lines of each kind."""
    lines, counts = [], Counter[str]()
    owners, has_news, has_restore = set[str](), False, False
    for line, checkpoint in _backwards(marks):
        kind = line.partition(" ")[0]
        if kind in ("restored", "database"):  # another machine's lines may begin here
            counts.clear()
        if counts[kind] < _LATEST_LINES:
            counts[kind] += 1
            lines.append(line)
        if found := checkpoint or _HEADING.fullmatch(line):
            owners.update(found["owners"].split(","))
        has_restore = has_restore or kind == "restored"
        if checkpoint and not has_restore:
            break
        has_news = True
    return _Recent(lines[::-1], owners, has_news)


def _backwards(marks: SideFile) -> Iterator[tuple[str, re.Match[str] | None]]:
    """Yield the lines from the last on. A checkpoint that counts comes with its parts."""
    for place, line in marks.backwards():
        found = _CHECKPOINT.fullmatch(line)
        yield line, found if found and found["place"] == str(place) else None


def _add(lost: Losses, mark: _Mark) -> None:
    if mark.kind == "sent":
        items = {record: int(item) for record, item in _ITEM.findall(mark.rest)}
        lost.imports[mark.stream] = LostImport(mark.scope, items)
    elif mark.kind == "paused":
        lost.pauses.add(mark.scope)
    elif mark.kind == "decided":
        status, _, tags = mark.rest.strip().partition(" ")
        for each in tags.split():
            lost.decisions[mark.stream, each] = LostDecision(mark.scope, status)


def _open_marks(uow: UnitOfWork, lines: Sequence[str]) -> Iterator[_Mark]:
    """Return the marks among the lines that no restore has dealt with."""
    return filter(None, map(_parse, lines[_count_dealt_with(uow, lines) :]))


def _count_dealt_with(uow: UnitOfWork, lines: Iterable[str]) -> int:
    """Return how many lines precede that of the last restore which the log knows of.

    Another machine's marks may bring the line of a restore that never saw the lines before it:
    one that is no newer than a restore noted here, or one that was made without marks.
    """
    count, newest, restores = 0, 0, cache(partial(_restores, uow))
    for number, line in enumerate(lines):
        mark = _parse(line) if line.startswith("restored") else None
        if mark and mark.version > newest and not _is_lost(uow, mark):
            newest, restored = mark.version, restores().get(Anchor(mark.version, mark.digest))
            count = count if restored and restored.without_marks else number
    return count


def _restores(uow: UnitOfWork) -> dict[Anchor, Restored]:
    """Return the restores that the log knows of."""
    try:
        events = uow.tx.log.read(STREAM)
    except DamagedStreamError:  # `audit verify` reports that
        return {}
    return {
        Anchor(each.originator_version, each.digest): each.event
        for each in events
        if isinstance(each.event, Restored)
    }


def _parse(line: str) -> _Mark | None:
    if found := _EVENT_MARK.fullmatch(line):
        kind, stream, version, digest, *scope, rest = found.groups()
        return _Mark(kind, stream, int(version), digest, _parse_scope(scope), rest)
    found = _JOURNAL_MARK.fullmatch(line)
    return _Mark(found[1], STREAM, int(found[2]), found[3]) if found else None


def _is_lost(uow: UnitOfWork, mark: _Mark) -> bool:
    return uow.has_lost(mark.stream, mark.version, mark.digest)


def _heading(identity: str) -> str:
    return f"database {identity}"


def _event_id(uow: UnitOfWork, stream: str, version: int) -> str:
    return f"{stream} {version} {uow.digest(stream, version)}"


def _format_scope(scope: Scope) -> str:
    return " ".join(part or "-" for part in (scope.org, scope.house, scope.operation))


def _parse_scope(words: Iterable[str]) -> Scope:
    return Scope(*("" if word == "-" else word for word in words))


@dataclass(slots=True)
class _Append:
    """Appends a unit of work's lines together, so a thousand decisions wait for the disk once.

    Unless one of them `is_vital`, it does not wait for the disk, and may fail in silence.
    """

    marks: SideFile
    lines: list[str] = field(default_factory=list)
    is_vital: bool = False

    def __call__(self) -> None:
        with nullcontext() if self.is_vital else suppress(StorageError):
            self.marks.append("\n".join(self.lines), durably=self.is_vital)


def _note(uow: UnitOfWork, line: str, *, is_vital: bool = True) -> None:
    """Append a line to the marks once the unit of work has committed."""
    if not (uow.after_commit and isinstance(last := uow.after_commit[-1], _Append)):
        uow.after_commit.append(last := _Append(uow.ports.marks))
    last.lines.append(line)
    last.is_vital |= is_vital
