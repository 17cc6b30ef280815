"""Tells a repeated job of "end the row, create its successor" from a real second replacement.

An ending such as "archive the meter" does not say which row it means, so its repeat would end the
successor. It is therefore stored on hold, and the key's next version decides. A version that the
key has had since the first such ending shows a repeated job, and the ending is dropped. A new
version shows a real replacement, and both are sent.
"""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from gisrelay.domain.catalogue import IntakePhrase
from gisrelay.domain.content import ValidatedContent
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import is_stand_in
from gisrelay.domain.record.events import Finding, Status
from gisrelay.domain.record.state import Item, Record

History: TypeAlias = Mapping[int, ValidatedContent]
"""What the host submitted for each item of a record, by the item's number."""

_NEVER_APPLIED = (Status.REJECTED, Status.CANCELLED, Status.SUPERSEDED)
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9a-f])|[0-9]{2}\.[0-9]{2}\.[0-9]{4}")


class NewVersion(NamedTuple):
    """A submitted version that is not stored yet, with what its recipe says about it."""

    validated: ValidatedContent
    ends: bool = False
    amends: bool = False
    successor_has_a_new_key: bool = False


def counted_items(record: Record) -> list[Item]:
    """Return the items that count as the key's versions: not refused, on hold or dropped."""
    held = record.held_ending
    return [
        item
        for item in record.items
        if not (item is held or item.is_dropped_repeat or item.submitted.refused)
    ]


def has_ending(record: Record) -> bool:
    """Return whether the host has ever submitted an ending for the record."""
    return any(item.submitted.ends for item in record.items)


def ended_for_good(record: Record) -> Item | None:
    """Return the version that GIS holds or will, if an ending that allows no successor follows."""
    stays = [item for item in counted_items(record) if item.status not in _NEVER_APPLIED]
    version = next((item for item in stays if not item.submitted.ends), None)
    later = record.items[version.number :] if version else ()
    return version if any(item.submitted.sent_as for item in later) else None


def needs_history(record: Record, new: NewVersion) -> bool:
    """Return whether the three rules below read the history. If not, it may be left empty."""
    return record.held_ending is not None or (new.ends and has_ending(record))


def already_made(record: Record, history: History, new: NewVersion) -> Item | None:
    """Return the earlier equal ending, if the new version names its row by GIS's own id."""
    gis_id = new.validated.identity.gis_id
    if gis_id is None or is_stand_in(gis_id) or not new.ends or record.overtaken:
        return None
    made = _first_equal_ending(record, history, new.validated)
    return made if made and history[made.number].content == new.validated.content else None


def must_be_held(record: Record, history: History, new: NewVersion) -> bool:
    """Return whether the new version equals an earlier ending, and would end a successor."""
    if not new.ends or record.blocker:
        return False
    applied = [item for item in counted_items(record) if item.status not in _NEVER_APPLIED]
    has_row = bool(applied) and not applied[-1].submitted.ends
    return has_row and _first_equal_ending(record, history, new.validated) is not None


def ending_to_drop(record: Record, history: History, new: NewVersion) -> Item | None:
    """Return the ending on hold, if the new version shows that it is not to be sent.

    Raises `InvalidRecordError` if that ending may already have reached GIS.
    """
    held, content = record.held_ending, new.validated.content
    if held is None or content.adopt or history[held.number].content == content:
        return None
    is_successor = not (new.amends or new.ends)
    if is_successor and not _was_a_successor(record, history, held, new):
        return None
    if not held.can_be_dropped:
        raise InvalidRecordError(Problem("key", IntakePhrase.ENDING_IN_DOUBT()))
    return held


def describes_an_ended_row(record: Record, history: History, new: NewVersion) -> bool:
    """Return whether the new version equals an earlier one that an ending has followed."""
    last = max((item.number for item in record.items if item.submitted.ends), default=0)
    content = new.validated.content
    return any(history[item.number].content == content for item in record.items[:last])


def _was_a_successor(record: Record, history: History, held: Item, new: NewVersion) -> bool:
    """Return whether the key has had this version since the ending was first submitted."""
    items = counted_items(record)
    first = _first_equal_ending(record, history, history[held.number])
    since = [item.number for item in items if first and item.number > first.number]
    if any(history[number].content == new.validated.content for number in since):
        return True
    if not new.successor_has_a_new_key:
        return False
    # The host may have edited the successor's description since its job last ran.
    ended = max((item.number for item in items if item.submitted.ends), default=0)
    names = {history[number].identity.natural_key for number in since if number > ended}
    return new.validated.identity.natural_key in names - {None}


def _first_equal_ending(record: Record, history: History, ending: ValidatedContent) -> Item | None:
    for item in counted_items(record):
        # An ending that found no row may have been made by the host's earlier program.
        found_none = item.settled and item.settled.finding is Finding.NO_ROW
        takes_effect = item.submitted.ends and (item.status not in _NEVER_APPLIED or found_none)
        if takes_effect and _undated(history[item.number]) == _undated(ending):
            return item
    return None


def _undated(ending: ValidatedContent) -> str:
    """Return an ending's text without dates, since a job may put each run's day in it."""
    content = ending.content
    return _DATE.sub("", json.dumps([content.data, content.context], sort_keys=True))
