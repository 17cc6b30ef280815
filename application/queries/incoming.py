"""The feed of incoming work: residents' readings and debt requests that were fetched from GIS."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from gisrelay.application.claims import id_claim
from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import IncomingRow
from gisrelay.application.queries.reports import moment
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain.incoming import Feed
from gisrelay.domain.values import Data

_ROWS_PER_READ = 500


@dataclass(frozen=True, slots=True)
class Incoming:
    """A resident's meter reading or a debt request, with its `data` in GIS's own field names.

    `gis_id` is that of the meter or the request, and `key` is the host's own name for it, if it has
    one. `id` stays the same if the row is fetched again after a restore, which `cursor` does not.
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


def incoming(ports: Ports, after: int) -> Iterator[Incoming]:
    """Yield the rows past a cursor, in the order of arrival. No transaction stays open between."""
    while True:
        with read_unit(ports) as uow:
            page = [
                _as_incoming(uow, *each) for each in uow.tx.incoming.after(after, _ROWS_PER_READ)
            ]
        if not page:
            return
        yield from page
        after = page[-1].cursor


def _as_incoming(uow: UnitOfWork, cursor: int, row: IncomingRow) -> Incoming:
    assert row.page, "erased rows are left out"
    owners = map(uow.record, uow.tx.claims.claimants(id_claim(row.gis_id)))
    key = next((uow.vault.text(each.key) for each in owners if each.org == row.org), None)
    due = None if row.due is None else moment(row.due)
    (data,) = uow.vault.rows(row.page)
    stable = sha256(f"{row.org} {row.feed} {row.fingerprint}".encode()).hexdigest()[:32]
    return Incoming(
        cursor, stable, row.org, Feed(row.feed), row.gis_id, key, moment(row.received_at), due, data
    )
