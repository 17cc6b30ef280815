"""`gisrelay rejected`: writes the rejected records to a spreadsheet."""

from pathlib import Path

import click

from gisrelay.adapters.sheets.files import kind_to_write
from gisrelay.cli import output
from gisrelay.cli.common import open_existing
from gisrelay.cli.options import (
    config_option,
    file_argument,
    house_option,
    language_option,
    operation_option,
    options,
    org_option,
)
from gisrelay.domain.catalogue import CommandPhrase, Language
from gisrelay.sheets.returning import write_rows


@click.command()
@file_argument
@options(org_option, house_option, operation_option, language_option, config_option)
def rejected(
    file: Path, org: str | None, house: str | None, operation: str | None, language: Language
) -> None:
    """Write the rejected records to a new .xlsx or .csv FILE, as they were submitted.

    Each row gets its reason. Mend the rows and submit the file. A row that you leave unchanged
    is not sent again: `retry` does that.
    """
    kind = kind_to_write(str(file))
    with open_existing() as relay, output.new_file(file) as stream:
        rows = list(relay.results(status="rejected", org=org, house=house, operation=operation))
        count = write_rows(relay, rows, stream, kind=kind, language=language) if rows else 0
    if not count:
        output.tell(CommandPhrase.NONE_REJECTED())
        return
    output.tell(CommandPhrase.REJECTED_WRITTEN(count=count, file=str(file)))
    if kind == "csv":
        output.tell(CommandPhrase.CSV_LOSES_ZEROS())
