"""`gisrelay fake-gis`: serves a fake GIS on loopback."""

import json
import time
from pathlib import Path

import click

from gisrelay import credentials
from gisrelay.adapters.gost.signatures import Signatory
from gisrelay.cli import output
from gisrelay.cli.common import stop_requests
from gisrelay.cli.options import json_option
from gisrelay.domain.errors import SettingsError, SigningError, suggest
from gisrelay.settings import SigningSettings
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis, Fault, serve

schemas_option = click.option(
    "--schemas",
    type=click.Path(path_type=Path),
    default=DEMO_SCHEMAS,
    help="The official package, as a folder or a zip.  [default: gisrelay's own small one]",
)


def _rates(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[Fault, float]:
    """Parse each --fault into a fault and its chance."""
    rates = {}
    for each in given:
        name, _equals, rate = each.partition("=")
        if name not in list(Fault):
            raise click.BadParameter(f"unknown fault {name!r}; {suggest(name, Fault)}")
        rates[Fault(name)] = click.FloatRange(0, 1)(rate or "1")
    return rates


@click.command("fake-gis", epilog=f"Faults: {', '.join(Fault)}.")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, help="0 takes a free one.")
@schemas_option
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
    """Load the certificate and key of --sign-with, and check that they belong together."""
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
    """Return a path as a TOML string, whose escapes are JSON's."""
    return json.dumps(str(path.absolute()), ensure_ascii=False)
