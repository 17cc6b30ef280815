"""The overview: how much has arrived, and whether delivery is going on."""

from collections import Counter, defaultdict

from flask import Blueprint, render_template

from gisrelay.actors.turn import reading
from gisrelay.console import chart
from gisrelay.console.visit import chosen_org, visit
from gisrelay.deadlines import deadlines
from gisrelay.domain.organisation import ANY
from gisrelay.reports import paused_work

pages = Blueprint("overview", __name__)

_PAUSES_SHOWN = 10


@pages.get("/")
def show() -> str:
    """Of all organisations, or of one."""
    relay, org = visit().relay, chosen_org()
    health = relay.health()
    with reading(relay.ports) as turn:
        oversight = turn.tx.oversight
        counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for each, operation, status, number in turn.tx.records.count(org):
            counts[each, operation][status] = number
        pauses = [
            pause
            for pause in turn.tx.pauses.all()
            if org is None or pause.paused.scope.org in (ANY, org)
        ]
        pauses.sort(key=lambda pause: (pause.paused.scope.org, pause.paused.scope.house))
        has_failures = oversight.failed_outcomes(1) or oversight.refused_posts(1)
        return render_template(
            "overview.html",
            org=org,
            health=health,
            counts=counts,
            totals=sum(counts.values(), Counter[str]()),
            troubled=sum(size for _, size in oversight.sizes(org)),
            has_failures=bool(has_failures),
            pauses=[paused_work(turn, pause) for pause in pauses[:_PAUSES_SHOWN]],
            more_pauses=max(len(pauses) - _PAUSES_SHOWN, 0),
            deadlines=sorted(deadlines(turn, org), key=lambda each: each.earliest),
            chart=None if org else chart.chart(oversight.hours(chart.SPAN_SECONDS)),
        )
