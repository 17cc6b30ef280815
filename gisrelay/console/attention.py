"""The pages of what needs attention: all groups by cause, and the records of one group."""

from flask import Blueprint, render_template

from gisrelay.application.queries.advice import SECTIONS, advice
from gisrelay.console.visit import argument, chosen_group, chosen_org, chosen_position, visit

pages = Blueprint("attention", __name__)

_LINES_PER_PAGE = 50


@pages.get("/attention")
def groups() -> str:
    """Show every group in its section, with a few of its records."""
    org = chosen_org()
    report = visit().relay.queries.attention(org)
    sections = {
        name: listed
        for name in SECTIONS
        if (listed := [each for each in report.groups if each.advice.section == name])
    }
    return render_template(
        "attention.html",
        org=org,
        sections=sections,
        failed=report.failed_outcomes,
        refused=report.refused_outbox_rows,
    )


@pages.get("/attention/group")
def group() -> str:
    """Show a page of one group's records."""
    chosen, position = chosen_group(), chosen_position()
    after = (argument("after_org"), position) if position else None
    page = visit().relay.queries.group_page(chosen, after, _LINES_PER_PAGE)
    return render_template(
        "group.html",
        org=chosen.org,
        group=chosen,
        size=page.size,
        advice=advice(chosen.cause),
        lines=page.lines,
        is_first=after is None,
        last=page.last,
    )
