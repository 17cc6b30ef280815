"""Submitting inside the host's own transaction."""

import asyncio
import re
import signal
import sqlite3
from contextlib import ExitStack, closing

import pytest

from gisrelay import ActionError, InvalidRecordError, RelayError, StorageError
from gisrelay.application.intake import outbox_consumer
from gisrelay.application.unit_of_work import run_in_unit_of_work
from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.month import PAYMENTS, Entry
from gisrelay.simulations.sandbox import Sandbox
from tests.attachments.support import ANSWERS, SMALL, answer, contents
from tests.hosting.support import configure, post, run_python
from tests.month.support import M, altered, given, parents, put
from tests.support import (
    CLOSED,
    ORG,
    OTHER_ORG,
    account,
    accounts,
    areas_held,
    deliver,
    numbers_held,
    sql,
    statuses,
    submit,
)

psycopg = pytest.importorskip("psycopg")


@pytest.fixture
def box(make_box, postgres_url):
    return make_box(database=postgres_url)


@pytest.fixture
def dial(postgres_url):
    with ExitStack() as stack:
        yield lambda url=postgres_url, **how: stack.enter_context(
            closing(psycopg.connect(url, **how))
        )


@pytest.fixture
def host(dial):
    return dial()


@pytest.fixture
def refused(box, host):
    """A row that was set aside, as the worker lacked the recipe that the host checked it with."""
    deliver(box.relay, account(1), account(2))
    return set_aside(box, host, account(4, key="SECOND"))


@pytest.fixture
def rivals(box, host):
    """Two keys claim one number in a transaction, which only the worker can see."""
    post(box.relay, host, account(1, key="FIRST"), account(1, key="SECOND"), account(2))
    host.commit()


def set_aside(box, host, record):
    post(box.relay, host, record)
    host.commit()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(box.relay.ports.recipes, "get", lambda _: None)
        outbox_consumer.take_all_in(box.relay.ports)
    (parked,) = box.relay.summary().parked
    return parked


def held_in_the_outbox(box):
    return str(sql(box.relay, "SELECT * FROM outbox"))


def test_only_what_is_committed_is_sent(box, host):
    post(box.relay, host, account(1))
    host.rollback()
    with host.transaction():
        post(box.relay, host, account(2))
        with host.transaction():
            post(box.relay, host, account(3))
            raise psycopg.Rollback

    box.relay.run_until_idle()

    assert (numbers_held(box.gis), statuses(box.relay)) == ([2], {"accepted": 1})
    assert held_in_the_outbox(box) == "[]"


def test_a_commit_is_sent_though_the_host_dies(connect, postgres_url, settings, gis, tmp_path):
    config = configure(tmp_path, postgres_url, settings)
    run_python("-m", "tests.hosting.hosts", "dying", config, postgres_url, code=-signal.SIGKILL)

    connect(postgres_url).run_until_idle()

    assert numbers_held(gis) == [1]


def test_an_open_transaction_holds_up_nobody_and_its_earlier_row_is_not_missed(box, host, dial):
    post(box.relay, host, account(1))
    post(box.relay, dial(autocommit=True), account(2))
    deliver(box.relay, account(3))
    assert numbers_held(box.gis) == [2, 3]

    host.commit()
    box.relay.run_until_idle()

    assert numbers_held(box.gis) == [1, 2, 3]


def test_versions_keep_their_order_across_both_ways_to_submit(box, host, monkeypatch):
    monkeypatch.setattr(outbox_consumer, "_ROWS_PER_COMMIT", 2)
    post(box.relay, host, *(account(1, TotalSquare=str(area)) for area in range(1, 6)))
    host.commit()

    (item,) = deliver(box.relay, account(1, TotalSquare="6"))

    assert (item.number, areas_held(box.gis)) == (6, ["6"])


def test_rows_that_wait_are_counted(box, host, office, postgres_url):
    post(box.relay, host, *accounts(2), account(3, org=OTHER_ORG))
    host.commit()
    configure(office.folder, postgres_url, {"audit": {"folder": "."}})

    assert (box.relay.summary().outbox, box.relay.org(ORG).summary().outbox) == (3, 2)
    assert office.json("status") == [{"kind": "outbox", "waiting": 3}]


def test_a_bad_record_is_refused_at_once_and_the_transaction_goes_on(box, host):
    deliver(box.relay, account(1))
    org = box.relay.org(ORG)
    for bad, cause in [(account(2, TotalSquare="x"), "TotalSquare"), (account(1), "belongs to")]:
        with pytest.raises(InvalidRecordError, match=cause):
            org.submit_in(host, IMPORT, key="bad", data=bad["data"], context=bad["context"])

    refusals = box.relay.submit_many_in(host, IMPORT, [account(3), {}, account(1, key="b")])
    host.commit()
    box.relay.run_until_idle()

    assert ([each.index for each in refusals], numbers_held(box.gis)) == ([1, 2], [1, 3])


@pytest.mark.parametrize("in_one_call", [True, False])
def test_an_earlier_row_may_make_way_for_a_later(box, host, in_one_call):
    submit(box.relay, account(1))
    both = [account(2, key="1"), account(1, key="successor")]

    for records in [both] if in_one_call else [both[:1], both[1:]]:
        post(box.relay, host, *records)
    host.commit()
    box.relay.run_until_idle()

    assert (statuses(box.relay), box.relay.summary().parked) == ({"accepted": 2}, [])


@pytest.mark.usefixtures("rivals")
def test_what_the_worker_refuses_reaches_handlers_the_feed_and_results(box):
    heard = []
    box.relay.on_outcome("host")(heard.append)

    box.relay.run_until_idle()

    for outcomes in (heard, box.relay.outcomes(), box.relay.results()):
        (second,) = (each for each in outcomes if each.key == "SECOND")
        assert (second.status, second.basis) == ("rejected", "conflict")
        assert "AccountNumber: already belongs to the record" in second.errors[0].text
    assert (numbers_held(box.gis), held_in_the_outbox(box)) == ([1, 2], "[]")
    assert box.relay.audit.verify().ok


@pytest.mark.usefixtures("rivals")
@pytest.mark.parametrize("way", ["retry", "submit"])
def test_a_rejected_row_can_go_only_once_its_rival_makes_way(box, way):
    again = {
        "retry": lambda: box.relay.operator("anna").retry("SECOND"),
        "submit": lambda: put(box, Entry(IMPORT, account(1, key="SECOND"))),
    }[way]
    box.relay.run_until_idle()
    with pytest.raises((ActionError, InvalidRecordError), match="with key 'FIRST'"):
        again()
    deliver(box.relay, account(1, key="FIRST", Closed=CLOSED))

    again()
    box.relay.run_until_idle()

    assert statuses(box.relay) == {"accepted": 3}


def test_a_rejected_row_harms_neither_the_key_s_versions_nor_its_hold_on_its_row(box, host):
    first, neighbour = deliver(box.relay, account(1), account(3))
    post(box.relay, host, account(1, TotalSquare="7"), account(2), account(2, key="1"))
    host.commit()
    box.relay.run_until_idle()

    (outcome,) = box.relay.results(key="1")
    assert (outcome.status, outcome.gis_id) == ("rejected", first.outcome().gis_id)
    assert "7" in areas_held(box.gis)
    box.relay.operator("anna").erase(neighbour.key)
    with pytest.raises(InvalidRecordError, match="GIS holds this record as"):
        put(box, Entry(IMPORT, account(1, AccountGUID=box.gis.held("account")[1].guid)))
    deliver(box.relay, account(1, TotalSquare="7"))
    assert statuses(box.relay) == {"accepted": 2}


def test_a_retry_does_not_make_a_second_payment_of_a_rejected_change(box, host):
    given(box, *parents("1", up_to="payment"))
    (paid,) = put(box, M.payment("1", 40))
    assert box.relay.submit_many_in(host, PAYMENTS, [M.payment("1", 60).record]) == []
    box.relay.run_until_idle()
    host.commit()
    box.relay.run_until_idle()

    with pytest.raises(ActionError, match="would take this as a second one"):
        box.relay.operator("anna").retry(paid.key)
    assert not put(box, M.payment("1", 40))[0].new
    assert (paid.outcome().status, len(box.gis.held("payment"))) == ("accepted", 1)


def test_what_the_worker_cannot_read_is_shown_and_can_be_retried(box, refused, caplog):
    assert (refused.key, numbers_held(box.gis)) == ("SECOND", [1, 2])
    assert "a recipe that the worker lacks" in refused.traceback
    assert "SECOND" not in str([each.getMessage() for each in caplog.get_records("setup")])

    box.relay.operator("anna").retry(refused.subject)
    box.relay.run_until_idle()

    assert (statuses(box.relay), box.relay.summary().parked) == ({"accepted": 3}, [])


@pytest.mark.parametrize("way", ["cancel", "erase", "submit", "post"])
def test_a_refused_row_goes_when_it_is_dropped_or_replaced(box, host, refused, way):
    newer, anna = account(3, key="SECOND"), box.relay.operator("anna")
    {
        "cancel": lambda: anna.cancel(refused.subject),
        "erase": lambda: anna.erase("SECOND"),
        "submit": lambda: submit(box.relay, newer),
        "post": lambda: (post(box.relay, host, newer), host.commit()),
    }[way]()
    box.relay.run_until_idle()

    assert held_in_the_outbox(box) == "[]"
    assert numbers_held(box.gis) == ([1, 2, 3] if way in ("submit", "post") else [1, 2])


@pytest.mark.parametrize("put_in", [set_aside, lambda box, *rest: post(box.relay, *rest)])
def test_an_unchanged_record_still_comes_after_a_row_of_the_outbox(box, host, put_in):
    deliver(box.relay, account(1, TotalSquare="1"))
    put_in(box, host, account(1, TotalSquare="2"))
    host.commit()

    deliver(box.relay, account(1, TotalSquare="1"))

    assert (held_in_the_outbox(box), areas_held(box.gis)) == ("[]", ["1"])


def test_going_back_to_an_earlier_version_replaces_a_refused_row_too(box, host):
    deliver(box.relay, account(1, TotalSquare="1"))
    deliver(box.relay, account(1, TotalSquare="2"))
    set_aside(box, host, account(1, TotalSquare="3"))

    submit(box.relay, account(1, TotalSquare="1"))

    assert box.relay.summary().parked == []


@pytest.mark.usefixtures("rivals")
def test_a_rejection_names_its_rival_without_a_key_that_an_erasure_would_miss(box):
    box.relay.run_until_idle()

    (second,) = box.relay.results(key="SECOND")

    assert "FIRST" not in second.errors[0].text
    rival = re.search(r"gisrelay history ([\w-]+)", second.errors[0].text)[1]
    assert box.relay.history(rival) == box.relay.history("FIRST")


def test_an_erasure_gives_way_to_an_open_transaction_and_the_next_finishes_it(
    box, host, monkeypatch
):
    monkeypatch.setattr("gisrelay.adapters.store.vacuum.WAIT_SECONDS", 2)
    deliver(box.relay, *accounts(2))
    post(box.relay, host, account(3))
    with pytest.raises(StorageError, match="an older transaction"):
        box.relay.operator("anna").erase("1")
    host.commit()

    box.relay.operator("anna").erase("2")

    with box.store.read() as tx:
        assert (statuses(box.relay), tx.is_scrub_owed()) == ({"pending": 1}, False)


def test_an_operator_s_action_sees_a_version_that_is_still_in_the_outbox(box, host):
    deliver(box.relay, account(1))
    post(box.relay, host, account(1, TotalSquare="2"))
    host.commit()
    with pytest.raises(ActionError):
        box.relay.operator("anna").erase("1")
    post(box.relay, host, account(2))
    host.commit()

    box.relay.operator("anna").cancel("2")

    assert statuses(box.relay) == {"pending": 1, "cancelled": 1}


def test_an_attachment_is_read_at_once_and_travels_in_the_row(box, host, tmp_path):
    (file := tmp_path / "act.pdf").write_bytes(SMALL)
    assert box.relay.submit_many_in(host, ANSWERS, [answer(box.gis, file).record]) == []
    file.unlink()
    host.commit()

    box.relay.run_until_idle()

    assert contents(box.gis) == [SMALL]


def test_another_database_is_refused_and_its_transaction_goes_on(box, dial, cluster):
    url = cluster.new_database()
    with pytest.raises(RelayError, match="another database"):
        post(box.relay, other := dial(url), account(1))
    assert other.execute("SELECT 1").fetchone() == (1,)

    with Sandbox(database=url), pytest.raises(RelayError, match="another database"):
        post(box.relay, dial(url), account(1))


def test_the_rights_that_the_manual_names_are_enough(box, host):
    submit(box.relay, account(1))
    host.execute(
        """CREATE ROLE billing; GRANT USAGE ON SCHEMA gisrelay TO billing;
           GRANT SELECT ON gisrelay.format TO billing;
           GRANT SELECT, INSERT ON gisrelay.outbox TO billing; SET ROLE billing"""
    )

    refusals = box.relay.submit_many_in(host, IMPORT, [account(1, key="rival"), account(2)])
    host.commit()

    assert (len(refusals), box.relay.summary().outbox) == (1, 1)


def test_sqlite_is_refused(make_box):
    with closing(sqlite3.connect(":memory:")) as own, pytest.raises(RelayError, match="PostgreSQL"):
        post(make_box().relay, own, account(1))


def test_what_is_no_synchronous_connection_is_refused(box, host, postgres_url):
    async def post_async():
        async with await psycopg.AsyncConnection.connect(postgres_url) as connection:
            post(box.relay, connection, account(1))

    with pytest.raises(RelayError, match="synchronous"):
        asyncio.run(post_async())
    with pytest.raises(RelayError, match="not Cursor"):
        post(box.relay, host.cursor(), account(1))


def test_any_row_factory_and_sqlalchemy_will_do(box, dial):
    sqlalchemy, orm = pytest.importorskip("sqlalchemy"), pytest.importorskip("sqlalchemy.orm")
    engine = sqlalchemy.create_engine("postgresql+psycopg://", creator=dial)
    with engine.connect() as core, orm.Session(engine) as session:
        rows = psycopg.rows
        hosts = [dial(row_factory=rows.dict_row), dial(row_factory=rows.scalar_row), core, session]
        for number, connection in enumerate(hosts, start=1):
            post(box.relay, connection, account(number + 10))
            connection.rollback()
            post(box.relay, connection, account(number))
            connection.commit()

    box.relay.run_until_idle()

    assert numbers_held(box.gis) == [1, 2, 3, 4]


def test_one_organisation_s_backlog_holds_up_no_other(box, host, monkeypatch):
    monkeypatch.setattr(outbox_consumer, "_ROWS_PER_COMMIT", 4)
    post(box.relay, host, *accounts(40), account(41, org=OTHER_ORG))
    host.commit()

    run_in_unit_of_work(box.relay.ports, outbox_consumer.take_in)
    assert sorted(each.key for each in box.relay.results()) == ["1", "2", "41"]
    submit(box.relay, account(42, org=OTHER_ORG))

    assert box.relay.summary().outbox == 38


def test_any_kind_of_cursor_will_do(box, dial):
    post(box.relay, raw := dial(cursor_factory=psycopg.RawCursor), account(1))
    raw.commit()

    assert box.relay.summary().outbox == 1


def test_a_connection_that_cannot_serve_is_told_why(box, host):
    with host.pipeline(), pytest.raises(RelayError, match="outside a pipeline"):
        post(box.relay, host, account(1))
    with closing(sqlite3.connect(":memory:")) as other, pytest.raises(RelayError, match="SQLite"):
        post(box.relay, other, account(1))


def test_dropping_a_refused_row_keeps_to_the_organisation_and_is_logged(box, refused):
    anna = box.relay.operator("anna", "a twin")
    with pytest.raises(RelayError, match="no record"):
        anna.cancel(refused.subject, org=OTHER_ORG)

    anna.cancel(refused.subject, org=ORG)

    told = box.relay.pause_history()[-1].details
    assert (told["subject"], told["reason"], told["dropped"]) == (refused.subject, "a twin", True)
    assert box.relay.audit.verify().ok


def test_a_house_s_address_reaches_the_directory_through_the_outbox(box, host):
    house = altered(M.building(), context={"address": "Мира 1"})
    assert box.relay.submit_many_in(host, house.operation, [house.record]) == []
    host.commit()

    box.relay.run_until_idle()

    assert box.relay.queries.house_guid("мира, 1") == M.house
