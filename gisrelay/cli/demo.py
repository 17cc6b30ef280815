"""`gisrelay demo`: delivers records to a flaky fake GIS, and checks the report against it."""

import io
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from gisrelay.adapters.sheets.files import is_spreadsheet
from gisrelay.api.submitting import Item
from gisrelay.cli import file_submission, output, status
from gisrelay.cli.common import stop_requests
from gisrelay.cli.console import serve_until_stopped
from gisrelay.cli.fake_gis import schemas_option
from gisrelay.cli.file_submission import InputResult
from gisrelay.cli.history import show_history
from gisrelay.cli.options import json_option, language_option, reading_options
from gisrelay.cli.run import deliver
from gisrelay.domain.catalogue import CommandPhrase, Language
from gisrelay.domain.values import Data
from gisrelay.relay import Relay
from gisrelay.sheets.options import SheetOptions
from gisrelay.simulations import demo as script
from gisrelay.simulations import demo_readings
from gisrelay.simulations.comparison import Comparison, compare
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis
from gisrelay.simulations.fake_gis.faults import IMPORT

_SHOWN = (IMPORT, "importMeteringDeviceValues")
_ANY_ORG = "00000000-0000-4000-8000-000000000001"
_ANY_HOUSE = "00000000-0000-4000-8000-000000000002"


@click.command()
@click.argument("file", type=click.File("rb"), required=False)
@click.option("--org", metavar="GUID", default=_ANY_ORG, help="For lines that name none.")
@reading_options
@schemas_option
@language_option
@click.option("--console", is_flag=True, help="Open a month, or FILE's result, in the web console.")
@json_option
def demo(
    file: io.BufferedReader | None,
    org: str,
    schemas: Path,
    console: bool,
    as_json: bool,
    language: Language,  # noqa: ARG001 - `output.tell` asks for it
    **reading: Any,
) -> None:
    """Deliver accounts to a flaky fake GIS, then check the report against it.

    It uses made-up accounts, or those in FILE, which may also be a spreadsheet of readings.
    Nothing leaves this machine and nothing is kept. The exit code is 1 if the report is untrue, or
    if FILE has a bad line.

    With --console and no FILE, it opens a made-up month with every kind of trouble instead.
    """
    if console and not file:
        _show_a_month(schemas, as_json=as_json)
        return
    began = time.monotonic()
    operation, options = IMPORT, SheetOptions(**reading)
    with script.stage(schemas) as (relay, gis), stop_requests() as stops:
        if file:
            if is_spreadsheet(file.name):
                operation = relay.submit_rows(None, file, options, org=org).operation
            if operation not in _SHOWN:
                raise file_submission.usage_error(CommandPhrase.NOT_FOR_THE_DEMO())
            if operation != IMPORT:
                options = replace(options, house=options.house or _ANY_HOUSE)
            _, results = file_submission.submit_file(relay, operation, file, org, options)
        else:
            results = file_submission.submit_lines(
                relay, IMPORT, enumerate(script.accounts(), start=1), org
            )
        submitted, refused = _stored(results, file.name if file else "", as_json=as_json)
        if refused and schemas == DEMO_SCHEMAS:
            output.say("The demo's own schemas have only everyday fields; see --schemas.", err=True)
        if not submitted:
            raise click.ClickException("there is no record to deliver")
        check = _furnish(gis, relay, operation, submitted)
        deliver(relay, stops, until_idle=True)
        if stops:
            raise click.Abort
        comparison = check()
        seconds = time.monotonic() - began

        if as_json:
            status.show_summary(relay.summary(), as_json=True)
            output.json_line(
                {"kind": "comparison", **asdict(comparison), "faults": gis.director.played}
            )
        else:
            _show_report(relay, gis, operation, list(submitted), comparison, seconds)
        if console:
            relay.start()
            serve_until_stopped(relay, stops)
    if refused or not comparison.agrees:
        sys.exit(1)


def _show_a_month(schemas: Path, *, as_json: bool) -> None:
    """Serve the console of a made-up office, whose worker goes on delivering to the fake."""
    from gisrelay.console.demo import demo_pages
    from gisrelay.simulations.demo_office import open_office, running, sample_file

    pages = demo_pages(sample_file())
    output.tell(CommandPhrase.DEMO_MONTH(), err=True)
    with open_office(time.time(), schemas) as box, running(box), stop_requests() as stops:
        if as_json:
            status.show_summary(box.relay.summary(), as_json=True)
        serve_until_stopped(box.relay, stops, more_pages=pages)


def _stored(
    results: Iterable[InputResult], file_name: str, *, as_json: bool
) -> tuple[dict[tuple[str, str], Data], int]:
    """Return each stored record's latest version, and how many were refused."""
    submitted, refused = {}, 0
    for each in results:
        if isinstance(each.result, Item) and isinstance(each.record, dict):
            submitted[each.result.org, each.result.key] = each.record
        else:
            refused += 1
            file_submission.name_refusal(file_name, each, as_json=as_json)
    return submitted, refused


def _furnish(
    gis: FakeGis, relay: Relay, operation: str, records: demo_readings.Records
) -> Callable[[], Comparison]:
    """Give the fake GIS what the records refer to, and return the check to make afterwards."""
    if operation == IMPORT:
        script.furnish(gis, relay)
        return lambda: compare(script.expected(relay), relay.results(), gis)
    meters = demo_readings.install_meters(gis, relay, records)
    return lambda: demo_readings.compare(records, meters, relay, gis)


def _show_report(
    relay: Relay,
    gis: FakeGis,
    operation: str,
    keys: list[tuple[str, str]],
    found: Comparison,
    seconds: float,
) -> None:
    noun = "account" if operation == IMPORT else "reading"
    played = ", ".join(f"{fault} x{number}" for fault, number in gis.director.played.items())
    output.say(
        f"{len(keys)} {noun}s went to a fake GIS in {len(gis.requests)} calls, {seconds:.1f} s."
    )
    output.say(f"Its faults: {played}.\n")
    status.show_summary(relay.summary(), as_json=False)

    key, events = script.telling_history(relay, keys, operation)
    output.say(f"\nThe history of {noun} {key}:\n")
    show_history(events)

    output.say(f"\nThe fake GIS holds {found.held} {noun}s. Compared with it, field by field:")
    output.say(f"  {found.confirmed} reported truly")
    for name in ("lost", "doubled", "misreported"):
        wrong = getattr(found, name)
        output.say(f"  {len(wrong)} {name}" + (f": {', '.join(wrong[:10])}" if wrong else ""))
    for reason, number in Counter(each.reason for each in relay.results(status="unknown")).items():
        output.say(f"  {number} reported as unknown: {reason}")
    output.say("The report agrees with GIS." if found.agrees else "MISMATCH.")
