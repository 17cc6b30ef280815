"""`gisrelay results`: shows what became of each record."""

from collections import defaultdict
from contextlib import closing
from typing import Unpack

import click

from gisrelay.api.json_forms import outcome_json
from gisrelay.application.queries.filters import Where
from gisrelay.application.queries.reports import Outcome
from gisrelay.cli import output
from gisrelay.cli.common import open_relay
from gisrelay.cli.options import config_option, filter_options, json_option, language_of
from gisrelay.domain.catalogue import Language
from gisrelay.domain.codes import hints as hints_for
from gisrelay.domain.errors import NotFoundError


@click.command()
@click.argument("key", required=False)
@filter_options
@click.option("--drifted", is_flag=True, help="Only records that GIS now shows otherwise.")
@language_of("the reasons and hints")
@json_option
@config_option
def results(
    key: str | None, drifted: bool, language: Language, as_json: bool, **where: Unpack[Where]
) -> None:
    """Show what became of each record, or of the one with KEY."""
    rows: dict[str, list[list[object]]] = defaultdict(list)
    hints: dict[str, str] = {}
    found = False
    with open_relay() as relay, closing(relay.results(key, language=language, **where)) as outcomes:
        known = relay.queries.directory()
        for outcome in (each for each in outcomes if each.drift or not drifted):
            found = True
            if as_json:
                output.json_line(outcome_json(outcome, language))
            else:
                hints |= {e.code: hint for e in outcome.errors for hint in hints_for([e], language)}
                rows[f"{outcome.operation} of {known.orgs.beside(outcome.org)}"].append(
                    _row(outcome)
                )
    if key is not None and not found:
        raise NotFoundError(f"there is no record with the key {key!r} that fits the filter")
    if not found and not as_json:
        output.say("No records.")
    for number, (heading, group) in enumerate(rows.items()):
        output.say(f"\n{heading}" if number else heading)
        output.table(["key", "status", "GIS id", "basis", "why"], group)
    for number, (code, hint) in enumerate(sorted(hints.items())):
        output.say(f"{code}: {hint}" if number else f"\n{code}: {hint}")


def _row(outcome: Outcome) -> list[object]:
    why = "; ".join(filter(None, [outcome.reason, output.listed(outcome.errors)]))
    return [outcome.key, outcome.status, outcome.gis_id, outcome.basis, why]
