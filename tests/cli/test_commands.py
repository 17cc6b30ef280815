import json
import os
import pty
import re
from contextlib import suppress
from unittest.mock import ANY

import pytest

from gisrelay.domain.error_table import ERRORS
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.support import HOUSE, ORG, account, accounts, deliver, numbers_held, statuses


def test_a_file_is_delivered_under_each_official_package(office, official):
    gis = office.fake_gis(official)
    gis.script("lost-ack")
    gis.script("crash", stored=10)
    gis.script("reject-item", account="77", times=None)
    payer = {"Ind": {"Surname": "Д'Арк <&>", "FirstName": "Жанна", "SNILS": "01234567890"}}

    assert (
        office.submit(accounts(120, PayerInfo=payer)).stdout == "120 new, 0 unchanged, 0 refused\n"
    )
    log = office.run("run", "--until-idle").stderr

    assert not gis.turned_away
    assert numbers_held(gis) == [number for number in range(1, 121) if number != 77]
    assert all(each.data["PayerInfo"] == payer for each in gis.accounts())
    results = {line["key"]: line for line in office.json("results")}
    assert {key: line["gis_id"] for key, line in results.items() if key != "77"} == {
        each.number: each.guid for each in gis.accounts()
    }
    assert results["77"] == {
        "org": ORG,
        "operation": IMPORT,
        "key": "77",
        "item": 1,
        "status": "rejected",
        "gis_id": None,
        "basis": "result",
        "reason": None,
        "errors": [{"code": "INT002000", "text": "Значение отсутствует в реестре (ЛС 77)"}],
        "hints": [ERRORS["INT002000"].en],
        "ids": {},
        "due": None,
        "accepted_at": None,
        "id": ANY,
        "drift": [],
    }
    assert re.search(rf"{ORG} check: \d+ created, \d+ sent, 0 in progress, \d+ done", log)
    assert re.search(rf"{ORG}\s+0\s+119\s+1\s+0\s+0", office.run("status").stdout)


def test_run_logs_each_stage_and_json_keeps_the_log_off_standard_output(office):
    office.fake_gis().script("crash", stored=20)
    office.submit(accounts(30))

    done = office.run("run", "--until-idle", "--json")

    assert json.loads(done.stdout)["accepted"] == 30
    line = (
        rf"{ORG} (\w+): (\d+) created, (\d+) sent, (\d+) in progress, (\d+) done, (\d+) failed, "
        r"(\d+) to be tried again; messages: (\d+), seconds: \d+\.\d"
    )
    assert {stage: list(map(int, rest)) for stage, *rest in re.findall(line, done.stderr)} == {
        "read": [40, 40, 0, 40, 0, 0, 2],
        "send": [40, 40, 0, 10, 0, 30, 2],
        "check": [30, 30, 0, 20, 0, 10, 1],
    }


def test_bad_lines_are_named_and_good_ones_go_on(office):
    office.fake_gis()
    name = office.write([account(1), "", "{oops", account(4, TotalSquare="4,5"), account(5)])

    done = office.run("submit", IMPORT, name, code=1)

    assert done.stdout == "2 new, 0 unchanged, 2 refused\n"
    assert "accounts.jsonl, line 3: is not JSON" in done.stderr
    assert "accounts.jsonl, line 4: data.TotalSquare: must be a number" in done.stderr
    *named, counts = office.json("submit", IMPORT, name, code=1)
    assert [(each["line"], each["field"]) for each in named] == [(3, ""), (4, "data.TotalSquare")]
    assert counts == {"new": 0, "unchanged": 2, "refused": 2}


def test_a_key_that_repeats_within_a_file_is_pointed_out(office):
    office.fake_gis()

    done = office.submit([account(1), account(2), account(3, key="1")])

    assert "line 3: key '1' is also on line 1; this is the newer" in done.stderr


def test_records_can_come_from_a_pipe_and_their_organisation_from_an_option(office):
    office.fake_gis()

    office.run("submit", IMPORT, "-", "--org", ORG, stdin=json.dumps(account(1, org=None)))

    assert [line["org"] for line in office.json("results")] == [ORG]


def test_a_dry_run_writes_the_imports_and_stores_and_calls_nothing(office):
    gis = office.fake_gis()
    office.run("submit", IMPORT, office.write(accounts(301)), "--dry-run", "out")

    office.run("submit", IMPORT, office.write(accounts(101)), "--dry-run", "out")

    assert (gis.requests, list(office.folder.glob("*.db*"))) == ([], [])
    path = "/ext-bus-home-management-service/services/HomeManagementAsync"
    for file in (office.folder / "out").iterdir():
        gis.handle("POST", path, {"soapaction": f"urn:{IMPORT}"}, file.read_bytes())
    assert numbers_held(gis) == list(range(1, 102))


def test_the_language_variable_serves_commands_that_read_no_file(office, monkeypatch):
    monkeypatch.setenv("GISRELAY_LANGUAGE", "ru")
    hint = ERRORS["INT002000"]

    assert hint.ru[:15] in office.run("errors", "INT002000").stdout
    assert hint.en[:15] in office.run("errors", "INT002000", "--lang", "en").stdout


def test_init_writes_settings_once(office):
    office.run("init")

    assert "File exists" in office.run("init", code=1).stderr
    assert office.run("status").stdout == "No records.\n"
    assert "gis.url is not set" in office.run("run", code=1).stderr
    name = office.write([account(1)])
    assert "there are no schemas at" in office.run("submit", IMPORT, name, code=1).stderr


def test_config_may_stand_before_the_command_or_after(office):
    (office.folder / "etc").mkdir()
    office.run("--config", "etc/own.toml", "init")

    office.run("status", "--config", "etc/own.toml")

    assert (office.folder / "etc" / "gisrelay.db").exists()
    assert "gisrelay init" in office.run("status", code=1).stderr


def test_history_names_the_events_and_shows_the_exact_bytes(office):
    gis = office.fake_gis()
    deliver(office.relay(), account(1))
    (request,) = gis.sends()

    lines = office.json("history", request.message_guid, "--raw")

    assert [line["event"] for line in lines] == ["Created", "Sent", "Acked", "Completed"]
    assert lines[1]["sent"].encode() == request.raw
    table = office.run("history", "1", "--org", ORG).stdout
    assert request.message_guid in table
    assert re.search(r"Settled\s+item: 1, status: accepted", table)
    assert "no record with the key '2'" in office.run("history", "2", code=1).stderr


def test_the_operator_s_commands(office):
    gis = office.fake_gis(give_up_after=0.1, recheck=[3600])
    gis.script("hang-running")
    relay = office.relay()
    deliver(relay, *accounts(3))
    who = ("--org", ORG, "--by", "anna", "--reason", "seen")

    assert office.run("retry", "--status", "unknown", *who).stdout == "3 retried\n"
    assert "duplicate" in office.run("resend", "1", *who).stderr
    office.run("resolve", "2", "--rejected", *who)
    office.run("resolve", "3", "--gis-id", HOUSE, *who)
    assert "3: it is accepted" in office.run("cancel", "3", *who, code=1).stderr
    assert "Give a KEY" in office.run("cancel", *who, code=2).stderr
    assert relay.history("2")[-1].details["by"] == "anna"

    office.run("pause", *who)
    assert "operator (anna: seen)" in office.run("run", "--until-idle").stdout
    assert statuses(relay) == {"pending": 1, "rejected": 1, "accepted": 1}
    assert office.json("resume", *who) == [{"resumed": 1}]
    relay.run_until_idle()
    assert statuses(relay) == {"accepted": 2, "rejected": 1}


def test_users_text_stays_text_in_a_table(office):
    gis = office.fake_gis()
    gis.script("reject-item")
    deliver(office.relay(), account("1\x9b2J", key="[bold]'; DROP TABLE records--[/] :smile:"))

    table = office.run("results").stdout

    assert "[bold]'; DROP TABLE records--[/] :smile:" in table
    assert "(ЛС 1\\x9b2J)" in table


def test_a_terminal_gets_a_progress_bar(office):
    office.fake_gis()
    office.submit(accounts(3))
    screen, terminal = pty.openpty()
    process = office.start(
        "run", "--until-idle", stderr=terminal, env=os.environ | {"TERM": "xterm"}
    )
    os.close(terminal)

    shown = b""
    with suppress(OSError):  # how a terminal says that the program has gone
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)

    assert (process.wait(), b"Delivering" in shown) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["submit", "importAcountData", "gisrelay.toml"], 1, "have no operation"),
        (["submit", IMPORT, "nothing.jsonl"], 2, "No such file"),
        (["results", "nobody"], 1, "no record with the key 'nobody'"),
        (["results", "\udcff"], 1, "bytes that are not text"),
        (["results", "--org", "12"], 1, "org: '12' is not a GUID"),
        (["fake-gis", "--fault", "lost-ak=1"], 2, "did you mean lost-ack?"),
    ],
)
def test_a_mistake_gets_a_clear_error(office, arguments, code, cause):
    office.fake_gis()

    assert cause in office.run(*arguments, code=code).stderr
