"""The part of the API that one organisation uses."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal

from gisrelay.api import ordered_diffs, surveying
from gisrelay.api.diff import Diff, Differ, DiffInput
from gisrelay.api.directory import KnownHouse, Listing
from gisrelay.api.exports import Export
from gisrelay.api.ordered_diffs import OrderedDiff
from gisrelay.api.outbox import HostConnection
from gisrelay.api.pull import Pulled, pull
from gisrelay.api.running import Running
from gisrelay.api.submitting import Item, Submissions
from gisrelay.api.surveying import OnProgress, SurveyRun, checked_period
from gisrelay.application.comparing.diff import Gap
from gisrelay.application.queries import reports
from gisrelay.application.queries.directory import house_guid, org_guid
from gisrelay.application.queries.history import HistoryEvent
from gisrelay.application.queries.house_report import Report, house_report
from gisrelay.application.queries.reports import Outcome, Summary
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.catalogue import ApiPhrase, DriftPhrase, Language
from gisrelay.domain.days import checked_month
from gisrelay.domain.directory.names import is_name
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.sheets import report_workbook
from gisrelay.sheets.options import SheetOptions

if TYPE_CHECKING:
    from gisrelay.relay import Relay


class Organisation:
    """A relay narrowed to one organisation, whose orgPPAGUID is `guid`. See `Relay.org`."""

    def __init__(
        self,
        relay: "Relay",
        start: Callable[[str], Running],
        wake_worker: Callable[[], None],
        org_ppa_guid: str,
    ) -> None:
        self._wake_worker = wake_worker
        self._relay = relay
        self._start = start
        self.guid = org_ppa_guid

    def submit(
        self,
        operation: str,
        *,
        key: str | int,
        data: Mapping[str, object],
        context: Mapping[str, object] | None = None,
        due: date | str | None = None,
        force: bool = False,
    ) -> Item:
        """Store a record durably for delivery, and return at once. Raises `InvalidRecordError`.

        `key` is the host's own name for the record, and `data` has the fields of one item of the
        operation. `context` has the fields that a request's items share, such as the house. `due`
        is the day by which GIS must have it. Submitting the same content again stores nothing new,
        but with `force` GIS is read afresh, and the record is sent if GIS shows it otherwise.

        >>> org = relay.org(ORG)
        >>> house = {"FIASHouseGuid": HOUSE}
        >>> data = {"isUOAccount": True, "Accommodation": [house], "PayerInfo": {}}
        >>> data |= {"AccountNumber": "1001", "TotalSquare": "45.5"}
        >>> org.submit("importAccountData", key="1001", context=house, data=data).new
        True
        >>> org.submit("importAccountData", key="1001", context=house, data=data).new
        False
        """
        record = {"key": key, "data": data, "context": context, "due": due}
        return _only(self.submit_many(operation, [record], force=force))

    def submit_in(
        self,
        connection: HostConnection,
        operation: str,
        *,
        key: str | int,
        data: Mapping[str, object],
        context: Mapping[str, object] | None = None,
        due: date | str | None = None,
    ) -> None:
        """Store a record inside the host's own transaction, so it is sent only if that commits.

        The relay must use the PostgreSQL database that `connection` leads to. The other arguments
        are those of `submit`. Raises `InvalidRecordError`.
        """
        record = {"key": key, "data": data, "context": context, "due": due}
        for refusal in self._relay.submit_many_in(connection, operation, [record], org=self.guid):
            raise refusal.error

    def adopt(
        self,
        operation: str,
        *,
        key: str | int,
        data: Mapping[str, object],
        context: Mapping[str, object] | None = None,
    ) -> Item:
        """Give a key to a row that GIS holds already, without changing that row.

        `data` needs only the row's natural key, or its id. Raises `InvalidRecordError`.
        """
        record = {"key": key, "data": data, "context": context}
        return _only(self.submit_many(operation, [record], adopt=True))

    def submit_many(
        self,
        operation: str,
        records: Iterable[Mapping[str, object]],
        *,
        adopt: bool = False,
        force: bool = False,
        files: str | os.PathLike[str] | None = None,
    ) -> Submissions:
        """Store this organisation's records durably. A bad one is refused, and stops no others.

        Each is a mapping of `key` and `data`, with `context` and `due` where needed. `adopt`,
        `force` and `files` are as for `Relay.submit_many`.
        """
        own = map(self._own, records)
        return self._relay.submit_many(
            operation, own, org=self.guid, adopt=adopt, force=force, files=files
        )

    def export(
        self, operation: str, query: Mapping[str, object] | None = None, *, fresh: bool = False
    ) -> Export:
        """Store a query for this organisation's data in GIS. Iterate over the result for its rows.

        If the same query is under way already, that export is taken up, unless `fresh`.
        """
        return self._relay.export(
            operation, {} if query is None else query, org=self.guid, fresh=fresh
        )

    def diff(
        self,
        operation: str,
        records: DiffInput | None = None,
        *,
        house: str | None = None,
        period: str | None = None,
        ignore: Iterable[str] = (),
        columns: Mapping[str, str] | None = None,
        values: Mapping[str, str] | None = None,
        layout: str | None = None,
        fresh: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Diff:
        """Compare records with what GIS holds now. This submits nothing, and needs no worker.

        `records` are as for `submit_many`, or the path of a file of them. Without any, the latest
        submitted ones are compared. `house` and a `period` such as `2026-12` narrow both sides.
        `ignore`, `columns`, `values` and `layout` are as in `SheetOptions`. A run that was stopped
        is taken up, unless `fresh`.

        >>> org = relay.org(ORG)
        >>> [str(line.state) for line in org.diff("importAccountData", [account]).lines]
        ['only-ours']
        >>> item = org.submit("importAccountData", **account)
        >>> relay.run_until_idle()
        >>> org.diff("importAccountData", house=HOUSE).is_clean
        True
        """
        ports = self._relay.ports
        recipe, house = (
            surveying.recipe_for(ports, operation),
            house_guid(ports, house) if house else "",
        )
        differ = Differ(self._relay, recipe, self.guid, house, checked_period(recipe, period))
        options = SheetOptions(house or None, tuple(ignore), columns or {}, values or {}, layout)
        plan = differ.plan(records, options)
        houses, gaps = self._houses_to_read(recipe, house)
        if not (portions := plan.portions(houses, ports.clock.now())):
            gaps.append(Gap(DriftPhrase.NO_HOUSES()))
        with SurveyRun(ports, self._start, self.guid, fresh=fresh, on_progress=on_progress) as run:
            return differ.compare(run, portions, gaps)

    def order_diff(
        self,
        operation: str,
        *,
        house: str | None = None,
        period: str | None = None,
        once: str | None = None,
    ) -> OrderedDiff:
        """Have a worker compare the submitted records with GIS, and return at once.

        `period` is the present month by default. Without a `house`, it covers those that are known
        already. The same comparison is taken up if it is under way, or if it has the same `once`.

        >>> org = relay.org(ORG)
        >>> item = org.submit("importAccountData", **account)
        >>> relay.run_until_idle()
        >>> ordered = org.order_diff("importAccountData", house=HOUSE)
        >>> relay.run_until_idle()
        >>> org.ordered_diff(ordered.id).result().is_clean
        True
        """
        ports, wake = self._relay.ports, self._wake_worker
        return ordered_diffs.order(
            ports, wake, self.guid, operation, house=house, period=period, once=once
        )

    def ordered_diff(self, diff_id: str) -> OrderedDiff:
        """Return a comparison that any process has ordered, by its `id`. Raises `NotFoundError`."""
        return ordered_diffs.found(self._relay.ports, self.guid, diff_id)

    def pull(
        self,
        operation: str,
        path: str | os.PathLike[str],
        *,
        house: str | None = None,
        period: str | None = None,
        fresh: bool = False,
        language: Language = "ru",
        on_progress: OnProgress | None = None,
    ) -> Pulled:
        """Write what GIS holds as records, to a new .jsonl, .xlsx or .csv file. It needs no worker.

        Submitting the file gives each row its key, and sends only the records that were edited.
        `period` is the present month by default, and `language` is that of a sheet's headings. A
        run that was stopped is taken up, unless `fresh`. Raises `SheetError` if it cannot write.

        >>> org = relay.org(ORG)
        >>> item = org.submit("importAccountData", **account)
        >>> relay.run_until_idle()
        >>> org.pull("importAccountData", "pulled.jsonl", house=HOUSE).records
        1
        """
        ports = self._relay.ports
        recipe = surveying.recipe_for(ports, operation)
        houses = partial(self._houses_to_read, recipe, house_guid(ports, house) if house else "")
        month = checked_period(recipe, period)
        with SurveyRun(ports, self._start, self.guid, fresh=fresh, on_progress=on_progress) as run:
            return pull(self._relay, run, recipe, path, houses, period=month, language=language)

    def report(self, house: str, period: str) -> Report:
        """Say whether a house's records of a month, such as `2026-11`, were placed on time.

        This calls nobody. Raises `InvalidRecordError` for a house that has none of our records.

        >>> org = relay.org(ORG)
        >>> item = org.submit("importAccountData", **account)
        >>> [each.number for each in org.report(HOUSE, "2026-11").no_bill]
        ['1001']
        """
        month = checked_month(period, "period")
        with read_unit(self._relay.ports) as uow:
            return house_report(uow, self.guid, house_guid(uow, house), month)

    def write_report(
        self,
        house: str,
        period: str,
        file: BinaryIO,
        *,
        kind: Literal["xlsx", "csv", "html"] = "xlsx",
        language: Language = "ru",
    ) -> Report:
        """Write a house's `report` to an open file, and return it.

        In a table every cell is text. `html` is the evidence bundle, which seals the log first.
        """
        found, audit = self.report(house, period), self._relay.audit
        if kind == "html":
            text = audit.export(org=self.guid, house=house, period=period, language=language)
            file.write(text.encode())
        else:
            labels = self._relay.queries.operation_labels(language)
            report_workbook.write(found, labels, file, kind, language)
        return found

    def download(self, attachment: object, to: str | os.PathLike[str], *, store: str) -> Path:
        """Fetch an attachment from GIS's file `store` into the file or folder `to`.

        `attachment` is its GUID, or the mapping that an export shows. Returns the file's path.
        """
        return self._relay.download(attachment, to, org=self.guid, store=store)

    def houses(self) -> Listing[KnownHouse]:
        """Ask GIS for this organisation's houses and their addresses. See `Relay.houses`."""
        return self._relay.houses(self.guid)

    def summary(self, *, language: Language = "en") -> Summary:
        """Count this organisation's records by status, and list what is paused, parked or late."""
        return reports.summary(self._relay.ports, self.guid, language)

    def results(self, key: str | None = None, *, operation: str | None = None) -> Iterator[Outcome]:
        """Yield the present outcome of each of this organisation's records, or of one key's."""
        return self._relay.results(key, org=self.guid, operation=operation)

    def history(
        self,
        name: str,
        *,
        raw: bool = False,
        at: datetime | None = None,
        operation: str | None = None,
    ) -> list[HistoryEvent]:
        """Return the timeline of one of this organisation's records or messages, by key or GUID.

        `raw` adds the exact bytes of each call, and `at` ends the timeline at that moment.
        """
        return self._relay.history(name, raw=raw, at=at, org=self.guid, operation=operation)

    def _houses_to_read(self, recipe: Recipe, house: str) -> tuple[list[str], list[Gap]]:
        """Return the house that was named or else the organisation's, and what that list lacks."""
        surveying.check_house(recipe, house)
        if house or recipe.own_book:
            return [house], []
        listed = self._relay.houses(self.guid)
        unread = (each for each in listed.unread if each.essential)
        gaps = [Gap(DriftPhrase.HOUSES_INCOMPLETE(reason=str(each))) for each in unread]
        return [each.guid for each in listed], gaps

    def _own(self, record: object) -> object:
        """Return the record, or a refusal in its place if it names another organisation."""
        named = record.get("org") if isinstance(record, Mapping) else None
        if is_name(named):
            try:
                named = org_guid(self._relay.ports, named)
            except InvalidRecordError as error:
                return error
        if named and str(named).strip().lower() != self.guid:
            return InvalidRecordError(Problem("org", ApiPhrase.OTHER_ORG(org=self.guid)))
        return record


def _only(done: Submissions) -> Item:
    """Return the item of a single submission, or raise its refusal."""
    if done.refused:
        raise done.refused[0].error
    return done.items[0]
