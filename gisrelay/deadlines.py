"""What is late, or soon will be."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from gisrelay.actors.claims import id_claim
from gisrelay.actors.turn import Turn
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Instant

SOON_SECONDS = 3 * DAY_SECONDS

_NAMED = 5
_SHOWN_LATE_SECONDS = 14 * DAY_SECONDS
"""A request may have been answered in the portal, which nothing tells us."""


@dataclass(frozen=True, slots=True)
class Deadline:
    """Records of an operation that are not yet in GIS, or requests of a feed with no answer.

    `first` holds the keys, or GIS's ids, of the few that are due earliest.
    """

    org: str
    work: str
    late: int
    soon: int
    earliest: datetime
    first: Sequence[str]


def deadlines(turn: Turn, org: str | None) -> list[Deadline]:
    """Of one organisation, or of all."""
    dues: dict[tuple[str, str], list[Instant]] = defaultdict(list)
    first: dict[tuple[str, str], list[str]] = defaultdict(list)
    for place, name, due in _due_soon(turn, org):
        dues[place].append(due)
        first[place] += [name][: _NAMED - len(first[place])]
    return [
        Deadline(
            *place,
            late=sum(due < turn.now for due in dues[place]),
            soon=sum(due >= turn.now for due in dues[place]),
            earliest=datetime.fromtimestamp(dues[place][0], UTC),
            first=first[place],
        )
        for place in sorted(dues)
    ]


def _due_soon(turn: Turn, org: str | None) -> Iterator[tuple[tuple[str, str], str, Instant]]:
    records, soon = turn.tx.records, turn.now + SOON_SECONDS
    for standing in records.due_by(soon, org):
        yield (standing.org, standing.operation), standing.key, standing.due or 0
    for row in turn.tx.incoming.due_between(turn.now - _SHOWN_LATE_SECONDS, soon):
        # An answer that has been submitted carries the date from then on.
        if org in (None, row.org) and not records.claimants(id_claim(row.gis_id)):
            yield (row.org, row.feed), row.gis_id, row.due or 0
