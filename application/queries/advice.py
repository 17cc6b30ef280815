"""Which of an operator's actions fit a cause of trouble, or one record.

Actions go by their names in `operator.previewed_actions.ACTIONS`. `DOWNLOAD` alone changes nothing:
it offers the rejected rows as a file.
"""

from typing import NamedTuple

from gisrelay.application.attention import AttentionCause as AttentionCause
from gisrelay.application.ports.work import JobSuspension
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.record.events import Finding, Status
from gisrelay.domain.record.state import Phase, Record

DOWNLOAD = "download"
SECTIONS = ("question", "unknown", "rejected", "drift", "parked", "waiting")


class Advice(NamedTuple):
    """The section that a cause is listed in, the action to recommend, and the others allowed."""

    section: str
    action: str | None
    others: tuple[str, ...] = ()

    @property
    def actions(self) -> tuple[str, ...]:
        """Every allowed action, the most fitting first."""
        return (self.action, *self.others) if self.action else self.others


_UNKNOWN = Advice("unknown", "check", ("resend",))
_REJECTED = Advice("rejected", DOWNLOAD, ("again", "dismiss"))
_WAITING = Advice("waiting", "wake")

ADVICE: dict[str, Advice] = {
    f"{AttentionCause.QUESTION}:{Finding.LOOKALIKE}": Advice("question", "same", ("new", "reread")),
    f"{AttentionCause.QUESTION}:{Finding.WITHHELD}": Advice("question", "reread", ("overwrite",)),
    f"{AttentionCause.QUESTION}:{Finding.INCOMPLETE}": Advice("question", "reread", ("new",)),
    AttentionCause.HUNG: _UNKNOWN,
    AttentionCause.UNCHECKED: _UNKNOWN,
    AttentionCause.ESCALATED: _UNKNOWN,
    AttentionCause.OVERTAKEN: Advice("unknown", None),
    AttentionCause.REJECTED: _REJECTED,
    AttentionCause.REFUSED: _REJECTED,
    AttentionCause.UNLINKED: _REJECTED,
    AttentionCause.CONFLICT: _REJECTED,
    # Its rows have nothing to mend, and an unchanged row is not sent again.
    AttentionCause.DECLARED: Advice("rejected", "again", ("dismiss",)),
    AttentionCause.DRIFT: Advice("drift", "repair"),
    AttentionCause.BLOCKED: Advice("waiting", "again"),
    AttentionCause.REPEATED: Advice("waiting", "cancel", ("again",)),
    AttentionCause.WATCHING: _WAITING,
    JobSuspension.RECORD: _WAITING,
    JobSuspension.PLACE: _WAITING,
    JobSuspension.BOOK: _WAITING,
    JobSuspension.UPLOAD: _WAITING,
    JobSuspension.PARKED: Advice("parked", "unpark"),
}


_MENDED_BY_A_FILE = frozenset(
    {
        *(cause for cause, each in ADVICE.items() if each.action == DOWNLOAD),
        *(
            AttentionCause.OVERTAKEN,
            AttentionCause.DRIFT,
            JobSuspension.RECORD,
            JobSuspension.PLACE,
        ),
        f"{AttentionCause.QUESTION}:{Finding.WITHHELD}",
        f"{AttentionCause.ESCALATED}:{Finding.LOST_VERSION}",
    }
)


def is_mended_by_a_file(cause: str) -> bool:
    """Return whether the hint for a cause asks the operator to submit something."""
    return not _MENDED_BY_A_FILE.isdisjoint((cause, cause.partition(":")[0]))


def advice(cause: str) -> Advice | None:
    """Return the advice for a group's cause, or None if the text names no cause."""
    return ADVICE.get(cause) or ADVICE.get(cause.partition(":")[0])


def actions_for(uow: UnitOfWork, record: Record) -> list[str]:
    """Return the names of the actions that fit one record, the most fitting first."""
    item = record.shown
    if record.erased or item.status is Status.ACCEPTED:
        return ["repair"] if record.drift and not (record.erased or record.overtaken) else []
    cancel = ["cancel"] if record.current and record.unsettled[-1].can_be_dropped else []
    if item.status is Status.UNKNOWN:
        return ["check", "resend", "accept", "reject", *cancel]
    if item.phase is Phase.ASKING:
        answers = ADVICE[f"{AttentionCause.QUESTION}:{item.finding}"].actions
        return [*answers, *(["accept"] if item.may_be_stored else cancel)]
    if item.settled and record.overtaken:
        return []
    if item.status is Status.REJECTED:
        return ["again", "dismiss"]
    if item.settled or record.blocker or record.is_on_hold:
        return ["again", *cancel]
    if any(
        map(uow.tx.parking.is_parked, filter(None, [record.id, item.awaited_read, item.message]))
    ):
        return ["unpark", *cancel]
    return ["wake", *cancel] if uow.tx.work.awaited(record.id) or item.is_watching else cancel
