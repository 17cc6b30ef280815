"""`gisrelay inspect`: explains a raw GIS message."""

import io
from dataclasses import asdict
from pathlib import Path

import click

from gisrelay.adapters.soap.http import MAX_REPLY_BYTES
from gisrelay.api import inspection
from gisrelay.api.inspection import Inspection
from gisrelay.cli import output
from gisrelay.cli.options import json_option
from gisrelay.domain.codes import hints
from gisrelay.domain.errors import RelayError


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
        found = inspection.inspect(raw, pins)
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
