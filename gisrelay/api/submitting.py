"""Validates the records that a host submits, and gives it a handle on each stored one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gisrelay.api import outcome_handlers
from gisrelay.api.attachments import Attachments
from gisrelay.application.intake import validation
from gisrelay.application.intake.naming import NameResolver
from gisrelay.application.intake.submission_batch import CheckedRecord, store_in_order
from gisrelay.application.intake.validation import Guard, Submission
from gisrelay.application.ports import Ports
from gisrelay.application.queries import history, reports
from gisrelay.application.queries.history import HistoryEvent
from gisrelay.application.queries.lookup import Found
from gisrelay.application.queries.reports import Outcome
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.catalogue import ApiPhrase, CommonPhrase, DriftPhrase
from gisrelay.domain.content import Source
from gisrelay.domain.errors import InvalidRecordError, Problem, suggest
from gisrelay.domain.operations import Layout

RECORDS_PER_COMMIT = 500

_ATTACHED_BYTES_PER_COMMIT = 32 * 2**20
_FIELDS = ("org", "key", "context", "data", "due", "pulled")


@dataclass(frozen=True, slots=True)
class Item:
    """One stored version of a record, through which its delivery can be followed.

    `number` counts the record's versions from 1. `new` is False if the same content had been
    submitted already.
    """

    org: str
    key: str
    number: int
    new: bool
    _ports: Ports = field(repr=False, compare=False)
    _record: str = field(repr=False)

    def outcome(self) -> Outcome:
        """Return the item's outcome as it is now, which may be pending. This does not wait."""
        return reports.item_outcome(self._ports, self._record, self.number)

    async def settled(self) -> Outcome:
        """Wait for the item's final outcome, whichever process delivers it.

        That may take days, so set a timeout.
        """
        return await outcome_handlers.settled(self._ports, self.outcome)

    def history(self) -> list[HistoryEvent]:
        """Return the item's events and those of its messages, in order."""
        with read_unit(self._ports) as uow:
            return history.timeline(uow, Found(self._record, is_record=True), item=self.number)


@dataclass(frozen=True, slots=True)
class Refusal:
    """A record that was not stored, and why. `index` is its position in the input, from 0."""

    index: int
    error: InvalidRecordError


@dataclass(frozen=True, slots=True)
class Submissions:
    """What `submit_many` stored and what it refused, each in the order of the input."""

    items: list[Item] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)


class Sourced(NamedTuple):
    """A record together with the spreadsheet row that it was made from."""

    record: object
    source: Source
    guard: Guard | None


def submit_each(
    ports: Ports,
    operation: str,
    records: Iterable[object],
    org: str | None,
    folder: Path | None,
    *,
    adopt: bool,
    force: bool = False,
) -> Iterator[Item | Refusal]:
    """Validate and store records, and yield each one's result in order once it is durable."""
    # Records are checked before each transaction begins, which leaves other writers room.
    chunks = checked_chunks(ports, operation, records, org, folder, adopt=adopt, force=force)
    for index, result in enumerate(store_in_order(ports, chunks, RECORDS_PER_COMMIT)):
        if isinstance(result, InvalidRecordError):
            yield Refusal(index, result)
        else:
            org_guid, key, receipt = result
            yield Item(org_guid, key, receipt.item, receipt.new, ports, receipt.record)


def checked_chunks(
    ports: Ports,
    operation: str,
    records: Iterable[object],
    org: str | None,
    folder: Path | None,
    *,
    adopt: bool,
    force: bool = False,
) -> Iterator[list[CheckedRecord]]:
    """Validate records, and yield the results a commit's worth at a time."""
    layout = validation.layout_of(ports, operation, is_import=True)
    if force and (adopt or not ports.recipes.get(layout.name)):
        cause = (
            DriftPhrase.FORCE_AND_ADOPT() if adopt else DriftPhrase.NO_RECIPE(operation=operation)
        )
        raise InvalidRecordError(Problem("force", cause))
    check = partial(_check, ports, layout, NameResolver(ports), org=org, adopt=adopt, force=force)
    checked_all = (
        (index, check(record, Attachments(layout, folder))) for index, record in enumerate(records)
    )
    while chunk := list(_one_commit(checked_all)):
        yield chunk


def check_one(
    ports: Ports, operation: str, names: NameResolver, record: object, org: str, folder: Path | None
) -> Submission | InvalidRecordError:
    """Validate a record that is not to be stored."""
    layout = ports.codec.layout(operation)
    files = Attachments(layout, folder)
    return _check(ports, layout, names, record, files, org=org, adopt=False, force=False)


def _one_commit(entries: Iterator[CheckedRecord]) -> Iterator[CheckedRecord]:
    """Yield as many entries as one commit may hold, by their number and attached bytes."""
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
    names: NameResolver,
    record: object,
    files: Attachments,
    *,
    org: str | None,
    adopt: bool,
    force: bool,
) -> Submission | InvalidRecordError:
    """Validate one record. A refusal is returned and not raised, since the others go on."""
    record, source, guard = record if isinstance(record, Sourced) else (record, None, None)
    if isinstance(record, InvalidRecordError):  # a reader of files has refused it already
        return record
    if not isinstance(record, Mapping):
        return InvalidRecordError(Problem("", ApiPhrase.NOT_A_RECORD()))
    if unknown := [str(name)[:60] for name in record if name not in _FIELDS]:
        problems = (
            Problem(name, CommonPhrase.UNKNOWN_FIELD(hint=suggest(name, _FIELDS)))
            for name in unknown
        )
        return InvalidRecordError(*islice(problems, 10))
    if not (record.get("org") or org):
        return InvalidRecordError(Problem("org", ApiPhrase.ORG_REQUIRED()))
    given = {name: record.get(name) for name in _FIELDS} | {"org": record.get("org") or org}
    try:
        checked = validation.check(
            ports, layout, names.record(given), files, adopt=adopt, force=force
        )
    except InvalidRecordError as error:
        return InvalidRecordError(*error.problems)  # a copy, whose traceback holds no record
    if checked.address:
        names.meet(checked.validated.content.house, checked.address)
    if source is None:
        return checked
    return checked.from_sheet(source, guard)
