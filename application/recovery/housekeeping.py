"""Deletes raw XML, exported rows and input files once they expire, and seals the log."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from gisrelay.application.comparing import comparisons
from gisrelay.application.delivery import batching, export_pages
from gisrelay.application.intake import input_files
from gisrelay.application.operator import erasure
from gisrelay.application.ports import Ports
from gisrelay.application.recovery import sealing
from gisrelay.application.references.books import FRESH_SECONDS
from gisrelay.application.references.lookups import every_lookup
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, write_unit
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.message.events import Purge
from gisrelay.domain.timing import DAY_SECONDS

logger = logging.getLogger("gisrelay")

_MESSAGES_PER_COMMIT = 100
_KEEP_ROWS_SECONDS = {
    Purpose.HOST: DAY_SECONDS,
    Purpose.SURVEY: DAY_SECONDS,
    Purpose.SCHEDULED: DAY_SECONDS,  # its query, and the pages of a book
    Purpose.BY_DATE: DAY_SECONDS,
    Purpose.BOOK: 45 * DAY_SECONDS,
}
_SEALS_ON_CLOSING = 10


class Housekeeper:
    """Expires and seals a little at a time, so that delivery goes on in between."""

    def __init__(self, ports: Ports) -> None:
        self._ports = ports
        self._done_at = ports.clock.now()

    def work(self, *, finishing: bool) -> bool:
        """Do one piece of work if it is due, and return whether there may be more.

        `finishing` makes the work due at once, for the end of a run until idle.
        """
        now = self._ports.clock.now()
        if not finishing and abs(now - self._done_at) < self._ports.timing.seal_every:
            return False
        if self._expire_some() or self._seal_some():
            return True
        self._done_at = now
        return False

    def close(self) -> None:
        """Seal as much of the log as a quick stop allows."""
        for _ in range(_SEALS_ON_CLOSING):
            if not self._seal_some():
                return

    def _seal_some(self) -> bool:
        try:
            return sealing.seal_some(self._ports)
        except DamagedStreamError as error:
            logger.error("the log cannot be sealed: %s", error)
            return False

    def _expire_some(self) -> bool:
        with read_unit(self._ports) as uow:
            finders = (_expired, _old_exports, input_files.expired, comparisons.expired)
            if not any(find(uow) for find in finders):
                return False
        with write_unit(self._ports) as uow:
            input_files.remove_expired(uow)
            comparisons.delete_expired(uow)
            for stream in _expired(uow):
                try:
                    message = uow.message(stream)
                except DamagedStreamError as error:
                    logger.error("raw XML is kept past its time: %s", error)
                    uow.tx.messages.put_ending(stream, None)
                else:
                    erasure.purge(uow, message, uow.tx.vault.refs(stream), Purge.RETENTION)
            for stream in _old_exports(uow):
                try:
                    export_pages.drop(uow, uow.export(stream))
                except DamagedStreamError as error:
                    logger.error("exported rows are kept past their time: %s", error)
                    return False
        self._ports.store.scrub(thoroughly=False)
        return True


def _expired(uow: UnitOfWork) -> list[str]:
    timing, ended_before = uow.ports.timing, uow.tx.messages.ended_before
    return [
        message
        for imports, seconds in ((True, timing.keep_imports), (False, timing.keep_exports))
        if seconds is not None
        for message in ended_before(uow.now - seconds, imports=imports, limit=_MESSAGES_PER_COMMIT)
    ]


def _old_exports(uow: UnitOfWork) -> list[str]:
    kept, most = uow.tx.exports.kept, _MESSAGES_PER_COMMIT
    old = [kept(each, uow.now - seconds, most) for each, seconds in _KEEP_ROWS_SECONDS.items()]
    # A list of personal numbers is kept only while it serves.
    personal = {each.export for each in uow.ports.recipes.house_lists() if each.is_personal}
    personal |= {each.export for each in every_lookup(uow.ports)}
    old += [kept(Purpose.BOOK, uow.now - FRESH_SECONDS, most, each) for each in sorted(personal)]
    old.append(list(islice(_abandoned_surveys(uow), most)))
    return [stream for streams in old for stream in streams]


def _abandoned_surveys(uow: UnitOfWork) -> Iterator[str]:
    """Yield the paused exports that no diff would now take up. They would keep their pause on."""
    for stream in uow.tx.exports.unended(Purpose.SURVEY):
        with suppress(DamagedStreamError):  # `audit verify` reports it
            export = uow.export(stream)
            is_old = uow.ports.timing.is_stale(export.ordered_at, uow.now)
            if is_old and batching.is_paused(uow, export.scope):
                yield stream
