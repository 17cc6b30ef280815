"""A database goes on under another schema package."""

import shutil

import pytest

import gisrelay
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis, serve
from tests.support import FAST, account, deliver, statuses, submit


@pytest.fixture
def connect(tmp_path):
    gis = FakeGis()
    with serve(gis) as url:

        def connect(schemas):
            settings = {"url": url, "schemas": schemas, "requests_per_minute": 60_000}
            return gisrelay.connect(database=tmp_path / "relay.db", gis=settings, timing=FAST)

        connect.gis = gis
        yield connect


def test_a_newer_package_sends_what_waits_and_nothing_that_was_accepted(connect, shared, newest):
    with connect(shared / "schemas/13.2.7.1") as relay:
        deliver(relay, account(1))
        submit(relay, account(2))

    with connect(newest) as relay:
        deliver(relay, account(1), account(2))

        assert [(each.status, each.item) for each in relay.results()] == [("accepted", 1)] * 2
    assert len(connect.gis.sends()) == len(connect.gis.accounts()) == 2


def test_a_waiting_record_is_not_sent_without_a_field_that_the_new_package_lacks(connect, tmp_path):
    newer = shutil.copytree(DEMO_SCHEMAS, tmp_path / "newer")
    types = newer / "house-management/types.xsd"
    types.write_bytes(types.read_bytes().replace(b'"LivingPersonsNumber"', b'"Persons"'))
    with connect(DEMO_SCHEMAS) as relay:
        submit(relay, account(1, LivingPersonsNumber=3))

    with connect(newer) as relay:
        relay.run_until_idle()

        assert (statuses(relay), connect.gis.sends()) == ({"pending": 1}, [])
        (parked,) = relay.summary().parked
        assert "these schemas have no Account.LivingPersonsNumber" in parked.traceback

    with connect(DEMO_SCHEMAS) as relay:
        relay.operator("anna").retry(parked.subject)
        relay.run_until_idle()

        assert statuses(relay) == {"accepted": 1}
    assert connect.gis.accounts()[0].data["LivingPersonsNumber"] == "3"
