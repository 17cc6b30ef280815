"""Tells what submitting records would do, by storing them in transactions that are then undone.

So a preview follows the very rules that the submission will. Like a submission, it holds the
writers' lock for one commit's worth of records at a time.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, partial

from gisrelay.application.claims import row_claims
from gisrelay.application.intake.storing import Receipt
from gisrelay.application.intake.submission_batch import CheckedRecord, Stored, store_within
from gisrelay.application.intake.validation import Submission
from gisrelay.application.ports import Ports
from gisrelay.application.queries.referents import Referent, Referents
from gisrelay.application.record_terms import terms_of
from gisrelay.application.unit_of_work import UnitOfWork, write_unit
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.intake import changes
from gisrelay.domain.intake.changes import Change
from gisrelay.domain.record.events import Status
from gisrelay.domain.search_terms import Term

MOST_EXAMPLES = 50
"""How many records of each effect are described."""

# So that a file with thousands of rows for one key does not keep other writers waiting.
_MOST_BEARERS = 50
_MOST_TRIED_AGAIN = 1_000


class Effect(StrEnum):
    """What submitting a record does. One that both changes and clears fields is `CLEARED`."""

    REFUSED = "refused"
    CLEARED = "cleared"
    CHANGED = "changed"
    NEW = "new"
    STILL_REJECTED = "still_rejected"  # it is unchanged, and so is not sent again
    UNCHANGED = "unchanged"


@dataclass(frozen=True, slots=True)
class Example:
    """One record as it would be stored. `referents` say what the ids in its `changes` mean."""

    key: str
    terms: Sequence[Term]
    changes: Sequence[Change] = ()
    referents: Mapping[str, Referent] = field(default_factory=dict)


class _UndoError(Exception):
    """Ends a unit of work without a commit."""


class Rehearsal:
    """What storing one input would do now. Everything goes by the records' index in the input.

    Each valid record is among the `submissions`. Only the first few of each effect have `examples`.
    """

    def __init__(self, ports: Ports) -> None:
        self.submissions: dict[int, Submission] = {}
        self.effects: dict[int, Effect] = {}
        self.examples: dict[Effect, dict[int, Example]] = defaultdict(dict)
        self.refusals: dict[int, InvalidRecordError] = {}
        self._ports = ports
        self._bearers: dict[Hashable, list[int]] = defaultdict(list)

    def take(self, chunk: Sequence[CheckedRecord]) -> None:
        """Try the input's next records, after the earlier ones that bear on them."""
        good = {index: each for index, each in chunk if isinstance(each, Submission)}
        for index, each in chunk:
            if isinstance(each, InvalidRecordError):
                self.effects[index], self.refusals[index] = Effect.REFUSED, each
        tried = self._bearing_on(good.values()) | good
        self.submissions |= good
        for index, submission in good.items():
            for name in _names(submission):
                self._bearers[name].append(index)

        with suppress(_UndoError), write_unit(self._ports) as uow:
            referents = cache(partial(Referents, uow))
            for index, result in zip(tried, store_within(uow, [*tried.values()]), strict=True):
                self._forget(index)  # a later row may show that an earlier one is only a repeat
                if isinstance(result, Stored):
                    self._note(uow, index, result.receipt, referents(result.org))
                else:
                    self.effects[index], self.refusals[index] = Effect.REFUSED, result
            raise _UndoError

    def _bearing_on(self, submissions: Iterable[Submission]) -> dict[int, Submission]:
        """Return the earlier records that share a key or a row of GIS's with any of these."""
        found: set[int] = set()
        seen: set[Hashable] = set()
        unvisited = list(submissions)
        while unvisited:
            for name in _names(unvisited.pop()) - seen:
                seen.add(name)
                earlier = set(self._bearers.get(name, [])[-_MOST_BEARERS:]) - found
                found |= earlier
                unvisited += map(self.submissions.__getitem__, earlier)
        return {index: self.submissions[index] for index in sorted(found)[-_MOST_TRIED_AGAIN:]}

    def _forget(self, index: int) -> None:
        if effect := self.effects.get(index):
            self.examples[effect].pop(index, None)
            self.refusals.pop(index, None)

    def _note(self, uow: UnitOfWork, index: int, receipt: Receipt, referents: Referents) -> None:
        """Note the effect of a record that has been stored, and describe one of the first."""
        submission, record = self.submissions[index], uow.record(receipt.record)
        item = record.item(receipt.item)
        earlier = changes.earlier_item(record, item)
        changed: list[Change] = []
        if not receipt.new:
            effect = Effect.STILL_REJECTED if item.status is Status.REJECTED else Effect.UNCHANGED
        elif earlier or submission.validated.content.cleared:
            contents = {n.number: uow.vault.content(n.submitted.content) for n in record.items}
            changed = changes.between(submission.recipe, record, item, contents)
            changed = [each for each in changed if earlier or each.is_cleared]
            effect = Effect.CLEARED if any(each.is_cleared for each in changed) else Effect.CHANGED
        else:
            effect = Effect.NEW
        self.effects[index] = effect
        if len(examples := self.examples[effect]) < MOST_EXAMPLES:
            versions = filter(None, (earlier, item) if changed else ())
            named = {id_: n for each in versions for id_, n in referents.of(record, each).items()}
            examples[index] = Example(submission.key, terms_of(record, uow.vault), changed, named)


def _names(submission: Submission) -> set[Hashable]:
    claims = row_claims(submission.validated.identity)
    return {submission.full_key, *((submission.org, each) for each in claims)}
