"""Delivers a whole and its parts, such as a supply contract and its addresses, in turns.

Every import of either gives the whole a new version, so only one is under way at a time. An update
of the whole waits for the list of its parts too, which an export of its own reads page by page.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

from gisrelay.application.claims import id_claim, key_claim, likeness_claim
from gisrelay.application.delivery import export_pages, matching, shared_rows
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references.books import BookCache
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.export.state import Export
from gisrelay.domain.links import DeadEnd
from gisrelay.domain.matching.facts import Subject, WholeExport
from gisrelay.domain.matching.snapshot import Conclusion, Update
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.recipes.wholes import PartOfWhole, Versioned, Whole, parts_prefix
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Deferred, Event, Finding, Questioned
from gisrelay.domain.record.state import Record
from gisrelay.domain.timing import DAY_SECONDS, HOUR_SECONDS

Obstacle: TypeAlias = Sequence[Event] | Awaited

_WAITS_BEFORE_ASKING = 8  # each list costs a wait of its own, as does each part in the way
_PATIENCE_SECONDS = 2 * DAY_SECONDS  # how long an update waits for a failing list before it asks
_WAITS_FOR_A_FAILING_LIST = 3  # so that an operator's `retry` is given new lists


def wait_for_whole(uow: UnitOfWork, subject: Subject, export: WholeExport) -> Obstacle:
    """Hold a part back while its whole is on its way, or too new for the export to show."""
    if not isinstance(subject.recipe, PartOfWhole):
        return []
    owners = uow.tx.claims.claimants(id_claim(subject.recipe.whole_of(subject.content)))
    return _wait_for(uow, subject, export, [uow.record(each) for each in owners])


def prepare_update(
    uow: UnitOfWork, subject: Subject, export: WholeExport, update: Update
) -> Update | Conclusion | DeadEnd | Obstacle:
    """Return the update with a whole's parts in its row, or what stands in its way.

    A takeover that changes nothing is concluded here, or it would ask about fields that no export
    shows, although it sends nothing.
    """
    recipe, content, row = subject.recipe, subject.content, update.base
    if not isinstance(recipe, Versioned) or content.adopt:
        return update
    if isinstance(recipe, Whole):
        parts = [uow.record(each) for each in _parts(uow, subject.record.org, str(update.gis_id))]
        if obstacle := _wait_for(uow, subject, export, parts):
            return obstacle
        if recipe.repeats_parts(content):
            found = _with_parts(uow, subject, recipe, export, row, parts)
            if not isinstance(found, Row):
                return found
            row = found
    may_go_unsent = decisions.needs_no_import(subject.record, subject.item, Finding.OURS)
    if may_go_unsent and update.is_shown and not row.draft and recipe.holds_all(content, row):
        return Conclusion(Finding.OURS, update.gis_id, row)
    return replace(update, base=row)


def postpone_if_busy(uow: UnitOfWork, records: Sequence[Record]) -> bool:
    """Put off an import of parts while another of the same whole is in flight. Say if it was."""
    first = records[0]
    recipe = uow.ports.recipes.recipe_or_default(first.shown.submitted)
    if not isinstance(recipe, PartOfWhole):
        return False
    whole = recipe.whole_of(uow.vault.content(first.shown.outgoing))
    messages = map(uow.message, uow.tx.work.messages(first.org, first.operation))
    flying = {each.created.entries[0].record for each in messages if each.timed_out_at is None}
    if not flying or flying.isdisjoint(_parts(uow, first.org, whole)):
        return False
    # Not a sleep, which would last until that import's doubts too were settled.
    for record in records:
        shared_rows.wait(uow, record, uow.now + uow.ports.timing.poll[0])
    return True


def present_id(
    uow: UnitOfWork, subject: Subject, rows: ExportIndex, known_id: str | None
) -> str | None:
    """Return the id that a row has in the export. An update of a whole may renew its parts' ids."""
    if not (known_id and isinstance(subject.recipe, PartOfWhole)) or rows.shows(known_id):
        return known_id
    named = replace(subject.last_written or subject.ours, closed=True)  # its whole may have ended
    free = matching.matches(uow, subject.record, named, None, rows, uow.now).free
    return free[0].gis_id if len(free) == 1 else known_id


def waits_for_parts(uow: UnitOfWork, record: Record) -> bool:
    """Return whether an update of a whole was put off, and is yet to get the list of its parts."""
    item, recipe = record.shown, uow.ports.recipes.get(record.operation)
    if not (isinstance(recipe, Whole) and item.reads.misses) or uow.vault.is_damaged(item):
        return False
    return recipe.repeats_parts(uow.vault.content(item.content))


def _parts(uow: UnitOfWork, org: str, whole: str) -> list[str]:
    """Return the organisation's records of the whole's parts, deleted ones too."""
    prefixes = (claim(parts_prefix(whole)) for claim in (key_claim, likeness_claim))
    claims = (claim for prefix in prefixes for claim in uow.tx.claims.claims_like(prefix))
    return sorted({stream for _, stream, owner in claims if owner == org})


def _wait_for(
    uow: UnitOfWork, subject: Subject, export: WholeExport, others: Sequence[Record]
) -> Obstacle:
    if awaited := shared_rows.behind(uow, subject.record, others):
        return awaited
    is_behind = any(each.was_written_after(export.lags_to) for each in others)
    return [Deferred(subject.item.number, export.id)] if is_behind else []


def _with_parts(
    uow: UnitOfWork,
    subject: Subject,
    recipe: Whole,
    export: WholeExport,
    row: Row,
    parts: Sequence[Record],
) -> Row | DeadEnd | Obstacle:
    """Return the whole's row with every part that GIS holds, once their list is trusted."""
    item, grace = subject.item, uow.ports.timing.grace
    written = (each.accepted for each in (subject.record, *parts) if each.accepted)
    shown_from = [each.changed_at + grace for each in written if each.was_sent]
    # The list must outlast the longest wait between the snapshot that orders it and the next.
    oldest = uow.now - HOUR_SECONDS - max(uow.ports.timing.retry)
    not_before = min(uow.now, max([item.submitted_at, oldest, *shown_from]))
    sent = [uow.vault.validated(n.accepted.content) for n in _in_force(uow, parts) if n.accepted]
    books, whole = BookCache(uow, subject.record.org), str(row.gis_id)
    if books.has_failed(recipe.parts_list, whole, item.submitted_at):
        if recipe.parts_field in item.answers.given_up:
            return recipe.with_parts(row, [], [each.content for each in sent])
        is_overdue = uow.now - item.submitted_at >= _PATIENCE_SECONDS
        if is_overdue and item.reads.misses >= _WAITS_FOR_A_FAILING_LIST:
            lost = (recipe.parts_field,)
            return [Questioned(item.number, export.id, Finding.WITHHELD, fields=lost)]
    copy = books.house_list(recipe.parts_list, whole, item.submitted_at, not_before)
    if not isinstance(copy, Export):
        return copy

    pages = [uow.vault.rows(page) for page in copy.pages]
    listed = [each for page in pages for each in page]
    known = [each.identity.natural_key for each in sent if each.identity.natural_key]
    if Finding.WITHHELD in item.answers.waived or recipe.are_all_parts(row, pages, known):
        return recipe.with_parts(row, listed, [each.content for each in sent])
    export_pages.drop(uow, copy)
    if item.reads.misses < _WAITS_BEFORE_ASKING:
        return [Deferred(item.number, export.id)]
    return [decisions.read_again_or_ask(item, export.id, Finding.WITHHELD)]


def _in_force(uow: UnitOfWork, parts: Iterable[Record]) -> list[Record]:
    return [n for n in parts if n.accepted and n.live_id and not uow.vault.is_damaged(n.accepted)]
