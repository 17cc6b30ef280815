"""Comparing with GIS: order a comparison, follow it, read its lines, and repair what differs."""

from io import BytesIO
from typing import Literal

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from werkzeug import Response as Redirect

from gisrelay.api.ordered_diffs import OrderedDiff
from gisrelay.application.queries.choices import FormOptions
from gisrelay.application.queries.comparisons import FORCE, STATES
from gisrelay.console import actions, forms
from gisrelay.console.downloads import attachment
from gisrelay.console.visit import (
    argument,
    checked_guid,
    checked_org,
    chosen_org,
    chosen_position,
    typed,
    visit,
)
from gisrelay.domain.catalogue import FormPhrase, for_a_form
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.field_labels import row_label, worded_difference

pages = Blueprint("comparing", __name__)

_FORM = "compare"
_LINES_PER_PAGE = 50


@pages.route("/compare", methods=["GET", "POST"])
def start() -> Redirect | tuple[str, int]:
    """Show the recent comparisons, with a form that orders one and returns at once."""
    org = forms.posted(_FORM)["org"] if request.method == "POST" else chosen_org()
    queries, refusal = visit().relay.queries, None
    choices = queries.choices()
    if forms.is_submitted():
        try:
            return redirect(url_for("comparing.show", comparison=_order(choices).id), 303)
        except InvalidRecordError as error:
            refusal = for_a_form(error.problems[0].text)
    page = render_template(
        "compare.html",
        org=org,
        orgs=visit().offered_orgs(org),
        choices=choices,
        recent=queries.comparisons(org),
        ticket=forms.ticket_for(_FORM, org=org) if visit().may_act else None,
        refusal=refusal,
    )
    return page, 400 if refusal else 200


@pages.get("/compare/<comparison>")
def show(comparison: str) -> str:
    """Show how far a comparison has come, or else its counts and a page of its lines."""
    after, state = chosen_position(), _chosen_state()
    page = visit().relay.queries.comparison(checked_guid(comparison), state, after, _LINES_PER_PAGE)
    return render_template(
        "comparison.html",
        org=page.comparison.org,
        page=page,
        states=STATES,
        after=after,
        worded_difference=worded_difference,
        row_label=row_label,
    )


@pages.post("/compare/<comparison>/stop")
def stop(comparison: str) -> Redirect:
    """End a comparison with what it has so far."""
    _ordered(comparison).stop()
    return redirect(url_for("comparing.show", comparison=comparison), 303)


@pages.get("/compare/<comparison>/result.<any(xlsx, csv):kind>")
def download(comparison: str, kind: Literal["xlsx", "csv"]) -> Response:
    """Send the workbook that `gisrelay diff -o` would write."""
    if (found := _ordered(comparison).result()) is None:
        abort(409, "still_comparing")
    found.write(file := BytesIO(), kind=kind, language=visit().words.language)
    return attachment(file.getvalue(), f"comparison-{comparison[:8]}.{kind}")


@pages.get("/compare/<comparison>/repair")
def repair(comparison: str) -> str:
    """Show what sending one `line` again would do, or all the lines in a `state`."""
    if not visit().may_act:
        abort(403, "read_only")
    number = chosen_position("line") if "line" in request.args else None
    queries = visit().relay.queries
    preview = queries.preview_repair(checked_guid(comparison), _chosen_state(), number)
    return actions.form_for(FORCE, preview)


def _chosen_state() -> str:
    if (state := argument("state")) and state not in STATES:
        abort(404)
    return state


def _ordered(comparison: str) -> OrderedDiff:
    relay = visit().relay
    found = relay.queries.find_comparison(checked_guid(comparison))
    return relay.org(found.org).ordered_diff(found.id)


def _order(choices: FormOptions) -> OrderedDiff:
    """Order what the form asks for. A house or a month that the kind has no use for is ignored."""
    kind = next((n for n in choices.kinds if n.operation == typed("operation")), None)
    if not (kind and typed("org")):
        raise InvalidRecordError(Problem("", FormPhrase.NOT_CHOSEN()))
    org = checked_org(typed("org"))
    house = typed("house") if kind.has_house else ""
    relay = visit().relay
    return relay.org(org).order_diff(
        kind.operation,
        house=relay.queries.own_house(org, house) if house else None,
        period=(typed("period") or None) if kind.by_month else None,
        once=forms.receipt_for(),
    )
