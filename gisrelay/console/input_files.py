"""Uploading a file of records: choose it, say how to read it, see the preview, confirm, follow."""

from contextlib import suppress
from io import BytesIO
from typing import Any, Literal

from flask import Blueprint, abort, g, make_response, redirect, render_template, request, url_for
from werkzeug import Response
from werkzeug.exceptions import RequestEntityTooLarge

from gisrelay.api.input_files.drafts import OutdatedPreviewError
from gisrelay.api.input_files.files import FileDetails, InputFiles, Stage
from gisrelay.api.input_files.reading import MAX_FILE_BYTES, MAX_RECORDS
from gisrelay.api.input_files.reports import Choices, Effect, PreviewReport
from gisrelay.application.queries.advice import is_mended_by_a_file
from gisrelay.console import file_choices
from gisrelay.console.downloads import attachment
from gisrelay.console.file_changes import change_rows
from gisrelay.console.visit import argument, checked_guid, chosen_org, chosen_position, typed, visit
from gisrelay.domain.catalogue import InputFilePhrase, Text, for_a_form
from gisrelay.domain.errors import NotFoundError, SheetError
from gisrelay.domain.record.events import Status

ADDRESS = "/files"
ADDING = "input_files.add"
"""The endpoint that takes a body of up to `MAX_BODY_BYTES`."""

MAX_BODY_BYTES = MAX_FILE_BYTES + 64 * 1024

pages = Blueprint("input_files", __name__, url_prefix=ADDRESS)

_LINES_PER_PAGE = 50
_REFRESH_SECONDS = 5
_REFRESH_SECONDS_IF_HELD_UP = 60


pages.add_app_template_global(is_mended_by_a_file)


@pages.context_processor
def _for_templates() -> dict[str, Any]:
    return {"told": _told, "choices": file_choices, "change_rows": change_rows}


@pages.get("")
def index() -> str:
    """Show the form for a new file, the templates, and the recent files."""
    org = chosen_org()
    return _index(org, Choices(org or "", argument("operation")))


@pages.post("")
def add() -> Response | tuple[str, int]:
    """Keep the posted file as a draft, and lead to its preview or to what must be asked first."""
    choices, sent = file_choices.first_choices(), request.files.get("file")
    by = "" if visit().user.is_shared else visit().user.name
    if not (sent and sent.filename):
        return _index(chosen_org(), choices, InputFilePhrase.NO_FILE()), 400
    try:
        file_id = _files().drafts.add(sent.filename, sent.read(), choices, by)
    except SheetError as error:
        return _index(chosen_org(), choices, error.text), 400
    return _to("show", file_id)


@pages.get("/template/<name>.<any(xlsx, csv):kind>")
def template(name: str, kind: Literal["xlsx", "csv"]) -> Response:
    """Send a spreadsheet to fill in."""
    if name not in _files().operations().values():
        abort(404)
    file = BytesIO()
    _files().write_template(name, file, kind=kind, language=visit().words.language)
    return attachment(file.getvalue(), f"{name}.{kind}")


@pages.get("/<file_id>")
def show(file_id: str) -> Response:
    """Show a draft's preview, or a confirmed file's progress."""
    details = _files().details(checked_guid(file_id))
    if details.is_draft and details.report and details.report.is_stopped and visit().may_act:
        return _to("form", file_id)
    return _page(details)


@pages.get("/<file_id>/reading")
def form(file_id: str) -> str | Response:
    """Ask how to read a draft: its organisation, kind, columns and whatever its rows lack."""
    if not visit().may_act:
        abort(403, "read_only")
    details = _files().details(checked_guid(file_id))
    if not (details.is_draft and details.report):
        return _to("show", file_id)
    return _render(
        "file_form.html", details, operations=_files().operations(), layouts=_files().layouts
    )


@pages.post("/read")
def read() -> Response:
    """Preview the ticket's draft again: by the posted choices, or else by the same ones."""
    file_id, report = _posted_draft()
    shown = g.ticket.get("operation")
    choices = report.choices if shown is None else file_choices.posted_choices(report, shown)
    _files().drafts.revise(file_id, choices)
    # A change of language posts the form too, so that nothing typed is lost.
    return _to("form" if argument("lang") else "show", file_id)


@pages.post("/confirm")
def confirm() -> Response:
    """Submit the file exactly as the ticket's preview read it."""
    file_id, user = _posted("file"), visit().user
    if not (by := typed("by") if user.is_shared else user.name):
        return _page(_files().details(file_id), 400, lacks_name=True)
    _files().drafts.confirm(file_id, _posted("revision"), by)
    return _to("show", file_id)


@pages.post("/discard")
def discard() -> Response:
    """Delete the ticket's draft, if it is still there."""
    with suppress(NotFoundError):
        _files().drafts.discard(_posted("file"))
    return redirect(url_for("input_files.index", org=chosen_org()), 303)


@pages.get("/<file_id>/records")
def records(file_id: str) -> str:
    """Show a page of the file's records that have a `status`."""
    if (status := argument("status")) not in list(Status):
        abort(404)
    details, after = _files().details(checked_guid(file_id)), chosen_position()
    page = _files().records(details.file.id, Status(status), after, _LINES_PER_PAGE)
    return _render("file_records.html", details, status=status, page=page, after=after)


@pages.get("/<file_id>/failed.<any(xlsx, csv):kind>")
def failed(file_id: str, kind: Literal["xlsx", "csv"]) -> Response:
    """Send the file's refused and rejected rows, in its own columns."""
    file = BytesIO()
    _files().write_failed(checked_guid(file_id), file, kind=kind, language=visit().words.language)
    return attachment(file.getvalue(), f"failed.{kind}")


@pages.errorhandler(RequestEntityTooLarge)
def _too_large(_: RequestEntityTooLarge) -> tuple[str, int]:
    if request.endpoint != ADDING:
        return render_template("problem.html", problem="413"), 413
    org = chosen_org()
    cause = InputFilePhrase.TOO_LARGE(most=MAX_FILE_BYTES // 2**20)
    return _index(org, Choices(org or ""), cause), 413


@pages.errorhandler(OutdatedPreviewError)
def _outdated(_: OutdatedPreviewError) -> Response:
    return _page(_files().details(_posted("file")), 409, is_outdated=True)


@pages.errorhandler(NotFoundError)
def _gone(_: NotFoundError) -> tuple[str, int]:
    way_out = ("input_files.index", "input_files")
    return render_template("problem.html", problem="file_gone", way_out=way_out), 404


def _files() -> InputFiles:
    return visit().relay.input_files


def _told(text: Text) -> str:
    return for_a_form(text).render(visit().words.language)


def _to(page: str, file_id: str) -> Response:
    return redirect(url_for(f"input_files.{page}", file_id=file_id), 303)


def _posted(name: str) -> str:
    if name not in g.ticket:
        abort(403, "stale_form")
    return str(g.ticket[name])


def _posted_draft() -> tuple[str, PreviewReport]:
    details = _files().details(_posted("file"))
    if not (details.is_draft and details.report):
        raise OutdatedPreviewError(details.file.id)
    return details.file.id, details.report


def _index(org: str | None, chosen: Choices, refusal: Text | None = None) -> str:
    return render_template(
        "files.html",
        org=org,
        chosen=chosen,
        refusal=refusal,
        operations=_files().operations(),
        limits={"megabytes": MAX_FILE_BYTES // 2**20, "records": visit().words.number(MAX_RECORDS)},
        page=_files().recent(org, before := chosen_position(), _LINES_PER_PAGE),
        before=before,
    )


def _page(details: FileDetails, status: int = 200, **flags: bool) -> Response:
    """Return the preview or the progress. The latter refreshes itself while more is to come."""
    if details.is_draft and details.report:
        return make_response(_render("file_preview.html", details, effects=Effect, **flags), status)
    is_awaited = details.is_held or details.count(Status.PENDING) or details.count(Status.UNKNOWN)
    obstacles = visit().relay.queries.obstacles(_org_of(details)) if is_awaited else None
    is_cut_short = details.file.stage is Stage.SUBMITTING and not details.is_held
    # A refresh would empty the form that continues the file.
    refreshes = is_awaited and not is_cut_short
    shown = {"obstacles": obstacles, "is_cut_short": is_cut_short, "refreshes": refreshes}
    response = make_response(_render("file_progress.html", details, **shown, **flags), status)
    if refreshes and obstacles:
        is_moving = details.is_held or obstacles.delivery not in ("stopped", "paused")
        seconds = _REFRESH_SECONDS if is_moving else _REFRESH_SECONDS_IF_HELD_UP
        address = url_for("input_files.show", file_id=details.file.id)
        response.headers["Refresh"] = f"{seconds}; url={address}"
    return response


def _render(template: str, details: FileDetails, **values: object) -> str:
    shown = {"file": details.file, "report": details.report, "org": _org_of(details)}
    return render_template(template, details=details, **shown, **values)


def _org_of(details: FileDetails) -> str | None:
    return details.file.org or chosen_org()
