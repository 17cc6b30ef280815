"""Submitting records, and the handles that the host gets back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

from gisrelay.api import outcome_handlers
from gisrelay.api.attachments import Attachments
from gisrelay.application.intake import duplicate_lines, outbox_consumer, storing, validation
from gisrelay.application.intake.validation import Guard, Submission
from gisrelay.application.ports import Ports
from gisrelay.application.queries import history, reports
from gisrelay.application.queries.lookup import Found
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, run_in_unit_of_work, write_unit
from gisrelay.domain.content import Source
from gisrelay.domain.errors import DamagedStreamError, InvalidRecordError, Problem, suggest
from gisrelay.domain.operations import Layout

RECORDS_PER_COMMIT = 500

_ATTACHED_BYTES_PER_COMMIT = 32 * 2**20
_Entry: TypeAlias = tuple[int, Submission | InvalidRecordError]
_FIELDS = ("org", "key", "context", "data", "due")


@dataclass(frozen=True, slots=True)
class Item:
    """A stored version of a record. It is not `new` if the same content was there already."""

    org: str
    key: str
    number: int
    new: bool
    _ports: Ports = field(repr=False, compare=False)
    _record: str = field(repr=False)

    def outcome(self) -> reports.Outcome:
        """How the item stands now. It does not wait."""
        return reports.item_outcome(self._ports, self._record, self.number)

    async def settled(self) -> reports.Outcome:
        """Its final outcome, whichever process delivers it. That may take days: set a timeout."""
        return await outcome_handlers.settled(self._ports, self.outcome)

    def history(self) -> list[history.HistoryEvent]:
        """The item's events and those of its messages, in order."""
        with read_unit(self._ports) as uow:
            return history.timeline(uow, Found(self._record, is_record=True), item=self.number)


@dataclass(frozen=True, slots=True)
class Refusal:
    """A record that was not stored. `index` is its place in the input, from 0."""

    index: int
    error: InvalidRecordError


@dataclass(frozen=True, slots=True)
class Submissions:
    """What `submit_many` stored and what it refused, each in the order of the input."""

    items: list[Item] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)


class Sourced(NamedTuple):
    """A record with the spreadsheet's row that it was made of."""

    record: object
    source: Source
    guard: Guard | None


def submit_many(
    ports: Ports,
    operation: str,
    records: Iterable[object],
    org: str | None,
    folder: Path | None,
    *,
    adopt: bool,
) -> Submissions:
    """Store the good records and name the bad ones. `org` serves those that have none."""
    done = Submissions()
    for stored in submit_each(ports, operation, records, org, folder, adopt=adopt):
        if isinstance(stored, Item):
            done.items.append(stored)
        else:
            done.refused.append(stored)
    return done


def submit_each(
    ports: Ports,
    operation: str,
    records: Iterable[object],
    org: str | None,
    folder: Path | None,
    *,
    adopt: bool,
) -> Iterator[Item | Refusal]:
    """What became of each record, in order, once that is durable."""
    feed = _Input()
    # Checked before the transaction begins, which leaves other writers room in between.
    for chunk in checked_chunks(ports, operation, records, org, folder, adopt=adopt):
        while not run_in_unit_of_work(ports, partial(feed.take_all, chunk)):
            continue
        yield from feed.results()
    while feed.held:
        with write_unit(ports) as uow:
            for name in list(islice(feed.held, RECORDS_PER_COMMIT)):
                feed.release(uow, name)
            feed.replace_refused(uow)
    yield from feed.results()


def checked_chunks(
    ports: Ports,
    operation: str,
    records: Iterable[object],
    org: str | None,
    folder: Path | None,
    *,
    adopt: bool,
) -> Iterator[list[_Entry]]:
    """Each record's place in the input and its check's result, a commit's worth at a time."""
    layout = validation.layout_of(ports, operation, is_import=True)
    checked_all = (
        (index, _check(ports, layout, record, org, Attachments(layout, folder), adopt=adopt))
        for index, record in enumerate(records)
    )
    while chunk := list(_one_commit(checked_all)):
        yield chunk


class _Input:
    """One call's records. A key's first lines are `held` while they may prove to be a repeat."""

    def __init__(self) -> None:
        self.held: dict[tuple[str, str], dict[int, Submission]] = {}
        self._decided: set[tuple[str, str]] = set()
        self._results: dict[int, Item | InvalidRecordError] = {}
        self._handed_out = 0
        self._stored: set[tuple[str, str, str]] = set()

    def take_all(self, chunk: Sequence[_Entry], uow: UnitOfWork) -> bool:
        """False if the turn went on the outbox, whose rows are older and so must come first."""
        good = [each for _, each in chunk if isinstance(each, Submission)]
        if outbox_consumer.leaves_some(uow, only={each.org for each in good}):
            return False
        storing.prefetch(uow, good)
        for index, checked in chunk:
            self._take(uow, index, checked)
        self.replace_refused(uow)
        return True

    def replace_refused(self, uow: UnitOfWork) -> None:
        """Or an operator's `retry` would put an older version over the one just stored."""
        outbox_consumer.forget_refused(uow, self._stored)
        self._stored.clear()

    def _take(self, uow: UnitOfWork, index: int, checked: Submission | InvalidRecordError) -> None:
        if not isinstance(checked, Submission):
            self._results[index] = checked
            return
        name = (checked.org, checked.key)
        if name in self._decided or name in self.held:
            checked = replace(checked, is_sequel=True)
        if name in self._decided:
            self._note(index, checked, _store(uow, checked))
        else:
            self.held.setdefault(name, {})[index] = checked
            repeat = duplicate_lines.find(uow, list(self.held[name].values()))
            if not repeat.may_grow:
                self._store_held(uow, name, repeat.receipts)

    def release(self, uow: UnitOfWork, name: tuple[str, str]) -> None:
        self._store_held(
            uow, name, duplicate_lines.find(uow, list(self.held[name].values())).receipts
        )

    def results(self) -> Iterator[Item | Refusal]:
        while (result := self._results.pop(self._handed_out, None)) is not None:
            yield result if isinstance(result, Item) else Refusal(self._handed_out, result)
            self._handed_out += 1

    def _store_held(
        self, uow: UnitOfWork, name: tuple[str, str], repeated: Sequence[storing.Receipt]
    ) -> None:
        self._decided.add(name)
        # The last line of a repeat is stored as any other, since it may bring a new due date.
        receipts = iter(repeated[:-1])
        for index, line in self.held.pop(name).items():
            receipt = next(receipts, None)
            self._note(index, line, _item(uow, line, receipt) if receipt else _store(uow, line))

    def _note(self, index: int, line: Submission, result: Item | InvalidRecordError) -> None:
        self._results[index] = result
        if isinstance(result, Item) and not line.filed.content.adopt:
            self._stored.add(line.place)


def _one_commit(entries: Iterator[_Entry]) -> Iterator[_Entry]:
    attached_bytes = 0
    for index, checked in islice(entries, RECORDS_PER_COMMIT):
        yield index, checked
        if isinstance(checked, Submission):
            attached_bytes += sum(map(len, checked.files.values()))
        if attached_bytes > _ATTACHED_BYTES_PER_COMMIT:
            return


def _check(
    ports: Ports,
    layout: Layout,
    record: object,
    org: str | None,
    files: Attachments,
    *,
    adopt: bool,
) -> Submission | InvalidRecordError:
    record, source, guard = record if isinstance(record, Sourced) else (record, None, None)
    if isinstance(record, InvalidRecordError):  # a reader of files has refused it already
        return record
    if not isinstance(record, Mapping):
        return InvalidRecordError(Problem("", "must be an object with key and data"))
    if unknown := [str(name)[:60] for name in record if name not in _FIELDS]:
        problems = (Problem(name, f"unknown field; {suggest(name, _FIELDS)}") for name in unknown)
        return InvalidRecordError(*islice(problems, 10))
    if not (record.get("org") or org):
        return InvalidRecordError(Problem("org", "is required, in the record or as --org"))
    given = {name: record.get(name) for name in _FIELDS} | {"org": record.get("org") or org}
    try:
        checked = validation.check(ports, layout, given, files, adopt=adopt)
    except InvalidRecordError as error:
        return InvalidRecordError(*error.problems)  # without the frames that hold the record
    if source is None:
        return checked
    return replace(checked, filed=replace(checked.filed, source=source), guard=guard)


def _store(uow: UnitOfWork, submission: Submission) -> Item | InvalidRecordError:
    try:
        with uow.tx.savepoint():
            receipt = storing.store(uow, submission)
    except InvalidRecordError as error:
        return InvalidRecordError(*error.problems)
    except DamagedStreamError as error:
        return InvalidRecordError(Problem("key", str(error)))
    return _item(uow, submission, receipt)


def _item(uow: UnitOfWork, submission: Submission, receipt: storing.Receipt) -> Item:
    return Item(
        submission.org, submission.key, receipt.item, receipt.new, uow.ports, receipt.record
    )
