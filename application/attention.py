"""Why a record needs attention, as a name that many records share and that is not personal."""

from collections.abc import Callable, Sequence
from enum import StrEnum

from gisrelay.domain.codes import codes
from gisrelay.domain.record.events import Basis, Doubt, Settled, Status
from gisrelay.domain.record.state import IN_DOUBT, Phase, Record
from gisrelay.domain.values import GisError, Ref

ErrorsOf = Callable[[Ref], Sequence[GisError]]


class Trouble(StrEnum):
    """A cause is one of these, and for some a colon and a GIS error code or a finding."""

    HUNG = "hung"
    UNCHECKED = "unchecked"
    ESCALATED = "escalated"
    QUESTION = "question"
    REJECTED = "rejected"  # by GIS
    REFUSED = "refused"  # by us, for what an export showed
    UNLINKED = "unlinked"
    DECLARED = "declared"  # rejected on an operator's word
    BLOCKED = "blocked"
    OVERTAKEN = "overtaken"
    WATCHING = "watching"
    REPEATED = "repeated"  # an ending that is on hold
    CONFLICT = "conflict"  # a row of the outbox that could not be stored


def is_troubled(record: Record) -> bool:
    """Whether it has a cause. This needs nothing from the vault."""
    return cause(record, lambda _: ()) is not None


def cause(record: Record, errors_of: ErrorsOf) -> str | None:
    """None for a record that is on its way, or has ended as it should."""
    item = record.shown
    if record.erased:
        return None
    if settled := item.settled:
        if settled.status is Status.REJECTED:
            return _of_rejection(settled, errors_of)
        return Trouble.OVERTAKEN.value if record.overtaken else None
    if item.phase is Phase.ESCALATED:
        return f"{Trouble.ESCALATED}:{item.finding}"
    if item.phase is Phase.ASKING:
        return f"{Trouble.QUESTION}:{item.finding}"
    if item.phase in IN_DOUBT:
        is_open = item.doubted and item.doubted.doubt is Doubt.OPEN
        return (Trouble.HUNG if is_open else Trouble.UNCHECKED).value
    if record.is_on_hold:
        return Trouble.REPEATED.value
    if item.is_watching:
        return Trouble.WATCHING.value
    return Trouble.BLOCKED.value if item.number > 1 and record.blocker else None


def _of_rejection(settled: Settled, errors_of: ErrorsOf) -> str:
    if settled.basis is Basis.OPERATOR:
        return Trouble.DECLARED.value
    if settled.basis is Basis.CONFLICT:
        return Trouble.CONFLICT.value
    if settled.basis is Basis.REFERENCE:
        return Trouble.UNLINKED.value
    if settled.finding and not settled.errors:
        return f"{Trouble.REFUSED}:{settled.finding}"
    found = codes(errors_of(settled.errors)) if settled.errors else ()
    return ":".join([Trouble.REJECTED, *found[:1]])
