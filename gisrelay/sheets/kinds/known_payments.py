"""Finds the stored payments that a row may repeat under another key.

One payment can come in two files: with its number from the cash desk, and with none in the portal's
workbook. Their keys differ, so delivery would take them for two.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from math import inf
from typing import NamedTuple

from gisrelay.application.claims import postdated_claim
from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import RecordRow, Selection
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain import links
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.payment_keys import MADE_KEY, POSTDATED_SECONDS
from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.domain.recipes.paying.payments import Payments
from gisrelay.domain.record.events import Status
from gisrelay.domain.values import Data

_GIS_IDS = ("ServiceID", "PaymentDocumentID")
_UNIFIED_LENGTH = 10  # both of those ids begin with the account's ЕЛС
_EARLY_SECONDS = 2 * 24 * 3600  # how long before its day a payment may have been stored
_LISTED_EARLY_SECONDS = POSTDATED_SECONDS + _EARLY_SECONDS  # a claim finds any earlier one


class Twin(NamedTuple):
    """A stored payment's key, and its house if it names one."""

    key: str
    house: str


class KnownPayments:
    """One organisation's payments as they were before a file. Each is read once, if at all.

    Settled ones are listed only as far back as the file's days call for.
    """

    def __init__(self, ports: Ports, org: str) -> None:
        self._ports, self._org = ports, org
        self._keys: set[str] = set()
        self._unnumbered: dict[tuple[str, Decimal], list[str]] = defaultdict(list)
        self._numbered: list[tuple[float, str]] = []
        self._twins: dict[tuple[str, Decimal, str], set[Twin]] = defaultdict(set)
        self._unified = cache(self._unified_number)
        self._listed_from = inf
        self._listed_days: set[str] = set()
        with read_unit(ports) as uow:
            self._now = uow.now
            for status in (Status.PENDING, Status.UNKNOWN):
                self._add(uow.tx.records.select(Selection(org, Payments.operation, status=status)))
        self._list_back_to(self._now)

    def has(self, key: str, day: str) -> bool:
        """Return whether a payment of that day is stored under the key."""
        self._list_day(day)
        return key in self._keys

    def twins_of(self, data: Data, house: str, *, is_numbered: bool) -> list[str]:
        """Return the keys of those with a payment's account, day and sum.

        Two payments that both have numbers are told apart by those, and are no twins.
        """
        day, amount = data["OrderDate"], Decimal(data["Amount"])
        self._list_day(day)
        self._read(self._unnumbered.pop((day, amount), []))
        if not is_numbered:
            self._read(list(self._stored_after(self._paid_at(day) - _EARLY_SECONDS)))
        names = self._names(data) if self._twins else ()
        found = {each for name in names for each in self._twins.get((day, amount, name), ())}
        return sorted(
            each.key
            for each in found
            if not (house and each.house and house != each.house)
            if not is_numbered or MADE_KEY.fullmatch(each.key)
        )

    def _paid_at(self, day: str) -> float:
        return min(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp(), self._now)

    def _list_day(self, day: str) -> None:
        """List the records among which a payment of that day may be, unless that is done."""
        if day in self._listed_days:
            return
        self._listed_days.add(day)
        self._list_back_to(self._paid_at(day))
        with read_unit(self._ports) as uow:
            rows = map(uow.tx.records.get, uow.tx.claims.claimants(postdated_claim(day)))
            self._add(row for row in rows if row and row.org == self._org)

    def _list_back_to(self, paid_at: float) -> None:
        """List the records from `_LISTED_EARLY_SECONDS` before that time on."""
        if (start := paid_at - _LISTED_EARLY_SECONDS) < (end := self._listed_from):
            with read_unit(self._ports) as uow:
                self._add(uow.tx.records.dated_between(self._org, Payments.operation, start, end))
            self._listed_from = start

    def _add(self, rows: Iterable[RecordRow]) -> None:
        for row in (each for each in rows if _may_count(each) and each.key not in self._keys):
            self._keys.add(row.key)
            if made := MADE_KEY.fullmatch(row.key):
                self._unnumbered[made[1], Decimal(made[2])].append(row.record)
            else:
                self._numbered.append((row.since, row.record))
        self._numbered.sort()

    def _stored_after(self, instant: float) -> Iterator[str]:
        while self._numbered and self._numbered[-1][0] >= instant:
            yield self._numbered.pop()[1]

    def _read(self, streams: Iterable[str]) -> None:
        for stream in streams:
            with read_unit(self._ports) as uow:
                versions = list(_versions(uow, stream))
            for twin, data in versions:
                for name in self._names(data):
                    self._twins[data["OrderDate"][:10], Decimal(data["Amount"]), name].add(twin)

    def _names(self, data: Data) -> Iterator[str]:
        """Yield what a payment's account is known by: its ЕЛС, and the user's name for it."""
        for given in filter(None, map(data.get, _GIS_IDS)):
            if gis_id := given if isinstance(given, str) else given.get("number"):
                yield gis_id[:_UNIFIED_LENGTH]
            elif name := given.get("account") or given.get("ref"):
                yield from filter(None, (name, self._unified(name)))

    def _unified_number(self, key: str) -> str:
        """Return the ЕЛС of the account with that key, which is usually its number."""
        with read_unit(self._ports) as uow:
            stream = uow.tx.records.find(self._org, Accounts.operation, key)
            row = uow.tx.records.get(stream) if stream else None
            return uow.vault.ids(row.ids).get("ServiceID", "")[:_UNIFIED_LENGTH] if row else ""


def _may_count(row: RecordRow) -> bool:
    return bool(row.gis_id) or row.status not in (Status.REJECTED, Status.CANCELLED)


def _versions(uow: UnitOfWork, stream: str) -> Iterator[tuple[Twin, Data]]:
    """Yield a payment as submitted, and as sent with GIS's ids, unless it is annulled or erased."""
    with suppress(DamagedStreamError):  # `audit verify` reports it
        record, row = uow.record(stream), uow.tx.records.get(stream)
        item = (record.accepted, *record.unsettled)[-1]
        for ref in {item.submitted.content, item.content} if item and not record.erased else ():
            content = uow.vault.content(ref)
            if row and content.data.keys() >= {"OrderDate", "Amount"}:
                yield Twin(row.key, content.house), links.shown(content.data, content.links)
