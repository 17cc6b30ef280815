"""Keeps an erased record out of the replies and exports that come after its erasure."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from gisrelay.application.claims import ERASED, id_claim
from gisrelay.application.delivery import export_pages
from gisrelay.application.operator import erasure
from gisrelay.application.operator.erasure_traces import export_trace, kind_trace
from gisrelay.application.operator.vault_search import json_strings, xml_values
from gisrelay.application.ports.store import Store
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import StorageError
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.export.state import State as ExportState
from gisrelay.domain.feeds import SOURCES
from gisrelay.domain.incoming import Feed
from gisrelay.domain.message.events import Purge
from gisrelay.domain.message.state import Message
from gisrelay.domain.operations import unpaged
from gisrelay.domain.organisation import ANY, Scope
from gisrelay.domain.values import GUID, Ref


def purge_if_unwanted(uow: UnitOfWork, message: Message, ref: Ref, reply: bytes) -> None:
    """Purge a reply that has been applied, if it brought nothing new or names an erased record."""
    if _is_stale_round(uow, message):
        erasure.purge(uow, message, uow.tx.vault.refs(message.id), Purge.RETENTION)
    elif refs := _about_the_erased(uow, message, ref, reply):
        erasure.purge(uow, message, refs, Purge.ERASURE)
        _scrub_after(uow)


def drop_if_erased(uow: UnitOfWork, org: str, exports: Collection[str]) -> None:
    """Drop those of an organisation's exports that list an erased record's row, or yet may."""
    if not uow.tx.claims.has_claim_like(ERASED + kind_trace(org)):
        return
    # An order whose commit has failed left no stream.
    for export in (uow.export(each) for each in sorted(exports) if uow.tx.log.read(each)):
        if export.state is ExportState.DROPPED:
            continue
        pages = (json_strings(uow.tx.vault.get(page)) for page in export.pages)
        is_named = any(_names_an_erased_row(uow, each, org) for each in pages)
        if is_named or not export.ended or _unknown_rows(uow, export.scope):
            export_pages.drop(uow, export, erasure.ERASED_ERROR)
    _scrub_after(uow)


@dataclass(frozen=True, slots=True)
class _Scrub:
    """Empties the WAL of what was purged. If that fails, a worker's next heartbeat does it."""

    store: Store

    def __call__(self) -> None:
        with suppress(StorageError):
            self.store.scrub(thoroughly=False)


def _scrub_after(uow: UnitOfWork) -> None:
    if (scrub := _Scrub(uow.ports.store)) not in uow.after_commit:
        uow.after_commit.append(scrub)


def _about_the_erased(uow: UnitOfWork, message: Message, ref: Ref, reply: bytes) -> list[Ref]:
    """Return the reply, and the rows that its message carries, if they tell of what was erased."""
    if _lists_an_erased_payment(uow, message, reply):
        return [ref]
    if not uow.tx.claims.has_claim_like(ERASED):
        return []
    is_named = _names_an_erased_row(uow, [message.id, *xml_values(reply)])
    may_list = erasure.may_list(uow, message.id, reply, _unknown_rows(uow, message.scope))
    refs = [ref] if is_named or may_list else []
    held = message.created.held
    if held and message.is_over and held in uow.tx.vault.refs(message.id):
        rows = json_strings(uow.tx.vault.get(held))
        refs += [held] if _names_an_erased_row(uow, rows) else []
    return refs


def _is_stale_round(uow: UnitOfWork, message: Message) -> bool:
    """Return whether a feed's page has nothing new, or repeats rows that may be erased by now."""
    if not (message.created.export and message.is_over):
        return False
    export = uow.export(message.created.export)
    page = export.last_page if export.ordered.purpose is Purpose.INCOMING else None
    return page is not None and page.message == message.id and (page.repeats or not page.rows)


def _lists_an_erased_payment(uow: UnitOfWork, message: Message, reply: bytes) -> bool:
    created, listing = message.created, unpaged(SOURCES[Feed.PAYMENTS].operation)
    if unpaged(created.operation) != listing or not message.is_over:
        return False
    guids = [each for each in xml_values(reply) if GUID.fullmatch(each)]
    return uow.tx.incoming.has_erased(created.org, Feed.PAYMENTS, guids)


def _unknown_rows(uow: UnitOfWork, scope: Scope) -> dict[str, set[Scope]]:
    """Return the exports like this one that erased records left traces of, by their operation."""
    scope = replace(scope, operation=unpaged(scope.operation))
    claims, prefix = uow.tx.claims, ERASED + export_trace(replace(scope, house=ANY))
    if not claims.has_claim_like(prefix):
        return {}
    if scope.house:
        wanted = (prefix, prefix + scope.house)
        traces = {claim: record for claim in wanted for record in claims.claimants(claim)}
    else:
        traces = {claim: record for claim, record, _ in claims.claims_like(prefix)}
    found: dict[str, set[Scope]] = defaultdict(set)
    for claim, record in traces.items():
        found[uow.record(record).operation].add(replace(scope, house=claim.removeprefix(prefix)))
    return found


def _names_an_erased_row(uow: UnitOfWork, values: Collection[str], org: str = ANY) -> bool:
    """Return whether any value is a trace of an erased record: of anyone's, or only of `org`'s."""
    found = uow.tx.claims.claims_among([ERASED + each for each in values])
    named = (claim.removeprefix(ERASED) for claim, owner in found if org in (ANY, owner))
    return not all(_is_submitted_anew(uow, guid) for guid in named)


def _is_submitted_anew(uow: UnitOfWork, gis_id: str) -> bool:
    """Return whether the row holds what the host submitted after the erasure, and may be kept."""
    owners = uow.tx.claims.claimants(id_claim(gis_id))
    return any(uow.record(owner).accepted for owner in owners)
