"""Keeps what the pages of a reading by date show of its records, and judges the whole (rule 16).

Such an export ends without errors only if it came whole and has earned trust.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time

import msgspec

from gisrelay.application.claims import ERASED, id_claim, likeness_claim, service_claim
from gisrelay.application.comparing import orders
from gisrelay.application.operator.erasure_traces import kind_trace
from gisrelay.application.ports.store import Kind
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import days
from gisrelay.domain.catalogue import DeliveryPhrase
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export.decisions import Stop
from gisrelay.domain.export.events import PageRead
from gisrelay.domain.export.pages import ExportPage
from gisrelay.domain.export.state import Export
from gisrelay.domain.matching import trust
from gisrelay.domain.matching.by_date import MARGIN, Span
from gisrelay.domain.matching.facts import WholeExport
from gisrelay.domain.recipes.by_date import is_stray
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Data, Ref, own_error

_TERMS = "terms"


@dataclass(frozen=True, slots=True)
class Terms:
    """What a reading by date was ordered for. It is stored beside its queries.

    It serves each of its `members` only at the version given, so never after a later event. The
    `witness` is a record that it must show. If it `is_proven`, the reading before it earned trust.
    """

    operation: str
    members: dict[str, int]
    span: Span
    witness: str | None
    is_proven: bool

    def as_context(self) -> Data:
        """Return the terms as a field for the context of the export's query."""
        return {_TERMS: self}


@dataclass(frozen=True, slots=True)
class KeptPage:
    """What is kept of one page. Its other rows are about no member, and are never stored."""

    message: str
    rows: list[Row] = field(default_factory=list)  # those that are like a member
    strays: list[str] = field(default_factory=list)  # the likenesses of its stray rows
    owners: list[str] = field(default_factory=list)  # our records whose rows it shows
    lists_our_own: bool = False


def terms_of(uow: UnitOfWork, export: Export) -> Terms:
    """Return the terms of a reading that has not been dropped."""
    return msgspec.convert(uow.vault.query(export.query).context[_TERMS], Terms)


def kept_pages(uow: UnitOfWork, refs: Collection[Ref | None]) -> Iterator[KeptPage]:
    """Yield the stored pages with those references, one at a time."""
    return (msgspec.convert(uow.vault.rows(ref)[0], KeptPage) for ref in refs if ref)


def read(uow: UnitOfWork, export: Export, message: str, page: ExportPage) -> tuple[PageRead, bool]:
    """Store what a page shows of the members. Return its event, and whether to keep its XML.

    Records cite the last page, and those that have rows like theirs.
    """
    if not page.rows:
        return PageRead(message, 0, None, page.cursor), not page.cursor
    terms, index = terms_of(uow, export), page.as_read
    assert index is not None, "a page is read only if its rows can be"
    rows, claims = list(index), uow.tx.claims
    claims.prefetch_claims([likeness_claim(each) for row in rows for each in row.likeness])

    def is_like_a_member(row: Row) -> bool:
        alike = (s for each in row.likeness for s in claims.claimants(likeness_claim(each)))
        return any(stream in terms.members for stream in alike)

    kept = KeptPage(
        message,
        [replace(row, exported={}) for row in rows if is_like_a_member(row)],
        sorted({each for row in rows if is_stray(row) for each in row.likeness}),
        owners_of(uow, rows),
        index.lists_our_own,
    )
    ref = uow.vault.put_value(export.id, Kind.PAGE, [kept])
    is_cited = bool(kept.rows) or not page.cursor
    is_kept = is_cited and not _may_list_the_erased(uow, export, rows)
    return PageRead(message, len(page.rows), ref, page.cursor), is_kept


def _may_list_the_erased(uow: UnitOfWork, export: Export, rows: Collection[Row]) -> bool:
    """Return whether a row may be that of an erased account, whose ServiceID is forgotten."""
    claims, recipe = uow.tx.claims, orders.recipe_of(uow, export)
    if not (recipe.by_date and recipe.surveyed_through):
        return False
    if not claims.has_claim_like(ERASED + kind_trace(export.ordered.org, recipe.surveyed_through)):
        return False
    accounts = {service_claim(row.memo.get(recipe.by_date.parent_id, "")) for row in rows}
    claims.prefetch_claims(sorted(accounts))
    return not all(map(claims.claimants, accounts))


def owners_of(uow: UnitOfWork, rows: Collection[Row]) -> list[str]:
    """Return the records that own those rows."""
    wanted = [id_claim(str(row.gis_id)) for row in rows]
    uow.tx.claims.prefetch_claims(wanted)
    return [stream for claim in wanted for stream in uow.tx.claims.claimants(claim)]


def verdict(uow: UnitOfWork, export: Export, last: PageRead) -> Stop:
    """Return how a reading ends after its last page: with errors, unless it can prove absence."""
    terms, shown, lists_our_own = terms_of(uow, export), set[str](), False
    for page in kept_pages(uow, [*export.pages, last.page]):
        shown.update(page.owners)
        lists_our_own |= page.lists_our_own
    recipe = uow.ports.recipes.get(terms.operation)
    assert recipe is not None, "it has read the pages"
    lacks_witness = terms.witness and terms.witness not in shown
    if lacks_witness and not uow.record(str(terms.witness)).erased:
        return Stop([own_error(DeliveryPhrase.DATES_UNTRUSTED())])
    if lacks_known_rows(uow, export, recipe, terms.span, shown):
        return Stop([own_error(DeliveryPhrase.DATES_UNTRUSTED())])
    if lists_our_own or terms.is_proven:
        return Stop(())
    return Stop([own_error(DeliveryPhrase.DATES_UNTRUSTED())], transient=True)


def lacks_known_rows(
    uow: UnitOfWork, export: Export, recipe: Recipe, span: Span, shown: Collection[str]
) -> bool:
    """Return whether GIS holds a record of those days that is not among the `shown`."""
    since = datetime.combine(span.first, time.min, days.MOSCOW).timestamp()
    lags_to = export.begun_at - uow.ports.timing.grace
    unshown = WholeExport(export.id, ExportIndex([]), lags_to, export.begun_at)
    for _, stream in uow.tx.records.accepted_since(export.ordered.org, recipe.operation, since):
        with suppress(DamagedStreamError):  # `audit verify` reports it
            if stream in shown or not trust.is_missing(
                trust.KnownRow(record := uow.record(stream)), unshown
            ):
                continue
            if (day := accepted_day(uow, recipe, record)) and (
                span.first + MARGIN <= day <= span.last - MARGIN
            ):
                return True
    return False


def accepted_day(uow: UnitOfWork, recipe: Recipe, record: Record) -> date | None:
    """Return the own day of the record's accepted item, if it can be found by date."""
    item = record.accepted
    if not (item and recipe.by_date) or uow.vault.is_damaged(item):
        return None
    return recipe.by_date.day(uow.vault.content(item.content))
