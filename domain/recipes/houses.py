"""Houses. Each entrance, flat, room, block and lift is a record too, and settles by itself."""

from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar, NamedTuple

from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import is_stand_in
from gisrelay.domain.operations import Layout
from gisrelay.domain.recipes.comparing import CODED, Shape, caseless, flag, number, reduced, text
from gisrelay.domain.recipes.form import Part
from gisrelay.domain.recipes.recipe import Asked, Recipe, in_house
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.values import Data, repeated

MAX_PARTS = 500

_BASICS = "BasicCharacteristicts"  # GIS's spelling
_CREATE, _UPDATE = "ToCreate", "ToUpdate"
_ENDINGS = ("AnnulmentReason", "TerminationDate")
_INHERIT, _CHILD_HOUSE = "InheritMissingValues", "FIASChildHouseGuid"
_ONLY_WHEN_NEW = ("HasBlocks", "HasMultipleHousesWithSameAddress")

COMPARED: dict[str, Shape] = {
    **dict.fromkeys(("PremisesNum", "EntranceNum", "RoomNumber", "BlockNum", "FactoryNum"), text),
    **dict.fromkeys(("CadastralNumber", "Category"), text),
    **dict.fromkeys(("TotalSquare", "TotalArea", "GrossArea", "Square", "UsedYear"), number),
    **dict.fromkeys(
        ("FloorCount", "UndergroundFloorCount", "StoreysCount", "CreationYear"), number
    ),
    **dict.fromkeys(("CulturalHeritage", "IsCommonProperty", "HasNoEntrance", "NoGrossArea"), flag),
    **dict.fromkeys(
        ("State", "LifeCycleStage", "OlsonTZ", "PremisesCharacteristic", "Type"), CODED
    ),
    _CHILD_HOUSE: caseless,
    "OKTMO": {"code": text},
}


class _Kind(NamedTuple):
    house: str  # the kind of house that has it
    exported_as: str = ""
    id_field: str = HOUSE
    number_field: str = ""
    holder: str = ""  # the element that pairs it with its rooms


_KINDS = {
    "ApartmentHouse": _Kind("ApartmentHouse"),
    "LivingHouse": _Kind("LivingHouse"),
    "Entrance": _Kind("ApartmentHouse", "Entrance", "EntranceGUID", "EntranceNum"),
    "ResidentialPremises": _Kind(
        "ApartmentHouse",
        "ResidentialPremises",
        "PremisesGUID",
        "PremisesNum",
        "ResidentialPremises",
    ),
    "NonResidentialPremise": _Kind(
        "ApartmentHouse", "NonResidentialPremises", "PremisesGUID", "PremisesNum"
    ),
    "LivingRoom": _Kind("LivingHouse", "LivingRoom", "LivingRoomGUID", "RoomNumber"),
    "Block": _Kind("LivingHouse", "Block", "BlockGUID", "BlockNum", "Blocks"),
    "Lift": _Kind("ApartmentHouse", "Lift", "LiftGUID", "FactoryNum"),
}
_WITH_ROOMS = {name + _UPDATE: kind for name, kind in _KINDS.items() if kind.holder}


class Houses(Recipe):
    """A house is known by its FIAS GUID; a part by its kind and number, unless it is annulled."""

    operation = "importHouseUOData"
    export = "exportHouseData"
    row_elements = ("exportHouseResult",)
    referred_as = dict.fromkeys(("PremiseGUID", *(kind.id_field for kind in _KINDS.values())))
    reads_by_house = True
    known_by = f"its number, or its id; for the house, {_BASICS}.{HOUSE}"
    context_paths: ClassVar = {
        name: (kind.house, kind.holder, name) for name, kind in _WITH_ROOMS.items()
    }

    def elements(self, layout: Layout) -> Sequence[str]:  # noqa: ARG002
        return [name + form for name in _KINDS for form in (_CREATE, _UPDATE)]

    def path(self, element: str, context: Collection[str]) -> tuple[str, ...]:
        kind = next((_WITH_ROOMS[name] for name in context if name in _WITH_ROOMS), None)
        if kind and _name(element) != "LivingRoom":
            raise InvalidRecordError(Problem("context", "only a room lies in premises or a block"))
        kind = kind or _KINDS[_name(element)]
        return tuple(filter(None, (kind.house, kind.holder, element)))

    def checked(self, content: Content) -> Content:
        own = content.data.get(_BASICS, {}).get(HOUSE)
        if is_stand_in(own) or (own and content.house not in ("", own)):
            raise InvalidRecordError(Problem(f"data.{_BASICS}.{HOUSE}", "must be the house's own"))
        house = content.house or own or ""
        return in_house(Content(content.data, content.context, content.element, house))

    def can_stand_in(self, field: str, content: Content) -> bool:
        own = _KINDS[_name(content.element)].id_field
        return field not in self.referred_as or field.replace("PremiseGUID", "PremisesGUID") == own

    def batch_limit(self, layout: Layout, content: Content) -> int:  # noqa: ARG002
        return MAX_PARTS if _KINDS[_name(content.element)].exported_as else 1

    def request(self, parts: Sequence[Part]) -> Data:
        first = parts[0].content
        house_kind, *holder, _ = self.path(first.element, first.context)
        forms = [_form(part) for part in parts]
        shared = {name: value for name, value in first.context.items() if name not in _WITH_ROOMS}
        if not _KINDS[_name(first.element)].exported_as:
            # Without the flag GIS blanks what an update leaves out. It cannot be sent as false.
            inherits = flag(shared.pop(_INHERIT, "true" if parts[0].gis_id else ""))
            return shared | {house_kind: dict(forms)} | ({_INHERIT: "true"} if inherits else {})

        inner: Data = {name: first.context[name] for name in _WITH_ROOMS if name in first.context}
        if holder and not inner:
            inner = {holder[0]: [dict([form]) for form in forms]}
        else:
            for element, data in forms:
                inner.setdefault(element, []).append(data)
            inner = {holder[0]: [inner]} if holder else inner
        # GIS takes parts only along with their house, and would blank what that leaves out.
        house = {house_kind + _UPDATE: {_BASICS: {HOUSE: first.house}}}
        return {house_kind: house | inner, _INHERIT: "true"}

    def query(self, parts: Sequence[Part]) -> Data:
        return {HOUSE: parts[0].content.house}

    def ours(self, content: Content) -> Row:
        name, house, data = _name(content.element), content.house, _flat(content.data)
        kind = _KINDS[name]
        holders = (content.context.get(each, {}).get(k.id_field) for each, k in _WITH_ROOMS.items())
        needs = [_key(house, "", house)] if kind.exported_as else []
        closed = not data.keys().isdisjoint(_ENDINGS)
        if "EntranceNum" in data and name != "Entrance" and not closed:
            needs.append(_key(data.get(_CHILD_HOUSE, house), "Entrance", data["EntranceNum"]))
        blanks_the_rest = content.context.get(_INHERIT) == "false"
        said = data.keys() - {HOUSE, kind.id_field, *_ENDINGS}
        return Row(
            fields=reduced(data, COMPARED),
            gis_id=data.get(kind.id_field) if kind.exported_as else None,
            natural_key=_natural_key(kind, data, next(filter(None, holders), house), house),
            closed=closed,
            compared_in_full=said <= COMPARED.keys() and not blanks_the_rest,
            given=frozenset(said & COMPARED.keys()),
            amends=content.element.endswith(_UPDATE),
            refused_twice=not kind.exported_as,
            needs=tuple(needs),
        )

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:
        house = data.get("ApartmentHouse") or data["LivingHouse"]
        yield _row(_KINDS["ApartmentHouse"], _flat(house) | {HOUSE: asked.house}, "", asked.house)
        for kind in _KINDS.values():
            for part in repeated(house.get(kind.exported_as)):
                yield _row(kind, part, asked.house, asked.house)
                for room in repeated(part.get("LivingRoom")):
                    yield _row(_KINDS["LivingRoom"], room, part[kind.id_field], asked.house)


def _name(element: str) -> str:
    return element.removesuffix(_CREATE).removesuffix(_UPDATE)


def _flat(data: Data) -> Data:
    own = {name: value for name, value in data.items() if name != _BASICS}
    return {**own, **data.get(_BASICS, {})}


def _key(within: str, kind: str, label: str) -> str:
    return f"{kind} {text(label)} of {caseless(within)}" if kind else f"house {caseless(label)}"


def _natural_key(kind: _Kind, data: Data, within: str, house: str) -> str | None:
    label = data.get(kind.number_field) if kind.exported_as else house
    # In a grouping house, each building numbers its own parts.
    return _key(data.get(_CHILD_HOUSE) or within, kind.exported_as, label) if label else None


def _row(kind: _Kind, data: Data, within: str, house: str) -> Row:
    return Row(
        fields=reduced(data, COMPARED),
        gis_id=caseless(data[kind.id_field]),
        natural_key=_natural_key(kind, data, within, house),
        closed=not data.keys().isdisjoint(_ENDINGS),
    )


def _form(part: Part) -> tuple[str, Data]:
    """The element for an item, which is an update if GIS has the row."""
    name, data = _name(part.content.element), part.content.data
    if part.gis_id is None:
        return part.content.element, part.marked(data)
    kept = {field: value for field, value in data.items() if field not in _ONLY_WHEN_NEW}
    kind = _KINDS[name]
    return name + _UPDATE, part.marked(
        kept | ({kind.id_field: part.gis_id} if kind.exported_as else {})
    )
