"""`init`, `submit` and `run`."""

import io
import os
import sys
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from importlib.resources import files
from pathlib import Path

import click
from prometheus_client import CollectorRegistry, start_http_server

from gisrelay import settings
from gisrelay.adapters.sheets.files import is_spreadsheet, kind_to_write
from gisrelay.api.dry_run import write_requests
from gisrelay.api.submitting import Item
from gisrelay.cli import output, sheets, status, submit_file
from gisrelay.cli.common import config_option, config_path, json_option, open_relay, stop_requests
from gisrelay.domain.errors import StorageError
from gisrelay.domain.record.events import Status
from gisrelay.domain.values import guid
from gisrelay.relay import Relay
from gisrelay.sheets.submitting import FileSubmissions, RefusedRow
from gisrelay.sheets.table import Language
from gisrelay.wiring import assemble

_SIGNAL_CHECK_SECONDS = 0.1
_REDRAW_SECONDS = 1.0


@click.command()
@config_option
def init() -> None:
    """Write a commented settings file."""
    path = config_path() or Path(os.environ.get(settings.VARIABLE) or settings.FILE_NAME)
    with path.open("xb") as file:
        file.write(files("gisrelay").joinpath("template.toml").read_bytes())
    output.say(f"Wrote {path}. Set gis.url and gis.schemas in it, then `gisrelay submit`.")


@click.command()
@click.argument("operation")
@click.argument("file", type=click.File("rb"))
@click.option("--org", metavar="GUID", help="The orgPPAGUID for lines that name none.")
@click.option(
    "--dry-run",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Store nothing; write the requests to DIR/*.xml.",
)
@click.option(
    "--adopt", is_flag=True, help="Send nothing: give each key to the row that GIS holds already."
)
@sheets.reading_options
@click.option(
    "--refused",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a spreadsheet's refused rows to this new .xlsx or .csv file.",
)
@sheets.language_option
@json_option
@config_option
def submit(
    operation: str,
    file: io.BufferedReader,
    org: str | None,
    dry_run: Path | None,
    adopt: bool,
    house: str | None,
    ignore: tuple[str, ...],
    refused: Path | None,
    language: Language,
    as_json: bool,
) -> None:
    """Store the records in FILE for delivery by OPERATION.

    FILE is a spreadsheet (.xlsx, .csv, .tsv, .txt), or has one JSON object a line, or is - for
    standard input. Records that have not changed cost nothing. Each bad one is named and the rest
    are stored; the exit code is then 1.

    \b
    Example:
      gisrelay submit importAccountData accounts.jsonl
      gisrelay submit importMeteringDeviceValues readings.xlsx --refused mend.xlsx
    """
    org = None if org is None else guid(org, "--org")
    if refused and not is_spreadsheet(file.name):
        raise click.UsageError("--refused is for spreadsheets")
    kind = kind_to_write(str(refused)) if refused else "xlsx"
    with (
        sheets.new_file(refused) if refused else nullcontext() as returned,
        assemble(settings.load(config_path(), {}), in_memory=True)
        if dry_run
        else open_relay() as relay,
    ):
        fed = submit_file.submit_file(
            relay, operation, file, org, house=house, ignore=ignore, adopt=adopt
        )
        counts, rows = _progress_log(fed, file.name, as_json=as_json)
        if returned and rows:
            FileSubmissions(refused=rows).write_refused(returned, kind=kind, language=language)
        if dry_run:
            counts["requests"] = len(write_requests(relay.ports, operation, dry_run))

    if as_json:
        output.json_line(dict(counts))
    elif dry_run:
        output.say(
            f"{counts['requests']} requests written to {dry_run}, {counts['refused']} refused"
        )
    else:
        output.say(", ".join(f"{number} {name}" for name, number in counts.items()))
    if counts["refused"]:
        sys.exit(1)


def _progress_log(
    fed: Iterable[submit_file.Fed], file_name: str, *, as_json: bool
) -> tuple[Counter[str], list[RefusedRow]]:
    """Count the records as they are stored, and name those that are refused or repeated."""
    counts = Counter({"new": 0, "unchanged": 0, "refused": 0})
    rows: list[RefusedRow] = []
    last_places: dict[tuple[str, str], str] = {}
    try:
        for each in fed:
            if not isinstance(result := each.result, Item):
                counts["refused"] += 1
                rows += [result] if isinstance(result, RefusedRow) else []
                submit_file.name_refusal(file_name, each, as_json=as_json)
                continue
            counts["new" if result.new else "unchanged"] += 1
            if result.new and (earlier := last_places.get((result.org, result.key))):
                repeat = f"key {result.key!r} is also on {earlier}; this is the newer"
                output.say(f"{file_name}, {each.place}: {repeat}", err=True)
            last_places[result.org, result.key] = each.place
    except (KeyboardInterrupt, StorageError):
        output.say(f"Stopped after {counts.total()} records. Submit the file again.", err=True)
        raise
    return counts, rows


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
        work(relay, stops, until_idle=until_idle)
        status.show_summary(relay.summary(), as_json=as_json)


def work(relay: Relay, stops: list[int], *, until_idle: bool) -> None:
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
