"""Exports supply contracts without their addresses, and addresses. Neither has tariffs or norms."""

from collections.abc import Sequence
from datetime import date

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.domain.values import batched
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ExportView, Held
from gisrelay.simulations.fake_gis.elements import (
    HOUSE_OFFSET,
    HOUSES,
    copy,
    day,
    every,
    guid,
    guids,
    pick,
    text,
    today,
    without,
)
from gisrelay.simulations.fake_gis.kinds.supply_contracts import LOAD, ROOT, STATUS, TERMS, VERSION
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write
from gisrelay.simulations.fake_gis.variants import Variant

_ROWS_PER_ELEMENT = 1_000
_TERMS = (
    "IsContract IsNotContract IndefiniteTerm AutomaticRollOverOneYear ComptetionDate VolumeDepends "
    "Period IndicationsAnyDay ContractBase Offer ApartmentBuildingOwner LivingHouseOwner "
    "Organization ApartmentBuildingRepresentativeOwner ApartmentBuildingSoleOwner IsPlannedVolume "
    "PlannedVolumeType ContractSubject CountingResource MeteringDeviceInformation "
    "SpecifyingQualityIndicators NoConnectionToWaterSupply Quality OtherQualityIndicator"
)
_DEADLINES = "OneTimePayment BillingDate PaymentDate ProvidingInformationDate"
_ADDRESS = (
    "HouseType FIASHouseGuid ApartmentNumber RoomNumber Pair NoConnectionToWaterSupply Quality "
    "OtherQualityIndicator PlannedVolume"
)
_DATES = ("SigningDate", "EffectiveDate", "ComptetionDate", "StartSupplyDate", "EndSupplyDate")
_VALUE = "Number StartRange EndRange OKEI Correspond"


def contracts(view: ExportView) -> list[Element]:
    """Return the contracts with the given ids, or one page of those that meet the criteria."""
    query, following = view.query, None
    if names := guids(query, ROOT) + guids(query, VERSION):
        found = view.by_id(Kind.SUPPLY_CONTRACT, names)
        rows = [_contract(view, *held) for held in found if _is_named(held, query)]
    else:
        chosen = [(n[0], n) for n in view.of_kind(Kind.SUPPLY_CONTRACT) if _meets(n[1], query)]
        page, following = view.page(chosen, guid(query, "ExportContractRootGUID"))
        rows = [_contract(view, *held) for held in page]
    return _wrapped("exportSupplyResourceContractResult", rows, "ExportContractRootGUID", following)


def addresses(view: ExportView) -> list[Element]:
    """Return all the addresses in a house, or one page of a contract's."""
    query, following = view.query, None
    if house := guid(query, "FIASHouseGuid"):
        found = _present(view.in_house(Kind.SUPPLY_ADDRESS, house))
    else:
        cursor = guid(query, "ExportObjectGUID")
        if cursor and Variant.SECOND_ADDRESS_PAGE_FAILS in view.register.variants:
            raise RefusedError(codes.CRASHED)
        named = view.by_id(Kind.SUPPLY_CONTRACT, [guid(query, ROOT) or guid(query, VERSION)])
        own = (view.under(Kind.SUPPLY_ADDRESS, n[0]) for n in named if _is_named(n, query))
        found, following = view.page([(n[0], n) for n in _present(next(own, []))], cursor)
    rows = [_address(view, *held) for held in found]
    name = "exportSupplyResourceContractObjectAddress"
    return _wrapped(name, rows, "ExportObjectGUID", following)


def _present(found: Sequence[Held]) -> list[Held]:
    return [(thing, write) for thing, write in found if xml.name(write.element) == LOAD]


def _is_named(held: Held, query: Element) -> bool:
    """Return whether a query has the contract's root or last version, each in its own field."""
    contract, write = held
    return contract.guid in guids(query, ROOT) or guid(write.element, VERSION) in guids(
        query, VERSION
    )


def _meets(write: Write, query: Element) -> bool:
    first, last = day(query, "SigningDateStart"), day(query, "SigningDateEnd")
    signed = day(write.element, ".//SigningDate")
    is_in_time = bool(signed and (first or date.min) <= signed <= (last or date.max))
    return (
        text(query, "ContractNumber") in ("", text(write.element, ".//ContractNumber"))
        and guid(query, "FIASHouseGuid") in ("", *write.houses)
        and (is_in_time or not (first or last))
    )


def _wrapped(name: str, rows: list[Element], cursor: str, following: str | None) -> list[Element]:
    def ending() -> Element:
        return HOUSES(cursor, following) if following else HOUSES.IsLastPage("true")

    return [HOUSES(name, *some, ending()) for some in batched(rows, _ROWS_PER_ELEMENT)]


def _contract(view: ExportView, contract: Thing, write: Write) -> Element:
    held = write.element
    (terms,) = every(held, TERMS)
    row = HOUSES.Contract(*pick(terms, _TERMS))
    for subject in every(row, "ContractSubject"):
        for volume in every(subject, "PlannedVolume"):
            volume.insert(0, HOUSES.PairKey(text(subject, "TransportGUID")))
            row.append(volume)
    now = today(view.now)
    last = day(held, "TerminateContract/Terminate") or day(terms, "ComptetionDate") or date.max
    is_early = now < (day(terms, ".//EffectiveDate") or date.min)
    state = "NotTakeEffect" if is_early else "Expired" if now > last else "Proceed"
    row.extend([*pick(terms, _DEADLINES), HOUSES(ROOT, contract.guid), *pick(held, VERSION)])
    row.append(HOUSES.ContractState(state))
    row.extend(pick(held, f"VersionNumber {STATUS} TerminateContract AnnulmentContract"))
    return _respelled(row)


def _address(view: ExportView, address: Thing, write: Write) -> Element:
    ((contract, version),) = view.by_id(Kind.SUPPLY_CONTRACT, [str(address.parent)])
    row = HOUSES.ObjectAddress(
        *pick(write.element, _ADDRESS),
        HOUSES.ObjectGUID(address.guid),
        HOUSES(ROOT, contract.guid),
        *pick(version.element, f"{VERSION} VersionNumber {STATUS}"),
        *pick(write.element, "CountingResource MeteringDeviceInformation"),
    )
    return _respelled(row)


def _respelled(row: Element) -> Element:
    """Return the row with offsets on its dates, and other indicators' values in their wrapper."""
    for each in row.iter(*(f"{{*}}{name}" for name in _DATES)):
        each.text = f"{each.text:.10}{HOUSE_OFFSET}"
    for indicator in every(row, "OtherQualityIndicator"):
        value = HOUSES.IndicatorValue(*pick(indicator, _VALUE))
        indicator[:] = map(copy, without(indicator, _VALUE.split()))
        indicator.insert(2, value)
    return row
