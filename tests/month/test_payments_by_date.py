import re
import shutil
from datetime import timedelta

import pytest

import gisrelay
from gisrelay.domain.recipes.paying.payment_dates import PAGED_EXPORT
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS
from gisrelay.simulations.fake_gis.kinds.payments import order_id
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import PAYMENTS
from gisrelay.simulations.payment_records import annulment
from tests.month.dated import asked, bill_id, company, statuses, stored_bytes, today
from tests.month.support import altered, given, put, send
from tests.support import ORG

FILTERS = [
    {Variant.DROPS_THE_LAST_DAY, Variant.FILTERS_IN_KAMCHATKA},
    {Variant.ADDS_A_LAST_DAY, Variant.FILTERS_IN_UTC},
    {Variant.FILTERS_BY_ORDER_DATE, Variant.DROPS_THE_LAST_DAY},
]


def pay(box, everyone, days_ago=0):
    return [each.payment(today(box, days_ago)) for each in everyone]


def paused_houses(box):
    with box.store.read() as tx:
        return {each.paused.scope.house for each in tx.pauses.all()}


def held(box):
    return sum(each.data["Amount"] == "100" for each in box.gis.held("payment"))


@pytest.mark.parametrize("variants", [*FILTERS, {Variant.BANKS_NAME_NO_IDS}])
def test_a_bank_s_twin_is_a_question_whichever_day_it_was_placed(box, variants):
    *twins, other = company(box, 10)
    box.gis.variants.update(variants)
    box.advance(timedelta(hours=11, minutes=30))  # 00:30 in Moscow: another day in UTC
    paid_on = today(box)
    for payer in twins:
        box.gis.portal.report_payment(bill_id(box, payer), "100", on=paid_on)
        box.advance(timedelta(days=1, hours=2, minutes=30) if payer is not twins[-1] else 0)
    box.gis.page_size, since = 2, len(box.gis.requests)

    items = send(box, *(each.payment(paid_on, by_bill=False) for each in [*twins, other]))

    assert statuses(items) == ["pending"] * 9 + ["accepted"]
    assert held(box) == 10
    is_vague = Variant.BANKS_NAME_NO_IDS in variants
    assert asked(box, since) == ({"date", "one by one"} if is_vague else {"date"})


@pytest.mark.parametrize("variants", [*FILTERS, {Variant.DATES_HIDE_OWN_PAYMENTS}])
def test_a_crash_is_settled_without_a_double(box, variants):
    everyone = company(box)
    box.gis.variants.update(variants)
    box.fault("crash", on=PAYMENTS, stored=2)
    since = len(box.gis.requests)

    items = given(box, *pay(box, everyone, days_ago=8))

    assert {item.outcome().basis for item in items} == {"read-back", "result"}
    assert held(box) == 4
    assert ("one by one" in asked(box, since)) == (Variant.DATES_HIDE_OWN_PAYMENTS in variants)


def test_the_log_verifies_while_payments_wait_for_their_reading(box):
    everyone = company(box)
    box.fault("hang-running", on=PAGED_EXPORT)
    items = put(box, *pay(box, everyone))
    box.run_for(60)

    assert all("by date" in item.outcome().reason for item in items)
    assert not box.relay.audit.verify().flaws


def test_trust_ends_when_the_export_lacks_a_payment_that_gis_is_known_to_hold(box):
    everyone = company(box)
    box.fault("crash", on=PAYMENTS, stored=2)
    given(box, *pay(box, everyone))
    box.advance(3600)
    box.gis.variants.add(Variant.DATES_HIDE_OWN_PAYMENTS)
    box.fault("crash", on=PAYMENTS, stored=2)

    given(box, *pay(box, everyone, days_ago=1))

    assert held(box) == 8


@pytest.mark.parametrize("variants", [set(), {Variant.DATES_HIDE_OWN_PAYMENTS}])
def test_a_database_that_was_lost_doubles_nothing(box, variants):
    everyone = company(box, 14, has_paid=False)
    box.gis.variants.update(variants)
    backup, payments = box.back_up(), pay(box, everyone, days_ago=2)
    given(box, *payments)
    box.restore(backup, marks=False)
    box.advance(timedelta(days=3))

    items = send(box, *payments)

    assert held(box) == 14
    assert statuses(items) == ["pending"] * 14
    box.relay.operator("clerk").resolve_same(operation=PAYMENTS)
    box.relay.run_until_idle()
    assert (statuses(items), held(box)) == (["accepted"] * 14, 14)


def test_a_read_back_by_date_does_not_vouch_for_the_export_by_bill(box):
    everyone = company(box)
    box.fault("crash", on=PAYMENTS, stored=4)
    given(box, *pay(box, everyone))
    box.advance(3600)
    backup, ahead = box.back_up(), everyone[1].payment(today(box, -30))
    given(box, ahead)
    box.restore(backup)
    box.gis.variants.add(Variant.HIDES_OWN_PAYMENTS)
    box.relay.run_until_idle()
    box.relay.operator("clerk").resume()

    (item,) = send(box, ahead)

    assert (item.outcome().status, held(box)) == ("pending", 5)


@pytest.mark.parametrize("fault", ["crash", "blank-export", "partial-export"])
def test_pages_that_keep_failing_prove_nothing_and_pause_nothing(box, fault):
    everyone = company(box)
    box.gis.portal.report_payment(bill_id(box, everyone[3]), "100", on=today(box))
    box.gis.page_size = 1
    items = put(box, *pay(box, everyone))
    box.run_for(3600, until=lambda: len(box.gis.sends(PAGED_EXPORT)) == 1)
    assert "by date" in items[0].outcome().reason
    box.fault(fault, on=PAGED_EXPORT, times=100)

    box.relay.run_until_idle()

    assert statuses(items) == ["accepted"] * 3 + ["pending"]
    assert (held(box), box.unplayed, paused_houses(box)) == (4, [], set())


def test_a_payment_that_comes_during_a_reading_is_not_served_by_it(box):
    *early, late = company(box)
    put(box, *pay(box, early))
    box.run_for(3600, until=lambda: box.gis.sends(PAGED_EXPORT))
    box.advance(9)
    box.gis.portal.report_payment(bill_id(box, late), "100", on=today(box))

    assert statuses(send(box, *pay(box, [late]))) == ["pending"]


def test_an_old_payment_and_one_of_a_busy_day_are_read_one_by_one(box):
    everyone = company(box)
    since = len(box.gis.requests)
    given(box, everyone[0].payment(today(box, 200)))
    assert asked(box, since) == {"one by one"}

    for amount in range(200, 350):
        box.gis.portal.report_payment(bill_id(box, everyone[0]), str(amount))
    given(box, *pay(box, everyone[:3]))
    since = len(box.gis.requests)
    given(box, *pay(box, everyone[3:]))
    assert asked(box, since) == {"one by one"}


def test_a_paused_house_and_a_denied_one_hold_up_only_their_own_payments(box):
    everyone = company(box, 6, houses=3)
    paused, denied = (each.month.house for each in everyone[1:3])
    box.relay.operator("clerk").pause(org=ORG, house=paused)
    box.gis.deny(ORG, denied)

    items = send(box, *pay(box, everyone))

    assert statuses(items) == ["accepted", "pending", "pending"] * 2
    assert max(len(each.items) for each in box.gis.sends(PAYMENTS)) == 4
    assert paused_houses(box) == {paused, denied}


def test_a_lost_import_of_several_houses_is_not_sent_again_while_it_hangs(box):
    items = put(box, *pay(box, company(box)))
    backup, sent = box.back_up(), len(box.gis.sends(PAYMENTS))
    box.fault("hang-queued", on=PAYMENTS)
    box.run_for(600)
    box.restore(backup)
    box.relay.run_until_idle()

    box.relay.operator("clerk").resume()
    box.run_for(7200)

    assert (statuses(items), len(box.gis.sends(PAYMENTS))) == (["unknown"] * 4, sent + 1)


def test_erasing_a_payment_during_a_reading_blocks_no_other(box):
    everyone = company(box)
    (first,) = box.gis.held("payment")
    box.gis.portal.report_payment(bill_id(box, everyone[3]), "7")
    box.gis.page_size = 1
    items = put(box, *pay(box, everyone))
    box.run_for(3600, until=lambda: len(box.gis.sends(PAGED_EXPORT)) == 2)

    box.relay.operator("clerk").erase(everyone[0].payment(today(box), "1").record["key"])
    box.relay.run_until_idle()

    assert statuses(items) == ["accepted"] * 4
    assert order_id(first).encode() not in stored_bytes(box)


def test_a_package_without_the_paged_export_reads_one_by_one_and_has_the_feed(make_box, tmp_path):
    wsdl = shutil.copytree(DEMO_SCHEMAS, tmp_path / "schemas") / "bills" / "service.wsdl"
    paged = rf'(?s)<operation name="{PAGED_EXPORT}">.*?</operation>'
    wsdl.write_text(re.sub(paged, "", wsdl.read_text()))
    box = make_box(schemas=tmp_path / "schemas", incoming={"payments": [ORG]})
    everyone = company(box, 2)
    twin = box.gis.portal.report_payment(bill_id(box, everyone[1]), "100")

    assert statuses(send(box, *pay(box, everyone))) == ["accepted", "pending"]
    box.run_for(3700)
    assert [row.gis_id for row in box.relay.incoming()] == [twin.guid]


@pytest.mark.parametrize("variants", [set(), {Variant.DATES_HIDE_OWN_PAYMENTS}])
def test_diff_and_pull_read_by_date_if_that_lists_our_own(box, variants, tmp_path):
    everyone = company(box, 12)
    backup = box.back_up()
    given(box, *pay(box, everyone))
    box.restore(backup, marks=False)
    box.advance(3600)
    box.gis.variants.update(variants)
    since = len(box.gis.requests)

    lines = box.relay.org(ORG).diff(PAYMENTS, period="2026-01").lines
    box.relay.org(ORG).pull(PAYMENTS, tmp_path / "pulled.jsonl", period="2026-01")

    assert sorted(line.state for line in lines) == ["only-gis"] * 12 + ["same"]
    assert len((tmp_path / "pulled.jsonl").read_text().splitlines()) == 13
    assert asked(box, since) == ({"date", "one by one"} if variants else {"date"})


def test_the_log_and_the_evidence_of_a_payment_that_was_read_by_date_verify(box, tmp_path):
    payments = pay(box, company(box))
    box.fault("crash", on=PAYMENTS, stored=4)
    item, *_ = given(box, *payments)
    given(box, annulment(payments[0]))
    anchor = box.relay.audit.seal()

    (path := tmp_path / "bundle.html").write_text(box.relay.audit.export(item.key), "utf-8")

    assert box.relay.audit.verify().flaws == []
    assert gisrelay.verify_bundle(path, anchor).flaws == []
    assert PAGED_EXPORT in str(box.relay.history(item.key, raw=True))


def test_a_later_reading_does_not_bring_back_the_payments_of_an_erased_account(box):
    *others, erased = company(box)
    paid = box.gis.portal.report_payment(bill_id(box, erased), "7")
    box.relay.operator("clerk").erase(erased.account().record["key"])

    item, *_ = given(box, *pay(box, others))

    assert order_id(paid).encode() not in stored_bytes(box)
    assert item.key in box.relay.audit.export(item.key)
    assert box.relay.audit.verify().flaws == []


@pytest.mark.parametrize("by_bill", [True, False])
def test_a_house_s_diff_has_its_payments_that_name_no_house(box, by_bill):
    everyone = company(box, 2, has_paid=False)
    here, _ = given(
        box, *(n.payment(today(box), by_bill=by_bill, in_house=False) for n in everyone)
    )
    box.advance(3600)

    lines = box.relay.org(ORG).diff(PAYMENTS, house=everyone[0].month.house).lines

    assert [(line.key, line.state) for line in lines] == [(here.key, "same")]


def test_a_payment_that_format_1_queued_still_finds_a_twin_that_names_its_account(box, monkeypatch):
    (payer,) = company(box, 1, 1)
    box.gis.portal.report_payment(box.gis.accounts()[0].guid, "100", on=today(box))
    payment = altered(payer.payment(today(box)), data={"PaymentDocumentID": bill_id(box, payer)})
    with monkeypatch.context() as format_1:  # which stored only the bill as a payment's likeness
        format_1.setattr("gisrelay.domain.recipes.paying.payments._account_of", lambda _: None)
        (item,) = put(box, payment)

    box.relay.run_until_idle()

    assert (item.outcome().status, held(box)) == ("pending", 1)
