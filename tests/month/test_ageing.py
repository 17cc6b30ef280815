"""What a worker or a submit reads does not grow with the database's age."""

from collections import Counter
from contextlib import contextmanager
from functools import partial

import pytest

from benchmarks.ageing import Office, SandboxOnDisk
from benchmarks.company import ORG, Company
from gisrelay.adapters.side_files import AppendOnlyFile
from gisrelay.adapters.store.sqlite import SqliteConnection
from gisrelay.application.comparing.drift import DriftWatch
from gisrelay.application.operator import later_replies
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.unit_of_work import read_unit, write_unit
from gisrelay.domain.recipes.paying.payments import Payments
from gisrelay.domain.recipes.rows import Row
from gisrelay.sheets.kinds.known_payments import KnownPayments
from gisrelay.simulations.month import ACCOUNTS

HOUSE = next(Company(1).housing()).record["context"]["FIASHouseGuid"]
YOUNG, OLD = 4, 8


@contextmanager
def counted():
    """Count SQLite's steps, which grow with each row that it looks at, and side files' bytes."""
    counts, connect = Counter(), SqliteConnection.__init__

    def counting_connect(connection, database):
        connect(connection, database)
        connection.raw.set_progress_handler(lambda: counts.update(["steps"]), 1)

    def counting(read):
        def lines(file):
            for line in read(file):
                counts["bytes"] += len(str(line))
                yield line

        return lines

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SqliteConnection, "__init__", counting_connect)
        for name in ("lines", "backwards"):
            patch.setattr(AppendOnlyFile, name, counting(getattr(AppendOnlyFile, name)))
        yield counts


def reading(ask):
    def run(box):
        with read_unit(box.relay.ports) as uow:
            assert ask(uow)

    return run


def after_an_erasure(box):
    with write_unit(box.relay.ports) as uow:
        later_replies.drop_if_erased(uow, ORG, [])
        assert uow.after_commit


def pause(box):
    assert box.relay.operator("anna").pause(operation=ACCOUNTS)
    assert box.relay.operator("anna").resume(operation=ACCOUNTS)


def is_ended(uow):
    watch = DriftWatch(uow, ORG, uow.ports.recipes.get(Payments.operation), None)
    return watch.is_ended_by_us(Row(fields={}, ids={"UniqueNumber": order_id(1)}))


def order_id(month):
    return f"{month:032}"


WORK = {
    "a start": SandboxOnDisk.start_and_stop,
    "a pause": pause,
    "a survey after erasures": after_an_erasure,
    "a house's accounts": reading(lambda uow: uow.tx.records.ids_in_house(ORG, ACCOUNTS, HOUSE)),
    "all accounts": reading(lambda uow: list(uow.tx.records.select(Selection(ORG, ACCOUNTS)))),
    "a row's ending": reading(is_ended),
    "a file of payments": lambda box: KnownPayments(box.relay.ports, ORG),
}


@pytest.fixture(scope="module")
def costs(newest, tmp_path_factory):
    """Return what each kind of work read in a new process, at two ages."""
    folder, found = tmp_path_factory.mktemp("ageing"), {}
    open_box = partial(SandboxOnDisk, schemas=newest, database=folder / "relay.db")
    office = Office(open_box, Company(3))
    with office.box as box:
        for month in range(1, OLD + 1):
            office.live_through(month, seals=3)
            ending = {"OrderID": order_id(month), "CancellationDate": "2026-01-26"}
            box.relay.submit_many(Payments.ended_by, [{"key": str(month), "data": ending}], org=ORG)
            box.run_for(3600)
            for name, work in WORK.items() if month in (YOUNG, OLD) else ():
                with counted() as counts, office.new_process() as other:
                    work(other)
                found[name, month] = counts
    return found


@pytest.mark.parametrize("work", WORK)
def test_twice_the_age_reads_no_more(costs, work):
    young, old = costs[work, YOUNG], costs[work, OLD]

    assert 0 < old["steps"] <= 1.02 * young["steps"]
    assert old["bytes"] <= 1.02 * young["bytes"]
