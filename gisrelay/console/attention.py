"""The page of what needs attention: obstacles to delivery, and groups of records by cause."""

from flask import Blueprint, render_template

from gisrelay.application.queries.advice import SECTIONS
from gisrelay.console.visit import chosen_org, visit

pages = Blueprint("attention", __name__)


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
        obstacles=report.obstacles,
        is_all_clear=report.is_all_clear,
        failed=report.failed_outcomes,
        refused=report.refused_outbox_rows,
    )
