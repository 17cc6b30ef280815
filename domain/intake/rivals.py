"""Keeps one key to one row of GIS's, and one row to one key.

A *rival* is another record that already claims the row which a new version describes.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gisrelay.domain.catalogue import IntakePhrase, Text
from gisrelay.domain.content import Content, Identity
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.intake import endings
from gisrelay.domain.links import is_stand_in
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record


class Rival(NamedTuple):
    """The record that claims a row: its id, its key, and whether it claims GIS's id for the row."""

    record: str
    key: str
    by_id: bool


class RivalError(InvalidRecordError):
    """The row belongs to another record, which the message names by its key."""

    def __init__(self, field: str, rival: Rival) -> None:
        super().__init__(Problem(field, IntakePhrase.RIVAL_KEY(key=rival.key)))
        self.keyless = Problem(field, IntakePhrase.RIVAL_RECORD(record=rival.record))


def text_to_store(error: InvalidRecordError) -> Text:
    """Return the error's text without another record's key, which an erasure would miss."""
    return error.keyless.with_field if isinstance(error, RivalError) else error.text


def check_row(recipe: Recipe, record: Record | None, row: Identity, rival: Rival | None) -> None:
    """Raise `InvalidRecordError` if the record already has another row, or the row a rival."""
    if (
        record
        and record.is_sure_of_its_row
        and record.present_id(row.gis_id) not in (None, record.gis_id)
        and not is_stand_in(row.gis_id)
    ):
        cause = IntakePhrase.ANOTHER_ID(given=str(row.gis_id), held=str(record.gis_id))
        raise InvalidRecordError(Problem(_in_data(recipe.id_field), cause))
    if rival:
        field = recipe.id_field if rival.by_id else recipe.natural_key_field
        raise RivalError(_in_data(field), rival)


def natural_key_is_provisional(parents: Iterable[Record]) -> bool:
    """Return whether a natural key proves no rivalry until its references are followed.

    A parent that has had several rows has one stand-in for them all.
    """
    return any(map(endings.has_ending, parents))


def version_to_follow(record: Record, dropped: Sequence[Item]) -> Item | None:
    """Return the item that GIS will hold when a new version is sent, unless it ends the row.

    `dropped` are the unsent items whose place the new version takes.
    """
    staying = [i for i in (record.accepted, *record.unsettled) if i and i not in dropped]
    if ended := endings.ended_for_good(record):
        return ended
    return staying[-1] if staying and not staying[-1].submitted.ends else None


def items_of_present_row(record: Record, dropped: Sequence[Item]) -> list[Item]:
    """Return the items since the last ending that GIS holds, or will before a new version."""
    found: list[Item] = []
    for item in record.items:
        stays = item.status is Status.ACCEPTED or (item.settled is None and item not in dropped)
        if stays:
            found = [] if item.submitted.ends else [*found, item]
    return found


def changes_subject(
    earlier: Content, later: Content, field: str, *, may_exist: bool, has_ended: bool
) -> bool:
    """Return whether two versions are about different things, going by the field that names one.

    A key or a number that nothing has is a mistake, which the later version mends: otherwise the
    subject of `earlier` `may_exist`. It `has_ended` if its ending was submitted after `earlier`.
    """
    subject = earlier.data.get(field)
    return subject is not None and may_exist and (subject != later.data.get(field) or has_ended)


def _in_data(field: str | None) -> str:
    return f"data.{field}" if field else "data"
