"""An operator's action in two steps: say what it will do and to how many, then do exactly that."""

from typing import Any

from flask import Blueprint, abort, g, render_template, request

from gisrelay.application.queries.action_previews import SeenSelection
from gisrelay.application.queries.attention_groups import Group
from gisrelay.console.visit import argument, checked_guid, chosen_group, visit

pages = Blueprint("actions", __name__)

_RISKY = ("resend", "accept", "reject", "new", "overwrite")


@pages.get("/act/<action>")
def confirm(action: str) -> str:
    """Show what an action would do, in a form whose signed ticket names exactly those records."""
    if not visit().may_act:
        abort(403, "read_only")
    target = checked_guid(stream) if (stream := argument("record")) else chosen_group()
    if (preview := visit().relay.queries.preview(action, target)) is None:
        abort(409, "moved_on")
    order = {
        "action": action,
        **preview.seen._asdict(),
        "count": preview.count,
        "behind": preview.newer_item,
        "lookalikes": preview.lookalikes,
        "needs_id": preview.needs_id,
    }
    return _form(order, examples=preview.examples)


@pages.post("/act")
def carry_out() -> str | tuple[str, int]:
    """Carry out the action in the form's ticket. Nothing else in the form can widen it."""
    order, user = g.ticket, visit().user
    if "action" not in order:
        abort(403, "stale_form")
    action, by = order["action"], _typed("by") if user.is_shared else user.name
    needs_id = action == "accept" and order["needs_id"]
    if (
        not (by and _typed("reason"))
        or (needs_id and not _typed("gis_id"))
        or (action in _RISKY and not _typed("understood"))
    ):
        return _form(order, examples=[], is_incomplete=True), 400

    takes_id = needs_id or (action == "same" and order["record"])
    gis_id = _typed("gis_id") or None if takes_id else None
    seen = SeenSelection(order["record"], order["group"], order["mark"])
    acted = visit().relay.operator(by, _typed("reason")).as_seen(action, seen, gis_id)
    return render_template(
        "done.html",
        order=order,
        acted=acted,
        left=max(order["count"] - len(acted.done) - len(acted.skipped), 0),
        has_worker=bool(visit().relay.health().workers),
    )


def _form(order: dict[str, Any], *, examples: object, is_incomplete: bool = False) -> str:
    return render_template(
        "confirm.html",
        order=order,
        group=Group(*order["group"]) if order["group"] else None,
        examples=examples,
        is_risky=order["action"] in _RISKY,
        is_incomplete=is_incomplete,
    )


def _typed(name: str) -> str:
    """Return a field of the posted form, with its white space tidied."""
    return " ".join(request.form.get(name, "").split())
