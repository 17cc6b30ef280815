"""What the commands tell a person who is looking around, or has slipped."""

import json

from gisrelay.simulations.month import BILLS, HOUSES, METERS, Month
from tests.support import HOUSE, ORG, account


def test_describe_fits_a_terminal_and_shows_records_as_they_are_written(office, newest):
    def describe(*arguments, code=0):
        return office.run("describe", *arguments, "--schemas", newest, code=code)

    shown = describe(HOUSES).stdout

    assert max(map(len, shown.splitlines())) <= 100
    assert "context.FIASHouseGuid" in shown
    assert 'State: {"book": N, "code": …}' in shown
    assert "FIASHouseGuid" not in json.loads(describe(BILLS, "--example").stdout)["context"]
    assert "is an export" in describe("exportAccountData", "--element", "X", code=1).stderr


def test_an_export_says_that_it_takes_up_an_earlier_one_and_waits_for_its_lease(office):
    office.fake_gis()
    query, relay = {"FIASHouseGuid": HOUSE}, office.relay()
    earlier = relay.org(ORG).export("exportAccountData", query)
    with relay.ports.store.write() as tx:
        tx.leases.lease(earlier.id, "killed", relay.ports.clock.now() + 2)
    command = ("export", "exportAccountData", office.write([query], "q.json"), "--org", ORG)

    said = office.run(*command).stderr

    assert "Taking up the export that was ordered at" in said
    assert "for its lease to end" in said
    relay.org(ORG).export("exportAccountData", query)
    assert "Taking up" not in office.run(*command, "--fresh").stderr


def test_an_empty_query_file_and_a_late_record_are_named_plainly(office):
    office.fake_gis()
    office.submit([account(1) | {"due": "2020-01-01"}])

    assert "is empty" in office.run("export", "exportAccountData", "-", "--org", ORG, code=1).stderr
    assert "due within 3 days" in office.run("status").stdout


def test_a_file_s_ending_and_successor_are_a_repeat_however_far_apart(office):
    office.fake_gis()
    month = Month(ORG, HOUSE)
    between = [month.meter(str(number)) for number in range(2, 503)]
    lines = [each.record for each in (month.archiving("1"), *between, month.meter("1"))]
    office.run("submit", METERS, office.write(lines))

    assert office.run("submit", METERS, office.write(lines)).stdout.startswith("0 new, 503 unch")
