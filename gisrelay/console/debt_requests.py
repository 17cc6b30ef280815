"""The page of a debt request: what it asks, and its answer or the form for one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug import Response
from werkzeug.exceptions import RequestEntityTooLarge

from gisrelay.application.queries.incoming_lines import IncomingLine
from gisrelay.console import forms
from gisrelay.console.visit import argument, checked_guid, checked_org, tidy, typed, visit
from gisrelay.domain.catalogue import AnswerPhrase, CommonPhrase, Text, joined
from gisrelay.domain.debt_answers import DebtAnswer, Debtor
from gisrelay.domain.errors import (
    ActionError,
    InvalidRecordError,
    MissingComponentError,
    NotFoundError,
    Problem,
    SchemaError,
)
from gisrelay.field_labels import field_label

pages = Blueprint("debt_requests", __name__)

MAX_FILES_MEBIBYTES = 20
MAX_DEBTORS = 30
MAX_BODY_BYTES = MAX_FILES_MEBIBYTES * 2**20 + 256 * 1024
ANSWERING = "debt_requests.show"
"""The endpoint that takes a body of up to `MAX_BODY_BYTES`."""

_DEBTORS_AT_FIRST = 2


@pages.route("/debt-request/<org>/<request_id>", methods=["GET", "POST"])
def show(org: str, request_id: str) -> Response | tuple[str, int]:
    """Show a request, and take its answer once."""
    queries, org, request_id = visit().relay.queries, checked_org(org), checked_guid(request_id)
    line, form, refusal = queries.debt_request(org, request_id), f"answer {request_id}", None
    if request.method == "POST":
        forms.posted(form)
    if forms.is_submitted():
        if not (refusal := _answer(line)):
            return redirect(url_for("debt_requests.show", org=org, request_id=request_id), 303)
        line = queries.debt_request(org, request_id)
    debtors = _typed_debtors()
    shown = min(max(len(debtors) + bool(argument("more")), _DEBTORS_AT_FIRST), MAX_DEBTORS)
    page = render_template(
        "debt_request.html",
        org=org,
        line=line,
        obstacles=queries.obstacles(org),
        ticket=forms.ticket_for(form) if visit().may_act and line.can_be_answered else None,
        executor=request.form.get("executor", queries.last_executor(org)),
        debtors=[*debtors, *[Debtor("", "")] * (shown - len(debtors))],
        may_add_debtor=shown < MAX_DEBTORS,
        mebibytes=MAX_FILES_MEBIBYTES,
        had_files=any(request.files.getlist("files")),
        refusal=refusal,
    )
    return page, 400 if refusal else 200


@pages.errorhandler(RequestEntityTooLarge)
def _too_large(_: RequestEntityTooLarge) -> tuple[str, int]:
    """Say that the papers are too large. The browser's Back button still has what was typed."""
    return render_template("problem.html", problem="papers_too_large"), 413


def _answer(line: IncomingLine) -> Text | None:
    """Submit the posted answer, or return why it is refused."""
    if typed("has_debt") not in ("yes", "no") or not forms.operator_name():
        return AnswerPhrase.INCOMPLETE()
    try:
        with TemporaryDirectory() as folder:
            answer = DebtAnswer(
                has_debt=typed("has_debt") == "yes",
                executor=typed("executor"),
                debtors=list(filter(any, _typed_debtors())),
                description=typed("description"),
                files=list(_saved_files(Path(folder))),
            )
            # What is said is part of the receipt, or going back to change it would seem to work.
            said = (repr(replace(answer, files=())), *(str(each["Name"]) for each in answer.files))
            receipt = forms.receipt_for(*said)
            forms.confirmed(receipt).answer_debt_request(line.org, line.gis_id, answer)
    except InvalidRecordError as error:
        return joined(list(map(_labelled, error.problems)))
    except ActionError as error:
        return error.text
    except (SchemaError, MissingComponentError, NotFoundError) as error:
        return AnswerPhrase.CANNOT_CHECK(cause=str(error))
    return None


def _typed_debtors() -> list[Debtor]:
    columns = (map(tidy, request.form.getlist(name)) for name in Debtor._fields)
    return [Debtor(*row) for row in zip_longest(*columns, fillvalue="")]


def _saved_files(folder: Path) -> Iterator[dict[str, object]]:
    """Save the posted files under names of our own, and yield each as a record's attachment."""
    size_bytes = 0
    for number, file in enumerate(filter(None, request.files.getlist("files"))):
        name, path = PureWindowsPath(file.filename or "").name, folder / str(number)
        file.save(path)
        if not path.stat().st_size:
            raise InvalidRecordError(Problem("", AnswerPhrase.EMPTY_FILE(name=name)))
        if (size_bytes := size_bytes + path.stat().st_size) > MAX_FILES_MEBIBYTES * 2**20:
            cause = AnswerPhrase.FILES_TOO_LARGE(most=MAX_FILES_MEBIBYTES)
            raise InvalidRecordError(Problem("", cause))
        yield {"file": path, "Name": name}


def _labelled(problem: Problem) -> Text:
    """Return a problem under its field's label, with the entries of a list counted from 1."""
    field = re.sub(r"\[(\d+)\]", lambda found: f"[{int(found[1]) + 1}]", problem.field)
    label = field_label(field.removeprefix("data."), visit().words.language)
    return CommonPhrase.AT_FIELD(field=label, cause=problem.text) if label else problem.text
