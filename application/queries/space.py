"""Says what takes the space in the database."""

from dataclasses import dataclass

from gisrelay.application.ports import Ports
from gisrelay.application.ports.space import SpaceLine


@dataclass(frozen=True, slots=True)
class Space:
    """What takes the space in a database. The `lines` add up to `total_bytes`.

    `parts` has the bytes of each part, and `bytes_per_record` is None while there are no records.
    """

    lines: list[SpaceLine]
    parts: dict[str, int]
    total_bytes: int
    records: int
    bytes_per_record: int | None


def space(ports: Ports) -> Space:
    """Measure the database. Each part's lines come together, the largest first."""
    with ports.store.read() as tx:
        lines = list(tx.space())
    parts: dict[str, int] = {}
    for line in lines:
        parts[line.part] = parts.get(line.part, 0) + line.total_bytes
    lines.sort(key=lambda line: (list(parts).index(line.part), -line.total_bytes, line.name))
    total = sum(parts.values())
    records = next((line.rows or 0 for line in lines if line.name == "records"), 0)
    return Space(lines, parts, total, records, round(total / records) if records else None)
