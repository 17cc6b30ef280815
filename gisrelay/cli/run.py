"""`gisrelay run`: runs a worker."""

import time

import click
from prometheus_client import CollectorRegistry, start_http_server

from gisrelay.cli import output, status
from gisrelay.cli.common import open_relay, stop_requests
from gisrelay.cli.options import config_option, json_option
from gisrelay.domain.record.events import Status
from gisrelay.relay import Relay

_SIGNAL_CHECK_SECONDS = 0.1
_REDRAW_SECONDS = 1.0


@click.command()
@click.option(
    "--until-idle",
    is_flag=True,
    help="Exit once what is left is paused, needs an operator, or hangs in GIS.",
)
@click.option(
    "--metrics-port", type=click.IntRange(1, 65535), help="Serve Prometheus's metrics on this port."
)
@click.option(
    "--metrics-host", default="127.0.0.1", show_default=True, help="The address for that."
)
@json_option
@config_option
def run(until_idle: bool, metrics_port: int | None, metrics_host: str, as_json: bool) -> None:
    """Deliver what has been submitted, until SIGTERM or Ctrl-C.

    The log goes to standard error, and the final counts to standard output. It is safe to stop
    or kill this at any moment: the next run carries on.
    """
    with stop_requests() as stops, output.logging_to_stderr(), open_relay() as relay:
        if metrics_port:
            registry = CollectorRegistry()
            registry.register(relay.metrics)
            start_http_server(metrics_port, metrics_host, registry)
        deliver(relay, stops, until_idle=until_idle)
        status.show_summary(relay.summary(), as_json=as_json, known=relay.queries.directory())


def deliver(relay: Relay, stops: list[int], *, until_idle: bool) -> None:
    """Run the relay's worker until it ends or a stop is requested."""
    with output.progress() as bar:
        task = bar.add_task("Delivering", total=None)
        redraw_at = 0.0
        relay.start(until_idle=until_idle)
        while not stops and not relay.wait(_SIGNAL_CHECK_SECONDS):
            if not bar.disable and time.monotonic() >= redraw_at:
                summary = relay.summary()
                total = sum(summary[status] for status in Status)
                waiting = summary[Status.PENDING] + summary[Status.UNKNOWN]
                bar.update(task, total=total, completed=total - waiting)
                redraw_at = time.monotonic() + _REDRAW_SECONDS
        relay.stop()
