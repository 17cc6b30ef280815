"""Says when the input that made a record's last item would surely change nothing if it came again.

Such a record is known by a digest of that input, and is not validated again. Whatever is in doubt
has no digest, and meets the full rules of `application/intake/storing.py`.
"""

from collections.abc import Sequence
from itertools import dropwhile

from gisrelay.domain.content import Content
from gisrelay.domain.intake import endings
from gisrelay.domain.recipes.default_recipe import DefaultRecipe
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record


def item_at_rest(record: Record) -> Item | None:
    """Return the record's last item, if its state lets no repeat of that item change anything.

    A repeat may give an unsettled item a new deadline, and after an ending it may mean a successor.
    """
    last = record.items[-1]
    if last.status is not Status.ACCEPTED or record.current or record.overtaken:
        return None
    if last.submitted.refused or endings.has_ending(record):
        return None
    # An operator may have brought an older version back. See `returns_to_older`.
    ref, refs = last.submitted.content, [item.submitted.content for item in record.items]
    return None if ref in dropwhile(ref.__eq__, reversed(refs)) else last


def returns_to_older(recipe: DefaultRecipe, earlier: Sequence[Content], new: Content) -> bool:
    """Return whether a new version says again what the record said before its last change.

    A line with that content may begin a repeat of several lines, which only the next lines show.
    """
    older = dropwhile(new.__eq__, reversed(earlier))
    return any(recipe.restates(each, new) for each in older)
