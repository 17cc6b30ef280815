import pytest

from gisrelay.actors.upload_actor import UploadActor
from gisrelay.simulations.fake_gis import wire
from tests.attachments.support import (
    ANSWERS,
    IN_PARTS,
    LARGE,
    SMALL,
    answer,
    contents,
    parts_sent,
    pauses,
)
from tests.month.support import codes, given, put, send
from tests.support import DAY, HOUR, ORG, account, deliver, names, submit

STORE = "fileStore"
STEPS = range(len(IN_PARTS))


def intercept(box, monkeypatch, instead):
    """`instead` sees each call to the store, and may answer in its place."""
    real = box.gis.files.handle
    monkeypatch.setattr(box.gis.files, "handle", lambda *call: instead(*call) or real(*call))


@pytest.mark.parametrize("step", STEPS)
def test_after_a_lost_answer_no_part_goes_again(box, large, step):
    box.fault("lost-ack", on=STORE, skip=step)

    given(box, answer(box.gis, large))

    assert (parts_sent(box.gis), contents(box.gis)) == (["1", "2", "3"], [LARGE])


@pytest.mark.parametrize("step", STEPS)
def test_a_worker_that_dies_during_a_call_repeats_only_that_call(box, large, step):
    (item,) = put(box, answer(box.gis, large))
    worker = box.start_worker()
    box.advance(HOUR, until=lambda: len(box.gis.files.calls) > step)

    worker.kill(restart_after_seconds=1)
    box.advance(HOUR)

    calls = [call for call in box.gis.files.calls if call[0] != "HEAD"]
    assert calls == IN_PARTS[: step + 1] + IN_PARTS[step:]
    assert (item.outcome().status, contents(box.gis)) == ("accepted", [LARGE])


def test_a_restart_after_every_step_repeats_nothing(box, large):
    (item,) = put(box, answer(box.gis, large))

    def steps():
        return sum(name in ("Opened", "Progressed", "Uploaded") for name in names(item.history()))

    for step in STEPS:
        assert box.run_for(HOUR, until=lambda step=step: steps() > step)
        box.relay.audit.rebuild()
    box.relay.run_until_idle()

    assert (box.gis.files.calls, contents(box.gis)) == (IN_PARTS, [LARGE])


def test_case_22_a_refused_hash_gets_bounded_tries_and_retry_uploads_afresh(box, large):
    box.gis.files.refuses_completion = "HashConflictException"
    (other,) = submit(box.relay, account(1))

    (item,) = send(box, answer(box.gis, large))

    outcome = item.outcome()
    assert (outcome.status, other.outcome().status) == ("rejected", "accepted")
    assert outcome.errors[0].text == "GIS does not take the file 'scan.pdf'"
    assert codes(item)[1:] == ["HashConflictException"]
    assert (box.gis.files.calls, box.gis.sends(ANSWERS), pauses(box)) == (IN_PARTS * 5, [], [])

    box.gis.files.refuses_completion = None
    box.relay.operator("anna").retry(item.key)
    box.relay.run_until_idle()
    assert (box.gis.files.calls, contents(box.gis)) == (IN_PARTS * 6, [LARGE])


@pytest.mark.parametrize(
    ("named", "code"),
    [({"Name": "act.exe"}, "ExtensionException"), ({"store": "attic"}, "ContextNotFoundException")],
)
def test_a_permanent_refusal_rejects_the_record_at_once(box, small, named, code):
    (item,) = send(box, answer(box.gis, {"file": small, **named}))

    assert (item.outcome().status, codes(item)[1:]) == ("rejected", [code])
    assert len(box.gis.files.calls) == 1


@pytest.mark.parametrize("lost", ["the upload", "a part"])
def test_what_gis_has_lost_is_uploaded_again(box, large, lost):
    put(box, answer(box.gis, large))
    box.start_worker()
    box.advance(HOUR, until=lambda: ("PUT", "2") in box.gis.files.calls)
    (file,) = box.gis.files.held.values()

    (file.parts if lost == "a part" else box.gis.files.held).clear()
    box.advance(HOUR)

    assert contents(box.gis) == [LARGE]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (wire.RESET, "outage"),
        (wire.GATEWAY_PAGE, "outage"),
        (wire.Response(200, b"<html>Sign in</html>"), "outage"),
        (wire.Response(500, headers={"x-upload-error": "NullPointerException"}), "outage"),
        (wire.Response(403), "login refused"),
        (
            wire.Response(400, headers={"x-upload-error": "DataProviderValidationException"}),
            "access denied",
        ),
        (
            wire.Response(400, headers={"x-upload-error": "CertificateValidationException"}),
            "access denied",
        ),
    ],
)
def test_the_store_s_trouble_pauses_only_uploads_and_ends_by_itself(
    box, small, monkeypatch, response, cause
):
    intercept(box, monkeypatch, lambda *_: response)

    items = send(box, answer(box.gis, small), answer(box.gis, small))
    (other,) = deliver(box.relay, account(1))
    box.run_for(HOUR)

    assert (pauses(box), other.outcome().status) == ([(STORE, cause)], "accepted")
    assert all(f"'act.pdf': paused: {cause}" in item.outcome().reason for item in items)

    monkeypatch.undo()
    box.run_for(2 * DAY)
    assert (pauses(box), {item.outcome().status for item in items}) == ([], {"accepted"})


@pytest.mark.parametrize(
    "response", [wire.GATEWAY_PAGE, wire.Response(200, b"<html>Sign in</html>")]
)
def test_a_store_that_answers_head_but_takes_no_part_is_down(box, large, monkeypatch, response):
    intercept(box, monkeypatch, lambda method, *_: method == "PUT" and response)

    (item,) = send(box, answer(box.gis, large))
    box.run_for(HOUR)

    assert (pauses(box), item.outcome().status) == ([(STORE, "outage")], "pending")
    assert names(box.relay.pause_history()) == ["Paused"]

    monkeypatch.undo()
    box.advance(HOUR)
    box.relay.run_until_idle()
    assert (pauses(box), contents(box.gis)) == ([], [LARGE])


def test_one_file_that_never_gets_through_starves_no_other(box, small, monkeypatch):
    intercept(
        box,
        monkeypatch,
        lambda _, __, told, ___: "big" in told["x-upload-filename"] and wire.Response(413),
    )
    (stuck,) = send(box, answer(box.gis, {"file": small, "Name": "big.pdf"}))

    (other,) = put(box, answer(box.gis, small))
    box.run_for(HOUR)

    assert (stuck.outcome().status, other.outcome().status) == ("pending", "accepted")
    assert "HTTP 413" in stuck.outcome().reason


def test_an_answer_about_another_file_is_not_believed(box, small, monkeypatch):
    other = box.gis.files.put(ORG, "debtreq", "act.pdf", b"another's")
    stale = [wire.Response(200, headers={"x-upload-uploadid": other, "x-upload-length": "9"})]
    intercept(box, monkeypatch, lambda *_: stale and stale.pop())

    given(box, answer(box.gis, small))

    assert contents(box.gis) == [SMALL]


def test_an_operator_can_pause_uploads_alone(box, small):
    box.relay.operator("anna").pause(operation=STORE)

    waiting, other = send(box, answer(box.gis, small), answer(box.gis))

    assert (waiting.outcome().status, other.outcome().status) == ("pending", "accepted")
    assert box.gis.files.calls == []


def test_retry_unparks_a_record_s_upload(box, small, monkeypatch):
    monkeypatch.setattr(UploadActor, "receive", lambda *_: 1 / 0)
    (item,) = send(box, answer(box.gis, small))
    assert item.outcome().reason == "waits for the upload of 'act.pdf': parked"
    monkeypatch.undo()

    box.relay.operator("anna").retry(item.key)
    box.run_for(HOUR)

    assert item.outcome().status == "accepted"
