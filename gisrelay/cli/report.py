"""`gisrelay report`: says whether a house's records of a month were placed on time."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Literal

import click

from gisrelay import Report
from gisrelay.application.queries.house_report import in_moscow
from gisrelay.cli import output
from gisrelay.cli.common import open_existing
from gisrelay.cli.options import json_option, language_option, source_options, terminal_language
from gisrelay.domain.catalogue import CONSOLE_PAGES, REPORT_WORDS, DeadlinePhrase, Language
from gisrelay.domain.errors import SheetError
from gisrelay.domain.timeliness.contents import OPERATIONS, RecordKind

_Kind = Literal["xlsx", "csv", "html"]

_KINDS: dict[str, _Kind] = {
    ".xlsx": "xlsx",
    ".csv": "csv",
    ".html": "html",
}
_COLUMNS = ("operation", "key", "status", "due", "accepted_at", "timeliness", "remarks")


@click.command()
@click.option("--org", required=True, help="The organisation, by orgPPAGUID or name.")
@click.option("--house", required=True, help="The house, by FIAS GUID or address.")
@click.option("--period", required=True, metavar="MONTH", help="The month, such as 2026-11.")
@click.option(
    "-o",
    "--output",
    "to",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a new file: a table as .xlsx or .csv, or evidence as .html.",
)
@language_option
@json_option
@source_options
def report(
    org: str, house: str, period: str, to: Path | None, language: Language, as_json: bool
) -> None:
    """Show each record's deadline and time of acceptance, and the accounts with no bill.

    It needs no worker, and calls nobody. `audit verify FILE` checks an .html file with no database.

    \b
    Example:
      gisrelay report --org GUID --house GUID --period 2026-11 -o november.xlsx
    """
    if (kind := _KINDS.get(to.suffix.lower()) if to else "xlsx") is None:
        raise SheetError(DeadlinePhrase.NAME_TO_WRITE(name=str(to)))
    with open_existing() as relay, output.new_file(to) if to else nullcontext() as file:
        if file:
            found = relay.org(org).write_report(house, period, file, kind=kind, language=language)
        else:
            found = relay.org(org).report(house, period)
        labels = relay.queries.operation_labels(terminal_language())

    words = REPORT_WORDS.templates(terminal_language())
    if as_json:
        _as_json(found)
    else:
        output.say(f"{found.address or found.house}, {found.period}")
        for name, count in found.counts.items():
            told = words["in_all"].format(**count._asdict(), of=count.expected)
            output.say(f"{words['kinds'][name]}: {told}")
        if to:
            output.say(words["wrote"].format(name=to))
        else:
            _as_tables(found, dict(labels), terminal_language())
    if found.has_houseless:
        output.say(words["houseless"], err=True)


def _as_json(found: Report) -> None:
    for line in found.lines:
        output.json_line(asdict(line))
    for kind, status, some in (
        (RecordKind.ACCOUNTS, "no-bill", found.no_bill),
        (RecordKind.METERS, "no-reading", found.no_reading),
    ):
        for each in some:
            output.json_line(
                {"operation": OPERATIONS[kind], "key": each.key, "status": status}
                | dict.fromkeys(("due", "accepted_at", "on_time"))
                | {"number": each.number, "submitted": each.submitted and each.submitted.key}
            )


def _as_tables(found: Report, labels: dict[str, str], language: Language) -> None:
    words = REPORT_WORDS.templates(language)
    statuses = CONSOLE_PAGES.templates(language)["statuses"]
    rows = [
        [
            labels.get(line.operation, line.operation),
            line.key,
            statuses[line.status],
            in_moscow(line.due, language),
            in_moscow(line.accepted_at, language),
            words["timeliness"][line.timeliness],
            " ".join(line.remarks(language)),
        ]
        for line in found.lines
    ]
    if rows:
        output.say()
        output.table([words["columns"][name] for name in _COLUMNS], rows)
        output.say(words["about_times"])
    for title, some in (("no_bill", found.no_bill), ("no_reading", found.no_reading)):
        if some:
            output.say(f"\n{words[title]}")
            output.table(
                [words["columns"][name] for name in ("key", "number", "submitted")],
                ([each.key, each.number, each.submitted and each.submitted.key] for each in some),
            )
