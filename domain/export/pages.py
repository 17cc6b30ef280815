"""Separates a result's rows from its paging fields, and words the query for the next page."""

from collections.abc import Iterator
from typing import NamedTuple

from gisrelay.domain.export.events import Cursor
from gisrelay.domain.operations import Paging, Turning, paging
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.replies import Result
from gisrelay.domain.values import Data, repeated

ROWS_PER_PAGE = 1_000

_PAGING_FIELDS = frozenset({"IsLastPage", "TotalItemsCount", "TotalPages", "CurrentPage"})


class ExportPage(NamedTuple):
    """A page's rows, each under its element's name, and the cursor of the next page if any.

    A page that a recipe has read has the rows `as_read` too.
    """

    rows: list[tuple[str, Data]]
    cursor: Cursor
    as_read: ExportIndex | None = None


def paging_fields(operation: str) -> tuple[str, ...]:
    """Return the fields of a query that say where its page begins."""
    rule = paging(operation)
    counted = {Turning.BY_NUMBER: ("Page",), Turning.BY_OFFSET: ("Offset",)}
    return counted.get(rule.turning, tuple(rule.cursor))


def first_page(operation: str, query: Data) -> Data:
    """Return the query with the paging fields that the schema requires."""
    rule = paging(operation)
    if rule.turning is Turning.BY_OFFSET:
        return {"Offset": 0, "Limit": ROWS_PER_PAGE} | query
    return {"Page": 1} | query if rule.turning is Turning.BY_NUMBER and rule.rows else query


def turned(operation: str, query: Data, cursor: Cursor) -> Data:
    """Return the query for the page at a cursor."""
    outdated = paging(operation).cursor if cursor else ()
    return {name: value for name, value in query.items() if name not in outdated} | dict(cursor)


def split(operation: str, query: Data, result: Result) -> ExportPage:
    """Return the rows that `query` brought, and the cursor of the next page."""
    rule, paging_values = paging(operation), dict(result.fields)
    rows: list[tuple[str, Data]] = []
    for name, data in result.rows:
        if name == "PagedOutput":
            paging_values |= data
        elif rule.rows:
            rows += _unwrapped(rule, data, paging_values)
        else:
            rows.append((name, data))
    return ExportPage(rows, tuple(_next(rule, query, paging_values, len(rows)).items()))


def _unwrapped(rule: Paging, wrapper: Data, paging_values: Data) -> Iterator[tuple[str, Data]]:
    """Yield the rows inside a wrapper element, and add its paging fields to `paging_values`.

    The wrapper's own values go with each row. Whatever else it holds is a row by itself.
    """
    common: Data = {}
    for name, value in wrapper.items():
        if name == "pagedOutput":
            paging_values |= value or {}
        elif name in _PAGING_FIELDS or name in rule.cursor.values():
            paging_values[name] = value
        elif name != rule.rows and isinstance(value, str):
            common[name] = value
        elif name != rule.rows:
            yield name, {name: value}
    for row in repeated(wrapper.get(str(rule.rows))):
        yield str(rule.rows), common | (row or {})


def _next(rule: Paging, query: Data, paging_values: Data, rows: int) -> dict[str, str]:
    """Return the fields that ask for the next page, or none after the last."""
    match rule.turning:
        case Turning.BY_CURSOR:
            pairs = ((ours, paging_values.get(theirs)) for ours, theirs in rule.cursor.items())
            return {name: str(value).strip() for name, value in pairs if value}
        case Turning.BY_NUMBER:
            page, pages = (
                int(query.get("Page", 1)),
                str(paging_values.get("TotalPages", "")).strip(),
            )
            more = paging_values.get("IsNextPage") in ("true", "1") or (
                pages.isdecimal() and page < int(pages)
            )
            return {"Page": str(page + 1)} if more else {}
        case Turning.BY_OFFSET if rows >= int(query["Limit"]):
            return {"Offset": str(int(query["Offset"]) + rows)}
        case _:
            return {}
