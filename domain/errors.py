"""Our own exceptions. What GIS reports is a value, `GisError`, and is never raised."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


class RelayError(Exception):
    """Something the user can mend. The text names the place and the cause."""


class SettingsError(RelayError):
    """A setting is missing, unknown or wrong."""


class SchemaError(RelayError):
    """The schema package is missing or cannot be used."""


class MissingComponentError(RelayError):
    """A system package is needed that is not installed. The text names it."""


class SigningError(RelayError):
    """A request could not be signed. The text holds no secret."""


class SheetError(RelayError):
    """A spreadsheet cannot be read as a whole, so nothing of it was stored."""


class StorageError(RelayError):
    """The database refused: locked, full, damaged or of a newer format."""


class ClosedError(StorageError):
    """The relay has been closed."""


class NotFoundError(RelayError):
    """No such record, message or operation."""


class IncompleteExportError(RelayError):
    """An export has not given all its rows, so a row that it lacks may still be in GIS."""


class DownloadError(RelayError):
    """A file has not come whole from the file store."""


class ActionError(RelayError):
    """An operator's action does not apply to the record as it stands."""


@dataclass(frozen=True, slots=True)
class Problem:
    """What is wrong with one field of a submitted record."""

    field: str
    cause: str

    def __str__(self) -> str:
        return f"{self.field}: {self.cause}" if self.field else self.cause


class InvalidRecordError(RelayError):
    """A submitted record was refused, and nothing of it was stored."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "; ".join(map(str, self.problems))


class DamagedStreamError(RelayError):
    """A stream of the log cannot be trusted."""

    def __init__(self, stream: str, cause: str, version: int | None = None) -> None:
        place = "" if version is None else f" at event {version}"
        super().__init__(f"stream {stream} of the log is damaged{place}: {cause}")
        self.stream = stream
        self.cause = cause
        self.version = version


class IllegalTransitionError(Exception):
    """An event that the transition table does not allow: a bug of ours."""


def suggest(name: str, known: Iterable[str], at_most: int = 60) -> str:
    """A clause that offers the nearest known name, or lists them unless they are many."""
    by_folded = {each.casefold(): each for each in known}
    if nearest := get_close_matches(name[:100].casefold(), by_folded, n=1, cutoff=0.75):
        return f"did you mean {by_folded[nearest[0]]}?"
    names = list(by_folded.values())
    more = f" and {len(names) - at_most} more" if len(names) > at_most else ""
    return f"expected one of {', '.join(names[:at_most])}{more}" if names else "expected none"


class OutdatedRecordError(InvalidRecordError):
    """It is older than the version that it would replace."""
