"""Tells an outage from bad luck, by the calls that GIS left unanswered in a row."""

from dataclasses import dataclass

from gisrelay.domain.organisation import Cause, Paused, Proof, Scope
from gisrelay.domain.timing import Timing, step
from gisrelay.domain.values import Instant

UNREACHABLE_CALLS = 3
UNANSWERED_CALLS = 8
UNANSWERED_MESSAGES = 3


@dataclass(frozen=True, slots=True)
class Miss:
    """A call that GIS did not answer, or answered only with a breakdown of its own."""

    org: str
    message: str
    detail: str
    unreachable: bool


@dataclass(frozen=True, slots=True)
class Streak:
    """The calls that have been missed in a row since GIS last answered any organisation."""

    since: Instant
    first: Miss
    latest: Miss
    messages: frozenset[str]  # no more than UNANSWERED_MESSAGES are kept
    length: int = 1
    spans_orgs: bool = False


def extend(streak: Streak | None, miss: Miss, now: Instant) -> Streak:
    """Return the streak after one more miss."""
    if streak is None:
        return Streak(now, miss, miss, frozenset({miss.message}))
    enough = len(streak.messages) >= UNANSWERED_MESSAGES
    return Streak(
        streak.since,
        streak.first,
        miss,
        streak.messages if enough else streak.messages | {miss.message},
        streak.length + 1,
        streak.spans_orgs or miss.org != streak.first.org,
    )


def diagnose(streak: Streak, now: Instant, timing: Timing) -> Paused | None:
    """Return the pause that the streak calls for, if any. Its scope is no wider than the misses."""
    miss = streak.latest
    # Many connections fail together in a blip, so a count alone is not enough.
    if now - streak.since < step(timing.retry, 0) + step(timing.retry, 1):
        return None
    if miss.unreachable and streak.length >= UNREACHABLE_CALLS:
        scope = Scope()
    elif len(streak.messages) >= UNANSWERED_MESSAGES and streak.length >= UNANSWERED_CALLS:
        scope = Scope() if streak.spans_orgs else Scope(miss.org)
    else:
        return None
    return Paused(scope, Cause.OUTAGE, Proof.ANSWER, miss.detail, miss.message)
