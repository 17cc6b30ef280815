import pytest

import gisrelay
from gisrelay import IncompleteExportError, InvalidRecordError, NotFoundError
from gisrelay.domain.export import decisions
from gisrelay.simulations.month import DEBT_ANSWERS
from tests.month.support import M, given, put, texts
from tests.support import DAY, HOUSE, ORG, account, deliver, exports, sql, submit

PAGED = "exportNsiPagingItem"
BOOK = {"RegistryNumber": 70, "ListGroup": "NSI"}
ACCOUNTS = ("exportAccountData", {"FIASHouseGuid": HOUSE})
ALL_CODES = [str(code) for code in range(1, 251)]


def pages_asked(gis):
    return [texts(each, "Page")[0] for each in gis.sends(PAGED)]


def codes_of(rows):
    return [row["Code"] for row in rows]


def test_rows_come_with_lists_where_the_schema_has_them_and_nothing_is_sent(box):
    deliver(box.relay, account("007"))
    submit(box.relay, account(2))

    (row,) = box.relay.org(ORG).export(*ACCOUNTS)

    assert (row["AccountNumber"], row["TotalSquare"]) == ("007", "45.5000")
    assert len(box.gis.accounts()) == 1


def test_8_an_empty_export_is_complete(box):
    assert list(box.relay.org(ORG).export(*ACCOUNTS)) == []


def test_19_a_restart_after_the_first_page_resumes_from_the_stored_cursor(box):
    export = box.relay.export(PAGED, BOOK)
    worker = box.start_worker()
    box.advance(DAY, until=lambda: export.progress().pages == 1)
    worker.kill(None)
    box.fault("crash", on=PAGED)

    resumed = box.relay.export(PAGED, BOOK)

    assert (resumed.id, codes_of(resumed)) == (export.id, ALL_CODES)
    assert pages_asked(box.gis) == ["1", "2", "2", "3"]
    assert codes_of(box.relay.find_export(export.id)) == ALL_CODES
    assert box.relay.export(PAGED, BOOK).id != export.id
    assert box.relay.audit.verify().ok


@pytest.mark.parametrize("fault", ["crash", "partial-export", "blank-export", "hang-running"])
def test_19_a_page_that_always_fails_ends_the_export_incomplete(box, fault):
    box.fault(fault, on=PAGED, skip=1, times=None)
    export, rows = box.relay.export(PAGED, BOOK), []

    with pytest.raises(IncompleteExportError, match=r"after 100 rows.*page 2 failed"):
        rows.extend(export)

    assert codes_of(rows) == ALL_CODES[:100]
    assert pages_asked(box.gis) == ["1", *["2"] * decisions.MAX_TRIES]
    assert not box.relay.summary().paused


def test_19_a_read_back_with_a_second_page_never_proves_absence(box, monkeypatch):
    requests = [box.gis.portal.raise_debt_request(ORG, HOUSE).guid for _ in range(2)]
    box.fault("crash", on=DEBT_ANSWERS, stored=2)
    items = put(box, *map(M.debt_answer, requests))
    box.run_for(DAY, until=lambda: items[0].outcome().status == "unknown")
    period = {"periodOfSendingRequest": {"startDate": "2026-01-01", "endDate": "2027-12-31"}}
    monkeypatch.setattr(type(box.relay.ports.recipes.get(DEBT_ANSWERS)), "query", lambda *_: period)
    box.gis.page_size = 1

    box.run_for(DAY)

    assert [item.outcome().status for item in items] == ["unknown"] * 2
    assert len(box.gis.sends(DEBT_ANSWERS)) == 1


def test_a_cursor_leads_through_every_page(box):
    box.gis.page_size = 2
    raised = [box.gis.portal.raise_debt_request(ORG, HOUSE) for _ in range(5)]
    day = raised[0].data["requestInfo"]["sentDate"][:10]

    rows = box.relay.org(ORG).export(
        "exportDebtSubrequests", {"periodOfSendingRequest": {"startDate": day, "endDate": day}}
    )

    assert sorted(row["subrequestGUID"] for row in rows) == sorted(each.guid for each in raised)
    assert rows.progress().pages == 3


def test_pages_that_never_end_are_cut_off(box, monkeypatch):
    monkeypatch.setattr(decisions, "MAX_PAGES", 2)

    with pytest.raises(IncompleteExportError, match="more than 2 pages"):
        list(box.relay.export(PAGED, BOOK))


def test_a_query_that_gis_refuses_ends_at_once_with_its_error(box):
    with pytest.raises(IncompleteExportError, match="INT016041"):
        list(box.relay.export("exportNsiItem", BOOK))

    assert len(box.gis.sends("exportNsiItem")) == 1


def test_an_export_without_rights_pauses_itself_alone_and_resumes(box):
    box.gis.deny(ORG, HOUSE)
    export = box.relay.org(ORG).export(*ACCOUNTS)
    with pytest.raises(IncompleteExportError, match=r"paused: access denied.*carries on"):
        list(export)
    assert [each.operation for each in box.relay.summary().paused] == [ACCOUNTS[0]]

    box.heal()
    box.advance(DAY)

    assert list(export) == []


def test_an_outage_ends_the_wait_with_its_reason(box):
    box.outage()

    with pytest.raises(IncompleteExportError, match="paused: outage"):
        list(box.relay.org(ORG).export(*ACCOUNTS))


def test_a_query_may_use_references(box):
    given(box, M.building(), *M.household("1")[:4])
    query = {
        "MunicipalResource": [{"book": 2, "code": "1"}],
        "inputDateFrom": "2026-12-01",
        "inputDateTo": "2026-12-31",
    }
    by_type = {"MeteringDeviceType": [{"book": 27, "code": "*"}]}

    (row,) = box.relay.org(ORG).export("exportMeteringDeviceHistory", query)
    (same,) = box.relay.org(ORG).export(
        "exportMeteringDeviceHistory", query | by_type | {"MunicipalResource": None}
    )

    assert row == same
    assert row["MeteringDeviceRootGUID"] == box.gis.held("meter")[0].guid


def test_rows_are_dropped_a_day_after_the_end_or_with_an_erasure(box):
    deliver(box.relay, account("7701"))
    old = box.relay.export(PAGED, BOOK)
    list(old)
    box.advance(DAY + 1)
    box.relay.run_until_idle()
    personal = box.relay.org(ORG).export(*ACCOUNTS)
    list(personal)

    box.relay.operator("anna").erase("7701")

    for export in (old, personal):
        with pytest.raises(IncompleteExportError, match="rows are gone"):
            list(export)
    stored = sql(box.relay, "SELECT kind, content FROM vault")
    assert not [kind for kind, content in stored if b">7701<" in content or kind == "page"]
    assert box.relay.audit.verify().ok
    box.relay.audit.rebuild()
    assert box.relay.audit.verify().ok


@pytest.mark.parametrize(
    ("operation", "query", "org", "error", "text"),
    [
        ("exportAcountData", {}, ORG, NotFoundError, "did you mean exportAccountData"),
        ("importAccountData", {}, ORG, NotFoundError, "use `submit`"),
        (
            ACCOUNTS[0],
            {"FIASHouseGUID": HOUSE},
            ORG,
            InvalidRecordError,
            "did you mean FIASHouseGuid",
        ),
        (ACCOUNTS[0], [], ORG, InvalidRecordError, "query: must be an object"),
        (*ACCOUNTS, None, InvalidRecordError, "org: is required"),
        (PAGED, {"RegistryNumber": 70}, None, InvalidRecordError, "query.ListGroup: is required"),
    ],
)
def test_a_bad_query_is_named_and_not_stored(box, operation, query, org, error, text):
    with pytest.raises(error, match=text):
        box.relay.export(operation, query, org=org)

    box.relay.run_until_idle()
    assert not exports(box.gis)
    assert isinstance(box.relay.export(PAGED, BOOK), gisrelay.Export)


def test_an_abandoned_export_is_taken_up_openly_unless_a_fresh_one_is_wanted(box):
    org, query = box.relay.org(ORG), {"FIASHouseGuid": HOUSE}
    abandoned = org.export("exportAccountData", query)
    again = org.export("exportAccountData", query)
    assert (again.id, abandoned.taken_up_from) == (abandoned.id, None)
    assert again.taken_up_from.timestamp() == box.now

    fresh = org.export("exportAccountData", query, fresh=True)

    assert (list(fresh), fresh.taken_up_from) == ([], None)
    assert org.export("exportAccountData", query).id not in (abandoned.id, fresh.id)
