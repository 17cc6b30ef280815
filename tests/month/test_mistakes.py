"""Input that cannot be right is named for what it is, and stops nothing else."""

from datetime import datetime

import pytest

from gisrelay import ActionError, InvalidRecordError
from gisrelay.domain.days import deadline
from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.simulations.month import ACCOUNTS, BILLS, METERS, READINGS, Month
from tests.month.support import M, altered, given, parents, put, send
from tests.support import DAY, HOUSE, ORG, OTHER_HOUSE, account, standing


def error(item):
    assert standing(item) == ("rejected", "reference")
    return item.outcome().errors[0].text


@pytest.mark.parametrize("make", [Month.bill, Month.reading])
def test_another_period_cannot_take_the_key_of_one_that_still_waits(box, make):
    (december,) = send(box, make(M, "1"))

    with pytest.raises(InvalidRecordError, match="another key"):
        put(box, altered(make(Month(ORG, HOUSE, 2027, 1), "1"), key=december.key))
    assert december.outcome().status == "pending"


def test_a_recipe_that_fails_on_a_line_refuses_that_line(make_box):
    class Fussy(Accounts):
        def ours(self, content):
            1 / int(content.data["AccountNumber"])
            return super().ours(content)

    done = make_box(recipes=[Fussy]).relay.submit_many(ACCOUNTS, [account(0), account(1)])

    assert "the recipe Fussy failed on it with ZeroDivisionError" in str(done.refused[0].error)
    assert [item.key for item in done.items] == ["1"]


def test_a_date_with_an_offset_ends_at_midnight_there():
    end = datetime.fromisoformat("2026-12-31T23:59:59+07:00")

    assert deadline("2026-12-31+07:00", "due") == end.timestamp()


def test_only_text_with_no_offset_means_the_whole_day_by_midnight():
    start = datetime.fromisoformat("2026-12-31T00:00:00+03:00")

    assert deadline("2026-12-31T00:00:00", "due") == deadline("2026-12-31", "due")
    for moment in (start.isoformat(), start, start.replace(tzinfo=None)):
        assert deadline(moment, "due") == start.timestamp()


@pytest.mark.parametrize(("due", "cause"), [("2026-W50", "like"), ("9999-12-31", "in the years")])
def test_a_bad_due_date_gets_its_own_cause(due, cause):
    with pytest.raises(InvalidRecordError, match=f"must be {cause}"):
        deadline(due, "due")


def test_a_reading_must_be_in_its_meter_s_house(box):
    given(box, *parents("1", up_to="reading"))

    (item,) = send(box, Month(ORG, OTHER_HOUSE).reading("1"))

    assert HOUSE in error(item)


def test_a_house_is_no_flat(box):
    (house,) = given(box, M.building())

    (item,) = send(box, M.account("1", Accommodation=[{"PremisesGUID": {"ref": house.key}}]))

    assert "which has no PremisesGUID" in error(item)


def test_a_circle_of_references_is_rejected(box):
    def naming(number, other):
        return M.bill(number, AccountGuid={"ref": f"bill {other} 2026-12", "operation": BILLS})

    first, second = sorted(send(box, naming("1", "2"), naming("2", "1")), key=standing)

    assert "waits for this record in turn" in error(second)
    assert first.outcome().reason.endswith("which is rejected")


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (altered(M.flat("1"), context={"element": None}), "context.element: is left out"),
        (M.building(State={"code": "1"}), "State.book: is required"),
    ],
)
def test_a_refusal_says_what_is_missing(box, entry, expected):
    with pytest.raises(InvalidRecordError, match=expected):
        put(box, entry)


def test_a_reading_is_not_resolved_with_an_id(box):
    given(box, *parents("1", up_to="reading"))
    box.fault("hang-running", on=READINGS)
    (item,) = put(box, M.reading("1"))
    box.run_for(5 * DAY, until=lambda: item.outcome().status == "unknown")

    with pytest.raises(ActionError, match="no id"):
        box.relay.operator("anna").resolve_accepted(item.key, HOUSE)


@pytest.mark.parametrize(
    ("operation", "field"), [(BILLS, "PaymentDocumentID"), (METERS, "MeteringDeviceRootGUID")]
)
def test_an_adoption_needs_the_id_or_the_natural_key_and_says_so(box, operation, field):
    *_, meter, bill = given(box, *parents("1", up_to="reading"), M.bill("1"))
    gis_id = (bill if operation == BILLS else meter).outcome().gis_id
    box.relay.operator("anna").erase(operation=operation)
    org, house = box.relay.org(ORG), {"FIASHouseGuid": HOUSE}
    with pytest.raises(InvalidRecordError, match=f"which is known by .*{field}"):
        org.adopt(operation, key="x", context=house, data={})

    item = org.adopt(operation, key="x", context=house, data={field: gis_id})
    box.relay.run_until_idle()

    assert (standing(item), item.outcome().gis_id) == (("accepted", "adoption"), gis_id)


def test_a_reading_with_no_date_is_not_adopted(box):
    record = M.reading("1").record
    value = record["data"]["OneRateDeviceValue"]["CurrentValue"][0]
    value.update(DateValue=None)

    done = box.relay.submit_many(READINGS, [record], adopt=True)

    assert "DateValue: is required" in str(done.refused[0].error)


def test_a_query_may_not_choose_its_page(box):
    with pytest.raises(InvalidRecordError, match=r"query\.Page: is set by gisrelay"):
        box.relay.export(
            "exportNsiPagingItem", {"RegistryNumber": 2, "ListGroup": "NSI", "Page": 3}
        )


def test_a_signature_is_not_offered_as_a_field(make_box, newest):
    with pytest.raises(InvalidRecordError, match="FIASHouseGuid") as caught:
        make_box(schemas=newest).relay.org(ORG).export("exportAccountData", {})

    assert "Signature" not in str(caught.value)
