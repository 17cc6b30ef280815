"""Rule 17: the first accepted record of each recipe is read back."""

from gisrelay.simulations.fake_gis.variants import Variant
from tests.comparing.support import edit, settle
from tests.month.support import M, given
from tests.support import (
    DAY,
    EXPORT,
    IMPORT,
    OTHER_HOUSE,
    account,
    accounts,
    deliver,
    exports,
    submit,
)


def test_it_is_made_once_after_the_grace_period_and_holds_no_run_open(box):
    began = box.now
    deliver(box.relay, *accounts(3))
    assert box.now - began < 300
    assert len(exports(box.gis)) == 1

    settle(box)
    assert len(exports(box.gis)) == 2
    deliver(box.relay, account(4))
    box.run_for(DAY)
    assert len(exports(box.gis)) == 3
    assert not box.relay.summary().paused


def test_a_check_that_hangs_holds_no_run_open(box):
    deliver(box.relay, account(1))
    box.advance(DAY)
    box.fault("hang-running", on=EXPORT, times=None)
    began = box.now
    box.relay.run_until_idle()
    assert len(exports(box.gis)) == 2
    assert box.now - began < 60


def test_other_content_pauses_the_operation_and_shows_both(box):
    deliver(box.relay, account(1))
    edit(box, 1, TotalSquare="45")  # as if GIS rounded it
    settle(box)

    (pause,) = box.relay.summary().paused
    assert (pause.org, pause.operation, pause.next_probe) == (None, IMPORT, None)
    assert (
        pause.detail == "GIS accepted '1', but shows other content: TotalSquare: ours 45.5, GIS 45"
    )
    assert b"TotalSquare>45" in box.relay.history(pause.message, raw=True)[-1].received
    (item,) = submit(box.relay, account(2))
    box.run_for(DAY)
    assert item.outcome().reason == "paused: the control check failed"
    given(box, M.building())

    box.relay.operator("anna").resume(operation=IMPORT)
    box.run_for(DAY)
    assert item.outcome().status == "accepted"
    assert not box.relay.summary().paused
    assert box.relay.audit.verify().ok


def test_an_export_that_lacks_the_record_pauses_the_operation(box):
    box.gis.assumptions.export_lag_seconds = DAY
    deliver(box.relay, account(1))
    settle(box)
    (pause,) = box.relay.summary().paused
    assert pause.detail == "GIS accepted '1', but its export did not show that content"


def test_a_record_that_staff_moved_leaves_the_check_to_the_next(box):
    deliver(box.relay, *accounts(3))
    edit(box, 1, Accommodation=[{"FIASHouseGuid": OTHER_HOUSE}])
    settle(box)
    deliver(box.relay, account(4))
    edit(box, 4, TotalSquare="45")
    settle(box)
    assert "'4'" in box.relay.summary().paused[0].detail


def test_a_check_that_waits_out_a_step_of_the_clock_holds_no_run_open(box):
    deliver(box.relay, account(1))
    box.step_clock(DAY)
    began = box.now
    box.relay.run_until_idle()
    assert box.now - began < 60


def test_a_record_that_changes_first_leaves_the_check_to_the_next(box):
    deliver(box.relay, account(1))
    box.advance(200)
    deliver(box.relay, account(1, TotalSquare="50"))
    settle(box)
    deliver(box.relay, account(2))
    edit(box, 2, TotalSquare="45")
    settle(box)
    assert "'2'" in box.relay.summary().paused[0].detail


def test_a_record_that_we_have_moved_since_is_not_missed_in_its_old_house(box):
    deliver(box.relay, account(1))
    deliver(box.relay, account(1, house=OTHER_HOUSE))
    box.advance(DAY)
    settle(box)
    assert not box.relay.summary().paused


def test_a_record_that_is_erased_first_pauses_nothing(box):
    deliver(box.relay, account(1))
    box.relay.operator("anna").erase("1")
    settle(box)
    assert not box.relay.summary().paused
    assert not box.relay.summary().parked


def test_every_recipe_passes_on_every_way_that_gis_may_behave(make_box, official):
    box = make_box(schemas=official)
    box.gis.variants |= set(Variant)
    given(box, M.building(), *M.household("1"))
    before = len(box.gis.requests)
    settle(box)
    assert len({each.operation for each in box.gis.requests[before:]} - {"getState"}) == 6
    assert not box.relay.summary().paused
