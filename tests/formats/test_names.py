"""No rename in the code may change what is stored, and every event must be able to change."""

from dataclasses import dataclass
from pathlib import Path
from typing import get_args, get_type_hints

import pytest
from eventsourcing.persistence import StoredEvent

from gisrelay.adapters.store import log
from gisrelay.adapters.store.mapper import ChainedEvent, EventMapper
from gisrelay.adapters.store.schema import FORMAT
from gisrelay.application.aggregates import AnyEvent
from gisrelay.application.topics import TOPIC_OF, Topic
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.message.events import Acked
from gisrelay.domain.values import Ref
from tests.formats.stored_names import REQUIRED, stored_names
from tests.support import account, deliver

PINNED = sorted(Path(__file__).parent.glob("[0-9]*/names.txt"))


def holds_a_ref(kind):
    if kind is Ref:
        return True
    inner = get_type_hints(kind).values() if hasattr(kind, "__dataclass_fields__") else ()
    return any(map(holds_a_ref, (*get_args(kind), *inner)))


def test_every_event_has_a_topic_of_its_own():
    assert set(TOPIC_OF) == set(get_args(AnyEvent))
    assert len({each.name for each in TOPIC_OF.values()}) == len(TOPIC_OF)


def test_every_field_that_refers_to_the_vault_is_listed_and_no_other():
    for kind, topic in TOPIC_OF.items():
        referring = {name for name, each in get_type_hints(kind).items() if holds_a_ref(each)}
        assert referring == {*topic.references, topic.deletes} - {None}, topic.name


@pytest.mark.parametrize("path", PINNED, ids=lambda path: path.parent.name)
def test_what_a_format_stored_can_still_be_read_by_the_same_names(path):
    then, now = set(path.read_text(encoding="utf-8").splitlines()), stored_names()
    upcast = {each.stored_as(n + 1) for each in TOPIC_OF.values() for n in range(len(each.upcasts))}

    lost = [
        line
        for line in sorted(then - now)
        if not line.endswith(REQUIRED) and line.split()[0].split("/")[0] not in upcast
    ]
    demanded = [
        line
        for line in sorted(now - then)
        if line.endswith(REQUIRED) and f"{line.rpartition('/')[0]} may be an object" in then
    ]

    assert lost == [], "keep the stored name, or give the event an upcast"
    assert demanded == [], "give a new field a default"


def test_nothing_is_stored_that_the_present_format_does_not_list():
    listed = (Path(__file__).parent / str(FORMAT) / "names.txt").read_text(encoding="utf-8")

    assert stored_names() == set(listed.splitlines()), (
        "raise FORMAT unless it is unreleased, then run `python -m tests.formats.scene`"
    )


@dataclass(frozen=True)
class Paid:
    kopecks: int
    by: str


def to_kopecks(fields):
    return {"kopecks": round(fields["roubles"] * 100), "payer": fields["payer"]}


def payer_to_by(fields):
    return {"kopecks": fields["kopecks"], "by": fields["payer"]}


@pytest.mark.parametrize(
    ("topic", "event"),
    [
        ("gisrelay:Bill.Settled", b'{"roubles":1.5,"payer":"anna"}'),
        ("gisrelay:Bill.Settled.v2", b'{"kopecks":150,"payer":"anna"}'),
        ("gisrelay:Bill.Settled.v3", b'{"kopecks":150,"by":"anna"}'),
    ],
)
def test_each_version_of_an_event_is_read_as_the_present_one(topic, event):
    mapper = EventMapper({Paid: Topic("Bill.Settled", upcasts=(to_kopecks, payer_to_by))})

    state = b'{"at":1.0,"previous":"ab","event":%s}' % event

    read = mapper.to_domain_event(StoredEvent("bill", 2, topic, state))

    assert read == ChainedEvent("bill", 2, 1.0, "ab", Paid(150, "anna"))
    assert mapper.to_stored_event(read).topic == "gisrelay:Bill.Settled.v3"


def test_a_log_of_both_versions_verifies_and_code_that_knows_only_the_first_says_so(
    box, monkeypatch
):
    deliver(box.relay, account(1))
    anchor, upcast = box.relay.audit.seal(), []
    second = Topic("Message.Acked", upcasts=(lambda fields: upcast.append(fields) or fields,))

    with monkeypatch.context() as newer:
        newer.setattr(log, "_MAPPER", EventMapper({**TOPIC_OF, Acked: second}))
        deliver(box.relay, account(2))
        assert box.relay.audit.verify(anchor).flaws == []
        assert upcast

    with pytest.raises(
        DamagedStreamError, match=r"does not know gisrelay:Message\.Acked\.v2; .* upgrade gisrelay"
    ):
        box.relay.audit.rebuild()
