import pytest

from gisrelay import ActionError, InvalidRecordError
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import BILLS, METERS, PAYMENTS
from tests.comparing.support import diff, drifted, edit, fields, settle
from tests.delivery.test_keeping import export_with, hide_names
from tests.month.support import M, given, parents
from tests.support import (
    CLOSED,
    DAY,
    EXPORT,
    HOUR,
    HOUSE,
    IMPORT,
    ORG,
    OTHER_HOUSE,
    account,
    accounts,
    areas_held,
    count_events,
    deliver,
    exports,
    names,
    sql,
    standing,
    submit,
)

AREA = {"TotalSquare": ("45.5", "50")}


@pytest.fixture
def edited(box):
    """Three accepted accounts. Staff have changed the first, and given it residents."""
    deliver(box.relay, *accounts(3))
    settle(box)
    edit(box, 1, TotalSquare="50", LivingPersonsNumber=3)
    return box


def force(box, *records, operation=IMPORT):
    done = box.relay.submit_many(operation, records, force=True)
    assert not done.refused, done.refused
    box.relay.run_until_idle()
    return done.items


def test_a_neighbours_snapshot_shows_the_drift_and_overwrites_nothing(edited):
    deliver(edited.relay, account(4))

    (outcome,) = edited.relay.results("1")
    assert (outcome.status, fields(outcome.drift)) == ("accepted", AREA)
    assert outcome.reason == "GIS now shows otherwise: TotalSquare: ours 45.5, GIS 50"
    assert [count.drifted for count in edited.relay.summary().counts] == [1]
    assert names(edited.relay.history("1"))[-1] == "Drifted"
    assert not deliver(edited.relay, account(1))[0].new
    assert areas_held(edited.gis)[0] == "50"
    assert edited.relay.audit.verify().ok
    edited.relay.audit.rebuild()
    assert drifted(edited) == {"1": AREA}


def test_the_same_drift_is_noted_once_and_ends_when_staff_put_it_back(edited):
    diff(edited)
    diff(edited)
    edit(edited, 1, TotalSquare="45.5")
    diff(edited)
    assert not drifted(edited)
    assert names(edited.relay.history("1"))[-3:] == ["Settled", "Drifted", "Reconciled"]


def test_a_slow_older_export_does_not_undo_what_a_newer_one_showed(box):
    deliver(box.relay, *accounts(2))
    settle(box)
    box.fault("hang-stored", on=EXPORT, seconds=1000)
    submit(box.relay, account(3))
    box.run_for(5)
    edit(box, 1, TotalSquare="50")
    diff(box)
    box.relay.run_until_idle()
    assert drifted(box) == {"1": AREA}


def test_force_sends_only_what_differs_and_keeps_what_staff_added(edited):
    sent = len(edited.gis.sends(IMPORT))
    items = force(edited, *accounts(3))

    assert [standing(item)[1] for item in items] == ["result", "snapshot", "snapshot"]
    assert len(edited.gis.sends(IMPORT)) == sent + 1
    first = edited.gis.accounts()[0].data
    assert (first["TotalSquare"], first["LivingPersonsNumber"]) == ("45.5", "3")
    assert diff(edited).is_clean


def test_a_field_stays_ours_to_clear_after_a_force_that_sent_nothing(box):
    deliver(box.relay, account(1, HeatedArea="40"))
    settle(box)
    force(box, account(1, HeatedArea="40"))
    deliver(box.relay, account(1))
    assert "HeatedArea" not in box.gis.accounts()[0].data


def test_one_action_repairs_every_record_that_has_drifted(edited):
    edit(edited, 2, TotalSquare=None)
    diff(edited)
    actions = edited.relay.operator("anna").repair(org=ORG)
    edited.relay.run_until_idle()

    assert [each.key for each in actions.done] == ["1", "2"]
    assert areas_held(edited.gis) == ["45.5"] * 3
    assert not drifted(edited)
    with pytest.raises(ActionError, match="not been seen to show it otherwise"):
        edited.relay.operator("anna").repair("3")


def test_an_account_that_staff_closed_stays_closed_and_drifted_until_it_is_reopened(edited):
    edit(edited, 2, Closed=CLOSED)
    force(edited, account(2))
    assert drifted(edited)["2"] == {"closed": ("false", "true")}
    deliver(edited.relay, account(2, Closed={"clear": True}))
    assert "2" not in drifted(edited)


def test_force_never_sends_a_payment_again(box):
    given(box, M.building(), *M.household("1"))
    settle(box)
    box.gis.variants.add(Variant.HIDES_OWN_PAYMENTS)
    (item,) = force(box, M.payment("1").record, operation=PAYMENTS)
    assert not item.new
    assert len(box.gis.held("payment")) == 1


def test_force_corrects_no_bill_and_updates_no_meter_that_is_as_it_was(box):
    given(box, *parents("1", up_to="payment"))
    settle(box)
    for entry in (M.meter("1"), M.bill("1")):
        (item,) = force(box, entry.record, operation=entry.operation)
        assert standing(item) == ("accepted", "snapshot")
        assert len(box.gis.sends(entry.operation)) == 1


def test_a_forced_replacement_that_is_repeated_makes_no_further_meter(box):
    given(box, *parents("1", up_to="reading"))
    job = [M.archiving("1").record, M.meter("1", MeteringDeviceNumber="M-2").record]
    for _ in range(3):
        force(box, *job, operation=METERS)
        settle(box)
    assert len(box.gis.held("meter")) == 2


def test_force_does_not_resend_what_an_operator_declared_rejected(box):
    box.fault("hang-queued")
    submit(box.relay, account(1))
    box.run_for(4 * DAY)
    box.relay.operator("anna").resolve_rejected("1")
    assert not force(box, account(1))[0].new


def test_force_is_refused_where_gis_cannot_be_read(make_box, newest):
    relay = make_box(schemas=newest).relay
    with pytest.raises(InvalidRecordError, match="force: importNotificationData has no recipe"):
        relay.submit_many("importNotificationData", [{}], force=True)
    with pytest.raises(InvalidRecordError, match="an adoption sends nothing"):
        relay.submit_many(IMPORT, [account(1)], force=True, adopt=True)


def test_a_bill_that_someone_withdrew_is_placed_again_by_repair(box):
    given(box, *parents("1", up_to="meter"), M.bill("1"))
    settle(box)
    backup = box.back_up()
    given(box, M.withdrawal("1"))
    box.restore(backup, marks=False)
    settle(box)
    diff(box, None, BILLS)
    assert drifted(box) == {"bill 1 2026-12": {"closed": ("false", "true")}}

    box.relay.operator("anna").repair("bill 1 2026-12")
    box.relay.run_until_idle()

    assert len(box.gis.held("bill")) == 2
    assert diff(box, None, BILLS).is_clean


def test_an_adoption_shows_how_its_data_differs_and_can_then_be_sent(box):
    box.type_in(account(1, TotalSquare="50", LivingPersonsNumber=3))
    box.type_in(account(2))
    box.relay.submit_many(IMPORT, accounts(2), adopt=True)
    box.relay.run_until_idle()
    assert drifted(box) == {"1": AREA}
    assert not box.gis.sends(IMPORT)

    box.relay.operator("anna").repair("1")
    box.relay.run_until_idle()

    assert areas_held(box.gis) == ["45.5"] * 2
    assert box.gis.accounts()[0].data["LivingPersonsNumber"] == "3"


def test_an_adoption_by_id_alone_differs_in_nothing(box):
    row = box.type_in(account(1))
    context = {"FIASHouseGuid": HOUSE}
    item = box.relay.org(ORG).adopt(
        IMPORT, key="1", data={"AccountGUID": row.guid}, context=context
    )
    box.relay.run_until_idle()
    assert (item.outcome().status, item.outcome().drift) == ("accepted", ())


def test_a_lagging_export_shows_no_drift(box):
    deliver(box.relay, account(1))
    settle(box)
    box.gis.assumptions.export_lag_seconds = 200
    deliver(box.relay, account(1, TotalSquare="50"))
    deliver(box.relay, account(2))
    assert "Drifted" not in names(box.relay.history("1"))


def test_a_payer_whom_the_export_withholds_is_no_drift(box, monkeypatch):
    deliver(box.relay, account(1, PayerInfo={"Ind": {"Surname": "Образцова", "FirstName": "Анна"}}))
    settle(box)
    export_with(monkeypatch, hide_names)
    assert diff(box).is_clean


def test_what_staff_typed_is_erased_with_the_record(edited):
    edit(edited, 1, TotalSquare="77.123")
    diff(edited)
    edited.relay.operator("anna").erase("1")
    assert not any(
        b"77.123" in bytes(row[0]) for row in sql(edited.relay, "SELECT content FROM vault")
    )
    assert edited.relay.audit.verify().ok


class TestSchedule:
    @pytest.fixture
    def box(self, make_box, database):
        return make_box(database=database, compare={"organisations": [ORG], "every": DAY})

    def test_each_round_reads_a_house_once_and_notes_the_drift(self, edited):
        edit(edited, 2, Accommodation=[{"FIASHouseGuid": OTHER_HOUSE}])
        before = len(exports(edited.gis))
        edited.run_for(DAY + HOUR)
        assert drifted(edited).keys() == {"1", "2"}
        assert len(exports(edited.gis)) == before + 2  # the house, and the account that left it

    def test_runs_until_idle_make_a_round_only_when_it_is_due(self, edited):
        edited.relay.run_until_idle()
        events = count_events(edited.relay)
        edited.relay.run_until_idle()
        assert (count_events(edited.relay), drifted(edited)) == (events, {})
        edited.advance(DAY)
        edited.relay.run_until_idle()
        assert drifted(edited) == {"1": AREA}


def test_a_round_waits_behind_delivery(make_box):
    box = make_box(compare={"organisations": [ORG], "every": DAY}, gis={"requests_per_minute": 1})
    houses = [f"{n:08x}{HOUSE[8:]}" for n in range(1, 9)]
    deliver(box.relay, *(account(n, house=house) for n, house in enumerate(houses, 1)))
    settle(box)
    box.advance(2 * DAY)
    box.run_for(30)  # the round is ordered, and its first export leaves
    before = len(exports(box.gis))

    (item,) = submit(box.relay, account(9))
    box.run_for(HOUR, until=lambda: item.outcome().status == "accepted")

    assert len(exports(box.gis)) - before <= 3
    box.relay.run_until_idle()
    assert len(exports(box.gis)) - before == len(houses)


def test_a_round_leaves_out_old_months_and_payments(make_box):
    box = make_box(compare={"organisations": [ORG], "every": 40 * DAY})
    given(box, M.building(), *M.household("1"))
    settle(box)

    def round_of_exports():
        before = len(box.gis.requests)
        box.advance(40 * DAY)
        box.relay.run_until_idle()
        return {each.operation for each in box.gis.requests[before:]} - {"getState"}

    lasting = {"exportHouseData", "exportAccountData", "exportMeteringDeviceData"}
    monthly = {"exportMeteringDeviceHistory", "exportPaymentDocumentData"}
    assert round_of_exports() == lasting | monthly
    assert round_of_exports() == lasting
