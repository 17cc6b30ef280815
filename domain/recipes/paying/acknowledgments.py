"""The recipe for matching a payment to a bill (квитирование).

A match reads the bill for its lines, and then the payments of the bill's account for what is
matched already. A payment that is not among those is read by its GUID.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from decimal import Decimal
from typing import Any, ClassVar

from gisrelay.domain.catalogue import MatchPhrase, Text
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import OWN_ROW, Code
from gisrelay.domain.operations import ITEM, Layout
from gisrelay.domain.recipes.billing import bill_lines
from gisrelay.domain.recipes.billing.bill_lines import CAPITAL_REPAIR, DELAY, BillLine, in_kopecks
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.paying import acknowledgment_form
from gisrelay.domain.recipes.paying.acknowledgment_form import (
    AMOUNT,
    BILL,
    BILL_ID,
    CANCEL,
    PAYMENT,
)
from gisrelay.domain.recipes.paying.acknowledgment_plans import MAX_LINES, Ledger, Plan, next_plan
from gisrelay.domain.recipes.paying.acknowledgment_rows import (
    Payment,
    match_id,
    payments_in,
    rows_of,
)
from gisrelay.domain.recipes.pulling import PulledRecord, Surroundings
from gisrelay.domain.recipes.recipe import Asked
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.recipes.spellings import flag, text
from gisrelay.domain.recipes.stepped import (
    Belief,
    Done,
    Progress,
    ReadOn,
    Refuse,
    Send,
    Situation,
    Step,
    SteppedRecipe,
    Unseen,
)
from gisrelay.domain.replies import Line
from gisrelay.domain.transport_guid import relative
from gisrelay.domain.values import GUID, Data, Instant

_REQUEST, _CANCELLATION = "AcknowledgmentRequestInfo", "AckCancellation"
_PAYMENT_GUID, _BILL_ID = "NotificationsOfOrderExecutionGUID", "PaymentDocumentID"
_BILL_ROW, _SERVICE = "PaymentDocument", "ServiceID"
_PLAN, _HELD = "plan", "held"
_LINES, _BY_OTHERS = "lines", "by others"


class Acknowledgments(SteppedRecipe):
    """A match is known by its payment and its bill. One in the schema's own form has no recipe."""

    operation = "importAcknowledgment"
    export = "exportNotificationsOfOrderExecution"
    looks_up = "exportPaymentDocumentData"
    trial_mark = "the unit of a match"
    no_row = MatchPhrase.NOTHING_TO_CANCEL()
    row_elements = ("NotificationOfOrderExecutionWithStatus", "exportPaymentDocResult")
    refers_to: ClassVar = {
        PAYMENT: "importSupplierNotificationsOfOrderExecution",
        BILL: "importPaymentDocumentData",
    }
    own_example: ClassVar = {
        PAYMENT: "9a100000-0000-4000-8000-000000000001",
        BILL: "10АА000001-01-6121",
    }
    own_fields = acknowledgment_form.DESCRIBED
    known_by = f"{PAYMENT} and {BILL}"
    natural_key_field = PAYMENT
    needs_id = False
    id_pattern = rf"{GUID.pattern}/\S{{18}}"
    reads_at_most = 1
    export_may_hide_ours = True
    is_editable = False
    surveyed_through = "importAccountData"

    def own_form(self, given: Mapping[Any, Any]) -> Data | None:
        is_own = not given.keys().isdisjoint(acknowledgment_form.FIELDS)
        return acknowledgment_form.checked(given) if is_own else None

    def fits(self, content: Content) -> bool:
        return PAYMENT in content.data or CANCEL in content.data

    def checked(self, content: Content) -> Content:
        return replace(content, element=_REQUEST)

    def check_change(self, earlier: Content, later: Content, ids: Collection[str] | None) -> None:  # noqa: ARG002
        if not self.fits(earlier):
            if not (CANCEL in later.data and PAYMENT in later.data):
                raise InvalidRecordError(Problem("key", MatchPhrase.SENT_LINE_BY_LINE()))
        elif CANCEL not in later.data and later.data != earlier.data:
            raise InvalidRecordError(Problem("key", MatchPhrase.CANNOT_CHANGE()))

    def restates(self, earlier: Content, later: Content) -> bool:
        """Take a match with no sum for the pulled one that its key has."""
        if not earlier.pulled or later.pulled:
            return super().restates(earlier, later)
        return later.data.items() <= earlier.data.items()

    def personal(self, content: Content) -> set[str]:
        return set(_pair(content.data, None) or ())

    # Requests

    def batch(self, content: Content) -> object:
        return _size(content)

    def batch_limit(self, layout: Layout, content: Content) -> int:
        size = _size(content)
        return layout.items[_REQUEST] // size if size else layout.items[_CANCELLATION]

    def request(self, parts: Sequence[Part]) -> Data:
        if _size(parts[0].content):
            return {_REQUEST: [line for part in parts for line in _requests(part)]}
        pairs = ((part, _pair(part.content.data, None) or (OWN_ROW, OWN_ROW)) for part in parts)
        return {_CANCELLATION: [n.marked({_PAYMENT_GUID: p, _BILL_ID: b}) for n, (p, b) in pairs]}

    def gis_id(self, line: Line) -> str | None:  # noqa: ARG002
        return None  # the GUID of a result's line may be the bill's

    def ids(self, line: Line) -> Mapping[str, str]:  # noqa: ARG002
        return {}

    # Exports

    def reading(self, content: Content) -> object:
        return _account_of(content.data.get(BILL, ""))

    def look_up_query(self, parts: Sequence[Part]) -> Data:
        return {_BILL_ID: sorted({part.content.data[BILL] for part in parts})}

    def wider_query(self, parts: Sequence[Part]) -> Data | None:
        """Ask by account, with no month: a payment of any month may be matched to the bill."""
        account = _account_of(parts[0].content.data.get(BILL, ""))
        return {"SupplierIDs": {_SERVICE: account}} if account else None

    def query(self, parts: Sequence[Part]) -> Data:
        payment, _ = _pair(parts[0].content.data, parts[0].gis_id) or (OWN_ROW, "")
        return {"Notifications": {_PAYMENT_GUID: payment}}

    def survey(self, house: str, period: str, parents: Sequence[Row]) -> Sequence[Data]:  # noqa: ARG002
        services = sorted(row.ids[_SERVICE] for row in parents if _SERVICE in row.ids)
        return [{"SupplierIDs": {_SERVICE: each}} for each in services]

    def ours(self, content: Content) -> Row:
        data, plan, pair = content.data, _plan(content), _pair(content.data, None)
        fields = {AMOUNT: data[AMOUNT]} if AMOUNT in data else {}
        return Row(
            fields=fields,
            given=frozenset(fields),
            natural_key=match_id(*pair) if pair else None,
            closed=CANCEL in data,
            amends=CANCEL in data,
            shares=pair or (),
            rewrites=(self.trial_mark,) if plan and plan.is_trial else (),
        )

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:
        if _BILL_ID not in asked.query:
            yield from rows_of(data)
            return
        bill = data[_BILL_ROW]
        bill_lines.lines_of(bill, {"Code": "", "GUID": ""})  # an unreadable line voids the export
        is_issued = bool(flag(bill.get("Expose", "")))
        yield Row(fields={}, gis_id=text(bill[_BILL_ID]), vacant=True, closed=not is_issued)

    def holdings(self, exported: Sequence[tuple[str, Data]], asked: Asked) -> ExportIndex | None:
        rows = super().holdings(exported, asked)
        if rows is None or _BILL_ID not in asked.query:
            return rows
        # A corrected bill may share its id with its withdrawn versions, and the last row counts.
        in_order = sorted(exported, key=lambda row: "Withdraw" not in row[1][_BILL_ROW])
        return super().holdings(in_order, asked)

    def as_record(self, theirs: Row, around: Surroundings) -> PulledRecord:  # noqa: ARG002
        return PulledRecord([theirs.label], theirs.data)

    # Steps

    def codes_needed(self, content: Content, rows: ExportIndex) -> Sequence[Code]:
        row = rows.by_id(content.data[BILL])
        has_repair = row and bill_lines.has_capital_repair(row.exported[_BILL_ROW])
        return [CAPITAL_REPAIR] if has_repair else []

    def next_step(self, situation: Situation) -> Step:
        data = situation.content.data
        if CANCEL in data:
            return _cancelling(situation)
        if _LINES not in situation.notes:
            return _after_the_bill(situation)
        payments, notes = payments_in(situation.rows), dict(situation.notes)
        if situation.is_wide:
            if unclear := next((n for n in payments.values() if _hides(n, data[BILL])), None):
                return Unseen(MatchPhrase.UNCLEAR(payment=unclear.guid))
            notes[_BY_OTHERS] = json.dumps(
                _by_others(situation, payments), default=str, sort_keys=True
            )
            if data[PAYMENT] not in payments:
                return ReadOn(notes, wide=False)
        if (payment := payments.get(data[PAYMENT])) is None:
            return Unseen(MatchPhrase.PAYMENT_UNSEEN(payment=data[PAYMENT]))
        if not payment.is_clear:
            return Unseen(MatchPhrase.UNCLEAR(payment=payment.guid))
        if payment.is_annulled:
            return Refuse(MatchPhrase.PAYMENT_ANNULLED())
        return _planned(situation, payment, notes)

    def progress(self, sent: Content, gis_id: str | None, rows: ExportIndex) -> Progress:
        guid, bill = _pair(sent.data, gis_id) or ("", "")
        payment = payments_in(rows).get(guid)
        if payment is None or not payment.is_clear:
            return Progress.UNSEEN
        held = payment.by_bill.get(bill, {})
        if CANCEL in sent.data:
            return Progress.UNTOUCHED if held else Progress.COMPLETE
        if (plan := _plan(sent)) is None:  # a restore has lost it
            if not held:
                return Progress.UNTOUCHED
            is_complete = _is_surely_complete(sent.data, payment, sum(held.values(), Decimal()))
            return Progress.COMPLETE if is_complete else Progress.STEPPED
        if not plan.send:
            return Progress.PARTLY if held else Progress.STEPPED
        if held == plan.lines:
            return Progress.COMPLETE
        if held == plan.kept:
            return Progress.UNTOUCHED
        return Progress.STEPPED if held.keys() >= {*plan.send} else Progress.PARTLY

    def is_final(self, sent: Content) -> bool:
        plan = _plan(sent)
        if plan is None:
            return CANCEL in sent.data
        return not plan.is_trial and {*plan.send} == plan.named.keys()

    def has_another_way(self, sent: Content) -> bool:
        plan = _plan(sent)
        return plan is not None and plan.is_worth_another_unit

    def belief_in(self, sent: Content, read_back_at: Instant | None) -> Belief | None:
        plan = _plan(sent)
        proven_at = read_back_at or (plan and plan.proven_at)
        return Belief(plan.unit, proven_at) if plan and proven_at else None

    def in_the_way(self, keys: str | None) -> Text:
        return MatchPhrase.BILL_IS_MATCHED(keys=keys) if keys else MatchPhrase.BILL_WAS_MATCHED()


def _pair(data: Data, gis_id: str | None) -> tuple[str, str] | None:
    """Return the payment and the bill: those that the data names, or else those of the record."""
    if PAYMENT in data:
        return data[PAYMENT], data[BILL]
    payment, _, bill = (gis_id or "").partition("/")
    return (payment, bill) if bill else None


def _account_of(bill: str) -> str | None:
    found = BILL_ID.fullmatch(bill)
    return found[1] if found else None


def _plan(content: Content | None) -> Plan | None:
    stored = content.data.get(_PLAN) if content else None
    return Plan(**json.loads(stored)) if stored else None


def _size(content: Content) -> int:
    """Return how many lines the content sends. A cancellation has none."""
    plan = _plan(content)
    return min(len(plan.send), MAX_LINES) if plan else int(CANCEL not in content.data)


def _requests(part: Part) -> Iterator[Data]:
    """Yield a request for each line. Content with no plan yet is only being validated."""
    data, plan = part.content.data, _plan(part.content)
    trial = [({bill_lines.HOUSING: OWN_ROW}, "0")]
    lines = [(plan.named[key], plan.amount(key)) for key in plan.send] if plan else trial
    for number, (named, amount) in enumerate(lines):
        line = {name: value for name, value in named.items() if name != DELAY}
        yield {
            _PAYMENT_GUID: data[PAYMENT],
            "PaymentDocumentAck": {_BILL_ID: data[BILL], **line, "Amount": amount},
            **({DELAY: named[DELAY]} if DELAY in named else {}),
            ITEM: relative(part.transport_guid, number),
        }


def _cancelling(situation: Situation) -> Step:
    """Cancel the match, unless the export proves that GIS has none."""
    if (pair := _pair(situation.content.data, situation.gis_id)) is None:
        return Refuse(Acknowledgments.no_row)
    if situation.gis_id not in (None, match_id(*pair)) and "/" in str(situation.gis_id):
        return Refuse(MatchPhrase.ANOTHER_MATCH(held=str(situation.gis_id)))
    payment = payments_in(situation.rows).get(pair[0])
    is_gone = payment and payment.is_clear and pair[1] not in payment.by_bill
    data = {PAYMENT: pair[0], BILL: pair[1], CANCEL: "true"}
    return (Done if is_gone else Send)(replace(situation.content, data=data), match_id(*pair))


def _after_the_bill(situation: Situation) -> Step:
    bill = situation.content.data[BILL]
    if (row := situation.rows.by_id(bill)) is None:
        return Unseen(MatchPhrase.BILL_UNSEEN(bill=bill))
    if row.closed:
        return Unseen(MatchPhrase.BILL_NOT_ISSUED(bill=bill))
    lines = bill_lines.lines_of(row.exported[_BILL_ROW], situation.codes.get(CAPITAL_REPAIR))
    return ReadOn({_LINES: json.dumps(lines)}, wide=True)


def _hides(payment: Payment, bill: str) -> bool:
    """Return whether it cannot be told how much of the bill the payment has matched."""
    return not payment.is_clear and bill in payment.by_bill


def _by_others(situation: Situation, payments: Mapping[str, Payment]) -> dict[str, Decimal]:
    """Return what other payments have matched to the bill, by line.

    The account's export lacks a payment of another account, so our own records speak for those.
    """
    own, bill = situation.content.data[PAYMENT], situation.content.data[BILL]
    matches: dict[str, Mapping[str, Decimal | int]] = {}
    for other in situation.neighbours:
        if other.data.get(BILL) == bill:
            plan = _plan(other)
            lines = plan.lines if plan else json.loads(other.data.get(_HELD, "{}"))
            matches[other.data[PAYMENT]] = lines
    matches |= {guid: payment.by_bill.get(bill, {}) for guid, payment in payments.items()}
    sums: dict[str, Decimal] = defaultdict(Decimal)
    for guid in matches.keys() - {own}:
        for key, kopecks in matches[guid].items():
            sums[key] += kopecks
    return sums


def _planned(situation: Situation, payment: Payment, notes: Mapping[str, str]) -> Step:
    content = situation.content
    name, held = match_id(payment.guid, content.data[BILL]), payment.by_bill.get(content.data[BILL])
    ledger = Ledger(
        [BillLine(*line) for line in json.loads(notes[_LINES])],
        {key: Decimal(kopecks) for key, kopecks in json.loads(notes[_BY_OTHERS]).items()},
        held or {},
        payment.free + sum((held or {}).values()),
        payment.shown_in,
    )
    plan = next_plan(ledger, _plan(situation.sent), situation)
    if plan is None:
        lines = json.dumps({key: int(kopecks) for key, kopecks in ledger.held.items()})
        return Done(replace(content, data=content.data | {_HELD: lines}), name)
    if not isinstance(plan, Plan):
        return plan
    return Send(replace(content, data=content.data | {_PLAN: json.dumps(asdict(plan))}), name)


def _is_surely_complete(data: Data, payment: Payment, held: Decimal) -> bool:
    """Return whether a match is as the record asks, as far as the payment alone can tell."""
    if acknowledgment_form.SPLIT in data:
        return False
    return held == in_kopecks(data[AMOUNT]) if AMOUNT in data else not payment.free
