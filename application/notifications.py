"""Lets a host read the log through `eventsourcing`'s notification log."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NoReturn, TypeVar

from eventsourcing.application import LocalNotificationLog
from eventsourcing.persistence import ApplicationRecorder, Notification, StoredEvent

from gisrelay.application.ports.store import Log, Store

MAX_NOTIFICATIONS_PER_SELECT = 1_000

_Stored = TypeVar("_Stored", bound=StoredEvent)


def notification_log(store: Store) -> LocalNotificationLog:
    """Return the store's log as a read-only notification log. Each query is one transaction.

    A notification's id is the event's position. Writers share one lock, so positions grow in the
    order of commits, and a reader that goes on from the last id it saw misses nothing.
    """
    return LocalNotificationLog(_ReadOnlyRecorder(store), MAX_NOTIFICATIONS_PER_SELECT)


class _ReadOnlyRecorder(ApplicationRecorder):
    """Hands each query to the library's recorder on a borrowed connection."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> Sequence[Notification]:
        with self._store.read() as tx:
            selected = tx.log.recorder().select_notifications(
                start, limit, stop, topics, inclusive_of_start=inclusive_of_start
            )
            return _unpacked(tx.log, selected)

    def max_notification_id(self) -> int | None:
        with self._store.read() as tx:
            return tx.log.recorder().max_notification_id()

    def select_events(self, originator_id: Any, **bounds: Any) -> Sequence[StoredEvent]:  # noqa: ANN401
        with self._store.read() as tx:
            return _unpacked(tx.log, tx.log.recorder().select_events(originator_id, **bounds))

    def insert_events(self, *_: object, **__: object) -> NoReturn:
        raise NotImplementedError("only gisrelay writes to its log, since events are chained")

    def subscribe(self, *_: object, **__: object) -> NoReturn:
        raise NotImplementedError("the log has no subscriptions; select again from the last id")


def _unpacked(log: Log, events: Sequence[_Stored]) -> list[_Stored]:
    return [replace(each, state=log.unpack(each.state)) for each in events]
