"""The exceptions that gisrelay raises. What GIS reports is a `GisError`, and is never raised."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from gisrelay.domain.catalogue import CommonPhrase, Text, joined


class RelayError(Exception):
    """The base of every error that a user can mend. Its text names the place and the cause."""


class SettingsError(RelayError):
    """A setting is missing, unknown or wrong."""

    def __init__(self, cause: str | Text) -> None:
        super().__init__(str(cause))
        self.text = cause if isinstance(cause, Text) else CommonPhrase.VERBATIM(text=cause)


class SchemaError(RelayError):
    """GIS's package of WSDL and XSD files is missing or cannot be used."""


class MissingComponentError(RelayError):
    """A system package is needed that is not installed. The text names it."""

    def __init__(self, cause: str | Text) -> None:
        super().__init__(str(cause))
        self.text = cause if isinstance(cause, Text) else CommonPhrase.VERBATIM(text=cause)


class SigningError(RelayError):
    """A request could not be signed. The text holds no secret."""


class SheetError(RelayError):
    """A file cannot be read as a whole, so nothing of it was stored.

    `text.render("ru")` gives the cause in Russian.
    """

    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self.text = text


class StorageError(RelayError):
    """The database cannot be used: it is locked, full, damaged or of a newer format."""


class ClosedError(StorageError):
    """The relay has been closed."""


class NotFoundError(RelayError):
    """The record, message or operation that was asked for does not exist."""


class StaleCursorError(RelayError):
    """A feed has no entry with that cursor, as after a restore from backup.

    `text.render("ru")` gives the cause in Russian.
    """

    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self.text = text


class IncompleteExportError(RelayError):
    """An export has not given all its rows, so a row that it lacks may still be in GIS."""


class DownloadError(RelayError):
    """A file could not be downloaded whole from GIS's file store."""


class ActionError(RelayError):
    """An operator's action does not apply to the record in its present state."""

    def __init__(self, cause: str | Text) -> None:
        super().__init__(str(cause))
        self.text = cause if isinstance(cause, Text) else CommonPhrase.VERBATIM(text=cause)


class BadValueError(ValueError):
    """One value is wrong. The caller knows its field, and makes a `Problem` of the two."""

    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self.text = text


def cause_of(error: ValueError) -> Text:
    """Return a `BadValueError`'s text, or any other error's own words."""
    return (
        error.text if isinstance(error, BadValueError) else CommonPhrase.VERBATIM(text=str(error))
    )


@dataclass(frozen=True, slots=True, init=False)
class Problem:
    """One thing that is wrong with one `field` of a submitted record.

    `cause` says it in English. `text` has its `code` and `values`, and `text.render("ru")` gives it
    in Russian. A host's recipe gives a plain string, which is shown as it is in both languages:
    `Problem("data.Area", "must be above zero")`.
    """

    field: str
    cause: str
    text: Text = dataclasses.field(compare=False, repr=False)
    _label: str | Text = dataclasses.field(compare=False, repr=False)

    def __init__(self, field: str | Text, cause: str | Text) -> None:
        text = cause if isinstance(cause, Text) else CommonPhrase.VERBATIM(text=str(cause))
        object.__setattr__(self, "field", str(field))
        object.__setattr__(self, "cause", str(text))
        object.__setattr__(self, "text", text)
        object.__setattr__(self, "_label", field)

    @property
    def with_field(self) -> Text:
        """The cause, after the name of its field if it has one."""
        if not self.field:
            return self.text
        return CommonPhrase.AT_FIELD(field=self._label, cause=self.text)

    def __str__(self) -> str:
        return str(self.with_field)


class InvalidRecordError(RelayError):
    """A submitted record was refused for its `problems`, and nothing of it was stored."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    @property
    def text(self) -> Text:
        """All the problems with their fields, as one text."""
        return joined([each.with_field for each in self.problems])

    def __str__(self) -> str:
        return str(self.text)


class OutdatedRecordError(InvalidRecordError):
    """A submitted record is older than the version that it would replace."""


class DamagedStreamError(RelayError):
    """The stored events of one record or message are damaged, and cannot be trusted."""

    def __init__(self, stream: str, cause: str, version: int | None = None) -> None:
        place = "" if version is None else f" at event {version}"
        super().__init__(f"stream {stream} of the log is damaged{place}: {cause}")
        self.stream = stream
        self.cause = cause
        self.version = version


class IllegalTransitionError(Exception):
    """An event came in a state whose transition table does not allow it: a bug in gisrelay."""


def suggest(name: str, known: Iterable[str], at_most: int = 60) -> Text:
    """Return a clause that offers the nearest known name, or else lists the known names."""
    by_folded = {each.casefold(): each for each in known}
    if nearest := get_close_matches(name[:100].casefold(), by_folded, n=1, cutoff=0.75):
        return CommonPhrase.DID_YOU_MEAN(name=by_folded[nearest[0]])
    if not by_folded:
        return CommonPhrase.EXPECTED_NONE()

    names = ", ".join(list(by_folded.values())[:at_most])
    if len(by_folded) > at_most:
        return CommonPhrase.EXPECTED_ONE_OF_MANY(names=names, more=len(by_folded) - at_most)
    return CommonPhrase.EXPECTED_ONE_OF(names=names)
