import pytest

from gisrelay.simulations.fake_gis.elements import every, has, text, texts
from gisrelay.simulations.fake_gis.portal import BANK_ORG
from gisrelay.simulations.fake_gis.variants import Variant
from tests.fake_gis.client import error_of
from tests.support import ORG, OTHER_ORG, made_up


def exported(client, **query):
    return client.call("exportPaymentDocumentData", query)


def payments(client, **paid):
    return client.call("exportNotificationsOfOrderExecution", {"SupplierIDs": paid})


def test_a_bill_comes_back_in_the_exports_own_form(client):
    account = client.account()
    (line,) = client.bills(client.bill(account))

    shown = exported(client, Year=2026, Month=12, AccountGUID=account)
    assert text(shown, ".//PaymentDocumentID") == text(line, "UniqueNumber") == "00АА000001-01-0001"
    assert texts(shown, ".//TotalPayable") == ["60.00", "40.00"]
    assert text(shown, ".//TotalPayableByPD") == "100.00"
    assert text(shown, ".//PaymentInformation/operatingAccountNumber") == "4" * 20
    assert has(shown, ".//Expose")
    assert error_of(exported(client, Year=2026, Month=11, AccountGUID=account)) == "INT002012"


def test_a_known_number_needs_its_id_within_its_account_and_month(client):
    account = client.account()
    bill_id = client.issue(account)
    again, corrected = client.bill(account), client.bill(account, amounts=[5])

    assert error_of(client.bills(again)[0]) == "SRV008096"
    assert not error_of(client.bills(again, Month=11)[0])
    assert client.issue(client.account(4002))
    assert (
        text(client.bills(corrected | {"PaymentDocumentID": bill_id})[0], "UniqueNumber") == bill_id
    )
    shown = exported(client, PaymentDocumentID=bill_id)
    assert texts(shown, ".//TotalPayableByPD") == ["5.00", "100.00"]
    assert [has(row, "Withdraw") for row in every(shown, "*/PaymentDocument")] == [False, True]


def test_a_correction_may_get_a_new_id(client):
    client.gis.variants.add(Variant.CORRECTION_CHANGES_ID)
    account = client.account()
    old = client.issue(account)

    (line,) = client.bills(client.bill(account, amounts=[5], PaymentDocumentID=old))

    assert text(line, "UniqueNumber") not in ("", old)
    assert has(exported(client, PaymentDocumentID=old), ".//Withdraw")


def test_an_export_may_fail_for_its_size_or_in_one_row(client):
    accounts = [client.account(4001), client.account(4002)]
    client.issue(accounts[0])
    query = {"Year": 2026, "Month": 12, "AccountGUID": accounts}

    client.gis.register.unexportable.add(accounts[1])
    rows = every(exported(client, **query), "exportPaymentDocResult")
    assert list(map(error_of, rows)) == ["", "SRV999102"]

    client.gis.register.max_bill_export_bytes = 100
    assert text(exported(client, **query), "ErrorMessage/ErrorCode") == "SRV999101"


@pytest.mark.parametrize("total", ["TotalPayableByPD", "TotalPayableByChargeInfo"])
def test_a_total_must_be_the_sum_of_the_lines_unless_it_is_confirmed(client, total):
    account = client.account()
    right = client.bill(account, "B1", **{total: "100"})
    wrong = client.bill(account, "B2", **{total: "100.01"})

    assert list(map(error_of, client.bills(right, wrong))) == ["", "INT008165"]
    assert not error_of(client.bills(wrong, ConfirmAmountsCorrect=True)[0])


def test_a_withdrawn_bill_frees_its_number_but_not_its_id(client):
    account = client.account()
    bill_id = client.issue(account)

    assert [error_of(client.withdraw(bill_id)) for _ in range(2)] == ["", "SRV008070"]
    assert has(exported(client, PaymentDocumentID=bill_id), ".//Withdraw")
    assert error_of(client.bills(client.bill(account, PaymentDocumentID=bill_id))[0]) == "SRV999004"
    assert client.issue(account) not in ("", bill_id)


def test_a_bill_is_not_withdrawn_while_a_payment_is_matched_to_it(client):
    bill_id = client.issue(client.account())

    client.gis.portal.match_payment(bill_id)
    assert error_of(client.withdraw(bill_id)) == "SRV008071"
    client.gis.portal.match_payment(bill_id, matched=False)
    assert not error_of(client.withdraw(bill_id))


def test_bills_and_payments_need_parents_of_their_own_organisation(client):
    bill_id = client.issue(client.account())

    lines = [
        *client.bills(client.bill(made_up(9)), client.bill(client.account(org=OTHER_ORG))),
        client.withdraw("0" * 18),
        client.pay(PaymentDocumentID=bill_id, org=OTHER_ORG),
        client.pay(ServiceID="0" * 13),
    ]

    assert list(map(error_of, lines)) == ["INT002000"] * 5


def test_every_repeat_is_a_payment_and_comes_back_in_kopecks(client):
    account = client.account()
    bill_id = client.issue(account)
    ours = [text(client.pay(PaymentDocumentID=bill_id), "GUID") for _ in range(2)]
    banks = client.gis.portal.report_payment(bill_id, "7")
    client.gis.portal.report_payment(account, "8")

    shown = payments(client, PaymentDocumentID=bill_id)
    assert texts(shown, ".//NotificationsOfOrderExecutionGUID") == [*ours, banks.guid]
    assert texts(shown, ".//orgPPAGUID") == [ORG, ORG, BANK_ORG]
    of_account = payments(client, ServiceID=bill_id[:13])
    assert texts(of_account, ".//Amount") == ["10050", "10050", "700", "800"]
