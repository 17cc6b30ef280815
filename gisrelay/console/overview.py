"""The overview: how much has arrived, and whether delivery is going on."""

from collections import Counter, defaultdict

from flask import Blueprint, render_template

from gisrelay.application.queries.deadlines import deadlines
from gisrelay.application.queries.reports import paused_work
from gisrelay.application.unit_of_work import read_unit
from gisrelay.console import chart
from gisrelay.console.visit import chosen_org, visit
from gisrelay.domain.organisation import ANY

pages = Blueprint("overview", __name__)

_PAUSES_SHOWN = 10


@pages.get("/")
def show() -> str:
    """Of all organisations, or of one."""
    relay, org = visit().relay, chosen_org()
    health = relay.health()
    with read_unit(relay.ports) as uow:
        console_queries = uow.tx.console_queries
        counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for each, operation, status, number in uow.tx.records.count(org):
            counts[each, operation][status] = number
        pauses = [
            pause
            for pause in uow.tx.pauses.all()
            if org is None or pause.paused.scope.org in (ANY, org)
        ]
        pauses.sort(key=lambda pause: (pause.paused.scope.org, pause.paused.scope.house))
        has_failures = console_queries.failed_outcomes(1) or console_queries.refused_posts(1)
        return render_template(
            "overview.html",
            org=org,
            health=health,
            counts=counts,
            totals=sum(counts.values(), Counter[str]()),
            troubled=sum(size for _, size in console_queries.sizes(org)),
            has_failures=bool(has_failures),
            pauses=[paused_work(uow, pause) for pause in pauses[:_PAUSES_SHOWN]],
            more_pauses=max(len(pauses) - _PAUSES_SHOWN, 0),
            deadlines=sorted(deadlines(uow, org), key=lambda each: each.earliest),
            chart=None if org else chart.chart(console_queries.hours(chart.SPAN_SECONDS)),
        )
