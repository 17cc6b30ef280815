"""The two examples of three months leave in GIS exactly what they meant, whatever strikes."""

from collections import Counter
from decimal import Decimal

import pytest

from examples import management_company, supplier
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, Fault
from gisrelay.simulations.fake_gis.kinds import acknowledgments, bills, supply_contracts
from gisrelay.simulations.fake_gis.portal import BANK_ORG
from gisrelay.simulations.fake_gis.variants import Variant

FAULTS = {Fault.LOST_ACK, Fault.CRASH, Fault.HANG_RUNNING, Fault.POLL_PAGE}
STRAY_CODES = {"INT002000", "SRV999999"}  # of a crash: nothing else may need the clerk's retry
OTHERWISE = {
    Variant.CORRECTION_CHANGES_ID,
    Variant.MATCHES_IN_KOPECKS,
    Variant.TAKES_ANY_MATCHED_SUM,
    Variant.STRICT_ANNULMENTS,
    Variant.FILTERS_BY_ORDER_DATE,
    Variant.REFUSES_HOUSE_TO_SUPPLIER,
    Variant.ADDRESS_RESULT_LACKS_ID,
}

COMPANY = {
    "accounts": [
        ("4001", "1", "open"),
        ("4002", "2", "2026-02-20"),
        ("4003", "3", "open"),
        ("4004", "2", "open"),
    ],
    "meters": [
        ("M-1", "4001", "archived"),
        ("M-2", "4004", "in use"),
        ("M-3", "4003", "in use"),
        ("M-4", "4001", "in use"),
    ],
    "readings": {
        "M-1": ["01-20 4.5", "02-10 6"],
        "M-2": ["01-20 4.5", "02-20 7", "03-20 10"],
        "M-3": ["01-20 4.5", "02-20 9.5", "03-20 13.5"],
        "M-4": ["02-20 2.25", "03-20 6.25"],
    },
    "services": ["Видеодомофон", "Освещение подъездов", "Холодная вода"],
    # Each bill in force, with its account, its total, and the sum that each payment has matched.
    "bills": [
        ("4001-1", "4001", "2139.30", ["2139.30 of 2139.30"]),
        ("4001-2", "4001", "2107.58", ["2107.58 of 2107.58"]),
        ("4001-3", "4001", "2118.15", ["2118.15 of 2118.15"]),
        ("4002-1", "4002", "2139.30", ["1000.01 of 1000.01", "1139.29 of 1139.29"]),
        ("4002-2", "4002", "2067.04", ["2067.04 of 2067.04"]),
        ("4003-1", "4003", "2139.30", ["2139.30 of 2500.00"]),
        ("4003-2", "4003", "2160.45", ["360.70 of 2500.00"]),
        ("4003-3", "4003", "2118.15", []),
        ("4004-3", "4004", "2075.85", ["2075.85 of 2075.85"]),
    ],
    "withdrawn": ["4002-3"],
    "payments": [
        ("4001", "2107.58", "ours", "in force"),
        ("4001", "2118.15", "ours", "in force"),
        ("4001", "21181.50", "ours", "annulled"),
        ("4001", "2139.30", "ours", "in force"),
        ("4002", "1000.01", "bank", "in force"),
        ("4002", "1139.29", "bank", "in force"),
        ("4002", "2067.04", "bank", "in force"),
        ("4002", "2075.85", "ours", "in force"),
        ("4003", "2500.00", "ours", "in force"),
        ("4003", "500.00", "bank", "annulled"),
    ],
    "contracts": [],
}
SUPPLIER = {
    "accounts": [("7001", "1", "open"), ("7002", "2", "2026-03-20"), ("7003", "3", "open")],
    "meters": [("W-1", "7001", "in use"), ("W-2", "7002", "in use"), ("W-3", "7003", "in use")],
    "readings": {
        "W-1": ["01-20 4.5", "02-20 8.25", "03-20 12"],
        "W-2": ["01-20 3", "02-20 5", "03-20 6"],
        "W-3": ["02-20 6", "03-20 11.5"],
    },
    "services": ["Питьевая вода"],
    "bills": [
        ("7001-1", "7001", "190.35", ["190.35 of 190.35"]),
        ("7001-2", "7001", "158.63", ["100.00 of 100.00"]),
        ("7001-3", "7001", "158.63", ["158.63 of 158.63"]),
        ("7002-1", "7002", "126.90", ["126.90 of 126.90"]),
        ("7002-2", "7002", "84.60", ["84.60 of 84.60"]),
        ("7002-3", "7002", "42.30", []),
        ("7003-2", "7003", "253.80", ["253.80 of 300.00"]),
        ("7003-3", "7003", "232.65", []),
    ],
    "withdrawn": [],
    "payments": [
        ("7001", "100.00", "ours", "in force"),
        ("7001", "158.63", "ours", "in force"),
        ("7001", "190.35", "ours", "in force"),
        ("7002", "126.90", "bank", "in force"),
        ("7002", "84.60", "bank", "in force"),
        ("7003", "300.00", "bank", "in force"),
    ],
    "contracts": [("D-1", "2027-12-31", ["1", "3"])],
}


def roubles(amount):
    assert Decimal(amount) * 100 % 1 == 0
    return f"{Decimal(amount):.2f}"


def held_by(gis, org):
    """Read the fake's own state, which the relay has no part in."""
    named = gis.register.named

    def number(thing, field):
        return named[thing.element.findtext(f".//{{*}}{field}")].number

    def each(kind, describe):
        return sorted(map(describe, gis.held(kind, org)))

    matched = Counter()
    for line in acknowledgments.in_force(gis.register):
        matched[line.bill, line.payment] += line.kopecks / 100

    def bill(it):
        shares = (
            f"{roubles(amount)} of {roubles(named[payment].data['Amount'])}"
            for (paid, payment), amount in matched.items()
            if paid == it.guid
        )
        total = roubles(bills.sum_of_lines(it.element))
        return it.number, named[it.parent].number, total, sorted(shares)

    def payment(it):
        reporter = {org: "ours", BANK_ORG: "bank"}[it.data["orgPPAGUID"]]
        state = "annulled" if "CancellationDate" in it.data else "in force"
        return named[it.parent].number, roubles(it.data["Amount"]), reporter, state

    def meter(it):
        state = "in use" if it.element.find(".//{*}ArchivingReason") is None else "archived"
        return it.number, number(it, "AccountGUID"), state

    def account(it):
        closed = it.data.get("Closed", {}).get("CloseDate", "open")
        return it.number, number(it, "PremisesGUID"), closed

    def contract(it):
        flats = sorted(n.number for n in supply_contracts.addresses(gis.register, it))
        return it.number, it.data["SupplyResourceContract"]["ComptetionDate"], flats

    def readings(it):
        taken = (n.data for n in gis.register.under("reading", it.guid))
        return it.number, sorted(f"{n['DateValue'][5:]} {n['MeteringValue']}" for n in taken)

    live = [n for n in gis.held("bill", org) if not bills.is_withdrawn(n.element)]
    return {
        "accounts": each("account", account),
        "meters": each("meter", meter),
        "readings": dict(each("meter", readings)),
        "services": each("service", lambda it: it.number),
        "bills": sorted(map(bill, live)),
        "withdrawn": sorted({n.number for n in gis.held("bill", org)} - {n.number for n in live}),
        "payments": each("payment", payment),
        "contracts": each("supply-contract", contract),
    }


def check(example, meant, schemas, seed, variants=()):
    with example.flaky_gis(schemas, seed) as world:
        world.gis.variants.update(variants)
        billing = example.Billing(world.relay)
        for month in (example.january, example.february, example.march):
            month(billing, world)
        outcomes = list(billing.org.results())
        everything = list(world.relay.outcomes())

    assert [each for each in outcomes if each.status != "accepted"] == []
    assert held_by(world.gis, example.ORG) == meant
    errors = (error for each in everything for error in each.errors)
    assert {each.code for each in errors} <= STRAY_CODES
    assert set(world.gis.director.played) == FAULTS
    assert "read-back" in {each.basis for each in outcomes}
    assert not world.gis.turned_away


BOTH = pytest.mark.parametrize(
    ("example", "meant"),
    [(management_company, COMPANY), (supplier, SUPPLIER)],
    ids=["company", "supplier"],
)


@BOTH
def test_gis_ends_with_what_was_meant_under_each_official_package(example, meant, official):
    check(example, meant, official, seed=int(official.name[:2]))


@BOTH
def test_it_does_if_gis_behaves_otherwise_wherever_that_is_unknown(example, meant):
    check(example, meant, DEMO_SCHEMAS, seed=1, variants=OTHERWISE)


@pytest.mark.parametrize("example", [management_company, supplier])
def test_an_example_exits_1_and_says_so_if_a_record_is_rejected(example, monkeypatch, capsys):
    def rejected(billing, world):
        billing.org.submit("importPaymentDocumentData", key="none", data={"Withdraw": True})
        world.relay.run_until_idle()

    for month in ("january", "february", "march"):
        monkeypatch.setattr(example, month, rejected)

    assert example.main() == 1
    assert "1 rejected importPaymentDocumentData" in capsys.readouterr().out
