import json
from collections import Counter
from decimal import Decimal

import pytest
from hypothesis import given as for_all
from hypothesis import strategies as st

from gisrelay import InvalidRecordError
from gisrelay.domain.recipes.billing.bill_lines import split
from gisrelay.simulations.everyday_bill import everyday_bill
from gisrelay.simulations.fake_gis.kinds.acknowledgments import in_force
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.matches import MATCHES, match, unmatching
from gisrelay.simulations.month import BILLS, Entry, Month
from gisrelay.simulations.services import BY_KEY, Services
from tests.comparing.support import diff, settle, states
from tests.month.support import M, altered, codes, given, put, send, texts
from tests.support import HOUSE, ORG, blocks, standing

WHOLE = "2856.64"
LINES = [1234, 5000, 15495, 56875, 74040, 133020]
PAYMENTS_EXPORT = "exportNotificationsOfOrderExecution"
WATER, PENALTY = {"book": 51, "code": "1"}, {"book": 329, "code": "1"}
JANUARY = Month(ORG, HOUSE, 2027, 1)
KOPECKS = Variant.MATCHES_IN_KOPECKS


def billed(box, *numbers, paid=WHOLE):
    """Place each flat's everyday bill and one payment of it. Return the first flat's two ids."""
    makers = (M.flat, M.account, lambda n: everyday_bill(M, n), lambda n: M.payment(n, paid))
    items = given(box, M.building(), *(make(n) for n in numbers for make in makers))
    return items[4].outcome().gis_id, items[3].outcome().gis_id


def lines(box):
    return sorted(each.kopecks for each in in_force(box.gis.register))


def sums(box, by="payment"):
    found = Counter()
    for each in in_force(box.gis.register):
        found[getattr(each, by)] += each.kopecks
    return sorted(found.values())


def why(item):
    return " ".join(error.text for error in item.outcome().errors)


def with_a_proven_unit(box):
    billed(box, "1", "9")
    given(box, match(M, "9"), unmatching(M, "9"))


@for_all(st.lists(st.integers(1, 10**7), min_size=1, max_size=12), st.data())
def test_a_split_adds_up_and_gives_no_line_more_than_is_unpaid(unpaid, data):
    kopecks, unpaid = data.draw(st.integers(1, sum(unpaid))), dict(enumerate(unpaid))

    shares = split(kopecks, unpaid)

    assert sum(shares.values()) == kopecks
    assert all(0 < each <= unpaid[key] for key, each in shares.items())


def test_a_payment_is_matched_to_every_line_and_cancelled_on_the_official_schemas(
    make_box, official
):
    box = make_box(schemas=official)
    payment, bill = billed(box, "1")

    (item,) = given(box, match(M, "1"))
    assert (lines(box), item.outcome().gis_id) == (LINES, f"{payment}/{bill}")

    given(box, match(M, "1"), unmatching(M, "1"), unmatching(M, "1"))
    assert (lines(box), len(box.gis.sends(MATCHES))) == ([], 2)
    assert box.relay.audit.verify().ok


def test_a_debt_bill_is_matched_month_by_month(make_box, newest):
    box = make_box(schemas=newest)
    debt = {"Year": 2026, "TotalPayable": "30"}
    debts = [{"MunicipalService": debt | {"Month": n, "ServiceType": WATER}} for n in (9, 10)]
    bill = M.bill("1", ChargeInfo=None, ChargeDebt=debts, CapitalRepairDebt=[debt | {"Month": 9}])
    payments = (M.payment("1", "10"), M.payment("1", "80", 2))
    given(box, M.building(), M.flat("1"), M.account("1"), bill, *payments)

    october = {"MSType": WATER, "amount": 10, "period": "2026-10"}
    given(box, match(M, "1", split=[october]), match(M, "1", 2))

    held = [(n.service.month[1], n.kopecks) for n in in_force(box.gis.register)]
    assert sorted(held) == [(9, 3000), (9, 3000), (10, 1000), (10, 2000)]


@pytest.mark.parametrize("lag", [0, 250])
def test_several_payments_of_one_bill_never_split_the_same_remainder(box, lag):
    box.gis.variants.add(Variant.TAKES_ANY_MATCHED_SUM)
    with_a_proven_unit(box)
    box.gis.assumptions.export_lag_seconds = lag
    given(box, M.payment("1", "1000.01", 2), M.payment("1", "999.99", 3))

    given(box, match(M, "1", 2), match(M, "1", 3), match(M, "1"))

    assert sums(box) == [85664, 99999, 100001]
    assert sums(box, by="service") == LINES


def test_one_payment_goes_over_several_bills_in_the_order_given(box):
    box.gis.variants.add(Variant.TAKES_ANY_MATCHED_SUM)
    _, december = billed(box, "1", "2")
    given(box, everyday_bill(JANUARY, "1"))
    paid = box.gis.portal.report_payment(december, "6000").guid
    box.gis.assumptions.export_lag_seconds = 250

    given(box, *(match(m, n, payment=paid) for m, n in ((M, "2"), (M, "1"), (JANUARY, "1"))))

    assert sums(box, by="bill") == [28672, 285664, 285664]
    (late,) = send(box, match(M, "2", 2, payment={"ref": M.payment("2").record["key"]}))
    assert "the bill has only 0.00 ₽ left" in why(late)


def test_a_negative_line_lowers_what_a_bill_can_take(box):
    bill = everyday_bill(M, "1", recalculation="-290.35")
    given(box, M.building(), M.flat("1"), M.account("1"), bill, M.payment("1", "5000"))

    given(box, match(M, "1"))

    assert sums(box) == [Decimal(bill.record["data"]["TotalPayableByPD"]) * 100]


def test_a_bill_of_another_program_is_matched_beside_what_staff_have_matched(box):
    backup = box.back_up()
    first, bill = billed(box, "1", paid="1400")
    box.restore(backup, marks=False)
    box.gis.portal.match_payment(bill, payment=first)
    second = box.gis.portal.report_payment(bill, "2000").guid
    box.gis.portal.match_payment(bill, payment=second, amount="85.15")

    equal, rest = send(
        box, match(M, "1", payment=first, bill=bill), match(M, "1", 2, payment=second, bill=bill)
    )

    assert (standing(equal), standing(rest)) == (
        ("accepted", "snapshot"),
        ("accepted", "read-back"),
    )
    assert (sums(box), sums(box, by="service")) == ([140000, 145664], LINES)


def test_a_line_that_staff_have_begun_is_not_repeated_but_can_be_cancelled(box):
    payment, bill = billed(box, "1")
    box.gis.portal.match_payment(bill, payment=payment, amount="10")

    (item,) = send(box, match(M, "1"))
    assert (item.outcome().status, lines(box)) == ("rejected", [1000])
    assert "GIS has 10.00 ₽ of this payment" in why(item)

    given(box, match(M, "1", Cancel=True), match(M, "1"))
    assert lines(box) == LINES


def test_the_host_s_own_sum_or_split_is_what_gis_gets(box):
    billed(box, "1", "2")
    own = [{"MSType": WATER, "amount": 100.5}, {"PServiceType": PENALTY, "amount": "12.34"}]

    given(box, match(M, "1", split=own))
    assert lines(box) == [1234, 10050]

    given(box, match(M, "2", amount="0.07"))
    assert sums(box) == [7, 11284]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"amount": 3001}, "the payment has only 3000.00 ₽ left"),
        ({"amount": 2900}, "the bill has only 2856.64 ₽ left"),
        (
            {"split": [{"MSType": WATER, "amount": 155}]},
            "split[0]: that line of the bill has only 154.95",
        ),
        ({"split": [{"MSType": {"book": 51, "code": "2"}, "amount": 1}]}, "has no such line"),
        ({"payment": HOUSE}, "does not show the payment"),
        ({"bill": "10АА000001-01-6121"}, "does not show the bill"),
    ],
)
def test_a_match_that_cannot_be_made_is_rejected_unsent(box, fields, said):
    billed(box, "1", paid="3000")

    (item,) = send(box, match(M, "1", **fields))

    assert (item.outcome().status, box.gis.sends(MATCHES)) == ("rejected", [])
    assert said in why(item)


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        *(
            ({"amount": each}, "data.amount")
            for each in (0, -1, "1.005", "NaN", "1e400", True, [1])
        ),
        ({"bill": None}, "data.bill"),
        ({"bill": "B-1"}, "data.bill"),
        ({"payment": "17"}, "data.payment"),
        ({"Amount": 1}, "data.Amount"),
        ({"Cancel": "perhaps"}, "data.Cancel"),
        ({"split": []}, "data.split"),
        ({"split": [{"amount": 1}]}, "data.split[0]"),
        ({"split": [{"MSType": WATER, "amount": 1}], "amount": 2}, "data.amount"),
    ],
)
def test_bad_data_is_refused_by_its_place(box, fields, place):
    with pytest.raises(InvalidRecordError) as caught:
        put(box, match(M, "1", **fields))

    assert caught.value.problems[0].field == place


def test_a_match_changes_only_by_cancelling_and_has_one_key(box):
    billed(box, "1")
    given(box, match(M, "1", amount=10))

    with pytest.raises(InvalidRecordError, match="cannot change"):
        put(box, match(M, "1", amount=20))
    with pytest.raises(InvalidRecordError, match="match 1 2026-12 #1"):
        put(box, altered(match(M, "1"), key="another"))
    box.gis.assumptions.export_lag_seconds = 250
    given(box, unmatching(M, "1"), match(M, "1", amount=20))

    assert sums(box) == [2000]


@pytest.mark.parametrize(
    ("variants", "imports_wasted"),
    [
        ({Variant.SHOWS_MATCHES_IN_THE_OTHER_UNIT}, 0),
        ({KOPECKS}, 2),
        ({KOPECKS, Variant.SHOWS_MATCHES_IN_THE_OTHER_UNIT}, 2),
        ({KOPECKS, Variant.REFUSES_PARTS_OF_A_KOPECK}, 2),
    ],
)
def test_one_match_finds_the_unit_while_the_others_wait(box, variants, imports_wasted):
    box.gis.variants.update(variants)
    billed(box, "1", "2", "3")

    given(box, *(match(M, n) for n in "123"))

    assert lines(box) == sorted(LINES * 3)
    trial = box.gis.sends(MATCHES)[: imports_wasted + 1]
    assert len({bill for sent in trial for bill in texts(sent, "PaymentDocumentID")}) == 1


@pytest.mark.parametrize("is_checked", [True, False])
def test_the_unit_is_proved_again_each_day(box, is_checked):
    box.gis.variants.add(KOPECKS)
    with_a_proven_unit(box)
    box.run_for(86_400)
    box.gis.variants.clear()
    box.gis.variants.update([] if is_checked else [Variant.TAKES_ANY_MATCHED_SUM])

    given(box, match(M, "1"))

    assert lines(box) == LINES


@pytest.mark.parametrize("variants", [(), (Variant.REFUSES_A_REPEATED_MATCH,), (KOPECKS,)])
@pytest.mark.parametrize("stored", [0, 2, 6])
def test_after_a_crash_no_line_is_doubled(box, variants, stored):
    box.gis.variants.update([*variants, Variant.TAKES_ANY_MATCHED_SUM])
    billed(box, "1")
    box.fault("crash", on=MATCHES, stored=stored)

    given(box, match(M, "1"))

    assert lines(box) == LINES
    if KOPECKS not in variants:
        assert sum(len(each.items) for each in box.gis.sends(MATCHES)) == 12 - stored


def test_a_match_with_a_refused_line_is_taken_back_and_rejected(box):
    with_a_proven_unit(box)
    box.fault("reject-item", on=MATCHES, codes=("SRV008076",))

    (item,) = send(box, match(M, "1"))

    assert (item.outcome().status, codes(item), lines(box)) == ("rejected", ["SRV008076"], [])


def test_a_trial_that_no_export_shows_is_not_sent_again_and_holds_the_others_back(box):
    billed(box, "1", "2")
    box.run_for(30 * 86_400)
    box.gis.assumptions.export_lag_seconds = 20 * 86_400

    items = send(box, match(M, "1"), match(M, "2"))

    assert sorted(item.outcome().status for item in items) == ["pending", "unknown"]
    assert any("decides what is to be sent" in str(item.outcome().reason) for item in items)
    assert box.relay.audit.verify().ok
    assert lines(box) == LINES


def test_a_restore_doubles_no_line(box):
    billed(box, "1")
    put(box, match(M, "1"))
    backup = box.back_up()
    box.fault("crash", on=MATCHES, stored=2)
    box.run_for(500)
    assert len(lines(box)) == 2

    box.restore(backup, marks=False)
    box.relay.run_until_idle()

    assert lines(box) == LINES


def test_a_restored_match_waits_for_exports_to_show_its_new_payment(box):
    billed(box, "1", paid="10")  # this payment proves that exports list ours
    item, _ = put(box, match(M, "1", 2), M.payment("1", WHOLE, 2))
    box.restore(box.back_up(), marks=False)
    box.gis.assumptions.export_lag_seconds = 290

    box.run_for(86_400)

    assert (next(box.relay.results(item.key)).status, lines(box)) == ("accepted", LINES)


@pytest.mark.parametrize("change", [M.withdrawal("1"), M.bill("1", 90)])
def test_a_matched_bill_names_the_match_to_cancel(box, change):
    billed(box, "1")
    given(box, match(M, "1"))

    (item,) = send(box, change)
    assert (item.outcome().status, len(box.gis.sends(BILLS))) == ("rejected", 1)
    assert 'under "match 1 2026-12 #1"' in why(item)

    put(box, unmatching(M, "1"))
    box.relay.operator("anna").retry(item.key)
    box.relay.run_until_idle()
    assert [each.status for each in box.relay.results(item.key)] == ["accepted"]


def test_a_cancellation_a_correction_and_a_new_match_go_in_order(box):
    box.gis.variants.add(Variant.CORRECTION_CHANGES_ID)
    billed(box, "1")
    given(box, match(M, "1"))
    box.gis.assumptions.export_lag_seconds = 250

    given(box, unmatching(M, "1"), everyday_bill(M, "1", penalty="0"), match(M, "1"))

    assert lines(box) == LINES[1:]


def test_cancelling_what_staff_have_cancelled_sends_nothing(box):
    payment, bill = billed(box, "1")
    given(box, match(M, "1"))
    box.gis.portal.match_payment(bill, payment=payment, matched=False)

    (item,) = given(box, unmatching(M, "1"))

    assert (standing(item), len(box.gis.sends(MATCHES))) == (("accepted", "snapshot"), 1)


def in_the_schema_s_form(box, payment, bill, amount, key="raw"):
    line = {"PaymentDocumentID": bill, "HSType": box.gis.books.guid(50, 1), "Amount": amount}
    data = {"NotificationsOfOrderExecutionGUID": payment, "PaymentDocumentAck": line}
    return Entry(MATCHES, {"org": ORG, "key": key, "context": {}, "data": data})


def test_a_record_in_the_schema_s_form_goes_as_it_is_and_only_once(box):
    payment, bill = billed(box, "1", paid="100")
    reads = len(box.gis.sends(PAYMENTS_EXPORT))
    raw = in_the_schema_s_form(box, payment, bill, "40")

    given(box, raw)
    given(box, raw)
    assert (lines(box), len(box.gis.sends(PAYMENTS_EXPORT))) == ([4000], reads)
    with pytest.raises(InvalidRecordError, match="schema's own form"):
        put(box, altered(match(M, "1"), key="raw"))

    given(box, altered(match(M, "1", Cancel=True), key="raw"))
    assert lines(box) == []


@pytest.mark.parametrize(
    ("amount", "variants", "held"),
    [
        ("999999", [], []),
        ("60", [], [6000]),
        ("40", [], [4000, 4000]),
        ("40", [Variant.REFUSES_A_REPEATED_MATCH], [4000]),
        ("40", [KOPECKS], [40, 40]),
    ],
)
def test_the_fake_matches_no_more_than_was_paid(box, amount, variants, held):
    box.gis.variants.update(variants)
    ids = billed(box, "1", paid="100")

    send(box, *(in_the_schema_s_form(box, *ids, amount, key) for key in "ab"))

    assert lines(box) == held


def test_a_match_costs_little_more_than_one_export(box):
    numbers = [str(n) for n in range(1, 41)]
    billed(box, *numbers)
    box.run_for(600)
    before = box.gis.calls

    given(box, *(match(M, n) for n in numbers))

    assert box.gis.calls - before == 94


def test_a_payment_that_exports_hide_is_not_matched_blindly(box):
    billed(box, "1")
    box.run_for(600)
    box.gis.variants.add(Variant.HIDES_OWN_PAYMENTS)

    (item,) = send(box, match(M, "1"))

    assert (item.outcome().status, box.gis.sends(MATCHES)) == ("rejected", [])
    assert "`retry` once it does" in why(item)
    box.gis.variants.clear()
    box.relay.operator("anna").retry(item.key)
    box.relay.run_until_idle()
    assert lines(box) == LINES


def test_a_bare_cancellation_of_a_rejected_match_asks_for_the_payment_and_the_bill(box):
    billed(box, "1")

    _, item = send(box, match(M, "1", amount="99999"), unmatching(M, "1"))

    assert why(item).startswith("this key has no match; give the payment and the bill")


def test_an_erased_match_is_no_longer_named_in_a_bill_s_error(box):
    billed(box, "1")
    (matched,) = given(box, match(M, "1"))
    (item,) = send(box, M.withdrawal("1"))

    box.relay.operator("anna").erase(matched.key)

    assert why(item).startswith("the bill is matched to a payment. Cancel the match")
    assert box.relay.audit.verify().ok


def test_the_page_s_program_and_split_run_as_they_stand(box, capsys):
    exec(*blocks("docs/reference/matching.md", "python"), {})
    billed(box, "1")
    given(box, match(M, "1", **json.loads(*blocks("docs/reference/matching.md", "json"))))

    assert (capsys.readouterr().out, lines(box)) == ("accepted\n", [1234, 10050])


def test_a_split_names_our_services_by_key_even_after_they_have_changed(box):
    services = Services(ORG)
    placed = (M.building(), M.flat("1"), M.account("1"), everyday_bill(M, "1", BY_KEY))
    given(box, *services.everyday(), *placed, M.payment("1"))
    given(box, services.municipal("water", "Холодная вода"))
    own = [{"MSType": {"ref": "water"}, "amount": 7}, {"ASType": {"ref": "intercom"}, "amount": 3}]

    given(box, match(M, "1", split=own))

    held = [(each.service.kind, each.kopecks) for each in in_force(box.gis.register)]
    assert held == [("MSType", 700), ("ASType", 300)]


def test_a_house_s_diff_has_its_matches_that_name_no_house(box):
    billed(box, "1")
    (item,) = given(box, Entry(MATCHES, match(M, "1").record | {"context": {}}))

    lines = box.relay.org(ORG).diff(MATCHES, house=HOUSE).lines

    assert [(line.key, line.state) for line in lines] == [(item.key, "same")]


@pytest.mark.parametrize("withdrawal_waits_first", [True, False])
def test_a_withdrawal_does_not_wait_for_a_match_whose_payment_waits_for_the_next_bill(
    box, withdrawal_waits_first
):
    given(box, M.building(), M.flat("1"), M.account("1"), M.bill("1"))
    (early,) = send(box, match(M, "1"))
    replaced = (send if withdrawal_waits_first else put)(box, M.withdrawal("1"), M.bill("1", 90))

    (payment,) = send(box, M.payment("1"))

    assert [each.outcome().status for each in (*replaced, payment)] == ["accepted"] * 3
    assert (early.outcome().status, lines(box)) == ("rejected", [])  # it meant the old bill


def test_diff_tells_a_match_that_staff_cancelled_from_one_that_we_did(box):
    payment, bill = billed(box, "1", "2")
    theirs, ours = given(box, match(M, "1"), match(M, "2"))
    given(box, unmatching(M, "2"))
    box.gis.portal.match_payment(bill, payment=payment, matched=False)
    settle(box)

    found = diff(box, None, MATCHES)

    assert (states(found), found.gaps) == ({theirs.key: "only-ours", ours.key: "same"}, [])


def test_a_match_that_waited_behind_a_withdrawal_in_doubt_goes_on_once_that_is_requeued(box):
    billed(box, "1")
    settle(box)
    early, withdrawal = put(box, match(M, "1"), M.withdrawal("1"))
    box.restore(box.back_up(), marks=False)
    box.fault("hang-queued", on="exportPaymentDocumentData", seconds=1800)

    for _ in range(3):
        box.run_for(600)
        box.relay.operator("anna").resume()
    box.run_for(86_400)

    statuses = [next(box.relay.results(each.key)).status for each in (early, withdrawal)]
    assert statuses == ["accepted", "rejected"]  # the match is in the withdrawal's way
