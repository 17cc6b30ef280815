"""Decides whether an export goes on to another page, tries one again, or ends."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gisrelay.domain.catalogue import DeliveryPhrase
from gisrelay.domain.codes import INTERRUPTIONS, PAUSING, Meaning, meanings
from gisrelay.domain.export import premises
from gisrelay.domain.export.events import Cursor, Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.values import GisError, own_error

MAX_TRIES = 5
"""How many messages may fail on one page."""

MAX_OPTIONAL_TRIES = 2
"""The same for an optional export, whose end someone is waiting for."""

MAX_REFUSALS = 3
"""How often a page of a book or a feed may fail before GIS's refusal of it is believed."""

MAX_PAGES = 10_000


class Stop(NamedTuple):
    """Why an export ends before its last page. If that is `transient`, another may do better."""

    errors: Sequence[GisError]
    transient: bool = False


def after_page(export: Export, cursor: Cursor) -> Stop | None:
    """Return why to stop before the page at `cursor`, if the pages seem never to end."""
    if cursor in export.cursors:
        return Stop([own_error(DeliveryPhrase.PAGE_REPEATED())])
    if len(export.cursors) >= MAX_PAGES:
        return Stop([own_error(DeliveryPhrase.TOO_MANY_PAGES(most=MAX_PAGES))])
    return None


def after_failure(export: Export, errors: Sequence[GisError]) -> Stop | None:
    """Return why to stop after a failed page, or None to ask for it again.

    The export stops if GIS has refused the query, or keeps failing.
    """
    found = meanings(errors)
    lists_premises = export.ordered.operation in premises.EXPORTS
    if Meaning.HOUSE_DENIED in found and lists_premises and export.ordered.purpose is Purpose.BOOK:
        return Stop(errors, transient=True)  # the other export of premises is ordered next
    if found & PAUSING:  # the pause holds the export back, however long that takes
        return Stop(errors) if export.is_optional else None
    if found - INTERRUPTIONS - {Meaning.FORGOTTEN, Meaning.EMPTY}:
        return None if _doubts_a_refusal(export, found) else Stop(errors)
    if export.failures + 1 < (MAX_OPTIONAL_TRIES if export.is_optional else MAX_TRIES):
        return None
    ours = own_error(DeliveryPhrase.PAGE_FAILED(page=len(export.cursors)))
    return Stop([ours, *errors], transient=True)


def _doubts_a_refusal(export: Export, found: Collection[Meaning]) -> bool:
    """Return whether to ask again for a refused page, since a crash in GIS may give any code.

    One stray error would reject every record that waits for a book, or void a feed's long round.
    """
    purpose = export.ordered.purpose
    is_book = purpose is Purpose.BOOK and not export.ordered.house
    if Meaning.NEEDS_PAGING in found or not (is_book or purpose is Purpose.INCOMING):
        return False
    return export.failures + 1 < MAX_REFUSALS
