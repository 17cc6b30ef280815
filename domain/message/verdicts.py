"""Reads a finished import's result for each item. Whatever it leaves unclear is a doubt."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gisrelay.domain.codes import (
    BEFORE_PROCESSING,
    DENIALS,
    INTERRUPTIONS,
    ONE_ITEM_S_FAULT,
    Meaning,
    meanings,
)
from gisrelay.domain.message.events import Created, Entry, Verdict
from gisrelay.domain.replies import Line, Result
from gisrelay.domain.transport_guid import family, relative
from gisrelay.domain.values import GisError


@dataclass(frozen=True, slots=True)
class Judgement:
    """The verdict on one item, with its errors or, if it is accepted, its first result line."""

    verdict: Verdict
    line: Line | None = None
    errors: tuple[GisError, ...] = ()


def judge(created: Created, result: Result) -> tuple[Judgement, ...]:
    """Return a judgement for each entry. Lines are matched by TransportGUID, never by position."""
    lines: dict[str, list[Line]] = defaultdict(list)
    for line in result.lines:
        lines[family(line.transport_guid)].append(line)
    # An element that all the items share, such as their house, has a GUID of the message's family.
    shared = (error for line in lines[family(created.message_guid)] for error in line.errors)
    result = replace(result, errors=(*result.errors, *shared))

    def own(entry: Entry) -> Sequence[Line]:
        return lines[family(str(entry.transport_guid))] if entry.lines else result.lines

    return tuple(_judge_item(own(entry), result, entry) for entry in created.entries)


def _judge_item(lines: Sequence[Line], result: Result, entry: Entry) -> Judgement:
    """Judge one item by its own lines, or by the result's errors if it has no line."""
    if result.errors and not lines:
        return Judgement(_shared_verdict(result), errors=result.errors)

    errors = tuple(error for line in lines for error in line.errors)
    stored = {line.transport_guid for line in lines if not line.errors}
    refused = {line.transport_guid for line in lines if line.errors}
    expected = {relative(str(entry.transport_guid), number) for number in range(entry.lines)}
    is_clear = lines and expected <= stored | refused and stored.isdisjoint(refused)
    if is_clear and not stored:
        return Judgement(_own_verdict(errors), errors=errors)
    if is_clear and refused and not meanings(errors) & INTERRUPTIONS:
        return Judgement(Verdict.PARTLY, errors=errors)

    has_one_id_each = len({(line.transport_guid, line.gis_id) for line in lines}) == len(stored)
    if is_clear and has_one_id_each and not errors and not result.errors:
        first = (line for line in lines if line.transport_guid == entry.transport_guid)
        return Judgement(Verdict.ACCEPTED, next(first, lines[0]))
    return Judgement(Verdict.INTERRUPTED, errors=errors + result.errors)


def _own_verdict(errors: Sequence[GisError]) -> Verdict:
    """Return the verdict on an item all of whose lines have errors."""
    found = meanings(errors)
    if found & INTERRUPTIONS:
        return Verdict.INTERRUPTED
    if found & DENIALS:
        return Verdict.DENIED
    if found == {Meaning.EXISTS}:
        return Verdict.EXISTS
    return Verdict.ENDED if found == {Meaning.ENDED} else Verdict.REJECTED


def _shared_verdict(result: Result) -> Verdict:
    """Return the verdict on an item that has no line, from the errors that name no item."""
    found = meanings(result.errors)
    # A line for any item shows that processing had begun, whatever the code says.
    if found <= BEFORE_PROCESSING and not result.lines:
        return Verdict.DENIED if found & DENIALS else Verdict.MALFORMED
    if found & (INTERRUPTIONS | DENIALS):
        return Verdict.INTERRUPTED
    return Verdict.SPOILED if found & ONE_ITEM_S_FAULT else Verdict.FAILED
