"""Takes a billing month through a flaky fake GIS on loopback, then checks what that GIS holds.

    python examples/billing_month.py [SCHEMAS]

`Month` only writes the records; docs/reference/month.md shows each as JSON.
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import gisrelay
from gisrelay.simulations import month as kinds
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis, serve
from gisrelay.simulations.month import Entry, Month

ORG = "0a000000-0000-4000-8000-000000000001"
HOUSE = "0b000000-0000-4000-8000-000000000001"
FLATS = [str(number) for number in range(1, 13)]
DECEMBER = Month(ORG, HOUSE, 2026, 12)

# GIS's minutes, shrunk to fractions of a second.
TIMING = {"poll": [0.02], "retry": [0.05], "grace": 0.1}


def make_flaky(gis: FakeGis) -> None:
    """Have each import lose an Ack, then store part of a batch and report only a crash."""
    imports = (kinds.HOUSES, kinds.ACCOUNTS, kinds.METERS, kinds.READINGS, kinds.BILLS)
    for operation in (*imports, kinds.PAYMENTS, kinds.DEBT_ANSWERS):
        gis.script("lost-ack", on=operation)
        gis.script("crash", on=operation, stored=5, times=2)
    gis.script("poll-page", on=None, times=5)


def deliver(relay: gisrelay.Relay, entries: list[Entry]) -> None:
    """Submit records, and work until nothing more can be done."""
    for operation, record in entries:
        relay.org(ORG).submit(
            operation, key=record["key"], context=record["context"], data=record["data"]
        )
    relay.run_until_idle()


def bill_the_month(relay: gisrelay.Relay) -> None:
    """Submit a month's records as a billing system would, and then its corrections."""
    everything = [DECEMBER.building(), *(each for n in FLATS for each in DECEMBER.household(n))]
    everything.remove(DECEMBER.payment("2"))
    deliver(relay, everything[::-1])  # children first: the order does not matter

    correction, withdrawal = DECEMBER.bill("1", "90.50"), DECEMBER.withdrawal("2")
    answers = [DECEMBER.debt_answer(request.gis_id) for request in relay.incoming()]
    deliver(relay, [correction, withdrawal, *answers])


def differences(relay: gisrelay.Relay, gis: FakeGis) -> list[str]:
    """List where GIS holds something else than the relay reports, or than we meant to send."""
    held = {
        kinds.HOUSES: [*gis.held("house"), *gis.held("premises")],
        kinds.ACCOUNTS: gis.held("account"),
        kinds.METERS: gis.held("meter"),
        kinds.BILLS: gis.held("bill"),
        kinds.PAYMENTS: gis.held("payment"),
        kinds.DEBT_ANSWERS: gis.held("debt-request"),
    }
    bills = {
        bill.number: "withdrawn"
        if "Withdraw" in bill.data
        else bill.data["ChargeInfo"]["HousingService"]["TotalPayable"]
        for bill in held[kinds.BILLS]
    }
    checks = {
        "statuses": ({each.status for each in relay.results()}, {"accepted"}),
        "bills": (bills, {f"B-{n}": "100" for n in FLATS} | {"B-1": "90.5", "B-2": "withdrawn"}),
        "readings": (
            Counter((each.parent, each.data["MeteringValue"]) for each in gis.held("reading")),
            Counter((meter.guid, "12.5") for meter in held[kinds.METERS]),
        ),
        "answers": ([each.data["responseStatus"] for each in held[kinds.DEBT_ANSWERS]], ["Sent"]),
    }
    for operation, things in held.items():
        reported = Counter(each.gis_id for each in relay.results(operation=operation))
        checks[operation] = (Counter(each.guid for each in things), reported)
    return [f"{name}: {found} != {due}" for name, (found, due) in checks.items() if found != due]


def main(schemas: Path = DEMO_SCHEMAS) -> int:
    """Run the month against a fake GIS, print what happened, and return the exit code."""
    gis = FakeGis(schemas)
    make_flaky(gis)
    gis.portal.raise_debt_request(ORG, HOUSE)

    with (
        TemporaryDirectory() as folder,
        serve(gis) as url,
        gisrelay.connect(
            database=Path(folder, "month.db"),
            gis={"url": url, "schemas": schemas, "requests_per_minute": 60_000},
            timing=TIMING,
            incoming={"debt_requests": [ORG]},
        ) as relay,
    ):
        bill_the_month(relay)
        bases = Counter((each.operation, str(each.basis)) for each in relay.results())
        wrong = differences(relay, gis)

    for (operation, basis), count in sorted(bases.items()):
        print(f"{count:3} {operation}, by {basis}")
    print(f"{len(gis.requests)} calls, {gis.director.played.total()} faults.")
    print("\n".join(wrong) or "GIS holds exactly what was meant, once each.")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
