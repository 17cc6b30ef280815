import json
import shutil
import sqlite3
from contextlib import closing

from tests.audit.support import PAYER, execute, files_with
from tests.support import (
    ORG,
    account,
    accounts,
    deliver,
    numbers_held,
    sql,
    statuses,
    submit,
    wait_for,
)


def test_seal_verify_tamper_and_rebuild(office):
    office.fake_gis()
    office.submit(accounts(2))
    office.run("run", "--until-idle")
    anchor = office.run("audit", "seal").stdout.split()[-1]
    database = office.folder / "gisrelay.db"

    assert (office.folder / "anchors-of-gisrelay.db.txt").read_text().split() == [anchor]
    assert office.json("audit", "verify", "--anchor", anchor)[0]["ok"]
    execute(database, "DELETE FROM records")
    assert "`audit rebuild` mends that" in office.run("audit", "verify", code=1).stdout
    office.run("audit", "rebuild")
    office.run("audit", "verify")
    execute(database, "UPDATE stored_events SET topic = 'gisrelay:Message.Sent' WHERE rowid = 3")
    assert "first thing wrong: position 3, stream" in office.run("audit", "verify", code=1).stdout


def test_an_inspector_needs_only_a_read_only_copy_or_a_bundle(office):
    gis = office.fake_gis()
    with office.relay() as relay:
        deliver(relay, account(1))
        anchor = relay.audit.seal()
        submit(relay, account(2))  # which exporting from the copy must not seal
    book_cache = office.folder / "shelf"
    book_cache.mkdir()
    copy = shutil.move(office.folder / "gisrelay.db", book_cache)
    (office.folder / "gisrelay.toml").unlink()
    before, source = (book_cache / "gisrelay.db").read_bytes(), ("--database", copy)

    assert gis.sends()[0].raw.decode() in office.run("history", "1", "--raw", *source).stdout
    assert (
        "it was not there yet" in office.run("history", "1", "--at", "2020-01-01", *source).stdout
    )
    assert (
        "it was accepted" in office.run("history", "1", "--at", "2999-01-01T09:00Z", *source).stdout
    )
    office.run("audit", "verify", "--anchor", anchor, *source)
    office.run("audit", "export", "1", "--org", ORG, *source)
    assert "File exists" in office.run("audit", "export", "1", *source, code=1).stderr
    (book_cache / "gisrelay.db").chmod(0o444)
    assert "cannot be written to" in office.run("audit", "rebuild", *source, code=1).stderr

    assert [file.read_bytes() for file in book_cache.iterdir()] == [before]
    shutil.rmtree(book_cache)
    assert "Verified" in office.run("audit", "verify", "evidence.html", "--anchor", anchor).stdout
    assert "there is no database" in office.run("audit", "verify", *source, code=1).stderr


def test_erasing_beside_a_running_worker_leaves_no_trace_in_any_file(office):
    office.fake_gis()
    relay = office.relay()
    worker = office.start("run")
    submit(relay, account("CANARY-7", PayerInfo=PAYER), *accounts(50))
    wait_for(lambda: statuses(relay) == {"accepted": 51})
    # A reply to the control check that came after the erasure would be stored for a moment.
    wait_for(lambda: not sql(relay, "SELECT 1 FROM work"))
    assert files_with(office.folder, "Канарейкина")

    office.run("erase", "CANARY-7", "--org", ORG, "--by", "anna")

    assert files_with(office.folder, "Канарейкина") == files_with(office.folder, "CANARY") == []
    worker.terminate()
    assert "CANARY" not in "".join(worker.communicate())
    office.run("audit", "verify")


def test_the_manual_s_backup_and_restore(office):
    gis = office.fake_gis()
    office.submit(accounts(3))
    with closing(sqlite3.connect(office.folder / "gisrelay.db")) as live:
        live.execute("VACUUM INTO ?", [str(office.folder / "backup.db")])
    office.run("run", "--until-idle")

    for file in office.folder.glob("gisrelay.db*"):
        file.unlink()
    shutil.copy(office.folder / "backup.db", office.folder / "gisrelay.db")

    assert "restored from a backup" in office.run("run", "--until-idle").stderr
    office.run("resume", "--reason", "restored")
    assert json.loads(office.run("run", "--until-idle", "--json").stdout)["accepted"] == 3
    assert (numbers_held(gis), len(gis.sends())) == ([1, 2, 3], 1)
    assert execute(office.folder / "gisrelay.db", "PRAGMA journal_mode") == [("wal",)]
    office.run("audit", "verify")
    assert "reason: restored" in office.run("history", "--pauses").stdout


def test_a_worker_does_not_start_without_a_place_for_its_marks(office):
    gis = office.fake_gis()
    office.submit(accounts(1))
    with (office.folder / "gisrelay.toml").open("a") as settings:
        settings.write('\n[audit]\nfolder = "nowhere"\n')

    assert "nowhere" in office.run("run", code=1).stderr
    assert not gis.requests
