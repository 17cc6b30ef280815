"""Erases records from the vault, with every raw message that carried or listed them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from gisrelay.application.aggregates import State
from gisrelay.application.claims import service_id_of
from gisrelay.application.comparing import comparisons
from gisrelay.application.delivery import apply_export, export_pages
from gisrelay.application.intake import input_files
from gisrelay.application.operator.erasure_traces import (
    exports_with_unknown_row,
    known_guids,
)
from gisrelay.application.operator.vault_search import json_naming, named_in_xml, xml_naming
from gisrelay.application.ports import Ports
from gisrelay.application.ports.store import Kind
from gisrelay.application.recovery import clock_steps
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, write_unit
from gisrelay.domain.catalogue import DeliveryPhrase
from gisrelay.domain.directory.registered import OGRNIP_DIGITS
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.incoming import Feed, Forgotten, Incoming
from gisrelay.domain.links import Link
from gisrelay.domain.message.events import Purge, Purged
from gisrelay.domain.message.state import Message
from gisrelay.domain.operations import unpaged
from gisrelay.domain.organisation import Scope
from gisrelay.domain.record.events import Batched, Erased
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Ref, own_error

ERASED_ERROR = own_error(DeliveryPhrase.ERASED())


def erase(uow: UnitOfWork, records: Sequence[Record], note: Note) -> None:
    """Erase settled records. Every stored reply is searched, once for all of them."""
    guids: set[str] = set()
    numbers: dict[str, set[str]] = defaultdict(set)
    to_purge: dict[str, set[Ref]] = defaultdict(set)
    unknown: dict[str, set[Scope]] = defaultdict(set)
    asked: set[str] = set()
    for record in records:
        guids |= known_guids(record) | _traders(uow, record)
        asked |= _numbers_in_queries(uow, record)
        if service_id := service_id_of(record, uow.vault):  # by which payments name an account
            guids.add(service_id.lower())
        for export in exports_with_unknown_row(record):
            unknown[record.operation].add(export)
        numbers[record.org] |= _numbers(uow, record)
        for event in (each.event for each in uow.tx.log.read(record.id)):
            if isinstance(event, Batched):
                guids.add(event.transport_guid)
                to_purge[event.message].update(uow.tx.vault.refs(event.message))

    replies = _replies_naming(uow, guids, numbers, unknown)
    for message, ref in (*replies, *_carried_pages_naming(uow, guids)):
        to_purge[message].add(ref)

    for message, ref in [*_exports_asking_about(uow, guids, numbers), *_lookups_of(uow, asked)]:
        to_purge[message].add(ref)
        _stop_sending(uow, uow.message(message))

    _erase_rows(uow, guids)
    _drop_open_surveys(uow, {record.org for record in records})
    _forget_payments_by_number(uow, numbers)
    input_files.purge(uow, {each.org for each in records}, [each.id for each in records])
    uow.vault.forget_mentions(guids.union(*numbers.values(), (record.id for record in records)))
    _drop_exports(uow, set().union(*unknown.values()))
    for message, refs in to_purge.items():
        purge(uow, uow.message(message), refs, Purge.ERASURE)
    uow.tx.owe_scrub(owed=True)
    # The log forgets what it has just sent, so exports must be given time to show it.
    if any(each.was_written_after(uow.now - uow.ports.timing.grace) for each in records):
        clock_steps.await_grace(uow)
    for record in records:
        # A child by number that sleeps for the record has the record's key in its job.
        uow.tx.work.wake(record.org, uow.awaiting(record))
        uow.tx.vault.delete(uow.tx.vault.refs(record.id))
        uow.change_record(record.id, record, [Erased(uow.vault.put_note(record.id, note))])


def erase_incoming(uow: UnitOfWork, gis_id: str, org: str | None, note: Note) -> str | None:
    """Erase the incoming rows of a meter, debt request or payment, and return their owner."""
    rows = [
        row
        for row in _streams_naming(uow, {gis_id})
        if isinstance(row, Incoming) and row.received.gis_id == gis_id
        if org in (None, row.received.org)
    ]
    if not rows:
        return None
    for row in rows:
        _forget(uow, row, uow.vault.put_note(row.id, note))
    _erase_rows(uow, {gis_id})
    for stream, ref, _ in list(xml_naming(uow.tx.vault, Kind.REPLY, {gis_id})):
        if not (message := uow.message(stream)).is_import:
            purge(uow, message, [ref], Purge.ERASURE)
    uow.tx.owe_scrub(owed=True)
    return rows[0].received.org


def scrub_if_owed(ports: Ports) -> None:
    """Scrub the database's files of what erasures have deleted, unless that has been done."""
    with read_unit(ports) as uow:
        if not uow.tx.is_scrub_owed():
            return
    ports.store.scrub(thoroughly=True)
    with write_unit(ports) as uow:
        uow.tx.owe_scrub(owed=False)


def purge(uow: UnitOfWork, message: Message, refs: Collection[Ref], reason: Purge) -> None:
    """Delete raw XML of a message from the vault, and append `Purged` to the message's stream."""
    if not refs and reason is Purge.ERASURE:
        return
    uow.tx.vault.delete(refs)
    # The new version fences off a call in progress, whose answer will be fetched again.
    uow.tx.leases.release(message.id)
    uow.change_message(message, [Purged(tuple(sorted(refs)), reason)])


def _erase_rows(uow: UnitOfWork, guids: set[str]) -> None:
    """Erase the stored rows that name any of the GUIDs.

    Incoming work is erased row by row. An export is dropped whole, since a gap would look like
    absence.
    """
    comparisons.erase_all(uow)
    for state in _streams_naming(uow, guids):
        # The directory has only a house's GUID and address, which tell nothing of the record.
        if isinstance(state, Export) and state.ordered.purpose is not Purpose.DIRECTORY:
            export_pages.drop(uow, state, ERASED_ERROR)
        elif isinstance(state, Incoming):
            _forget(uow, state, None)


def _drop_open_surveys(uow: UnitOfWork, orgs: Collection[str]) -> None:
    """End the exports that a `diff` or `pull` still awaits. One that is running orders them again.

    A stopped run would otherwise leave the erased rows in pages that are yet to come.
    """
    for org in sorted(orgs):
        for stream in uow.tx.exports.unended(Purpose.SURVEY, org):
            export_pages.drop(uow, uow.export(stream), ERASED_ERROR)


def _forget_payments_by_number(uow: UnitOfWork, numbers: Mapping[str, set[str]]) -> None:
    """Erase the incoming payments that name one of their organisation's accounts by its number."""
    wanted = set().union(*numbers.values())
    for row in _streams_naming(uow, wanted) if wanted else ():
        if isinstance(row, Incoming) and row.received.feed is Feed.PAYMENTS:
            order = uow.vault.rows(row.received.page)[0]["OrderInfo"]
            if str(order.get("AccountNumber")).strip().lower() in numbers.get(row.received.org, ()):
                _forget(uow, row, None)


def _replies_naming(
    uow: UnitOfWork,
    guids: set[str],
    numbers: Mapping[str, set[str]],
    unknown: Mapping[str, set[Scope]],
) -> Iterator[tuple[str, Ref]]:
    """Yield the replies that name one of the ids or numbers, or may list an unknown row."""
    any_value = guids.union(*numbers.values())
    for message, ref, reply in uow.tx.vault.all_of(Kind.REPLY):
        named = named_in_xml(reply, any_value)
        # Another organisation's account may have the same number.
        is_named = named & guids or (named and named & numbers[uow.message(message).created.org])
        if is_named or may_list(uow, message, reply or b"", unknown):
            yield message, ref


def _carried_pages_naming(uow: UnitOfWork, guids: set[str]) -> list[tuple[str, Ref]]:
    """Return the rows so far that a message for a book's next page carries, if they name an id."""
    found = list(json_naming(uow.tx.vault, Kind.HELD, guids))
    return [(stream, ref) for stream, ref, _ in found if isinstance(uow.restore(stream), Message)]


def _exports_asking_about(
    uow: UnitOfWork, guids: set[str], numbers: Mapping[str, set[str]]
) -> list[tuple[str, Ref]]:
    """Return the requests of exports that name one of the ids, or one of their owner's numbers."""
    any_value, found = guids.union(*numbers.values()), []
    for stream, ref, named in xml_naming(uow.tx.vault, Kind.REQUEST, any_value):
        message = uow.message(stream)
        # A book's number or a page's size may equal an account's number by chance.
        own = numbers.get(message.created.org, ()) if message.created.entries else ()
        if not message.is_import and named & guids.union(own):
            found.append((stream, ref))
    return found


def _lookups_of(uow: UnitOfWork, numbers: set[str]) -> list[tuple[str, Ref]]:
    """Return the requests of the lookups that asked about one of GIS's own numbers."""
    return [
        (stream, ref)
        for stream, ref in (_exports_asking_about(uow, numbers, {}) if numbers else ())
        if (export := uow.message(stream).created.export)
        if uow.export(export).ordered.purpose is Purpose.BOOK
    ]


def _stop_sending(uow: UnitOfWork, message: Message) -> None:
    """Make sure that an export's request is never needed again, and delete a query of numbers."""
    may_be_sent = not (message.gis_guid or message.is_over)
    if message.created.export:
        export = uow.export(message.created.export)
        if may_be_sent or export.ordered.purpose in (Purpose.HOST, Purpose.BOOK):
            export_pages.drop(uow, export, ERASED_ERROR)
    elif may_be_sent:  # its records order another, as after any failed export
        apply_export.settle(uow, message, None, ())


def _drop_exports(uow: UnitOfWork, scopes: Collection[Scope]) -> None:
    """Delete the rows of the host's exports that may list a row whose id is not known."""
    streams = {stream for stream, _, _ in uow.tx.vault.all_of(Kind.PAGE)} if scopes else ()
    for state in map(uow.restore, sorted(streams)):
        if isinstance(state, Export) and overlaps(state.scope, scopes):
            export_pages.drop(uow, state, ERASED_ERROR)


def may_list(
    uow: UnitOfWork, message: str, reply: bytes, unknown: Mapping[str, set[Scope]]
) -> bool:
    """Return whether a reply has rows, and comes of an export that may list an unknown row."""
    for operation, scopes in unknown.items():
        recipe = uow.ports.recipes.get(operation)
        has_rows = not recipe or any(name.encode() in reply for name in recipe.row_elements)
        if has_rows and overlaps(uow.message(message).scope, scopes):
            return True
    return False


def overlaps(scope: Scope, others: Collection[Scope]) -> bool:
    """Return whether an export may list the same rows as any of the others."""
    scope = replace(scope, operation=unpaged(scope.operation))
    return any(scope.covers(other) or other.covers(scope) for other in others)


def _streams_naming(uow: UnitOfWork, guids: set[str]) -> list[State]:
    """Return the exports and incoming rows whose stored pages name any of the GUIDs."""
    streams = [each.stream for each in json_naming(uow.tx.vault, Kind.PAGE, guids)]
    return list(map(uow.restore, dict.fromkeys(streams)))


def _forget(uow: UnitOfWork, row: Incoming, note: Ref | None) -> None:
    uow.tx.vault.delete([row.received.page])
    uow.change_incoming(row.id, row, Forgotten((row.received.page,), note))


def _numbers(uow: UnitOfWork, record: Record) -> set[str]:
    """Return the natural keys, such as account numbers, that the record's items have had."""
    recipe = uow.ports.recipes.get(record.operation)
    contents = (uow.vault.content(item.content) for item in record.items)
    return {n.strip().lower() for each in contents if recipe for n in recipe.numbers(each)}


def _traders(uow: UnitOfWork, record: Record) -> set[str]:
    """Return each ОГРНИП that the record names, since the registry's answer is about a person."""
    numbers = (link.org.number for link in _links(uow, record) if link.org)
    return {each for each in numbers if len(each) == OGRNIP_DIGITS}


def _numbers_in_queries(uow: UnitOfWork, record: Record) -> set[str]:
    """Return GIS's numbers by which a lookup may have asked about the record, or for it."""
    listed = uow.ports.recipes.list_of(record.operation)
    numbers = {link.unique.number for link in _links(uow, record) if link.unique}
    with suppress(DamagedStreamError):  # `audit verify` reports it
        ids = uow.vault.ids(record.ids)
        numbers |= {ids[n.id] for n in (listed.lookups if listed else ()) if n.id in ids}
    return {each.lower() for each in numbers}


def _links(uow: UnitOfWork, record: Record) -> list[Link]:
    return [n for item in record.items for n in uow.vault.content(item.submitted.content).links]
