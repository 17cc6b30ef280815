"""Each of these once broke an invariant."""

from gisrelay.simulations.month import METERS
from tests.month.support import M, given, parents, send


def test_a_child_waits_for_a_rejected_successor_and_does_not_take_the_ended_row(box):
    given(box, *parents("1", up_to="reading"))
    given(box, M.archiving("1"))
    box.fault("reject-item", on=METERS)
    send(box, M.meter("1", MeteringDeviceNumber="new"))

    (reading,) = send(box, M.reading("1"))
    assert reading.outcome().reason.endswith("which is rejected")

    (successor,) = given(box, M.meter("1", MeteringDeviceNumber="newer"))
    assert [each.parent for each in box.gis.held("reading")] == [successor.outcome().gis_id]
