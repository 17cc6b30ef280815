"""A match that follows the annulment of another payment of its bill."""

from gisrelay.simulations.matches import match
from gisrelay.simulations.payment_records import annulment
from tests.month.support import M, given
from tests.month.test_matching import WHOLE, billed, sums


def test_it_takes_what_the_annulment_has_freed_although_exports_lag(box):
    billed(box, "1", paid="1000")
    given(box, match(M, "1"), M.payment("1", WHOLE, serial=2))
    box.run_for(3600)
    box.gis.assumptions.export_lag_seconds = 280

    given(box, annulment(M.payment("1")))
    given(box, match(M, "1", serial=2))

    assert sums(box) == [285664]
