"""Checks the log against its seals, and the seals against an anchor."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from eventsourcing.persistence import StoredEvent

from gisrelay.adapters.store.log import decode, digest
from gisrelay.application.ports.raw_rows import EventRow, RawRows
from gisrelay.application.recovery.sealing import MAX_EVENTS_PER_SEAL
from gisrelay.audit.flaws import Flaw, Verification
from gisrelay.audit.streams import flaw_at, is_intact
from gisrelay.domain import merkle
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.journal import FINGERPRINT_BYTES, STREAM, Anchor, Sealed

NOT_THE_ANCHOR = "it does not match the anchor: this seal, or the log before it, differs"


def seals_in(journal: Sequence[EventRow]) -> Iterator[tuple[EventRow, Sealed]]:
    """Yield the journal's seals that can be read. Replaying the journal reports the others."""
    for stored in journal:
        with suppress(DamagedStreamError):
            if isinstance(event := decode(StoredEvent(*stored[1:]))[0].event, Sealed):
                yield stored, event


def covered(raw_rows: RawRows, seal: Sealed) -> list[EventRow]:
    """Return the events that are now in the seal's range of positions."""
    after = min(seal.after, 2**62)  # an altered seal may hold any numbers
    # No more than the range can hold, or each small seal would read the events of many others.
    most = min(max(seal.through - after, 0), MAX_EVENTS_PER_SEAL + 1)
    following = raw_rows.events(after, most)
    return [stored for stored in following if stored.position <= seal.through]


def check(raw_rows: RawRows, anchors: Sequence[Anchor], found: Verification) -> None:
    """Check every seal and anchor, and add the counts and the flaws to `found`."""
    journal = raw_rows.stream(STREAM)
    newest = max(anchors).version if anchors else 0
    for stored in raw_rows.events(-(2**63), 1):
        if stored.position < 1:
            found.add(flaw_at(stored, "it stands before the start of the log"))
    for stored, seal in seals_in(journal):
        if flaw := _first_flaw(raw_rows, stored, seal):
            found.add(flaw)
        found.sealed += seal.size
        if stored.version <= newest:
            found.anchored += seal.size
    by_version = {each.version: each for each in journal}
    for anchor in anchors:
        if flaw := anchor_flaw(by_version.get(anchor.version), anchor):
            found.add(flaw)


def anchor_flaw(stored: EventRow | None, anchor: Anchor) -> Flaw | None:
    """Return a flaw unless the journal's event of the anchor's version has the anchor's hash."""
    if stored is None:
        cause = "the anchor's seal is not here: the log was cut short, or is another or older one"
        return Flaw(cause, None, STREAM, anchor.version)
    if digest(*stored[1:]).hex() != anchor.digest:
        return flaw_at(stored, NOT_THE_ANCHOR)
    return None


def _first_flaw(raw_rows: RawRows, stored: EventRow, seal: Sealed) -> Flaw | None:
    """Return a flaw if the seal's events have changed. Its fingerprints tell which event did."""
    events = covered(raw_rows, seal)
    hashes = [digest(*each[1:]) for each in events]
    same_range = len(events) == seal.size and events and events[-1].position == seal.through
    if same_range and merkle.Tree(hashes).root.hex() == seal.root:
        return None

    fingerprints_row = raw_rows.vault_row(seal.fingerprints)
    if fingerprints_row is None or not is_intact(fingerprints_row):
        return flaw_at(stored, f"it does not match positions {seal.after + 1} to {seal.through}")
    starts = range(0, len(fingerprints_row.content), FINGERPRINT_BYTES)
    sealed = [fingerprints_row.content[start : start + FINGERPRINT_BYTES] for start in starts]
    present = [each[:FINGERPRINT_BYTES] for each in hashes]
    if len(sealed) != seal.size or sealed == present or seal.through - seal.after < seal.size:
        return flaw_at(stored, "this seal was altered")
    return _first_difference(events, present, sealed, seal)


def _first_difference(
    events: Sequence[EventRow], present: Sequence[bytes], sealed: Sequence[bytes], seal: Sealed
) -> Flaw:
    pairs = enumerate(zip(present, sealed, strict=False))
    index = next((n for n, (now, then) in pairs if now != then), min(len(present), len(sealed)))
    if index == len(sealed):
        return flaw_at(events[index], "it was put here after sealing")
    if index == len(present) or (present[index] in sealed and sealed[index] not in present):
        position = (events[index - 1].position if index else seal.after) + 1
        return Flaw("the event that was sealed here has been deleted, or moved away", position)
    if present[index] in sealed:
        return flaw_at(events[index], "it was moved here after sealing")
    return flaw_at(events[index], "it is not the event that was sealed here")
