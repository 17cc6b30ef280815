"""Search finds every record that people call by a number, a flat or a surname."""

import pytest

import gisrelay
from gisrelay.application.queries.lookup import Found
from gisrelay.domain.search_terms import spelled
from gisrelay.simulations.month import Month, by_number
from tests.audit.support import PAYER, files_with
from tests.formats.month import StoredMonth
from tests.month.support import M, given, parents
from tests.scaling.test_plans import NUMBERS, measure
from tests.support import HOUSE, ORG, OTHER_HOUSE, OTHER_ORG, account, deliver, sql, submit

SURNAME = PAYER["Ind"]["Surname"]


def found(relay, query, after=0, limit=50):
    """The keys of the matches, or the one key whose page opens."""
    match relay.queries.search(query, after, limit):
        case Found(stream, _):
            return relay.queries.record(stream, None, raw=False).line.record.key
        case matches:
            return [each.line.record.key for each in matches.records]


def keyed(entry, key):
    return entry._replace(record=entry.record | {"key": key})


def test_a_number_that_is_another_record_s_key_lists_both(box):
    submit(box.relay, account(7001, key="1523"), account(1523, key="88"))

    assert found(box.relay, "7001") == "1523"
    assert found(box.relay, "1523") == ["1523", "88"]


def test_each_kind_of_number_finds_its_record_however_it_is_typed(make_box, database):
    box = make_box(database=database)
    *_, paying, meter, bill = given(
        box,
        *parents("12а", up_to="account"),
        M.account("12а", AccountNumber="007001", PayerInfo=PAYER),
        M.meter("12а", MeteringDeviceNumber="ВСК-00451"),
        M.bill("12а", PaymentDocumentNumber="№ 11/0300"),
    )
    ids = paying.outcome().ids
    unified, in_latin = ids["UnifiedAccountNumber"], ids["ServiceID"].replace("А", "a")
    expected = {
        **dict.fromkeys(("7001", "№ 0007001", SURNAME.upper()), paying.key),
        **dict.fromkeys((unified, unified.lstrip("0").lower(), in_latin), paying.key),
        **dict.fromkeys(("вск-451", meter.outcome().ids["MeteringDeviceGISGKHNumber"]), meter.key),
        **dict.fromkeys(("11/300", "№11/0300", bill.outcome().gis_id.lower()), bill.key),
        **dict.fromkeys(("12А", "кв. 012 а"), ["flat 12а", paying.key]),  # noqa: RUF024
        SURNAME[:5]: [paying.key],
        **{typed: [paying.key] for typed in ("ЛС 7001", "л/с №7001", "лс7001", f"ЕЛС {unified}")},
        **{f"{SURNAME} {names}": [paying.key] for names in ("А.Б.", "Анна Борисовна")},
        "Заводской № ВСК-451": [meter.key],
        **dict.fromkeys(("700", "кв. 7001", "№", ""), []),  # noqa: RUF024
    }

    assert {query: found(box.relay, query) for query in expected} == expected
    box.relay.audit.rebuild()
    assert {query: found(box.relay, query) for query in expected} == expected
    assert box.relay.audit.verify().flaws == []


def test_a_flat_is_found_in_every_house_or_in_the_one_named(make_box):
    box = make_box(names={"houses": {"Тверь, ул. Мира, 5": OTHER_HOUSE}})
    other = Month(ORG, OTHER_HOUSE)
    resident = keyed(other.account("3", AccountNumber="900"), "resident")
    given(box, *parents("3", up_to="account"), other.building(), keyed(other.flat("3"), "theirs"))
    given(box, resident._replace(record=by_number(resident.record)))

    assert sorted(found(box.relay, "кв 3")) == ["flat 3", "resident", "theirs"]
    assert sorted(found(box.relay, "тверь ул мира 5, кв. 3")) == ["resident", "theirs"]


def test_an_ended_record_keeps_its_number_and_a_former_payer_is_forgotten(box):
    given(box, *parents("5", up_to="meter")[:-1], M.account("5", PayerInfo=PAYER))
    given(box, M.meter("5"), M.bill("5"))

    newcomer = {"Ind": {"Surname": "Новиков", "FirstName": "Лев"}}
    given(box, M.archiving("5"), M.withdrawal("5"), M.account("5", PayerInfo=newcomer))

    assert [found(box.relay, each) for each in ("m-5", "b-5", "новиков", SURNAME)] == [
        "meter 5",
        "bill 5 2026-12",
        "account 5",
        [],
    ]


def test_many_matches_come_in_pages(box):
    namesakes = [account(n, org=(ORG, OTHER_ORG)[n % 2], PayerInfo=PAYER) for n in range(1, 6)]
    submit(box.relay, *namesakes)

    pages = [box.relay.queries.search(SURNAME, after, 2) for after in (0, 2, 4)]

    assert [each.next_after for each in pages] == [2, 4, None]
    assert sorted(n.line.record.key for each in pages for n in each.records) == list("12345")


def test_an_account_costs_no_row_for_what_its_key_and_service_id_find(box):
    deliver(box.relay, account(7001, PayerInfo=PAYER))

    kinds = sorted(claim.split()[0] for (claim,) in sql(box.relay, "SELECT claim FROM claims"))

    assert kinds == ["id", "key", "named", "service"]


@pytest.mark.usefixtures("plain_rows")
def test_no_file_holds_the_surname_after_an_erasure(make_box, tmp_path):
    box = make_box(database=tmp_path / "relay.db")
    deliver(box.relay, account(7001, key="1523", PayerInfo=PAYER), account(2))
    assert files_with(tmp_path, spelled(SURNAME))

    box.relay.operator("anna").erase("1523")

    assert files_with(tmp_path, SURNAME) + files_with(tmp_path, spelled(SURNAME)) == []
    assert found(box.relay, SURNAME) == found(box.relay, "7001") == []
    assert box.relay.audit.verify().flaws == []


def test_a_database_of_format_1_is_searched_in_full_once_it_is_upgraded(database, tmp_path):
    with gisrelay.connect(**StoredMonth(database, tmp_path).settings) as relay:
        before = relay.queries.search("m-01", 0, 50)

        relay.operator("anna").resume()

        assert (before.records, before.by_key_alone) == ([], True)
        assert found(relay, "m-01") == "meter 1"


def test_a_search_reads_no_more_of_a_long_index_than_its_page(make_box, database, monkeypatch):
    box = make_box(database=database)
    submit(box.relay, account(1))
    for claim in (f"named {spelled(SURNAME)}", f"flat 1 {HOUSE[:13]}"):
        rows = f"{NUMBERS} SELECT 's' || i, '{claim}', org, operation FROM n, records"
        sql(box.relay, f"INSERT INTO claims (record, claim, org, operation) {rows}")
    monkeypatch.setattr("gisrelay.application.queries.search._matches", lambda _, page: page)
    costs = measure(box, database, monkeypatch)

    pages = [box.relay.queries.search(each, 0, 50) for each in ("1", "кв. 1", SURNAME, SURNAME[:4])]

    assert {(len(each.records), each.next_after) for each in pages} == {(50, 50)}
    assert max(costs.values()) < 200
