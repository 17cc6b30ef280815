"""The feed of incoming work: residents' readings, debt requests and payments fetched from GIS."""

from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from hashlib import sha256

from gisrelay.application.claims import former_claim, id_claim, service_claim
from gisrelay.application.ports.read_models import IncomingRow
from gisrelay.application.queries.reports import moment
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import payment_feed
from gisrelay.domain.incoming import Feed
from gisrelay.domain.values import Data


@dataclass(frozen=True, slots=True)
class Incoming:
    """A resident's reading, a debt request or a payment, with `data` in GIS's own field names.

    `gis_id` is that of the meter, request or payment, and `key` is the host's own name for it, if
    it has one. `id` stays the same if the row is fetched again after a restore, unlike `cursor`.

    A payment has its `amount` in roubles, and the host's keys of its `bill` and `account` where
    known. If it is `annulled`, the row undoes the earlier one with the same `gis_id`.
    """

    cursor: int
    id: str
    org: str
    feed: Feed
    gis_id: str
    key: str | None
    received: datetime
    due: datetime | None
    data: Data
    amount: Decimal | None = None
    bill: str | None = None
    account: str | None = None
    annulled: bool = False


def as_incoming(uow: UnitOfWork, cursor: int, row: IncomingRow) -> Incoming:
    """Return an entry of the feed as the API shows it."""
    assert row.page, "erased rows are left out"
    key = _key(uow, row.org, id_claim(row.gis_id))
    due = None if row.due is None else moment(row.due)
    (data,) = uow.vault.rows(row.page)
    stable = sha256(f"{row.org} {row.feed} {row.fingerprint}".encode()).hexdigest()[:32]
    found = Incoming(
        cursor, stable, row.org, Feed(row.feed), row.gis_id, key, moment(row.received_at), due, data
    )
    if found.feed is not Feed.PAYMENTS:
        return found
    paid = payment_feed.facts(data)
    return replace(
        found,
        amount=paid.amount,
        bill=paid.bill and _key(uow, row.org, id_claim(paid.bill), former_claim(paid.bill)),
        account=paid.account and _key(uow, row.org, service_claim(paid.account)),
        annulled=paid.is_annulment,
    )


def _key(uow: UnitOfWork, org: str, *claims: str) -> str | None:
    owners = (uow.record(each) for claim in claims for each in uow.tx.claims.claimants(claim))
    return next((uow.vault.text(each.key) for each in owners if each.org == org), None)
