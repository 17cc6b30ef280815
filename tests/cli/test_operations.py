"""`operations`, `describe`, `errors`, `export` and `incoming`, as real processes."""

import json
import shlex
import signal

from gisrelay.simulations.fake_gis import DEMO_SCHEMAS
from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.month import Month
from tests.support import HOUSE, ORG, account, blocks, wait_for

PAGED = "exportNsiPagingItem"


def test_the_commands_of_the_operations_page(office, newest):
    office.fake_gis(newest)
    shown = []
    for line in "".join(blocks("docs/reference/operations.md", "sh")).splitlines():
        command, _, file = line.partition(" > ")
        shown.append(office.run(*shlex.split(command)[1:]).stdout)
        if file:
            office.write([shown[-1]], file)

    listed, described, example, *_ = shown
    assert len(listed.splitlines()) == 1 + 168
    assert "data.AccountGuid" in described
    assert "Номер платежного документа" in described
    done = office.run("submit", "importPaymentDocumentData", "-", "--org", ORG, stdin=example)
    assert done.stdout.startswith("1 new")


def test_describing_needs_no_settings_and_says_types_and_limits(office, newest):
    (line,) = office.json("describe", "house-management.importAccountData", "--schemas", newest)

    fields = {each["path"]: each for each in line["fields"]}
    assert (line["items"], line["read_back_by"]) == ({"Account": 100}, "exportAccountData")
    assert fields["data.AccountNumber"]["limits"]["maxLength"] == "30"
    assert fields["data.PayerInfo"]["required"]
    assert "isRSOAccount" in fields["data.isUOAccount"]["choice"]
    assert (
        "did you mean" in office.run("describe", "importAcount", "--schemas", newest, code=1).stderr
    )


def test_describing_names_the_references_that_a_field_takes(office):
    said = office.run("describe", "importMeteringDeviceData", "--schemas", DEMO_SCHEMAS).stdout

    assert 'or {"ref": KEY}, {"flat": …}' in said
    assert 'or {"ref": KEY}, {"account": …}' in said
    assert 'or {"ref": KEY}, {"serial": …}' in said


def test_errors_are_explained_in_both_languages(office):
    assert "уже отозван" in office.run("errors", "srv008070", "--lang", "ru").stdout
    assert office.json("errors", "EXP009999")[0]["class"] == "transient"
    assert "in doubt" in office.run("errors", "SRV000000", code=1).stderr


def test_19_a_killed_export_resumes_and_a_failing_one_says_so(office):
    gis = office.fake_gis()
    query = office.write(
        [json.dumps({"RegistryNumber": 70, "ListGroup": "NSI"}, indent=1)], "q.json"
    )
    gis.script("hang-running", on=PAGED, skip=1)
    first = office.start("export", PAGED, query)
    wait_for(lambda: len(gis.sends(PAGED)) > 1)
    first.send_signal(signal.SIGKILL)
    first.wait()
    gis.release()

    assert [row["Code"] for row in office.json("export", PAGED, query)] == [
        str(n) for n in range(1, 251)
    ]
    assert len({each.message_guid for each in gis.sends(PAGED)}) == 3

    gis.script("crash", on=PAGED, skip=1, times=None)
    failed = office.run("export", PAGED, query, code=1)
    assert len(failed.stdout.splitlines()) == 100
    assert "the export is incomplete after 100 rows" in failed.stderr


def test_a_bad_query_is_named_and_a_dry_run_calls_nothing(office):
    gis = office.fake_gis()
    export = ("export", "exportAccountData", "-")
    query = json.dumps({"FIASHouseGuid": HOUSE})

    assert "--org: is required" in office.run(*export, stdin=query, code=1).stderr
    assert "one JSON object" in office.run(*export, stdin=query + query, code=1).stderr
    office.run(*export, "--org", ORG, "--dry-run", "out", stdin=query)

    assert HOUSE in (office.folder / "out" / "exportAccountData-000001.xml").read_text()
    assert not gis.requests


def test_incoming_work_deadlines_and_waiting_records_are_shown(office):
    gis = office.fake_gis()
    with (office.folder / "gisrelay.toml").open("a") as settings:
        settings.write(f'\n[incoming]\ndebt_requests = ["{ORG}"]\n')
    request = gis.portal.raise_debt_request(ORG, HOUSE)
    office.submit([Month(ORG, HOUSE).account("1").record | {"due": "2020-01-01"}])

    status = office.run("run", "--until-idle").stdout

    assert "1 wait for a parent" in status
    assert office.json("status")[-1]["late"] == 1
    (row,) = office.json("incoming")
    assert row["data"]["subrequestGUID"] == request.guid
    assert request.guid in office.run("incoming").stdout
    assert office.json("incoming", "--after", row["cursor"]) == []


def test_submit_adopts(office):
    gis = office.fake_gis()
    office.submit([account(1)])
    office.run("run", "--until-idle")
    office.run("erase", "1")
    named = {"isUOAccount": True, "AccountNumber": "1"}

    office.run("submit", IMPORT, office.write([account(1) | {"data": named}]), "--adopt")
    office.run("run", "--until-idle")

    assert office.json("results")[0]["gis_id"] == gis.accounts()[0].guid
    assert len(gis.sends()) == 1
