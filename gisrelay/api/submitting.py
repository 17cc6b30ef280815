"""Validates the records that a host submits, and gives it a handle on each stored one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gisrelay.api import outcome_handlers
from gisrelay.api.attachments import Attachments
from gisrelay.api.digests import Digests
from gisrelay.application.intake import validation
from gisrelay.application.intake.naming import NameResolver
from gisrelay.application.intake.submission_batch import CheckedRecord, Line, store_in_order
from gisrelay.application.intake.unchanged import Unchecked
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
from gisrelay.domain.values import OBJECTS, Data

RECORDS_PER_COMMIT = 500

_ATTACHED_BYTES_PER_COMMIT = 32 * 2**20
_FIELDS = ("org", "key", "context", "data", "due", "pulled")
_NO_FIELDS: Data = dict.fromkeys(_FIELDS)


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
    chunks = read_chunks(ports, operation, records, org, folder, adopt=adopt, force=force)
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
    for chunk in read_chunks(ports, operation, records, org, folder, adopt=adopt, force=force):
        yield [(index, _checked(line)) for index, line in chunk]


def read_chunks(
    ports: Ports,
    operation: str,
    records: Iterable[object],
    org: str | None,
    folder: Path | None,
    *,
    adopt: bool,
    force: bool = False,
) -> Iterator[list[Line]]:
    """Yield records a commit's worth at a time. Those that may be unchanged are not validated."""
    layout = validation.layout_of(ports, operation, is_import=True)
    if force and (adopt or not ports.recipes.get(layout.name)):
        cause = (
            DriftPhrase.FORCE_AND_ADOPT() if adopt else DriftPhrase.NO_RECIPE(operation=operation)
        )
        raise InvalidRecordError(Problem("force", cause))
    reader = _Reader(ports, layout, NameResolver(ports), org, folder, adopt=adopt, force=force)
    lines = enumerate(map(reader.read, records))
    while chunk := list(_one_commit(lines)):
        yield chunk


def check_one(
    ports: Ports, operation: str, names: NameResolver, record: object, org: str, folder: Path | None
) -> Submission | InvalidRecordError:
    """Validate a record that is not to be stored."""
    return _checked(_Reader(ports, ports.codec.layout(operation), names, org, folder).read(record))


def _checked(line: Submission | InvalidRecordError | Unchecked) -> Submission | InvalidRecordError:
    return line.check() if isinstance(line, Unchecked) else line


def _one_commit(lines: Iterator[Line]) -> Iterator[Line]:
    """Yield as many lines as one commit may hold, by their number and attached bytes."""
    attached_bytes = 0
    for index, line in islice(lines, RECORDS_PER_COMMIT):
        yield index, line
        if isinstance(line, Submission):
            attached_bytes += sum(map(len, line.files.values()))
        if attached_bytes > _ATTACHED_BYTES_PER_COMMIT:
            return


@dataclass
class _Reader:
    """Reads one input's records. A refusal is returned and not raised, since the others go on."""

    ports: Ports
    layout: Layout
    names: NameResolver
    org: str | None
    folder: Path | None
    adopt: bool = False
    force: bool = False

    @cached_property
    def _digests(self) -> Digests:
        return Digests(self.ports, self.layout.name)

    def read(self, given: object) -> Submission | InvalidRecordError | Unchecked:
        """Copy a record and resolve its names. Validate it now, unless it may be unchanged."""
        record, source, guard = given if isinstance(given, Sourced) else (given, None, None)
        if isinstance(record, InvalidRecordError):  # a reader of files has refused it already
            return record
        try:
            resolved = self.names.record(self._fields(record))
            full_key = validation.full_key(self.ports, self.layout, resolved)
        except InvalidRecordError as error:
            return InvalidRecordError(*error.problems)  # a copy, whose traceback holds no record
        digest = "" if self.adopt else self._digests.of(resolved, is_guarded=guard is not None)
        check = partial(self._check, resolved, digest, source, guard)
        return Unchecked(full_key, digest, check) if digest and not self.force else check()

    def _fields(self, record: object) -> Data:
        if not isinstance(record, OBJECTS):
            raise InvalidRecordError(Problem("", ApiPhrase.NOT_A_RECORD()))
        fields = _NO_FIELDS | dict(record)
        if len(fields) > len(_FIELDS):
            unknown = (str(name)[:60] for name in record if name not in _FIELDS)
            problems = (
                Problem(name, CommonPhrase.UNKNOWN_FIELD(hint=suggest(name, _FIELDS)))
                for name in unknown
            )
            raise InvalidRecordError(*islice(problems, 10))
        if not (org := fields["org"] or self.org):
            raise InvalidRecordError(Problem("org", ApiPhrase.ORG_REQUIRED()))
        return fields | {"org": org}

    def _check(
        self, record: Data, digest: str, source: Source | None, guard: Guard | None
    ) -> Submission | InvalidRecordError:
        ports, layout, files = self.ports, self.layout, Attachments(self.layout, self.folder)
        try:
            checked = validation.check(
                ports, layout, record, files, adopt=self.adopt, force=self.force, digest=digest
            )
        except InvalidRecordError as error:
            return InvalidRecordError(*error.problems)
        if checked.address:
            self.names.meet(checked.validated.content.house, checked.address)
        return checked if source is None else checked.from_sheet(source, guard)
