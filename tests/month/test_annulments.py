import json

import pytest

from gisrelay import InvalidRecordError
from gisrelay.domain.recipes.paying.payments import Payments
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import PAYMENTS, Entry
from gisrelay.simulations.payment_records import annulment
from tests.month.dated import bill_id, company, statuses, today
from tests.month.support import given, put, send
from tests.support import ORG, standing

ANNULMENTS = Payments.ended_by


@pytest.fixture
def payer(box):
    box.gis.variants.add(Variant.STRICT_ANNULMENTS)
    return company(box, 1, 1, has_paid=False)[0]


@pytest.fixture
def payment(box, payer):
    return payer.payment(today(box))


def annulled(box):
    return ["CancellationDate" in each.data for each in box.gis.held("payment")]


def by_result(box, payment, _):
    given(box, payment)


def by_read_back(box, payment, _):
    box.fault("crash", on=PAYMENTS, stored=1)
    given(box, payment)


def forgotten(box, payment):
    backup = box.back_up()
    given(box, payment)
    box.restore(backup, marks=False)


def as_the_same(box, payment, _):
    forgotten(box, payment)
    send(box, payment)
    box.relay.operator("clerk").resolve_same(payment.record["key"])


def by_pulling(box, payment, folder):
    forgotten(box, payment)
    box.relay.org(ORG).pull(PAYMENTS, folder / "all.jsonl", period="2026-01")
    pulled = json.loads((folder / "all.jsonl").read_text())
    given(box, Entry(PAYMENTS, pulled | {"key": payment.record["key"]}))


def by_an_operator_s_word(box, payment, _, gis_id=None):
    box.fault("crash", on=PAYMENTS, stored=1)
    (item,) = put(box, payment)
    box.run_for(3600, until=lambda: item.outcome().status == "unknown")
    gis_id = gis_id or box.gis.held("payment")[0].guid
    box.relay.operator("clerk").resolve_accepted(item.key, gis_id=gis_id)


@pytest.mark.parametrize(
    "accept", [by_result, by_read_back, as_the_same, by_pulling, by_an_operator_s_word]
)
def test_a_payment_is_annulled_however_it_was_accepted(box, payment, accept, tmp_path):
    accept(box, payment, tmp_path)

    (item,) = given(box, annulment(payment))

    assert annulled(box) == [True]
    assert item.outcome().gis_id == box.gis.held("payment")[0].guid
    assert [line.state for line in box.relay.org(ORG).diff(PAYMENTS).lines] == ["same"]


@pytest.mark.parametrize(("stored", "basis"), [(0, "result"), (1, "read-back")])
def test_an_annulment_in_doubt_is_read_back(box, payment, stored, basis):
    given(box, payment)
    box.fault("crash", on=ANNULMENTS, stored=stored)

    (item,) = given(box, annulment(payment))

    assert (annulled(box), item.outcome().basis) == ([True], basis)


def test_a_job_that_runs_again_does_not_bring_the_payment_back(box, payer, payment):
    for _ in range(3):
        given(box, payment, annulment(payment, Comment="Ошибка", CancellationDate="2026-01-09"))
    send(box, payment)

    assert (annulled(box), len(box.gis.sends(ANNULMENTS))) == ([True], 1)
    assert box.gis.held("payment")[0].data["CancellationDate"] == "2026-01-09"
    other = Entry(PAYMENTS, payer.payment(today(box), 5).record | {"key": payment.record["key"]})
    with pytest.raises(InvalidRecordError, match="use another key"):
        put(box, other)


def test_the_old_way_works_and_leaves_nothing_to_annul(box, payment):
    given(box, payment)
    data = {"OrderID": {"ref": payment.record["key"]}, "CancellationDate": "2026-01-10"}
    given(box, Entry(ANNULMENTS, {"org": ORG, "key": "undo", "data": data}))
    assert [line.state for line in box.relay.org(ORG).diff(PAYMENTS).lines] == ["same"]

    (item,) = send(box, annulment(payment))

    assert (standing(item), len(box.gis.sends(ANNULMENTS))) == (("accepted", "snapshot"), 1)


def test_gis_may_refuse_to_annul_a_bank_s_payment(box, payer, payment):
    box.gis.portal.report_payment(bill_id(box, payer), "100")
    send(box, payment)
    box.relay.operator("clerk").resolve_same(payment.record["key"])

    assert statuses(send(box, annulment(payment))) == ["rejected"]
    assert annulled(box) == [False]


@pytest.mark.parametrize(("crashes", "status"), [(False, "accepted"), (True, "unknown")])
def test_an_export_that_hides_the_payment_settles_no_doubt(box, payment, crashes, status):
    given(box, payment)
    box.gis.variants.add(Variant.HIDES_OWN_PAYMENTS)
    if crashes:
        box.fault("crash", on=ANNULMENTS, stored=1)

    assert statuses(send(box, annulment(payment))) == [status]
    assert (annulled(box), len(box.gis.sends(ANNULMENTS))) == ([True], 1)


def test_with_no_payment_to_annul_nothing_is_sent(box, payer, payment):
    by_an_operator_s_word(box, payment, None, gis_id=ORG)

    items = send(box, annulment(payment), annulment(payer.payment(today(box), 5)))

    assert (statuses(items), box.gis.sends(ANNULMENTS)) == (["rejected"] * 2, [])


@pytest.mark.parametrize("fields", [{"Cancel": False}, {"OrderID": "1"}, {"Amount": 5}])
def test_an_unclear_annulment_is_refused_by_its_field(box, payment, fields):
    with pytest.raises(InvalidRecordError, match=f"data.{next(iter(fields))}"):
        put(box, annulment(payment, **fields))
