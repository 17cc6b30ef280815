"""The month's pages of the manual, and its example, run as they are written."""

import json
import runpy

import pytest

from gisrelay.operations import BUILT_IN
from gisrelay.recipes import Recipe, Row
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import BILLS, Entry
from gisrelay.simulations.services import COMMON_RESOURCES, MUNICIPAL_SERVICES
from tests.month.support import M, altered, given, texts
from tests.support import HOUSE, ORG, ROOT, account, blocks, deliver, standing

SERVICES = "importAdditionalServices"


def test_the_example_month_ends_equal_to_the_fake_s_truth(newest, capsys):
    example = runpy.run_path(ROOT / "examples" / "billing_month.py")

    assert example["main"](newest) == 0
    assert "by read-back" in capsys.readouterr().out


def test_the_example_notices_a_bill_that_gis_holds_otherwise(monkeypatch, capsys):
    main = runpy.run_path(ROOT / "examples" / "billing_month.py")["main"]
    monkeypatch.setitem(
        main.__globals__,
        "make_flaky",
        lambda gis: gis.script("reject-item", on="importPaymentDocumentData", skip=12),
    )

    assert main() == 1
    assert "bills: " in capsys.readouterr().out


def test_the_records_of_the_month_page_are_accepted(make_box, official):
    box = make_box(schemas=official)
    request = box.gis.portal.raise_debt_request(ORG, HOUSE).guid
    of_the_month = [each for each in BUILT_IN if "Supply" not in each.recipe.operation]
    of_the_month = [each for each in of_the_month if not each.recipe.own_book]
    text = (
        block.replace("0c000000-0000-4000-8000-000000000001", request)
        for block in blocks("docs/reference/month.md", "json")
    )

    given(
        box,
        *(
            Entry(each.recipe.operation, json.loads(line) | {"org": ORG})
            for each, block in zip(of_the_month, text, strict=True)
            for line in block.splitlines()
        ),
    )


def test_the_export_of_the_operations_page(box, capsys):
    (item,) = deliver(box.relay, account(1))

    exec(
        blocks("docs/reference/operations.md", "python")[0],
        {"org": box.relay.org(ORG), "house": HOUSE},
    )

    assert capsys.readouterr().out == f"1 {item.outcome().gis_id}\n"


@pytest.fixture
def own_recipe():
    names = {}
    exec(blocks("docs/reference/recipes.md", "python")[0], names)
    return names["AdditionalServices"]


def service(name):
    return Entry(
        SERVICES,
        {"org": ORG, "key": name, "data": {"AdditionalServiceTypeName": name, "OKEI": "796"}},
    )


def test_a_host_s_recipe_adopts_and_reads_back(make_box, newest, own_recipe):
    box = make_box(schemas=newest, recipes=[own_recipe])
    box.fault("crash", on=SERVICES, stored=2)
    held = box.gis.books.guid(1, 1, ORG)
    items = [
        box.relay.submit_many(SERVICES, [service(name).record]).items[0]
        for name in ("Домофон", "Охрана", "Сад")
    ]

    box.relay.run_until_idle()

    assert [standing(item)[1] for item in items] == ["read-back", "read-back", "result"]
    assert items[1].outcome().gis_id == box.gis.books.guid(1, 3, ORG)
    assert texts(box.gis.sends(SERVICES)[0], "ElementGuid") == [held]


def test_a_process_without_that_recipe_parks_its_records_and_can_still_audit(
    make_box, newest, own_recipe, tmp_path
):
    first = make_box(schemas=newest, recipes=[own_recipe], database=tmp_path / "relay.db")
    first.relay.submit_many(SERVICES, [service("Сад").record])

    box = make_box(seed=1, schemas=newest, database=tmp_path / "relay.db")
    box.relay.run_until_idle()

    assert "name it in the setting `recipes`" in box.relay.summary().parked[0].traceback
    assert not box.gis.requests
    assert box.relay.audit.verify().ok


def test_records_share_an_export_only_if_their_queries_are_equal(make_box, newest):
    class ByFirstLetter(Recipe):
        operation, export = SERVICES, "exportDataProviderNsiItem"
        row_elements = ("NsiElement",)

        def query(self, parts):
            return {"RegistryNumber": 1 if self.ours(parts[0].content).natural_key < "M" else 51}

        def ours(self, content):
            return Row(fields={}, natural_key=content.data["AdditionalServiceTypeName"])

        def theirs(self, data, asked):
            return []

    box = make_box(schemas=newest, recipes=[ByFirstLetter])
    records = [
        {"key": name, "data": {"AdditionalServiceTypeName": name, "OKEI": "796"}}
        for name in ("A", "B", "Z")
    ]

    box.relay.submit_many(SERVICES, records, org=ORG)
    box.relay.run_until_idle()

    asked = [each.field("RegistryNumber") for each in box.gis.sends(ByFirstLetter.export)]
    assert sorted(asked) == ["1", "51"]


def test_the_services_page_s_bill_is_accepted_with_its_services(make_box, official):
    box = make_box(schemas=official)
    box.gis.variants.add(Variant.REFUSES_OLD_SERVICES)
    utilities, additional, common, bill, deletion = blocks("docs/reference/services.md", "json")
    given(box, M.building(), M.flat("1"), altered(M.account("1"), key="4001"))
    page = [
        (MUNICIPAL_SERVICES, utilities.splitlines()),
        (SERVICES, [additional]),
        (COMMON_RESOURCES, [common]),
        (BILLS, [bill]),
        (SERVICES, [deletion]),
    ]

    for operation, lines in page:
        given(box, *(Entry(operation, json.loads(line) | {"org": ORG}) for line in lines))

    assert box.gis.held("bill")[0].data["TotalPayableByPD"] == "2856.64"
