"""Writes the requests that records or a query would make to files, instead of sending them.

Nothing is looked up, so every reference keeps its stand-in, and every record is taken for new.
"""

from collections.abc import Iterable
from pathlib import Path

from gisrelay.application.delivery.dry_run import planned_requests
from gisrelay.application.intake import validation
from gisrelay.application.intake.export_orders import checked_query, owner_of
from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Header
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.values import Data


def write_requests(ports: Ports, operation: str, folder: Path) -> list[Path]:
    """Write one file for each batch of the relay's records."""
    name = ports.codec.layout(operation).name
    with read_unit(ports) as uow:
        return _write(ports, name, planned_requests(uow, name), folder)


def write_query(
    ports: Ports, operation: str, query: object, org: object, folder: Path
) -> list[Path]:
    """Write the request for an export's first page."""
    layout = validation.layout_of(ports, operation, is_import=False)
    request = (owner_of(ports, layout, org), layout.name, checked_query(ports, layout, query).data)
    return _write(ports, layout.name, [request], folder)


def _write(
    ports: Ports, operation: str, requests: Iterable[tuple[str, str, Data]], folder: Path
) -> list[Path]:
    """Write each request, signed, to a numbered file, in place of an earlier dry run's files."""
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in folder.glob(f"{operation}-{'[0-9]' * 6}.xml"):
        earlier.unlink()
    written: list[Path] = []
    for org, called, content in requests:
        file = folder / f"{operation}-{len(written) + 1:06}.xml"
        file.touch(mode=0o600)
        header = Header(org, ports.ids.guid(), ports.clock.now())
        file.write_bytes(
            ports.signatures.sign(ports.codec.request(called, header, content), header.at)
        )
        written.append(file)
    return written
