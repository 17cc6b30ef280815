"""A host reads the log through eventsourcing's notification log, on either database."""

import json
from contextlib import closing

import pytest
from eventsourcing.system import NotificationLogReader

from gisrelay import settings, wiring
from gisrelay.adapters.store.store import SqlStore
from gisrelay.adapters.system import RandomIds
from gisrelay.application.notifications import notification_log
from gisrelay.application.ports.store import Recorded
from gisrelay.domain.message.events import Acked, Lapse, TimedOut


@pytest.fixture
def store(database):
    loaded = settings.load(None, {"database": database})
    with closing(SqlStore(wiring.database(loaded), RandomIds())) as opened:
        with opened.write() as tx:
            tx.log.append([Recorded("b", 1, 1.0, Acked("first"))])
            tx.log.append([Recorded("a", 1, 2.0, Acked("second"))])
            tx.log.append([Recorded("b", 2, 3.0, TimedOut(Lapse.DEADLINE))])
        yield opened


def test_the_library_s_reader_gets_every_event_in_the_order_of_the_log(store):
    read = list(NotificationLogReader(notification_log(store), section_size=2).read(start=1))

    assert [(each.id, each.originator_id, each.originator_version) for each in read] == [
        (1, "b", 1),
        (2, "a", 1),
        (3, "b", 2),
    ]
    assert json.loads(read[1].state)["event"]["gis_guid"] == "second"


def test_a_selection_can_be_narrowed_by_topic_and_position(store):
    log = notification_log(store)

    assert [each.id for each in log.select(1, 10, topics=["gisrelay:Message.Acked"])] == [1, 2]
    assert [each.id for each in log.select(1, 10, stop=2, inclusive_of_start=False)] == [2]


def test_a_reader_sees_a_new_event_once_it_is_committed(store):
    log = notification_log(store)

    with store.write() as tx:
        tx.log.append([Recorded("a", 2, 4.0, TimedOut(Lapse.DEADLINE))])
        tx.sql.flush()
        assert log.select(4, 10) == []

    assert [each.topic for each in log.select(4, 10)] == ["gisrelay:Message.TimedOut"]
    assert log.recorder.max_notification_id() == 4


def test_a_stream_can_be_read_through_the_recorder_but_not_written(store):
    recorder = notification_log(store).recorder
    events = recorder.select_events("b", gt=1)

    assert [each.originator_version for each in events] == [2]
    with pytest.raises(NotImplementedError, match="only gisrelay writes"):
        recorder.insert_events(events)
