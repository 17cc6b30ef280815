"""Stores supply contracts and their addresses. Every import gives the contract a new version.

A contract holds its terms, its version and any ending. Each address is a thing under it, and holds
a `LoadObject`, or `DeleteObject` once it is gone. Either import may have brought it.
"""

from collections.abc import Iterable
from datetime import date

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ImportContext, Stored
from gisrelay.simulations.fake_gis.elements import (
    HOUSES,
    copy,
    day,
    every,
    find,
    guid,
    guids,
    has,
    holder,
    pick,
    replacing,
    text,
    without,
)
from gisrelay.simulations.fake_gis.organisations import Contract, derived_guid
from gisrelay.simulations.fake_gis.register import Kind, Register, Thing
from gisrelay.simulations.fake_gis.variants import Variant

TERMS, LOAD = "SupplyResourceContract", "LoadObject"
ROOT, VERSION, STATUS = "ContractRootGUID", "ContractGUID", "VersionStatus"

_PLACE = "HouseType FIASHouseGuid ApartmentNumber RoomNumber"
_ENDINGS = {"TerminateContract": "Terminated", "AnnulmentContract": "Annul"}


def number(register: Register, item: Element) -> str:
    """Return the contract's number."""
    held = register.named.get(guid(item, ROOT) or guid(item, VERSION))
    return text(item, ".//ContractNumber") or (held and held.number) or ""


def store(context: ImportContext) -> Stored:
    """Create, change, roll over, terminate or annul a contract."""
    item = context.item
    context.check_references()
    is_new = has(item, TERMS) and not (has(item, ROOT) or has(item, VERSION))
    contract = None if is_new else named(context, item)
    if contract and not has(item, "AnnulmentContract"):
        check_is_open(contract)

    if (terms := find(item, TERMS)) is not None:
        contract = _store_terms(context, contract, terms)
    else:
        assert contract, "an item without terms names its contract"
        renew(context, contract, _amended(contract.element, item))
    version = HOUSES(VERSION, text(contract.element, VERSION))
    details = HOUSES.ImportSupplyResourceContract(version, HOUSES(ROOT, contract.guid))
    return Stored(version.text, details=[details])


def named(context: ImportContext, element: Element) -> Thing:
    """Return the contract that an element names by its root, or by its latest version."""
    root, version = guid(element, ROOT), guid(element, VERSION)
    contract = context.known(Kind.SUPPLY_CONTRACT, root or version)
    if root not in ("", contract.guid) or version == contract.guid:
        raise RefusedError(codes.UNKNOWN_OBJECT)
    # The items of one import of addresses all name the version that the first has replaced.
    is_sequel = holder(contract.writes[-1].sent) is element
    if version not in ("", text(contract.element, VERSION)) and not is_sequel:
        raise RefusedError(codes.STALE_VERSION)
    return contract


def check_is_open(contract: Thing) -> None:
    """Refuse a change to a contract that is terminated or annulled."""
    if text(contract.element, STATUS) != "Posted":
        raise RefusedError(codes.CONTRACT_HAS_ENDED)


def addresses(register: Register, contract: Thing) -> list[Thing]:
    """Return the addresses that a contract has now."""
    things = register.under(Kind.SUPPLY_ADDRESS, contract.guid)
    return [each for each in things if xml.name(each.element) == LOAD]


def place(address: Element) -> tuple[str, str, str]:
    """Return an address's house, flat and room."""
    inside = text(address, "ApartmentNumber"), text(address, "RoomNumber")
    return guid(address, "FIASHouseGuid"), *inside


def delete(context: ImportContext, address: Thing) -> None:
    """Take an address out of its contract."""
    context.write(address, HOUSES.DeleteObject())


def renew(context: ImportContext, contract: Thing, held: Element) -> None:
    """Make a contract hold that element as its next version, and list its houses accordingly."""
    register, version = context.register, context.new_guid()
    serial = HOUSES.VersionNumber(str(len(contract.writes) + 1))
    held = replacing(held, HOUSES(VERSION, version), serial)
    supplied = [each.element for each in addresses(register, contract)]
    context.write(contract, held, (place(each)[0] for each in supplied))
    register.named[version] = contract
    register.organisations.put(_listed(contract, supplied, register))


def _store_terms(context: ImportContext, contract: Thing | None, terms: Element) -> Thing:
    register = context.register
    keeps = contract is not None and Variant.UPDATE_KEEPS_ADDRESSES in register.variants
    given = [_as_loaded(each, terms) for each in every(terms, "ObjectAddress")]
    if not (given or keeps) or len(set(map(place, given))) < len(given):
        raise RefusedError(codes.BAD_ADDRESSES)

    contract = contract or context.add(Kind.SUPPLY_CONTRACT)
    older = addresses(register, contract)
    renews = Variant.UPDATE_RENEWS_ADDRESS_IDS in register.variants
    by_place = {place(each.element): each for each in older}
    for loaded in given:
        address = by_place.pop(place(loaded), None)
        if address and renews:
            delete(context, address)
        if address is None or renews:
            address = context.add(Kind.SUPPLY_ADDRESS, parent=contract)
        context.write(address, loaded, [place(loaded)[0]])
    for address in () if keeps else by_place.values():
        delete(context, address)

    own = without(terms, ["ObjectAddress"])
    own[:] = [each for each in own if not has(each, "AddressObjectKey")]
    renew(context, contract, HOUSES.Contract(copy(own), HOUSES(STATUS, "Posted")))
    return contract


def _as_loaded(address: Element, terms: Element) -> Element:
    """Return an address of a contract's import as the import of addresses would have it."""
    subjects = {guid(each, "TransportGUID"): each for each in every(terms, "ContractSubject")}
    loaded = HOUSES(LOAD, *pick(address, _PLACE))
    for pair in every(address, "Pair"):
        if (subject := subjects.get(guid(pair, "PairKey"))) is None:
            raise RefusedError(codes.BAD_ADDRESSES)
        dates = pick(pair, "StartSupplyDate EndSupplyDate HeatingSystemType")
        service = pick(subject, "ServiceType MunicipalResource")
        loaded.append(HOUSES.Pair(*service, *dates, *pick(subject, "TransportGUID")))
    loaded.extend(pick(address, "NoConnectionToWaterSupply"))
    own = guid(address, "TransportGUID")
    about_it = (each for each in terms if own in guids(each, "AddressObjectKey"))
    loaded.extend(copy(without(each, ["AddressObjectKey"])) for each in about_it)
    loaded.extend(pick(address, "PlannedVolume CountingResource MeteringDeviceInformation"))
    return loaded


def _amended(held: Element, item: Element) -> Element:
    """Return what a contract holds once it is terminated, annulled or rolled over."""
    for name, status in _ENDINGS.items():
        if has(item, name):
            return replacing(held, *pick(item, name), HOUSES(STATUS, status))
    rolled = copy(held)
    ends, until = day(held, f"{TERMS}/ComptetionDate"), day(item, "RollOverContract/RollOverDate")
    if not (ends and until and ends <= until):
        raise RefusedError(codes.CANNOT_ROLL_OVER)
    for end in rolled.iter("{*}ComptetionDate"):
        end.text = str(until)
    return rolled


def _listed(contract: Thing, supplied: Iterable[Element], register: Register) -> Contract:
    """Return the contract as the list of an organisation's houses is drawn from it."""
    held, last_days = contract.element, dict[str, date]()
    for address in supplied:
        house = place(address)[0]
        ends = [day(pair, "EndSupplyDate") or date.max for pair in every(address, "Pair")]
        last_days[house] = max([*ends, last_days.get(house, date.min)])
    party = guid(held, f"{TERMS}/Organization/orgRootEntityGUID")
    buyers = (org for org in register.organisations.companies if derived_guid("root", org) == party)
    return Contract(
        contract.org,
        "Supply",
        list(last_days),
        contract.guid,
        text(held, STATUS),
        start=text(held, ".//EffectiveDate")[:10] or text(held, ".//StartSupplyDate")[:10],
        end=text(held, ".//ComptetionDate")[:10] or None,
        terminated=text(held, "TerminateContract/Terminate")[:10] or None,
        excluded={house: str(last) for house, last in last_days.items() if last < date.max},
        buyer=next(buyers, None),
        version=text(held, VERSION),
    )
