"""Decides what each reply means for a message, for its records, and for pauses."""

from dataclasses import dataclass, replace
from functools import reduce
from http import HTTPStatus

from gisrelay.domain.codes import BEFORE_PROCESSING, PAUSING, Meaning, codes, meaning, meanings
from gisrelay.domain.export import premises
from gisrelay.domain.export.pages import ExportPage
from gisrelay.domain.message.events import (
    Acked,
    Attempt,
    Completed,
    Event,
    Lapse,
    Retired,
    Retirement,
    SendFailed,
    StateChecked,
    TimedOut,
)
from gisrelay.domain.message.schedule import deadline
from gisrelay.domain.message.state import Message, State, evolve
from gisrelay.domain.message.verdicts import Judgement, judge
from gisrelay.domain.organisation import Cause, Evidence, Paused, Proof, Scope
from gisrelay.domain.outage import Miss
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.replies import (
    Ack,
    Failure,
    Fault,
    Page,
    Progress,
    Reply,
    Result,
    Silence,
    Untrusted,
)
from gisrelay.domain.signature import Signature, Signed
from gisrelay.domain.timing import Timing
from gisrelay.domain.values import GisError, Instant, Ref

MAX_FAULTS = 5
"""How often GIS may answer one GUID with a fault before we stop insisting."""

MAX_EXPORTS = 5
"""How many exports of a house may fail in a row before its exports are paused."""

_LOGIN_STATUSES = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


@dataclass(frozen=True, slots=True)
class Decision:
    """The message's new events, and what follows from them for records and pauses."""

    events: tuple[Event, ...]
    judgements: tuple[Judgement, ...] = ()  # of a finished import
    whole: ExportIndex | ExportPage | None = None  # the rows of a whole export
    errors: tuple[GisError, ...] = ()  # the errors that name no item
    pause: Paused | None = None  # if the reply calls for one
    miss: Miss | None = None  # a failed call, which counts towards an outage


def needs_every_item(message: Message) -> bool:
    """Return whether one item that moves on makes the whole message unwanted.

    A send might be the first to arrive, and would then apply items that have moved on.
    """
    return message.is_import and message.gis_guid is None


def retire(
    message: Message, now: Instant, timing: Timing, *, is_wanted: bool, outdated: bool
) -> Retired | None:
    """Return the event that ends a message instead of its next call, if it should end.

    The message `is_wanted` if enough of its items still wait for it: see `needs_every_item`. An
    `outdated` import rests on snapshots that no longer guard what others have put in GIS.
    """
    if message.is_import and message.timed_out_at is None:
        stale = outdated or timing.is_stale(message.created.read_at or now, now)
        return Retired(Retirement.STALE) if stale and message.may_have_arrived_at is None else None
    return None if is_wanted else Retired(Retirement.MOVED_ON)


def result_to_parse(message: Message, reply: Reply, signature: Signature) -> Result | None:
    """Return the reply if it is this export's own, trusted and whole result.

    The caller parses that result's rows, and gives them to `on_reply` as `whole`.
    """
    if message.is_import or not _is_trusted(reply, signature):
        return None
    reply = _if_ours(message, reply)
    return reply if isinstance(reply, Result) and _is_whole(reply) else None


def on_reply(
    message: Message,
    reply: Reply,
    *,
    ref: Ref | None,
    poll: Ref | None,
    signature: Signature,
    begun_at: Instant,
    timing: Timing,
    whole: ExportIndex | ExportPage | None = None,
) -> Decision:
    """Decide on the reply to the send or poll that was begun at `begun_at`.

    `ref` names the raw reply, and `poll` the raw poll if the call was one. `whole` has the rows of
    the `result_to_parse`, if there is one and its rows can be relied on.
    """
    is_trusted = _is_trusted(reply, signature)
    reply = _if_ours(message, reply) if is_trusted else Untrusted(signature)
    if message.gis_guid is None:
        decision = _after_send(message, reply, ref)
    else:
        decision = _after_poll(message, reply, ref, poll, whole)

    after = reduce(lambda state, event: evolve(state, event, begun_at), decision.events, message)
    lapse = _lapse(after, reply, begun_at, timing)
    export_failed = not message.is_import and not decision.whole and (lapse or after.is_over)
    pause = _pause_for(message, reply)
    pause = None if _denies_some_house(message, reply) else pause
    events = tuple(
        _with_signature(event, signature, is_trusted=is_trusted) for event in decision.events
    )
    return replace(
        decision,
        events=(*events, TimedOut(lapse)) if lapse else events,
        errors=_errors(reply),
        pause=pause or (_pause_for_failed_exports(message, reply) if export_failed else None),
        miss=None if pause else _miss(message, reply),
    )


def evidence(message: Message, decision: Decision, begun_at: Instant) -> Evidence:
    """Return what the call showed to work, which may end a pause.

    `message` is as the decision left it.
    """
    if decision.miss or (decision.pause and decision.pause.until is Proof.ANSWER):
        return Evidence()
    served = decision.judgements or decision.whole
    served_at = message.acked_at if served and not decision.pause else None
    was_send = isinstance(decision.events[0], Acked | SendFailed)
    was_result = any(isinstance(event, Completed) for event in decision.events) and not was_send
    return Evidence(begun_at, served_at, message.is_import, was_send, was_result)


def _is_trusted(reply: Reply, signature: Signature) -> bool:
    """Return whether to believe the reply. GIS signs its results, but not its Acks or faults."""
    if signature.verdict is Signed.MISSING:
        return not isinstance(reply, Result)
    return signature.verdict not in (Signed.INVALID, Signed.UNPINNED)


def _with_signature(event: Event, signature: Signature, *, is_trusted: bool) -> Event:
    """Add the verdict on the reply's signature to the event, if there is anything to say."""
    is_news = not is_trusted or signature.verdict not in (Signed.NONE, Signed.MISSING)
    if is_news and isinstance(event, SendFailed | StateChecked | Completed):
        return replace(event, signature=signature.verdict, signer=signature.signer)
    return event


def _if_ours(message: Message, reply: Reply) -> Reply:
    """Return the reply, or a meaningless page if a confused gateway gave another message's."""
    polling = message.gis_guid is not None
    ours = (message.gis_guid, message.id)
    match reply:
        case Ack() if polling or reply.message_guid != message.id:
            return Page(HTTPStatus.OK)
        case Result() if not polling and reply.errors:
            return Fault(reply.errors)
        case Progress() | Result() if not polling or reply.gis_guid not in ours:
            return Page(HTTPStatus.OK)
        case _:
            return reply


def _after_send(message: Message, reply: Reply, ref: Ref | None) -> Decision:
    if isinstance(reply, Ack):
        return Decision((Acked(reply.gis_guid, ref),))

    attempt = _attempt(reply)
    failed = SendFailed(attempt, _detail(reply), _is_fault(reply), ref)
    # A refusal describes one attempt: an earlier one may be running in GIS right now.
    is_final = failed.fault or _denies_some_house(message, reply)
    if attempt is Attempt.REFUSED and is_final and message.arrived_at is None:
        finished = _finish(message, Result(None, _errors(reply)), ref, None, None)
        return replace(finished, events=(failed, *finished.events))
    return Decision((failed,))


def _after_poll(
    message: Message,
    reply: Reply,
    ref: Ref | None,
    poll: Ref | None,
    whole: ExportIndex | ExportPage | None,
) -> Decision:
    if isinstance(reply, Progress):
        return Decision((StateChecked(reply.state, reply=ref, poll=poll),))
    if isinstance(reply, Result) and not _is_forgotten(reply):
        return _finish(message, reply, ref, poll, whole)
    return Decision((StateChecked(None, _detail(reply), _is_fault(reply), ref, poll),))


def _finish(
    message: Message,
    result: Result,
    ref: Ref | None,
    poll: Ref | None,
    whole: ExportIndex | ExportPage | None,
) -> Decision:
    """Complete the message: judge an import's items, or count an export's rows."""
    if message.is_import:
        judgements = judge(message.created, result)
        verdicts = tuple(judgement.verdict for judgement in judgements)
        return Decision((Completed(verdicts, None, _detail(result), ref, poll),), judgements)

    rows = len(whole.rows) if isinstance(whole, ExportPage) else len(result.rows) if whole else None
    return Decision((Completed((), rows, _detail(result), ref, poll),), whole=whole)


def _is_whole(result: Result) -> bool:
    """Return whether an export's result claims to hold every row that was asked for."""
    # GIS says so when an export is empty. A result that says nothing at all proves nothing.
    found = meanings(result.errors)
    return not result.lines and (not found if result.rows else found == {Meaning.EMPTY})


def _attempt(reply: Reply) -> Attempt:
    """Return whether a send that brought this reply, and no Ack, can have been run."""
    match reply:
        case Silence(Failure.UNREACHABLE | Failure.TLS):
            return Attempt.NOT_SENT
        case Page(status) if status in (HTTPStatus.BAD_REQUEST, *_LOGIN_STATUSES):
            return Attempt.REFUSED
        case Fault(errors) if errors and meanings(errors) <= BEFORE_PROCESSING:
            return Attempt.REFUSED
        case _:
            return Attempt.AMBIGUOUS


def _lapse(message: Message, reply: Reply, begun_at: Instant, timing: Timing) -> Lapse | None:
    """Return why the message times out after this call, if it does."""
    limit = deadline(message, timing)
    if limit is None or message.state not in (State.SENDING, State.POLLING):
        return None
    if message.gis_guid is not None and _is_forgotten(reply):
        return Lapse.FORGOTTEN
    if message.faults >= MAX_FAULTS:
        return Lapse.FAULTS
    return Lapse.DEADLINE if begun_at >= limit else None


def _pause_for(message: Message, reply: Reply) -> Paused | None:
    """Return the pause that the reply calls for, as narrow as its cause allows."""
    org, house, operation = message.created.org, message.created.house, message.created.operation
    served = Proof.IMPORT_RESULT if message.is_import else Proof.RESULT
    match reply:
        case Silence(Failure.TLS, reason):
            return Paused(Scope(), Cause.TLS, Proof.ANSWER, reason, message.id)
        case Untrusted(signature) if signature.verdict is not Signed.INVALID:
            detail = signature.signer or "a result has no signature"
            return Paused(Scope(), Cause.UNTRUSTED, Proof.TRUSTED_RESULT, detail, message.id)
        case Page(status) if status in _LOGIN_STATUSES:
            return Paused(Scope(), Cause.LOGIN, Proof.ANSWER, _detail(reply), message.id)
        case Page(HTTPStatus.BAD_REQUEST) if message.gis_guid is None:
            scope = Scope(operation=operation)
            return Paused(scope, Cause.BAD_REQUEST, served, _detail(reply), message.id)

    lines = reply.lines if isinstance(reply, Result) else ()
    errors = (*_errors(reply), *(error for line in lines for error in line.errors))
    # Rights differ by operation. Only work on a house is taken to speak for the rest.
    speaks_for_house = house and not (message.created.export and operation in premises.EXPORTS)
    widest_first = {
        Meaning.MAINTENANCE: Scope(),
        Meaning.ALL_DENIED: Scope(),
        Meaning.ORG_DENIED: Scope(org) if house else message.scope,
        Meaning.HOUSE_DENIED: Scope(org, house) if speaks_for_house else message.scope,
    }
    for denial, scope in widest_first.items():
        for error in errors:
            if meaning(error) is denial:
                cause = Cause.MAINTENANCE if denial is Meaning.MAINTENANCE else Cause.DENIED
                return Paused(scope, cause, served, error.code, message.id)
    return None


def _denies_some_house(message: Message, reply: Reply) -> bool:
    """Return whether GIS has denied an import of several houses, and not said for which.

    That pauses nothing. Its items go again house by house, and so meet the right pause.
    """
    pause = _pause_for(message, reply) if message.created.mixed else None
    return pause is not None and pause.scope == message.scope


def _pause_for_failed_exports(export: Message, reply: Reply) -> Paused | None:
    """Return the pause for a house whose exports have failed too often in a row."""
    # A page that keeps failing ends its own export, which holds nothing else up.
    if export.created.export or export.created.earlier_tries + 1 < MAX_EXPORTS:
        return None
    return Paused(export.scope, Cause.UNREADABLE, Proof.RESULT, _detail(reply), export.id)


def _miss(message: Message, reply: Reply) -> Miss | None:
    """Return the call as a sign of an outage, unless GIS gave a proper answer."""
    broke_down = isinstance(reply, Fault) and Meaning.TRANSIENT in meanings(reply.errors)
    if not (broke_down or isinstance(reply, Silence | Page | Untrusted)):
        return None
    unreachable = isinstance(reply, Silence) and reply.failure is Failure.UNREACHABLE
    return Miss(message.created.org, message.id, _detail(reply), unreachable)


def _errors(reply: Reply) -> tuple[GisError, ...]:
    return reply.errors if isinstance(reply, Fault | Result) else ()


def _is_fault(reply: Reply) -> bool:
    """Return whether the reply is a fault that counts against this message, and pauses nothing."""
    return isinstance(reply, Fault) and not meanings(reply.errors) & PAUSING


def _is_forgotten(reply: Reply) -> bool:
    """Return whether GIS says that it does not know the message."""
    return Meaning.FORGOTTEN in meanings(_errors(reply))


def _detail(reply: Reply) -> str:
    """Return a short account of a failure, for the log and for operators."""
    match reply:
        case Silence(failure, reason):
            return f"{failure}: {reason}" if reason else failure.value
        case Page(status):
            return f"HTTP {status:d}"
        case Untrusted(signature):
            return f"bad signature: {signature.flaw}" if signature.flaw else ""
        case _:
            return " ".join(dict.fromkeys(codes(_errors(reply))))
