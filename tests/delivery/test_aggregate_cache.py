"""The cache of aggregates stays small, and keeps what is in use."""

from gisrelay.application import aggregate_cache
from gisrelay.application.aggregate_cache import AggregateCache, CachedState


def test_a_record_under_way_outlasts_a_backlog_that_passes_through(monkeypatch):
    monkeypatch.setattr(aggregate_cache, "MAX_WEIGHT", 10)
    cache, streams = AggregateCache(), list(map(str, range(100)))

    for number, stream in enumerate(streams):
        if number % 3 == 0:
            cache.put("under way", CachedState(None, stream), 1)
        cache.put(stream, CachedState(None, stream), 1)

        assert "under way" in cache
        assert sum(each in cache for each in streams) < 10
