"""What must follow from new events, beyond their own stream's rows.

The unit of work calls these as it appends, so a reaction commits or fails with its cause.
Only `log_pause_changes` waits for the commit.
"""

import logging
from collections.abc import Iterable, Set
from typing import TYPE_CHECKING

from gisrelay.application.claims import BEARS, NEEDS, bearer_claim, needs_claim
from gisrelay.application.ports.work import Awaited
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.organisation import Cause, Paused, Resumed
from gisrelay.domain.record.events import (
    Erased,
    Requeued,
    RequeueReason,
    Settled,
    Submitted,
)
from gisrelay.domain.record.state import Record
from gisrelay.domain.upload import decisions as upload_decisions
from gisrelay.domain.upload.events import Abandoned, Discarded
from gisrelay.domain.upload.state import State, Upload

if TYPE_CHECKING:
    from gisrelay.application.unit_of_work import UnitOfWork

logger = logging.getLogger("gisrelay")


def on_record_changed(uow: "UnitOfWork", record: Record, kinds: Set[type]) -> None:
    """Wake what waits for the record if an item settles or is requeued, and tidy its uploads."""
    if Settled in kinds:
        _wake_children(uow, record)
    elif Requeued in kinds:
        # It is no longer in anyone's way, and may now have to wait for one who waits for it.
        uow.tx.work.wake(record.org, uow.awaiting(record))
    if not kinds.isdisjoint((Submitted, Settled, Erased)):
        _tidy_uploads(uow, record)


def on_export_changed(uow: "UnitOfWork", export: Export) -> None:
    """Wake the jobs that wait for a reference book or a reading by date, once it has ended."""
    if export.ordered.purpose is Purpose.BY_DATE and export.ended:
        uow.tx.work.wake(export.ordered.org, Awaited(reading=export.ordered.name))
    # After a first failure too, since an older copy of the book may then serve.
    if export.ordered.purpose is Purpose.BOOK and (export.ended or export.failures == 1):
        uow.tx.work.wake(export.ordered.org, Awaited(book=export.ordered.name))


def on_upload_changed(uow: "UnitOfWork", upload: Upload) -> None:
    """Wake the jobs that wait for an attachment, once it is no longer being sent."""
    if upload.state is not State.SENDING:
        uow.tx.work.wake(upload.attached.org, Awaited(upload=upload.id))


def log_pause_changes(events: Iterable[Paused | Resumed]) -> None:
    """Log each committed pause and resumption. A pause that no operator asked for is a warning."""
    for event in events:
        if isinstance(event, Paused):
            level = logging.INFO if event.cause is Cause.OPERATOR else logging.WARNING
            logger.log(level, "paused %s: %s", event.scope, event.why)
        else:
            logger.info("resumed %s", event.scope)


def _wake_children(uow: "UnitOfWork", parent: Record) -> None:
    """Wake the jobs that wait for the parent, by the host's key or by its natural key.

    A child that was watching for the parent's row to appear is sent back to read GIS again.
    """
    org, operation = parent.org, parent.operation
    uow.tx.work.wake(org, Awaited(operation, uow.vault.text(parent.key)))
    item = parent.accepted or parent.shown
    if not (natural_key := uow.vault.validated(item.content).identity.natural_key):
        return
    uow.tx.work.wake(org, Awaited(operation, natural_key=natural_key))
    if parent.accepted and uow.tx.claims.has_claim_like(BEARS):
        # A child by number that waits for a rejected record may now have this one instead.
        for namesake in map(uow.record, uow.tx.claims.claimants(bearer_claim(natural_key))):
            if namesake.org == org:
                uow.tx.work.wake(org, uow.awaiting(namesake))
    if parent.accepted and uow.tx.claims.has_claim_like(NEEDS):
        for child in map(uow.record, uow.tx.claims.claimants(needs_claim(natural_key))):
            if child.org == org and child.shown.is_watching:
                requeued = Requeued(child.shown.number, RequeueReason.STALE)
                uow.change_record(child.id, child, [requeued])


def _tidy_uploads(uow: "UnitOfWork", record: Record) -> None:
    """Delete the attachments that the record no longer needs, and stop those nobody waits for."""
    for stream, is_awaited in upload_decisions.needs(record):
        upload = uow.upload(stream)
        if is_awaited is None and upload.state is not State.DISCARDED:
            refs = tuple(uow.tx.vault.refs(stream))
            uow.tx.vault.delete(refs)
            uow.change_upload(stream, upload, [Discarded(refs)])
        elif not is_awaited and upload.state is State.SENDING:
            uow.change_upload(stream, upload, [Abandoned()])
