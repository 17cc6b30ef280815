"""`gisrelay status`: counts records, and shows what holds work back."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from gisrelay.application.queries.deadlines import Deadline
from gisrelay.application.queries.reports import RECORD_STATUSES, Summary
from gisrelay.cli import output
from gisrelay.cli.common import open_relay
from gisrelay.cli.options import config_option, json_option, org_option


@click.command()
@org_option
@json_option
@config_option
def status(org: str | None, as_json: bool) -> None:
    """Count records by status, and show what waits, is paused or parked, or is late."""
    with open_relay() as relay:
        show_summary(relay.summary() if org is None else relay.org(org).summary(), as_json=as_json)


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
        heading = {"kind": "counts", "org": count.org, "operation": count.operation}
        numbers = {str(name): n for name, n in count.statuses.items()}
        output.json_line(heading | numbers | {"waiting": count.waiting})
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
    """Print the warnings, pauses, parked work and orphans, each with what to do about it."""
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
