"""One record's damaged content holds up no other, and the record can be replaced."""

import pytest

from gisrelay import ActionError
from tests.support import HOUR, account, accounts, deliver, names, sql, statuses, submit

STEPS = {
    "submitted": [],
    "being read": ["Acked"],
    "read": ["Checked"],
    "in a message": ["Batched"],
    "acknowledged": ["Batched", "Acked"],
    "in doubt": ["Doubted"],
}


CONTENT = "UPDATE vault SET content = :junk WHERE stream = :stream AND kind = 'content'"
WHOLE_VAULT = "UPDATE vault SET content = :junk WHERE stream = :stream"
EVENT = """UPDATE stored_events SET state = :junk
           WHERE originator_id = :stream AND originator_version = 1"""


def damaged_at(box, step, statement=CONTENT, before=lambda stream: None):
    """Take 100 accounts that far, and damage the first."""
    if step == "in doubt":
        box.fault("crash", stored=50)
    first, *_ = submit(box.relay, *accounts(100))

    def is_there():
        steps = iter(names(first.history()))
        return all(name in steps for name in STEPS[step])

    assert is_there() or box.run_for(HOUR, until=is_there)
    stream = first.outcome().id.partition(":")[0]
    before(stream)
    sql(box.relay, statement, junk=b"{}", stream=stream)
    box.relay.ports.aggregate_cache.clear()
    box.run_for(HOUR)
    return first


@pytest.mark.parametrize(
    ("step", "damage"), [*((step, CONTENT) for step in STEPS), ("acknowledged", WHOLE_VAULT)]
)
def test_the_others_settle_and_the_one_can_be_submitted_again(box, step, damage):
    first = damaged_at(box, step, damage)

    assert statuses(box.relay)["accepted"] >= 99
    assert first.outcome().status != "pending"
    assert not box.relay.summary().parked

    if first.outcome().status == "unknown":
        box.relay.operator("anna").resolve_accepted("1", box.gis.accounts()[0].guid)
    (again,) = deliver(box.relay, account(1))

    assert (again.new, statuses(box.relay)) == (True, {"accepted": 100})
    assert len(box.gis.accounts()) == 100


def test_it_can_be_cancelled_but_not_retried(box):
    first = damaged_at(box, "submitted")
    operator = box.relay.operator("anna")
    assert "its stored content is damaged" in first.outcome().errors[0].text

    with pytest.raises(ActionError, match="its stored content is damaged; submit it again"):
        operator.retry("1")
    operator.cancel("1")

    assert statuses(box.relay) == {"accepted": 99, "cancelled": 1}


@pytest.mark.parametrize("step", ["being read", "in a message", "acknowledged"])
def test_a_record_whose_events_are_damaged_is_parked_alone_and_goes_on_once_mended(box, step):
    original = {}
    keep = (
        "SELECT state FROM stored_events WHERE originator_id = :stream ORDER BY originator_version"
    )

    def remember(stream):
        original.update(stream=stream, junk=sql(box.relay, keep, stream=stream)[0][0])

    damaged_at(box, step, EVENT, before=remember)

    assert statuses(box.relay) == {"accepted": 99, "pending": 1}
    assert [each.subject for each in box.relay.summary().parked] == [original["stream"]]

    sql(box.relay, EVENT, **original)
    box.relay.operator("anna").retry("1")
    box.relay.run_until_idle()

    assert (statuses(box.relay), len(box.gis.accounts())) == ({"accepted": 100}, 100)
