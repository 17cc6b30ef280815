"""The contract of the `Store` port. Every store must pass it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from gisrelay.actors.ports.store import ConflictError, Job, Kind, Recorded
from gisrelay.adapters.store.groups import MAX_TURNS_PER_COMMIT
from gisrelay.adapters.store.log import TOPICS
from gisrelay.adapters.store.sqlite import SqliteStore
from gisrelay.adapters.system import RandomIds
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.message.events import Acked
from gisrelay.domain.organisation import Scope
from tests.support import ORG


@pytest.fixture
def open_store(tmp_path):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(SqliteStore(tmp_path / "db", RandomIds())))


@pytest.fixture
def store(open_store):
    return open_store()


def event(version, stream="s"):
    return Recorded(stream, version, 1.5 * version, Acked(f"guid {version}"))


def append(store, *events):
    with store.write() as tx:
        tx.log.append(events)


def read(store, stream="s"):
    with store.read() as tx:
        return [recorded._replace(digest="") for recorded in tx.log.read(stream)]


def test_what_was_committed_is_there_for_another_connection(store, open_store):
    append(store, event(1), event(2))

    assert read(open_store()) == [event(1), event(2)]


@pytest.mark.parametrize("version", [1, 2, 4])
def test_the_stream_version_is_a_fence_against_repeats_and_gaps(store, version):
    append(store, event(1), event(2))

    with pytest.raises(ConflictError):
        append(store, event(version))
    assert len(read(store)) == 2


def test_a_turn_that_raises_leaves_nothing_in_any_table(store):
    def turn():
        with store.write() as tx:
            tx.log.append([event(1)])
            tx.work.put(Job("s", Scope(ORG), 0))
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        turn()
    with store.read() as tx:
        assert (tx.log.version("s"), tx.work.orgs()) == (0, [])


def test_a_reader_sees_one_moment_and_holds_up_no_writer(store):
    append(store, event(1))

    with store.read() as tx:
        assert tx.log.version("s") == 1
        append(store, event(2))
        assert tx.log.version("s") == 1


def test_writers_on_several_connections_take_turns(open_store):
    def count_up(store):
        for _ in range(25):
            with store.write() as tx:
                tx.log.append([event(tx.log.version("s") + 1)])

    with ThreadPoolExecutor(8) as pool:
        stores = list(pool.map(lambda _: open_store(), range(4)))
        list(pool.map(count_up, stores * 2))

    assert len(read(stores[0])) == 200


def test_queued_turns_share_commits_and_a_failing_one_spoils_no_other(store):
    statements, arrived = [], threading.Semaphore(0)

    def turn(number):
        arrived.release()
        with store.write() as tx:
            tx.log.append([event(1, f"s{number}")])
            assert number != 7

    with ThreadPoolExecutor(100) as pool, store.write() as tx:
        tx.sql.raw.set_trace_callback(statements.append)
        futures = [pool.submit(turn, number) for number in range(100)]
        for _ in futures:
            arrived.acquire()

    assert [n for n, future in enumerate(futures) if future.exception()] == [7]
    assert [n for n in range(100) if not read(store, f"s{n}")] == [7]
    assert 100 / MAX_TURNS_PER_COMMIT <= statements.count("COMMIT") < 20


@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE stored_events SET state = cast(replace(state, 'guid 2', 'guid 9') AS BLOB)",
        "UPDATE stored_events SET topic = 'gisrelay:Message.Sent' WHERE originator_version = 2",
        "DELETE FROM stored_events WHERE originator_version = 2",
    ],
)
def test_a_broken_chain_is_noticed(store, tampering):
    append(store, event(1), event(2), event(3))
    with store.write() as tx:
        tx.sql.execute(tampering)

    with pytest.raises(DamagedStreamError, match=r"event [23]"):
        read(store)


def test_equal_content_gets_unrelated_names_and_altered_content_is_noticed(store):
    with store.write() as tx:
        first, second = (tx.vault.put("s", Kind.KEY, b"4001") for _ in range(2))
        tx.sql.execute("UPDATE vault SET content = x'00' WHERE ref = :ref", {"ref": second})

        assert (first != second, tx.vault.get(first)) == (True, b"4001")
        with pytest.raises(DamagedStreamError, match="altered"):
            tx.vault.get(second)


def test_a_lease_hides_a_job_until_it_ends_and_only_its_holder_renews_it(store):
    with store.write() as tx:
        tx.work.put(Job("s", Scope(ORG), due_at=10))
        tx.work.lease("s", "worker", until=20)
        tx.work.renew(["s"], "stranger", until=99)

        due = [tx.work.next_due(ORG, now, now, but=(), only=None) for now in (9, 19, 20)]
        assert [job and job.subject for job in due] == [None, None, "s"]
        assert tx.work.next_change(15) == 20
        assert tx.work.next_due(ORG, 20, 20, but=["s"], only=None) is None


def test_topics_are_pinned():
    names = {
        "Message": "Created Sent SendFailed Acked StateChecked TimedOut Completed Retired Purged",
        "Record": "Submitted ReadOrdered ReadFailed Checked Batched Doubted Requeued Escalated "
        "Retried Settled Overtaken Erased Linked Deferred Rescheduled",
        "Export": "Ordered Linked PageOrdered PageFailed PageRead Ended Dropped",
        "Upload": "Attached Wanted Opened Progressed Stumbled Uploaded Abandoned Discarded",
        "Incoming": "Received Forgotten",
        "Organisation": "Paused Resumed",
        "Journal": "Sealed Restored Bound",
    }

    pinned = {f"gisrelay:{kind}.{name}" for kind, each in names.items() for name in each.split()}
    assert set(TOPICS.values()) == pinned
