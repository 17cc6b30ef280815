"""`gisrelay doctor`: checks the set-up."""

import sys
from dataclasses import asdict

import click

from gisrelay.cli import output
from gisrelay.cli.options import config_option, config_path, json_option
from gisrelay.doctor import Verdict, examine


@click.command()
@click.option("--offline", is_flag=True, help="Make no call.")
@json_option
@config_option
def doctor(offline: bool, as_json: bool) -> None:
    """Check the settings, schemas, database, signer, certificates and connection.

    It changes nothing, and asks GIS only for a public reference book. The exit code is 1 if a
    check fails.
    """
    verdicts = set()
    for check in examine(config_path(), offline=offline):
        verdicts.add(check.verdict)
        if as_json:
            output.json_line(asdict(check))
            continue
        output.say(f"{check.verdict:8}{check.name}: {check.detail}")
        if check.advice:
            output.say(f"{'':8}{check.advice}")
    if Verdict.FAILED in verdicts:
        sys.exit(1)
