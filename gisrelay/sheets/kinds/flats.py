"""Houses and flats: a row is a house, an entrance, premises, a room, a block or a lift."""

import re
from collections.abc import Sequence

from gisrelay.application.intake import validation
from gisrelay.application.ports import Ports
from gisrelay.domain.catalogue import HousingPhrase
from gisrelay.domain.content import Content
from gisrelay.domain.directory.names import is_name
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes.housing import house_fields
from gisrelay.domain.recipes.housing.house_fields import (
    BASICS,
    CHILD_HOUSE,
    MAY_BE_AN_OFFICE,
    NO_ENTRANCE,
)
from gisrelay.domain.recipes.pulling import key_in_house
from gisrelay.domain.values import Data, repeated
from gisrelay.sheets import cells
from gisrelay.sheets.building import (
    from_lines,
    leaves,
    one_of,
    picked,
    reference,
    refuse_all_but,
    require,
)
from gisrelay.sheets.columns import ADDRESS, CLEAR, HOUSE, KEY, Values
from gisrelay.sheets.kinds import house_parameters, samples
from gisrelay.sheets.kinds.flat_columns import (
    ANNULMENT,
    AREA,
    BLOCK,
    BOOKS,
    CADASTRAL,
    COLUMNS,
    CONDITIONAL,
    ENTRANCE,
    FLAT,
    FLOORS,
    HOLDERS,
    KIND,
    KIND_NAMES,
    KINDS,
    LIFT,
    OFFICE,
    ONLY_OF_A_HOUSE,
    RIGHT,
    ROOM,
    Kind,
)
from gisrelay.sheets.portal import houses as portal
from gisrelay.sheets.table import Planner, Sheet, Table

_CREATE, _UPDATE = "ToCreate", "ToUpdate"
_IN_A_FLAT, _IN_A_BLOCK = "ResidentialPremisesToUpdate", "BlockToUpdate"
_NONE = "нет"
_RIGHTS, _NO_CADASTRAL = "RightOrEncumbrance", "NoCadastralNumber"
_OF_ANY_KIND = frozenset(each for kind in KINDS.values() for each in (kind.number, *kind.fields))
_TOLD_BY = (
    (ROOM, "room"),
    (LIFT, "lift"),
    (BLOCK, "block"),
    (OFFICE, "office"),
    (FLAT, "flat"),
    (ENTRANCE, "entrance"),
)
# Such as «Офис 3», «пом. 3», or a report's subheading «Подъезд 1».
_OTHER_WORD = re.compile(r"\b(?!квартира)([^\W\d]{3}|оф)", re.IGNORECASE)


def _record(values: Values, lines: Sequence[Values]) -> Data:
    """Return a record of only what the cells say, so that GIS keeps the rest."""
    name = values.get(KIND) or _kind_told_by(values)
    values = values | ({FLAT: cells.bare_flat(values[FLAT])} if FLAT in values else {})
    kind = KINDS[name]
    refuse_all_but(values, _OF_ANY_KIND, (kind.number, *kind.fields), KIND_NAMES.spellings[name])
    own = {field: value for field, value in values.items() if field in _OF_ANY_KIND}
    if name == "office":
        own[OFFICE] = own.pop(one_of(own, FLAT, OFFICE) or OFFICE, "")
    if kind.number and own.get(kind.number, "") in ("", CLEAR):
        require({}, FLAT if name == "office" else kind.number)
    require(values, HOUSE.field)

    house, context = values[HOUSE.field], picked(values, HOUSE.field)
    key = f"{kind.word} {own[kind.number]}" if kind.number else ""
    if name == "room":
        holder, within = _holder(own)
        key, context = f"{key} in {holder}", context | within
    data = _fields(kind, own) | _registered(own, lines)
    data |= house_parameters.parameters_of(own, lines)
    only_amends = ANNULMENT[0] in data
    if only_amends or ANNULMENT[1] in data:
        require(own, ANNULMENT[0])
        kept = (dict(kind.names).get(kind.number, kind.number), ENTRANCE, CHILD_HOUSE, *ANNULMENT)
        data = {field: data[field] for field in kept if field in data}
    if not kind.number:
        only_amends = bool(house_fields.lacking_for_a_new_house(kind.element, data))
        data = house_fields.as_house(data | {HOUSE.field: house})
        context |= picked(values, ADDRESS.field) if is_name(values.get(ADDRESS.field)) else {}
    if name == "flat" and KIND not in values and not only_amends:
        context[MAY_BE_AN_OFFICE] = "true"
    context[validation.ELEMENT] = kind.element + (_UPDATE if only_amends else _CREATE)
    # Part of the stored contract, and the keys that `pull` gives.
    key = key_in_house(key, house) if key else f"house {house[:8]}"
    return {"key": key, "context": context, "data": data}


def _kind_told_by(values: Values) -> str:
    """Return the kind of a row that names none. A flat that lost its number is no house."""
    name = next((name for field, name in _TOLD_BY if field in values), None)
    if name == "flat" and values.get("IsCommonProperty") == "true":
        return "office"
    if name == "flat" and _OTHER_WORD.search(values[FLAT]):
        raise InvalidRecordError(Problem(FLAT, HousingPhrase.MAY_BE_NO_FLAT(cell=values[FLAT])))
    if name:
        return name
    if picked(values, *ONLY_OF_A_HOUSE) or not picked(values, *_OF_ANY_KIND):
        return "house"
    raise InvalidRecordError(Problem(FLAT, HousingPhrase.NO_NUMBER()))


def _holder(own: Values) -> tuple[str, Data]:
    """Take a room's flat or block from its values. Return that as its key and context name it."""
    named = one_of(own, FLAT, BLOCK, *HOLDERS) or FLAT
    require(own, named)
    if named == BLOCK:
        number = own.pop(BLOCK)
        block = {"BlockGUID": {"flat": number, "kind": "block"}, BLOCK: number}
        return f"block {number}", {_IN_A_BLOCK: block}
    flat = reference(own, named)
    if named == FLAT:
        flat = {"PremisesGUID": {"flat": own[FLAT], "kind": "residential"}}
    flat |= _entrance(own.pop(ENTRANCE)) if ENTRANCE in own else {}
    return f"flat {own.pop(named)}", {_IN_A_FLAT: flat}


def _fields(kind: Kind, own: Values) -> Data:
    """Return the fields that one cell each gives, under the names that the kind has for them."""
    one_of(own, AREA, "TotalSquare")
    one_of(own, "GrossArea", "NoGrossArea")
    apart = (CADASTRAL, CONDITIONAL, *RIGHT, house_parameters.FIELD)
    data = picked(own, *(field for field in own if field not in apart))
    for field in data.keys() & BOOKS.keys():
        data[field] = data[field] if own[field] == CLEAR else BOOKS[field].reference(own[field])
    if "OKTMO" in data:
        data["OKTMO"] = {"code": own["OKTMO"]}
    if ENTRANCE in data and kind.number == FLAT:
        del data[ENTRANCE]
        data |= _entrance(own[ENTRANCE])
    names = dict(kind.names)
    return {names.get(field, field): value for field, value in data.items()}


def _entrance(value: str) -> Data:
    return dict(NO_ENTRANCE) if value == CLEAR or _says_none(value) else {ENTRANCE: value}


def _says_none(value: str) -> bool:
    return cells.folded(value) in (_NONE, "no", "отсутствует")


def _registered(own: Values, lines: Sequence[Values]) -> Data:
    """Return what ties the row to the cadastre, or else to the register of rights."""
    lacks_number = _says_none(own.get(CADASTRAL, ""))
    data: Data = {_NO_CADASTRAL: "true"} if lacks_number else picked(own, CADASTRAL)
    if rights := from_lines((n for n in (own, *lines) if picked(n, *RIGHT)), _right):
        data[_RIGHTS] = rights
    data |= picked(own, CONDITIONAL)
    given = own | ({RIGHT[0]: rights[0][RIGHT[0]]} if rights else {})
    one_of(given, CONDITIONAL, RIGHT[0], *[CADASTRAL] * (not lacks_number))
    return data


def _right(line: Values) -> Data:
    require(line, *RIGHT)
    return {"Type": "R"} | picked(line, *RIGHT)


def _rows(record: Data) -> list[dict[str, object]]:
    """Return the values of a record's row: the reverse of `_record`."""
    context, data = dict(record["context"]), house_fields.flat(record["data"])
    element = str(context.pop(validation.ELEMENT, "ApartmentHouse"))
    name = next(n for n, kind in KINDS.items() if element.startswith(kind.element))
    if name == "room" and context.keys().isdisjoint((_IN_A_FLAT, _IN_A_BLOCK)):
        name = "private room"
    found: dict[str, object] = {
        house_parameters.FIELD: house_parameters.written(data.pop(house_parameters.FIELD, None)),
        "OKTMO": data.pop("OKTMO", {}).get("code"),
    }
    for right in repeated(data.pop(_RIGHTS, None)):
        found |= {field: right.get(field) for field in RIGHT}
    is_presumed = context.pop(MAY_BE_AN_OFFICE, None)
    found |= leaves({"context": context, "data": data}) | ({} if is_presumed else {KIND: name})
    columns = {field: column for column, field in KINDS[name].names if column != OFFICE}
    columns |= {"PremisesGUID:flat": FLAT}
    found = {columns.get(field, field): value for field, value in found.items()}
    found |= {ENTRANCE: _NONE} if found.keys() & NO_ENTRANCE.keys() else {}
    return [found | ({CADASTRAL: _NONE} if _NO_CADASTRAL in found else {})]


def _once_in_a_file(_ports: Ports) -> Planner:
    """Return a planner that refuses a second, different row of one thing: it may be another's."""
    seen: dict[tuple[str, str, str], str] = {}

    def plan(org: str, values: Values, record: Data) -> Sequence[Data]:
        name = org, values[HOUSE.field], record["key"]
        if ANNULMENT[0] in values:
            seen.pop(name, None)  # a later row is of its successor
        elif KEY.field not in values:
            said = validation.token(record["data"])
            if seen.setdefault(name, said) != said:
                raise InvalidRecordError(Problem("key", HousingPhrase.PART_TWICE()))
        return [record]

    return plan


def _refuse_namesake(key: str, earlier: Content, later: Content) -> None:
    """Refuse a row whose key belongs to something else, as it does once a flat is renumbered."""
    if earlier.house != later.house:
        cause = HousingPhrase.KEY_IN_OTHER_HOUSE(key=key, house=earlier.house)
        raise InvalidRecordError(Problem("key", cause))
    numbers = [FLAT, ROOM, BLOCK, LIFT, *[ENTRANCE] * later.element.startswith(("Lift", "Entr"))]
    was, now = earlier.data, later.data
    is_renumbered = any(was.get(each, now.get(each)) != now.get(each) for each in numbers)
    if BASICS not in now and (is_renumbered or was.get(CHILD_HOUSE) != now.get(CHILD_HOUSE)):
        raise InvalidRecordError(Problem("key", HousingPhrase.KEY_OF_OTHER_PART(key=key)))


_SAMPLES = (
    {
        KIND: "house",
        HOUSE.field: "00000000-0000-4000-8000-000000000001",
        AREA: "2450.5",
        FLOORS: "5",
        "UndergroundFloorCount": "0",
        "UsedYear": "1975",
        "State": "2",
        "OlsonTZ": "2",
        "CulturalHeritage": "false",
    },
    {KIND: "entrance", ENTRANCE: "1", FLOORS: "5"},
    {
        KIND: "flat",
        ENTRANCE: "1",
        FLAT: samples.FLAT,
        AREA: "45.5",
        "GrossArea": "30.2",
        "PremisesCharacteristic": "1",
    },
    {KIND: "office", FLAT: "1Н", AREA: "80", "IsCommonProperty": "false"},
)
_NUMBERS = (ROOM, LIFT, BLOCK, OFFICE, FLAT, ENTRANCE)
_ADDRESSES = Sheet("Дома", {HOUSE.headings: HOUSE.field}, needs=(HOUSE.field, ADDRESS.field))
"""A list of houses by address and GUID, which has none of the numbers that the table needs."""

FLATS = Table(
    "flats",
    COLUMNS,
    ((FLAT, OFFICE, ENTRANCE, ROOM, LIFT, BLOCK, KIND, "TotalSquare", "UsedYear"),),
    _record,
    _rows,
    blamed={
        "key": ("key", *_NUMBERS, HOUSE.field),
        FLAT: (FLAT, OFFICE),
        "PremisesGUID": ("PremisesGUID", FLAT),
        "BlockGUID": (BLOCK,),
        "TotalSquare": ("TotalSquare", AREA),
        "Square": (AREA,),
        "StoreysCount": (FLOORS,),
        _NO_CADASTRAL: (CADASTRAL,),
        house_parameters.FIELD: (house_parameters.VALUE.field, house_parameters.FIELD),
    },
    guard=_refuse_namesake,
    samples=[samples.HOUSE | each for each in _SAMPLES],
    sheets=(*portal.SHEETS, _ADDRESSES),
    completer=house_parameters.ListedParameters,
    planner=_once_in_a_file,
)
