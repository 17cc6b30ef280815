"""Compacting the month that format 1 stored, on both databases."""

import json

import pytest

import gisrelay
from gisrelay.adapters.store import compacting
from gisrelay.adapters.store.packing import Packer, is_packed
from gisrelay.domain.errors import StorageError
from tests.formats.support import ask
from tests.packed import unpacked

TRUTH = (
    "SELECT * FROM stored_events ORDER BY originator_id, originator_version",
    "SELECT * FROM vault ORDER BY ref",
)
STATES = "SELECT state FROM stored_events WHERE originator_id <> 'journal'"
REQUEST = "SELECT content FROM vault WHERE kind = 'request' ORDER BY ref LIMIT 1"


def truth(month):
    return [unpacked(ask(month.database, each)) for each in TRUTH]


def packed_events(month):
    return [is_packed(state) for (state,) in ask(month.database, STATES)]


def test_it_shrinks_and_every_row_unpacks_to_what_it_was(month, monkeypatch):
    monkeypatch.setattr(compacting, "_BYTES_PER_COMMIT", 100_000)
    stored = truth(month)
    with gisrelay.connect(**month.settings) as relay:
        before, heard = relay.space().parts, relay.notification_log.select(1, 1000)

        relay.compact()

        after = relay.space().parts
        assert relay.audit.verify(month.facts["anchor"]).flaws == []
        assert relay.notification_log.select(1, 1000) == heard
        assert {each.key: each.status for each in relay.results()} == month.facts["statuses"]
    assert all(json.loads(each.state)["event"] is not None for each in heard)
    assert truth(month) == stored
    assert all(packed_events(month))
    assert after["events"] + after["vault"] < 0.7 * (before["events"] + before["vault"])
    assert not after.get("free")


def test_one_that_is_interrupted_verifies_and_the_next_finishes_it(month, monkeypatch):
    monkeypatch.setattr(compacting, "_ROWS_PER_COMMIT", 100)
    position = "notification_id" if month.is_on_postgres else "rowid"
    *_, (last,) = ask(month.database, f"{STATES} ORDER BY {position}")
    pack = Packer.pack

    def fails_once_some_are_packed(packer, plain):
        if plain == last:
            raise StorageError("the disk is full")
        return pack(packer, plain)

    with gisrelay.connect(**month.settings) as relay:
        with monkeypatch.context() as patch, pytest.raises(StorageError, match="full"):  # noqa: PT012
            patch.setattr(Packer, "pack", fails_once_some_are_packed)
            relay.compact()
        assert set(packed_events(month)) == {True, False}
        assert relay.audit.verify(month.facts["anchor"]).flaws == []

        relay.compact()

        assert all(packed_events(month))


def test_it_does_not_hide_a_row_that_was_altered(month):
    ask(month.database, f"UPDATE vault SET content = ({REQUEST}) WHERE kind = 'reply'")
    with gisrelay.connect(**month.settings) as relay:
        flaws = relay.audit.verify(month.facts["anchor"]).flaws

        relay.compact()

        assert flaws
        assert relay.audit.verify(month.facts["anchor"]).flaws == flaws


def test_a_read_only_copy_is_refused_and_stays_in_its_format(month):
    with gisrelay.connect(read_only=True, **month.settings) as relay, pytest.raises(StorageError):
        relay.compact()

    assert ask(month.database, "SELECT version FROM format") == [(1,)]
