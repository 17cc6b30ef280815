"""`gisrelay orgs`, `houses` and `book`: ask GIS for the things that other commands name."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import click

from gisrelay import KnownHouse, KnownOrg, Listing, UnreadSource
from gisrelay.cli import output
from gisrelay.cli.common import open_relay
from gisrelay.cli.options import config_option, json_option
from gisrelay.domain.links import BOOK_GROUPS


@click.command()
@json_option
@config_option
def orgs(as_json: bool) -> None:
    """List the organisations that have given us rights, have records, or are in the settings.

    Their names are kept, and from then on serve wherever an orgPPAGUID does. No worker need be
    running, and no record is sent.
    """
    with output.logging_to_stderr(), open_relay() as relay:
        found = relay.orgs()
    rows = ([each.guid, each.name, ", ".join(each.sources)] for each in found)
    if_empty = "No organisations are known. Name your own in the settings, under [names]."
    _show(found, ["orgPPAGUID", "name", "known from"], rows, if_empty, as_json=as_json)


@click.command()
@click.option("--org", metavar="ORG", required=True, help="The organisation's GUID or name.")
@json_option
@config_option
def houses(org: str, as_json: bool) -> None:
    """List an organisation's houses: those under its contracts, its records and the settings.

    Their addresses are kept, and from then on serve wherever a FIAS GUID does. No worker need be
    running, and no record is sent.
    """
    with output.logging_to_stderr(), open_relay() as relay:
        found = relay.houses(org)
    rows = ([each.guid, each.address, ", ".join(each.sources)] for each in found)
    if_empty = "No houses are known."
    _show(found, ["FIAS GUID", "address", "known from"], rows, if_empty, as_json=as_json)


@click.command()
@click.argument("number", metavar="N")
@click.option("--org", metavar="ORG", help="For a book that each organisation keeps for itself.")
@click.option(
    "--group",
    type=click.Choice(BOOK_GROUPS),
    default=BOOK_GROUPS[0],
    show_default=True,
    help="The book's group.",
)
@json_option
@config_option
def book(number: str, org: str | None, group: str, as_json: bool) -> None:
    """List the codes and names that are in force in reference book N.

    \b
    Example:
      gisrelay book 2
      gisrelay book 51 --org ORG
    """
    with output.logging_to_stderr(), open_relay() as relay:
        elements = relay.book(number, org=org, group=group)
    if as_json:
        for each in elements:
            output.json_line(asdict(each))
    elif elements:
        output.table(
            ["code", "name", "within"], ([each.code, each.name, each.parent] for each in elements)
        )
    else:
        output.say("GIS has no such book, or it has no element in force.")


def _show(
    found: Listing[KnownOrg] | Listing[KnownHouse],
    headings: Sequence[str],
    rows: Iterable[Sequence[object]],
    if_empty: str,
    *,
    as_json: bool,
) -> None:
    """Print a list as JSON lines or as a table, and then its unread sources."""
    if as_json:
        for each in found:
            output.json_line(asdict(each))
    elif found.items:
        output.table(headings, rows)
    else:
        output.say(if_empty)
    _show_unread(found.unread, as_json=as_json)


def _show_unread(unread: Sequence[UnreadSource], *, as_json: bool) -> None:
    """Say which sources could not be read. A program is told too, after the list's last line."""
    for each in unread:
        effect = "The list may be incomplete" if each.essential else "Note"
        output.say(f"{effect}: {each}", err=True)
        if as_json:
            line = {"unread": each.operation, "reason": each.reason, "essential": each.essential}
            output.json_line(line)
