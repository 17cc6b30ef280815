"""A record's page has its own part of each request and reply, and no other record's."""

import pytest

from gisrelay.adapters.soap.excerpts import excerpt
from gisrelay.application.ports.gateway import Excerpt, ImportMarks
from tests.audit.support import OTHER_PAYER, PAYER
from tests.console.support import stream
from tests.month.support import M, given
from tests.support import account, deliver


def parts(relay, key):
    details = relay.queries.record(stream(relay, key), None, raw=True)
    return [part for each in details.xml.values() for part in each]


def shown(relay, key, element):
    """The text of the record's last part that has the element."""
    return [n.excerpt.text for n in parts(relay, key) if f":{element}" in n.excerpt.text][-1]


def test_no_kind_of_record_is_shown_a_neighbour_s_part(box):
    mine, theirs = M.household("11"), M.household("22")
    items = given(box, M.building(), *mine, *theirs)
    given(box, M.flat("11", TotalArea="50"), M.meter("11", MeteringDeviceModel="СВ-20"))
    given(box, M.bill("11", "150"), M.bill("22", "250"))
    ids = {item.key: item.outcome().gis_id for item in items}
    neighbours = [ids[each.record["key"]] for each in theirs if ids[each.record["key"]]]

    for entry in mine:
        key = entry.record["key"]
        text = "".join(each.excerpt.text for each in parts(box.relay, key))
        assert (ids[key] or ids["meter 11"]) in text, key
        assert [each for each in (*neighbours, ">22<", "-22<") if each in text] == [], key
    assert ":PremisesNum>11<" in shown(box.relay, "flat 11", "exportHouseResult")
    assert ">M-11<" in shown(box.relay, "meter 11", "exportMeteringDeviceDataResult")
    assert ">B-11<" in shown(box.relay, "bill 11 2026-12", "exportPaymentDocResult")
    assert ">040000000<" in shown(box.relay, "bill 11 2026-12", "importPaymentDocumentRequest")


def test_a_row_is_found_by_its_number_before_the_record_has_its_id(box):
    box.type_in(account("009002", PayerInfo=PAYER))
    box.type_in(account(5, PayerInfo=OTHER_PAYER, LivingPersonsNumber=9002))
    deliver(box.relay, account(9002), account(6))

    text = shown(box.relay, "9002", "getStateResult")

    assert ("Канарейкина" in text, "Соседов" in text) == (True, False)
    assert [n.excerpt.left_out for n in parts(box.relay, "6") if n.excerpt.left_out] == [2]


def test_a_rejected_record_is_shown_its_error_and_its_neighbour_is_not(box):
    box.fault("reject-item", account="2")
    deliver(box.relay, account(1), account(2))

    assert ":Error>" in shown(box.relay, "2", "getStateResult")
    assert ":Error>" not in shown(box.relay, "1", "getStateResult")


def test_each_part_leads_to_its_whole(box):
    deliver(box.relay, account(1), account(2))

    for part in (found := parts(box.relay, "2")):
        event = box.relay.queries.message(part.message).events[part.number]
        assert len(getattr(event, part.side)) == part.size_bytes
    assert len(found) == 8


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (b"Bad <gateway \xff", Excerpt("Bad <gateway �")),
        (b"<a>" + b"x" * 20_000, Excerpt("<a>" + "x" * 9_997, is_cut=True)),
        (b"<a><b> two\n lines </b></a>", Excerpt("<a>\n  <b> two\n lines </b>\n</a>")),
    ],
    ids=["no XML", "cut short", "no SOAP"],
)
def test_any_answer_can_be_shown_and_its_text_is_kept(raw, expected):
    assert excerpt(raw, ImportMarks(set())) == expected
