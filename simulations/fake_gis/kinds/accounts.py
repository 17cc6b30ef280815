"""Stores and exports accounts. The premises that an account names are not checked."""

from copy import deepcopy
from decimal import Decimal

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ExportView, ImportContext, Stored
from gisrelay.simulations.fake_gis.elements import (
    ACCOUNT,
    HOUSE_OFFSET,
    HOUSES,
    every,
    find,
    guid,
    guids,
    has,
    text,
    texts,
    timestamp,
    without,
)
from gisrelay.simulations.fake_gis.register import Account, Kind, Register, Write

_NOT_STORED = ("TransportGUID", "AccountGUID", "CreationDate")


def unified_number(account: Account) -> str:
    """Return an account's ЕЛС, which several accounts may share."""
    return service_id(account).partition("-")[0]


def service_id(account: Account) -> str:
    """Return the id that payments name an account by."""
    return account.gis_number or f"00АА{account.serial:06}-01"


def number(_register: Register, item: Element) -> str:
    """Return the account's number."""
    return text(item, "AccountNumber")


def houses(register: Register, item: Element) -> set[str]:
    """Return the houses that an item's accommodations lie in."""
    places = [(place[0].text or "").lower() for place in every(item, "Accommodation")]
    return {register.house_of.get(place, place) for place in places}


def store(context: ImportContext) -> Stored:
    """Create or update an account."""
    register, item = context.register, context.item
    _check_grounds(register, item)
    new_guid, named = context.new_guid(), guid(item, "AccountGUID")
    if not named or ((context.org, named) in register.reserved and named not in register.accounts):
        account = context.add(Kind.ACCOUNT, named or new_guid)
        register.named[service_id(account)] = register.named[unified_number(account)] = account
    else:
        account = context.known(Kind.ACCOUNT, named)

    closing = account.writes and has(item, "Closed")
    context.write(account, without(item, _NOT_STORED), None if closing else houses(register, item))
    return Stored(account.guid, details=[HOUSES.ImportAccount(*_numbers(account))])


def export(view: ExportView) -> list[Element]:
    """Return the accounts of a house, or those with the given ids."""
    query = view.query
    names = [
        *guids(query, "AccountGUID"),
        *texts(query, "UnifiedAccountNumber"),
        *texts(query, "ServiceID"),
    ]
    accounts = view.register.accounts.values() if names else ()
    renumbered = {n.guid: {service_id(n), unified_number(n)} for n in accounts if n.gis_number}
    if view.register.refuses_unknown_accounts and set(names).difference(
        view.register.named, *renumbered.values()
    ):
        raise RefusedError(codes.UNKNOWN_OBJECT)
    names += [each for each, numbers in renumbered.items() if not numbers.isdisjoint(names)]
    found = view.in_house(Kind.ACCOUNT, guid(query, "FIASHouseGuid"))
    found += {held[0].guid: held for held in view.by_id(Kind.ACCOUNT, names)}.values()
    return [_row(*held) for held in found]


def _check_grounds(register: Register, item: Element) -> None:
    """Refuse a supply contract's version, since `ContractGUID` here means the root."""
    for named in guids(item, "AccountReasons/SupplyResourceContract/ContractGUID"):
        if named in register.named and named not in register.things[Kind.SUPPLY_CONTRACT]:
            raise RefusedError(codes.UNKNOWN_OBJECT)


def _row(account: Account, write: Write) -> Element:
    """Return an account as an export spells it, which is not as it was sent."""
    row = HOUSES.exportAccountResult(*map(deepcopy, write.element))
    for element in row.iter():
        name = xml.name(element)
        if name in ("TotalSquare", "ResidentialSquare", "HeatedArea"):
            element.text = f"{Decimal(element.text or 0):.4f}"
        elif name in ("CloseDate", "DateOfBirth"):
            element.text = f"{element.text:.10}{HOUSE_OFFSET}"
    row.insert(1, HOUSES.CreationDate(timestamp(account.writes[0].at)))
    if (own_number := find(row, "AccountNumber")) is not None:
        row.remove(own_number)
        row.append(HOUSES.AccountNumber(own_number.text or ""))
    row.extend([HOUSES.AccountGUID(account.guid), *_numbers(account)])
    return row


def _numbers(account: Account) -> list[Element]:
    return [
        ACCOUNT.UnifiedAccountNumber(unified_number(account)),
        ACCOUNT.ServiceID(service_id(account)),
    ]
