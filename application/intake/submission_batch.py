"""Stores the records of one call to `submit_many`, a commit's worth at a time and in order."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeAlias

from gisrelay.application.directory_notes import note_addresses
from gisrelay.application.intake import duplicate_lines, outbox_consumer, storing, unchanged
from gisrelay.application.intake.unchanged import Unchecked
from gisrelay.application.intake.validation import Submission
from gisrelay.application.ports import Ports
from gisrelay.application.unit_of_work import UnitOfWork, run_in_unit_of_work, write_unit
from gisrelay.domain.catalogue import CommonPhrase
from gisrelay.domain.errors import DamagedStreamError, InvalidRecordError, Problem

CheckedRecord: TypeAlias = tuple[int, Submission | InvalidRecordError]
"""A record's index in the input, with the result of validating it."""

Line: TypeAlias = tuple[int, Submission | InvalidRecordError | Unchecked]
"""A record's index in the input, with the record, whose validation may have been put off."""


class Stored(NamedTuple):
    """A record that is now in the log, or was there already."""

    org: str
    key: str
    receipt: storing.Receipt


_Result: TypeAlias = Stored | InvalidRecordError
_Sifted: TypeAlias = tuple[int, Submission | _Result]

Witness: TypeAlias = Callable[[UnitOfWork, Mapping[int, Stored]], None]
"""Is told within each unit of work what that has stored, by index. If it raises, that is undone."""


def store_in_order(
    ports: Ports,
    chunks: Iterable[Sequence[Line]],
    keys_per_commit: int,
    witness: Witness | None = None,
) -> Iterator[_Result]:
    """Store each chunk in one commit, and yield each record's result once it is durable."""
    batch = _Batch(witness)
    for lines in chunks:
        # Records are validated before the transaction begins, which leaves other writers room.
        chunk = batch.sift(ports, lines)
        while not run_in_unit_of_work(ports, partial(batch.take_all, chunk)):
            continue
        yield from batch.results()
    while batch.held:
        with write_unit(ports) as uow:
            for name in list(islice(batch.held, keys_per_commit)):
                batch.release(uow, name)
            batch.follow_up(uow)
    yield from batch.results()


def store_within(uow: UnitOfWork, submissions: Sequence[Submission]) -> list[_Result]:
    """Store records as one input in the caller's unit of work, and return each one's result."""
    batch = _Batch(None)
    storing.prefetch(uow, submissions)
    for index, each in enumerate(submissions):
        batch.take(uow, index, each)
    for name in list(batch.held):
        batch.release(uow, name)
    return list(batch.results())


class _Batch:
    """The records of one call, on their way into the log.

    A key's first lines are `held` while they may yet prove to repeat lines that were stored
    earlier.
    """

    def __init__(self, witness: Witness | None) -> None:
        self._witness = witness
        self._unwitnessed: dict[int, Stored] = {}
        self.held: dict[tuple[str, str], dict[int, Submission]] = {}
        self._decided: set[tuple[str, str]] = set()
        self._results: dict[int, _Result] = {}
        self._handed_out = 0
        self._stored: set[tuple[str, str, str]] = set()
        self._addresses: dict[str, dict[str, str]] = {}

    def sift(self, ports: Ports, lines: Sequence[Line]) -> list[_Sifted]:
        """Return a chunk with its result for each unchanged record, and the others validated."""
        first_lines, named = {}, set()
        for index, line in lines:
            if isinstance(line, InvalidRecordError):
                continue
            name = line.full_key[0], line.full_key[2]
            is_sequel = name in named or name in self._decided or name in self.held
            if isinstance(line, Unchecked) and not is_sequel:
                first_lines[index] = line
            named.add(name)
        receipts = unchanged.find(ports, first_lines)

        def sifted(index: int, line: Unchecked) -> Submission | _Result:
            org, _, key = line.full_key
            return Stored(org, key, receipts[index]) if index in receipts else line.check()

        return [(n, sifted(n, line) if isinstance(line, Unchecked) else line) for n, line in lines]

    def take_all(self, chunk: Sequence[_Sifted], uow: UnitOfWork) -> bool:
        """Store or hold each record of a chunk.

        Returns False if this unit of work went on the outbox instead, whose rows are older and so
        must come first.
        """
        good = [each for _, each in chunk if isinstance(each, Submission)]
        if outbox_consumer.take_in_batch(uow, only={each.org for each in good}):
            return False
        storing.prefetch(uow, good)
        for index, checked in chunk:
            self.take(uow, index, checked)
        self.follow_up(uow)
        return True

    def follow_up(self, uow: UnitOfWork) -> None:
        """Note the addresses of the houses just stored, and delete those keys' refused outbox rows.

        Otherwise an operator's `retry` would put an older version over the new one.
        """
        for org, addresses in self._addresses.items():
            note_addresses(uow, org, addresses)
        self._addresses.clear()
        outbox_consumer.forget_refused(uow, self._stored)
        self._stored.clear()
        if self._witness:
            self._witness(uow, self._unwitnessed)
        self._unwitnessed = {}

    def take(self, uow: UnitOfWork, index: int, checked: Submission | _Result) -> None:
        """Store or hold one record, unless its result is known."""
        if isinstance(checked, Stored):
            self._decided.add((checked.org, checked.key))
            self._unwitnessed[index] = checked
        if not isinstance(checked, Submission):
            self._results[index] = checked
            return
        name = (checked.org, checked.key)
        if name in self._decided or name in self.held:
            checked = replace(checked, is_sequel=True)
        if name in self._decided:
            self._keep_result(index, checked, _store(uow, checked))
        else:
            self.held.setdefault(name, {})[index] = checked
            repeat = duplicate_lines.find(uow, list(self.held[name].values()))
            if not repeat.may_grow:
                self._store_held(uow, name, repeat.receipts)

    def release(self, uow: UnitOfWork, name: tuple[str, str]) -> None:
        """Store the held lines of one key, once the input has ended."""
        self._store_held(
            uow, name, duplicate_lines.find(uow, list(self.held[name].values())).receipts
        )

    def results(self) -> Iterator[_Result]:
        """Yield the results that are ready, stopping at the first line that is still held."""
        while (result := self._results.pop(self._handed_out, None)) is not None:
            yield result
            self._handed_out += 1

    def _store_held(
        self, uow: UnitOfWork, name: tuple[str, str], repeated: Sequence[storing.Receipt]
    ) -> None:
        self._decided.add(name)
        # The last line of a repeat is stored as any other, since it may bring a new due date.
        receipts = iter(repeated[:-1])
        for index, line in self.held.pop(name).items():
            receipt = next(receipts, None)
            result = Stored(line.org, line.key, receipt) if receipt else _store(uow, line)
            self._keep_result(index, line, result)

    def _keep_result(self, index: int, line: Submission, result: _Result) -> None:
        self._results[index] = result
        if not isinstance(result, Stored):
            return
        self._unwitnessed[index] = result
        if line.address:
            self._addresses.setdefault(line.org, {})[line.validated.content.house] = line.address
        if not line.validated.content.adopt:
            self._stored.add(line.full_key)


def _store(uow: UnitOfWork, submission: Submission) -> _Result:
    """Store one record under a savepoint, so that its refusal undoes nothing else."""
    try:
        with uow.tx.savepoint():
            receipt = storing.store(uow, submission)
    except InvalidRecordError as error:
        return InvalidRecordError(*error.problems)
    except DamagedStreamError as error:
        return InvalidRecordError(Problem("key", CommonPhrase.VERBATIM(text=str(error))))
    return Stored(submission.org, submission.key, receipt)
