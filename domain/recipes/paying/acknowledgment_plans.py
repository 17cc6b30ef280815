"""Decides what to send for a match: which lines, in which unit, and when to take them back.

GIS stores a match line by line, and cancels it only whole. A line that GIS holds is never sent
again, since a repeat may add to it. Whether `Amount` is in roubles or kopecks is not known, so
until a read-back has proved the unit a plan is a trial, which is cancelled if it lands a hundred
times off.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import NamedTuple, TypeAlias

from gisrelay.domain.catalogue import MatchPhrase, Text
from gisrelay.domain.recipes.billing import bill_lines
from gisrelay.domain.recipes.billing.bill_lines import (
    KINDS,
    KOPECKS,
    BillLine,
    in_kopecks,
    in_roubles,
)
from gisrelay.domain.recipes.paying.acknowledgment_form import AMOUNT, PERIOD, SPLIT
from gisrelay.domain.recipes.stepped import Refuse, Situation, Stuck
from gisrelay.domain.values import Data

ROUBLES, IN_KOPECKS = "roubles", "kopecks"

MAX_LINES = 100
"""How many lines one request takes."""

_MAX_TRIES = 8  # a trial in the wrong unit and its cancellation are two

Sums: TypeAlias = Mapping[str, Decimal]
"""Kopecks by the key of a line. GIS may hold parts of a kopeck, if it was sent roubles."""


@dataclass(frozen=True, slots=True)
class Plan:
    """One step of a match. It is stored with the item, so its fields' names must not change."""

    lines: dict[str, int]  # all that the payment is to have matched to the bill
    named: dict[str, Data]  # the fields that name each line that we add
    kept: dict[str, int]  # the lines that were there before us
    unit: str
    proven_at: float | None = None  # when a read-back last proved the unit. None for a trial.
    send: list[str] = field(default_factory=list)  # with none, the step cancels the match
    has_switched: bool = False  # the other unit has been tried
    answered: str = ""  # the last refusal that the plan has taken into account
    gives_up: bool = False  # once the match is cancelled, the item is rejected

    @property
    def is_trial(self) -> bool:
        """Whether the unit is still to be proved."""
        return self.proven_at is None

    @property
    def is_worth_another_unit(self) -> bool:
        """Whether the unit alone may be why GIS refused the plan."""
        if not self.is_trial or self.has_switched or not self.send:
            return False
        return self.unit == IN_KOPECKS or any(self.lines[key] % KOPECKS for key in self.send)

    def amount(self, key: str) -> str:
        """Return a line's sum as it is sent."""
        return in_roubles(self.lines[key]) if self.unit == ROUBLES else str(self.lines[key])


class Ledger(NamedTuple):
    """What GIS holds of one bill and one payment."""

    lines: Sequence[BillLine]
    by_others: Sums  # what other payments have matched to the bill
    held: Sums  # what this payment has matched to it
    free: Decimal  # the payment, less what it has matched to other bills
    shown_in: str | None  # the unit in which the export shows this payment's lines

    @property
    def unpaid(self) -> dict[str, int]:
        """What other payments have left of each line that they have not paid up."""
        left = {line.key: int(line.kopecks - _on(line, self.by_others)) for line in self.lines}
        return {key: kopecks for key, kopecks in left.items() if kopecks > 0}

    @property
    def owed(self) -> int:
        """What other payments have left of the bill. A negative line lowers it."""
        net = sum(line.kopecks for line in self.lines) - sum(self.by_others.values())
        return max(0, min(int(net), sum(self.unpaid.values())))


class _UnmatchableError(Exception):
    def __init__(self, cause: Text) -> None:
        self.cause = cause


def next_plan(
    ledger: Ledger, earlier: Plan | None, situation: Situation
) -> Plan | Refuse | Stuck | None:
    """Return the match's next step, or None if GIS holds all that the record asks for."""
    if earlier and ledger.held != earlier.kept:
        return _carried_on(ledger, earlier, situation)
    unit = situation.belief.value if situation.belief else ledger.shown_in or ROUBLES
    proven_at = situation.belief.proven_at if situation.belief and situation.is_proven else None
    has_switched = False
    if earlier:
        is_refused = _is_refused(earlier, situation)
        if earlier.gives_up:
            return Refuse(MatchPhrase.NOT_STORED(), earlier.answered)
        if situation.tries >= _MAX_TRIES or (is_refused and not earlier.is_worth_another_unit):
            return Refuse(MatchPhrase.NOT_STORED(), situation.refusal)
        if has_switched := earlier.has_switched or is_refused:
            unit, proven_at = _other(earlier.unit) if is_refused else earlier.unit, None
    try:
        added = _lines_to_add(ledger, situation.content.data)
    except _UnmatchableError as error:
        return Refuse(error.cause, is_clean=bool(earlier) or not ledger.held)
    if not added:
        return None
    kept = {key: int(kopecks) for key, kopecks in ledger.held.items()}
    named = {line.key: line.named for line in ledger.lines if line.key in added}
    send = list(added)[:MAX_LINES]
    return Plan(kept | added, named, kept, unit, proven_at, send, has_switched, situation.refusal)


def _carried_on(ledger: Ledger, plan: Plan, situation: Situation) -> Plan | Stuck | None:
    """Go on with a match of which GIS holds some lines: add the others, or take these back."""
    held, is_tired = ledger.held, situation.tries >= _MAX_TRIES
    if held == plan.lines:
        return None
    ours = {key: kopecks for key, kopecks in held.items() if plan.kept.get(key) != kopecks}
    if not (ours.keys() <= plan.named.keys() and plan.kept.keys() <= held.keys()):
        return Stuck()  # someone else has been at this match
    if not plan.send:  # the cancellation is still to be carried out
        return Stuck() if situation.tries >= 2 * _MAX_TRIES else plan

    is_new_refusal = _is_refused(plan, situation)
    undoing = replace(plan, send=[], answered=situation.refusal)
    if all(kopecks == plan.lines[key] for key, kopecks in ours.items()):
        missing = [key for key in plan.lines if key not in held]
        fits = all(plan.lines[key] <= ledger.unpaid.get(key, 0) for key in missing)
        if fits and not (is_new_refusal or is_tired):
            return replace(plan, send=missing[:MAX_LINES])
        undoing = replace(undoing, gives_up=is_new_refusal or is_tired)
    elif all(_is_in_the_other_unit(plan, key, kopecks) for key, kopecks in ours.items()):
        other = _other(plan.unit)
        undoing = replace(undoing, unit=other, has_switched=True, gives_up=plan.has_switched)
    else:
        return Stuck()
    # Cancelling would take the lines of others too.
    return Stuck() if plan.kept else undoing


def _is_refused(plan: Plan, situation: Situation) -> bool:
    return bool(plan.send) and situation.refusal not in ("", plan.answered)


def _other(unit: str) -> str:
    return IN_KOPECKS if unit == ROUBLES else ROUBLES


def _is_in_the_other_unit(plan: Plan, key: str, held: Decimal) -> bool:
    meant = Decimal(plan.lines[key])
    return abs(held - (meant / KOPECKS if plan.unit == ROUBLES else meant * KOPECKS)) < 1


def _lines_to_add(ledger: Ledger, data: Data) -> dict[str, int]:
    """Return the lines that the match lacks. Raises `_UnmatchableError`."""
    held = sum(ledger.held.values(), Decimal())
    wanted = in_kopecks(data[AMOUNT]) if AMOUNT in data else min(int(ledger.free), ledger.owed)
    own_split = _own_split(ledger, data[SPLIT]) if SPLIT in data else None
    if ledger.held and (ledger.held == own_split if own_split else held == wanted):
        return {}
    if wanted > ledger.free or ledger.free < 1:
        raise _UnmatchableError(MatchPhrase.PAYMENT_TOO_SMALL(free=in_roubles(ledger.free)))
    if wanted > ledger.owed or not ledger.owed:
        raise _UnmatchableError(MatchPhrase.BILL_TOO_SMALL(unpaid=in_roubles(ledger.owed)))

    taken = {line.key for line in ledger.lines if {line.key, *line.parts} & ledger.held.keys()}
    untouched = {key: kopecks for key, kopecks in ledger.unpaid.items() if key not in taken}
    is_whole = all(kopecks == int(kopecks) for kopecks in ledger.held.values())
    if own_split and ledger.held.items() <= own_split.items():
        return {key: kopecks for key, kopecks in own_split.items() if key not in ledger.held}
    if not own_split and is_whole and 0 < wanted - held <= sum(untouched.values()):
        return bill_lines.split(wanted - int(held), untouched)
    raise _UnmatchableError(MatchPhrase.MATCHED_OTHERWISE(held=in_roubles(held)))


def _own_split(ledger: Ledger, shares: Sequence[Data]) -> dict[str, int]:
    """Return the host's split by the keys of the bill's lines. Raises `_UnmatchableError`."""
    found: dict[str, int] = {}
    for index, share in enumerate(shares):
        place, lines = f"data.{SPLIT}[{index}]", _lines_named(ledger.lines, share)
        if len(lines) != 1:
            phrase = MatchPhrase.SEVERAL_LINES if lines else MatchPhrase.NO_SUCH_LINE
            raise _UnmatchableError(phrase(place=place))
        key = lines[0].key
        found[key] = found.get(key, 0) + in_kopecks(share[AMOUNT])
        if found[key] > (unpaid := ledger.unpaid.get(key, 0)):
            cause = MatchPhrase.LINE_TOO_SMALL(place=place, unpaid=in_roubles(unpaid))
            raise _UnmatchableError(cause)
    return found


def _lines_named(lines: Sequence[BillLine], share: Data) -> list[BillLine]:
    """Find a share's line by its service's GUID or, as the bill may have an older one, its code."""
    (kind,) = (each for each in KINDS if each in share)
    service = share[kind] if isinstance(share[kind], dict) else {"GUID": share[kind]}
    ending = f" {share[PERIOD]}" if PERIOD in share else ""
    alike = [line for line in lines if kind in line.named and line.key.endswith(ending)]
    by_guid = [line for line in alike if _guid_of(line.named[kind]) == service["GUID"]]
    return by_guid or [line for line in alike if line.code == service.get("Code")]


def _guid_of(service: Data | str) -> str:
    return service if isinstance(service, str) else str(service["GUID"])


def _on(line: BillLine, sums: Sums) -> Decimal:
    return sum((sums.get(key, Decimal()) for key in (line.key, *line.parts)), Decimal())
