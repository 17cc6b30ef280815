"""Patches a mistake (a mutant) into the product, and judges whether an invariant caught it."""

from functools import wraps
from inspect import isfunction
from typing import NamedTuple

import pytest

from gisrelay.domain.errors import RelayError
from gisrelay.simulations.invariants.no_crashes import NoCrashes
from gisrelay.simulations.trials.runs import RUNS_TO_THE_END


class Mutation(pytest.MonkeyPatch):
    """A monkeypatch that notes what its functions raise, since the relay may swallow that."""

    def __init__(self):
        super().__init__()
        self.raised = []

    def setattr(self, owner, name, value):
        if isinstance(value, property):
            value = property(self._watched(value.fget))
        super().setattr(owner, name, self._watched(value) if isfunction(value) else value)

    def crashes(self, violations):
        """Return every sign of a crash, in the patched functions or because of them."""
        names = (NoCrashes.name, RUNS_TO_THE_END)
        return [*self.raised, *(each for each in violations if each.invariant in names)]

    def _watched(self, function):
        @wraps(function)
        def watched(*args, **options):
            try:
                return function(*args, **options)
            except RelayError:
                raise
            except Exception as error:
                self.raised.append(error)
                raise

        return watched


class Catch(NamedTuple):
    """The invariant that a mistake must break, and words that the violation's text must contain."""

    invariant: str
    words: str

    def is_among(self, violations):
        return any(v.invariant == self.invariant and self.words in v.text for v in violations)


DOUBLED = Catch("no-duplicates", "written to more than one")
WRONGLY_ACCEPTED = Catch("true-statuses", "is accepted, but GIS did not hold it")
WRONGLY_REJECTED = Catch("true-statuses", "is rejected, but GIS applied it")


def wrap(patch, owner, name, wrapper):
    """Replace a function by `wrapper`, which gets the real one as its first argument."""
    real = getattr(owner, name)
    patch.setattr(owner, name, lambda *args, **options: wrapper(real, *args, **options))
