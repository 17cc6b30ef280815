"""The requests that records or a query would make, written to files instead of sent.

Nothing is looked up, so every reference keeps its stand-in, and every record is taken for new.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from gisrelay import exports
from gisrelay.actors.delivery import batching
from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.derived import Selection
from gisrelay.actors.ports.gateway import Header
from gisrelay.actors.taking import intake
from gisrelay.actors.turn import Turn, reading
from gisrelay.domain.record.state import Item
from gisrelay.domain.values import Data


def write_requests(ports: Ports, operation: str, folder: Path) -> list[Path]:
    """Write one file for each batch of the relay's records."""
    name = ports.codec.layout(operation).name
    with reading(ports) as turn:
        return _write(ports, name, _batches(turn, name), folder)


def write_query(
    ports: Ports, operation: str, query: object, org: object, folder: Path
) -> list[Path]:
    """Write the request for an export's first page."""
    layout = intake.layout_of(ports, operation, is_import=False)
    request = (exports.owner_of(layout, org), intake.check_query(ports, layout, query).data)
    return _write(ports, layout.name, [request], folder)


def _batches(turn: Turn, operation: str) -> Iterator[tuple[str, Data]]:
    alike: dict[tuple[int, str, str, str], list[Item]] = defaultdict(list)
    for standing in turn.tx.records.select(Selection(operation=operation)):
        for rank, item in enumerate(turn.record(standing.record).unsettled):
            if not (filed := turn.vaulted.filed(item.content)).content.adopt:
                alike[rank, standing.org, item.house, filed.batch].append(item)

    for (_, org, _, _), items in sorted(alike.items(), key=lambda pair: pair[0][0]):
        form, limit = (
            turn.ports.recipes.form(items[0].submitted),
            batching.batch_limit(turn, items[0]),
        )
        start = 0
        while batch := items[start : start + limit]:
            batch = batch[: batching.within_size(turn, batch)]
            start += len(batch)
            contents = (turn.vaulted.content(item.content) for item in batch)
            yield (
                org,
                form.request(
                    [intake.trial(form, each, turn.ports.ids.guid()) for each in contents]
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
