"""Mistakes in comparing with GIS, each with a scene that shows it."""

from dataclasses import replace

from gisrelay.actors.supervisor import Supervisor
from gisrelay.application.comparing import diff, schedule
from gisrelay.application.comparing.drift import DriftWatch
from gisrelay.domain.matching import differences, drift, trust
from gisrelay.domain.timing import Timing
from gisrelay.simulations.fake_gis import Assumptions
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.trials.steps import (
    Alter,
    Alteration,
    Await,
    Edit,
    Kill,
    RunDiff,
    Submit,
    Version,
    Wait,
)
from tests.simulation.harm_mutants import submit
from tests.simulation.mutating import Catch, wrap
from tests.simulation.scenes import BILL, METER, QUICK, M, N, hand
from tests.support import DAY

LAGGING = replace(QUICK, assumptions=Assumptions(export_lag_seconds=290))
SCHEDULED = replace(QUICK, compare={"organisations": [M.org], "every": 2 * DAY})
HIDING = replace(QUICK, variants=(Variant.HIDES_OWN_PAYMENTS,))
EVERY_KIND = [*METER, *hand(M.reading(N), M.bill(N))]


def overlooking_a_field(name):
    """Return the mistake of leaving one field out of every comparison."""

    def mistake(patch):
        def between(real, *args):
            return [each for each in real(*args) if not each.field.endswith(name)]

        wrap(patch, differences, "between", between)

    mistake.__name__ = f"overlooking_{name}"
    return mistake


def a_drift_that_never_ends(patch):
    wrap(patch, DriftWatch, "differences_of", lambda real, *args: real(*args) or None)


def a_round_that_misses_a_moved_account(patch):
    patch.setattr(schedule, "look_for_moved", lambda *_: None)


def a_diff_that_compares_no_field(patch):
    patch.setattr(diff._Comparer, "_differences", lambda *_: ())  # noqa: SLF001


def judging_by_a_lagging_export(patch):
    def can_judge(real, record, export, now):
        return real(record, export._replace(lags_to=now), now)

    wrap(patch, drift, "can_judge", can_judge)


def a_control_check_that_does_not_wait(patch):
    judging_by_a_lagging_export(patch)
    patch.setattr(Timing, "shown_by", lambda _, at: at)


def comparing_fields_that_the_record_leaves_out(patch):
    def between(real, subject, content, row):
        return real(subject, replace(content, cleared=("LivingPersonsNumber", "HeatedArea")), row)

    wrap(patch, differences, "between", between)


def a_diff_that_trusts_every_export(patch):
    patch.setattr(trust, "is_missing", lambda *_: False)


def a_diff_whose_worker_delivers(patch):
    def start(real, *args, **options):
        real(*args, **options | {"focus": None})

    wrap(patch, Supervisor, "__init__", start)


def missed(field, source="its drift"):
    return Catch("drift-shows", f"staff changed {field}, but {source}")


UNCAUSED = Catch("true-drift", "which nobody else wrote")
UPDATED = [*submit(), Submit((Version(1, area=2),)), Await("Settled")]

DRIFT_MISTAKES = [
    *(
        (overlooking_a_field(name), missed(name), QUICK, [*EVERY_KIND, Alter()])
        for name in ("TotalArea", "MeteringDeviceModel", "MeteringValue")
    ),
    (
        overlooking_a_field("closed"),
        missed("closed"),
        QUICK,
        [*submit(), Alter(Alteration.CLOSE)],
    ),
    (
        a_drift_that_never_ends,
        Catch("drift-shows", "which GIS holds as accepted"),
        QUICK,
        [*submit(), Alter(), RunDiff(), Alter(Alteration.PUT_BACK)],
    ),
    (
        a_round_that_misses_a_moved_account,
        missed("FIASHouseGuid", "the round"),
        SCHEDULED,
        [*submit(), Alter(Alteration.MOVE)],
    ),
    (
        a_diff_that_compares_no_field,
        missed("TotalSquare", "diff says same"),
        QUICK,
        [*submit(payer=0), Alter()],
    ),
    (judging_by_a_lagging_export, UNCAUSED, LAGGING, [*UPDATED, Submit((Version(2),))]),
    # The lagging export shows a value that staff did type, but our update has replaced it.
    (
        judging_by_a_lagging_export,
        UNCAUSED,
        LAGGING,
        [*submit(payer=0), Alter(), Wait(600), *UPDATED[2:], Submit((Version(2),))],
    ),
    (comparing_fields_that_the_record_leaves_out, UNCAUSED, QUICK, [*submit(payer=0), Edit()]),
    (
        a_control_check_that_does_not_wait,
        Catch("true-drift", "failed the control check, though nobody changed it"),
        LAGGING,
        submit(),
    ),
    (
        a_diff_that_trusts_every_export,
        Catch("true-diffs", "only-ours, but GIS holds it"),
        HIDING,
        [*BILL, *hand(M.payment(N))],
    ),
    (
        a_diff_whose_worker_delivers,
        Catch("true-diffs", "a diff sent"),
        QUICK,
        [*submit(), Kill(DAY), Submit((Version(1, area=2),)), RunDiff(), RunDiff()],
    ),
]
