"""Reads from exported contracts and charters which houses an organisation serves on a given day."""

from collections.abc import Iterator, Sequence

from gisrelay.domain.recipes.spellings import caseless, day, flag, text
from gisrelay.domain.values import Data, repeated

_NEVER = "9999-12-31"
_UNAPPROVED = frozenset({"Project", "Rejected"})
_APPROVED = frozenset({"Approved", "Terminated"})
_APPROVED_HOUSE = frozenset({"Approved", "Locked"})


def managed_houses(rows: Sequence[Data], today: str) -> Iterator[str]:
    """Yield the houses that are under a management contract or a charter in force.

    GIS may list every version of a document, in no stated order. So a termination or an exclusion
    in one version also counts against the others.
    """
    documents: dict[str, list[tuple[str, Data]]] = {}
    for row in rows:
        kind = "Contract" if "Contract" in row else "Charter"
        version = row[kind]
        if (status := text(version[f"{kind}Status"])) not in _UNAPPROVED:
            documents.setdefault(caseless(version[f"{kind}GUID"]), []).append((status, version))
    for versions in documents.values():
        if not any(_has_ended(status, version, today) for status, version in versions):
            yield from _houses_of(versions, today)


def supplied_houses(rows: Sequence[Data], supplier: str, today: str) -> Iterator[str]:
    """Yield the houses of the supply contracts in force whose first party is `supplier`."""
    for contract in rows:
        status, ending = text(contract["VersionStatus"]), contract.get("TerminateContract")
        is_in_force = text(contract["ContractState"]) == "Proceed" and (
            status in ("Posted", "Terminated") and day(ending["Terminate"]) >= today
            if ending
            else status == "Posted"
        )
        # A management company is a party to such contracts too, as the buyer.
        if (
            is_in_force
            and caseless(contract["FirstPartyContract"]["orgRootEntityGUID"]) == supplier
        ):
            for place in repeated(contract.get("ObjectAddress")):
                ends = [each.get("EndSupplyDate", _NEVER) for each in repeated(place.get("Pair"))]
                if max(map(day, ends), default=_NEVER) >= today:
                    yield caseless(place["FIASHouseGuid"])


def _has_ended(status: str, version: Data, today: str) -> bool:
    if status != "Annul" and (ending := version.get("Terminate")):
        return day(ending["Terminate"]) < today
    return status in ("Annul", "Terminated")


def _houses_of(versions: Sequence[tuple[str, Data]], today: str) -> Iterator[str]:
    """Yield the houses that one document covers today."""
    objects = [
        (status, version, caseless(each["FIASHouseGuid"]), each)
        for status, version in versions
        for each in repeated(version.get("ContractObject"))
    ]
    excluded_on: dict[str, str] = {}
    for _, _, house, each in objects:
        if "Exclusion" in each and (date := day(each["Exclusion"]["DateExclusion"])) < today:
            excluded_on[house] = max(date, excluded_on.get(house, ""))

    for status, version, house, each in objects:
        own_status = text(each.get("StatusObject", ""))
        is_approved = own_status in _APPROVED_HOUSE if own_status else status in _APPROVED
        rolls_over = flag(version.get("AutomaticRollOverOneYear", ""))
        planned_end = _NEVER if rolls_over else version.get("PlanDateComptetion", _NEVER)
        start, end = day(each["StartDate"]), day(each.get("EndDate", planned_end))
        if is_approved and excluded_on.get(house, "") < start <= today <= end:
            yield house
