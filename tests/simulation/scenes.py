"""Shared steps and conditions for tests that script a billing month."""

from dataclasses import replace

from gisrelay.simulations.trials.conditions import Conditions
from gisrelay.simulations.trials.households import month_of, number_of
from gisrelay.simulations.trials.steps import Hand, Wait
from tests.support import DAY, HOUR

M, N = month_of(0), number_of(0)
QUICK = Conditions(timing={"give_up_after": HOUR}, page_size=1)
WITH_FEEDS = replace(
    QUICK, incoming={"readings": [M.org], "debt_requests": [M.org], "every": DAY / 2}
)


def hand(*entries):
    """Return the steps that submit the entries, and give the relay an hour to deliver them."""
    return [Hand(entries), Wait(HOUR)]


ACCOUNT = hand(M.building(), M.flat(N), M.account(N))
METER = [*ACCOUNT, *hand(M.meter(N))]
BILL = [*ACCOUNT, *hand(M.bill(N))]
TWINS = hand(M.payment(N), M.payment(N, serial=2))
