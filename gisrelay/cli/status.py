"""`status`, `health`, `results` and `history`."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import datetime
from typing import Any, Unpack

import click

from gisrelay.application.queries.deadlines import Deadline
from gisrelay.application.queries.filters import Where
from gisrelay.application.queries.health import Health
from gisrelay.application.queries.history import HistoryEvent
from gisrelay.application.queries.reports import RECORD_STATUSES, Outcome, Summary
from gisrelay.cli import output
from gisrelay.cli.common import (
    Time,
    config_option,
    filter_options,
    json_option,
    open_existing,
    open_relay,
    operation_option,
    org_option,
    source_options,
)
from gisrelay.domain.codes import hints as hints_for
from gisrelay.domain.errors import NotFoundError, StorageError

_SAID_ELSEWHERE = ("org", "house", "message", "transport_guid", "gis_guid")


@click.command()
@org_option
@json_option
@config_option
def status(org: str | None, as_json: bool) -> None:
    """Count records by status, and show what waits, is paused or parked, or is late."""
    with open_relay() as relay:
        show_summary(relay.summary() if org is None else relay.org(org).summary(), as_json=as_json)


@click.command()
@json_option
@config_option
def health(as_json: bool) -> None:
    """Exit with 1 unless a worker is alive and can write, and work is not all paused."""
    try:
        with open_existing() as relay:
            found = relay.health()
    except StorageError as error:
        found = Health(ok=False, problems=[str(error)])
    if as_json:
        output.json_line(asdict(found))
    else:
        output.say(output.listed(found.problems) or f"Healthy. Workers: {', '.join(found.workers)}")
    if not found.ok:
        sys.exit(1)


@click.command()
@click.argument("key", required=False)
@filter_options
@click.option(
    "--language", "--lang", type=click.Choice(["en", "ru"]), default="en", help="Of the hints."
)
@json_option
@config_option
def results(key: str | None, language: str, as_json: bool, **where: Unpack[Where]) -> None:
    """Show what became of each record, or of the one with KEY."""
    rows: dict[str, list[list[object]]] = defaultdict(list)
    hints: dict[str, str] = {}
    found = False
    with open_relay() as relay, closing(relay.results(key, **where)) as outcomes:
        for outcome in outcomes:
            found = True
            if as_json:
                line = {k: v for k, v in asdict(outcome).items() if k != "cursor"}
                output.json_line(line | {"hints": outcome.hints(language)})
            else:
                hints |= {e.code: hint for e in outcome.errors for hint in hints_for([e], language)}
                rows[f"{outcome.operation} of {outcome.org}"].append(_row(outcome))
    if key is not None and not found:
        raise NotFoundError(f"there is no record with the key {key!r} that fits the filter")
    if not found and not as_json:
        output.say("No records.")
    for number, (heading, group) in enumerate(rows.items()):
        output.say(f"\n{heading}" if number else heading)
        output.table(["key", "status", "GIS id", "basis", "why"], group)
    for number, (code, hint) in enumerate(sorted(hints.items())):
        output.say(f"{code}: {hint}" if number else f"\n{code}: {hint}")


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
            output.json_line(_line(event))
        return

    if events:
        show_history(events)
    if at:
        state = events[-1].state if events else "not there yet"
        output.say(f"\nAt {output.local_time(at)} it was {state}.")
    for event in events:
        for way, body in (("sent", event.sent), ("received", event.received)):
            if body is not None:
                output.say(f"\n--- {output.local_time(event.at)} {event.message} {way}")
                output.raw(body)


def _line(event: HistoryEvent) -> dict[str, object]:
    line: dict[str, object] = {"at": event.at, "event": event.name, "message": event.message}
    line |= {"after": event.state, **event.details}
    if event.data is not None:
        line["data"] = event.data
    for way, body in (("sent", event.sent), ("received", event.received)):
        if body is not None:
            try:
                line[way] = body.decode()
            except UnicodeDecodeError:
                line[f"{way}_base64"] = body
    return line


def show_summary(summary: Summary, *, as_json: bool) -> None:
    """Print counts, deadlines, pauses and parked work."""
    if as_json:
        _summary_as_json(summary)
        return

    if not (summary.counts or summary.outbox):
        output.say("No records.")
    for operation in sorted({count.operation for count in summary.counts}):
        counts = (count for count in summary.counts if count.operation == operation)
        output.table(
            [operation, *RECORD_STATUSES], ([each.org, *each.statuses.values()] for each in counts)
        )
    if waiting := sum(count.waiting for count in summary.counts):
        output.say(
            f"\n{waiting} wait for a parent, a book or an upload; `gisrelay results` says which."
        )
    if summary.questions:
        output.say(
            f"\n{summary.questions} wait for your answer; "
            "`gisrelay results --status pending` has the questions."
        )
    if summary.outbox:
        output.say(f"{summary.outbox} in the outbox wait for a worker to take them in.")
    if summary.deadlines:
        output.say()
        output.table(
            ["work", "organisation", "late", "due within 3 days", "earliest due", "first due"],
            map(_deadline, summary.deadlines),
        )
    _show_held(summary)


def _summary_as_json(summary: Summary) -> None:
    for count in summary.counts:
        place = {"kind": "counts", "org": count.org, "operation": count.operation}
        numbers = {str(name): n for name, n in count.statuses.items()}
        output.json_line(place | numbers | {"waiting": count.waiting})
    held: dict[str, Sequence[Any]] = {
        "paused": summary.paused,
        "parked": summary.parked,
        "deadline": summary.deadlines,
        "orphan": summary.orphans,
    }
    for kind, entries in held.items():
        for entry in entries:
            output.json_line({"kind": kind, **asdict(entry)})
    if summary.outbox:
        output.json_line({"kind": "outbox", "waiting": summary.outbox})
    if summary.questions:
        output.json_line({"kind": "questions", "waiting": summary.questions})
    for warning in summary.warnings:
        output.json_line({"kind": "warning", "text": warning})


def _deadline(due: Deadline) -> list[object]:
    earliest = output.local_time(due.earliest)
    return [due.work, due.org, due.late, due.soon, earliest, ", ".join(due.first)]


def _show_held(summary: Summary) -> None:
    for warning in summary.warnings:
        output.say(f"\nWarning: {warning}.")
    for paused in summary.paused:
        output.say(f"\nPaused since {output.local_time(paused.since)}: {paused}")
        if paused.message:
            output.say(f"  See `gisrelay history {paused.message} --raw`.")
        if paused.next_probe:
            when = output.local_time(paused.next_probe)
            output.say(f"  A running worker probes at {when}; `gisrelay resume` ends it now.")
    for parked in summary.parked:
        output.say(f"\nParked after {parked.failures} failures: {parked.subject} of {parked.org}")
        if parked.key:
            output.say(f"  It is about the record {parked.key!r}.")
        output.say(f"  `gisrelay retry {parked.subject}` tries it again.")
        output.say(parked.traceback)
    for orphan in summary.orphans:
        since = output.local_time(orphan.since)
        output.say(f"\nNeeds attention: {orphan.key!r} of {orphan.org} has waited since {since}")
        output.say(f"  for {orphan.parent_key!r} of {orphan.parent_operation}, never submitted.")
        output.say("  Submit that, mend the reference, or `gisrelay cancel` the record.")


def show_history(events: Sequence[HistoryEvent]) -> None:
    """Print a timeline. A message's MessageGUID stands where it is created."""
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
        if name not in _SAID_ELSEWHERE
    }
    return ", ".join(f"{name}: {value}" for name, value in shown.items() if value)


def _row(outcome: Outcome) -> list[object]:
    why = "; ".join(filter(None, [outcome.reason, output.listed(outcome.errors)]))
    return [outcome.key, outcome.status, outcome.gis_id, outcome.basis, why]
