"""Records as lines of a list, and what an address names."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from flask import abort

from gisrelay.application.ports.console_queries import Group
from gisrelay.application.ports.read_models import RecordRow
from gisrelay.application.queries.reasons import Reason, Reasons
from gisrelay.application.queries.reports import outcome
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.console.advice import advice
from gisrelay.console.visit import argument, checked_guid, chosen_org
from gisrelay.domain.message.state import Message
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import GisError

_State = TypeVar("_State", Record, Message)


class Line(NamedTuple):
    """A job that is no record has only its `subject`."""

    subject: str
    standing: RecordRow | None = None
    reasons: tuple[Reason, ...] = ()
    errors: tuple[GisError, ...] = ()


def lines(uow: UnitOfWork, subjects: Iterable[str]) -> list[Line]:
    """One for each, in the same order."""
    reasons, found = Reasons(uow), []
    for subject in subjects:
        if (standing := uow.tx.records.get(subject)) is None:
            found.append(Line(subject))
            continue
        # A rejection of our own has no stored error, and its cause says it in any language.
        errors = outcome(uow, reasons, standing).errors if standing.errors else ()
        found.append(Line(subject, standing, tuple(reasons.behind(standing)), errors))
    return found


def restored(uow: UnitOfWork, stream: str, kind: type[_State]) -> _State:
    """The record or the message that an address names."""
    guid = checked_guid(stream)
    if not uow.tx.log.version(guid) or not isinstance(state := uow.restore(guid), kind):
        abort(404)
    return state


def chosen_group() -> Group:
    """The one that the query names."""
    if advice(cause := argument("cause")) is None:
        abort(404)
    return Group(cause, argument("operation"), chosen_org())


def size_of(uow: UnitOfWork, group: Group) -> int:
    """From the counters."""
    return dict(uow.tx.console_queries.sizes(group.org)).get(group, 0)
