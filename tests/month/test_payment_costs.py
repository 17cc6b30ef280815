from datetime import timedelta

import pytest

from benchmarks import payments as benchmark
from tests.month.dated import bill_id, company, today


def test_a_week_s_payments_in_many_houses_share_their_calls(box):
    costs = benchmark.weeks(box, 100, houses=25)

    # Most of these calls are the same for 10,000, where 500 are allowed.
    assert all(cost.calls * 100 <= 20 for cost in costs.values()), costs


@pytest.mark.parametrize(("accounts", "by_bill"), [(1, True), (1, False), (4, False)])
def test_a_payment_costs_no_more_as_its_account_grows_old(box, accounts, by_bill):
    first, _, third, *_, last = benchmark.months(box, accounts, by_bill=by_bill, last=8)

    assert last.calls <= third.calls <= first.calls
    assert last.size_bytes <= third.size_bytes <= first.size_bytes


def test_a_busy_organisation_s_days_are_tried_with_one_small_page_and_then_left_alone(box):
    payer, other = company(box, 2)
    for _ in range(400):
        box.gis.portal.report_payment(bill_id(box, other), "7")

    first = benchmark.cost_of(box, [payer.payment(today(box))])
    box.advance(timedelta(days=2))
    later = benchmark.cost_of(box, [payer.payment(today(box, 1))])

    assert first.size_bytes < 300_000  # all 400 rows take half a megabyte
    assert later.size_bytes < 20_000
