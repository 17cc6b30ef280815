"""Puts values into the operator's language."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from typing import Any, cast

from gisrelay.application.queries.advice import Trouble
from gisrelay.application.queries.history import HistoryEvent
from gisrelay.domain.catalogue import (
    CONSOLE_ACTIONS,
    CONSOLE_CAUSES,
    CONSOLE_EVENTS,
    CONSOLE_PAGES,
    CONSOLE_REASONS,
    LANGUAGES,
    Language,
    Text,
)
from gisrelay.domain.codes import hints
from gisrelay.domain.days import MOSCOW
from gisrelay.domain.record.events import Finding
from gisrelay.domain.values import OUR_CODE, GisError, Instant
from gisrelay.operations import load_registry
from gisrelay.sheets.wording import worded

__all__ = ["LANGUAGES", "Words", "words_in"]

_TRANSLATED_DETAILS = (
    *("finding", "doubt", "setback", "status", "basis"),
    *("attempt", "lapse", "reason", "stage", "answer"),
)


class Words:
    """One language. Indexing gives the console's own wording, and `audit` that of events."""

    def __init__(self, language: Language, labels: Mapping[str, str]) -> None:
        self.language = language
        self._own, self.audit = _templates(language)
        self._operations = {**self["operations"], **labels}

    def __getitem__(self, name: str) -> Any:  # noqa: ANN401 - text, or a table of it
        return self._own[name]

    def number(self, count: int) -> str:
        """With its thousands set apart."""
        return f"{count:,}".replace(",", self["thousands"])

    def time(self, at: datetime | Instant, form: str = "second") -> str:
        """In Moscow time, as GIS and the evidence report have it."""
        when = at if isinstance(at, datetime) else datetime.fromtimestamp(at, MOSCOW)
        return when.astimezone(MOSCOW).strftime(self["times"][form])

    def operation(self, name: str) -> str:
        """GIS's own name serves for one that has no everyday name."""
        return str(self._operations.get(name, name))

    def cause(self, cause: str) -> dict[str, str]:
        """A group's `title` and `hint`."""
        kind, _, detail = cause.partition(":")
        told = dict(self["causes"][kind])
        if kind == Trouble.QUESTION:
            return dict(told[detail])
        if finding := self.audit["finding"].get(detail):
            told["title"] += f": {finding}"
            told |= self["lost_version"] if detail == Finding.LOST_VERSION else {}
        elif detail:
            told["title"] += f": {detail}"
            told["hint"] = " ".join([*self.hints([GisError(detail, "")]), told["hint"]])
        return told

    def hints(self, errors: list[GisError]) -> tuple[str, ...]:
        """What to do about those that are known."""
        return hints(errors, self.language)

    def error(self, error: GisError) -> str:
        """GIS words its own errors, in Russian. One of ours with no translation is a detail."""
        if error.code != OUR_CODE:
            return f"{error.code}: {error.text}"
        text = worded(error.text, self.language)
        return f"{self['record']['detail']}: {text}" if text == error.text else text

    def reason(self, reason: Text) -> str:
        """What holds a record up."""
        tables = {
            "finding": self.audit["finding"],
            "status": self["statuses"],
            "operation": self._operations,
            "cause": {name: told["title"] for name, told in self["pauses"].items()},
        }
        values = {
            name: self.reason(value)
            if isinstance(value, Text)
            else tables.get(name, {}).get(value, value)
            for name, value in reason.values.items()
        }
        if place := values.get("place"):
            values["place"] = " ".join(
                self["places"].get(word, word) for word in str(place).split(" ")
            )
        return str(self["reasons"][reason.code].format_map(values))

    def event(self, event: HistoryEvent) -> str:
        """One sentence, and what the event adds to it. Errors and notes are shown apart."""
        audit, details = self.audit, event.details
        named = (
            name
            for name in _TRANSLATED_DETAILS
            if name in details and not (name == "reason" and "by" in details)
        )
        values = {name: audit[name].get(details[name], details[name]) for name in named}
        added = {"message_guid": event.message, "verdict": self._verdict(event)}
        sentence = audit["event"].get(event.name) or self["events"][event.name]
        parts = [sentence.format_map(defaultdict(str, {**details, **values, **added}))]
        if detail := details.get("detail"):
            parts.append(f"({audit['detail'].get(detail, detail)})")
        if event.name == "Settled" and "gis_id" in details:
            parts.append(f"{audit['gis_id']}: {details['gis_id']}.")
        if details.get("signature", "none") != "none":
            parts.append(
                audit["signature"][details["signature"]].format(signer=details.get("signer"))
            )
        return " ".join(parts)

    def _verdict(self, event: HistoryEvent) -> str:
        details, verdicts = event.details, self.audit["verdict"]
        if event.name == "StateChecked":
            return str(self.audit["state"].get(str(details.get("state")), ""))
        if "verdict" in details:
            return str(verdicts[details["verdict"]])
        counted = [
            f"{text} — {details[name]}" for name, text in verdicts.items() if name in details
        ]
        return (
            "; ".join(counted) or self.audit["export"]["whole" if "rows" in details else "failed"]
        )


def words_in(language: str, labels: Mapping[str, str] | None = None) -> Words:
    """Return the words in one of `LANGUAGES`, with the registered operations' `labels`."""
    known = cast(Language, language)
    return Words(known, load_registry().labels(known) if labels is None else labels)


@cache
def _templates(language: Language) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
    """Return the templates of the pages, and those of the events."""
    pages = CONSOLE_PAGES.templates(language)
    pages |= CONSOLE_CAUSES.templates(language) | CONSOLE_ACTIONS.templates(language)
    pages["reasons"] = CONSOLE_REASONS.templates(language)
    return pages, CONSOLE_EVENTS.templates(language)
