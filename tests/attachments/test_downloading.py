import os

import pytest

from gisrelay import DownloadError
from gisrelay.adapters import filestore
from gisrelay.domain.files import PART_BYTES
from tests.attachments.support import LARGE, SMALL, answer
from tests.month.support import given
from tests.support import ORG, OTHER_ORG, made_up

RANGES = [
    f"bytes=0-{PART_BYTES - 1}",
    f"bytes={PART_BYTES}-{2 * PART_BYTES - 1}",
    f"bytes={2 * PART_BYTES}-{len(LARGE) - 1}",
]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "saved").mkdir()
    return tmp_path / "saved"


def fetch(box, attachment, to, store="debtreq"):
    return box.relay.org(ORG).download(attachment, to, store=store)


def ranges(box):
    return [asked for method, asked in box.gis.files.calls if method == "GET"]


def test_a_file_comes_back_as_an_export_shows_it(box, small, folder):
    (item,) = given(box, answer(box.gis, small))
    query = {"subrequestGUID": [item.outcome().gis_id], "includeResponses": True}
    (row,) = box.relay.org(ORG).export("exportDebtSubrequests", query)
    shown = row["responseData"]["additionalFile"]

    saved = fetch(box, shown, folder)

    assert (saved.read_bytes(), list(folder.iterdir())) == (SMALL, [saved])
    assert saved.name == f"{shown['Attachment']['AttachmentGUID']} act.pdf"


def test_a_large_file_comes_by_range_and_a_repeat_carries_on(box, folder):
    guid = box.gis.files.put(ORG, "debtreq", "scan.pdf", LARGE)
    box.fault("lost-request", on="fileStore", skip=2, times=3)
    with pytest.raises(DownloadError, match="another try carries on"):
        fetch(box, guid, folder / "scan.pdf")
    (partial,) = folder.iterdir()
    assert partial.name != "scan.pdf"
    with partial.open("ab") as file:
        file.write(b"half a part")

    saved = fetch(box, guid, folder / "scan.pdf")

    assert (saved.read_bytes(), ranges(box), list(folder.iterdir())) == (LARGE, RANGES, [saved])


def test_downloads_that_overlap_never_leave_half_a_file(box, folder, monkeypatch):
    guid = box.gis.files.put(ORG, "debtreq", "scan.pdf", LARGE)

    def meanwhile_one_ends_and_one_breaks_off(*asked):
        monkeypatch.undo()
        fetch(box, guid, folder / "scan.pdf")
        box.fault("lost-request", on="fileStore", skip=2, times=3)
        with pytest.raises(DownloadError, match="another try carries on"):
            fetch(box, guid, folder / "scan.pdf")
        return filestore.download(*asked)

    monkeypatch.setattr(filestore, "download", meanwhile_one_ends_and_one_breaks_off)
    with pytest.raises(DownloadError, match=r"another download of .* has taken over"):
        fetch(box, guid, folder / "scan.pdf")

    assert (folder / "scan.pdf").read_bytes() == LARGE


def test_a_file_with_the_wrong_hash_is_not_kept(box, folder):
    guid = box.gis.files.put(ORG, "debtreq", "act.pdf", SMALL)

    with pytest.raises(DownloadError, match="does not have its AttachmentHASH"):
        fetch(box, {"AttachmentGUID": guid, "AttachmentHASH": "00" * 32}, folder)

    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(
    "name",
    ["../../up.pdf", "..\\up.pdf", "..", "", "a\r\n\0\x1b[2J.pdf", "a.pdf:stream", "📎" * 200],
    ids=range(7),
)
def test_a_hostile_name_stays_in_the_folder(box, folder, name):
    guid = box.gis.files.put(ORG, "debtreq", name, SMALL)

    saved = fetch(box, guid, folder)

    assert (list(folder.iterdir()), saved.read_bytes()) == ([saved], SMALL)
    assert saved.name.startswith(guid)
    assert saved.name.isprintable()
    assert ":" not in saved.name


def test_a_refusal_says_why_and_leaves_nothing(box, folder):
    theirs = box.gis.files.put(OTHER_ORG, "debtreq", "act.pdf", SMALL)

    with pytest.raises(DownloadError, match="no right to the file"):
        fetch(box, theirs, folder)
    with pytest.raises(DownloadError, match="no such file"):
        fetch(box, made_up(1), folder)
    with pytest.raises(DownloadError, match="no name of a store"):
        fetch(box, theirs, folder, store="../debtreq")
    box.relay.operator("anna").pause(org=ORG)
    with pytest.raises(DownloadError, match="an operator has paused"):
        fetch(box, theirs, folder)

    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(
    ("to", "cause"),
    [("acts/", "no folder"), ("pipe", "not an ordinary file"), ("a\x00", "cannot be written")],
)
def test_it_takes_the_place_of_nothing_but_a_file(box, folder, to, cause):
    guid = box.gis.files.put(ORG, "debtreq", "act.pdf", SMALL)
    os.mkfifo(folder / "pipe")

    with pytest.raises(DownloadError, match=cause):
        fetch(box, guid, f"{folder}/{to}")

    assert not (folder / "acts").exists()
    assert (folder / "pipe").is_fifo()


def test_a_title_gets_the_extension_of_its_file(box, small):
    given(box, answer(box.gis, {"file": small, "Name": "Акт от 31.12.2026"}))

    assert [each.name for each in box.gis.files.held.values()] == ["Акт от 31.12.2026.pdf"]
