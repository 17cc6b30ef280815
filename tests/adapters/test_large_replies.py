"""A reply of very many elements is refused unparsed, and delivery carries on."""

from dataclasses import replace

import pytest

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.http import MAX_REPLY_BYTES
from gisrelay.adapters.soap.replies import read
from gisrelay.application.ports.gateway import Answer
from gisrelay.domain.replies import Failure, Silence
from tests.adapters.test_replies import state
from tests.support import MINUTE, accounts, numbers_held, statuses, submit

REFUSAL = Silence(Failure.TOO_LARGE, "it has more than 1,000,000 XML elements and attributes")


def test_sixty_mebibytes_of_empty_elements_are_refused():
    assert read(Answer(200, state(3, "<a/>" * 15 * 2**20))) == REFUSAL


def test_attributes_count_too():
    assert read(Answer(200, state(3, '<a b="" c="" d="" e=""/>' * 250_000))) == REFUSAL


def test_a_real_reply_may_grow_to_the_limit_in_bytes(shared):
    real = (shared / "captures" / "reply_nsi_paged_70_page4of4.xml").read_bytes()

    assert xml.count_nodes(real) * (MAX_REPLY_BYTES // len(real)) < xml.MAX_NODES


def test_a_large_page_is_read():
    assert len(read(Answer(200, state(3, "<row><a>1</a><b/></row>" * 30_000))).rows) == 30_000


@pytest.mark.parametrize("calls_before", [0, 1, 2, 3])
def test_a_refused_reply_to_any_call_parks_and_loses_nothing(box, monkeypatch, calls_before):
    huge, handle, calls = state(3, "<a/>" * xml.MAX_NODES), box.gis.handle, []

    def swelling(*call):
        calls.append(response := handle(*call))
        return replace(response, body=huge) if len(calls) == calls_before + 1 else response

    monkeypatch.setattr(box.gis, "handle", swelling)
    items = submit(box.relay, *accounts(2))
    box.run_for(60 * MINUTE)

    assert (statuses(box.relay), numbers_held(box.gis)) == ({"accepted": 2}, [1, 2])
    assert not box.relay.summary().parked
    assert REFUSAL.reason in str(items[0].history())
