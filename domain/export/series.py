"""An export that asks several queries in turn, since GIS caps what one query may span.

The first query is the content's data, and the others are in its context. A cursor names the query
that it belongs to, unless that is the first.
"""

from collections.abc import Sequence

from gisrelay.domain.content import Content
from gisrelay.domain.export.events import Cursor
from gisrelay.domain.export.pages import ExportPage, turned
from gisrelay.domain.values import Data

_FOLLOWING, _MOST_ROWS, _POSITION = "following", "most rows", "query number"


def of(queries: Sequence[Data], most_rows: int | None = None) -> Content:
    """Return the content of an export of those queries, to be given up beyond `most_rows`."""
    context = {_FOLLOWING: list(queries[1:]), _MOST_ROWS: most_rows}
    return Content(queries[0], {name: value for name, value in context.items() if value})


def position(cursor: Cursor) -> int:
    """Return the number of the query that a cursor belongs to, counted from 0."""
    return int(dict(cursor).get(_POSITION, 0))


def query_at(operation: str, content: Content, cursor: Cursor) -> Data:
    """Return the request for the page at a cursor."""
    query = [content.data, *content.context.get(_FOLLOWING, ())][position(cursor)]
    return turned(operation, query, tuple(pair for pair in cursor if pair[0] != _POSITION))


def continued(content: Content, cursor: Cursor, page: ExportPage) -> ExportPage:
    """Return the page that was read at a cursor. A query's last page leads to the next query."""
    following = position(cursor) + (not page.cursor)
    if not 0 < following <= len(content.context.get(_FOLLOWING, ())):
        return page
    return page._replace(cursor=(*page.cursor, (_POSITION, str(following))))


def is_too_long(content: Content, rows: int) -> bool:
    """Return whether the export has brought more rows than it is worth."""
    return bool(rows > content.context.get(_MOST_ROWS, rows))
