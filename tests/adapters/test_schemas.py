import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import cache, partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from gisrelay import InvalidRecordError, SchemaError
from gisrelay.adapters.soap import building, package, xml
from gisrelay.adapters.soap.codec import SoapCodec
from gisrelay.adapters.soap.model import Body, Field, Group
from gisrelay.adapters.soap.values import Simple
from gisrelay.application.ports.gateway import Header
from gisrelay.domain.operations import ITEM
from gisrelay.simulations import strategies
from gisrelay.simulations.comparison import plain
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS
from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT
from gisrelay.simulations.sandbox import Sandbox
from tests.support import CLOSED, HOUSE, ORG, account, deliver, made_up

HEADER = Header(ORG, made_up(1), 0)

codec_of = cache(SoapCodec)


@cache
def validator(folder):
    """Straight from the official files, with none of our loading in between."""
    return etree.XMLSchema(file=folder / "house-management" / "hcs-house-management-types.xsd")


def assert_valid(request, folder):
    header, body = etree.fromstring(request)
    validator(folder).assertValid(header[0])
    validator(folder).assertValid(body[0])


def checked(codec, data):
    normalised = codec.normalised(IMPORT, ["Account"], data, "data")
    codec.measure(IMPORT, {"Account": [{**normalised, ITEM: made_up(1)}]})
    return normalised


def request_for(codec, *datas):
    items = [{**checked(codec, data), ITEM: made_up(n)} for n, data in enumerate(datas)]
    return codec.request(IMPORT, HEADER, {"Account": items})


def problems(schemas, **fields):
    with pytest.raises(InvalidRecordError) as caught:
        checked(codec_of(schemas), account(1, **fields)["data"])
    return str(caught.value)


@given(datas=st.lists(strategies.account_data(HOUSE), min_size=1, max_size=3))
def test_a_request_built_from_our_wsdl_is_valid_under_the_official_one(official, datas):
    assert_valid(request_for(codec_of(DEMO_SCHEMAS), *datas), official)


EDGES = ["-1", "0", "9999", "10000", "100.01", "0.00001", "1" * 26, "", " ", "-", "ё", "A1.", "1.2"]
EDGES += [
    "true",
    "false",
    "M",
    "m",
    "1" * 11,
    "2026-02-30",
    made_up(3),
    "я" * 31,
    "я" * 251,
    "1\n1",
]


def places(value):
    for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, name
        if isinstance(inner, dict | list):
            yield from places(inner)


@given(data=strategies.account_data(HOUSE), draws=st.data())
def test_whatever_our_wsdl_lets_through_at_its_edges_the_official_one_does(official, data, draws):
    holder, name = draws.draw(st.sampled_from(list(places(data))))
    requests = []
    for edge in (*EDGES, None, holder[name]):
        holder[name] = edge
        with suppress(InvalidRecordError):
            requests.append(request_for(codec_of(DEMO_SCHEMAS), data))

    assert requests
    for request in requests:
        assert_valid(request, official)


def test_our_wsdl_has_the_official_paths_actions_versions_and_polls(official):
    ours, theirs = codec_of(DEMO_SCHEMAS), codec_of(official)

    def calls(codec):
        export = codec.request(EXPORT, HEADER, {"FIASHouseGuid": HOUSE})
        return [
            codec.send(IMPORT, request_for(codec, account(1)["data"])),
            codec.send(EXPORT, export),
            codec.poll(IMPORT, HEADER, made_up(2)),
        ]

    assert calls(ours) == calls(theirs)
    for call in calls(ours):
        assert_valid(call.body, official)
        assert call.path == "/ext-bus-home-management-service/services/HomeManagementAsync"
    assert b'base:version="10.0.1.1"' in calls(theirs)[0].body


def test_the_fake_s_replies_are_valid_under_the_official_schemas(official, monkeypatch):
    with Sandbox(schemas=official) as box:
        replies, handle = [], box.gis.handle
        monkeypatch.setattr(
            box.gis, "handle", lambda *call: replies.append(handle(*call)) or replies[-1]
        )
        box.fault("reject-item", account="2")
        box.fault("omit-line", account="3")
        deliver(box.relay, account(1, Closed=CLOSED), account(2), account(3))

    assert len(replies) == 7  # the last acknowledges the control check
    for reply in replies:
        assert_valid(reply.body, official)


@given(data=strategies.account_data(HOUSE))
def test_every_value_reaches_the_xml_unchanged_and_checking_twice_changes_nothing(data):
    codec = codec_of(DEMO_SCHEMAS)

    sent = xml.content(etree.fromstring(request_for(codec, data)).find(".//{*}Account"))

    del sent["TransportGUID"]
    assert plain(sent) == plain(data)
    once = checked(codec, data)
    assert checked(codec, once) == once


@pytest.mark.parametrize(
    "text", ["</hm:AccountNumber><a/>", "&lt;&#1;", "]]><!--", "a\r\n\tb", '"\' x="1']
)
def test_text_that_looks_like_xml_stays_text(text):
    string = partial(Body, Simple("string"))
    inner = Field("Inner", "Inner", string)
    attribute = Field("note", "note", string, is_attribute=True)
    outer = Field("Outer", "Outer", partial(Body, None, Group(parts=(inner,)), (attribute,)))

    element = building.build(outer, {"Inner": text, "note": text})

    assert [(each.tag, each.text) for each in element] == [("Inner", text)]
    assert element.attrib == {"note": text}


def test_a_character_that_xml_lacks_is_never_sent():
    with pytest.raises(ValueError, match=r"U\+0001"):
        codec_of(DEMO_SCHEMAS).request(EXPORT, HEADER, {"FIASHouseGuid": "\x01"})


def test_falsy_values_and_date_offsets_are_sent(newest):
    contract = {"ContractNumber": "007", "SigningDate": "2026-01-31+07:00", "IsContract": False}
    data = account(1, LivingPersonsNumber=0, AccountReasons={"SupplyResourceContract": [contract]})

    request = etree.fromstring(request_for(codec_of(newest), data["data"]))

    names = ("LivingPersonsNumber", "ContractNumber", "SigningDate", "IsContract")
    sent = [request.findtext(f".//{{*}}{name}") for name in names]
    assert sent == ["0", "007", "2026-01-31+07:00", "false"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"TotalSqare": 1}, "data.TotalSqare: unknown field; did you mean TotalSquare?"),
        ({"TotalSquare": "45,5"}, "data.TotalSquare: must be a number such as 45.5, not '45,5'"),
        ({"TotalSquare": "-"}, "data.TotalSquare: must be a number"),
        ({"TotalSquare": True}, "data.TotalSquare: must be a number"),
        ({"TotalSquare": float("nan")}, "data.TotalSquare: must be a number"),
        ({"TotalSquare": Decimal("1e999999")}, "data.TotalSquare: has more than 60 digits"),
        ({"TotalSquare": -1}, "data.TotalSquare: The value '-1' is less than the minimum"),
        ({"LivingPersonsNumber": 1.5}, "data.LivingPersonsNumber: must be a whole number"),
        ({"AccountNumber": 1.5}, "data.AccountNumber: must be text, not 1.5"),
        ({"AccountNumber": "1\x00"}, "data.AccountNumber: has the character U+0000"),
        ({"AccountNumber": "1" * 31}, "data.AccountNumber: The value has a length of '31'"),
        ({"AccountNumber": "1" * 200_000}, "data.AccountNumber: is longer than"),
        ({"isRSOAccount": True}, "data.isRSOAccount: is one of several alternatives"),
        ({"isUOAccount": "yes"}, "data.isUOAccount: must be true or false"),
        ({"isUOAccount": None}, "data: lacks a field: expected one of ( isUOAccount, isRSO"),
        ({"PayerInfo": None}, "data.PayerInfo: is required"),
        ({"PayerInfo": "Иванов"}, "data.PayerInfo: must be an object"),
        ({"PayerInfo": {"Ind": {"Surname": "И"}}}, "data.PayerInfo.Ind.FirstName: is required"),
        ({"isUOAccount": False}, "data: lacks a field: expected one of ( isUOAccount, isRSO"),
        ({"TransportGUID": ORG}, "data.TransportGUID: is set by gisrelay"),
        (
            {"Closed": {**CLOSED, "CloseDate": "31.12.2026"}},
            "data.Closed.CloseDate: must be a date",
        ),
        ({"Closed": {**CLOSED, "CloseDate": "2026-02-30"}}, "data.Closed.CloseDate: '2026-02-30'"),
        ({"Closed": {"CloseDate": date(2026, 1, 1)}}, "data.Closed.CloseReason: is required"),
        ({"Accommodation": [{"FIASHouseGuid": HOUSE}, {}]}, "data.Accommodation[1]: Missing child"),
        (
            {"Accommodation": [{"FIASHouseGuid": "1"}]},
            "data.Accommodation[0].FIASHouseGuid: '1' is not a GUID",
        ),
        (
            {"Accommodation": [{"FIASHouseGuid": HOUSE}] * 20_001},
            "data.Accommodation: has more than",
        ),
    ],
    ids=lambda value: value[:50] if isinstance(value, str) else "",
)
def test_a_bad_value_is_named_by_its_field(official, fields, expected):
    assert problems(official, **fields).startswith(expected)


def test_each_package_is_obeyed_in_what_it_requires(shared, newest):
    older = problems(shared / "schemas" / "13.2.7.1", Accommodation=None)

    assert older == "data.Accommodation: is required"
    assert checked(codec_of(newest), account(1, Accommodation=None)["data"])


def test_threads_do_not_get_each_other_s_errors():
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda n: problems(DEMO_SCHEMAS, TotalSquare=-n), range(1, 400))

    assert all(f"'-{n}'" in text for n, text in enumerate(found, start=1))


@pytest.mark.parametrize("top", ["", "hcs_wsdl_xsd v.16 (схемы)/"])
def test_a_zip_serves_as_the_folder_does(newest, tmp_path, top):
    with zipfile.ZipFile(tmp_path / "schemas.zip", "w") as archive:
        for file in newest.rglob("*.*"):
            archive.write(file, top + file.relative_to(newest).as_posix())
        archive.writestr("__MACOSX/._x.wsdl", b"\x00\x05")

    data = account(1)["data"]
    assert request_for(SoapCodec(tmp_path / "schemas.zip"), data) == request_for(
        codec_of(newest), data
    )


def no_folder(folder):
    shutil.rmtree(folder)


def no_wsdl(folder):
    for file in folder.rglob("*.wsdl"):
        file.unlink()


def no_xsd(folder):
    (folder / "lib/person.xsd").unlink()


def cut_xsd(folder):
    (folder / "lib/base.xsd").write_text("<xs:schema")


def two_packages(folder):
    shutil.copytree(DEMO_SCHEMAS, folder / "older")


def no_zip(folder):
    shutil.rmtree(folder)
    folder.write_text("not a zip")


def outside_import(folder):
    shutil.move(folder / "lib/person.xsd", folder.parent)
    file = folder / "house-management/types.xsd"
    outside = (folder.parent / "person.xsd").as_uri()
    file.write_text(file.read_text().replace('"../lib/person.xsd"', f'"{outside}"'))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (no_folder, "there are no schemas at"),
        (no_wsdl, "no WSDL at .* has an asynchronous service"),
        (no_xsd, "refer to lib/person.xsd, which is not there"),
        (cut_xsd, "service.wsdl at .* cannot be loaded"),
        (two_packages, "set gis.schemas to one package"),
        (no_zip, "cannot be read"),
        (outside_import, "which is not there"),
    ],
)
def test_a_package_that_cannot_be_used_says_why(tmp_path, spoil, cause):
    folder = shutil.copytree(DEMO_SCHEMAS, tmp_path / "schemas")
    spoil(folder)

    with pytest.raises(SchemaError, match=cause):
        SoapCodec(folder).layout(IMPORT)


def test_a_zip_that_unpacks_too_large_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "large.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("large.xsd", bytes(package.MAX_PACKAGE_BYTES + 1))

    with pytest.raises(SchemaError, match="100 MiB"):
        SoapCodec(tmp_path / "large.zip").layout(IMPORT)
