"""The requests that records or a query would make, written to files instead of sent.

Nothing is looked up, so every reference keeps its stand-in, and every record is taken for new.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from gisrelay.api import exports
from gisrelay.application.delivery import batching
from gisrelay.application.intake import validation
from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Header
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain.record.state import Item
from gisrelay.domain.values import Data


def write_requests(ports: Ports, operation: str, folder: Path) -> list[Path]:
    """Write one file for each batch of the relay's records."""
    name = ports.codec.layout(operation).name
    with read_unit(ports) as uow:
        return _write(ports, name, _batches(uow, name), folder)


def write_query(
    ports: Ports, operation: str, query: object, org: object, folder: Path
) -> list[Path]:
    """Write the request for an export's first page."""
    layout = validation.layout_of(ports, operation, is_import=False)
    request = (exports.owner_of(layout, org), validation.check_query(ports, layout, query).data)
    return _write(ports, layout.name, [request], folder)


def _batches(uow: UnitOfWork, operation: str) -> Iterator[tuple[str, Data]]:
    alike: dict[tuple[int, str, str, str], list[Item]] = defaultdict(list)
    for standing in uow.tx.records.select(Selection(operation=operation)):
        for rank, item in enumerate(uow.record(standing.record).unsettled):
            if not (filed := uow.vault.filed(item.content)).content.adopt:
                alike[rank, standing.org, item.house, filed.batch].append(item)

    for (_, org, _, _), items in sorted(alike.items(), key=lambda pair: pair[0][0]):
        form, limit = (
            uow.ports.recipes.form(items[0].submitted),
            batching.batch_limit(uow, items[0]),
        )
        start = 0
        while batch := items[start : start + limit]:
            batch = batch[: batching.within_size(uow, batch)]
            start += len(batch)
            contents = (uow.vault.content(item.content) for item in batch)
            yield (
                org,
                form.request(
                    [validation.trial(form, each, uow.ports.ids.guid()) for each in contents]
                ),
            )


def _write(
    ports: Ports, operation: str, requests: Iterable[tuple[str, Data]], folder: Path
) -> list[Path]:
    """In place of the files of an earlier dry run."""
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in folder.glob(f"{operation}-{'[0-9]' * 6}.xml"):
        earlier.unlink()
    written: list[Path] = []
    for org, content in requests:
        file = folder / f"{operation}-{len(written) + 1:06}.xml"
        file.touch(mode=0o600)
        header = Header(org, ports.ids.guid(), ports.clock.now())
        file.write_bytes(
            ports.signatures.sign(ports.codec.request(operation, header, content), header.at)
        )
        written.append(file)
    return written
