"""`gisrelay errors`: explains GIS's error codes."""

import click

from gisrelay.cli import output
from gisrelay.cli.options import json_option, language_of
from gisrelay.domain.codes import known
from gisrelay.domain.error_table import ERRORS
from gisrelay.domain.errors import NotFoundError


@click.command()
@click.argument("code", required=False)
@language_of("the hints")
@json_option
def errors(code: str | None, language: str, as_json: bool) -> None:
    """Explain an error code of GIS's, or all that gisrelay knows."""
    table = ERRORS
    if code is not None:
        code = {name.upper(): name for name in ERRORS}.get(
            code.strip().upper(), code.strip().upper()
        )
        if (entry := known(code)) is None:
            raise NotFoundError(
                f"{code:.40} is not a code that gisrelay knows. On one item it is a rejection; "
                "on a whole message it leaves the items in doubt"
            )
        table = {code: entry}
    if as_json:
        for name, entry in table.items():
            output.json_line({"code": name, "class": entry.meaning, "en": entry.en, "ru": entry.ru})
    else:
        rows = ([name, entry.meaning, getattr(entry, language)] for name, entry in table.items())
        output.table(["code", "class", "hint"], rows)
