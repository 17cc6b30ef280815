"""A row that is probably the same thing is a question, and so is an untrustworthy export."""

from datetime import date

import pytest

from gisrelay import ActionError
from gisrelay.domain.recipes.lookalikes import folded
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import PAYMENTS
from tests.month.support import M, given, on_flats_of_another_program, parents, put, send
from tests.support import (
    HOUR,
    HOUSE,
    IMPORT,
    ORG,
    OTHER_HOUSE,
    account,
    accounts,
    deliver,
    standing,
    statuses,
)

DAY_PAID = date(2026, 12, 25)


@pytest.fixture
def anna(box):
    return box.relay.operator("anna", "looked in the portal")


@pytest.fixture
def bill(box):
    items = given(box, *parents("1", "2", up_to="meter"), M.bill("2"), M.bill("1"))
    return items[-1].outcome().gis_id


def numbers(box):
    return [each.number for each in box.gis.accounts()]


def payments(box):
    return len(box.gis.held("payment"))


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("010005", "10005", True),
        ("С1006", "c1006", True),
        ("10 005", "10005", True),
        ("ЛС-007", "лс-7", True),
        ("1О5", "105", True),
        ("100", "10", False),
        ("1005", "105", False),
        ("13", "1з", False),
        ("12а", "12б", False),
    ],
)
def test_numbers_look_alike_by_zeros_case_spaces_and_letters(one, other, alike):
    assert (folded(one) == folded(other)) is alike


def test_a_lookalike_holds_its_record_and_no_other(box):
    row = box.type_in(account("010005"))

    held, other = deliver(box.relay, account(10005), account(10006))
    box.run_for(48 * HOUR)

    assert (held.outcome().status, other.outcome().status) == ("pending", "accepted")
    assert f"GIS holds 010005 ({row.guid})" in held.outcome().reason
    assert numbers(box) == ["010005", "10006"]


def test_a_question_says_when_letters_are_all_that_differ(box):
    box.type_in(account("С1006"))

    (item,) = deliver(box.relay, account("C1006"))

    assert "typed in another alphabet" in item.outcome().reason


def test_the_same_takes_the_row_and_keeps_the_rest(box, anna):
    row = box.type_in(account("010005", LivingPersonsNumber=3))
    (item,) = deliver(box.relay, account(10005))

    anna.resolve_same("10005")
    box.relay.run_until_idle()

    assert (item.outcome().status, item.outcome().gis_id) == ("accepted", row.guid)
    assert (numbers(box), row.data["LivingPersonsNumber"]) == (["10005"], "3")
    assert [each.details["by"] for each in item.history() if each.name == "Answered"] == ["anna"]


def test_new_is_created_beside_the_lookalike_and_is_not_asked_again(box, anna):
    box.type_in(account("010005"))
    deliver(box.relay, account(10005))

    anna.resolve_new("10005")
    box.relay.run_until_idle()
    (update,) = deliver(box.relay, account(10005, TotalSquare="2"))

    assert (update.outcome().status, numbers(box)) == ("accepted", ["010005", "10005"])


def test_one_answer_serves_a_whole_group(box, anna):
    for number in range(1, 31):
        box.type_in(account(f"{number:06}"))
    deliver(box.relay, *accounts(31))

    acted = anna.resolve_same(house=HOUSE)
    box.relay.run_until_idle()

    assert (len(acted.done), len(acted.skipped)) == (30, 1)
    assert (statuses(box.relay), len(numbers(box))) == ({"accepted": 31}, 31)


def test_of_several_lookalikes_one_must_be_named(box, anna):
    _, second = (box.type_in(account(number)) for number in ("01", "001"))
    stranger = box.type_in(account(2))
    (item,) = deliver(box.relay, account(1))

    with pytest.raises(ActionError, match="several lookalikes; name one"):
        anna.resolve_same("1")
    with pytest.raises(ActionError, match="is not among its lookalikes"):
        anna.resolve_same("1", stranger.guid)
    anna.resolve_same("1", second.guid.upper())
    box.relay.run_until_idle()

    assert (item.outcome().gis_id, numbers(box)) == (second.guid, ["01", "1", "2"])


def test_two_records_cannot_be_the_same_as_one_row(box, anna):
    box.type_in(account("001"))
    deliver(box.relay, account("1"), account("01"))

    acted = anna.resolve_same(house=HOUSE)

    assert [each.key for each in acted.done] == ["1"]
    assert "belongs to another record now" in acted.skipped[0].refusal


def test_a_row_that_another_record_owns_is_no_lookalike(box):
    box.type_in(account("01"))

    deliver(box.relay, account("1"), account("01"))

    assert (statuses(box.relay), numbers(box)) == ({"accepted": 2}, ["01", "1"])


def test_a_question_ends_with_a_mended_number_or_a_cancel(box, anna):
    for number in ("01", "02"):
        box.type_in(account(number))
    deliver(box.relay, account(1), account(2))

    deliver(box.relay, account("01", key="1"))
    anna.cancel("2")

    assert (statuses(box.relay), box.gis.sends()) == ({"accepted": 1, "cancelled": 1}, [])


@pytest.mark.parametrize("by", ["a bank", "our earlier program"])
@pytest.mark.parametrize(("answer", "count"), [("resolve_same", 1), ("resolve_new", 2)])
def test_a_payment_that_gis_has_is_held_whoever_reported_it(box, anna, bill, by, answer, count):
    reporter = {} if by == "a bank" else {"by_org": ORG}
    row = box.gis.portal.report_payment(bill, "100", on=DAY_PAID, **reporter)

    (item,) = send(box, M.payment("1"))

    assert (item.outcome().status, payments(box)) == ("pending", 1)
    assert f"100.00 ₽ · 2026-12-25 · {bill} ({row.guid})" in item.outcome().reason

    getattr(anna, answer)(item.key)
    box.relay.run_until_idle()

    assert (item.outcome().status, payments(box)) == ("accepted", count)
    assert item.outcome().gis_id == box.gis.held("payment")[-1].guid


def test_a_payment_of_another_sum_or_day_is_no_lookalike(box, bill):
    box.gis.portal.report_payment(bill, "99", on=DAY_PAID)
    box.gis.portal.report_payment(bill, "100", on=date(2026, 12, 24))

    given(box, M.payment("1"))

    assert payments(box) == 3


@pytest.mark.parametrize("first_is", ["unsent", "in flight", "accepted"])
def test_two_equal_payments_of_ours_both_go(box, bill, first_is):
    if first_is == "in flight":
        box.fault("hang-stored", on=PAYMENTS, seconds=HOUR)
    put(box, M.payment("1"))
    box.run_for({"unsent": 0, "in flight": 600, "accepted": HOUR}[first_is])

    send(box, M.payment("1", serial=2))

    assert (payments(box), statuses(box.relay).keys()) == (2, {"accepted"})


def test_a_restore_without_marks_pays_nothing_twice(box, anna, bill):
    twenty = [M.payment("1", 1 + n // 2, serial=n) for n in range(20)]
    backup = box.back_up()
    given(box, *twenty)
    box.advance(HOUR)
    box.restore(backup, marks=False)
    operator = box.relay.operator("anna")
    operator.resume()

    send(box, *twenty)
    assert payments(box) == 20
    assert len(operator.resolve_same(operation=PAYMENTS).done) == 20
    box.relay.run_until_idle()

    ids = {each.gis_id for each in box.relay.results(operation=PAYMENTS, status="accepted")}
    assert (payments(box), len(ids)) == (20, 20)


@pytest.mark.parametrize("earlier", ["1", "2", None], ids=["same bill", "another bill", "none"])
def test_an_export_that_hides_our_payments_proves_no_absence(box, bill, earlier):
    box.gis.variants.add(Variant.HIDES_OWN_PAYMENTS)
    given(box, *([M.payment(earlier, "5", serial=9)] if earlier else []))
    box.fault("crash", on=PAYMENTS, stored=1)

    (item,) = send(box, M.payment("1"))

    assert (item.outcome().status, payments(box)) == ("unknown", 2 if earlier else 1)
    assert "may not cover it" in item.outcome().reason


@pytest.mark.parametrize("earlier", ["1", "2"], ids=["same bill", "another bill"])
def test_an_export_that_shows_another_payment_of_ours_proves_an_absence(box, bill, earlier):
    given(box, M.payment(earlier, "5", serial=9))
    box.fault("crash", on=PAYMENTS, stored=0)

    (item,) = send(box, M.payment("1"))

    assert (standing(item), payments(box)) == (("accepted", "result"), 2)


def test_a_payment_that_was_read_back_has_the_id_to_annul_it_by(box, bill):
    box.fault("crash", on=PAYMENTS, stored=1)

    read_back, by_result = given(box, M.payment("1")) + given(box, M.payment("2"))

    assert standing(read_back) == ("accepted", "read-back")
    assert [each.outcome().ids for each in (read_back, by_result)] == [
        {"UniqueNumber": f"{serial:032}"} for serial in (1, 2)
    ]


def lag(box, seconds):
    box.gis.assumptions.export_lag_seconds = seconds


def test_an_export_that_lacks_the_house_s_accounts_creates_nothing(box, anna):
    deliver(box.relay, *accounts(3))
    box.type_in(account(4))
    box.advance(HOUR)
    lag(box, 5 * HOUR)

    (item,) = deliver(box.relay, account(4))

    assert (item.outcome().status, len(numbers(box))) == ("pending", 4)
    assert "may lack rows that GIS holds" in item.outcome().reason

    lag(box, 0)
    anna.retry("4")
    box.relay.run_until_idle()

    assert (standing(item), len(numbers(box))) == (("accepted", "snapshot"), 4)


def test_a_read_back_that_lacks_a_known_account_sends_nothing_again(box):
    deliver(box.relay, *accounts(2))
    box.advance(2 * HOUR)
    deliver(box.relay, account(3))
    box.advance(600)
    lag(box, HOUR)
    box.fault("crash", stored=1)

    (item,) = deliver(box.relay, account(4))

    assert (item.outcome().status, len(numbers(box))) == ("unknown", 4)


def test_an_account_that_staff_moved_away_does_not_stop_the_house(box):
    first, *_ = deliver(box.relay, *accounts(3))
    box.type_in(account(1, house=OTHER_HOUSE, AccountGUID=first.outcome().gis_id))
    box.advance(HOUR)

    (item,) = deliver(box.relay, account(4))

    assert item.outcome().status == "accepted"


@pytest.mark.parametrize(("house", "status"), [(HOUSE, "accepted"), (OTHER_HOUSE, "rejected")])
def test_an_account_is_created_only_in_a_house_that_has_its_flat(box, house, status):
    first, second = on_flats_of_another_program(box, 2)
    box.type_in(account(1, Accommodation=first))

    items = deliver(
        box.relay,
        account(1, house=house, Accommodation=first),
        account(2, house=house, Accommodation=second),
    )

    assert [item.outcome().status for item in items] == [status] * 2
    assert numbers(box) == (["1", "2"] if status == "accepted" else ["1"])
    if status == "rejected":
        assert f"the house {OTHER_HOUSE}" in items[0].outcome().errors[0].text


def test_an_operator_cannot_give_a_known_record_its_neighbour_s_row(box, anna):
    (own,) = deliver(box.relay, account(1))
    neighbour = box.type_in(account(2))
    box.fault("hang-running")
    (item,) = deliver(box.relay, account(1, TotalSquare="2"))

    with pytest.raises(ActionError, match=f"GIS holds this record as {own.outcome().gis_id}"):
        anna.resolve_accepted("1", neighbour.guid)

    assert item.outcome().status == "unknown"


def test_cancel_dismisses_a_rejected_record_that_is_obsolete(box, anna):
    box.fault("reject-item", account="1")
    (item,) = deliver(box.relay, account(1) | {"due": "2020-01-10"})
    assert len(anna.cancel(house=HOUSE).skipped) == 1

    anna.cancel("1")

    (outcome,) = box.relay.results()
    assert (item.outcome().status, outcome.status, outcome.due) == ("rejected", "cancelled", None)
    assert box.relay.audit.verify().ok
    assert box.relay.submit_many(IMPORT, [account(1)]).items[0].new


@pytest.mark.parametrize("marks", [True, False])
@pytest.mark.parametrize("hides", [True, False])
def test_after_a_restore_a_payment_goes_only_if_exports_show_ours(box, bill, marks, hides):
    box.gis.variants.update([Variant.HIDES_OWN_PAYMENTS] if hides else [])
    given(box, M.payment("1", "5", serial=9))
    backup = box.back_up()
    given(box, M.payment("1"))
    box.advance(HOUR)
    box.restore(backup, marks=marks)
    box.relay.run_until_idle()
    box.relay.operator("anna").resume()

    lost, new = send(box, M.payment("1"), M.payment("2"))

    assert (lost.outcome().status, payments(box)) == ("pending", 2 if hides else 3)
    assert new.outcome().status == ("pending" if hides else "accepted")
