"""Incoming rows as the lines of a list, with the records of ours that each is about."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from gisrelay.application.claims import id_claim
from gisrelay.application.ports.read_models import IncomingRow
from gisrelay.application.queries.directory import directory
from gisrelay.application.queries.record_lines import RecordLine, record_lines
from gisrelay.application.queries.referents import Referent, Referents
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import debt_answers, feed_rows
from gisrelay.domain.debt_answers import DebtAnswer
from gisrelay.domain.errors import DamagedStreamError, NotFoundError
from gisrelay.domain.feed_rows import DebtRequest, Payment, Reading
from gisrelay.domain.feeds import DEBT_ANSWERS, annulment_of
from gisrelay.domain.incoming import Feed
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Data, Instant


@dataclass(frozen=True, slots=True)
class Answer:
    """The record that answers a debt request, and what it `says`, unless it revokes an answer.

    It `stands` if GIS holds it, or yet may.
    """

    line: RecordLine
    says: DebtAnswer | None
    stands: bool
    note: Note | None = None  # of the operator who gave it


@dataclass(frozen=True, slots=True)
class IncomingLine:
    """A reading, a payment or a debt request. A payment `is_annulled` if a later row undoes it."""

    org: str
    gis_id: str
    dated: Instant
    received_at: Instant
    facts: Reading | Payment | DebtRequest
    house: str
    address: str = ""
    meter: Referent | None = None
    account: Referent | None = None
    bill: Referent | None = None
    is_annulled: bool = False
    due: Instant | None = None
    is_late: bool = False
    answer: Answer | None = None
    is_answered: bool = False  # as GIS last showed it, whoever gave the answer

    @property
    def can_be_answered(self) -> bool:
        """Whether it is a request that has no answer, of ours or of anyone else's."""
        return isinstance(self.facts, DebtRequest) and not (self._has_ours or self.is_answered)

    @property
    def _has_ours(self) -> bool:
        return bool(self.answer and self.answer.stands)

    @property
    def request_state(self) -> str:
        """The status of our answer, or else `open`, `late` or answered `elsewhere`."""
        if self.is_answered and not self._has_ours:
            return "elsewhere"
        record = self.answer.line.record if self.answer and self.answer.says else None
        if record is None or (record.status is Status.CANCELLED and self.can_be_answered):
            return "late" if self.is_late else "open"
        return Status.ACCEPTED if record.status is Status.CANCELLED else record.status

    @property
    def payment_state(self) -> str:
        """Whether a payment's line is an `annulment`, or was `annulled`. Otherwise it is empty."""
        if isinstance(self.facts, Payment) and self.facts.is_annulment:
            return "annulment"
        return "annulled" if self.is_annulled else ""


def incoming_lines(uow: UnitOfWork, rows: Sequence[IncomingRow]) -> list[IncomingLine]:
    """Return a line for each row, in the same order."""
    reader = _Reader(uow)
    return [reader.line(row) for row in rows]


def debt_request(uow: UnitOfWork, org: str, gis_id: str) -> IncomingLine:
    """Return an organisation's debt request. Raises `NotFoundError`."""
    row = uow.tx.incoming.get(org, Feed.DEBT_REQUESTS, gis_id)
    if not (row and row.page and uow.ports.limit.allows(org)):
        raise NotFoundError(f"no debt request {gis_id} has come in for the organisation {org}")
    return _Reader(uow).line(row)


def last_executor(uow: UnitOfWork, org: str) -> str:
    """Return the employee's GUID in the last answer that GIS accepted, or "" if there is none."""
    for stream in uow.tx.records.latest_accepted(org, DEBT_ANSWERS, 1):
        with suppress(DamagedStreamError):  # `audit verify` reports it
            says = _said_by(uow, uow.record(stream))
            return says.executor if says else ""
    return ""


class _Reader:
    """Makes lines within one unit of work. Many rows name one account or house."""

    def __init__(self, uow: UnitOfWork) -> None:
        self._uow = uow
        self._address = cache(directory(uow).houses.of)
        self._referents = cache(lambda org: Referents(uow, org))
        self._ours = cache(lambda org, gis_id: gis_id and self._referents(org).of_id(gis_id))

    def line(self, row: IncomingRow) -> IncomingLine:
        assert row.page, "erased rows are left out"
        (data,) = self._uow.vault.rows(row.page)
        facts = _FACTS[Feed(row.feed)](data)
        line = IncomingLine(row.org, row.gis_id, row.dated, row.received_at, facts, facts.house)
        match facts:
            case Reading():
                meter = self._ours(row.org, row.gis_id)
                account = meter and self._referents(row.org).account_of(meter.record)
                line = replace(line, meter=meter, account=account)
            case Payment():
                account, bill = (
                    self._ours(row.org, n) or None for n in (facts.account, facts.bill)
                )
                is_annulled = self._uow.tx.incoming.has(
                    row.org, Feed.PAYMENTS, annulment_of(row.gis_id)
                )
                line = replace(line, account=account, bill=bill, is_annulled=is_annulled)
            case DebtRequest():
                is_late = row.due is not None and row.due < self._uow.now
                line = replace(
                    line,
                    due=row.due,
                    is_late=is_late,
                    answer=self._answer(row, facts),
                    is_answered=bool(row.is_answered),
                )
        house = line.house or self._house_of(line.meter, line.account, line.bill)
        return replace(line, house=house, address=(house and self._address(house)) or "")

    def _house_of(self, *ours: Referent | None) -> str:
        rows = (self._uow.tx.records.get(each.record) for each in ours if each)
        return next((row.house for row in rows if row and row.house), "")

    def _answer(self, row: IncomingRow, request: DebtRequest) -> Answer | None:
        """Return the record that answers a request, found by the request's id or by its key."""
        uow, key = self._uow, debt_answers.key_for(row.gis_id, request)
        owner = uow.tx.claims.rival("", row.org, DEBT_ANSWERS, id_claim(row.gis_id))
        if not (stream := owner or uow.tx.records.find(row.org, DEBT_ANSWERS, key)):
            return None
        (line,) = record_lines(uow, [stream])
        try:
            record = uow.record(stream)
        except DamagedStreamError:  # `audit verify` reports it
            return Answer(line, None, stands=True)
        says = _said_by(uow, record)
        is_void = record.shown.status in (Status.REJECTED, Status.CANCELLED) and not record.accepted
        ref = record.items[-1].submitted.note
        return Answer(
            line, says, says is not None and not is_void, uow.vault.note(ref) if ref else None
        )


def _said_by(uow: UnitOfWork, record: Record) -> DebtAnswer | None:
    item = record.current or record.accepted or record.shown
    return debt_answers.answer_in(uow.vault.content(item.submitted.content).data)


_FACTS: dict[Feed, Callable[[Data], Reading | Payment | DebtRequest]] = {
    Feed.READINGS: feed_rows.reading,
    Feed.PAYMENTS: feed_rows.payment,
    Feed.DEBT_REQUESTS: feed_rows.debt_request,
}
