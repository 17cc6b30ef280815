"""Every operation of both official packages, from `describe --example` to an outcome."""

import csv
import json
from functools import cache

import pytest
from lxml import etree

from gisrelay.adapters.soap.xml import VERSION
from gisrelay.api.description import Description
from gisrelay.domain.operations import PAGING, Turning
from gisrelay.simulations.fake_gis.operations import STATEFUL
from gisrelay.simulations.sandbox import Sandbox
from tests.support import ORG

FROM_CLIENTS = {"exportMeteringDeviceHistory": "10.0.1.1"}


@cache
def validator(folder):
    """Straight from the official files, with none of our loading in between."""
    (types,) = folder.glob("*-types.xsd")
    return etree.XMLSchema(file=types)


@cache
def declared(folder, element):
    (types,) = folder.glob("*-types.xsd")
    return etree.parse(types).find(f"{{*}}element[@name='{element}']")


@cache
def listed(shared):
    with (shared / "operations.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row["operation"]: row for row in rows if row["kind"] != "poll"}


def versions_allowed(folder, body):
    """By the XSD's own text: what it fixes, else what its annotation lists."""
    element = declared(folder, etree.QName(body).localname)
    fixed = element.xpath(".//*[local-name() = 'attribute'][contains(@ref, ':version')]/@fixed")
    return (
        fixed
        or (element.findtext("{*}annotation/{*}documentation") or "").replace(",", " ").split()
    )


def take_to_an_outcome(box, name):
    operation = box.relay.ports.codec.catalog.operation(name)
    elements = Description(operation, box.relay.ports.recipes, None).elements
    for number, element in enumerate(elements or [None]):
        example = Description(operation, box.relay.ports.recipes, element).example()
        example = json.loads(json.dumps(example))
        if not operation.is_import:
            export = box.relay.export(name, example, org=ORG)
            list(export)
            assert export.progress().complete, name
            continue
        done = box.relay.submit_many(name, [example | {"key": f"{number}"}], org=ORG)
        if number and done.refused and "already belongs" in str(done.refused[0].error):
            continue  # another form of the same row
        assert not done.refused, (name, element, done.refused)
        box.relay.run_until_idle()
        outcome = done.items[0].outcome()
        if not (box.relay.ports.recipes.get(name) or name in STATEFUL):
            assert (outcome.status, outcome.basis) == ("accepted", "result"), (name, element)
        elif not number:  # its made-up ids may name nothing that GIS holds
            assert outcome.status in ("accepted", "rejected"), (name, outcome)
    return operation


def test_every_example_reaches_an_outcome_by_valid_requests(official):
    with Sandbox(schemas=official) as box:
        catalog = box.relay.ports.codec.catalog
        operations = [take_to_an_outcome(box, name) for name in catalog.names()]

    assert len(operations) == {"16.3.0.0": 168, "13.2.7.1": 158}[official.name]
    assert not box.gis.turned_away
    for operation in operations:
        folder, sent = official / operation.service_name, box.gis.sends(operation.name)
        recipe = box.relay.ports.recipes.get(operation.name)
        assert sent or (recipe and box.gis.sends(recipe.export)), operation.name
        for request in sent:
            header, body = (part[0] for part in etree.fromstring(request.raw))
            validator(folder).assertValid(header)
            validator(folder).assertValid(body)
            allowed = [each.rstrip(".") for each in versions_allowed(folder, body)]
            if any(each[0].isdigit() and each.count(".") == 3 for each in allowed):
                assert body.get(VERSION) in allowed, operation.name


@pytest.mark.parametrize("name", ["importMeteringDeviceValues", "importResponses"])
def test_the_example_of_an_import_that_reads_by_id_is_itself_sent(make_box, official, name):
    box = make_box(schemas=official)

    take_to_an_outcome(box, name)

    assert box.gis.sends(name)


def test_what_is_derived_agrees_with_the_published_table(make_box, shared, newest):
    catalog = make_box(schemas=newest).relay.ports.codec.catalog
    assert set(catalog.names()) == set(listed(shared))

    for name, row in listed(shared).items():
        operation = catalog.operation(name)
        fixed = row["version"].partition("@")[2].split(" ")[0]
        free = [FROM_CLIENTS.get(name, "13.1.8.1"), *row["versions_in_annotation"].split()]
        assert operation.version == (free[-1] if fixed.startswith("(") else fixed or None), name
        assert (operation.path, operation.action) == (row["endpoint_path"], row["soap_action"])
        assert operation.is_import == (row["kind"] == "import")
        assert operation.layout.needs_org == (row["header"] == "RequestHeader")
        if row["paging_request"]:
            paging, fields = PAGING[name], set(row["paging_request"].split("; ")) - {"PageSize"}
            assert fields == (
                {"Page"} if paging.turning is Turning.BY_NUMBER else set(paging.cursor)
            )
            ends = {each.rpartition("/")[2] for each in row["paging_result"].split("; ")}
            assert set(paging.cursor.values()) <= ends
        if row["item_shape"] == "flat-list" and operation.is_import:
            ((element, limit),) = operation.layout.items.items()
            assert row["transport_guid_items"] in (
                f"{element}[{limit}]",
                f"{element}[*]",
                f"{element}[10000]",
            )


def test_the_rows_of_every_wrapped_export_are_where_the_table_says(make_box, newest):
    catalog = make_box(schemas=newest).relay.ports.codec.catalog

    for name, paging in PAGING.items():
        operation = catalog.operation(name)
        if paging.rows:
            assert operation.result.fields[operation.result_names[0]].fields[paging.rows].most > 1
