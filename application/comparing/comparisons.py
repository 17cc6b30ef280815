"""Orders, ends and deletes the comparisons that a worker makes for someone who cannot wait.

A comparison is a `diff` whose whole state is in the database, so any process can order or show it,
and any worker can carry it on. `comparison_steps.py` has the worker's side.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from gisrelay.application.comparing.diff import DiffLine, Gap, PortionDiff
from gisrelay.application.delivery import export_pages
from gisrelay.application.ports.comparisons import Comparison, LineRow, PartRow, Stage
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import DriftPhrase, Text
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Instant

KEEP_SECONDS = 7 * DAY_SECONDS
"""How long a comparison may take, and how long its result is then kept."""

GAP = "gap"
"""The state under which gaps are stored, beside those of `DiffState`."""

_ALL = 2**31 - 1


@dataclass(frozen=True, slots=True)
class StoredLine:
    """A line or a gap, with the `names` of the flats, accounts and meters that it mentions."""

    line: DiffLine | None = None
    gap: Gap | None = None
    names: Mapping[str, Text] = field(default_factory=dict)


@dataclass(slots=True)
class Part:
    """One house and month: the `records` that are yet to be compared, and what is known so far.

    `rows` has no lines, only the rows that were taken or left over, whose `names` are here too.
    """

    house: str
    period: str
    records: list[str] = field(default_factory=list)
    not_before: Instant = 0
    exports: set[str] = field(default_factory=set)
    rows: PortionDiff = field(default_factory=PortionDiff)
    names: dict[str, Text] = field(default_factory=dict)

    @classmethod
    def of(cls, row: PartRow) -> "Part":
        """Decode a stored part."""
        return msgspec.json.decode(row.part, type=cls)

    def row(self, *, is_done: bool = False, awaited: str | None = None) -> PartRow:
        """Return the row to store."""
        return PartRow(self.house, self.period, is_done, awaited, msgspec.json.encode(self))


def order(uow: UnitOfWork, wanted: Comparison) -> Comparison:
    """Store and return a comparison, or return an earlier one with its id or its subject."""
    table = uow.tx.comparisons
    alike = (each for each in table.under_way() if _subject(each) == _subject(wanted))
    earlier = table.get(wanted.id) or next(alike, None)
    if earlier and not is_expired(earlier, uow.now):
        return earlier
    if earlier:
        _delete(uow, earlier)
    table.put(wanted)
    return wanted


def with_lines(
    uow: UnitOfWork,
    comparison: Comparison,
    found: Iterable[DiffLine | Gap],
    names: Mapping[str, Text],
) -> Comparison:
    """Store lines and gaps, and return the comparison with new counts, for the caller to store."""
    found, counts = list(found), Counter(comparison.counts)
    find, owner = uow.tx.records, (comparison.org, comparison.operation)
    find.find_all([(*owner, each.key) for each in found if each.key])
    for each in found:
        if isinstance(each, Gap):
            state, stored = GAP, StoredLine(gap=each)
        else:
            mentioned = {n: names[n] for n in each.mentioned_ids if n in names}
            state, stored = each.state.value, StoredLine(each, names=mentioned)
        counts[state] += 1
        record = find.find(*owner, each.key) if each.key else None
        row = LineRow(state, counts[state], record, msgspec.json.encode(stored))
        uow.tx.comparisons.put_line(comparison.id, row)
    return comparison._replace(counts=dict(counts))


def stored_line(row: LineRow) -> StoredLine:
    """Decode a stored line."""
    return msgspec.json.decode(row.line, type=StoredLine)


def end(uow: UnitOfWork, comparison: Comparison, stage: Stage) -> None:
    """End a comparison, adding the rows that only GIS holds and a gap for each unread part."""
    rows, names, gaps = PortionDiff(), dict[str, Text](), []
    if comparison.stage is Stage.PLANNING:
        gaps.append(Gap(DriftPhrase.STOPPED(), comparison.house, comparison.period))
    for row in uow.tx.comparisons.parts(comparison.id):
        part = Part.of(row)
        rows.add(part.rows)
        names |= part.names
        if not row.is_done and comparison.stage is Stage.READING:
            gaps.append(Gap(DriftPhrase.STOPPED(), part.house, part.period))
    _drop_parts(uow, comparison)
    ended = with_lines(uow, comparison, [*rows.only_in_gis, *gaps], names)
    mark = uow.tx.console_queries.mark()
    uow.tx.comparisons.put(ended._replace(stage=stage, ended_at=uow.now, mark=mark))


def erase_all(uow: UnitOfWork) -> None:
    """Delete every comparison's lines, since any may tell of an erased row. Unended ones restart.

    A result that had merely lost some lines would look like one in which they do not differ.
    """
    for each in uow.tx.comparisons.newest(None, _ALL):
        _delete(uow, each)
        blank = Comparison(each.id, *_subject(each), each.ordered_at, each.ended_at)
        uow.tx.comparisons.put(blank._replace(stage=Stage.ERASED) if each.ended_at else blank)


def is_expired(comparison: Comparison, now: Instant) -> bool:
    """Return whether a comparison has been kept for its full time."""
    return (comparison.ended_at or comparison.ordered_at) < now - KEEP_SECONDS


def expired(uow: UnitOfWork) -> Sequence[Comparison]:
    """Return the comparisons that have been kept for their full time."""
    return uow.tx.comparisons.idle_since(uow.now - KEEP_SECONDS)


def delete_expired(uow: UnitOfWork) -> None:
    """Delete the comparisons that have been kept for their full time."""
    for each in expired(uow):
        _delete(uow, each)


def _subject(comparison: Comparison) -> tuple[str, str, str, str]:
    return comparison.org, comparison.operation, comparison.house, comparison.period


def _delete(uow: UnitOfWork, comparison: Comparison) -> None:
    _drop_parts(uow, comparison)
    uow.tx.comparisons.remove(comparison.id)


def _drop_parts(uow: UnitOfWork, comparison: Comparison) -> None:
    """Delete the parts, and the rows that were read for them."""
    parts = map(Part.of, uow.tx.comparisons.parts(comparison.id))
    for stream in sorted({stream for part in parts for stream in part.exports}):
        with suppress(DamagedStreamError):  # `audit verify` reports it
            export_pages.drop(uow, uow.export(stream))
    uow.tx.comparisons.remove_parts(comparison.id)
