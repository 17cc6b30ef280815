import os
from pathlib import Path

import pytest

from gisrelay.api.attachments import MAX_BYTES_PER_RECORD
from tests.attachments.support import ANSWERS, SMALL, answer, attached
from tests.month.support import given, texts


@pytest.fixture
def folder(tmp_path, small):
    (inbox := tmp_path / "inbox" / "scans").mkdir(parents=True)
    (inbox / "act.pdf").write_bytes(SMALL)
    (inbox / "empty.pdf").touch()
    (inbox / "out.pdf").symlink_to(small)
    (inbox / "in.pdf").symlink_to("act.pdf")
    (inbox / "loop.pdf").symlink_to("loop.pdf")
    os.mkfifo(inbox / "pipe.pdf")
    with (inbox / "huge.pdf").open("wb") as huge:
        huge.truncate(MAX_BYTES_PER_RECORD + 1)
    return inbox.parent


def refusal(box, named, folder):
    done = box.relay.submit_many(ANSWERS, [answer(box.gis, named).record], files=folder)
    assert list(box.relay.results()) == []
    return str(done.refused[0].error)


@pytest.mark.parametrize("name", ["Акт\xa0№ 1 & 2.pdf", "я" * 251 + ".pdf"])
def test_a_name_arrives_as_it_is_in_a_header_of_plain_ascii(box, small, name):
    given(box, answer(box.gis, {"file": small, "Name": name, "Description": "Справка"}))

    (file,), (request,) = attached(box.gis), box.gis.sends(ANSWERS)
    assert (file.name, texts(request, "Name"), texts(request, "Description")) == (
        name,
        [name],
        ["Справка"],
    )
    assert file.header_name.isascii()
    assert " " not in file.header_name


@pytest.mark.parametrize("size", ["small", "large"])
def test_characters_that_the_store_bars_are_replaced_in_the_upload_alone(box, request, size):
    name = '=?UTF-8?B?eA==?= <"Акт"> 1:2|3*4%5\\6.pdf'

    given(box, answer(box.gis, {"file": request.getfixturevalue(size), "Name": name}))

    (file,), (sent,) = attached(box.gis), box.gis.sends(ANSWERS)
    assert file.name == "=_UTF-8_B_eA==_= __Акт__ 1_2_3_4_5_6.pdf"
    assert texts(sent, "Name") == [name]


@pytest.mark.parametrize(
    ("path", "name"),
    [("scans/act.pdf", "act.pdf"), ("scans\\act.pdf", "act.pdf"), ("scans/in.pdf", "in.pdf")],
)
def test_text_names_a_file_within_the_folder(box, folder, path, name):
    box.relay.submit_many(ANSWERS, [answer(box.gis, path).record], files=folder)
    box.relay.run_until_idle()

    assert [(file.name, file.content) for file in attached(box.gis)] == [(name, SMALL)]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("../act.pdf", "is outside"),
        ("..\\act.pdf", "is outside"),
        ("scans/out.pdf", "is outside"),
        ("\\\\server\\share\\act.pdf", "is a network path"),
        ("scans/loop.pdf", "symbolic links"),
        ("scans/pipe.pdf", "not an ordinary file"),
        ("scans", "not an ordinary file"),
        ("scans/empty.pdf", "is empty"),
        ("scans/huge.pdf", "past 200 MiB"),
        ("scans/missing.pdf", "No such file"),
        *((path, "must be a file's path") for path in ("", "a\0", Path("a\0"), "\ud800", 7, None)),
    ],
    ids=ascii,
)
def test_a_bad_path_refuses_the_record(box, folder, path, cause):
    told = refusal(box, path, folder)

    assert "additionalFile[0].file" in told
    assert cause in told


def test_text_reaches_no_file_by_its_absolute_path_or_without_a_folder(box, folder, small):
    assert "is outside" in refusal(box, str(small), folder)
    assert "must be a pathlib.Path" in refusal(box, str(small), None)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("Name", "a.pdf\r\nX-Upload-OrgPPAGUID: other"),
        ("Name", "a\u202efdp.exe"),
        ("Name", " "),
        ("Name", "a" * 256),
        ("store", "../other"),
        ("store", "debtreq\r\nHost: other"),
        ("name", "a.pdf"),
    ],
)
def test_a_field_that_could_bend_a_call_refuses_the_record(box, small, field, value):
    assert f"additionalFile[0].{field}" in refusal(box, {"file": small, field: value}, None)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        *(
            ({"base64": n}, "a.pdf", "base64: must be")
            for n in ("", "QUJ", "QQ==QQ==", "я", "====", 7)
        ),
        ({"base64": "data:application/pdf;base64,QUJD"}, "a.pdf", "base64: must be"),
        ({"base46": "QUJD"}, "a.pdf", "did you mean base64?"),
        *(({"base64": "QUJD"}, n, "Name: is required, with the file's") for n in (None, "act")),
    ],
)
def test_content_must_be_whole_base64_with_a_name(box, content, name, cause):
    assert cause in refusal(box, {"file": content, "Name": name}, None)
