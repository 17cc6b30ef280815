"""The pauses in force, as far as the caller's limit to some organisations lets them be seen."""

from dataclasses import replace

from gisrelay.application.ports.work import Pause
from gisrelay.application.queries.directory import may_know_house
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.organisation import ANY


def visible_pauses(uow: UnitOfWork) -> list[Pause]:
    """Return the pauses that can hold the caller's work back.

    Of a pause that binds others too, a limited caller learns only the scope, cause and times. Its
    detail, note and message may be another organisation's.
    """
    limit, pauses = uow.ports.limit, uow.tx.pauses.all()
    if not limit.is_set:
        return list(pauses)
    found = []
    for pause in pauses:
        scope = pause.paused.scope
        if limit.allows(scope.org) or _was_caused_by_own_record(uow, pause):
            found.append(pause)
        elif scope.org == ANY and (scope.house == ANY or may_know_house(uow, scope.house)):
            bare = replace(pause.paused, detail="", message=None, note=None, record=None)
            found.append(replace(pause, paused=bare, probe=None))
    return found


def _was_caused_by_own_record(uow: UnitOfWork, pause: Pause) -> bool:
    row = uow.tx.records.get(pause.paused.record) if pause.paused.record else None
    return row is not None and uow.ports.limit.allows(row.org)
