"""Each console page's time at 30,000 records and at 300,000: `python -m benchmarks.console`.

Delivering that many takes minutes. So 1,000 accounts are really delivered to the fake GIS, over a
quarter of them into trouble, and SQL then copies their rows under new ids and multiplies the
counters. The copies lie in houses of their own. Those of events and vault rows have no
content, and so only lengthen tables and indexes. The pages of single records and messages are those
of real ones.
"""

import statistics
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from flask import request
from flask.testing import FlaskClient

from benchmarks import console_work
from gisrelay.api.input_files.reports import Choices
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.queries.reports import moment
from gisrelay.console import User, create_app
from gisrelay.domain.days import MOSCOW, day_of
from gisrelay.relay import Relay
from gisrelay.simulations import samples
from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.sandbox import Sandbox

DELIVERED = 1_000
SIZES = (30_000, 300_000)
ROUNDS = 25
MOST_RATIO = 2

# Each table's columns that get a copy's suffix.
DERIVED = {"records": ("record", "key"), "work": ("subject",), "claims": ("record", "claim")}
DERIVED |= {"house_index": ("record",), "houses": ("house",)}
_OTHERS = {
    "aliases": ("message", "guid"),
    "settlements": ("record",),
    "vault": ("ref", "stream"),
    "stored_events": ("originator_id",),
}
_NEW_ORG = "00000000-0000-4000-8000-000000000001"
_TIMING = {"give_up_after": 3600}
_EMPTIED = ("state", "content", "secret")
_ELSEWHERE = {"house_index": {"place": "place + i"}, "houses": {"house": "'~' || house || i"}}
_COUNTS = {
    "tallies": "records",
    "causes": "records",
    "dues": "records",
    "hours": "items",
    "holdups": "jobs",
}


def deliver(box: Sandbox, accounts_each: int) -> None:
    """Deliver ten houses, all due today: one hangs, one is rejected, one waits for premises."""
    due = moment(box.now).astimezone(MOSCOW).date().isoformat()
    town = list(samples.town(seed=1, orgs=2, houses_each=5, accounts_each=accounts_each))
    for number, record in enumerate(town):
        record["due"] = due
        if number < accounts_each:
            record["data"]["Accommodation"] = [{"PremisesGUID": {"ref": "a flat"}}]
    box.fault("hang-running")
    box.fault("reject-item", times=accounts_each)
    assert not box.relay.submit_many(IMPORT, town).refused
    box.relay.run_until_idle()
    console_work.prepare(box)


def multiply(relay: Relay, times: int, tables: dict[str, tuple[str, ...]], like: Relay) -> None:
    """Make the tables so many times longer. Their columns are read from `like`, on SQLite."""
    numbers = f"WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {times})"
    with like.ports.store.read() as tx:
        listing = "SELECT name FROM pragma_table_info(?) WHERE name <> 'position'"
        columns = {
            table: [name for (name,) in tx.sql.execute(listing, [table])] for table in tables
        }
    with relay.ports.store.write() as tx:
        for table, names in columns.items():
            changed = dict.fromkeys(_EMPTIED, "''") | {n: f"{n} || '~' || i" for n in tables[table]}
            changed |= _ELSEWHERE.get(table, {})
            values = ", ".join(changed.get(name, name) for name in names)
            copies = f"{numbers} SELECT {values} FROM {table} CROSS JOIN n"
            tx.sql.execute(f"INSERT INTO {table} ({', '.join(names)}) {copies}")
        for statement in console_work.copying(numbers):
            tx.sql.execute(statement)
        for table, count in _COUNTS.items():
            tx.sql.execute(f"UPDATE {table} SET {count} = {count} * {times}")


def pages(relay: Relay, size: int) -> dict[str, str]:
    """Return the address of each page to be timed. Call it before `multiply`."""
    hung = next(iter(list(relay.results(status="unknown"))))
    stream = hung.id.partition(":")[0]
    message = next(each.message for each in relay.history(stream) if each.name == "Acked")
    with relay.ports.store.read() as tx:
        row = next(iter(list(tx.records.select(Selection(key=hung.key)))))

    def group(cause: str, **more: object) -> str:
        return urlencode({"cause": cause, "operation": IMPORT, **more})

    month = day_of(row.since)[:7]
    later = group("hung", after=size // 4, after_org=hung.org)

    later_house = urlencode({"from_org": hung.org, "from_house": "~"})

    def listed(status: str, at: float) -> str:
        place = {"after": size // 2, "after_at": at, "after_org": hung.org}
        return "/records?" + urlencode({"status": status, "after_operation": IMPORT, **place})

    draft, submitted = (_upload(relay, hung.org, row.house) for _ in range(2))
    revision = relay.input_files.details(submitted).file.revision
    relay.input_files.drafts.confirm(submitted, revision, "benchmark")

    return {
        "overview": "/",
        "overview of one organisation": f"/?org={hung.org}",
        "needs attention": "/attention",
        "a group of unknown records": f"/records?{group('hung')}",
        "a later page of it": f"/records?{later}",
        "a group of waiting records": f"/records?{group('record')}",
        "accepted records": "/records?status=accepted",
        "a later page of unknown ones": listed("unknown", row.since),
        "rejected records of a period": f"/records?status=rejected&start=0&end={row.since}",
        "records due soon": "/records?status=soon",
        "a later page of them": listed("soon", row.due or 0),
        "confirming a bulk action": f"/act/resend?{group('hung')}",
        "search by a key's beginning": f"/search?q={hung.key[:1]}",
        "search by a flat": "/search?" + urlencode({"q": "кв. 1"}),
        "search by GUID": f"/search?q={message}",
        "search by house": f"/search?q={row.house}",
        "the board": f"/board?period={month}",
        "a later page of houses": f"/board?org={hung.org}&period={month}&{later_house}",
        "a house's report": f"/report?org={hung.org}&house={row.house}&period={month}",
        "records with no house": f"/board/houseless?org={hung.org}&period={month}",
        "a record": f"/record/{stream}",
        "a message": f"/message/{message}",
        "recent uploads": f"/files?org={hung.org}",
        "an upload's columns": f"/files/{draft}/reading",
        "an upload's preview": f"/files/{draft}",
        "an upload's progress": f"/files/{submitted}",
        "an upload's records": f"/files/{submitted}/records?status=pending",
        **console_work.pages(relay),
        "a limited user's overview": f"/?org={hung.org}&only={hung.org}&only={_NEW_ORG}",
        "their search by others' keys": f"/search?q={hung.key[:1]}&only={_NEW_ORG}",
        "their search by others' house": f"/search?q={row.house}&only={_NEW_ORG}",
    }


def _upload(relay: Relay, org: str, house: str) -> str:
    rows = ["Account number,Account type", *(f"9000{number},UO" for number in range(10))]
    content = "\n".join(rows).encode()
    return relay.input_files.drafts.add("a.csv", content, Choices(org, house=house), "benchmark")


def client_of(relay: Relay) -> FlaskClient:
    """Return a client that calls the console directly, with no socket.

    Its user is limited to the organisations that an address names as `only`, if it names any.
    """

    def login(_: object) -> User:
        return User("benchmark", may_act=True, orgs=request.args.getlist("only") or None)

    return create_app(relay, login=login, secret="not a secret at all").test_client()


def main() -> None:
    """Time each page at both sizes alternately, so that a busy machine slows both alike."""
    with ExitStack() as stack:
        folder, sites = Path(stack.enter_context(TemporaryDirectory())), []
        for size in SIZES:
            box = stack.enter_context(Sandbox(database=folder / f"{size}.db", timing=_TIMING))
            deliver(box, DELIVERED // 10)
            sites.append((client_of(box.relay), pages(box.relay, size)))
            multiply(box.relay, size // DELIVERED, DERIVED | _OTHERS, box.relay)

        sys.stdout.write(f"{'median ms':32}{SIZES[0]:>9,}{SIZES[1]:>9,}{'ratio':>7}\n")
        ratios = []
        for name in sites[0][1]:
            rounds = [[_time_ms(client, at[name]) for client, at in sites] for _ in range(ROUNDS)]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            ratios.append(large / small)
            sys.stdout.write(f"{name:32}{small:9.1f}{large:9.1f}{ratios[-1]:7.2f}\n")
    sys.exit(max(ratios) > MOST_RATIO)


def _time_ms(client: FlaskClient, address: str) -> float:
    began = time.perf_counter()
    status = client.get(address).status_code
    assert status in (200, 302), (address, status)
    return (time.perf_counter() - began) * 1000


if __name__ == "__main__":
    main()
