"""Checks submitted data against the schema's fields, and gives each value its one spelling."""

from collections.abc import Iterator, Mapping
from typing import Any

from gisrelay.adapters.soap.model import Field
from gisrelay.adapters.soap.values import fits
from gisrelay.adapters.soap.xml import TEXT
from gisrelay.domain.blanks import is_empty_date
from gisrelay.domain.catalogue import (
    CommonPhrase,
    SchemaPhrase,
)
from gisrelay.domain.errors import Problem, cause_of, suggest
from gisrelay.domain.operations import TRANSPORT_GUIDS
from gisrelay.domain.values import LISTS, OBJECTS, Data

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
        if spell := field.spell:
            try:
                return spell(given)
            except ValueError as error:
                self.problems.append(Problem(path, cause_of(error)))
                return None
        if not isinstance(given, OBJECTS):
            if not (field.body.simple or given == []):  # the latter is PHP's empty object
                self.problems.append(Problem(path, CommonPhrase.NOT_AN_OBJECT()))
                return None
            given = {TEXT: given} if field.body.simple else {}
        if "code" in given and field.body.type_name == "nsiRef":
            self.problems.append(Problem(f"{path}.book", SchemaPhrase.BOOK_REQUIRED()))
            return None
        return self._object(field, given, path)

    def values(self, field: Field, given: object, path: str) -> Any:  # noqa: ANN401
        """Return all occurrences of a field, normalised: a list if the field may repeat."""
        if field.most == 1:
            return self.value(field, given, path)
        values = given if isinstance(given, LISTS) else [given]
        if len(values) > (most := min(field.most, MAX_REPEATS)):
            self.problems.append(Problem(path, SchemaPhrase.TOO_MANY_ENTRIES(most=most)))
            return None
        # A blank object keeps its place, since other entries may point to one by its number.
        return [
            self.value(field, each, f"{path}[{n}]")
            for n, each in enumerate(values)
            if not (field.is_plain and len(values) > 1 and is_blank(field, each))
        ]

    def _object(self, field: Field, given: Mapping[Any, Any], path: str) -> Data:
        known, stated, present, offered = field.fields, {}, set(), []
        for name, each in given.items():
            if each == []:
                offered += [name] if _is_an_object(known.get(name)) else []
            elif each is not None:
                stated[name] = each
                if not (name in known and is_blank(known[name], each)):
                    present.add(name)
        # An empty list is no value, except where the schema needs the object that PHP means by it.
        if offered:
            stated |= {name: {} for name in field.needed(offered, present)}
            present |= stated.keys() & offered
        chosen, data = field.chosen(present), {}
        for inner in chosen:
            if (name := inner.name) not in stated or name in self._ours:
                continue
            # A required element cannot be left out, so it goes blank where the schema allows that.
            if name in present or (inner.least and _admits_blank(inner, stated[name])):
                normalised = self.value if inner.most == 1 else self.values
                data[name] = normalised(inner, stated[name], f"{path}.{name}")
        if len(data) < len(given):
            self.problems.extend(self._misnamed(field, given, present, chosen, path))
        return data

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


def is_blank(field: Field, given: object) -> bool:
    """Return whether what is given for a field is a way to say that it has no value.

    That is blank text, an empty date, false in a flag that can only be true, or an object or a
    list of such values alone. An empty object is a value: some elements count by being there.
    """
    if isinstance(given, str):
        if not given.strip():
            return True
    elif isinstance(given, LISTS):
        return bool(given) and all(is_blank(field, each) for each in given)
    elif isinstance(given, OBJECTS):
        return _is_blank_object(field, given)
    base = field.body.simple and field.body.simple.base
    if base == "boolean":
        # The recipe of houses takes a false InheritMissingValues for an order to clear the rest.
        is_only_true = field.fixed == "true" and field.name != "InheritMissingValues"
        return is_only_true and str(given).strip().lower() in ("false", "0")
    return base in ("date", "dateTime") and is_empty_date(given)


def _is_blank_object(field: Field, given: Mapping[Any, Any]) -> bool:
    has_blanks = False
    for name, value in given.items():
        if value is not None and value != []:
            if not (name in field.fields and is_blank(field.fields[name], value)):
                return False
            has_blanks = True
    return has_blanks


def _admits_blank(field: Field, given: object) -> bool:
    """Return whether the schema takes that blank as it is, as some fields of text do."""
    simple = field.body.simple
    if simple is None or not isinstance(given, str):
        return simple is None and isinstance(given, Mapping)
    shortest = int(simple.facets.get("minLength") or simple.facets.get("length") or 0)
    is_free_text = simple.base == "string" and not simple.choices
    return is_free_text and len(given) >= shortest and fits(simple, given)
