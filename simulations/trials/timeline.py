"""Explains a violation as a timeline of the trial's steps, the relay's events and GIS's writes."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from textwrap import shorten

from gisrelay.application.queries.history import HistoryEvent
from gisrelay.domain.errors import RelayError
from gisrelay.domain.values import GUID, GisError
from gisrelay.simulations.invariants.invariant import Violation
from gisrelay.simulations.trials.content import leaves
from gisrelay.simulations.trials.trial import Trial
from gisrelay.simulations.virtual.scheduler import EPOCH

_LONGEST_LINE = 160
_OMITTED_DETAILS = ("org", "house", "operation", "transport_guid", "gis_guid", "records")
_SHOWN_FIELDS = ("TotalSquare", "TotalArea", "MeteringValue", "TotalPayable", "Withdraw", "Amount")


def timeline(trial: Trial, violation: Violation) -> list[str]:
    """Return the lines that bear on a violation, in order of time. Repeated lines are merged."""
    entries = [(at, "trial", what) for at, what in trial.notes]
    entries += [*_from_the_log(trial, violation), *_from_gis(trial, violation)]
    lines = []
    ordered = sorted(entries, key=lambda entry: entry[0])
    for (who, what), run in groupby(ordered, key=lambda entry: entry[1:]):
        (at, *_), *repeats = run
        times = f" (x{len(repeats) + 1})" if repeats else ""
        lines.append(f"{_elapsed(at)}  {who:<8}  {shorten(what, _LONGEST_LINE)}{times}")
    return lines


def _from_the_log(trial: Trial, violation: Violation) -> Iterator[tuple[float, str, str]]:
    org, name = violation.record or (None, violation.message)
    history: list[HistoryEvent] = []
    with suppress(RelayError):  # the violation may be that the log cannot be read
        history = trial.box.relay.history(name, org=org) if name else []
    for event in history:
        told = {
            name: value for name, value in event.details.items() if name not in _OMITTED_DETAILS
        }
        details = ", ".join(f"{name} {_brief(value)}" for name, value in told.items())
        who = (event.message or "record")[:8]
        yield event.at.timestamp(), who, f"{event.name}: {details}".removesuffix(": ")


def _from_gis(trial: Trial, violation: Violation) -> Iterator[tuple[float, str, str]]:
    if violation.record is None:
        return
    for thing in trial.ledger.rows_like(trial.box.gis, violation.record):
        for write in thing.writes:
            verb = "creates" if write is thing.writes[0] else "updates"
            source = f"message {write.message_guid[:8]}" if write.message_guid else "the portal"
            told = ", ".join(
                f"{at} {value}" for at, value in leaves(write.data) if at in _SHOWN_FIELDS
            )
            yield write.at, "GIS", f"{verb} {thing.kind} {thing.guid[:24]} ({told}), for {source}"


def _brief(value: object) -> str:
    if isinstance(value, tuple):
        return " ".join(each.code if isinstance(each, GisError) else _brief(each) for each in value)
    return GUID.sub(lambda found: found[0][:8], str(value))


def _elapsed(at: float) -> str:
    minutes, seconds = divmod(at - EPOCH, 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"day {hours // 24:>3} {hours % 24:02}:{minutes:02}:{seconds:06.3f}"
