"""Names and addresses in place of GUIDs, and how they are kept."""

import json
import shlex
from contextlib import nullcontext

import pytest
from click.testing import CliRunner

from gisrelay import InvalidRecordError, SettingsError, move_to_postgresql, settings, wiring
from gisrelay.application.intake import directory_orders
from gisrelay.application.intake.export_orders import NO_ORG
from gisrelay.application.queries.exports import export_progress
from gisrelay.cli import common, main
from gisrelay.domain.directory.sources import Source, registry_query
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, Fault
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.audit.support import execute, files_with
from tests.console.support import client_of, text
from tests.directory.support import ADDRESS, NAME, OTHER_ADDRESS, company, learnt
from tests.month.support import M, given
from tests.sheets.support import text_file
from tests.support import (
    HOUSE,
    ORG,
    OTHER_HOUSE,
    OTHER_ORG,
    account,
    blocks,
    deliver,
    made_up,
    sql,
    submit,
)

PAGE = "docs/reference/directory.md"
THIRD = made_up(3)


@pytest.fixture
def typed(box, monkeypatch):
    """Runs a command on the sandbox's relay."""
    monkeypatch.setattr(common, "connect", lambda _: nullcontext(box.relay))

    def run(line):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return run


def refusal(call, *arguments, **options):
    with pytest.raises(InvalidRecordError) as caught:
        call(*arguments, **options)
    return str(caught.value)


def test_case_spaces_quotes_and_yo_are_forgiven(box):
    relay = learnt(box)
    full = "Общество с ограниченной ответственностью Зелёный двор"

    for name in (NAME, ' ооо  "ЗЕЛЕНЫЙ двор"', "ООО Зеле\u0308ныи\u0306 двор", full):
        assert relay.org(name).guid == ORG
    assert relay.queries.house_guid("Г.ТВЕРЬ ул.Мира д9") == HOUSE


@pytest.mark.parametrize("number", ["1", "9а", "1 0", "1/0", "1-0", "9 корп. 2", ""])
def test_an_address_that_is_only_alike_is_refused_with_the_candidates(box, number):
    said = refusal(learnt(box).results, house=f"г. Тверь, ул. Мира, д. {number}")

    assert said.startswith("house: ")
    assert f"{ADDRESS!r} ({HOUSE})" in said


def test_a_shared_name_is_refused_until_the_settings_say_whose_it_is(make_box):
    plain, told = make_box(), make_box(names={"orgs": {NAME: OTHER_ORG}})
    for box in (plain, told):
        box.gis.organisations.register(OTHER_ORG, NAME)
        box.gis.organisations.delegate(OTHER_ORG)
        learnt(box)

    said = refusal(plain.relay.org, NAME)

    assert all(each in said for each in ("several organisations", ORG, OTHER_ORG))
    assert told.relay.org(NAME).guid == OTHER_ORG


def test_a_renamed_organisation_goes_by_its_new_name_alone(box):
    relay = learnt(box)
    box.gis.organisations.register(ORG, "ООО «Синий двор»")

    relay.orgs()

    assert relay.org("ООО Синий двор").guid == ORG
    assert "Синий двор" in refusal(relay.org, NAME)


def test_asking_about_one_organisation_spoils_no_export_about_another(box):
    company(box)
    query, source = registry_query([OTHER_ORG]), Source.REGISTRY.value
    theirs = directory_orders.order(box.relay.ports, NO_ORG, source, source, query)

    box.relay.houses(ORG)
    box.relay.run_until_idle()

    assert export_progress(box.relay.ports, theirs).complete


def test_a_record_by_names_is_the_same_record_as_by_guids(box):
    relay = learnt(box)
    named = account(1, org=NAME, house=ADDRESS)

    deliver(relay, named)
    done = relay.submit_many(
        IMPORT, [account(1), account(2, house="ул. Мира"), account(3, org="?")]
    )

    assert [(each.org, each.houses) for each in box.gis.accounts()] == [(ORG, {HOUSE})]
    assert [item.new for item in done.items] == [False]
    assert [each.error.problems[0].field for each in done.refused] == [
        "context.FIASHouseGuid",
        "org",
    ]
    assert relay.org(ORG).submit_many(IMPORT, [named]).refused == []
    assert relay.org(OTHER_ORG).submit_many(IMPORT, [named]).items == []


def test_filters_pauses_exports_diffs_and_evidence_take_names(box):
    relay = learnt(box)
    deliver(relay, account(1), account(2, house=OTHER_HOUSE))
    operator = relay.operator("anna")

    assert [each.key for each in relay.results(org=NAME, house=OTHER_ADDRESS)] == ["2"]
    rows = relay.export("exportAccountData", {"FIASHouseGuid": ADDRESS}, org=NAME)
    assert [row["AccountNumber"] for row in rows] == ["1"]
    assert [line.key for line in relay.org(NAME).diff(IMPORT, house=ADDRESS).lines] == ["1"]
    assert ORG in relay.audit.export(org=NAME)
    operator.pause(org=NAME, house=ADDRESS)
    assert [(each.org, each.house) for each in relay.summary().paused] == [(ORG, HOUSE)]
    assert relay.pause_history(NAME) != []
    assert operator.resume(org=NAME, house=ADDRESS) == 1


def test_a_spreadsheet_s_columns_take_names_and_never_guess(box, tmp_path):
    company(box).houses += [THIRD]
    box.gis.organisations.addresses[THIRD] = OTHER_ADDRESS
    box.relay.houses(ORG)
    header = ["Номер ЛС", "Тип лицевого счета", "Организация", "ФИАС дома", "Адрес дома"]
    places = [(ADDRESS, ""), ("", ADDRESS), ("", OTHER_ADDRESS), ("ул. Мира", "")]
    rows = [[n, "ЛС УО", NAME, *place] for n, place in enumerate(places, 1)]

    done = box.relay.submit_file(IMPORT, text_file(tmp_path, [header, *rows]), house=OTHER_HOUSE)

    assert [each.key for each in box.relay.results(org=ORG, house=HOUSE)] == ["1", "2"]
    shared, unknown = map(str, done.refused)
    assert all(each in shared for each in ("Адрес дома", "several houses", THIRD, OTHER_HOUSE))
    assert all(each in unknown for each in ("ФИАС дома", ADDRESS))


def test_the_addresses_under_sheets_serve_everywhere():
    loaded = settings.load(None, {"sheets": {"houses": {"Мира 9": HOUSE.upper()}}})

    with wiring.assemble(loaded, in_memory=True) as relay:
        assert relay.queries.house_guid("мира, 9") == HOUSE


def test_a_feed_may_be_asked_for_by_a_name_once_that_is_known(make_box):
    box = make_box(incoming={"debt_requests": [NAME]})
    box.gis.portal.raise_debt_request(ORG, HOUSE)
    with pytest.raises(SettingsError, match=r"incoming.debt_requests\[0\].*gisrelay orgs"):
        box.relay.run_until_idle()

    learnt(box).run_until_idle()

    assert [each.org for each in box.relay.incoming()] == [ORG]


def test_the_examples_of_the_manual(box, typed, capsys):
    company(box)
    submit(box.relay, account(4001))

    orgs, houses, results, book = (
        typed(line.removeprefix("gisrelay")).stdout for line in blocks(PAGE, "sh")[0].splitlines()
    )
    exec(blocks(PAGE, "python")[0], {"relay": box.relay})

    assert f"{ORG}  {NAME}  delegation, records" in orgs
    assert f"{OTHER_HOUSE}  {OTHER_ADDRESS}  management" in houses
    assert f"of {ORG} ({NAME})" in results
    assert "Холодная вода" in book
    assert capsys.readouterr().out.splitlines()[0] == f"{ADDRESS} ('management', 'records')"


def test_a_person_and_a_program_are_both_told_of_an_incomplete_list(box, typed):
    company(box)
    submit(box.relay, account(1))
    box.fault(Fault.REFUSAL, on="exportCAChData", codes=["AUT011003"])

    result = typed(f"houses --org {ORG} --json")

    house, unread = map(json.loads, result.stdout.splitlines())
    assert house == {"guid": HOUSE, "address": ADDRESS, "sources": ["records"]}
    assert (unread["unread"], unread["essential"]) == ("exportCAChData", True)
    assert "may be incomplete: exportCAChData could not be read: AUT011003" in result.stderr


def test_status_and_the_console_show_names_beside_guids_as_text(box, typed):
    company(box)
    box.gis.organisations.register(ORG, name := "ООО <b>Двор</b>")
    box.relay.houses(ORG)
    deliver(box.relay, account(4001))
    typed(f"pause --org '{name}' --house '{ADDRESS}' --by anna")
    client = client_of(box.relay)

    def found(query):
        return text(client.get("/search", query_string={"q": query}, follow_redirects=True))

    assert f"organisation {ORG} ({name}), house {HOUSE} ({ADDRESS})" in typed("status").stdout
    for page in (text(client.get("/")), found(name)):
        assert f"{name} · {ADDRESS}" in page
    assert name + ORG in found("4001")
    assert ADDRESS + HOUSE in found("4001")
    assert "4001" in found(ADDRESS)


def test_a_dry_run_knows_the_names_that_the_database_has_kept(make_box, tmp_path):
    learnt(make_box(database=tmp_path / "relay.db"))
    loaded = settings.load(
        None, {"database": tmp_path / "relay.db", "gis": {"schemas": DEMO_SCHEMAS}}
    )

    with wiring.assemble_for_dry_run(loaded) as relay:
        [item] = submit(relay, account(1, org=NAME, house=ADDRESS))

    assert item.org == ORG
    assert execute(tmp_path / "relay.db", "SELECT key FROM records") == []


def test_names_outlast_a_rebuild_and_are_in_no_event(make_box, database):
    relay = learnt(make_box(database=database))

    relay.audit.rebuild()

    again = make_box(database=database).relay
    assert (again.org(NAME).guid, again.queries.house_guid(ADDRESS)) == (ORG, HOUSE)
    assert again.audit.verify().ok
    events = [bytes(state).decode() for (state,) in sql(again, "SELECT state FROM stored_events")]
    assert [
        each for each in events if "двор" in json.dumps(json.loads(each), ensure_ascii=False)
    ] == []


def test_names_move_to_postgresql(make_box, tmp_path, postgres_url):
    with make_box(database=tmp_path / "old.db") as box:
        learnt(box)
    loaded = settings.load(None, {"database": postgres_url, "audit": {"folder": tmp_path}})

    move_to_postgresql.move(tmp_path / "old.db", loaded)

    with wiring.assemble(loaded) as relay:
        assert relay.queries.house_guid(ADDRESS) == HOUSE


def test_an_altered_address_is_reported_and_not_believed(make_box, tmp_path):
    learnt(make_box(database=(file := tmp_path / "relay.db")))
    forged = "CAST(replace(CAST(unpack(content) AS TEXT), ?, ?) AS BLOB)"
    execute(file, f"UPDATE vault SET content = {forged} WHERE kind = 'page'", "д. 9", "д. 7")

    relay = make_box(database=file).relay

    assert not relay.audit.verify().ok
    assert "known house" in refusal(relay.queries.house_guid, ADDRESS.replace("9", "7"))


@pytest.mark.usefixtures("plain_rows")
def test_a_sole_trader_s_name_can_be_erased(make_box, tmp_path):
    box = make_box(database=tmp_path / "relay.db")
    company(box).houses += [THIRD]  # with no address, so that the licence is read too
    box.gis.organisations.register(ORG, "Канарейкин Лев Львович", trader=True)
    box.relay.orgs()
    box.relay.houses("ИП Канарейкин Лев Львович")
    assert files_with(tmp_path, "Канарейкин")

    assert len(box.relay.operator("anna").erase(ORG).done) == 1

    assert files_with(tmp_path, "Канарейкин") == []
    assert box.relay.queries.directory().orgs.of(ORG) is None
    assert box.relay.audit.verify().ok


def test_erasing_a_house_s_record_leaves_the_directory_alone(box):
    relay = learnt(box)
    [item] = given(box, M.building())

    assert relay.operator("anna").erase(item.key).done

    assert relay.queries.house_guid(OTHER_ADDRESS) == OTHER_HOUSE
