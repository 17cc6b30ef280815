"""The sample alerts, judged by promtool on what a relay really exports.

A scene is a generator. It yields a relay when all is well, when it is in trouble, and when that
is mended. Its three scrapes become the input of one of promtool's rule tests.
"""

import json
import re
import shutil
import time
from datetime import UTC, datetime

import pytest

import gisrelay
from tests.comparing.support import diff, edit, settle
from tests.delivery.test_keeping import TYPED, bare, export_with, hide_names
from tests.production.support import FILES, make_certificate, program, run
from tests.support import HOUR, HOUSE, PREMISES, account, beat, blocks, deliver, submit

RULES = FILES / "alerts.yml"
ALERTS = dict(re.findall(r"(?s)- alert: (\w+)(.*?)(?=- alert|\Z)", RULES.read_text("utf-8")))
STEP_MINUTES, STEPS = 5, 14  # each state lasts longer than any alert waits
INSTANCES = ("first", "second")
SCENES = []


def fires(alert, times=1):
    def register(scene):
        SCENES.append(pytest.param(scene, alert, times, id=scene.__name__))
        return scene

    return register


def alive(box, error=None):
    beat(box, error)
    return box.relay


@fires("GisrelayHasNoWorker")
def a_worker_dies(box, **_):
    yield alive(box)
    box.advance(61)
    yield box.relay
    yield alive(box)


@fires("GisrelayHasNoWorker")
def the_database_is_down(box, make_box, **_):
    yield alive(box)
    box.relay.close()
    yield box.relay
    yield alive(make_box())


@fires("GisrelayCannotWrite")
def a_disk_fills(box, **_):
    yield alive(box)
    yield alive(box, "the disk is full")
    yield alive(box)


@fires("GisrelayIsPaused")
def gis_is_down(box, **_):
    box.relay.operator("anna").pause()
    yield alive(box)
    box.relay.operator("anna").resume()
    box.outage()
    deliver(box.relay, account(1))
    yield alive(box)
    box.outage(None)
    box.run_for(HOUR)
    yield alive(box)


@fires("GisrelayHasParkedWork")
def a_job_keeps_raising(box, monkeypatch, **_):
    yield alive(box)
    with monkeypatch.context() as patch:
        patch.setattr(box.relay.ports.codec, "request", lambda *_: 1 / 0)
        deliver(box.relay, account(1))
    yield alive(box)
    box.relay.operator("anna").retry(box.relay.summary().parked[0].subject)
    box.relay.run_until_idle()
    yield alive(box)


@fires("GisrelayRecordsAreStuck")
def a_record_waits_for_hours(box, **_):
    submit(box.relay, account(1))
    box.advance(5.9 * HOUR)
    yield alive(box)
    box.advance(0.2 * HOUR)
    yield alive(box)
    box.relay.run_until_idle()
    yield alive(box)


@fires("GisrelayRecordsAreLate")
def a_deadline_passes(box, **_):
    submit(box.relay, account(1) | {"due": datetime.fromtimestamp(box.now + HOUR, UTC)})
    yield alive(box)
    box.advance(HOUR + 1)
    yield alive(box)
    box.relay.run_until_idle()
    yield alive(box)


@fires("GisrelayRecordsAreRejected")
def the_first_record_is_rejected_and_corrected(box, **_):
    yield alive(box)
    box.fault("reject-item")
    deliver(box.relay, account(1))
    yield alive(box)
    deliver(box.relay, account(1, TotalSquare="50"))
    yield alive(box)


@fires("GisrelayRecordsAreRejected")
def a_rejection_is_dismissed(box, **_):
    deliver(box.relay, account(1))
    yield alive(box)
    box.fault("reject-item")
    deliver(box.relay, account(2))
    yield alive(box)
    box.relay.operator("anna").cancel("2")
    yield alive(box)


@fires("GisrelayOutcomesAreUnknown")
def a_message_hangs(box, **_):
    yield alive(box)
    box.fault("hang-running")
    deliver(box.relay, account(1))
    yield alive(box)
    box.gis.release()
    box.relay.operator("anna").retry("1")
    box.run_for(HOUR)
    yield alive(box)


@fires("GisrelayRecordsHaveDrifted")
def staff_edit_a_row(box, **_):
    deliver(box.relay, account(1))
    settle(box)
    yield alive(box)
    edit(box, 1, TotalSquare="50")
    diff(box)
    yield alive(box)
    box.relay.operator("anna").repair("1")
    box.relay.run_until_idle()
    yield alive(box)


@fires("GisrelayFoundLookalikes")
def gis_holds_the_number_with_a_zero(box, **_):
    box.type_in(account("010005"))
    yield alive(box)
    deliver(box.relay, account(10005))
    yield alive(box)
    box.relay.operator("anna").resolve_same("10005")
    box.relay.run_until_idle()
    yield alive(box)


@fires("GisrelayHasOtherQuestions")
def an_export_withholds_a_name(box, monkeypatch, **_):
    box.gis.register.house_of[PREMISES] = HOUSE
    box.type_in(account(4001, **TYPED))
    export_with(monkeypatch, hide_names)
    yield alive(box)
    deliver(box.relay, bare(TotalSquare="61"))
    yield alive(box)
    box.relay.operator("anna").resolve_overwrite("4001")
    box.relay.run_until_idle()
    yield alive(box)


@fires("GisrelayCertificateEndsSoon", times=len(INSTANCES))
def our_certificate_is_renewed(make_box, tmp_path, **_):
    file = tmp_path / "cert.pem"
    box = make_box(signing={"certificate": file, "key": file.with_suffix(".key")})
    for days in (31, 29, 365):
        make_certificate(file, days)
        yield alive(box)


@fires("GisrelayCertificateEndsSoon", times=len(INSTANCES))
def a_new_pin_is_put_beside_the_old(make_box, tmp_path, **_):
    old, new = tmp_path / "old.pem", tmp_path / "new.pem"
    yield alive(make_box(gis={"pins": [make_certificate(old, 31)]}))
    yield alive(make_box(gis={"pins": [make_certificate(old, 29)]}))
    yield alive(make_box(gis={"pins": [old, make_certificate(new)]}))


@fires("GisrelayCertificateIsUnreadable", times=len(INSTANCES))
def a_pin_is_deleted(make_box, tmp_path, **_):
    file = tmp_path / "gis.pem"
    box = make_box(gis={"pins": [make_certificate(file)]})
    yield alive(box)
    file.unlink()
    yield alive(box)
    make_certificate(file)
    yield alive(box)


def scrape(relay: gisrelay.Relay):
    """Return each series' value, as if two processes shared the database."""
    found = {}
    for name, labels, value, *_ in (n for each in relay.metrics.collect() for n in each.samples):
        epoch = time.time() if name.endswith("timestamp_seconds") else 0  # promtool's is now
        for instance in INSTANCES:
            pairs = ",".join(f'{k}="{v}"' for k, v in (labels | {"instance": instance}).items())
            found[f"{name}{{{pairs}}}"] = f"{value - epoch:.0f}"
    return found


def input_series(scrapes):
    def values(series):
        for each in scrapes:
            yield from [each[series]] * STEPS if series in each else ["stale"] * STEPS

    return [{"series": name, "values": " ".join(values(name))} for name in set().union(*scrapes)]


def expecting(step, counts, selector='alertstate="firing"'):
    return {
        "expr": f"count by (alertname) (ALERTS{{{selector}}})",
        "eval_time": f"{step * STEP_MINUTES}m",
        "exp_samples": [{"labels": f'{{alertname="{k}"}}', "value": n} for k, n in counts.items()],
    }


@pytest.fixture(scope="module")
def promtool():
    return program("promtool", "prometheus")


def test_promtool_finds_nothing_wrong_with_the_rules_or_the_manual_s_settings(promtool, tmp_path):
    (settings,) = blocks("docs/reference/monitoring.md", "yaml")
    (tmp_path / "prometheus.yml").write_text(settings, "utf-8")
    (tmp_path / "token.txt").write_text("token", "utf-8")
    shutil.copy(RULES, tmp_path)

    code, said = run(promtool, "check", "config", "--lint-fatal", tmp_path / "prometheus.yml")

    assert (code, f"SUCCESS: {len(ALERTS)} rules" in said) == (0, True), said


def test_every_alert_has_a_scene_and_a_line_in_the_manual():
    manual = (FILES.parents[1] / "docs/reference/monitoring.md").read_text("utf-8")

    assert {each.values[1] for each in SCENES} == set(ALERTS)
    assert re.findall(r"`(Gisrelay\w+)`", manual) == list(ALERTS)


@pytest.mark.parametrize(("scene", "alert", "times"), SCENES)
def test_an_alert_fires_alone_in_its_trouble_and_clears_once_that_is_mended(
    promtool, scene, alert, times, box, make_box, monkeypatch, tmp_path
):
    states = scene(box=box, make_box=make_box, monkeypatch=monkeypatch, tmp_path=tmp_path)
    well, troubled, mended = map(scrape, states)
    quoted = "".join(f',{name}!=""' for name in re.findall(r"\$labels\.(\w+)", ALERTS[alert]))
    test = {
        "interval": f"{STEP_MINUTES}m",
        "input_series": input_series([well, troubled, mended]),
        "promql_expr_test": [
            expecting(STEPS - 1, {}, selector='alertstate!=""'),
            expecting(STEPS, {}),  # one scrape is not enough
            expecting(2 * STEPS - 1, {alert: times}),
            expecting(2 * STEPS - 1, {alert: times}, f'alertname="{alert}"{quoted}'),
            expecting(2 * STEPS, {}, selector='alertstate!=""'),
        ],
    }
    suite = {"rule_files": [str(RULES)], "evaluation_interval": test["interval"], "tests": [test]}
    (tmp_path / "test.yml").write_text(json.dumps(suite), "utf-8")

    code, said = run(promtool, "test", "rules", tmp_path / "test.yml")

    assert code == 0, said
