"""`gisrelay incoming`: shows residents' readings, debt requests and payments."""

from dataclasses import asdict

import click

from gisrelay.cli import output
from gisrelay.cli.common import open_relay
from gisrelay.cli.options import after_option, config_option, json_option, org_option


@click.command()
@after_option
@org_option
@json_option
@config_option
def incoming(after: int | None, org: str | None, as_json: bool) -> None:
    """Show the readings, debt requests and payments that a worker has fetched, each once.

    The setting [incoming] says for which organisations it fetches them.
    """
    rows = []
    with open_relay() as relay:
        owner = None if org is None else relay.queries.org_guid(org, "--org")
        for each in (each for each in relay.incoming(after) if owner in (None, each.org)):
            if as_json:
                output.json_line(asdict(each))
                continue
            values = [
                v
                for name, v in each.data.items()
                if name.startswith("MeteringValue") and isinstance(v, str)
            ]
            about = f"due {output.local_time(each.due)}" if each.due else " ".join(values)
            if each.amount is not None:
                about = f"{each.amount} RUB{' annulled' if each.annulled else ''}"
            rows.append(
                [
                    each.cursor,
                    output.local_time(each.received),
                    each.feed,
                    each.key or each.bill or each.account or each.gis_id,
                    about,
                ]
            )
    if rows:
        output.table(["cursor", "received", "feed", "of", ""], rows)
    elif not as_json:
        output.say("Nothing has come in.")
