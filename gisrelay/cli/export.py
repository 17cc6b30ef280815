"""`export`, `download` and `incoming`."""

import io
from dataclasses import asdict
from pathlib import Path

import click

from gisrelay import settings
from gisrelay.adapters import jsonlines
from gisrelay.api.dry_run import write_query
from gisrelay.api.exports import Export
from gisrelay.cli import output
from gisrelay.cli.common import config_option, config_path, json_option, open_relay, org_option
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.values import guid
from gisrelay.wiring import assemble


@click.command()
@click.argument("operation")
@click.argument("file", type=click.File("rb"))
@click.option("--org", metavar="GUID", help="The orgPPAGUID. A few common exports need none.")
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
            with assemble(settings.load(config_path(), {}), in_memory=True) as relay:
                written = write_query(relay.ports, operation, query, org, dry_run)
            if as_json:
                output.json_line({"requests": len(written)})
            else:
                output.say(f"The request is written to {written[0]}")
            return
        with output.logging_to_stderr(), open_relay() as relay:
            ordered = relay.export(operation, query, org=org, fresh=fresh)
            _say_if_taken_up(ordered, relay.ports.timing.lease)
            for row in ordered:
                output.json_line(row)
    except InvalidRecordError as error:
        place = "--" if error.problems[0].field == "org" else f"{file.name}: "
        raise click.ClickException(output.printable(f"{place}{error}")) from None


def _say_if_taken_up(ordered: Export, lease_seconds: float) -> None:
    if ordered.taken_up_from is None:
        return
    since = output.local_time(ordered.taken_up_from)
    output.say(f"Taking up the export that was ordered at {since}; --fresh starts anew.", err=True)
    if ordered.progress().leased:
        wait = f"If that was killed, this waits up to {lease_seconds:g} s for its lease to end."
        output.say(f"Another process has its page in hand. {wait}", err=True)


@click.command()
@click.argument("attachment_guid")
@click.argument("to", type=click.Path(), default=".")
@click.option("--org", metavar="GUID", required=True, help="The orgPPAGUID.")
@click.option("--store", metavar="NAME", required=True, help="Such as homemanagement or debtreq.")
@click.option("--hash", "digest", metavar="HEX", help="The AttachmentHASH, to check it against.")
@json_option
@config_option
def download(
    attachment_guid: str, to: str, org: str, store: str, digest: str | None, as_json: bool
) -> None:
    """Fetch an attachment from GIS's file store, into the file or the folder TO.

    If it is stopped, the same command carries on from the last whole part.
    """
    attachment = {"AttachmentGUID": attachment_guid, "AttachmentHASH": digest}
    with open_relay() as relay:
        file = relay.download(attachment, to, org=org, store=store)
    if as_json:
        output.json_line({"file": str(file)})
    else:
        output.say(f"Saved as {file}")


@click.command()
@click.option("--after", type=click.IntRange(0, 2**62), help="The last cursor that you have seen.")
@org_option
@json_option
@config_option
def incoming(after: int | None, org: str | None, as_json: bool) -> None:
    """Show the residents' readings and debt requests that a worker has fetched, each once.

    The setting [incoming] says for which organisations it fetches them.
    """
    owner = None if org is None else guid(org, "--org")
    rows = []
    with open_relay() as relay:
        for each in (each for each in relay.incoming(after) if owner in (None, each.org)):
            if as_json:
                output.json_line(asdict(each))
                continue
            values = [
                v
                for name, v in each.data.items()
                if name.startswith("MeteringValue") and isinstance(v, str)
            ]
            about = f"due {output.local_time(each.due)}" if each.due else " ".join(values)
            rows.append(
                [
                    each.cursor,
                    output.local_time(each.received),
                    each.feed,
                    each.key or each.gis_id,
                    about,
                ]
            )
    if rows:
        output.table(["cursor", "received", "feed", "of", ""], rows)
    elif not as_json:
        output.say("Nothing has come in.")
