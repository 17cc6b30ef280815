"""Files to take away: rejected rows, evidence, and raw XML."""

from collections.abc import Iterator
from io import BytesIO
from typing import Literal

from flask import Blueprint, Response, abort, request, send_file

from gisrelay.application.ports.console_queries import Group
from gisrelay.application.queries import attention_groups, history
from gisrelay.application.queries.lookup import Found
from gisrelay.application.queries.reasons import Reasons
from gisrelay.application.queries.reports import Outcome, outcome
from gisrelay.application.unit_of_work import read_unit
from gisrelay.console.listing import chosen_group, restored
from gisrelay.console.visit import argument, chosen_org, visit
from gisrelay.domain.errors import RelayError, StorageError
from gisrelay.domain.message.state import Message
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Record
from gisrelay.sheets.returning import write_rows

pages = Blueprint("downloads", __name__)


@pages.get("/rejected.<any(xlsx, csv):kind>")
def rejected(kind: Literal["xlsx", "csv"]) -> Response:
    """The rows of one group, or all that are rejected."""
    relay, file = visit().relay, BytesIO()
    if argument("cause"):
        outcomes = _rejected_in(chosen_group())
    else:
        outcomes = relay.results(org=chosen_org(), status=Status.REJECTED)
    write_rows(relay, outcomes, file, kind=kind, language=visit().words.language)
    return _attachment(file.getvalue(), f"rejected.{kind}")


@pages.route("/record/<stream>/evidence", methods=["GET", "POST"])
def evidence(stream: str) -> Response:
    """Sealing is a change, so only a POST brings the bundle up to this moment."""
    relay, seal = visit().relay, request.method == "POST"
    with read_unit(relay.ports) as uow:
        record = restored(uow, stream, Record)
    try:
        text = relay.audit.export(record.id, language=visit().words.language, seal=seal)
    except StorageError:
        raise
    except RelayError:
        abort(409, "damaged" if seal else "unsealed")
    return _attachment(text.encode(), f"evidence-{record.id}.html")


@pages.get("/message/<stream>/<int:number>/<any(sent, received):side>")
def raw(stream: str, number: int, side: str) -> Response:
    """The exact bytes of one call."""
    with read_unit(visit().relay.ports) as uow:
        message = restored(uow, stream, Message)
        events = history.timeline(uow, Found(message.id, is_record=False), raw=True)
    if number >= len(events) or (content := getattr(events[number], side)) is None:
        abort(404)
    return _attachment(content, f"{message.id}-{number}-{side}.xml")


def _rejected_in(group: Group) -> Iterator[Outcome]:
    ports = visit().relay.ports
    for page in attention_groups.pages(ports, group):
        with read_unit(ports) as uow:
            reasons = Reasons(uow)
            standings = filter(None, (uow.tx.records.get(each.subject) for each in page))
            found = [outcome(uow, reasons, each) for each in standings]
        yield from (each for each in found if each.status is Status.REJECTED)


def _attachment(content: bytes, name: str) -> Response:
    # No type that a browser would draw as a page of ours.
    return send_file(BytesIO(content), "application/octet-stream", True, name)
