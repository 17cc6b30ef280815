"""`gisrelay pull`: writes what GIS holds to a file of records."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from gisrelay import Gap
from gisrelay.cli import output
from gisrelay.cli.common import open_relay
from gisrelay.cli.options import config_option, json_option, language_option
from gisrelay.cli.surveying import name_gaps, showing_progress, survey_options
from gisrelay.domain.catalogue import CommandPhrase, Language


@click.command()
@click.argument("operation")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@survey_options
@language_option
@json_option
@config_option
def pull(
    operation: str,
    file: Path,
    org: str,
    house: str | None,
    period: str | None,
    fresh: bool,
    language: Language,
    as_json: bool,
) -> None:
    """Write what GIS holds as records, to a new .jsonl, .xlsx or .csv FILE.

    Submitting the file gives each row its key, and sends only the records that you have edited.
    The period is the present month by default. It needs no worker. The exit code is 1 if a house
    or a row could not be pulled. If it is stopped, the same command carries on.

    \b
    Example:
      gisrelay pull importAccountData accounts.xlsx --org GUID
    """
    with open_relay() as relay, showing_progress() as show:
        done = relay.org(org).pull(
            operation,
            file,
            house=house,
            period=period,
            fresh=fresh,
            language=language,
            on_progress=show,
        )
    if as_json:
        summary = {"file": done.path and str(done.path), "records": done.records}
        named = {"gaps": _as_json(done.gaps), "notes": _as_json(done.notes)}
        output.json_line(summary | {"period": done.period or None} | named)
    elif not done.path:
        output.tell(CommandPhrase.NOTHING_PULLED())
    elif done.period:
        output.tell(
            CommandPhrase.PULLED_MONTH(period=done.period, file=str(file), count=done.records)
        )
    else:
        output.tell(CommandPhrase.PULLED(file=str(file), count=done.records))
    name_gaps(done.notes, CommandPhrase.NOTE(), done.addresses)
    name_gaps(done.gaps, CommandPhrase.NOT_PULLED(), done.addresses)
    sys.exit(0 if done.is_whole else 1)


def _as_json(gaps: Sequence[Gap]) -> list[dict[str, str | None]]:
    return [{"house": n.house or None, "key": n.key, "reason": str(n.reason)} for n in gaps]
