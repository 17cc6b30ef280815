"""A bundle that was issued must verify for ever, so a released format never changes."""

import ast
from hashlib import sha256
from typing import get_args

import pytest

import gisrelay
from gisrelay.application.topics import TOPIC_OF
from gisrelay.audit.formats import CURRENT, REPORTS
from gisrelay.domain.message import events as message_events
from gisrelay.domain.record import events as record_events
from gisrelay.domain.signature import Signed
from gisrelay.domain.values import Stage
from tests.audit.support import evidence, with_evidence
from tests.support import ROOT

FOLDER = ROOT / "gisrelay" / "audit" / "formats"

# Add a format's files when it is released. Never change a line: make a new format instead.
RELEASED = {
    "v1.py": "a832577c9d672f91f427854da9b24d5a592cf5dac95c777921c658aa013eae51",
    "1/report.html": "f3a9fcd9d65991704d8e7c0998bf5f34c04751608c3f30c1b24e206b61d4bdd2",
    "1/ru.toml": "cf1051c03cabd1ed8c89a964f3e4aacd042ef307e7bbc762afe533937d3f371f",
    "1/en.toml": "06539e82156420df7ccfbc6e5f3129ebab1114f9fcea70b46c37fb7291ad11e6",
}


@pytest.mark.parametrize("name", RELEASED)
def test_the_files_of_a_released_format_are_not_edited(name):
    text = (FOLDER / name).read_text(encoding="utf-8")

    assert sha256(text.encode()).hexdigest() == RELEASED[name], "issued bundles would fail"


def test_only_the_newest_format_may_be_unreleased():
    names = ("v{}*.py", "{}/*")
    files = (
        path for name in names for n in range(1, CURRENT) for path in FOLDER.glob(name.format(n))
    )

    assert {path.relative_to(FOLDER).as_posix() for path in files} == RELEASED.keys()


@pytest.mark.parametrize("path", sorted(FOLDER.glob("v*.py")), ids=lambda path: path.name)
def test_a_format_uses_no_part_of_gisrelay_that_can_change(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}

    own = {module for module in modules if module.startswith("gisrelay")}
    assert all(module.startswith("gisrelay.audit.formats") for module in own), own


def test_a_new_bundle_has_the_newest_format_and_a_newer_one_is_named_as_such(relay, tmp_path):
    text = relay.audit.export("7001")
    assert evidence(text)["format"] == CURRENT == 2

    newer = with_evidence(text, evidence(text) | {"format": CURRENT + 1})
    (tmp_path / "newer.html").write_text(newer, encoding="utf-8")

    assert "newer" in gisrelay.verify_bundle(tmp_path / "newer.html").flaws[0].cause


@pytest.mark.parametrize("language", ["ru", "en"])
def test_the_newest_format_has_words_for_every_event_and_value(language):
    words = REPORTS[CURRENT].words(language)
    events = {*get_args(message_events.Event), *get_args(record_events.Event)}
    needed = {
        "event": [TOPIC_OF[event].event_name for event in events],
        "stage": Stage,
        "signature": Signed,
        "replies": Signed,
        "reason": [*message_events.Retirement, *message_events.Purge],
        **{name.lower(): getattr(message_events, name) for name in ("Attempt", "Lapse", "Verdict")},
        **{
            name.lower(): getattr(record_events, name)
            for name in ("Status", "Basis", "Finding", "Doubt")
        },
        "setback": record_events.RequeueReason,
    }

    missing = [(table, each) for table in needed for each in {*needed[table]} - {*words[table]}]
    assert missing == []
