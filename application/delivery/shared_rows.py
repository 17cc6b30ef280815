"""Makes records that share a row of GIS's take turns, as two matches of one bill must.

`behind` and `wait` serve every kind of record. The rest is for those that draw on a row: such an
item is read only once the others have settled, and exports must show what they wrote.
"""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import structs

from gisrelay.application.claims import id_claim, rewrite_claim, share_claim
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references import parent_version
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.links import DeadEnd, Mention
from gisrelay.domain.matching import keeping
from gisrelay.domain.recipes.stepped import Belief, SteppedRecipe
from gisrelay.domain.record.events import Basis, Status
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Instant, own_error

_PRECEDENTS_TRIED = 20
_KEYS_NAMED = 10
_NO_WORKER = "waits its turn"


def behind(uow: UnitOfWork, record: Record, others: Iterable[Record]) -> Awaited | None:
    """Return the wait for one of the others that is past its snapshot and not yet settled."""
    first = keeping.first_in_the_way(record, others)
    return uow.awaiting(first) if first else None


def obstacle(
    uow: UnitOfWork, record: Record, recipe: SteppedRecipe, lags_to: Instant
) -> Awaited | Instant | None:
    """Return what the item must wait for before an export that lags to `lags_to` can serve it.

    That is another record, or the time from which exports show the others' writes.
    """
    item, shared = record.shown, _shared_rows(uow, record)
    owners = _claimants(uow, record, [id_claim(each) for each in shared])
    others = neighbours(uow, record)
    if awaited := behind(uow, record, [*owners, *others]):
        return awaited
    if not _has_begun(item):  # or two could wait for each other
        earlier_ones = (other for other in others if _goes_before(uow, other, record))
        if first := next(earlier_ones, None) or _trial_under_way(uow, record, recipe):
            return uow.awaiting(first)
    earlier = structs.replace(record, items=record.items[: item.number - 1])
    # Annulling another payment of the bill frees what that payment had covered.
    theirs = [id_claim(each) for other in others for each in _shared_rows(uow, other)]
    written = max(
        each.last_sent_at for each in (earlier, *owners, *others, *_claimants(uow, record, theirs))
    )
    return uow.ports.timing.shown_by(written) if written > lags_to else None


def wait(uow: UnitOfWork, record: Record, until: Awaited | Instant) -> None:
    """Put the record's job off until another record has settled, or until that time."""
    if isinstance(until, Awaited):
        uow.tx.work.sleep(record.id, until)
    else:  # by a lease, since a due time must follow from the log
        uow.tx.leases.lease(record.id, _NO_WORKER, until)


def neighbours(uow: UnitOfWork, record: Record) -> list[Record]:
    """Return the other records that draw on a row which this one draws on."""
    return _claimants(uow, record, [share_claim(each) for each in _shared_rows(uow, record)])


def belief(uow: UnitOfWork, org: str, recipe: SteppedRecipe) -> tuple[Belief | None, bool]:
    """Return how GIS was last proved to read the recipe's requests, and whether that was lately."""
    found = next(_beliefs(uow, org, recipe), None)
    return found, found is not None and abs(uow.now - found.proven_at) < DAY_SECONDS


def holders(uow: UnitOfWork, record: Record, gis_id: str) -> Awaited | DeadEnd | None:
    """Return what keeps a row from changing: a record that draws on it, or may be about to."""
    others = _claimants(uow, record, [share_claim(gis_id)])
    for other in others:
        if _is_moving(other):
            return uow.awaiting(other)
    live = [other for other in others if other.accepted and other.live_id][:_KEYS_NAMED]
    recipe = uow.ports.recipes.get(live[0].operation) if live else None
    if not isinstance(recipe, SteppedRecipe):
        return None
    keys = ", ".join(sorted(f'"{uow.vault.text(other.key)}"' for other in live))
    mention = Mention(recipe.in_the_way(None), tuple(other.id for other in live))
    return DeadEnd([own_error(recipe.in_the_way(keys))], mention)


def _shared_rows(uow: UnitOfWork, record: Record) -> Sequence[str]:
    """Return the rows that the item draws on. An ending may leave them to the accepted item."""
    shared = uow.vault.validated(record.shown.content).identity.shares
    if shared or record.accepted is None:
        return shared
    return uow.vault.validated(record.accepted.outgoing).identity.shares


def _claimants(uow: UnitOfWork, record: Record, claims: Sequence[str]) -> list[Record]:
    streams = {stream for claim in claims for stream in uow.tx.claims.claimants(claim)}
    return [n for n in map(uow.record, sorted(streams - {record.id})) if n.org == record.org]


def _goes_before(uow: UnitOfWork, other: Record, record: Record) -> bool:
    """Return whether the other record has begun, or else was submitted first and can go on."""
    if (item := other.current) is None:
        return False
    if _has_begun(item):
        return True
    return _is_moving(other) and not parent_version.comes_after(uow, other, item, record)


def _has_begun(item: Item) -> bool:
    return item.may_be_stored or item.snapshot is not None


def _is_moving(record: Record) -> bool:
    """Return whether the record has an item that waits for nothing which may never come."""
    item = record.current
    return item is not None and not (item.is_unlinked or record.is_on_hold or record.blocker)


def _trial_under_way(uow: UnitOfWork, record: Record, recipe: SteppedRecipe) -> Record | None:
    """Return the record that is finding out how GIS reads a request, unless that is known."""
    if record.shown.submitted.ends or belief(uow, record.org, recipe)[1]:
        return None
    return next(iter(_claimants(uow, record, [rewrite_claim(recipe.trial_mark)])), None)


def _beliefs(uow: UnitOfWork, org: str, recipe: SteppedRecipe) -> Iterator[Belief]:
    for stream in uow.tx.records.latest_accepted(org, recipe.operation, _PRECEDENTS_TRIED):
        record = uow.record(stream)
        for item in () if record.erased else reversed(record.items):
            basis = item.settled and item.status is Status.ACCEPTED and item.settled.basis
            if item.submitted.export and basis in (Basis.RESULT, Basis.READ_BACK):
                read_back_at = item.changed_at if basis is Basis.READ_BACK else None
                if found := recipe.belief_in(uow.vault.content(item.outgoing), read_back_at):
                    yield found
