import re

import pytest

from benchmarks import console as benchmark
from gisrelay.application.queries.board import HOUSES_PER_BLOCK
from gisrelay.console.chart import chart
from tests.console.support import park, troubled_day
from tests.scaling.test_plans import rows_read
from tests.support import DAY, HOUR, sql

LOGGED = ("tallies", "causes", "dues", "hours")


def counters(relay, tables):
    return {table: sorted(sql(relay, f"SELECT * FROM {table}")) for table in tables}


def test_counters_follow_an_erasure_and_come_back_in_a_rebuild(make_box, database, monkeypatch):
    box = make_box(database=database)
    troubled_day(box)
    park(box, monkeypatch, 20)
    box.relay.operator("boris").erase("4")
    live = counters(box.relay, LOGGED)
    assert sorted(row[-1] for row in live["causes"]) == [1, 3]
    assert box.relay.audit.verify().ok

    box.relay.audit.rebuild()

    assert counters(box.relay, LOGGED) == live
    assert box.relay.audit.verify().ok


@pytest.mark.parametrize("table", [*LOGGED, "holdups"])
def test_verify_notices_a_wrong_counter(day, table):
    sql(day.relay, f"DELETE FROM {table}")

    (flaw,) = day.relay.audit.verify().flaws

    assert f"the table {table} differs" in str(flaw)


def test_no_page_reads_a_long_table_through(make_box, database, monkeypatch):
    box = make_box(database=database)
    benchmark.deliver(box, accounts_each=4)
    addresses = benchmark.pages(box.relay, 20_000).values()
    benchmark.multiply(box.relay, 500, benchmark.DERIVED, like=make_box().relay)
    with box.store.write() as tx:
        kind = type(tx.sql.connection)
    execute, costs = kind.execute, {}

    def cost(connection, statement, parameters):
        if "://" in database:
            explained = f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}"
            return rows_read(execute(connection, explained, parameters)[0][0][0]["Plan"])
        steps = []
        connection.raw.set_progress_handler(lambda: steps.append(1), 10)
        execute(connection, statement, parameters)
        connection.raw.set_progress_handler(None, 0)
        return len(steps)

    def measuring(connection, statement, parameters=()):
        if re.match(r"\s*SELECT", statement):
            costs[statement] = max(cost(connection, statement, parameters), costs.get(statement, 0))
        return execute(connection, statement, parameters)

    monkeypatch.setattr(kind, "execute", measuring)
    client = benchmark.client_of(box.relay)

    assert [each for each in addresses if client.get(each).status_code not in (200, 302)] == []
    assert len(costs) > 15
    # The board reads a block of houses, so as to put them in the order of their addresses.
    blocks = [costs.pop(each) for each in list(costs) if "FROM houses" in each]
    assert max(blocks) < 3 * HOUSES_PER_BLOCK
    assert {statement: cost for statement, cost in costs.items() if cost > 200} == {}


def test_a_long_chart_goes_by_moscows_days():
    drawn = chart(
        [(20 * HOUR, "accepted", 1), (21 * HOUR, "accepted", 30), (3 * DAY, "rejected", 4)]
    )

    assert (drawn.unit, drawn.top) == ("day", 40)
    assert [(bar.accepted, bar.rejected) for bar in drawn.bars[-4:]] == [
        (1, 0),
        (30, 0),
        (0, 0),
        (0, 4),
    ]
