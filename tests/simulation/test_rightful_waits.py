"""The checks allow these waits, doubts and sums, and no others like them."""

import pytest

from gisrelay.application.references import parent_version
from gisrelay.domain.matching import trust
from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.matches import MATCHES, match
from gisrelay.simulations.month import PAYMENTS, READINGS
from gisrelay.simulations.payment_records import annulment
from gisrelay.simulations.trials.households import number_of, two_readings
from gisrelay.simulations.trials.runs import run_steps
from gisrelay.simulations.trials.steps import Hand, Script, Wait
from tests.simulation.scenes import BILL, METER, QUICK, M, N, hand
from tests.support import DAY, HOUR


def broken(*steps):
    return [each.invariant for each in run_steps([*steps, Wait(DAY)], QUICK).violations]


@pytest.mark.parametrize(("by_serial", "expected"), [(True, []), (False, ["settles"])])
def test_only_a_number_may_wait_for_an_archiving_with_no_successor(mutation, by_serial, expected):
    mutation.setattr(
        parent_version, "as_meant", lambda _uow, parent, _child: None if parent.current else parent
    )
    unknown = [Script(Fault.CRASH, READINGS, stored=0), *hand(two_readings(M, N))]
    reading = M.reading(N)
    by_number = frozenset({(M.org, reading.record["key"])} if by_serial else ())

    steps = [*METER, *unknown, *hand(M.archiving(N)), Hand((reading,), by_number=by_number)]

    assert broken(*steps) == expected


@pytest.mark.parametrize(("annulled_first", "expected"), [(True, []), (False, ["settles"])])
def test_a_payment_is_a_witness_until_it_is_annulled(mutation, annulled_first, expected):
    mutation.setattr(trust, "choose_witness", lambda _: None)
    other = number_of(1)
    witness = M.payment(other)
    paid = hand(M.flat(other), M.account(other), M.bill(other), witness)
    annulled = hand(annulment(witness))
    lost = [Script(Fault.CRASH, PAYMENTS, stored=0), *hand(M.payment(N)), Wait(DAY)]

    steps = [*annulled, *lost] if annulled_first else [*lost, *annulled]

    assert broken(*BILL, *paid, *steps) == expected


def test_a_hung_match_need_not_take_up_what_an_annulment_has_freed_since():
    first, second = M.payment(N, "70"), M.payment(N, "60", 2)
    hangs = Script(Fault.HANG_RUNNING, MATCHES, seconds=5 * HOUR)
    matched = [*hand(first, second), *hand(match(M, N)), hangs, *hand(match(M, N, 2))]

    assert broken(*BILL, *matched, *hand(annulment(first))) == []
