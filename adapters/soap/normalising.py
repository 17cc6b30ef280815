"""Checks submitted data against the schema's fields, and gives each value its one spelling."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from gisrelay.adapters.soap.model import Field, Simple
from gisrelay.adapters.soap.values import admits_blank, is_blank, snils, speller
from gisrelay.adapters.soap.xml import TEXT
from gisrelay.domain.catalogue import (
    CommonPhrase,
    SchemaPhrase,
)
from gisrelay.domain.errors import BadValueError, Problem, cause_of, suggest
from gisrelay.domain.operations import POINTERS, TRANSPORT_GUIDS

MAX_REPEATS = 20_000


class Normaliser:
    """Keeps only the known fields, spells each value one way, and collects the `problems`.

    A query may have TransportGUIDs. In a record, gisrelay sets them, so they are refused.
    """

    def __init__(self, *, is_query: bool) -> None:
        self.problems: list[Problem] = []
        self._ours = frozenset() if is_query else TRANSPORT_GUIDS

    def value(self, field: Field, given: object, path: str) -> Any:  # noqa: ANN401
        """Return one occurrence of a field, normalised."""
        simple = field.body.simple
        if simple and field.is_plain:
            try:
                return _speller_of(field.name, simple)(given)
            except ValueError as error:
                self.problems.append(Problem(path, cause_of(error)))
                return None
        if simple and not isinstance(given, Mapping):
            given = {TEXT: given}
        given = {} if given == [] else given  # PHP's empty object
        if not isinstance(given, Mapping):
            self.problems.append(Problem(path, CommonPhrase.NOT_AN_OBJECT()))
            return None

        if field.body.type_name == "nsiRef" and "code" in given:
            self.problems.append(Problem(f"{path}.book", SchemaPhrase.BOOK_REQUIRED()))
            return None

        stated = {name: each for name, each in given.items() if each is not None and each != []}
        known = field.fields
        present = {n for n, each in stated.items() if not (n in known and is_blank(known[n], each))}
        # An empty list is no value, except where the schema needs the object that PHP means by it.
        if offered := [
            n for n, each in given.items() if each == [] and _is_an_object(known.get(n))
        ]:
            stated |= {name: {} for name in field.needed(offered, present)}
            present |= stated.keys() & offered
        chosen = field.chosen(present)
        self.problems.extend(self._misnamed(field, given, present, chosen, path))
        # A required element cannot be left out, so it goes blank where the schema allows that.
        return {
            inner.name: self.values(inner, stated[inner.name], f"{path}.{inner.name}")
            for inner in chosen
            if inner.name in stated and inner.name not in self._ours
            if inner.name in present or (inner.least and admits_blank(inner, stated[inner.name]))
        }

    def values(self, field: Field, given: object, path: str) -> Any:  # noqa: ANN401
        """Return all occurrences of a field, normalised: a list if the field may repeat."""
        if field.most == 1:
            return self.value(field, given, path)
        values = given if isinstance(given, list | tuple) else [given]
        if len(values) > (most := min(field.most, MAX_REPEATS)):
            self.problems.append(Problem(path, SchemaPhrase.TOO_MANY_ENTRIES(most=most)))
            return None
        # A blank object keeps its place, since other entries may point to one by its number.
        return [
            self.value(field, each, f"{path}[{n}]")
            for n, each in enumerate(values)
            if not (field.is_plain and len(values) > 1 and is_blank(field, each))
        ]

    def _misnamed(
        self,
        field: Field,
        given: Mapping[Any, Any],
        present: set[Any],
        chosen: tuple[Field, ...],
        path: str,
    ) -> Iterator[Problem]:
        """Yield a problem for each name that is unknown, ours to set, or a second alternative."""
        for name in given.keys() - {each.name for each in chosen} | given.keys() & self._ours:
            if name in self._ours:
                yield Problem(f"{path}.{name}", SchemaPhrase.SET_BY_GISRELAY())
            elif name not in field.fields:
                hint = suggest(str(name), (n for n in field.fields if n not in self._ours))
                yield Problem(f"{path}.{name!s:.60}", CommonPhrase.UNKNOWN_FIELD(hint=hint))
            elif name in present:
                yield Problem(f"{path}.{name}", SchemaPhrase.GIVE_ONLY_ONE())


def _is_an_object(field: Field | None) -> bool:
    return field is not None and field.most == 1 and field.body.simple is None


def _speller_of(name: str, simple: Simple) -> Callable[[object], str]:
    if name in POINTERS:
        return _pointer
    return snils if name == "SNILS" else speller(simple)


def _pointer(given: object) -> str:
    spelled = str(given).strip() if isinstance(given, int | str) else ""
    if not re.fullmatch("[1-9][0-9]{0,5}", spelled):
        raise BadValueError(SchemaPhrase.NOT_A_POINTER())
    return spelled
