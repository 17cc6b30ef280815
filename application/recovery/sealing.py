"""Seals the log, and keeps each seal's anchor outside the database."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from gisrelay.application.ports import Ports
from gisrelay.application.ports.store import Kind
from gisrelay.application.recovery import send_journal
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, write_unit
from gisrelay.domain import merkle
from gisrelay.domain.errors import RelayError
from gisrelay.domain.journal import FINGERPRINT_BYTES, STREAM, Anchor, Sealed, parse_anchor

MAX_EVENTS_PER_SEAL = 10_000
"""Bounds both the sealing transaction and what must be read to prove one event."""

_RESTORED = "restored "
_LATEST_ANCHORS = 8  # workers may append theirs out of order


def seal_some(ports: Ports) -> bool:
    """Add one seal if any event is unsealed, and return whether one was added."""
    with read_unit(ports) as uow:
        if not _has_unsealed(uow):
            return False
    with write_unit(ports) as uow:
        if not _has_unsealed(uow):  # another worker was quicker
            return False
        after = uow.journal().through
        positions, hashes = zip(*uow.tx.log.hashes(after, MAX_EVENTS_PER_SEAL), strict=True)
        fingerprints = b"".join(each[:FINGERPRINT_BYTES] for each in hashes)
        ref = uow.tx.vault.put(STREAM, Kind.FINGERPRINTS, fingerprints)
        root = merkle.Tree(hashes).root.hex()
        uow.change_journal(Sealed(after, positions[-1], len(hashes), root, ref))
        head = uow.tx.log.head(STREAM)
        anchor = Anchor(head.version, head.digest)
        send_journal.note_checkpoint(uow, anchor)
        uow.after_commit.append(partial(ports.anchors.append, str(anchor)))
    return True


def latest_anchor(uow: UnitOfWork) -> Anchor | None:
    """Return the anchor of the log's last seal, if it has a seal."""
    version = uow.journal().seal
    digest = uow.digest(STREAM, version) if version else None
    return Anchor(version, digest) if digest else None


def kept_anchors(ports: Ports) -> list[Anchor]:
    """Return the anchors in the side file since the last restore.

    Earlier ones belong to a log that is known to be lost.
    """
    return _since_last_restore(ports.anchors.lines())


def latest_anchors(ports: Ports) -> list[Anchor]:
    """Return the last few of `kept_anchors`. A log that has their seals has the earlier ones."""
    latest = [line for _, line in islice(ports.anchors.backwards(), _LATEST_ANCHORS)]
    return _since_last_restore(reversed(latest))


def note_restore(uow: UnitOfWork, restored: Anchor) -> None:
    """Note in the anchors' file that the log was restored, and goes on from that anchor."""
    uow.after_commit.append(partial(uow.ports.anchors.append, f"{_RESTORED}{restored}"))


def has_lost(uow: UnitOfWork, anchors: Sequence[Anchor]) -> bool:
    """Return whether the journal lacks the event of any of the anchors."""
    return any(uow.has_lost(STREAM, *anchor) for anchor in anchors)


def _since_last_restore(lines: Iterable[str]) -> list[Anchor]:
    kept: list[Anchor] = []
    for line in lines:
        with suppress(RelayError):  # cut short by a crash
            anchor = parse_anchor(line.removeprefix(_RESTORED))
            if line.startswith(_RESTORED):
                kept.clear()
            kept.append(anchor)
    return kept


def _has_unsealed(uow: UnitOfWork) -> bool:
    """Return whether any event needs a seal. The latest seal needs none: its anchor covers it."""
    journal = uow.journal()
    return len(uow.tx.log.hashes(journal.through, 2)) > bool(journal.seal)
