"""Stores houses and their parts. A repeated house is refused, but a repeated part is made twice."""

from decimal import Decimal

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ImportContext, Stored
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

# The kind of thing, by an item's name without ToCreate or ToUpdate.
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
# An update never blanks required fields, those that it cannot carry, or ties to registered rights.
_NEVER_RESET = (
    "PremisesNum RoomNumber FactoryNum Type AnnulmentReason HasBlocks "
    "HasMultipleHousesWithSameAddress No_RSO_GKN_EGRP_Registered NoCadastralNumber "
    "ConditionalNumber RightOrEncumbrance"
)


def form(element: Element) -> str:
    """Return what an item or a stored part is: ResidentialPremises, LivingRoom and so on."""
    return xml.name(element).removesuffix("ToCreate").removesuffix("ToUpdate")


def unique_number(thing: Thing) -> str:
    """Return GIS's own number for a house or a part."""
    return f"{thing.kind[:2].upper()}{thing.serial:07}"


def number(register: Register, item: Element) -> str:
    """Return a part's number, or a house's FIAS GUID."""
    kind = _KINDS[form(item)]
    if kind is Kind.HOUSE:
        return guid(item, _FIAS_GUID)
    held = register.named.get(guid(item, ID_FIELDS[kind]))
    return text(item, NUMBER_FIELDS[kind]) or (held and held.number) or ""


def store(context: ImportContext) -> Stored:
    """Create or update the house, or one part of it."""
    item = context.item
    kind = _KINDS[form(item)]
    sent = without(item, ("TransportGUID", ID_FIELDS.get(kind, "")))
    context.check_references()
    if kind is not Kind.HOUSE:
        _check_entrance(context, kind)

    if xml.name(item).endswith("ToCreate"):
        _check_confirmation(context, None)
        thing = _create(context, kind, sent)
    else:
        thing = _named(context, item)
        _check_confirmation(context, thing)
        _update(context, thing, sent)
    return Stored(thing.guid, unique_number(thing))


def _create(context: ImportContext, kind: Kind, sent: Element) -> Thing:
    fias_guid = _fias_guid(context.item)
    if kind is not Kind.HOUSE:
        thing = context.add(kind, parent=_parent(context, context.item))
    elif fias_guid in context.register.things[kind]:
        raise RefusedError(codes.HOUSE_EXISTS)
    else:
        thing = context.add(kind, fias_guid)
    context.write(thing, sent, [fias_guid])
    if kind in (Kind.PREMISES, Kind.BLOCK, Kind.ROOM):
        context.register.house_of[thing.guid] = fias_guid
    return thing


def _inherits(item: Element) -> bool:
    return has(holder(_building(item)), "InheritMissingValues")


def _check_confirmation(context: ImportContext, thing: Thing | None) -> None:
    item = context.item
    if not flag(item, _CONFIRMED) or (thing and flag(thing.element, _CONFIRMED)):
        return
    if _inherits(item):
        raise RefusedError(codes.CONFIRMED_WITH_INHERITING)
    if form(item) == "ResidentialPremises" and not has(item, "PremisesCharacteristic"):
        raise RefusedError(codes.CONFIRMED_WITHOUT_KIND)


def _update(context: ImportContext, thing: Thing, sent: Element) -> None:
    merged = _merged(thing.element if _inherits(context.item) else _blanked(thing.element), sent)
    siblings = holder(context.item)
    carries_others = len(siblings) > 1 and siblings[0] is context.item
    if not carries_others or _values(merged) != _values(thing.element):
        context.write(thing, merged)


def _blanked(held: Element) -> Element:
    """Return what is left of a row when an update inherits nothing."""
    kept = without(held, {xml.name(child) for child in held} - {*_NEVER_RESET.split()})
    kept.extend(map(_blanked, pick(held, _BASICS)))
    return kept


def _values(held: Element) -> list[tuple[str, str]]:
    """Return every value with its field's name, spelled alike for an import and an export."""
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


def _house(context: ImportContext) -> Thing:
    house = context.known(Kind.HOUSE, _fias_guid(context.item))
    if form(house.element) != xml.name(_building(context.item)):
        raise RefusedError(codes.UNKNOWN_OBJECT)
    return house


def _named(context: ImportContext, item: Element) -> Thing:
    """Return the thing that an update names. It must lie where the request says that it does."""
    kind = _KINDS[form(item)]
    if kind is Kind.HOUSE:
        return _house(context)
    thing = context.known(kind, guid(item, ID_FIELDS[kind]))
    if form(thing.element) != form(item) or thing.parent != _parent(context, item).guid:
        raise RefusedError(codes.UNKNOWN_OBJECT)
    return thing


def _parent(context: ImportContext, item: Element) -> Thing:
    group = holder(item)
    if group is _building(item) or group[0] is item:
        return _house(context)
    if xml.name(group[0]).endswith("ToUpdate"):
        return _named(context, group[0])
    if group[0] not in context.register.made_from:
        raise RefusedError(codes.UNKNOWN_OBJECT)
    return context.register.made_from[group[0]]


def _check_entrance(context: ImportContext, kind: Kind) -> None:
    wanted = text(context.item, "EntranceNum")
    if kind is Kind.ENTRANCE or not wanted or has(context.item, "AnnulmentReason"):
        return
    entrances = context.register.under(Kind.ENTRANCE, _house(context).guid)
    if all(each.number != wanted or has(each.element, "AnnulmentReason") for each in entrances):
        raise RefusedError(codes.UNKNOWN_OBJECT)
