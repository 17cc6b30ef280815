"""Fits a recipe's record of one of GIS's rows to the import's schema, and marks it as pulled."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

from gisrelay.application.intake import validation
from gisrelay.application.intake.validation import ELEMENT
from gisrelay.application.ports import Ports
from gisrelay.domain import links
from gisrelay.domain.catalogue import CommonPhrase, PullPhrase
from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.intake import pulled_mark
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.pulling import PulledRecord
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.values import Data

_INDEX = re.compile(r"\[[0-9]+\]")
_STEP = re.compile(r"\[([0-9]+)\]|([^.\[]+)")


class PulledContent(NamedTuple):
    """A record that lacks only its organisation and key, and the fields that no import takes."""

    keys: Sequence[str]
    record: Data
    left_out: Sequence[str]


class PulledContents:
    """Makes the contents of one run. It learns which of the export's fields the import lacks."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._only_exported: dict[object, set[str]] = {}

    def of(self, ports: Ports, house: str, row: Row, made: PulledRecord) -> PulledContent:
        """Return the record as it is written. Raises `InvalidRecordError` if it names no row."""
        recipe, where = self._recipe, {HOUSE: house} if house else {}
        context = where | (made.context or {})
        content, left_out = self._fitted(ports, {"context": context, "data": made.data})
        # Where a reference stands in the natural key, only delivery can compare the two.
        is_named = content.links or left_out or recipe.ours(content).natural_key == row.natural_key
        if not (recipe.fits(content) and is_named):
            raise InvalidRecordError(Problem("data", PullPhrase.NOT_KNOWN_BY()))
        mark = pulled_mark.mark_of(recipe, content, row.gis_id)
        adoption = replace(content, adopt=True, pulled=mark)
        validated = validation.validate_content(ports, recipe.operation, recipe, adoption)
        validation.check_adoption(ports, recipe, validated)

        context = where | content.context
        context |= {ELEMENT: content.element} if ELEMENT in (made.context or {}) else {}
        record = links.shown({"context": context, "data": content.data}, content.links)
        return PulledContent(made.keys, record | {pulled_mark.FIELD: mark}, left_out)

    def _fitted(self, ports: Ports, record: Data) -> tuple[Content, list[str]]:
        """Return the content that the schema takes, and the places of the values that it lacks."""
        layout, left_out = ports.codec.layout(self._recipe.operation), []
        unknown = self._only_exported.setdefault(record["context"].get(ELEMENT), set())
        while True:
            record = merging.without(record, unknown)
            try:
                content = validation.checked_content(
                    ports, layout, self._recipe, record.get("data", {}), record["context"]
                )
            except InvalidRecordError as error:
                problem = error.problems[0]
                path = _INDEX.sub("", problem.field)
                if problem.text.code == CommonPhrase.UNKNOWN_FIELD.code and path not in unknown:
                    unknown.add(path)
                elif _remove(record := deepcopy(record), problem.field):
                    left_out.append(problem.field)
                else:
                    raise
            else:
                return content, left_out


def _remove(record: Data, place: str) -> bool:
    """Delete the value at a place such as `data.Lines[2].Rate`. Return False if there is none."""
    *steps, last = (int(index) if index else name for index, name in _STEP.findall(place))
    holder: Any = record
    try:
        for step in steps:
            # An export has a list only where a field does repeat.
            holder = holder if step == 0 and not isinstance(holder, list) else holder[step]
        if steps and last != HOUSE:
            del holder[last]
            return True
    except (LookupError, TypeError):
        pass
    return False
