"""Merges the fields of a house, or of one of its parts, with those that GIS holds.

The functions here take flat data, in which a house's basic characteristics stand beside the rest.
"""

from collections.abc import Collection

from gisrelay.domain.content import HOUSE
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.spellings import CODED, Shape, caseless, flag, number, text
from gisrelay.domain.values import Data, repeated

BASICS = "BasicCharacteristicts"  # GIS's spelling
CHILD_HOUSE, CONFIRMED = "FIASChildHouseGuid", "InformationConfirmed"
ONLY_WHEN_NEW = ("HasBlocks", "HasMultipleHousesWithSameAddress")

NO_ENTRANCE = {"HasNoEntrance": "true"}

MAY_BE_AN_OFFICE = "MayBeNonResidential"
"""A flag in the context of a flat that is only presumed to be one. It is not sent."""

_OF_A_NEW_HOUSE = {
    "TotalSquare": "Общая площадь",
    "State": "Состояние",
    "UsedYear": "Год ввода в эксплуатацию",
    "FloorCount": "Количество этажей",
    "OlsonTZ": "Часовая зона",
    "CulturalHeritage": "Объект культурного наследия",
}
_OF_A_NEW_APARTMENT_HOUSE = _OF_A_NEW_HOUSE | {"UndergroundFloorCount": "Подземных этажей"}

_ENTRANCE = ("EntranceNum", *NO_ENTRANCE)
_NUMBERS = ("PremisesNum", "EntranceNum", "RoomNumber", "BlockNum", "FactoryNum")
_PARAMETERS = "OGFData"
_BESIDE_BASICS = ("UndergroundFloorCount", "MinFloorCount", *ONLY_WHEN_NEW)
_NO_CADASTRAL_NUMBER = ("No_RSO_GKN_EGRP_Registered", "NoCadastralNumber")
_RIGHTS = ("ConditionalNumber", "RightOrEncumbrance")

COMPARED: dict[str, Shape] = {
    **dict.fromkeys(_NUMBERS, text),
    **dict.fromkeys(("CadastralNumber", "Category"), text),
    **dict.fromkeys(("TotalSquare", "TotalArea", "GrossArea", "Square", "UsedYear"), number),
    **dict.fromkeys(
        ("FloorCount", "UndergroundFloorCount", "StoreysCount", "CreationYear"), number
    ),
    **dict.fromkeys(("CulturalHeritage", "IsCommonProperty", "HasNoEntrance", "NoGrossArea"), flag),
    **dict.fromkeys(
        ("State", "LifeCycleStage", "OlsonTZ", "PremisesCharacteristic", "Type"), CODED
    ),
    CHILD_HOUSE: caseless,
    CONFIRMED: flag,
    "OKTMO": {"code": text},
}

FIXED = frozenset(
    {*_NUMBERS, *_NO_CADASTRAL_NUMBER, *_RIGHTS, *ONLY_WHEN_NEW, HOUSE, BASICS, "Type"}
)
"""The fields that an update can change, if at all, only by giving another value."""

# Left out: No_RSO_GKN_EGRP_Registered. In an export it says that there is no cadastral number,
# but in an import it would also untie the row from the register of rights.
_SENT_BACK = frozenset(
    {
        *COMPARED,
        *_RIGHTS,
        _PARAMETERS,
        "NoCadastralNumber",
        "IsMunicipalProperty",
        "IsRegionProperty",
    }
)
_ALTERNATIVES = (
    {"CadastralNumber", *_NO_CADASTRAL_NUMBER, *_RIGHTS},
    set(_ENTRANCE),
    {"GrossArea", "NoGrossArea"},
)


def flat(data: Data) -> Data:
    """Return the data with a house's basic characteristics beside its other fields."""
    own = {name: value for name, value in data.items() if name != BASICS}
    return {**own, **data.get(BASICS, {})}


def as_house(fields: Data) -> Data:
    """Return a house's flat data in the form of an import."""
    beside = {name: value for name, value in fields.items() if name in _BESIDE_BASICS}
    return {BASICS: {name: fields[name] for name in fields if name not in beside}} | beside


def lacking_for_a_new_house(element: str, fields: Data) -> dict[str, str]:
    """Return the fields that a new house needs and these lack, each with its Russian name."""
    needed = _OF_A_NEW_HOUSE if element.startswith("LivingHouse") else _OF_A_NEW_APARTMENT_HOUSE
    return {name: title for name, title in needed.items() if name not in fields}


def as_imported(exported: Data) -> Data:
    """Return the fields of an exported row that an update must repeat if it inherits nothing."""
    shown = exported | (exported.get("ExportHostelData") or {})
    fields = {name: value for name, value in shown.items() if name in _SENT_BACK and value}
    # The names of a book's element and of a territory are labels, which GIS fills in.
    labels = [f"{name}.{label}" for name in COMPARED for label in ("Name", "name")]
    return merging.without(fields, labels)


def paths(fields: Data) -> set[str]:
    """Return the names of the fields. Each extended parameter counts as one, by its code."""
    parameters = {_parameter_path(each) for each in repeated(fields.get(_PARAMETERS))}
    return (fields.keys() - {_PARAMETERS}) | parameters


def names(cleared: Collection[str]) -> set[str]:
    """Return the flat names of cleared fields, which a host gives by their full paths."""
    return {path.removeprefix(f"{BASICS}.") for path in cleared}


def taken_away(given: Data, held: Data, cleared: Collection[str]) -> set[str]:
    """Return the cleared paths that GIS holds, and that no given value takes the place of."""
    replaced = paths(given) | _displaced(given) | FIXED
    wanted = names(cleared)
    # Nothing inside a field can be cleared by itself: a book's code is no use without its GUID.
    wanted |= {path.partition(".")[0] for path in wanted if not _has_a_code(path)}
    return {path for path in paths(held) - replaced if wanted & {path, path.partition(".")[0]}}


def whole(given: Data, held: Data, gone: Collection[str] = ()) -> Data:
    """Return the given fields, and all others that GIS holds except those that are to be `gone`."""
    dropped = {*gone, *_displaced(given), _PARAMETERS}
    kept = {name: value for name, value in held.items() if name not in dropped}
    return kept | given | parameters(given, held, gone)


def parameters(given: Data, held: Data, gone: Collection[str] = ()) -> Data:
    """Return the given extended parameters with GIS's others, as a field if there are any."""
    dropped = {*gone, *paths(given)}
    kept = [
        each
        for each in repeated(held.get(_PARAMETERS))
        if dropped.isdisjoint({_PARAMETERS, _parameter_path(each)})
    ]
    merged = [*repeated(given.get(_PARAMETERS)), *kept]
    return {_PARAMETERS: merged} if merged else {}


def amended(given: Data, held: Data) -> Data:
    """Return the fields of an update that inherits what it leaves out.

    GIS's other extended parameters are added, since it may take those given for the whole list.
    """
    return given | parameters(given, held) if _PARAMETERS in given else given


def entrance_of(fields: Data) -> Data:
    """Return the field that says which entrance a flat is in, or that it has none, if one does."""
    return {name: fields[name] for name in _ENTRANCE if name in fields}


def in_entrance(given: Data, held: Data) -> Data:
    """Return a flat's fields with the entrance that GIS requires: its own, or else the held one."""
    return given | (entrance_of(given) or entrance_of(held) or NO_ENTRANCE)


def is_first_confirmation(given: Data, held: Data) -> bool:
    """Return whether the update confirms the row for the first time.

    GIS refuses that together with InheritMissingValues, with the error INT004148.
    """
    return bool(flag(given.get(CONFIRMED, ""))) and not flag(held.get(CONFIRMED, ""))


def _displaced(given: Data) -> set[str]:
    return {name for group in _ALTERNATIVES if group & given.keys() for name in group}


def _parameter_path(parameter: Data) -> str:
    return f"{_PARAMETERS}.#{text(parameter.get('Code', ''))}"


def _has_a_code(path: str) -> bool:
    return path.startswith(f"{_PARAMETERS}.#")
