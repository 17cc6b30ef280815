"""`gisrelay console`: serves the web console."""

import os
import secrets
from collections.abc import Collection, Mapping
from time import sleep
from typing import TYPE_CHECKING

import click

from gisrelay.cli import output
from gisrelay.cli.common import open_existing, stop_requests
from gisrelay.cli.options import options, source_options
from gisrelay.domain.values import GUID
from gisrelay.relay import Relay

if TYPE_CHECKING:
    from flask import Blueprint

TOKEN_VARIABLE = "GISRELAY_CONSOLE_TOKEN"

_LOOPBACK = "127.0.0.1"
_EXPOSED = (
    "Warning: this can be reached from other machines, over plain HTTP. Anyone on the network "
    "between them can read personal data, take a token, and act with it. Prefer an SSH tunnel, or "
    "a proxy with TLS."
)


def _names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """Parse each --name into an organisation's GUID and the name to show."""
    names = dict(each.partition("=")[::2] for each in given)
    if not all(GUID.fullmatch(org) and name for org, name in names.items()):
        raise click.BadParameter("it must be an orgPPAGUID, then =, then the name")
    return names


console_options = options(
    click.option("--host", default=_LOOPBACK, show_default=True, help="The address to listen on."),
    click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=8765,
        help="0 takes a free one.  [default: 8765]",
    ),
    click.option(
        "--allow-host",
        "hosts",
        metavar="NAME",
        multiple=True,
        help="Another name that browsers reach the console by.",
    ),
    click.option(
        "--name",
        "names",
        metavar="GUID=NAME",
        multiple=True,
        callback=_names,
        help="Show an organisation by this name in the console.",
    ),
    click.option(
        "--org",
        "orgs",
        metavar="ORG",
        multiple=True,
        help="Limit the console to this organisation, by its GUID or name. May be repeated.",
    ),
)


@click.command()
@console_options
@click.option("--read-only", is_flag=True, help="Open the database read-only, and offer no action.")
@source_options
def console(
    host: str,
    port: int,
    hosts: tuple[str, ...],
    names: dict[str, str],
    orgs: tuple[str, ...],
    read_only: bool,
) -> None:
    """Serve the web console, until SIGTERM or Ctrl-C.

    It prints a link with a random token, or takes the token from $GISRELAY_CONSOLE_TOKEN.
    It delivers nothing itself, so keep `gisrelay run` going.
    """
    with open_existing(read_only=read_only) as relay, stop_requests() as stops:
        serve_until_stopped(relay, stops, host, port, hosts, names, console_orgs(relay, orgs))


def console_orgs(relay: Relay, given: Collection[str]) -> list[str] | None:
    """Return the orgPPAGUIDs that --org names, or None for all."""
    return [relay.queries.org_guid(org, "--org") for org in given] or None


def warn_if_exposed(host: str) -> None:
    """Print a warning unless that host is a loopback address."""
    from gisrelay.web.server import LOOPBACK_NAMES

    if host not in LOOPBACK_NAMES:
        output.say(_EXPOSED, err=True)


def given_token() -> str | None:
    """Return the console's token, if the environment has one."""
    from gisrelay.console.app import MIN_SECRET_LENGTH

    given = os.environ.get(TOKEN_VARIABLE)
    if given is not None and len(given) < MIN_SECRET_LENGTH:
        raise click.UsageError(f"${TOKEN_VARIABLE} needs {MIN_SECRET_LENGTH} characters or more")
    return given


def serve_until_stopped(
    relay: Relay,
    stops: list[int],
    host: str = _LOOPBACK,
    port: int = 0,
    hosts: Collection[str] = (),
    names: Mapping[str, str] | None = None,
    orgs: Collection[str] | None = None,
    more_pages: "Blueprint | None" = None,
) -> None:
    """Serve that relay's console until a stop is requested."""
    from gisrelay.console import standalone

    given = given_token()
    token = given or secrets.token_urlsafe(24)
    app = standalone.token_app(relay, token, [host, *hosts], names, orgs)
    if more_pages:
        app.register_blueprint(more_pages)
    with standalone.serve(app, host, port) as url:
        warn_if_exposed(host)
        shown = f"${TOKEN_VARIABLE}" if given else token
        click.echo(f"The console is open, until Ctrl-C, at\n{url}?token={shown}", err=True)
        while not stops:
            sleep(0.1)
