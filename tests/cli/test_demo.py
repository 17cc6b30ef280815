import pytest
from click.testing import CliRunner

from gisrelay.cli import main
from gisrelay.simulations import demo
from gisrelay.simulations.comparison import compare
from tests.support import ORG, PREMISES, account, accounts, deliver, made_up


def test_the_demo_meets_every_fault_and_agrees_with_gis(office):
    shown = office.run("demo").stdout

    for words in ("1008 accounts", "lost-ack", "gateway-page", "crash", "TimedOut", "read-back"):
        assert words in shown
    assert shown.endswith("The report agrees with GIS.\n")
    assert not list(office.folder.iterdir())


def test_the_demo_takes_a_file_of_the_user_s_own(office):
    in_premises = account(3, org=None, Accommodation=[{"PremisesGUID": PREMISES}])
    in_a_room = account(4, org=None, Accommodation=[{"LivingRoomGUID": made_up(4)}])

    *_, comparison = office.json("demo", office.write([account(1), in_premises, in_a_room]))

    assert (comparison["held"], comparison["confirmed"]) == (3, 3)


def test_the_demo_does_not_mistake_a_truthful_unknown_for_a_mismatch(office):
    nameless = accounts(60, AccountNumber=None)

    shown = office.run("demo", office.write([*nameless, account(99, AccountGUID=PREMISES)])).stdout

    assert "reported as unknown: " in shown


def test_the_demo_fails_if_gis_holds_an_account_twice(monkeypatch, tmp_path):
    def forgetful_day(gis):
        gis.assumptions.runs_a_guid_once = False
        gis.script("lost-ack")

    monkeypatch.setattr(demo, "bad_day", forgetful_day)
    monkeypatch.setattr(demo, "accounts", lambda: accounts(2))

    result = CliRunner().invoke(main, ["demo"])

    assert (result.exit_code, "2 doubled" in result.output) == (1, True)


@pytest.mark.parametrize("wrong", ["lost", "doubled", "misreported"])
def test_the_comparison_sees_each_kind_of_mismatch(box, wrong):
    (item,) = deliver(box.relay, account(1))
    gis_id = item.outcome().gis_id
    if wrong == "lost":
        del box.gis.register.accounts[gis_id]
    elif wrong == "doubled":
        box.type_in(account(1))
    else:
        box.type_in(account(1, TotalSquare="7", AccountGUID=gis_id))

    found = compare({(ORG, "1"): account(1)["data"]}, box.relay.results(), box.gis)

    assert (getattr(found, wrong), found.agrees) == (["1"], False)
