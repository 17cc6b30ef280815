"""gisrelay, through its public API."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import gisrelay
from benchmarks.job import (
    CONNECTIONS,
    IMPORT,
    POLL_SECONDS,
    BenchmarkError,
    Contender,
    Job,
    Place,
    chunks,
)

RECORDS_PER_CALL = 3000


class Ours(Contender):
    """Delivers with a `Relay`. `timing` overrules the settings of that name."""

    def __init__(self, place: Place, timing: dict[str, object] | None = None) -> None:
        self.relay = gisrelay.connect(
            database=place.database,
            gis={
                "url": place.url,
                "stand": "benchmark",  # a kept database meets the fake on another port
                "schemas": place.schemas,
                "connections": CONNECTIONS,
                "requests_per_minute": 1e9,
            },
            timing=timing or {"poll": [POLL_SECONDS]},
            audit={"folder": place.folder},
        )

    def deliver(self, job: Job) -> None:
        self.submit(job)
        self.settle()

    def submit(self, job: Job) -> int:
        """Submit the job's records, and return how many of them were new."""
        return self.submit_records(IMPORT, job.records())

    def submit_unchanged(self, job: Job) -> None:
        if new := self.submit(job):
            raise BenchmarkError(f"{new} unchanged records were taken for new")

    def settle(self) -> None:
        self.relay.run_until_idle()

    def accepted(self) -> int:
        return self.relay.summary()["accepted"]

    def close(self) -> None:
        self.relay.close()

    def code(self) -> Path:
        """Return the folder from which this process has imported gisrelay."""
        return Path(gisrelay.__file__).parent.parent

    def submit_records(self, operation: str, records: Iterable[dict[str, Any]]) -> int:
        """Submit the records, and return how many of them were new."""
        new = 0
        for chunk in chunks(iter(records), RECORDS_PER_CALL):
            done = self.relay.submit_many(operation, chunk)
            if done.refused:
                raise BenchmarkError(f"a record was refused: {done.refused[0].error}")
            new += sum(item.new for item in done.items)
        return new
