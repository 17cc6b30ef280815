"""Pauses: the list of them, a form that begins one, and a form that ends one."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response

from gisrelay.application.queries.choices import FormOptions
from gisrelay.console import forms
from gisrelay.console.visit import (
    checked_guid,
    checked_org,
    chosen_org,
    chosen_position,
    typed,
    visit,
)
from gisrelay.domain.catalogue import for_a_form
from gisrelay.domain.errors import ActionError, InvalidRecordError

pages = Blueprint("pausing", __name__)


@pages.get("/pauses")
def show() -> str:
    """Show a page of the pauses in force."""
    org, skipped = chosen_org(), chosen_position()
    return render_template(
        "pauses.html",
        org=org,
        obstacles=visit().relay.queries.obstacles(org, skipped),
        skipped=skipped,
        receipt=forms.chosen_receipt("pause", "resume"),
    )


@pages.route("/pause", methods=["GET", "POST"])
def pause() -> Response | tuple[str, int]:
    """Pause everything, or the work of an organisation, a house or a kind of record."""
    org = forms.posted("pause")["org"] if request.method == "POST" else chosen_org()
    ticket = forms.ticket_for("pause", org=org)
    choices = visit().relay.queries.choices()
    refusal = forms.lacks_name_or_reason()
    if forms.is_submitted() and not refusal:
        try:
            return _pause(choices, org)
        except ActionError as error:
            refusal = error.text
        except InvalidRecordError as error:
            refusal = for_a_form(error.problems[0].text)
    page = render_template(
        "pause.html",
        org=org,
        orgs=visit().offered_orgs(org),
        choices=choices,
        ticket=ticket,
        refusal=refusal,
    )
    return page, 400 if refusal else 200


@pages.route("/pauses/<pause_id>/resume", methods=["GET", "POST"])
def resume(pause_id: str) -> Response | tuple[str, int]:
    """End one pause, and leave the others as they are."""
    found = visit().relay.queries.pause(checked_guid(pause_id))
    if request.method == "POST":
        order = forms.posted(f"resume {pause_id}")
    elif found is None:
        abort(409, "pause_is_over")
    else:
        order = {"org": found.org}
    if not visit().user.limit.allows(org := order["org"]):
        abort(403, "shared_pause")
    ticket = forms.ticket_for(f"resume {pause_id}", org=org)
    refusal = forms.lacks_name_or_reason()
    if forms.is_submitted() and not refusal:
        try:
            forms.confirmed(receipt := forms.receipt_for()).end_pause(pause_id.lower(), org=org)
        except ActionError as error:
            refusal = error.text
        else:
            shown = org if visit().user.limit.is_set else None
            return redirect(url_for("pausing.show", org=shown, done=receipt), 303)
    if found is None:
        abort(409, "pause_is_over")
    page = render_template("resume.html", org=org, pause=found, ticket=ticket, refusal=refusal)
    return page, 400 if refusal else 200


def _pause(choices: FormOptions, shown_org: str | None) -> Response:
    org, house, operation = (typed(name) or None for name in ("org", "house", "operation"))
    org = org and checked_org(org)
    if operation and operation not in [each.operation for each in choices.kinds]:
        abort(400)
    if org is None:
        visit().user.limit.refuse_if_set()
    house = house and visit().relay.queries.own_house(org, house)
    receipt = forms.receipt_for(org, house, operation)
    forms.confirmed(receipt).pause(org=org, house=house, operation=operation)
    return redirect(url_for("pausing.show", org=shown_org and org, done=receipt), 303)
