"""Exports the registry of organisations, their delegations, their licences, and addresses."""

from gisrelay.adapters.soap.xml import Element
from gisrelay.domain.links import NZA_DIGITS
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.context import ExportView
from gisrelay.simulations.fake_gis.elements import (
    BASE,
    BOOK,
    HOUSES,
    LICENCES,
    ORG_NUMBERS,
    ORG_REGISTRY,
    PARTY,
    every,
    guid,
    text,
    texts,
)
from gisrelay.simulations.fake_gis.organisations import Company, Delegation, derived_guid

_SOME_DAY = "2016-01-01"


def root_of(org: str) -> Element:
    """Return the element that has an organisation's root GUID in the registry."""
    return PARTY.orgRootEntityGUID(derived_guid("root", org))


def coded(code: str) -> list[Element]:
    """Return the content of a reference to a book that the fake does not keep."""
    return [BOOK.Code(code), BOOK.GUID(derived_guid("code", code))]


def delegations(view: ExportView) -> list[Element]:
    """Return one page of the organisations that have given us rights, or ever offered to."""
    by_org: dict[str, list[Delegation]] = {}
    for each in view.register.organisations.delegations:
        if text(view.query, "Status") in ("", each.status):
            by_org.setdefault(each.org, []).append(each)
    left = list(by_org.items())[(int(text(view.query, "Page") or 1) - 1) * view.page_size :]
    rows = [
        ORG_REGISTRY.exportDelegatedAccessResult(
            BASE.orgPPAGUID(org), PARTY.RegOrg(root_of(org)), *map(_access_request, requests)
        )
        for org, requests in left[: view.page_size]
    ]
    return [*rows, ORG_REGISTRY.IsNextPage("true")] if left[view.page_size :] else rows


def entries(view: ExportView) -> list[Element]:
    """Return the registry's entries with the GUIDs or the registration numbers asked for."""
    criteria = every(view.query, "SearchCriteria")
    return [
        ORG_REGISTRY.exportOrgRegistryResult(
            root_of(each.guid),
            ORG_REGISTRY.OrgVersion(
                PARTY.orgVersionGUID(each.version),
                ORG_REGISTRY.lastEditingDate(_SOME_DAY),
                ORG_REGISTRY.IsActual("true"),
                _entry(each),
            ),
            *([BASE.orgPPAGUID(each.guid)] if each.has_account else []),
            *(ORG_REGISTRY.organizationRoles(*coded(role)) for role in each.roles),
            *([ORG_REGISTRY.isRegistered("true")] if each.has_account else []),
        )
        for each in view.register.organisations.companies.values()
        if any(_meets(each, criterion) for criterion in criteria)
    ]


def addresses(view: ExportView) -> list[Element]:
    """Return an item for each house asked about: its address, or an error."""
    items = []
    for item in every(view.query, "RequestItem"):
        house = guid(item, "Criteria/FIASHouseGuid")
        address = view.register.organisations.addresses.get(house)
        unknown = HOUSES.Error(BASE.ErrorCode(codes.UNKNOWN_OBJECT), BASE.Description("Не найден"))
        found = _house_info(house, address) if address else unknown
        items.append(HOUSES.ResultItem(HOUSES.TransportGUID(text(item, "TransportGUID")), found))
    return [HOUSES.exportBriefBasicHouseResult(*items)]


def licences(view: ExportView) -> list[Element]:
    """Return a licence for each organisation asked about that has a management contract."""
    known = view.register.organisations
    wanted = {*texts(view.query, ".//OGRN"), *texts(view.query, ".//OGRNIP")}
    rows = []
    for company in (each for each in known.companies.values() if each.ogrn in wanted):
        own = (c for c in known.contracts if (c.org, c.kind) == (company.guid, "Contract"))
        if houses := [house for contract in own for house in contract.houses]:
            rows.append(_licence(company, {h: known.addresses.get(h, "") for h in houses}))
    return rows


def _access_request(delegation: Delegation) -> Element:
    return ORG_REGISTRY.AccessRequest(
        ORG_REGISTRY.AccessRequestGUID(derived_guid(delegation)),
        ORG_REGISTRY.Type("ForInformationSystemOperator"),
        ORG_REGISTRY.ApplicationDate(delegation.start),
        ORG_REGISTRY.StartDate(delegation.start),
        *([ORG_REGISTRY.EndDate(delegation.end)] if delegation.end else []),
        ORG_REGISTRY.Status(delegation.status),
    )


def _meets(company: Company, criterion: Element) -> bool:
    numbers = {text(criterion, name) for name in ("OGRN", "OGRNIP", "NZA")}
    is_numbered = company.ogrn in numbers and text(criterion, "KPP") in ("", company.kpp)
    return is_numbered or company.guid == guid(criterion, "orgPPAGUID")


def _entry(company: Company) -> Element:
    """Return what the registry says of a company, a sole trader or a branch."""
    inn, kpp = ORG_NUMBERS.INN("7700000000"), ORG_NUMBERS.KPP(company.kpp or "770001001")
    if len(company.ogrn) == NZA_DIGITS:
        return ORG_REGISTRY.ForeignBranch(
            PARTY.FullName(company.full_name),
            ORG_NUMBERS.NZA(company.ogrn),
            inn,
            kpp,
            PARTY.FIASHouseGuid(derived_guid("office", company.guid)),
            PARTY.AccreditationStartDate(_SOME_DAY),
            PARTY.RegistrationCountry("KZ"),
        )
    if company.head:
        return ORG_REGISTRY.Subsidiary(
            PARTY.FullName(company.full_name),
            ORG_NUMBERS.OGRN(company.ogrn),
            inn,
            kpp,
            ORG_NUMBERS.OKOPF("30002"),
            PARTY.SourceName("ЕГРЮЛ", Date=_SOME_DAY),
            ORG_REGISTRY.StatusVersion("Actual"),
            ORG_REGISTRY.ParentOrg(
                PARTY.RegOrgVersion(PARTY.orgVersionGUID(derived_guid("version", company.head)))
            ),
        )
    if company.is_trader:
        return ORG_REGISTRY.Entrp(*_party(company))
    return ORG_REGISTRY.Legal(*_party(company), *([kpp] if company.kpp else []))


def _party(company: Company) -> list[Element]:
    if company.is_trader:
        parts = zip(("Surname", "FirstName", "Patronymic"), company.name.split(), strict=False)
        return [*(PARTY(name, part) for name, part in parts), ORG_NUMBERS.OGRNIP(company.ogrn)]
    names = [PARTY.ShortName(company.name), PARTY.FullName(company.full_name)]
    return [*names, ORG_NUMBERS.OGRN(company.ogrn)]


def _house_info(house: str, address: str) -> Element:
    return HOUSES.BasicHouseInfo(
        HOUSES.LocationInfo(
            HOUSES.HCSHouseGUID(derived_guid("house", house)),
            HOUSES.FIASHouseGUID(house),
            HOUSES.Address(address),
            HOUSES.AOGUID(derived_guid("street")),
            HOUSES.ESTSTATUS("2"),
        ),
        HOUSES.BasicCharacteristicts(HOUSES.HouseUniqueNumber(house[:8])),
    )


def _licence(company: Company, houses: dict[str, str]) -> Element:
    def authority() -> list[Element]:
        return [PARTY.FullName("Жилищная инспекция"), ORG_NUMBERS.OGRN("1" * 13)]

    return LICENCES.License(
        LICENCES.LicenseNumber(company.ogrn[-9:]),
        LICENCES.LicenseRegDate(_SOME_DAY),
        LICENCES.LicenseStatus("A"),
        LICENCES.LicensingAuthority(*authority()),
        LICENCES.LicensableTypeOfActivity("Управление многоквартирными домами"),
        LICENCES.LicenseOrganization(
            LICENCES("Entrp" if company.is_trader else "Legal", *_party(company))
        ),
        LICENCES.AccompanyingDocument(
            LICENCES.Document(
                LICENCES.DocType(*coded("1")),
                LICENCES.DecisionOrg(*authority()),
                LICENCES.Name("Решение"),
                LICENCES.DocumentStatus("A"),
            ),
            LICENCES.DateFrom(_SOME_DAY),
            LICENCES.DocumentStatus("A"),
        ),
        *(
            LICENCES.House(LICENCES.FIASHouseGUID(house), LICENCES.HouseAddress(address))
            for house, address in houses.items()
            if address
        ),
        LICENCES.LicenseGUID(derived_guid("licence", company.guid)),
        LICENCES.LicenseVersion("1"),
    )
