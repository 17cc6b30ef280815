"""The console's downloads: rejected rows, evidence bundles, and raw XML."""

from io import BytesIO
from typing import Literal

from flask import Blueprint, Response, abort, request, send_file

from gisrelay.console.visit import (
    argument,
    checked_guid,
    checked_record_id,
    chosen_group,
    chosen_org,
    visit,
)
from gisrelay.domain.errors import RelayError, StorageError
from gisrelay.domain.record.events import Status
from gisrelay.sheets.returning import write_rows

pages = Blueprint("downloads", __name__)


@pages.get("/rejected.<any(xlsx, csv):kind>")
def rejected(kind: Literal["xlsx", "csv"]) -> Response:
    """Send the rejected rows of one group, or all rejected rows, as a spreadsheet."""
    relay, file = visit().relay, BytesIO()
    if argument("cause"):
        outcomes = relay.queries.rejected_in(chosen_group())
    else:
        outcomes = relay.results(org=chosen_org(), status=Status.REJECTED)
    write_rows(relay, outcomes, file, kind=kind, language=visit().words.language)
    return attachment(file.getvalue(), f"rejected.{kind}")


@pages.route("/record/<stream>/evidence", methods=["GET", "POST"])
def evidence(stream: str) -> Response:
    """Send a record's evidence bundle.

    Sealing changes the database, so only a POST brings the bundle up to this moment.
    """
    relay, seal = visit().relay, request.method == "POST"
    relay.queries.require_record(stream := checked_record_id(stream))
    try:
        text = relay.audit.export(stream, language=visit().words.language, seal=seal)
    except StorageError:
        raise
    except RelayError:
        abort(409, "damaged" if seal else "unsealed")
    return attachment(text.encode(), f"evidence-{stream}.html")


@pages.get("/message/<stream>/<int:number>/<any(sent, received):side>")
def raw(stream: str, number: int, side: str) -> Response:
    """Send the exact bytes that were sent or received in one call."""
    message = visit().relay.queries.message(checked_guid(stream))
    events = message.events
    if number >= len(events) or (content := getattr(events[number], side)) is None:
        abort(404)
    return attachment(content, f"{message.id}-{number}-{side}.xml")


def attachment(content: bytes, name: str) -> Response:
    """Return a response that makes the browser save the content under that name."""
    # With this type, no browser renders the file as a page of the console's origin.
    return send_file(BytesIO(content), "application/octet-stream", True, name)
