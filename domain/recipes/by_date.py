"""What a recipe says of an export that lists a whole organisation's rows by date."""

from collections.abc import Callable
from typing import NamedTuple

from gisrelay.domain.content import Content
from gisrelay.domain.days import Day
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.values import Data

STRAY = "stray "
"""Begins the likeness of a row that does not say which bill or account it belongs to."""


class ByDate(NamedTuple):
    """A paged export that one reading can serve thousands of records by."""

    export: str
    queries: Callable[[Day, Day], list[Data]]  # those that surely cover a first to a last day
    page_of: Callable[[int], Data]  # the fields that ask for pages of about that many rows
    day: Callable[[Content], Day | None]  # None if the record cannot be found by date
    stray: Callable[[Content], str]  # the likeness that a stray twin of the record would have
    price: Callable[[Data], int]  # the cost of an ordinary query instead, in empty exports
    parent_id: str  # the id that ties a row's `memo` to the `ids` of its `surveyed_through` row


def is_stray(row: Row) -> bool:
    """Return whether only an ordinary export can tell which records the row is like."""
    return any(each.startswith(STRAY) for each in row.likeness)
