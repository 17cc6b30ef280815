"""An action in two steps: say what it will do and to how many, then do exactly that."""

from typing import Any

from flask import Blueprint, abort, g, render_template, request

from gisrelay.api.operator_actions import Action, accepting, answering
from gisrelay.application.attention import Trouble
from gisrelay.application.operator import operator_commands
from gisrelay.application.ports.console_queries import Group, Mark
from gisrelay.application.queries.attention_groups import members
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.console.advice import ADVICE, advice
from gisrelay.console.listing import chosen_group, lines, restored, size_of
from gisrelay.console.visit import argument, visit
from gisrelay.domain.record.events import Answer, Status
from gisrelay.domain.record.state import Phase, Record

pages = Blueprint("acting", __name__)

ACTIONS: dict[str, Action] = {
    "check": operator_commands.retry,
    "again": operator_commands.retry,
    "wake": operator_commands.retry,
    "unpark": operator_commands.retry,
    "resend": operator_commands.resend,
    "cancel": operator_commands.cancel,
    "dismiss": operator_commands.cancel,
    "reread": operator_commands.retry,
    **{answer.value: answering(answer) for answer in Answer},
    "accept": accepting(None),
    "reject": operator_commands.resolve_rejected,
}

_FOR_UNKNOWN = ("resend", "accept", "reject")
_RISKY = (*_FOR_UNKNOWN, "new", "overwrite")
_EXAMPLES = 5


def actions_for(uow: UnitOfWork, record: Record) -> list[str]:
    """Those that fit one record, the fittest first."""
    item, work = record.shown, uow.tx.work
    if record.erased or item.status is Status.ACCEPTED:
        return []
    cancel = ["cancel"] if record.current and record.unsettled[-1].can_be_dropped else []
    if item.status is Status.UNKNOWN:
        return ["check", *_FOR_UNKNOWN, *cancel]
    if item.phase is Phase.ASKING:
        answers = ADVICE[f"{Trouble.QUESTION}:{item.finding}"].actions
        return [*answers, *(["accept"] if item.may_be_stored else cancel)]
    if item.settled and record.overtaken:
        return []
    if item.status is Status.REJECTED:
        return ["again", "dismiss"]
    if item.settled or record.blocker or record.is_on_hold:
        return ["again", *cancel]
    if any(map(work.is_parked, filter(None, [record.id, item.export, item.message]))):
        return ["unpark", *cancel]
    return ["wake", *cancel] if work.awaited(record.id) or item.is_watching else cancel


@pages.get("/act/<action>")
def confirm(action: str) -> str:
    """The count and the mark come from one view of the database."""
    if not visit().may_act:
        abort(403, "read_only")
    with read_unit(visit().relay.ports) as uow:
        if stream := argument("record"):
            record = restored(uow, stream, Record)
            group, count, subjects = None, 1, [record.id]
            fits, particulars = action in actions_for(uow, record), _particulars(uow, record)
        else:
            group = chosen_group()
            count = size_of(uow, group)
            subjects = [each.subject for each in members(uow, group, None, _EXAMPLES)]
            allowed = told.actions if (told := advice(group.cause)) else ()
            fits, particulars = action in ACTIONS and action in allowed, {}
        if not (fits and count):
            abort(409, "moved_on")
        order = {
            "action": action,
            "group": group,
            "record": None if group else subjects[0],
            "count": count,
            "mark": uow.tx.console_queries.mark(),
        }
        return _form(order | particulars, examples=lines(uow, subjects))


@pages.post("/act")
def carry_out() -> str | tuple[str, int]:
    """The ticket says what to do, so nothing else in the form can widen it."""
    order, user = g.ticket, visit().user
    if "action" not in order:
        abort(403, "stale_form")
    by = _typed("by") if user.is_shared else user.name
    lacks_id = order["action"] == "accept" and order["needs_id"] and not _typed("gis_id")
    if lacks_id or not (by and _typed("reason")):
        return _form(order, examples=[], is_incomplete=True), 400
    if order["action"] in _RISKY and not _typed("understood"):
        return _form(order, examples=[], is_incomplete=True), 400

    action = ACTIONS[order["action"]]
    if order["action"] == "accept" and order["needs_id"]:
        action = accepting(_typed("gis_id"))
    elif order["action"] == Answer.SAME and order["record"]:
        action = answering(Answer.SAME, _typed("gis_id") or None)
    operator = visit().relay.operator(by, _typed("reason"))
    acted = operator.as_seen(action, _group(order) or order["record"], Mark(*order["mark"]))
    return render_template(
        "done.html",
        order=order,
        acted=acted,
        left=max(order["count"] - len(acted.done) - len(acted.skipped), 0),
        has_worker=bool(visit().relay.health().workers),
    )


def _particulars(uow: UnitOfWork, record: Record) -> dict[str, object]:
    """Return what the form must say or ask about one record."""
    item, behind = record.shown, record.unsettled[1:]
    return {
        "behind": behind[-1].number if behind else None,
        "lookalikes": item.question.rows if item.question else (),
        "needs_id": item.target is None and uow.ports.recipes.form(item.submitted).needs_id,
    }


def _form(order: dict[str, Any], *, examples: object, is_incomplete: bool = False) -> str:
    return render_template(
        "confirm.html",
        order=order,
        group=_group(order),
        examples=examples,
        is_risky=order["action"] in _RISKY,
        is_incomplete=is_incomplete,
    )


def _group(order: dict[str, Any]) -> Group | None:
    return Group(*order["group"]) if order["group"] else None


def _typed(name: str) -> str:
    return " ".join(request.form.get(name, "").split())
