"""The contract of the `Store` port. Every store must pass it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import count
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisrelay import settings, wiring
from gisrelay.adapters.store import session
from gisrelay.adapters.store.group_commit import MAX_UNITS_PER_COMMIT
from gisrelay.adapters.store.store import SqlStore
from gisrelay.adapters.system import RandomIds
from gisrelay.application.ports.store import ConflictError, Kind, Recorded
from gisrelay.application.ports.work import Awaited, Job, Urgency
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.message.events import Acked
from gisrelay.domain.organisation import Scope
from gisrelay.domain.values import Stage
from tests.support import ORG


@pytest.fixture
def open_store(database):
    loaded = settings.load(None, {"database": database})
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(SqlStore(wiring.database(loaded), RandomIds())))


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


def test_a_transaction_that_raises_leaves_nothing_in_any_table(store):
    def work():
        with store.write() as tx:
            tx.log.append([event(1)])
            tx.work.put(Job("s", Scope(ORG), 0))
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        work()
    with store.read() as tx:
        assert (tx.log.version("s"), tx.due_jobs.orgs(1)) == (0, [])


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


def test_queued_units_of_work_share_commits_and_a_failing_one_spoils_no_other(store, monkeypatch):
    commits, arrived = [], threading.Semaphore(0)

    def work(number, tx):
        tx.log.append([event(1, f"s{number}")])
        if number % 2:
            tx.log.read(f"s{number}")  # which sends the write on its way
        assert number not in (7, 8)

    def caller(number):
        arrived.release()
        store.run(partial(work, number))

    with ThreadPoolExecutor(100) as pool, store.write() as tx:
        commit = tx.sql.connection.commit
        monkeypatch.setattr(tx.sql.connection, "commit", lambda: commits.append(commit()))
        futures = [pool.submit(caller, number) for number in range(100)]
        for _ in futures:
            arrived.acquire()

    assert [n for n, future in enumerate(futures) if future.exception()] == [7, 8]
    assert [n for n in range(100) if not read(store, f"s{n}")] == [7, 8]
    assert 100 / MAX_UNITS_PER_COMMIT <= len(commits) < 20


def test_a_writer_forgets_what_it_knew_once_another_has_written(store, open_store):
    with store.write() as tx:
        tx.log.append([event(1)])
        tx.work.put(Job("s", Scope(ORG), 0))
        assert tx.claims.claimants("x") == []
    with open_store().write() as tx:
        tx.log.append([event(2)])
        tx.leases.lease("s", "another", until=9)
        tx.claims.put_claims("s", ORG, "import", ["x"])

    with store.write() as tx:
        assert (tx.log.version("s"), tx.leases.holder("s")) == (2, "another")
        assert tx.claims.claimants("x") == ["s"]


def test_a_search_for_jobs_sends_only_its_own_organisation_s_jobs_first(store):
    def sent(tx):
        counts = "SELECT (SELECT count(*) FROM work), (SELECT count(*) FROM aliases)"
        return tx.sql.execute_unflushed(counts)

    with store.write() as tx:
        tx.work.put(job := Job("s", Scope(ORG), 0))
        tx.messages.put_aliases("s", ["alias"])

        assert (tx.due_jobs.due("another", 9, 9, limit=1), sent(tx)) == ([], [(0, 0)])
        assert (tx.due_jobs.due(ORG, 9, 9, limit=1), sent(tx)) == ([job], [(1, 0)])
        assert (tx.messages.known_as("alias"), sent(tx)) == ("s", [(1, 1)])


@pytest.mark.parametrize("joins", ["before", "after"])
def test_a_job_that_seemed_alone_in_its_house_is_batched_with_one_that_joins_it(store, joins):
    first, second = (Job(name, Scope(ORG, "house"), 0, needs=Stage.SEND) for name in "ab")
    with store.write() as tx:
        tx.work.put(first)
        if joins == "before":
            tx.work.put(second)
        assert tx.due_jobs.first_of_each([ORG], 9, 9) == [first]
        if joins == "after":
            tx.work.put(second)
            tx.sql.flush()

        assert tx.due_jobs.alike(first, 9, 9) == ["a", "b"]


def test_the_first_jobs_of_many_organisations_are_those_that_a_search_of_each_gives(store):
    random, orgs = Random(0), [f"org {number}" for number in range(40)]
    with store.write() as tx:
        for number in range(200):
            scope, needs = Scope(random.choice(orgs)), random.choice([None, *Stage])
            urgency = random.choice(list(Urgency))
            tx.work.put(Job(str(number), scope, random.randrange(12), urgency, needs))
            tx.leases.lease(str(number), "another", until=random.randrange(12))
        tx.work.put(Job("urgent", Scope("hurried"), 0, deadline=99))

        firsts = tx.due_jobs.first_of_each([*orgs, "hurried", "idle"], 8, 4)

        assert set(firsts) == {job for org in orgs for job in tx.due_jobs.due(org, 8, 4, limit=1)}
        assert 20 < len(firsts) < 40


ACTIONS = st.sampled_from(["put", "remove", "claim", "event", "query", "look"])
STEPS = st.recursive(
    st.tuples(ACTIONS, st.sampled_from("ab")),
    lambda steps: st.tuples(st.sampled_from(["keep", "undo"]), st.lists(steps, max_size=4)),
)


def play(tx, steps, model, run):
    """Apply the steps to the store and to a plain dictionary, which it returns."""
    for kind, what in steps:
        if kind in ("keep", "undo"):
            with suppress(InterruptedError), tx.savepoint():
                inner = play(tx, what, dict(model), run)
                if kind == "undo":
                    raise InterruptedError
                model = inner
            continue
        name = f"{what}{run}"
        number = model.get(("event", name), 0) + 1
        if kind == "put":
            tx.work.put(Job(name, Scope(name), number))
        elif kind == "remove":
            tx.work.remove(name)
        elif kind == "claim":
            tx.claims.put_claims(name, ORG, "import", [f"{name} {number}"])
        elif kind == "event":
            tx.log.append([event(number, name)])
        else:
            compare(tx, model, name, by_query=kind == "query")
        model |= {("put", name): None} if kind == "remove" else {(kind, name): number}
    return model


def compare(tx, model, name, by_query):
    due_at, events = model.get(("put", name)), model.get(("event", name), 0)
    assert (tx.work.exists(name), tx.log.version(name)) == (bool(due_at), events)
    for number in range(1, events + 2):
        is_claimed = number == model.get(("claim", name))
        assert tx.claims.claimants(f"{name} {number}") == [name] * is_claimed
    if by_query:
        assert [job.due_at for job in tx.due_jobs.due(name, 99, 99, limit=1)] == [due_at] * bool(
            due_at
        )
        assert len(tx.log.read(name)) == events


@pytest.mark.parametrize("room_bytes", [2**20, 500])
def test_waiting_writes_caches_and_savepoints_act_as_plain_writes(store, room_bytes, monkeypatch):
    monkeypatch.setattr(session, "MAX_CACHED_BYTES", room_bytes)
    runs = count()

    @given(st.lists(STEPS, max_size=8))
    def agrees(steps):
        run = next(runs)
        with store.write() as tx:
            for name in (f"a{run}", f"b{run}"):  # a stream's first event comes before its rows
                tx.log.append([event(1, name)])
            model = play(tx, steps, {("event", f"{each}{run}"): 1 for each in "ab"}, run)
        for view in (store.write, store.read):
            with view() as tx:
                compare(tx, model, f"a{run}", by_query=True)

    agrees()


@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE stored_events SET state = :state WHERE originator_version = 2",
        "UPDATE stored_events SET topic = 'gisrelay:Message.Sent' WHERE originator_version = 2",
        "DELETE FROM stored_events WHERE originator_version = 2",
    ],
)
def test_a_broken_chain_is_noticed(store, tampering):
    append(store, event(1), event(2), event(3))
    with store.write() as tx:
        state = tx.raw_rows.stream("s")[1].state.replace(b"guid 2", b"guid 9")
        tx.sql.execute(tampering, {"state": state})

    with pytest.raises(DamagedStreamError, match=r"event [23]"):
        read(store)


def test_equal_content_gets_unrelated_names_and_altered_content_is_noticed(store):
    with store.write() as tx:
        first, second = (tx.vault.put("s", Kind.KEY, b"4001") for _ in range(2))
        tx.sql.execute("UPDATE vault SET content = ? WHERE ref = ?", [b"4002", second])

        assert (first != second, tx.vault.get(first)) == (True, b"4001")
        with pytest.raises(DamagedStreamError, match="altered"):
            tx.vault.get(second)


def test_a_lease_hides_a_job_until_it_ends_and_only_its_holder_renews_it(store):
    with store.write() as tx:
        tx.work.put(Job("s", Scope(ORG), due_at=10))
        tx.leases.lease("s", "worker", until=20)
        tx.leases.renew(["s"], "stranger", until=99)

        due = [tx.due_jobs.due(ORG, now, now, limit=9) for now in (9, 19, 20)]
        assert due == [[], [], [Job("s", Scope(ORG), due_at=10)]]
        assert tx.due_jobs.next_change(15) == 20


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_job_is_woken_only_by_what_it_last_slept_for(store, open_store, is_committed):
    book, other = Awaited(book="a"), Awaited(book="b")

    def fall_asleep(tx):
        for subject in ("stays", "moves", "ends"):
            tx.work.put(Job(subject, Scope(ORG), 0))
            tx.work.sleep(subject, book)

    if is_committed:
        open_store().run(fall_asleep)
    with store.write() as tx:
        if not is_committed:
            fall_asleep(tx)
        tx.work.sleep("moves", other)
        tx.work.remove("ends")
        tx.work.wake(ORG, book)

    with store.read() as tx:
        assert [tx.work.awaited(each) for each in ("stays", "moves")] == [None, other]
        assert not tx.work.exists("ends")
