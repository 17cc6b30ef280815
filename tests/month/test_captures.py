"""Real requests can be written as records, and real replies lose nothing on the way to rows."""

from collections import Counter
from decimal import Decimal, InvalidOperation

import pytest
from lxml import etree

from gisrelay.adapters.soap import xml
from gisrelay.api.dry_run import write_requests
from gisrelay.application.ports.gateway import Answer
from gisrelay.domain.export.pages import split
from gisrelay.simulations.month import DEBT_ANSWERS, HOUSES
from tests.support import ORG

REPLIES = {
    "reply_meter_history_base_values": "exportMeteringDeviceHistory",
    "reply_meter_history_current_1": "exportMeteringDeviceHistory",
    "reply_nsi_list_NSI": "exportNsiList",
    "reply_nsi_paged_70_page4of4": "exportNsiPagingItem",
    **{f"reply_nsi_item_{n}": "exportNsiItem" for n in (2, 3, 16, 22, 27, 30, 50, 95)},
}
NOT_ROWS = {"RequestState", "MessageGUID", "TotalItemsCount", "TotalPages", "CurrentPage"}
ON_EVERY_ROW = {"NsiItemRegistryNumber", "Created"}


def body_of(raw):
    body = xml.parse(raw).find("{*}Body")[0]
    etree.strip_elements(body, "{*}Signature", "{*}TransportGUID")
    return body


def by_value(text):
    try:
        return Decimal(text)
    except InvalidOperation:
        return text


def outline(body):
    return [(each.tag, by_value((each.text or "").strip())) for each in body.iter()]


def requests_for(box, operation, records, folder):
    assert not box.relay.submit_many(operation, records, org=ORG).refused
    return [
        body_of(file.read_bytes()) for file in write_requests(box.relay.ports, operation, folder)
    ]


def test_the_real_house_request_is_a_record(make_box, shared, official, tmp_path):
    real = body_of((shared / "captures" / "request_importHouseUOData.xml").read_bytes())
    (element,) = real[0]
    context = {"element": xml.name(element), "InheritMissingValues": False}
    record = {"key": "1", "context": context, "data": xml.content(element)}

    (ours,) = requests_for(make_box(schemas=official), HOUSES, [record], tmp_path)

    assert outline(ours) == outline(real)


def test_the_real_debt_answers_are_records(make_box, shared, official, tmp_path):
    real = body_of((shared / "captures" / "request_importResponses_debt.xml").read_bytes())
    records = [{"key": n, "data": xml.content(action)} for n, action in enumerate(real)]

    (ours,) = requests_for(make_box(schemas=official), DEBT_ANSWERS, records, tmp_path)

    for blank in [each for each in real.iter("{*}description") if not each.text]:
        blank.getparent().remove(blank)  # blank text is no value, and is left out
    assert len(records) == 50
    assert outline(ours) == outline(real)


def leaves(value, name=""):
    if isinstance(value, dict):
        return [leaf for field, inner in value.items() for leaf in leaves(inner, field)]
    if isinstance(value, list):
        return [leaf for inner in value for leaf in leaves(inner, name)]
    return [(name, value)] if value.strip() else []


def rows_of(box, shared, name):
    codec, raw = box.relay.ports.codec, (shared / "captures" / f"{name}.xml").read_bytes()
    result = codec.shaped(REPLIES[name], codec.read(Answer(200, raw)))
    return raw, split(REPLIES[name], {"Page": "4"}, result)


@pytest.mark.parametrize("name", REPLIES)
def test_every_value_of_a_real_reply_is_in_its_rows_as_it_was_spelt(make_box, shared, newest, name):
    raw, sheet = rows_of(make_box(schemas=newest), shared, name)

    body = body_of(raw)
    values = Counter(
        (xml.name(each), each.text) for each in body.iter() if (each.text or "").strip()
    )
    kinds = (
        each.get("{http://www.w3.org/2001/XMLSchema-instance}type", "")
        for each in body.iter("{*}NsiElementField")
    )
    values.update(("type", kind.partition(":")[2]) for kind in kinds)
    found = Counter(leaves([row for _, row in sheet.rows]))
    assert sheet.cursor == ()
    assert set(found) == {leaf for leaf in values if leaf[0] not in NOT_ROWS}
    assert all(found[leaf] == values[leaf] for leaf in found if leaf[0] not in ON_EVERY_ROW)


def test_a_lone_element_that_may_repeat_is_a_list_and_an_offset_stays(make_box, shared, newest):
    _, sheet = rows_of(make_box(schemas=newest), shared, "reply_meter_history_current_1")

    (value,) = sheet.rows[0][1]["OneRateDeviceValue"]["Values"]["CurrentValue"]
    assert value["DateValue"] == "2018-12-06T00:00:00.000+07:00"
