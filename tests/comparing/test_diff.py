import io
from datetime import date

import pytest
from openpyxl import load_workbook

from gisrelay import InvalidRecordError, NotFoundError
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import (
    ACCOUNTS,
    BILLS,
    DEBT_ANSWERS,
    HOUSES,
    METERS,
    PAYMENTS,
    READINGS,
    Month,
)
from tests.comparing.support import diff, drifted, edit, fields, settle, states
from tests.month.support import M, given, parents, put
from tests.support import (
    CLOSED,
    DAY,
    EXPORT,
    HOUSE,
    IMPORT,
    ORG,
    OTHER_HOUSE,
    account,
    accounts,
    deliver,
    exports,
    made_up,
    sql,
)

MONTH = (HOUSES, ACCOUNTS, METERS, READINGS, BILLS, PAYMENTS)


def vault_holds(box, text):
    return any(
        text.encode() in bytes(row[0]) for row in sql(box.relay, "SELECT content FROM vault")
    )


def test_a_file_is_compared_with_what_another_program_left_and_nothing_is_stored(box):
    for record in (account(1), account(2, TotalSquare="50"), account("003"), account(4)):
        box.type_in(record)

    found = diff(box, [account(1), account(2), account(3), account(5)])

    assert states(found) == {
        "1": "same",
        "2": "differs",
        "3": "probably-same",
        "5": "only-ours",
        "4": "only-gis",
    }
    by_key = {line.key: line for line in found.lines}
    assert fields(by_key["2"].fields) == {"TotalSquare": ("45.5", "50")}
    assert fields(by_key["3"].fields) == {"AccountNumber": ("3", "003")}
    assert by_key[None].gis_id == box.gis.accounts()[3].guid
    assert not found.is_clean
    assert len(exports(box.gis)) == 1
    assert not box.gis.sends(IMPORT)
    assert not list(box.relay.results())


def test_a_diff_sends_none_of_the_records_that_wait(box):
    box.relay.submit_many(IMPORT, accounts(2))
    assert states(diff(box)) == {"1": "only-ours", "2": "only-ours"}
    assert not box.gis.sends(IMPORT)


def test_it_shows_what_a_submit_would_clear_and_not_what_that_would_keep(box):
    deliver(box.relay, account(1, HeatedArea="40"))
    settle(box)
    payer = {"Ind": {"Surname": "Образцова", "FirstName": "Анна", "SNILS": "11223344595"}}
    edit(box, 1, LivingPersonsNumber=3, ResidentialSquare="20", PayerInfo=payer)
    other = {"Ind": {"Surname": "Примеров", "FirstName": "Анна"}}

    (line,) = diff(box, [account(1, ResidentialSquare={"clear": True}, PayerInfo=other)]).lines

    assert fields(line.fields) == {
        "HeatedArea": (None, "40"),
        "ResidentialSquare": (None, "20"),
        "PayerInfo.Ind.Surname": ("Примеров", "Образцова"),
        "PayerInfo.Ind.SNILS": (None, "11223344595"),
    }


def test_a_row_of_another_key_of_ours_is_not_called_the_same(box):
    deliver(box.relay, account(1), account(2))
    one, two = diff(box, [account(1, key="first")]).lines
    assert (one.state, str(one.note)) == ("probably-same", "this row belongs to the key '1'")
    assert (two.state, two.key) == ("only-gis", "2")


def test_two_rows_with_one_number_are_a_question(box):
    box.type_in(account(1))
    box.type_in(account(1))
    (line,) = diff(box, [account(1)]).lines
    assert (line.state, str(line.note)) == ("probably-same", "GIS holds 2 such rows")


def test_a_closed_row_is_listed_only_if_it_is_ours(box):
    box.type_in(account(2, Closed=CLOSED))
    deliver(box.relay, account(1))
    edit(box, 1, Closed=CLOSED)
    (line,) = diff(box).lines
    assert (line.key, fields(line.fields)) == ("1", {"closed": ("false", "true")})


def test_an_account_that_staff_moved_is_found_by_its_id(box):
    deliver(box.relay, *accounts(2))
    settle(box)
    edit(box, 1, Accommodation=[{"FIASHouseGuid": OTHER_HOUSE}])
    found = diff(box, accounts(3))
    assert states(found) == {"1": "differs", "2": "same", "3": "only-ours"}
    assert drifted(box) == {"1": {"Accommodation.FIASHouseGuid": (HOUSE, OTHER_HOUSE)}}


@pytest.mark.parametrize("fault", ["blank-export", "partial-export", "crash"])
def test_a_house_that_cannot_be_read_is_named_and_the_rest_go_on(box, fault):
    records = [account(1), account(2), account(3, house=OTHER_HOUSE)]
    for record in records:
        box.type_in(record)
    box.fault(fault, on=EXPORT, times=1, stored=1)
    box.gis.deny(ORG, OTHER_HOUSE)

    found = diff(box, records, house=None)

    assert states(found) == {"1": "same", "2": "same"}
    (gap,) = (each for each in found.gaps if each.house)
    assert gap.house == OTHER_HOUSE
    assert "AUT011003" in str(gap.reason)


@pytest.mark.parametrize("fault", ["blank-export", "partial-export", "hang-running"])
def test_an_export_that_never_comes_whole_yields_no_line(box, fault):
    box.type_in(account(1))
    box.fault(fault, on=EXPORT, times=None)
    found = diff(box, accounts(2))
    assert not found.lines
    assert [gap.house for gap in found.gaps] == [HOUSE]
    assert not found.is_clean


def test_an_export_that_lacks_a_known_row_never_yields_only_ours(box):
    deliver(box.relay, *accounts(4, first=2))
    box.run_for(DAY)
    deliver(box.relay, account(1))
    settle(box)
    box.gis.assumptions.export_lag_seconds = DAY / 2

    found = diff(box, accounts(6))

    assert set(states(found).values()) == {"same"}
    assert "lacks 1 of the rows" in str(found.gaps[0].reason)
    assert [gap.key for gap in found.gaps[1:]] == ["1", "6"]


def test_our_own_write_that_exports_lag_behind_is_read_again(box):
    deliver(box.relay, account(1))
    settle(box)
    box.gis.assumptions.export_lag_seconds = 200
    deliver(box.relay, account(1, TotalSquare="60"), account(2))
    assert diff(box).is_clean
    assert not drifted(box)


class StopError(Exception):
    pass


def stop_half_way(box, records):
    def stop(progress):
        if progress.done == 2:
            raise StopError

    with pytest.raises(StopError):
        diff(box, records, house=None, on_progress=stop)


def test_a_stopped_diff_carries_on_and_a_finished_one_is_not_reused(box):
    records = [account(n, house=made_up(n)) for n in range(1, 5)]
    stop_half_way(box, records)
    seen = []

    found = diff(box, records, house=None, on_progress=seen.append)

    assert len(found.lines) == len({each.message_guid for each in exports(box.gis)}) == 4
    assert (seen[-1].done, seen[-1].total) == (4, 4)
    assert seen[-1].taken_up_from
    box.type_in(records[0])
    assert states(diff(box, records, house=None))["1"] == "same"


@pytest.mark.parametrize(("wait", "fresh"), [(0, True), (2 * DAY, False)])
def test_what_a_stopped_diff_read_is_dropped_when_old_or_not_wanted(box, wait, fresh):
    records = [account(n, house=made_up(n)) for n in range(1, 5)]
    stop_half_way(box, records)
    box.type_in(records[0])
    box.advance(wait)
    assert states(diff(box, records, house=None, fresh=fresh))["1"] == "same"


def test_a_stopped_diff_does_not_keep_a_denied_house_paused_for_ever(box):
    box.fault("gateway-page", on=EXPORT)

    def stop():
        raise StopError

    box.machine.scheduler.after(1, stop)
    with pytest.raises(StopError):
        diff(box, [account(1, house=made_up(1))], house=made_up(1))
    box.gis.deny(ORG, made_up(1))
    box.run_for(3600)
    assert box.relay.summary().paused

    box.run_for(3 * DAY)
    assert not box.relay.summary().paused


def test_a_finished_diff_keeps_nothing_of_other_peoples_rows(box):
    box.type_in(account(1, PayerInfo={"Ind": {"Surname": "Образцова", "FirstName": "Анна"}}))
    assert states(diff(box)) == {"1": "only-gis"}
    assert not vault_holds(box, "Образцова")
    assert box.relay.audit.verify().ok


def test_erasing_a_record_takes_it_out_of_a_stopped_diff(box):
    payer = {"Ind": {"Surname": "Образцова", "FirstName": "Анна"}}
    records = [account(n, house=made_up(n)) for n in range(1, 5)]
    deliver(box.relay, account(1, house=made_up(1), PayerInfo=payer))
    settle(box)
    stop_half_way(box, records)

    box.relay.operator("anna").erase("1")

    assert not vault_holds(box, "Образцова")
    assert states(diff(box, records, house=None))["1"] == "same"
    assert not vault_holds(box, "Образцова")


@pytest.mark.parametrize("is_answer_late", [False, True])
def test_a_diff_that_is_stopped_keeps_no_row_of_a_record_erased_before(box, is_answer_late):
    payer = {"Ind": {"Surname": "Образцова", "FirstName": "Анна"}}
    records = [account(n, house=made_up(n)) for n in range(1, 5)]
    deliver(box.relay, account(1, house=made_up(1), PayerInfo=payer))
    settle(box)
    box.relay.operator("anna").erase("1")
    box.fault("hang-queued", on=EXPORT, seconds=600, skip=0 if is_answer_late else 3)

    def stop():
        raise StopError

    box.machine.scheduler.after(60, stop)
    with pytest.raises(StopError):
        diff(box, records, house=None)
    box.run_for(3600)

    assert not vault_holds(box, "Образцова")
    before = len(box.gis.sends(EXPORT))
    assert states(diff(box, records, house=None))["1"] == "same"
    assert len(box.gis.sends(EXPORT)) - before < len(records)  # other houses are taken up


def test_a_stopped_diff_s_late_answer_does_not_bring_an_erased_record_back(box):
    record = account(1, PayerInfo={"Ind": {"Surname": "Образцова", "FirstName": "Анна"}})
    deliver(box.relay, record)
    settle(box)
    box.fault("hang-queued", on=EXPORT, seconds=600)

    def stop():
        raise StopError

    box.machine.scheduler.after(60, stop)
    with pytest.raises(StopError):
        diff(box, [record])

    box.relay.operator("anna").erase("1")
    box.run_for(3600)

    assert not vault_holds(box, "Образцова")
    assert states(diff(box, [record]))["1"] == "same"


@pytest.mark.parametrize("variants", [set(), set(Variant) - {Variant.HIDES_OWN_PAYMENTS}])
def test_a_delivered_month_is_the_same_for_every_recipe(make_box, official, variants):
    box = make_box(schemas=official)
    box.gis.variants |= variants
    entries = [M.building(), *M.household("1"), *M.household("2")]
    given(box, *entries)
    for operation in MONTH:
        records = [each.record for each in entries if each.operation == operation]
        for found in (diff(box, None, operation), diff(box, records, operation)):
            assert states(found) == {record["key"]: "same" for record in records}
            assert not found.gaps
    assert not drifted(box)


def test_a_month_that_another_program_placed_is_only_in_gis(box):
    backup = box.back_up()
    request = box.gis.portal.raise_debt_request(ORG, HOUSE)
    box.gis.portal.raise_debt_request(ORG, HOUSE)
    given(box, M.building(), *M.household("1"), M.debt_answer(request.guid))
    box.gis.portal.report_payment(box.gis.held("bill")[0].guid, "7")
    box.restore(backup, marks=False)

    counts = {
        each: diff(box, None, each, period="2026-12" if each in MONTH[3:] else None).counts[
            "only-gis"
        ]
        for each in MONTH
    }

    assert counts == dict.fromkeys(MONTH, 1) | {HOUSES: 2}
    assert diff(box, None, BILLS, period="11.2026").is_clean
    assert diff(box, None, DEBT_ANSWERS).counts["only-gis"] == 1
    assert diff(box, None, DEBT_ANSWERS, house=OTHER_HOUSE).is_clean


def test_a_bill_names_the_line_that_differs(box):
    def bill(second):
        lines = [("1", 100), ("2", second)]
        charges = [
            {
                "HousingService": {
                    "ServiceType": {"book": 50, "code": code},
                    "Rate": 1,
                    "TotalPayable": n,
                }
            }
            for code, n in lines
        ]
        return M.bill("1", ChargeInfo=charges)

    given(box, *parents("1", up_to="meter"), bill(20))
    (line,) = diff(box, [bill("0.5").record], BILLS).lines
    assert fields(line.fields) == {"ChargeInfo[2].HousingService.TotalPayable": ("0.5", "20")}


def test_a_bill_with_no_house_is_not_also_listed_as_only_in_gis(box):
    bill = M.bill("1")
    del bill.record["context"]["FIASHouseGuid"]
    given(box, *parents("1", up_to="meter"), bill)
    assert states(diff(box, [bill.record], BILLS)) == {"bill 1 2026-12": "same"}


def test_only_the_month_that_was_asked_for_is_compared(box):
    given(box, *parents("1", up_to="meter"), M.bill("1"), Month(ORG, HOUSE, month=11).bill("1"))
    assert len(diff(box, None, BILLS).lines) == 2
    assert states(diff(box, None, BILLS, period="2026-11")) == {"bill 1 2026-11": "same"}


def test_a_banks_report_stands_for_one_of_two_equal_payments(box):
    given(box, *parents("1", up_to="payment"))
    payments = [M.payment("1", serial=n).record for n in (1, 2)]
    box.gis.portal.report_payment(box.gis.held("bill")[0].guid, "100", on=date(2026, 12, 25))
    assert list(states(diff(box, payments, PAYMENTS)).values()) == ["probably-same", "only-ours"]


def test_payments_that_an_export_hides_are_not_only_ours(box):
    given(box, M.building(), *M.household("1"))
    settle(box)
    box.gis.variants.add(Variant.HIDES_OWN_PAYMENTS)
    found = diff(box, None, PAYMENTS)
    assert not found.lines
    assert found.gaps


def test_a_record_whose_parent_is_not_known_is_not_said_to_be_missing(box):
    put(box, M.bill("1"))
    found = diff(box, None, BILLS)
    assert not found.lines
    assert "refers to 'account 1'" in str(found.gaps[0].reason)


def test_with_no_house_known_nothing_is_called_clean(box):
    (gap,) = diff(box, house=None).gaps
    assert "name one with --house" in str(gap.reason)


def test_a_list_of_houses_that_gis_refuses_is_named(box):
    deliver(box.relay, account(1))
    box.fault("crash", on="exportCAChData", times=None)
    found = diff(box, house=None)
    assert states(found) == {"1": "same"}
    assert "the list of houses may be incomplete" in str(found.gaps[0].reason)


def test_a_bad_line_of_a_file_is_named_and_the_rest_are_compared(box, tmp_path):
    box.type_in(account(1))
    path = tmp_path / "accounts.csv"
    path.write_text("Номер ЛС;Тип ЛС;Общая площадь\n1;УО;45,5\n2;УО;много\n", encoding="cp1251")
    found = diff(box, path)
    assert states(found) == {"1": "same"}
    assert str(found.gaps[0].reason).startswith("row 3: Общая площадь: ")


def test_a_workbook_has_the_counts_and_keeps_text_as_text(box):
    box.type_in(account(1, TotalSquare="50"))
    file = io.BytesIO()
    diff(box, [account(1, key="=1+1"), account(2)]).write(file)

    counts, lines = load_workbook(file).worksheets
    assert (counts.title, lines.title) == ("Итоги", "Сверка")
    assert dict(counts.values)["отличается"] == dict(counts.values)["только у нас"] == "1"
    row = lines[2]
    assert (row[2].value, row[2].data_type) == ("=1+1", "s")
    assert [cell.value for cell in row[5:8]] == ["Общая площадь", "45.5", "50"]


def test_what_cannot_be_compared_is_refused_before_any_call(make_box, newest):
    box = make_box(schemas=newest)
    with pytest.raises(NotFoundError, match="has no recipe"):
        diff(box, None, "importNotificationData")
    with pytest.raises(InvalidRecordError, match="does not go by months"):
        diff(box, period="2026-12")
    with pytest.raises(InvalidRecordError, match="must be a month"):
        diff(box, None, BILLS, period="2026-13")
    assert not box.gis.calls
