"""Drift in the console, the metrics and the evidence."""

import pytest
from prometheus_client import CollectorRegistry

import gisrelay
from tests.comparing.support import diff, edit, settle
from tests.console.support import act, client_of, form, page, stream, text
from tests.support import IMPORT, ORG, account, accounts, areas_held, beat, deliver


@pytest.fixture
def drifted(box):
    deliver(box.relay, *accounts(3))
    settle(box)
    edit(box, 1, TotalSquare="50")
    edit(box, 2, TotalSquare=None)
    diff(box)
    return box


def test_one_button_sends_a_whole_group_again(drifted):
    client = client_of(drifted.relay)
    attention = client.get("/attention")
    assert "GIS now shows other details" in text(attention)
    record = client.get(f"/record/{stream(drifted.relay, '1')}")
    assert "Total area: ours 45.5, GIS 50" in text(record)
    assert "GIS now has other details than version 1" in text(record)
    (button,) = page(attention).xpath("//a[starts-with(., 'Send ours again')]/@href")

    done = act(client, form(client, button))
    drifted.relay.run_until_idle()

    assert "Done: 2 of 2" in text(done)
    assert areas_held(drifted.gis) == ["45.5"] * 3
    beat(drifted)
    assert "Nothing needs your attention" in text(client.get("/attention"))


def test_the_fields_are_named_in_russian_too(drifted):
    record = client_of(drifted.relay).get(f"/record/{stream(drifted.relay, '2')}?lang=ru")
    assert "Общая площадь: у нас 45,5, в ГИС нет" in text(record)


def test_a_failed_control_check_shows_both_sides_on_the_first_page(box):
    deliver(box.relay, account(1))
    edit(box, 1, TotalSquare="45")
    settle(box)
    overview = text(client_of(box.relay).get("/?lang=ru"))
    assert "Общая площадь: у нас 45,5, в ГИС 45" in overview
    assert "accepted" not in overview


def test_the_metrics_count_it(drifted):
    registry = CollectorRegistry()
    registry.register(drifted.relay.metrics)
    assert registry.get_sample_value("gisrelay_drifted", {"org": ORG, "operation": IMPORT}) == 2


def test_evidence_tells_of_it_without_what_others_typed(drifted, tmp_path):
    edit(drifted, 1, TotalSquare="77.123")
    diff(drifted)
    report = drifted.relay.audit.export("1", language="en")
    (tmp_path / "bundle.html").write_text(report, encoding="utf-8")
    assert "A later export showed other content in GIS than version 1" in report
    assert "77.123" not in report
    assert gisrelay.verify_bundle(tmp_path / "bundle.html").ok
