import shutil

import pytest

import gisrelay
from gisrelay.simulations.sandbox import Sandbox
from tests.audit.support import OTHER_PAYER, PAYER
from tests.support import DAY, OTHER_ORG, account, deliver


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A database with a bit of everything in it, under several seals, and its last anchor."""
    path = tmp_path_factory.mktemp("finished") / "relay.db"
    with Sandbox(database=path) as box:
        anna = box.relay.operator("anna", "seen in the portal")
        box.fault("lost-ack")
        box.fault("crash", stored=1)
        box.fault("reject-item", account="7003")
        deliver(
            box.relay,
            account(7001, PayerInfo=PAYER),
            account(7002, PayerInfo=OTHER_PAYER),
            account(7003),
        )
        anna.pause(org=OTHER_ORG)
        anna.resume()
        box.advance(DAY)
        anna.retry("7003")
        box.fault("hang-stored", seconds=4000)
        deliver(
            box.relay,
            account(7001, PayerInfo=PAYER, TotalSquare="50"),
            account(8001, org=OTHER_ORG),
        )
        box.advance(DAY)
        deliver(box.relay, account(8002, org=OTHER_ORG))
        anna.erase("8002")
        return path, box.relay.audit.seal()


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copy(finished[0], tmp_path / "copy.db")


@pytest.fixture
def relay(copy):
    with gisrelay.connect(database=copy) as relay:
        yield relay
