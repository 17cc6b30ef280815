"""An operator's action: say what it will do and to how many, do exactly that once, and report."""

from typing import Any

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from werkzeug import Response

from gisrelay.application.queries.action_previews import ActionPreview, SeenSelection
from gisrelay.application.queries.attention_groups import Group
from gisrelay.console.visit import (
    argument,
    checked_guid,
    checked_record_id,
    chosen_group,
    typed,
    visit,
)
from gisrelay.domain.catalogue import Text
from gisrelay.domain.errors import ActionError

pages = Blueprint("actions", __name__)

_RISKY = ("resend", "accept", "reject", "new", "overwrite")


@pages.get("/act/<action>")
def confirm(action: str) -> str:
    """Show what an action would do, in a form whose signed ticket names exactly those records."""
    if not visit().may_act:
        abort(403, "read_only")
    target = checked_record_id(stream) if (stream := argument("record")) else chosen_group()
    return form_for(action, visit().relay.queries.preview(action, target))


def form_for(action: str, preview: ActionPreview | None) -> str:
    """Return the form that confirms a previewed action, or answer 409 if that no longer fits."""
    if preview is None:
        abort(409, "moved_on")
    order = {
        "action": action,
        **preview.seen._asdict(),
        "examples": preview.examples,
        "behind": preview.newer_item,
        "cancelled": preview.cancelled_item,
        "lookalikes": preview.lookalikes,
        "needs_id": preview.needs_id,
    }
    return _form(order, visit().ticket(**order))


@pages.post("/form")
def show_again() -> str:
    """Show the posted form as it was filled in, and do nothing. This is how it changes language."""
    return _form(_posted_order(), request.form["ticket"])


@pages.post("/act")
def carry_out() -> Response | tuple[str, int]:
    """Carry out the action in the form's ticket. Nothing else in the form can widen it."""
    order, ticket, user = _posted_order(), request.form["ticket"], visit().user
    action, by = order["action"], typed("by") if user.is_shared else user.name
    needs_id = action == "accept" and order["needs_id"]
    if (
        not (by and typed("reason"))
        or (needs_id and not typed("gis_id"))
        or (action in _RISKY and not typed("understood"))
    ):
        return _form(order, ticket, is_incomplete=True), 400

    takes_id = needs_id or (action == "same" and order["record"])
    gis_id = typed("gis_id") or None if takes_id else None
    seen = SeenSelection._make(order[name] for name in SeenSelection._fields)
    try:
        visit().relay.operator(by, typed("reason")).as_seen(action, seen, gis_id)
    except ActionError as error:
        return _form(order, ticket, refusal=error.text), 400
    return redirect(url_for("actions.done", receipt=seen.id), 303)


@pages.get("/done/<receipt>")
def done(receipt: str) -> str:
    """Show what came of an action."""
    relay = visit().relay
    found = relay.queries.receipt(checked_guid(receipt))
    if found.action not in visit().words["actions"]:  # it is told on a page of its own
        abort(404)
    lines = relay.queries.lines([each.subject for each in found.refusals])
    org = found.group.org if found.group else None
    if found.record and visit().user.limit.is_set:
        org = relay.queries.require_record(found.record)
    return render_template(
        "done.html",
        receipt=found,
        refusals=zip(lines, found.refusals, strict=True),
        untouched=relay.queries.lines(found.untouched),
        in_group=relay.queries.list_page(found.group, None, 1).size if found.group else 0,
        org=org,
        obstacles=relay.queries.obstacles(org),
    )


def _posted_order() -> dict[str, Any]:
    order: dict[str, Any] = g.ticket
    if "action" not in order:
        abort(403, "stale_form")
    return order


def _form(
    order: dict[str, Any], ticket: str, *, is_incomplete: bool = False, refusal: Text | None = None
) -> str:
    return render_template(
        "confirm.html",
        order=order,
        ticket=ticket,
        group=Group(*order["group"]) if order["group"] else None,
        examples=visit().relay.queries.lines(order["examples"]),
        is_risky=order["action"] in _RISKY,
        is_incomplete=is_incomplete,
        refusal=refusal,
    )
