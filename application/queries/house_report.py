"""The report of a house and a month: when each record was due and accepted, and what is missing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from gisrelay.application.ports.house_index import HouseEntry
from gisrelay.application.queries import house_month
from gisrelay.application.queries.directory import directory
from gisrelay.application.queries.house_month import COUNTED, Coverage, HouseMonth, Tally
from gisrelay.application.queries.reports import moment, moment_if_any
from gisrelay.application.record_terms import terms_of
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import (
    CONSOLE_EVENTS,
    CONSOLE_PAGES,
    REPORT_WORDS,
    DeadlinePhrase,
    Language,
)
from gisrelay.domain.days import MOSCOW
from gisrelay.domain.directory.names import natural_order
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.record.events import Basis, Status
from gisrelay.domain.search_terms import TermKind
from gisrelay.domain.timeliness.contents import RecordKind
from gisrelay.domain.timeliness.placing import Timeliness, placing_of

_REMARKED_TIMES = ("earlier_due", "placed_before_at", "corrected_at", "withdrawn_at")


@dataclass(frozen=True, slots=True)
class ReportLine:
    """Whether one record was placed on time. `status` is the record's now, and `record` its id.

    `accepted_at` is when gisrelay first learnt that GIS held the record, on the evidence that
    `basis` names, and `due` is the deadline that it had then. `on_time` is True or False once that
    is decided, and `timeliness` says more. `earlier_due` is set if the deadline has been put off.
    `placed_before_at` is the first acceptance of what the key held for the month before it was
    withdrawn, or before it passed to another meter.
    """

    operation: str
    key: str
    status: Status
    due: datetime | None
    accepted_at: datetime | None
    on_time: bool | None
    timeliness: Timeliness
    basis: Basis | None
    due_by_rule: bool
    earlier_due: datetime | None
    placed_before_at: datetime | None
    corrected_at: datetime | None
    withdrawn_at: datetime | None
    drifted: bool
    record: str

    def remarks(self, language: Language = "en") -> list[str]:
        """Return, in `en` or `ru`, what an inspector should know besides the two times."""
        words = REPORT_WORDS.templates(language)["remarks"]
        times = {name: getattr(self, name) for name in _REMARKED_TIMES}
        told = [
            words[name].format(time=in_moscow(at, language)) for name, at in times.items() if at
        ]
        if self.basis not in (None, Basis.RESULT):
            basis = CONSOLE_EVENTS.text(f"basis.{self.basis}").render(language)
            told.insert(0, words["basis"].format(basis=basis))
        if self.accepted_at and self.status is not Status.ACCEPTED:
            told.append(words["earlier_version"])
        return [*told, words["drifted"]] if self.drifted else told


@dataclass(frozen=True, slots=True)
class Lacking:
    """An account that has no bill in GIS for the month, or a meter that has no reading.

    `number` is the account's number or the meter's serial number. `submitted` is the bill or the
    reading that GIS has not accepted, or that was withdrawn, if there is one.
    """

    key: str
    number: str
    record: str
    submitted: ReportLine | None


@dataclass(frozen=True, slots=True)
class Report:
    """A house's month as it stood at `made_at`. Get one from `Organisation.report`.

    `lines` has the month's readings, bills and payments, and any other record that was due in it.
    `no_bill` has the open accounts, and `no_reading` the live meters, for which GIS has accepted
    none. `counts` has a `Coverage` for `accounts`, `readings`, `bills` and `payments`. With
    `has_houseless`, the month also has records in no known house, which no report shows.
    """

    org: str
    org_name: str | None
    house: str
    address: str | None
    period: str
    made_at: datetime
    counts: Mapping[RecordKind, Coverage]
    lines: Sequence[ReportLine]
    no_bill: Sequence[Lacking]
    no_reading: Sequence[Lacking]
    has_houseless: bool


class Shown(StrEnum):
    """Which count of a `Coverage` to list the records of."""

    EXPECTED = "expected"
    PLACED = "placed"
    MISSING = "missing"
    LATE = "late"


class ReportPart(NamedTuple):
    """Narrows a report to the records behind one count of one `kind`. `stretch` picks a page."""

    kind: RecordKind | None = None
    shown: Shown = Shown.EXPECTED
    stretch: slice = slice(None)


def house_report(
    uow: UnitOfWork, org: str, house: str, period: str, part: ReportPart | None = None
) -> Report:
    """Return the report, or a part of it. Raises `InvalidRecordError` for a house with no record.

    An empty report for a mistyped house would look as if nothing were missing.
    """
    house_month.require_index(uow)
    if org not in uow.tx.console_queries.orgs_in_house(house):
        raise InvalidRecordError(Problem("house", DeadlinePhrase.UNKNOWN_HOUSE(house=house)))
    month, known, part = HouseMonth(uow, org, house, period), directory(uow), part or ReportPart()
    tallies = {kind: month.tally(kind) for kind in COUNTED}
    entries = _behind(tallies[part.kind], part.shown) if part.kind else month.entries()

    def lacking(kind: RecordKind) -> list[Lacking]:
        if part.kind not in (None, kind) or part.shown in (Shown.PLACED, Shown.LATE):
            return []
        submitted = dict(tallies[kind].lacking)
        return [_lacking(uow, n, submitted[n]) for n in _loaded(uow, [*submitted], part.stretch)]

    return Report(
        org,
        known.orgs.of(org),
        house,
        known.houses.of(house),
        period,
        moment(uow.now),
        {kind: tally.coverage for kind, tally in tallies.items()},
        [_line(uow, each.record) for each in _loaded(uow, entries, part.stretch)],
        lacking(RecordKind.BILLS),
        lacking(RecordKind.READINGS),
        bool(house_month.houseless(uow, org, period)),
    )


def in_moscow(at: datetime | None, language: Language) -> str:
    """Return a time as the console and the report write it, or an empty string for none."""
    form = CONSOLE_PAGES.text("times.second").render(language)
    return at.astimezone(MOSCOW).strftime(form) if at else ""


def _behind(tally: Tally, shown: Shown) -> Sequence[HouseEntry]:
    return {
        Shown.EXPECTED: [*tally.placed, *tally.unplaced],
        Shown.PLACED: tally.placed,
        Shown.MISSING: tally.unplaced,
        Shown.LATE: tally.late,
    }[shown]


def _loaded(uow: UnitOfWork, entries: Sequence[HouseEntry], stretch: slice) -> list[HouseEntry]:
    """Sort entries by kind and key, and fetch the records of a stretch of them."""
    keys, kinds = uow.tx.house_index.keys([each.record for each in entries]), list(RecordKind)

    def order(entry: HouseEntry) -> tuple[object, ...]:
        return kinds.index(entry.kind), natural_order(keys[entry.record], entry.record)

    wanted = sorted(entries, key=order)[stretch]
    uow.prefetch([each.record for each in wanted], to_change=False)
    return wanted


def _line(uow: UnitOfWork, stream: str) -> ReportLine:
    record = uow.record(stream)
    placing = placing_of(record)
    timeliness = placing.timeliness(uow.now)
    return ReportLine(
        operation=record.operation,
        key=uow.vault.text(record.key),
        status=record.shown.status,
        due=moment_if_any(placing.due),
        accepted_at=moment_if_any(placing.accepted_at),
        on_time=timeliness.on_time,
        timeliness=timeliness,
        basis=placing.basis,
        due_by_rule=placing.is_by_rule,
        earlier_due=moment_if_any(
            placing.earliest_due if placing.earliest_due != placing.due else None
        ),
        placed_before_at=moment_if_any(placing.placed_before_at),
        corrected_at=moment_if_any(placing.corrected_at),
        withdrawn_at=moment_if_any(placing.withdrawn_at),
        drifted=record.drift is not None,
        record=stream,
    )


def _lacking(uow: UnitOfWork, parent: HouseEntry, child: HouseEntry | None) -> Lacking:
    record = uow.record(parent.record)
    terms = terms_of(record, uow.vault)
    number = next((text for kind, text in terms if kind in (TermKind.ACCOUNT, TermKind.SERIAL)), "")
    submitted = _line(uow, child.record) if child else None
    return Lacking(uow.vault.text(record.key), number, record.id, submitted)
