"""`gisrelay status`: counts records, and shows what holds work back."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import click

from gisrelay.application.queries.deadlines import Deadline
from gisrelay.application.queries.reports import RECORD_STATUSES, Summary
from gisrelay.cli import output
from gisrelay.cli.common import open_relay
from gisrelay.cli.options import config_option, json_option, org_option
from gisrelay.domain.directory.directory import Directory, GivenNames


@click.command()
@org_option
@json_option
@config_option
def status(org: str | None, as_json: bool) -> None:
    """Count records by status, and show what waits, is paused or parked, or is late."""
    with open_relay() as relay:
        summary = relay.summary() if org is None else relay.org(org).summary()
        show_summary(summary, as_json=as_json, known=relay.queries.directory())


def show_summary(summary: Summary, *, as_json: bool, known: Directory | None = None) -> None:
    """Print counts, deadlines, pauses and parked work, with the names that are `known`."""
    if as_json:
        _summary_as_json(summary)
        return

    known = known or Directory(GivenNames())
    if not (summary.counts or summary.outbox):
        output.say("No records.")
    for operation in sorted({count.operation for count in summary.counts}):
        counts = (count for count in summary.counts if count.operation == operation)
        output.table(
            [operation, *RECORD_STATUSES],
            ([known.orgs.beside(each.org), *each.statuses.values()] for each in counts),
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
    if drifted := sum(count.drifted for count in summary.counts):
        output.say(
            f"\n{drifted} have drifted: GIS now shows them otherwise. "
            "`gisrelay results --drifted` has the fields, and `gisrelay repair` sends yours again."
        )
    if summary.outbox:
        output.say(f"{summary.outbox} in the outbox wait for a worker to take them in.")
    if summary.deadlines:
        output.say()
        output.table(
            ["work", "organisation", "late", "due within 3 days", "earliest due", "first due"],
            (_deadline(each, known) for each in summary.deadlines),
        )
    _show_held(summary, known)


def _summary_as_json(summary: Summary) -> None:
    for count in summary.counts:
        heading = {"kind": "counts", "org": count.org, "operation": count.operation}
        numbers = {str(name): n for name, n in count.statuses.items()}
        output.json_line(heading | numbers | {"waiting": count.waiting, "drifted": count.drifted})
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


def _deadline(due: Deadline, known: Directory) -> list[object]:
    earliest = output.local_time(due.earliest)
    return [
        due.work,
        known.orgs.beside(due.org),
        due.late,
        due.soon,
        earliest,
        ", ".join(due.first),
    ]


def _show_held(summary: Summary, known: Directory) -> None:
    """Print the warnings, pauses, parked work and orphans, each with what to do about it."""
    for warning in summary.warnings:
        output.say(f"\nWarning: {warning}.")
    for paused in summary.paused:
        org, house = known.orgs.beside(paused.org or ""), known.houses.beside(paused.house or "")
        named = replace(paused, org=org, house=house)
        output.say(f"\nPaused since {output.local_time(paused.since)}: {named}")
        if paused.message:
            output.say(f"  See `gisrelay history {paused.message} --raw`.")
        if paused.next_probe:
            when = output.local_time(paused.next_probe)
            output.say(f"  A running worker probes at {when}; `gisrelay resume` ends it now.")
    for parked in summary.parked:
        org = known.orgs.beside(parked.org)
        output.say(f"\nParked after {parked.failures} failures: {parked.subject} of {org}")
        if parked.key:
            output.say(f"  It is about the record {parked.key!r}.")
        output.say(f"  `gisrelay retry {parked.subject}` tries it again.")
        output.say(parked.traceback)
    for orphan in summary.orphans:
        since, org = output.local_time(orphan.since), known.orgs.beside(orphan.org)
        output.say(f"\nNeeds attention: {orphan.key!r} of {org} has waited since {since}")
        output.say(f"  for {orphan.parent_key!r} of {orphan.parent_operation}, never submitted.")
        output.say("  Submit that, mend the reference, or `gisrelay cancel` the record.")
