"""Restores that involve real files, `doctor`, and PostgreSQL's outbox."""

import shutil

import pytest

import gisrelay
from gisrelay import doctor
from tests.audit.test_restore import start_and_resume
from tests.hosting.conftest import gis, settings
from tests.hosting.support import configure
from tests.support import ROOT, account, deliver, names, submit

__all__ = ["gis", "settings"]


@pytest.fixture
def site(settings, tmp_path):
    """Return the settings file of a relay that has delivered a record since `backup.db`."""
    config = configure(tmp_path, tmp_path / "relay.db", settings)
    for number in (1, 2):
        if number == 2:
            shutil.copy(tmp_path / "relay.db", tmp_path / "backup.db")
        with gisrelay.connect(config) as relay:
            deliver(relay, account(number))
    return config


def warned(config):
    checks = doctor.examine(config, offline=True)
    return [each.detail for each in checks if (each.name, each.verdict) == ("database", "warning")]


def test_doctor_says_that_the_database_is_behind_its_marks(site, tmp_path):
    assert warned(site) == []

    shutil.copy(tmp_path / "backup.db", tmp_path / "relay.db")

    (warning,) = warned(site)
    assert "behind its marks" in warning


def test_doctor_says_that_the_marks_are_missing(site, tmp_path):
    (tmp_path / "marks-of-relay.db.txt").unlink()

    (warning,) = warned(site)
    assert "marks are missing" in warning


def test_a_cancel_before_any_worker_has_run_does_not_hide_that_marks_are_missing(site, tmp_path):
    (tmp_path / "marks-of-relay.db.txt").unlink()
    with gisrelay.connect(site) as relay:
        submit(relay, account(3))
        relay.operator("anna").cancel("3")

    assert "marks are missing" in warned(site)[0]


@pytest.mark.parametrize(
    ("place", "is_doubted"), [("another-machine:7", False), ("sandbox:7", True)]
)
def test_a_new_machine_doubts_nothing_while_another_keeps_the_marks(
    make_box, postgres_url, place, is_doubted
):
    box = make_box(database=postgres_url)
    deliver(box.relay, account(1))
    (item,) = submit(box.relay, account(2))
    other = box.start_worker()
    other.supervisor.beat(place)
    other.kill(restart_after_seconds=None)
    box.relay.ports.marks.clear()

    box.relay.run_until_idle()

    assert ("Doubted" in names(item.history())) is is_doubted


def test_marks_of_format_1_still_say_what_was_sent(box):
    lines = (ROOT / "tests/formats/1/month/sqlite/marks.txt").read_text(encoding="utf-8")
    box.relay.ports.marks.append(lines)
    sent = {line.split()[1] for line in lines.splitlines() if line.startswith("sent ")}

    start_and_resume(box)

    (restored,) = (event for event in box.relay.pause_history() if event.name == "Restored")
    assert restored.details["lost_imports"] == len(sent) > 1
