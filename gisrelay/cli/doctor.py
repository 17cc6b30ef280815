"""`doctor` and `inspect`."""

import io
import sys
from dataclasses import asdict
from pathlib import Path

import click

from gisrelay import doctor as examining
from gisrelay.adapters.soap.http import MAX_REPLY_BYTES
from gisrelay.api import inspecting
from gisrelay.api.inspecting import Inspection
from gisrelay.cli import output
from gisrelay.cli.common import config_option, config_path, json_option
from gisrelay.doctor import Verdict
from gisrelay.domain.codes import hints
from gisrelay.domain.errors import RelayError


@click.command()
@click.option("--offline", is_flag=True, help="Make no call.")
@json_option
@config_option
def doctor(offline: bool, as_json: bool) -> None:
    """Check the settings, schemas, database, signer, certificates and connection.

    It changes nothing, and asks GIS only for a public reference book. The exit code is 1 if a
    check fails.
    """
    verdicts = set()
    for check in examining.examine(config_path(), offline=offline):
        verdicts.add(check.verdict)
        if as_json:
            output.json_line(asdict(check))
            continue
        output.say(f"{check.verdict:8}{check.name}: {check.detail}")
        if check.advice:
            output.say(f"{'':8}{check.advice}")
    if Verdict.FAILED in verdicts:
        sys.exit(1)


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option(
    "--pin",
    "pins",
    metavar="FILE",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Say whether one of these certificates signed it. May be repeated.",
)
@json_option
def inspect(file: io.BufferedReader, pins: tuple[Path, ...], as_json: bool) -> None:
    """Say what the raw GIS message in FILE holds, and whether its signature is valid.

    It needs no settings, database or schemas. A signature is valid only on the exact bytes that
    were sent, and does not show that GIS made it: that takes --pin.
    """
    raw = file.read(MAX_REPLY_BYTES + 1)
    try:
        if len(raw) > MAX_REPLY_BYTES:
            raise RelayError(f"it is larger than {MAX_REPLY_BYTES // 2**20} MiB")
        found = inspecting.inspect(raw, pins)
    except RelayError as error:
        raise RelayError(f"{file.name}: {error}") from None
    if as_json:
        output.json_line(asdict(found))
    else:
        _show(found)


def _show(found: Inspection) -> None:
    signer = found.signer
    facts = {
        "message": f"{found.element} ({found.kind})",
        "MessageGUID": found.message_guid,
        "organisation": found.org,
        "GIS's GUID": found.gis_guid,
        "state": found.state,
        "errors": output.listed(found.errors),
        "rows": ", ".join(f"{number} {name}" for name, number in found.rows.items()),
        "signature": f"{found.signature}: {found.flaw}" if found.flaw else found.signature,
        "signer": signer and f"{signer.name} ({signer.thumbprint})",
        "issuer": signer and signer.issuer,
        "signed at": found.signed_at,
        "pinned": None if found.pinned is None else "yes" if found.pinned else "no",
    }
    for name, fact in facts.items():
        if fact:
            output.say(f"{name:14}{' '.join(str(fact).splitlines())}")
    if found.items:
        output.say()
        rows = (
            [each.transport_guid, each.gis_id, output.listed(each.errors)] for each in found.items
        )
        output.table(["TransportGUID", "GIS id", "errors"], rows)
    for hint in hints([*found.errors, *(e for each in found.items for e in each.errors)], "en"):
        output.say(f"\n{hint}")
