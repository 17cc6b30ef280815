"""Why a record needs attention, as a name that many records share and that is not personal."""

from collections.abc import Callable, Sequence
from enum import StrEnum

from gisrelay.domain.codes import codes
from gisrelay.domain.record.events import Basis, Doubt, Settled, Status
from gisrelay.domain.record.state import IN_DOUBT, Phase, Record
from gisrelay.domain.values import GisError, Ref

ErrorsOf = Callable[[Ref], Sequence[GisError]]


class AttentionCause(StrEnum):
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


def needs_attention(record: Record) -> bool:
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
        return AttentionCause.OVERTAKEN.value if record.overtaken else None
    if item.phase is Phase.ESCALATED:
        return f"{AttentionCause.ESCALATED}:{item.finding}"
    if item.phase is Phase.ASKING:
        return f"{AttentionCause.QUESTION}:{item.finding}"
    if item.phase in IN_DOUBT:
        is_open = item.doubted and item.doubted.doubt is Doubt.OPEN
        return (AttentionCause.HUNG if is_open else AttentionCause.UNCHECKED).value
    if record.is_on_hold:
        return AttentionCause.REPEATED.value
    if item.is_watching:
        return AttentionCause.WATCHING.value
    return AttentionCause.BLOCKED.value if item.number > 1 and record.blocker else None


def _of_rejection(settled: Settled, errors_of: ErrorsOf) -> str:
    if settled.basis is Basis.OPERATOR:
        return AttentionCause.DECLARED.value
    if settled.basis is Basis.CONFLICT:
        return AttentionCause.CONFLICT.value
    if settled.basis is Basis.REFERENCE:
        return AttentionCause.UNLINKED.value
    if settled.finding and not settled.errors:
        return f"{AttentionCause.REFUSED}:{settled.finding}"
    found = codes(errors_of(settled.errors)) if settled.errors else ()
    return ":".join([AttentionCause.REJECTED, *found[:1]])


Trouble = AttentionCause  # OLD NAME
