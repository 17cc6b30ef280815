"""What a finished import says of each item. Whatever it leaves unclear is a doubt."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from gisrelay.domain.codes import BEFORE_PROCESSING, DENIALS, INTERRUPTIONS, Meaning, meanings
from gisrelay.domain.message.events import Entry, Verdict
from gisrelay.domain.replies import Line, Result
from gisrelay.domain.values import GisError


@dataclass(frozen=True, slots=True)
class Judgement:
    """A verdict with what goes with it."""

    verdict: Verdict
    gis_id: str | None = None
    errors: tuple[GisError, ...] = ()


def judge(entries: Sequence[Entry], result: Result) -> tuple[Judgement, ...]:
    """One judgement for each entry. Lines are matched by TransportGUID, never by position."""
    lines: dict[str | None, list[Line]] = defaultdict(list)
    for line in result.lines:
        lines[line.transport_guid].append(line)
    return tuple(_judge_item(lines[entry.transport_guid], result) for entry in entries)


def _judge_item(lines: Sequence[Line], result: Result) -> Judgement:
    errors = tuple(error for line in lines for error in line.errors)
    if lines and all(line.errors for line in lines):
        return Judgement(_own_verdict(errors), errors=errors)
    if result.errors and not lines:
        return Judgement(_shared_verdict(result), errors=result.errors)

    gis_ids = {line.gis_id for line in lines}
    if len(gis_ids) == 1 and not errors and not result.errors:
        return Judgement(Verdict.ACCEPTED, gis_ids.pop())
    return Judgement(Verdict.INTERRUPTED, errors=errors + result.errors)


def _own_verdict(errors: Sequence[GisError]) -> Verdict:
    found = meanings(errors)
    if found & INTERRUPTIONS:
        return Verdict.INTERRUPTED
    return Verdict.DENIED if found & DENIALS else Verdict.REJECTED


def _shared_verdict(result: Result) -> Verdict:
    found = meanings(result.errors)
    # A line for any item shows that processing had begun, whatever the code says.
    if found <= BEFORE_PROCESSING and not result.lines:
        return Verdict.DENIED if found & DENIALS else Verdict.MALFORMED
    if found & (INTERRUPTIONS | DENIALS):
        return Verdict.INTERRUPTED
    if found & {Meaning.BAD_REFERENCE, Meaning.MALFORMED}:
        return Verdict.SPOILED
    return Verdict.FAILED
