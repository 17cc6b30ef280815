"""The exports that the directory is learnt from: what each asks, and what is kept of its rows.

Every kept row has a `guid`. Nothing else of an export is kept, such as a contract's terms.
"""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from gisrelay.domain.directory import books, contracts
from gisrelay.domain.recipes.spellings import caseless, day, flag, text
from gisrelay.domain.values import Data, repeated

GUIDS_PER_QUERY = 100

_GRANTED = frozenset({"Accepted", "Preset"})
_OGRNIP_DIGITS = 15
# Codes of book 20: a management company, then the associations and cooperatives of owners.
_MANAGER_ROLES, _SUPPLIER_ROLE = frozenset({"1", "19", "20", "21", "22"}), "2"


class Source(StrEnum):
    """An export that the directory is learnt from."""

    DELEGATIONS = "exportDelegatedAccess"
    REGISTRY = "exportOrgRegistry"
    CONTRACTS = "exportCAChData"
    SUPPLY_CONTRACTS = "exportBriefSupplyResourceContract"
    ADDRESSES = "exportBriefBasicHouse"
    LICENCES = "exportLicense"
    RECORDS = "importHouseUOData"  # no export, but the addresses that houses' own records give


LOOKUPS = frozenset({Source.REGISTRY, Source.ADDRESSES})
"""The sources that are asked about some GUIDs at a time. Each of the others gives a whole list."""


def registry_query(orgs: Sequence[str]) -> Data:
    """Return the query for these organisations' entries in the registry."""
    return {"SearchCriteria": [{"orgPPAGUID": org} for org in orgs]}


def addresses_query(houses: Sequence[str]) -> Data:
    """Return the query for these houses' addresses."""
    return {"RequestItem": [{"Criteria": {"FIASHouseGuid": house}} for house in houses]}


def supply_query(entry: Data) -> Data:
    """Return the query for the supply contracts of the organisation with that registry entry."""
    return {"Organization": {"orgRootEntityGUID": entry["root"]}}


def licences_query(entry: Data) -> Data:
    """Return the query for the licences of the organisation with that registry entry."""
    field = "OGRNIP" if len(entry["ogrn"]) == _OGRNIP_DIGITS else "OGRN"
    return {"LicenseOrganization": [{field: entry["ogrn"]}]}


def is_beside_the_point(source: Source, entry: Data) -> bool:
    """Return whether an organisation's roles show that its houses are all in the other source."""
    roles = set(entry["roles"])
    manages, supplies = bool(roles & _MANAGER_ROLES), _SUPPLIER_ROLE in roles
    return supplies and not manages if source is Source.CONTRACTS else manages and not supplies


def kept_rows(operation: str, query: Data, rows: Sequence[Data], today: str) -> list[Data]:
    """Return what is kept of one page of an export. Any export that is no `Source` is a book's."""
    guids: Iterator[str]
    match operation:
        case Source.DELEGATIONS:
            guids = (caseless(row["orgPPAGUID"]) for row in rows if _has_rights(row, today))
        case Source.CONTRACTS:
            guids = contracts.managed_houses(rows, today)
        case Source.SUPPLY_CONTRACTS:
            supplier = caseless(query["Organization"]["orgRootEntityGUID"])
            guids = contracts.supplied_houses(rows, supplier, today)
        case Source.REGISTRY:
            return _entries(rows)
        case Source.ADDRESSES:
            return list(_addresses(query, rows))
        case Source.LICENCES:
            return [
                {"guid": caseless(house["FIASHouseGUID"]), "address": address}
                for row in rows
                for house in repeated(row.get("House"))
                if (address := _one_line(house["HouseAddress"]))
            ]
        case _:
            return list(books.elements_in_force(rows))
    return [{"guid": each} for each in dict.fromkeys(guids)]


def _has_rights(row: Data, today: str) -> bool:
    return any(
        text(each["Status"]) in _GRANTED
        and day(each["StartDate"]) <= today <= day(each.get("EndDate", today))
        for each in repeated(row.get("AccessRequest"))
    )


def _entries(rows: Sequence[Data]) -> list[Data]:
    """Return one entry for each registered organisation, from its present version if it has one."""
    found = {}
    for row in sorted(rows, key=lambda each: flag(each["OrgVersion"]["IsActual"])):
        if org := caseless(row.get("orgPPAGUID", "")):
            version = row["OrgVersion"]
            kinds = ("Legal", "Subsidiary", "ForeignBranch", "Entrp")
            party: Data = next((version[kind] for kind in kinds if kind in version), {})
            person = _one_line(
                " ".join(party.get(part, "") for part in ("Surname", "FirstName", "Patronymic"))
            )
            names = [party.get(each, "") for each in ("ShortName", "FullName")]
            names += [f"ИП {person}", person] if person else []
            found[org] = {
                "guid": org,
                "names": list(filter(None, map(_one_line, names))),
                "root": caseless(row["orgRootEntityGUID"]),
                "ogrn": text(party.get("OGRN") or party.get("OGRNIP") or ""),
                "roles": [text(each["Code"]) for each in repeated(row.get("organizationRoles"))],
            }
    return list(found.values())


def _addresses(query: Data, rows: Sequence[Data]) -> Iterator[Data]:
    """Yield each house's address and unique number, under whichever GUID was asked about."""
    asked = {caseless(each["Criteria"]["FIASHouseGuid"]) for each in repeated(query["RequestItem"])}
    for item in (each for row in rows for each in repeated(row["ResultItem"])):
        if "BasicHouseInfo" in item:
            place = item["BasicHouseInfo"]["LocationInfo"]
            guids = {caseless(place.get(name, "")) for name in ("FIASHouseGUID", "HCSHouseGUID")}
            basics = item["BasicHouseInfo"].get("BasicCharacteristicts") or {}
            found = {
                "address": _one_line(place["Address"]),
                "number": text(basics.get("HouseUniqueNumber", "")),
            }
            if found["address"]:
                yield from ({"guid": each} | found for each in sorted(guids & asked))


def _one_line(value: str) -> str:
    return " ".join(value.split())
