"""Says field by field what a submission changes in a record, before GIS has been read.

`matching/differences.py` compares a record with GIS's row. This compares it with its own earlier
version, so it cannot know what staff have entered since.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from gisrelay.domain.content import Content
from gisrelay.domain.links import is_stand_in
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.default_recipe import DefaultRecipe
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import repeated

Value: TypeAlias = str | dict[str, str]
"""Text, or an element of a book with its `Code` and `GUID`."""

Path: TypeAlias = tuple[str, ...]
"""The names that lead to a field, with the number of each entry in a list of several."""


class Change(NamedTuple):
    """One field's values before and after. `line` tells which entry of a list it is in.

    A field that `is_cleared` has no `old` values if the earlier version did not give it.
    """

    path: Path
    old: Sequence[Value]
    new: Sequence[Value]
    line: tuple[Path, Value] | None = None
    is_cleared: bool = False


def earlier_item(record: Record, item: Item) -> Item | None:
    """Return the version that an item which has just been stored takes the place of, if any."""
    live = _live_before(record, item)
    if not (item.submitted.amends or item.submitted.ends):
        live = [each for each in live if not each.submitted.amends] or live
    before = record.items[: item.number - 1]
    if live or not before or before[-1].submitted.ends:
        return live[-1] if live else None
    return before[-1]  # it was rejected or cancelled, and this may mend it


def between(
    recipe: DefaultRecipe, record: Record, item: Item, contents: Mapping[int, Content]
) -> list[Change]:
    """Return what an item changes. `contents` has that of each of the record's items, by number."""
    new, earlier = contents[item.number], earlier_item(record, item)
    old = contents[earlier.number] if earlier else Content({}, {})
    is_live = earlier in _live_before(record, item)
    # A list is replaced whole, so what one entry loses while another has it is surely lost.
    lost = {*new.cleared, *merging.paths(new.data), *_left_out(recipe, record, item, contents)}
    changes = []
    for each in _in_objects((), old.context | old.data, new.context | new.data, None):
        if each.new or not (is_live or merging.lies_in(_dotted(each.path), new.cleared)):
            changes.append(each)
        elif merging.lies_in(_dotted(each.path), lost) or _holds_any(each.path, lost):
            changes.append(each._replace(is_cleared=True))
    shown = [_dotted(each.path) for each in changes if each.is_cleared]
    unknown = (path for path in new.cleared if not any(merging.lies_in(n, [path]) for n in shown))
    return [*changes, *(Change(tuple(n.split(".")), (), (), is_cleared=True) for n in unknown)]


def _live_before(record: Record, item: Item) -> list[Item]:
    """Return the earlier items of the present row that GIS holds, or was about to be sent."""
    live: list[Item] = []
    for each in record.items[: item.number - 1]:
        was_waiting = each.status is Status.SUPERSEDED and each.number == item.number - 1
        if was_waiting or each.settled is None or each.status is Status.ACCEPTED:
            live = [] if each.submitted.ends else [*live, each]
    return live


def _left_out(
    recipe: DefaultRecipe, record: Record, item: Item, contents: Mapping[int, Content]
) -> set[str]:
    """Return the fields that the item clears by not giving them, as `matching/keeping.py` will."""
    new = contents[item.number]
    sent = [
        contents[each.number]
        for each in _live_before(record, item)
        if each.was_surely_sent or each.status is not Status.ACCEPTED
        if not (
            each.submitted.amends or contents[each.number].pulled or contents[each.number].adopt
        )
    ]
    if not sent or item.submitted.amends or item.submitted.ends or new.pulled or new.adopt:
        return set()
    keeps_all = isinstance(recipe, Recipe) and recipe.paths(sent[-1]) <= recipe.paths(new)
    return set() if keeps_all else merging.paths(sent[-1].data)


def _in_objects(
    path: Path, old: Mapping[str, Any], new: Mapping[str, Any], line: tuple[Path, Value] | None
) -> Iterator[Change]:
    for name in dict.fromkeys([*new, *old]):
        was, now = repeated(old.get(name)), repeated(new.get(name))
        if was == now:
            continue
        if any(map(_is_a_value, (*was, *now))):
            yield Change((*path, name), was, now, line)
        elif len(was) <= 1 and len(now) <= 1:
            yield from _in_objects((*path, name), [*was, {}][0], [*now, {}][0], line)
        else:
            yield from _in_lists((*path, name), was, now)


def _in_lists(path: Path, old: list[Any], new: list[Any]) -> Iterator[Change]:
    """Compare the entries that are about the same thing, since their order means nothing."""
    left = [(number, each) for number, each in enumerate(old, start=1) if each not in new]
    for number, entry in enumerate(new, start=1):
        if entry in old:
            continue
        line = _subject(path, entry)
        was = next((each for each in left if _subject(path, each[1]) == line), None)
        if was:
            left.remove(was)
        yield from _in_objects((*path, str(number)), was[1] if was else {}, entry, line)
    for number, entry in left:
        yield from _in_objects((*path, str(number)), entry, {}, _subject(path, entry))


def _subject(path: Path, entry: Mapping[str, Any]) -> tuple[Path, Value] | None:
    """Return what an entry is about, such as the service of a bill's line: its first reference."""
    fields = _in_objects(path, {}, entry, None)
    values = ((each.path, value) for each in fields for value in each.new)
    return next(
        (each for each in values if isinstance(each[1], dict) or is_stand_in(each[1])), None
    )


def _is_a_value(given: object) -> bool:
    if not isinstance(given, dict):
        return True
    return {"Code", "GUID"} <= given.keys() <= {"Code", "GUID", "Name"}


def _holds_any(path: Path, others: set[str]) -> bool:
    return any(merging.lies_in(each, [_dotted(path)]) for each in others)


def _dotted(path: Path) -> str:
    return ".".join(name for name in path if not name.isdecimal())
