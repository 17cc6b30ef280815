"""The overview page: how much has arrived, and whether delivery is going on."""

from collections import Counter

from flask import Blueprint, render_template

from gisrelay.console.chart import chart
from gisrelay.console.visit import chosen_org, visit

pages = Blueprint("overview", __name__)


@pages.get("/")
def show() -> str:
    """Show the overview of all organisations, or of one."""
    org = chosen_org()
    overview = visit().relay.queries.overview(org)
    return render_template(
        "overview.html",
        org=org,
        obstacles=overview.obstacles,
        overview=overview,
        totals=sum(overview.counts.values(), Counter[str]()),
        chart=chart(overview.settled_by_hour),
    )
