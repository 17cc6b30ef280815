"""Looks the console's words up in the message catalogue, and formats values for its pages."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any, cast

from gisrelay.application.queries.advice import AttentionCause
from gisrelay.application.queries.history import HistoryEvent
from gisrelay.domain.catalogue import (
    CONSOLE_ACTIONS,
    CONSOLE_BOARD,
    CONSOLE_CAUSES,
    CONSOLE_COMPARING,
    CONSOLE_FILES,
    CONSOLE_INCOMING,
    CONSOLE_PAGES,
    CONSOLE_PAUSING,
    CONSOLE_REASONS,
    CONSOLE_RECORDS,
    LANGUAGES,
    PHRASES,
    REPORT_WORDS,
    Language,
    Text,
    with_names_worded,
)
from gisrelay.domain.codes import hints
from gisrelay.domain.days import MOSCOW, start_of
from gisrelay.domain.record.events import Finding
from gisrelay.domain.search_terms import Term
from gisrelay.domain.values import OUR_CODE, GisError, Instant
from gisrelay.field_labels import field_label, field_value, field_words, key_label, row_label
from gisrelay.operations import load_registry

__all__ = ["LANGUAGES", "Words", "words_in"]

_TRANSLATED_DETAILS = (
    *("finding", "doubt", "setback", "status", "basis"),
    *("attempt", "lapse", "reason", "stage", "answer"),
)
_QUANTITY = re.compile(
    "(?i)(square|area|rate|total|payable|amount|value|volume|percent|contribution|debt|sum|cash"
    "|recalculation|discount)[^.]*$"
)
_FRACTION = re.compile(r"-?\d+\.\d+")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Words:
    """The console's words in one language, which templates know as `t`.

    Indexing gives the words of the pages, and `audit` has the words for events and their values.
    """

    def __init__(self, language: Language, labels: Mapping[str, str]) -> None:
        self.language = language
        self._own, self.audit = _templates(language)
        self._operations = {**self["operations"], **labels}

    def __getitem__(self, name: str) -> Any:  # noqa: ANN401 - text, or a table of it
        return self._own[name]

    def number(self, count: int) -> str:
        """Return a count with its thousands set apart."""
        return f"{count:,}".replace(",", self["thousands"])

    def time(self, at: datetime | Instant, form: str = "second") -> str:
        """Format a moment in Moscow time, as GIS and the evidence report do."""
        when = at if isinstance(at, datetime) else datetime.fromtimestamp(at, MOSCOW)
        return when.astimezone(MOSCOW).strftime(self["times"][form])

    def day(self, day: str) -> str:
        """Format a day such as `2026-12-31`. Anything else is shown as it is."""
        return day if (start := start_of(day)) is None else self.time(start, "date")

    def month(self, month: str) -> str:
        """Format a month such as `2026-12`. Anything else is shown as it is."""
        is_month = start_of(f"{month}-01") is not None
        return f"{self['months'][month[5:]]} {month[:4]}" if is_month else month

    def decimal(self, number: Decimal) -> str:
        """Return a sum or a reading with all its digits, and its thousands set apart."""
        marks = {",": self["thousands"], ".": self["decimal_mark"], "-": "\N{MINUS SIGN}"}
        return f"{number:,f}".translate(str.maketrans(marks))

    def value(self, field: str, value: str) -> str:
        """Return a field's value in words, if it is one of a fixed choice."""
        return field_value(field, value, self.language)

    def localised(self, field: str, value: str) -> str:
        """Return a quantity with this language's decimal mark, or a date in its order.

        It goes by the field's name, since a flat's number may look like a fraction too.
        """
        if _QUANTITY.search(field) and _FRACTION.fullmatch(value):
            return value.replace(".", self["decimal_mark"])
        return self.day(value) if "Date" in field and _DAY.fullmatch(value) else value

    def key(self, key: str) -> str:
        """Return a key in words if a spreadsheet or `pull` made it up, and any other as it is."""
        return key_label(key, self.language)

    def ends_with_number(self, key: str, number: str) -> bool:
        """Return whether a key, as it is shown, ends with the record's own number."""
        return re.split("[ /]", self.key(key))[-1] == number

    def operation(self, name: str) -> str:
        """Return an operation's label, or GIS's own name for one that has no label."""
        return str(self._operations.get(name, name))

    def called(self, terms: Iterable[Term]) -> str:
        """Return what people call a record, such as its number and its payer's surname."""
        return " · ".join(self["terms"][kind].format(text=text) for kind, text in terms)

    def cause(self, cause: str) -> dict[str, str]:
        """Return the `title` and `hint` for the cause that a group of records shares."""
        kind, _, detail = cause.partition(":")
        told = dict(self["causes"][kind])
        if kind == AttentionCause.QUESTION:
            return dict(told[detail])
        if finding := self.audit["finding"].get(detail):
            told["title"] += f": {finding}"
            told |= self["lost_version"] if detail == Finding.LOST_VERSION else {}
        elif detail:
            told["title"] += f": {detail}"
            told["hint"] = " ".join([*self.hints([GisError(detail, "")]), told["hint"]])
        return told

    def hints(self, errors: list[GisError]) -> tuple[str, ...]:
        """Return what to do about each of the errors that is known."""
        return hints(errors, self.language)

    def error(self, error: GisError) -> str:
        """Return an error's text. GIS's own are in Russian in either language.

        An error of our own that is left in English is marked as a technical detail.
        """
        if error.code != OUR_CODE:
            return f"{error.code}: {error.text}"
        text = error.render(self.language)
        return f"{self['record']['detail']}: {text}" if text == error.text else text

    def reason(self, reason: Text) -> str:
        """Return what holds a record up, with the stored names in it put into words."""
        tables = {
            **dict.fromkeys(("ours", "gis"), self.audit["value"]),
            "operation": self._operations,
        }
        values = {
            name: self.reason(value)
            if isinstance(value, Text)
            else tables.get(name, {}).get(value, value)
            for name, value in with_names_worded(reason).values.items()
        }
        if place := values.get("place"):
            values["place"] = row_label(str(place), {}, self.language)
        if key := values.get("key"):
            values["key"] = self.key(str(key))
        if field := values.get("field"):
            sides = values.keys() & {"ours", "gis"}
            values |= {side: self.localised(str(field), str(values[side])) for side in sides}
            values["field"] = field_label(str(field), self.language)
        template = self["reasons"].get(reason.code) or PHRASES[reason.code][self.language]
        return str(template.format_map(values))

    def outline(self, code: str) -> str:
        """Return a phrase of the catalogue whose values were not kept, with dots in their place."""
        return PHRASES[code][self.language].format_map(defaultdict(lambda: "…"))

    def event(self, event: HistoryEvent) -> str:
        """Return a sentence that tells an event. Its errors and notes are shown separately."""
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
    pages = CONSOLE_PAGES.templates(language) | CONSOLE_RECORDS.templates(language)
    pages |= CONSOLE_CAUSES.templates(language) | CONSOLE_ACTIONS.templates(language)
    pages["files"] = CONSOLE_FILES.templates(language)
    pages |= CONSOLE_BOARD.templates(language) | {"report": REPORT_WORDS.templates(language)}
    pages["reasons"] = CONSOLE_REASONS.templates(language)
    for table in (CONSOLE_COMPARING, CONSOLE_INCOMING, CONSOLE_PAUSING):
        pages |= table.templates(language)
    return pages, field_words(language)
