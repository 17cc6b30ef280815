"""Decides which call an upload makes next, and what each reply means for the upload."""

from collections.abc import Iterator
from enum import Enum, auto
from http import HTTPStatus
from typing import NamedTuple

from gisrelay.domain.codes import PAUSING, Meaning, known, meanings
from gisrelay.domain.organisation import ANY, Cause, Paused, Proof, Scope
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Record
from gisrelay.domain.replies import Failure, Fault, FileReply, Page, Receipt, Silence
from gisrelay.domain.upload.events import Event, Opened, Progressed, Stumbled, Uploaded
from gisrelay.domain.upload.state import Upload
from gisrelay.domain.values import FILE_STORE, GisError

MAX_REFUSALS = 5
MAX_FAILURES = 5
"""How many calls may fail in a row before the file store is taken to be down."""

_WRONG_SIZE = "InvalidSizeException"
_WRONG_STATE = "InvalidStatusException"
_LOST_BY_GIS = ("FileNotFoundException", _WRONG_STATE)


class Verb(Enum):
    """The kinds of call that an upload makes. `SURVEY` asks which parts GIS holds."""

    WHOLE = auto()
    OPEN = auto()
    SURVEY = auto()
    PART = auto()
    COMPLETE = auto()


class Step(NamedTuple):
    """An upload's next call, with the number of the `part` that it carries, counted from 1."""

    verb: Verb
    part: int = 0


class Decision(NamedTuple):
    """What a reply means: an event, and any pause. With `errors`, the upload is then abandoned."""

    event: Event
    errors: tuple[GisError, ...] = ()
    pause: Paused | None = None


def next_step(upload: Upload) -> Step:
    """Return the upload's next call.

    After a failure GIS is first asked what it holds, since the failed call may have arrived.
    """
    count = len(upload.attached.parts)
    if count == 1:
        return Step(Verb.WHOLE, 1)
    if upload.upload_id is None:
        return Step(Verb.OPEN)
    if upload.is_unsure:
        return Step(Verb.SURVEY)
    missing = (number for number in range(1, count + 1) if number not in upload.held)
    return next((Step(Verb.PART, number) for number in missing), Step(Verb.COMPLETE))


def on_reply(upload: Upload, taken: Step, reply: FileReply) -> Decision:
    """Decide what the reply to a step means for the upload."""
    if isinstance(reply, Fault):
        return _on_refusal(upload, taken, reply.errors)
    if isinstance(reply, Receipt) and (event := _on_receipt(upload, taken, reply)):
        return Decision(event)
    detail = _detail(reply)
    pause = None
    if isinstance(reply, Silence) and reply.failure is Failure.TLS:
        pause = Paused(Scope(), Cause.TLS, Proof.ANSWER, reply.reason)
    elif reply in (Page(HTTPStatus.UNAUTHORIZED), Page(HTTPStatus.FORBIDDEN)):
        pause = _pause(Cause.LOGIN, detail)
    elif upload.failures + 1 >= MAX_FAILURES:
        pause = _pause(Cause.OUTAGE, detail)
    return Decision(Stumbled(detail), pause=pause)


def needs(record: Record) -> Iterator[tuple[str, bool | None]]:
    """Yield each of a record's uploads, with whether an item waits for it, or None if none can.

    The files of the last item, and of the item that blocks it, are kept: an operator may retry
    those.
    """
    if not (streams := [stream for item in record.items for stream in item.submitted.files]):
        return
    retriable = [record.blocker, record.items[-1]]
    kept = [each for each in retriable if each and each.status is not Status.ACCEPTED]
    for stream in dict.fromkeys(streams):
        if any(stream in item.submitted.files for item in record.unsettled):
            yield stream, True
        else:
            is_kept = not record.erased and any(stream in item.submitted.files for item in kept)
            yield stream, False if is_kept else None


def _on_receipt(upload: Upload, taken: Step, receipt: Receipt) -> Event | None:
    if not _is_about(upload, receipt):
        return None
    if taken.verb is Verb.PART:
        return Progressed(tuple(sorted({*upload.held, taken.part})))
    if taken.verb is Verb.SURVEY and not receipt.is_complete:
        return Progressed(
            tuple(sorted(n for n in receipt.parts if n <= len(upload.attached.parts)))
        )
    if (upload_id := upload.upload_id or receipt.upload_id) is None:
        return None
    return Opened(upload_id) if taken.verb is Verb.OPEN else Uploaded(upload_id)


def _is_about(upload: Upload, receipt: Receipt) -> bool:
    """Return whether the receipt fits this upload. A stale one would attach another's file."""
    if upload.upload_id:
        return receipt.upload_id in (None, upload.upload_id)
    return receipt.size_bytes in (None, upload.attached.size_bytes)


def _on_refusal(upload: Upload, taken: Step, errors: tuple[GisError, ...]) -> Decision:
    code, found = errors[0].code, meanings(errors)
    detail = code if known(code) else "an unknown error"
    if found & PAUSING:
        cause = Cause.MAINTENANCE if Meaning.MAINTENANCE in found else Cause.DENIED
        org = ANY if found & {Meaning.MAINTENANCE, Meaning.ALL_DENIED} else upload.attached.org
        return Decision(Stumbled(detail), pause=_pause(cause, detail, org))
    spoilt, is_hopeless = code in _LOST_BY_GIS, Meaning.BAD_ITEM in found
    if taken.verb is Verb.COMPLETE:
        # A worker may have died after completing it, which a survey will show.
        spoilt = code != _WRONG_STATE or upload.refusals > 0
        # GIS took the size when it opened the upload, so now this means a lost part.
        is_hopeless = is_hopeless and code != _WRONG_SIZE
    is_final = is_hopeless or upload.refusals + 1 >= MAX_REFUSALS
    return Decision(Stumbled(detail, refused=True, spoilt=spoilt), errors if is_final else ())


def _pause(cause: Cause, detail: str, org: str = ANY) -> Paused:
    """Return a pause of the file store alone: it is a service of its own, so nothing else waits."""
    return Paused(Scope(org, operation=FILE_STORE), cause, Proof.ANSWER, detail)


def _detail(reply: Silence | Page | Receipt) -> str:
    if isinstance(reply, Silence):
        return reply.failure.value
    return (
        f"HTTP {reply.status:d}"
        if isinstance(reply, Page)
        else "an answer that is not about this file"
    )
