"""The OpenAPI document is true of the running service, and of every kind of answer."""

import os
import subprocess
import sys
from pathlib import Path

import jsonschema_rs

from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.month.dated import bill_id, company
from tests.service.support import RECORDS, TOKEN, bearing
from tests.support import DAY, HOUR, HOUSE, ORG, account, beat, deliver, submit


def test_schemathesis_finds_no_server_error_and_no_departure_from_the_document(office, serve):
    office.fake_gis()
    deliver(office.relay(), account(4001))
    served = serve()
    config = Path(__file__).with_name("schemathesis.toml")
    command = [sys.executable, "-m", "schemathesis.cli", "--config-file", config, "run"]
    command += [f"{served.url}api/v1/openapi.json", "--header", f"Authorization: Bearer {TOKEN}"]

    done = subprocess.run(
        command,
        cwd=office.folder,
        env=os.environ | {"ORG": ORG, "no_proxy": "*", "PYTHONHASHSEED": "0"},
        capture_output=True,
        text=True,
        check=False,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 9" in done.stdout
    assert "ERROR" not in served.log


def test_answers_that_random_requests_cannot_bring_about_fit_the_document(make_box, make_app):
    box = make_box(incoming={"payments": [ORG], "debt_requests": [ORG]})
    client = make_app(box.relay).test_client()
    payer, _ = company(box, 2)
    box.gis.portal.report_payment(bill_id(box, payer), "100.10")
    box.gis.portal.raise_debt_request(ORG, HOUSE)
    orphan = account(8, Accommodation=[{"PremisesGUID": {"ref": "no flat"}}]) | {
        "due": "2026-01-01"
    }
    submit(box.relay, orphan, account(9, Accommodation=[{"PremisesGUID": {"flat": "99"}}]))
    box.run_for(DAY + HOUR)
    box.relay.operator("anna").pause(org=ORG)
    beat(box)
    sheet = "Номер ЛС;Тип лицевого счета\n1;ЛС УО\n2;нет"
    answers = {
        "get_summary": ("/api/v1/summary", None),
        "get_outcomes": ("/api/v1/outcomes", None),
        "get_incoming": ("/api/v1/incoming", None),
        "get_record": (f"{RECORDS}?key=8", None),
        "get_history": (f"/api/v1/history/{IMPORT}?key=8", None),
        "get_health": ("/health", None),
        "submit_file": (f"/api/v1/files?name=a.csv&org={ORG}&house={HOUSE}", sheet),
    }
    document = client.get("/api/v1/openapi.json").json
    operations = {n["operationId"]: n for path in document["paths"].values() for n in path.values()}
    for name, schema in document["components"]["schemas"].items():
        schema["additionalProperties"] = name == "HistoryEvent"  # so that no field is left out

    found = {}
    for name, (address, body) in answers.items():
        found[name] = client.open(
            address, method="POST" if body else "GET", data=body, headers=bearing()
        ).json
        schema = operations[name]["responses"]["200"]["content"]["application/json"]["schema"]
        whole = schema | {"components": document["components"]}
        jsonschema_rs.validate(whole, found[name], validate_formats=True)

    assert all(found["get_summary"][each] for each in ("counts", "paused", "deadlines", "orphans"))
    assert {each["feed"] for each in found["get_incoming"]["items"]} == {
        "payments",
        "debt_requests",
    }
    assert any(each["errors"] for each in found["get_outcomes"]["items"])
    assert found["submit_file"]["refused"]
