"""Tells a repeated job of "end the row, create its successor" from a real second replacement.

An ending such as "archive the meter" does not say which row it means, so its repeat would end the
successor. It is therefore stored on hold, and the key's next version decides. One that the key has
had since the first such ending shows a repeated job, and the ending is dropped. A new one shows a
real replacement, and both go.
"""

import json
import re

from gisrelay.application.intake.validation import Submission
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.content import ValidatedContent
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import is_stand_in
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.record.events import Finding, Status
from gisrelay.domain.record.state import Item, Record

_NEVER_APPLIED = (Status.REJECTED, Status.CANCELLED, Status.SUPERSEDED)
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9a-f])|[0-9]{2}\.[0-9]{2}\.[0-9]{4}")


def is_ending(submission: Submission) -> bool:
    """Return whether the submission ends its row for good."""
    form = submission.form
    return isinstance(form, Recipe) and submission.filed.identity.closed and not form.reopens


def meant(record: Record) -> list[Item]:
    """Return the items that count as the key's versions: not refused, on hold or dropped."""
    held = record.held_ending
    return [
        item
        for item in record.items
        if not (item is held or item.is_dropped_repeat or item.submitted.refused)
    ]


def already_made(uow: UnitOfWork, record: Record, submission: Submission) -> Item | None:
    """Return the earlier equal ending, if the submission names its row by GIS's own id."""
    gis_id = submission.filed.identity.gis_id
    if gis_id is None or is_stand_in(gis_id) or not is_ending(submission) or record.overtaken:
        return None
    made = _first_equal_ending(uow, record, submission.filed)
    return made if made and _filed(uow, made).content == submission.filed.content else None


def may_be_repeated(uow: UnitOfWork, record: Record, submission: Submission) -> bool:
    """Return whether the submission equals an earlier ending, and would end a successor."""
    if not is_ending(submission) or record.blocker:
        return False
    applied = [item for item in meant(record) if item.status not in _NEVER_APPLIED]
    has_row = bool(applied) and not applied[-1].submitted.ends
    return has_row and _first_equal_ending(uow, record, submission.filed) is not None


def disproved(uow: UnitOfWork, record: Record, submission: Submission) -> Item | None:
    """Return the ending on hold, if this submission shows that it is not to be sent."""
    held, content = record.held_ending, submission.filed.content
    if held is None or content.adopt or _filed(uow, held).content == content:
        return None
    is_successor = not (submission.amends or is_ending(submission))
    if is_successor and not _was_a_successor(uow, record, held, submission):
        return None
    if not held.can_be_dropped:
        cause = "has a repeated ending that a restore has left in doubt; submit once that settles"
        raise InvalidRecordError(Problem("key", cause))
    return held


def describes_an_ended_row(uow: UnitOfWork, record: Record, submission: Submission) -> bool:
    """Return whether the submission equals a version that an ending has followed."""
    last = max((item.number for item in record.items if item.submitted.ends), default=0)
    content = submission.filed.content
    return any(_filed(uow, item).content == content for item in record.items[:last])


def _was_a_successor(uow: UnitOfWork, record: Record, held: Item, submission: Submission) -> bool:
    items, form, filed = meant(record), submission.form, submission.filed
    first = _first_equal_ending(uow, record, _filed(uow, held))
    since = [item for item in items if first and item.number > first.number]
    if any(_filed(uow, item).content == filed.content for item in since):
        return True
    if not (isinstance(form, Recipe) and form.successor_is_renamed):
        return False
    # The host may have edited the successor's description since its job last ran.
    ended = max((item.number for item in items if item.submitted.ends), default=0)
    names = {_filed(uow, item).identity.natural_key for item in since if item.number > ended}
    return filed.identity.natural_key in names - {None}


def _first_equal_ending(uow: UnitOfWork, record: Record, filed: ValidatedContent) -> Item | None:
    for item in meant(record):
        # One that found no row to end may have been made by an earlier program.
        found_none = item.settled and item.settled.finding is Finding.NO_ROW
        takes_effect = item.submitted.ends and (item.status not in _NEVER_APPLIED or found_none)
        if takes_effect and _undated(_filed(uow, item)) == _undated(filed):
            return item
    return None


def _undated(filed: ValidatedContent) -> str:
    """A job may put the day of each run in its ending, so dates do not tell endings apart."""
    content = filed.content
    return _DATE.sub("", json.dumps([content.data, content.context], sort_keys=True))


def _filed(uow: UnitOfWork, item: Item) -> ValidatedContent:
    return uow.vault.filed(item.submitted.content)
