"""The requests that a relay's records would make, written to files instead of sent."""

from collections import defaultdict
from pathlib import Path

from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.gateway import Header
from gisrelay.actors.ports.store import Selection
from gisrelay.actors.turn import reading
from gisrelay.domain.recipes import recipe_for
from gisrelay.domain.values import Data


def write_requests(ports: Ports, operation: str, folder: Path) -> list[Path]:
    """Write one file for each batch, in place of those of an earlier dry run."""
    recipe = recipe_for(operation)
    by_house: dict[tuple[str, str], list[tuple[str, Data]]] = defaultdict(list)
    with reading(ports) as turn:
        for standing in turn.tx.records.select(Selection(operation=operation)):
            content = turn.vaulted.content(turn.record(standing.record).shown.content)
            by_house[standing.org, standing.house].append((ports.ids.guid(), content.data))

    folder.mkdir(parents=True, exist_ok=True)
    for earlier in folder.glob(f"{operation}-{'[0-9]' * 6}.xml"):
        earlier.unlink()
    limit = ports.codec.batch_limit(recipe)
    written: list[Path] = []
    for (org, _), items in by_house.items():
        for start in range(0, len(items), limit):
            header = Header(org, ports.ids.guid(), ports.clock.now())
            file = folder / f"{operation}-{len(written) + 1:06}.xml"
            file.touch(mode=0o600)
            file.write_bytes(
                ports.codec.import_request(recipe, header, items[start : start + limit])
            )
            written.append(file)
    return written
