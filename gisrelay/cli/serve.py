"""`gisrelay serve`: runs the worker, the console and the HTTP API in one process."""

import logging
import secrets
import sys

import click

from gisrelay import settings
from gisrelay.cli import output
from gisrelay.cli.common import stop_requests
from gisrelay.cli.console import (
    TOKEN_VARIABLE,
    console_options,
    console_orgs,
    given_token,
    warn_if_exposed,
)
from gisrelay.cli.options import config_option, config_path, json_option
from gisrelay.wiring import assemble

logger = logging.getLogger("gisrelay")


@click.command()
@console_options
@json_option
@config_option
def serve(
    host: str,
    port: int,
    hosts: tuple[str, ...],
    names: dict[str, str],
    orgs: tuple[str, ...],
    as_json: bool,
) -> None:
    """Run the worker, the console and the HTTP API, until SIGTERM or Ctrl-C.

    The API takes the token in $GISRELAY_API_TOKEN, and those of the settings. The console takes
    $GISRELAY_CONSOLE_TOKEN; without that, it opens only by a link that is printed to a terminal.
    The address goes to standard output, and the log to standard error. If the worker dies, the exit
    code is 1.
    """
    from gisrelay.service import Service  # noqa: I001 - first, since it says what to install
    from gisrelay.http_api import tokens

    loaded, given = settings.load(config_path(), {}), given_token()
    # Standard error is a service's log, unless it is a terminal.
    made_up = secrets.token_urlsafe(24) if not given and sys.stderr.isatty() else None
    # It warns of every request that waits for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with stop_requests() as stops, output.logging_to_stderr(), assemble(loaded) as relay:
        admitted = list(tokens.configured_tokens(loaded.api, relay))
        with Service(
            relay,
            tokens=admitted,
            console_token=given or made_up,
            host=host,
            port=port,
            allowed_hosts=hosts,
            console_names=names,
            console_orgs=console_orgs(relay, orgs),
        ) as service:
            warn_if_exposed(host)
            if not admitted:
                logger.warning("the API admits nobody until $%s is set", tokens.VARIABLE)
            if made_up:
                output.say(f"The console is at {service.url}?token={made_up}", err=True)
            elif not given:
                logger.warning("the console admits nobody until $%s is set", TOKEN_VARIABLE)
            if as_json:
                output.json_line({"url": service.url})
            else:
                output.say(f"Serving at {service.url}")
            service.run_until(lambda: stops)
