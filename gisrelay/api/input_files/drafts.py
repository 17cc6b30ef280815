"""Keeps a file as a draft with its preview, and submits it once that is confirmed."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

from gisrelay.api.input_files.packing import packed, runs_of, unpacked
from gisrelay.api.input_files.previewing import Preview, preview, refused_lines
from gisrelay.api.input_files.reading import FileLines, OpenFile, Refusal
from gisrelay.api.input_files.reports import Choices, PreviewReport
from gisrelay.api.submitting import RECORDS_PER_COMMIT
from gisrelay.application.intake import input_files
from gisrelay.application.intake.input_files import OutdatedPreviewError as OutdatedPreviewError
from gisrelay.application.intake.rehearsal import Effect
from gisrelay.application.intake.submission_batch import Stored, Witness, store_in_order
from gisrelay.application.intake.validation import Submission
from gisrelay.application.ports.input_files import FileRecord, InputFile, Part
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, write_unit
from gisrelay.domain.errors import InvalidRecordError, SchemaError, SettingsError, SheetError

if TYPE_CHECKING:
    from gisrelay.relay import Relay

_LONGEST_NAME = 200


class Drafts:
    """The steps that change an input file. Each may be taken by another process.

    A step raises `NotFoundError` for a file that has expired, or is beyond the relay's limit.
    """

    def __init__(self, relay: "Relay", wake_worker: Callable[[], None]) -> None:
        self._relay = relay
        self._ports = relay.ports
        self._wake_worker = wake_worker

    def add(self, name: str, content: bytes, choices: Choices, by: str) -> str:
        """Keep a file, preview it, and return its id. Raises `SheetError` if it is unreadable."""
        name = _plain_name(name)
        opened = OpenFile(name, content)
        # It is stored before it is previewed, so that an erasure meanwhile purges both.
        with write_unit(self._ports) as uow:
            input_files.remove_expired(uow)
            file = InputFile(
                self._ports.ids.guid(),
                name,
                len(content),
                added_by=by,
                added_at=uow.now,
                expires_at=uow.now + input_files.KEEP_DRAFT_SECONDS,
                limit=self._ports.limit.orgs,
            )
            report = PreviewReport(choices, uow.now, bool(opened.grids))
            uow.tx.input_files.put(file)
            uow.tx.input_files.put_part(file.id, Part.CONTENT, content)
            uow.tx.input_files.put_part(file.id, Part.REPORT, packed(report))
        with suppress(OutdatedPreviewError):
            self._preview(file.id, opened, choices)
        return file.id

    def revise(self, file_id: str, choices: Choices) -> None:
        """Preview a draft again, by other choices. Raises `OutdatedPreviewError`."""
        with read_unit(self._ports) as uow:
            file = input_files.find_draft(uow, file_id)
            content = _part(uow, file_id, Part.CONTENT)
        self._preview(file_id, OpenFile(file.name, content), choices)

    def discard(self, file_id: str) -> None:
        """Delete a draft. Raises `OutdatedPreviewError` if it has been confirmed."""
        with write_unit(self._ports) as uow:
            input_files.find_draft(uow, file_id)
            uow.tx.input_files.remove(file_id)

    def confirm(self, file_id: str, revision: str, by: str) -> None:
        """Submit a file as that revision of its preview read it, in an operator's name.

        A repeat does nothing, unless the first was cut short: it then finishes the work. Raises
        `OutdatedPreviewError` if the preview is not the latest, or an erasure has purged the file.
        """
        with read_unit(self._ports) as uow:
            file = input_files.find(uow, file_id)
            if not input_files.needs_submitting(uow, file, revision):
                return
            content = _part(uow, file_id, Part.CONTENT)
            report = unpacked(_part(uow, file_id, Part.REPORT), PreviewReport)
        if report.is_stopped:
            raise OutdatedPreviewError(f"the input file {file_id} has no preview to confirm")
        opened = OpenFile(file.name, content)
        try:
            read = opened.read(self._relay, report.plan)
        except (SheetError, SchemaError, SettingsError) as error:  # the settings have changed
            self._preview(file_id, opened, report.choices)
            raise OutdatedPreviewError(f"the input file {file_id} now reads otherwise") from error
        with write_unit(self._ports) as uow:
            holder = input_files.take(uow, file_id, revision, by)
            stored = input_files.stored_lines(uow, file_id)
        if holder:
            left = [index for index in range(len(read.lines)) if not stored >> index & 1]
            witness = partial(_note_stored, file_id, holder, read, left)
            refusals = self._store(read, left, Note(by), witness)
            self._finish(file_id, holder, read, report, refusals)

    def _preview(self, file_id: str, opened: OpenFile, choices: Choices) -> None:
        found = preview(self._relay, opened, choices)
        read, plan = found.lines, found.report.plan
        with write_unit(self._ports) as uow:
            file = replace(
                input_files.find_draft(uow, file_id),
                revision=self._ports.ids.guid(),
                org=plan.org or (read.orgs[0] if read and len(read.orgs) == 1 else ""),
                orgs=read.orgs if read else tuple(filter(None, [plan.org])),
                has_strays=found.has_strays or found.has_unread_parts,
                limit=self._ports.limit.orgs,
                operation=plan.operation,
                records=len(read.lines) if read else 0,
                refused=len(found.refusals),
            )
            uow.tx.input_files.put(file)
            _put_results(uow, file_id, found)
            if read and choices.columns:
                _remember(uow, plan.org or "", plan.operation, choices.columns)

    def _store(
        self, read: FileLines, left: Sequence[int], note: Note, witness: Witness
    ) -> dict[int, Refusal]:
        """Store the lines whose indexes are `left`, and return the refusals by index."""
        rest = replace(read, lines=[read.lines[index] for index in left])
        chunks = (
            [
                (index, replace(n, note=note) if isinstance(n, Submission) else n)
                for index, n in each
            ]
            for each in rest.checked(self._relay)
        )
        results = store_in_order(self._ports, chunks, RECORDS_PER_COMMIT, witness)
        try:
            return {
                index: read.lines[index].refusal(each)
                for index, each in zip(left, results, strict=True)
                if isinstance(each, InvalidRecordError)
            }
        finally:
            self._wake_worker()

    def _finish(
        self,
        file_id: str,
        holder: str,
        read: FileLines,
        report: PreviewReport,
        refusals: Mapping[int, Refusal],
    ) -> None:
        """Mark the file as submitted, and replace its preview with the actual refusals."""
        lines = {Effect.REFUSED: refused_lines(refusals)}
        found = Preview(replace(report, lines=lines), read, refusals)
        with write_unit(self._ports) as uow:
            file = input_files.hold_on(uow, file_id, holder)
            file = replace(file, records=len(read.lines), refused=len(refusals))
            input_files.finish(uow, replace(file, has_strays=found.has_strays))
            _put_results(uow, file_id, found)


def _note_stored(
    file_id: str,
    holder: str,
    read: FileLines,
    left: Sequence[int],
    uow: UnitOfWork,
    stored: Mapping[int, Stored],
) -> None:
    """Note the records of one commit, which are `stored` by their places among those `left`."""
    input_files.hold_on(uow, file_id, holder)
    receipts = {left[place]: each.receipt for place, each in stored.items()}
    input_files.note_stored(uow, file_id, receipts)
    for index, receipt in receipts.items():
        cells = packed(runs_of(read.lines[index].rows()))
        record = FileRecord(receipt.record, receipt.item, index + 1, receipt.new, cells)
        uow.tx.input_files.put_record(file_id, record)


def _put_results(uow: UnitOfWork, file_id: str, found: Preview) -> None:
    refused = {index + 1: runs_of(each.rows) for index, each in found.refusals.items()}
    lists = runs_of(found.lines.lists if found.lines else ())
    for part, value in ((Part.REPORT, found.report), (Part.REFUSED, refused), (Part.LISTS, lists)):
        uow.tx.input_files.put_part(file_id, part, packed(value) if value else None)


def _remember(uow: UnitOfWork, org: str, operation: str, chosen: Mapping[str, str | None]) -> None:
    merged = {**uow.tx.input_files.columns(org).get(operation, {}), **chosen}
    kept = {name: ours for name, ours in merged.items() if ours is not None}
    uow.tx.input_files.put_columns(org, operation, kept)


def _part(uow: UnitOfWork, file_id: str, part: Part) -> bytes:
    content = uow.tx.input_files.part(file_id, part)
    assert content is not None, "only finishing and purging delete it"
    return content


def _plain_name(name: str) -> str:
    """Return a file's own name, without its folders and without characters that cannot be seen."""
    seen = (each for each in name if not unicodedata.category(each).startswith("C"))
    return PureWindowsPath("".join(seen)).name.strip()[-_LONGEST_NAME:]
