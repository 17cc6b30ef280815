"""How long a file is kept, and what the audit makes of each stage."""

import pytest

import gisrelay
from tests.attachments.support import SMALL, answer, contents, request_of
from tests.audit.support import execute, files_with
from tests.month.support import given, put, send
from tests.support import HOUR, names, sql

NAME, CONTENT = "Канарейкина.pdf", "CANARY-CONTENT"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "database").mkdir()
    return tmp_path / "database"


@pytest.fixture
def box(make_box, folder):
    return make_box(database=folder / "relay.db")


@pytest.fixture
def named(small):
    return {"file": small, "Name": NAME}


@pytest.fixture
def audit(box, tmp_path):
    def audit(name):
        """Checks the log, the tables and the bundle, and returns the history's names."""
        assert box.relay.audit.verify().flaws == []
        box.relay.audit.rebuild()
        assert box.relay.audit.verify().flaws == []
        (bundle := tmp_path / "bundle.html").write_text(box.relay.audit.export(name), "utf-8")
        assert gisrelay.verify_bundle(bundle, box.relay.audit.seal()).flaws == []
        return names(box.relay.history(name, raw=True))

    return audit


def kept(box):
    return [
        content for (content,) in sql(box.relay, "SELECT content FROM vault WHERE kind = 'parts'")
    ]


def traces(folder):
    return [text for text in (NAME, CONTENT) if files_with(folder, text)]


@pytest.mark.usefixtures("plain_rows")
def test_content_is_kept_until_acceptance_and_the_name_until_erasure(box, named, audit, folder):
    box.fault("lost-request", on="fileStore")
    (item,) = put(box, answer(box.gis, named))
    assert (audit(item.key), kept(box)) == (["Attached", "Submitted"], [SMALL])
    assert traces(folder) == [NAME, CONTENT]

    box.run_for(1)
    assert audit(item.key)[2:] == ["Wanted", "Stumbled"]

    box.relay.run_until_idle()
    assert (audit(item.key)[-2:], kept(box)) == (["Settled", "Discarded"], [])
    assert NAME in box.relay.audit.export(item.key)

    box.relay.operator("anna").erase(item.key)
    assert (audit(request_of(item))[-1], traces(folder)) == ("Erased", [])


@pytest.mark.parametrize("ending", ["cancelled", "rejected"])
@pytest.mark.usefixtures("plain_rows")
def test_what_can_be_retried_keeps_its_file_until_erasure(box, named, audit, folder, ending):
    box.fault("refusal", on="fileStore", times=None)
    (item,) = put(box, answer(box.gis, named))
    box.run_for(HOUR if ending == "rejected" else 1)
    if ending == "cancelled":
        box.relay.operator("anna").cancel(item.key)
    assert (item.outcome().status, kept(box)) == (ending, [SMALL])
    assert "Abandoned" in audit(item.key)

    box.relay.operator("anna").erase(item.key)

    assert (traces(folder), box.relay.audit.verify().flaws) == ([], [])


def test_a_cancelled_upload_stops_and_a_retry_begins_it_again(box, large):
    (item,) = put(box, answer(box.gis, large))
    box.start_worker()
    box.advance(HOUR, until=lambda: ("PUT", "1") in box.gis.files.calls)

    box.relay.operator("anna").cancel(item.key)
    box.advance(HOUR)
    assert len(box.gis.files.calls) == 2

    box.relay.operator("anna").retry(item.key)
    box.advance(HOUR)
    assert contents(box.gis) == [large.read_bytes()]


def test_a_superseded_file_goes_at_once_even_during_its_call(box, named, small, audit):
    entry = answer(box.gis, named)
    (first,) = put(box, entry)
    box.start_worker()
    box.advance(HOUR, until=lambda: box.gis.files.calls)
    small.write_bytes(b"amended")

    put(box, entry)
    assert (first.outcome().status, kept(box)) == ("superseded", [b"amended"])

    box.advance(HOUR)
    assert (contents(box.gis), audit(first.key).count("Discarded")) == ([b"amended"], 2)


def test_history_counts_the_parts(box, large):
    (item,) = given(box, answer(box.gis, large))

    assert [each.details["parts"] for each in item.history() if each.name == "Progressed"] == [
        1,
        2,
        3,
    ]


def test_a_file_that_was_altered_in_the_vault_is_found_and_not_sent(box, small, folder):
    put(box, answer(box.gis, small))
    execute(folder / "relay.db", "UPDATE vault SET content = ? WHERE kind = 'parts'", b"forged")

    send(box)

    assert "altered" in str(box.relay.audit.verify().flaws[0])
    assert box.gis.files.calls == []
