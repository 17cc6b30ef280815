"""`gisrelay submit`: stores the records of a file."""

import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from gisrelay import settings
from gisrelay.adapters.sheets.files import is_spreadsheet, kind_to_write
from gisrelay.api.submitting import Item
from gisrelay.cli import file_submission, output
from gisrelay.cli.common import open_relay
from gisrelay.cli.file_submission import InputResult
from gisrelay.cli.options import (
    config_option,
    config_path,
    json_option,
    language_option,
    reading_options,
)
from gisrelay.domain.catalogue import CommandPhrase, Language, Text
from gisrelay.domain.errors import StorageError
from gisrelay.sheets.options import SheetOptions
from gisrelay.sheets.submitting import FileSubmissions, RefusedRow
from gisrelay.wiring import assemble_for_dry_run


@click.command()
@click.argument("named", metavar="[OPERATION]", nargs=-1)
@click.argument("path", metavar="FILE")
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
    named: tuple[str, ...],
    path: str,
    org: str | None,
    dry_run: Path | None,
    adopt: bool,
    force: bool,
    refused: Path | None,
    language: Language,
    as_json: bool,
    **reading: Any,
) -> None:
    """Store the records in FILE for delivery by OPERATION.

    FILE is a spreadsheet, a bank's registry or JSON, or is - for JSON on standard input. A
    spreadsheet's headings tell its OPERATION, which may also be a template's name. Records that
    have not changed cost nothing. Each bad one is named and the rest are stored; the exit code is
    then 1.

    \b
    Example:
      gisrelay submit importAccountData accounts.jsonl
      gisrelay submit readings.xlsx --set Дата=20.12.2026 --refused mend.xlsx
    """
    if named[1:]:
        raise file_submission.usage_error(CommandPhrase.ONE_FILE())
    if refused and not is_spreadsheet(path):
        raise file_submission.usage_error(CommandPhrase.ONLY_FOR_SPREADSHEETS(options="--refused"))
    kind = kind_to_write(str(refused)) if refused else "xlsx"
    with (
        file_submission.opened_or_stdin(path) as file,
        output.new_file(refused) if refused else nullcontext() as returned,
        assemble_for_dry_run(settings.load(config_path(), {}))
        if dry_run
        else open_relay() as relay,
    ):
        org = None if org is None else relay.queries.org_guid(org, "--org")
        operation, results = file_submission.submit_file(
            relay, "".join(named), file, org, SheetOptions(**reading), adopt=adopt, force=force
        )
        counts, rows = _count_results(results, file.name, as_json=as_json)
        if returned and rows:
            FileSubmissions(refused=rows).write_refused(returned, kind=kind, language=language)
        if dry_run:
            counts["requests"] = len(relay.write_requests(operation, dry_run))

    if as_json:
        output.json_line(dict(counts))
    elif dry_run:
        written = {"requests": counts["requests"], "refused": counts["refused"]}
        output.tell(CommandPhrase.DRY_RUN(folder=str(dry_run), **written))
    else:
        output.tell(CommandPhrase.COUNTS(**counts))
    if counts["refused"]:
        sys.exit(1)


def _count_results(
    results: Iterable[InputResult], file_name: str, *, as_json: bool
) -> tuple[Counter[str], list[RefusedRow]]:
    """Count the records as they are stored, and name those that are refused or repeated."""
    counts = Counter({"new": 0, "unchanged": 0, "refused": 0})
    rows: list[RefusedRow] = []
    last_seen_at: dict[tuple[str, str], Text] = {}
    try:
        for each in results:
            if not isinstance(result := each.result, Item):
                counts["refused"] += 1
                rows += [result] if isinstance(result, RefusedRow) else []
                file_submission.name_refusal(file_name, each, as_json=as_json)
                continue
            counts["new" if result.new else "unchanged"] += 1
            if result.new and (earlier := last_seen_at.get((result.org, result.key))):
                cause = CommandPhrase.KEY_AGAIN(key=result.key, earlier=earlier)
                repeat = CommandPhrase.IN_FILE(file=file_name, where=each.location, cause=cause)
                output.tell(repeat, err=True)
            last_seen_at[result.org, result.key] = each.location
    except (KeyboardInterrupt, StorageError):
        output.tell(CommandPhrase.STOPPED(count=counts.total()), err=True)
        raise
    return counts, rows
