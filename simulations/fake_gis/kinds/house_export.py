"""Exports a house with all its parts, annulled ones too, as GIS does."""

from dataclasses import replace
from decimal import Decimal

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ExportView
from gisrelay.simulations.fake_gis.elements import (
    HOUSE_OFFSET,
    HOUSES,
    every,
    guid,
    has,
    pick,
    timestamp,
    today,
)
from gisrelay.simulations.fake_gis.kinds.houses import (
    AREAS,
    CADASTRE,
    ID_FIELDS,
    form,
    unique_number,
)
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write
from gisrelay.simulations.fake_gis.variants import Variant

_WITHOUT_CADASTRAL_NUMBER = "NoCadastralNumber ConditionalNumber RightOrEncumbrance"
_REGISTERED = "CadastralNumber No_RSO_GKN_EGRP_Registered"
_ANNULLED = "AnnulmentReason AnnulmentInfo"
_BUILDING = (
    f"{_REGISTERED} FIASHouseGuid TotalSquare State LifeCycleStage UsedYear FloorCount OKTMO "
    "OlsonTZ CulturalHeritage OGFData"
)
# For each form, in the export's order: the fields that come back.
_PARTS = {
    "Entrance": (
        f"EntranceNum FIASChildHouseGuid StoreysCount CreationYear {_ANNULLED} InformationConfirmed"
    ),
    "ResidentialPremises": (
        f"{_REGISTERED} PremisesNum OGFData {_ANNULLED} InformationConfirmed EntranceNum "
        "HasNoEntrance FIASChildHouseGuid PremisesCharacteristic TotalArea GrossArea NoGrossArea"
    ),
    "Lift": f"EntranceNum FIASChildHouseGuid FactoryNum Type OGFData {_ANNULLED}",
    "NonResidentialPremise": (
        f"{_REGISTERED} PremisesNum OGFData {_ANNULLED} InformationConfirmed FIASChildHouseGuid "
        "TotalArea IsCommonProperty"
    ),
    "Block": (
        f"{_REGISTERED} BlockNum PremisesCharacteristic TotalArea GrossArea NoGrossArea "
        f"{_ANNULLED} OGFData InformationConfirmed Category"
    ),
    "LivingRoom": f"{CADASTRE} RoomNumber Square OGFData {_ANNULLED} InformationConfirmed",
}
_BRIEF = (
    "PremisesGUID PremisesUniqueNumber PremisesNum LivingRoomGUID LivingRoomUniqueNumber "
    f"RoomNumber TerminationDate {_ANNULLED}"
)
_RENAMED = {"NonResidentialPremise": "NonResidentialPremises"}
_UNIQUE_NUMBERS = {
    Kind.PREMISES: "PremisesUniqueNumber",
    Kind.BLOCK: "BlockUniqueNumber",
    Kind.ROOM: "LivingRoomUniqueNumber",
}


def export(view: ExportView) -> list[Element]:
    """Return the house, if the organisation has placed it or is a supplier."""
    named = guid(view.query, "FIASHouseGuid")
    view = _as_its_owner(view, named, Variant.REFUSES_HOUSE_TO_SUPPLIER)
    return [_house(view, *held) for held in view.by_id(Kind.HOUSE, [named])]


def export_brief(view: ExportView) -> list[Element]:
    """Return the ids and numbers of an apartment house's premises and rooms."""
    named = guid(view.query, "HouseGuid")
    view = _as_its_owner(view, named, Variant.REFUSES_BRIEF_HOUSE_TO_SUPPLIER)
    whole = (_house(view, *held) for held in view.by_id(Kind.HOUSE, [named]))
    return [
        HOUSES.exportBriefApartmentHouseResult(
            HOUSES.ApartmentHouseInfo(
                HOUSES.HCSHouseGUID(named),
                *pick(house, "HouseUniqueNumber ModificationDate"),
                *map(_brief, every(building, "ResidentialPremises")),
                *map(_brief, every(building, "NonResidentialPremises")),
            )
        )
        for house in whole
        for building in every(house, "ApartmentHouse")
    ]


def _as_its_owner(view: ExportView, named: str, refusal: Variant) -> ExportView:
    """Let a supplier see another organisation's house, unless a variant denies that."""
    register = view.register
    house = register.things[Kind.HOUSE].get(named)
    if not (house and house.org != view.org and register.organisations.is_supplier(view.org)):
        return view
    if refusal in register.variants:
        raise RefusedError(codes.NO_ACCESS)
    return replace(view, org=house.org)


def _brief(part: Element) -> Element:
    rooms = map(_brief, every(part, "LivingRoom"))
    return HOUSES(xml.name(part), *pick(part, _BRIEF), *rooms)


def _house(view: ExportView, house: Thing, write: Write) -> Element:
    (basics,) = every(write.element, "BasicCharacteristicts")
    shown = HOUSES.BasicCharacteristicts(*_shown(basics, _BUILDING))
    if hostel := pick(basics, "IsMunicipalProperty IsRegionProperty"):
        shown.append(HOUSES.ExportHostelData(*hostel))
    building = HOUSES(form(write.element), shown)
    building.extend(
        pick(write.element, "UndergroundFloorCount HasBlocks HasMultipleHousesWithSameAddress")
    )
    # The schema has room for a house's blocks or for its own rooms, not for both.
    inside = Kind.BLOCK if view.under(Kind.BLOCK, house) else Kind.ROOM
    kinds = (Kind.ENTRANCE, Kind.PREMISES, Kind.LIFT, inside)
    parts = [held for kind in kinds for held in view.under(kind, house)]
    parts.sort(key=lambda held: list(_PARTS).index(form(held[1].element)))
    building.extend(_part(view, *held) for held in parts)
    if form(write.element) == "LivingHouse":
        building.append(HOUSES.HouseGUID(house.guid))

    for area in building.iter(*(f"{{*}}{name}" for name in AREAS)):
        area.text = f"{Decimal(area.text or 0):.4f}"
    return HOUSES.exportHouseResult(
        HOUSES.HouseUniqueNumber(unique_number(house)),
        HOUSES.ModificationDate(timestamp(write.at)),
        building,
    )


def _shown(held: Element, fields: str) -> list[Element]:
    """Return the fields that the export shows.

    Except for a room, it has one flag for every way to lack a cadastral number.
    """
    if _WITHOUT_CADASTRAL_NUMBER not in fields and pick(held, _WITHOUT_CADASTRAL_NUMBER):
        return [HOUSES.No_RSO_GKN_EGRP_Registered("true"), *pick(held, fields)]
    return pick(held, fields)


def _part(view: ExportView, part: Thing, write: Write) -> Element:
    name = form(write.element)
    row = HOUSES(_RENAMED.get(name, name), *_shown(write.element, _PARTS[name]))
    for reason in every(row, "AnnulmentReason"):
        at = next(each.at for each in part.writes if has(each.element, "AnnulmentReason"))
        reason.addprevious(HOUSES.TerminationDate(f"{today(at)}{HOUSE_OFFSET}"))
    if part.kind in _UNIQUE_NUMBERS:
        row.append(HOUSES(_UNIQUE_NUMBERS[part.kind], unique_number(part)))
    row.append(HOUSES.ModificationDate(timestamp(write.at)))

    rooms = [_part(view, *held) for held in view.under(Kind.ROOM, part)]
    gis_id = HOUSES(ID_FIELDS[part.kind], part.guid)
    row.extend([gis_id, *rooms] if part.kind is Kind.BLOCK else [*rooms, gis_id])
    return row
