"""What a billing month costs: `python -m benchmarks.month [ACCOUNTS] [--months | --alone]`.

The present code and the first release each deliver the same records with a real worker, over HTTP,
to a full fake GIS in another process. The records are made here, so that is not counted either.
"""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta
from functools import partial, reduce, update_wrapper
from itertools import groupby
from operator import add, attrgetter
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks import ageing, delivery
from benchmarks.arena import POSTGRESQL, SQLITE, Arena, Options, Run, arena
from benchmarks.company import MONTHLY_KINDS, Company
from benchmarks.contenders.ours import RECORDS_PER_CALL
from benchmarks.figures import Figure
from benchmarks.job import POLL_SECONDS, BenchmarkError, chunks
from benchmarks.processes import ROOT, Remote, code_of, spawn
from gisrelay.settings import GisSettings
from gisrelay.simulations.month import Entry

FIRST_RELEASE = "81ba153"
SCALED_TO_ACCOUNTS = 100_000

# The fake's exports have no lag, and the default grace would keep payments waiting for minutes.
_TIMING = {"poll": [POLL_SECONDS], "grace": 0}


class Cost(NamedTuple):
    """What one version spent on the month. `whole` is from submit to settled."""

    submit: Run
    whole: Run
    again: Run
    grown_bytes: int


def month_alone(company: Company, options: Options) -> Iterator[Run | Figure]:
    """Deliver a reading, a bill and a payment for each account, with the present code."""
    for database in options.databases:
        name = f"now on {database}"
        with arena(options, database) as here:
            cost = measure(here, name, ROOT, company, _last_month())
        yield from (cost.submit, cost.whole, cost.again, *_figures(name, company, cost))


def month(company: Company, options: Options) -> Iterator[Run | Figure]:
    """Deliver a reading, a bill and a payment for each account, now and with the first release."""
    with code_of(FIRST_RELEASE) as released:
        for database in options.databases:
            costs = {}
            for version, code in (("now", ROOT), (FIRST_RELEASE, released)):
                name = f"{version} on {database}"
                with arena(options, database) as here:
                    costs[name] = cost = measure(here, name, code, company, _last_month())
                yield from (cost.submit, cost.whole, cost.again)
            for name, cost in costs.items():
                yield from _figures(name, company, cost)
            now, then = costs.values()
            over = f"now over {FIRST_RELEASE}, on {database}"
            yield Figure(f"calls, {over}", now.whole.calls / then.whole.calls)
            yield Figure(f"CPU, {over}", now.whole.cpu_each / then.whole.cpu_each, "at most", 0.6)
            yield Figure(f"bytes, {over}", now.grown_bytes / then.grown_bytes)
            if database == SQLITE:
                each = round(now.grown_bytes / company.records_a_month)
                yield Figure("bytes a record, now on sqlite", each, "at most", 3500)


def measure(here: Arena, name: str, code: Path, company: Company, day: date) -> Cost:
    """Set the company up with the gisrelay in `code`, and measure the month of that day."""
    entries = partial(company.month, day.year, day.month)
    with spawn("benchmarks.contenders.ours:Ours", here.place, _TIMING, code=code) as ours:
        if (imported := ours.call("code")).resolve() != code.resolve():
            raise BenchmarkError(f"{name} runs the gisrelay in {imported}, not that in {code}")
        submit_all = partial(_submit, here, ours, company.accounts)
        submit_all(name, company.housing())
        # One account's earlier month loads the schemas, which must not be scaled with the rest.
        earlier = day.replace(day=1) - timedelta(days=1)
        submit_all(name, Company(1).month(earlier.year, earlier.month))
        _settle(here, ours, company.accounts, name)
        accepted_before, size_before = ours.call("accepted"), here.used_bytes()

        submit = submit_all(f"{name}: submit", entries())
        settle = _settle(here, ours, company.accounts, f"{name}: submit to settled")
        grown_bytes, calls = here.used_bytes() - size_before, here.calls()

        again = submit_all(f"{name}: submit again", entries())
        ours.call("settle")
        if here.calls() != calls:
            raise BenchmarkError(f"{name}: submitting again made {here.calls() - calls} calls")
        gained = {kind: here.fake.call("count", kind) - 1 for kind in MONTHLY_KINDS}
        accepted = ours.call("accepted") - accepted_before
        if accepted != company.records_a_month or set(gained.values()) != {company.accounts}:
            raise BenchmarkError(
                f"{name}: {accepted} records are accepted, and GIS gained {gained}"
            )
    return Cost(submit, submit + settle, again, grown_bytes)


def _last_month() -> date:
    return datetime.now(UTC).date().replace(day=1) - timedelta(days=1)


def _submit(here: Arena, ours: Remote, accounts: int, name: str, entries: Iterable[Entry]) -> Run:
    runs = (
        here.measure(name, accounts, ours, "submit_records", operation, chunk)
        for operation, same in groupby(entries, attrgetter("operation"))
        for chunk in chunks((entry.record for entry in same), RECORDS_PER_CALL)
    )
    return reduce(add, runs)


def _settle(here: Arena, ours: Remote, accounts: int, name: str) -> Run:
    """Run until idle twice, since the first run leaves its control checks to the next."""
    return reduce(add, (here.measure(name, accounts, ours, "settle") for _ in range(2)))


def _figures(name: str, company: Company, cost: Cost) -> Iterator[Figure]:
    records, calls = company.records_a_month, cost.whole.calls
    cpu_seconds = cost.whole.cpu_each * company.accounts
    run = f"{name}, run with {company.accounts:,} accounts"
    yield Figure(f"{run}: calls a record", calls / records)
    yield Figure(f"{run}: CPU ms a record", 1000 * cpu_seconds / records)
    yield Figure(f"{run}: bytes a record", round(cost.grown_bytes / records))
    again = cost.again.cpu_each / cost.submit.cpu_each
    yield Figure(f"{run}: CPU to submit again, over the first submit", again)

    times = SCALED_TO_ACCOUNTS / company.accounts
    rate = GisSettings().requests_per_minute
    scaled = f"{name}, multiplied by {times:g} for {SCALED_TO_ACCOUNTS:,} accounts"
    yield Figure(f"{scaled}: calls", round(calls * times))
    yield Figure(f"{scaled}: hours at {rate:g} calls a minute", calls * times / rate / 60)
    yield Figure(f"{scaled}: CPU minutes", cpu_seconds * times / 60)
    yield Figure(f"{scaled}: GB", cost.grown_bytes * times / 1e9)


@click.command()
@click.argument("accounts", type=click.IntRange(1), required=False)
@click.option("--months", "instead", flag_value="months", help="Compare month 36 with month 1.")
@click.option("--alone", "instead", flag_value="alone", help="Leave out the first release.")
@click.option(
    "--database",
    "databases",
    multiple=True,
    default=[SQLITE],
    type=click.Choice([SQLITE, POSTGRESQL]),
    help="Repeatable. By default SQLite.",
)
@delivery.schemas_option
@delivery.json_option
def main(
    accounts: int | None,
    instead: str | None,
    databases: tuple[str, ...],
    schemas: Path,
    as_json: bool,
) -> None:
    """Measure the billing month of ACCOUNTS accounts: by default 1,000, or 50 with --months."""
    chosen = {"months": ageing.months, "alone": month_alone}.get(instead or "", month)
    usual = 50 if instead == "months" else 1000
    scenario = update_wrapper(partial(chosen, Company(accounts or usual)), chosen)
    options = Options(schemas, databases=databases)
    delivery.run_and_print({chosen.__name__: (scenario, options)}, as_json=as_json)


if __name__ == "__main__":
    main()
