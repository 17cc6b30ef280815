"""Posting records and files: what is stored, what is refused, and JSON as 1C and PHP write it."""

import base64
import io
import json

import pytest

from gisrelay.http_api import bodies
from gisrelay.simulations.month import METERS, Month
from tests.attachments.support import ANSWERS, SMALL, answer, attached
from tests.service.support import RECORDS, causes
from tests.support import HOUSE, ORG, OTHER_ORG, account, accounts, areas_held, count_events

PAYER = {"Ind": {"Surname": "Образцова", "FirstName": "Анна", "DateOfBirth": "1980-11-01"}}
CLEAN = account(4001, PayerInfo=PAYER) | {"due": "2026-11-10"}
TEXT = json.dumps([CLEAN], ensure_ascii=False, indent="\t")
JSON = "application/json"


def changed(**fields):
    return json.dumps([CLEAN | {"data": CLEAN["data"] | fields}])


def test_each_record_is_stored_or_refused_by_index_and_key(api, box):
    repeated = json.dumps(account(5)).replace('"data"', '"due": null, "due": null, "data"')
    records = [account(1), account(2, TotalSquare="сорок"), 7, account(4) | {"org": None}]
    body = f"[{', '.join([*map(json.dumps, records), repeated])}]"

    done = api.post(RECORDS, data=body, headers={"Accept-Language": "ru-RU, en;q=0.8"}).json

    assert done["items"] == [{"index": 0, "org": ORG, "key": "1", "item": 1, "new": True}]
    assert [(n["index"], n["key"], n["errors"][0]["field"]) for n in done["refused"]] == [
        (1, "2", "data.TotalSquare"),
        (2, None, ""),
        (3, "4", "org"),
        (4, "5", "due"),
    ]
    assert (
        done["refused"][2]["detail"]
        == "org: не заполнено; укажите в записи или в адресе, как ?org="
    )
    assert [each.key for each in box.relay.results()] == ["1"]


def test_the_organisation_of_the_address_serves_the_records_that_name_none(api):
    records = [account(1) | {"org": ""}, account(2, OTHER_ORG)]

    done = api.post(f"/api/v1/records/accounts?org={ORG.upper()}", json=records).json

    assert [each["org"] for each in done["items"]] == [ORG, OTHER_ORG]


def test_a_repeat_stores_nothing_but_an_old_batch_after_a_newer_is_a_new_version(api, box):
    def post(area):
        (item,) = api.post(RECORDS, json=[account(1, TotalSquare=area)]).json["items"]
        box.relay.run_until_idle()
        return item["item"], item["new"], *areas_held(box.gis)

    assert [post("40"), post("40"), post("50"), post("40")] == [
        (1, True, "40"),
        (1, False, "40"),
        (2, True, "50"),
        (3, True, "40"),
    ]


def test_adopt_and_force_reach_the_relay(api, box):
    box.type_in(account(1, TotalSquare="10"))

    api.post(f"{RECORDS}?adopt=true", json=[account(1)])
    box.relay.run_until_idle()

    assert ([each.basis for each in box.relay.results()], areas_held(box.gis)) == (
        ["adoption"],
        ["10"],
    )
    assert causes(api.post(f"{RECORDS}?adopt=1&force=1", json=[]), 400) == ["drift.force_and_adopt"]


DIALECTS = {
    "a BOM and CRLF": (TEXT.replace("\n", "\r\n").encode("utf-8-sig"), JSON),
    "UTF-16": (TEXT.encode("utf-16"), "text/plain"),
    "no type": (TEXT.encode(), None),
    "curl's type": (TEXT.encode(), "application/x-www-form-urlencoded"),
    "a default charset": (TEXT.encode(), f"{JSON}; charset=ISO-8859-1"),
    "windows-1251": (TEXT.encode("cp1251"), f'{JSON};charset="Windows-1251"'),
    "a BOM against the charset": (TEXT.encode("utf-8-sig"), f"{JSON}; charset=windows-1251"),
    "escapes": (json.dumps([CLEAN]), f"{JSON}; charset=windows-1251"),
    "midnight": (TEXT.replace('-01"', '-01T00:00:00"').replace('-10"', '-10T00:00:00"'), JSON),
    "numbers for text": (TEXT.replace('"4001"', "4001"), JSON),
    "a number": (TEXT.replace('"45.5"', "45.50"), JSON),
    "text for a flag": (changed(isUOAccount="true"), JSON),
    "blanks": (changed(HeatedArea="", LivingPersonsNumber=None, AccountReasons=[]), JSON),
    "an empty date": (
        changed(Closed={"CloseDate": "0001-01-01T00:00:00", "Description": ""}),
        JSON,
    ),
    "PHP's unused alternative": (changed(PayerInfo=PAYER | {"Org": []}), JSON),
}


def test_json_as_1c_and_php_write_it_is_the_same_as_clean_json(api, box):
    assert api.post(RECORDS, json=[CLEAN]).json["items"][0]["new"]
    events = count_events(box.relay)

    for name, (body, kind) in DIALECTS.items():
        done = api.post(RECORDS, data=body, content_type=kind).json

        assert [(n["key"], n["new"]) for n in done.get("items", ())] == [("4001", False)], (
            name,
            done,
        )
        assert count_events(box.relay) == events, name


def test_php_s_empty_array_is_an_empty_object_where_the_schema_needs_one(api):
    def post(**basics):
        meter = Month(ORG, HOUSE).meter("1", ResidentialPremiseDevice=None, **basics).record
        return api.post(f"/api/v1/records/{METERS}", json=[meter]).json

    assert post(CollectiveDevice={})["items"][0]["new"]
    assert not post(CollectiveDevice=[])["items"][0]["new"]
    assert not post(CollectiveDevice={}, NonResidentialPremiseDevice=[])["items"][0]["new"]
    assert post(CollectiveDevice=[], NonResidentialPremiseDevice=[])["refused"]


@pytest.mark.parametrize("context", [[], "", {"FIASHouseGuid": "", "element": ""}])
def test_a_blank_context_is_no_context(api, context):
    none, blank = (api.post(RECORDS, json=[account(1) | {"context": n}]) for n in (None, context))

    assert blank.json["refused"] == none.json["refused"]


def test_a_number_never_passes_through_a_float(api):
    body = TEXT.replace('"45.5"', "45.500000000000000001")

    (refused,) = api.post(RECORDS, data=body).json["refused"]

    assert [each["field"] for each in refused["errors"]] == ["data.TotalSquare"]


def test_a_body_that_is_wrong_as_a_whole_stores_nothing(api, box):
    good = json.dumps(account(1))
    wrong = [
        (400, "http.not_an_array", "", JSON),
        (400, "http.not_an_array", f'{{"0": {good}}}', JSON),
        (400, "http.nothing_stored", f"[{good}, {good[:50]}", JSON),
        (400, "http.nothing_stored", f"[{good}] <br>Notice: undefined index", JSON),
        (400, "http.nothing_stored", f"[{good}, {'[' * 100_000}", JSON),
        (400, "http.other_charset", TEXT.encode("cp1251"), f"{JSON}; charset=utf-8"),
        (400, "http.looks_like_utf_8", TEXT, f"{JSON}; charset=windows-1251"),
        (413, "http.too_many_records", f"[{good}{',0' * bodies.MAX_RECORDS}]", JSON),
        (413, "http.body_too_large", f"[{good}]".ljust(bodies.MAX_RECORDS_BYTES + 1), JSON),
    ]

    for status, code, body, kind in wrong:
        assert causes(api.post(RECORDS, data=body, content_type=kind), status) == [code], body[:20]
    zipped = api.post(RECORDS, data=b"\x1f\x8b", headers={"Content-Encoding": "gzip"})
    assert causes(zipped, 415) == ["http.compressed"]
    assert list(box.relay.results()) == []


def test_a_body_of_undeclared_length_is_refused_past_the_limit_and_not_cut_off(api):
    body = io.BytesIO(b"[]".ljust(bodies.MAX_RECORDS_BYTES + 1))
    streamed = {"wsgi.input": body, "wsgi.input_terminated": True, "CONTENT_LENGTH": ""}

    assert causes(api.post(RECORDS, environ_overrides=streamed), 413) == ["http.body_too_large"]


def test_no_depth_of_nesting_or_broken_text_is_a_server_error(api):
    shape = json.dumps([account(1) | {"due": "@"}])
    for depth in (70, *range(900, 1000)):
        response = api.post(RECORDS, data=shape.replace('"@"', "[" * depth + "]" * depth))

        assert response.status_code == 400 or response.json["refused"], depth
    assert (
        api.post(RECORDS, data=r'[{"key": "\ud800", "\udc00": 1}]').json["refused"][0]["key"] == "?"
    )


def test_a_record_cannot_attach_a_file_of_the_server(api):
    record = account(1, Attachment={"file": __file__})

    (refused,) = api.post(RECORDS, json=[record]).json["refused"]

    assert refused["errors"][0]["code"] == "http.no_paths"


def test_an_attachment_comes_in_base64_and_may_be_longer_than_a_file_s_line(api, box):
    content = SMALL * 50_000
    in_lines = base64.encodebytes(content).decode().replace("\n", "\r\n")
    record = answer(box.gis, {"file": {"base64": in_lines}, "Name": "Акт.pdf"}).record

    first, again = (api.post(f"/api/v1/records/{ANSWERS}", json=[record]).json for _ in range(2))
    box.relay.run_until_idle()

    assert [each["items"][0]["new"] for each in (first, again)] == [True, False]
    assert [(n.name, n.content == content) for n in attached(box.gis)] == [("Акт.pdf", True)]


@pytest.mark.parametrize("operation", ["importAcountData", "exportAccountData"])
def test_an_operation_that_is_no_import_is_named_without_the_server_s_paths(api, operation):
    response = api.post(f"/api/v1/records/{operation}", json=accounts(1))

    assert causes(response, 404) == ["http.no_such_import"]
    assert "importAccountData" in response.json["detail"]
    assert "/" not in response.json["detail"]


SHEET = "Л/с;Общая площадь;Телефон\r\n4001;45,5;1\r\n4002;сорок;2\r\nИтого;45,5;\r\n".encode(
    "cp1251"
)
OPTIONS = {
    "org": ORG,
    "house": HOUSE,
    "operation": "accounts",
    "column": "Л/с=Номер ЛС",
    "set": "Тип лицевого счета=ЛС УО",
    "ignore": "Телефон",
}


def test_a_file_is_the_body_or_a_part_of_a_form(api):
    headers = {"Accept-Language": "ru"}
    named = OPTIONS | {"name": "счета.csv"}
    form = {"file": (io.BytesIO(SHEET), "счета.csv")}

    done = api.post("/api/v1/files", query_string=named, data=SHEET, headers=headers).json
    again = api.post("/api/v1/files", query_string=OPTIONS, data=form, headers=headers).json

    assert done["items"] == [{"index": 0, "org": ORG, "key": "4001", "item": 1, "new": True}]
    assert [(n["index"], n["key"], n["row"], n["errors"][0]["field"]) for n in done["refused"]] == [
        (1, "4002", 3, "Общая площадь")
    ]
    assert "итог" in " ".join(done["notes"]).lower()
    assert again == done | {"items": [done["items"][0] | {"new": False}]}


def test_a_refused_row_has_the_key_that_it_would_have_had(api):
    rows = "Ключ;Номер ЛС;Тип лицевого счета;Общая площадь\nмой;1;ЛС УО;x\n;2;ЛС УО;x\n;;ЛС УО;x"
    query = {"org": ORG, "house": HOUSE, "name": "a.csv"}

    done = api.post("/api/v1/files", query_string=query, data=rows).json

    assert [each["key"] for each in done["refused"]] == ["мой", "2", None]


def test_a_file_that_cannot_be_read_is_refused_whole(api, box):
    def post(data, **options):
        return api.post("/api/v1/files", query_string=OPTIONS | options, data=data)

    assert causes(post(SHEET), 400) == ["http.name_required"]
    assert causes(post({"file": (io.BytesIO(SHEET), "a.csv"), "adopt": "1"}), 400) == [
        "http.one_part"
    ]
    assert "Телефон" in post(SHEET, name="a.csv", ignore="").json["detail"]
    (error,) = post(b"PK", name="a.xlsx").json["errors"]
    assert (error["field"], error["code"].partition(".")[0]) == ("a.xlsx", "workbook")
    assert list(box.relay.results()) == []
