"""`gisrelay export`: runs a query, and prints its rows."""

import io
from pathlib import Path

import click

from gisrelay import settings
from gisrelay.adapters import jsonlines
from gisrelay.api.exports import Export
from gisrelay.cli import output
from gisrelay.cli.common import open_relay
from gisrelay.cli.options import config_option, config_path, json_option
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.wiring import assemble_for_dry_run


@click.command()
@click.argument("operation")
@click.argument("file", type=click.File("rb"))
@click.option("--org", metavar="ORG", help="The organisation. A few common exports need none.")
@click.option(
    "--dry-run",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Store and call nothing; write the first request to DIR/*.xml.",
)
@click.option("--fresh", is_flag=True, help="Start anew, even if the same query is under way.")
@json_option
@config_option
def export(
    operation: str,
    file: io.BufferedReader,
    org: str | None,
    dry_run: Path | None,
    fresh: bool,
    as_json: bool,
) -> None:
    """Run the query in FILE through every page, and print each row as a JSON line.

    FILE has one JSON object, or is - for standard input. No worker need be running, and no
    record is sent. If the export is incomplete the exit code is 1. If it is stopped, the same
    command carries on from the last page that was stored, and prints all rows again.

    \b
    Example:
      gisrelay describe exportAccountData --example > query.json
      gisrelay export exportAccountData query.json --org GUID
    """
    try:
        query = jsonlines.read_one(file)
        if dry_run:
            with assemble_for_dry_run(settings.load(config_path(), {})) as relay:
                written = relay.write_query(operation, query, dry_run, org=org)
            if as_json:
                output.json_line({"requests": len(written)})
            else:
                output.say(f"The request is written to {written[0]}")
            return
        with output.logging_to_stderr(), open_relay() as relay:
            ordered = relay.export(operation, query, org=org, fresh=fresh)
            _say_if_taken_up(ordered, relay.queries.lease_seconds)
            for row in ordered:
                output.json_line(row)
    except InvalidRecordError as error:
        prefix = "--" if error.problems[0].field == "org" else f"{file.name}: "
        raise click.ClickException(output.printable(f"{prefix}{error}")) from None


def _say_if_taken_up(ordered: Export, lease_seconds: float) -> None:
    if ordered.taken_up_from is None:
        return
    since = output.local_time(ordered.taken_up_from)
    output.say(f"Taking up the export that was ordered at {since}; --fresh starts anew.", err=True)
    if ordered.progress().leased:
        wait = f"If that was killed, this waits up to {lease_seconds:g} s for its lease to end."
        output.say(f"Another process has its page in hand. {wait}", err=True)
