"""The JSON of outcomes and of history, which the command and the HTTP API share."""

from dataclasses import fields

from gisrelay.application.queries.history import HistoryEvent
from gisrelay.application.queries.reports import Outcome
from gisrelay.domain.catalogue import Language


def outcome_json(outcome: Outcome, language: Language) -> dict[str, object]:
    """Return an outcome's fields with its hints. Only an outcome of the feed has a `cursor`."""
    line = {each.name: getattr(outcome, each.name) for each in fields(outcome)}
    if outcome.cursor is None:
        del line["cursor"]
    errors = [{"code": each.code, "text": each.render(language)} for each in outcome.errors]
    return line | {"errors": errors, "hints": outcome.hints(language)}


def event_json(event: HistoryEvent) -> dict[str, object]:
    """Return an event of a timeline, with its details beside its other fields."""
    line: dict[str, object] = {"at": event.at, "event": event.name, "message": event.message}
    line |= {"after": event.state, "due": event.due, "accepted_at": event.accepted_at}
    line |= event.details
    if event.data is not None:
        line["data"] = event.data
    for direction, body in (("sent", event.sent), ("received", event.received)):
        if body is not None:
            try:
                line[direction] = body.decode()
            except UnicodeDecodeError:
                line[f"{direction}_base64"] = body
    return line
