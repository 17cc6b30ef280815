"""`gisrelay init`: writes a settings file."""

import os
from importlib.resources import files
from pathlib import Path

import click

from gisrelay import settings
from gisrelay.cli import output
from gisrelay.cli.options import config_option, config_path


@click.command()
@config_option
def init() -> None:
    """Write a commented settings file."""
    path = config_path() or Path(os.environ.get(settings.VARIABLE) or settings.FILE_NAME)
    with path.open("xb") as file:
        file.write(files("gisrelay").joinpath("template.toml").read_bytes())
    output.say(f"Wrote {path}. Set gis.url and gis.schemas in it, then `gisrelay submit`.")
