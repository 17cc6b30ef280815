"""Gathers the search terms of a record from its versions and from the ids that GIS gave it."""

import msgspec

from gisrelay.application.typed_vault import VaultReader
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.search_terms import Term, TermKind, terms_among, terms_in

_NUMBERS = (TermKind.ACCOUNT, TermKind.SERIAL, TermKind.BILL, TermKind.CONTRACT, TermKind.FLAT)


def terms_of(record: Record, vault: VaultReader) -> list[Term]:
    """Return the terms of what GIS holds, of what is on its way, and of the latest version."""
    held: list[Term] = []
    # An ending, such as archiving a meter, names nothing, so the version before it counts.
    for item in reversed(record.items):
        if item.status is Status.ACCEPTED and (held := _of_item(item, vault)):
            break
    coming = [item for item in record.items if item.settled is None]
    if not coming and record.latest.status is not Status.ACCEPTED:
        coming = [record.latest]
    for item in coming:
        held += _of_item(item, vault)
    if record.ids:
        held += terms_among(ids_of(record, vault))
    return list(dict.fromkeys(held))


def number_of(record: Record, vault: VaultReader) -> Term | None:
    """Return the number that people know a record by, if it has one."""
    return next((each for each in terms_of(record, vault) if each.kind in _NUMBERS), None)


def ids_of(record: Record, vault: VaultReader) -> dict[str, str]:
    """Return the further ids that GIS gave the record, or none if they are damaged."""
    try:
        return (
            msgspec.json.decode(vault.text(record.ids), type=dict[str, str]) if record.ids else {}
        )
    except (DamagedStreamError, ValueError):  # `audit verify` reports it
        return {}


def _of_item(item: Item, vault: VaultReader) -> list[Term]:
    # A payer that a snapshot took from GIS's row is the record's only once it has been accepted.
    outgoing = item.outgoing if item.status is Status.ACCEPTED else item.content
    written, sent = vault.validated(item.submitted.content), vault.validated(outgoing)
    return terms_in(written.content, sent.content)
