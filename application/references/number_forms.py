"""Reads the references that name something by a number: its owner's, GIS's or the state's."""

from collections.abc import Collection, Mapping
from typing import Any

from gisrelay.application.references.refusals import refusal, refuse_unknown
from gisrelay.domain.catalogue import LinkPhrase, Text
from gisrelay.domain.directory.registered import ID_FIELDS, KPP_LENGTH, OGRN_DIGITS, OGRNIP_DIGITS
from gisrelay.domain.links import (
    EVERY_CODE,
    NZA_DIGITS,
    GisNumber,
    Link,
    Numbered,
    Registered,
    UniqueNumber,
    Way,
    field_of,
    stand_in,
)
from gisrelay.domain.numbered import KINDS
from gisrelay.domain.recipes.registry import Registry
from gisrelay.domain.values import checked_key

WORDS = frozenset({"number", "room", "ogrn", "nza", *Way})


class NumberForms:
    """Reads such references in a record of that `house`, which may be none."""

    def __init__(self, recipes: Registry, house: str) -> None:
        self._recipes = recipes
        self._house = house

    def link(self, given: Mapping[Any, Any], place: str) -> Link | None:
        """Return the link that `given` is, if it is one. Raises `InvalidRecordError`."""
        if WORDS.isdisjoint(given):
            return None
        if "number" in given and (link := self._by_gis_number(given, place)):
            return link
        if way := Way.FLAT if "room" in given else next((n for n in Way if n in given), None):
            numbered = self._numbered(way, given, place)
            return Link(stand_in(numbered), place, numbered=numbered)
        if "ogrn" in given or "nza" in given:
            org = _registered(given, place)
            return Link(stand_in(org), place, org=org)
        return None

    def _by_gis_number(self, given: Mapping[Any, Any], place: str) -> Link | None:
        """Return the link of a `{"number": ...}`, unless no such reference serves in the field."""
        field = field_of(place)
        is_root = any(each.number_field == field for each in self._recipes.coded_lists())
        listed = next((n for n in self._recipes.house_lists() if field in n.unique_fields), None)
        if not (is_root or listed):
            return None
        refuse_unknown(given, ("number",), place)
        number = checked_key(given["number"], f"{place}.number").strip()
        if listed is None:
            if not self._house:
                raise refusal(place, LinkPhrase.NUMBER_NEEDS_HOUSE())
            if number == EVERY_CODE:
                raise refusal(f"{place}.number", LinkPhrase.NOT_ONE_NUMBER())
            meter = GisNumber(self._house, number)
            return Link(stand_in(meter), place, meter=meter)
        if listed.lookups and not listed.lookup_for(number):
            raise refusal(f"{place}.number", LinkPhrase.NOT_AN_ACCOUNT_S_ID())
        if not (listed.lookups or self._house):
            raise refusal(place, LinkPhrase.WAY_NEEDS_HOUSE(way="number"))
        unique = UniqueNumber(listed.way, "" if listed.lookups else self._house, number, field)
        return Link(stand_in(unique), place, unique=unique)

    def _numbered(self, way: Way, given: Mapping[Any, Any], place: str) -> Numbered:
        """Return the row that a reference such as `{"flat": "12"}` names."""
        refuse_unknown(given, (way.value, *(("kind", "room") if way is Way.FLAT else ())), place)
        listed, field = self._recipes.list_for(way), field_of(place)
        is_room = "room" in given
        if field not in (fields := listed.room_fields if is_room else listed.fields):
            word = "room" if is_room else way.value
            raise refusal(place, LinkPhrase.WRONG_WAY(way=word, fields=", ".join(fields)))
        number, room = (
            checked_key(given[word], f"{place}.{word}").strip() if word in given else ""
            for word in (way.value, "room")
        )
        if (kind := given.get("kind") or "") not in ("", *KINDS):
            raise refusal(f"{place}.kind", LinkPhrase.NOT_A_KIND(kinds=", ".join(KINDS)))
        if not (self._house or listed.natural_keys(number)):
            raise refusal(place, LinkPhrase.WAY_NEEDS_HOUSE(way=way.value))
        return Numbered(way, self._house, number, listed.fields.get(field), kind, room)


def _registered(given: Mapping[Any, Any], place: str) -> Registered:
    """Return the organisation that a reference such as `{"ogrn": "1027700000000"}` names."""
    word = "ogrn" if "ogrn" in given else "nza"
    refuse_unknown(given, (word, "kpp"), place)
    if (field := field_of(place)) not in ID_FIELDS:
        raise refusal(place, LinkPhrase.WRONG_WAY(way=word, fields=", ".join(ID_FIELDS)))

    def digits(name: str, lengths: Collection[int], cause: Text) -> str:
        found = str(given[name]).strip() if isinstance(given[name], int | str) else ""
        if not (found.isascii() and found.isdigit() and len(found) in lengths):
            raise refusal(f"{place}.{name}", cause)
        return found

    if word == "ogrn":
        number = digits(word, (OGRN_DIGITS, OGRNIP_DIGITS), LinkPhrase.NOT_AN_OGRN())
    else:
        number = digits(word, (NZA_DIGITS,), LinkPhrase.NOT_AN_NZA())
    lengths = (KPP_LENGTH,) if len(number) == OGRN_DIGITS else ()
    kpp = digits("kpp", lengths, LinkPhrase.NOT_A_KPP()) if given.get("kpp") else ""
    return Registered(number, kpp, field)
