"""The how-to's operation, run as the page has it, and what else a host's operation must do."""

import re
from pathlib import Path

import pytest

from gisrelay.domain.errors import SettingsError
from gisrelay.operations import load_registry
from gisrelay.recipes import Registration
from gisrelay.simulations.sandbox import Sandbox

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/how-to/add-an-operation.md").read_text(encoding="utf-8")
IMPORT = "importParkingSpaces"


def run_page(text=PAGE):
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    return names


def sandbox_of(page):
    marked = page["pytestmark"].kwargs
    return Sandbox(**marked | {"schemas": ROOT / marked["schemas"]})


@pytest.fixture
def page():
    return run_page()


@pytest.fixture
def box(page):
    with sandbox_of(page) as box:
        box.gis.teach(page["ParkingInGis"]())
        yield box


def test_the_read_back_test_of_the_how_to_passes(page):
    with sandbox_of(page) as box:
        page["test_a_crash_makes_no_duplicate"](box)

        assert not box.unplayed


def test_and_fails_with_the_mistake_that_the_page_suggests():
    page = run_page(PAGE.replace('"Area": number}', '"Area": text}'))

    with sandbox_of(page) as box, pytest.raises(AssertionError):
        page["test_a_crash_makes_no_duplicate"](box)


def test_a_taught_operation_updates_what_it_holds_and_refuses_what_gis_would(page, box):
    for area in ("12", "13"):
        page["submit"](box.relay, "1", area)
        box.relay.run_until_idle()
    refused = page["submit"](box.relay, "2", "0")
    box.relay.run_until_idle()

    (held,) = box.gis.held("other")
    assert [write.data["Area"] for write in held.writes] == ["12", "13"]
    assert [error.code for error in refused.outcome().errors] == ["SRV000001"]


def test_the_fake_names_a_row_that_the_schema_lacks(page, box):
    taught = page["ParkingInGis"]()
    taught.row_element = "Space"

    with pytest.raises(ValueError, match=r"has no row Space; it has: .*ParkingSpace"):
        box.gis.teach(taught)


def test_the_fake_names_a_field_that_the_schema_lacks(page, box):
    taught = page["ParkingInGis"]()
    taught.rows = lambda *_: [{"Size": "1"}]
    box.gis.teach(taught)
    page["submit"](box.relay, "1", "12")

    with pytest.raises(ValueError, match="ParkingSpace has no field Size"):
        box.relay.run_until_idle()


def test_a_spreadsheet_is_read_by_the_registered_columns(page, box, tmp_path):
    file = tmp_path / "spaces.csv"
    file.write_text(f"Номер места;Площадь;ФИАС дома\n7;12,5;{page['HOUSE']}\n", encoding="utf-8")

    box.relay.submit_file(IMPORT, file, org=page["ORG"])
    box.relay.run_until_idle()

    (held,) = box.gis.held("other")
    assert held.data == {"Number": "7", "Area": "12.5", "House": page["HOUSE"]}


def test_a_recipe_that_replaces_a_built_in_one_keeps_its_labels_and_columns(page):
    accounts = type("Own", (page["ParkingSpaces"],), {"operation": "importAccountData"})

    registry = load_registry([accounts, page["PARKING"]])

    assert isinstance(registry.get("importAccountData"), accounts)
    assert registry.tables()["importAccountData"].name == "accounts"
    assert registry.labels("en")["importAccountData"] == "Accounts"
    assert registry.labels("ru")[IMPORT] == "Машино-места"


def test_a_registration_says_what_is_wrong_with_it(page):
    with pytest.raises(SettingsError, match="must be an instance of a Recipe"):
        load_registry([Registration(page["ParkingSpaces"])])
    with pytest.raises(SettingsError, match="must be a Label"):
        load_registry([Registration(page["ParkingSpaces"](), "Parking")])
