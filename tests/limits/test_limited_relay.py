"""The limit holds below the console, for any caller that is handed a limited relay."""

from uuid import UUID

import pytest

from gisrelay import ActionError, InvalidRecordError, NotFoundError, RelayError, SettingsError
from gisrelay.api.limited import OBEYING
from gisrelay.application.queries.attention_groups import Group
from gisrelay.application.queries.lookup import Found
from gisrelay.console import User
from gisrelay.relay import Relay
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.console.support import acted_on
from tests.limits.support import SECOND_ORG, UNKNOWN, annas, foreign_day, leaks
from tests.sheets.support import text_file
from tests.support import HOUSE, ORG, OTHER_ORG, account, count_events, sql, submit


@pytest.mark.parametrize("orgs", [ORG, "", ORG.encode(), UUID(ORG), [ORG, "УК"], [""], [None]])
def test_anything_but_a_list_of_guids_is_refused(orgs):
    with pytest.raises(SettingsError, match=r"^orgs: .*orgPPAGUID"):
        User("anna", orgs=orgs)


def test_guids_may_be_of_any_case_or_type_and_are_copied():
    given = [UUID(SECOND_ORG), ORG.upper()]
    user = User("anna", orgs=given)
    given.append(OTHER_ORG)

    assert user.orgs == (ORG, SECOND_ORG)


def test_a_search_covers_all_of_ones_own_and_nothing_else(make_office, database):
    box = make_office(database)
    foreign_day(box)

    def keys(relay, query, limit=50):
        found = relay.queries.search(query, 0, limit)
        if isinstance(found, Found):
            return [each.record.key for each in relay.queries.lines([found.stream])]
        return [each.line.record.key for each in found.records]

    relay = annas(box.relay)
    assert "свой-1-чужой" in keys(box.relay, "Иванов")
    assert keys(relay, "Иванов") == keys(relay, "Иван") == ["свой-1", "21"]
    assert keys(relay, "свой-1") == keys(relay, "№ 001") == ["свой-1"]
    assert keys(relay, HOUSE) == ["свой-1", "2", "9"]
    assert keys(box.relay, HOUSE) == ["свой-1", "2", "9", "свой-1-чужой"]
    assert keys(annas(box.relay, SECOND_ORG), "Иванов", limit=1) == ["21"]
    assert sum(n for *_, n in relay.queries.overview(ORG).settled_by_hour) == 2
    assert not relay.queries.overview(ORG).has_failures


def test_results_and_the_feed_pass_over_others(office, monkeypatch):
    monkeypatch.setattr("gisrelay.application.queries.feeds.PAGE_SIZE", 1)
    foreign_day(office)

    assert [each.key for each in annas(office.relay).results()] == ["свой-1", "2", "9", "21"]
    assert [each.key for each in annas(office.relay, SECOND_ORG).outcomes()] == ["21"]
    assert annas(office.relay, ORG).summary()["accepted"] == 1


def test_what_is_anothers_is_refused_as_if_it_were_not_there(office):
    theirs = foreign_day(office)
    relay, events = annas(office.relay, ORG), count_events(office.relay)
    operator = relay.operator("anna")
    calls = [
        lambda it: relay.org(it.org),
        lambda it: relay.org(it.name),
        lambda it: relay.queries.house_guid(it.address),
        lambda it: relay.results(org=it.org),
        lambda it: relay.history(it.key),
        lambda it: relay.history(it.message),
        lambda it: relay.history(it.gis_id),
        lambda it: relay.queries.overview(it.org),
        lambda it: relay.audit.export(it.record, seal=False),
        lambda it: relay.audit.export(org=it.org, seal=False),
        lambda it: operator.retry(it.key),
        lambda it: operator.erase(it.key),
        lambda it: operator.resume(org=it.org),
    ]

    def refusal(call, things):
        with pytest.raises((NotFoundError, InvalidRecordError)) as caught:
            call(things)
        said = repr(caught.value)
        for each in things.texts:
            said = said.replace(each, "…", 1)
        return said

    for call in calls:
        assert refusal(call, theirs) == refusal(call, UNKNOWN)
        assert leaks(refusal(call, theirs), theirs.texts) == []
    assert count_events(office.relay) == events


def test_anothers_damaged_record_is_not_there_either(office):
    theirs = foreign_day(office)
    sql(
        office.relay,
        "UPDATE stored_events SET topic = '?' WHERE originator_id = :id",
        id=theirs.record,
    )

    with pytest.raises(NotFoundError):
        annas(office.relay).queries.record(theirs.record, None, raw=False)


def test_a_selection_that_a_wider_user_saw_is_not_acted_on(office):
    theirs = foreign_day(office)
    operator = annas(office.relay).operator("anna")

    for target in (theirs.record, Group("hung", IMPORT), Group("hung", IMPORT, OTHER_ORG)):
        seen = office.relay.queries.preview("check", target).seen
        with pytest.raises(NotFoundError):
            operator.as_seen("check", seen)

    assert acted_on(office.relay) == []


def test_a_filter_reaches_only_ones_own_records(office):
    submit(office.relay, account(5), account(6, OTHER_ORG))

    done = annas(office.relay, ORG).operator("anna").cancel(status="pending").done

    assert [each.key for each in done] == ["9", "5"]
    with pytest.raises(NotFoundError, match="name one of your organisations"):
        annas(office.relay).operator("anna").cancel(status="pending")


def test_a_pause_that_binds_others_can_be_neither_made_nor_lifted(office):
    office.relay.operator("boris").pause()
    operator = annas(office.relay, ORG).operator("anna")
    assert operator.pause(org=ORG)

    for call in (operator.pause, operator.resume):
        for scope in ({}, {"house": HOUSE}, {"operation": IMPORT}):
            with pytest.raises(ActionError, match="concerns all organisations"):
                call(**scope)

    assert operator.resume(org=ORG) == 1
    assert [each.org for each in office.relay.summary().paused] == [None]


def test_records_and_rows_of_others_are_refused_and_stop_no_own(office, tmp_path):
    relay = annas(office.relay)
    rows = [
        ("Организация", "Номер ЛС", "Тип лицевого счета"),
        *((org, n, "УО") for n, org in enumerate((OTHER_ORG, "УК Чужая", "УК Берёзка"), 50)),
    ]

    records = relay.submit_many(IMPORT, [account(40, OTHER_ORG), account(41)])
    sheet = relay.submit_file(IMPORT, text_file(tmp_path, rows), house=HOUSE)

    assert [each.key for each in (*records.items, *sheet.items)] == ["41", "52"]
    for refusal in (records.refused[0], sheet.refused[0]):
        assert f"{OTHER_ORG} is not one of your organisations" in str(refusal.error)
    assert OTHER_ORG not in str(sheet.refused[1].error)
    assert list(office.relay.results(org=OTHER_ORG)) == []


def test_whatever_concerns_the_whole_database_is_closed(box):
    relay = annas(box.relay)
    closed = {name for name in dir(box.relay) if not name.startswith("_")} - OBEYING

    assert {"close", "start", "orgs", "export", "metrics", "notification_log"} < closed
    assert {*dir(Relay), *vars(box.relay)} > OBEYING
    for name in closed:
        with pytest.raises(RelayError, match="limited to some organisations"):
            getattr(relay, name)
    for call in (relay.audit.verify, relay.audit.rebuild, relay.operator("anna").rebind):
        with pytest.raises(ActionError):
            call()
    with pytest.raises(ActionError):
        annas(relay, OTHER_ORG)
