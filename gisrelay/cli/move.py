"""`gisrelay move`: moves a SQLite database into PostgreSQL."""

from pathlib import Path

import click

from gisrelay import move_to_postgresql, settings
from gisrelay.cli import output
from gisrelay.cli.options import config_option, config_path, json_option


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@json_option
@config_option
def move(file: Path, as_json: bool) -> None:
    """Move the SQLite database FILE into the empty PostgreSQL database of the settings.

    Anchors, cursors and work in progress all carry on. FILE can then be read but not written to,
    so that no forgotten worker sends anything twice. If it fails, repeat it.
    """
    events = move_to_postgresql.move(file, settings.load(config_path(), {}))
    if as_json:
        output.json_line({"events": events})
    else:
        output.say(f"{events} events are moved and verified. {file} still holds personal data.")
