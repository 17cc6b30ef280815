"""The outcomes that the host's handlers have failed on, and the form that offers them again."""

from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response

from gisrelay.console import forms
from gisrelay.console.visit import argument, chosen_org, chosen_position, visit

pages = Blueprint("handlers", __name__)

_FORM = "retry_handler"
_LINES_PER_PAGE = 50


@pages.get("/handlers")
def show() -> str:
    """Show a page of the failed outcomes, by handler."""
    org, after = chosen_org(), (argument("after_handler"), chosen_position())
    failed = visit().relay.queries.failed_outcomes(org, after, _LINES_PER_PAGE + 1)
    return render_template(
        "handlers.html",
        org=org,
        failed=failed[:_LINES_PER_PAGE],
        is_first=not any(after),
        has_more=len(failed) > _LINES_PER_PAGE,
        receipt=forms.chosen_receipt(_FORM),
    )


@pages.route("/handlers/retry", methods=["GET", "POST"])
def retry() -> Response | tuple[str, int]:
    """Offer a `handler` the `outcome` with that cursor again, or all that it has failed on."""
    order = forms.posted(_FORM) if request.method == "POST" else _chosen()
    org, handler, cursor = order["org"], order["handler"], order["cursor"]
    ticket = forms.ticket_for(_FORM, org=org, handler=handler, cursor=cursor)
    refusal = forms.lacks_name_or_reason()
    if forms.is_submitted() and not refusal:
        forms.confirmed(receipt := forms.receipt_for()).retry_handler(handler, cursor, org=org)
        return redirect(url_for("handlers.show", org=org, done=receipt), 303)
    first = visit().relay.queries.failed_outcomes(org, (handler, (cursor or 1) - 1), 1)
    if not (first and first[0].handler == handler and cursor in (None, first[0].cursor)):
        abort(409, "moved_on")
    page = render_template(
        "retry_handler.html", org=org, first=first[0], is_one=cursor, ticket=ticket, refusal=refusal
    )
    return page, 400 if refusal else 200


def _chosen() -> dict[str, Any]:
    cursor = chosen_position("outcome") if "outcome" in request.args else None
    if cursor == 0:
        abort(404)
    return {"org": chosen_org(), "handler": argument("handler"), "cursor": cursor}
