"""`gisrelay submit`: stores the records of a file."""

import io
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

import click

from gisrelay import settings
from gisrelay.adapters.sheets.files import is_spreadsheet, kind_to_write
from gisrelay.api.submitting import Item
from gisrelay.cli import input_files, output
from gisrelay.cli.common import open_relay
from gisrelay.cli.input_files import InputResult
from gisrelay.cli.options import (
    config_option,
    config_path,
    json_option,
    language_option,
    reading_options,
)
from gisrelay.domain.catalogue import Language
from gisrelay.domain.errors import StorageError
from gisrelay.sheets.submitting import FileSubmissions, RefusedRow
from gisrelay.wiring import assemble_for_dry_run


@click.command()
@click.argument("operation")
@click.argument("file", type=click.File("rb"))
@click.option("--org", metavar="ORG", help="The organisation for lines that name none.")
@click.option(
    "--dry-run",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Store nothing; write the requests to DIR/*.xml.",
)
@click.option(
    "--adopt", is_flag=True, help="Send nothing: give each key to the row that GIS holds already."
)
@click.option(
    "--force",
    is_flag=True,
    help="Read GIS for unchanged records too, and send what differs.",
)
@reading_options
@click.option(
    "--refused",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a spreadsheet's refused rows to this new .xlsx or .csv file.",
)
@language_option
@json_option
@config_option
def submit(
    operation: str,
    file: io.BufferedReader,
    org: str | None,
    dry_run: Path | None,
    adopt: bool,
    force: bool,
    house: str | None,
    ignore: tuple[str, ...],
    refused: Path | None,
    language: Language,
    as_json: bool,
) -> None:
    """Store the records in FILE for delivery by OPERATION.

    FILE is a spreadsheet (.xlsx, .csv, .tsv, .txt), or has one JSON object a line, or is - for
    standard input. Records that have not changed cost nothing. Each bad one is named and the rest
    are stored; the exit code is then 1.

    \b
    Example:
      gisrelay submit importAccountData accounts.jsonl
      gisrelay submit importMeteringDeviceValues readings.xlsx --refused mend.xlsx
    """
    if refused and not is_spreadsheet(file.name):
        raise click.UsageError("--refused is for spreadsheets")
    kind = kind_to_write(str(refused)) if refused else "xlsx"
    with (
        output.new_file(refused) if refused else nullcontext() as returned,
        assemble_for_dry_run(settings.load(config_path(), {}))
        if dry_run
        else open_relay() as relay,
    ):
        org = None if org is None else relay.queries.org_guid(org, "--org")
        results = input_files.submit_file(
            relay, operation, file, org, house=house, ignore=ignore, adopt=adopt, force=force
        )
        counts, rows = _count_results(results, file.name, as_json=as_json)
        if returned and rows:
            FileSubmissions(refused=rows).write_refused(returned, kind=kind, language=language)
        if dry_run:
            counts["requests"] = len(relay.write_requests(operation, dry_run))

    if as_json:
        output.json_line(dict(counts))
    elif dry_run:
        output.say(
            f"{counts['requests']} requests written to {dry_run}, {counts['refused']} refused"
        )
    else:
        output.say(", ".join(f"{number} {name}" for name, number in counts.items()))
    if counts["refused"]:
        sys.exit(1)


def _count_results(
    results: Iterable[InputResult], file_name: str, *, as_json: bool
) -> tuple[Counter[str], list[RefusedRow]]:
    """Count the records as they are stored, and name those that are refused or repeated."""
    counts = Counter({"new": 0, "unchanged": 0, "refused": 0})
    rows: list[RefusedRow] = []
    last_seen_at: dict[tuple[str, str], str] = {}
    try:
        for each in results:
            if not isinstance(result := each.result, Item):
                counts["refused"] += 1
                rows += [result] if isinstance(result, RefusedRow) else []
                input_files.name_refusal(file_name, each, as_json=as_json)
                continue
            counts["new" if result.new else "unchanged"] += 1
            if result.new and (earlier := last_seen_at.get((result.org, result.key))):
                repeat = f"key {result.key!r} is also on {earlier}; this is the newer"
                output.say(f"{file_name}, {each.location}: {repeat}", err=True)
            last_seen_at[result.org, result.key] = each.location
    except (KeyboardInterrupt, StorageError):
        output.say(f"Stopped after {counts.total()} records. Submit the file again.", err=True)
        raise
    return counts, rows
