"""Loads, changes and deletes the addresses of a supply contract, one by one."""

from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ImportContext, Stored
from gisrelay.simulations.fake_gis.elements import HOUSES, copy, every, find, guid, holder, text
from gisrelay.simulations.fake_gis.kinds import supply_contracts as contracts
from gisrelay.simulations.fake_gis.kinds.supply_contracts import LOAD, TERMS, VERSION
from gisrelay.simulations.fake_gis.register import Kind, Register
from gisrelay.simulations.fake_gis.variants import Variant


def number(register: Register, item: Element) -> str:
    """Return the number of the address's flat."""
    held = register.named.get(guid(item, "ObjectGUID"))
    return text(item, f"{LOAD}/ApartmentNumber") or (held and held.number) or ""


def store(context: ImportContext) -> Stored:
    """Apply one item. Like a new account, a new address is not checked for being a second."""
    register, item = context.register, context.item
    context.check_references()
    contract = contracts.named(context, holder(item))
    contracts.check_is_open(contract)
    named, loaded = guid(item, "ObjectGUID"), find(item, LOAD)
    present = {each.guid: each for each in contracts.addresses(register, contract)}
    if (named or loaded is None) and named not in present:
        raise RefusedError(codes.UNKNOWN_OBJECT)

    if loaded is None:
        if len(present) == 1:
            raise RefusedError(codes.BAD_ADDRESSES)
        contracts.delete(context, address := present[named])
    else:
        if not _pairs(loaded, "Pair") <= _pairs(contract.element, f"{TERMS}/ContractSubject"):
            raise RefusedError(codes.BAD_ADDRESSES)
        address = present.get(named) or context.add(Kind.SUPPLY_ADDRESS, parent=contract)
        context.write(address, copy(loaded), [contracts.place(loaded)[0]])
    contracts.renew(context, contract, contract.element)

    version = text(contract.element, VERSION)
    details = HOUSES.ImportSupplyResourceContractObjectAddress(HOUSES(VERSION, version))
    hides_id = Variant.ADDRESS_RESULT_LACKS_ID in register.variants
    return Stored(version if hides_id else address.guid, details=[details])


def _pairs(element: Element, path: str) -> set[tuple[str, str]]:
    pairs = every(element, path)
    return {(text(n, "ServiceType/Code"), text(n, "MunicipalResource/Code")) for n in pairs}
