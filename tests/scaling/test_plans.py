"""A worker's and a scrape's statements cost the same however long the tables are."""

import re

import pytest

from gisrelay.application.ports.work import Job, Rank, Urgency
from gisrelay.domain.organisation import Scope
from gisrelay.domain.values import Stage
from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.virtual.scheduler import EPOCH
from tests.scaling.support import houses
from tests.support import DAY, HOUR, ORG, account, deliver, sql, submit

ROWS = 20_000
NUMBERS = f"WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})"
FILLING = {
    "work (subject, org, house, operation, due_at, urgency, needs)": (
        f"'s' || i, '{ORG}', 'h' || i % 200, '{IMPORT}', {EPOCH + DAY} + i, 0, 'send'"
    ),
    """records (record, org, operation, key, house, item, status, phase, overtaken, blocked,
       since)""": f"'s' || i, '{ORG}', '{IMPORT}', 'k' || i, 'h', 1, 'pending', '', 0, 0, i",
    "claims (record, claim, org, operation)": f"'s' || i, 'key ' || i, '{ORG}', '{IMPORT}'",
    "vault (ref, stream, kind, secret, content)": "'r' || i, 's' || i, 'key', '', ''",
    "settlements (position, record, settled)": "-i, 's' || i, ''",
    """house_index (record, kind, period, own_place, has_house, parent_name, packed_names, is_void,
       place)""": "'s' || i, 'bills', '', i, 1, i, '', 0, i",
    "parent_names (name, record)": "i, 's' || i",
    "aliases (message, guid)": "'s' || i, 'g' || i",
    "endings (message, is_import, ended_at)": "'s' || i, 1, 4e9",
}


def rows_read(node):
    """By PostgreSQL's count."""
    own = node["Actual Rows"] + node.get("Rows Removed by Filter", 0)
    return max([own * node["Actual Loops"], *map(rows_read, node.get("Plans", ()))])


def measure(box, database, monkeypatch):
    """Return a mapping that collects the highest cost of each query from now on."""
    with box.store.write() as tx:
        kind = type(tx.sql.connection)
    execute, costs = kind.execute, {}

    def on_postgres(connection, statement, parameters):
        explained = f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}"
        return rows_read(execute(connection, explained, parameters)[0][0][0]["Plan"])

    def on_sqlite(connection, statement, parameters):
        steps = []
        connection.raw.set_progress_handler(lambda: steps.append(1), 10)
        execute(connection, statement, parameters)
        connection.raw.set_progress_handler(None, 0)
        return len(steps)

    def measuring(connection, statement, parameters=()):
        if re.match(r"\s*(SELECT|WITH)", statement):
            cost = on_postgres if "://" in database else on_sqlite
            costs[statement] = max(cost(connection, statement, parameters), costs.get(statement, 0))
        return execute(connection, statement, parameters)

    monkeypatch.setattr(kind, "execute", measuring)
    return costs


def test_no_statement_reads_a_long_table_through(make_box, database, monkeypatch):
    box = make_box(database=database, timing={"retry": [5, 30, 120, 2 * DAY]})
    deliver(box.relay, *houses(2))
    for table, values in FILLING.items():
        sql(box.relay, f"INSERT INTO {table} {NUMBERS} SELECT {values} FROM n")
    costs = measure(box, database, monkeypatch)
    box.fault("crash", on=IMPORT, stored=1)
    submit(box.relay, *houses(4), account(99))
    box.run_for(2 * HOUR)
    box.relay.health()
    assert box.relay.feeds.outcomes(box.relay.feeds.outcomes(limit=2).next, org=ORG).items
    assert box.relay.metrics.collect()[0].samples[0].value == 1  # the database was read

    assert len(box.gis.accounts()) == 9
    assert len(costs) > 20
    assert [statement for statement, cost in costs.items() if cost > ROWS / 20] == []


def add_backlog(box, deadline):
    """Add many due jobs that wait to be read, each in its own house."""
    columns = "work (subject, org, house, operation, due_at, urgency, needs, deadline)"
    values = f"'s' || i, '{ORG}', 'h' || i, '{IMPORT}', i, 0, 'read', {deadline}"
    sql(box.relay, f"INSERT INTO {columns} {NUMBERS} SELECT {values} FROM n")


@pytest.mark.parametrize("deadline", ["NULL", "4e9"])
def test_begun_work_is_found_without_passing_the_records_that_wait_to_be_read(
    make_box, database, monkeypatch, deadline
):
    box = make_box(database=database)
    add_backlog(box, deadline)
    scope, due = Scope(ORG, "h", IMPORT), None if deadline == "NULL" else float(deadline)
    send = Job("send", scope, EPOCH - 1, needs=Stage.SEND, deadline=due)
    recheck = Job("recheck", scope, EPOCH - 2, Urgency.ROUTINE, Stage.CHECK, deadline=due)
    poll = Job("poll", scope, EPOCH, deadline=due)
    with box.store.write() as tx:
        for job in (send, recheck, poll):
            tx.work.put(job)
    costs = measure(box, database, monkeypatch)

    with box.store.write() as tx:
        found = tx.due_jobs.due(ORG, EPOCH, EPOCH, limit=4)
        tx.due_jobs.first_of_each([ORG], EPOCH, EPOCH)

    assert [job.rank for job in found] == list(Rank)[:4]
    assert max(costs.values()) < ROWS / 20


@pytest.mark.parametrize("deadline", ["NULL", "4e9"])
def test_a_batch_of_many_houses_is_taken_from_the_front_of_a_backlog(
    make_box, database, monkeypatch, deadline
):
    box = make_box(database=database)
    add_backlog(box, deadline)
    urgent = Job("urgent", Scope(ORG, "h", IMPORT), EPOCH, needs=Stage.READ, deadline=EPOCH + DAY)
    with box.store.write() as tx:
        tx.work.put(urgent)
    costs = measure(box, database, monkeypatch)

    with box.store.write() as tx:
        assert tx.due_jobs.in_any_house(urgent, "", EPOCH, 3) == ["urgent", "s1", "s2"]

    assert max(costs.values()) < ROWS / 20


def test_a_house_s_batch_is_found_without_passing_other_houses(make_box, database, monkeypatch):
    box = make_box(database=database)
    add_backlog(box, "NULL")
    costs = measure(box, database, monkeypatch)

    with box.store.write() as tx:
        job = Job("s7", Scope(ORG, "h7", IMPORT), 7, needs=Stage.READ)
        assert tx.due_jobs.alike(job, EPOCH, 100) == ["s7"]

    assert max(costs.values()) < ROWS / 20


def test_a_job_that_waits_out_a_lease_takes_no_place_in_a_batch(make_box, database):
    box, scope = make_box(database=database), Scope(ORG, "h", IMPORT)
    waiting = Job("waiting", scope, EPOCH - 1, needs=Stage.READ, deadline=EPOCH + DAY)
    ready = Job("ready", scope, EPOCH, needs=Stage.READ)

    with box.store.write() as tx:
        tx.work.put(waiting)
        tx.work.put(ready)
        tx.leases.lease("waiting", "nobody", EPOCH + HOUR)

        assert tx.due_jobs.alike(ready, EPOCH, 1) == ["ready"]
        assert tx.due_jobs.alike(ready, EPOCH + HOUR, 1) == ["waiting"]
        assert tx.due_jobs.in_any_house(ready, "", EPOCH, 1) == ["ready"]
        assert tx.due_jobs.in_any_house(ready, "", EPOCH + HOUR, 1) == ["waiting"]
