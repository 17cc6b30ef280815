"""The overview page: how much has arrived, and whether delivery is going on."""

from collections import Counter

from flask import Blueprint, render_template

from gisrelay.console.chart import chart
from gisrelay.console.visit import chosen_org, visit

pages = Blueprint("overview", __name__)


@pages.get("/")
def show() -> str:
    """Show the overview of all organisations, or of one."""
    relay, org = visit().relay, chosen_org()
    health, overview = relay.health(), relay.queries.overview(org)
    return render_template(
        "overview.html",
        org=org,
        health=health,
        overview=overview,
        totals=sum(overview.counts.values(), Counter[str]()),
        chart=chart(overview.settled_by_hour),
    )
