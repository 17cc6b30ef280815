"""Wraps the real store so that its commits can fail."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from gisrelay.application.ports.store import Store, Transaction
from gisrelay.domain.errors import StorageError
from gisrelay.simulations.virtual.chance import Chance, Mishap

_Result = TypeVar("_Result")


class FlakyStore:
    """A `Store` whose commit may fail, or may succeed and be reported as failed."""

    def __init__(self, store: Store, chance: Chance) -> None:
        self._store = store
        self._chance = chance
        self.read_only = store.read_only
        self.has_outbox = store.has_outbox

    def read(self) -> AbstractContextManager[Transaction]:
        return self._store.read()

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self._store.write() as tx:
            yield tx
            if self._chance.strikes(Mishap.FAIL_COMMIT):
                raise StorageError("the simulated database failed to commit")
        if self._chance.strikes(Mishap.FAIL_AFTER_COMMIT):
            raise StorageError("the simulated database committed, and failed to say so")

    def run(self, work: Callable[[Transaction], _Result]) -> _Result:
        with self.write() as tx:
            return work(tx)

    def scrub(self, *, thoroughly: bool) -> None:
        self._store.scrub(thoroughly=thoroughly)

    def compact(self) -> None:
        self._store.compact()

    def close(self) -> None:
        self._store.close()
