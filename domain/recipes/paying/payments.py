"""The recipe for payments that the supplier took itself (извещения о принятии распоряжений)."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import ClassVar

from gisrelay.domain.catalogue import RecipePhrase
from gisrelay.domain.content import Content
from gisrelay.domain.days import Day
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import Way
from gisrelay.domain.recipes.by_date import STRAY, ByDate
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.paying import payment_dates
from gisrelay.domain.recipes.pulling import PulledRecord, Surroundings
from gisrelay.domain.recipes.recipe import Asked, Recipe
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.recipes.spellings import caseless, day, flag, text
from gisrelay.domain.values import Data

_BILL, _SERVICE = "PaymentDocumentID", "ServiceID"
_ORDER, _ORDER_IN_A_RESULT = "OrderID", "UniqueNumber"
_BILL_ID = re.compile(r"(\S{10}-\d{2})-\S{4}")
_CANCEL, _CANCELLED_ON = "Cancel", "CancellationDate"
_GUID = "NotificationsOfOrderExecutionGUID"
_ANNULLED_LABEL = "аннулирован"
_KOPECKS = 100  # an import is in roubles, and the export in kopecks


def _day_paid(content: Content) -> Day | None:
    try:
        return Day.fromisoformat(day(content.data.get("OrderDate", "")))
    except ValueError:  # an annulment has none, and XSD has years that Python lacks
        return None


def _stray_twin(content: Content) -> str:
    return _stray(content.data, Decimal(content.data["Amount"]) * _KOPECKS)


def _price(query: Data) -> int:
    """Count an account's export twice, since it brings every payment that the account has had."""
    return 2 if _SERVICE in query["SupplierIDs"] else 1


class Payments(Recipe):
    """A payment has no natural key, so read-back accepts only a new row that must be ours."""

    operation = "importSupplierNotificationsOfOrderExecution"
    export = payment_dates.EXPORT
    row_elements = ("NotificationOfOrderExecutionWithStatus",)
    known_by = "nothing that an import can carry, so only a pulled one can be adopted"
    referred_as: ClassVar = {_GUID: None, _ORDER: _ORDER_IN_A_RESULT}
    export_may_hide_ours = True
    by_month = True
    is_editable = False
    surveyed_through = "importAccountData"
    ended_by = "importNotificationsOfOrderExecutionCancellation"
    ending_flag = _CANCEL
    ending_id = _ORDER_IN_A_RESULT
    spans_houses = True
    by_date = ByDate(
        payment_dates.PAGED_EXPORT,
        payment_dates.queries,
        payment_dates.page_of,
        _day_paid,
        _stray_twin,
        _price,
        _SERVICE,
    )

    def checked(self, content: Content) -> Content:
        if _CANCEL in content.data and _ORDER in content.data:
            raise InvalidRecordError(Problem(f"data.{_ORDER}", RecipePhrase.ANNULLED_BY_KEY()))
        return content

    def item(self, part: Part) -> Data:
        data = part.content.data
        if _CANCEL not in data:
            return data
        # A trial part, which is only validated, has neither a day nor a snapshot.
        order_id = part.memo[_ORDER_IN_A_RESULT] if part.day else "0"
        given = {name: value for name, value in data.items() if name != _CANCEL}
        return {_ORDER: order_id, _CANCELLED_ON: part.day or "2000-01-01"} | given

    def check_change(self, earlier: Content, later: Content, ids: Collection[str] | None) -> None:  # noqa: ARG002
        if _CANCEL not in later.data:
            raise InvalidRecordError(Problem("key", RecipePhrase.SECOND_PAYMENT()))

    def restates(self, earlier: Content, later: Content) -> bool:
        """Take the host's own payment for the pulled one that its key has, if the two are equal."""
        if not earlier.pulled or later.pulled:
            return super().restates(earlier, later)
        was, now = self.ours(earlier), self.ours(later)
        return (was.view, was.likeness) == (now.view, now.likeness)

    def reading(self, content: Content) -> object:
        return _paid_for(content.data)

    def query(self, parts: Sequence[Part]) -> Data:
        if _CANCEL in parts[0].content.data:
            return {"Notifications": {_GUID: parts[0].gis_id}}
        return {"SupplierIDs": _paid_for(parts[0].content.data)}

    def period(self, content: Content) -> str:
        return day(content.data.get("OrderDate", ""))[:7]

    def survey(self, house: str, period: str, parents: Sequence[Row]) -> Sequence[Data]:  # noqa: ARG002
        """Ask for every month, since the query's own is the bill's and not that of the payment."""
        services = sorted(row.ids[_SERVICE] for row in parents if _SERVICE in row.ids)
        return [{"SupplierIDs": {_SERVICE: each}} for each in services]

    def is_a_record(self, theirs: Row) -> bool:
        return theirs.reported_by_us and not theirs.closed

    def ours(self, content: Content) -> Row:
        data = content.data
        if _CANCEL in data:
            return Row(fields={}, given=frozenset(), closed=True, amends=True)
        amount = Decimal(data.get("Amount", 0)) * _KOPECKS
        paid_for = filter(None, [*_paid_for(data).values(), _account_of(data.get(_BILL, ""))])
        return _row(data, list(paid_for), amount, is_ours=True)

    def wider_query(self, parts: Sequence[Part]) -> Data | None:
        """Ask by account, since the money may be reported for it, or for the bill's earlier id."""
        account = _account_of(parts[0].content.data.get(_BILL, ""))
        return {"SupplierIDs": {_SERVICE: account}} if account else None

    def resembles(self, content: Content, theirs: Row) -> bool:
        """Compare only the sum, since a bank's report for that account and day may be this payment.

        An operator then decides whether it is.
        """
        if _CANCEL in content.data:
            return theirs.closed
        return self.ours(content).fields["kopecks"] == theirs.fields["kopecks"]

    def listed_with(self, content: Content) -> Collection[str]:
        return [_likeness(each, "") for each in _paid_for(content.data).values()]

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:
        order = data["OrderInfo"]
        asked_for = asked.query.get("SupplierIDs")
        named = {_BILL: order.get(_BILL), _SERVICE: account_named_in(order)}
        paid_for = asked_for or {name: text(value) for name, value in named.items() if value}
        row = _row(
            order,
            paid_for.values(),
            Decimal(order["Amount"]),
            is_ours=caseless(data["orgPPAGUID"]) == asked.org,
            gis_id=caseless(data[_GUID]),
            closed=text(data["AckStatus"]) == payment_dates.ANNULLED,
        )
        if not asked_for and _SERVICE not in paid_for:
            row = replace(row, likeness=(*row.likeness, _stray(order, Decimal(order["Amount"]))))
        shown = (
            f"{roubles(order['Amount'])} ₽",
            day(order.get("OrderDate", "")),
            row.fields["bill"],
            _ANNULLED_LABEL if row.closed else "",
        )
        label = " · ".join(map(str, filter(None, shown)))
        period = day(order.get("OrderDate", ""))[:7]
        yield replace(row, label=label, period=period, memo={**paid_for, **row.ids})

    def as_record(self, theirs: Row, around: Surroundings) -> PulledRecord:
        order, service = theirs.exported["OrderInfo"], theirs.memo[_SERVICE]
        paid_on, amount = day(order["OrderDate"]), roubles(order["Amount"])
        account = around.id_with(Way.ACCOUNT, service)
        data: Data = {"OrderDate": paid_on, "Amount": amount}
        if _BILL in order:
            data[_BILL] = order[_BILL]
        else:
            named = around.reference(Way.ACCOUNT, account)
            data[_SERVICE] = named if isinstance(named, dict) else service
        if "Year" in order and "Month" in order:
            data["OrderPeriod"] = {"Year": order["Year"], "Month": order["Month"]}
        if flag(order.get("OnlinePayment", "")):
            data["OnlinePayment"] = "true"
        # One account may pay twice alike in a day, so only the id tells payments apart.
        key = f"{around.label(Way.ACCOUNT, account)}/{paid_on}/{amount}/{theirs.gis_id!s:.8}"
        return PulledRecord([key], data)


def roubles(kopecks: str) -> str:
    """Return an exported sum as an import spells it."""
    return f"{Decimal(kopecks) / _KOPECKS:.2f}"


def account_named_in(order: Data) -> str | None:
    """Return the ServiceID that an exported `OrderInfo` gives, itself or in its bill's id."""
    given = text((order.get("Service") or {}).get(_SERVICE) or "")
    return given or _account_of(order.get(_BILL) or "")


def _stray(order: Data, kopecks: Decimal) -> str:
    return STRAY + _likeness(str(int(kopecks)), order["OrderDate"])


def _paid_for(data: Data) -> Data:
    return {name: data[name] for name in (_BILL, _SERVICE) if name in data}


def _account_of(bill: str) -> str | None:
    """Return the ServiceID that a bill's id begins with."""
    found = _BILL_ID.fullmatch(text(bill))
    return found[1] if found else None


def _likeness(paid_for: str, paid_on: str) -> str:
    return f"{text(paid_for)} on {day(paid_on)}"


def _row(
    order: Data,
    paid_for: Collection[str],
    kopecks: Decimal,
    *,
    is_ours: bool,
    gis_id: str | None = None,
    closed: bool = False,
) -> Row:
    # The amount is no part of the likeness: a new one of another amount goes to an operator.
    likeness = tuple(_likeness(each, order.get("OrderDate", "")) for each in paid_for)
    fields = {"kopecks": int(kopecks), "bill": text(order.get(_BILL, "")), "ours": is_ours}
    ids = {_ORDER_IN_A_RESULT: text(order[_ORDER])} if _ORDER in order else {}
    return Row(
        fields=fields,
        gis_id=gis_id,
        likeness=likeness,
        closed=closed,
        ids=ids,
        reported_by_us=is_ours,
    )
