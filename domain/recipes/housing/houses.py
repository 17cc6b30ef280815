"""The recipe for houses. Each entrance, flat, room, block and lift is a record of its own.

An update normally goes with InheritMissingValues, so that GIS keeps what it leaves out. To clear
a field, or to confirm a part for the first time, it must go without. GIS then blanks whatever
the request leaves out, so the request repeats the whole part, and all that the part lies in.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from gisrelay.domain.catalogue import RecipePhrase, Text
from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import is_stand_in
from gisrelay.domain.numbered import UNIQUE_NUMBER
from gisrelay.domain.operations import Layout
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.housing import house_fields
from gisrelay.domain.recipes.housing.built_in_lists import PremisesList
from gisrelay.domain.recipes.housing.house_fields import (
    BASICS,
    CHILD_HOUSE,
    COMPARED,
    MAY_BE_AN_OFFICE,
    ONLY_WHEN_NEW,
    flat,
)
from gisrelay.domain.recipes.pulling import PulledRecord, Surroundings, as_written
from gisrelay.domain.recipes.recipe import Asked, Child, Recipe, in_house
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.recipes.spellings import caseless, flag, reduced, text
from gisrelay.domain.values import Data, repeated

MAX_PARTS = 500
LIFT_TYPES_BOOK, STAGES_BOOK = 192, 338

_CREATE, _UPDATE = "ToCreate", "ToUpdate"
_ENDINGS = ("AnnulmentReason", "TerminationDate")
_INHERIT = "InheritMissingValues"
_FLAT, _OFFICE = "ResidentialPremises", "NonResidentialPremise"
_COPIED_ENTRANCE = "copied entrance"
"""Marks a room's context whose flat has its entrance from the snapshot. It is not sent."""


class _Kind(NamedTuple):
    """The names that GIS uses for one kind of house, or of its parts."""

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
_WORDS = {
    "ResidentialPremises": "flat",
    "NonResidentialPremise": "premises",
    "LivingRoom": "room",
}
"""What a key calls a part, where that is not its kind in lower case."""

_WITH_ROOMS = {name + _UPDATE: kind for name, kind in _KINDS.items() if kind.holder}
_HOUSE_UPDATES = ("ApartmentHouse" + _UPDATE, "LivingHouse" + _UPDATE)


class Houses(Recipe):
    """A house is known by its FIAS GUID; a part by its kind and number, unless it is annulled."""

    operation = "importHouseUOData"
    export = "exportHouseData"
    row_elements = ("exportHouseResult",)
    referred_as = dict.fromkeys(("PremiseGUID", *(kind.id_field for kind in _KINDS.values())))
    reads_by_house = True
    can_clear = True
    rewrites_parents = True
    house_list = PremisesList()
    known_by = f"its number, or its id; for the house, {BASICS}.{HOUSE}"
    context_paths: ClassVar = {
        **{name: (kind.house, kind.holder, name) for name, kind in _WITH_ROOMS.items()},
        MAY_BE_AN_OFFICE: (_INHERIT,),  # the import lacks it, so it is checked as that flag is
    }

    def elements(self, layout: Layout) -> Sequence[str]:  # noqa: ARG002
        return [name + form for name in _KINDS for form in (_CREATE, _UPDATE)]

    def path(self, element: str, context: Collection[str]) -> tuple[str, ...]:
        kind = next((_WITH_ROOMS[name] for name in context if name in _WITH_ROOMS), None)
        if kind and _name(element) != "LivingRoom":
            raise InvalidRecordError(Problem("context", RecipePhrase.ONLY_ROOMS_INSIDE()))
        kind = kind or _KINDS[_name(element)]
        return tuple(filter(None, (kind.house, kind.holder, element)))

    def checked(self, content: Content) -> Content:
        own = content.data.get(BASICS, {}).get(HOUSE)
        if is_stand_in(own) or (own and content.house not in ("", own)):
            raise InvalidRecordError(
                Problem(f"data.{BASICS}.{HOUSE}", RecipePhrase.NOT_OWN_HOUSE())
            )
        if fixed := sorted(house_fields.names(content.cleared) & house_fields.FIXED):
            raise InvalidRecordError(Problem(f"data.{fixed[0]}", RecipePhrase.FIXED_FIELD()))
        if _name(content.element) == _FLAT and "EntranceNum" in content.cleared:
            content = replace(content, data=content.data | house_fields.NO_ENTRANCE)
        house = content.house or own or ""
        return in_house(replace(content, house=house))

    def paths(self, content: Content) -> set[str]:
        return house_fields.paths(flat(content.data))

    def cannot_create(self, content: Content, rows: ExportIndex) -> Text | None:
        """Name what a new house lacks, or refuse a presumed flat that has an office's number."""
        if not _is_part(content):
            lacking = house_fields.lacking_for_a_new_house(content.element, flat(content.data))
            named = ", ".join(f"{title} ({name})" for name, title in lacking.items())
            return RecipePhrase.NEW_HOUSE_LACKS(fields=named) if named else None
        if MAY_BE_AN_OFFICE not in content.context:
            return None
        key = _natural_key(_KINDS[_OFFICE], content.data, content.house, content.house)
        office = Row(fields={}, natural_key=key)
        if key and (rows.has(key) or any(each.natural_key for each in rows.near(office))):
            return RecipePhrase.MAY_BE_AN_OFFICE(number=content.data["PremisesNum"])
        return None

    def completed(self, content: Content, theirs: Row) -> Content:
        given, held, context = flat(content.data), flat(theirs.data), content.context
        if context.get(_INHERIT) == "false" and not _is_part(content):  # the host clears the rest
            return content
        if _name(content.element) == _FLAT:
            given = house_fields.in_entrance(given, held)
        gone = house_fields.taken_away(given, held, content.cleared)
        if gone or house_fields.is_first_confirmation(given, held):
            fields = house_fields.whole(given, held, gone)
        else:
            fields = house_fields.amended(given, held)
        if not _is_part(content):
            fields = house_fields.as_house(fields)
            context = context | {_INHERIT: "false"} if gone else context
        return replace(content, data=fields, context=context, cleared=tuple(sorted(gone)))

    def with_earlier(self, amendment: Content, earlier: Content) -> Content:
        if amendment.context.get(_INHERIT) == "false":
            return amendment
        held = {name: value for name, value in flat(earlier.data).items() if name in COMPARED}
        gone = {path.partition(".")[0] for path in house_fields.names(amendment.cleared)}
        fields = house_fields.whole(flat(amendment.data), held, gone)
        data = fields if _is_part(amendment) else house_fields.as_house(fields)
        return replace(amendment, data=data)

    def with_parents(
        self, content: Content, theirs: Row | None, rows: ExportIndex, lost: Collection[str]
    ) -> Content:
        if not _is_part(content):
            return content
        context = content.context
        own = _fields_kept(theirs, lost, "data")
        holders = {
            name: _fields_kept(rows.by_id(row), lost, name)
            for name, row in _holders(context).items()
        }
        pairs = [(content.data, own), *((context[name], held) for name, held in holders.items())]
        confirms = any(house_fields.is_first_confirmation(*pair) for pair in pairs)
        if not (confirms or (theirs and content.cleared)):
            if not _lacks_entrance(context):
                return content
            holder = house_fields.in_entrance(context[_FLAT + _UPDATE], holders[_FLAT + _UPDATE])
            return replace(
                content, context=context | {_FLAT + _UPDATE: holder, _COPIED_ENTRANCE: "true"}
            )
        element = self.path(content.element, context)[0] + _UPDATE
        house = _fields_kept(rows.by_id(content.house), lost, element) | {HOUSE: content.house}
        parents = {name: house_fields.whole(context[name], held) for name, held in holders.items()}
        return replace(
            content,
            data=house_fields.whole(content.data, own, content.cleared),
            context=context | parents | {element: house_fields.as_house(house)},
        )

    def is_a_house(self, content: Content) -> bool:
        return not _is_part(content)

    def can_stand_in(self, field: str, content: Content) -> bool:
        own = _KINDS[_name(content.element)].id_field
        return field not in self.referred_as or field.replace("PremiseGUID", "PremisesGUID") == own

    def house_for_child(self, parent: Content, child: Child | None) -> str:  # noqa: ARG002
        return parent.house

    def batch(self, content: Content) -> object:
        return super().batch(replace(content, context=_as_sent(content.context)))

    def batch_limit(self, layout: Layout, content: Content) -> int:  # noqa: ARG002
        return MAX_PARTS if _is_part(content) else 1

    def request(self, parts: Sequence[Part]) -> Data:
        first = parts[0].content
        house_kind, *holder, _ = self.path(first.element, first.context)
        forms = [_element_and_data(part) for part in parts]
        shared = {
            name: value
            for name, value in _as_sent(first.context).items()
            if name not in _WITH_ROOMS
        }
        if not _is_part(first):
            # Without the flag GIS blanks what an update leaves out. It cannot be sent as false.
            inherits = flag(shared.pop(_INHERIT, "true" if parts[0].gis_id else ""))
            return shared | {house_kind: dict(forms)} | ({_INHERIT: "true"} if inherits else {})

        inner: Data = {name: first.context[name] for name in _WITH_ROOMS if name in first.context}
        if _lacks_entrance(first.context):  # only until the snapshot shows it
            inner[_FLAT + _UPDATE] = inner[_FLAT + _UPDATE] | house_fields.NO_ENTRANCE
        if holder and not inner:
            inner = {holder[0]: [dict([form]) for form in forms]}
        else:
            for element, data in forms:
                inner.setdefault(element, []).append(data)
            inner = {holder[0]: [inner]} if holder else inner
        if carried := _carried_house(first.context):
            return {house_kind: carried | inner}
        # GIS takes parts only along with their house, and would blank what that leaves out.
        house = {house_kind + _UPDATE: {BASICS: {HOUSE: first.house}}}
        return {house_kind: house | inner, _INHERIT: "true"}

    def query(self, parts: Sequence[Part]) -> Data:
        return {HOUSE: parts[0].content.house}

    def ours(self, content: Content) -> Row:
        name, house, data = _name(content.element), content.house, flat(content.data)
        kind = _KINDS[name]
        holders = list(filter(None, _holders(content.context).values()))
        needs = [_key(house, "", house)] if kind.exported_as else []
        closed = not data.keys().isdisjoint(_ENDINGS)
        if "EntranceNum" in data and name != "Entrance" and not closed:
            needs.append(_key(data.get(CHILD_HOUSE, house), "Entrance", data["EntranceNum"]))
        blanks_the_rest = content.context.get(_INHERIT) == "false"
        said = data.keys() - {HOUSE, kind.id_field, *_ENDINGS} | house_fields.names(content.cleared)
        return Row(
            fields=reduced(data, COMPARED),
            gis_id=data.get(kind.id_field) if kind.exported_as else None,
            natural_key=_natural_key(kind, data, next(iter(holders), house), house),
            closed=closed,
            compared_in_full=said <= COMPARED.keys() and not blanks_the_rest,
            given=frozenset(said & COMPARED.keys()),
            amends=content.element.endswith(_UPDATE),
            refused_twice=not kind.exported_as,
            needs=tuple(needs),
            rewrites=_rewrites(content, holders),
        )

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:
        house = data.get("ApartmentHouse") or data["LivingHouse"]
        own = "ApartmentHouse" if data.get("ApartmentHouse") else "LivingHouse"
        whole = _row(own, flat(house) | {HOUSE: asked.house}, asked.house)
        yield replace(whole, ids=_unique_number(data, "HouseUniqueNumber"))
        for name, kind in _KINDS.items():
            for part in repeated(house.get(kind.exported_as)):
                yield (holder := _row(name, part, asked.house))
                for room in repeated(part.get("LivingRoom")):
                    yield _row("LivingRoom", room, asked.house, holder)

    def title(self, theirs: Row) -> str:
        holder = theirs.exported["holder"]
        if not _KINDS[theirs.exported["kind"]].exported_as:
            return "the house"
        return _called(theirs) + (f" in {_called(holder)}" if holder else "")

    def as_record(self, theirs: Row, around: Surroundings) -> PulledRecord:
        name, holder = theirs.exported["kind"], theirs.exported["holder"]
        data, context = as_written(theirs.data), {"element": name + _CREATE}
        if "Type" in data:
            data["Type"] = around.element(LIFT_TYPES_BOOK, data["Type"])
        if not _KINDS[name].exported_as:
            basics = data[BASICS]
            basics[HOUSE] = around.house
            if stage := basics.get("LifeCycleStage"):
                basics["LifeCycleStage"] = around.element(STAGES_BOOK, stage)
            return PulledRecord([f"house {around.house[:8]}"], data, context)
        key, within = _called(theirs), {}
        if holder:
            key, within = f"{key} in {_called(holder)}", _as_holder(holder, around)
        return PulledRecord([around.in_house(key)], data, context | within)


def _called(part: Row) -> str:
    """Return what a key calls a part of a house, such as `flat 12`."""
    name = part.exported["kind"]
    return f"{_WORDS.get(name, name.lower())} {part.label}"


def _as_holder(holder: Row, around: Surroundings) -> Data:
    """Return the context that names a room's flat or block. It gives only what the schema needs."""
    name = holder.exported["kind"]
    fields: Data = {_KINDS[name].id_field: around.premises(str(holder.gis_id))}
    return {name + _UPDATE: fields | {n: holder.data[n] for n in holder.data.keys() & {"BlockNum"}}}


def _name(element: str) -> str:
    return element.removesuffix(_CREATE).removesuffix(_UPDATE)


def _is_part(content: Content) -> bool:
    return bool(_KINDS[_name(content.element)].exported_as)


def _holders(context: Data) -> dict[str, str]:
    """Return the id of the flat or block that a room's context names, under its element."""
    named = {name: kind for name, kind in _WITH_ROOMS.items() if name in context}
    return {name: context[name].get(kind.id_field, "") for name, kind in named.items()}


def _fields_kept(row: Row | None, lost: Collection[str], element: str) -> Data:
    """Return a row's flat fields, without those that a `lost` place inside the element names."""
    places = (place.replace("[", ".").split(".") for place in lost)
    dropped = {name for steps in places if element in steps for name in steps}
    return {
        name: value for name, value in flat(row.data if row else {}).items() if name not in dropped
    }


def _as_sent(context: Data) -> Data:
    return {name: value for name, value in context.items() if name != MAY_BE_AN_OFFICE}


def _carried_house(context: Data) -> Data:
    return {name: context[name] for name in _HOUSE_UPDATES if name in context}


def _lacks_entrance(context: Data) -> bool:
    """Return whether a room's context leaves out its flat's entrance."""
    holder = context.get(_FLAT + _UPDATE)
    return bool(holder and not house_fields.entrance_of(holder))


def _rewrites(content: Content, holders: Sequence[str]) -> tuple[str, ...]:
    """Return the ids of the other rows that the request repeats from the snapshot, or will."""
    if _carried_house(content.context):
        return (content.house, *holders)
    copies = _COPIED_ENTRANCE in content.context or _lacks_entrance(content.context)
    return tuple(holders) if copies else ()


def _key(within: str, kind: str, label: str) -> str:
    return f"{kind} {text(label)} of {caseless(within)}" if kind else f"house {caseless(label)}"


def _natural_key(kind: _Kind, data: Data, within: str, house: str) -> str | None:
    label = data.get(kind.number_field) if kind.exported_as else house
    # In a grouping house, each building numbers its own parts.
    return _key(data.get(CHILD_HOUSE) or within, kind.exported_as, label) if label else None


def _row(name: str, data: Data, house: str, holder: Row | None = None) -> Row:
    """Return the row of a house, of a part, or of a room in its `holder`."""
    kind, fields = _KINDS[name], house_fields.as_imported(data)
    within = str(holder.gis_id) if holder else house
    return Row(
        fields=reduced(data, COMPARED),
        gis_id=caseless(data[kind.id_field]),
        natural_key=_natural_key(kind, data, within, house),
        label=text(data.get(kind.number_field, "")),
        closed=not data.keys().isdisjoint(_ENDINGS),
        ids=_unique_number(data, kind.id_field.replace("GUID", "UniqueNumber")),
        data=fields if kind.exported_as else house_fields.as_house(fields),
        exported={"kind": name, "holder": holder},
    )


def _unique_number(exported: Data, field: str) -> dict[str, str]:
    """Return the ids of a row whose export may have, in that field, the number that GIS gave it."""
    number = text(exported.get(field, ""))
    return {UNIQUE_NUMBER: number} if number else {}


def _element_and_data(part: Part) -> tuple[str, Data]:
    """Return an item's element name and data. It becomes an update if GIS has the row."""
    name, data = _name(part.content.element), part.content.data
    only_amends = part.content.element.endswith(_UPDATE) and data.keys().isdisjoint(_ENDINGS)
    if name == _FLAT and not only_amends:  # an update has GIS's entrance by now
        data = house_fields.in_entrance(data, {})
    if part.gis_id is None:
        return part.content.element, part.marked(data)
    kept = {field: value for field, value in data.items() if field not in ONLY_WHEN_NEW}
    kind = _KINDS[name]
    return name + _UPDATE, part.marked(
        kept | ({kind.id_field: part.gis_id} if kind.exported_as else {})
    )
