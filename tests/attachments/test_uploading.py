import shutil
import subprocess

import pytest

from gisrelay.api.dry_run import write_requests
from tests.attachments.support import (
    ANSWERS,
    IN_PARTS,
    LARGE,
    SMALL,
    answer,
    attached,
    contents,
    request_of,
)
from tests.month.support import M, given, parents, put, send, texts
from tests.support import HOUR, ORG, standing


def test_a_small_file_goes_in_one_call_and_the_request_has_gis_s_id(box, small):
    given(box, answer(box.gis, small))

    (file,) = attached(box.gis)
    assert (file.content, file.name, file.store, file.org) == (SMALL, "act.pdf", "debtreq", ORG)
    assert box.gis.files.calls == [("PUT", "")]


def test_a_large_file_goes_in_three_parts(box, large):
    given(box, answer(box.gis, large))

    assert contents(box.gis) == [LARGE]
    assert box.gis.files.calls == IN_PARTS
    assert box.relay.audit.verify().flaws == []


def test_the_hash_is_the_one_that_openssl_gives_for_the_whole_file(box, large):
    command = [shutil.which("openssl"), "dgst", "-engine", "gost", "-md_gost94", "-r", large]
    done = command[0] and subprocess.run(command, capture_output=True, text=True, check=False)
    if not done or done.returncode:
        pytest.skip("needs OpenSSL's GOST engine, from libengine-gost-openssl")

    given(box, answer(box.gis, large))

    assert texts(box.gis.sends(ANSWERS)[0], "AttachmentHASH") == done.stdout.split()[:1]


def test_the_record_says_which_upload_it_waits_for(box, large):
    (item,) = put(box, answer(box.gis, large))

    box.run_for(HOUR, until=lambda: ("PUT", "2") in box.gis.files.calls)

    assert item.outcome().status == "pending"
    assert item.outcome().reason == "waits for the upload of 'scan.pdf': 1 of 3 parts are sent"
    assert box.gis.requests == []


def test_the_host_may_delete_the_file_once_it_has_submitted(box, small):
    put(box, answer(box.gis, small))
    small.unlink()

    box.relay.run_until_idle()

    assert contents(box.gis) == [SMALL]


def test_each_of_several_files_keeps_its_place_and_a_repeated_one_goes_once(box, tmp_path):
    files = [tmp_path / f"{number}.pdf" for number in (3, 1, 4, 1, 5)]
    for file in files:
        file.write_text(file.name)

    given(box, answer(box.gis, *files))

    assert contents(box.gis) == [file.name.encode() for file in files]
    assert len(box.gis.files.calls) == 4


def test_an_unchanged_file_costs_nothing_and_a_changed_one_is_a_new_item(box, small):
    entry = answer(box.gis, small)
    given(box, entry)
    calls = len(box.gis.requests)

    (same,) = send(box, entry)
    assert (same.new, len(box.gis.requests), len(box.gis.files.calls)) == (False, calls, 1)

    small.write_bytes(b"amended")
    (changed,) = given(box, entry)
    assert (changed.number, contents(box.gis)) == (2, [b"amended"])


@pytest.mark.parametrize("content", [b"amended", None])
@pytest.mark.parametrize("crashes", [0, 1])
@pytest.mark.parametrize("adopted", [False, True])
def test_an_answer_that_differs_only_in_its_file_is_sent(
    make_box, small, content, crashes, adopted
):
    earlier, box = make_box(), make_box(seed=1)
    box.machine.network._gis = box.gis = earlier.gis  # noqa: SLF001 - a new database, the same GIS
    entry = answer(box.gis, small)
    (first,) = given(earlier, entry)
    if adopted:
        box.relay.submit_many(ANSWERS, [entry.record], adopt=True)
        box.relay.run_until_idle()
    small.write_bytes(content or SMALL)
    box.fault("crash", on=ANSWERS, stored=0, times=crashes)

    amended = answer(box.gis, small, request=request_of(first))
    if content is None:  # this database never sent the file, so leaving it out would keep it
        amended.record["data"]["responseData"]["additionalFile"] = {"clear": True}
    (item,) = send(box, amended)

    assert standing(item) == ("accepted", "result")
    assert contents(box.gis) == ([content] if content else [])


def test_a_meter_that_differs_only_in_its_certificate_is_sent(make_box, newest, small):
    box = make_box(schemas=newest)
    device = {"CollectiveDevice": {"Certificate": [{"file": small}]}}
    meter = M.meter("1", ResidentialPremiseDevice=None, **device)
    given(box, *parents(up_to="flat"), meter)
    small.write_bytes(b"renewed")
    box.fault("crash", on=meter.operation, stored=0)

    (item,) = send(box, meter)

    assert standing(item) == ("accepted", "result")
    assert [file.content for file in attached(box.gis, meter.operation)] == [b"renewed"]


def test_adopting_uploads_nothing(box, small):
    (item,) = box.relay.submit_many(ANSWERS, [answer(box.gis, small).record], adopt=True).items

    box.relay.run_until_idle()

    assert (item.outcome().status, box.gis.files.calls) == ("accepted", [])


def test_a_dry_run_writes_the_request_and_uploads_nothing(box, small, tmp_path):
    put(box, answer(box.gis, small))

    (request,) = write_requests(box.relay.ports, ANSWERS, tmp_path / "out")

    assert "act.pdf" in request.read_text()
    assert box.gis.files.calls == []


def test_two_workers_send_each_part_once(box, large, small):
    items = put(box, answer(box.gis, large), answer(box.gis, small))
    box.start_worker()
    box.start_worker()

    box.advance(HOUR)

    assert [item.outcome().status for item in items] == ["accepted"] * 2
    assert sorted(box.gis.files.calls) == sorted([*IN_PARTS, ("PUT", "")])
