from gisrelay.simulations.fake_gis.elements import texts
from tests.fake_gis.client import Client
from tests.support import HOUSE, ORG, OTHER_HOUSE, OTHER_ORG


def test_the_registry_contracts_and_addresses_are_exported_validly(official):
    client = Client(official)
    client.gis.page_size, known = 1, client.gis.organisations
    known.register(ORG, "ООО «Ромашка»")
    known.register(OTHER_ORG, "Петров Пётр Петрович", trader=True)
    known.addresses[HOUSE] = "ул. Мира, д. 1"
    for org in (ORG, OTHER_ORG):
        known.delegate(org, end="2030-01-01")
        for each in (
            known.manage(org, [HOUSE, OTHER_HOUSE]),
            known.manage(org, [HOUSE], charter=True),
            known.supply(org, [HOUSE]),
        ):
            each.end, each.terminated, each.excluded = (
                "2030-01-01",
                "2029-01-01",
                {HOUSE: "2028-01-01"},
            )
    known.supply(OTHER_ORG, [OTHER_HOUSE]).buyer = ORG

    def shown(name, field, query):
        return texts(client.call(name, query), f".//{field}")

    criteria = {"SearchCriteria": [{"orgPPAGUID": ORG}, {"orgPPAGUID": OTHER_ORG}]}
    root, _ = shown("exportOrgRegistry", "orgRootEntityGUID", criteria)
    party = {"Organization": {"orgRootEntityGUID": root}}
    [following] = shown("exportBriefSupplyResourceContract", "NextPageContractRootGUID", party)
    last_page = party | {"NextPageContractRootGUID": following}
    items = [{"Criteria": {"FIASHouseGuid": each}} for each in (HOUSE, OTHER_HOUSE)]
    holders = [{"OGRN": known.companies[ORG].ogrn}, {"OGRNIP": known.companies[OTHER_ORG].ogrn}]

    assert shown("exportDelegatedAccess", "IsNextPage", {}) == ["true"]
    assert shown("exportDelegatedAccess", "orgPPAGUID", {"Page": 2}) == [OTHER_ORG]
    assert shown("exportCAChData", "FIASHouseGuid", {}) == [HOUSE, OTHER_HOUSE, HOUSE]
    assert shown("exportBriefSupplyResourceContract", "FIASHouseGuid", last_page) == [OTHER_HOUSE]
    assert shown("exportBriefBasicHouse", "Address", {"RequestItem": items}) == ["ул. Мира, д. 1"]
    assert len(shown("exportLicense", "HouseAddress", {"LicenseOrganization": holders})) == 2
