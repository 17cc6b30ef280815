"""Mistakes that a client of GIS could make, each patched in from outside the product."""

import re
from dataclasses import replace

from gisrelay.actors.message_actor import MessageActor
from gisrelay.application import projections
from gisrelay.domain.matching import findings
from gisrelay.domain.message import decisions as message_decisions
from gisrelay.domain.message import state as message_state
from gisrelay.domain.message import verdicts
from gisrelay.domain.message.events import Sent, Verdict
from gisrelay.domain.record import fold as record_fold
from gisrelay.domain.record import state as record_state
from gisrelay.domain.record.decisions import READ_BACK, Ruling
from gisrelay.domain.record.events import Doubt, Doubted, Finding
from gisrelay.domain.record.state import Phase, Record
from gisrelay.domain.replies import Ack
from tests.simulation.mutating import wrap


def a_new_guid_on_resend(patch):
    def begin(real, actor, uow, message, signed):
        call = real(actor, uow, message, signed)
        if message.sends and not message.gis_guid:
            fresh = uow.ports.ids.guid().encode()
            return replace(call, body=re.sub(message.id.encode(), fresh, call.body))
        return call

    def any_ack(real, message, reply):
        return reply if isinstance(reply, Ack) and not message.gis_guid else real(message, reply)

    wrap(patch, MessageActor, "_begin", begin)
    wrap(patch, message_decisions, "_if_ours", any_ack)


def a_crashed_attempt_counted_as_not_sent(patch):
    def apply(real, message, event, at):
        forgetful = message._replace(unanswered_at=None) if isinstance(event, Sent) else message
        return real(forgetful, event, at)

    wrap(patch, message_state, "_apply", apply)


def a_refusal_that_clears_an_earlier_doubt(patch):
    def after_send(real, message, *rest):
        return real(message._replace(arrived_at=None), *rest)

    wrap(patch, message_decisions, "_after_send", after_send)


def exp001000_as_a_rejection(patch):
    def judge(real, lines, result, entry):
        judgement = real(lines, result, entry)
        crashed = any(error.code == "EXP001000" for error in judgement.errors)
        return replace(judgement, verdict=Verdict.REJECTED) if crashed else judgement

    wrap(patch, verdicts, "_judge_item", judge)


def a_missing_line_as_a_rejection(patch):
    def judge(real, lines, result, entry):
        missing = not (lines or result.errors)
        return verdicts.Judgement(Verdict.REJECTED) if missing else real(lines, result, entry)

    wrap(patch, verdicts, "_judge_item", judge)


def resending_on_an_open_doubt(patch):
    patch.setitem(READ_BACK[Finding.NOTHING], Doubt.OPEN, Ruling.NOT_STORED)


def existence_in_place_of_content(patch):
    def find(real, ours, rows, **known):
        return (Finding.OURS, rows[0]) if rows else real(ours, rows, **known)

    wrap(patch, findings, "in_read_back", find)


def absence_from_a_partial_export(patch):
    def is_whole(real, result):
        return real(replace(result, errors=()) if result.rows else result)

    wrap(patch, message_decisions, "_is_whole", is_whole)


def no_grace_period(patch):
    wrap(patch, projections, "need", lambda real, of, timing: real(of, replace(timing, grace=0)))


def a_doubt_judged_when_the_export_returns(patch):
    def changes(real, item, event, at):
        made = real(item, event, at)
        if isinstance(event, Doubted) and item.phase is Phase.CHECKING:
            made["reads"] = item.reads
        return made

    patch.setitem(record_state.TRANSITIONS, (Phase.CHECKING, Doubted), Phase.CHECKING)
    wrap(patch, record_fold, "_changes", changes)


def two_items_of_a_record_in_flight(patch):
    def evolve(real, record, event, at, stream):
        # Whichever item an event is about counts as the current one.
        moving.append(event.item)
        try:
            return real(record, event, at, stream)
        finally:
            moving.pop()

    def current(record):
        if moving:
            return record.item(moving[-1])
        unsent = [item for item in record.unsettled if item.phase in record_state.UNSENT]
        return next(iter(unsent or record.unsettled), None)

    moving = []
    wrap(patch, record_fold, "evolve", evolve)
    patch.setattr(Record, "current", property(current))


def no_version_check(patch):
    def store(real, actor, answer, uow):
        actor._version = uow.tx.log.version(actor.subject)  # noqa: SLF001
        return real(actor, answer, uow)

    wrap(patch, MessageActor, "_store", store)
