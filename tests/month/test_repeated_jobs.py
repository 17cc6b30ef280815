"""A host repeats a job that ends a row and creates its successor, such as a nightly export."""

from typing import NamedTuple

import pytest

from gisrelay.simulations.month import Entry
from tests.cli.conftest import office
from tests.month.support import M, altered, given, parents, put, send
from tests.support import standing

__all__ = ["office"]

ANNULMENT = altered(
    M.flat("2", AnnulmentReason={"book": 330, "code": "1"}),
    context={"element": "ResidentialPremisesToUpdate"},
)


class Story(NamedTuple):
    kind: str
    first: Entry
    ending: Entry
    second: Entry
    third: Entry


def meter(number, **fields):
    return M.meter("1", MeteringDeviceNumber=number, **fields)


METER = Story("meter", M.meter("1"), M.archiving("1"), meter("N"), meter("T"))
BILL = Story("bill", M.bill("1"), M.withdrawal("1"), M.bill("1", 90), M.bill("1", 80))
FLAT = Story("premises", M.flat("2"), ANNULMENT, *(M.flat("2", TotalArea=n) for n in (50, 60)))

stories = pytest.mark.parametrize("story", [METER, BILL, FLAT], ids=lambda story: story.kind)


def rows_made(box, story):
    """Return how many rows the story's key has had, going by the ids that GIS gave."""
    key = story.first.record["key"]
    return len({each.gis_id for each in box.relay.outcomes() if each.key == key and each.gis_id})


def replaced(box, story):
    given(box, *parents("1", up_to="meter"), story.first)
    return given(box, story.ending, story.second)[-1]


def current(box, story):
    (outcome,) = box.relay.results(key=story.first.record["key"])
    return outcome


@stories
@pytest.mark.parametrize("hand_over", [put, send], ids=["worker-after", "worker-between"])
def test_the_job_repeated_in_separate_calls_sends_nothing(box, story, hand_over):
    successor = replaced(box, story)
    sent = len(box.gis.sends(story.first.operation))

    for _ in range(3):
        (ending,) = hand_over(box, story.ending)
        box.run_for(3600 if hand_over is send else 0)
        (again,) = send(box, story.second)

    assert len(box.gis.sends(story.first.operation)) == sent
    assert (standing(ending), again.new) == (("superseded", "newer item"), False)
    assert current(box, story) == successor.outcome()
    assert box.relay.audit.verify().ok


@stories
def test_the_job_repeated_before_any_worker_has_run_makes_one_successor(box, story):
    put(box, *parents("1", up_to="meter"), story.first)

    send(box, *[story.ending, story.second] * 3)

    assert (rows_made(box, story), current(box, story).status) == (2, "accepted")


@stories
@pytest.mark.parametrize("hand_over", [put, send], ids=["worker-after", "worker-between"])
def test_a_real_second_replacement_goes_and_can_be_repeated_too(box, story, hand_over):
    replaced(box, story)

    (ending,) = hand_over(box, story.ending)
    given(box, story.third)
    assert (ending.outcome().status, rows_made(box, story)) == ("accepted", 3)

    send(box, story.ending, story.third)
    assert rows_made(box, story) == 3


@stories
def test_a_job_that_begins_with_the_first_row_makes_no_third(box, story):
    replaced(box, story)

    for entry in [story.first, story.ending, story.second] * 2:
        send(box, entry)

    assert (rows_made(box, story), current(box, story).status) == (2, "accepted")


def test_a_job_that_broke_off_after_its_ending_may_be_repeated_in_one_call(box):
    replaced(box, METER)
    send(box, METER.ending)

    lines = [each.record for each in (METER.first, METER.ending, METER.second)]
    done = box.relay.submit_many(METER.first.operation, lines)
    box.relay.run_until_idle()

    assert [item.new for item in done.items] == [False] * 3
    assert (len(box.gis.held("meter")), current(box, METER).status) == (2, "accepted")


def test_a_successor_whose_description_was_edited_meanwhile_is_updated(box):
    replaced(box, METER)

    send(box, METER.ending, meter("N", MeteringDeviceModel="СВ-20"))

    _, successor = box.gis.held("meter")
    assert successor.data["BasicChatacteristicts"]["MeteringDeviceModel"] == "СВ-20"


def test_an_ending_that_names_the_ended_row_is_a_repeat_at_once(box):
    bill = given(box, *parents("1", up_to="meter"), M.bill("1"))[-1]
    withdrawal = altered(M.withdrawal("1"), data={"PaymentDocumentID": bill.outcome().gis_id})
    given(box, withdrawal, BILL.second)

    assert [item.new for item in put(box, withdrawal, BILL.second)] == [False, False]


@pytest.mark.parametrize(("action", "is_ended"), [("retry", True), ("cancel", False)])
def test_a_repeated_ending_that_nothing_follows_is_an_operator_s_question(box, action, is_ended):
    replaced(box, METER)
    (ending,) = put(box, METER.ending)
    box.run_for(7 * 86_400)
    box.relay.audit.rebuild()
    box.relay.run_until_idle()
    assert "repeats the ending of this key's earlier row" in ending.outcome().reason

    getattr(box.relay.operator("anna"), action)(ending.key)
    box.relay.run_until_idle()

    assert ("ArchivingReason" in box.gis.held("meter")[1].data) is is_ended
    assert current(box, METER).status == "accepted"


def test_the_job_repeated_as_two_files_leaves_the_successor_standing(office):
    office.fake_gis()
    ending, successor = (
        office.write([entry.record], name)
        for entry, name in ((BILL.ending, "withdraw.jsonl"), (BILL.second, "reissue.jsonl"))
    )

    for name in [ending, successor] * 2:
        office.run("submit", BILL.first.operation, name)

    assert [(each.item, each.status) for each in office.relay().outcomes()] == [(3, "superseded")]


@stories
def test_the_job_repeated_through_the_outbox_costs_nothing(make_box, postgres_url, story):
    psycopg = pytest.importorskip("psycopg")
    box = make_box(database=postgres_url)
    replaced(box, story)
    told = len(list(box.relay.outcomes()))

    def post(*entries):
        with psycopg.connect(postgres_url) as host:
            records = [each.record for each in entries]
            assert box.relay.submit_many_in(host, story.first.operation, records) == []
        box.relay.run_until_idle()

    post(story.ending, story.second)
    post(story.first, story.ending, story.second)
    assert len(list(box.relay.outcomes())) == told

    post(story.ending)
    post(story.second)
    assert rows_made(box, story) == 2

    post(story.ending, story.third)
    assert rows_made(box, story) == 3


def test_a_job_whose_ending_carries_the_day_of_its_run_is_a_repeat_too(box):
    given(box, M.building(), FLAT.first)

    for day in (1, 2, 3):
        send(box, altered(ANNULMENT, data={"AnnulmentInfo": f"Выгрузка от 2026-12-0{day}"}))
        send(box, FLAT.second)

    assert rows_made(box, FLAT) == 2
