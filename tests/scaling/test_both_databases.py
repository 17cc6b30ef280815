"""The same seed on SQLite and on PostgreSQL."""

from tests.scaling import month


def test_a_month_gives_the_same_events_and_answers_on_both(make_box, postgres_url, tmp_path):
    seen = []
    for database in (tmp_path / "relay.db", postgres_url):
        box = make_box(seed=3, database=database, **month.SETTINGS)
        told, relay = month.play(box, tmp_path), box.relay
        results = list(relay.results())

        assert relay.audit.rebuild() == len(month.events(relay))
        assert relay.audit.verify().flaws == []
        assert list(relay.results()) == results
        seen.append((month.events(relay), told))

    assert seen[0][0] == seen[1][0]
    assert seen[0][1] == seen[1][1]
