"""`gisrelay move`."""

import pytest

from gisrelay import RelayError, SettingsError, StorageError, move_to_postgresql, settings
from gisrelay.adapters.side_files import AppendOnlyFile
from gisrelay.adapters.store import copying
from gisrelay.adapters.store.postgres import PostgresConnection
from gisrelay.adapters.store.sqlite import SqliteConnection
from gisrelay.simulations.sandbox import Sandbox
from tests.audit.support import execute
from tests.packed import unpacked
from tests.scaling import month
from tests.scaling.support import ask, houses, name_of
from tests.support import account, count_events, deliver, sql, statuses, submit, wait_for


@pytest.fixture
def file(tmp_path):
    return tmp_path / "old.db"


@pytest.fixture
def old(site, file):
    relay = site.relay(database=file)
    deliver(relay, *houses(2))
    return relay


def move(site, file):
    return move_to_postgresql.move(file, settings.load(site.config, {}))


def test_everything_carries_on_and_a_forgotten_worker_can_do_no_more(site, old, file, caplog):
    handled, records = [], houses(4)
    old.on_outcome("save")(lambda outcome: handled.append(outcome.key))
    old.run_until_idle()
    anchor, feed, go_on = old.audit.seal(), list(old.outcomes()), site.hold_imports()
    submit(old, *records)
    old.start()
    wait_for(lambda: len(site.gis.sends()) == 4)

    (said,) = site.json("move", file)

    go_on.set()
    wait_for(lambda: "was moved to postgresql://127.0.0.1" in caplog.text)
    with pytest.raises(StorageError, match="was moved to"):
        submit(old, account(99))
    assert said == {"events": len(month.events(old))}
    with pytest.raises(SettingsError, match="belongs to the stand"):
        site.relay(gis={"stand": "another"}).start()
    new = site.relay()
    assert list(new.outcomes()) == feed
    for kind in ("marks", "anchors"):
        theirs, ours = (site.folder / f"{kind}-of-{n}.txt" for n in (file.name, name_of(site.url)))
        assert theirs.read_text().startswith(ours.read_text() or "nothing")
    new.on_outcome("save")(lambda outcome: handled.append(outcome.key))
    new.start()
    submit(new, *houses(1, first=4))
    site.check_delivered_once(new, houses(5))
    wait_for(lambda: len(handled) >= 10)
    assert sorted(handled) == sorted(each["key"] for each in houses(5))
    assert new.audit.verify(anchor).ok
    assert statuses(old) == {"accepted": 4, "pending": 4}


def test_every_row_of_a_whole_month_arrives(site, file):
    with Sandbox(database=file, **month.SETTINGS) as box:
        month.play(box, site.folder)

    move(site, file)

    old, new = site.relay(database=file, read_only=True), site.relay()
    with old.ports.store.read() as tx:
        tables = tx.sql.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    not_alike = {"format", "workers", "pace", "clock", "stored_events"}
    for table in {name for (name,) in tables} - not_alike:
        with old.ports.store.read() as tx:
            rows = tx.sql.execute(f"SELECT * FROM {table}")
        assert set(sql(new, f"SELECT * FROM {table}")) == set(unpacked(rows)), table
    assert month.events(new) == month.events(old)


@pytest.mark.parametrize(
    "step",
    [
        (copying, "_copy"),
        (move_to_postgresql, "verify"),
        (AppendOnlyFile, "append"),
        (SqliteConnection, "commit"),
        (PostgresConnection, "commit"),
    ],
    ids=lambda step: f"{step[0].__name__}.{step[1]}",
)
def test_a_move_that_fails_loses_nothing_and_can_be_repeated(site, old, file, monkeypatch, step):
    def fail(*_):
        raise StorageError("the disk is full")

    new = site.relay()
    with monkeypatch.context() as patch:
        patch.setattr(*step, fail)
        with pytest.raises(StorageError, match="the disk is full"):
            move(site, file)
    assert count_events(new) == 0
    if step[0] is not PostgresConnection:  # by then the old one is closed
        submit(old, *houses(3))

    move(site, file)

    submit(new, *houses(3))
    new.run_until_idle()
    site.check_delivered_once(new, houses(3))


def test_moving_again_after_the_target_was_lost_is_a_restore(site, old, file):
    move(site, file)
    with site.relay() as new:
        deliver(new, account(99))
    (marks,) = site.folder.glob("marks-of-db*")
    lines = marks.read_text()
    ask(site.url, "DROP SCHEMA gisrelay CASCADE")

    move(site, file)

    (new := site.relay()).run_until_idle()
    assert [each.cause for each in new.summary().paused] == ["restored from a backup"]
    assert marks.read_text() == lines


def test_a_target_that_is_not_empty_is_refused(site, old, file):
    submit(site.relay(), account(99))

    with pytest.raises(RelayError, match="is not empty"):
        move(site, file)

    assert submit(old, account(98))


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM stored_events WHERE rowid = 3",
        "UPDATE vault SET content = x'00' WHERE kind = 'reply'",
        "UPDATE stored_events SET originator_version = 'one' WHERE rowid = 3",
    ],
)
def test_a_damaged_source_is_refused(site, old, file, damage):
    execute(file, damage)

    with pytest.raises(RelayError, match="nothing was moved, since the log does not verify"):
        move(site, file)

    assert count_events(site.relay()) == 0
    assert submit(old, account(98))


def test_a_missing_or_empty_file_is_no_source(site, file):
    with pytest.raises(RelayError, match="there is no database"):
        move(site, file)
    file.touch()
    with pytest.raises(RelayError, match="is empty"):
        move(site, file)


@pytest.mark.parametrize("folder_is_shared", [True, False])
def test_a_backup_from_before_the_move_is_refused_until_it_has_the_new_marks(
    site, old, file, folder_is_shared
):
    submit(old, account(99))
    with old.ports.store.read() as tx:
        backup = tx.sql.connection.raw.serialize()
    old.close()
    move(site, file)
    site.relay().run_until_idle()
    file.write_bytes(backup)
    (marks,) = site.folder.glob("marks-of-db*")
    if not folder_is_shared:
        marks = marks.rename(site.folder / "elsewhere")

    with pytest.raises(SettingsError, match=r"marks-of-db\d+.txt says what it sent"):
        site.relay(database=file).start()
    marks.rename(site.folder / f"marks-of-{file.name}.txt")

    (back := site.relay(database=file)).run_until_idle()
    assert [each.cause for each in back.summary().paused] == ["restored from a backup"]


def test_it_does_not_leave_the_marks_behind(site, old, file):
    (site.folder / f"marks-of-{file.name}.txt").unlink()

    with pytest.raises(RelayError, match="copy it and the anchors"):
        move(site, file)
