"""Exports management contracts, charters and supply contracts, with little but their houses."""

from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis.context import ExportView
from gisrelay.simulations.fake_gis.elements import BASE, HOUSES, guid, today
from gisrelay.simulations.fake_gis.kinds.registry_export import coded, root_of
from gisrelay.simulations.fake_gis.organisations import Contract, derived_guid

_FAR_AHEAD = "2049-12-31"


def management(view: ExportView) -> list[Element]:
    """Return every version of the organisation's contracts and charters, whatever the criteria."""
    return [
        HOUSES.exportCAChResult(_management(each, derived_guid("version", number)))
        for number, each in enumerate(view.register.organisations.contracts)
        if each.org == view.org and each.kind != "Supply"
    ]


def supply(view: ExportView) -> list[Element]:
    """Return one page of the supply contracts that the organisation asked about is a party to."""
    party = guid(view.query, ".//orgRootEntityGUID")
    first = guid(view.query, "NextPageContractRootGUID")
    found = [
        each
        for each in view.register.organisations.contracts
        if each.kind == "Supply"
        and party in (derived_guid("root", org) for org in (each.org, each.buyer))
    ]
    roots = [each.root for each in found]
    left = found[roots.index(first) :] if first in roots else found
    if not left:
        return []
    more = left[view.page_size :]
    ending = HOUSES.NextPageContractRootGUID(more[0].root) if more else HOUSES.IsLastPage("true")
    contracts = (_supply(each, today(view.now).isoformat()) for each in left[: view.page_size])
    return [HOUSES.exportBriefSupplyResourceContractResult(*contracts, ending)]


def _management(contract: Contract, version: str) -> Element:
    kind = contract.kind
    if kind == "Charter":
        head, reason = [HOUSES.Date(contract.start)], [HOUSES.Reason("Решение собрания")]
    else:
        reason = []
        head = [
            HOUSES.DocNum("1"),
            HOUSES.SigningDate(contract.start),
            HOUSES.EffectiveDate(contract.start),
            HOUSES.PlanDateComptetion(contract.end or _FAR_AHEAD),
            HOUSES.Owners("true"),
            HOUSES.ContractBase(*coded("1")),
        ]
    ended = contract.terminated
    return HOUSES(
        kind,
        *head,
        *([HOUSES.Terminate(HOUSES.Terminate(ended), *reason)] if ended else []),
        HOUSES(f"{kind}Status", contract.status),
        HOUSES(f"{kind}GUID", contract.root),
        HOUSES(f"{kind}VersionGUID", version),
        *(_managed_house(contract, house, version) for house in contract.houses),
    )


def _managed_house(contract: Contract, house: str, version: str) -> Element:
    def grounds(name: str) -> Element:
        return HOUSES(name, HOUSES.CurrentDoc("true"))

    excluded = contract.excluded.get(house)
    return HOUSES.ContractObject(
        HOUSES.FIASHouseGuid(house),
        HOUSES.StartDate(contract.start),
        *([HOUSES.EndDate(contract.end)] if contract.end else []),
        HOUSES.ContractObjectVersionGUID(derived_guid(version, house)),
        grounds("BaseMService"),
        *(
            [HOUSES.Exclusion(grounds("BaseExclusion"), HOUSES.DateExclusion(excluded))]
            if excluded
            else []
        ),
        HOUSES.StatusObject(contract.house_statuses.get(house, "Approved")),
    )


def _supply(contract: Contract, day: str) -> Element:
    last_day = contract.terminated or contract.end or _FAR_AHEAD
    state = "NotTakeEffect" if day < contract.start else "Expired" if day > last_day else "Proceed"
    buyer, ended = contract.buyer, contract.terminated
    ending = [HOUSES.Terminate(ended), HOUSES.ReasonRef(*coded("1"))] if ended else []
    return HOUSES.Contract(
        HOUSES.ContractRootGUID(contract.root),
        HOUSES.ContractGUID(contract.version or derived_guid("version", contract.root)),
        HOUSES.VersionNumber("1"),
        HOUSES.VersionStatus(contract.status),
        HOUSES.ContractState(state),
        HOUSES.IsNotContract(HOUSES.EffectiveDate(contract.start)),
        HOUSES.FirstPartyContract(root_of(contract.org)),
        HOUSES.SecondPartyContract(
            HOUSES.Organization(root_of(buyer)) if buyer else HOUSES.Offer("true")
        ),
        HOUSES.ContractSubject(*_subject(contract, None)),
        *([HOUSES.TerminateContract(*ending)] if ending else []),
        *(
            HOUSES.ObjectAddress(
                HOUSES.FIASHouseGuid(house),
                HOUSES.Pair(*_subject(contract, contract.excluded.get(house))),
            )
            for house in contract.houses
        ),
    )


def _subject(contract: Contract, end: str | None) -> list[Element]:
    return [
        HOUSES.ServiceType(*coded("1")),
        HOUSES.MunicipalResource(*coded("1")),
        HOUSES.StartSupplyDate(contract.start),
        *([HOUSES.EndSupplyDate(end)] if end else []),
        BASE.TransportGUID(derived_guid("subject", contract.root)),
    ]
