"""Answering about lookalikes, and dismissing rejections, in the console."""

import pytest

from tests.console.support import act, client_of, form, page, stream, text
from tests.support import account, accounts, beat, deliver, statuses


def link(response, name):
    return page(response).xpath(f"//a[starts-with(., '{name}')]/@href")[0]


def numbers(box):
    return [each.number for each in box.gis.accounts()]


@pytest.mark.parametrize(
    ("button", "held"), [("It is the same", ["1", "2"]), ("It is new", ["01", "02", "1", "2"])]
)
def test_one_button_answers_for_a_group_of_lookalikes(box, button, held):
    for number in ("01", "02"):
        box.type_in(account(number))
    deliver(box.relay, *accounts(2))
    client = client_of(box.relay)
    attention = client.get("/attention")
    assert "GIS already holds something very like it" in text(attention)

    done = act(client, form(client, link(attention, button)))
    box.relay.run_until_idle()

    assert "Done: 2 of 2" in text(done)
    assert (statuses(box.relay), numbers(box)) == ({"accepted": 2}, held)


def test_a_record_s_page_names_its_lookalikes_and_takes_a_choice(box):
    first, second = (box.type_in(account(number)) for number in ("01", "001"))
    deliver(box.relay, account(1))
    client = client_of(box.relay)
    record = client.get(f"/record/{stream(box.relay, '1')}")
    assert f"01 ({first.guid}), 001 ({second.guid})" in text(record)
    address = link(record, "It is the same")
    assert page(client.get(address)).xpath("//option/text()") == [first.guid, second.guid]

    act(client, form(client, address, gis_id=second.guid))
    box.relay.run_until_idle()

    assert numbers(box) == ["01", "1"]
    assert "The answer for version 1: GIS's row is the same thing" in text(
        client.get(f"/record/{stream(box.relay, '1')}")
    )


def test_a_record_that_a_group_s_answer_does_not_fit_is_named_with_the_cause(box):
    for number in ("01", "001", "02"):
        box.type_in(account(number))
    deliver(box.relay, *accounts(2))
    client = client_of(box.relay)

    done = act(client, form(client, link(client.get("/attention"), "It is the same")))

    assert "Done: 1 of 2 It could not be done for: 1. 1 it has several lookalikes" in text(done)
    assert "похожих записей несколько" in text(client.get(f"{done.request.path}?lang=ru"))


def test_a_dismissed_rejection_needs_no_more_attention(box):
    box.fault("reject-item")
    deliver(box.relay, account(1))
    client = client_of(box.relay)

    act(client, form(client, link(client.get("/attention"), "No longer needed")))
    beat(box)

    assert "Nothing needs your attention" in text(client.get("/attention"))
