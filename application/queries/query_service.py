"""The read side of the console and the command: one method for each thing that they show."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from gisrelay.application.ports import Ports
from gisrelay.application.ports.receipts import ComparedLines, Receipt
from gisrelay.application.queries import (
    action_previews,
    attention_groups,
    comparisons,
    details,
    incoming_lines,
    incoming_lists,
)
from gisrelay.application.queries.action_previews import ActionPreview, is_within_limit
from gisrelay.application.queries.attention_groups import AttentionReport, Group
from gisrelay.application.queries.board import Board, BoardPlace, board, house_with_records
from gisrelay.application.queries.choices import FormOptions, choices, own_house
from gisrelay.application.queries.comparisons import Comparison, ComparisonPage
from gisrelay.application.queries.details import MessageDetails, RecordDetails
from gisrelay.application.queries.directory import house_guid, known_orgs, org_guid, read_directory
from gisrelay.application.queries.failed_handlers import FailedOutcome, failed_outcomes
from gisrelay.application.queries.house_month import houseless, require_index
from gisrelay.application.queries.house_report import Report, ReportPart, house_report
from gisrelay.application.queries.incoming_lines import IncomingLine
from gisrelay.application.queries.incoming_lists import IncomingFilter, IncomingPage, IncomingPlace
from gisrelay.application.queries.lookup import Found, load
from gisrelay.application.queries.obstacles import Obstacles, obstacles
from gisrelay.application.queries.overview import Overview, overview
from gisrelay.application.queries.record_lines import RecordLine, record_lines
from gisrelay.application.queries.record_lists import Filter, ListPage, Place, list_page
from gisrelay.application.queries.reports import Outcome, PausedWork, paused_work, pauses_of
from gisrelay.application.queries.search import FoundOrganisation, Matches, search
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.catalogue import Language
from gisrelay.domain.days import day_of
from gisrelay.domain.directory.directory import Directory
from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.record.state import Record


class QueryService:
    """Answers each query from one consistent view of the database, in plain values.

    A method that takes a `stream` raises `NotFoundError` unless it is of the right kind. Under a
    limit to some organisations, so does any method for whatever is another's, and an `org` of None
    means the caller's only one.
    """

    def __init__(self, ports: Ports) -> None:
        self._ports = ports
        self._limit = ports.limit

    @property
    def lease_seconds(self) -> float:
        """How long a worker that was killed can keep others from its job."""
        return self._ports.timing.lease

    def operation_labels(self, language: Language) -> Mapping[str, str]:
        """Return the everyday name of each registered operation, the host's own included."""
        return self._ports.recipes.labels(language)

    def operation_named(self, name: str) -> str:
        """Return the operation that a kind such as `bills` stands for, or else the name itself."""
        return self._ports.recipes.operation_named(name)

    def directory(self) -> Directory:
        """Return the names of organisations and the addresses of houses that are known now."""
        return read_directory(self._ports)

    def org_guid(self, org: object, field: str = "org") -> str:
        """Return the orgPPAGUID that a user's value is or names. Raises `InvalidRecordError`."""
        return org_guid(self._ports, org, field)

    def house_guid(self, house: object, field: str = "house") -> str:
        """Return the FIAS GUID that a user's value is or names. Raises `InvalidRecordError`."""
        return house_guid(self._ports, house, field)

    def overview(self, org: str | None) -> Overview:
        """Return the counts, pauses and deadlines of one organisation, or of all."""
        with read_unit(self._ports) as uow:
            return overview(uow, self._limit.one(org))

    def attention(self, org: str | None) -> AttentionReport:
        """Return the groups of records that need attention."""
        with read_unit(self._ports) as uow:
            return attention_groups.attention_report(uow, self._limit.one(org))

    def obstacles(self, org: str | None, skipped_pauses: int = 0) -> Obstacles:
        """Return what holds delivery back, and what is overdue."""
        with read_unit(self._ports) as uow:
            return obstacles(uow, self._limit.one(org), skipped_pauses)

    def list_page(self, wanted: Filter | Group, after: Place | None, limit: int) -> ListPage:
        """Return a page of the records that a filter picks, or of those in a group."""
        with read_unit(self._ports) as uow:
            return list_page(uow, wanted._replace(org=self._limit.one(wanted.org)), after, limit)

    def kinds_of_work(self) -> list[tuple[str, str]]:
        """Return each pair of an organisation and an operation that has records."""
        with read_unit(self._ports) as uow:
            counts = uow.tx.records.count(None)
        return sorted({(org, work) for org, work, _, _ in counts if self._limit.allows(org)})

    def today(self) -> str:
        """Return today's date in Moscow, by the database's clock."""
        return day_of(self._ports.clock.now())

    def board(self, org: str | None, period: str, place: BoardPlace) -> Board:
        """Return a page of the houses, each with how much of the month it has placed."""
        with read_unit(self._ports) as uow:
            return board(uow, self._limit.one(org), period, place)

    def house_with_records(self, org: str | None, house: str) -> tuple[str, str]:
        """Return the organisation and the house that an address or a GUID means.

        Raises `InvalidRecordError` unless just one organisation has records there.
        """
        with read_unit(self._ports) as uow:
            return house_with_records(uow, self._limit.one(org), house)

    def house_report(self, org: str, house: str, period: str, part: ReportPart) -> Report:
        """Return a part of a house's report. Raises `InvalidRecordError` if it has no records."""
        with read_unit(self._ports) as uow:
            return house_report(uow, org_guid(uow, org), house, period, part)

    def houseless(self, org: str, period: str) -> list[RecordLine]:
        """Return the first of a month's records that are in no known house."""
        with read_unit(self._ports) as uow:
            require_index(uow)
            return record_lines(uow, houseless(uow, org_guid(uow, org), period))

    def rejected_in(self, group: Group) -> Iterator[Outcome]:
        """Yield the outcomes of a group's rejected records, read a page at a time."""
        return attention_groups.rejected_in(self._ports, self._own(group))

    def search(self, query: str, after: int, limit: int) -> Matches | Found | FoundOrganisation:
        """Return what a query names exactly, or else the records that match it."""
        with read_unit(self._ports) as uow:
            return search(uow, query, after, limit)

    def require_record(self, stream: str) -> str:
        """Check that a stream is a record's, and return that record's organisation."""
        with read_unit(self._ports) as uow:
            return load(uow, stream, Record).org

    def record(self, stream: str, at: datetime | None, *, raw: bool) -> RecordDetails:
        """Return a record with its timeline, and a snapshot of it as of `at`."""
        with read_unit(self._ports) as uow:
            return details.record_details(uow, stream, at, raw=raw)

    def message(self, stream: str, skipped: int = 0) -> MessageDetails:
        """Return a message with its raw timeline, and a page of its records after the `skipped`."""
        with read_unit(self._ports) as uow:
            return details.message_details(uow, stream, skipped)

    def preview(self, action: str, target: Group | str) -> ActionPreview | None:
        """Preview an action on a group or a record's stream. Returns None if it does not fit."""
        with read_unit(self._ports) as uow:
            if isinstance(target, Group):
                return action_previews.preview_on_group(uow, action, self._own(target))
            return action_previews.preview_on_record(uow, action, target)

    def receipt(self, receipt: str) -> Receipt:
        """Return what came of a finished action. Raises `NotFoundError` once that is forgotten."""
        with read_unit(self._ports) as uow:
            found = uow.tx.receipts.get(receipt)
            if not (found and found.is_finished and is_within_limit(uow, found)):
                raise NotFoundError(f"there is no receipt {receipt}")
        return found

    def lines(self, subjects: Sequence[str]) -> list[RecordLine]:
        """Return a list's line for each of those records or jobs."""
        with read_unit(self._ports) as uow:
            return record_lines(uow, subjects)

    def known_orgs(self) -> list[str]:
        """Return the organisations that have records, rights, a feed or a setting."""
        with read_unit(self._ports) as uow:
            return known_orgs(uow)

    def choices(self) -> FormOptions:
        """Return the houses and the kinds of record for a form to offer."""
        with read_unit(self._ports) as uow:
            return choices(uow)

    def own_house(self, org: str | None, house: str) -> str:
        """Return the GUID of an organisation's house, or anyone's. Raises `InvalidRecordError`."""
        with read_unit(self._ports) as uow:
            return own_house(uow, self._limit.one(org), house)

    def comparisons(self, org: str | None) -> list[Comparison]:
        """Return the last few comparisons that were ordered."""
        with read_unit(self._ports) as uow:
            return comparisons.recent(uow, self._limit.one(org))

    def find_comparison(self, comparison: str) -> Comparison:
        """Return a comparison by its id. Raises `NotFoundError`."""
        with read_unit(self._ports) as uow:
            return comparisons.find(uow, comparison)

    def comparison(self, comparison: str, state: str, after: int, limit: int) -> ComparisonPage:
        """Return how far a comparison has come, or a page of its lines in one state."""
        with read_unit(self._ports) as uow:
            return comparisons.comparison_page(uow, comparison, state, after, limit)

    def preview_repair(self, comparison: str, state: str, line: int | None) -> ActionPreview | None:
        """Preview sending one line's record again, or all in a state. None if it does not fit."""
        with read_unit(self._ports) as uow:
            return comparisons.preview_repair(uow, ComparedLines(comparison, state), line)

    def incoming_page(
        self, wanted: IncomingFilter, after: IncomingPlace | None, limit: int
    ) -> IncomingPage:
        """Return a page of an incoming feed, with how that feed stands."""
        own = wanted._replace(org=self._limit.one(wanted.org))
        with read_unit(self._ports) as uow:
            return incoming_lists.incoming_page(uow, own, after, limit)

    def all_incoming(self, wanted: IncomingFilter, most: int) -> list[IncomingLine] | None:
        """Return all the lines that a filter picks, or None if there are more than `most`."""
        own = wanted._replace(org=self._limit.one(wanted.org))
        with read_unit(self._ports) as uow:
            return incoming_lists.all_incoming(uow, own, most)

    def debt_request(self, org: str, gis_id: str) -> IncomingLine:
        """Return an incoming debt request with its answer. Raises `NotFoundError`."""
        with read_unit(self._ports) as uow:
            return incoming_lines.debt_request(uow, org, gis_id)

    def last_executor(self, org: str) -> str:
        """Return the employee's GUID in an organisation's last accepted answer, if there is one."""
        with read_unit(self._ports) as uow:
            return incoming_lines.last_executor(uow, self._limit.checked(org, "org"))

    def pause(self, pause_id: str) -> PausedWork | None:
        """Return the pause with that id, if it is in force."""
        with read_unit(self._ports) as uow:
            shown = (paused_work(uow, each) for each in pauses_of(uow, None))
            return next((each for each in shown if each.id == pause_id), None)

    def failed_outcomes(
        self, org: str | None, after: tuple[str, int], limit: int
    ) -> Sequence[FailedOutcome]:
        """Return the outcomes that handlers have failed on, after a handler's name and a cursor."""
        with read_unit(self._ports) as uow:
            return failed_outcomes(uow, self._limit.one(org), after, limit)

    def _own(self, group: Group) -> Group:
        return group._replace(org=self._limit.one(group.org))
