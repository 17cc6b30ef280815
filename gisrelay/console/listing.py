"""Records as lines of a list, and what an address names."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from flask import abort

from gisrelay.actors.ports.derived import Standing
from gisrelay.actors.ports.oversight import Group
from gisrelay.actors.turn import Turn
from gisrelay.console.advice import advice
from gisrelay.console.visit import argument, checked_guid, chosen_org
from gisrelay.domain.message.state import Message
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import GisError
from gisrelay.reasons import Reason, Reasons
from gisrelay.reports import outcome

_State = TypeVar("_State", Record, Message)


class Line(NamedTuple):
    """A job that is no record has only its `subject`."""

    subject: str
    standing: Standing | None = None
    reasons: tuple[Reason, ...] = ()
    errors: tuple[GisError, ...] = ()


def lines(turn: Turn, subjects: Iterable[str]) -> list[Line]:
    """One for each, in the same order."""
    reasons, found = Reasons(turn), []
    for subject in subjects:
        if (standing := turn.tx.records.get(subject)) is None:
            found.append(Line(subject))
            continue
        # A rejection of our own has no stored error, and its cause says it in any language.
        errors = outcome(turn, reasons, standing).errors if standing.errors else ()
        found.append(Line(subject, standing, tuple(reasons.behind(standing)), errors))
    return found


def restored(turn: Turn, stream: str, kind: type[_State]) -> _State:
    """The record or the message that an address names."""
    guid = checked_guid(stream)
    if not turn.tx.log.version(guid) or not isinstance(state := turn.restore(guid), kind):
        abort(404)
    return state


def chosen_group() -> Group:
    """The one that the query names."""
    if advice(cause := argument("cause")) is None:
        abort(404)
    return Group(cause, argument("operation"), chosen_org())


def size_of(turn: Turn, group: Group) -> int:
    """From the counters."""
    return dict(turn.tx.oversight.sizes(group.org)).get(group, 0)
