"""Commits the small answers that actors have handed to the supervisor, all in its transaction.

An actor that committed its own Ack would cost more in passing the interpreter's lock between
threads than in work. This way an answer also shares a commit with the call that follows from it.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from gisrelay.actors.actor_messages import Answered, Failed, Finished
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import StorageError

_Result = TypeVar("_Result")


def apply_all(uow: UnitOfWork, answers: Sequence[Answered]) -> Sequence[Finished | Failed]:
    """Store and apply the answers, and return what became of each.

    One that raises fails alone. It is still stored, for a later actor to try again.
    """
    ended = _attempt(uow, lambda part: [each.apply(part) for each in answers])
    if not isinstance(ended, BaseException):
        return ended
    if len(answers) > 1:
        return [mail for each in answers for mail in apply_all(uow, [each])]
    _attempt(uow, answers[0].keep)
    return [Failed(answers[0].subject, ended)]


def _attempt(uow: UnitOfWork, work: Callable[[UnitOfWork], _Result]) -> _Result | BaseException:
    """Return the work's result, or undo the work and return what it raised."""
    try:
        with uow.part() as part:
            return work(part)
    except (StorageError, KeyboardInterrupt):
        raise
    except BaseException as error:  # noqa: BLE001 - even SystemExit must spare the supervisor
        return error
