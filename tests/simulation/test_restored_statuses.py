"""A new account's status after a restore forgot its import, and staff closed or moved it."""

import pytest

from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.trials.steps import (
    Alter,
    Alteration,
    Await,
    BackUp,
    Restore,
    Script,
    Submit,
    Version,
    Wait,
)
from gisrelay.simulations.trials.trial import Trial
from tests.simulation.scenes import QUICK
from tests.support import DAY, HOUR


@pytest.mark.parametrize(
    ("how", "status"), [(Alteration.CLOSE, "accepted"), (Alteration.MOVE, "superseded")]
)
def test_only_an_account_that_is_out_of_sight_counts_as_never_applied(how, status):
    neighbour = [Submit((Version(0),)), Wait(HOUR)]
    forgotten = [Submit((Version(2),)), BackUp(), Wait(HOUR), Alter(how, pick=0), Wait(HOUR)]
    with Trial(QUICK) as trial:
        trial.play(*neighbour, *forgotten, Restore(), Await("Requeued"))
        trial.play(Submit((Version(2, 2),)), Wait(DAY))

        heard = trial.ledger.heard.items()
        assert [n.status for ((_, key), _), n in heard if key == "CANARY-2"] == [status, "accepted"]
        assert trial.finish() == []


def test_a_resend_that_gis_forgets_may_go_to_an_operator_if_staff_edit_its_row():
    first, second = Version(0, payer=0), Version(0, payer=0, clears=True)
    forgotten = [Submit((second,)), BackUp(), Wait(HOUR), Alter(pick=0)]  # types the heated area
    lost = [Script(Fault.FORGET), Await("TimedOut")]
    with Trial(QUICK) as trial:
        trial.play(Submit((first,)), Wait(HOUR), *forgotten, Restore(), *lost)
        trial.play(Alter(pick=1), Wait(DAY))  # types the total area

        (outcome,) = trial.box.relay.results()
        assert outcome.reason == "needs an operator: GIS holds other content"
        assert trial.finish() == []
