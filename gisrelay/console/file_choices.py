"""The fields of the forms that say how to read a file: what they offer, and what they post."""

from collections.abc import Mapping
from hashlib import sha256

from flask import request

from gisrelay.api.input_files.reports import Choices, PreviewReport
from gisrelay.console.visit import checked_org, typed, visit
from gisrelay.sheets.outline import IGNORED

LEFT_OUT = "-"
"""What a column's field posts for `IGNORED`, since a blank one leaves it to the heading."""


def field_for(heading: str) -> str:
    """Return the short name of the field for a heading, which is the same in every preview."""
    return "c-" + sha256(heading.encode()).hexdigest()[:12]


def offered_houses(org: str | None) -> list[str]:
    """Return the known addresses to suggest for an organisation."""
    addresses = map(visit().address, visit().relay.input_files.known_houses(org))
    return sorted(filter(None, addresses))


def first_choices() -> Choices:
    """Return the choices that were posted with the file itself."""
    return Choices(_posted_org(), typed("operation"))


def posted_choices(report: PreviewReport, shown_operation: str) -> Choices:
    """Return the choices of the form that was shown for an operation, with the earlier ones."""
    operation = typed("other_operation") or typed("operation")
    general = (_posted_org(), operation, typed("house"), typed("layout"))
    if not shown_operation or {shown_operation, report.plan.operation} != {operation}:
        return Choices(*general)  # its columns and values were another kind's
    return Choices(
        *general, {**report.choices.columns, **_changed_columns(report)}, _values(report)
    )


def _posted_org() -> str:
    if visit().user.limit.is_set:
        return checked_org(typed("org"))
    return typed("other_org") or typed("org")


def _changed_columns(report: PreviewReport) -> Mapping[str, str | None]:
    """Return the columns that were set anew, so that the others keep what is remembered."""
    special = {LEFT_OUT: IGNORED, "": None}
    posted = {
        each.name: special.get(typed(field), typed(field))
        for each in report.outline.headings
        if (field := field_for(each.name)) in request.form
    }
    return {name: ours for name, ours in posted.items() if ours != report.plan.meanings.get(name)}


def _values(report: PreviewReport) -> Mapping[str, str]:
    given = zip(request.form.getlist("title"), request.form.getlist("value"), strict=False)
    titles = {each.ru for each in report.outline.for_all_rows}
    return {title: value.strip() for title, value in given if title in titles and value.strip()}
