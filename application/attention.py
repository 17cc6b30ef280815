"""Names why a record needs an operator's attention.

Many records share one cause, so the console can count and group them. A cause holds nothing
personal.
"""

from enum import StrEnum

from gisrelay.application.typed_vault import VaultReader
from gisrelay.domain.codes import codes
from gisrelay.domain.record.events import Basis, Doubt, Settled, Status
from gisrelay.domain.record.state import IN_DOUBT, Phase, Record


class AttentionCause(StrEnum):
    """Why a record needs attention. It follows from the record's events alone.

    A stored cause is one of these values, and for some a colon and a GIS error code or a finding.
    `JobSuspension` says instead why a job is not running, which the log does not record.
    """

    HUNG = "hung"  # in doubt, and GIS may still be working on the request
    UNCHECKED = "unchecked"  # in doubt until it is read back
    ESCALATED = "escalated"  # a read-back could not end the doubt
    QUESTION = "question"  # it waits for an operator's answer before it is sent
    REJECTED = "rejected"  # by GIS
    REFUSED = "refused"  # by us, for what an export showed
    UNLINKED = "unlinked"  # one of its references could not be resolved
    DECLARED = "declared"  # rejected on an operator's word
    BLOCKED = "blocked"  # it waits behind an ending that was rejected
    OVERTAKEN = "overtaken"  # a restore lost a later item, which GIS may hold
    WATCHING = "watching"  # it waits for the row that it lies in to appear in GIS
    REPEATED = "repeated"  # a repeated ending, held until it is known to be meant
    CONFLICT = "conflict"  # a row of the outbox that could not be stored
    DRIFT = "drift"  # it was accepted, and GIS now shows it otherwise


def needs_attention(record: Record) -> bool:
    """Return whether the record has a cause. Unlike `cause`, this does not read the vault."""
    return _kind(record) is not None


def cause(record: Record, vault: VaultReader) -> str | None:
    """Return why a record needs attention, such as `hung` or `rejected:INT002000`.

    A record that is on its way, or has ended as it should, has no cause.
    """
    kind, item = _kind(record), record.shown
    if kind is None:
        return None
    if kind in (AttentionCause.ESCALATED, AttentionCause.QUESTION):
        return f"{kind}:{item.finding}"
    if kind is AttentionCause.REFUSED and item.settled:
        return f"{kind}:{item.settled.finding}"
    if kind is AttentionCause.REJECTED and item.settled and item.settled.errors:
        return ":".join([kind, *codes(vault.errors(item.settled.errors))[:1]])
    return kind.value


def _kind(record: Record) -> AttentionCause | None:
    item = record.shown
    if record.erased:
        return None
    if settled := item.settled:
        if settled.status is Status.REJECTED:
            return _kind_of_rejection(settled)
        if record.overtaken:
            return AttentionCause.OVERTAKEN
        return AttentionCause.DRIFT if record.drift else None
    if item.phase is Phase.ESCALATED:
        return AttentionCause.ESCALATED
    if item.phase is Phase.ASKING:
        return AttentionCause.QUESTION
    if item.phase in IN_DOUBT:
        is_open = item.doubted and item.doubted.doubt is Doubt.OPEN
        return AttentionCause.HUNG if is_open else AttentionCause.UNCHECKED
    if record.is_on_hold:
        return AttentionCause.REPEATED
    if item.is_watching:
        return AttentionCause.WATCHING
    return AttentionCause.BLOCKED if item.number > 1 and record.blocker else None


def _kind_of_rejection(settled: Settled) -> AttentionCause:
    if settled.basis is Basis.OPERATOR:
        return AttentionCause.DECLARED
    if settled.basis is Basis.CONFLICT:
        return AttentionCause.CONFLICT
    if settled.basis is Basis.REFERENCE:
        return AttentionCause.UNLINKED
    is_ours = settled.finding and not settled.errors
    return AttentionCause.REFUSED if is_ours else AttentionCause.REJECTED
