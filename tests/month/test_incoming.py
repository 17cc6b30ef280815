"""Incoming work, debt answers and due dates."""

from datetime import UTC, date, datetime, timedelta

import pytest

from gisrelay import InvalidRecordError
from gisrelay.domain.days import day_of
from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.month import DEBT_ANSWERS, READINGS, Month
from tests.month.support import M, altered, given, parents, put, send, texts
from tests.support import DAY, HOUR, HOUSE, ORG, account, made_up, sql, standing, submit

HISTORY = "exportMeteringDeviceHistory"


def today(box):
    return date.fromisoformat(day_of(box.now))


@pytest.fixture
def box(make_box):
    box = make_box(incoming={"readings": [ORG], "debt_requests": [ORG.upper()]})
    box.advance(datetime(2026, 12, 26, tzinfo=UTC).timestamp() + 365 * DAY - box.now)
    return box


@pytest.fixture
def meter(box):
    return given(box, *parents("1", up_to="reading"))[-1].outcome().gis_id


def values(box, after=None):
    return [each.data["MeteringValue"] for each in box.relay.incoming(after)]


def test_20_ours_is_not_handed_back_and_each_of_a_resident_s_arrives_once(box, meter):
    box.gis.honours_exclusions = False
    given(box, Month(ORG, HOUSE, 2027).reading("1", "10"))
    for value in ("11", "12"):
        box.gis.portal.enter_reading(meter, value)
    box.gis.portal.enter_reading(meter, "13", by_org=made_up(7))

    box.run_for(3 * HOUR)

    first, second = box.relay.incoming()
    assert values(box) == ["11", "12"]
    assert "Period" not in first.data
    assert (first.key, first.gis_id, first.feed) == ("meter 1", meter, "readings")
    assert values(box, after=first.cursor) == ["12"]
    assert values(box, after=second.cursor) == []
    assert len([each for each in box.gis.sends(HISTORY) if b"MeteringDeviceType" in each.raw]) > 2


def test_20_nor_is_ours_where_gis_does_not_say_who_entered_it(box, meter, monkeypatch):
    box.gis.honours_exclusions = False
    handle = box.gis.handle

    def without_the_organisation(*call):
        response = handle(*call)
        body = response.body.replace(b"orgPPAGUID", b"Unknown")
        return type(response)(response.status, body)

    monkeypatch.setattr(box.gis, "handle", without_the_organisation)
    given(box, Month(ORG, HOUSE, 2027).reading("1", "10"))
    box.gis.portal.enter_reading(meter, "11")

    box.run_for(2 * HOUR)

    assert values(box) == ["11"]


def test_a_round_that_fails_halfway_repeats_nothing(box, meter):
    other = given(box, *M.household("2")[:3])[-1].outcome().gis_id
    box.gis.page_size = 1
    for guid in (meter, other):
        box.gis.portal.enter_reading(guid, "1")
    box.fault("crash", on=HISTORY, skip=1, times=5)

    box.run_for(4 * HOUR)

    assert sorted(each.gis_id for each in box.relay.incoming()) == sorted([meter, other])


def test_after_months_of_downtime_rounds_catch_up(box, meter):
    box.relay.run_until_idle()
    for month in range(4):
        box.advance(30 * DAY)
        box.gis.portal.enter_reading(meter, str(month))

    box.run_for(6 * HOUR)

    assert values(box) == ["0", "1", "2", "3"]


def test_erasing_a_meter_forgets_its_readings_for_good(box, meter):
    box.gis.portal.enter_reading(meter, "11", by="Канарейкин")
    box.run_for(2 * HOUR)

    box.relay.operator("anna").erase("meter 1")
    box.run_for(2 * HOUR)

    assert values(box) == []
    assert not in_vault(box, "Канарейкин")
    assert box.relay.audit.verify().ok


def test_a_debt_request_comes_with_gis_s_date_which_its_answer_takes_over(box):
    request = box.gis.portal.raise_debt_request(ORG, HOUSE, respond_by=today(box) + timedelta(2))
    box.run_for(2 * HOUR)

    (came,) = box.relay.incoming()
    assert came.due == datetime(2027, 12, 28, 20, 59, 59, tzinfo=UTC)
    (deadline,) = box.relay.summary().deadlines
    assert (deadline.work, deadline.soon, deadline.first) == ("debt_requests", 1, [request.guid])

    box.fault("reject-item", on=DEBT_ANSWERS)
    (answer,) = send(box, M.debt_answer(request.guid))
    box.advance(3 * DAY)
    late = {each.work: each.late for each in box.relay.summary().deadlines}
    assert (late, answer.outcome().due) == ({"debt_requests": 1, DEBT_ANSWERS: 1}, came.due)

    given(box, M.debt_answer(request.guid, description="Нет долга"))
    assert box.relay.summary().deadlines == []


@pytest.mark.parametrize("stored", [0, 1])
def test_an_answer_and_its_revocation_are_read_back(box, stored):
    answer = M.debt_answer(box.gis.portal.raise_debt_request(ORG, HOUSE).guid)
    revocation = altered(answer, data={"actionType": "Revoke", "responseData": None})

    for entry in (answer, revocation, answer):
        box.fault("crash", on=DEBT_ANSWERS, stored=stored)
        (item,) = given(box, entry)
        assert standing(item)[1] == ("read-back" if stored else "result")

    assert len(box.gis.held("debt-request")[0].writes) == 4


def test_urgent_records_go_first(make_box):
    box = make_box(gis={"connections": 1})
    dues = {3: "2099-01-02", 4: "2099-01-01"}

    submit(box.relay, *(account(n, house=made_up(n)) | {"due": dues.get(n)} for n in (1, 2, 3, 4)))
    box.relay.run_until_idle()

    assert [texts(each, "AccountNumber")[0] for each in box.gis.sends(IMPORT)] == [
        "4",
        "3",
        "1",
        "2",
    ]


def test_the_urgent_of_one_house_are_in_its_first_batch(make_box):
    box = make_box()
    submit(box.relay, *map(account, range(150)), account("urgent") | {"due": date(2099, 1, 1)})

    box.relay.run_until_idle()

    assert texts(box.gis.sends(IMPORT)[0], "AccountNumber")[0] == "urgent"


def test_a_new_due_date_alone_makes_no_new_item(box):
    put(box, M.reading("1"))

    (item,) = put(box, altered(M.reading("1"), due=today(box) - timedelta(1)))

    (deadline,) = box.relay.org(ORG).summary().deadlines
    assert (item.new, deadline.work, deadline.late, deadline.first) == (
        False,
        READINGS,
        1,
        [item.key],
    )


@pytest.mark.parametrize("due", ["31.12.2026", "soon", 20261231.5, "1026-12-31"])
def test_a_due_date_that_is_none_is_named(box, due):
    with pytest.raises(InvalidRecordError, match=r"due: must be (like 2026-12-31|in the years)"):
        put(box, altered(M.reading("1"), due=due))


def in_vault(box, text):
    return sum(text.encode() in each for (each,) in sql(box.relay, "SELECT content FROM vault"))


def test_incoming_rows_are_erased_by_their_gis_id_and_stay_erased(box, meter):
    operator = box.relay.operator("anna")
    box.gis.portal.enter_reading(meter, "11", by="CANARY")
    box.run_for(2 * HOUR)
    assert in_vault(box, "CANARY")

    assert operator.erase(meter).done
    box.gis.portal.enter_reading(meter, "12")
    box.run_for(2 * HOUR)

    assert (values(box), in_vault(box, "CANARY")) == (["12"], 0)
    assert box.relay.audit.verify().ok


def test_rounds_that_bring_nothing_new_keep_no_reply(box, meter):
    box.gis.portal.enter_reading(meter, "11", by="CANARY")
    box.run_for(2 * HOUR)
    copies = in_vault(box, "CANARY")

    box.run_for(DAY)

    assert in_vault(box, "CANARY") == copies
