"""What the console's forms share: a ticket for each showing, and who acts and why."""

from typing import Any
from uuid import uuid4

from flask import abort, g, request

from gisrelay.api.confirmed import Confirmed
from gisrelay.application.queries.action_previews import Receipt
from gisrelay.console.visit import argument, checked_guid, typed, visit
from gisrelay.domain.catalogue import FormPhrase, Text
from gisrelay.domain.values import derived_guid


def ticket_for(form: str, **content: object) -> str:
    """Return the ticket that the form was posted with, or else a new one with that content."""
    if not visit().may_act:
        abort(403, "read_only")
    if request.method == "POST":
        return request.form["ticket"]
    return visit().ticket(form=form, id=str(uuid4()), **content)


def posted(form: str) -> dict[str, Any]:
    """Return the content of the posted ticket, or answer 403 if it is another form's."""
    content: dict[str, Any] = g.ticket
    if content.get("form") != form:
        abort(403, "stale_form")
    return content


def is_submitted() -> bool:
    """Return whether the form is to be acted on. It is also posted merely to be shown again."""
    return request.method == "POST" and "again" not in request.args


def operator_name() -> str:
    """Return the name to log an action under. Those who share a login must type theirs."""
    user = visit().user
    return typed("by") if user.is_shared else user.name


def lacks_name_or_reason() -> Text | None:
    """Return the refusal of a submitted form that does not say who acts, or why."""
    is_lacking = is_submitted() and not (operator_name() and typed("reason"))
    return FormPhrase.NO_NAME_OR_REASON() if is_lacking else None


def chosen_receipt(*actions: str) -> Receipt | None:
    """Return the receipt that `?done=` names, or answer 404 unless it is of one of the actions."""
    if not (named := argument("done")):
        return None
    found = visit().relay.queries.receipt(checked_guid(named))
    return found if found.action in actions else abort(404)


def receipt_for(*chosen: str | None) -> str:
    """Return the id of the receipt for a posted form. Other choices on it give another id."""
    return derived_guid(g.ticket["id"], *(each or "" for each in chosen))


def confirmed(receipt: str) -> Confirmed:
    """Return the actions that happen once for a receipt, under the posted name and reason."""
    return visit().relay.operator(operator_name(), typed("reason")).once(receipt)
