"""Houses and their parts. A house is refused a second time, but a part is made twice."""

from decimal import Decimal

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.desk import Filing, Stored
from gisrelay.simulations.fake_gis.elements import (
    copy,
    find,
    flag,
    guid,
    has,
    holder,
    pick,
    text,
    without,
)
from gisrelay.simulations.fake_gis.register import NUMBER_FIELDS, Kind, Register, Thing

# By an item's name without ToCreate or ToUpdate.
_KINDS = {
    "ApartmentHouse": Kind.HOUSE,
    "LivingHouse": Kind.HOUSE,
    "Entrance": Kind.ENTRANCE,
    "Lift": Kind.LIFT,
    "ResidentialPremises": Kind.PREMISES,
    "NonResidentialPremise": Kind.PREMISES,
    "Block": Kind.BLOCK,
    "LivingRoom": Kind.ROOM,
}
ID_FIELDS = {
    Kind.ENTRANCE: "EntranceGUID",
    Kind.LIFT: "LiftGUID",
    Kind.PREMISES: "PremisesGUID",
    Kind.BLOCK: "BlockGUID",
    Kind.ROOM: "LivingRoomGUID",
}
CADASTRE = (
    "CadastralNumber No_RSO_GKN_EGRP_Registered NoCadastralNumber ConditionalNumber "
    "RightOrEncumbrance"
)
AREAS = ("TotalSquare", "TotalArea", "GrossArea", "Square")
_BASICS = "BasicCharacteristicts"
_FIAS_GUID = f"{_BASICS}/FIASHouseGuid"
_CONFIRMED = "InformationConfirmed"
# A value sent for one of a group displaces an inherited value for another.
_ALTERNATIVES = (
    set(CADASTRE.split()),
    {"EntranceNum", "HasNoEntrance"},
    {"GrossArea", "NoGrossArea"},
)
# What a row cannot be without, what an update has no place for, and ties to the register of rights.
_NEVER_RESET = (
    "PremisesNum RoomNumber FactoryNum Type AnnulmentReason HasBlocks "
    "HasMultipleHousesWithSameAddress No_RSO_GKN_EGRP_Registered NoCadastralNumber "
    "ConditionalNumber RightOrEncumbrance"
)


def form(element: Element) -> str:
    """What an item, or a stored part, is: ResidentialPremises, LivingRoom and so on."""
    return xml.name(element).removesuffix("ToCreate").removesuffix("ToUpdate")


def unique_number(thing: Thing) -> str:
    """GIS's own number for a house or a part."""
    return f"{thing.kind[:2].upper()}{thing.serial:07}"


def number(register: Register, item: Element) -> str:
    """A part's number, or a house's FIAS GUID."""
    kind = _KINDS[form(item)]
    if kind is Kind.HOUSE:
        return guid(item, _FIAS_GUID)
    held = register.named.get(guid(item, ID_FIELDS[kind]))
    return text(item, NUMBER_FIELDS[kind]) or (held and held.number) or ""


def store(filing: Filing) -> Stored:
    """Create or update the house, or one part of it."""
    item = filing.item
    kind = _KINDS[form(item)]
    sent = without(item, ("TransportGUID", ID_FIELDS.get(kind, "")))
    filing.check_references()
    if kind is not Kind.HOUSE:
        _check_entrance(filing, kind)

    if xml.name(item).endswith("ToCreate"):
        _check_confirmation(filing, None)
        thing = _create(filing, kind, sent)
    else:
        thing = _named(filing, item)
        _check_confirmation(filing, thing)
        _update(filing, thing, sent)
    return Stored(thing.guid, unique_number(thing))


def _create(filing: Filing, kind: Kind, sent: Element) -> Thing:
    fias_guid = _fias_guid(filing.item)
    if kind is not Kind.HOUSE:
        thing = filing.add(kind, parent=_parent(filing, filing.item))
    elif fias_guid in filing.register.things[kind]:
        raise RefusedError(codes.HOUSE_EXISTS)
    else:
        thing = filing.add(kind, fias_guid)
    filing.write(thing, sent, [fias_guid])
    if kind in (Kind.PREMISES, Kind.BLOCK, Kind.ROOM):
        filing.register.house_of[thing.guid] = fias_guid
    return thing


def _inherits(item: Element) -> bool:
    return has(holder(_building(item)), "InheritMissingValues")


def _check_confirmation(filing: Filing, thing: Thing | None) -> None:
    item = filing.item
    if not flag(item, _CONFIRMED) or (thing and flag(thing.element, _CONFIRMED)):
        return
    if _inherits(item):
        raise RefusedError(codes.CONFIRMED_WITH_INHERITING)
    if form(item) == "ResidentialPremises" and not has(item, "PremisesCharacteristic"):
        raise RefusedError(codes.CONFIRMED_WITHOUT_KIND)


def _update(filing: Filing, thing: Thing, sent: Element) -> None:
    merged = _merged(thing.element if _inherits(filing.item) else _blanked(thing.element), sent)
    siblings = holder(filing.item)
    carries_others = len(siblings) > 1 and siblings[0] is filing.item
    if not carries_others or _values(merged) != _values(thing.element):
        filing.write(thing, merged)


def _blanked(held: Element) -> Element:
    """What is left of a row before an update that inherits nothing."""
    kept = without(held, {xml.name(child) for child in held} - {*_NEVER_RESET.split()})
    kept.extend(map(_blanked, pick(held, _BASICS)))
    return kept


def _values(held: Element) -> list[tuple[str, str]]:
    """Every value with its field's name, whether an import or an export spelled it."""
    leaves = ((xml.name(each), each.text or "") for each in held.iter() if not len(each))
    return sorted(
        (name, f"{Decimal(value):.4f}" if name in AREAS else value)
        for name, value in leaves
        if name != "Name"
    )


def _merged(held: Element, sent: Element) -> Element:
    names = {xml.name(child) for child in sent}
    displaced = names.union(*(group for group in _ALTERNATIVES if group & names))
    merged = without(held, displaced)
    for child in sent:
        older = find(held, xml.name(child))
        if older is not None and xml.name(child) == _BASICS:
            merged.append(_merged(older, child))
        else:
            merged.append(copy(child))
    return merged


def _building(item: Element) -> Element:
    return next(item.iterancestors("{*}ApartmentHouse", "{*}LivingHouse"))


def _fias_guid(item: Element) -> str:
    return guid(_building(item)[0], _FIAS_GUID)


def _house(filing: Filing) -> Thing:
    house = filing.known(Kind.HOUSE, _fias_guid(filing.item))
    if form(house.element) != xml.name(_building(filing.item)):
        raise RefusedError(codes.UNKNOWN_OBJECT)
    return house


def _named(filing: Filing, item: Element) -> Thing:
    """The thing that an update names, which must be where the request says it is."""
    kind = _KINDS[form(item)]
    if kind is Kind.HOUSE:
        return _house(filing)
    thing = filing.known(kind, guid(item, ID_FIELDS[kind]))
    if form(thing.element) != form(item) or thing.parent != _parent(filing, item).guid:
        raise RefusedError(codes.UNKNOWN_OBJECT)
    return thing


def _parent(filing: Filing, item: Element) -> Thing:
    group = holder(item)
    if group is _building(item) or group[0] is item:
        return _house(filing)
    if xml.name(group[0]).endswith("ToUpdate"):
        return _named(filing, group[0])
    if group[0] not in filing.register.made_from:
        raise RefusedError(codes.UNKNOWN_OBJECT)
    return filing.register.made_from[group[0]]


def _check_entrance(filing: Filing, kind: Kind) -> None:
    wanted = text(filing.item, "EntranceNum")
    if kind is Kind.ENTRANCE or not wanted or has(filing.item, "AnnulmentReason"):
        return
    entrances = filing.register.under(Kind.ENTRANCE, _house(filing).guid)
    if all(each.number != wanted or has(each.element, "AnnulmentReason") for each in entrances):
        raise RefusedError(codes.UNKNOWN_OBJECT)
