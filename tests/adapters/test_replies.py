import pytest

from gisrelay.adapters.soap.replies import read
from gisrelay.application.ports.gateway import Answer
from gisrelay.domain.codes import Meaning, meanings
from gisrelay.domain.replies import Ack, Fault, Line, Page, Progress, Result
from gisrelay.domain.values import GisError
from tests.support import made_up

GIS_GUID = made_up(1)

# Each real message: its kind, its error codes, and the name of its rows.
CAPTURES = {
    "ack_2020": (Ack, [], None),
    "fault_EXP001000": (Fault, ["EXP001000"], None),
    "fault_FMT001300": (Fault, ["FMT001300"], None),
    "reply_nsi_INT016041_http500": (Result, ["INT016041"], None),
    "reply_orgregistry_INT002012": (Result, ["INT002012"], None),
    "reply_sync_FIL001001": (Result, ["FIL001001"], None),
    "reply_meter_history_base_values": (Result, [], "exportMeteringDeviceHistoryResult"),
    "reply_meter_history_current_1": (Result, [], "exportMeteringDeviceHistoryResult"),
    "reply_nsi_list_NSI": (Result, [], "NsiList"),
    "reply_nsi_paged_70_page4of4": (Result, [], "NsiPagingItem"),
    **{f"reply_nsi_item_{n}": (Result, [], "NsiItem") for n in (2, 3, 16, 22, 27, 30, 50, 95)},
}


def envelope(body, prolog=""):
    soap = "http://schemas.xmlsoap.org/soap/envelope/"
    return f'{prolog}<s:Envelope xmlns:s="{soap}"><s:Body>{body}</s:Body></s:Envelope>'.encode()


def state(number, content="", prolog=""):
    head = f"<RequestState>{number}</RequestState><MessageGUID>{GIS_GUID.upper()}</MessageGUID>"
    return envelope(f'<getStateResult xmlns="urn:x">{head}{content}</getStateResult>', prolog)


def capture(shared, name, status=200):
    return read(Answer(status, (shared / "captures" / f"{name}.xml").read_bytes()))


def test_no_real_reply_is_left_out(shared):
    files = (shared / "captures").glob("*.xml")

    assert {file.stem for file in files if not file.stem.startswith("request")} == set(CAPTURES)


@pytest.mark.parametrize("status", [200, 500])
@pytest.mark.parametrize("name", CAPTURES)
def test_a_real_reply_is_classified_by_its_body(shared, name, status):
    kind, codes, row_name = CAPTURES[name]

    reply = capture(shared, name, status)

    errors = getattr(reply, "errors", ())
    assert (type(reply), [error.code for error in errors]) == (kind, codes)
    assert all(error.text and "ru.lanit" not in error.text for error in errors)
    assert {name for name, _ in getattr(reply, "rows", ())} == ({row_name} - {None})


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("fault_EXP001000", Meaning.TRANSIENT),
        ("fault_FMT001300", Meaning.MALFORMED),
        ("reply_orgregistry_INT002012", Meaning.EMPTY),
        ("reply_nsi_INT016041_http500", Meaning.NEEDS_PAGING),
        ("reply_sync_FIL001001", Meaning.BAD_REFERENCE),
    ],
)
def test_a_real_error_has_the_right_meaning(shared, name, meaning):
    assert meanings(capture(shared, name).errors) == {meaning}


def test_a_real_ack_tells_gis_s_guid_from_ours(shared):
    ack = capture(shared, "ack_2020")

    assert (ack.gis_guid[:8], ack.message_guid[:8]) == ("1197e9c2", "f18c79b1")


@pytest.mark.parametrize("number", [1, 2])
def test_an_unfinished_request_is_progress(number):
    assert read(Answer(200, state(number))) == Progress(GIS_GUID, number)


def test_an_error_is_not_hidden_by_an_element_that_we_do_not_know():
    error = "<Error><ErrorCode>SRV000001</ErrorCode><Description>нет</Description></Error>"
    line = f"<TransportGUID>{made_up(2)}</TransportGUID><Novelty/>{error}"

    reply = read(
        Answer(200, state(3, f"<ImportResult><CommonResult>{line}</CommonResult></ImportResult>"))
    )

    assert reply.lines == (Line(made_up(2), None, (GisError("SRV000001", "нет"),)),)


def test_a_line_that_says_neither_yes_nor_no_is_no_line():
    line = f"<CommonResult><TransportGUID>{made_up(2)}</TransportGUID></CommonResult>"

    assert read(Answer(200, state(3, f"<ImportResult>{line}</ImportResult>"))).lines == ()


def test_a_fault_without_detail_takes_its_code_from_its_text():
    body = envelope("<s:Fault><faultstring>AUT011009: нет прав</faultstring></s:Fault>")

    assert read(Answer(500, body)) == Fault((GisError("AUT011009", "AUT011009: нет прав"),))


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<html><body>Bad Gateway</body></html>",
        b"\xff\xfe\x00",
        state(3, "<row/>")[:-30],
        state(4),
        envelope(""),
        envelope("<AckRequest><Ack><MessageGUID>1</MessageGUID></Ack></AckRequest>"),
        state(3, "<a>" * 500 + "</a>" * 500),
    ],
    ids=["empty", "html", "binary", "cut short", "state 4", "no payload", "bad ack", "deep"],
)
def test_anything_else_is_a_page(body):
    assert read(Answer(200, body)) == Page(200)


def test_entities_are_neither_fetched_nor_expanded(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("canary")
    external = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    layers = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    nested = f'<!DOCTYPE x [<!ENTITY e0 "ha">{layers}]>'

    assert read(Answer(200, state(3, "<row><a>&e;</a></row>", external))) == Page(200)
    assert read(Answer(200, state(3, '<row a="&e9;">&e9;</row>', nested))) == Page(200)


def test_a_reply_well_above_ten_megabytes_is_read():
    reply = read(Answer(200, state(3, f"<row><a>{'x' * 20_000_000}</a></row>")))

    assert len(reply.rows[0][1]["a"]) == 20_000_000
