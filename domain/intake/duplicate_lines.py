"""Tells when several lines of one key say again what the record's latest items say.

Taken one by one, each line would differ from the one before it, and would be sent again each time
that its file is submitted.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from gisrelay.domain.content import Content
from gisrelay.domain.intake import endings
from gisrelay.domain.recipes.default_recipe import DefaultRecipe
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record

ITEMS_COMPARED = 8
"""How far back to look in a record with no ending. A longer run that is missed costs an update."""


class RepeatedLines(NamedTuple):
    """The number of the item that each leading line repeats, and whether more lines could too."""

    items: Sequence[int] = ()
    may_grow: bool = False


def items_to_compare(record: Record) -> list[Item]:
    """Return the latest items, which an input may repeat. A cancelled item cuts them short."""
    if record.overtaken or len(record.items) == 1:
        return []
    items = endings.counted_items(record)
    if not any(item.submitted.ends for item in items):
        items = items[-ITEMS_COMPARED:]
    cancelled = [n for n, item in enumerate(items, start=1) if item.status is Status.CANCELLED]
    return items[max(cancelled, default=0) :]


def repeated_lines(
    recipe: DefaultRecipe, stored: Mapping[int, Content], lines: Sequence[Content]
) -> RepeatedLines:
    """Match the first lines of an input with the last of the `stored` items, given by number."""
    numbers, held = list(stored), list(stored.values())
    # Equal lines in a row made one item.
    runs = [(content, len(list(run))) for content, run in groupby(lines)]
    given = [content for content, _ in runs]

    def agree(earlier: Sequence[Content], later: Sequence[Content]) -> bool:
        return len(earlier) == len(later) and all(map(recipe.restates, earlier, later))

    may_grow = any(agree(held[n : n + len(given)], given) for n in range(len(held) - len(given)))
    length = max((n for n in range(1, len(given) + 1) if agree(held[-n:], given[:n])), default=0)
    repeated = zip(numbers[len(numbers) - length :], runs, strict=False)
    return RepeatedLines([n for n, (_, count) in repeated for _ in range(count)], may_grow)
