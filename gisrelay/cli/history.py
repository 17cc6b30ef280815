"""`gisrelay history`: shows the timeline of a record or a message."""

from collections.abc import Sequence
from datetime import datetime
from typing import Unpack

import click

from gisrelay.api.json_forms import event_json
from gisrelay.application.queries.filters import Where
from gisrelay.application.queries.history import HistoryEvent
from gisrelay.cli import output
from gisrelay.cli.common import open_existing
from gisrelay.cli.options import Time, json_option, operation_option, org_option, source_options

_DETAILS_LEFT_OUT = ("org", "house", "message", "transport_guid", "gis_guid")


@click.command()
@click.argument("key", required=False)
@click.option("--pauses", is_flag=True, help="In place of KEY: pauses, restores and unparking.")
@org_option
@operation_option
@click.option("--at", type=Time(end_of_day=True), help="End then, and say how things stood.")
@click.option("--raw", is_flag=True, help="Add the exact bytes sent and received: whole batches.")
@json_option
@source_options
def history(
    key: str | None,
    pauses: bool,
    at: datetime | None,
    raw: bool,
    as_json: bool,
    **where: Unpack[Where],
) -> None:
    """Show the events of a record and its messages.

    KEY is a record's key, its id in GIS or a TransportGUID; or a MessageGUID, ours or GIS's.
    """
    if pauses == (key is not None) or (pauses and at):
        raise click.UsageError("Give a KEY, or --pauses without --at.")
    with open_existing() as relay:
        if key is None:
            events = relay.pause_history(where.get("org"))
        else:
            events = relay.history(key, raw=raw, at=at, **where)
    if as_json:
        for event in events:
            output.json_line(event_json(event))
        return

    if events:
        show_history(events)
    if at:
        state = events[-1].state if events else "not there yet"
        output.say(f"\nAt {output.local_time(at)} it was {state}.")
        times = {"Due": events[-1].due, "Accepted": events[-1].accepted_at} if events else {}
        for name, time in times.items():
            if time:
                output.say(f"{name}: {output.local_time(time)}")
    for event in events:
        for direction, body in (("sent", event.sent), ("received", event.received)):
            if body is not None:
                output.say(f"\n--- {output.local_time(event.at)} {event.message} {direction}")
                output.raw(body)


def show_history(events: Sequence[HistoryEvent]) -> None:
    """Print a timeline as a table. A full MessageGUID is shown where its message is created."""
    output.table(
        ["time", "of", "event", "details"],
        (
            [
                output.local_time(each.at),
                (each.message or ("record" if each.state else ""))[:8],
                each.name,
                _details(each),
            ]
            for each in events
        ),
    )


def _details(event: HistoryEvent) -> str:
    shown = {"guid": event.message} if event.name == "Created" else {}
    shown |= {
        name.replace("_", " "): output.listed(value) if isinstance(value, tuple) else str(value)
        for name, value in event.details.items()
        if name not in _DETAILS_LEFT_OUT
    }
    return ", ".join(f"{name}: {value}" for name, value in shown.items() if value)
