"""When a message's next send or poll is due, and when to stop expecting its result."""

from gisrelay.domain.message.state import Message, State
from gisrelay.domain.timing import WATCH_SECONDS, Timing, step
from gisrelay.domain.values import Instant


def deadline(message: Message, timing: Timing) -> Instant | None:
    """Return when to stop expecting a result, or None if the message cannot have arrived."""
    if (arrived_at := message.may_have_arrived_at) is None:
        return None
    if message.is_import:
        return arrived_at + timing.give_up_after
    return arrived_at + timing.export_patience(message.created.earlier_tries)


def due_at(message: Message, timing: Timing) -> Instant | None:
    """Return when the message's next call is due, or None if there is to be none."""
    if message.is_over:
        return None
    if message.state is State.READY:
        return message.created_at
    if message.state is State.TIMED_OUT and message.timed_out_at is not None:
        look_at = message.changed_at + step(timing.recheck, message.looks - 1)
        return look_at if look_at <= message.timed_out_at + WATCH_SECONDS else None

    if message.state is State.SENDING:
        wait = step(timing.retry, message.sends - 1)
    elif message.failed_polls:
        wait = step(timing.retry, message.failed_polls - 1)
    else:
        wait = step(timing.poll, message.polls)
    limit = deadline(message, timing)
    return message.changed_at + wait if limit is None else min(message.changed_at + wait, limit)
