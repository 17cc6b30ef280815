"""`gisrelay outcomes`: shows the feed of final outcomes."""

import click

from gisrelay.api.json_forms import outcome_json
from gisrelay.cli import output
from gisrelay.cli.common import open_existing
from gisrelay.cli.options import after_option, config_option, json_option, language_of, org_option
from gisrelay.domain.catalogue import Language


@click.command()
@after_option
@org_option
@language_of("the hints")
@json_option
@config_option
def outcomes(after: int | None, org: str | None, language: Language, as_json: bool) -> None:
    """Show the final outcome of every item, once each, in the order in which they were reached.

    Keep the last cursor that you have dealt with, and give it as --after next time. A cursor that
    was lost in a restore from backup is an error.
    """
    with open_existing() as relay:
        owner = None if org is None else relay.queries.org_guid(org, "--org")
        found = (each for each in relay.outcomes(after) if owner in (None, each.org))
        if as_json:
            for each in found:
                output.json_line(outcome_json(each, language))
            return
        rows = [
            [n.cursor, n.operation, n.key, n.item, n.status, n.gis_id, output.listed(n.errors)]
            for n in found
        ]
    if rows:
        output.table(["cursor", "operation", "key", "item", "status", "GIS id", "why"], rows)
    else:
        output.say("No new outcomes.")
