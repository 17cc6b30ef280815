"""A start reads the marks back to a checkpoint and a few anchors, and still misses no restore."""

import pytest

from gisrelay.application.recovery import send_journal
from gisrelay.application.unit_of_work import read_unit, write_unit
from gisrelay.domain.errors import StorageError
from tests.audit.test_restore import causes, start_and_resume
from tests.support import account, deliver, numbers_held, sql, submit

RESTORED = "restored from a backup"


def kinds(marks):
    return [line.split()[0] for line in marks.lines()]


def seal_anew(box, times):
    for number in range(times):
        submit(box.relay, account(100 + number))
        box.relay.audit.seal()


def test_a_seal_adds_a_checkpoint_only_after_new_marks(box):
    deliver(box.relay, account(1))
    marks = box.relay.ports.marks
    before = kinds(marks)

    seal_anew(box, 2)

    assert kinds(marks) == before == ["database", "sent", "ended", "checked"]
    assert send_journal.latest_lines(marks) == list(marks.lines())[-1:]


def test_a_cancel_from_before_many_checkpoints_is_repeated(box):
    submit(box.relay, account(1))
    backup = box.back_up()
    box.relay.operator("anna").cancel("1")
    for number in range(2, 5):
        deliver(box.relay, account(number))
    box.restore(backup)
    box.relay.ports.anchors.clear()

    start_and_resume(box)

    assert kinds(box.relay.ports.marks).count("checked") >= 3
    assert sorted(numbers_held(box.gis)) == [2, 3, 4]


def test_sealing_a_backup_does_not_vouch_for_the_marks_that_it_lacks(box):
    deliver(box.relay, account(1))
    submit(box.relay, account(2))
    backup = box.back_up()
    box.relay.operator("anna").cancel("2")
    box.restore(backup)

    seal_anew(box, 2)
    box.relay.run_until_idle()

    assert causes(box) == [RESTORED]


def test_sealing_a_backup_does_not_hide_the_anchors_that_it_lacks(box):
    deliver(box.relay, account(1))
    backup = box.back_up()
    seal_anew(box, 1)
    box.restore(backup)

    seal_anew(box, 10)
    box.relay.run_until_idle()

    assert causes(box) == [RESTORED]


def test_a_checkpoint_from_another_machine_s_marks_hides_nothing(box):
    deliver(box.relay, account(1))
    marks = box.relay.ports.marks
    theirs = list(marks.lines())
    submit(box.relay, account(2))
    backup = box.back_up()
    marks.clear()
    box.relay.operator("anna").cancel("2")
    box.restore(backup)
    marks.append("\n".join(theirs))

    start_and_resume(box)

    assert numbers_held(box.gis) == [1]


def test_a_copy_of_the_last_restore_s_line_does_not_end_the_losses(box):
    backup = box.back_up()
    deliver(box.relay, account(1))
    box.restore(backup)
    start_and_resume(box)
    submit(box.relay, account(2))
    backup, marks = box.back_up(), box.relay.ports.marks
    box.relay.operator("anna").cancel("2")
    box.relay.audit.seal()
    box.restore(backup)
    marks.append(next(line for line in marks.lines() if line.startswith("restored")))

    start_and_resume(box)

    assert numbers_held(box.gis) == [1]


def restored_once(box):
    """Restore and resume, and return the marks from the `restored` line on."""
    backup = box.back_up()
    deliver(box.relay, account(1))
    box.restore(backup)
    start_and_resume(box)
    return from_the_last_restore(box.relay.ports.marks)


def from_the_last_restore(marks):
    last = max(n for n, kind in enumerate(kinds(marks)) if kind == "restored")
    return list(marks.lines())[last:]


def lose_a_cancel_and_join(box, theirs):
    submit(box.relay, account(2))
    backup = box.back_up()
    box.relay.operator("anna").cancel("2")
    box.restore(backup)
    box.relay.ports.marks.append("\n".join(theirs))

    box.relay.run_until_idle()
    assert causes(box) == [RESTORED]
    start_and_resume(box)
    assert numbers_held(box.gis) == [1]


def test_joined_marks_that_repeat_the_last_restore_hide_no_new_one(box):
    lose_a_cancel_and_join(box, restored_once(box))


def test_joined_marks_hide_nothing_on_a_machine_that_came_after_the_last_restore(box):
    theirs = restored_once(box)
    box.relay.ports.marks.clear()
    with write_unit(box.relay.ports) as uow:  # as it does while a worker is alive elsewhere
        send_journal.note_owner(uow)

    lose_a_cancel_and_join(box, theirs)


def test_joined_marks_of_a_machine_that_had_lost_its_own_hide_nothing(box):
    deliver(box.relay, account(1))
    marks = box.relay.ports.marks
    ours = list(marks.lines())
    marks.clear()
    box.relay.run_until_idle()
    theirs = from_the_last_restore(marks)
    marks.clear()
    marks.append("\n".join(ours))

    lose_a_cancel_and_join(box, theirs)


def test_a_checkpoint_keeps_every_owner_and_never_hides_a_move(box):
    marks = box.relay.ports.marks
    marks.append("begun anew\ndatabase earlier")
    deliver(box.relay, account(1))
    assert kinds(marks)[-1] == "checked"
    assert send_journal.belong_to(marks, "earlier")
    assert not send_journal.belong_to(marks, "another")

    marks.append("moved to elsewhere.txt")
    seal_anew(box, 1)

    assert send_journal.successor_of(marks) == "elsewhere.txt"


@pytest.mark.parametrize("method", ["append", "end"])
def test_marks_that_fail_do_not_stop_a_seal(box, monkeypatch, method):
    def fail(*_, **__):
        raise StorageError("the disk has failed")

    deliver(box.relay, account(1))
    box.relay.operator("anna").pause()
    monkeypatch.setattr(box.relay.ports.marks, method, fail)

    anchor = box.relay.audit.seal()

    assert list(box.relay.ports.anchors.lines())[-1] == anchor


def test_marks_name_records_by_long_ids_and_by_short(box):
    long, short = "0a000000-0000-4000-8000-000000000001", "Abc-def_0123"
    box.relay.ports.marks.append(f"sent {long} 2 {'0' * 64} {long} - import {long}:2 {short}:31")

    with read_unit(box.relay.ports) as uow:
        assert send_journal.losses(uow).imports[long].items == {long: 2, short: 31}


@pytest.mark.parametrize("stored", [b"\x00", None])
def test_a_damaged_or_stale_state_of_the_journal_is_not_used(box, stored):
    deliver(box.relay, account(1))
    ((earlier,),) = sql(box.relay, "SELECT state FROM stream_states WHERE stream = 'journal'")
    deliver(box.relay, account(2))
    with box.store.write() as tx:
        tx.stream_states.put("journal", stored or earlier)
    box.relay.ports.aggregate_cache.clear()

    deliver(box.relay, account(3))

    assert box.relay.audit.verify().ok
