"""`Relay.input_files`: the steps of handing a file in, and what is known of each file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from gisrelay.adapters.sheets.writing import Kind
from gisrelay.api.input_files.drafts import Drafts
from gisrelay.api.input_files.packing import Run, rows_in, unpacked
from gisrelay.api.input_files.reading import MAX_RECORDS
from gisrelay.api.input_files.reports import PreviewReport
from gisrelay.application.intake import input_files
from gisrelay.application.ports.input_files import InputFile as InputFile
from gisrelay.application.ports.input_files import Part, StatusCount
from gisrelay.application.ports.input_files import Stage as Stage
from gisrelay.application.queries.directory import directory
from gisrelay.application.queries.reasons import Reasons
from gisrelay.application.queries.record_lines import RecordLine, record_lines
from gisrelay.application.queries.reports import outcome
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain.catalogue import CommonPhrase, Language, for_a_form
from gisrelay.domain.directory.sources import Source
from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.record.events import Status
from gisrelay.sheets.returning import Returned, reason_of, write_returned
from gisrelay.sheets.tables import tables_in
from gisrelay.sheets.templates import write_template

if TYPE_CHECKING:
    from gisrelay.relay import Relay

_NEWEST = 2**62
_MOST_HOUSES = 500


@dataclass(frozen=True, slots=True)
class FileDetails:
    """An input file now. It has no `report` once an erasure has purged it.

    It `is_held` while a process stores its records. `tallies` counts those by the status of the
    file's own version of each, and has the erased ones under None.
    """

    file: InputFile
    report: PreviewReport | None
    is_held: bool
    tallies: Mapping[Status | None, StatusCount]

    @property
    def is_draft(self) -> bool:
        """Whether the file has not been confirmed."""
        return self.file.stage is Stage.DRAFT

    def count(self, status: Status | None) -> int:
        """Return how many of the file's records have that status."""
        return self.tallies.get(status, StatusCount(0, 0)).records


class FilePage(NamedTuple):
    """Some files, newest first, and the position of the last if older ones follow."""

    files: Sequence[InputFile]
    last: int | None


class RecordPage(NamedTuple):
    """Some of a file's records, and the place of the last if more follow."""

    lines: Sequence[RecordLine]
    last: int | None


class InputFiles:
    """The files that operators hand in. `drafts` has the steps that change one.

    A method raises `NotFoundError` for a file that has expired, or is beyond the relay's limit.
    """

    def __init__(self, relay: "Relay", wake_worker: Callable[[], None]) -> None:
        self.drafts = Drafts(relay, wake_worker)
        self.layouts = tuple(relay.sheets.layouts)
        self._ports = relay.ports

    def operations(self) -> dict[str, str | None]:
        """Return the registered imports, each with its template's name. Those with one go first."""
        named = {operation: n.name for operation, n in tables_in(self._ports.recipes).items()}
        return named | {n.operation: named.get(n.operation) for n in self._ports.recipes}

    def known_houses(self, org: str | None) -> list[str]:
        """Return some of the houses of an organisation's contracts, and of the settings."""
        with read_unit(self._ports) as uow:
            known, org = directory(uow), self._ports.limit.one(org)
            listed = (
                n
                for source in (Source.CONTRACTS, Source.SUPPLY_CONTRACTS)
                for n in known.listed(source, org or "")
            )
            houses = dict.fromkeys([*listed, *(each.guid for each in known.given.houses)])
        return list(houses)[:_MOST_HOUSES]

    def write_template(self, name: str, file: BinaryIO, *, kind: Kind, language: Language) -> None:
        """Write the template that has a name such as `bills`. Raises `NotFoundError`."""
        tables = {each.name: each for each in tables_in(self._ports.recipes).values()}
        if name not in tables:
            raise NotFoundError(f"there is no template {name!r}")
        write_template(tables[name], file, kind=kind, language=language)

    def recent(self, org: str | None, before: int, most: int) -> FilePage:
        """Return the files before a position, or for 0 the newest."""
        limit = self._ports.limit
        with read_unit(self._ports) as uow:
            if not uow.tx.is_upgraded:
                return FilePage([], None)
            found = uow.tx.input_files.recent(limit.one(org), before or _NEWEST, uow.now, most + 1)
        visible = [file for _, file in found[:most] if input_files.is_visible(file, limit)]
        return FilePage(visible, found[most - 1][0] if found[most:] else None)

    def details(self, file_id: str) -> FileDetails:
        """Return a file with its report and its progress."""
        with read_unit(self._ports) as uow:
            file, tables = input_files.find(uow, file_id), uow.tx.input_files
            stored = tables.part(file_id, Part.REPORT)
            report = unpacked(stored, PreviewReport) if stored else None
            return FileDetails(
                file, report, input_files.is_held(uow, file), tables.tallies(file_id)
            )

    def records(self, file_id: str, status: Status, after: int, most: int) -> RecordPage:
        """Return the file's records with that status which follow a place in it."""
        with read_unit(self._ports) as uow:
            input_files.find(uow, file_id)
            found = list(uow.tx.input_files.records(file_id, status, after, most + 1))
            lines = record_lines(uow, [each.record for each in found[:most]])
        return RecordPage(lines, found[most - 1].place if found[most:] else None)

    def write_failed(self, file_id: str, file: BinaryIO, *, kind: Kind, language: Language) -> None:
        """Write the refused and the rejected rows as the file had them, each with its reason."""
        with read_unit(self._ports) as uow:
            input_files.find(uow, file_id)
            refused, lists = (
                uow.tx.input_files.part(file_id, n) for n in (Part.REFUSED, Part.LISTS)
            )
            failed = dict(_rejected_rows(uow, file_id, language))
        for place, runs in unpacked(refused or b"{}", dict[int, list[Run]]).items():
            failed[place] = [row._replace(reason=for_a_form(row.reason)) for row in rows_in(runs)]
        rows = [row for place in sorted(failed) for row in failed[place]]
        rows += rows_in(unpacked(lists, list[Run])) if rows and lists else ()
        write_returned(rows, file, kind=kind, language=language)


def _rejected_rows(
    uow: UnitOfWork, file_id: str, language: Language
) -> Iterator[tuple[int, list[Returned]]]:
    reasons = Reasons(uow)
    for each in uow.tx.input_files.records(file_id, Status.REJECTED, 0, MAX_RECORDS):
        if each.cells and (row := uow.tx.records.get(each.record)):
            reason = CommonPhrase.VERBATIM(text=reason_of(outcome(uow, reasons, row), language))
            rows = rows_in(unpacked(each.cells, list[Run]))
            yield each.place, [returned._replace(reason=reason) for returned in rows]
