"""Simulates the host application, which submits records, orders exports and reads outcomes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import assert_never

from gisrelay.adapters.gost import gcrypt
from gisrelay.api.exports import Export
from gisrelay.application.queries.reports import Outcome
from gisrelay.domain.errors import IncompleteExportError, MissingComponentError
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis.register import Kind, Thing
from gisrelay.simulations.month import DEBT_ANSWERS, Entry, Month, by_number
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.content import in_full, is_ended_for_good, leaves, without_files
from gisrelay.simulations.trials.ledger import HostExport, Ledger, Name, SubmittedItem
from gisrelay.simulations.trials.milestones import Milestone
from gisrelay.simulations.trials.shortcut import checked_shortcuts
from gisrelay.simulations.trials.steps import (
    CANARY,
    AnswerDebt,
    Fetch,
    Force,
    Hand,
    HostStep,
    Repeat,
    Submit,
    org_guid,
)

_EVERY_DEBT_REQUEST = {
    "periodOfSendingRequest": {"startDate": "2025-12-01", "endDate": "2027-12-31"}
}
_HANDLER = "host"
_LOOK_EVERY_SECONDS = DAY_SECONDS / 2  # an export's rows are kept for a day


class Host:
    """A trial's host. It acts through the relay's public API, and notes it all in the ledger."""

    def __init__(self, box: Sandbox, ledger: Ledger) -> None:
        self._box = box
        self._ledger = ledger
        self._last_job: Sequence[Entry] = ()
        self._latest: dict[Name, Callable[[], None]] = {}  # submits a key's current data again
        self._forcible: dict[Name, Entry] = {}  # the current data that can be sent with force
        self._failure_rate = 0.0

    def add_handler(self, random: Random, failure_rate: float) -> None:
        """Register an outcome handler that raises at `failure_rate` until `mend_handler`."""
        self._failure_rate = failure_rate
        self._ledger.handled = []

        @self._box.relay.on_outcome(_HANDLER)
        def handle(outcome: Outcome) -> None:
            if random.random() < self._failure_rate:
                raise ValueError(f"cannot save {outcome.key}")
            assert self._ledger.handled is not None
            self._ledger.handled.append(outcome)

    def mend_handler(self, *, and_retry: bool) -> None:
        """Stop the handler from failing. Its parked outcomes stay parked unless `and_retry`."""
        self._failure_rate = 0
        if and_retry and any(each.handler for each in self._box.relay.summary().parked):
            self._box.relay.operator(CANARY).retry(f"handler:{_HANDLER}")

    def play(self, step: HostStep) -> None:
        """Play one of the host's steps."""
        match step:
            case Submit():
                self._run_job([version.entry() for version in step.versions])
            case Hand(adopt=True):
                for operation, record in step.entries:
                    self._submit(operation, [record], adopt=True)
            case Hand():
                self._ledger.by_number |= step.by_number
                self._run_job(step.entries)
            case Repeat():
                if any(is_ended_for_good(in_full(record)) for _, record in self._last_job):
                    self._ledger.reached.add(Milestone.REPEATED_ENDING)
                self._run_job(self._last_job, is_repeat=True, force=step.force)
            case Force():
                self._force(Random(step.pick))
            case AnswerDebt():
                if requests := self._box.gis.held(Kind.DEBT_REQUEST):
                    self._answer(requests[step.pick % len(requests)], step)
            case Fetch():
                self._export(org_guid(step.org))
            case _:
                assert_never(step)

    def submit_again(self) -> None:
        """Submit the current data of every key, as a host does after a restore."""
        self._last_job = ()
        for submit in list(self._latest.values()):
            submit()

    def listen(self) -> None:
        """Copy new outcomes and new incoming work from the relay's feeds to the ledger."""
        ledger, relay = self._ledger, self._box.relay
        for outcome in relay.outcomes(after=ledger.cursor):
            ledger.heard[(outcome.org, outcome.key), outcome.item] = outcome
            ledger.cursor = outcome.cursor
        ledger.incoming += relay.incoming(ledger.incoming[-1].cursor if ledger.incoming else None)

    def _submit(
        self,
        operation: str,
        records: Sequence[Data],
        *,
        adopt: bool = False,
        is_repeat: bool = False,
        force: bool = False,
    ) -> None:
        """Submit records, and note each new item in the ledger.

        The relay refuses some records, such as one whose number another key still has.
        """
        ledger = self._ledger
        # After an erasure the host forgets the resident too, and never reuses the account number.
        gone = {(org, key.removesuffix("-next")) for org, key in ledger.erased.values()}
        records = [
            each for each in records if (each["org"], each["key"].removesuffix("-next")) not in gone
        ]
        written = [by_number(n) if (n["org"], n["key"]) in ledger.by_number else n for n in records]
        if not (adopt or force) and checked_shortcuts(self._box.relay.ports, operation, written):
            ledger.reached.add(Milestone.KNOWN_BY_DIGEST)
        done = self._box.relay.submit_many(operation, written, adopt=adopt, force=force)
        refused = {each.index for each in done.refused}
        taken = (each for n, each in enumerate(records) if n not in refused)
        for record, item in zip(taken, done.items, strict=True):
            place = ((item.org, item.key), item.number)
            self._latest.pop(place[0], None)  # keeps the keys in the order of their last change
            self._latest[place[0]] = partial(self._submit, operation, [record], adopt=adopt)
            self._forcible.pop(place[0], None)
            if not adopt and operation != DEBT_ANSWERS:
                self._forcible[place[0]] = Entry(operation, record)
            if place in ledger.items:
                continue
            data, last = in_full(record), ledger.items.get((place[0], item.number - 1))
            if force and last and last.data == data:
                ledger.reached.add(Milestone.FORCED)
            files: tuple[bytes, ...] = ()
            if operation == DEBT_ANSWERS:
                files = tuple(path.read_bytes() for field, path in leaves(data) if field == "file")
                data = without_files(data)
            ledger.items[place] = SubmittedItem(
                operation, data, record["context"], self._box.now, adopt, files, is_repeat=is_repeat
            )

    def _export(self, org: str) -> None:
        """Order all of an organisation's debt requests, and read them once the export has ended."""
        export = self._box.relay.export("exportDebtSubrequests", _EVERY_DEBT_REQUEST, org=org)
        if export.id not in self._ledger.exports:
            self._ledger.exports[export.id] = HostExport(org, self._box.now)
            self._read_when_ended(export)

    def _run_job(
        self, entries: Sequence[Entry], *, is_repeat: bool = False, force: bool = False
    ) -> None:
        """Submit entries in order, and remember them for a later `Repeat`."""
        self._last_job = entries
        for operation, run in groupby(entries, key=lambda entry: entry.operation):
            self._submit(
                operation, [entry.record for entry in run], is_repeat=is_repeat, force=force
            )

    def _force(self, random: Random) -> None:
        """Submit one organisation's current data again, with force."""
        if orgs := sorted({org for org, _ in self._forcible}):
            chosen = random.choice(orgs)
            entries = [each for (org, _), each in self._forcible.items() if org == chosen]
            self._run_job(entries, is_repeat=True, force=True)

    def _answer(self, asked: Thing, step: AnswerDebt) -> None:
        """Submit an answer to a debt request, with a file if the step asks for one."""
        key = f"answer {CANARY}-{asked.serial}"
        fields: Data = {"description": f"{CANARY} {step.wording}"}
        with TemporaryDirectory() as folder:
            if step.file and _can_hash():
                path = Path(folder, f"{CANARY}.pdf")
                # Each file has its own length: only that exposes the receipt of another upload.
                path.write_bytes(
                    f"{key} {step.file}".encode().ljust(10 * asked.serial + step.file + 50)
                )
                fields["additionalFile"] = [{"file": path}]
            entry = Month(asked.org, min(asked.houses)).debt_answer(asked.guid, **fields)
            self._submit(entry.operation, [entry.record | {"key": key}])
        self._latest[asked.org, key] = partial(self._answer, asked, step)  # with a new file

    def _read_when_ended(self, export: Export) -> None:
        """Copy an export's rows to the ledger if the export has ended, or else look again later."""
        if export.id not in self._ledger.exports:  # a restore has forgotten it
            return
        if not export.progress().ended:
            self._box.machine.scheduler.after(
                _LOOK_EVERY_SECONDS, partial(self._read_when_ended, export)
            )
            return
        noted = self._ledger.exports[export.id]
        noted.read_at = self._box.now
        with suppress(IncompleteExportError):
            noted.rows.extend(export)
            noted.complete = True


def _can_hash() -> bool:
    """Return whether libgcrypt is installed.

    Without it, answers carry no file, so that simulating needs no system library.
    """
    try:
        gcrypt.library()
    except MissingComponentError:
        return False
    return True
