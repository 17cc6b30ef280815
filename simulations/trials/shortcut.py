"""Checks that what a digest calls unchanged is unchanged by the full rules too."""

from collections.abc import Sequence

from gisrelay.api.submitting import read_chunks
from gisrelay.application.intake import unchanged
from gisrelay.application.intake.rehearsal import Effect, Rehearsal
from gisrelay.application.ports import Ports
from gisrelay.domain.values import Data


def checked_shortcuts(ports: Ports, operation: str, records: Sequence[Data]) -> int:
    """Rehearse each record that its digest shows to be unchanged, and return how many are."""
    count = 0
    for chunk in read_chunks(ports, operation, records, None, None, adopt=False):
        lines = {n: line for n, line in chunk if isinstance(line, unchanged.Unchecked)}
        for index in unchanged.find(ports, lines):
            rehearsal = Rehearsal(ports)
            rehearsal.take([(index, lines[index].check())])
            if (effect := rehearsal.effects[index]) is not Effect.UNCHANGED:
                raise AssertionError(f"{lines[index].full_key} has its digest, and is {effect}")
            count += 1
    return count
