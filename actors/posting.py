"""Takes in the records that a host has put in the outbox, within its own transactions."""

import logging
from collections.abc import Collection

import msgspec

from gisrelay.actors import storing
from gisrelay.actors.intake import Submission
from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.hosting import Posted
from gisrelay.actors.turn import Turn
from gisrelay.domain.content import Filed
from gisrelay.domain.errors import NotFoundError, RelayError, StorageError
from gisrelay.domain.files import File
from gisrelay.domain.recipes.form import Form
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.values import Instant

logger = logging.getLogger("gisrelay")

_ROWS_PER_TURN = 500
_BYTES_PER_TURN = 32 * 2**20


class _Letter(msgspec.Struct, frozen=True):
    """A storage contract. `export` tells which recipe checked it."""

    filed: Filed
    export: str | None
    amends: bool
    due: Instant | None
    files: list[tuple[File, bytes]]


def pack(submission: Submission) -> bytes:
    """A checked record, as a row of the outbox holds it."""
    export = submission.form.export if isinstance(submission.form, Recipe) else None
    files = list(submission.files.items())
    return msgspec.msgpack.encode(
        _Letter(submission.filed, export, submission.amends, submission.due, files)
    )


def take_in(turn: Turn) -> bool:
    """Store the oldest rows. One that cannot be stays, and is shown. False if none waited."""
    outbox = turn.tx.outbox
    rows = outbox.waiting(_ROWS_PER_TURN, _BYTES_PER_TURN)
    turn.prefetch(turn.tx.records.find_all([row[1:4] for row in rows]))
    for row in rows:
        try:
            with turn.tx.savepoint():
                storing.store(turn, _unpacked(turn.ports, row))
                outbox.remove(row.position)
        except StorageError:
            raise
        except Exception as error:  # noqa: BLE001 - one bad record must not stop the others
            logger.error("row %d of the outbox is refused: see `gisrelay status`", row.position)
            cause = str(error) if isinstance(error, RelayError) else repr(error)
            outbox.set_refusal(row.position, cause.replace("\x00", ""))
    latest = {row[1:4]: row.position for row in rows}
    for refused in outbox.refused() if rows else ():
        if refused.position < latest.get(refused[1:4], 0):
            outbox.remove(refused.position)
    return bool(rows)


def forget_refused(turn: Turn, places: Collection[tuple[str, str, str]]) -> None:
    """Drop the refused rows of records that have a newer version now, or are erased."""
    for refused in turn.tx.outbox.refused():
        if refused[1:4] in places:
            turn.tx.outbox.remove(refused.position)


def _unpacked(ports: Ports, row: Posted) -> Submission:
    letter = msgspec.msgpack.decode(row.submission, type=_Letter)
    form = ports.recipes.get(row.operation) if letter.export else Form()
    if form is None or letter.export != getattr(form, "export", None):
        raise NotFoundError(
            "it was checked by a recipe that the worker lacks: name that in `recipes`"
        )
    files = dict(letter.files)
    return Submission(
        row.org, row.operation, row.key, form, letter.filed, letter.amends, letter.due, files
    )
