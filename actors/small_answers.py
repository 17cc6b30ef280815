"""Commits the small answers that actors have handed to the supervisor, all in its transaction.

An actor that committed its own Ack would cost more in passing the interpreter's lock between
threads than in work. This way an answer also shares a commit with the call that follows from it.
"""

import logging
from collections.abc import Sequence
from functools import partial

from gisrelay.actors.actor_messages import Answered, Finished
from gisrelay.application.parking import ParkableJob
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import StorageError

logger = logging.getLogger("gisrelay")


def apply_all(uow: UnitOfWork, answers: Sequence[Answered], worker: str) -> list[Finished]:
    """Store and apply the answers, and return what became of each.

    If any of them raises, they are only stored, and their leases are ended. New actors then apply
    them one by one, so that the culprit fails alone and its answer is safe.
    """
    if not answers:
        return []
    try:
        with uow.part() as part:
            return [each.apply(part) for each in answers]
    except StorageError:
        raise
    except Exception as error:  # noqa: BLE001 - the culprit's new actor raises it again
        logger.info("some answers failed with %s, and are applied singly", type(error).__name__)
    for each in answers:
        ParkableJob(each.subject).attempt(uow, partial(each.keep, uow))
    uow.tx.leases.renew([each.subject for each in answers], worker, uow.now)
    return [Finished(each.subject) for each in answers]
