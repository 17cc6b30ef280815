import json
import shutil
from tempfile import TemporaryDirectory

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import gisrelay
from gisrelay.adapters.store.log import digest
from gisrelay.adapters.store.transaction import DERIVED_TABLES
from gisrelay.application.recovery import sealing
from gisrelay.application.topics import TOPIC_OF
from gisrelay.domain import merkle
from tests.audit.support import execute
from tests.support import DAY, account, accounts, count_events, deliver, statuses, submit

EVENTS = """SELECT rowid, originator_id, originator_version, topic, unpack(state)
            FROM stored_events ORDER BY rowid"""
TOPICS = {topic.stored_as() for topic in TOPIC_OF.values()}


def verify(path, anchor):
    with gisrelay.connect(database=path) as relay:
        return relay.audit.verify(anchor)


def flip(content, draw):
    at = draw(st.integers(0, len(content) - 1))
    return content[:at] + bytes([content[at] ^ draw(st.integers(1, 255))]) + content[at + 1 :]


def change(path, event, column, value):
    execute(path, f"UPDATE stored_events SET {column} = ? WHERE rowid = ?", value, event[0])
    return event[0]


def edit_a_byte(path, events, event, draw):
    return change(path, event, "state", flip(event[4], draw))


def backdate(path, events, event, draw):
    state = json.loads(event[4])
    return change(path, event, "state", json.dumps(state | {"at": state["at"] - 1}).encode())


def backdate_and_mend_the_chain(path, events, event, draw):
    previous = None
    for later in (each for each in events if each[1] == event[1] and each[0] >= event[0]):
        state = json.loads(later[4])
        state |= {"previous": previous} if previous else {"at": state["at"] - 1}
        change(path, later, "state", forged := json.dumps(state).encode())
        previous = digest(*later[1:4], forged).hex()
    return event[0]


def rename(path, events, event, draw):
    return change(path, event, "topic", draw(st.sampled_from(sorted(TOPICS - {event[3]}))))


def retype(path, events, event, draw):
    column = draw(st.sampled_from(["originator_id", "originator_version", "topic", "state"]))
    return change(path, event, column, draw(st.sampled_from([None, 1.5, "text", b"\xff"])))


def swap_places(path, events, event, draw):
    other = draw(st.sampled_from(events))
    assume(other != event)
    change(path, event, "rowid", -1)
    change(path, other, "rowid", event[0])
    change(path, [-1], "rowid", other[0])
    return min(event[0], other[0])


def swap_versions(path, events, event, draw):
    others = [each for each in events if each[1] == event[1] and each != event]
    other = draw(st.sampled_from(others))
    change(path, event, "originator_version", -1)
    change(path, other, "originator_version", event[2])
    change(path, event, "originator_version", other[2])
    return min(event[0], other[0])


def delete(path, events, event, draw):
    execute(path, "DELETE FROM stored_events WHERE rowid = ?", event[0])
    return event[0]


def delete_the_stream(path, events, event, draw):
    execute(path, "DELETE FROM stored_events WHERE originator_id = ?", event[1])
    return min(each[0] for each in events if each[1] == event[1])


def cut_the_tail(path, events, event, draw):
    execute(path, "DELETE FROM stored_events WHERE rowid >= ?", event[0])
    return event[0]


def edit_the_vault(path, events, event, draw):
    ref, content, secret = draw(
        st.sampled_from(execute(path, "SELECT ref, unpack(content), secret FROM vault"))
    )
    longer = (secret + content[:1]).hex()
    statement, value = draw(
        st.sampled_from(
            [
                ("UPDATE vault SET content = ? WHERE ref = ?", flip(content, draw)),
                ("UPDATE vault SET secret = ? WHERE ref = ?", flip(secret, draw)),
                (f"UPDATE vault SET secret = x'{longer}', content = ? WHERE ref = ?", content[1:]),
                ("UPDATE vault SET kind = ? WHERE ref = ?", "traceback"),
                ("DELETE FROM vault WHERE ? AND ref = ?", True),
            ]
        )
    )
    execute(path, statement, value, ref)
    return next(each[0] for each in events if ref.encode() in each[4])


TAMPERINGS = [
    edit_a_byte,
    backdate,
    backdate_and_mend_the_chain,
    rename,
    retype,
    swap_places,
    swap_versions,
    delete,
    delete_the_stream,
    cut_the_tail,
    edit_the_vault,
]


@pytest.mark.parametrize("tamper", TAMPERINGS)
@settings(max_examples=40)
@given(data=st.data())
def test_whatever_is_tampered_with_verify_says_where(finished, tamper, data):
    original, anchor = finished
    events = execute(original, EVENTS)
    with TemporaryDirectory() as folder:
        path = shutil.copy(original, folder)
        position = tamper(path, events, data.draw(st.sampled_from(events)), data.draw)

        found = verify(path, anchor)

    # What is gone with its seal has no position left to name: the anchor shows the gap.
    last_seal_is_gone = any(flaw.cause.startswith("the anchor's seal") for flaw in found.flaws)
    assert found.flaws
    assert found.flaws[0].position == position or last_seal_is_gone, found.flaws


def test_an_untouched_log_passes_and_an_older_anchor_covers_less(relay, finished):
    found = relay.audit.verify(finished[1])
    assert (found.ok, found.events) == (True, count_events(relay))
    assert found.anchored == found.sealed == found.events - 1

    with relay.ports.store.read() as tx:
        older = f"1-{tx.log.read('journal')[0].digest}"
    assert 0 < relay.audit.verify(older).anchored < found.anchored


def test_a_log_that_was_rewritten_whole_passes_by_itself_but_not_against_the_anchor(make_box):
    honest, forged = make_box(), make_box()
    deliver(honest.relay, account(1))
    deliver(forged.relay, account(1, TotalSquare="1"))

    assert forged.relay.audit.verify().ok
    (flaw,) = forged.relay.audit.verify(honest.relay.audit.seal()).flaws
    assert "does not match the anchor" in flaw.cause


DERIVED_DAMAGE = [
    "UPDATE records SET status = 'rejected' WHERE position = 1",
    "UPDATE records SET key = 'other' WHERE position = 1",
    "UPDATE records SET gis_id = NULL",
    "DELETE FROM records WHERE position = 2",
    "DELETE FROM claims",
    "UPDATE settlements SET settled = x'00'",
    "UPDATE aliases SET guid = guid || '0'",
    "DELETE FROM endings",
    "DELETE FROM organisations",
    "DELETE FROM stream_states",
    "UPDATE stream_states SET state = x'00'",
    """INSERT INTO work (subject, org, house, operation, due_at, urgency)
       VALUES ('x', '', '', '', 0, 0)""",
    "INSERT INTO pauses VALUES ('', '', '', 'operator', x'00', 0, NULL, 0, NULL)",
]


@pytest.mark.parametrize("damage", DERIVED_DAMAGE)
def test_a_damaged_derived_table_is_named_and_rebuilt(relay, copy, damage):
    before = list(relay.results()), list(relay.outcomes())
    execute(copy, damage)

    table = next(table for table in DERIVED_TABLES if f" {table}" in damage)
    assert table in relay.audit.verify().flaws[0].cause
    assert relay.audit.rebuild() == count_events(relay)
    assert relay.audit.verify().ok
    assert (list(relay.results()), list(relay.outcomes())) == before


def test_open_work_goes_on_from_rebuilt_tables(make_box, tmp_path):
    box = make_box(database=tmp_path / "db")
    box.fault("hang-running", seconds=DAY)
    submit(box.relay, *accounts(3))
    box.run_for(60)
    for table in DERIVED_TABLES:
        execute(tmp_path / "db", f"DELETE FROM {table}")

    box.relay.audit.rebuild()
    box.relay.run_until_idle()

    assert (statuses(box.relay), len(box.gis.sends())) == ({"accepted": 3}, 1)


def test_a_worker_seals_on_schedule_and_keeps_each_anchor_and_then_rests(make_box):
    box = make_box(audit={"seal_every": 3600})
    box.fault("hang-running", seconds=5 * 3600)
    submit(box.relay, account(1))
    box.relay.start()

    box.advance(DAY)
    box.advance(1)

    anchors = list(box.relay.ports.anchors.lines())
    assert 4 <= len(anchors) <= 7
    assert all(box.relay.audit.verify(anchor).ok for anchor in anchors)
    box.advance(DAY)
    assert box.relay.audit.seal() == anchors[-1]


def test_a_long_log_is_sealed_in_bounded_parts(box, monkeypatch):
    monkeypatch.setattr(sealing, "MAX_EVENTS_PER_SEAL", 10)
    submit(box.relay, *accounts(25))

    found = box.relay.audit.verify(box.relay.audit.seal())

    assert (found.ok, found.events, found.anchored) == (True, 28, 27)


@pytest.mark.parametrize("anchor", ["", "12", "1-abc"])
def test_a_mistyped_anchor_is_an_error_and_not_a_pass(relay, anchor):
    with pytest.raises(gisrelay.RelayError, match="is not an anchor"):
        relay.audit.verify(anchor)


@given(
    leaves=st.lists(st.binary(min_size=32, max_size=32), min_size=1, max_size=40, unique=True),
    data=st.data(),
)
def test_a_proof_holds_for_its_own_leaf_and_place_alone(leaves, data):
    tree, size = merkle.Tree(leaves), len(leaves)
    index = data.draw(st.integers(0, size - 1))

    proven = {
        (place, leaf)
        for place in range(-1, size + 1)
        for leaf in leaves
        if merkle.proves(tree.root, size, place, leaf, tree.proof(index))
    }

    assert proven == {(index, leaves[index])}


def test_rebuilding_refuses_to_drop_a_record_that_has_lost_its_first_event(relay, copy):
    before = list(relay.results())
    execute(copy, "DELETE FROM stored_events WHERE rowid = 1")

    with pytest.raises(gisrelay.RelayError, match="nothing was rebuilt"):
        relay.audit.rebuild()
    assert list(relay.results()) == before
