"""The real command and real threads, against the fake on loopback."""

import json
import shutil

from tests.attachments.support import LARGE, SMALL, attached
from tests.month.support import texts
from tests.support import HOUSE, ORG, blocks

VOTING = "importVotingProtocol"


def test_a_file_beside_the_records_goes_up_and_comes_down(office, newest, large):
    gis = office.fake_gis(newest)
    gis.script("lost-ack", on="fileStore", skip=2)
    (office.folder / "inbox").mkdir()
    shutil.copy(large, office.folder / "inbox" / "Протокол № 1.pdf")
    record = json.loads(office.run("describe", VOTING, "--example").stdout)
    record["data"]["Protocol"]["AVoting"]["Attachments"] = [{"file": "Протокол № 1.pdf"}]

    office.run("submit", VOTING, office.write([record], "inbox/votes.jsonl"), "--org", ORG)
    office.run("run", "--until-idle")

    (file,) = attached(gis, VOTING)
    assert (file.name, file.store, file.content) == ("Протокол № 1.pdf", "voting", LARGE)
    assert "Uploaded" in office.run("history", record["key"]).stdout

    (digest,) = texts(gis.sends(VOTING)[0], "AttachmentHASH")
    where = ("--org", ORG, "--store", "voting")
    (saved,) = office.json("download", file.guid, *where, "--hash", digest)
    assert (office.folder / saved["file"]).read_bytes() == LARGE
    assert "FileNotFound" in office.run("download", ORG, *where, code=1).stderr


def test_the_manual_s_example(office, newest, monkeypatch):
    gis = office.fake_gis(newest)
    monkeypatch.chdir(office.folder)
    (office.folder / "act.pdf").write_bytes(SMALL)
    request = gis.portal.raise_debt_request(ORG, HOUSE).guid
    given = {"ORG_PPA_GUID": ORG, "REQUEST_GUID": request, "CLERK_GUID": HOUSE}

    exec(blocks("docs/reference/attachments.md", "python")[0], given)

    assert [file.content for file in attached(gis)] == [SMALL]
    assert given["saved"].read_bytes() == SMALL
