"""The how-tos for a month's events, run as they are written on the records of the month's page."""

import json
import re
import shlex

import pytest
from click.testing import CliRunner

from examples.filled_company import SETTINGS
from gisrelay.cli import main
from gisrelay.operations import BUILT_IN
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis, serve
from gisrelay.simulations.fake_gis.kinds.acknowledgments import in_force
from tests.support import ORG, ROOT, blocks


def typed(line):
    done = CliRunner().invoke(main, shlex.split(line.replace("GUID", ORG))[1:])
    assert done.exit_code == 0, done.output
    return done.output


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Place the month's page, follow a how-to, and return the fake."""
    monkeypatch.delenv("GISRELAY_CONFIG", raising=False)
    monkeypatch.chdir(tmp_path)
    gis = FakeGis()

    def run(page):
        recipes = (each.recipe for each in BUILT_IN)
        month = [n.operation for n in recipes if not n.own_book and "Supply" not in n.operation]
        but_debts = blocks("docs/reference/month.md", "json")[:-1]
        for operation, records in zip(month[:-1], but_debts, strict=True):
            (tmp_path / "month.jsonl").write_text(records, "utf-8")
            typed(f"gisrelay submit {operation} month.jsonl --org GUID")
        typed("gisrelay run --until-idle")

        text = (ROOT / "docs/how-to" / page).read_text("utf-8")
        steps = re.findall(r"(?s)```json\n(.*?)```\n\n```sh\n(.*?)```", text)
        assert len(steps) * 4 == text.count("```")
        for records, commands in steps:
            (tmp_path / re.search(r"\S+\.jsonl", commands)[0]).write_text(records, "utf-8")
            for line in commands.splitlines():
                typed(line)
        outcomes = map(json.loads, typed("gisrelay results --json").splitlines())
        assert {each["status"] for each in outcomes} == {"accepted"}
        return gis

    with serve(gis) as url:
        settings = SETTINGS.format(url=url, schemas=json.dumps(str(DEMO_SCHEMAS)))
        (tmp_path / "gisrelay.toml").write_text(settings + "retry = [0.02]\n")
        yield run


def matched(gis):
    return [(each.payment, each.bill, each.kopecks) for each in in_force(gis.register)]


def test_a_flat_is_sold(follow):
    gis = follow("a-flat-is-sold.md")

    (seller, buyer), (meter,), (bill,) = gis.accounts(), gis.held("meter"), gis.held("bill")
    assert ("Closed" in seller.data, "Closed" in buyer.data) == (True, False)
    assert buyer.data["Accommodation"] == seller.data["Accommodation"]
    assert [each.text for each in meter.element.iter("{*}AccountGUID")] == [buyer.guid]
    assert bill.parent == seller.guid


def test_a_meter_is_replaced(follow):
    gis = follow("a-meter-is-replaced.md")

    old, new = gis.held("meter")
    archived = [each.element.find(".//{*}ArchivingReason") is not None for each in (old, new)]
    assert (old.number, new.number, archived) == ("007", "0080", [True, False])
    readings = [(each.parent, each.data["MeteringValue"]) for each in gis.held("reading")]
    assert readings == [(old.guid, "13"), (new.guid, "0.4")]


def test_a_bill_is_withdrawn(follow):
    gis = follow("a-bill-is-withdrawn.md")

    (old, new), (payment,) = gis.held("bill"), gis.held("payment")
    assert ("Withdraw" in old.data, "Withdraw" in new.data) == (True, False)
    assert matched(gis) == [(payment.guid, new.guid, 9050)]


def test_a_payment_is_annulled(follow):
    gis = follow("a-payment-is-annulled.md")

    (old, new), (bill,) = gis.held("payment"), gis.held("bill")
    assert ("CancellationDate" in old.data, "CancellationDate" in new.data) == (True, False)
    assert matched(gis) == [(new.guid, bill.guid, 1010)]
