"""The feeds of outcomes and of incoming work, a page at a time."""

from typing import TypeVar

from gisrelay.application.ports import Ports
from gisrelay.application.queries import feeds
from gisrelay.application.queries.directory import org_guid
from gisrelay.application.queries.feeds import PAGE_SIZE, FeedPage, FeedReader
from gisrelay.application.queries.incoming import Incoming
from gisrelay.application.queries.reports import Outcome
from gisrelay.domain.catalogue import CommonPhrase
from gisrelay.domain.errors import InvalidRecordError, Problem

MAX_PAGE_SIZE = 1_000

_Item = TypeVar("_Item")


class Feeds:
    """Reads the feeds a page at a time. See `Relay.feeds`.

    `after` is the `cursor` of the last item that you have dealt with, or the last page's `next`. If
    the database has since lost that item, `StaleCursorError` is raised. A cursor needs 64 bits.
    `limit` is at most 1,000, and `org` leaves out the items of other organisations.
    """

    def __init__(self, ports: Ports) -> None:
        self._ports = ports

    def outcomes(
        self, after: int | None = None, limit: int = PAGE_SIZE, *, org: str | None = None
    ) -> FeedPage[Outcome]:
        """Return the final outcomes past a cursor, in the order in which they were reached.

        >>> item = relay.org(ORG).submit("importAccountData", **account)
        >>> relay.run_until_idle()
        >>> page = relay.feeds.outcomes()
        >>> [each.key for each in page.items], page.has_more
        (['1001'], False)
        >>> relay.feeds.outcomes(after=page.next).items
        []
        """
        return self._page(feeds.OutcomeReader, after, limit, org)

    def incoming(
        self, after: int | None = None, limit: int = PAGE_SIZE, *, org: str | None = None
    ) -> FeedPage[Incoming]:
        """Return the readings, debt requests and payments past a cursor, in order of arrival."""
        return self._page(feeds.IncomingReader, after, limit, org)

    def _page(
        self, reader: type[FeedReader[_Item]], after: int | None, limit: int, org: str | None
    ) -> FeedPage[_Item]:
        if not 1 <= limit <= MAX_PAGE_SIZE:
            cause = CommonPhrase.NOT_IN_RANGE(least=1, most=MAX_PAGE_SIZE)
            raise InvalidRecordError(Problem("limit", cause))
        owner = None if org is None else org_guid(self._ports, org)
        return feeds.page(self._ports, reader, after or 0, limit, owner)
