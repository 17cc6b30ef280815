import sys

import pytest

from benchmarks import ageing, serving, sheets
from benchmarks.arena import FLOOR, LOOP, OURS, SQLITE, Options, arena, race
from benchmarks.company import Company
from benchmarks.job import BenchmarkError, Job

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the harness reads /proc")

JOB = Job(houses=3, accounts_each=2)


@pytest.mark.parametrize("name", [LOOP, OURS])
def test_a_contender_delivers_the_job(newest, name):
    run = race(Options(newest), name, SQLITE, JOB)

    assert (run.accounts, run.calls) == (6, 12)


def test_the_floor_passes_the_check_once_and_fails_it_when_it_sends_twice(newest):
    with arena(Options(newest), None) as here, here.warmed_up(FLOOR) as floor:
        floor.call("prepare", JOB)
        floor.call("deliver", JOB)
        here.check(FLOOR, JOB, JOB.accounts)

        floor.call("prepare", JOB)
        floor.call("deliver", JOB)
        with pytest.raises(BenchmarkError, match=r"6 doubled.*the calls were"):
            here.check(FLOOR, JOB, JOB.accounts)


def test_the_service_stores_the_job_over_http(newest):
    (speed,) = serving.measure(
        Options(newest), SQLITE, [serving.OverHttp], JOB, is_delivering=False
    )

    assert speed.rate > 0


def test_a_later_month_is_compared_with_the_first(newest):
    found = ageing.months(Company(2), Options(newest), last=2, seals=1)
    figures = {each.name: each.value for each in found}

    first, second = (figures[f"bytes a record, month {number}"] for number in (1, 2))
    assert figures["bytes a record, month 2 over month 1"] == second / first > 0


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_the_spreadsheet_of_bills_is_read_whole(kind):
    assert sheets.measure(kind, 20).cpu_seconds > 0
