"""`gisrelay audit`: `seal`, `verify`, `rebuild` and `export`."""

import sys
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Literal

import click

from gisrelay.audit.auditor import verify_bundle
from gisrelay.audit.flaws import Verification
from gisrelay.cli import output
from gisrelay.cli.common import Commands, open_existing
from gisrelay.cli.options import Time, json_option, language_of, source_options


@click.group(cls=Commands)
def audit() -> None:
    """Prove the log untouched, and give an inspector evidence."""


@audit.command()
@json_option
@source_options
def seal(as_json: bool) -> None:
    """Seal every event so far, and print the anchor.

    Whoever keeps the anchor can later show that none of these events has been changed.
    """
    with open_existing(to_write=True) as relay:
        anchor = relay.audit.seal()
    if as_json:
        output.json_line({"anchor": anchor})
    else:
        output.say(
            f"Sealed. Keep this anchor where the database's users cannot change it: {anchor}"
        )


@audit.command()
@click.argument(
    "bundle", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--anchor", metavar="ANCHOR", help="One that was printed by `audit seal` earlier.")
@json_option
@source_options
def verify(bundle: Path | None, anchor: str | None, as_json: bool) -> None:
    """Check the database, or an evidence BUNDLE, and name the first event that is wrong.

    A bundle needs no database and no settings. The exit code is 1 if anything is wrong.
    """
    with output.progress() as bar:
        bar.add_task("Verifying", total=None)
        if bundle:
            found = verify_bundle(bundle, anchor)
        else:
            with open_existing() as relay:
                found = relay.audit.verify(anchor)
    if as_json:
        output.json_line({"ok": found.ok, **asdict(found)})
    else:
        _show_verification(found, has_anchor=anchor is not None)
    if not found.ok:
        sys.exit(1)


@audit.command()
@json_option
@source_options
def rebuild(as_json: bool) -> None:
    """Make every derived table again, from the log and the vault alone.

    Workers and submitters wait meanwhile. Parked work is tried again.
    """
    with open_existing(to_write=True) as relay:
        events = relay.audit.rebuild()
    if as_json:
        output.json_line({"events": events})
    else:
        output.say(f"Rebuilt from {events} events.")


@audit.command()
@click.argument("key", required=False)
@click.option("--org", metavar="ORG", help="The organisation. Without KEY, all its records.")
@click.option("--operation", metavar="NAME", help="Where several have the KEY.")
@click.option("--since", type=Time(), help="Only records with an event from then on.")
@click.option("--until", type=Time(end_of_day=True), help="Only records with an event up to then.")
@language_of("the report", default="ru")
@click.option(
    "--output",
    "-o",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    default="evidence.html",
    show_default=True,
    help="The file to write. It must not exist.",
)
@json_option
@source_options
def export(
    key: str | None,
    org: str | None,
    operation: str | None,
    since: datetime | None,
    until: datetime | None,
    language: Literal["ru", "en"],
    path: Path,
    as_json: bool,
) -> None:
    """Write an evidence bundle for the record KEY, or for an organisation and period.

    It is one HTML file: a report to read or print, with the events and proofs that
    `audit verify FILE` checks. It holds nothing of any other record's content.
    """
    with open_existing() as relay:
        text = relay.audit.export(
            key, org=org, operation=operation, since=since, until=until, language=language
        )
    path.touch(mode=0o600, exist_ok=False)
    path.write_text(text, encoding="utf-8")
    if as_json:
        output.json_line({"file": str(path)})
    else:
        output.say(f"Wrote {path}. It holds personal data.")


def _show_verification(found: Verification, *, has_anchor: bool) -> None:
    if not found.ok:
        first, *others = found.flaws
        output.say(f"NOT VERIFIED. The first thing wrong: {first}")
        for flaw in others:
            output.say(f"  Also: {flaw}")
        return
    output.say(f"Verified {found.events} events, of which {found.sealed} are under a seal.")
    if found.anchor:
        output.say(f"{found.anchored} are fixed by the anchor {found.anchor}.")
    if found.backdated:
        output.say(
            f"WARNING: {found.backdated} are dated before that anchor's seal, but were written "
            f"after it. The first: {found.first_backdated}"
        )
    if not has_anchor:
        output.say(
            "Only an --anchor that was kept elsewhere shows that nothing was rewritten whole."
        )
