"""Writes incoming readings, payments or debt requests as a spreadsheet."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, BinaryIO

from gisrelay.adapters.sheets import writing
from gisrelay.adapters.sheets.writing import Cell, Kind, Page
from gisrelay.application.queries.incoming_lines import IncomingLine
from gisrelay.application.queries.referents import Referent
from gisrelay.domain.catalogue import CONSOLE_INCOMING, Language
from gisrelay.domain.days import MOSCOW
from gisrelay.domain.feed_rows import DebtRequest, Payment, Reading
from gisrelay.domain.incoming import Feed
from gisrelay.domain.values import Instant
from gisrelay.field_labels import field_value

_OWN_COLUMNS = {
    Feed.READINGS: (
        *("house", "account", "meter", "resource", "value", "value_2", "value_3", "entered_by"),
    ),
    Feed.PAYMENTS: (
        *("amount", "state", "house", "account", "bill", "period", "payer", "purpose", "order_id"),
    ),
    Feed.DEBT_REQUESTS: ("number", "due", "address", "agency", "period", "answer"),
}


def write(
    feed: Feed,
    lines: Sequence[IncomingLine],
    org_names: Mapping[str, str],
    file: BinaryIO,
    kind: Kind,
    language: Language,
) -> None:
    """Write a row for each line. Sums and readings are numbers, and what people wrote is text."""
    words = CONSOLE_INCOMING.templates(language)["incoming"]
    columns = ("date", *_OWN_COLUMNS[feed], "received", "org", "gis_id")
    rows = []
    for line in lines:
        cells: dict[str, Cell] = {
            **_own_cells(line, words, language),
            "date": _moscow(line.dated).date(),
            "house": line.address or line.house,
            "received": _moscow(line.received_at),
            "org": org_names[line.org],
            "gis_id": line.gis_id,
        }
        rows.append([cells[name] for name in columns])
    title = words["feeds"][feed]
    writing.write([Page([words["columns"][n] for n in columns], rows)], file, kind, title)


def _own_cells(line: IncomingLine, words: Mapping[str, Any], language: Language) -> dict[str, Cell]:
    match facts := line.facts:
        case Reading():
            values = zip(("value", "value_2", "value_3"), facts.values, strict=True)
            return {
                **{name: "" if value is None else value for name, value in values},
                "account": _number(line.account),
                "meter": _number(line.meter),
                "resource": field_value("MunicipalResource", facts.resource, language),
                "entered_by": facts.entered_by,
            }
        case Payment():
            state = line.payment_state
            return {
                **{
                    n: getattr(facts, n)
                    for n in ("amount", "period", "payer", "purpose", "order_id")
                },
                "state": words["payment_states"][state] if state else "",
                "account": _number(line.account) or facts.account_number,
                "bill": _number(line.bill) or facts.bill_number,
            }
        case DebtRequest():
            return {
                "number": facts.number,
                "due": _moscow(line.due).date() if line.due else "",
                "address": facts.address,
                "agency": facts.agency,
                "period": f"{facts.first_day} — {facts.last_day}",
                "answer": words["request_states"][line.request_state],
            }


def _number(ours: Referent | None) -> str:
    return "" if ours is None else ours.number.text if ours.number else ours.key


def _moscow(at: Instant) -> datetime:
    """Return a time as Moscow's clocks show it. A workbook has no time zones."""
    return datetime.fromtimestamp(at, MOSCOW).replace(tzinfo=None, microsecond=0)
