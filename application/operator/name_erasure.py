"""Erases what GIS has told the directory of one organisation, which may be a person."""

from gisrelay.application import directory_exports
from gisrelay.application.delivery import export_pages
from gisrelay.application.operator.erasure import purge
from gisrelay.application.ports.store import Kind
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import DirectoryPhrase
from gisrelay.domain.directory.sources import Source
from gisrelay.domain.export.events import PageOrdered, Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.message.events import Purge
from gisrelay.domain.message.state import Message
from gisrelay.domain.values import own_error


def erase_name(uow: UnitOfWork, org: str) -> bool:
    """Erase an organisation's registry entry and licences, and return whether there were any.

    Exports go whole, with their raw XML, so the names that were learnt with this one go too.
    """
    exports = {each.id: each for each in _exports_about(uow, org)}
    for export in exports.values():
        export_pages.drop(uow, export, own_error(DirectoryPhrase.NAME_ERASED()))
        for event in [each.event for each in uow.tx.log.read(export.id)]:
            if isinstance(event, PageOrdered):
                refs = uow.tx.vault.refs(event.message)
                purge(uow, uow.message(event.message), refs, Purge.ERASURE)
    if exports:
        uow.tx.owe_scrub(owed=True)
    return bool(exports)


def _exports_about(uow: UnitOfWork, org: str) -> list[Export]:
    """Return the exports that may hold the name: in their rows, or only in their raw XML."""
    needle, streams = org.encode(), []
    # A request for licences has the organisation in its header, and its reply has only the name.
    requests = _messages_with(uow, Kind.REQUEST, needle)
    for state in map(uow.restore, dict.fromkeys(requests)):
        if isinstance(state, Message) and state.created.export:
            streams.append(state.created.export)
    # A lookup by ОГРНИП has the organisation only in its reply.
    replies = _messages_with(uow, Kind.REPLY, needle)
    for created in (uow.message(each).created for each in dict.fromkeys(replies)):
        if created.export and created.operation == Source.REGISTRY:
            streams.append(created.export)
    # Rows outlast their raw XML if that is kept for a limited time.
    for export in directory_exports.readable(uow, directory_exports.kept_streams(uow)):
        if export.ordered.org == org or needle in uow.tx.vault.get(export.query):
            streams.append(export.id)
    return [
        export
        for export in directory_exports.readable(uow, streams)
        if export.ordered.purpose in (Purpose.DIRECTORY, Purpose.BOOK)
        if export.ordered.operation in (Source.REGISTRY, Source.LICENCES)
    ]


def _messages_with(uow: UnitOfWork, kind: Kind, needle: bytes) -> list[str]:
    """Return the messages whose raw XML has the text, or cannot be unpacked and so may."""
    return [each for each, _, raw in uow.tx.vault.all_of(kind) if raw is None or needle in raw]
