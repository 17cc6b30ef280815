"""The rule for an optional message: whatever goes wrong ends it alone, and pauses nothing.

The directory's exports are optional. Nobody knows that we have the rights to them, or that a tunnel
leads to their services, so their failure says nothing about delivery.
"""

from dataclasses import replace

from gisrelay.domain.catalogue import DirectoryPhrase
from gisrelay.domain.message.decisions import Decision
from gisrelay.domain.message.events import Completed, Retired, Retirement, TimedOut
from gisrelay.domain.message.state import Message
from gisrelay.domain.outage import Miss
from gisrelay.domain.values import own_error

MAX_FAILED_CALLS = 3


def contained(message: Message, decision: Decision) -> Decision:
    """Return the decision without its pause, and with the message given up if it is in trouble.

    `message` is as it was before the reply.
    """
    pause, miss, events = decision.pause, decision.miss, decision.events
    failed_calls = message.failed_polls + 1 if message.gis_guid else message.sends
    has_timed_out = isinstance(events[-1], TimedOut)
    if not (pause or has_timed_out or (miss and failed_calls >= MAX_FAILED_CALLS)):
        return decision

    if pause:  # as a miss, the call cannot end a pause that other work has met for the same cause
        miss = Miss(message.created.org, message.id, pause.why, unreachable=False)
    if not (has_timed_out or any(isinstance(each, Completed) for each in events)):
        events = (*events, Retired(Retirement.MOVED_ON))
    why = DirectoryPhrase.CALL_FAILED(detail=miss.detail) if miss else DirectoryPhrase.NO_RESULT()
    errors = decision.errors or (own_error(why),)
    return replace(decision, events=events, errors=errors, pause=None, miss=miss)
