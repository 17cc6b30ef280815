import json
from datetime import timedelta
from decimal import Decimal

import pytest

from gisrelay.simulations.fake_gis.kinds.payments import order_id
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import PAYMENTS, Entry
from gisrelay.simulations.payment_records import annulment
from tests.month.dated import asked, bill_id, company, stored_bytes, today
from tests.month.support import given
from tests.support import ORG, blocks


@pytest.fixture
def box(make_box):
    return make_box(incoming={"payments": [ORG]})


def fetched(box, after_days=0):
    box.advance(timedelta(days=after_days, hours=1))
    box.relay.run_until_idle()
    return [(row.amount, row.bill, row.account, row.annulled) for row in box.relay.incoming()]


@pytest.mark.parametrize(
    "variants", [{Variant.DROPS_THE_LAST_DAY}, {Variant.FILTERS_BY_ORDER_DATE}]
)
def test_each_payment_of_others_comes_once_and_so_does_its_late_annulment(box, variants):
    box.gis.variants.update(variants)
    box.gis.page_size = 1
    first, _ = company(box, 2)
    report = box.gis.portal.report_payment
    by_bill = report(bill_id(box, first), "100.50")
    fetched(box)
    report(box.gis.accounts()[0].guid, "7", on=today(box, 20))
    account = f"account {box.gis.accounts()[0].number}"
    came = [
        (Decimal("100.50"), "bill 1 2026-01", "account 1", False),
        (Decimal(7), None, account, False),
    ]
    assert fetched(box, after_days=1) == came
    box.advance(timedelta(days=100))
    assert [fetched(box) for _ in range(3)] == [came] * 3  # a round catches up by a month

    box.gis.portal.annul_payment(by_bill.guid)

    rows = fetched(box, after_days=7)
    assert rows == [*came, (Decimal("100.50"), "bill 1 2026-01", "account 1", True)]
    assert len({row.id for row in box.relay.incoming()}) == 3


def test_an_erased_payment_stays_away_but_can_still_be_undone(box):
    first, second = company(box, 2)
    erased = box.gis.portal.report_payment(bill_id(box, first), "55")
    box.gis.portal.report_payment(bill_id(box, second), "66")
    fetched(box)

    box.relay.operator("clerk").erase(erased.guid)
    given(box, first.payment(today(box)), second.payment(today(box)))

    assert [amount for amount, *_ in fetched(box, after_days=1)] == [66]
    assert order_id(erased).encode() not in stored_bytes(box)
    box.gis.portal.annul_payment(erased.guid)
    assert fetched(box)[1:] == [(55, None, None, True)]


@pytest.mark.parametrize("variants", [set(), {Variant.BANKS_NAME_NO_IDS}])
def test_erasing_an_account_erases_the_payments_that_came_for_it(box, variants):
    box.gis.variants.update(variants)
    for payer, amount in zip(company(box, 2, has_paid=False), ("55", "66"), strict=True):
        box.gis.portal.report_payment(bill_id(box, payer), amount)
    fetched(box)

    box.relay.operator("clerk").erase("account 1")

    assert [amount for amount, *_ in fetched(box)] == [66]
    assert order_id(box.gis.held("payment")[0]).encode() not in stored_bytes(box)


def test_payments_go_both_ways_on_the_official_schemas(make_box, official):
    box = make_box(schemas=official, incoming={"payments": [ORG]})
    everyone = company(box, 3)
    box.gis.page_size, since = 1, len(box.gis.requests)
    box.gis.portal.report_payment(bill_id(box, everyone[0]), "9.99")
    box.fault("crash", on=PAYMENTS, stored=1)
    payments = [each.payment(today(box)) for each in everyone]

    given(box, *payments)
    assert asked(box, since) == {"date"}
    given(box, annulment(payments[0]))

    assert fetched(box) == [(Decimal("9.99"), "bill 1 2026-01", "account 1", False)]
    assert sum("CancellationDate" in each.data for each in box.gis.held("payment")) == 1
    assert len(box.gis.held("payment")) == 5


def test_the_manual_s_page_runs_as_it_is_written(box, capsys):
    (payer,) = company(box, 1, 1, has_paid=False)
    box.gis.portal.report_payment(bill_id(box, payer), "12.30")
    page, bill = "docs/reference/payments.md", payer.bill().record["key"]

    for block in (*blocks(page, "json"), blocks("docs/how-to/a-payment-is-annulled.md", "json")[1]):
        given(box, Entry(PAYMENTS, json.loads(block.replace("4001 2026-12", bill)) | {"org": ORG}))
    fetched(box)
    exec(blocks(page, "python")[0], {"relay": box.relay})

    assert box.gis.held("payment")[1].data["Comment"] == "Ошибка кассира"
    assert capsys.readouterr().out == f"account 1 {bill} 12.30\n"


def test_a_payment_for_a_bill_s_earlier_id_has_the_bill_s_key(box):
    box.gis.variants.add(Variant.CORRECTION_CHANGES_ID)
    (payer,) = company(box, 1, 1, has_paid=False)
    box.gis.portal.report_payment(bill_id(box, payer), "55")

    given(box, payer.month.bill(payer.number, "90"))

    assert len(box.gis.held("bill")) == 2
    assert fetched(box) == [(55, "bill 1 2026-01", "account 1", False)]


def test_a_stray_error_does_not_void_a_round(box):
    (payer,) = company(box, 1, 1, has_paid=False)
    box.gis.portal.report_payment(bill_id(box, payer), "55")
    box.fault("crash", on="exportNotificationsOfOrderExecutionPaginal", codes=["SRV999999"])

    assert [amount for amount, *_ in fetched(box)] == [55]
    assert not box.unplayed
