import pytest

from gisrelay import InvalidRecordError
from gisrelay.simulations.month import BILLS, Month
from tests.month.support import M, altered, codes, given, parents, put, send, texts
from tests.support import HOUSE, ORG, standing

EXPORT = "exportPaymentDocumentData"


@pytest.fixture
def box(box):
    given(box, *parents("1", "2", "3", up_to="meter"))
    return box


def live(gis):
    return sorted(
        (each.number, each.data["ChargeInfo"]["HousingService"]["TotalPayable"])
        for each in gis.held("bill")
        if "Withdraw" not in each.data
    )


def test_15_a_bill_that_is_withdrawn_already_ends_withdrawn_too(box):
    given(box, M.bill("1"), M.bill("2"))
    box.fault("reject-item", on=BILLS, account="B-2", codes=("SRV008070",))

    items = send(box, M.withdrawal("1"), M.withdrawal("2"))

    assert [standing(item) for item in items] == [("accepted", "result")] * 2
    # Its snapshot showed the second bill live, so that one is read and sent once more.
    sent = [each.body.findall("{*}WithdrawPaymentDocument") for each in box.gis.sends(BILLS)[-2:]]
    assert list(map(len, sent)) == [2, 1]


def test_that_code_on_a_correction_is_a_rejection(box):
    given(box, M.bill("1"))
    box.fault("reject-item", on=BILLS, codes=("SRV008070",))

    (item,) = send(box, M.bill("1", 5))

    assert standing(item) == ("rejected", "result")


@pytest.mark.parametrize("at_once", [True, False])
def test_16_a_replacement_waits_behind_a_refused_withdrawal_and_says_why(box, at_once):
    (bill,) = given(box, M.bill("1"))
    box.gis.portal.match_payment(bill.outcome().gis_id)

    (withdrawal,) = (put if at_once else send)(box, M.withdrawal("1"))
    (replacement,) = send(box, M.bill("1", 90))
    box.run_for(10 * 86_400)

    assert (withdrawal.outcome().status, codes(withdrawal)) == ("rejected", ["SRV008071"])
    (shown,) = box.relay.results(replacement.key)
    assert (shown.status, [error.code for error in shown.errors]) == ("pending", ["SRV008071"])
    assert "needs an operator" in shown.reason
    assert "Undo the matching" in shown.hints()[0]
    assert len(box.gis.sends(BILLS)) == 2
    assert live(box.gis) == [("B-1", "100")]

    box.gis.portal.match_payment(bill.outcome().gis_id, matched=False)
    box.relay.operator("anna").retry(replacement.key)
    box.relay.run_until_idle()

    assert live(box.gis) == [("B-1", "90")]
    assert len(box.gis.held("bill")) == 2
    assert box.relay.audit.verify().ok


def test_once_the_replacement_is_cancelled_a_correction_goes(box):
    (bill,) = given(box, M.bill("1"))
    box.gis.portal.match_payment(bill.outcome().gis_id)
    send(box, M.withdrawal("1"), M.bill("1", 90))

    box.relay.operator("anna").cancel(bill.key)
    given(box, M.bill("1", 90))

    assert (live(box.gis), len(box.gis.held("bill"))) == ([("B-1", "90")], 1)


def test_17_a_changed_sum_goes_with_the_stored_id_but_not_after_a_withdrawal(box):
    first, _ = given(box, M.bill("1"), M.bill("2"))
    given(box, M.bill("1"), M.bill("2"))
    assert len(box.gis.sends(BILLS)) == 1

    given(box, M.bill("1", 90), M.bill("2"))
    assert texts(box.gis.sends(BILLS)[-1], "PaymentDocumentID") == [first.outcome().gis_id]

    given(box, M.withdrawal("1"))
    (again,) = given(box, M.bill("1", 90))
    assert texts(box.gis.sends(BILLS)[-1], "PaymentDocumentID") == []
    assert again.outcome().gis_id != first.outcome().gis_id
    assert live(box.gis) == [("B-1", "90"), ("B-2", "100")]


def test_a_bill_its_withdrawal_and_its_replacement_may_come_at_once(box):
    box.gis.assumptions.export_lag_seconds = 290

    given(box, M.bill("1"), M.withdrawal("1"), M.bill("1", 90))

    assert (live(box.gis), len(box.gis.held("bill"))) == ([("B-1", "90")], 2)


def test_18_only_the_bill_whose_total_is_wrong_is_rejected_until_that_is_confirmed(box):
    wrong = M.bill("2", TotalPayableByPD="100.01")

    items = send(box, M.bill("1", TotalPayableByPD="100.00"), wrong, M.bill("3"))

    assert [codes(item) for item in items] == [[], ["INT008165"], []]
    assert b"ConfirmAmountsCorrect" not in box.gis.sends(BILLS)[0].raw
    assert len(box.gis.sends(BILLS)) == 1

    given(box, altered(wrong, context={"ConfirmAmountsCorrect": True}), M.bill("3", 7))

    confirmed = [each for each in box.gis.sends(BILLS) if b"ConfirmAmountsCorrect" in each.raw]
    assert [texts(each, "PaymentDocumentNumber") for each in confirmed] == [["B-2"]]


def test_18_the_same_error_for_the_whole_message_is_narrowed_to_that_bill(box):
    box.fault("crash", on=BILLS, account="B-2", codes=("INT008165",), stored=0, times=None)

    items = send(box, M.bill("1"), M.bill("2"), M.bill("3"))

    assert [codes(item) for item in items] == [[], ["INT008165"], []]
    assert live(box.gis) == [("B-1", "100"), ("B-3", "100")]


def test_a_crashed_batch_is_read_back_and_only_the_rest_goes_again(box):
    box.fault("crash", on=BILLS, stored=2)

    items = given(box, M.bill("1"), M.bill("2"), M.bill("3"))

    assert sorted(item.outcome().basis for item in items) == ["read-back", "read-back", "result"]
    assert {item.outcome().gis_id for item in items} == {each.guid for each in box.gis.held("bill")}
    assert len(box.gis.register.writes) - 7 == 3


@pytest.mark.parametrize("stored", [0, 1])
@pytest.mark.parametrize(
    "change", [M.bill("1", 90), M.withdrawal("1")], ids=["correction", "withdrawal"]
)
def test_a_doubt_about_a_change_is_settled_by_content(box, change, stored):
    given(box, M.bill("1"))
    box.fault("crash", on=BILLS, stored=stored)

    (item,) = given(box, change)

    assert item.outcome().basis == ("read-back" if stored else "result")
    assert len(box.gis.held("bill")[0].writes) == 2


def test_a_bill_without_a_number_is_not_doubled_by_a_doubt(box):
    box.fault("crash", on=BILLS, stored=1)

    given(box, M.bill("1", PaymentDocumentNumber=None), M.bill("2", PaymentDocumentNumber=None))

    assert len(box.gis.held("bill")) == 2


def test_bills_share_a_request_only_with_their_period_and_bank(box):
    november = Month(ORG, HOUSE, month=11).bill("2")
    bank = [{"BankBIK": "040000001", "operatingAccountNumber": "4" * 20}]

    given(
        box,
        M.bill("1"),
        november,
        altered(M.bill("2"), context={"PaymentInformation": bank}),
        M.bill("3"),
    )

    batches = [texts(each, "PaymentDocumentNumber") for each in box.gis.sends(BILLS)]
    assert sorted(batches) == [["B-1", "B-3"], ["B-2"], ["B-2"]]


def test_a_bill_points_at_one_of_several_bank_accounts_by_its_number(box):
    banks = [{"BankBIK": f"04000000{n}", "operatingAccountNumber": "4" * 20} for n in (1, 2)]
    bill = altered(M.bill("1"), context={"PaymentInformation": banks})
    for key, cause in (
        (None, "PaymentInformationKey, DetailsPaymentInformation"),
        (3, "there are 2"),
        ("x", "from 1"),
    ):
        with pytest.raises(InvalidRecordError, match=cause):
            put(box, altered(bill, data={"PaymentInformationKey": key}))

    given(box, altered(bill, data={"PaymentInformationKey": 2}))

    (request,) = box.gis.sends(BILLS)
    assert texts(request, "PaymentInformationKey") == texts(request, "TransportGUID")[1:2]


def test_last_month_s_key_cannot_overwrite_last_month_s_bill(box):
    (bill,) = given(box, M.bill("1"))

    with pytest.raises(InvalidRecordError, match="belongs to the bill for 2026-12"):
        put(box, altered(Month(ORG, HOUSE, 2027, 1).bill("1"), key=bill.key))


def test_a_bill_from_elsewhere_is_withdrawn_by_its_id_or_its_natural_key(box):
    first, _ = given(box, M.bill("1"), M.bill("2"))
    by_id = {"PaymentDocumentID": first.outcome().gis_id}
    box.relay.operator("anna").erase(operation=BILLS)

    given(box, altered(M.withdrawal("1"), data=by_id), M.bill("2", Withdraw=True))

    assert live(box.gis) == []


def test_a_withdrawal_of_nothing_is_rejected_unsent(box):
    (item,) = send(box, M.withdrawal("1"))

    assert (item.outcome().status, codes(item)) == ("rejected", ["gisrelay"])
    assert not box.gis.sends(BILLS)


def test_one_account_that_gis_does_not_know_does_not_spoil_the_others_snapshot(box):
    box.fault("crash", on=EXPORT, codes=("INT002000",), times=2)

    given(box, M.bill("1"), M.bill("2"), M.bill("3"))

    assert [len(texts(each, "AccountGUID")) for each in box.gis.sends(EXPORT)][:2] == [3, 2]


def test_an_operator_resolves_a_bill_with_its_own_kind_of_id(box):
    box.fault("hang-queued", on=BILLS)
    (item,) = send(box, M.bill("1"))
    operator = box.relay.operator("anna")

    with pytest.raises(Exception, match="is not like the ids"):
        operator.resolve_accepted(item.key, "short")
    operator.resolve_accepted(item.key, "00АА000001-01-6121")

    assert box.relay.history("00АА000001-01-6121")[-1].state == "accepted"
