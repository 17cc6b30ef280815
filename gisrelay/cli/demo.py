"""`demo` and `fake-gis`."""

import io
import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path

import click

from gisrelay import credentials
from gisrelay.adapters.gost.signatures import Signatory
from gisrelay.adapters.sheets.files import is_spreadsheet
from gisrelay.api.submitting import Item
from gisrelay.cli import output, serve_console, sheets, status, submit, submit_file
from gisrelay.cli.common import json_option, stop_requests
from gisrelay.domain.errors import SettingsError, SigningError, suggest
from gisrelay.domain.values import Data
from gisrelay.relay import Relay
from gisrelay.settings import SigningSettings
from gisrelay.sheets.reading import likeliest_operation
from gisrelay.simulations import demo as script
from gisrelay.simulations import demo_readings
from gisrelay.simulations.comparison import Comparison, compare
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis, Fault, serve
from gisrelay.simulations.fake_gis.faults import IMPORT

_ANY_ORG = "00000000-0000-4000-8000-000000000001"
_ANY_HOUSE = "00000000-0000-4000-8000-000000000002"

_schemas_option = click.option(
    "--schemas",
    type=click.Path(path_type=Path),
    default=DEMO_SCHEMAS,
    help="The official package, as a folder or a zip.  [default: gisrelay's own small one]",
)


@click.command()
@click.argument("file", type=click.File("rb"), required=False)
@click.option("--org", metavar="GUID", default=_ANY_ORG, help="For lines that name none.")
@sheets.reading_options
@_schemas_option
@click.option("--console", is_flag=True, help="Then leave the result open in the web console.")
@json_option
def demo(
    file: io.BufferedReader | None,
    org: str,
    house: str | None,
    ignore: tuple[str, ...],
    schemas: Path,
    console: bool,
    as_json: bool,
) -> None:
    """Deliver accounts to a flaky fake GIS, then check the report against it.

    It uses made-up accounts, or those in FILE, which may also be a spreadsheet of readings.
    Nothing leaves this machine and nothing is kept. The exit code is 1 if the report is untrue, or
    if FILE has a bad line.
    """
    began = time.monotonic()
    operation = likeliest_operation(file) if file and is_spreadsheet(file.name) else IMPORT
    if operation != IMPORT:
        house = house or _ANY_HOUSE
    with script.stage(schemas) as (relay, gis), stop_requests() as stops:
        if file:
            fed = submit_file.submit_file(relay, operation, file, org, house=house, ignore=ignore)
        else:
            fed = submit_file.submit_lines(
                relay, IMPORT, enumerate(script.accounts(), start=1), org
            )
        submitted, refused = _stored(fed, file.name if file else "", as_json=as_json)
        if refused and schemas == DEMO_SCHEMAS:
            output.say("The demo's own schemas have only everyday fields; see --schemas.", err=True)
        if not submitted:
            raise click.ClickException("there is no record to deliver")
        check = _furnish(gis, relay, operation, submitted)
        submit.work(relay, stops, until_idle=True)
        if stops:
            raise click.Abort
        comparison = check()
        seconds = time.monotonic() - began

        if as_json:
            status.show_summary(relay.summary(), as_json=True)
            output.json_line(
                {"kind": "comparison", **asdict(comparison), "faults": gis.director.played}
            )
        else:
            _tell(relay, gis, operation, list(submitted), comparison, seconds)
        if console:
            relay.start()
            serve_console.keep_open(relay, stops)
    if refused or not comparison.agrees:
        sys.exit(1)


def _stored(
    fed: Iterable[submit_file.Fed], file_name: str, *, as_json: bool
) -> tuple[dict[tuple[str, str], Data], int]:
    """Each stored record's latest version, and the number refused."""
    submitted, refused = {}, 0
    for each in fed:
        if isinstance(each.result, Item) and isinstance(each.record, dict):
            submitted[each.result.org, each.result.key] = each.record
        else:
            refused += 1
            submit_file.name_refusal(file_name, each, as_json=as_json)
    return submitted, refused


def _furnish(
    gis: FakeGis, relay: Relay, operation: str, records: demo_readings.Records
) -> Callable[[], Comparison]:
    """Give GIS what the records name. Returns the check to make once they are delivered."""
    if operation == IMPORT:
        script.furnish(gis, relay)
        return lambda: compare(script.expected(relay), relay.results(), gis)
    meters = demo_readings.install_meters(gis, relay, records)
    return lambda: demo_readings.compare(records, meters, relay, gis)


def _tell(
    relay: Relay,
    gis: FakeGis,
    operation: str,
    keys: list[tuple[str, str]],
    found: Comparison,
    seconds: float,
) -> None:
    noun = "account" if operation == IMPORT else "reading"
    played = ", ".join(f"{fault} x{number}" for fault, number in gis.director.played.items())
    output.say(
        f"{len(keys)} {noun}s went to a fake GIS in {len(gis.requests)} calls, {seconds:.1f} s."
    )
    output.say(f"Its faults: {played}.\n")
    status.show_summary(relay.summary(), as_json=False)

    key, events = script.telling_history(relay, keys, operation)
    output.say(f"\nThe history of {noun} {key}:\n")
    status.show_history(events)

    output.say(f"\nThe fake GIS holds {found.held} {noun}s. Compared with it, field by field:")
    output.say(f"  {found.confirmed} reported truly")
    for name in ("lost", "doubled", "misreported"):
        wrong = getattr(found, name)
        output.say(f"  {len(wrong)} {name}" + (f": {', '.join(wrong[:10])}" if wrong else ""))
    for reason, number in Counter(each.reason for each in relay.results(status="unknown")).items():
        output.say(f"  {number} reported as unknown: {reason}")
    output.say("The report agrees with GIS." if found.agrees else "MISMATCH.")


def _rates(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[Fault, float]:
    rates = {}
    for each in given:
        name, _equals, rate = each.partition("=")
        if name not in list(Fault):
            raise click.BadParameter(f"unknown fault {name!r}; {suggest(name, Fault)}")
        rates[Fault(name)] = click.FloatRange(0, 1)(rate or "1")
    return rates


@click.command("fake-gis", epilog=f"Faults: {', '.join(Fault)}.")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, help="0 takes a free one.")
@_schemas_option
@click.option(
    "--fault",
    "rates",
    metavar="NAME=RATE",
    multiple=True,
    callback=_rates,
    help="Play a fault with that chance, such as lost-ack=0.2. May be repeated.",
)
@click.option("--seed", type=int, default=0, help="Seeds the faults and GIS's ids.")
@click.option("--demand-signatures", is_flag=True, help="Refuse a request that is not signed.")
@click.option(
    "--sign-with",
    nargs=2,
    metavar="CERTIFICATE KEY",
    type=click.Path(path_type=Path),
    help="Sign results with this GOST certificate and its unencrypted key.",
)
@json_option
def fake_gis(
    port: int,
    schemas: Path,
    rates: dict[Fault, float],
    seed: int,
    demand_signatures: bool,
    sign_with: tuple[Path, Path] | None,
    as_json: bool,
) -> None:
    """Serve a fake GIS on loopback, until SIGTERM or Ctrl-C.

    It checks requests against the schemas, and keeps the billing month's records and their files
    in memory. It prints the settings that lead to it. With --json it prints its address and, on
    stopping, every account that it holds.
    """
    gis = FakeGis(schemas, seed=seed, rates=rates)
    gis.demands_signatures = demand_signatures
    gis.sign_result = _signatory(*sign_with).sign if sign_with else None
    with stop_requests() as stops, serve(gis, port) as url:
        if as_json:
            output.json_line({"url": url, "schemas": str(schemas.absolute())})
        else:
            output.say("# A fake GIS is listening. For gisrelay.toml:\n")
            output.say(f'[gis]\nurl = "{url}"\nschemas = {_quoted(schemas)}')
            if sign_with:
                output.say(f"pins = [{_quoted(sign_with[0])}]")
        while not stops:
            time.sleep(0.1)
    if not as_json:
        output.say(
            f"\n# It took {len(gis.requests)} calls and held {len(gis.accounts())} accounts."
        )
        return
    for account in gis.accounts():
        output.json_line({"org": account.org, "gis_id": account.guid, "data": account.data})


def _signatory(certificate: Path, key: Path) -> Signatory:
    try:
        signatory = credentials.signatory(SigningSettings(str(certificate), str(key)))
        signatory.checked_signature(b"a trial")
    except SigningError:
        cause = f"{key} is not the key of {certificate}"
    except SettingsError as error:
        cause = str(error).partition(": ")[2].removesuffix(", so signing.password is needed")
    else:
        return signatory
    raise click.BadParameter(output.printable(cause), param_hint="--sign-with")


def _quoted(path: Path) -> str:
    """As a TOML string, whose escapes are JSON's."""
    return json.dumps(str(path.absolute()), ensure_ascii=False)
