"""Says field by field how GIS's row differs from a record: the lines of a diff, and of drift."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gisrelay.domain.catalogue import DriftPhrase, Text, joined
from gisrelay.domain.content import Content
from gisrelay.domain.matching.facts import Subject
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.recipes.spellings import readable
from gisrelay.domain.recipes.wholes import PartOfWhole
from gisrelay.domain.values import Data, repeated

CLOSED, DRAFT, ID = "closed", "draft", "id"
"""The fields that are about the row as a whole. No schema has a field of these names."""


@dataclass(frozen=True, slots=True)
class Difference:
    """One field in which GIS differs from a record. A value is None on the side that lacks it."""

    field: str
    ours: str | None
    gis: str | None


def worded(found: Sequence[Difference]) -> Text:
    """Return the differences as one line, with both values of each."""
    none = DriftPhrase.NO_VALUE()
    return joined(
        [DriftPhrase.FIELD(field=d.field, ours=d.ours or none, gis=d.gis or none) for d in found]
    )


def between(subject: Subject, content: Content, row: Row) -> list[Difference]:
    """Return what sending the content would change in GIS's row.

    A field that the content leaves out is kept, and so is no difference. A row that has ended on
    one side alone differs in that alone, since its other fields no longer matter.
    """
    recipe, own = subject.recipe, subject.own_row
    if own.closed != row.closed:
        return [Difference(CLOSED, _shown(own.closed), _shown(row.closed))]
    if content.adopt and not recipe.paths(content) - {recipe.id_field}:
        return []
    if _is_vouched_for(subject, content, row):
        return []
    ours = recipe.ours(recipe.completed(content, row)) if recipe.can_clear else own
    found = [
        each
        for each in _in_objects("", ours.fields, row.seen_by(ours).fields)
        if each.gis is not None or not merging.lies_in(each.field, row.hidden)
        if each.ours is not None or not content.adopt  # an adoption clears nothing
    ]
    if row.draft:
        found.append(Difference(DRAFT, "false", "true"))
    keeps_its_id = not isinstance(subject.recipe, PartOfWhole)  # our own update may renew a part's
    if keeps_its_id and (known := subject.known_id) and row.gis_id != known:
        found.append(Difference(ID, known, row.gis_id))
    return found


def _is_vouched_for(subject: Subject, content: Content, row: Row) -> bool:
    """Return whether an operator has called this row the same, and it can never be made equal.

    A bank's report of our payment names another reporter, and perhaps no bill, for good.
    """
    recipe, accepted = subject.recipe, subject.record.accepted
    if recipe.is_editable or accepted is None or accepted.answers.same_as is None:
        return False
    return accepted.answers.same_as == row.gis_id and recipe.resembles(content, row)


def _in_objects(
    prefix: str, ours: Mapping[str, object], theirs: Mapping[str, object]
) -> Iterator[Difference]:
    for name in dict.fromkeys([*ours, *theirs]):
        mine, held = repeated(ours.get(name)), repeated(theirs.get(name))
        if mine == held:
            continue
        if all(isinstance(each, dict) for each in (*mine, *held)):
            yield from _in_lists(prefix + name, mine, held)
        else:
            yield Difference(prefix + name, _listed(mine), _listed(held))


def _in_lists(path: str, ours: list[Any], theirs: list[Any]) -> Iterator[Difference]:
    """Compare each of our objects with the nearest of GIS's, since their order means nothing."""
    is_one = len(ours) <= 1 and len(theirs) <= 1
    left = list(theirs)
    unequal = []
    for mine in ours:
        if mine in left:
            left.remove(mine)
        else:
            unequal.append(mine)
    for mine in unequal:
        nearest: Data = min(left, key=lambda held: _distance(mine, held), default={})
        if nearest:
            left.remove(nearest)
        yield from _in_objects(f"{path}{'' if is_one else _tag(mine)}.", mine, nearest)
    for held in left:
        yield from _in_objects(f"{path}{'' if is_one else _tag(held)}.", {}, held)


def _distance(ours: Mapping[str, object], theirs: Mapping[str, object]) -> tuple[bool, int]:
    return _tag(ours) != _tag(theirs), sum(1 for _ in _in_objects("", ours, theirs))


def _tag(entry: Mapping[str, object]) -> str:
    """Return what tells an entry of a list from the others: its first value, such as a code."""
    return "".join(f"[{each.ours}]" for each in list(_in_objects("", entry, {}))[:1])


def _listed(values: list[object]) -> str | None:
    return ", ".join(map(_shown, values)) or None


def _shown(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else readable(value)
