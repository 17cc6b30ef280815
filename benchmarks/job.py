"""The work that every contender is given, and where it does it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from gisrelay.simulations import samples

CONNECTIONS = 32
POLL_SECONDS = 0.001
EXPORT, IMPORT, POLL = "exportAccountData", "importAccountData", "getState"

_Thing = TypeVar("_Thing")


class BenchmarkError(Exception):
    """A run went wrong, so its figures would mean nothing."""


class House(NamedTuple):
    """A house with the data of its accounts."""

    org: str
    guid: str
    accounts: list[dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Job:
    """A contender's work. For every house: export its accounts and poll, then import and poll."""

    houses: int
    accounts_each: int
    orgs: int = 40
    seed: int = 1

    @property
    def accounts(self) -> int:
        return self.houses * self.accounts_each

    @property
    def calls(self) -> dict[str, int]:
        return {EXPORT: self.houses, IMPORT: self.houses, POLL: 2 * self.houses}

    def records(self) -> Iterator[dict[str, Any]]:
        for org in range(self.orgs):
            houses = len(range(org, self.houses, self.orgs))
            yield from samples.town(self.seed * 1000 + org, 1, houses, self.accounts_each)

    def by_house(self) -> Iterator[House]:
        houses = groupby(self.records(), lambda r: (r["org"], r["context"]["FIASHouseGuid"]))
        for (org, guid), records in houses:
            yield House(org, guid, [each["data"] for each in records])


@dataclass(frozen=True, slots=True)
class Place:
    """Where a contender works. `database` is the path of an SQLite file, or a PostgreSQL URL."""

    url: str
    schemas: Path
    folder: Path
    database: str


class Contender:
    """A way of delivering a job, built from a `Place` in its own process.

    Only `deliver` is timed.
    """

    def prepare(self, job: Job) -> None:
        """Do what is not to be timed."""

    def deliver(self, job: Job) -> None:
        """Take the job in, and return when all of it is settled."""
        raise NotImplementedError

    def accepted(self) -> int:
        """Return how many accounts the contender knows GIS to have accepted, over all its jobs."""
        raise NotImplementedError

    def close(self) -> None:
        """Let go of threads and connections."""


def chunks(things: Iterator[_Thing], size: int) -> Iterator[list[_Thing]]:
    """Yield lists of at most `size` things, so that no more are in memory at once."""
    while chunk := list(islice(things, size)):
        yield chunk
