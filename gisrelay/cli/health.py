"""`gisrelay health`: says whether records can be delivered."""

import sys
from dataclasses import asdict

import click

from gisrelay.application.queries.health import Health
from gisrelay.cli import output
from gisrelay.cli.common import open_existing
from gisrelay.cli.options import (
    config_option,
    json_option,
)
from gisrelay.domain.errors import StorageError


@click.command()
@json_option
@config_option
def health(as_json: bool) -> None:
    """Exit with 1 unless a worker is alive and can write, and work is not all paused."""
    try:
        with open_existing() as relay:
            found = relay.health()
    except StorageError as error:
        found = Health(ok=False, problems=[str(error)])
    if as_json:
        output.json_line(asdict(found))
    else:
        output.say(output.listed(found.problems) or f"Healthy. Workers: {', '.join(found.workers)}")
    if not found.ok:
        sys.exit(1)
