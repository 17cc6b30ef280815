"""The mark that `pull` puts on a record: which row it is, and a digest of what was pulled.

Equal content cannot prove that a record needs no import, since some rows are compared only in part,
and a payment has no natural key. An unedited mark proves it.

A mark is `gis:ID:DIGEST`, or `row:HASH:DIGEST` with a hash of the natural key if GIS gives no id.
It is plain text that no spreadsheet program reshapes. Marks live in users' files, so what goes into
a digest must never change.
"""

import json
import re
from hashlib import sha256

from gisrelay.domain.catalogue import PullPhrase
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes.recipe import Recipe

FIELD = "pulled"

_DIGEST_LENGTH = 16
_MARK = re.compile(rf"(gis|row):\S{{1,100}}:[0-9a-f]{{{_DIGEST_LENGTH}}}")


def mark_of(recipe: Recipe, content: Content, gis_id: str | None) -> str:
    """Return the mark for content that was made from GIS's row with that id."""
    row = f"gis:{gis_id}" if gis_id else f"row:{_digest(recipe.ours(content).natural_key)}"
    said = [content.element, content.house, content.context, content.data, content.cleared]
    return f"{row}:{_digest([recipe.operation, *said])}"


def checked_mark(given: object) -> str:
    """Return a record's mark, or "" if it has none. Raises `InvalidRecordError`."""
    mark = given.strip() if isinstance(given, str) else given
    if mark is None or mark == "":
        return ""
    if not (isinstance(mark, str) and _MARK.fullmatch(mark)):
        raise InvalidRecordError(Problem(FIELD, PullPhrase.NOT_A_MARK()))
    return mark


def is_unedited(recipe: Recipe, content: Content) -> bool:
    """Return whether marked content is as it was pulled.

    Raises `InvalidRecordError` if it now names another row than its mark does.
    """
    gis_id, named = content.pulled_id, recipe.ours(content).gis_id
    mark = mark_of(recipe, content, gis_id)
    is_same_row = mark.rpartition(":")[0] == content.pulled.rpartition(":")[0]
    if not is_same_row or named not in (None, gis_id):
        raise InvalidRecordError(Problem(FIELD, PullPhrase.OTHER_ROW()))
    if gis_id and not re.fullmatch(recipe.id_pattern, gis_id):
        raise InvalidRecordError(Problem(FIELD, PullPhrase.NOT_A_MARK()))
    return mark == content.pulled


def _digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_DIGEST_LENGTH]
